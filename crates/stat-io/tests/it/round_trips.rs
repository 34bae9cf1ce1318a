//! Whatever is written is read back the same.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, RecordBatch, StringArray};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;
use stat_io::{ReadOptions, Source};

use crate::support::*;

const ROWS: usize = 6;
/// Text that a reader could take for something else.
const AWKWARD: &[&str] = &[
    "NA",
    "NaN",
    "Inf",
    "-Inf",
    "TRUE",
    "true",
    "falso",
    "+5511999",
    "-5",
    "-0",
    "1",
    "01",
    "1.1",
    "1.10",
    "1.0",
    "1e5",
    "1.234",
    "1,5",
    "1,200",
    "1 200",
    "007.5",
    "000177.5",
    "9007199254740993",
    "99999999999999999999",
    " a",
    "a ",
    "a\u{a0}b",
    "a\r\nb",
    "a\n1,b",
    "Source: radio",
    "'",
    "'NA",
    "''1.0",
    "=1+1",
    "\"",
    "São",
    "a",
];

fn column() -> impl Strategy<Value = ArrayRef> {
    fn of<T: std::fmt::Debug, A: arrow_array::Array + FromIterator<Option<T>> + 'static>(
        cell: impl Strategy<Value = T>,
    ) -> impl Strategy<Value = ArrayRef> {
        vec(weighted(0.8, cell), ROWS)
            .prop_map(|cells| Arc::new(cells.into_iter().collect::<A>()) as _)
    }
    let few_texts =
        vec(select(AWKWARD), 1..4).prop_flat_map(|texts| of::<_, StringArray>(select(texts)));
    prop_oneof![
        1 => of::<_, Float64Array>(any::<f64>()),
        1 => of::<_, Float64Array>((0..9999).prop_map(|n| f64::from(n) / 1000.0)),
        1 => of::<_, Float64Array>((any::<i64>(), 0..20).prop_map(|(n, shift)| (n >> shift) as f64)),
        1 => of::<_, Int64Array>(any::<i64>()),
        1 => of::<_, BooleanArray>(any::<bool>()),
        1 => of::<_, StringArray>("[-=+@'a\" ,;\t\n01.e]{1,6}"),
        4 => few_texts,
    ]
}

/// Text files have no types, so the text `1` may come back as 1, and so may 1.0.
fn is_same(written: &Value, read: &Value) -> bool {
    match (written, read) {
        (Value::Number(written), Value::Number(read)) if written.is_f64() => {
            written.as_f64() == read.as_f64()
        }
        (Value::String(written), Value::Number(read)) if read.is_f64() => {
            written.parse().ok() == read.as_f64()
        }
        (Value::String(written), Value::Number(_) | Value::Bool(_)) => {
            *written == format!("{read}")
        }
        _ => written == read,
    }
}

#[test]
fn a_sign_survives_beside_a_doubtful_number_and_a_word() {
    let folder = Folder::new();
    let path = folder.file("t.csv", "x,y\n1,1.234\n2,none\n3,+5511999\n");
    let read = columns(&read_paths(&[path], &ReadOptions::default()).unwrap());
    assert_eq!(read["y"], serde_json::json!(["1.234", "none", "+5511999"]));
}

#[test]
fn a_lone_name_above_phrases_is_no_title() {
    let folder = Folder::new();
    let path = folder.file("t.csv", "x\nnone given\nnot asked\n-5\n");
    let read = columns(&read_paths(&[path], &ReadOptions::default()).unwrap());
    assert_eq!(read["x"], serde_json::json!(["none given", "not asked", "-5"]));
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_cell_reads_back(
        arrays in vec(column(), 1..4),
        name in select(&["t.csv", "t.csv", "t.tsv", "t.parquet"][..]),
    ) {
        let named = ["x", "y", "z"].into_iter().zip(arrays).map(|(name, array)| (name, array, true));
        let batch = RecordBatch::try_from_iter_with_nullable(named).unwrap();
        let folder = Folder::new();
        stat_io::write_file(folder.path(name), &batch).unwrap();
        let file = String::from_utf8_lossy(&std::fs::read(folder.path(name)).unwrap()).into_owned();
        let read = read_paths(&[folder.path(name)], &ReadOptions::default());
        let read = columns(&read.map_err(|error| TestCaseError::fail(format!("{error}\n{file}")))?);
        let source = Source::from_batch(batch);
        let written = columns(&source.read(&names(&source)).unwrap());
        if name == "t.parquet" {
            prop_assert_eq!(&read, &written);
        }
        for column in names(&source) {
            let [written, read] = [&written, &read].map(|table| table[column].as_array().cloned().unwrap_or_default());
            let are_same = read.len() == ROWS && written.iter().zip(&read).all(|(a, b)| is_same(a, b));
            prop_assert!(are_same, "{:?} became {:?} through\n{}", written, read, file);
        }
    }
}
