use std::fmt::Write;

use serde_json::json;
use stat_io::{Decimal, Error, ReadOptions, Source};

use crate::support::*;

fn try_read(text: impl AsRef<[u8]>) -> Result<stat_io::RecordBatch, Error> {
    read_with(text, &ReadOptions::default())
}

/// A file of several blocks.
fn long(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..60_000).fold(format!("{header}\n"), |mut text, number| {
        writeln!(text, "{}", row(number)).unwrap();
        text
    })
}

#[test]
fn each_column_gets_its_type() {
    let text =
        "n,x,ok,name,code,id\n1,1.5,TRUE,Ana,01,9007199254740993\n-2,NA,false,,10,1\n,2e3,,Rui,,2";
    let expected = json!({
        "n": [1, -2, null], "x": [1.5, null, 2000.0], "ok": [true, false, null],
        "name": ["Ana", null, "Rui"], "code": ["01", "10", null], "id": [9007199254740993_i64, 1, 2],
    });
    assert_eq!(read(text), expected);
}

#[test]
fn every_way_of_saving_a_table_reads_alike() {
    let expected = json!({"city": ["Lima", "Rio"], "n": [3, 4], "x": [1200.5, -0.25]});
    for text in [
        "city,n,x\nLima,3,1200.5\nRio,4,-0.25\n",
        "city,n,x\r\nLima,3,1200.5\r\nRio,4,-.25",
        "city,n,x\rLima,3,1200.5\rRio,4,-0.25\r",
        "\u{feff}city\tn\tx\nLima\t3\t1200.5\nRio\t4\t\u{2212}0.25\n\x1a",
        "city|n|x\nLima|3|1 200,5\nRio|+4|-0,25\n",
        "city;n;x\nLima;3;1.200,50\nRio;4;-0,25\n",
        "city,n,x\nLima,3,\"1.200,5\"\nRio,4,\"-0,25\"\n",
        "city,n,x\nLima,3,\"1,200.5\"\nRio,4,-2.5E-1\n",
        "\"city\",\"n\",\"x\"\n\"Lima\",\"3\",\"1200.5\"\n\"Rio\",\"4\",\"-0.25\"\n",
        " city , n , x \n Lima , 3 , 1200.5 \n \"Rio\" , 4 , -0.25 \n",
        "sep=;\ncity;n;x\nLima;3;1200,5\nRio;4;-0,25\n",
        "Cities;;\n;;\ncity;n;x\n;;\nLima;3;1200,5\n\n  \nRio;4;-0,25\n;;\n",
        "Cities, by size\nA\nB\nC\n\ncity,n,x\nLima,3,1200.5\nRio,4,-0.25\n",
        "Exported:,2024,\ncity,n,x\nLima,3,1200.5\nRio,4,-0.25\n",
        "# one, two, three\ncity,n,x\nLima,3,1200.5\nRio,4,-0.25\n",
        "city,n,x,,\nLima,3,1200.5,,\nRio,4,-0.25,,\n",
        "city,n,x\nLima,3,1200.5,\nRio,4,-0.25,\n",
        "city;n;x\nLima;3;1200,5\nRio;4;-0,25\n\nFonte: IBGE;;\nNota: none\n",
        ",city,n,x\n,Lima,3,1200.5\n,Rio,4,-0.25\n",
    ] {
        assert_eq!(read(text), expected, "{text:?}");
    }
}

#[test]
fn one_column_needs_no_separator() {
    for text in ["x\n1.5\n2\n", "x\n1,5\n2\n", "x\n1,5\n2,0\n", "My data\n\nx\n1.5\n\n2\n"] {
        assert_eq!(read(text), json!({"x": [1.5, 2.0]}), "{text:?}");
    }
    assert_eq!(read("x\n3.600\n1.800\n"), json!({"x": [3.6, 1.8]}));
    assert_eq!(read("who\nAna\nSilva, J\n"), json!({"who": ["Ana", "Silva, J"]}));
}

#[test]
fn odd_headers_get_usable_names() {
    assert_eq!(read(",a,a\nr,1,2\n"), json!({"column_1": ["r"], "a_1": [1], "a_2": [2]}));
    assert_eq!(read("uf,2019,2020\nSP,1,2\n"), json!({"uf": ["SP"], "2019": [1], "2020": [2]}));
    assert_eq!(read("a,b\n"), json!({"a": [], "b": []}));
    assert_refused(try_read(long("a,,b", |_| "1,,2".into()) + "1,5,2"), &["line 60002", "no name"]);
    assert_refused(try_read("1.5,2\n3,4\n"), &["line 1", "header"]);
}

