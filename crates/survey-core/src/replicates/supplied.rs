use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use stat_math::parallel::Job;
use stat_types::{Progress, check_length, gather};

use super::multipliers::{self, Evidence};
use super::source::{Entry, Work};
use super::{Band, Folded, ReplicateKind, ReplicateSource, Terms};
use crate::Error;
use crate::weighting::Weighting;

/// How many weights an estimator that needs whole replicates holds at a time: 128 MB.
const HELD_WEIGHTS: usize = 1 << 24;

/// Neighbouring rows often share a cell. Giving a cell several sums, used in turn, keeps each
/// addition from waiting for the last. With many cells the sums would leave the cache instead.
const LANES: usize = 4;
const MAX_CELLS_IN_LANES: usize = 1024;

/// Replicate weights that are read from a source whenever they are needed.
pub(crate) struct Supplied {
    source: Arc<dyn ReplicateSource>,
    kind: ReplicateKind,
    /// The main weights before any adjustment.
    base: Vec<f64>,
    weighting: Option<Weighting>,
}

impl fmt::Debug for Supplied {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supplied").field("count", &self.source.count()).finish_non_exhaustive()
    }
}

impl Supplied {
    pub fn new(
        source: Arc<dyn ReplicateSource>,
        kind: ReplicateKind,
        base: Vec<f64>,
        mut weighting: Option<Weighting>,
    ) -> Self {
        if let Some(weighting) = &mut weighting {
            weighting.expect_replicates(source.count());
        }
        Self { source, kind, base, weighting }
    }

    fn rows(&self) -> usize {
        self.base.len()
    }

