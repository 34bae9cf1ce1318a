//! Seeded searches. Numbers are checked against the standard library's parser, and quoting against
//! the `csv` crate's writer.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::json;
use stat_io::{Layout, ReadOptions, Source};

use crate::support::*;

fn first_floats(batch: &RecordBatch) -> Vec<f64> {
    batch.column(0).as_primitive::<Float64Type>().values().to_vec()
}

/// Bytes that mean something to a parser, in any order.
fn soup(parts: &'static [&'static [u8]]) -> impl Strategy<Value = Vec<u8>> {
    vec(select(parts), 0..90).prop_map(|parts| parts.concat())
}

const CELL_PARTS: &[&[u8]] = &[
    b",",
    b",",
    b";",
    b"\t",
    b"\n",
    b"\n",
    b"\r",
    b"\"",
    b" ",
    b"1",
    b"0",
    b".",
    b"200",
    b"-",
    b"e",
    b"a",
    b"NA",
    b"=",
    b"'",
    b"\xe3",
    b"\xc3\xa3",
    b"\xef\xbb\xbf",
    b"\x1a",
    b"# ",
];
const LAYOUT_PARTS: &[&[u8]] = &[
    b"@",
    b"@1 ",
    b"@3 b 4.1 ",
    b"@2 c $9. ",
    b"a ",
    b"$",
    b"2.",
    b"9",
    b"/*",
    b"*/",
    b"\"",
    b";",
    b"\n",
    b" ",
    b"\xe3",
    b"\xc3\xa3",
    b"/",
];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn decimals_are_correctly_rounded(
        cells in vec("-?(0|[1-9][0-9]{0,14})(\\.[0-9]{0,15})?(e-?[0-9]{1,2})?", 1..80),
        comma in any::<bool>(),
    ) {
        let text = format!("x;y\n0.5;\n{};\n", cells.join(";\n"));
        let text = if comma { text.replace('.', ",") } else { text };
        let read = first_floats(&read_with(text, &ReadOptions::default()).unwrap());
        let expected: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
        prop_assert_eq!(&read[1..], expected);
    }

    #[test]
    fn nothing_but_a_number_passes_for_one(cell in "[0-9]{0,9}[-+./:a\u{e3}]{0,2}[0-9]{0,9}[-.a]?") {
        let text = format!("x,y\n{}{cell},padding to sixteen bytes\n", "0.5,a\n".repeat(250));
        let batch = read_with(text, &ReadOptions::default()).unwrap();
        // Beside the 0.5 of the other rows, these would lose what tells them apart.
        let (whole, fraction) = cell.split_once('.').unwrap_or((&cell, ""));
        let is_code = matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]) && (whole.len() < 4 || whole == cell)
            || whole.parse::<i64>().is_ok_and(|whole| whole as f64 as i64 != whole)
            || matches!((whole, fraction), ("" | "0", "50" | "500"));
        let expected = match cell.parse::<f64>() {
            Ok(number) if !is_code => json!(number),
            _ if cell.is_empty() => json!(null),
            _ => json!(cell),
        };
        prop_assert_eq!(&columns(&batch)["x"][250], &expected);
    }

    #[test]
    fn implied_decimals_are_correctly_rounded(
        cells in vec("-?[0-9]{1,15}", 1..20),
        decimals in 0..12,
        zeros in any::<bool>(),
    ) {
        let padded = |cell: &String| match cell.parse::<i64>().unwrap() {
            number if zeros => format!("{number:016}\n"),
            number => format!("{number:16}\n"),
        };
        let layout = Layout::parse("l", format!("@1 x 16.{decimals}").as_bytes()).unwrap();
        let folder = Folder::new();
        let path = folder.file("d", cells.iter().map(padded).collect::<String>());
        let source = Source::open_with_layout(&[path], &ReadOptions::default(), &layout).unwrap();
        let expected: Vec<f64> =
            cells.iter().map(|cell| format!("{cell}e-{decimals}").parse().unwrap()).collect();
        prop_assert_eq!(first_floats(&source.read(&["x"]).unwrap()), expected);
    }

    #[test]
    fn quoted_text_reads_back(
        rows in vec(["[a-c][a-c,;\t\"\n ã]{0,70}[a-c\"]", "[a-c]{1,3}"], 1..30),
        separator in select(&b",;\t"[..]),
        quote_all in any::<bool>(),
    ) {
        // Lines that each look like a row are refused under a header without quotes.
        let separators = |line: &str| line.bytes().filter(|&byte| byte == separator).count();
        let first_lines = || rows.iter().filter_map(|row| Some(row[0].split_once('\n')?.0));
        let quote_all = quote_all || first_lines().count() > 0 && first_lines().all(|line| separators(line) == 1);
        let style = if quote_all { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
        let mut writer =
            csv::WriterBuilder::new().delimiter(separator).quote_style(style).from_writer(vec![]);
        writer.write_record(["p", "q"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let column = |at: usize| rows.iter().map(|row| &row[at]).collect::<Vec<_>>();
        prop_assert_eq!(read(writer.into_inner().unwrap()), json!({"p": column(0), "q": column(1)}));
    }

    #[test]
    fn tidy_and_stray_quotes_are_read_as_the_csv_crate_reads_them(
        rows in vec(["a[a\"]{0,9}|\"a([a,]|\"\"){0,40}\""; 3], 1..40),
    ) {
        let text = format!("p,q,r\n{}", rows.iter().map(|row| row.join(",") + "\n").collect::<String>());
        let records: Vec<_> = csv::Reader::from_reader(text.as_bytes()).records().flatten().collect();
        let column = |at: usize| records.iter().map(|record| &record[at]).collect::<Vec<_>>();
        prop_assert_eq!(read(&text), json!({"p": column(0), "q": column(1), "r": column(2)}));
    }

    #[test]
    fn what_is_written_reads_back(
        rows in vec((any::<f64>(), "[-=+@'a\"][-=+@'a,\"\n1]{0,6}a"), 1..20),
        name in select(&["t.csv", "t.tsv", "t.parquet"][..]),
    ) {
        let numbers: Vec<f64> = rows.iter().map(|row| row.0).chain([0.5]).collect();
        let texts: Vec<&str> = rows.iter().map(|row| row.1.as_str()).chain(["z"]).collect();
        let arrays: [(_, ArrayRef); 2] = [
            ("x", Arc::new(Float64Array::from(numbers.clone()))),
            ("t", Arc::new(StringArray::from(texts.clone()))),
        ];
        let folder = Folder::new();
        stat_io::write_file(folder.path(name), &RecordBatch::try_from_iter(arrays).unwrap()).unwrap();
        let batch = read_paths(&[folder.path(name)], &ReadOptions::default()).unwrap();
        prop_assert_eq!(first_floats(&batch), numbers);
        prop_assert_eq!(&columns(&batch)["t"], &json!(texts));
    }

    #[test]
    fn any_text_is_read_consistently_or_refused(text in soup(CELL_PARTS), program in soup(LAYOUT_PARTS)) {
        let folder = Folder::new();
        let (paths, options) = ([folder.file("s.txt", text)], ReadOptions::default());
        let fixed = Layout::parse("s.sas", &program)
            .and_then(|layout| Source::open_with_layout(&paths, &options, &layout));
        for source in [Source::open(&paths, &options), fixed] {
            match source.and_then(|source| Ok((source.read(&names(&source))?, source))) {
                Err(error) => prop_assert!(error.to_string().contains("s."), "{}", error),
                Ok((batch, source)) => {
                    prop_assert_eq!(source.read(&[]).unwrap().num_rows(), batch.num_rows());
                    prop_assert!((0..batch.num_rows()).all(|row| source.locate(row).contains("line")));
                    let values = streamed(&source, &names(&source), None).unwrap_or_default();
                    prop_assert!(values.iter().all(|column| column.len() == batch.num_rows()));
                }
            }
        }
    }

    #[test]
    fn a_damaged_parquet_file_is_read_or_refused(changes in vec(any::<(Index, u8)>(), 1..3)) {
        let mut bytes = crate::parquet_files::parquet(&crate::parquet_files::many_types(), 2);
        for (at, byte) in changes {
            *at.get_mut(&mut bytes) = byte;
        }
        if let Err(error) = read_with(bytes, &ReadOptions::default()) {
            prop_assert!(error.to_string().contains("s.csv"));
        }
    }
}
