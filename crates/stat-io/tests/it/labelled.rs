//! Stata, SPSS and SAS. The expected values are those that `make_labelled.py` gave the writers.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use serde_json::{Value, json};
use stat_io::{ReadOptions, RecordBatch, Source};
use stat_types::metadata::{COUNTABLE, DESCRIPTION, LABELS, SINGLE};

use crate::support::*;

const SPSS: [&str; 3] = ["plain.sav", "packed.sav", "packed.zsav"];
const STATA: [&str; 2] = ["stata8.dta", "stata14.dta"];
const SAS: [&str; 3] = ["sas5.xpt", "sas8.xpt", "people.sas7bdat.gz"];

pub fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(name)
}

fn bytes_of(name: &str) -> Vec<u8> {
    let bytes = std::fs::read(sample(name)).unwrap();
    if !name.ends_with(".gz") {
        return bytes;
    }
    let mut unpacked = Vec::new();
    std::io::copy(&mut flate2::read::GzDecoder::new(&bytes[..]), &mut unpacked).unwrap();
    unpacked
}

fn table(name: &str, options: &ReadOptions) -> RecordBatch {
    read_paths(&[sample(name)], options).unwrap()
}

fn labels(batch: &RecordBatch, column: &str) -> Value {
    metadata(batch, column, LABELS).map_or(Value::Null, |json| json.parse().unwrap())
}

fn essay() -> String {
    "é".repeat(200) + &" and so on ".repeat(20) + "end"
}

#[test]
fn every_format_gives_the_same_people() {
    for name in SPSS.iter().chain(&STATA).chain(&SAS) {
        let mut expected = json!({
            "income": [1200.5, null, null, null, 0.0],
            "school": [3.0, 1.0, 2.0, 1.0, null],
            "trust": [1.0, 2.0, 5.0, 4.0, 5.0],
            "town": ["São Paulo", null, "Natal", "Natal", null],
            "born": ["1960-01-01", "2024-02-29", "1899-12-31", null, "1970-01-01"],
            "seen": ["2024-02-29T13:05:07", "1959-12-31T23:59:59", null, null, null],
        });
        if SPSS.contains(name) {
            expected["essay"] = json!([essay(), null, "short", null, null]);
        }
        let batch = table(name, &ReadOptions::default());
        assert_eq!(columns(&batch), expected, "{name}");
        assert_eq!(metadata(&batch, "income", DESCRIPTION).unwrap(), "Renda do mês", "{name}");

        let source = Source::open(&[sample(name)], &ReadOptions::default()).unwrap();
        let some = columns(&source.read(&["seen", "trust"]).unwrap());
        assert_eq!(some, json!({"seen": expected["seen"], "trust": expected["trust"]}), "{name}");
        assert_eq!(streamed(&source, &["trust"], None).unwrap(), [[1.0, 2.0, 5.0, 4.0, 5.0]]);
    }
}

#[test]
fn labels_make_categories_only_if_they_cover_the_values() {
    for name in SPSS.iter().chain(&STATA) {
        let source = Source::open(&[sample(name)], &ReadOptions::default()).unwrap();
        let batch = source.read(&["school", "trust"]).unwrap();
        assert_eq!(labels(&batch, "school"), json!({"1": "Primary", "2": "Middle", "3": "Higher"}));
        assert_eq!(metadata(&batch, "school", COUNTABLE), None);
        assert_eq!(labels(&batch, "trust"), json!({"1": "None", "5": "Full"}));
        assert!(metadata(&batch, "trust", COUNTABLE).is_some());
        assert!(source.notes(&["school"]).is_empty());
        assert!(source.notes(&["trust"])[0].contains("5 is `Full`"));

        let without_bare = table(name, &options(|own| own.missing = vec!["2".into(), "4".into()]));
        assert_eq!(metadata(&without_bare, "trust", COUNTABLE), None);
    }
}

