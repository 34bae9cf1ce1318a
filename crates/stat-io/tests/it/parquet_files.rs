use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{WriterProperties, WriterVersion};
use serde_json::json;
use stat_io::{ReadOptions, Source};

use crate::support::*;

/// Written by the parquet crate itself, with `group_rows` rows to a row group.
pub fn parquet(batch: &RecordBatch, group_rows: usize) -> Vec<u8> {
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows));
    let mut writer =
        ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub fn many_types() -> RecordBatch {
    let money = Decimal128Array::from(vec![Some(1050), None, Some(-1)]);
    let stamps = TimestampMillisecondArray::from(vec![Some(86_400_500), None, Some(0)]);
    let levels = StringArray::from(vec!["unused", "low", "high"]);
    let factor = DictionaryArray::<Int8Type>::new(vec![2, 1, 2].into(), Arc::new(levels));
    let coded =
        DictionaryArray::<Int8Type>::new(vec![0; 3].into(), Arc::new(Int16Array::from(vec![7])));
    let arrays: [(&str, ArrayRef); 11] = [
        ("small", Arc::new(UInt8Array::from(vec![Some(200), None, Some(0)]))),
        ("single", Arc::new(Float32Array::from(vec![0.5, f32::NAN, -2.0]))),
        ("money", Arc::new(money.with_precision_and_scale(9, 2).unwrap())),
        ("flag", Arc::new(BooleanArray::from(vec![Some(true), Some(false), None]))),
        ("day", Arc::new(Date32Array::from(vec![Some(0), Some(19_782), None]))),
        ("stamp", Arc::new(stamps.with_timezone("+00:00"))),
        ("word", Arc::new(LargeStringArray::from(vec![Some("b"), None, Some("b")]))),
        ("bytes", Arc::new(BinaryArray::from(vec![&b"ok"[..], b"\xff\x00", b""]))),
        ("factor", Arc::new(factor)),
        ("coded", Arc::new(coded)),
        ("nothing", Arc::new(NullArray::new(3))),
    ];
    RecordBatch::try_from_iter_with_nullable(arrays.map(|(name, array)| (name, array, true)))
        .unwrap()
}

#[test]
fn every_flat_type_becomes_one_of_four() {
    let expected = json!({
        "small": [200, null, 0], "single": [0.5, null, -2.0], "money": [10.5, null, -0.01],
        "flag": [true, false, null], "day": ["1970-01-01", "2024-02-29", null],
        "stamp": ["1970-01-02T00:00:00.500Z", null, "1970-01-01T00:00:00Z"],
        "word": ["b", null, "b"], "bytes": ["ok", "ff00", ""], "factor": ["high", "low", "high"],
        "coded": [7, 7, 7], "nothing": [null, null, null],
    });
    assert_eq!(read(parquet(&many_types(), 2)), expected);
    let in_memory = Source::from_batch(many_types());
    let batch = in_memory.read(&names(&in_memory)).unwrap();
    assert_eq!(columns(&batch), expected);
    assert_eq!(batch["single"].null_count(), 1);
    assert_eq!(cast::AsArray::as_dictionary::<Int32Type>(&batch["factor"]).values().len(), 2);
}

#[test]
fn a_nested_column_is_refused_only_when_read() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])]);
    let arrays: [(_, ArrayRef); 2] =
        [("l", Arc::new(lists)), ("n", Arc::new(Int32Array::from(vec![5])))];
    let folder = Folder::new();
    let bytes = parquet(&RecordBatch::try_from_iter(arrays).unwrap(), 9);
    let source = folder.open("t.parquet", bytes, &ReadOptions::default());
    assert_eq!(columns(&source.read(&["n"]).unwrap()), json!({"n": [5]}));
    assert_refused(source.read(&["l"]), &["t.parquet", "`l`", "List"]);
}

#[test]
fn a_pandas_index_is_hidden_and_a_huge_integer_kept() {
    let huge: ArrayRef = Arc::new(UInt64Array::from(vec![u64::MAX]));
    let batch = RecordBatch::try_from_iter([("id", huge.clone()), ("__index_level_0__", huge)]);
    let folder = Folder::new();
    let source = folder.open("t.parquet", parquet(&batch.unwrap(), 9), &ReadOptions::default());
    assert_eq!(source.names(), ["id"]);
    assert_eq!(columns(&source.read(&["id"]).unwrap()), json!({"id": ["18446744073709551615"]}));
}

