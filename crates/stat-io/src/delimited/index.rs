//! Finding the cells of delimited text, 64 bytes at a time.

use std::borrow::Cow;
use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::text::Records;
use crate::text::guard::{NO_BREAK_SPACES, unguard};

#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// `None` in a file of one column.
    pub separator: Option<u8>,
    pub newline: u8,
}

impl Dialect {
    /// Fills `records.bounds` with the offset at which each cell starts, and one more as if another
    /// followed the last. Each of `records.rows` is the range of its cells in `bounds`.
    ///
    /// A quote opens only at the start of a cell, so the one in `5" disk` is an ordinary character.
    pub fn index(self, text: &[u8], records: &mut Records) {
        dispatch!(Level::new(), simd => self.index_with(simd, text, records));
    }

    #[inline(always)]
    fn index_with<S: Simd>(self, simd: S, text: &[u8], records: &mut Records) {
        let mut index = Index::new(text, self, records);
        let (chunks, rest) = text.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let wanted = [self.separator.unwrap_or(self.newline), self.newline, b'"'];
        for (number, chunk) in chunks.iter().chain([&last]).enumerate() {
            let bytes = u8x64::from_slice(simd, chunk);
            let separators = bytes.simd_eq(wanted[0]).to_bitmask();
            let newlines = bytes.simd_eq(wanted[1]).to_bitmask();
            let quotes = bytes.simd_eq(wanted[2]).to_bitmask();
            index.make_room();
            let (offset, ends) = (64 * number, separators | newlines);
            if quotes == 0 && index.open.is_none() {
                index.add_unquoted(offset as u32, ends, newlines);
            } else if let Some(ends) = index.pass_tidy_quotes(offset, ends, newlines, quotes) {
                index.add_unquoted(offset as u32, ends, newlines);
            } else {
                index.add_quoted(offset, ends | quotes);
            }
            if index.is_malformed {
                break;
            }
        }
        index.finish();
    }
}

struct Index<'a> {
    text: &'a [u8],
    dialect: Dialect,
    records: &'a mut Records,
    /// How many of `records.bounds` are in use; the rest is room to write ahead.
    len: usize,
    row_start: u32,
    /// The quote that opened the current cell, while within it.
    open: Option<usize>,
    /// The latest quote that closed, and the one that had opened its cell.
    closed: (usize, usize),
    spans_lines: bool,
    is_malformed: bool,
}

impl<'a> Index<'a> {
    fn new(text: &'a [u8], dialect: Dialect, records: &'a mut Records) -> Self {
        records.rows.clear();
        records.spanning.clear();
        records.bounds.resize(records.bounds.len().max(256), 0);
        records.bounds[0] = 0;
        let (open, closed) = (None, (usize::MAX, 0));
        let (spans_lines, is_malformed) = (false, false);
        Self {
            text,
            dialect,
            records,
            len: 1,
            row_start: 0,
            open,
            closed,
            spans_lines,
            is_malformed,
        }
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.records.bounds.len() < self.len + 80 {
            self.records.bounds.resize(2 * self.len + 80, 0);
        }
    }

    #[inline(always)]
    fn add_unquoted(&mut self, offset: u32, ends: u64, mut newlines: u64) {
        let count = ends.count_ones() as usize;
        let mut rest = ends;
        // Writing eight at a time, needed or not, leaves few branches to mispredict.
        for slots in self.records.bounds[self.len..][..64].as_chunks_mut::<8>().0 {
            for slot in slots {
                *slot = offset + 1 + rest.trailing_zeros();
                rest &= rest.wrapping_sub(1);
            }
            if rest == 0 {
                break;
            }
        }
        while newlines != 0 {
            let earlier = ends & (newlines - 1) & !newlines;
            self.end_row(self.len as u32 + earlier.count_ones());
            newlines &= newlines - 1;
        }
        self.len += count;
    }

