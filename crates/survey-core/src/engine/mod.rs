//! The variance engine. It turns an estimator into a [`Quantity`] per domain: from influence
//! values under a linearised design, and by estimating again under a replicated one.
//!
//! There are two ways in. [`Sums`] are totals and ratios of totals, whose replicates can be folded
//! as they stream past. An [`Estimator`] is anything else, and sees one whole replicate at a time.

mod cells;
mod evidence;
mod first_order;
mod one_pass;
mod quantity;
mod refits;
mod residuals;
mod shortcuts;
mod sums;

use stat_math::adjusted::with_floor;
use stat_math::parallel::Job;
use stat_types::{Adjustment, Cancelled, Intervals};

pub(crate) use cells::{Cells, Support};
use evidence::{Evidence, row_variance};
pub(crate) use one_pass::PlainSum;
use quantity::Scores;
pub(crate) use quantity::{Metric, Quantity};
use refits::Refits;
pub(crate) use residuals::Residuals;
pub(crate) use shortcuts::{BAND, Classes, NeedsRows, Shortcuts, TermSums};
pub(crate) use sums::{Figures, Per, Study, Summed, Sums};

use crate::design::Variance;
use crate::stages::{Leverage, Norm, Runs, UnitTotals, Weighed};
use crate::statistics::Scope;
use crate::{Design, Error, Estimator, Fit, Note};

/// A term of a fit, with its adjustment if intervals are adjusted.
type Term = (Quantity, Option<Adjustment>);

/// An estimator's fit in one cell.
pub(crate) type Fitted<'a> = Result<(Box<dyn Fit + 'a>, Vec<Term>), Note>;

impl Design {
    /// The linearised quantity that has these influence values on `rows`, and none elsewhere.
    fn linearise(
        &self,
        value: f64,
        rows: &[u32],
        influence: &[f64],
        runs: &Runs,
        contributions: &[Vec<f64>],
    ) -> Quantity {
        let (slots, norm) = self.stages.slots(runs, contributions);
        let Variance::Linearised(Some(residuals)) = &self.variance else {
            return Quantity::linear(value, Scores { slots, ..Scores::default() }, norm);
        };
        let scores = residuals.scores(slots, rows, influence);
        let norm = Norm::of(&scores.slots, &self.stages.coefficients);
        Quantity::linear(value, scores, norm)
    }

    /// Fits an estimator in every cell.
    pub(crate) fn fit_cells<'a>(
        &self,
        estimator: &'a dyn Estimator,
        scope: &Scope,
    ) -> Result<Vec<Fitted<'a>>, Error> {
        let Scope { cells, progress, .. } = scope;
        estimator.check_used(cells.rows())?;
        let width = estimator.terms().len();
        let fit = |cell: usize| {
            let weights = cells.weighed(self, cell).weights.clone();
            if weights.iter().all(|&weight| weight == 0.0) {
                return Err(Note::NoRows);
            }
            estimator.fit_with_progress(cells.of(cell), weights, progress)
        };
        let fits = Job::new(progress, cells.rows().len() * width).map(cells.count(), fit)?;
        self.measure_fits(fits, width, scope)
    }

    /// Finds the error of each cell's fit, which has so many terms.
    pub(crate) fn measure_fits<'a>(
        &self,
        fits: Vec<Result<Box<dyn Fit + 'a>, Note>>,
        width: usize,
        scope: &Scope,
    ) -> Result<Vec<Fitted<'a>>, Error> {
        let Scope { cells, progress, .. } = scope;
        let job = Job::new(progress, cells.rows().len() * width);
        let quantities = match self.replication() {
            None => job.try_map(cells.count(), |cell| {
                let (rows, weighed) = (cells.of(cell), cells.weighed(self, cell));
                self.terms_of(&fits[cell], cell, scope, |_, value, influence, contributions| {
                    self.linearise(value, rows, influence, &weighed.runs, contributions)
                })
            })?,
            Some(replication) => {
                replication.check_size(cells.count() * width)?;
                let deviations =
                    Refits::new(self, replication, &fits, width, scope).deviations()?;
                job.try_map(cells.count(), |cell| {
                    self.terms_of(&fits[cell], cell, scope, |term, value, _, _| {
                        Quantity::replicated(value, deviations[cell].row(term).to_vec())
                    })
                })?
            }
        };
        // A fit that was cancelled only says that it has no estimate.
        progress.check()?;
        Ok(fits.into_iter().zip(quantities).map(|(fit, terms)| Ok((fit?, terms))).collect())
    }

    /// Each term's `quantity(term, value, influence, contributions)`, and its adjustment.
    fn terms_of(
        &self,
        fit: &Result<Box<dyn Fit + '_>, Note>,
        cell: usize,
        scope: &Scope,
        quantity: impl Fn(usize, f64, &[f64], &[Vec<f64>]) -> Quantity + Sync,
    ) -> Result<Vec<Term>, Cancelled> {
        let Ok(fit) = fit else { return Ok(Vec::new()) };
        let (rows, values, metric) = (scope.cells.of(cell), fit.values(), self.metric());
        let weighed @ Weighed { weights, runs, .. } = &*scope.cells.weighed(self, cell);
        let is_adjusted = scope.intervals == Intervals::Adjusted;
        let adjusted = |quantity: Quantity, sums: &TermSums| {
            let TermSums { contributions, row_variance, information } = sums;
            let leverage =
                information.as_ref().map_or(Leverage::Weight, |own| Leverage::Of(&own.0));
            let totals = UnitTotals { weighed, contributions, leverage };
            let evidence = self.evidence(&totals, 1.0, Some(&quantity));
            let adjustment = evidence.adjustment(&quantity, *row_variance, &metric);
            let classical = information.as_ref().map_or(0.0, |own| own.1);
            (quantity, Some(with_floor(adjustment, classical)))
        };
        let job = Job::new(&scope.progress, values.len() * rows.len());
        // Calibration needs the influence of every row.
        if let Some(fit) = fit.shortcuts()
            && !matches!(self.variance, Variance::Linearised(Some(_)))
            && let Some(units) = runs.only_stage().filter(|units| 4 * units.len() <= rows.len())
        {
            let of_band = |band: usize| {
                let terms = band * BAND..values.len().min((band + 1) * BAND);
                let all = fit.unit_sums(terms.clone(), weights, &units)?;
                job.map(all.len(), |at| {
                    let term = terms.start + at;
                    let quantity = quantity(term, values[term], &[], &all[at].contributions);
                    if is_adjusted { adjusted(quantity, &all[at]) } else { (quantity, None) }
                })
            };
            let bands = job.try_map(values.len().div_ceil(BAND), of_band)?;
            return Ok(bands.into_iter().flatten().collect());
        }
        job.map(values.len(), |term| {
            let mut influence = vec![0.0; rows.len()];
            if !values[term].is_nan() {
                fit.influence(term, &mut influence);
            }
            let contributions = runs.weighted_totals(weights, &influence);
            let quantity = quantity(term, values[term], &influence, &contributions);
            if !is_adjusted {
                return (quantity, None);
            }
            let row_variance = row_variance(weights, &influence);
            let classical = fit.information(term, &mut influence);
            let information = classical.map(|own| (runs.weighted_totals(weights, &influence), own));
            adjusted(quantity, &TermSums { contributions, row_variance, information })
        })
    }
}
