//! The files of Stata, SPSS and SAS: records of one width, whose variables carry labels, formats
//! and missing codes.
//!
//! Each format only says where its variables lie and how its records are unpacked. The crates for
//! these formats allocate whatever a damaged header states, or decode on a single thread.

mod binary;
mod cell;
pub(crate) mod coverage;
mod sas;
mod scan;
mod spss;
mod stata;
mod time;
mod variable;

use std::borrow::Cow;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::ArrayRef;
use encoding_rs::Encoding;
use stat_types::Progress;

use self::cell::Cell;
use self::scan::{Cells, Records, Run, Scan};
use self::variable::Variable;
use crate::column::{check_rows, number_array};
use crate::dictionary::{Dictionary, NO_CODE, into_bytes, recode};
use crate::error::{Error, Listed, Result};
use crate::input::Store;
use crate::names::make_distinct;
use crate::options::ReadOptions;
use crate::pipeline::{Flow, GO_ON, map_jobs};
use crate::table::{Columns, Heading, PIECE_ROWS, PieceSink, RowSink, Table, stream_pieces};
use crate::text::{Decoder, by_label};

/// The most bytes of value labels, counted once for each variable that has them.
const MAX_LABEL_BYTES: usize = 1 << 28;
/// The most values in a piece, so that a table of thousands of columns needs little memory.
const PIECE_CELLS: usize = 1 << 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Stata,
    Spss,
    Sas,
    SasCatalog,
    SasTransport,
}

impl Format {
    /// The format whose files start with these 32 bytes.
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [102..=115, 0..=2, 1, ..] => Self::Stata,
            _ if head.starts_with(b"<stata_dta>") => Self::Stata,
            _ if head.starts_with(b"$FL2") || head.starts_with(b"$FL3") => Self::Spss,
            _ if head.starts_with(b"HEADER RECORD*******LIB") => Self::SasTransport,
            _ if sas::is_catalog(head) => Self::SasCatalog,
            _ if sas::is_sas(head) => Self::Sas,
            _ => return None,
        })
    }
}

/// A file that is open, and not yet understood.
#[derive(Clone)]
pub(crate) struct Opened {
    pub format: Format,
    pub file: String,
    pub store: Store,
    /// The name and bytes of a SAS catalogue of formats.
    pub catalog: Option<(String, Store)>,
}

/// What a file's header says.
struct Header {
    variables: Vec<Variable>,
    /// `None` where only the records tell.
    rows: Option<usize>,
    encoding: Option<&'static Encoding>,
    records: Box<dyn Records>,
}

pub(crate) struct LabelledFile {
    file: String,
    header: Header,
    size: usize,
    headings: Vec<Heading>,
    decoder: Decoder,
    /// For each variable, whether a declared missing code has been read as missing.
    has_missing_code: Vec<AtomicBool>,
    note: Option<String>,
}

impl LabelledFile {
    pub fn open(opened: Opened, options: &ReadOptions) -> Result<Self> {
        let Opened { format, file, store, catalog } = opened;
        let mut header = match format {
            Format::Stata => stata::open(&store).map_err(fault(&file))?,
            Format::Spss => spss::open(&store).map_err(fault(&file))?,
            Format::SasCatalog => return Err(Error::OnlyCatalog { file }),
            Format::Sas => sas::dataset::open(&store).map_err(fault(&file))?,
            Format::SasTransport => sas::transport::open(&file, &store, options)?,
        };
        if header.variables.is_empty() {
            return Err(Error::Empty { file });
        }
        check_rows(header.rows.unwrap_or(0), &file)?;
        let mut note = None;
        if let Some((name, store)) = catalog {
            let used = sas::catalog::apply(&store, &mut header.variables).map_err(fault(&name))?;
            note = match (used, options.catalog.is_some()) {
                (true, false) => Some(format!("the value labels of {file} are those of {name}")),
                (false, true) => Some(format!("{name} has no format that {file} uses")),
                _ => None,
            };
        }
        let stated = options.encoding.as_deref().map(by_label).transpose()?;
        let decoder = stated.or(header.encoding).map_or_else(Decoder::default, Decoder::known);
        let mut label_bytes = 0;
        for variable in &header.variables {
            label_bytes += variable.texts().map(|text| text.len() + 8).sum::<usize>();
            if label_bytes > MAX_LABEL_BYTES {
                let what = "bytes of labels";
                return Err(Error::TooLarge { place: file, limit: MAX_LABEL_BYTES, what });
            }
        }
        decoder.learn(header.variables.iter().flat_map(Variable::texts));
        let mut headings = Vec::new();
        for variable in &mut header.variables {
            variable.is_as_written = options.is_text(&decoder.show(&variable.name));
            headings.push(variable.heading(&decoder));
        }
        make_distinct(headings.iter_mut().map(|heading| &mut heading.name));
        let has_missing_code = headings.iter().map(|_| AtomicBool::new(false)).collect();
        let size = store.size() as usize;
        Ok(Self { file, header, size, headings, decoder, has_missing_code, note })
    }

