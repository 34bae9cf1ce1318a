//! CSV and its relatives.
//!
//! A column whose first rows are numbers is parsed as numbers straight away. Any other column, and
//! one that turns out not to be numbers after all, is read as coded text, and its type is then
//! decided from its distinct values.

mod footer;
mod format;
mod header;
mod index;
mod marks;
mod opening;
mod rows;
mod spelling;
mod totals;
mod typing;

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;

use arrow_array::ArrayRef;
use stat_types::Progress;

pub(crate) use self::footer::starts_note;
use self::format::Separated;
use self::marks::Marks;
use crate::column::number_array;
use crate::error::{Error, Result, Shown};
use crate::options::Decimal;
use crate::pipeline::map_jobs;
use crate::table::{Columns, Heading, RowSink, Table};
use crate::text::{Cells, Plan, Scanner};

pub(crate) struct Delimited {
    scanner: Scanner<Separated>,
    headings: Vec<Heading>,
    stated_mark: Option<Decimal>,
    /// What the first rows say of the decimal mark.
    file_marks: Marks,
    /// A program that quotes the names writes no stray quotes.
    quotes_names: bool,
    /// Whether even the `NA` among numbers is in quotes, so that quotes say nothing.
    quotes_missing: bool,
    /// Whether the first row is called a total; `None` if all the first rows are.
    starts_with_total: Option<bool>,
    /// Remarks on what stands before the first row.
    pub notes: Vec<String>,
    /// Remarks on the rows, once they have all been seen.
    row_notes: OnceLock<Vec<String>>,
    /// A remark on a last row that may be a total.
    sum_note: OnceLock<String>,
    column_notes: Vec<OnceLock<String>>,
    /// From a workbook: the positions in a row and the lines of formulas that have no value.
    pub unsaved_formulas: Vec<(usize, usize)>,
}

impl Delimited {
    fn finish(&self, column: usize, cells: Cells, progress: &Progress) -> Result<ArrayRef> {
        progress.check()?;
        match cells {
            Cells::Numbers(values, found) => {
                Ok(number_array(values, found.all_whole, found.any_missing))
            }
            Cells::Text(codes, raw) => self.decide_type(column, codes, raw, progress),
            Cells::NotNumbers => Err(Error::damaged(self.file(), "it changed while being read")),
        }
    }

    fn check_formulas(&self, columns: &[usize]) -> Result<()> {
        for column in columns.iter().map(|&column| &self.scanner.format.columns[column]) {
            if let Some((_, line)) = self.unsaved_formulas.iter().find(|own| own.0 == column.cell) {
                let place = format!("{}, line {line}", self.file());
                return Err(Error::UnsavedFormula { place, column: column.name.clone() });
            }
        }
        Ok(())
    }

    /// Refuses rows that are no cases, and notes what was left out. A pass must have seen them all.
    fn check_rows(&self, progress: &Progress) -> Result<()> {
        let (None, Some(remarks)) = (self.row_notes.get(), self.scanner.remarks.get()) else {
            return Ok(());
        };
        let (format, text, file) = (&self.scanner.format, &self.scanner.text, self.file());
        let mut notes = Vec::new();
        if let Some(offset) = remarks.swallowed_rows
            && !(remarks.has_true_line_breaks || self.quotes_names)
        {
            // Any lines of prose look like rows of words, unless it takes tabs to part those.
            let place = text.place(offset);
            if format.dialect.separator == Some(b'\t')
                || format.columns.iter().any(|c| c.is_numbers)
            {
                return Err(Error::StrayQuote { place });
            }
            notes.push(format!("{place} opens a quote that makes one cell of several lines"));
        }
        if self
            .starts_with_total
            .is_some_and(|starts| starts || remarks.ends_in_total == Some(true))
        {
            notes.extend(self.check_totals(progress)?);
        }
        if remarks.empty_rows > 0 {
            notes.push(format!("{file}: skipped {}", counted(remarks.empty_rows, "empty row")));
        }
        if remarks.notes > 0 {
            let (lines, first) =
                (counted(remarks.notes, "line"), text.decoder.show(&remarks.first_note));
            notes.push(format!("{file}: skipped {lines} of notes, from {}", Shown(&first)));
        }
        let _ = self.row_notes.set(notes);
        Ok(())
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Table for Delimited {
    fn file(&self) -> &str {
        self.scanner.text.file()
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        self.check_formulas(columns)?;
        let as_text = |column: usize| self.scanner.format.columns[column].starts_as_text;
        let plans = columns.iter().map(|&column| Plan { column, as_text: as_text(column) });
        let (rows, mut cells) = self.scanner.collect(&plans.collect::<Vec<_>>(), progress)?;
        self.check_rows(progress)?;
        let needs_text = |cells: &Cells, column: usize| {
            let shapes = self.scanner.format.columns[column].shapes.as_ref();
            matches!(cells, Cells::NotNumbers)
                || !as_text(column)
                    && shapes.is_some_and(|all| spelling::may_have_twins(all.load(Relaxed)))
        };
        let failed =
            cells.iter_mut().zip(columns).filter(|(cells, column)| needs_text(cells, **column));
        let (failed, plans): (Vec<_>, Vec<_>) =
            failed.map(|(cells, &column)| (cells, Plan { column, as_text: true })).unzip();
        if !plans.is_empty() {
            let (_, as_text) = self.scanner.collect(&plans, progress)?;
            failed.into_iter().zip(as_text).for_each(|(cells, text)| *cells = text);
        }
        for cells in &cells {
            if let Cells::Text(_, raw) = cells {
                self.scanner.text.decoder.learn(raw.texts());
            }
        }
        let jobs = columns.iter().copied().zip(cells).collect();
        let arrays =
            map_jobs(jobs, rows * columns.len(), |(c, cells)| self.finish(c, cells, progress));
        let arrays: Vec<ArrayRef> = arrays.into_iter().collect::<Result<_>>()?;
        if let Some(position) = arrays.iter().position(|array| totals::ends_in_sum(array)) {
            self.check_unlabelled_total(columns[position], progress)?;
        }
        Ok(Columns { rows, arrays })
    }

    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        self.check_formulas(columns)?;
        self.scanner.stream(columns, wanted, progress, sink)
    }

    fn expect_stream(&self, columns: &[usize]) {
        self.scanner.expect_stream(columns);
    }

    fn is_columnar(&self) -> bool {
        false
    }

    fn place(&self, row: usize) -> String {
        self.scanner.place(row)
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        let of_columns = columns.iter().filter_map(|&column| self.column_notes[column].get());
        let of_rows = self.row_notes.get().into_iter().flatten().chain(self.sum_note.get());
        self.notes.iter().chain(of_rows).chain(of_columns).cloned().collect()
    }
}
