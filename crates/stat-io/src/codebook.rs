//! A file as its codebook explains it: with descriptions, labels, and codes that stand for no value.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::ArrayRef;
use arrow_schema::DataType;
use stat_types::Progress;
use stat_types::metadata::{DESCRIPTION, LABELS, STRAY_ROW};

use crate::column::{Kind, number_array};
use crate::error::{Result, Shown};
use crate::labelled::coverage::UNSETTLED;
use crate::pipeline::Flow;
use crate::table::{Columns, Heading, PieceSink, RowSink, Table, write_numbers};

/// What a codebook says of one column; see [`Source::with_meanings`](crate::Source::with_meanings).
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Meaning {
    /// What the column holds, in words; empty if the codebook does not say.
    pub description: String,
    /// Whether its values are numbers, however the file stores them.
    pub is_number: bool,
    /// Labels by code: those of its categories or, for numbers, of the codes that are missing.
    pub labels: BTreeMap<String, String>,
}

impl Meaning {
    /// Codes that stay as the file has them, with labels for any number of them.
    pub fn codes(description: &str, labels: BTreeMap<String, String>) -> Self {
        Self { description: description.into(), is_number: false, labels }
    }

    /// Numbers, among which the `missing` codes stand for no value.
    pub fn numbers(description: &str, missing: BTreeMap<String, String>) -> Self {
        Self { description: description.into(), is_number: true, labels: missing }
    }
}

struct MissingCode {
    value: f64,
    label: String,
    is_met: AtomicBool,
}

pub(crate) struct Explained {
    table: Arc<dyn Table>,
    headings: Vec<Heading>,
    /// For each column of numbers, its missing codes.
    numbers: Vec<Option<Vec<MissingCode>>>,
}

impl Explained {
    pub fn new(table: Arc<dyn Table>, mut meaning_of: impl FnMut(&str) -> Option<Meaning>) -> Self {
        let (mut headings, mut numbers) = (Vec::new(), Vec::new());
        for heading in table.headings() {
            let mut heading = heading.clone();
            let meaning = meaning_of(&heading.name);
            numbers.push(meaning.and_then(|meaning| explain(&mut heading, meaning)));
            headings.push(heading);
        }
        Self { table, headings, numbers }
    }

    fn convert(&self, columns: &[usize], first_row: usize, mut read: Columns) -> Result<Columns> {
        for (&column, array) in columns.iter().zip(&mut read.arrays) {
            *array = self.convert_array(column, first_row, array.clone())?;
        }
        Ok(read)
    }

    fn convert_array(&self, column: usize, first_row: usize, array: ArrayRef) -> Result<ArrayRef> {
        let kind = Kind::of(array.data_type());
        match &self.numbers[column] {
            Some(missing) if kind == Some(Kind::Text) || !missing.is_empty() => {
                let mut values = vec![0.0; array.len()];
                write_numbers(&*self.table, column, first_row, &array, &mut values)?;
                blank(missing, &mut values, 1);
                Ok(number_array(values, false, true))
            }
            _ => Ok(array),
        }
    }

    fn missing_codes(&self, column: usize) -> &[MissingCode] {
        self.numbers[column].as_deref().unwrap_or_default()
    }
}

/// Brings a heading in line with its meaning. For a column of numbers, gives its missing codes.
fn explain(heading: &mut Heading, meaning: Meaning) -> Option<Vec<MissingCode>> {
    if !meaning.description.is_empty() {
        heading.metadata.insert(DESCRIPTION, meaning.description);
    }
    if !meaning.is_number {
        if !meaning.labels.is_empty() {
            heading.metadata.remove(UNSETTLED);
            heading.metadata.insert(LABELS, serde_json::json!(meaning.labels).to_string());
        }
        return None;
    }
    heading.metadata.remove(LABELS);
    heading.metadata.remove(STRAY_ROW);
    heading.metadata.remove(UNSETTLED);
    let code = |(code, label): (String, String)| {
        Some(MissingCode { value: code.parse().ok()?, label, is_met: AtomicBool::new(false) })
    };
    let missing: Vec<MissingCode> = meaning.labels.into_iter().filter_map(code).collect();
    if heading.known_kind().is_some_and(|kind| kind == Kind::Text || !missing.is_empty()) {
        heading.stored_as = Some(DataType::Float64);
    }
    Some(missing)
}

/// Turns the missing codes among every `step`th value into NaN.
fn blank(missing: &[MissingCode], values: &mut [f64], step: usize) {
    for code in missing {
        for value in values.iter_mut().step_by(step).filter(|value| **value == code.value) {
            *value = f64::NAN;
            code.is_met.store(true, Relaxed);
        }
    }
}

impl Table for Explained {
    fn file(&self) -> &str {
        self.table.file()
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        self.convert(columns, 0, self.table.read(columns, progress)?)
    }

    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        let mut end = 0;
        self.table.read_pieces(columns, progress, &mut |piece| {
            let first_row = end;
            end += piece.rows;
            sink(self.convert(columns, first_row, piece)?)
        })
    }

    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        let codes = columns.iter().map(|&column| self.missing_codes(column)).enumerate();
        let codes: Vec<_> = codes.filter(|(_, missing)| !missing.is_empty()).collect();
        self.table.stream(columns, wanted, progress, &mut |row, values| {
            for &(position, missing) in &codes {
                blank(missing, values.get_mut(position..).unwrap_or_default(), columns.len());
            }
            sink(row, values);
        })
    }

    fn expect_stream(&self, columns: &[usize]) {
        self.table.expect_stream(columns);
    }

    fn is_columnar(&self) -> bool {
        self.table.is_columnar()
    }

    fn place(&self, row: usize) -> String {
        self.table.place(row)
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        let mut notes = self.table.notes(columns);
        for &column in columns {
            let name = Shown(&self.headings[column].name);
            for code in self.missing_codes(column).iter().filter(|code| code.is_met.load(Relaxed)) {
                notes.push(format!("in {name}, {} ({}) counts as missing", code.value, code.label));
            }
        }
        notes
    }
}