#[test]
fn row_groups_join_stream_and_come_in_pieces() {
    let x = |row: i32| (row % 11 > 0).then_some(f64::from(row) / 4.0);
    let word = |row: i32| (row % 13 > 0).then(|| format!("w{}", row / 7));
    let rows = || 0..100_000;
    let arrays: [(_, ArrayRef); 3] = [
        ("x", Arc::new(rows().map(x).collect::<Float64Array>())),
        ("n", Arc::new(rows().collect::<Int32Array>())),
        ("w", Arc::new(rows().map(word).collect::<StringArray>())),
    ];
    let folder = Folder::new();
    let bytes = parquet(&RecordBatch::try_from_iter(arrays).unwrap(), 30_001);
    let source = folder.open("t.parquet", bytes, &ReadOptions::default());

    let read = columns(&source.read(&["w", "x"]).unwrap());
    assert!(read["x"] == json!(rows().map(x).collect::<Vec<_>>()));
    assert!(read["w"] == json!(rows().map(word).collect::<Vec<_>>()));
    let values = streamed(&source, &["x", "n"], None).unwrap();
    assert!(json!(values[0]) == read["x"] && values[1][99_999] == 99_999.0);
    assert_refused(streamed(&source, &["w"], None), &["t.parquet, row 2", "`w0`"]);

    let mut lengths = Vec::new();
    let count = |piece: RecordBatch| {
        lengths.push(piece.num_rows());
        Ok(ControlFlow::Continue(()))
    };
    source.read_pieces(&["n"], count).unwrap();
    assert_eq!(lengths, [90_003, 9_997]);
}

#[test]
fn a_cut_off_file_is_refused() {
    let whole = parquet(&many_types(), 2);
    for len in [8, whole.len() / 2, whole.len() - 1] {
        assert_refused(read_with(&whole[..len], &ReadOptions::default()), &["cut off"]);
    }
}

/// The parquet crate's writer is the reference. A small dictionary overflows in mid-chunk, after
/// which the first version of the format goes on plainly, and the second in differences.
#[test]
fn numbers_read_back_from_every_encoding_with_any_gaps() {
    let value = |row: usize| {
        let mixed = (row as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        match row / 3000 {
            0 => Some(7),
            1 => None,
            2 | 3 => (!mixed.is_multiple_of(5)).then_some(mixed as i32 % 300 - 9),
            _ => (row % 70 < 61).then_some(mixed as i32),
        }
    };
    let values = || (0..30_001).map(value);
    let wholes: ArrayRef = Arc::new(values().map(|own| own.map(i64::from)).collect::<Int64Array>());
    let floats: ArrayRef =
        Arc::new(values().map(|own| own.map(f64::from)).collect::<Float64Array>());
    let complete: ArrayRef =
        Arc::new(values().map(|own| i64::from(own.unwrap_or(1))).collect::<Int64Array>());
    let written = RecordBatch::try_from_iter([
        ("i64", wholes.clone()),
        ("i32", Arc::new(values().collect::<Int32Array>())),
        ("f64", floats.clone()),
        ("f32", Arc::new(values().map(|own| Some(own? as f32)).collect::<Float32Array>())),
        ("complete", complete.clone()),
    ])
    .unwrap();
    let expected = [wholes.clone(), wholes, floats.clone(), floats, complete];
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for compression in [Compression::SNAPPY, Compression::ZSTD(Default::default())] {
            for dictionary_bytes in [1, 8000, 1 << 20] {
                let properties = WriterProperties::builder()
                    .set_writer_version(version)
                    .set_compression(compression)
                    .set_dictionary_page_size_limit(dictionary_bytes)
                    .set_max_row_group_row_count(Some(25_000))
                    .build();
                let mut writer =
                    ArrowWriter::try_new(Vec::new(), written.schema(), Some(properties)).unwrap();
                writer.write(&written).unwrap();
                let read =
                    read_with(writer.into_inner().unwrap(), &ReadOptions::default()).unwrap();
                assert!(
                    read.columns() == expected,
                    "{version:?}, {compression}, {dictionary_bytes}"
                );
            }
        }
    }
}
