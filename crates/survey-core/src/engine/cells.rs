use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use stat_math::parallel::{self, Job};
use stat_math::vector::sum;
use stat_types::{Cancelled, Progress, gather};

use crate::Design;
use crate::stages::Weighed;

/// The rows that are sorted into `count` cells at a time: within a core's cache, if cells are few.
pub(super) fn block_of(count: usize) -> usize {
    (64 * count).max(1 << 15)
}

/// The rows of each domain, or of each part of one, in the order of their sampling units.
/// A row lies in one cell at most, so work by cell takes time in rows and not in rows × cells.
pub(crate) struct Cells {
    starts: Vec<usize>,
    rows: Vec<u32>,
    /// Empty unless they are [kept](Self::weigh).
    weighed: Vec<Weighed>,
}

impl Cells {
    /// Sorts the `marked` rows by their code. A row whose code is `count` lies in no cell.
    pub fn new(design: &Design, codes: &[u32], marked: &[bool], count: usize) -> Self {
        let block = block_of(count);
        let sort = |index: usize| {
            let places = index * block..codes.len().min((index + 1) * block);
            let (mut kept, mut len) = (vec![0; places.len()], 0);
            // Leaving rows out without a branch is faster, since missing values fall at random.
            let keep = |row: u32| {
                kept[len] = row;
                len += usize::from(marked[row as usize] & (codes[row as usize] as usize != count));
            };
            match &design.stages.order {
                Some(order) => order[places].iter().copied().for_each(keep),
                None => places.map(|row| row as u32).for_each(keep),
            }
            kept.truncate(len);
            let codes = gather(codes, &kept);
            Self::sorted(&kept, &codes, count)
        };
        let blocks = parallel::map(codes.len().div_ceil(block), codes.len(), sort);
        let mut rows = Vec::with_capacity(blocks.iter().map(|block| block.rows.len()).sum());
        let mut starts = vec![0];
        for cell in 0..count {
            blocks.iter().for_each(|block| rows.extend(block.of(cell)));
            starts.push(rows.len());
        }
        Self { starts, rows, weighed: Vec::new() }
    }

    /// Keeps what the design says of each cell, for the several passes that will ask.
    pub fn weigh(self, design: &Design, progress: &Progress) -> Result<Self, Cancelled> {
        let runs = |cell: usize| design.stages.runs(self.of(cell));
        let all_runs = || Job::new(progress, self.rows.len()).map(self.count(), runs);
        let (weights, runs) =
            parallel::join(self.rows.len(), || self.gather(&design.weights), all_runs);
        let weighed = weights.into_iter().zip(runs?).map(|(own, runs)| Weighed::new(own, runs));
        Ok(Self { weighed: weighed.collect(), ..self })
    }

