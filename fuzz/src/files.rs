//! The targets whose input is a file.

use std::io::Write;
use std::ops::ControlFlow;
use std::sync::LazyLock;

use amostra::model::{Model, Predict};
use amostra::{Column, Data, Options};
use pnadc::{Deflators, Dictionary, Document};
use stat_io::{Decimal, Layout, ReadOptions, Source};
use tempfile::NamedTempFile;

use crate::{packing, seeds};

pub const MODEL_SIGNATURE: &[u8] = b"amostra model\n";

pub fn open(bytes: &[u8], options: &ReadOptions, layout: Option<&Layout>) -> Option<Source> {
    let file = on_disk(bytes);
    let paths = [file.path().to_owned()];
    match layout {
        Some(layout) => Source::open_with_layout(&paths, options, layout).ok(),
        None => Source::open(&paths, options).ok(),
    }
}

fn on_disk(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().expect("a temporary file");
    file.write_all(bytes).expect("a temporary file is written");
    file
}

/// Reads a table whole, in pieces and as a stream, which must agree on its rows.
fn use_up(source: Option<Source>) -> bool {
    let Some(source) = source else { return false };
    let readable =
        source.names().iter().map(String::as_str).filter(|name| source.is_readable(name));
    let names: Vec<&str> = readable.collect();
    let Ok(batch) = source.read(&names) else { return false };
    for column in Column::all_of(&batch).expect("columns have the four types") {
        assert_eq!(column.labelled().factor().groups().len(), batch.num_rows());
        let _ = column.numbers();
    }
    let mut rows = 0;
    let pieces = source.read_pieces(&names, |piece| {
        rows += piece.num_rows();
        Ok(ControlFlow::Continue(()))
    });
    assert!(pieces.is_err() || rows == batch.num_rows(), "the pieces have {rows} rows");
    if let Some(last) = names.last()
        && let Ok(rows) = source.stream(
            &[last],
            None,
            |_| 0,
            |rows, piece| *rows += piece.values.len(),
            |rows| rows,
        )
    {
        assert_eq!(rows, [batch.num_rows()]);
    }
    let _ = (source.notes(&names), source.locate(batch.num_rows() / 2));
    stat_io::write_csv(std::io::sink(), &batch).expect("what was read can be written");
    true
}

/// A file of any format.
pub fn table(bytes: &[u8]) -> bool {
    use_up(open(bytes, &ReadOptions::default(), None))
}

/// Text as it is sniffed, and under the option that its length picks.
pub fn delimited(bytes: &[u8]) -> bool {
    let mut options = ReadOptions::default();
    match bytes.len() % 6 {
        0 => options.decimal = Some(Decimal::Comma),
        1 => options.separator = Some(b' '),
        2 => options.header_line = Some(2),
        3 => options.skip_after_header = 1,
        4 => options.encoding = Some("shift_jis".into()),
        _ => options.missing = vec!["-".into(), "1".into()],
    }
    use_up(open(bytes, &options, None));
    table(bytes)
}

/// A layout, and after a line `====` the records of fixed width that it describes.
pub fn fixed_width(bytes: &[u8]) -> bool {
    const BREAK: &[u8] = b"\n====\n";
    let end = bytes.windows(BREAK.len()).position(|own| own == BREAK).unwrap_or(bytes.len());
    let records = bytes.get(end + BREAK.len()..).unwrap_or_default();
    Layout::parse("layout", &bytes[..end])
        .is_ok_and(|layout| use_up(open(records, &ReadOptions::default(), Some(&layout))))
}

/// A catalogue of SAS formats, beside a sound data set.
pub fn catalog(bytes: &[u8]) -> bool {
    static DATA_SET: LazyLock<Vec<u8>> = LazyLock::new(seeds::sas_data_set);
    let (catalog, mut options) = (on_disk(bytes), ReadOptions::default());
    options.catalog = Some(catalog.path().to_owned());
    use_up(open(&DATA_SET, &options, None))
}

/// The cells of a PNAD Contínua dictionary, with the codebook that it makes, or of its deflators.
pub fn documents(cells: &[u8]) -> bool {
    let bytes = packing::xlsx_of_cells(&String::from_utf8_lossy(cells));
    let document = Document { name: "document".into(), bytes };
    if let Ok(deflators) = Deflators::parse(&document) {
        for quarter in deflators.span() {
            let _ = (deflators.in_prices_of(quarter), deflators.factors(quarter, 35));
        }
        deflators.names().iter().for_each(|name| drop(deflators.prices(name)));
        return true;
    }
    let Ok(dictionary) = Dictionary::parse(&document) else { return false };
    let source =
        open(b"Ano,UF,V2007,V2009\n2024,35,1,007\n2024,29,,999\n", &ReadOptions::default(), None);
    let meaning_of = |_, name: &str| Some(dictionary.variable(name)?.meaning());
    use_up(source.map(|source| source.with_meanings(meaning_of)))
}

/// The low byte of a saved model's version, and then its contents. The checksum is made to fit.
pub fn model(bytes: &[u8]) -> bool {
    static SCHOOLS: LazyLock<Data> =
        LazyLock::new(|| Data::open(seeds::path("fixtures/apisrs.csv")).expect("a fixture"));
    let Some((&version, contents)) = bytes.split_first() else { return false };
    let envelope = [u32::from(version), crc32fast::hash(contents)].map(u32::to_le_bytes);
    let Ok(model) =
        Model::from_bytes(&[MODEL_SIGNATURE, envelope.as_flattened(), contents].concat())
    else {
        return false;
    };
    let report = Predict::new(model).run(&SCHOOLS, &Options::default());
    report.inspect(|report| assert_eq!(report.rows.num_rows(), 200)).is_ok()
}
