//! Fixed-width text, laid out by a SAS input program.

mod format;
mod layout;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Metadata};
use stat_types::metadata::DESCRIPTION;

use self::format::Positioned;
pub use self::layout::{Layout, LayoutField};
use crate::column::{number_array, text_type};
use crate::dictionary::{Dictionary, into_bytes, recode};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::missing::Missing;
use crate::options::ReadOptions;
use crate::pipeline::{Flow, map_jobs};
use crate::table::{Columns, Heading, PIECE_ROWS, PieceSink, RowSink, Table};
use crate::text::{Cells, Plan, Scanner, Text};

pub(crate) struct FixedWidth {
    scanner: Scanner<Positioned>,
    headings: Vec<Heading>,
}

impl FixedWidth {
    pub fn open(input: Input, layout: &Layout, options: &ReadOptions) -> Result<Self> {
        let (text, head) = Text::open(input, options)?;
        let ended = &head[..memchr::memrchr(text.newline, &head).unwrap_or(0)];
        let common = |len_of: fn(&[u8]) -> usize| {
            let mut lengths = format::lines(ended, text.newline).map(|line| len_of(&ended[line]));
            lengths.next().filter(|&first| lengths.all(|len| len == first))
        };
        let usual_len = common(<[u8]>::len).or_else(|| common(format::letters));
        let lines = format::lines(&head, text.newline);
        let found = lines.map(|line| head[line].trim_ascii_end().len()).max().unwrap_or(0);
        if let Some(expected) = layout.longest_record().filter(|&expected| found > expected) {
            let (file, layout) = (text.file().into(), layout.name().into());
            return Err(Error::LongerThanLayout { file, layout, found, expected });
        }
        let heading = |field: &LayoutField| Heading {
            name: field.name.clone(),
            stored_as: Some(if field.is_code { text_type() } else { DataType::Float64 }),
            metadata: match field.label.as_str() {
                "" => Metadata::default(),
                label => [(DESCRIPTION, label)].into(),
            },
        };
        let headings = layout.fields().iter().map(heading).collect();
        let (layout, missing) = (layout.clone(), Missing::new(options));
        let format = Positioned { layout, missing, usual_len, longest: AtomicUsize::new(0) };
        Ok(Self { scanner: Scanner::new(text, format), headings })
    }

    fn plans(&self, columns: &[usize]) -> Vec<Plan> {
        let fields = self.scanner.format.layout.fields();
        columns.iter().map(|&column| Plan { column, as_text: fields[column].is_code }).collect()
    }

    /// A field that no line reaches shows that the layout belongs to another file.
    fn check_reached(&self, columns: &[usize]) -> Result<()> {
        let Positioned { layout, longest, .. } = &self.scanner.format;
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
            Ok(Some(into_bytes(text)).filter(|text| !self.scanner.format.is_missing(text)))
        })?;
        recode(&mut codes, &clean);
        texts.into_array(codes, self.file())
    }
}

impl Table for FixedWidth {
    fn file(&self) -> &str {
        self.scanner.text.file()
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize]) -> Result<Columns> {
        let (rows, cells) = self.scanner.collect(&self.plans(columns))?;
        self.check_reached(columns)?;
        self.finish(0, rows, cells)
    }

    fn read_pieces(&self, columns: &[usize], sink: &mut PieceSink) -> Flow {
        let mut end = 0;
        let flow =
            self.scanner.collect_pieces(&self.plans(columns), PIECE_ROWS, |rows, cells| {
                end += rows;
                sink(self.finish(end - rows, rows, cells)?)
            })?;
        // A short last piece means that every line has been seen, even if the caller broke off.
        if flow.is_continue() || end < PIECE_ROWS {
            self.check_reached(columns)?;
        }
        Ok(flow)
    }

    fn stream(&self, columns: &[usize], wanted: Option<&[bool]>, sink: &mut RowSink) -> Result<()> {
        self.scanner.stream(columns, wanted, sink)?;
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
}
