//! Passes over a text file of any format: to collect columns, stream numbers, or find a row.

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use stat_types::Progress;

use super::blocks::{Block, Cut, Text};
use super::matrix::Matrix;
use super::plain_numbers::Batch;
use super::remarks::Remarks;
use super::spool::Spool;
use crate::column::check_rows;
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::pipeline::{Flow, GO_ON, lock};
use crate::table::RowSink;

/// Where the records of a block lie.
#[derive(Default)]
pub(crate) struct Records {
    /// Offsets in the block, whose meaning is the format's.
    pub bounds: Vec<u32>,
    /// One entry per record, whose meaning is the format's.
    pub rows: Vec<Range<u32>>,
    /// The offset of a quote that is still open where the block ends.
    pub open_quote: Option<usize>,
    /// The records that have a line break within quotes, before any is left out.
    pub spanning: Vec<usize>,
    pub remarks: Remarks,
}

/// What parsing a column of a block as numbers found.
#[derive(Clone, Copy)]
pub(crate) struct Numbers {
    pub all_whole: bool,
    pub any_missing: bool,
}

/// How records and cells are laid out in text.
pub(crate) trait Format: Sync {
    /// Finds the records of a block, leaving out empty ones.
    fn split(&self, text: &Text, block: &Block, records: &mut Records) -> Result<()>;

    /// Where the last whole record ends, in a format whose records can span lines.
    fn last_record_end(&self, _text: &[u8]) -> Option<usize> {
        None
    }

    fn row_start(&self, records: &Records, row: usize) -> usize;

    /// The bytes of one column in each record.
    fn spans<'a>(
        &'a self,
        block: &'a Block,
        records: &'a Records,
        column: usize,
    ) -> impl Iterator<Item = Range<usize>> + Clone + 'a;

    /// Parses one column, with NaN for missing values. `None` if it has to be read as text.
    fn numbers(&self, at: Located, column: usize, out: &mut [f64]) -> Result<Option<Numbers>>;

    /// A quick test of whether two records spell all of `columns` alike. It may miss some that do.
    fn repeats(&self, _: &Block, _: &Records, _columns: &[usize]) -> impl Fn(usize, usize) -> bool {
        |_, _| false
    }

    /// Parses several columns of the given rows into `out`, row by row.
    fn matrix(&self, at: Located, columns: &[usize], rows: &[usize], out: &mut [f64])
    -> Result<()>;
}

/// A block that is split into records, and the space in which to parse it.
pub(crate) struct Located<'a> {
    pub text: &'a Text,
    pub block: &'a Block<'a>,
    pub records: &'a Records,
    pub batch: &'a mut Batch,
}

impl Located<'_> {
    pub fn again(&mut self) -> Located<'_> {
        Located { batch: self.batch, ..*self }
    }

    pub fn place(&self, offset: usize) -> String {
        self.text.place(self.block.offset + offset as u64)
    }
}

/// How to read a column.
#[derive(Clone, Copy)]
pub(crate) struct Plan {
    pub column: usize,
    pub as_text: bool,
}

/// The cells of a column, over a block or many.
pub(crate) enum Cells {
    Numbers(Vec<f64>, Numbers),
    /// The cells as they stand in the file, with any quotes and padding.
    Text(Vec<i32>, Dictionary),
    /// They were planned as numbers, but are not.
    NotNumbers,
}

impl Cells {
    fn empty(plan: Plan, rows: usize) -> Self {
        if plan.as_text {
            Self::Text(Vec::with_capacity(rows), Dictionary::default())
        } else {
            Self::Numbers(Vec::with_capacity(rows), Numbers { all_whole: true, any_missing: false })
        }
    }

    fn append(&mut self, more: Self) {
        match (&mut *self, more) {
            (Self::Numbers(values, all), Self::Numbers(more, found)) => {
                values.extend_from_slice(&more);
                all.all_whole &= found.all_whole;
                all.any_missing |= found.any_missing;
            }
            (Self::Text(codes, dictionary), Self::Text(mut more, own)) => {
                dictionary.absorb(&own, &mut more);
                codes.extend_from_slice(&more);
            }
            _ => *self = Self::NotNumbers,
        }
    }
}

pub(crate) struct Scanner<F> {
    pub text: Text,
    pub format: F,
    /// Set once a block is found to end within quotes, after which blocks are cut with care.
    records_span_lines: AtomicBool,
    /// The first row of each block, once a pass has seen them all.
    first_rows: OnceLock<Vec<usize>>,
    /// What that pass met besides rows.
    pub remarks: OnceLock<Remarks>,
    to_spool: Mutex<Vec<usize>>,
    spool: OnceLock<Spool>,
}

