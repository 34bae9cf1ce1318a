//! Records and numbers in a block of delimited text.

use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use super::index::{self, Dialect};
use super::marks::Marks;
use super::spelling;
use crate::error::{Error, Result};
use crate::missing::Missing;
use crate::options::Decimal;
use crate::table::scatter;
use crate::text::number::{self, Number};
use crate::text::plain_numbers::Style;
use crate::text::{Block, Format, Located, Numbers, Records, Text};

pub(super) struct Separated {
    pub dialect: Dialect,
    /// The cells that a row must have. More may follow if they are empty.
    pub width: usize,
    /// Cells within that width that have no name and, in the first rows, no values.
    pub spacers: Vec<usize>,
    pub columns: Vec<Column>,
    pub missing: Missing,
    /// The header's line, unless a row could be the same.
    pub header: Vec<u8>,
}

pub(super) struct Column {
    pub name: String,
    /// Its place among the cells of a row.
    pub cell: usize,
    pub marks: Marks,
    /// Whether its first rows hold any number, and nothing else.
    pub has_numbers: bool,
    pub is_numbers: bool,
    /// Whether it is read as text straight away.
    pub starts_as_text: bool,
    /// The shapes of its numbers so far, if they may be codes.
    pub shapes: Option<AtomicU8>,
    /// Whether any of its first cells is in quotes.
    pub starts_quoted: bool,
}

impl Separated {
    /// Parses the plain numbers of a column, and leaves the other cells to `parse_other`.
    pub fn parse<E>(
        &self,
        at: &mut Located,
        column: usize,
        out: &mut [f64],
        mut parse_other: impl FnMut(&[u8], usize) -> Result<f64, E>,
    ) -> Result<Numbers, E> {
        let mark = self.columns[column].marks.likely().map(Decimal::byte);
        let style = Style { mark, implied_divisor: 1.0, leading_zeros: false };
        let spans = || self.spans(at.block, at.records, column);
        let text = at.block.text;
        let seen = if self.columns[column].starts_quoted {
            let unquoted = spans().map(|span| match text[span.clone()] {
                [b'"', .., b'"'] => span.start + 1..span.end - 1,
                _ => span,
            });
            at.batch.parse(text, unquoted, style, out)
        } else {
            at.batch.parse(text, spans(), style, out)
        };
        let mut any_missing = false;
        if seen.others {
            for (row, (out, span)) in out.iter_mut().zip(spans()).enumerate() {
                if out.is_nan() {
                    let cell = index::bare(&text[span]);
                    if !self.missing.is_cell(cell) {
                        *out = parse_other(cell, row)?;
                    }
                    any_missing |= out.is_nan();
                }
            }
        }
        Ok(Numbers { all_whole: !seen.marks, any_missing })
    }
}

impl Format for Separated {
    fn split(&self, text: &Text, block: &Block, records: &mut Records) -> Result<()> {
        self.dialect.index(block.text, records);
        self.keep_rows(text, block, records)
    }

    fn last_record_end(&self, text: &[u8]) -> Option<usize> {
        let whole_lines = &text[..=memchr::memrchr(self.dialect.newline, text)?];
        let mut records = Records::default();
        self.dialect.index(whole_lines, &mut records);
        Some(records.bounds[records.rows.last()?.end as usize] as usize)
    }

    fn row_start(&self, records: &Records, row: usize) -> usize {
        records.bounds[records.rows[row].start as usize] as usize
    }

    #[inline]
    fn spans<'a>(
        &'a self,
        block: &'a Block,
        records: &'a Records,
        column: usize,
    ) -> impl Iterator<Item = Range<usize>> + Clone + 'a {
        let (cell, bounds, text) = (self.columns[column].cell, &records.bounds[..], block.text);
        let may_end_in_return = cell + 1 == self.width;
        records.rows.iter().map(move |row| {
            let mut span = index::span(bounds, row.start as usize + cell);
            if may_end_in_return && text[span.clone()].ends_with(b"\r") {
                span.end -= 1;
            }
            span
        })
    }

    fn numbers(&self, mut at: Located, column: usize, out: &mut [f64]) -> Result<Option<Numbers>> {
        let Column { marks, shapes, .. } = &self.columns[column];
        let mut all_whole = true;
        let found = self.parse(&mut at, column, out, |cell, _| {
            let is_code = number::is_code(cell) || number::is_dotted_code(cell);
            match marks.parse(cell).filter(|number| !is_code && !number::is_long(number.value())) {
                None => Err(()),
                Some(Number::Whole(whole)) => Ok(whole as f64),
                Some(Number::Real(real)) => {
                    all_whole &= real.is_nan();
                    Ok(real)
                }
            }
        });
        let Ok(found) = found else { return Ok(None) };
        all_whole &= found.all_whole;
        if let (Some(shapes), Some(mark), false) = (shapes, marks.likely(), all_whole) {
            let cells = self.spans(at.block, at.records, column).map(|span| &at.block.text[span]);
            let shape = |cell: &[u8]| match cell.last() {
                Some(b'0'..) => spelling::shape(cell, mark.byte()),
                _ => spelling::shape(index::bare(cell), mark.byte()),
            };
            shapes.fetch_or(cells.fold(0, |all, cell| all | shape(cell)), Relaxed);
        }
        Ok(Some(Numbers { all_whole, ..found }))
    }

    fn matrix(
        &self,
        mut at: Located,
        columns: &[usize],
        rows: &[usize],
        out: &mut [f64],
    ) -> Result<()> {
        let chosen = Records {
            bounds: at.records.bounds.clone(),
            rows: rows.iter().map(|&row| at.records.rows[row].clone()).collect(),
            ..Records::default()
        };
        let (text, offset) = (at.text, at.block.offset);
        let mut at = Located { records: &chosen, ..at.again() };
        let mut values = vec![0.0; rows.len()];
        for (position, &column) in columns.iter().enumerate() {
            let Column { name, marks, .. } = &self.columns[column];
            self.parse(&mut at, column, &mut values, |cell, row| {
                marks.parse_alone(cell).map(Number::value).ok_or_else(|| {
                    let place = text.place(offset + self.row_start(&chosen, row) as u64);
                    let (column, value) = (name.clone(), text.decoder.show(cell));
                    if number::is_number(cell) {
                        Error::AmbiguousNumber { place, column, value }
                    } else {
                        Error::NotANumber { place, column, value }
                    }
                })
            })?;
            scatter(&values, position, columns.len(), out);
        }
        Ok(())
    }
}
