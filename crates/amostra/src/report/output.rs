//! A report on its way out: as a document to render, as JSON, or to a file.

use std::fmt;
use std::io::{self, Write};
use std::path::Path;

use amostra_render::{Document, Format, Locale, Table};
use arrow_array::RecordBatch;
use serde_json::{Map, Value, json};
use stat_formula::Kind;
use stat_io::OutputFormat;

use super::{Cell, Report, Rows, Style};
use crate::command::check_outputs;
use crate::message::setting;
use crate::{Error, Level, Result};

impl Report {
    /// What a reader is shown, for `amostra-render` to lay out.
    pub fn document(&self) -> Document {
        let mut annexes = self.annexes.clone();
        if let Some(Value::Array(groups)) = self.summary.get("groups") {
            annexes.extend(group_summaries(groups));
        }
        let title = self.title().map(|title| self.glossary.in_words(&title));
        let mut names: Vec<String> =
            self.rows.schema_ref().fields().iter().map(|field| field.name().clone()).collect();
        if let Ok(terms) = self.column("term") {
            names.extend(terms.factor().level_names());
        }
        Document {
            heading: title.into_iter().chain(self.heading.iter().skip(1).cloned()).collect(),
            table: Some(self.view.clone().unwrap_or_else(|| Table::new(self.rows.clone()))),
            footer: self.footer.clone(),
            annexes,
            summary: self.summary.clone(),
            notes: self.notes.iter().map(ToString::to_string).collect(),
            glossary: self.glossary.meanings(names),
            level: self.level(),
            ..Document::default()
        }
    }

    fn level(&self) -> Level {
        Level::new(self.record.level).unwrap_or_default()
    }

    /// [`document`](Self::document), in a style.
    ///
    /// # Errors
    /// If the style does not fit the rows, as a wide table by something that is no key.
    pub fn document_as(&self, style: &Style) -> Result<Document> {
        style.check()?;
        let mut document = Document { layout: style.layout(), ..self.document() };
        if !style.wide.is_empty() {
            document.table = Some(self.table_as(style)?);
        }
        for (at, line) in document.heading.iter_mut().enumerate() {
            let locale = style.locale;
            *line =
                if at == 0 { locale.translate_title(line) } else { locale.translate(line).into() };
        }
        if let Some(title) = &style.title {
            // What was estimated is still said, with the design.
            document.heading.insert(0, title.clone());
        }
        Ok(document)
    }

    fn table_as(&self, style: &Style) -> Result<Table> {
        let table = Table::new(self.rows.clone());
        if style.wide.is_empty() {
            return Ok(table);
        }
        table
            .wide(&style.wide)
            .map_err(|error| Error::usage(format!("{}: {error}", setting("wide"))))
    }

    /// The rows at full precision, wide if the style says so, and under its language's headings.
    ///
    /// # Errors
    /// Those of [`document_as`](Self::document_as).
    pub fn rows_as(&self, style: &Style) -> Result<RecordBatch> {
        if style.wide.is_empty() && style.locale == Locale::English {
            return Ok(self.rows.clone());
        }
        let rows = self.table_as(style)?.to_batch(self.level(), style.locale);
        rows.map_err(|error| Error::data(error.to_string()))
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

    /// Saves the rows as `.csv`, `.tsv` or `.parquet`, the whole report as `.json`, or a table for
    /// readers as `.xlsx`, `.md`, `.html` or `.tex`. The file is written whole or not at all.
    ///
    /// # Errors
    /// An unknown extension, or a file that cannot be written or that a command has read.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_as(path, &Style::default())
    }

    /// [`save`](Self::save), in a style. JSON takes none, and Parquet only `wide`.
    ///
    /// # Errors
    /// Those of `save` and of [`document_as`](Self::document_as).
    pub fn save_as(&self, path: impl AsRef<Path>, style: &Style) -> Result<()> {
        let path = path.as_ref();
        Self::check_path(path)?;
        check_outputs(&self.inputs, &[path])?;
        if let Some(format) = Format::of(path) {
            let bytes = self.document_as(style)?.render(format);
            let bytes = bytes.map_err(|error| Error::data(error.to_string()))?;
            return Ok(stat_io::write_whole(path, |out| out.write_all(&bytes))?);
        }
        let separator = match (OutputFormat::of(path)?, style.locale) {
            (OutputFormat::Json, _) => {
                return Ok(stat_io::write_whole(path, |out| self.write_json(out))?);
            }
            (OutputFormat::Csv, Locale::Brazilian) => b';',
            (OutputFormat::Tsv, Locale::Brazilian) => b'\t',
            _ => {
                let style = Style { wide: style.wide.clone(), ..Style::default() };
                return Ok(stat_io::write_file(path, &self.rows_as(&style)?)?);
            }
        };
        let rows = self.rows_as(style)?;
        Ok(stat_io::write_whole(path, |out| stat_io::write_decimal_commas(out, &rows, separator))?)
    }

    /// Refuses a name that [`save`](Self::save) would refuse for its extension.
    ///
    /// # Errors
    /// [`Error::Usage`].
    pub fn check_path(path: &Path) -> Result<()> {
        if Format::of(path).is_none() && OutputFormat::of(path).is_err() {
            return Err(Error::usage(format!(
                "cannot write {}: the name must end in .csv, .tsv, .json, .parquet, .xlsx, .md, \
                 .html or .tex",
                path.display()
            )));
        }
        Ok(())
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