#[test]
fn missing_codes_are_values_in_a_column_of_text() {
    let as_text = options(|own| own.text = vec!["income".into(), "town".into()]);
    let spss = table("packed.sav", &as_text);
    assert_eq!(columns(&spss)["income"], json!(["1200.5", "99999", null, "-3", "0"]));
    assert_eq!(columns(&spss)["town"][4], "unknown");
    assert_eq!(labels(&spss, "income"), json!({"99999": "Refused"}));
    assert_eq!(labels(&spss, "town"), json!({"Natal": "RN"}));
    let stata = table("stata14.dta", &as_text);
    assert_eq!(columns(&stata)["income"], json!(["1200.5", ".a", null, ".z", "0"]));
    assert_eq!(labels(&stata, "income")[".a"], "Refused");
    assert_eq!(columns(&table("people.sas7bdat.gz", &as_text))["income"][1], ".A");

    let source = Source::open(&[sample("plain.sav")], &ReadOptions::default()).unwrap();
    source.read(&["income", "school"]).unwrap();
    assert!(source.notes(&["income", "school"])[0].ends_with("count as missing in `income`"));
}

#[test]
fn statas_types_keep_their_whole_range() {
    let batch = table("big_endian.dta", &ReadOptions::default());
    let start = json!(["2024-10-01", "1958-01-01"]);
    let expected = json!({
        "i8": [-127, 100], "i16": [-32767, 32740], "i32": [-5, 2_147_483_620], "f32": [0.5, null],
        "essay": [essay(), null],
        // 1 October is day 275 of 2024, and its week starts on day 39 × 7 + 1.
        "tw": ["2024-09-30", "1958-01-01"], "tm": start, "tq": start, "th": ["2024-07-01", "1958-01-01"],
    });
    assert_eq!(columns(&batch), expected);
    assert!(metadata(&batch, "f32", SINGLE).is_some());
}

#[test]
fn a_stated_encoding_overrides_the_files_own() {
    let batch = table("stata14.dta", &options(|own| own.encoding = Some("latin1".into())));
    assert_eq!(columns(&batch)["town"][0], "SÃ£o Paulo");
    let mut bytes = bytes_of("stata14.dta");
    let at = memchr::memmem::find(&bytes, "ão P".as_bytes()).unwrap();
    bytes[at..at + 2].copy_from_slice(b"\xe3-");
    assert_refused(read_with(bytes, &ReadOptions::default()), &["row 1", "[encoding]"]);
}

#[test]
fn a_transport_file_may_hold_several_data_sets() {
    let (first, mut second) = (bytes_of("sas5.xpt"), bytes_of("sas5.xpt").split_off(240));
    second[168..170].copy_from_slice(b"W6");
    let both = [first, second].concat();
    assert_refused(read_with(&both, &ReadOptions::default()), &["`V5`, `W6`", "[member]"]);
    for member in ["v5", "W6"] {
        let batch = read_with(&both, &options(|own| own.member = Some(member.into()))).unwrap();
        assert_eq!(columns(&batch), columns(&table("sas5.xpt", &ReadOptions::default())));
    }
}

/// A 32-bit catalogue of three pages with one format.
fn catalog(name: &str, labels: &[(f64, &str)]) -> Vec<u8> {
    let mut bytes = vec![0; 1024 + 3 * 4096];
    let mut put = |at: usize, part: &[u8]| bytes[at..at + part.len()].copy_from_slice(part);
    put(12, b"\xc2\xea\x81\x63\xb3\x14\x11\xcf");
    put(37, &[1]);
    put(196, &[1024_u32, 4096, 3].map(u32::to_le_bytes).concat());
    let (entry, link) = (1024 + 4096 + 856, 1024 + 2 * 4096 + 16);
    put(entry, b"XLSR\x03\0\0\0\x10\0");
    put(entry + 50, b"O");
    put(link + 6, &1000_u16.to_le_bytes());
    put(link + 16 + 8, name.as_bytes());
    put(link + 16 + 38, &[labels.len() as u32; 2].map(u32::to_le_bytes).concat());
    let (codes, mut text) = (link + 16 + 106, link + 16 + 106 + 30 * labels.len());
    for (at, (code, label)) in labels.iter().enumerate() {
        put(codes + 30 * at + 2, &[24]);
        put(codes + 30 * at + 10, &[at as u8]);
        let bits = if *code < 0.0 { !code.to_bits() } else { (-code).to_bits() };
        put(codes + 30 * at + 22, &bits.to_be_bytes());
        put(text + 8, &[label.len() as u8]);
        put(text + 10, label.as_bytes());
        text += 11 + label.len();
    }
    bytes
}

