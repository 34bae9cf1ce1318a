//! Listing and rewriting tables.

use std::path::PathBuf;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use stat_io::TableWriter;
use stat_types::metadata::{DESCRIPTION, STRAY_ROW};

use crate::message::setting;
use crate::pnadc::usable_names;
use crate::report::{Rows, no_plot};
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Error, Kind, Options, Report, Result};

/// How many of a column's values are shown, and how many characters of each.
const EXAMPLES: usize = 4;
const EXAMPLE_WIDTH: usize = 32;
/// The rows that stand for a converted table when it is printed.
const PREVIEW_ROWS: usize = 20;

/// List the columns of a table, with their types, labels and a few values.
///
/// Rows: `column`, `type`, `missing`, `label`, `values`. The summary has the table's number of
/// `rows` and `columns`.
#[derive(Debug, Clone, Settings)]
pub struct Columns {
    /// Only the columns with this text in their name or label, in any letter case.
    #[setting(name = "match")]
    pub matching: Option<String>,
}

impl Columns {
    /// Runs it.
    ///
    /// # Errors
    /// A fault in a file, or a text that matches no column.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Columns {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "columns"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn analyse(&self, data: &Data, _: &Options) -> Result<Report> {
        let all = usable_names(data);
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
                return Err(Error::usage(format!("no column has `{text}` in its name or label")));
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
        report.note_all(outlines.iter().filter_map(Outline::stray_note));
        let left_out =
            |name| format!("`{name}` is nested or not in every file, and cannot be read");
        report.note_all(unreadable.into_iter().map(left_out));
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
            _ => "text",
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
            "`{name}` is mostly numbers but holds `{word}`; if that means missing, give {}",
            setting("na")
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
        _ => rows_of(array.as_dictionary::<Int32Type>().keys()),
    }
}

/// Rewrite a table in another format, or with fewer columns or rows.
///
/// The summary has the number of `rows` and `columns`.
#[derive(Debug, Clone, Settings)]
pub struct Convert {
    /// The columns to keep, in this order; by default, all.
    #[setting(kind = Column)]
    pub columns: Vec<String>,
    /// The file to write, a piece at a time; without one, the rows are those of the result.
    #[setting(kind = TableOutput)]
    pub out: Option<PathBuf>,
}

impl Convert {
    /// Runs it.
    ///
    /// # Errors
    /// An unknown column, a fault in a file, or a file that cannot be written. An existing file
    /// then stays as it was.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Convert {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "convert"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        // Refused now, while no file has changed.
        if options.figure {
            return Err(no_plot());
        }
        let names = if self.columns.is_empty() { usable_names(data) } else { self.columns.clone() };
        let Some(out) = &self.out else {
            let mut report = Report::on(data, data.read(&names)?.batch()?);
            let (rows, columns) = (report.rows.num_rows(), report.rows.num_columns());
            report.abridge(PREVIEW_ROWS);
            report.summarise("rows", rows).summarise("columns", columns);
            return Ok(report);
        };
        let mut writer = TableWriter::create(out)?.progress(options.progress.clone());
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
