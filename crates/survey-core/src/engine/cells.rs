use std::ops::Range;

use crate::Design;

/// The rows of each domain, or of each part of one, in the order of their sampling units.
/// A row lies in one cell at most, so work by cell takes time in rows and not in rows × cells.
#[derive(Debug)]
pub(crate) struct Cells {
    starts: Vec<usize>,
    rows: Vec<u32>,
}

impl Cells {
    /// Sorts rows by their code. A row whose code is `count` lies in no cell.
    pub fn new(design: &Design, codes: &[u32], count: usize) -> Self {
        // Leaving rows out without a branch is faster, since missing values fall at random.
        let mut kept = vec![0; codes.len() + 1];
        let mut len = 0;
        for row in design.stages.ordered_rows() {
            kept[len] = row as u32;
            len += usize::from(codes[row] as usize != count);
        }
        kept.truncate(len);
        if count == 1 {
            return Self { starts: vec![0, len], rows: kept };
        }
        let codes: Vec<u32> = kept.iter().map(|&row| codes[row as usize]).collect();
        Self::sorted(&kept, &codes, count)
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

    fn sorted(unsorted: &[u32], codes: &[u32], count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        codes.iter().for_each(|&code| starts[code as usize + 1] += 1);
        (0..count).for_each(|cell| starts[cell + 1] += starts[cell]);
        let mut next = starts.clone();
        let mut rows = vec![0; unsorted.len()];
        for (&row, &code) in unsorted.iter().zip(codes) {
            rows[next[code as usize]] = row;
            next[code as usize] += 1;
        }
        Self { starts, rows }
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
}

/// How much of the sample stands behind a cell, counting only rows with a positive weight.
#[derive(Debug)]
pub(crate) struct Support {
    pub n: usize,
    pub weight: f64,
    /// The sum of the squared weights.
    pub squares: f64,
    psus: Vec<u32>,
}

impl Support {
    pub fn new(design: &Design, rows: &[u32]) -> Self {
        let codes = design.stages.first().units.codes();
        let mut support = Self { n: 0, weight: 0.0, squares: 0.0, psus: Vec::new() };
        for &row in rows {
            let (weight, psu) = (design.weights[row as usize], codes[row as usize]);
            if weight > 0.0 {
                support.n += 1;
                support.weight += weight;
                support.squares += weight * weight;
                if support.psus.last() != Some(&psu) {
                    support.psus.push(psu);
                }
            }
        }
        support
    }

    /// Counts the PSUs of the `whole` domain, missing values and all, unless the values lie in one.
    pub fn with_psus_of(self, whole: Self) -> Self {
        if self.psus.len() < 2 { self } else { Self { psus: whole.psus, ..self } }
    }

    /// The degrees of freedom of two cells together.
    pub fn joint_df(&self, other: &Self, design: &Design) -> Option<f64> {
        let mut psus = [&self.psus[..], &other.psus].concat();
        psus.sort();
        psus.dedup();
        Self { psus, ..*self }.df(design)
    }

    /// PSUs less strata, but at least 1; `None` within one PSU.
    pub fn df(&self, design: &Design) -> Option<f64> {
        if self.psus.len() < 2 {
            return None;
        }
        let stratum = |psu: &u32| design.stages.first().stratum_of_unit[*psu as usize];
        let strata = self.psus.chunk_by(|a, b| stratum(a) == stratum(b)).count();
        let own = (self.psus.len() - strata).max(1) as f64;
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
