//! Fixed-width text, laid out by a SAS input program.

mod format;
mod layout;
mod lengths;
mod listed;
mod sas;
mod start;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Metadata};
use stat_types::Progress;
use stat_types::metadata::DESCRIPTION;

use self::format::Positioned;
pub use self::layout::{Layout, LayoutField};
use self::lengths::Lengths;
use self::listed::Listed;
pub use self::start::FileStart;
use crate::codebook::{Explained, Meaning};
use crate::column::{number_array, text_type};
use crate::dictionary::{Dictionary, into_bytes, recode};
use crate::error::{Error, Result, Shown};
use crate::input::Input;
use crate::missing::Missing;
use crate::options::ReadOptions;
use crate::pipeline::{Flow, map_jobs};
use crate::table::{Columns, Heading, PIECE_ROWS, PieceSink, RowSink, Table};
use crate::text::{Cells, Format, Plan, Scanner, Text};

pub(crate) fn open(input: Input, layout: &Layout, options: &ReadOptions) -> Result<Box<dyn Table>> {
    let (mut text, head) = Text::open(input, options)?;
    let mut ends = memchr::memchr_iter(text.newline, &head).map(|end| end + 1);
    let skipped =
        layout.reading.skipped_lines.checked_sub(1).map_or(Some(0), |last| ends.nth(last));
    let skipped = skipped.ok_or_else(|| Error::BadLayout {
        place: layout.name().into(),
        problem: format!("`firstobs=` skips more than the first lines of {}", text.file()),
    })?;
    text.start += skipped as u64;
    let lengths = Lengths::of(&head[skipped..], text.newline);
    lengths.check(text.file(), layout)?;
    let format = Positioned {
        layout: layout.clone(),
        missing: Missing::new(options),
        usual_len: layout.record_len().and(lengths.usual),
        longest: AtomicUsize::new(0),
    };
    let table: Box<dyn Table> = match layout.record_len() {
        Some(_) => Box::new(FixedWidth::new(text, format, lengths)),
        None => Box::new(FixedWidth::new(text, Listed(format), lengths)),
    };
    if layout.fields().iter().all(|field| field.missing.is_empty()) {
        return Ok(table);
    }
    // The headings are in the order of the fields.
    let mut fields = layout.fields().iter();
    Ok(Box::new(Explained::new(Arc::from(table), |_| {
        let field = fields.next().filter(|field| !field.is_code)?;
        let codes = field.missing.iter().map(|code| (code.clone(), "by its informat".to_owned()));
        Some(Meaning::numbers("", codes.collect()))
    })))
}

struct FixedWidth<F> {
    scanner: Scanner<F>,
    headings: Vec<Heading>,
    lengths: Lengths,
}

impl<F: Format + AsRef<Positioned> + Send> FixedWidth<F> {
    fn new(text: Text, format: F, lengths: Lengths) -> Self {
        let heading = |field: &LayoutField| Heading {
            name: field.name.clone(),
            stored_as: Some(if field.is_code { text_type() } else { DataType::Float64 }),
            metadata: match field.label.as_str() {
                "" => Metadata::default(),
                label => [(DESCRIPTION, label)].into(),
            },
        };
        let headings = format.as_ref().layout.fields().iter().map(heading).collect();
        Self { scanner: Scanner::new(text, format), headings, lengths }
    }

    fn format(&self) -> &Positioned {
        self.scanner.format.as_ref()
    }

    fn plans(&self, columns: &[usize]) -> Vec<Plan> {
        let fields = self.format().layout.fields();
        columns.iter().map(|&column| Plan { column, as_text: fields[column].is_code }).collect()
    }

    /// A field that no line reaches shows that the layout belongs to another file.
    fn check_reached(&self, columns: &[usize]) -> Result<()> {
        let Positioned { layout, longest, .. } = self.format();
        let longest = longest.load(Relaxed);
        let mut fields = columns.iter().map(|&column| &layout.fields()[column]);
        fields.find(|field| field.start >= longest).map_or(Ok(()), |field| {
            Err(Error::WrongLayout {
                file: self.file().into(),
                layout: layout.name().into(),
                column: field.name.clone(),
                start: field.start + 1,
                longest,
            })
        })
    }

    fn finish(&self, first_row: usize, rows: usize, cells: Vec<Cells>) -> Result<Columns> {
        for cells in &cells {
            if let Cells::Text(_, raw) = cells {
                self.scanner.text.decoder.learn(raw.texts());
            }
        }
        let count = rows * cells.len();
        let arrays = map_jobs(cells, count, |cells| match cells {
            Cells::Numbers(values, found) => Ok(number_array(values, false, found.any_missing)),
            Cells::Text(codes, raw) => self.text_array(first_row, codes, raw),
            Cells::NotNumbers => unreachable!("a numeric field that is not a number is an error"),
        });
        Ok(Columns { rows, arrays: arrays.into_iter().collect::<Result<_>>()? })
    }

    fn text_array(
        &self,
        first_row: usize,
        mut codes: Vec<i32>,
        raw: Dictionary,
    ) -> Result<ArrayRef> {
        let (texts, clean) = raw.rewrite(|code, cell| {
            let cell = cell.trim_ascii();
            let row = || first_row + codes.iter().position(|&c| c as usize == code).unwrap_or(0);
            let text = self.scanner.text.decoder.decode(cell, || self.place(row()))?;
            Ok(Some(into_bytes(text)).filter(|text| !self.format().is_missing(text)))
        })?;
        recode(&mut codes, &clean);
        texts.into_array(codes, self.file())
    }
}

impl<F: Format + AsRef<Positioned> + Send> Table for FixedWidth<F> {
    fn file(&self) -> &str {
        self.scanner.text.file()
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        let (rows, cells) = self.scanner.collect(&self.plans(columns), progress)?;
        self.check_reached(columns)?;
        self.finish(0, rows, cells)
    }

    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        let mut end = 0;
        let flow = self.scanner.collect_pieces(
            &self.plans(columns),
            PIECE_ROWS,
            progress,
            |rows, cells| {
                end += rows;
                sink(self.finish(end - rows, rows, cells)?)
            },
        )?;
        // A short last piece means that every line has been seen, even if the caller broke off.
        if flow.is_continue() || end < PIECE_ROWS {
            self.check_reached(columns)?;
        }
        Ok(flow)
    }

    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        self.scanner.stream(columns, wanted, progress, sink)?;
        self.check_reached(columns)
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

    fn notes(&self, _: &[usize]) -> Vec<String> {
        let Positioned { layout, longest, .. } = self.format();
        let mut notes =
            Vec::from_iter(self.lengths.note(self.file(), layout, longest.load(Relaxed)));
        if let [first, others @ ..] = &layout.reading.computed[..] {
            let more = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            notes.push(format!(
                "the layout {} computes {}{more}; only the fields of its INPUT statement are read",
                layout.name(),
                Shown(first)
            ));
        }
        notes
    }
}