#[test]
fn a_catalogue_labels_a_data_set() {
    let folder = Folder::new();
    let data_set = folder.file("people.sas7bdat", bytes_of("people.sas7bdat.gz"));
    let school = |options: &ReadOptions| {
        let source = Source::open(std::slice::from_ref(&data_set), options)?;
        Ok((labels(&source.read(&["school"])?, "school"), source.notes(&[]).concat()))
    };
    assert_eq!(school(&ReadOptions::default()).unwrap().0, Value::Null);

    let beside = folder.file("formats.sas7bcat", catalog("SCHOOL", &[(-1.0, "No"), (2.0, "Mid")]));
    let (found, note) = school(&ReadOptions::default()).unwrap();
    assert_eq!(found, json!({"-1": "No", "2": "Mid"}));
    assert!(note.contains("formats.sas7bcat"), "{note}");

    let with = |path: PathBuf| options(|own| own.catalog = Some(path));
    let (found, note) = school(&with(folder.file("other", catalog("SEX", &[(1.0, "F")])))).unwrap();
    assert!(found.is_null() && note.contains("has no format"), "{note}");
    assert_refused(school(&with(data_set.clone())), &["no catalogue"]);
    assert_refused(read_paths(&[beside], &ReadOptions::default()), &["catalogue", "[catalog]"]);
}

#[test]
fn a_file_that_is_cut_off_is_refused() {
    let arrow = ["lz4.arrow", "zstd.arrows"];
    for name in SPSS.iter().chain(&["stata14.dta", "sas8.xpt", "people.sas7bdat.gz"]).chain(&arrow)
    {
        let (bytes, folder) = (bytes_of(name), Folder::new());
        // The last eight bytes of bytecode may be no more than its end.
        for len in (32..bytes.len() - 8).step_by(bytes.len() / 150) {
            let source =
                Source::open(&[folder.file("cut", &bytes[..len])], &ReadOptions::default());
            let read = source.and_then(|source| source.read(&[]));
            assert_refused(read, &["cut", "damaged or cut off"]);
        }
    }
}

