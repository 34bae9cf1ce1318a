//! The cells of one sheet, and the text that they are read as.

use std::fmt::Write;

use calamine::{Data, Dimensions, ExcelDateTime};

use super::Cell;
use crate::error::Error;
use crate::input::MAX_UNPACKED;
use crate::options::Decimal;
use crate::text::number::push_beyond_doubt;

/// The most cells in the rectangle that a sheet's data spans.
pub(super) const MAX_CELLS: usize = 100_000_000;

/// The most cells where sheets are held as the whole rectangles that they span, so that one far-off
/// cell could take gigabytes. A sound file has several `bytes` for each cell that is not empty.
pub(super) fn most_spanned(bytes: usize) -> usize {
    bytes.saturating_mul(2).clamp(1 << 21, MAX_CELLS)
}

pub(super) fn spans_too_much(file: &str, limit: usize) -> Error {
    let what = "cells between the corners of the sheets, in a file of this size";
    Error::TooLarge { place: file.into(), limit, what }
}

/// The cells of a sheet that are not empty, by row and column.
#[derive(Default)]
pub(super) struct Grid {
    pub cells: Vec<((usize, usize), Cell)>,
    pub height: usize,
    pub width: usize,
    /// Many cells may share one long text in the file.
    pub text_bytes: usize,
    /// For each column with a formula that has no saved value, the first such line.
    pub unsaved_formulas: Vec<(usize, usize)>,
}

impl Grid {
    pub fn push(&mut self, row: usize, column: usize, data: &Data) {
        let cell = match data {
            Data::Empty => return,
            Data::String(text) if text.is_empty() => return,
            Data::Int(number) => Cell::Number(*number as f64),
            Data::Float(number) => Cell::Number(*number),
            Data::DateTime(time) if time.is_duration() => Cell::Number(time.as_f64() * 86_400.0),
            Data::DateTime(time) => Cell::Text(iso_8601(time)),
            other => Cell::Text(other.to_string()),
        };
        self.push_cell(row, column, cell);
    }

    fn push_cell(&mut self, row: usize, column: usize, cell: Cell) {
        (self.height, self.width) = (self.height.max(row + 1), self.width.max(column + 1));
        self.text_bytes += if let Cell::Text(text) = &cell { text.len() } else { 0 };
        self.cells.push(((row, column), cell));
    }

    /// Gives the value of each merged range to all its rows that have cells of their own. Across
    /// columns it is not repeated, since such a range is a title. The cells must be in order.
    pub fn fill_down(&mut self, merged: &[Dimensions]) {
        let own = self.cells.len();
        let mut rows: Vec<usize> = self.cells.iter().map(|((row, _), _)| *row).collect();
        rows.dedup();
        for range in merged {
            let (top, column) = (range.start.0 as usize, range.start.1 as usize);
            let Ok(at) = self.cells[..own].binary_search_by_key(&(top, column), |cell| cell.0)
            else {
                continue;
            };
            let below = &rows[rows.partition_point(|&row| row <= top)..];
            for &row in below.iter().take_while(|&&row| row <= range.end.0 as usize) {
                if self.is_too_large() {
                    return;
                }
                self.push_cell(row, column, self.cells[at].1.clone());
            }
        }
        // What a merged range hides gives way to what it shows.
        self.cells.rotate_left(own);
        self.put_in_order();
    }

    pub fn put_in_order(&mut self) {
        self.cells.sort_by_key(|(position, _)| *position);
        self.cells.dedup_by_key(|(position, _)| *position);
    }

    pub fn is_too_large(&self) -> bool {
        self.height.saturating_mul(self.width).max(self.cells.len()) > MAX_CELLS
            || self.text_bytes > MAX_UNPACKED
    }

    pub fn is_table(&self) -> bool {
        let has_number = self.cells.iter().any(|(_, cell)| matches!(cell, Cell::Number(_)));
        self.height > 1 && (self.width > 1 || has_number)
    }

    pub fn to_csv(&self, mark: Decimal) -> Vec<u8> {
        let mut out = Vec::new();
        let mut line = 0;
        for cells in self.cells.chunk_by(|a, b| a.0.0 == b.0.0) {
            let row = cells[0].0.0;
            out.resize(out.len() + row - std::mem::replace(&mut line, row), b'\n');
            let mut tabs = 0;
            for ((_, column), cell) in cells {
                out.resize(out.len() + column - std::mem::replace(&mut tabs, *column), b'\t');
                push_cell(cell, mark, &mut out);
            }
            out.resize(out.len() + self.width - 1 - tabs, b'\t');
        }
        out
    }
}

fn push_cell(cell: &Cell, mark: Decimal, out: &mut Vec<u8>) {
    match cell {
        Cell::Empty => {}
        Cell::Number(number) => {
            let start = out.len();
            push_beyond_doubt(*number, out);
            out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|b| *b = mark.byte());
        }
        // A sheet has no quotes that could make a code of it.
        Cell::Text(text) if text.trim() == "NA" => out.extend(b"NA"),
        // Line breaks become spaces, so that a line's number is its row's.
        Cell::Text(text) => {
            let text = text.replace('"', "\"\"").replace(['\n', '\r', '\0'], " ");
            out.extend([b"\"", text.as_bytes(), b"\""].concat());
        }
    }
}

fn iso_8601(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    let mut text = String::new();
    let has_date = time.as_f64() >= 1.0;
    if has_date {
        let _ = write!(text, "{year:04}-{month:02}-{day:02}");
    }
    if !has_date || (hour, minute, second) != (0, 0, 0) {
        let _ =
            write!(text, "{}{hour:02}:{minute:02}:{second:02}", if has_date { "T" } else { "" });
    }
    text
}
