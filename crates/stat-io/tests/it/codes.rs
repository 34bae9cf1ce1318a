//! Ids and codes keep their identity.

use serde_json::{Value, json};
use stat_io::{Error, ReadOptions};
use stat_types::metadata::STRAY_ROW;

use crate::support::*;

fn file(cells: &str) -> String {
    format!("x,y\n{},1\n", cells.replace(' ', ",1\n"))
}

fn stacked(files: &[&str]) -> Result<Value, Error> {
    let folder = Folder::new();
    let paths =
        files.iter().enumerate().map(|(at, cells)| folder.file(&format!("{at}.csv"), file(cells)));
    Ok(columns(&read_paths(&paths.collect::<Vec<_>>(), &ReadOptions::default())?)["x"].clone())
}

#[test]
fn numbers_that_would_merge_stay_as_written_and_count_as_numbers() {
    for cells in [
        "1.1 1.10 1.2",
        "1.1 1.1000",
        "2.1200 2.12",
        "+5511999 +5511998",
        "01.1 12.3",
        "9007199254740993 0.5",
    ] {
        let batch = read_with(file(cells), &ReadOptions::default()).unwrap();
        assert_eq!(columns(&batch)["x"], json!(cells.split(' ').collect::<Vec<_>>()));
        assert_eq!(metadata(&batch, "x", STRAY_ROW).as_deref(), Some(""), "{cells}");
    }
    assert_eq!(read("x;y\n\"1,1\";1\n\"1,10\";2\n")["x"], json!(["1.1", "1.10"]));
    let late = file(&format!("{}1.10", "1.1 ".repeat(70_000)));
    assert_eq!(read(&late)["x"][70_000], "1.10");
    assert_notes(file("1.1 1.10"), &["`1.1` and `1.10`"]);
}

#[test]
fn other_spellings_are_numbers() {
    for (cells, expected) in [
        ("1.50 2.25 1.50", json!([1.5, 2.25, 1.5])),
        ("1.50 2.5 3 3.0", json!([1.5, 2.5, 3.0, 3.0])),
        ("-1.5 -1.50", json!([-1.5, -1.5])),
        ("000177.5 000022.5", json!([177.5, 22.5])),
        ("+4 -2", json!([4, -2])),
        (
            "9007199254740993 1.0 9007199254740995.0",
            json!([9007199254740993_i64, 1, 9007199254740995_i64]),
        ),
        ("1e300 0.5", json!([1e300, 0.5])),
    ] {
        assert_eq!(read(file(cells))["x"], expected, "{cells}");
    }
}

#[test]
fn a_quoted_na_is_a_code_only_among_text() {
    assert_eq!(read(file("\"NA\" \"ZA\" NA"))["x"], json!(["NA", "ZA", null]));
    assert_eq!(read(file("\"NA\" \"3\""))["x"], json!([null, 3]));
    assert_eq!(read(file("\"NA\" TRUE"))["x"], json!([null, true]));
    let all_quoted = "\"x\",\"y\"\n\"NA\",\"1\"\n\"ZA\",\"NA\"\n";
    assert_eq!(read(all_quoted), json!({"x": [null, "ZA"], "y": [1, null]}));
}

#[test]
fn named_columns_are_read_as_text() {
    let folder = Folder::new();
    let as_text = options(|o| o.text = vec!["X".into()]);
    let source = folder.open("s.csv", file("1.10 NA  1e3"), &as_text);
    let batch = source.read(&["x", "y"]).unwrap();
    assert_eq!(columns(&batch), json!({"x": ["1.10", "NA", null, "1e3"], "y": [1, 1, 1, 1]}));
    assert_eq!(metadata(&batch, "x", STRAY_ROW), None);
    let plain = source.reopened(&ReadOptions::default()).unwrap().read(&["x"]).unwrap();
    assert_eq!(columns(&plain)["x"], json!([1.1, null, null, 1000.0]));
    let stored = read_with(crate::parquet_files::parquet(&plain, 9), &as_text).unwrap();
    assert_eq!(columns(&stored)["x"], json!(["1.1", null, null, "1000"]));
    assert_refused(read_with("y\n1\n", &as_text), &["no column `X`"]);
}

#[test]
fn stacked_files_match_by_value() {
    const ID: i64 = 9007199254740993;
    for (files, expected) in [
        (["01 02 10", "1 10 3"], json!(["01", "02", "10", "01", "10", "3"])),
        (["1.0 X", "2 001"], json!(["1.0", "X", "2", "001"])),
        (["1.0 2.0", "001"], json!(["001", "2", "001"])),
        (["1 X", "01"], json!(["01", "X", "01"])),
        (["01 1", "1"], json!(["01", "1", "1"])),
        (["9007199254740993", "1.0"], json!([ID, 1])),
        (["9007199254740993", "1.5"], json!([ID.to_string(), "1.5"])),
        (["1.1 1.10", "1.10 NA"], json!(["1.1", "1.10", "1.10", null])),
    ] {
        assert_eq!(stacked(&files).unwrap(), expected, "{files:?}");
    }
    assert_refused(stacked(&["01 001", "1"]), &["1.csv", "`01`, `001`"]);
}

#[test]
fn a_long_missing_code_spares_its_neighbours() {
    let options = options(|o| o.missing = vec!["9999999999999999".into()]);
    let batch = read_with(file("9999999999999999 10000000000000000"), &options).unwrap();
    assert_eq!(columns(&batch)["x"], json!([null, 10_000_000_000_000_000_i64]));
}
