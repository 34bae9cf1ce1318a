//! Excel and OpenDocument workbooks.
//!
//! A sheet is written out as CSV, one line to a row, and read as such. Titles, empty rows, codes
//! and numbers typed as text thereby follow the same rules in both.

use std::fmt::{self, Write};
use std::io::Cursor;

use bytes::Bytes;
use calamine::{Data, DataRef, ExcelDateTime, Reader, SheetVisible, Sheets};

use crate::column::push_float;
use crate::delimited::Delimited;
use crate::error::{Error, Result};
use crate::input::{Input, MAX_UNPACKED, Store, too_large_unpacked};
use crate::options::{Decimal, ReadOptions};
use crate::text::number;

/// The most cells in the rectangle that a sheet's data spans.
const MAX_CELLS: usize = 100_000_000;

/// The cells of a sheet as they stand, for sheets that are not plain tables.
#[derive(Debug, Clone, PartialEq)]
pub struct Sheet {
    /// The name on its tab.
    pub name: String,
    /// Its rows from the first, each from column A and all of one length.
    pub rows: Vec<Vec<Cell>>,
}

/// One cell of a [`Sheet`]. Dates, truth values and errors such as `#N/A` are text.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// Nothing.
    Empty,
    /// A number.
    Number(f64),
    /// Text.
    Text(String),
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl Sheet {
    /// Every sheet of the workbook in `bytes`. Messages call it `file`.
    ///
    /// # Errors
    /// If the bytes are not a whole workbook, or a sheet spans more than 100 million cells.
    pub fn read_all(file: &str, bytes: Vec<u8>) -> Result<Vec<Self>> {
        let mut workbook = Workbook::open(file, bytes.into())?;
        let names = workbook.sheets.sheet_names();
        let sheet = |name: String| {
            let Grid { cells, height, width, .. } = workbook.grid(&name)?;
            let mut rows = vec![vec![Cell::Empty; width]; height];
            cells.into_iter().for_each(|((row, column), cell)| rows[row][column] = cell);
            Ok(Self { name, rows })
        };
        names.into_iter().map(sheet).collect()
    }
}

/// The table in the chosen sheet, or in the only visible one that is not empty.
pub(crate) fn open(file: String, store: &Store, options: &ReadOptions) -> Result<Delimited> {
    if store.size() > MAX_UNPACKED as u64 {
        return Err(too_large_unpacked(&file));
    }
    let bytes = store.bytes(0, store.size() as usize).map_err(|e| Error::damaged(&file, e))?;
    let mut workbook = Workbook::open(&file, bytes)?;
    let mut filled = Vec::new();
    for name in workbook.candidates(options.sheet.as_deref())? {
        let grid = workbook.grid(&name)?;
        filled.extend((!grid.cells.is_empty()).then_some((name, grid)));
    }
    // A sheet of notes beside the table is no rival to it.
    if filled.iter().any(|(_, grid)| grid.is_table()) {
        filled.retain(|(_, grid)| grid.is_table());
    }
    if filled.len() > 1 {
        let sheets = filled.into_iter().map(|(name, _)| name).collect();
        return Err(Error::SeveralSheets { file, sheets });
    }
    let Some((_, grid)) = filled.pop() else { return Err(Error::Empty { file }) };
    let text = grid.to_csv(options.decimal.unwrap_or(Decimal::Point));
    let options =
        ReadOptions { separator: Some(b'\t'), encoding: Some("utf-8".into()), ..options.clone() };
    Delimited::open(Input::plain(file, Store::Memory(text.into())), &options)
}

struct Workbook<'a> {
    file: &'a str,
    sheets: Sheets<Cursor<Bytes>>,
}

impl<'a> Workbook<'a> {
    fn open(file: &'a str, bytes: Bytes) -> Result<Self> {
        let open = || calamine::open_workbook_auto_from_rs(Cursor::new(bytes));
        Ok(Self { file, sheets: Error::guard(file, open)? })
    }

