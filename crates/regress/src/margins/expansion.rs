//! Margins under nearly the same coefficients and weights, as a jackknife needs them.

use stat_math::parallel::Job;
use stat_math::vector::{add_scaled, dot};
use stat_types::{Cancelled, Progress};

use super::{Average, Margins};
use crate::columns::Columns;
use crate::cross_products::gram;
use crate::kernels::quadratic_form;
use crate::{Equation, Error, Family, Matrix};

/// [`Margins`] to second order in the coefficients, so that changing the weights of some rows
/// takes time in those rows alone.
#[derive(Debug)]
pub struct Expansion<'a> {
    margins: &'a Margins<'a>,
    averages: Vec<Average>,
    family: Family,
    weights: &'a [f64],
    total_weight: f64,
    columns: Vec<Columns<'a>>,
    means: Vec<Vec<f64>>,
    /// Half of each term's second derivative in the coefficients.
    bends: Vec<Matrix>,
}

/// What some rows add to the margins of an [`Expansion`].
#[derive(Debug)]
pub struct Contribution {
    /// Their share of the weight.
    share: f64,
    /// For each term, their shares times their own values less the margin.
    values: Vec<f64>,
    gradients: Matrix,
}

impl<'a> Margins<'a> {
    /// Expands them around this equation and these weights.
    ///
    /// # Errors
    /// As [`values`](Self::values).
    pub fn expansion(
        &'a self,
        equation: &Equation,
        weights: &'a [f64],
        progress: &Progress,
    ) -> Result<Expansion<'a>, Error> {
        let (means, shares) = (self.means(equation, progress)?, self.shares(weights));
        let (family, averages) = (equation.family(), self.averages(equation, weights, progress)?);
        let columns: Vec<Columns> = self.scenarios.iter().map(|own| own.x.columns()).collect();
        let size = equation.coefficients().len();
        let bend = |term: usize| {
            let (term, mut all) = (&self.terms[term], Matrix::zeros(size, size));
            for (scenario, sign) in term.sides() {
                let bend = |(share, &mean)| share * family.variance(mean) * family.bend(mean);
                let bends = term.per_step(shares.iter().zip(&means[scenario]).map(bend).collect());
                let own = gram(&columns[scenario], &bends, progress)?;
                add_scaled(sign / 2.0, own.values(), all.values_mut());
            }
            Ok::<_, Cancelled>(all)
        };
        let curved = if family == Family::Gaussian { 0 } else { self.terms.len() };
        let bends = Job::new(progress, curved * shares.len()).try_map(curved, bend)?;
        let total_weight = stat_math::vector::sum(weights);
        Ok(Expansion {
            margins: self,
            averages,
            family,
            weights,
            total_weight,
            columns,
            means,
            bends,
        })
    }
}

impl Expansion<'_> {
    /// What these rows of the model add.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn contribution(&self, rows: &[u32]) -> Contribution {
        let (terms, size) = (self.averages.len(), self.columns.first().map_or(0, |own| own.count));
        let mut sums = Contribution {
            share: 0.0,
            values: vec![0.0; terms],
            gradients: Matrix::zeros(terms, size),
        };
        for row in rows.iter().map(|&row| row as usize) {
            let (share, profile) =
                (self.weights[row] / self.total_weight, self.margins.profile(row));
            sums.share += share;
            for (at, (term, average)) in self.margins.terms.iter().zip(&self.averages).enumerate() {
                sums.values[at] += share * (average.own[profile] - average.value);
                let per_step = term.steps.as_ref().map_or(share, |steps| share / steps[profile]);
                let gradient = sums.gradients.row_mut(at);
                for (scenario, sign) in term.sides() {
                    let slope =
                        sign * per_step * self.family.variance(self.means[scenario][profile]);
                    self.columns[scenario]
                        .for_each_in_row(profile, |j, x| gradient[j] += slope * x);
                }
            }
        }
        sums
    }

    /// How far each margin moves with this `change` in the coefficients, when the rows of each
    /// contribution also gain so many times their weights.
    pub fn moves(&self, change: &[f64], gains: &[(f64, &Contribution)]) -> Vec<f64> {
        let weight = 1.0 + gains.iter().map(|(gain, own)| gain * own.share).sum::<f64>();
        let of_term = |(at, average): (usize, &Average)| {
            let mut total = dot(&average.gradient, change);
            total += self.bends.get(at).map_or(0.0, |bend| quadratic_form(bend, change));
            for (gain, own) in gains {
                total += gain * (own.values[at] + dot(own.gradients.row(at), change));
            }
            total / weight
        };
        self.averages.iter().enumerate().map(of_term).collect()
    }
}
