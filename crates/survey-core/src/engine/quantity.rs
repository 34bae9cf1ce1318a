use std::collections::HashMap;
use std::sync::Arc;

use stat_math::linalg::Matrix;
use stat_math::parallel::Job;
use stat_types::{Cancelled, Progress};

use crate::Centre;
use crate::sparse::{Sparse, SparseRows};
use crate::stages::{Coefficients, Norm, Stages};

/// A variance below this share of the terms that cancel in it is rounding error.
const ROUNDING: f64 = 1e-13;

/// An estimate together with its sampling error, in a form that sums, differences and ratios
/// carry along. A [`Metric`] turns it into variances and covariances.
#[derive(Debug, Clone)]
pub(crate) struct Quantity {
    pub value: f64,
    error: SamplingError,
}

#[derive(Debug, Clone)]
enum SamplingError {
    /// A weighted sum of scores. Leaving it unsummed lets many shares use one denominator.
    Linear(Vec<(f64, Arc<Normed>)>),
    /// How far each replicate's estimate lies from the value; NaN where it has none.
    Replicated(Vec<f64>),
}

/// A linearised estimate: z − X·B, with the product left implicit.
#[derive(Debug, Clone, Default)]
pub(super) struct Scores {
    /// The totals z of weight × influence, by slot.
    pub slots: Sparse,
    /// The coefficients B of the influence on the columns that the weights were adjusted to.
    pub slopes: Sparse,
    /// ½·Cov(X)·B − Cov(X, z), through which B enters every covariance.
    pub duals: Sparse,
}

impl Scores {
    fn covariance(&self, other: &Self, coefficients: &[f64]) -> f64 {
        self.slots.dot(&other.slots, |slot| coefficients[slot]) + self.adjustment(other)
    }

    /// What the residuals add to the covariance of the slots.
    fn adjustment(&self, other: &Self) -> f64 {
        self.slopes.dot(&other.duals, |_| 1.0) + other.slopes.dot(&self.duals, |_| 1.0)
    }

    fn plus(&self, factor: f64, other: &Self) -> Self {
        Self {
            slots: self.slots.plus(factor, &other.slots),
            slopes: self.slopes.plus(factor, &other.slopes),
            duals: self.duals.plus(factor, &other.duals),
        }
    }
}

/// Scores with their variance, and the size of the terms that make it up.
#[derive(Debug)]
struct Normed {
    scores: Scores,
    variance: f64,
    magnitude: f64,
}

impl Quantity {
    /// `norm` is that of the slots of the `scores`.
    pub(super) fn linear(value: f64, scores: Scores, Norm { variance, magnitude }: Norm) -> Self {
        let variance = variance + scores.adjustment(&scores);
        let normed = Arc::new(Normed { scores, variance, magnitude });
        Self { value, error: SamplingError::Linear(vec![(1.0, normed)]) }
    }

    pub(super) fn replicated(value: f64, deviations: Vec<f64>) -> Self {
        Self { value, error: SamplingError::Replicated(deviations) }
    }

    /// Another value, whose error is `factor` times this one's.
    pub fn rescaled(mut self, value: f64, factor: f64) -> Self {
        match &mut self.error {
            SamplingError::Linear(terms) => terms.iter_mut().for_each(|term| term.0 *= factor),
            SamplingError::Replicated(deviations) => {
                deviations.iter_mut().for_each(|deviation| *deviation *= factor);
            }
        }
        Self { value, ..self }
    }

    /// `self + factor · other`.
    pub fn plus(&self, factor: f64, other: &Self, metric: &Metric) -> Self {
        let value = self.value + factor * other.value;
        match self.error.plus(factor, &other.error) {
            SamplingError::Linear(terms) => {
                let add = |sum: Scores, (factor, term): &(f64, Arc<Normed>)| {
                    sum.plus(*factor, &term.scores)
                };
                let scores = terms.iter().fold(Scores::default(), add);
                let norm = Norm::of(&scores.slots, &metric.coefficients);
                Self::linear(value, scores, norm)
            }
            error => Self { value, error },
        }
    }

    /// The same value, whose error also holds `slope` times that of `other`.
    pub fn moving_with(&self, slope: f64, other: &Self) -> Self {
        Self { value: self.value, error: self.error.plus(slope, &other.error) }
    }

    /// `self / other`.
    pub fn over(&self, other: &Self) -> Self {
        let value = self.value / other.value;
        match (self.error.plus(-value, &other.error), &other.error) {
            (SamplingError::Replicated(residuals), SamplingError::Replicated(deviations)) => {
                let ratio = |(residual, deviation)| residual / (other.value + deviation);
                Self::replicated(value, residuals.iter().zip(deviations).map(ratio).collect())
            }
            (error, _) => Self { value, error }.rescaled(value, 1.0 / other.value),
        }
    }

    /// The [`Scores::slopes`] of a quantity that comes straight from its influence values.
    pub(super) fn slopes(&self) -> Option<&Sparse> {
        match &self.error {
            SamplingError::Linear(terms) => Some(&terms.first()?.1.scores.slopes),
            SamplingError::Replicated(_) => None,
        }
    }

    /// The number of replicates that have no estimate.
    pub fn skipped(&self) -> usize {
        match &self.error {
            SamplingError::Linear(_) => 0,
            SamplingError::Replicated(deviations) => {
                deviations.iter().filter(|deviation| !deviation.is_finite()).count()
            }
        }
    }
}

