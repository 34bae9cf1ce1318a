//! Tables as CSV, TSV and JSON.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use arrow_array::{Array, BooleanArray, RecordBatch, RecordBatchOptions};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Schema};
use serde_json::{Map, Value};
use stat_types::Progress;
use stat_types::metadata::{SINGLE, STRAY_ROW};

use crate::column::{Kind, push_float, text_type, texts_of};
use crate::pipeline::map_jobs;
use crate::source::Source;
use crate::stacking::widened_as_printed;
use crate::text::guard::{self, Risk};
use crate::text::number;

/// Rows are formatted in blocks of about this many cells, and written after so many blocks.
const BLOCK_CELLS: usize = 32_768;
const BLOCKS_AT_ONCE: usize = 64;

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
    /// Writes the header for the `first` piece, but none of its rows.
    pub fn start(mut out: W, syntax: Syntax, first: &RecordBatch) -> io::Result<Self> {
        let mut head = Vec::new();
        match syntax {
            Syntax::Json => head.extend(b"{\"rows\":["),
            Syntax::Delimited(separator) => {
                // Quoted names tell the reader that no quote in the file is a stray one.
                let first = with_four_types(first)?;
                let mut texts = first.columns().iter().flat_map(|column| texts_of(column));
                let has_breaks = texts.any(|text| text.contains('\n'));
                for (position, field) in first.schema_ref().fields().iter().enumerate() {
                    head.extend((position > 0).then_some(separator));
                    let name = field.name();
                    let is_comment = name.starts_with("# ") || name.starts_with("sep=");
                    push_cell(
                        name,
                        guard::risk(name) == Risk::Always,
                        has_breaks || is_comment,
                        &mut head,
                    );
                }
                head.push(b'\n');
            }
        }
        out.write_all(&head)?;
        Ok(Self { out, syntax, rows: 0 })
    }

    pub fn write(&mut self, batch: &RecordBatch, progress: &Progress) -> io::Result<()> {
        let batch = with_four_types(batch)?;
        let (rows, width) = (batch.num_rows(), batch.num_columns().max(1));
        let (syntax, earlier) = (self.syntax, self.rows);
        let columns = (0..batch.num_columns()).map(|column| Column::new(&batch, column, syntax));
        let columns: Vec<Column> = columns.collect();
        let step = BLOCK_CELLS.div_ceil(width);
        let blocks: Vec<_> = (0..rows).step_by(step).map(|row| row..rows.min(row + step)).collect();
        for blocks in blocks.chunks(BLOCKS_AT_ONCE) {
            progress.check().map_err(io::Error::other)?;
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

/// Converts any other Arrow type as a reader would, and single precision to its shortest digits.
fn with_four_types(batch: &RecordBatch) -> io::Result<RecordBatch> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for position in 0..batch.num_columns() {
        let mut column = batch.project(&[position]).map_err(io::Error::other)?;
        let stored = column.column(0).data_type();
        if !matches!(stored, DataType::Float64 | DataType::Int64 | DataType::Boolean)
            && *stored != text_type()
        {
            let source = Source::from_batch(column);
            column = source.read(&[&source.names()[0]]).map_err(io::Error::other)?;
        }
        let (field, array) = (column.schema_ref().fields()[0].clone(), column.column(0));
        let is_single = field.metadata().contains_key(SINGLE);
        arrays.push(if is_single { widened_as_printed(array) } else { array.clone() });
        fields.push(field);
    }
    let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
    RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
        .map_err(io::Error::other)
}

struct Column<'a> {
    /// What stands before each of its cells: a separator, and in JSON the key.
    lead: Vec<u8>,
    nulls: Option<NullBuffer>,
    values: Values<'a>,
}

enum Values<'a> {
    Floats(&'a [f64]),
    /// Floats in a file where `1.234` could be a thousand times as much.
    DoubtfulFloats(&'a [f64]),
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
                push_json(batch.schema_ref().field(position).name(), &mut lead);
                lead.push(b':');
            }
        }
        let array = batch.column(position);
        let is_doubtful = match syntax {
            Syntax::Delimited(separator) => separator != b',' || batch.num_columns() == 1,
            Syntax::Json => false,
        };
        let values = match Kind::of(array.data_type()) {
            Some(Kind::Float) if is_doubtful => {
                Values::DoubtfulFloats(array.as_primitive::<Float64Type>().values())
            }
            Some(Kind::Float) => Values::Floats(array.as_primitive::<Float64Type>().values()),
            Some(Kind::Integer) => Values::Integers(array.as_primitive::<Int64Type>().values()),
            Some(Kind::Boolean) => Values::Booleans(array.as_boolean()),
            _ => {
                let coded = array.as_dictionary::<Int32Type>();
                let (mut escaped, mut starts) = (Vec::new(), vec![0]);
                let texts = coded.values().as_string::<i32>();
                // A filter leaves words in the dictionary that no row uses.
                let has_word = LazyCell::new(|| {
                    let is_word: Vec<bool> =
                        texts.iter().map(|text| text.is_some_and(guard::is_word)).collect();
                    coded.keys().iter().flatten().any(|key| is_word[key as usize])
                });
                let is_numbers =
                    batch.schema_ref().field(position).metadata().contains_key(STRAY_ROW);
                let needs_guard = |text: &str| match guard::risk(text) {
                    Risk::Never => false,
                    Risk::WithoutWords
                        if is_doubtful && number::doubtful_mark(text.as_bytes()).is_some() =>
                    {
                        true
                    }
                    Risk::WithoutWords => !(*has_word || is_numbers && text != "NA"),
                    Risk::Always => true,
                };
                for text in texts.iter().map(Option::unwrap_or_default) {
                    match syntax {
                        Syntax::Json => push_json(text, &mut escaped),
                        Syntax::Delimited(_) => {
                            push_cell(text, needs_guard(text), text == "NA", &mut escaped)
                        }
                    }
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
            Values::DoubtfulFloats(values) if values[row].is_nan() => return false,
            Values::DoubtfulFloats(values) => number::push_beyond_doubt(values[row], out),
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
}

fn push_json(text: &str, out: &mut Vec<u8>) {
    // Writing a string to memory cannot fail.
    let _ = serde_json::to_writer(out, text);
}

fn push_cell(text: &str, is_guarded: bool, wants_quotes: bool, out: &mut Vec<u8>) {
    // Any separator is quoted, since a spreadsheet may split at another one than ours.
    let is_quoted = wants_quotes
        || text.ends_with(char::is_whitespace)
        || text.bytes().any(|byte| b",;\t|\"\n\r".contains(&byte));
    out.extend(is_quoted.then_some(b'"'));
    out.extend(is_guarded.then_some(b'\''));
    if is_quoted {
        out.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}
