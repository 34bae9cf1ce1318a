//! The E and M steps of a mixture, in one pass over the points.

use std::ops::Range;

use stat_math::{blocks, vector, vectorised};

use super::density::{Density, packed};
use super::points::Points;
use super::tile::{Sum, Tile};
use super::{Family, lower_triangle};
use crate::{EmFit, Model, Status};

/// The batches that one thread takes at a time.
pub(super) const BLOCK: usize = 256;
/// Memberships below e to this power are 0, which keeps slow subnormal numbers out of the sums.
const NEGLIGIBLE: f64 = -200.0;

/// What the E step knows of one batch of rows.
pub(super) struct Batch {
    /// For each component, the probability that each row belongs to it.
    pub memberships: Vec<Tile>,
    /// For each component, each column less its mean.
    pub deviations: Vec<Tile>,
}

impl Batch {
    pub fn new(components: usize, dimension: usize) -> Self {
        Self {
            memberships: vec![Tile::default(); components],
            deviations: vec![Tile::default(); components * dimension],
        }
    }

    /// Takes in a batch, and returns the log density of the mixture at each row.
    #[inline(always)]
    pub fn evaluate(&mut self, densities: &[Density], columns: &[Tile]) -> Tile {
        let mut top = Tile::splat(f64::NEG_INFINITY);
        let outputs = self.memberships.iter_mut().zip(self.deviations.chunks_mut(columns.len()));
        for (density, (log, deviations)) in densities.iter().zip(outputs) {
            *log = density.log(columns, deviations);
            top = top.zip(log, |top, log| if log > top { log } else { top });
        }
        let mut total = Tile::default();
        for membership in &mut self.memberships {
            for (value, top) in membership.0.iter_mut().zip(&top.0) {
                let log = *value - top;
                *value = if log < NEGLIGIBLE { 0.0 } else { vector::exp(log) };
            }
            total = total.zip(membership, |total, part| total + part);
        }
        let inverse = total.map(|total| 1.0 / total);
        for membership in &mut self.memberships {
            *membership = membership.times(&inverse);
        }
        for (top, &total) in top.0.iter_mut().zip(&total.0) {
            *top += vector::ln(total);
        }
        top
    }
}

vectorised! {
    /// Each component's weight and moments about its mean, laid out like its parameters, and
    /// last the log-likelihood.
    fn moments(points: &Points, densities: &[Density], batches: Range<usize>) -> Vec<f64> {
        let (dimension, width) = (points.dimension, points.width());
        let mut batch = Batch::new(densities.len(), dimension);
        let mut sums = vec![Sum::default(); densities.len() * width];
        let mut log_likelihood = Sum::default();
        for index in batches {
            let (columns, weights) = points.batch(index);
            log_likelihood.add(&batch.evaluate(densities, columns).times(weights));
            for (k, membership) in batch.memberships.iter().enumerate() {
                let deviations = &batch.deviations[k * dimension..][..dimension];
                let (first, second) = sums[k * width..][..width].split_at_mut(dimension + 1);
                let weights = membership.times(weights);
                first[0].add(&weights);
                let mut second = second.iter_mut();
                for (i, deviation) in deviations.iter().enumerate() {
                    let weighted = weights.times(deviation);
                    first[i + 1].add(&weighted);
                    for (other, sum) in deviations[..=i].iter().zip(&mut second) {
                        sum.add(&weighted.times(other));
                    }
                }
            }
        }
        sums.iter().chain([&log_likelihood]).map(Sum::total).collect()
    }

    /// For each component, each row's probability of belonging to it.
    pub(super) fn memberships(points: &Points, densities: &[Density]) -> Vec<Vec<f64>> {
        let mut batch = Batch::new(densities.len(), points.dimension);
        let mut columns = vec![Vec::new(); densities.len()];
        for index in 0..points.batch_count() {
            batch.evaluate(densities, points.batch(index).0);
            for (column, membership) in columns.iter_mut().zip(&batch.memberships) {
                column.extend_from_slice(&membership.0);
            }
        }
        columns.iter_mut().for_each(|column| column.truncate(points.len));
        columns
    }
}

