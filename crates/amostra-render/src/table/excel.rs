//! A page as a workbook. Numbers keep every digit, and a format rounds them.

use rust_xlsxwriter::{Format, FormatAlign, FormatBorder, Workbook, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::cell::{Cell, Form, LEAST_P, Number};
use super::grid::{Grid, Printed};
use super::page::Page;
use crate::{Error, Locale};

const MOST_COLUMNS: usize = 16_384;
/// In characters. Longer headings wrap.
const WIDEST: usize = 60;
const WIDEST_HEADING: usize = 18;

pub fn workbook(page: &Page) -> Result<Vec<u8>, Error> {
    let too_wide = |grid: &Grid| grid.columns.iter().map(span).sum::<usize>() > MOST_COLUMNS;
    let made = match page.table.iter().chain(&page.annexes).any(too_wide) {
        true => Err(XlsxError::RowColumnLimitError),
        false => fill(page),
    };
    made.map_err(|error| Error::Workbook(error.to_string()))
}

fn fill(page: &Page) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_screen_gridlines(false);
    sheet.set_print_fit_to_pages(1, 0);
    let mut writer = Writer { sheet, locale: page.locale, row: 0, widths: Vec::new() };
    if !page.title().is_empty() {
        writer.line(page.title(), &Format::new().set_bold().set_font_size(12))?;
        writer.row += 1;
    }
    for (grid, lines) in page.sections(false) {
        if let Some(grid) = grid {
            writer.table(grid)?;
        }
        // Readers of sheets take an empty row for the end of the table.
        writer.row += 1;
        for line in lines {
            writer.line(&line, &Format::new().set_font_size(9))?;
        }
        writer.row += 1;
    }
    for (column, width) in (0..).zip(writer.widths) {
        writer.sheet.set_column_width(column, width.min(WIDEST) as f64 + 2.5)?;
    }
    workbook.save_to_buffer()
}

struct Writer<'a> {
    sheet: &'a mut Worksheet,
    locale: Locale,
    /// The next free row.
    row: u32,
    /// Of each column, in characters.
    widths: Vec<usize>,
}

/// How many columns of the sheet a column takes: errors have one of their own.
fn span(column: &Printed) -> usize {
    1 + usize::from(column.cells.iter().any(|cell| matches!(cell, Cell::Estimate(_, Some(_)))))
}

impl Writer<'_> {
    fn line(&mut self, text: &str, format: &Format) -> Result<(), XlsxError> {
        self.sheet.write_string_with_format(self.row, 0, text, format)?;
        self.row += 1;
        Ok(())
    }

    fn widen(&mut self, column: u16, width: usize) {
        let column = usize::from(column);
        self.widths.resize(self.widths.len().max(column + 1), 0);
        self.widths[column] = self.widths[column].max(width);
    }

    fn table(&mut self, grid: &Grid) -> Result<(), XlsxError> {
        let (top, mut at) = (self.row, 0);
        let error = self.locale.heading("std_error").unwrap_or_default();
        let mut lines = 1;
        for column in &grid.columns {
            let side = if column.on_the_left { FormatAlign::Left } else { FormatAlign::Right };
            let head = Format::new().set_bold().set_text_wrap().set_align(side);
            let head =
                head.set_border_top(FormatBorder::Thin).set_border_bottom(FormatBorder::Thin);
            let headings = [column.heading.clone(), format!("{} ({error})", column.heading)];
            for (part, heading) in headings.iter().enumerate().take(span(column)) {
                for (row, cell) in (top + 1..).zip(&column.cells) {
                    let is_last = row == top + grid.height() as u32;
                    let edge = if is_last { FormatBorder::Thin } else { FormatBorder::None };
                    let format = Format::new().set_align(side).set_border_bottom(edge);
                    self.cell(row, at, &part_of(cell, part), format)?;
                }
                self.sheet.write_string_with_format(top, at, heading, &head)?;
                self.widen(at, heading.width().min(WIDEST_HEADING));
                lines = lines.max(heading.width().div_ceil(WIDEST_HEADING - 2));
                at += 1;
            }
        }
        self.sheet.set_row_height(top, 15.0 * lines.min(10) as f64)?;
        self.row = top + 1 + grid.height() as u32;
        Ok(())
    }

    fn cell(&mut self, row: u32, at: u16, cell: &Cell, format: Format) -> Result<(), XlsxError> {
        self.widen(at, cell.text(self.locale).width() + usize::from(cell.is_marked()));
        match cell {
            Cell::Number(number) if number.value.is_finite() => {
                let format = format.set_num_format(pattern(number));
                self.sheet.write_number_with_format(row, at, number.value, &format)
            }
            Cell::Blank | Cell::Missing => self.sheet.write_blank(row, at, &format),
            Cell::Text(text) => self.sheet.write_string_with_format(row, at, text, &format),
            _ => self.sheet.write_string_with_format(row, at, cell.text(self.locale), &format),
        }
        .map(drop)
    }
}

/// The estimate of a cell as part 0, and its error as part 1.
fn part_of(cell: &Cell, part: usize) -> Cell {
    match (cell, part) {
        (Cell::Estimate(number, _), 0) | (Cell::Estimate(_, Some(number)), _) => {
            Cell::Number(*number)
        }
        (_, 0) => cell.clone(),
        _ => Cell::Missing,
    }
}

/// A number format. The spreadsheet shows it with the marks of its own language.
fn pattern(number: &Number) -> String {
    let fixed = |decimals: usize| {
        let whole = if number.has_thousands { "#,##0" } else { "0" };
        format!("{whole}{}{}", if decimals > 0 { "." } else { "" }, "0".repeat(decimals))
    };
    let pattern = match number.form {
        Form::Fixed(decimals) => fixed(decimals),
        Form::Percent(decimals) => fixed(decimals) + "%",
        Form::Digits(_) => "General".to_owned(),
        Form::PValue if number.value < LEAST_P => "0.0E+00".to_owned(),
        Form::PValue => fixed(4),
    };
    pattern + if number.is_marked { "\"*\"" } else { "" }
}
