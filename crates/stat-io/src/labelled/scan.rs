//! A pass over the records that keeps the cells of some variables, on every core.

use std::io;

use super::binary::require;
use super::cell::Cell;
use super::fault;
use super::variable::Variable;
use crate::dictionary::Dictionary;
use crate::input::Store;
use crate::pipeline::{Flow, in_order};

/// The bytes that a thread takes at a time, which stay in its cache.
pub(super) const RUN_BYTES: usize = 1 << 18;

/// The records of one file.
pub(super) trait Records: Send + Sync {
    /// Calls [`Scan::run`].
    fn scan(&self, scan: Scan) -> Flow;

    /// The text that a [`Cell::Reference`] stands for.
    fn referred(&self, _key: &[u8]) -> io::Result<&[u8]> {
        Ok(&[])
    }
}

pub(super) struct Scan<'a> {
    pub file: &'a str,
    pub variables: &'a [&'a Variable],
    pub threads: usize,
    pub commit: &'a mut (dyn FnMut(Run) -> Flow + Send),
}

/// What a thread keeps from run to run.
#[derive(Default)]
pub(super) struct Buffers {
    /// Whole records, end to end.
    pub records: Vec<u8>,
    pub packed: Vec<u8>,
}

impl Scan<'_> {
    /// Threads take jobs from `next` in turn, and `load` them side by side. One of the two fills
    /// the buffer with records of `width` bytes, in which `offset` finds a variable.
    pub fn run<J>(
        self,
        width: usize,
        offset: impl Fn(&Variable) -> usize + Sync,
        mut next: impl FnMut(&mut Buffers) -> io::Result<Option<J>> + Send,
        load: impl Fn(&mut Buffers, J) -> io::Result<()> + Sync,
    ) -> Flow {
        let Self { file, variables, threads, commit } = self;
        let work = |buffers: &mut Buffers, job| {
            load(buffers, job).map_err(fault(file))?;
            let records = buffers.records.chunks_exact(width);
            let cells_of = |variable: &&Variable| {
                let span = offset(variable)..offset(variable) + variable.len;
                Cells::of(variable, records.clone().map(|record| &record[span.clone()]))
            };
            Ok(Run { rows: records.len(), columns: variables.iter().map(cells_of).collect() })
        };
        in_order(threads, |buffers| next(buffers).map_err(fault(file)), work, commit)
    }
}

/// Records that lie end to end, just as they are.
pub(super) struct Plain {
    store: Store,
    start: u64,
    width: usize,
    rows: usize,
}

impl Plain {
    pub fn new(store: &Store, start: u64, width: usize, rows: usize) -> io::Result<Self> {
        let held = store.size().saturating_sub(start) / width.max(1) as u64;
        require(held >= rows as u64, &format!("it has {held} of its {rows} rows"))?;
        Ok(Self { store: store.clone(), start, width, rows })
    }

    pub fn end(&self) -> u64 {
        self.start + (self.rows * self.width) as u64
    }
}

impl Records for Plain {
    fn scan(&self, scan: Scan) -> Flow {
        // Even of very wide records, a run has enough rows to pay for a vector in each column.
        let run_rows = (RUN_BYTES / self.width).max(16);
        let mut starts = (0..self.rows).step_by(run_rows);
        let load = |buffers: &mut Buffers, first: usize| {
            buffers.records.resize(run_rows.min(self.rows - first) * self.width, 0);
            let position = self.start + (first * self.width) as u64;
            self.store.read_at(position, &mut buffers.records).map(drop)
        };
        scan.run(self.width, |variable| variable.offset, |_| Ok(starts.next()), load)
    }
}

/// Consecutive rows of some variables.
pub(super) struct Run {
    pub rows: usize,
    pub columns: Vec<Cells>,
}

impl Run {
    pub fn empty(variables: &[&Variable], room: usize) -> Self {
        let empty = |variable: &&Variable| {
            if variable.is_read_as_text() {
                Cells::Texts(Vec::with_capacity(room), Dictionary::default())
            } else {
                Cells::Numbers(Vec::with_capacity(room))
            }
        };
        Self { rows: 0, columns: variables.iter().map(empty).collect() }
    }

    pub fn append(&mut self, run: Self) {
        self.rows += run.rows;
        for pair in self.columns.iter_mut().zip(run.columns) {
            match pair {
                (Cells::Numbers(all), Cells::Numbers(more)) => all.extend(more),
                (Cells::Texts(all, texts), Cells::Texts(mut more, own)) => {
                    texts.absorb(&own, &mut more);
                    all.extend(more);
                }
                _ => unreachable!("a variable's cells are of one kind"),
            }
        }
    }
}

pub(super) enum Cells {
    Numbers(Vec<f64>),
    /// Codes of texts that are not yet decoded.
    Texts(Vec<i32>, Dictionary),
}

impl Cells {
    fn of<'a>(variable: &Variable, cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let cell = variable.cell;
        if !variable.is_read_as_text() {
            // With the length known, each of these loops compiles to a plain load.
            return Self::Numbers(match variable.len {
                1 => cells.map(|bytes| cell.number(&bytes[..1])).collect(),
                2 => cells.map(|bytes| cell.number(&bytes[..2])).collect(),
                4 => cells.map(|bytes| cell.number(&bytes[..4])).collect(),
                8 => cells.map(|bytes| cell.number(&bytes[..8])).collect(),
                _ => cells.map(|bytes| cell.number(bytes)).collect(),
            });
        }
        let mut texts = Dictionary::default();
        let code = |bytes| {
            if cell.is_text() {
                texts.code(cell.key(bytes))
            } else {
                texts.code(spelt(cell, bytes).as_bytes())
            }
        };
        Self::Texts(cells.map(code).collect(), texts)
    }
}

/// A number as its program shows it, with the letter of a missing one.
fn spelt(cell: Cell, bytes: &[u8]) -> String {
    let number = cell.number(bytes);
    match cell {
        _ if number.is_nan() => {
            cell.letter(bytes).map(|letter| format!(".{}", char::from(letter))).unwrap_or_default()
        }
        Cell::Single(_) => (number as f32).to_string(),
        _ => number.to_string(),
    }
}
