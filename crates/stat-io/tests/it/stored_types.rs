use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int8Type, Int32Type, Int64Type};
use arrow_array::*;
use arrow_schema::{ArrowError, Field, Schema};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::column::page::Page;
use parquet::file::reader::{FileReader, SerializedFileReader};
use serde_json::{Value, json};
use stat_io::{Error, Observer, Progress, ReadOptions, Source, TableWriter, write_file};
use stat_types::metadata::{CATEGORIES, SINGLE, UNIT};

use crate::parquet_files::parquet;
use crate::support::*;

fn written_by(program: &str) -> RecordBatch {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/files/{program}.parquet"));
    read_paths(&[path], &ReadOptions::default()).unwrap()
}

fn categories(batch: &RecordBatch, column: &str) -> Value {
    let listed = metadata(batch, column, CATEGORIES);
    listed.map_or(Value::Null, |list| serde_json::from_str(&list).unwrap())
}

fn factor(levels: &[&str], keys: Vec<Option<i8>>) -> RecordBatch {
    let levels = Arc::new(StringArray::from(levels.to_vec()));
    let batch = lone(DictionaryArray::<Int8Type>::new(keys.into(), levels));
    Source::from_batch(batch).read(&["x"]).unwrap()
}

fn decimals(values: &[i128], scale: i8) -> RecordBatch {
    lone(Decimal128Array::from(values.to_vec()).with_precision_and_scale(38, scale).unwrap())
}

fn stream(batches: Vec<RecordBatch>) -> Source {
    let schema = batches[0].schema();
    Source::from_stream(RecordBatchIterator::new(batches.into_iter().map(Ok), schema)).unwrap()
}

#[test]
fn files_of_other_programs_keep_their_meaning() {
    let r = written_by("r");
    assert_eq!(columns(&r)["f"], json!(["mid", "high", "low"]));
    assert_eq!(columns(&r)["t"], json!([60.0, 120.0, 180.0]));
    assert_eq!(categories(&r, "f"), json!(["low", "mid", "un", "high"]));
    assert_eq!(categories(&r, "s"), Value::Null);

    let polars = written_by("polars");
    assert_eq!(columns(&polars)["i"], json!([((1_i128 << 100) + 1).to_string(), "-5", null]));
    assert_eq!(columns(&polars)["u"], json!([((1_u128 << 127) + 1).to_string(), "5", null]));
    assert_eq!(columns(&polars)["d"], json!([1.0, 2.0, null]));
    assert_eq!(categories(&polars, "e"), json!(["low", "mid", "x;y", "high"]));
    assert_eq!(categories(&polars, "c"), Value::Null);

    let times = ["1500-01-01T00:00:00", "2024-02-29T12:00:00.000005", "9999-12-31T00:00:00"];
    assert_eq!(columns(&written_by("spark"))["t"], json!(times));
}

#[test]
fn brotli_is_read_and_page_checksums_are_checked() {
    let mut bytes = include_bytes!("../files/checked.parquet").to_vec();
    assert_eq!(read(&bytes), json!({"packed": [1, 2, 3], "plain": [1.5, 2.5, 3.5]}));
    let at = bytes.windows(8).position(|eight| eight == 2.5_f64.to_le_bytes()).unwrap();
    bytes[at] = 1;
    assert_refused(read_with(bytes, &ReadOptions::default()), &["damaged"]);
}

#[test]
fn long_numbers_keep_every_digit() {
    const ID: i128 = (1 << 53) + 1;
    let cases = [
        (decimals(&[ID, -1], 0), json!([ID as i64, -1])),
        (decimals(&[1, ID << 20], 0), json!(["1", (ID << 20).to_string()])),
        (decimals(&[50, 100 * ID], 2), json!(["0.5", ID.to_string()])),
        (decimals(&[11 * 10_i128.pow(24), 3 * 10_i128.pow(24)], 25), json!([1.1, 0.3])),
        (lone(UInt64Array::from(vec![1, ID as u64])), json!([1, ID as i64])),
        (lone(UInt64Array::from(vec![1, u64::MAX])), json!(["1", u64::MAX.to_string()])),
    ];
    for (batch, expected) in cases {
        assert_eq!(read(parquet(&batch, 1))["x"], expected);
        assert_eq!(columns(&Source::from_batch(batch).read(&["x"]).unwrap())["x"], expected);
    }
}

