use std::ops::Range;

use stat_math::parallel::Job;
use stat_math::vector::{add_scaled, dot, sum};
use stat_math::vectorised;
use stat_types::{Progress, check_length, first_invalid};

use crate::Error;

/// Whatever a [`ReplicateSource`] fails with. It comes back as [`Error::Source`].
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// Columns of replicate weights that can be read again, a piece at a time, so that they never
/// have to be in memory together. `Vec<Vec<f64>>`, a column per replicate, is one.
pub trait ReplicateSource: Send + Sync {
    /// The number of replicates.
    fn count(&self) -> usize;

    /// Reads some of the replicates.
    ///
    /// The source cuts them into bands of neighbours as suits its storage, calls `start` for each,
    /// gives each band its rows through [`Band::push`], and returns the bands in order. Bands may
    /// be filled in parallel. Rows that are not `wanted` may be skipped.
    ///
    /// # Errors
    /// Those of reading.
    fn stream<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
    ) -> Result<Vec<Band<'a>>, SourceError>;

    /// [`stream`](Self::stream) as a query calls it. A source that is slow to read can override
    /// this to report to the query's `progress`, and to fail once that is cancelled.
    ///
    /// # Errors
    /// Those of reading.
    fn stream_with_progress<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
        _progress: &Progress,
    ) -> Result<Vec<Band<'a>>, SourceError> {
        self.stream(replicates, wanted, start)
    }
}

impl ReplicateSource for Vec<Vec<f64>> {
    fn count(&self) -> usize {
        self.len()
    }

    fn stream<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
    ) -> Result<Vec<Band<'a>>, SourceError> {
        self.stream_with_progress(replicates, wanted, start, Progress::NONE)
    }

    fn stream_with_progress<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        start: &(dyn Fn(Range<usize>) -> Band<'a> + Sync),
        progress: &Progress,
    ) -> Result<Vec<Band<'a>>, SourceError> {
        for column in self {
            check_length("replicate weights", wanted.len(), column.len())?;
        }
        Ok(Job::new(progress, replicates.len() * wanted.len()).map(replicates.len(), |at| {
            let replicate = replicates.start + at;
            let mut band = start(replicate..replicate + 1);
            band.push(0, &self[replicate]);
            band
        })?)
    }
}

/// A row's part in a fold: its two terms, and the pair of sums that they go to.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Entry {
    pub row: u32,
    pub sum: u32,
    pub pair: [f64; 2],
}

/// What is done with the weights of a band.
#[derive(Debug, Clone, Copy)]
pub(super) enum Work<'a> {
    /// Adds weight × pair to each entry's sums. Each list is in row order.
    Fold { lists: &'a [Vec<Entry>], sums: usize },
    /// Adds weight × (1, y) to the sums of each row's class. The last is of rows that do not count.
    Classes { classes: &'a [u32], y: &'a [f64], sums: usize },
    /// Keeps the weights of these rows, which are in order.
    Keep(&'a [u32]),
}

/// Receives the weights of neighbouring replicates from a [`ReplicateSource`].
#[derive(Debug)]
pub struct Band<'a> {
    pub(super) replicates: Range<usize>,
    work: Work<'a>,
    least: f64,
    /// For a fold, by sum, term and replicate; for kept weights, by replicate and row.
    pub(super) values: Vec<f64>,
    /// How many entries of each list are done.
    done: Vec<usize>,
    /// Some wanted rows, and for those that have come the sum of their weights and of the squares.
    probes: &'a [u32],
    pub(super) probed: Vec<[f64; 2]>,
    fault: Option<Error>,
}

impl<'a> Band<'a> {
    /// A band that refuses weights below `least`.
    pub(super) fn new(
        replicates: Range<usize>,
        work: Work<'a>,
        least: f64,
        probes: &'a [u32],
    ) -> Self {
        let (size, lists) = match work {
            Work::Fold { lists, sums } => (2 * sums, lists.len()),
            Work::Classes { sums, .. } => (2 * sums, 1),
            Work::Keep(rows) => (rows.len(), 1),
        };
        let values = vec![0.0; size * replicates.len()];
        Self {
            replicates,
            work,
            least,
            values,
            done: vec![0; lists],
            probes,
            probed: Vec::new(),
            fault: None,
        }
    }

    /// Takes the weights of consecutive rows from `first_row` on, row after row, with NaN for a
    /// missing one. Pieces must come in row order.
    pub fn push(&mut self, first_row: usize, weights: &[f64]) {
        let width = self.replicates.len();
        let rows = first_row..first_row + weights.len() / width;
        let piece = Piece { weights, first_row, width, least: self.least };
        for at in advance(self.probes, |&row| row, &mut self.probed.len(), &rows) {
            let weights = piece.row(self.probes[at]);
            self.probed.push([sum(weights), dot(weights, weights)]);
        }
        let mut faulty = None;
        match self.work {
            Work::Fold { lists, .. } => {
                for (list, done) in lists.iter().zip(&mut self.done) {
                    let entries = &list[advance(list, |entry| entry.row, done, &rows)];
                    let fold = if width == 1 { fold_column } else { fold_rows };
                    faulty = faulty.or(fold(&piece, entries, &mut self.values));
                }
            }
            Work::Classes { classes, y, sums } => {
                let counts = |row: &usize| classes[*row] as usize + 1 < sums;
                // If the source has skipped a row that counts, the band stays there.
                if self.done[0] <= first_row && !(self.done[0]..first_row).any(|row| counts(&row)) {
                    self.done[0] = rows.end;
                }
                fold_classes(&piece, &classes[rows.clone()], &y[rows.clone()], &mut self.values);
                faulty = piece.first_faulty(rows.filter(counts).map(|row| row as u32));
            }
            Work::Keep(kept) => {
                let places = advance(kept, |&row| row, &mut self.done[0], &rows);
                if width == 1 && places.len() == weights.len() {
                    self.values[places.clone()].copy_from_slice(weights);
                } else {
                    for at in places.clone() {
                        for (replicate, &weight) in piece.row(kept[at]).iter().enumerate() {
                            self.values[replicate * kept.len() + at] = weight;
                        }
                    }
                }
                faulty = piece.first_faulty(kept[places].iter().copied());
            }
        }
        if let Some(row) = faulty.filter(|_| self.fault.is_none()) {
            self.fault = first_invalid(piece.row(row), |weight| !piece.refuses(weight)).map(
                |(at, value)| {
                    let replicate = self.replicates.start + at;
                    Error::ReplicateWeight { replicate, row: row as usize, value }
                },
            );
        }
    }

