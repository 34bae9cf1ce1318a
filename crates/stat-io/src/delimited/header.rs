//! Telling the separator and the header row from the first lines of a file.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::footer;
use super::index::{self, Dialect};
use crate::missing::Missing;
use crate::text::Records;
use crate::text::number::{self, is_number};

/// In order of preference, since a comma is the likeliest to stand within a cell.
const SEPARATORS: [u8; 4] = [b'\t', b';', b'|', b','];
const MOST_ROWS: usize = 200;

/// The first rows of a file that are not empty, under one dialect.
pub(super) struct Sample<'a> {
    pub dialect: Dialect,
    pub rows: Vec<Row<'a>>,
    pub open_quote: Option<usize>,
    /// Whether the first row was given an empty name for a column of row names.
    pub has_row_names: bool,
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

    pub fn is_all_numbers(&self) -> bool {
        self.filled().all(is_number)
    }

    pub fn is_all_quoted(&self) -> bool {
        self.raw
            .iter()
            .zip(&self.cells)
            .all(|(raw, cell)| cell.is_empty() || raw.starts_with(b"\""))
    }

    fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).copied().unwrap_or_default()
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
    /// The sample under the separator that cuts the most lines into one number of cells.
    /// Comments and notes are left out, unless `head` is known to start at the header.
    pub fn sniff(head: &'a [u8], newline: u8, stated: Option<u8>, at_header: bool) -> Self {
        let under = |separator| Self::new(head, Dialect { separator, newline }, at_header);
        if stated.is_some() {
            return under(stated);
        }
        let present = SEPARATORS.into_iter().filter(|&byte| memchr::memchr(byte, head).is_some());
        // R's `write.table` puts spaces between quoted names.
        let first_line = head.split(|&byte| byte == newline).next().unwrap_or_default();
        let is_spaced =
            head.starts_with(b"\"") && memchr::memmem::find(first_line, b"\" \"").is_some();
        let samples = present
            .chain(is_spaced.then_some(b' '))
            .map(|separator| under(Some(separator)))
            .filter(Self::is_table);
        samples.rev().max_by_key(|sample| sample.usual_lines(head)).unwrap_or_else(|| under(None))
    }

    fn new(head: &'a [u8], dialect: Dialect, at_header: bool) -> Self {
        let mut records = Records::default();
        dialect.index(head, &mut records);
        let (mut rows, mut follows_gap) = (Vec::new(), false);
        for row in &records.rows {
            let cells: Vec<_> = index::cells(head, &records.bounds, row).collect();
            let is_note = footer::is_note(cells.iter().copied()) && !(at_header && rows.is_empty());
            if is_note || cells.iter().all(|cell| cell.is_empty()) {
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
        if !at_header && rows.get(comments).is_some_and(|next| !next.has_number()) {
            rows.drain(..comments);
        }
        let has_row_names = has_row_names(&rows, dialect);
        if has_row_names {
            rows[0].cells.insert(0, b"");
            rows[0].raw.insert(0, b"");
        }
        Self { dialect, rows, open_quote: records.open_quote, has_row_names }
    }

    /// The commonest number of cells above one.
    fn usual_width(&self) -> usize {
        let mut counts = BTreeMap::new();
        for row in self.rows.iter().filter(|row| row.cells.len() > 1) {
            *counts.entry(row.cells.len()).or_insert(0) += 1;
        }
        // Of equally common widths, the wider: titles and cut-off lines are narrow.
        let usual = counts.into_iter().max_by_key(|&(width, count)| (count, width));
        usual.map_or(1, |(width, _)| width)
    }

    /// The lines in rows of the usual width. Rows would mislead, since a wrong separator misses the
    /// quotes around a cell of several lines and makes a row of each.
    fn usual_lines(&self, head: &[u8]) -> usize {
        let width = self.usual_width();
        let lines = |row: &Row| {
            let text = head[row.start..row.end].trim_ascii_end();
            1 + memchr::memchr_iter(self.dialect.newline, text).count()
        };
        self.rows.iter().filter(|row| width > 1 && row.cells.len() == width).map(lines).sum()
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
        let width = self.usual_width();
        if width == 1 {
            let words = rows.iter().take_while(|row| is_words(row)).count();
            let is_phrase = |row: &Row| row.cells[0].contains(&b' ');
            let is_set_apart = |at: usize| rows[at].follows_gap || rows[..at].iter().all(is_phrase);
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

/// R's `write.table` starts each row with its name in quotes, and gives those no cell in the header.
fn has_row_names(rows: &[Row], dialect: Dialect) -> bool {
    let Some((header, rows)) = rows.split_first() else { return false };
    let width = header.cells.len() + 1;
    let mut names = HashSet::default();
    // Between commas, the extra cell may as well come from a decimal comma.
    let is_name = |cell: &[u8]| dialect.separator != Some(b',') || is_number(cell);
    let mut is_named = |row: &'_ Row| {
        row.cells.len() == width
            && row.raw[0].starts_with(b"\"")
            && is_name(row.cells[0])
            && names.insert(row.cells[0].to_vec())
    };
    header.is_all_quoted()
        && rows.iter().all(&mut is_named)
        && rows.iter().any(|row| has_cell(row, width - 1))
}

/// The columns in which the later of some `rows` hold numbers and nothing else.
fn numeric_columns<'a>(rows: &'a [Row], missing: &'a Missing) -> impl Iterator<Item = usize> {
    let later = &rows[rows.len() / 2..];
    (0..later.first().map_or(0, |row| row.cells.len())).filter(move |&column| {
        let mut cells =
            later.iter().map(|row| row.cell(column)).filter(|cell| !missing.is_cell(cell));
        cells.next().is_some_and(is_number) && cells.all(is_number)
    })
}

/// Whether `header` could be a row of data under the row `above`, which would then be a header
/// with blank names rather than a title.
pub(super) fn is_doubtful(above: &Row, header: &Row, rows: &[Row], missing: &Missing) -> bool {
    if header.follows_gap || above.cells.len() < header.cells.len() {
        return false;
    }
    let is_word = |cell: &[u8]| !missing.is_cell(cell) && !is_number(cell);
    let names_numbers = numeric_columns(rows, missing).any(|column| is_word(header.cell(column)));
    let is_year = |cell: &[u8]| matches!(cell, [b'1', b'9', _, _] | [b'2', b'0', _, _]);
    let names_years =
        header.has_number() && header.filled().filter(|cell| is_number(cell)).all(is_year);
    let recurs = |column| {
        has_cell(header, column) && rows.iter().any(|row| row.cell(column) == header.cell(column))
    };
    let is_title = header.cells.len() > 2
        && above.filled().count() == 1
        && (!header.has_number() || above.filled().any(|cell| cell.contains(&b' ')));
    !names_numbers && (!(names_years || is_title) || (0..header.cells.len()).any(recurs))
}

/// A cell of the first row which shows that row to belong to the header.
pub(super) struct SecondHeader {
    pub cell: usize,
    /// Otherwise it may be a case with a word for "no answer".
    pub is_sure: bool,
}

pub(super) fn second_header(header: &Row, rows: &[Row], missing: &Missing) -> Option<SecondHeader> {
    let (first, rest) = rows.split_first().filter(|(_, rest)| !rest.is_empty())?;
    // Merged cells leave blanks in the upper row, and under the names that span both.
    let under_blank =
        (1..header.cells.len()).find(|&cell| !has_cell(header, cell) && has_cell(first, cell));
    if let Some(cell) = under_blank
        && has_cell(header, 0)
        && (!has_cell(first, 0) || first.cells[0] == header.cells[0])
    {
        return Some(SecondHeader { cell, is_sure: true });
    }
    let filled =
        numeric_columns(rest, missing).filter(|&column| !missing.is_cell(first.cell(column)));
    let filled: Vec<usize> = filled.collect();
    let is_name = |&column: &usize| {
        let cell = first.cell(column);
        number::parse_bare(cell).is_none()
            && !is_number(cell)
            && rest.iter().all(|row| row.cell(column) != cell)
    };
    let &cell = filled.first().filter(|_| filled.iter().all(is_name))?;
    let is_sure = matches!(first.cell(cell), [.., b'?'] | [b'(', .., b')'] | [b'[', .., b']'])
        || filled.iter().any(|&other| first.cell(other) != first.cell(cell))
            && filled.iter().any(|&other| first.cell(other).iter().any(u8::is_ascii_alphabetic));
    Some(SecondHeader { cell, is_sure })
}

pub(super) fn has_cell(row: &Row, column: usize) -> bool {
    row.cells.get(column).is_some_and(|cell| !cell.is_empty())
}