impl<F: Format> Scanner<F> {
    pub fn new(text: Text, format: F) -> Self {
        Self {
            text,
            format,
            records_span_lines: AtomicBool::new(false),
            first_rows: OnceLock::new(),
            remarks: OnceLock::new(),
            to_spool: Mutex::default(),
            spool: OnceLock::new(),
        }
    }

    /// Runs `work` on the records of every block, and `commit` on the results in order.
    ///
    /// Blocks are first taken to end at any line end, which lets threads find them on their own.
    /// The first block that ends within quotes shows that to be wrong. The pass then breaks
    /// off, and later passes cut their blocks one after another.
    pub fn pass<T: Send>(
        &self,
        progress: &Progress,
        work: impl Fn(Located) -> Result<T> + Sync,
        mut commit: impl FnMut(T) -> Flow + Send,
    ) -> Flow {
        let last_record_end = |text: &[u8]| self.format.last_record_end(text);
        let cut = self.records_span_lines.load(Relaxed).then_some::<&Cut>(&last_record_end);
        let split = |(records, batch): &mut (Records, Batch), block: Block| {
            self.format.split(&self.text, &block, records)?;
            match records.open_quote {
                None => work(Located { text: &self.text, block: &block, records, batch }).map(Some),
                Some(_) if cut.is_none() => Ok(None),
                Some(at) => {
                    Err(Error::UnclosedQuote { place: self.text.place(block.offset + at as u64) })
                }
            }
        };
        self.text.for_each_block(cut, progress, split, |done| {
            done.map(&mut commit).unwrap_or_else(|| {
                self.records_span_lines.store(true, Relaxed);
                Ok(ControlFlow::Break(()))
            })
        })
    }

    /// Reads whole columns, and counts the rows.
    pub fn collect(&self, plans: &[Plan], progress: &Progress) -> Result<(usize, Vec<Cells>)> {
        // It goes round twice if the first pass finds that records span lines.
        loop {
            let mut whole = None;
            let flow = self.collect_pieces(plans, usize::MAX, progress, |rows, cells| {
                whole = Some((rows, cells));
                GO_ON
            })?;
            if let (ControlFlow::Continue(()), Some(whole)) = (flow, whole) {
                return Ok(whole);
            }
        }
    }

    /// Reads columns in pieces of at least `piece_rows` rows, but for the last.
    pub fn collect_pieces(
        &self,
        plans: &[Plan],
        piece_rows: usize,
        progress: &Progress,
        mut sink: impl FnMut(usize, Vec<Cells>) -> Flow + Send,
    ) -> Flow {
        let given_up: Vec<_> = plans.iter().map(|_| AtomicBool::new(false)).collect();
        let to_spool = lock(&self.to_spool).clone();
        let spools = !to_spool.is_empty() && self.spool.get().is_none() && self.text.is_packed();
        // Whatever keeps the spool from being made, the stream reads the file and meets it there.
        let mut spool = spools.then(|| Spool::new(to_spool.clone()).ok()).flatten();
        let spooling = AtomicBool::new(spool.is_some());
        let work = |mut at: Located| {
            let cells = plans.iter().zip(&given_up).map(|(&plan, given_up)| {
                if given_up.load(Relaxed) {
                    return Ok(Cells::NotNumbers);
                }
                let cells = self.cells(at.again(), plan)?;
                given_up.fetch_or(matches!(cells, Cells::NotNumbers), Relaxed);
                Ok(cells)
            });
            let cells = cells.collect::<Result<Vec<_>>>()?;
            let (rows, bytes) = (at.records.rows.len(), at.block.text.len());
            let remarks = at.records.remarks.clone();
            let set_aside =
                spooling.load(Relaxed).then(|| self.matrix(at, &to_spool, |_| true).ok());
            Ok((rows, bytes, cells, remarks, set_aside.flatten()))
        };
        let start = |rows| plans.iter().map(|&plan| Cells::empty(plan, rows)).collect::<Vec<_>>();
        let (mut piece, mut piece_start, mut rows) = (None, 0, 0);
        let (mut first_rows, mut remarks) = (Vec::new(), Remarks::default());
        let flow = self.pass(progress, work, |(block_rows, bytes, cells, met, set_aside)| {
            remarks.append(met);
            first_rows.push(rows);
            rows = check_rows(rows + block_rows, self.text.file())?;
            let appended = spool.as_mut().zip(set_aside).map(|(spool, more)| spool.append(&more));
            if !matches!(appended, Some(Ok(()))) {
                spooling.store(false, Relaxed);
                spool = None;
            }
            let room = || self.likely_rows(block_rows, bytes).min(piece_rows.saturating_add(4096));
            let columns = piece.get_or_insert_with(|| start(room()));
            columns.iter_mut().zip(cells).for_each(|(column, more)| column.append(more));
            match piece.take_if(|_| rows - piece_start >= piece_rows) {
                Some(full) => sink(rows - std::mem::replace(&mut piece_start, rows), full),
                None => GO_ON,
            }
        })?;
        if flow.is_break() {
            return Ok(flow);
        }
        let _ = self.remarks.set(remarks);
        let _ = self.first_rows.set(first_rows);
        let _ = spool.map(|spool| self.spool.set(spool));
        match piece.or_else(|| (rows == 0).then(|| start(0))) {
            Some(last) => sink(rows - piece_start, last),
            None => GO_ON,
        }
    }

