//! What the first lines of a file say of its columns.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU8;

use arrow_schema::Metadata;

use super::format::{Column, Separated};
use super::header::{self, Row, Sample, has_cell};
use super::marks::{Evidence, Marks};
use super::{Delimited, counted, index, spelling, totals};
use crate::column::text_type;
use crate::error::{Error, Result, Shown};
use crate::input::Input;
use crate::missing::Missing;
use crate::names::make_distinct;
use crate::options::ReadOptions;
use crate::table::{Heading, MAX_COLUMNS};
use crate::text::number::is_number;
use crate::text::{Scanner, Text};

impl Delimited {
    pub fn open(input: Input, options: &ReadOptions) -> Result<Self> {
        if let Some(separator @ (0 | b'"' | b'\n' | b'\r' | 0x80..)) = options.separator {
            return Err(Error::BadSeparator { separator });
        }
        let (mut text, mut head) = Text::open(input, options)?;
        if let Some(line) = options.header_line {
            let start = line_start(&head, text.newline, line);
            let start =
                start.ok_or_else(|| Error::NoSuchLine { file: text.file().into(), line })?;
            head.drain(..start);
            text.start += start as u64;
        }
        let missing = Missing::new(options);
        let sample =
            Sample::sniff(&head, text.newline, options.separator, options.header_line.is_some());
        let opening = Opening::find(&text, &sample, options, &missing)?;
        let Opening { header, rows, end, .. } = opening;
        let (columns, file_marks) = opening.columns(sample.dialect.separator)?;
        let mut notes = Vec::from_iter(opening.note_on_titles(&head, sample.dialect.separator));
        notes.extend(opening.check_second_header(&columns)?);
        if sample.has_row_names {
            notes.push(format!(
                "{}: the header has no cell for the row names, `column_1`",
                text.file()
            ));
        } else if header.is_all_numbers() && options.header_line.is_none() {
            notes.push(format!(
                "{} holds only numbers, and is taken for the header",
                opening.place(header)
            ));
        }

        let heading = |column: &Column| Heading {
            name: column.name.clone(),
            stored_as: options.is_text(&column.name).then(text_type),
            metadata: Metadata::default(),
        };
        let headings = columns.iter().map(heading).collect();
        let quotes_na = |column: &Column| {
            let mut raw = rows.iter().filter_map(|row| row.raw.get(column.cell));
            column.is_numbers && raw.any(|cell| cell.starts_with(b"\"NA\""))
        };
        let quotes_missing = header.is_all_quoted() && columns.iter().any(quotes_na);
        let is_total = |row: &Row| totals::label(row.cells.iter().copied()).is_some();
        let width = columns.last().map_or(0, |last| last.cell + 1);
        let is_spacer = |cell: &usize| columns.binary_search_by_key(cell, |own| own.cell).is_err();
        let may_recur = width == 1 || header.is_all_numbers();
        let column_notes = vec![OnceLock::new(); columns.len()];
        let format = Separated {
            dialect: sample.dialect,
            width,
            spacers: (0..width).filter(is_spacer).collect(),
            columns,
            missing,
            header: if may_recur { Vec::new() } else { head[header.start..header.end].into() },
        };
        text.start += end as u64;
        Ok(Self {
            scanner: Scanner::new(text, format),
            headings,
            stated_mark: options.decimal,
            file_marks,
            quotes_names: header.is_all_quoted(),
            quotes_missing,
            starts_with_total: (!rows.iter().all(is_total))
                .then(|| rows.len() > 2 && is_total(&rows[0])),
            notes,
            row_notes: OnceLock::new(),
            sum_note: OnceLock::new(),
            column_notes,
            unsaved_formulas: Vec::new(),
        })
    }
}

/// The offset of a line, counted from 1, unless it is blank.
fn line_start(head: &[u8], newline: u8, line: usize) -> Option<usize> {
    let ends = memchr::memchr_iter(newline, head).map(|end| end + 1);
    let start = std::iter::once(0).chain(ends).nth(line.checked_sub(1)?)?;
    let own = head[start..].split(|&byte| byte == newline).next()?;
    (!own.trim_ascii().is_empty()).then_some(start)
}

/// The header and the first rows of data. `'a` is the life of the sample, which outlasts the rest.
struct Opening<'a, 'b> {
    header: &'a Row<'a>,
    rows: &'a [Row<'a>],
    /// Where the data start in the sample.
    end: usize,
    text: &'b Text,
    options: &'b ReadOptions,
    missing: &'b Missing,
}

