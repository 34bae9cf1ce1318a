//! Listing and rewriting tables.

use std::path::PathBuf;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use stat_io::TableWriter;
use stat_types::metadata::{DESCRIPTION, STRAY_ROW};

use crate::report::Rows;
use crate::{Column, Data, Error, Kind, Report, Result};

/// How many of a column's values are shown, and how many characters of each.
const EXAMPLES: usize = 4;
const EXAMPLE_WIDTH: usize = 32;
/// The rows that stand for a converted table when it is printed.
const PREVIEW_ROWS: usize = 20;

/// Lists the columns of a table: `column`, `type`, `missing`, `label` and a few `values`.
#[derive(Debug, Clone, Default)]
pub struct Columns {
    /// Only the columns with this text in their name or label, in any letter case.
    pub matching: Option<String>,
}

impl Columns {
    /// Passes over the table once. The summary has its number of `rows` and `columns`.
    ///
    /// # Errors
    /// A fault in a file, or a text that matches no column.
    pub fn run(&self, data: &Data) -> Result<Report> {
        let all = data.names();
        let is_readable = |name: &&String| !data.is_stored(name) || data.source().is_readable(name);
        let (names, unreadable): (Vec<_>, Vec<_>) = all.iter().partition(is_readable);
        let (mut outlines, mut len) = (Vec::new(), 0);
        data.read_pieces(&names, |columns| {
            if outlines.is_empty() {
                outlines = columns.iter().map(Outline::new).collect();
            }
            outlines.iter_mut().zip(&columns).for_each(|(outline, piece)| outline.add(piece));
            len += columns.first().map_or(0, Column::len);
            Ok(())
        })?;
        if let Some(text) = &self.matching {
            outlines.retain(|outline| outline.mentions(&text.to_lowercase()));
            if outlines.is_empty() {
                return Err(Error::Usage(format!("no column has `{text}` in its name or label")));
            }
        }

        let has_labels = outlines.iter().any(|outline| outline.label.is_some());
        let mut rows = Rows::default();
        for outline in &outlines {
            let mut row = rows.push(0);
            row.set("column", &outline.name).set("type", outline.kind());
            row.set("missing", outline.missing);
            if has_labels {
                row.set("label", outline.label.clone());
            }
            row.set("values", outline.values());
        }
        let mut report = Report::on(data, rows.finish(None)?);
        report.summarise("rows", len).summarise("columns", all.len());
        report.notes.extend(outlines.iter().filter_map(Outline::stray_note));
        let left_out =
            |name| format!("`{name}` is nested or not in every file, and cannot be read");
        report.notes.extend(unreadable.into_iter().map(left_out));
        Ok(report)
    }
}

/// What has been seen of a column.
struct Outline {
    name: String,
    kind: Kind,
    label: Option<String>,
    missing: usize,
    /// The first distinct values; one more than is shown, to tell whether there are others.
    examples: Vec<String>,
    stray: Option<String>,
}

impl Outline {
    fn new(column: &Column) -> Self {
        Self {
            name: column.name().into(),
            kind: column.kind(),
            label: column.metadata(DESCRIPTION).map(Into::into),
            missing: 0,
            examples: Vec::new(),
            stray: None,
        }
    }

    fn add(&mut self, piece: &Column) {
        self.missing += piece.present().map_or(0, |rows| rows.len() - rows.count_set_bits());
        if self.stray.is_none() && piece.metadata(STRAY_ROW).is_some() {
            let row = piece.numbers().err().and_then(|error| error.row());
            self.stray = row.and_then(|row| piece.text(row)).map(|word| shortened(&word));
        }
        if self.examples.len() > EXAMPLES {
            return;
        }
        let labels = piece.labels().unwrap_or_default();
        for value in first_distinct(piece).into_iter().filter_map(|row| piece.text(row)) {
            let example = match labels.of(&value) {
                Some(label) => format!("{value} = {label}"),
                None => value.into(),
            };
            if !self.examples.contains(&example) {
                self.examples.push(example);
            }
        }
    }

    fn mentions(&self, lower_case: &str) -> bool {
        self.label.iter().chain([&self.name]).any(|text| text.to_lowercase().contains(lower_case))
    }

    fn kind(&self) -> &'static str {
        match self.kind {
            Kind::Boolean => "boolean",
            Kind::Whole => "integer",
            Kind::Number => "number",
            Kind::Text => "text",
        }
    }

    fn values(&self) -> String {
        let shown = self.examples.iter().take(EXAMPLES).map(|example| shortened(example));
        let more = (self.examples.len() > EXAMPLES).then(|| "…".to_owned());
        shown.chain(more).collect::<Vec<_>>().join(", ")
    }

    fn stray_note(&self) -> Option<String> {
        let (name, word) = (&self.name, self.stray.as_ref()?);
        Some(format!(
            "`{name}` is mostly numbers but holds `{word}`; if that means missing, give --na"
        ))
    }
}

fn shortened(text: &str) -> String {
    match text.char_indices().nth(EXAMPLE_WIDTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// The rows at which a column's first few distinct values appear.
fn first_distinct(column: &Column) -> Vec<usize> {
    fn rows_of<T: PartialEq>(values: impl IntoIterator<Item = Option<T>>) -> Vec<usize> {
        let (mut rows, mut seen) = (Vec::new(), Vec::new());
        for (row, value) in values.into_iter().enumerate() {
            if let Some(value) = value.filter(|value| !seen.contains(value)) {
                rows.push(row);
                seen.push(value);
                if rows.len() > EXAMPLES {
                    break;
                }
            }
        }
        rows
    }
    let array = column.array();
    match column.kind() {
        _ if array.null_count() == array.len() => Vec::new(),
        Kind::Boolean => rows_of(array.as_boolean()),
        Kind::Whole => rows_of(array.as_primitive::<Int64Type>()),
        Kind::Number => rows_of(array.as_primitive::<Float64Type>()),
        Kind::Text => rows_of(array.as_dictionary::<Int32Type>().keys()),
    }
}

/// Rewrites a table, with its derived columns and only the rows that pass its filter.
#[derive(Debug, Clone, Default)]
pub struct Convert {
    /// The columns to keep, in this order; all of them if empty.
    pub columns: Vec<String>,
    /// The file to write, a piece at a time. Without one, the rows are those of the report.
    pub out: Option<PathBuf>,
}

impl Convert {
    /// The summary has the number of `rows` and `columns`.
    ///
    /// # Errors
    /// An unknown column, a fault in a file, or a file that cannot be written. An existing file
    /// then stays as it was.
    pub fn run(&self, data: &Data) -> Result<Report> {
        let names = if self.columns.is_empty() { data.names() } else { self.columns.clone() };
        let Some(out) = &self.out else {
            let mut report = Report::on(data, data.read(&names)?.batch()?);
            let (rows, columns) = (report.rows.num_rows(), report.rows.num_columns());
            report.body = Some(format!("{report:.PREVIEW_ROWS$}"));
            report.summarise("rows", rows).summarise("columns", columns);
            return Ok(report);
        };
        let mut writer = TableWriter::create(out)?;
        let (mut rows, mut columns) = (0, 0);
        data.read_pieces(&names, |piece| {
            let batch = Column::into_batch(piece)?;
            (rows, columns) = (rows + batch.num_rows(), batch.num_columns());
            Ok(writer.write(&batch)?)
        })?;
        writer.finish()?;
        let mut report = Report::on(data, Column::into_batch([])?);
        report.heading.push(format!("Wrote {}", out.display()));
        report.summarise("rows", rows).summarise("columns", columns);
        Ok(report)
    }
}
