use std::ops::ControlFlow;

use serde_json::{Value, json};
use stat_io::{Error, Layout, ReadOptions, RecordBatch, Source};
use stat_types::metadata::DESCRIPTION;

use crate::support::*;

const PROGRAM: &[u8] = b"/* mail to a@b, @9 x 1. */\ndata d;\ninfile \"C:\\@x y.txt\" lrecl=20;\ninput\n\
    @0001 UF $2. /* Unidade da Federa\xe7\xe3o */\n@0003 w 6.2\n@ 9 age 3. /* Idade */\n@12 job $ 1.;\nrun;";

fn open(folder: &Folder, text: impl AsRef<[u8]>) -> Result<Source, Error> {
    let options = options(|o| o.layout = Some(folder.file("in.sas", PROGRAM)));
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
    assert_refused(parse("@5 age 3"), &["`age`", "dot"]);
    assert_refused(parse("input a 5-3;"), &["5-3"]);
    assert_refused(parse("input x1-x99999999999;"), &["limit"]);
    assert_refused(parse("input (a b) (+1);"), &["`a`", "no width"]);
    assert_refused(parse("title 'x;\ninput a 1;"), &["line 1", "quote"]);
}

fn read_by(program: &str, text: &str) -> Result<(Value, Vec<String>), Error> {
    let layout = Layout::parse("in.sas", program.as_bytes())?;
    let folder = Folder::new();
    let paths = [folder.file("data.txt", text)];
    let source = Source::open_with_layout(&paths, &ReadOptions::default(), &layout)?;
    Ok((columns(&source.read(&names(&source))?), source.notes(&[])))
}

#[test]
fn every_style_of_input_reads_the_same_record() {
    let expected =
        json!({"a": [1.0, 2.0], "b1": [12.34, 1.0], "b2": [0.05, null], "c": ["07", "CD"]});
    for program in [
        "input a 1-2 b1 4-8 .2 b2 10 - 11 .2 c $ 13-14;",
        "INPUT c $13-14 a 2 b1 4-8.2 b2 10-11 2;",
        "input a 2. +1 b1 5.2 +1 b2 f2.2 +1 c $char2.;",
        "input #1 @(13) c $2. +(-14) a 2. b1 4-8 .2 @10 b2 ?? 2.2 @;",
        "input a 2. (b1-b2) (+1 5.2, @10 2.2) (c) (+1 2*$2.);",
        "input a b1 :5.2 b2 2.2 c $;",
        "data d; length c $ 2 a 3; informat b1-b2 5.2; input a b1-b2 c; run;",
        "data d; attrib c length=$2 label='It''s'; input a 1-2 @; input b1 4-8 .2 b2 10-11 .2 c 13-14;",
        "* it's a note, input z 1; proc format; value f 1='a;b'; data l.&d; infile in pad; \
         input a 1-2 b1 4-8 .2 b2 10-11 .2 c $ 13-14; format a f.; proc freq; tables a/list; run;",
    ] {
        let read = read_by(program, "01 01234 05 07\n02 00100  . CD\n");
        assert_eq!(read.unwrap(), (expected.clone(), vec![]), "{program}");
    }
}

#[test]
fn listed_fields_are_words() {
    let text = "id x\n7   1.5  ab\n 100 -2\n";
    let read = read_by("infile f firstobs=2 missover; input id x s $;", text).unwrap().0;
    assert_eq!(read, json!({"id": [7.0, 100.0], "x": [1.5, -2.0], "s": ["ab", null]}));
    assert_refused(read_by("infile f firstobs=2; input id x s $;", text), &["line 3", "`s`"]);
    assert_refused(read_by("infile f firstobs=9; input id;", text), &["firstobs"]);
}

#[test]
fn a_program_may_declare_missing_values_labels_and_columns_of_its_own() {
    let program = "proc format; invalue n3p '-99' = . '-8.' = .A other = (|3.1|); data d; missing n;\
                   input @1 x n3p. y 4-5; if y > 1 then do; z = 1; end; else z = 0; label y = 'Why';";
    let (read, notes) = read_by(program, "-99 N\n-8..B\n-98 4\n").unwrap();
    assert_eq!(read, json!({"x": [null, null, -9.8], "y": [null, null, 4.0]}));
    assert!(notes[0].contains("computes `z`;"), "{notes:?}");
    assert_eq!(Layout::parse("in.sas", program.as_bytes()).unwrap().fields()[1].label, "Why");
}

#[test]
fn what_could_change_rows_or_values_is_refused_by_name() {
    for (program, named) in [
        ("input a 1 / b 1;", "`/`"),
        ("input #1 a 1 #2 b 1;", "`#2`"),
        ("input a 1; input b 1;", "second INPUT"),
        ("input a @@;", "`@@`"),
        ("input @'key' a 1.;", "`'key'`"),
        ("input a & $9.;", "`&`"),
        ("input t 1 @; if t = 1 then input a 2;", "`input`"),
        ("input t 1 @; if t = 1 then do; input a 2; end;", "under IF"),
        ("infile f obs=10; input a 1;", "`obs=`"),
        ("options obs=10; data d; input a 1;", "`obs=`"),
        ("infile f dlm=','; input a b;", "`dlm=`"),
        ("infile f dsd; input a b;", "`dsd`"),
        ("data d(where=(a>1)); input a 1;", "`where=`"),
        ("data d; input a 1; run; data e; set d; run;", "second DATA step"),
        ("input a 1; if a > 1;", "`if`"),
        ("input a 1; if a > 1 then delete;", "`delete`"),
        ("input a 1; if a = 9 then A = .;", "changes `A`"),
        ("input a 1; a = a / 10;", "changes `a`"),
        ("input a 1; array v a; v{1} = 0;", "`v`"),
        ("input a 1; rename a = b;", "`rename`"),
        ("input a 1; %include more;", "`%include`"),
        ("proc format; invalue n '9' = 0 other = [1.]; data d; input a n.;", "`N.`"),
    ] {
        assert_refused(Layout::parse("in.sas", program.as_bytes()), &["in.sas, line 1", named]);
    }
}

#[test]
fn records_must_fit_a_whole_layout_and_get_a_note_under_a_partial_one() {
    let program = "@1 a 2. @3 b 3.";
    let layout = Layout::parse("in.sas", program.as_bytes()).unwrap().whole();
    let folder = Folder::new();
    let read = |text: &str| {
        let paths = [folder.file("data.txt", text)];
        Source::open_with_layout(&paths, &ReadOptions::default(), &layout)?.read(&["a"])
    };
    for text in ["123456\n123456\n", "1234\r\n1234\r\n", "123456"] {
        assert_refused(read(text), &["in.sas", "records of 5"]);
    }
    let many = "12345\n".repeat(20_000);
    for other in ["1234\n", "123456\n"] {
        assert_refused(read(&(many.clone() + other)), &["line 20001", "records of 5"]);
    }
    for text in ["12345  \n12345  \n", "12\n12345\n", &(many + "12\n12345 \n")] {
        assert!(read(text).is_ok());
    }
    assert!(read_by(program, "123456\n12345\n").unwrap().1[0].contains("6 characters"));
    assert!(read_by(program, "12345 \n12345 \n").unwrap().1.is_empty());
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