#[test]
fn encodings_are_detected_or_stated() {
    let text = "região,n\nSão Paulo,1\nPará,2\n";
    let expected = json!({"região": ["São Paulo", "Pará"], "n": [1, 2]});
    let latin = encoding_rs::WINDOWS_1252.encode(text).0;
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(read(&latin), expected);
    assert_eq!(read(wide(&format!("\u{feff}{text}"))), expected);

    let stated = |label: &str| options(|o| o.encoding = Some(label.into()));
    assert_eq!(columns(&read_with(wide(text), &stated("utf-16le")).unwrap()), expected);
    assert_eq!(columns(&read_with(&latin, &stated("latin-1")).unwrap()), expected);
    assert_refused(read_with(&latin, &stated("utf8")), &["line 1", "[encoding]"]);
    assert_refused(read_with(text, &stated("klingon")), &["klingon"]);
    assert_refused(try_read(wide(text)), &["[encoding]"]);

    let mut late = long("city,n", |row| format!("Lima,{row}")).into_bytes();
    late.extend(b"Bel\xe9m,1\n");
    assert_eq!(read(late)["city"][60_000], "Belém");
}

#[test]
fn a_doubtful_number_is_settled_by_evidence_or_refused() {
    assert_eq!(read("a,b\n1.200,3\n")["a"], json!([1.2]));
    assert_eq!(read("a;b\n1,200;3\n")["a"], json!([1.2]));
    assert_eq!(read("a;b\n1.200;3,5\n")["a"], json!([1200]));
    assert_eq!(read("a;b\n1.200;3.5\n")["a"], json!([1.2]));
    assert_eq!(read("a;b\n1.200;1\n1.200.000;1\n")["a"], json!([1200, 1_200_000]));
    assert_eq!(read("a,b\n\"1,200\",3.5\n")["a"], json!([1200]));
    for text in ["a;b\n5;1\n1.200;3\n", "a\tb\n5\t1\n1.200\t3\n", "a,b\n5,\"1,5\"\n1.200,3\n"] {
        assert_refused(try_read(text), &["line 3", "`1.200`", "`a`", "[decimal]"]);
    }
    assert_refused(try_read("a\n800\n1.200\n"), &["`1.200`", "[decimal]"]);
    assert_refused(try_read("a\n\"1,200\"\n"), &["`1,200`", "[decimal]"]);
    assert_refused(try_read("a,b\n\"1,200\",3\n"), &["`1,200`", "[decimal]"]);

    let comma = options(|o| o.decimal = Some(Decimal::Comma));
    assert_eq!(columns(&read_with("a;b\n1.200;3\n", &comma).unwrap())["a"], json!([1200]));
    assert_refused(read_with("a;b\n1.25;3\n", &comma), &["`1.25`", "[decimal]"]);
}

#[test]
fn the_last_row_can_decide_a_type() {
    let with_last = |last: &str| long("a;b", |row| format!("1.200;{}", row % 7)) + last;
    assert_eq!(read(with_last("1.5;1"))["a"][0], json!(1.2));
    assert_eq!(read(with_last("1;2,5"))["a"][0], json!(1200));
    assert_eq!(read(with_last("1;2,5"))["b"][1], json!(1.0));
    assert_eq!(read(with_last("1,5;01"))["b"][1], json!("1"));
    let stray = try_read(with_last("1,5;none")).unwrap();
    assert_eq!(stray_row(&stray, 1), Some(60_000));
}

#[test]
fn a_word_among_numbers_is_marked() {
    let stray = |cells: &str| stray_row(&try_read(cells.replace(' ', "\n")).unwrap(), 0);
    assert_eq!(stray("x 1 twelve 3"), Some(1));
    assert_eq!(stray("x 1 2 - - - - -"), Some(2));
    assert_eq!(stray("x 12% 15%"), Some(0));
    assert_eq!(stray("x;y 1,5;1 2,5;1 3.5;1"), Some(2));
    assert_eq!(stray("x red blue green 7"), None);
    assert_eq!(stray("x 01 02 X"), None);
    assert_eq!(read("x;y\n1.200,50;1\nnone;2\n3;3\n")["x"], json!(["1200.50", "none", "3"]));
    assert_eq!(read("x\n1\nNaN\n")["x"], json!([1, null]));
}

#[test]
fn more_spellings_can_be_missing() {
    let options = options(|o| o.missing = vec!["-".into(), "99".into()]);
    let batch = read_with("a,b,c\n1,99.0,-\n-,2.5,x\n99,3,99\n", &options).unwrap();
    let expected = json!({"a": [1, null, null], "b": [null, 2.5, 3.0], "c": [null, "x", null]});
    assert_eq!(columns(&batch), expected);
}

