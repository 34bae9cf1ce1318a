//! Telling the separator and the header row from the first lines of a file.

use std::collections::BTreeMap;

use super::footer;
use super::index::{self, Dialect};
use crate::missing::Missing;
use crate::text::Records;
use crate::text::number::is_number;

/// In order of preference, since a comma is the likeliest to stand within a cell.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];
const MOST_ROWS: usize = 200;

/// The first rows of a file that are not empty, under one dialect.
pub(super) struct Sample<'a> {
    pub dialect: Dialect,
    pub rows: Vec<Row<'a>>,
    pub open_quote: Option<usize>,
}

pub(super) struct Row<'a> {
    /// Without padding or quotes.
    pub cells: Vec<&'a [u8]>,
    /// As they stand in the file.
    pub raw: Vec<&'a [u8]>,
    pub start: usize,
    pub end: usize,
    follows_gap: bool,
}

impl Row<'_> {
    fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().copied().filter(|cell| !cell.is_empty())
    }

    fn has_number(&self) -> bool {
        self.filled().any(is_number)
    }

    fn is_all_numbers(&self) -> bool {
        self.filled().all(is_number)
    }

    fn is_comment(&self) -> bool {
        self.raw[0].starts_with(b"# ") && self.raw[0].len() > 2 || self.raw[0].starts_with(b"sep=")
    }

    /// Whether it is data rather than names. Years and codes may name columns, but not fractions
    /// or the long runs of digits in a fixed-width record.
    pub fn is_headless_data(&self) -> bool {
        let is_record = |cell: &[u8]| {
            cell.len() >= 30
                && cell.iter().all(|byte| byte.is_ascii_digit() || b" .-".contains(byte))
        };
        let is_fraction = |cell: &[u8]| cell.iter().any(|byte| b".,".contains(byte));
        self.filled().all(is_record) || self.is_all_numbers() && self.filled().any(is_fraction)
    }
}

impl<'a> Sample<'a> {
    /// The sample under the separator that cuts the most rows into one number of cells.
    pub fn sniff(head: &'a [u8], newline: u8, stated: Option<u8>) -> Self {
        let under = |separator| Self::new(head, Dialect { separator, newline });
        if stated.is_some() {
            return under(stated);
        }
        let present = SEPARATORS.into_iter().filter(|&byte| memchr::memchr(byte, head).is_some());
        let samples = present.map(|separator| under(Some(separator))).filter(Self::is_table);
        samples.rev().max_by_key(|sample| sample.usual_width().1).unwrap_or_else(|| under(None))
    }

    fn new(head: &'a [u8], dialect: Dialect) -> Self {
        let mut records = Records::default();
        dialect.index(head, &mut records);
        let (mut rows, mut follows_gap) = (Vec::new(), false);
        for row in &records.rows {
            let cells: Vec<_> = index::cells(head, &records.bounds, row).collect();
            if cells.iter().all(|cell| cell.is_empty()) || footer::is_note(cells.iter().copied()) {
                follows_gap = true;
                continue;
            }
            let raw = row.clone().map(|cell| &head[index::span(&records.bounds, cell as usize)]);
            let start = records.bounds[row.start as usize] as usize;
            let end = head.len().min(records.bounds[row.end as usize] as usize);
            rows.push(Row { cells, raw: raw.collect(), start, end, follows_gap });
            follows_gap = false;
            if rows.len() == MOST_ROWS {
                break;
            }
        }
        let comments = rows.iter().take_while(|row| row.is_comment()).count();
        if rows.get(comments).is_some_and(|next| !next.has_number()) {
            rows.drain(..comments);
        }
        Self { dialect, rows, open_quote: records.open_quote }
    }

    /// The commonest number of cells above one, and how many rows have it.
    fn usual_width(&self) -> (usize, usize) {
        let mut counts = BTreeMap::new();
        for (position, row) in self.rows.iter().enumerate().filter(|(_, row)| row.cells.len() > 1) {
            counts.entry(row.cells.len()).or_insert((0, position)).0 += 1;
        }
        // Of equally common widths, the wider: titles and cut-off lines are narrow.
        let usual = counts.into_iter().max_by_key(|&(width, (count, _))| (count, width));
        usual.map_or((1, 0), |(width, (count, _))| (width, count))
    }

    /// Whether the separator really separates, rather than standing in the cells of one column.
    fn is_table(&self) -> bool {
        let Some(first) = self.rows.iter().position(|row| row.cells.len() > 1) else {
            return self.rows.is_empty() && self.open_quote.is_none();
        };
        let rows = &self.rows[first..];
        let split = rows.iter().filter(|row| row.cells.len() > 1).count();
        if first == 0 {
            return 2 * split >= rows.len();
        }
        split > 1 && 2 * split > rows.len() && !rows[0].is_all_numbers()
    }

    /// The position of the header among the rows. Those before it are titles and notes.
    pub fn header(&self, missing: &Missing) -> usize {
        let rows = &self.rows;
        let is_words =
            |row: &Row| !row.filled().any(|cell| is_number(cell) || missing.is_cell(cell));
        let precedes_numbers = |at: usize| rows.get(at + 1).is_some_and(Row::has_number);
        let (width, _) = self.usual_width();
        if width == 1 {
            let words = rows.iter().take_while(|row| is_words(row)).count();
            let is_set_apart =
                |at: usize| rows[at].follows_gap || rows[at - 1].cells[0].contains(&b' ');
            let is_name = |&at: &usize| at > 0 && precedes_numbers(at) && is_set_apart(at);
            return words.checked_sub(1).filter(is_name).unwrap_or(0);
        }
        // R and pandas leave the first column, of row names, unnamed.
        let later = &rows[rows.len() / 2..];
        let is_used = |column: &usize| later.iter().any(|row| has_cell(row, *column));
        let used: Vec<usize> = (0..width).filter(is_used).collect();
        let named = |row: &Row| used.iter().filter(|&&column| has_cell(row, column)).count();
        let is_complete = |row: &Row| {
            used.iter().all(|&column| has_cell(row, column) || column == 0 && used.len() > 1)
        };
        let is_plausible = |row: &Row| is_complete(row) || 2 * named(row) > used.len();
        let first = rows.iter().position(is_plausible).unwrap_or(0);
        if first > 0 && rows[first].is_all_numbers() {
            // The header is too short for its rows, which reading them will report.
            return first - 1;
        }
        // A title may fill cells too; then a better header stands right above the first numbers.
        let is_title = !is_complete(&rows[first])
            || rows[first].cells.len() < width
            || rows.get(first + 1).is_some_and(|next| next.follows_gap);
        let better = (first + 1..rows.len())
            .take_while(|&at| is_words(&rows[at]) || !is_complete(&rows[at]))
            .find(|&at| is_words(&rows[at]) && is_complete(&rows[at]) && precedes_numbers(at));
        better.filter(|&at| is_title && at < first + 10).unwrap_or(first)
    }
}

pub(super) fn has_cell(row: &Row, column: usize) -> bool {
    row.cells.get(column).is_some_and(|cell| !cell.is_empty())
}