    /// A little more than the rows of the file, if all of it is like this block.
    fn likely_rows(&self, block_rows: usize, block_bytes: usize) -> usize {
        let blocks = self.text.plain_size().map_or(1.0, |size| size as f64 / block_bytes as f64);
        ((block_rows as f64 * blocks * 1.05) as usize).min(1 << 26)
    }

    fn cells(&self, at: Located, plan: Plan) -> Result<Cells> {
        if !plan.as_text {
            let mut values = vec![0.0; at.records.rows.len()];
            let found = self.format.numbers(at, plan.column, &mut values)?;
            return Ok(found.map_or(Cells::NotNumbers, |found| Cells::Numbers(values, found)));
        }
        let mut dictionary = Dictionary::default();
        let spans = self.format.spans(at.block, at.records, plan.column);
        let codes = dictionary.codes(at.block.text, spans);
        Ok(Cells::Text(codes, dictionary))
    }

    fn matrix(
        &self,
        at: Located,
        columns: &[usize],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Matrix> {
        let (mut distinct, mut rows) = (Vec::new(), Vec::new());
        let repeats = self.format.repeats(at.block, at.records, columns);
        for row in (0..at.records.rows.len()).filter(|&row| is_wanted(row)) {
            if !distinct.last().is_some_and(|&last| repeats(last, row)) {
                distinct.push(row);
            }
            rows.push((row as u32, distinct.len() as u32 - 1));
        }
        let mut values = vec![0.0; distinct.len() * columns.len()];
        self.format.matrix(at, columns, &distinct, &mut values)?;
        Ok(Matrix { values, rows })
    }

    pub fn expect_stream(&self, columns: &[usize]) {
        *lock(&self.to_spool) = columns.to_vec();
    }

    pub fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        let first_rows = self.first_rows(progress)?;
        let is_wanted = |row: usize| wanted.is_none_or(|wanted| wanted.get(row) == Some(&true));
        if let Some(spool) = self.spool.get().filter(|spool| spool.columns == columns) {
            return spool.replay(self.text.file(), is_wanted, progress, sink);
        }
        let changed = || Error::damaged(self.text.file(), "it changed while it was being read");
        let work = |at: Located| {
            let first = *first_rows.get(at.block.index).ok_or_else(changed)?;
            Ok((first, self.matrix(at, columns, |row| is_wanted(first + row))?))
        };
        let flow = self.pass(progress, work, |(first, mut block)| {
            block.deliver(first, columns.len(), sink);
            GO_ON
        })?;
        if flow.is_break() { Err(changed()) } else { Ok(()) }
    }

    fn first_rows(&self, progress: &Progress) -> Result<&[usize]> {
        if self.first_rows.get().is_none() {
            self.collect(&[], progress)?;
        }
        Ok(self.first_rows.get().map_or(&[], Vec::as_slice))
    }

    /// The file and line of a row.
    pub fn place(&self, row: usize) -> String {
        let (mut rest, mut found) = (row, None);
        let starts = |at: Located| {
            let start = |row| at.block.offset + self.format.row_start(at.records, row) as u64;
            Ok((0..at.records.rows.len()).map(start).collect::<Vec<_>>())
        };
        let _ = self.pass(Progress::NONE, starts, |starts| {
            found = starts.get(rest).copied();
            rest = rest.saturating_sub(starts.len());
            if found.is_some() { Ok(ControlFlow::Break(())) } else { GO_ON }
        });
        let by_row = || format!("{}, row {}", self.text.file(), row + 1);
        found.map_or_else(by_row, |offset| self.text.place(offset))
    }
}
