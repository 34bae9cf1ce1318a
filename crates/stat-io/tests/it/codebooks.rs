use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::Float64Array;
use arrow_schema::{DataType, Field, Schema};
use serde_json::json;
use stat_io::{Error, Layout, Meaning, ReadOptions, RecordBatch, Source};
use stat_types::metadata::{LABELS, UNIT};

use crate::support::*;

fn labels(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|&(code, label)| (code.into(), label.into())).collect()
}

#[test]
fn each_file_has_its_own_layout_and_missing_codes() {
    let folder = Folder::new();
    let paths = [
        folder.file("a.txt", "07\n99\n"),
        folder.file("b.txt", "x099\r\nx999"),
        folder.file("c.csv", "day\n99\n4\n"),
    ];
    let source = Source::open_with_layouts(&paths, &ReadOptions::default(), |start| {
        let program = start.line_len.map(|len| if len == 2 { "@1 day $2." } else { "@2 day 3." });
        program.map(|program| Layout::parse("in.sas", program.as_bytes())).transpose()
    });
    let source = source.unwrap().with_meanings(|file, _| {
        Some(Meaning::numbers("Day", labels(&[(["99", "999", "99"][file], "Unknown")])))
    });
    assert!(source.notes(&["day"]).is_empty());
    let days = json!({"day": [7.0, null, 99.0, null, null, 4.0]});
    assert_eq!(columns(&source.read(&["day"]).unwrap()), days);
    assert_eq!(json!(streamed(&source, &["day"], None).unwrap()[0]), days["day"]);
    assert_eq!(source.notes(&["day"])[0], "in `day`, 99 (Unknown) counts as missing");
    assert!(source.notes(&[]).is_empty());
}

#[test]
fn stacked_labels_are_united_unless_their_codes_have_changed() {
    let folder = Folder::new();
    let paths = [folder.file("a.csv", "g\n1\n2\n"), folder.file("b.csv", "g\n2\n3\n")];
    let stack = |later: &[(&str, &str)]| {
        let all = [labels(&[("1", "No"), ("2", "Yes")]), labels(later)];
        let source = Source::open(&paths, &ReadOptions::default()).unwrap();
        source.with_meanings(|file, _| Some(Meaning::codes("", all[file].clone())))
    };
    let reworded = stack(&[("02", "Yes, now"), ("03", "Once")]);
    let united = reworded.read(&["g"]).unwrap().schema().field(0).metadata()[LABELS].clone();
    assert_eq!(united, r#"{"02":"Yes, now","03":"Once","1":"No"}"#);
    assert!(reworded.notes(&["g"])[0].contains("`Yes` in"));
    assert_refused(stack(&[("2", "Maybe"), ("3", "yes")]).read(&["g"]), &["`g`", "is 2", "but 3"]);
}

#[test]
fn stacked_files_must_agree_on_a_unit() {
    let folder = Folder::new();
    let write = |name: &str, unit: &str| {
        let field = Field::new("pay", DataType::Float64, true).with_metadata([(UNIT, unit)]);
        let values = Arc::new(Float64Array::from(vec![1.5]));
        let batch = RecordBatch::try_new(Arc::new(Schema::new(vec![field])), vec![values]);
        stat_io::write_file(folder.path(name), &batch.unwrap()).unwrap();
        folder.path(name)
    };
    let (euros, pounds) = (write("a.parquet", "euros"), write("b.parquet", "pounds"));
    let read = |other| read_paths(&[euros.clone(), other], &ReadOptions::default());
    assert!(read(euros.clone()).is_ok());
    assert!(matches!(read(pounds), Err(Error::DifferentUnits { .. })));
    let unstated = [euros.clone(), folder.file("c.csv", "pay\n2\n")];
    let source = Source::open(&unstated, &ReadOptions::default()).unwrap();
    assert!(source.notes(&["pay"])[0].contains("c.csv does not say"));
}

#[test]
fn a_column_of_text_stays_as_written_though_its_codebook_says_numbers() {
    let folder = Folder::new();
    let as_text = options(|own| own.text = vec!["age".into()]);
    let source = folder.open("s.csv", "age\n007\n999\n", &as_text);
    let missing = || [("999".to_owned(), "Unknown".to_owned())].into();
    let source = source.with_meanings(|_, _| Some(Meaning::numbers("", missing())));
    assert_eq!(columns(&source.read(&["age"]).unwrap()), json!({"age": ["007", "999"]}));
}
