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
mod typing;

use std::sync::Mutex;

use arrow_array::ArrayRef;
use arrow_schema::Metadata;
use stat_types::Progress;

use self::format::{Column, Separated};
use self::header::{Sample, has_cell};
use self::marks::{Evidence, Marks};
use crate::column::number_array;
use crate::error::{Error, Result};
use crate::input::Input;
use crate::missing::Missing;
use crate::names::make_distinct;
use crate::options::{Decimal, ReadOptions};
use crate::pipeline::map_jobs;
use crate::table::{Columns, Heading, MAX_COLUMNS, RowSink, Table};
use crate::text::{Cells, Plan, Scanner, Text};

pub(crate) struct Delimited {
    scanner: Scanner<Separated>,
    headings: Vec<Heading>,
    stated_mark: Option<Decimal>,
    /// What the first rows say of the decimal mark.
    file_marks: Marks,
}

impl Delimited {
    pub fn open(input: Input, options: &ReadOptions) -> Result<Self> {
        if let Some(separator @ (0 | b'"' | b'\n' | b'\r' | 0x80..)) = options.separator {
            return Err(Error::BadSeparator { separator });
        }
        let (mut text, head) = Text::open(input, options)?;
        let missing = Missing::new(options);
        let sample = Sample::sniff(&head, text.newline, options.separator);
        let place = |offset: usize| text.place(text.start + offset as u64);
        let Some((header, rows)) = sample.rows[sample.header(&missing)..].split_first() else {
            return Err(match sample.open_quote {
                Some(offset) => Error::UnclosedQuote { place: place(offset) },
                None => Error::Empty { file: text.file().into() },
            });
        };
        if header.cells.len() > MAX_COLUMNS {
            let place = place(header.start);
            return Err(Error::TooLarge { place, limit: MAX_COLUMNS, what: "columns" });
        }
        if header.is_headless_data() {
            return Err(Error::NoHeader { place: place(header.start) });
        }
        let cells_of = |cell| rows.iter().filter_map(move |row| row.cells.get(cell).copied());
        let is_used =
            |&cell: &usize| has_cell(header, cell) || rows.iter().any(|r| has_cell(r, cell));
        let used: Vec<usize> = (0..header.cells.len()).filter(is_used).collect();
        let evidence: Vec<_> = used.iter().map(|&c| Evidence::of(cells_of(c), &missing)).collect();
        // A lone column with a point in every number is taken to be a program's CSV.
        let has_point = |cell: &[u8]| cell.contains(&b'.') || missing.is_cell(cell);
        let custom = sample.dialect.separator.or(cells_of(0).all(has_point).then_some(b','));
        let file_marks = Marks::of_file(&evidence, custom);
        let column = |(&cell, evidence): (&usize, &Evidence)| {
            let name = text.decoder.decode(header.raw[cell], || place(header.start))?;
            let name = match index::unescape(&name) {
                name if name.is_empty() => format!("column_{}", cell + 1),
                name => name.into(),
            };
            let marks = options.decimal.or(evidence.mark()).map_or(file_marks, Marks::certain);
            let mut raw = rows.iter().filter_map(|row| row.raw.get(cell));
            let starts_quoted = raw.any(|cell| cell.starts_with(b"\""));
            Ok(Column { name, cell, marks, starts_as_text: !evidence.is_numbers(), starts_quoted })
        };
        let mut columns = used.iter().zip(&evidence).map(column).collect::<Result<Vec<_>>>()?;
        make_distinct(columns.iter_mut().map(|column| &mut column.name));
        let heading = |column: &Column| Heading {
            name: column.name.clone(),
            stored_as: None,
            metadata: Metadata::default(),
        };
        let headings = columns.iter().map(heading).collect();
        let width = used.last().map_or(0, |last| last + 1);
        let spacers = (0..width).filter(|cell| used.binary_search(cell).is_err()).collect();
        text.start += header.end as u64;
        let scanner = Scanner::new(
            text,
            Separated {
                dialect: sample.dialect,
                width,
                spacers,
                columns,
                missing,
                last_row: Mutex::default(),
            },
        );
        Ok(Self { scanner, headings, stated_mark: options.decimal, file_marks })
    }

    fn finish(&self, column: usize, cells: Cells) -> Result<ArrayRef> {
        match cells {
            Cells::Numbers(values, found) => {
                Ok(number_array(values, found.all_whole, found.any_missing))
            }
            Cells::Text(codes, raw) => self.decide_type(column, codes, raw),
            Cells::NotNumbers => Err(Error::damaged(self.file(), "it changed while being read")),
        }
    }
}

impl Table for Delimited {
    fn file(&self) -> &str {
        self.scanner.text.file()
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        let as_text = |column: usize| self.scanner.format.columns[column].starts_as_text;
        let plans = columns.iter().map(|&column| Plan { column, as_text: as_text(column) });
        let (rows, mut cells) = self.scanner.collect(&plans.collect::<Vec<_>>(), progress)?;
        self.refuse_totals(rows, progress)?;
        let failed = cells.iter_mut().zip(columns).filter(|(c, _)| matches!(c, Cells::NotNumbers));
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
        let arrays = map_jobs(jobs, rows * columns.len(), |(c, cells)| self.finish(c, cells));
        Ok(Columns { rows, arrays: arrays.into_iter().collect::<Result<_>>()? })
    }

    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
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
}