#[test]
fn categories_are_written_in_their_order() {
    let folder = Folder::new();
    let keys = (0..1000).map(|row| [Some(2), None, Some(0)][row % 3]).collect();
    let batch = factor(&["low", "mid", "high"], keys);
    let path = folder.path("t.parquet");
    for batch in [batch.slice(1, 1), batch] {
        write_file(&path, &batch).unwrap();
        let read = read_paths(std::slice::from_ref(&path), &ReadOptions::default()).unwrap();
        assert_eq!(columns(&read), columns(&batch));
        assert_eq!(categories(&read, "x"), json!(["low", "mid", "high"]));
    }
    // Other programs go by the dictionary page.
    let file = SerializedFileReader::new(std::fs::File::open(path).unwrap()).unwrap();
    let page = file.get_row_group(0).unwrap().get_column_page_reader(0).unwrap().next();
    let Some(Ok(Page::DictionaryPage { buf, .. })) = page else { panic!("no dictionary") };
    assert_eq!(&buf[..], b"\x03\0\0\0low\x03\0\0\0mid\x04\0\0\0high");

    write_file(folder.path("r.parquet"), &written_by("r")).unwrap();
    let file = std::fs::File::open(folder.path("r.parquet")).unwrap();
    let schema = ParquetRecordBatchReaderBuilder::try_new(file).unwrap().schema().clone();
    assert_eq!([0, 1].map(|at| schema.field(at).dict_is_ordered()), [Some(false), Some(true)]);
}

#[test]
fn stacked_categories_share_one_order() {
    let folder = Folder::new();
    let stacked = |lists: [&[&str]; 2]| {
        let paths = ["a.parquet", "b.parquet"].map(|name| folder.path(name));
        for (path, levels) in paths.iter().zip(lists) {
            write_file(path, &factor(levels, vec![Some(0)])).unwrap();
        }
        read_paths(&paths, &ReadOptions::default())
    };
    let united = stacked([&["low", "high"], &["low", "mid", "high", "top"]]).unwrap();
    assert_eq!(categories(&united, "x"), json!(["low", "mid", "high", "top"]));
    assert_refused(stacked([&["low", "high"], &["high", "low"]]), &["orders", "b.parquet"]);
    let encoded = lone(["b", "a"].into_iter().collect::<DictionaryArray<Int32Type>>());
    assert_eq!(categories(&Source::from_batch(encoded).read(&["x"]).unwrap(), "x"), Value::Null);
}

#[test]
fn single_precision_keeps_its_digits() {
    let folder = Folder::new();
    let path = folder.file("a.parquet", parquet(&lone(Float32Array::from(vec![0.3, 99.9])), 9));
    let alone =
        read_paths(std::slice::from_ref(&path), &options(|o| o.missing = vec!["99.9".into()]))
            .unwrap();
    assert_eq!(columns(&alone)["x"], json!([f64::from(0.3_f32), null]));
    assert!(metadata(&alone, "x", SINGLE).is_some());
    let mut text = Vec::new();
    stat_io::write_csv(&mut text, &alone).unwrap();
    assert_eq!(text, b"x\n0.3\nNA\n");

    let mixed =
        read_paths(&[path, folder.file("b.csv", "x\n0.3\n")], &ReadOptions::default()).unwrap();
    assert_eq!(columns(&mixed)["x"], json!([0.3, 99.9, 0.3]));
    assert!(metadata(&mixed, "x", SINGLE).is_none());
}