#[test]
fn relatives_of_these_formats_are_named() {
    let refuse = |start: &[u8], words| {
        assert_refused(read_with([start, &[0; 200]].concat(), &ReadOptions::default()), words);
    };
    refuse(b"**COMPRESSED** **COMPRESSED**", &["CPORT"]);
    refuse(b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV", &["password"]);
    refuse(b"<stata_dta><header><release>130</release>", &["format 130"]);
}

/// A compressed `.sav` of numbers, with padding after each `run` of codes. Column `v0` has labels
/// for 0 to 2.
fn bytecode(width: usize, values: &[f64], run: usize, is_counted: bool) -> Vec<u8> {
    let integers = |list: &[i32]| list.iter().flat_map(|own| own.to_le_bytes()).collect::<Vec<_>>();
    let rows = if is_counted { (values.len() / width) as i32 } else { -1 };
    let mut bytes = format!("{:64}", "$FL2").into_bytes();
    bytes.extend(integers(&[2, width as i32, 1, 0, rows]));
    bytes.extend(100_f64.to_le_bytes());
    bytes.resize(176, b' ');
    for column in 0..width {
        bytes.extend(integers(&[2, 0, 0, 0, 5 << 16, 5 << 16]));
        bytes.extend(format!("v{column:<7}").bytes());
    }
    bytes.extend(integers(&[3, 3]));
    for code in [0.0_f64, 1.0, 2.0] {
        bytes.extend([&code.to_le_bytes()[..], b"\x07a label"].concat());
    }
    bytes.extend(integers(&[4, 1, 1, 999, 0]));
    for group in values.chunks(run).flat_map(|run| run.chunks(8)) {
        let is_small = |value: f64| value.fract() == 0.0 && (-99.0..=151.0).contains(&value);
        let (mut codes, mut verbatim) = ([0; 8], Vec::new());
        for (code, &value) in codes.iter_mut().zip(group) {
            *code = if value.is_nan() {
                255
            } else if is_small(value) {
                (value + 100.0) as u8
            } else {
                253
            };
            verbatim.extend(value.to_le_bytes().into_iter().filter(|_| *code == 253));
        }
        bytes.extend(codes.into_iter().chain(verbatim));
    }
    bytes
}

#[test]
fn every_piece_knows_of_a_bare_value_in_the_last() {
    let mut values: Vec<f64> = (0..1_200_000).map(|at| f64::from(at % 3)).collect();
    values[1_200_000 - 4] = 7.5;
    let folder = Folder::new();
    let source = folder.open("s.sav", bytecode(4, &values, 4000, true), &ReadOptions::default());
    let (mut rows, mut pieces) = (0, 0);
    let each = |piece: RecordBatch| {
        assert!(metadata(&piece, "v0", COUNTABLE).is_some());
        (rows, pieces) = (rows + piece.num_rows(), pieces + 1);
        Ok(ControlFlow::Continue(()))
    };
    source.read_pieces(&["v3", "v0"], each).unwrap();
    assert!(rows == 300_000 && pieces > 1);
    let column = |at: usize| values.iter().copied().skip(at).step_by(4).collect::<Vec<_>>();
    assert!(streamed(&source, &["v2", "v0"], None).unwrap() == [column(2), column(0)]);
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_columns_come_out_of_bytecode(
        width in 1..20_usize,
        mut values in prop::collection::vec(prop_oneof![Just(f64::NAN), -1e6..1e6, (-120..170).prop_map(f64::from)], 0..300),
        run in 1..200_usize,
        wanted: u32,
        is_counted: bool,
    ) {
        values.truncate(values.len() / width * width);
        let folder = Folder::new();
        let source = folder.open("s.sav", bytecode(width, &values, run, is_counted), &ReadOptions::default());
        let wanted: Vec<usize> = (0..width).rev().filter(|column| wanted >> column & 1 == 1).collect();
        let batch = source.read(&wanted.iter().map(|&at| names(&source)[at]).collect::<Vec<_>>()).unwrap();
        prop_assert_eq!(batch.num_rows(), values.len() / width);
        for at in wanted {
            let expected: Vec<f64> = values.iter().copied().skip(at).step_by(width).collect();
            prop_assert_eq!(&columns(&batch)[format!("v{at}")], &json!(expected));
        }
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn damage_gives_a_table_or_a_message(
        name in prop::sample::select([&SPSS[..], &STATA, &SAS, &["big_endian.dta", "catalog", "lz4.arrow", "zstd.arrows", "polars.arrow"]].concat()),
        changes in prop::collection::vec((any::<prop::sample::Index>(), -3..4_isize, prop_oneof![any::<u8>(), Just(0), Just(255), Just(127)]), 1..4),
    ) {
        let mut bytes = if name == "catalog" { catalog("SCHOOL", &[(1.0, "a"), (2.0, "b")]) } else { bytes_of(name) };
        // Most bytes are filler, so damage falls beside those that are not.
        let used: Vec<usize> = (0..bytes.len()).filter(|&at| !b"\0 ".contains(&bytes[at])).collect();
        for (place, step, byte) in changes {
            let at = place.get(&used).saturating_add_signed(step).min(bytes.len() - 1);
            bytes[at] = byte;
        }
        let folder = Folder::new();
        let damaged = folder.file("damaged", bytes);
        let source = match name {
            "catalog" => Source::open(&[sample(SAS[2])], &options(|own| own.catalog = Some(damaged))),
            _ => Source::open(&[damaged], &ReadOptions::default()),
        };
        let read = source.and_then(|source| {
            let mut readable = names(&source);
            readable.retain(|name| source.is_readable(name));
            source.read(&readable)
        });
        match read {
            Ok(batch) => prop_assert!(batch.num_rows() < 1000),
            Err(error) => prop_assert!(error.to_string().contains("damaged"), "{}", error),
        }
    }
}
