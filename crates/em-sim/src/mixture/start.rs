//! Where EM begins: the best of several short runs from scattered centres.

use rand::Rng;
use rand_distr::Distribution;
use rand_distr::weighted::WeightedIndex;
use stat_math::{blocks, random, vector};
use stat_types::Seed;

use super::points::Points;
use super::{Family, lower_triangle};
use crate::{Em, Fit};

/// Starts are tried on a sample of at least this many points.
const SAMPLE: usize = 4096;
/// The steps that every start gets, and those that the few best get afterwards.
const SHORT_RUN: usize = 15;
const LONG_RUN: usize = 300;
const FINALISTS: usize = 3;
/// Below this many points × parameters, the starts are not worth a thread.
const THREADED_WORK: usize = 20_000;

/// The search for starting values with one number of components.
pub(super) struct Search<'a> {
    pub points: &'a Points,
    /// The parameters of the one-component fit.
    pub whole: &'a [f64],
    pub components: usize,
    pub starts: usize,
    pub em: Em,
    pub seed: Seed,
}

impl Search<'_> {
    /// Hands starting values to `finish`, best first, until it accepts one.
    pub fn run(&self, finish: impl Fn(&[f64]) -> Option<Fit>) -> Option<Fit> {
        let size = SAMPLE.max(20 * self.components * self.points.width());
        let sample = (self.points.len > 2 * size).then(|| {
            let mean = &self.whole[1..=self.points.dimension];
            self.points.sample(size, mean, &mut random::fast_stream(self.seed, u64::MAX))
        });
        let points = sample.as_ref().unwrap_or(self.points);
        let run = |start: &[f64], steps: usize| {
            let fit = self.em.tolerance(1e-4).max_iterations(steps).fit(points, start).ok()?;
            points.is_sound(&fit).then_some(fit)
        };
        let short =
            self.ranked(points, self.starts, |index| run(&self.scatter(points, index)?, SHORT_RUN));
        short.chunks(FINALISTS).find_map(|finalists| {
            let long = self.ranked(points, finalists.len(), |index| {
                let later = run(finalists[index].parameters(), LONG_RUN)?;
                Some(finalists[index].clone().followed_by(later))
            });
            long.into_iter().find_map(|fit| {
                let last = finish(fit.parameters())?;
                // The steps on a sample climbed another likelihood.
                Some(if sample.is_some() { last } else { fit.followed_by(last) })
            })
        })
    }

    /// The runs that did not collapse, by falling likelihood.
    fn ranked(
        &self,
        points: &Points,
        count: usize,
        run: impl Fn(usize) -> Option<Fit> + Sync,
    ) -> Vec<Fit> {
        let is_small = points.len * self.components * points.width() < THREADED_WORK;
        let mut fits = blocks::reduce(
            count,
            if is_small { count } else { 1 },
            |indices| indices.filter_map(&run).collect::<Vec<_>>(),
            |mut fits, later| {
                fits.extend(later);
                fits
            },
        );
        fits.sort_by(|a, b| b.log_likelihood().total_cmp(&a.log_likelihood()));
        fits
    }

    /// Start `index`: components of equal share and spread around chosen points.
    ///
    /// Two starts in three use k-means++. It is drawn to outliers, on which components collapse,
    /// so the third takes any distinct points. Every other start shapes its components like the
    /// whole data, which finds groups that lie side by side along a strong correlation.
    fn scatter(&self, points: &Points, index: usize) -> Option<Vec<f64>> {
        let rng = &mut random::fast_stream(self.seed, index as u64);
        let (centres, spread) = centres(points, self.components, index % 3 != 2, rng)?;
        let dimension = points.dimension;
        let mut parameters = Vec::new();
        for centre in centres {
            parameters.push(1.0 / self.components as f64);
            if points.family == Family::Poisson {
                // A mean of 0 could never leave it.
                parameters.push(centre[0].max(0.2));
                continue;
            }
            parameters.extend(centre);
            if index.is_multiple_of(2) {
                let variance = spread / dimension as f64;
                parameters
                    .extend(lower_triangle(dimension).map(|(i, j)| variance * f64::from(i == j)));
            } else {
                let covariance = &self.whole[dimension + 1..];
                parameters.extend(covariance.iter().map(|entry| entry / self.components as f64));
            }
        }
        Some(parameters)
    }
}

/// Distinct points, and the mean squared distance to the nearest of them. With `by_distance`,
/// each is the better of two drawn in proportion to their squared distance from those before.
fn centres(
    points: &Points,
    count: usize,
    by_distance: bool,
    rng: &mut impl Rng,
) -> Option<(Vec<Vec<f64>>, f64)> {
    let weights = points.weights();
    let mut nearest = vec![f64::INFINITY; weights.len()];
    let (mut centres, mut spread) = (Vec::new(), 0.0);
    for _ in 0..count {
        let is_weighted = by_distance && !centres.is_empty();
        let chances = weights.iter().zip(&nearest).map(|(weight, &distance)| {
            weight * if is_weighted { distance } else { f64::from(distance > 0.0) }
        });
        let rows = WeightedIndex::new(chances).ok()?;
        let candidates = (0..if is_weighted { 2 } else { 1 }).map(|_| {
            let centre: Vec<f64> = points.row(rows.sample(rng)).collect();
            let mut distances = points.squared_distances(&centre);
            distances.iter_mut().zip(&nearest).for_each(|(new, old)| *new = new.min(*old));
            (vector::dot(&weights, &distances) / points.total, centre, distances)
        });
        let best = candidates.min_by(|a, b| a.0.total_cmp(&b.0))?;
        (spread, nearest) = (best.0, best.2);
        centres.push(best.1);
    }
    Some((centres, spread))
}