#[test]
fn parquet_carries_any_metadata() {
    let folder = Folder::new();
    let field = Field::new("x", arrow_schema::DataType::Float64, true).with_metadata([
        (UNIT, "reais"),
        (SINGLE, ""),
        ("amostra.other", "kept"),
    ]);
    let schema = Arc::new(Schema::new(vec![field.clone()]));
    let batch =
        RecordBatch::try_new(schema, vec![Arc::new(Float64Array::from(vec![0.5]))]).unwrap();
    write_file(folder.path("t.parquet"), &batch).unwrap();
    let read = read_paths(&[folder.path("t.parquet")], &ReadOptions::default()).unwrap();
    assert_eq!(read.schema().field(0), &field);
}

#[test]
fn numbers_in_memory_are_shared_and_streams_joined() {
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([None::<[Option<i32>; 0]>; 3]);
    let arrays: [(_, ArrayRef); 4] = [
        ("x", Arc::new(Float64Array::from(vec![0.5, f64::NAN, 2.0]))),
        ("n", Arc::new(Int64Array::from(vec![1, 2, 3]))),
        (
            "w",
            Arc::new(StringViewArray::from(vec![
                Some("longer than twelve bytes"),
                None,
                Some("b"),
            ])),
        ),
        ("odd", Arc::new(lists)),
    ];
    let batch = RecordBatch::try_from_iter(arrays).unwrap();
    let expected = json!({"w": ["longer than twelve bytes", null, "b"], "x": [0.5, null, 2.0], "n": [1, 2, 3]});
    let whole = stream(vec![batch.slice(0, 0), batch.clone()]).read(&["w", "x", "n"]).unwrap();
    assert_eq!(columns(&whole), expected);
    let floats = |batch: &RecordBatch| batch["x"].as_primitive::<Float64Type>().values().as_ptr();
    let integers = |batch: &RecordBatch| batch["n"].as_primitive::<Int64Type>().values().as_ptr();
    assert_eq!((floats(&whole), integers(&whole)), (floats(&batch), integers(&batch)));

    let chunked = stream(vec![batch.slice(0, 1), batch.slice(1, 2)]);
    assert_eq!(columns(&chunked.read(&["w", "x", "n"]).unwrap()), expected);
    assert_eq!(streamed(&chunked, &["n"], None).unwrap(), [[1.0, 2.0, 3.0]]);
    assert_refused(chunked.read(&["odd"]), &["`odd`", "List"]);
    for bad in [Err(ArrowError::ComputeError("lost".into())), Ok(lone(Int64Array::from(vec![1])))] {
        assert_refused(
            Source::from_stream(RecordBatchIterator::new([bad], batch.schema())),
            &["stream"],
        );
    }
}

#[test]
fn a_cancelled_read_or_write_leaves_the_source_whole() {
    /// Lets the first check pass, so that the work has begun.
    struct Stop(std::sync::atomic::AtomicBool);
    impl Observer for Stop {
        fn is_cancelled(&self) -> bool {
            self.0.swap(true, std::sync::atomic::Ordering::Relaxed)
        }
    }
    let stop = || Progress::to(Stop(false.into()));
    let (folder, batch) = (Folder::new(), lone(Int32Array::from(vec![1, 2])));
    let sources = [
        folder.open("a.csv", "x\n1\n2\n", &ReadOptions::default()),
        folder.open("a.parquet", parquet(&batch, 1), &ReadOptions::default()),
        Source::from_batch(batch.clone()),
    ];
    for source in sources {
        assert!(matches!(source.with_progress(stop()).read(&["x"]), Err(Error::Cancelled(_))));
        assert!(matches!(
            streamed(&source.with_progress(stop()), &["x"], None),
            Err(Error::Cancelled(_))
        ));
        assert_eq!(columns(&source.read(&["x"]).unwrap()), json!({"x": [1, 2]}));
    }
    let mut writer = TableWriter::create(folder.path("out.csv")).unwrap().progress(stop());
    assert!(matches!(writer.write(&batch), Err(Error::Cancelled(_))));
    assert!(matches!(writer.finish(), Err(Error::Cancelled(_))));
    assert_eq!(folder.entries(), 2);
}
