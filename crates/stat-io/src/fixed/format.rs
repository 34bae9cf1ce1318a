//! Records and numbers in a block of fixed-width text.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memchr_iter;

use super::layout::{Layout, LayoutField};
use super::sas::is_missing_value;
use crate::error::{Error, Result};
use crate::missing::Missing;
use crate::table::scatter;
use crate::text::number::{self, Number};
use crate::text::plain_numbers::Style;
use crate::text::{Block, Format, Located, Numbers, Records, Text};

pub(super) struct Positioned {
    pub layout: Layout,
    pub missing: Missing,
    /// The length of the first lines, if they all have the same.
    pub usual_len: Option<usize>,
    /// The length of the longest line so far.
    pub longest: AtomicUsize,
}

impl AsRef<Self> for Positioned {
    fn as_ref(&self) -> &Self {
        self
    }
}

/// The lines of `text` that are not blank, without their line ends.
pub(super) fn lines(text: &[u8], newline: u8) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    memchr_iter(newline, text).chain([text.len()]).filter_map(move |end| {
        let start = std::mem::replace(&mut next, end + 1);
        let line = &text[start..end];
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        // 0x1a is the end-of-file mark of DOS.
        let is_blank = line.iter().all(|&byte| byte == b' ' || byte == b'\t' || byte == 0x1a);
        (!is_blank).then_some(start..start + line.len())
    })
}

/// The length of a line in characters if it is UTF-8, and otherwise in bytes.
pub(super) fn letters(line: &[u8]) -> usize {
    str::from_utf8(line).map_or(line.len(), |line| line.chars().count())
}

/// As much of the field as the line has.
#[inline(always)]
fn span(line: &Range<u32>, field: Range<usize>) -> Range<usize> {
    let (start, end) = (line.start as usize, line.end as usize);
    (start + field.start).min(end)..(start + field.end).min(end)
}

fn extent(field: &LayoutField) -> Range<usize> {
    field.start..field.start + field.width
}

impl Positioned {
    pub fn is_missing(&self, cell: &[u8]) -> bool {
        cell == b"." || self.missing.is_cell(cell)
    }

    fn is_missing_number(&self, cell: &[u8]) -> bool {
        let letters = &self.layout.reading.missing_letters;
        let is_letter = matches!(cell, [letter] if letters.contains(&letter.to_ascii_uppercase()));
        self.missing.is_cell(cell) || is_missing_value(cell) || is_letter
    }

    /// Judges a line that lacks the `usual` length of the first ones.
    fn check_uneven(&self, line: &[u8], usual: usize, place: impl Fn() -> String) -> Result<()> {
        // Positions count bytes, so a file saved again as UTF-8 has its fields out of place.
        if line.len() > usual && letters(line) == usual {
            return Err(Error::ShiftedFields { place: place() });
        }
        // A record may lose or gain blanks at its end, but one of another layout may not follow.
        let len = line.trim_ascii_end().len();
        let ends_there = |field: &LayoutField| extent(field).end == len;
        if self.layout.is_whole && !self.layout.fields().iter().rev().any(ends_there) {
            let (layout, found) = (self.layout.name().into(), line.len());
            return Err(Error::RecordLength { place: place(), layout, found, expected: usual });
        }
        Ok(())
    }

    /// Parses the cells at `spans`, which all have the same implied `decimals`.
    #[inline]
    pub fn parse(
        &self,
        at: &mut Located,
        spans: impl Iterator<Item = Range<usize>> + Clone,
        decimals: u32,
        column_of: impl Fn(usize) -> usize,
        out: &mut [f64],
    ) -> Result<Numbers> {
        let divisor = 10_f64.powi(decimals as i32);
        let style = Style { mark: Some(b'.'), implied_divisor: divisor, leading_zeros: true };
        let mut found = Numbers { all_whole: false, any_missing: false };
        if decimals > Style::MOST_IMPLIED_DECIMALS {
            out.fill(f64::NAN);
        } else if !at.batch.parse(at.block.text, spans.clone(), style, out).others {
            return Ok(found);
        }
        for (position, (out, span)) in out.iter_mut().zip(spans).enumerate() {
            if !out.is_nan() {
                continue;
            }
            let cell = at.block.text[span.clone()].trim_ascii();
            *out = match if self.is_missing_number(cell) {
                None
            } else {
                Some(number::parse_bare(cell))
            } {
                None => f64::NAN,
                Some(Some(Number::Real(real))) if cell.contains(&b'.') => real,
                Some(Some(number)) if cell.iter().all(|byte| !byte.is_ascii_alphabetic()) => {
                    number.value() / divisor
                }
                Some(_) => {
                    return Err(Error::NotANumericField {
                        place: at.place(span.start),
                        column: self.layout.fields()[column_of(position)].name.clone(),
                        value: at.text.decoder.show(cell),
                        layout: self.layout.name().into(),
                    });
                }
            };
            found.any_missing |= out.is_nan();
        }
        Ok(found)
    }
}