/// The result of an E step.
pub(super) struct Moments {
    about: Vec<f64>,
    pub sums: Vec<f64>,
    log_likelihood: f64,
}

impl Points {
    pub fn width(&self) -> usize {
        self.family.width(self.dimension)
    }

    /// Whether a run ended with components that all describe more than a few points.
    ///
    /// A handful of points that happen to lie near a plane make a high, spurious maximum. A normal
    /// component therefore needs as many as it has parameters, or twice what spans the space.
    pub fn is_sound(&self, fit: &EmFit) -> bool {
        let fewest = self.width().min(2 * (self.dimension + 1)) as f64 - 0.5;
        let mut shares = fit.parameters().iter().step_by(self.width());
        fit.status() != Status::Boundary
            && (self.family == Family::Poisson
                || shares.len() == 1
                || shares.all(|share| share * self.total >= fewest))
    }

    pub fn densities(&self, parameters: &[f64]) -> Option<Vec<Density>> {
        Density::all(self.family, self.dimension, parameters)
    }
}

impl Model for Points {
    type Expected = Moments;

    fn e_step(&self, parameters: &[f64]) -> Moments {
        let sums = self.densities(parameters).and_then(|densities| {
            let part = |batches| moments(self, &densities, batches);
            self.job().reduce(self.batch_count(), BLOCK, part, blocks::add).ok()
        });
        // NaN ends a run, be it outside the parameter space or cancelled.
        let mut sums = sums.unwrap_or_else(|| vec![f64::NAN; parameters.len() + 1]);
        let log_likelihood = sums.pop().unwrap_or(f64::NAN);
        Moments { about: parameters.to_vec(), sums, log_likelihood }
    }

    fn m_step(&self, moments: &Moments) -> Vec<f64> {
        let (dimension, width) = (self.dimension, self.width());
        let mut next = Vec::with_capacity(moments.sums.len());
        for (sums, about) in moments.sums.chunks(width).zip(moments.about.chunks(width)) {
            let shift = |i: usize| sums[i + 1] / sums[0];
            next.push(sums[0] / self.total);
            match self.family {
                Family::Poisson => next.push((about[1] + shift(0)).max(0.0)),
                Family::Gaussian => {
                    next.extend((0..dimension).map(|i| about[i + 1] + shift(i)));
                    let products = lower_triangle(dimension).zip(&sums[dimension + 1..]);
                    next.extend(products.map(|((i, j), sum)| sum / sums[0] - shift(i) * shift(j)));
                }
            }
        }
        next
    }

    fn log_likelihood(&self, parameters: &[f64]) -> f64 {
        self.e_step(parameters).log_likelihood
    }

    fn step(&self, parameters: &[f64]) -> (f64, Vec<f64>) {
        // A long jump magnifies the rounding in the shares' sum, which would pass for likelihood.
        let shares: f64 = parameters.iter().step_by(self.width()).sum();
        let moments = self.e_step(parameters);
        (moments.log_likelihood - self.total * shares.ln(), self.m_step(&moments))
    }

    fn is_inside(&self, parameters: &[f64]) -> bool {
        self.densities(parameters).is_some()
    }

    fn scales(&self, parameters: &[f64]) -> Vec<f64> {
        let dimension = self.dimension;
        let mut scales = Vec::with_capacity(parameters.len());
        for component in parameters.chunks(self.width()) {
            // The floors let a share or a Poisson mean converge to 0.
            scales.push(component[0] + 1e-4);
            match self.family {
                Family::Poisson => scales.push(component[1] + 1e-2),
                Family::Gaussian => {
                    let sd = |i: usize| component[dimension + 1 + packed(i, i)].sqrt();
                    scales.extend((0..dimension).map(|i| sd(i) + 1e-6 * component[i + 1].abs()));
                    scales.extend(lower_triangle(dimension).map(|(i, j)| sd(i) * sd(j)));
                }
            }
        }
        scales
    }
}
