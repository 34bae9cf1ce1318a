use std::borrow::Cow;
use std::sync::{Arc, Mutex, PoisonError};

use stat_math::parallel::{self, Job};
use stat_math::vector::{add_scaled, dot, sum, sum_of};
use stat_types::{Adjustment, Cancelled, Progress, gather};

use super::{Cells, Evidence, Metric, Quantity, row_variance};
use crate::design::Variance;
use crate::replicates::Terms;
use crate::stages::{Leverage, UnitTotals, Weighed};
use crate::{Design, Error};

/// The weighted total of a variable in each cell, or its ratio to another total.
pub(crate) struct Sums<'a> {
    pub cells: Arc<Cells>,
    /// The value of each row; without any, rows are counted.
    pub values: Option<Cow<'a, [f64]>>,
    pub per: Per<'a>,
    /// What [`Figures::evidence`] is wanted for, if it is.
    pub study: Option<Study>,
}

/// The kind of estimate whose interval is to be adjusted.
#[derive(Clone, Copy)]
pub(crate) enum Study {
    Total,
    /// A mean, a share or a ratio.
    Quotient,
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
    pub figures: Figures,
}

/// What a cell's rows show besides its estimate.
#[derive(Clone, Copy)]
pub(crate) struct Figures {
    /// The weighted variance of the influence values, times the squared sum of the weights.
    pub spread: f64,
    /// The variance if the rows were independent; for a count, Σw².
    pub row_variance: f64,
    /// The rows that have a positive weight and a value other than zero.
    pub cases: usize,
    pub evidence: Option<Evidence>,
}

impl Summed {
    pub fn adjustment(&self, metric: &Metric) -> Option<Adjustment> {
        let Figures { evidence, row_variance, .. } = &self.figures;
        Some(evidence.as_ref()?.adjustment(&self.quantity, *row_variance, metric))
    }
}

/// One cell's rows, ready for either kind of variance.
struct Prepared<'a> {
    value: f64,
    weighed: Cow<'a, Weighed>,
    /// y for a total, and y − ratio · x for a ratio, which keeps its digits under any offset.
    residuals: Vec<f64>,
    /// x, for [`Per::Total`].
    divisors: Vec<f64>,
    denominator: f64,
    cases: usize,
}

impl Sums<'_> {
    /// The weighted count of each cell.
    pub fn counts(cells: Arc<Cells>) -> Self {
        Self { cells, values: None, per: Per::Nothing, study: None }
    }

    /// `each(cell, prepared)` of every cell.
    fn map_prepared<T: Send>(
        &self,
        design: &Design,
        progress: &Progress,
        each: impl Fn(usize, Prepared) -> T + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        let values = self.values.as_deref().map_or_else(Vec::new, |y| self.cells.gather(y));
        let values: Vec<Mutex<Vec<f64>>> = values.into_iter().map(Mutex::new).collect();
        Job::new(progress, self.cells.rows().len()).map(self.cells.count(), |cell| {
            let own = match values.get(cell) {
                Some(own) => {
                    std::mem::take(&mut *own.lock().unwrap_or_else(PoisonError::into_inner))
                }
                None => vec![1.0; self.cells.span(cell).len()],
            };
            each(cell, self.prepare(design, cell, own))
        })
    }

    fn prepare(&self, design: &Design, cell: usize, mut residuals: Vec<f64>) -> Prepared<'_> {
        let rows = self.cells.of(cell);
        let weighed = self.cells.weighed(design, cell);
        let weights = &weighed.weights;
        let cases = sum_of(weights, &residuals, |w, y| f64::from((w > 0.0) & (y != 0.0))) as usize;
        let (divisors, denominator) = match self.per {
            Per::Nothing => {
                let (value, divisors) = (dot(weights, &residuals), Vec::new());
                return Prepared { value, weighed, residuals, divisors, denominator: 1.0, cases };
            }
            Per::Unit => (Vec::new(), sum(weights)),
            Per::Total(values) => {
                let divisors = gather(values, rows);
                let denominator = dot(weights, &divisors);
                (divisors, denominator)
            }
        };
        let mut value = 0.0;
        // The second round removes the rounding error of the first: a constant has no variance.
        for _ in 0..2 {
            let step = dot(weights, &residuals) / denominator;
            match self.per {
                Per::Total(_) => add_scaled(-step, &divisors, &mut residuals),
                _ => residuals.iter_mut().for_each(|residual| *residual -= step),
            }
            value += step;
        }
        Prepared { value, weighed, residuals, divisors, denominator, cases }
    }

    fn evidence(
        &self,
        design: &Design,
        prepared: &Prepared,
        contributions: &[Vec<f64>],
        quantity: Option<&Quantity>,
    ) -> Option<Evidence> {
        let weighed @ Weighed { weights, runs, .. } = &*prepared.weighed;
        let parts;
        let leverage = match (self.study?, self.per) {
            (Study::Total, _) => Leverage::None,
            (_, Per::Total(_)) => {
                parts = runs.totals(|at| (weights[at] * prepared.divisors[at]).abs());
                Leverage::Of(&parts)
            }
            _ => Leverage::Weight,
        };
        let totals = UnitTotals { weighed, contributions, leverage };
        Some(design.evidence(&totals, prepared.denominator, quantity))
    }
}

