use std::io;
use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema};
use serde_json::{Value, json};
use stat_io::{ReadOptions, TableWriter, write_csv, write_file, write_json, write_whole};
use stat_types::metadata::{DESCRIPTION, LABELS};

use crate::support::*;

fn sample() -> RecordBatch {
    let arrays: [(_, ArrayRef); 2] = [
        ("x", Arc::new(Float64Array::from(vec![Some(0.1 + 0.2), Some(3.0), None, Some(-1e300)]))),
        ("=t", Arc::new(StringArray::from(vec![Some("=1+1"), Some("a,\"b\""), None, Some("-5")]))),
    ];
    RecordBatch::try_from_iter(arrays).unwrap()
}

#[test]
fn csv_is_exact_and_safe_in_a_spreadsheet() {
    let mut out = Vec::new();
    write_csv(&mut out, &sample()).unwrap();
    let expected = "x,'=t\n0.30000000000000004,'=1+1\n3,\"a,\"\"b\"\"\"\n,NA\n-1e300,-5\n";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
}

#[test]
fn json_holds_the_rows_and_the_extras() {
    let mut out = Vec::new();
    write_json(&mut out, &sample().slice(1, 2), json!({"notes": ["a"]}).as_object().unwrap())
        .unwrap();
    let rows = json!([{"x": 3, "=t": "a,\"b\""}, {"x": null, "=t": null}]);
    assert_eq!(
        serde_json::from_slice::<Value>(&out).unwrap(),
        json!({"rows": rows, "notes": ["a"]})
    );
}

#[test]
fn pieces_read_back_as_one_table() {
    let folder = Folder::new();
    let expected = json!({
        "x": [0.1 + 0.2, 3.0, null, -1e300], "=t": ["=1+1", "a,\"b\"", null, "-5"],
    });
    for name in ["t.csv", "t.TSV", "t.parquet", "t.json"] {
        let mut writer = TableWriter::create(folder.path(name)).unwrap();
        for (start, len) in [(0, 0), (0, 1), (1, 3)] {
            writer.write(&sample().slice(start, len)).unwrap();
        }
        assert_refused(writer.write(&sample().project(&[0]).unwrap()), &["other columns"]);
        writer.finish().unwrap();
        if name != "t.json" {
            let batch = read_paths(&[folder.path(name)], &ReadOptions::default()).unwrap();
            assert_eq!(columns(&batch), expected, "{name}");
        }
    }
    let json: Value =
        serde_json::from_slice(&std::fs::read(folder.path("t.json")).unwrap()).unwrap();
    assert_eq!(json["rows"][3], json!({"x": -1e300, "=t": "-5"}));
}

#[test]
fn a_long_table_keeps_its_order() {
    let folder = Folder::new();
    let numbers: ArrayRef = Arc::new((0..300_000).collect::<Int64Array>());
    let batch = RecordBatch::try_from_iter([("a", numbers.clone()), ("b", numbers)]).unwrap();
    for name in ["t.csv", "t.parquet"] {
        write_file(folder.path(name), &batch).unwrap();
        let read = read_paths(&[folder.path(name)], &ReadOptions::default()).unwrap();
        assert!(read.columns() == batch.columns());
    }
}

#[test]
fn parquet_keeps_labels_and_stray_words() {
    let folder = Folder::new();
    let metadata = [(DESCRIPTION, "Sex"), (LABELS, r#"{"1":"Male"}"#)];
    let field = Field::new("v", DataType::Int64, true).with_metadata(metadata);
    let schema = Arc::new(Schema::new(vec![field.clone()]));
    let labelled = RecordBatch::try_new(schema, vec![Arc::new(Int64Array::from(vec![1]))]).unwrap();
    let round_trip = |batch: &RecordBatch| {
        write_file(folder.path("t.parquet"), batch).unwrap();
        read_paths(&[folder.path("t.parquet")], &ReadOptions::default()).unwrap()
    };
    assert_eq!(round_trip(&labelled).schema().field(0), &field);
    assert_eq!(round_trip(&labelled.slice(0, 0)).num_rows(), 0);
    let stray = read_with("x\n1\n2\n3\nfour\n", &ReadOptions::default()).unwrap();
    assert_eq!(stray_row(&round_trip(&stray.slice(1, 3)), 0), Some(2));
}

#[test]
fn a_failed_write_leaves_the_old_file_alone() {
    let folder = Folder::new();
    let path = folder.file("t.csv", "old");
    let failing =
        write_whole(&path, |out| out.write_all(b"new").and(Err(io::Error::other("full"))));
    assert_refused(failing, &["t.csv", "full"]);
    let mut unfinished = TableWriter::create(&path).unwrap();
    unfinished.write(&sample()).unwrap();
    // Were the process killed now, there would be nothing to clear away.
    assert!(cfg!(not(unix)) || folder.entries() == 1);
    drop(unfinished);
    assert_eq!((std::fs::read(&path).unwrap(), folder.entries()), (b"old".to_vec(), 1));
    assert_refused(write_file(folder.path("t.xlsx"), &sample()), &["t.xlsx", ".parquet"]);
    assert_refused(write_file(folder.path("no/t.csv"), &sample()), &["cannot write", "t.csv"]);
}

#[cfg(unix)]
#[test]
fn permissions_are_ordinary_or_kept() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::new();
    let mode = |name| std::fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    let private = folder.file("private.csv", "");
    write_file(folder.path("new.csv"), &sample()).unwrap();
    assert_eq!(mode("new.csv"), mode("private.csv"));
    std::fs::set_permissions(&private, PermissionsExt::from_mode(0o600)).unwrap();
    write_file(private, &sample()).unwrap();
    assert_eq!(mode("private.csv"), 0o600);
}
