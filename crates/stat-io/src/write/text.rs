//! Tables as CSV, TSV and JSON.

use std::io::{self, Write};
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BooleanArray, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Schema};
use serde_json::{Map, Value};

use crate::column::{Kind, push_float, text_type};
use crate::pipeline::map_jobs;
use crate::source::Source;
use crate::text::number;

/// Rows are formatted in blocks of about this many cells, and written after so many blocks.
const BLOCK_CELLS: usize = 32_768;
const BLOCKS_AT_ONCE: usize = 64;
/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Delimited(u8),
    Json,
}

/// Writes the pieces of one table as text.
pub(super) struct TextWriter<W> {
    out: W,
    syntax: Syntax,
    rows: usize,
}

impl<W: Write> TextWriter<W> {
    pub fn start(mut out: W, syntax: Syntax, schema: &Schema) -> io::Result<Self> {
        let mut head = Vec::new();
        match syntax {
            Syntax::Json => head.extend(b"{\"rows\":["),
            Syntax::Delimited(separator) => {
                for (position, field) in schema.fields().iter().enumerate() {
                    head.extend((position > 0).then_some(separator));
                    syntax.push_text(field.name(), &mut head);
                }
                head.push(b'\n');
            }
        }
        out.write_all(&head)?;
        Ok(Self { out, syntax, rows: 0 })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> io::Result<()> {
        let batch = with_four_types(batch)?;
        let (rows, width) = (batch.num_rows(), batch.num_columns().max(1));
        let (syntax, earlier) = (self.syntax, self.rows);
        let columns = (0..batch.num_columns()).map(|column| Column::new(&batch, column, syntax));
        let columns: Vec<Column> = columns.collect();
        let step = BLOCK_CELLS.div_ceil(width);
        let blocks: Vec<_> = (0..rows).step_by(step).map(|row| row..rows.min(row + step)).collect();
        for blocks in blocks.chunks(BLOCKS_AT_ONCE) {
            let format = |rows| syntax.format_rows(&columns, rows, earlier);
            for text in map_jobs(blocks.to_vec(), rows * width, format) {
                self.out.write_all(&text)?;
            }
        }
        self.rows += rows;
        Ok(())
    }

    /// `extra` are the members that follow the rows in JSON.
    pub fn finish(mut self, extra: &Map<String, Value>) -> io::Result<W> {
        if self.syntax == Syntax::Json {
            self.out.write_all(if self.rows > 0 { b"\n]" } else { b"]" })?;
            for (key, value) in extra {
                write!(self.out, ",\n{}:{value}", Value::from(key.as_str()))?;
            }
            self.out.write_all(b"}\n")?;
        }
        self.out.flush()?;
        Ok(self.out)
    }
}

/// Converts any other Arrow type as a reader would.
fn with_four_types(batch: &RecordBatch) -> io::Result<RecordBatch> {
    let is_ready = |column: &DataType| {
        matches!(column, DataType::Float64 | DataType::Int64 | DataType::Boolean)
            || *column == text_type()
    };
    let convert = |(position, field): (usize, &arrow_schema::FieldRef)| {
        if is_ready(field.data_type()) {
            return Ok((field.name().clone(), batch.column(position).clone()));
        }
        let source = Source::from_batch(batch.project(&[position]).map_err(io::Error::other)?);
        let converted = source.read(&[field.name()]).map_err(io::Error::other)?;
        Ok((field.name().clone(), converted.column(0).clone()))
    };
    if batch.schema_ref().fields().iter().all(|field| is_ready(field.data_type())) {
        return Ok(batch.clone());
    }
    let columns = batch.schema_ref().fields().iter().enumerate().map(convert);
    RecordBatch::try_from_iter(columns.collect::<io::Result<Vec<_>>>()?).map_err(io::Error::other)
}

struct Column<'a> {
    /// What stands before each of its cells: a separator, and in JSON the key.
    lead: Vec<u8>,
    nulls: Option<NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Floats(&'a [f64]),
    Integers(&'a [i64]),
    Booleans(&'a BooleanArray),
    /// Each distinct text is escaped once: the codes, the escaped texts, and where they start.
    Texts(&'a [i32], Vec<u8>, Vec<usize>),
}

impl<'a> Column<'a> {
    fn new(batch: &'a RecordBatch, position: usize, syntax: Syntax) -> Self {
        let mut lead = Vec::new();
        match syntax {
            Syntax::Delimited(separator) => lead.extend((position > 0).then_some(separator)),
            Syntax::Json => {
                lead.extend((position > 0).then_some(b','));
                syntax.push_text(batch.schema_ref().field(position).name(), &mut lead);
                lead.push(b':');
            }
        }
        let array = batch.column(position);
        let values = match Kind::of(array.data_type()) {
            Some(Kind::Float) => Values::Floats(array.as_primitive::<Float64Type>().values()),
            Some(Kind::Integer) => Values::Integers(array.as_primitive::<Int64Type>().values()),
            Some(Kind::Boolean) => Values::Booleans(array.as_boolean()),
            _ => {
                let coded = array.as_dictionary::<Int32Type>();
                let (mut escaped, mut starts) = (Vec::new(), vec![0]);
                for text in coded.values().as_string::<i32>() {
                    syntax.push_text(text.unwrap_or_default(), &mut escaped);
                    starts.push(escaped.len());
                }
                Values::Texts(coded.keys().values(), escaped, starts)
            }
        };
        Self { lead, nulls: array.logical_nulls(), values }
    }

    /// Appends a row's value, and says whether it has one that the syntax can hold.
    #[inline]
    fn push(&self, row: usize, syntax: Syntax, out: &mut Vec<u8>) -> bool {
        if self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            return false;
        }
        match &self.values {
            Values::Floats(values) => {
                let value = values[row];
                if value.is_nan() || value.is_infinite() && syntax == Syntax::Json {
                    return false;
                }
                push_float(value, out);
            }
            Values::Integers(values) => {
                out.extend_from_slice(itoa::Buffer::new().format(values[row]).as_bytes());
            }
            Values::Booleans(values) => {
                out.extend_from_slice(if values.value(row) { b"true" } else { b"false" });
            }
            Values::Texts(codes, escaped, starts) => {
                let code = codes[row] as usize;
                out.extend_from_slice(&escaped[starts[code]..starts[code + 1]]);
            }
        }
        true
    }
}

impl Syntax {
    fn format_rows(self, columns: &[Column], rows: Range<usize>, earlier: usize) -> Vec<u8> {
        let mut out = Vec::with_capacity(rows.len() * columns.len() * 12);
        let is_json = self == Self::Json;
        for row in rows {
            if is_json {
                out.extend_from_slice(if earlier + row == 0 { b"\n{" } else { b",\n{" });
            }
            let start = out.len();
            for column in columns {
                match column.lead[..] {
                    [separator] => out.push(separator),
                    _ => out.extend_from_slice(&column.lead),
                }
                if !column.push(row, self, &mut out) && is_json {
                    out.extend_from_slice(b"null");
                }
            }
            // A row of nothing but separators would be skipped as empty when read.
            if !is_json && out.len() - start + 1 == columns.len() {
                out.extend_from_slice(b"NA");
            }
            out.push(if is_json { b'}' } else { b'\n' });
        }
        out
    }

    fn push_text(self, text: &str, out: &mut Vec<u8>) {
        if self == Self::Json {
            // Writing a string to memory cannot fail.
            let _ = serde_json::to_writer(out, text);
            return;
        }
        // Any separator is quoted, since a spreadsheet may split at another one than ours.
        let is_quoted = text.bytes().any(|byte| b",;\t|\"\n\r".contains(&byte));
        out.extend(is_quoted.then_some(b'"'));
        out.extend(needs_guard(text).then_some(b'\''));
        if is_quoted {
            out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
            out.push(b'"');
        } else {
            out.extend_from_slice(text.as_bytes());
        }
    }
}

/// Whether text needs an apostrophe before it to stay text in a spreadsheet. Text that only looks
/// guarded gets one too, so that [`unguard`] is always right.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS)
        && !number::parse_bare(text.as_bytes()).is_some_and(|number| number.value().is_finite())
}

/// Text as it was before it was written.
pub(crate) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(text)
}