impl<'a, 'b> Opening<'a, 'b> {
    fn find(
        text: &'b Text,
        sample: &'a Sample<'a>,
        options: &'b ReadOptions,
        missing: &'b Missing,
    ) -> Result<Self> {
        let place = |offset: usize| text.place(text.start + offset as u64);
        let is_stated = options.header_line.is_some();
        let position = if is_stated || sample.has_row_names { 0 } else { sample.header(missing) };
        let (titles, [header, rows @ ..]) = sample.rows.split_at(position) else {
            return Err(match sample.open_quote {
                Some(offset) => Error::UnclosedQuote { place: place(offset) },
                None => Error::Empty { file: text.file().into() },
            });
        };
        if header.cells.len() > MAX_COLUMNS {
            let place = place(header.start);
            return Err(Error::TooLarge { place, limit: MAX_COLUMNS, what: "columns" });
        }
        if !is_stated && header.is_headless_data() {
            return Err(Error::NoHeader { place: place(header.start) });
        }
        if let Some(above) = titles.last()
            && header.cells.len() > 1
            && header::is_doubtful(above, header, rows, missing)
        {
            return Err(Error::DoubtfulHeader { place: place(above.start) });
        }
        let Some((skipped, rows)) = rows.split_at_checked(options.skip_after_header) else {
            let (place, what) = (text.file().into(), "rows to skip after the header");
            return Err(Error::TooLarge { place, limit: rows.len(), what });
        };
        Ok(Self { header, rows, end: skipped.last().unwrap_or(header).end, text, options, missing })
    }

    fn place(&self, row: &Row) -> String {
        self.text.place(self.text.start + row.start as u64)
    }

    fn columns(&self, separator: Option<u8>) -> Result<(Vec<Column>, Marks)> {
        let Self { header, rows, options, missing, .. } = *self;
        let cells_of = |cell: usize| {
            let cells = rows.iter().filter_map(move |row| row.cells.get(cell).copied());
            cells.filter(|cell| !missing.is_cell(cell))
        };
        let is_used =
            |&cell: &usize| has_cell(header, cell) || rows.iter().any(|r| has_cell(r, cell));
        let used: Vec<usize> = (0..header.cells.len()).filter(is_used).collect();
        let evidence: Vec<_> = used.iter().map(|&c| Evidence::of(cells_of(c), missing)).collect();
        // A lone column with a point in every number is taken to be a program's CSV.
        let custom = separator.or(cells_of(0).all(|cell| cell.contains(&b'.')).then_some(b','));
        let file_marks = Marks::of_file(&evidence, custom);
        let mut columns = Vec::new();
        for (&cell, evidence) in used.iter().zip(&evidence) {
            let name = self.text.decoder.decode(header.raw[cell], || self.place(header))?;
            let name = match index::unescape(&name).0 {
                name if name.is_empty() => format!("column_{}", cell + 1),
                name => name.into(),
            };
            let has_numbers = cells_of(cell).any(is_number);
            let mut raw = rows.iter().filter_map(|row| row.raw.get(cell));
            columns.push(Column {
                name,
                cell,
                marks: options.decimal.or(evidence.mark()).map_or(file_marks, Marks::certain),
                has_numbers,
                is_numbers: has_numbers && evidence.is_numbers(),
                starts_as_text: !evidence.is_numbers() || spelling::are_codes(cells_of(cell)),
                shapes: (!cells_of(cell).any(spelling::is_measurement)).then(AtomicU8::default),
                starts_quoted: raw.any(|cell| cell.starts_with(b"\"")),
            });
        }
        make_distinct(columns.iter_mut().map(|column| &mut column.name));
        for column in &mut columns {
            column.starts_as_text |= options.is_text(&column.name);
        }
        Ok((columns, file_marks))
    }

    fn note_on_titles(&self, head: &[u8], separator: Option<u8>) -> Option<String> {
        let lines = head[..self.header.start].split(|&byte| byte == self.text.newline);
        let mut titles = lines.filter(|line| !line.starts_with(b"sep=")).filter_map(|line| {
            let cells = line.split(|&byte| Some(byte) == separator);
            cells.map(index::bare).find(|cell| !cell.is_empty())
        });
        let first = self.text.decoder.show(titles.next()?);
        let (file, lines) = (self.text.file(), counted(1 + titles.count(), "line"));
        Some(format!("{file}: skipped {lines} above the header, from {}", Shown(&first)))
    }

    /// Refuses a first row that belongs to the header, and gives a note on one that may.
    fn check_second_header(&self, columns: &[Column]) -> Result<Option<String>> {
        if self.options.header_line.is_some() || self.options.skip_after_header > 0 {
            return Ok(None);
        }
        let Some(second) = header::second_header(self.header, self.rows, self.missing) else {
            return Ok(None);
        };
        let Some(column) = columns.iter().find(|column| column.cell == second.cell) else {
            return Ok(None);
        };
        let (place, column) = (self.place(&self.rows[0]), column.name.clone());
        let value = self.text.decoder.show(self.rows[0].cells[second.cell]);
        if second.is_sure {
            return Err(Error::SecondHeader { place, column, value });
        }
        let (value, column) = (Shown(&value), Shown(&column));
        Ok(Some(format!(
            "{place} counts as a case, though it has {value} above the numbers of {column}"
        )))
    }
}
