//! Writing tables.

mod decimal_commas;
mod factors;
mod parquet;
mod text;
mod whole;

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use serde_json::{Map, Value};
use stat_types::Progress;

use self::parquet::ParquetWriter;
use self::text::{Syntax, TextWriter};
pub use self::whole::write_whole;
use self::whole::{Draft, cannot_write};
use crate::error::{Error, Result};
pub use decimal_commas::write_decimal_commas;

/// The formats that a table can be written in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputFormat {
    /// Text with commas between cells.
    Csv,
    /// Text with tabs between cells.
    Tsv,
    /// `{"rows": [...]}`.
    Json,
    /// Parquet, compressed with Zstandard. It alone keeps types and labels.
    Parquet,
}

impl OutputFormat {
    /// The format that a path's ending names.
    ///
    /// # Errors
    /// If it does not end in `.csv`, `.tsv`, `.json` or `.parquet`.
    pub fn of(path: &Path) -> Result<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("csv") => Ok(Self::Csv),
            Some("tsv") => Ok(Self::Tsv),
            Some("json") => Ok(Self::Json),
            Some("parquet") => Ok(Self::Parquet),
            _ => Err(Error::UnknownOutput { file: path.display().to_string() }),
        }
    }
}

/// Writes a table as `.csv`, `.tsv`, `.json` or `.parquet`, whole or not at all.
///
/// # Errors
/// If the path has none of these endings, or the file cannot be written.
pub fn write_file(path: impl AsRef<Path>, batch: &RecordBatch) -> Result<()> {
    let mut writer = TableWriter::create(path)?;
    writer.write(batch)?;
    writer.finish()
}

/// Writes a table as CSV, with numbers at full precision and missing values as empty cells.
///
/// Text that a spreadsheet would run as a formula, or that would be read back as something else,
/// gets an apostrophe before it, which this crate's reader takes off again.
///
/// # Errors
/// If `out` fails, or a column has a nested type.
pub fn write_csv(out: impl Write, batch: &RecordBatch) -> io::Result<()> {
    write_text(out, Syntax::Delimited(b','), batch, &Map::new())
}

/// Writes `{"rows": [...]}` with an object for each row, followed by the members of `extra`.
/// Numbers have full precision; those that are not finite are null.
///
/// # Errors
/// If `out` fails, or a column has a nested type.
pub fn write_json(
    out: impl Write,
    batch: &RecordBatch,
    extra: &Map<String, Value>,
) -> io::Result<()> {
    write_text(out, Syntax::Json, batch, extra)
}

fn write_text(
    out: impl Write,
    syntax: Syntax,
    batch: &RecordBatch,
    extra: &Map<String, Value>,
) -> io::Result<()> {
    let mut writer = TextWriter::start(out, syntax, batch)?;
    writer.write(batch, Progress::NONE)?;
    writer.finish(extra).map(drop)
}

/// Writes a table a run of rows at a time. The file appears only at [`TableWriter::finish`];
/// if the writer is dropped before that, an existing file stays as it was.
pub struct TableWriter {
    path: PathBuf,
    format: OutputFormat,
    progress: Progress,
    started: Option<Started>,
}

struct Started {
    draft: Draft,
    schema: SchemaRef,
    encoder: Encoder,
}

enum Encoder {
    Text(TextWriter<BufWriter<File>>),
    Parquet(Box<ParquetWriter<BufWriter<File>>>),
}

impl TableWriter {
    /// Prepares to write `path`. Nothing is touched yet.
    ///
    /// # Errors
    /// If the path does not end in `.csv`, `.tsv`, `.json` or `.parquet`, or its folder is missing.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let format = OutputFormat::of(path)?;
        if let Some(folder) = path.parent().filter(|folder| !folder.as_os_str().is_empty()) {
            folder.metadata().map_err(|cause| cannot_write(path, cause))?;
        }
        Ok(Self { path: path.into(), format, progress: Progress::default(), started: None })
    }

    /// Lets `progress` stop the writing.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Appends rows. A Parquet file gets at least one row group from each call, so pieces of tens
    /// of thousands of rows are best.
    ///
    /// # Errors
    /// If the file cannot be written, or the columns differ from those of the first piece.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let appended = self.append(batch);
        self.progress.check()?;
        appended.map_err(|cause| cannot_write(&self.path, cause))
    }

    /// Ends the file and puts it in its place.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn finish(self) -> Result<()> {
        self.progress.check()?;
        let path = self.path.clone();
        self.publish().map_err(|cause| cannot_write(&path, cause))
    }

    fn take_or_start(&mut self, first: &RecordBatch) -> io::Result<Started> {
        if let Some(started) = self.started.take() {
            return Ok(started);
        }
        let schema = first.schema_ref();
        let (draft, out) = Draft::create(&self.path)?;
        let text = |out, syntax| TextWriter::start(out, syntax, first).map(Encoder::Text);
        let encoder = match self.format {
            OutputFormat::Csv => text(out, Syntax::Delimited(b','))?,
            OutputFormat::Tsv => text(out, Syntax::Delimited(b'\t'))?,
            OutputFormat::Json => text(out, Syntax::Json)?,
            OutputFormat::Parquet => Encoder::Parquet(Box::new(ParquetWriter::start(out, schema)?)),
        };
        Ok(Started { draft, schema: schema.clone(), encoder })
    }

    fn append(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let started = self.take_or_start(batch)?;
        let Started { schema, encoder, .. } = self.started.insert(started);
        let outline = |schema: &Schema| -> Vec<_> {
            schema.fields().iter().map(|f| (f.name().clone(), f.data_type().clone())).collect()
        };
        if outline(schema) != outline(batch.schema_ref()) {
            return Err(io::Error::other("a piece has other columns than the first"));
        }
        match encoder {
            Encoder::Text(writer) => writer.write(batch, &self.progress),
            Encoder::Parquet(writer) => Ok(writer.write(batch, &self.progress)?),
        }
    }

    fn publish(mut self) -> io::Result<()> {
        let Started { draft, encoder, .. } =
            self.take_or_start(&RecordBatch::new_empty(Schema::empty().into()))?;
        draft.publish(match encoder {
            Encoder::Text(writer) => writer.finish(&Map::new())?,
            Encoder::Parquet(writer) => writer.finish()?,
        })
    }
}
