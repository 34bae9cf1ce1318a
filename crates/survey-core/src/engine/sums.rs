use std::borrow::Cow;
use std::sync::Arc;

use stat_math::parallel::{self, Job};
use stat_math::vector::{dot, sum, sum_of};
use stat_types::{Progress, gather};

use super::{Cells, Quantity};
use crate::replicates::Terms;
use crate::sway::Sway;
use crate::{Design, Error};

/// The weighted total of a variable in each cell, or its ratio to another total.
pub(crate) struct Sums<'a> {
    pub cells: Arc<Cells>,
    /// The value of each row; without any, rows are counted.
    pub values: Option<Cow<'a, [f64]>>,
    pub per: Per<'a>,
    /// Whether the interval needs [`Summed::sway`].
    pub has_sway: bool,
}

/// The denominator of [`Sums`].
#[derive(Clone, Copy)]
pub(crate) enum Per<'a> {
    Nothing,
    /// The weighted count of the cell.
    Unit,
    /// The total of a second variable.
    Total(&'a [f64]),
}

/// The result of [`Sums`] in one cell. Its value is not finite where the denominator is zero.
pub(crate) struct Summed {
    pub quantity: Quantity,
    /// The weighted variance of the influence values, times the squared sum of the weights.
    pub spread: f64,
    /// Σ weight² · y.
    pub squares: f64,
    pub sway: Sway,
}

/// One cell's rows, ready for either kind of variance.
struct Prepared {
    value: f64,
    weights: Vec<f64>,
    /// y for a total, and y − ratio · x for a ratio, which keeps its digits under any offset.
    residuals: Vec<f64>,
    divisors: Vec<f64>,
    denominator: f64,
}

impl Sums<'_> {
    /// The weighted count of each cell.
    pub fn counts(cells: Arc<Cells>) -> Self {
        Self { cells, values: None, per: Per::Nothing, has_sway: false }
    }

    fn prepare(&self, design: &Design, cell: usize) -> Prepared {
        let rows = self.cells.of(cell);
        let column = |values: Option<&[f64]>| {
            values.map_or_else(|| vec![1.0; rows.len()], |values| gather(values, rows))
        };
        let weights = gather(&design.weights, rows);
        let mut residuals = column(self.values.as_deref());
        let divisors = match self.per {
            Per::Nothing => {
                let value = dot(&weights, &residuals);
                return Prepared { value, weights, residuals, divisors: vec![], denominator: 1.0 };
            }
            Per::Unit => column(None),
            Per::Total(values) => column(Some(values)),
        };
        let denominator = dot(&weights, &divisors);
        let mut value = 0.0;
        // The second round removes the rounding error of the first: a constant has no variance.
        for _ in 0..2 {
            let step = dot(&weights, &residuals) / denominator;
            residuals.iter_mut().zip(&divisors).for_each(|(residual, x)| *residual -= step * x);
            value += step;
        }
        Prepared { value, weights, residuals, divisors, denominator }
    }
}

impl Prepared {
    fn squares(&self) -> f64 {
        let squares = |values: &[f64]| sum_of(&self.weights, values, |w, y| w * w * y);
        squares(&self.residuals) + self.value * squares(&self.divisors)
    }

    fn spread(&self) -> f64 {
        let weight = sum(&self.weights);
        let mean = dot(&self.weights, &self.residuals) / weight;
        let squares = sum_of(&self.weights, &self.residuals, |w, e| w * (e - mean) * (e - mean));
        squares * weight / (self.denominator * self.denominator)
    }
}

impl Design {
    /// Evaluates several [`Sums`], reading any replicate weights once for all of them.
    pub(crate) fn sum_cells(
        &self,
        all: &[Sums],
        progress: &Progress,
    ) -> Result<Vec<Vec<Summed>>, Error> {
        let Some(replication) = self.replication() else {
            return all.iter().map(|sums| self.linearise_sums(sums, progress)).collect();
        };
        replication.check_size(all.iter().map(|sums| sums.cells.count()).sum())?;
        let mut terms = Vec::new();
        let mut estimates = Vec::new();
        for sums in all {
            let cells = &*sums.cells;
            let prepare = |cell: usize| {
                let prepared = sums.prepare(self, cell);
                let Prepared { weights, residuals, denominator, .. } = &prepared;
                let sway = sums.has_sway.then(|| {
                    let contributions =
                        self.stages.runs(cells.of(cell)).weighted_totals(weights, residuals);
                    self.stages.sway(&contributions).times(*denominator)
                });
                (prepared, sway.unwrap_or(Sway::NONE))
            };
            let mut pairs = Vec::with_capacity(cells.rows().len());
            let mut estimated = Vec::new();
            for (prepared, sway) in
                Job::new(progress, cells.rows().len()).map(cells.count(), prepare)?
            {
                let divisors = prepared.divisors.iter().chain(std::iter::repeat(&0.0));
                pairs.extend(prepared.residuals.iter().zip(divisors).map(|(&e, &x)| [e, x]));
                estimated.push((prepared.value, prepared.spread(), prepared.squares(), sway));
            }
            terms.push(Terms { cells, pairs });
            estimates.push(estimated);
        }

        let folded = replication.fold(&terms, progress)?;
        let mut first = 0;
        let summed = |(sums, estimated): (&Sums, Vec<(f64, f64, f64, Sway)>)| {
            let summed = parallel::map(estimated.len(), estimated.len() * folded.len(), |cell| {
                let (value, spread, squares, sway) = estimated[cell];
                let deviation =
                    |replicate: &Vec<[f64; 2]>| match (sums.per, replicate[first + cell]) {
                        (Per::Nothing, [total, _]) => total - value,
                        (_, [residual, denominator]) => residual / denominator,
                    };
                let deviations = folded.iter().map(deviation).collect();
                Summed { quantity: Quantity::replicated(value, deviations), spread, squares, sway }
            });
            first += estimated.len();
            summed
        };
        Ok(all.iter().zip(estimates).map(summed).collect())
    }

    fn linearise_sums(&self, sums: &Sums, progress: &Progress) -> Result<Vec<Summed>, Error> {
        Ok(Job::new(progress, sums.cells.rows().len()).map(sums.cells.count(), |cell| {
            let prepared = sums.prepare(self, cell);
            let Prepared { value, weights, residuals, denominator, .. } = &prepared;
            let rows = sums.cells.of(cell);
            let contributions = self.stages.runs(rows).weighted_totals(weights, residuals);
            let quantity = self.linearise(*value, rows, residuals, &contributions);
            let sway = sums.has_sway.then(|| self.stages.sway(&contributions));
            Summed {
                quantity: quantity.rescaled(*value, 1.0 / denominator),
                spread: prepared.spread(),
                squares: prepared.squares(),
                sway: sway.unwrap_or(Sway::NONE).times(*denominator),
            }
        })?)
    }
}