#[test]
fn quotes_hold_separators_and_line_breaks() {
    let text = "a,b\n\"x, \"\"y\"\"\",1\n\"two\r\nlines\",2\n5\" disk,3\n\"\",4\n=\"01\",5\n";
    assert_eq!(read(text)["a"], json!(["x, \"y\"", "two\nlines", "5\" disk", null, "01"]));
}

#[test]
fn line_breaks_in_quotes_survive_any_block_and_thread_count() {
    let note = |row: usize| if row < 30_000 { "plain".into() } else { format!("a\n{row},b\nc") };
    let text = long("n,note", |row| format!("{row},\"{}\"", note(row)));
    let rows = 0..60_000;
    let expected =
        json!({"n": rows.clone().collect::<Vec<_>>(), "note": rows.map(note).collect::<Vec<_>>()});
    for threads in [1, 5] {
        assert!(on_threads(threads, || read(&text)) == expected);
    }
    let folder = Folder::new();
    let source = folder.open("s.csv", &text, &ReadOptions::default());
    assert!(source.locate(30_002).ends_with("s.csv, line 30008"));
    assert_eq!(streamed(&source, &["n"], None).unwrap()[0][59_999], 59_999.0);
}

#[test]
fn malformed_files_name_the_line() {
    assert_refused(try_read(""), &["s.csv", "empty"]);
    assert_refused(try_read("\n,,\n \n"), &["s.csv", "empty"]);
    assert_refused(try_read("a,b,c\n1,2,3\n4,5"), &["line 3", "3 cells, but 2", "cut off"]);
    assert_refused(try_read("a,b\n1,5,2\n3,5,4\n"), &["line 2", "but 3"]);
    assert_refused(try_read("a,b\n1,2\n3,\"x\n4,5\n"), &["line 3", "quote"]);
    assert_refused(try_read("a,b\n1,\"x\n2,y\n3,\"z\n"), &["line 2", "quote"]);
    assert_refused(try_read(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), &["not a table"]);
    let late =
        long("a,b", |row| if row % 25_000 == 24_999 { "1".into() } else { "12345,6".into() });
    assert_refused(on_threads(4, || try_read(late)), &["line 25001"]);
}

#[test]
fn a_row_of_totals_is_refused_whichever_columns_are_read() {
    let folder = Folder::new();
    let source =
        folder.open("s.csv", "uf;n\nSP;1,5\nRJ;2\nTOTAL;3,5\n;\n", &ReadOptions::default());
    assert_refused(source.read(&["uf"]), &["line 4", "total of `n`"]);
    assert_eq!(read("brand,n\nShell,1\nBP,2\nTotal,7\n")["n"], json!([1, 2, 7]));
}

#[test]
fn names_match_loosely_and_slips_get_suggestions() {
    let folder = Folder::new();
    let source = folder.open("s.csv", "Enroll,x,X,other\n1,2,3,4\n", &ReadOptions::default());
    assert_eq!(source.resolve(" ENROLL").unwrap(), "Enroll");
    assert_eq!(columns(&source.read(&["X", "enroll"]).unwrap()), json!({"X": [3], "Enroll": [1]}));
    assert_eq!(source.read(&[]).unwrap().num_rows(), 1);
    assert!(source.resolve("enrol").unwrap_err().is_usage());
    assert_refused(source.resolve("enrol"), &["s.csv", "`enrol`", "nearest name is `Enroll`"]);
    assert_refused(source.resolve("\x1b[2J"), &["\\u{1b}[2J"]);
    assert_refused(Source::open(&[folder.path("no.csv")], &ReadOptions::default()), &["no.csv"]);
}

#[test]
fn streaming_gives_the_wanted_rows_and_names_a_word() {
    let folder = Folder::new();
    let text = long("id;a;b", |row| format!("x;{row},5;{}", row % 9));
    let source = folder.open("s.csv", &text, &ReadOptions::default());
    let wanted: Vec<bool> = (0..60_000).map(|row| row % 5 < 2).collect();
    let rows = || (0..60_000).filter(|row| row % 5 < 2);
    let expected: [Vec<f64>; 2] = [
        rows().map(|row| (row % 9).into()).collect(),
        rows().map(|row| f64::from(row) + 0.5).collect(),
    ];
    assert!(streamed(&source, &["b", "a"], Some(&wanted)).unwrap() == expected);
    assert_refused(streamed(&source, &["id"], None), &["line 2", "`x`", "`id`"]);
}

#[test]
fn no_break_spaces_make_no_group_of_their_own() {
    let table = read("city,n\nSão Paulo,1\nSão\u{a0}Paulo\u{a0},2\u{a0}000\n");
    assert_eq!(table, json!({"city": ["São Paulo", "São Paulo"], "n": [1, 2000]}));
}
