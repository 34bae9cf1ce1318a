//! Which lines of a block are rows of the table.

use std::ops::Range;

use super::format::Separated;
use super::{footer, index, totals};
use crate::error::{Error, Result};
use crate::text::number::is_number;
use crate::text::{Block, Records, Remarks, Text};

/// Spreadsheets save the empty rows of a formatted range. So many of them mean the table has ended.
const LONG_GAP: usize = 100;

impl Separated {
    /// Drops empty rows and notes from `records`, and refuses rows that do not fit the header.
    pub(super) fn keep_rows(
        &self,
        text: &Text,
        block: &Block,
        records: &mut Records,
    ) -> Result<()> {
        records.remarks = self.judge_line_breaks(block, records);
        self.drop_footer(block, records);
        let Records { bounds, rows, remarks, .. } = records;
        let place = |at: usize| text.place(block.offset + at as u64);
        let (mut ragged, mut repeated) = (None, None);
        let header_start = self.header.first().copied();
        rows.retain(|row| {
            let start = bounds[row.start as usize] as usize;
            let first = block.text[start];
            if Some(first) == header_start && block.text[start..].starts_with(&self.header) {
                repeated.get_or_insert(start);
            }
            if first > b'"' && Some(first) != self.dialect.separator && row.len() == self.width {
                return true;
            }
            let cells = index::cells(block.text, bounds, row);
            if cells.clone().all(<[u8]>::is_empty) {
                remarks.empty_rows += 1;
                return false;
            }
            if row.len() < self.width && footer::is_note(cells.clone()) {
                remarks.add_note(cells);
                return false;
            }
            if row.len() < self.width || !cells.skip(self.width).all(<[u8]>::is_empty) {
                ragged.get_or_insert((start, row.len()));
            }
            true
        });
        if let Some((start, found)) = ragged {
            return Err(Error::Ragged { place: place(start), found, expected: self.width });
        }
        if let Some(start) = repeated {
            return Err(Error::RepeatedHeader { place: place(start) });
        }
        for &cell in &self.spacers {
            let mut spans = rows.iter().map(|row| index::span(bounds, row.start as usize + cell));
            if let Some(span) =
                spans.find(|span| !index::bare(&block.text[span.clone()]).is_empty())
            {
                return Err(Error::Unnamed { place: place(span.start), position: cell + 1 });
            }
        }
        let is_labelled = |row| totals::label(index::cells(block.text, bounds, row)).is_some();
        remarks.ends_in_total = rows.last().map(is_labelled);
        Ok(())
    }

    fn drop_footer(&self, block: &Block, records: &mut Records) {
        let cells = |bounds, row| index::cells(block.text, bounds, row);
        let is_filled = |row| cells(&records.bounds, row).any(|cell| !cell.is_empty());
        let end = records.rows.iter().rposition(is_filled).map_or(0, |last| last + 1);
        if !block.is_last && records.rows.len() - end < LONG_GAP {
            return;
        }
        let only_words = self.width == 1 && !self.columns.iter().any(|column| column.has_numbers);
        let start = footer::start(block.text, records, self.width, only_words).unwrap_or(end);
        let end = records.rows[..start].iter().rposition(is_filled).map_or(0, |last| last + 1);
        for row in &records.rows[end..] {
            records.remarks.add_note(cells(&records.bounds, row));
        }
        records.rows.truncate(end);
    }

    /// Two stray quotes make one cell of all the lines between them, which then look like rows.
    fn judge_line_breaks(&self, block: &Block, records: &Records) -> Remarks {
        let mut remarks = Remarks::default();
        for row in records.spanning.iter().filter_map(|&row| records.rows.get(row)) {
            let Range { start, end } = *row;
            let [start, end] = [start, end].map(|cell| records.bounds[cell as usize] as usize);
            let lines = block.text[start..end - 1].split(|&byte| byte == self.dialect.newline);
            let mut lines = lines.filter(|line| !line.trim_ascii().is_empty());
            if !lines.all(|line| self.is_like_row(line)) {
                remarks.has_true_line_breaks = true;
                break;
            }
            remarks.swallowed_rows.get_or_insert(block.offset + start as u64);
        }
        remarks
    }

    fn is_like_row(&self, line: &[u8]) -> bool {
        let cells = line.split(|&byte| Some(byte) == self.dialect.separator);
        let cells: Vec<&[u8]> = cells.map(index::bare).collect();
        let fits = |cell: &[u8]| self.missing.is_cell(cell) || is_number(cell);
        let mut numeric = self.columns.iter().filter(|column| column.is_numbers);
        cells.len() == self.width && numeric.all(|column| fits(cells[column.cell]))
    }
}