    /// Hands `sink` a piece whenever there are `piece_rows`, and then the rest.
    fn collect(
        &self,
        columns: &[usize],
        piece_rows: usize,
        progress: &Progress,
        sink: &mut PieceSink,
    ) -> Flow {
        let variables: Vec<&Variable> =
            columns.iter().map(|&column| &self.header.variables[column]).collect();
        // A damaged count of rows must not reserve more than the file could fill.
        let stated = self.header.rows.unwrap_or(0);
        let room = stated.min(piece_rows).min(self.size / self.headings.len());
        let mut piece = Run::empty(&variables, room);
        let mut end = 0;
        let task = progress.start("Reading", stated as u64);
        let mut commit = |run: Run| {
            progress.check()?;
            task.advance(run.rows as u64);
            end = check_rows(end + run.rows, &self.file)?;
            if self.header.rows.is_some_and(|stated| end > stated) {
                return Err(Error::damaged(&self.file, "it has more rows than it states"));
            }
            piece.append(run);
            if piece.rows < piece_rows {
                return GO_ON;
            }
            let full = std::mem::replace(&mut piece, Run::empty(&variables, room));
            sink(self.finish(columns, end - full.rows, full)?)
        };
        let threads = stat_math::parallel::threads(self.size / 16);
        let scan = Scan { file: &self.file, variables: &variables, threads, commit: &mut commit };
        let flow = self.header.records.scan(scan)?;
        if flow.is_break() {
            return Ok(flow);
        }
        if end < stated {
            let cause = format_args!("it has {end} of its {stated} rows");
            return Err(Error::damaged(&self.file, cause));
        }
        if piece.rows == 0 && end > 0 {
            return GO_ON;
        }
        sink(self.finish(columns, end - piece.rows, piece)?)
    }

    fn finish(&self, columns: &[usize], first_row: usize, run: Run) -> Result<Columns> {
        for (cells, &column) in run.columns.iter().zip(columns) {
            if let Cells::Texts(_, raw) = cells {
                let text = |cell| self.unpacked(column, cell).unwrap_or_default();
                let texts: Vec<_> = raw.texts().map(text).filter(|t| !t.is_ascii()).collect();
                self.decoder.learn(texts.iter().map(|text| &**text));
            }
        }
        let jobs = run.columns.into_iter().zip(columns).collect();
        let arrays = map_jobs(jobs, run.rows * columns.len(), |(cells, &column)| match cells {
            Cells::Numbers(values) => self.numbers(column, values),
            Cells::Texts(codes, raw) => self.texts(column, first_row, codes, raw),
        });
        Ok(Columns { rows: run.rows, arrays: arrays.into_iter().collect::<Result<_>>()? })
    }

    fn numbers(&self, column: usize, mut values: Vec<f64>) -> Result<ArrayRef> {
        let variable = &self.header.variables[column];
        for codes in &variable.missing_numbers {
            let mut is_met = false;
            for value in &mut values {
                let is_code = codes.contains(value);
                is_met |= is_code;
                *value = if is_code { f64::NAN } else { *value };
            }
            self.has_missing_code[column].fetch_or(is_met, Relaxed);
        }
        match variable.time {
            Some(time) => time.spell(&values, &self.file),
            None => Ok(number_array(values, variable.cell.is_whole(), true)),
        }
    }

    fn texts(
        &self,
        column: usize,
        first_row: usize,
        mut codes: Vec<i32>,
        raw: Dictionary,
    ) -> Result<ArrayRef> {
        let variable = &self.header.variables[column];
        let mut texts = Dictionary::default();
        let mut new_codes = Vec::with_capacity(raw.texts().len());
        for (code, cell) in raw.texts().enumerate() {
            let text = self.unpacked(column, cell).map_err(fault(&self.file))?;
            let is_declared = variable.missing_texts.iter().any(|missing| **missing == *text);
            let is_missing = is_declared && !variable.is_as_written;
            self.has_missing_code[column].fetch_or(is_missing, Relaxed);
            let row = || first_row + codes.iter().position(|&c| c as usize == code).unwrap_or(0);
            new_codes.push(if is_missing || text.is_empty() {
                NO_CODE
            } else {
                let text = self.decoder.whole_letters(&text);
                texts.code(&into_bytes(self.decoder.decode(text, || self.place(row()))?))
            });
        }
        recode(&mut codes, &new_codes);
        texts.into_array(codes, &self.file)
    }

    /// The bytes of the text that a cell holds or refers to.
    fn unpacked<'a>(&'a self, column: usize, cell: &'a [u8]) -> io::Result<Cow<'a, [u8]>> {
        match self.header.variables[column].cell {
            Cell::Reference => self.header.records.referred(cell).map(Cow::Borrowed),
            own => Ok(own.text(cell)),
        }
    }
}

impl Table for LabelledFile {
    fn file(&self) -> &str {
        &self.file
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        let mut whole = Columns { rows: 0, arrays: Vec::new() };
        let flow = self.collect(columns, usize::MAX, progress, &mut |piece| {
            whole = piece;
            GO_ON
        });
        flow.map(|_| whole)
    }

    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        let rows = (PIECE_CELLS / columns.len().max(1)).min(PIECE_ROWS);
        self.collect(columns, rows, progress, sink)
    }

    fn stream(
        &self,
        columns: &[usize],
        _: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        // Pieces that stay in the cache while they are turned from columns into rows.
        let rows = (PIECE_ROWS / columns.len().max(1)).max(1);
        stream_pieces(self, columns, sink, |pieces| self.collect(columns, rows, progress, pieces))
    }

    fn is_columnar(&self) -> bool {
        false
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        let met = columns.iter().filter(|&&column| self.has_missing_code[column].load(Relaxed));
        let names: Vec<String> = met.map(|&column| self.headings[column].name.clone()).collect();
        let mut notes = Vec::from_iter(self.note.clone());
        if !names.is_empty() {
            let (file, names) = (&self.file, Listed(&names));
            notes.push(format!(
                "the codes that {file} declares missing count as missing in {names}"
            ));
        }
        notes
    }
}

/// The error for what a format's reader found wrong.
fn fault(file: &str) -> impl Fn(io::Error) -> Error {
    move |cause| match cause.kind() {
        io::ErrorKind::Unsupported => {
            Error::UnsupportedVariant { file: file.into(), what: cause.to_string() }
        }
        _ => Error::damaged(file, cause),
    }
}