impl Format for Positioned {
    fn split(&self, text: &Text, block: &Block, records: &mut Records) -> Result<()> {
        records.rows.clear();
        let lines = lines(block.text, text.newline);
        records.rows.extend(lines.map(|line| line.start as u32..line.end as u32));
        self.longest
            .fetch_max(records.rows.iter().map(|row| row.len()).max().unwrap_or(0), Relaxed);
        let place = |row: &Range<u32>| text.place(block.offset + u64::from(row.start));
        if let Some(last) = records.rows.last().filter(|last| last.end as usize == block.text.len())
        {
            let splits =
                |f: &LayoutField| !f.is_code && f.start < last.len() && last.len() < extent(f).end;
            let splits_a_number = || self.layout.fields().iter().any(splits);
            if self.usual_len.map_or_else(splits_a_number, |usual| last.len() < usual) {
                return Err(Error::CutOff { place: place(last) });
            }
        }
        let Some(usual) = self.usual_len else { return Ok(()) };
        records.rows.iter().filter(|row| row.len() != usual).try_for_each(|row| {
            let line = &block.text[row.start as usize..row.end as usize];
            self.check_uneven(line, usual, || place(row))
        })
    }

    fn row_start(&self, records: &Records, row: usize) -> usize {
        records.rows[row].start as usize
    }

    fn spans<'a>(
        &'a self,
        _: &'a Block,
        records: &'a Records,
        column: usize,
    ) -> impl Iterator<Item = Range<usize>> + Clone + 'a {
        let field = extent(&self.layout.fields()[column]);
        records.rows.iter().map(move |line| span(line, field.clone()))
    }

    fn numbers(&self, mut at: Located, column: usize, out: &mut [f64]) -> Result<Option<Numbers>> {
        let spans = self.spans(at.block, at.records, column);
        self.parse(&mut at, spans, self.layout.fields()[column].decimals, |_| column, out).map(Some)
    }

    fn repeats(
        &self,
        block: &Block,
        records: &Records,
        columns: &[usize],
    ) -> impl Fn(usize, usize) -> bool {
        let extents = columns.iter().map(|&column| extent(&self.layout.fields()[column]));
        let whole =
            extents.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
        let cells = move |row: usize| &block.text[span(&records.rows[row], whole.clone())];
        move |a, b| cells(a) == cells(b)
    }

    fn matrix(
        &self,
        mut at: Located,
        columns: &[usize],
        rows: &[usize],
        out: &mut [f64],
    ) -> Result<()> {
        let fields = || columns.iter().map(|&column| &self.layout.fields()[column]);
        let lines = rows.iter().map(|&row| &at.records.rows[row]);
        let decimals = self.layout.fields()[columns[0]].decimals;
        if fields().all(|field| field.decimals == decimals) {
            let extents: Vec<_> = fields().map(extent).collect();
            for (line, out) in lines.zip(out.chunks_exact_mut(columns.len())) {
                let spans = extents.iter().map(|field| span(line, field.clone()));
                self.parse(&mut at, spans, decimals, |position| columns[position], out)?;
            }
            return Ok(());
        }
        let mut values = vec![0.0; rows.len()];
        for (position, field) in fields().enumerate() {
            let spans = lines.clone().map(|line| span(line, extent(field)));
            self.parse(&mut at, spans, field.decimals, |_| columns[position], &mut values)?;
            scatter(&values, position, columns.len(), out);
        }
        Ok(())
    }
}