    /// The `ends` outside quotes, if each quote opens a cell, closes one or is doubled, and none
    /// holds a line break. Counting quotes then tells inside from outside.
    #[inline(always)]
    fn pass_tidy_quotes(
        &mut self,
        offset: usize,
        ends: u64,
        newlines: u64,
        quotes: u64,
    ) -> Option<u64> {
        let odd = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |odd, shift| odd ^ (odd << shift));
        let inside = if self.open.is_some() { !odd } else { odd };
        let (opening, closing) = (quotes & inside, quotes & !inside);
        let at_cell_start = self.records.bounds[self.len - 1] as usize == offset;
        let may_open = (ends | closing) << 1 | u64::from(at_cell_start);
        if self.spans_lines || opening & !may_open != 0 || newlines & inside != 0 {
            return None;
        }
        // Only the line of an open quote is ever reported, so any offset within the cell will do.
        let last = offset + 63;
        self.open = (inside >> 63 == 1).then_some(last.min(self.text.len() - 1));
        if closing >> 63 == 1 {
            self.closed = (last, last);
        }
        Some(ends & !inside)
    }

    #[inline(always)]
    fn add_quoted(&mut self, offset: usize, mut marks: u64) {
        while marks != 0 && !self.is_malformed {
            let at = offset + marks.trailing_zeros() as usize;
            marks &= marks - 1;
            let is_newline = self.text[at] == self.dialect.newline;
            match (self.text[at], self.open) {
                (b'"', Some(open)) => self.close_quote(open, at),
                (_, Some(_)) if is_newline => self.span_line(),
                (_, Some(_)) => {}
                (b'"', None) if self.closed.0.wrapping_add(1) == at && at > 0 => {
                    self.open = Some(self.closed.1);
                }
                (b'"', None) => {
                    let before = &self.text[self.records.bounds[self.len - 1] as usize..at];
                    self.open = before.iter().rev().all(|&byte| byte == b' ').then_some(at);
                    self.spans_lines = false;
                }
                _ => self.end_cell(at, is_newline),
            }
        }
    }

    fn span_line(&mut self) {
        self.spans_lines = true;
        let row = self.records.rows.len();
        if self.records.spanning.last() != Some(&row) {
            self.records.spanning.push(row);
        }
    }

    /// Two unrelated quotes would swallow the lines between them. That shows in text that follows
    /// the second, and the first is then reported as never closed.
    #[inline(always)]
    fn close_quote(&mut self, open: usize, at: usize) {
        let may_follow =
            |byte: &u8| b"\" \r\n".contains(byte) || Some(*byte) == self.dialect.separator;
        self.is_malformed = self.spans_lines && !self.text.get(at + 1).is_none_or(may_follow);
        if !self.is_malformed {
            (self.open, self.closed) = (None, (at, open));
        }
    }

    #[inline(always)]
    fn end_cell(&mut self, at: usize, ends_row: bool) {
        self.records.bounds[self.len] = at as u32 + 1;
        if ends_row {
            self.end_row(self.len as u32);
        }
        self.len += 1;
    }

    #[inline(always)]
    fn end_row(&mut self, next_row: u32) {
        self.records.rows.push(self.row_start..next_row);
        self.row_start = next_row;
    }

    fn finish(mut self) {
        self.records.open_quote = self.open;
        let last_row = self.records.bounds[self.row_start as usize] as usize;
        if self.open.is_none() && last_row < self.text.len() {
            self.end_cell(self.text.len(), true);
        }
    }
}

/// The bytes of the cell that starts at `bounds[cell]`.
#[inline(always)]
pub(super) fn span(bounds: &[u32], cell: usize) -> Range<usize> {
    bounds[cell] as usize..bounds[cell + 1] as usize - 1
}

/// The cells of a row, without padding or the quotes around them.
pub(super) fn cells<'a, 'b>(
    text: &'a [u8],
    bounds: &'b [u32],
    row: &Range<u32>,
) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone + use<'a, 'b> {
    row.clone().map(move |cell| bare(&text[span(bounds, cell as usize)]))
}

/// A cell without padding or the quotes around it.
#[inline]
pub(super) fn bare(cell: &[u8]) -> &[u8] {
    match cell.trim_ascii() {
        [b'"', inner @ .., b'"'] | [b'=', b'"', inner @ .., b'"'] => inner.trim_ascii(),
        // The end-of-file mark of DOS.
        [0x1a] => &[],
        cell => cell,
    }
}

/// How a cell says that it is text.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Marked {
    No,
    Quoted,
    Guarded,
}

/// The text that a cell stands for.
pub(super) fn unescape(cell: &str) -> (Cow<'_, str>, Marked) {
    let cell = cell.trim();
    // Spreadsheets write `="01"` to keep a code's zeros.
    let quoted = cell.strip_prefix('"').or(cell.strip_prefix("=\""));
    let inner = quoted.and_then(|rest| rest.strip_suffix('"'));
    let undoubled = |text| match inner {
        Some(inner) if inner.contains('"') => Cow::Owned(str::replace(text, "\"\"", "\"")),
        _ => Cow::Borrowed(text),
    };
    if let Some(exact) = unguard(inner.unwrap_or(cell)) {
        return (undoubled(exact), Marked::Guarded);
    }
    let mut text = undoubled(inner.unwrap_or(cell).trim());
    // Text pasted from a web page has no-break spaces, which would make look-alike groups.
    if text.contains('\r') || !text.is_ascii() && text.contains(NO_BREAK_SPACES) {
        text = text.replace("\r\n", "\n").replace(NO_BREAK_SPACES, " ").into();
    }
    (text, if inner.is_some() { Marked::Quoted } else { Marked::No })
}
