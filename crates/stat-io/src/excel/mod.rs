//! Excel and OpenDocument workbooks.
//!
//! A sheet is written out as CSV, one line to a row, and read as such. Titles, empty rows, codes
//! and numbers typed as text thereby follow the same rules in both.

mod grid;
mod ods;
mod workbook;

use std::fmt;

use stat_types::Progress;

use self::grid::{Grid, most_spanned, spans_too_much};
use self::workbook::Workbook;
use crate::delimited::Delimited;
use crate::error::{Error, Listed, Result, Shown};
use crate::input::{Input, MAX_UNPACKED, Store, too_large_unpacked};
use crate::options::{Decimal, ReadOptions};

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
#[non_exhaustive]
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
    /// If the bytes are not a whole workbook, or its sheets span more than two million cells and two
    /// for each byte.
    pub fn read_all(file: &str, bytes: Vec<u8>) -> Result<Vec<Self>> {
        let (limit, mut spanned) = (most_spanned(bytes.len()), 0);
        let mut workbook = Workbook::open(file, bytes.into(), Progress::NONE)?;
        let names = workbook.names();
        let sheet = |name: String| {
            let Grid { cells, height, width, .. } = workbook.grid(&name)?;
            spanned += height * width;
            if spanned > limit {
                return Err(spans_too_much(file, limit));
            }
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
    let mut workbook = Workbook::open(&file, bytes, &options.progress)?;
    let mut filled = Vec::new();
    for name in workbook.candidates(options.sheet.as_deref())? {
        let grid = workbook.grid(&name)?;
        filled.extend((!grid.cells.is_empty()).then_some((name, grid)));
    }
    let candidates: Vec<String> = filled.iter().map(|(name, _)| name.clone()).collect();
    // A sheet of notes beside the table is no rival to it.
    if filled.iter().any(|(_, grid)| grid.is_table()) {
        filled.retain(|(_, grid)| grid.is_table());
    }
    if filled.len() > 1 {
        let sheets = filled.into_iter().map(|(name, _)| name).collect();
        return Err(Error::SeveralSheets { file, sheets });
    }
    let Some((name, mut grid)) = filled.pop() else { return Err(Error::Empty { file }) };
    workbook.fill_merged(&name, &mut grid)?;
    let mut others = [candidates, workbook.hidden()].concat();
    others.retain(|other| *other != name && options.sheet.is_none());
    let note = format!("{file}: read the sheet {}, and left out {}", Shown(&name), Listed(&others));

    let text = grid.to_csv(options.decimal.unwrap_or(Decimal::Point));
    let options =
        ReadOptions { separator: Some(b'\t'), encoding: Some("utf-8".into()), ..options.clone() };
    let mut table = Delimited::open(Input::plain(file, Store::Memory(text.into())), &options)?;
    table.notes.extend((!others.is_empty()).then_some(note));
    table.unsaved_formulas = grid.unsaved_formulas;
    Ok(table)
}