impl SamplingError {
    fn plus(&self, factor: f64, other: &Self) -> Self {
        match (self, other) {
            (Self::Linear(own), Self::Linear(other)) => {
                let scaled = other.iter().map(|(weight, term)| (factor * weight, term.clone()));
                Self::Linear(own.iter().cloned().chain(scaled).collect())
            }
            (Self::Replicated(own), Self::Replicated(other)) => {
                Self::Replicated(own.iter().zip(other).map(|(a, b)| a + factor * b).collect())
            }
            _ => unreachable!("both quantities come from one design"),
        }
    }
}

/// The quadratic form of a design: a coefficient for each slot, or for each replicate.
#[derive(Debug, Clone)]
pub(crate) struct Metric {
    pub coefficients: Arc<Coefficients>,
    pub centre: Centre,
}

impl Metric {
    pub fn of_slots(stages: &Stages) -> Self {
        Self { coefficients: stages.coefficients.clone(), centre: Centre::Estimate }
    }

    /// The variance; exactly zero where it is lost in rounding, as for a total that is known.
    pub fn variance(&self, quantity: &Quantity) -> f64 {
        let variance = self.covariance(quantity, quantity);
        let SamplingError::Linear(terms) = &quantity.error else { return variance };
        let magnitude: f64 = terms.iter().map(|(a, term)| a * a * term.magnitude).sum();
        if variance.is_finite() && variance <= ROUNDING * magnitude { 0.0 } else { variance }
    }

    pub fn covariance(&self, a: &Quantity, b: &Quantity) -> f64 {
        match (&a.error, &b.error) {
            (SamplingError::Linear(a), SamplingError::Linear(b)) => {
                let pairs = a.iter().flat_map(|a| b.iter().map(move |b| (a, b)));
                pairs.map(|(a, b)| a.0 * b.0 * self.of_scores(&a.1, &b.1)).sum()
            }
            (SamplingError::Replicated(a), SamplingError::Replicated(b)) => {
                self.of_replicates(a, b)
            }
            _ => unreachable!("both quantities come from one design"),
        }
    }

    /// Whether two metrics are those of one design.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.coefficients, &other.coefficients)
    }

    /// The covariances of many quantities, with NaN in the row and column of an absent one.
    pub fn covariance_matrix(
        &self,
        all: &[Option<&Quantity>],
        progress: &Progress,
    ) -> Result<Matrix, Cancelled> {
        // Many quantities share their scores, as the shares of a domain do their denominator's.
        let mut distinct: Vec<&Scores> = Vec::new();
        let mut places = HashMap::new();
        let mut combinations: Vec<Vec<(f64, usize)>> = vec![Vec::new(); all.len()];
        for (quantity, combination) in all.iter().zip(&mut combinations) {
            let Some(Quantity { error: SamplingError::Linear(terms), .. }) = quantity else {
                continue;
            };
            for (factor, term) in terms {
                let place = *places.entry(Arc::as_ptr(term)).or_insert(distinct.len());
                if place == distinct.len() {
                    distinct.push(&term.scores);
                }
                combination.push((*factor, place));
            }
        }
        let products = self.products(&distinct, progress)?;
        let cell = |i: usize, j: usize| match (all[i], all[j]) {
            (Some(a), Some(_)) if i == j => self.variance(a),
            (Some(a), Some(b)) if distinct.is_empty() => self.covariance(a, b),
            (Some(_), Some(_)) => {
                let pairs = combinations[i]
                    .iter()
                    .flat_map(|a| combinations[j].iter().map(move |b| (a, b)));
                pairs.map(|(a, b)| a.0 * b.0 * products[a.1][b.1]).sum()
            }
            _ => f64::NAN,
        };
        let size = all.len();
        let mut matrix = Matrix::zeros(size, size);
        let work = size * size * if distinct.is_empty() { self.coefficients.len() } else { 1 };
        let lower =
            |(): &mut (), i: usize, row: &mut [f64]| (0..=i).for_each(|j| row[j] = cell(i, j));
        Job::new(progress, work).fill(matrix.values_mut(), size, || (), lower)?;
        for i in 0..size {
            (0..i).for_each(|j| matrix[(j, i)] = matrix[(i, j)]);
        }
        Ok(matrix)
    }

    /// The covariance of each pair. Going by slot visits only the pairs that share one, which for
    /// the cells of a table are few.
    fn products(&self, all: &[&Scores], progress: &Progress) -> Result<Vec<Vec<f64>>, Cancelled> {
        let slots = all.iter().map(|scores| &scores.slots);
        let work = slots.clone().map(Sparse::len).sum();
        let coefficients = &self.coefficients[..];
        let by_slot = SparseRows::from_columns(slots, coefficients.len());
        Job::new(progress, work).map(all.len(), |a| {
            let mut row: Vec<f64> = all.iter().map(|b| all[a].adjustment(b)).collect();
            for (slot, total) in all[a].slots.iter() {
                for (b, other) in by_slot.row(slot) {
                    row[b] += coefficients[slot] * total * other;
                }
            }
            row
        })
    }

    fn of_scores(&self, a: &Arc<Normed>, b: &Arc<Normed>) -> f64 {
        if Arc::ptr_eq(a, b) {
            a.variance
        } else {
            a.scores.covariance(&b.scores, &self.coefficients)
        }
    }

    fn of_replicates(&self, a: &[f64], b: &[f64]) -> f64 {
        let used = (a.iter().zip(b).zip(self.coefficients.iter()))
            .filter(|((a, b), _)| a.is_finite() && b.is_finite());
        let mut centre = [0.0; 2];
        if self.centre == Centre::Mean {
            let count = used.clone().count() as f64;
            used.clone().for_each(|((a, b), _)| centre = [centre[0] + a, centre[1] + b]);
            centre = centre.map(|sum| sum / count);
        }
        used.fold(0.0, |sum, ((a, b), scale)| sum + scale * (a - centre[0]) * (b - centre[1]))
    }
}
