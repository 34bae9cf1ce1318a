//! What an analysis returns.

mod cell;
mod display;
mod grouped;
mod keyed;
mod rounding;
mod rows;

use std::io::{self, Write};
use std::path::Path;

use arrow_array::RecordBatch;
use serde_json::{Map, Value};
use stat_formula::{Column, Numbers, Scope};

pub use cell::Cell;
pub use display::printable;
pub use grouped::{Part, by_group};
pub(crate) use keyed::{key_name, keyed_batch};
pub use rows::{Row, Rows};

use crate::figure::Figure;
use crate::{Data, Result};

/// The result of an analysis: tidy rows, a summary and notes. It prints as an aligned table.
#[derive(Debug, Clone)]
pub struct Report {
    /// Lines that stand above the printed table: what was estimated, and from what design.
    pub heading: Vec<String>,
    /// The filter that the rows analysed have passed. It is printed after the first heading.
    pub condition: Option<String>,
    /// The results. Each row starts with its keys.
    pub rows: RecordBatch,
    /// Figures on the analysis as a whole. Those of each group are listed under `groups`.
    pub summary: Map<String, Value>,
    /// What a careful reader should know.
    pub notes: Vec<String>,
    /// Printed in place of the table, where rows read better another way, as a tree does.
    pub body: Option<String>,
    /// Lines that stand under the printed table, such as a confusion matrix.
    pub footer: Vec<String>,
    /// The plot, if [`Options::figure`](crate::Options::figure) asked for one.
    pub figure: Option<Figure>,
}

impl Report {
    /// A report of these rows, and nothing else yet.
    pub fn new(rows: RecordBatch) -> Self {
        Self {
            heading: Vec::new(),
            condition: None,
            rows,
            summary: Map::new(),
            notes: Vec::new(),
            body: None,
            footer: Vec::new(),
            figure: None,
        }
    }

    /// A report on `data`, with the table's filter and notes. Make it after reading.
    pub fn on(data: &Data, rows: RecordBatch) -> Self {
        let condition = data.condition().map(ToString::to_string);
        Self { condition, notes: data.notes(), ..Self::new(rows) }
    }

    /// The first heading, with the filter.
    pub fn title(&self) -> Option<String> {
        let condition = self.condition.as_ref().map(|condition| format!(", where {condition}"));
        Some(self.heading.first()?.clone() + &condition.unwrap_or_default())
    }

    /// Sets a figure of the summary.
    pub fn summarise(&mut self, name: &str, value: impl Into<Cell>) -> &mut Self {
        self.summary.insert(name.to_owned(), value.into().into());
        self
    }

    /// Explains the adjusted intervals, if there are any.
    pub(crate) fn note_adjustments(&mut self, allowance: &str) {
        if self.column("adjusted_df").is_ok() {
            self.notes.push(format!("`adjusted_df` marks intervals that allow for {allowance}"));
        }
    }

    /// A column of the rows.
    ///
    /// # Errors
    /// If there is none of that name.
    pub fn column(&self, name: &str) -> Result<Column> {
        Ok(Scope::column(&self.rows, name)?)
    }

    /// A column of the rows as numbers, with NaN for null.
    ///
    /// # Errors
    /// If there is none of that name, or it holds words.
    pub fn numbers(&self, name: &str) -> Result<Numbers> {
        Ok(self.column(name)?.numbers()?)
    }

    /// A number of the summary.
    pub fn summary_number(&self, name: &str) -> Option<f64> {
        self.summary.get(name)?.as_f64()
    }

    /// Writes `{"rows": […], "summary": {…}, "notes": […]}` at full precision.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let summary = ("summary".to_owned(), self.summary.clone().into());
        let notes = ("notes".to_owned(), self.notes.clone().into());
        stat_io::write_json(out, &self.rows, &Map::from_iter([summary, notes]))
    }

    /// Saves the rows as `.csv`, `.tsv` or `.parquet`, or the whole report as `.json`.
    /// The file is written whole or not at all.
    ///
    /// # Errors
    /// An unknown extension, or a file that cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return Ok(stat_io::write_whole(path, |out| self.write_json(out))?);
        }
        Ok(stat_io::write_file(path, &self.rows)?)
    }
}
