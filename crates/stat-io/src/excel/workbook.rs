//! A workbook in any of the formats that calamine decodes.

use std::collections::BTreeMap;
use std::io::Cursor;

use bytes::Bytes;
use calamine::{
    DataRef, Ods, OdsError, Reader, SheetVisible, Sheets, Xls, XlsError, XlsOptions, Xlsb, Xlsx,
    XlsxError,
};
use stat_types::Progress;

use super::grid::{Grid, MAX_CELLS, most_spanned, spans_too_much};
use super::ods::{self, Outline};
use crate::error::{Error, Result};
use crate::input::{Archive, MAX_UNPACKED, OLD_WORKBOOK, Store, too_large_unpacked};

type Book = Sheets<Cursor<Bytes>>;

pub(super) struct Workbook<'a> {
    file: &'a str,
    progress: &'a Progress,
    sheets: Book,
    /// `None` for an `.xls`.
    archive: Option<Archive>,
    /// Looking for merged cells takes another pass over the sheet.
    may_have_merges: bool,
    /// Those of an OpenDocument workbook's sheets.
    outlines: Vec<Outline>,
}

impl<'a> Workbook<'a> {
    pub fn open(file: &'a str, bytes: Bytes, progress: &'a Progress) -> Result<Self> {
        if bytes.starts_with(OLD_WORKBOOK) {
            let sheets = open_old(file, bytes)?;
            return Ok(Self {
                file,
                progress,
                sheets,
                archive: None,
                may_have_merges: true,
                outlines: Vec::new(),
            });
        }
        let archive = Archive::of(file.into(), &Store::Memory(bytes.clone()))?;
        let has_member = |end: &str| archive.names().iter().any(|name| name.ends_with(end));
        let (is_open_document, is_binary) =
            (has_member("META-INF/manifest.xml"), has_member("workbook.bin"));
        let may_have_merges =
            archive.check_workbook(b"mergeCell", progress)? || is_binary || is_open_document;
        let (bytes, mut outlines) = (Cursor::new(bytes), Vec::new());
        let sheets = if is_open_document {
            outlines = checked_outlines(file, &archive.read("content.xml")?)?;
            match Error::guard(file, || Ok::<_, Error>(Ods::new(bytes)))? {
                Err(OdsError::Password) => return Err(Error::Password { file: file.into() }),
                opened => Sheets::Ods(opened.map_err(|cause| Error::damaged(file, cause))?),
            }
        } else if is_binary {
            Sheets::Xlsb(Error::guard(file, || Xlsb::new(bytes))?)
        } else {
            Sheets::Xlsx(Error::guard(file, || Xlsx::new(bytes))?)
        };
        Ok(Self { file, progress, sheets, archive: Some(archive), may_have_merges, outlines })
    }

    pub fn names(&self) -> Vec<String> {
        self.sheets.sheet_names()
    }

    pub fn hidden(&self) -> Vec<String> {
        let hidden = self
            .sheets
            .sheets_metadata()
            .iter()
            .filter(|sheet| sheet.visible != SheetVisible::Visible);
        hidden.map(|sheet| sheet.name.clone()).collect()
    }