    /// Checks that every wanted row came, with a valid weight.
    pub(super) fn finish(mut self) -> Result<Self, Error> {
        if let Some(fault) = self.fault.take() {
            return Err(fault);
        }
        let absent = match self.work {
            Work::Fold { lists, .. } => {
                lists.iter().zip(&self.done).find_map(|(list, &done)| Some(list.get(done)?.row))
            }
            Work::Classes { classes, sums, .. } => (self.done[0]..classes.len())
                .find(|&row| classes[row] as usize + 1 < sums)
                .map(|row| row as u32),
            Work::Keep(rows) => rows.get(self.done[0]).copied(),
        };
        let replicate = self.replicates.start;
        let missing =
            |row| Error::ReplicateWeight { replicate, row: row as usize, value: f64::NAN };
        absent.map(missing).map_or(Ok(self), Err)
    }
}

/// The next items that lie in `rows`. If the source has skipped one, there are never any more.
fn advance<T>(
    items: &[T],
    row: impl Fn(&T) -> u32,
    done: &mut usize,
    rows: &Range<usize>,
) -> Range<usize> {
    let first = *done;
    if items.get(first).is_some_and(|item| rows.contains(&(row(item) as usize))) {
        let near = &items[first..items.len().min(first + rows.len())];
        *done += near.partition_point(|item| (row(item) as usize) < rows.end);
    }
    first..*done
}

struct Piece<'a> {
    weights: &'a [f64],
    first_row: usize,
    width: usize,
    least: f64,
}

impl Piece<'_> {
    #[inline(always)]
    fn row(&self, row: u32) -> &[f64] {
        &self.weights[(row as usize - self.first_row) * self.width..][..self.width]
    }

    /// The first of these rows that has a bad weight. Most pieces have none in any row.
    fn first_faulty(&self, mut rows: impl Iterator<Item = u32>) -> Option<u32> {
        refuses_any(self).then_some(())?;
        rows.find(|&row| self.row(row).iter().any(|&weight| self.refuses(weight)))
    }

    #[inline(always)]
    fn refuses(&self, weight: f64) -> bool {
        !((weight >= self.least) & (weight <= f64::MAX))
    }
}

vectorised! {
    fn refuses_any(piece: &Piece) -> bool {
        piece.weights.iter().fold(false, |any, &weight| any | piece.refuses(weight))
    }

    /// The same bits whether the replicates come alone or side by side.
    fn fold_classes(piece: &Piece, classes: &[u32], y: &[f64], sums: &mut [f64]) {
        let width = piece.width;
        if width == 1 {
            let (sums, _) = sums.as_chunks_mut::<2>();
            for ((&class, y), weight) in classes.iter().zip(y).zip(piece.weights) {
                let sum = &mut sums[class as usize];
                *sum = [sum[0] + weight, sum[1] + weight * y];
            }
            return;
        }
        for ((&class, &y), weights) in classes.iter().zip(y).zip(piece.weights.chunks(width)) {
            let (firsts, seconds) = sums[2 * width * class as usize..].split_at_mut(width);
            add_scaled(1.0, weights, firsts);
            add_scaled(y, weights, seconds);
        }
    }

    /// Folds a piece of one replicate; gives the first row with a bad weight.
    fn fold_column(piece: &Piece, entries: &[Entry], sums: &mut [f64]) -> Option<u32> {
        let (sums, _) = sums.as_chunks_mut::<2>();
        for entry in entries {
            let weight = piece.weights[entry.row as usize - piece.first_row];
            if piece.refuses(weight) {
                return Some(entry.row);
            }
            let sum = &mut sums[entry.sum as usize];
            *sum = [sum[0] + weight * entry.pair[0], sum[1] + weight * entry.pair[1]];
        }
        None
    }

    /// [`fold_column`] for many replicates side by side, with the same bits.
    fn fold_rows(piece: &Piece, entries: &[Entry], sums: &mut [f64]) -> Option<u32> {
        let width = piece.width;
        for entry in entries {
            let (firsts, seconds) =
                sums[2 * width * entry.sum as usize..][..2 * width].split_at_mut(width);
            let mut refused = false;
            for ((first, second), &weight) in firsts.iter_mut().zip(seconds).zip(piece.row(entry.row)) {
                *first += weight * entry.pair[0];
                *second += weight * entry.pair[1];
                refused |= piece.refuses(weight);
            }
            if refused {
                return Some(entry.row);
            }
        }
        None
    }
}
