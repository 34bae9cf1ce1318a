use std::path::PathBuf;

use crate::{Quarter, Record};

/// What can be wrong with PNAD Contínua's files.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("`{text}` is not a quarter; write it like 2020Q2")]
    Quarter { text: String },

    #[error(
        "PNAD Contínua's design needs the official weight, V1028 (quarterly) or V1032 (annual), \
         and the data has neither; keep that column, or state the design yourself"
    )]
    NoWeight,

    #[error(
        "the data has both V1028 (quarterly) and V1032 (annual); analyse the two editions of PNAD \
         Contínua apart"
    )]
    MixedEditions,

    #[error(
        "PNAD Contínua's design needs the column {column}, which the data lacks; only an estimate \
         within one period can use the 200 replicate weights instead"
    )]
    NoDesign { column: &'static str },

    #[error(
        "the weights exceed the population in {column}, so the data holds the same people twice; \
         give each period once, with its Ano and Trimestre"
    )]
    CountedTwice { column: &'static str },

    #[error(
        "{file} is not IBGE's dictionary: no row has a position, a width and a variable's name"
    )]
    NotDictionary { file: String },

    #[error("{file} is not IBGE's table of deflators: no row has the headings Ano, trim and UF")]
    NotDeflators { file: String },

    /// The row counts from 0.
    #[error("{file}, row {}: {} is not a valid {column}", row + 1,
        if value.is_empty() { "an empty cell".to_owned() } else { format!("`{value}`") })]
    DeflatorCell { file: String, row: usize, column: String, value: String },

    /// The row counts from 0.
    #[error("{file}, row {}: a second, different deflator for {quarter} in UF {state}", row + 1)]
    RepeatedDeflator { file: String, row: usize, quarter: Quarter, state: u8 },

    #[error(
        "{file} has no deflator for {quarter} in UF {state}; it runs from {first} to {last}, and \
         IBGE publishes a new one with each release"
    )]
    NoDeflator { file: String, quarter: Quarter, state: i64, first: Quarter, last: Quarter },

    #[error(
        "{file} has neither Habitual nor CO2, one of which is needed to change the base of prices"
    )]
    NoPriceIndex { file: String },

    #[error(
        "{} holds no layout (input*.txt), dictionary (dicionario*.xls) or deflators (deflator*.xls)",
        path.display()
    )]
    NoDocumentation { path: PathBuf },

    #[error("the documentation has more than one {kind}: {}; name the one to use", files.join(", "))]
    AmbiguousDocumentation { kind: &'static str, files: Vec<String> },

    #[error(
        "no layout fits {file}, whose records have {len} characters, as those of {} do not; get the \
         one that IBGE publishes with it",
        layouts.join(" and ")
    )]
    NoLayoutFits { file: String, len: usize, layouts: Vec<String> },

    #[error(
        "{file} lacks its {kind}: by name, {} is for another year, visit or quarter; get the one \
         that IBGE publishes with it",
        documents.join(" or ")
    )]
    OtherFilesDocuments { file: String, kind: &'static str, documents: Vec<String> },

    #[error(
        "the data has no weight of a selected resident, V1036 or V1040; only the files of some \
         topics do"
    )]
    NoSelectedWeight,

    #[error(
        "the population goes from {:.0} in {} to {:.0} in {} ({:+.1}%), which it cannot have done, \
         so the weights are of different releases; IBGE published them all again in August 2025: \
         download the older files again",
        people[0], periods[0], people[1], periods[1], 100.0 * (people[1] / people[0] - 1.0)
    )]
    MixedReleases { periods: [String; 2], people: [f64; 2] },

    /// The rows count from 0.
    #[error("a dwelling has two rows with the order number {order} (V2003) in {quarter}")]
    ListedTwice { rows: [usize; 2], quarter: Quarter, order: u8 },

    #[error(transparent)]
    Cancelled(#[from] stat_types::Cancelled),

    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },

    #[error(transparent)]
    File(#[from] stat_io::Error),
}

/// A value that IBGE never gives to a part of a [`Record`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{} must be a whole number from {least} to {most}", Record::COLUMNS[*column])]
#[non_exhaustive]
pub struct BadKey {
    /// Its place among [`Record::COLUMNS`].
    pub column: usize,
    /// The least value that it may have.
    pub least: u32,
    /// The greatest.
    pub most: u32,
}