    /// Reads and checks some replicates. `seen` gathers what the `probes` show over several reads.
    fn read<'a>(
        &self,
        replicates: Range<usize>,
        wanted: &[bool],
        work: Work<'a>,
        probes: &'a [u32],
        seen: &mut Evidence,
        progress: &Progress,
    ) -> Result<Vec<Band<'a>>, Error> {
        let least = if self.kind == ReplicateKind::Sdr { f64::MIN } else { 0.0 };
        let start = |replicates| Band::new(replicates, work, least, probes);
        let bands = self.source.stream_with_progress(replicates.clone(), wanted, &start, progress);
        // A source that is cancelled fails in a way of its own.
        progress.check()?;
        let bands = bands.map_err(|error| Error::Source(error.into()))?;
        let found = bands.iter().map(|band| band.replicates.len()).sum();
        check_length("replicates", replicates.len(), found)?;
        let bands: Vec<Band> = bands.into_iter().map(Band::finish).collect::<Result<_, _>>()?;
        for band in &bands {
            seen.add(band.replicates.len(), &band.probed);
        }
        seen.check(&gather(&self.base, probes), self.kind)?;
        Ok(bands)
    }

    pub fn fold(&self, terms: &[Terms], progress: &Progress) -> Result<Folded, Error> {
        if self.weighting.is_some() {
            return self.fold_adjusted(terms, progress);
        }
        let cells: usize = terms.iter().map(|terms| terms.cells.count()).sum();
        let lanes = if cells <= MAX_CELLS_IN_LANES { LANES } else { 1 };
        let mut wanted = vec![false; self.rows()];
        let mut first = 0;
        let mut lists = Vec::new();
        for terms in terms {
            lists.push(self.entries(terms, first, lanes));
            terms.cells.rows().iter().for_each(|&row| wanted[row as usize] = true);
            first += terms.cells.count();
        }

        let work = Work::Fold { lists: &lists, sums: cells * lanes };
        self.folded(work, &wanted, cells, lanes, progress)
    }

    /// Σw and Σw·y in each of `count` classes, under each replicate. A row whose class is `count`
    /// is left out. `None` if the replicates must first be calibrated.
    pub fn fold_classes(
        &self,
        mut classes: Vec<u32>,
        y: &[f64],
        count: usize,
        progress: &Progress,
    ) -> Result<Option<Folded>, Error> {
        if self.weighting.is_some() {
            return Ok(None);
        }
        let lanes = if count <= MAX_CELLS_IN_LANES / LANES { LANES } else { 1 };
        let wanted: Vec<bool> = classes.iter().map(|&class| (class as usize) < count).collect();
        for (row, class) in classes.iter_mut().enumerate() {
            *class = (*class as usize * lanes + (row & (lanes - 1))).min(count * lanes) as u32;
        }
        let work = Work::Classes { classes: &classes, y, sums: count * lanes + 1 };
        self.folded(work, &wanted, count, lanes, progress).map(Some)
    }

    /// Reads all replicates, and adds up the lanes of each cell.
    fn folded(
        &self,
        work: Work,
        wanted: &[bool],
        cells: usize,
        lanes: usize,
        progress: &Progress,
    ) -> Result<Folded, Error> {
        let mut folded = Vec::new();
        let probes = multipliers::probes(wanted, &self.base);
        let mut seen = Evidence::default();
        for band in self.read(0..self.source.count(), wanted, work, &probes, &mut seen, progress)? {
            let width = band.replicates.len();
            folded.extend((0..width).map(|replicate| {
                let term = |cell: usize, term: usize| -> f64 {
                    let sums = cell * lanes..(cell + 1) * lanes;
                    sums.map(|sum| band.values[(2 * sum + term) * width + replicate]).sum()
                };
                (0..cells).map(|cell| [term(cell, 0), term(cell, 1)]).collect()
            }));
        }
        Ok(folded)
    }

    /// The terms in row order, with cells numbered from `first`.
    fn entries(&self, terms: &Terms, first: usize, lanes: usize) -> Vec<Entry> {
        let (_, rank) = self.ranks(terms.cells.rows());
        let mut entries = vec![Entry::default(); terms.pairs.len()];
        for cell in 0..terms.cells.count() {
            for (at, lane) in terms.cells.span(cell).zip((0..lanes).cycle()) {
                let sum = ((first + cell) * lanes + lane) as u32;
                let row = terms.cells.rows()[at];
                entries[rank[row as usize] as usize] = Entry { row, sum, pair: terms.pairs[at] };
            }
        }
        entries
    }

    /// Whether each row is one of `rows`, and how many of them come before it.
    fn ranks(&self, rows: &[u32]) -> (Vec<bool>, Vec<u32>) {
        let mut wanted = vec![false; self.rows()];
        rows.iter().for_each(|&row| wanted[row as usize] = true);
        let mut before = 0;
        let rank = |&wanted: &bool| {
            before += u32::from(wanted);
            before - u32::from(wanted)
        };
        let ranks = wanted.iter().map(rank).collect();
        (wanted, ranks)
    }

    /// Calibrating a replicate takes all of its weights, so nothing can be folded in passing.
    fn fold_adjusted(&self, terms: &[Terms], progress: &Progress) -> Result<Folded, Error> {
        let rows: Vec<u32> = (0..self.rows() as u32).collect();
        self.map_columns(&rows, progress, |weights| {
            let sum = |Terms { cells, pairs }: &Terms, cell: usize| {
                let rows = cells.of(cell).iter().map(|&row| weights[row as usize]);
                let terms = rows.zip(&pairs[cells.span(cell)]);
                terms.fold([0.0; 2], |sum, (w, pair)| [sum[0] + w * pair[0], sum[1] + w * pair[1]])
            };
            let sums = terms.iter().map(|terms| (terms, 0..terms.cells.count()));
            sums.flat_map(|(terms, cells)| cells.map(move |cell| sum(terms, cell))).collect()
        })
    }

    pub fn map_columns<T: Send>(
        &self,
        rows: &[u32],
        progress: &Progress,
        visit: impl Fn(&[f64]) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let (wanted, places) = if self.weighting.is_some() {
            (vec![true; self.rows()], rows.to_vec())
        } else {
            let (wanted, ranks) = self.ranks(rows);
            (wanted, rows.iter().map(|&row| ranks[row as usize]).collect())
        };
        let kept: Vec<u32> = (0..self.rows() as u32).filter(|&row| wanted[row as usize]).collect();

        let is_in_order = places.len() == kept.len() && places.is_sorted();

        let count = self.source.count();
        let passes = (count * kept.len()).div_ceil(HELD_WEIGHTS).max(1);
        let batch = count.div_ceil(passes);
        let probes = multipliers::probes(&wanted, &self.base);
        let mut seen = Evidence::default();
        let mut results = Vec::with_capacity(count);
        for first in (0..count).step_by(batch) {
            let bands = self.read(
                first..count.min(first + batch),
                &wanted,
                Work::Keep(&kept),
                &probes,
                &mut seen,
                progress,
            )?;
            let columns: Vec<&[f64]> = (bands.iter())
                .flat_map(|band| (0..band.replicates.len()).map(move |at| (band, at)))
                .map(|(band, at)| &band.values[at * kept.len()..][..kept.len()])
                .collect();
            let estimate = |at: usize| {
                let weights = match &self.weighting {
                    Some(weighting) => {
                        &weighting.adjust_replicate(first + at, columns[at], progress)?
                    }
                    None => columns[at],
                };
                Ok::<T, Error>(match is_in_order {
                    true => visit(weights),
                    false => visit(&gather(weights, &places)),
                })
            };
            let job = Job::new(progress, columns.len() * kept.len()).named("Replicates");
            results.extend(job.try_map(columns.len(), estimate)?);
        }
        Ok(results)
    }
}