    fn candidates(&self, asked: Option<&str>) -> Result<Vec<String>> {
        let all = self.sheets.sheets_metadata();
        let Some(asked) = asked else {
            let visible = all.iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
            let tables = visible.filter(|sheet| sheet.typ == calamine::SheetType::WorkSheet);
            return Ok(tables.map(|sheet| sheet.name.clone()).collect());
        };
        let by_name = all.iter().find(|sheet| sheet.name.to_lowercase() == asked.to_lowercase());
        let by_number = || all.get(asked.parse::<usize>().ok()?.checked_sub(1)?);
        let sheet = by_name.or_else(by_number).ok_or_else(|| Error::UnknownSheet {
            file: self.file.into(),
            sheet: asked.into(),
            sheets: self.sheets.sheet_names(),
        })?;
        Ok(vec![sheet.name.clone()])
    }

    fn grid(&mut self, name: &str) -> Result<Grid> {
        let mut grid = Grid::default();
        Error::guard(self.file, || {
            // Cell by cell where the format allows, so that one far-off cell costs no memory.
            if let Sheets::Xlsx(workbook) = &mut self.sheets {
                let mut cells = workbook.worksheet_cells_reader(name)?;
                while let Some(cell) = cells.next_cell()?.filter(|_| !grid.is_too_large()) {
                    let (row, column) = cell.get_position();
                    grid.push(
                        row as usize,
                        column as usize,
                        &DataRef::clone(cell.get_value()).into(),
                    );
                }
                return Ok(());
            }
            let range = self.sheets.worksheet_range(name)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                grid.push(top as usize + row, left as usize + column, data);
            }
            Ok::<_, calamine::Error>(())
        })?;
        if grid.text_bytes > MAX_UNPACKED {
            return Err(too_large_unpacked(self.file));
        }
        if grid.is_too_large() {
            let what = "cells in a sheet";
            return Err(Error::TooLarge { place: self.file.into(), limit: MAX_CELLS, what });
        }
        grid.cells.sort_by_key(|(position, _)| *position);
        Ok(grid)
    }
}

/// The cells of a sheet that are not empty, by row and column.
#[derive(Default)]
struct Grid {
    cells: Vec<((usize, usize), Cell)>,
    height: usize,
    width: usize,
    /// Many cells may share one long text in the file.
    text_bytes: usize,
}

impl Grid {
    fn push(&mut self, row: usize, column: usize, data: &Data) {
        let cell = match data {
            Data::Empty => return,
            Data::String(text) if text.is_empty() => return,
            Data::Int(number) => Cell::Number(*number as f64),
            Data::Float(number) => Cell::Number(*number),
            Data::DateTime(time) if time.is_duration() => Cell::Number(time.as_f64() * 86_400.0),
            Data::DateTime(time) => Cell::Text(iso_8601(time)),
            other => Cell::Text(other.to_string()),
        };
        (self.height, self.width) = (self.height.max(row + 1), self.width.max(column + 1));
        self.text_bytes += if let Cell::Text(text) = &cell { text.len() } else { 0 };
        self.cells.push(((row, column), cell));
    }

    fn is_too_large(&self) -> bool {
        self.height.saturating_mul(self.width).max(self.cells.len()) > MAX_CELLS
            || self.text_bytes > MAX_UNPACKED
    }

    fn is_table(&self) -> bool {
        let has_number = self.cells.iter().any(|(_, cell)| matches!(cell, Cell::Number(_)));
        self.height > 1 && (self.width > 1 || has_number)
    }

    fn to_csv(&self, mark: Decimal) -> Vec<u8> {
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
            push_float(*number, out);
            if number::doubtful_mark(&out[start..]).is_some() {
                out.push(b'0');
            }
            out[start..].iter_mut().filter(|byte| **byte == b'.').for_each(|b| *b = mark.byte());
        }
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
