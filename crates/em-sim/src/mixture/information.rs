//! A mixture's standard errors, from the observed information by Louis's identity.
//!
//! With the component known, a mixture is an exponential family. Its statistics are, for each
//! component, the indicator times (1, x − mean, (x − mean)(x − mean)′ − covariance). The observed
//! information is n times their covariance under the model, less the sum of their covariances
//! given each point. Leaving the shares' sum free, as if n were Poisson, keeps both matrices
//! regular; it adds share²/n to a share's variance and nothing to the others.

use std::ops::Range;

use nalgebra::DMatrix;
use stat_math::{blocks, vectorised};

use super::density::{Density, packed};
use super::points::Points;
use super::steps::{BLOCK, Batch};
use super::tile::{Sum, Tile};
use super::{Family, lower_triangle};

/// Beyond this many parameters the information would cost far more than the fit.
pub(super) const MAX_PARAMETERS: usize = 600;

/// The information in the natural parameters, and the covariance of one point's statistics.
pub(super) struct Information {
    pub observed: DMatrix<f64>,
    pub complete: DMatrix<f64>,
}

/// `None` if there are too many parameters, or the fit is cancelled.
pub(super) fn information(points: &Points, parameters: &[f64]) -> Option<Information> {
    let (size, width) = (parameters.len(), points.width());
    let densities = points.densities(parameters).filter(|_| size <= MAX_PARAMETERS)?;
    let complete = DMatrix::from_fn(size, size, |a, b| {
        if a / width != b / width {
            return 0.0;
        }
        covariance(points, &parameters[a - a % width..][..width], a % width, b % width)
    });
    let missing = match densities.len() {
        1 => vec![0.0; size * (size + 1) / 2],
        _ => {
            let part = |batches| missing_information(points, &densities, parameters, batches);
            points.job().reduce(points.batch_count(), BLOCK, part, blocks::add).ok()?
        }
    };
    let observed = DMatrix::from_fn(size, size, |a, b| match complete[(a, b)] {
        // A Poisson mean of 0 is held there.
        0.0 if a == b => 1.0,
        complete => points.total * complete - missing[packed(a, b)],
    });
    Some(Information { observed, complete })
}

/// The standard error of each parameter; `None` if the information is singular or too large.
pub(super) fn std_errors(points: &Points, parameters: &[f64]) -> Option<Vec<f64>> {
    let Information { observed, complete } = information(points, parameters)?;
    let width = points.width();
    let solved = observed.cholesky()?.unpack().solve_lower_triangular(&complete)?;
    let std_error = |index: usize| {
        let share = parameters[index - index % width];
        let variance = solved.column(index).norm_squared();
        let variance = match index % width {
            0 => (variance - share * share / points.total).max(0.0),
            _ => variance / (share * share),
        };
        variance.is_finite().then(|| variance.sqrt())
    };
    (0..parameters.len()).map(std_error).collect()
}

/// The expected product of a component's statistics `a` and `b`.
fn covariance(points: &Points, component: &[f64], a: usize, b: usize) -> f64 {
    let dimension = points.dimension;
    let sigma = |i: usize, j: usize| match points.family {
        Family::Poisson => component[1],
        Family::Gaussian => component[dimension + 1 + packed(i, j)],
    };
    let pair = |index: usize| lower_triangle(dimension).nth(index.checked_sub(dimension + 1)?);
    let moment = match (pair(a), pair(b)) {
        (Some((i, j)), Some((k, l))) => sigma(i, k) * sigma(j, l) + sigma(i, l) * sigma(j, k),
        (None, None) if a > 0 && b > 0 => sigma(a - 1, b - 1),
        _ => f64::from(a == b),
    };
    component[0] * moment
}

vectorised! {
    /// The lower triangle of Σ weight · Cov(statistics | point).
    fn missing_information(
        points: &Points,
        densities: &[Density],
        parameters: &[f64],
        batches: Range<usize>,
    ) -> Vec<f64> {
        let (size, width, dimension) = (parameters.len(), points.width(), points.dimension);
        let pairs: Vec<(usize, usize)> = lower_triangle(dimension).collect();
        let mut batch = Batch::new(densities.len(), dimension);
        let mut statistics = vec![Tile::splat(1.0); size];
        let mut sums = vec![Sum::default(); size * (size + 1) / 2];
        for index in batches {
            let (columns, weights) = points.batch(index);
            batch.evaluate(densities, columns);
            for (k, own) in statistics.chunks_mut(width).enumerate() {
                let deviations = &batch.deviations[k * dimension..][..dimension];
                own[1..=dimension].copy_from_slice(deviations);
                let covariances = &parameters[k * width..][dimension + 1..width];
                let products = own[dimension + 1..].iter_mut().zip(covariances);
                for ((product, &covariance), &(i, j)) in products.zip(&pairs) {
                    *product = deviations[i].zip(&deviations[j], |a, b| a * b - covariance);
                }
            }
            for (k, l) in lower_triangle(densities.len()) {
                let same = f64::from(k == l);
                let indicators = batch.memberships[k].zip(&batch.memberships[l], |a, b| a * (same - b));
                let indicators = indicators.times(weights);
                for a in k * width..(k + 1) * width {
                    let left = indicators.times(&statistics[a]);
                    let others = l * width..((l + 1) * width).min(a + 1);
                    let row = &mut sums[a * (a + 1) / 2..][others.clone()];
                    for (sum, right) in row.iter_mut().zip(&statistics[others]) {
                        sum.add(&left.times(right));
                    }
                }
            }
        }
        sums.iter().map(Sum::total).collect()
    }
}
