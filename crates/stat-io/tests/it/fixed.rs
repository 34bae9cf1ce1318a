use std::ops::ControlFlow;

use serde_json::json;
use stat_io::{Error, Layout, ReadOptions, RecordBatch, Source};
use stat_types::metadata::DESCRIPTION;

use crate::support::*;

const PROGRAM: &[u8] = b"/* mail to a@b, @9 x 1. */\ndata d;\ninfile \"C:\\@x y.txt\" lrecl=20;\ninput\n\
    @0001 UF $2. /* Unidade da Federa\xe7\xe3o */\n@0003 w 6.2\n@ 9 age 3. /* Idade */\n@12 job $ 1.;\nrun;";

fn open(folder: &Folder, text: impl AsRef<[u8]>) -> Result<Source, Error> {
    let options =
        ReadOptions { layout: Some(folder.file("in.sas", PROGRAM)), ..Default::default() };
    Source::open(&[folder.file("data.txt", text)], &options)
}

fn try_read(text: &str) -> Result<RecordBatch, Error> {
    let source = open(&Folder::new(), text)?;
    source.read(&names(&source))
}

#[test]
fn fields_follow_the_layout() {
    let batch =
        try_read("01001250027A\r\n35  1.5   . \r\n\r\n3512.345  7\r\n.   -150\r\n").unwrap();
    let expected = json!({
        "UF": ["01", "35", "35", null], "w": [12.5, 1.5, 12.345, -1.5],
        "age": [27.0, null, 7.0, null], "job": ["A", null, null, null],
    });
    assert_eq!(columns(&batch), expected);
    assert_eq!(batch.schema().field(0).metadata()[DESCRIPTION], "Unidade da Federação");
}

#[test]
fn a_misfit_names_its_cause() {
    assert_refused(try_read("01001250027\n02001250027\n"), &["layout", "in.sas", "`job`", "12"]);
    assert_refused(try_read(&"01001250027A".repeat(2)), &["layout", "up to 20", "has 24"]);
    let letter = try_read("01001250027A\n0100x250027A\n");
    assert_refused(letter, &["data.txt, line 2", "`00x250`", "`w`", "layout"]);
    assert_refused(try_read("01001250027A\né1001250027A\n"), &["line 2", "Latin-1"]);
    assert_refused(try_read("0100125002eA\n011e5   027A\n"), &["not a number"]);
    assert_refused(try_read("01001250027A\n01001250027A\n01001250"), &["line 3", "cut off"]);
    assert_refused(try_read("01001250027A\n01001250027\n010012"), &["line 3", "cut off"]);
}

#[test]
fn a_bad_layout_names_its_line() {
    let parse = |program: &str| Layout::parse("in.sas", program.as_bytes());
    assert_refused(parse("a,b\n1,2\n"), &["in.sas", "no fields"]);
    assert_refused(parse("input\n@0 a 1."), &["line 2", "`0`"]);
    assert_refused(parse("input\n@1 a 1.\n@2 A 1."), &["line 3", "twice"]);
    assert_refused(parse("@1 a date9."), &["`DATE9.`"]);
    assert_refused(parse("@1 a 99999999999999999999."), &["width"]);
    assert_refused(parse("@1 a"), &["unfinished"]);
}

#[test]
fn a_long_file_streams_and_comes_in_pieces() {
    let rows = 150_000;
    let text: String = (0..rows).map(|row| format!("35{row:06}{:03}A\n", row % 100)).collect();
    let folder = Folder::new();
    let source = open(&folder, text).unwrap();

    let wanted: Vec<bool> = (0..rows).map(|row| row % 3 > 0).collect();
    let kept = || (0..rows).filter(|row| row % 3 > 0);
    let weights: Vec<f64> = kept().map(|row| f64::from(row) / 100.0).collect();
    let ages: Vec<f64> = kept().map(|row| f64::from(row % 100)).collect();
    assert!(streamed(&source, &["w", "age"], Some(&wanted)).unwrap() == [weights, ages.clone()]);
    assert!(streamed(&source, &["age", "UF"], Some(&wanted)).unwrap()[0] == ages);
    assert!(source.locate(99_999).ends_with("line 100000"));

    let mut pieces = Vec::new();
    let keep = |piece| {
        pieces.push(columns(&piece)["w"].as_array().unwrap().clone());
        Ok(ControlFlow::Continue(()))
    };
    source.read_pieces(&["w"], keep).unwrap();
    assert!(pieces.len() > 1);
    assert!(json!(pieces.concat()) == columns(&source.read(&["w"]).unwrap())["w"]);
}