    pub fn weighed(&self, design: &Design, cell: usize) -> Cow<'_, Weighed> {
        let rows = self.of(cell);
        let anew = || Weighed::new(gather(&design.weights, rows), design.stages.runs(rows));
        self.weighed.get(cell).map_or_else(|| Cow::Owned(anew()), Cow::Borrowed)
    }

    /// The values of each cell's rows. The cells advance together, so that where their rows are
    /// mixed, each stretch of the values comes from memory once and not once for each.
    pub fn gather(&self, values: &[f64]) -> Vec<Vec<f64>> {
        let steps = values.len().div_ceil(block_of(self.count()));
        let band = self.count().div_ceil(parallel::threads(self.rows.len())).max(1);
        let of_band = |index: usize| {
            let cells = (index * band..self.count()).take(band).map(|cell| self.of(cell));
            let mut all: Vec<_> =
                cells.clone().map(|rows| Vec::with_capacity(rows.len())).collect();
            for step in 1..=steps {
                for (own, rows) in all.iter_mut().zip(cells.clone()) {
                    let rows = &rows[own.len()..rows.len() * step / steps];
                    own.extend(rows.iter().map(|&row| values[row as usize]));
                }
            }
            all
        };
        let bands = parallel::map(self.count().div_ceil(band), self.rows.len(), of_band);
        bands.into_iter().flatten().collect()
    }

    /// So many cells without rows.
    pub fn empty(count: usize) -> Self {
        Self { starts: vec![0; count + 1], rows: Vec::new(), weighed: Vec::new() }
    }

    /// Splits every cell into `parts`; `part(cell, row)` says where a row goes.
    pub fn split(&self, parts: usize, part: impl Fn(usize, usize) -> usize) -> Self {
        let mut codes = Vec::with_capacity(self.rows.len());
        for cell in 0..self.count() {
            let code = |&row: &u32| (cell * parts + part(cell, row as usize)) as u32;
            codes.extend(self.of(cell).iter().map(code));
        }
        Self::sorted(&self.rows, &codes, self.count() * parts)
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where a cell lies in [`rows`](Self::rows).
    pub fn span(&self, cell: usize) -> Range<usize> {
        self.starts[cell]..self.starts[cell + 1]
    }

    pub fn of(&self, cell: usize) -> &[u32] {
        &self.rows[self.span(cell)]
    }

    /// All rows, cell after cell.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    fn sorted(unsorted: &[u32], codes: &[u32], count: usize) -> Self {
        if codes.is_sorted() {
            let start = |code: usize| codes.partition_point(|&other| (other as usize) < code);
            let starts = (0..=count).map(start).collect();
            return Self { starts, rows: unsorted.to_vec(), weighed: Vec::new() };
        }
        let mut starts = vec![0; count + 1];
        codes.iter().for_each(|&code| starts[code as usize + 1] += 1);
        (0..count).for_each(|cell| starts[cell + 1] += starts[cell]);
        let mut next = starts.clone();
        let mut rows = vec![0; unsorted.len()];
        for (&row, &code) in unsorted.iter().zip(codes) {
            rows[next[code as usize]] = row;
            next[code as usize] += 1;
        }
        Self { starts, rows, weighed: Vec::new() }
    }
}

/// How much of the sample stands behind a cell, counting only rows with a positive weight.
#[derive(Debug)]
pub(crate) struct Support {
    pub n: usize,
    pub weight: f64,
    /// The sum of the squared weights.
    pub squares: f64,
    psus: Arc<Vec<u32>>,
    strata: usize,
}

impl Support {
    pub fn new(design: &Design, weighed: &Weighed) -> Self {
        let Weighed { weights, runs, .. } = weighed;
        let all = Self {
            n: weights.iter().filter(|&&weight| weight > 0.0).count(),
            weight: sum(weights),
            squares: weighed.squares(),
            psus: Arc::clone(runs.psus()),
            strata: runs.strata(),
        };
        if all.n == weights.len() {
            return all;
        }
        let psus = runs.psus().iter().zip(runs.totals(|at| weights[at]).swap_remove(0));
        all.on(psus.filter(|(_, weight)| *weight > 0.0).map(|(&psu, _)| psu).collect(), design)
    }

    /// The same on other `psus`.
    fn on(&self, psus: Vec<u32>, design: &Design) -> Self {
        let strata = design.stages.first().by_stratum(&psus).count();
        Self { psus: Arc::new(psus), strata, ..*self }
    }

    /// Counts the PSUs of the `whole` domain, missing values and all, unless the values lie in one.
    pub fn with_psus_of(self, Self { psus, strata, .. }: Self) -> Self {
        if self.psus.len() < 2 { self } else { Self { psus, strata, ..self } }
    }

    /// The degrees of freedom of two cells together.
    pub fn joint_df(&self, other: &Self, design: &Design) -> Option<f64> {
        let mut psus = [&self.psus[..], &other.psus].concat();
        psus.sort();
        psus.dedup();
        self.on(psus, design).df(design)
    }

    /// PSUs less strata, but at least 1; `None` within one PSU.
    pub fn df(&self, design: &Design) -> Option<f64> {
        if self.psus.len() < 2 {
            return None;
        }
        let own = (self.psus.len() - self.strata).max(1) as f64;
        Some(design.replication().map_or(own, |replication| replication.df(own)))
    }

    /// The variance of a mean in a simple random sample of this size, from the weighted variance
    /// of the values. The sample is drawn without replacement if the weights allow it, which
    /// relative ones do not: they sum to a little more than n in a domain only by chance.
    pub fn srs_variance(&self, variance: f64, are_weights_relative: bool) -> f64 {
        let n = self.n as f64;
        let unsampled =
            if self.weight > n && !are_weights_relative { 1.0 - n / self.weight } else { 1.0 };
        variance * unsampled / (n - 1.0)
    }
}