    pub fn candidates(&self, asked: Option<&str>) -> Result<Vec<String>> {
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

    pub fn grid(&mut self, name: &str) -> Result<Grid> {
        let mut grid = Grid::default();
        let goes_on = |grid: &Grid| !grid.is_too_large() && self.progress.check().is_ok();
        // For each column of formulas, its first line and whether they have all given zero.
        let (mut zeros, mut unsaved) = (BTreeMap::new(), BTreeMap::new());
        // Cell by cell where the format allows, so that one far-off cell costs no memory.
        Error::guard(self.file, || {
            match &mut self.sheets {
                Sheets::Xlsx(workbook) => {
                    let mut cells = workbook.worksheet_cells_reader(name)?;
                    while let Some(cell) =
                        cells.next_cell_with_formula_metadata()?.filter(|_| goes_on(&grid))
                    {
                        let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
                        if cell.formula.is_some() && cell.value == DataRef::Empty {
                            unsaved.entry(column).or_insert(row + 1);
                        } else if cell.formula.is_some() {
                            zeros.entry(column).or_insert((row + 1, true)).1 &=
                                cell.value == DataRef::Float(0.0);
                        }
                        grid.push(row, column, &cell.value.into());
                    }
                }
                Sheets::Xlsb(workbook) => {
                    let mut cells = workbook.worksheet_cells_reader(name)?;
                    while let Some(cell) = cells.next_cell()?.filter(|_| goes_on(&grid)) {
                        let (row, column) = cell.get_position();
                        grid.push(row as usize, column as usize, &cell.get_value().clone().into());
                    }
                }
                other => {
                    let range = other.worksheet_range(name)?;
                    let (top, left) = range.start().unwrap_or_default();
                    for (row, column, data) in range.used_cells() {
                        grid.push(top as usize + row, left as usize + column, data);
                    }
                }
            }
            Ok::<_, calamine::Error>(())
        })?;
        self.check(&grid)?;
        zeros.retain(|_, (_, are_zeros)| *are_zeros);
        if !zeros.is_empty() && self.awaits_calculation() {
            unsaved.extend(zeros.into_iter().map(|(column, (line, _))| (column, line)));
        }
        grid.unsaved_formulas = unsaved.into_iter().collect();
        grid.put_in_order();
        Ok(grid)
    }

    /// Libraries that write formulas save a zero for each, and ask the spreadsheet to compute them.
    fn awaits_calculation(&self) -> bool {
        let settings =
            self.archive.as_ref().and_then(|archive| archive.read("xl/workbook.xml").ok());
        settings.is_some_and(|xml| memchr::memmem::find(&xml, b"fullCalcOnLoad=\"1\"").is_some())
    }

    pub fn fill_merged(&mut self, name: &str, grid: &mut Grid) -> Result<()> {
        if !self.may_have_merges {
            return Ok(());
        }
        let (file, position) = (self.file, self.names().iter().position(|own| own == name));
        let merged = match &mut self.sheets {
            Sheets::Xls(book) => Error::guard(file, || book.merge_cells_by_sheet_name(name))?,
            Sheets::Xlsx(book) => Error::guard(file, || book.merge_cells_by_sheet_name(name))?,
            Sheets::Xlsb(book) => Error::guard(file, || book.merge_cells_by_sheet_name(name))?,
            Sheets::Ods(_) => {
                let outline = position.and_then(|position| self.outlines.get(position));
                outline.map(|outline| outline.merged.clone()).unwrap_or_default()
            }
        };
        grid.fill_down(&merged);
        self.check(grid)
    }

    fn check(&self, grid: &Grid) -> Result<()> {
        self.progress.check()?;
        if grid.text_bytes > MAX_UNPACKED {
            return Err(too_large_unpacked(self.file));
        }
        if grid.is_too_large() {
            let what = "cells in a sheet";
            return Err(Error::TooLarge { place: self.file.into(), limit: MAX_CELLS, what });
        }
        Ok(())
    }
}

/// Refuses an OpenDocument workbook that its repeats or a far-off cell would blow up.
fn checked_outlines(file: &str, content: &[u8]) -> Result<Vec<Outline>> {
    /// The bytes of text that count as one more cell.
    const CELL_BYTES: usize = 64;
    let (outlines, limit) = (ods::outlines(content), most_spanned(content.len()));
    let cells =
        |own: &Outline| own.height.saturating_mul(own.width).max(own.text_bytes / CELL_BYTES);
    if outlines.iter().map(cells).fold(0, usize::saturating_add) > limit {
        return Err(spans_too_much(file, limit));
    }
    Ok(outlines)
}

fn open_old(file: &str, bytes: Bytes) -> Result<Book> {
    let mut options = XlsOptions::default();
    options.max_cells = most_spanned(bytes.len());
    let reader = || Cursor::new(bytes.clone());
    let open = || match Xls::new_with_options(reader(), options) {
        Ok(book) => Ok(Ok(Sheets::Xls(book))),
        Err(XlsError::CellLimitExceeded { max, .. }) => Ok(Err(spans_too_much(file, max))),
        Err(XlsError::Password) => Ok(Err(Error::Password { file: file.into() })),
        Err(_) if matches!(Xlsx::new(reader()), Err(XlsxError::Password)) => {
            Ok(Err(Error::Password { file: file.into() }))
        }
        Err(cause) => Err(cause),
    };
    Error::guard(file, open)?
}