impl Prepared<'_> {
    fn contributions(&self) -> Vec<Vec<f64>> {
        self.weighed.runs.weighted_totals(&self.weighed.weights, &self.residuals)
    }

    fn figures(&self) -> Figures {
        let weights = &self.weighed.weights;
        let weight = sum(weights);
        // From a value that counts, so that a constant has no spread at all.
        let counted = weights.iter().zip(&self.residuals).find(|(weight, _)| **weight > 0.0);
        let origin = counted.map_or(0.0, |(_, &residual)| residual);
        let mean = sum_of(weights, &self.residuals, |w, e| w * (e - origin)) / weight;
        let squares = sum_of(weights, &self.residuals, |w, e| w * (e - origin - mean).powi(2));
        let scale = self.denominator * self.denominator;
        Figures {
            spread: squares * weight / scale,
            row_variance: row_variance(weights, &self.residuals) / scale,
            cases: self.cases,
            evidence: None,
        }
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
            let prepare = |_, prepared: Prepared| {
                let evidence = (sums.study)
                    .and_then(|_| sums.evidence(self, &prepared, &prepared.contributions(), None));
                (
                    Figures { evidence, ..prepared.figures() },
                    prepared.value,
                    prepared.residuals,
                    prepared.divisors,
                )
            };
            let mut pairs = Vec::with_capacity(cells.rows().len());
            let mut estimated = Vec::new();
            for (figures, value, residuals, divisors) in
                sums.map_prepared(self, progress, prepare)?
            {
                let each = f64::from(matches!(sums.per, Per::Unit));
                let divisors = divisors.iter().chain(std::iter::repeat(&each));
                pairs.extend(residuals.iter().zip(divisors).map(|(&e, &x)| [e, x]));
                estimated.push((value, figures));
            }
            terms.push(Terms { cells, pairs });
            estimates.push(estimated);
        }

        let folded = replication.fold(&terms, progress)?;
        let mut first = 0;
        let summed = |(sums, estimated): (&Sums, Vec<(f64, Figures)>)| {
            let summed = parallel::map(estimated.len(), estimated.len() * folded.len(), |cell| {
                let (value, figures) = estimated[cell];
                let deviation =
                    |replicate: &Vec<[f64; 2]>| match (sums.per, replicate[first + cell]) {
                        (Per::Nothing, [total, _]) => total - value,
                        (_, [residual, denominator]) => residual / denominator,
                    };
                let deviations = folded.iter().map(deviation).collect();
                Summed { quantity: Quantity::replicated(value, deviations), figures }
            });
            first += estimated.len();
            summed
        };
        Ok(all.iter().zip(estimates).map(summed).collect())
    }

    fn linearise_sums(&self, sums: &Sums, progress: &Progress) -> Result<Vec<Summed>, Error> {
        Ok(sums.map_prepared(self, progress, |cell, prepared| {
            let Prepared { value, weighed, residuals, denominator, .. } = &prepared;
            let (rows, contributions) = (sums.cells.of(cell), &prepared.contributions());
            let linearise =
                || self.linearise(*value, rows, residuals, &weighed.runs, contributions);
            let evidence = |quantity| sums.evidence(self, &prepared, contributions, quantity);
            // Only the evidence under calibration has to wait for the quantity.
            let calibrated = matches!(self.variance, Variance::Linearised(Some(_))).then(linearise);
            let (evidence, (own, figures)) = parallel::join(
                rows.len(),
                || evidence(calibrated.as_ref()),
                || (calibrated.clone().unwrap_or_else(linearise), prepared.figures()),
            );
            let quantity = own.rescaled(*value, 1.0 / denominator);
            Summed { quantity, figures: Figures { evidence, ..figures } }
        })?)
    }
}
