//! What every format offers to [`Source`](crate::Source).

use arrow_array::cast::AsArray;
use arrow_array::types::IntervalMonthDayNanoType;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Metadata};
use stat_types::Progress;

use crate::column::{Kind, Receiver, may_lose_digits, write_codes, write_floats};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::options::Decimal;
use crate::pipeline::{Flow, GO_ON};
use crate::text::number;

/// The most columns in a file.
pub(crate) const MAX_COLUMNS: usize = 1_000_000;
/// The rows in a piece of a table that is read a part at a time.
pub(crate) const PIECE_ROWS: usize = 65_536;

/// What is known of a column before it is read.
#[derive(Clone)]
pub(crate) struct Heading {
    pub name: String,
    /// `None` where only the values tell.
    pub stored_as: Option<DataType>,
    pub metadata: Metadata,
}

impl Heading {
    /// The kind, where it does not depend on the values.
    pub fn known_kind(&self) -> Option<Kind> {
        self.stored_as.as_ref().filter(|stored| !may_lose_digits(stored)).and_then(Kind::of)
    }

    pub fn is_flat(&self) -> bool {
        self.stored_as.as_ref().is_none_or(|stored| Kind::of(stored).is_some())
    }

    /// Refuses intervals of months, which are no number of seconds.
    pub fn check_values(&self, array: &dyn Array, file: &str) -> Result<()> {
        let intervals = array.as_primitive_opt::<IntervalMonthDayNanoType>();
        if intervals.into_iter().flatten().flatten().any(|interval| interval.months != 0) {
            let (column, kind) = (self.name.clone(), "intervals of months".into());
            return Err(Error::UnsupportedType { file: file.into(), column, kind });
        }
        Ok(())
    }

    /// The kind of a column whose type is stored in the file, if all its values fit that.
    pub fn kind(&self, file: &str) -> Result<Kind> {
        self.stored_as.as_ref().and_then(Kind::of).ok_or_else(|| Error::UnsupportedType {
            file: file.into(),
            column: self.name.clone(),
            kind: self.stored_as.as_ref().map(DataType::to_string).unwrap_or_default(),
        })
    }
}

/// Columns of one length, which is known even if there are none.
pub(crate) struct Columns {
    pub rows: usize,
    pub arrays: Vec<ArrayRef>,
}

pub(crate) type PieceSink<'a> = dyn FnMut(Columns) -> Flow + Send + 'a;
/// Takes the first row of a run of rows, and their values row by row.
pub(crate) type RowSink<'a> = dyn FnMut(usize, &mut [f64]) + Send + 'a;

/// One file. Columns are given by their position among the headings.
pub(crate) trait Table: Send + Sync {
    fn file(&self) -> &str;

    fn headings(&self) -> &[Heading];

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns>;

    /// Reads at least one piece, even of an empty table.
    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        sink(self.read(columns, progress)?)
    }

    /// Hands over the columns as numbers, in row order. Rows that are not `wanted` may be skipped.
    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()>;

    /// Announces a [`Table::stream`] of these columns after the next read.
    fn expect_stream(&self, _columns: &[usize]) {}

    /// Whether one column can be read without passing over the others.
    fn is_columnar(&self) -> bool;

    /// The file and the line or row in it.
    fn place(&self, row: usize) -> String {
        format!("{}, row {}", self.file(), row + 1)
    }

    /// Remarks on the file and on these columns, from what has been read so far.
    fn notes(&self, _columns: &[usize]) -> Vec<String> {
        Vec::new()
    }
}

/// [`Table::stream`] for a columnar table, where `fetch` supplies the arrays of a single column.
pub(crate) fn stream_columnar(
    table: &dyn Table,
    columns: &[usize],
    progress: &Progress,
    sink: &mut RowSink,
    fetch: impl FnOnce(usize, &mut Receiver) -> Result<()>,
) -> Result<()> {
    let (mut row, mut values) = (0, Vec::new());
    if let &[column] = columns {
        table.headings()[column].kind(table.file())?;
        return fetch(column, &mut |array| {
            values.resize(array.len(), 0.0);
            write_numbers(table, column, row, array, &mut values)?;
            sink(row, &mut values);
            row += array.len();
            Ok(())
        });
    }
    stream_pieces(table, columns, sink, |pieces| table.read_pieces(columns, progress, pieces))
}

/// [`Table::stream`] through the pieces of the same columns that `read` hands over.
pub(crate) fn stream_pieces(
    table: &dyn Table,
    columns: &[usize],
    sink: &mut RowSink,
    read: impl FnOnce(&mut PieceSink) -> Flow,
) -> Result<()> {
    let (mut row, mut values, mut matrix) = (0, Vec::new(), Vec::new());
    let flow = read(&mut |piece| {
        matrix.resize(piece.rows * columns.len(), 0.0);
        values.resize(piece.rows, 0.0);
        for (position, array) in piece.arrays.iter().enumerate() {
            write_numbers(table, columns[position], row, array, &mut values)?;
            scatter(&values, position, columns.len(), &mut matrix);
        }
        sink(row, &mut matrix);
        row += piece.rows;
        GO_ON
    });
    flow.map(drop)
}

/// Copies `values` into one column of a matrix whose rows are `width` wide.
pub(crate) fn scatter(values: &[f64], column: usize, width: usize, matrix: &mut [f64]) {
    for (row, &value) in matrix.chunks_exact_mut(width).zip(values) {
        row[column] = value;
    }
}

/// Text counts too, if it spells numbers.
pub(crate) fn write_numbers(
    table: &dyn Table,
    column: usize,
    first_row: usize,
    array: &dyn Array,
    out: &mut [f64],
) -> Result<()> {
    if Kind::of(array.data_type()) != Some(Kind::Text) {
        write_floats(array, out);
        return Ok(());
    }
    let (mut dictionary, mut codes) = (Dictionary::default(), vec![0; array.len()]);
    write_codes(array, &mut dictionary, &mut codes);
    let texts: Vec<&[u8]> = dictionary.texts().collect();
    for (row, (out, code)) in out.iter_mut().zip(codes).enumerate() {
        let text = texts.get(code as usize).copied().unwrap_or(b"NaN");
        let number = number::parse(text, Decimal::Point).ok_or_else(|| Error::NotANumber {
            place: table.place(first_row + row),
            column: table.headings()[column].name.clone(),
            value: String::from_utf8_lossy(text).into(),
        })?;
        *out = number.value();
    }
    Ok(())
}
