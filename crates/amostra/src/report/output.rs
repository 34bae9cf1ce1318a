//! A report on its way out: as a document to render, as JSON, or to a file.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use amostra_render::{Document, Table};
use serde_json::{Map, Value, json};
use stat_formula::Kind;

use super::{Cell, Report, Rows};
use crate::Result;
use crate::command::check_outputs;

impl Report {
    /// What a reader is shown, for `amostra-render` to lay out.
    pub fn document(&self) -> Document {
        let mut annexes = self.annexes.clone();
        if let Some(Value::Array(groups)) = self.summary.get("groups") {
            annexes.extend(group_summaries(groups));
        }
        Document {
            heading: self.title().into_iter().chain(self.heading.iter().skip(1).cloned()).collect(),
            table: Some(self.view.clone().unwrap_or_else(|| Table::new(self.rows.clone()))),
            footer: self.footer.clone(),
            annexes,
            summary: self.summary.clone(),
        }
    }

    /// Writes each setting that the notes name as `spell` does; see
    /// [`Message::spelled`](crate::Message::spelled).
    pub fn spell_notes(&mut self, spell: impl Fn(&str, Option<&str>) -> String) {
        for note in &mut self.notes {
            *note = note.spelled(&spell).into();
        }
    }

    /// Writes `{"rows": […], "summary": {…}, "notes": […], "record": {…}}` at full precision.
    ///
    /// # Errors
    /// Those of the writer.
    pub fn write_json(&self, out: impl Write) -> io::Result<()> {
        let rest = [
            ("summary", self.summary.clone().into()),
            ("notes", self.notes.iter().map(ToString::to_string).collect()),
            ("record", json!(self.record)),
        ];
        let rest: Map<String, Value> = rest.into_iter().map(|(k, v)| (k.to_owned(), v)).collect();
        stat_io::write_json(out, &self.rows, &rest)
    }

    /// Saves the rows as `.csv`, `.tsv` or `.parquet`, or the whole report as `.json`.
    /// The file is written whole or not at all.
    ///
    /// # Errors
    /// An unknown extension, or a file that cannot be written or that a command has read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        check_outputs(&self.inputs, &[path])?;
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            return Ok(stat_io::write_whole(path, |out| self.write_json(out))?);
        }
        Ok(stat_io::write_file(path, &self.rows)?)
    }
}

/// A precision, as in `{report:.20}`, limits the rows shown.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.document().fmt(f)
    }
}

fn group_summaries(groups: &[Value]) -> Option<Table> {
    let mut rows = Rows::default();
    for group in groups.iter().filter_map(Value::as_object) {
        let mut row = rows.push(0);
        for (name, value) in group {
            let cell = match value {
                Value::Number(number) => {
                    number.as_i64().map_or_else(|| number.as_f64().into(), Cell::from)
                }
                Value::Bool(truth) => Cell::Boolean(*truth),
                Value::String(text) => text.into(),
                _ => Cell::Null(Kind::Boolean),
            };
            row.set(name, cell);
        }
    }
    rows.finish(None).ok().map(Table::new)
}
