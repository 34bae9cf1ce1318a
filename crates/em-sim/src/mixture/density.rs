//! One component's parameters and density.
//!
//! A mixture's parameters are its components', one after another. A component's are its share,
//! its means and, if it is Gaussian, the lower triangle of its covariance, row by row.

use std::f64::consts::TAU;

use nalgebra::DMatrix;

use super::tile::Tile;
use super::{Family, lower_triangle};

/// A column with less than this share of its variance left, given the earlier ones, is a function
/// of them.
const COLLINEAR: f64 = 1e-11;
/// A standard deviation below this, on a standardised axis, is the rounding of tied values.
const TIED: f64 = 1e-13;

impl Family {
    /// The number of parameters of one component, its share included.
    pub(super) fn width(self, dimension: usize) -> usize {
        match self {
            Self::Poisson => 2,
            Self::Gaussian => (dimension + 1) * (dimension + 2) / 2,
        }
    }
}

/// The place of entry (i, j) of a symmetric matrix in its lower triangle.
pub(super) fn packed(i: usize, j: usize) -> usize {
    i.max(j) * (i.max(j) + 1) / 2 + i.min(j)
}

/// A component made ready for evaluation.
#[derive(Debug)]
pub(super) struct Density {
    family: Family,
    pub mean: Vec<f64>,
    /// The logarithm of share × density at the mean, without the Poisson's factorial.
    peak: f64,
    /// Gaussian: the lower triangle of the inverse Cholesky factor. Poisson: ln mean.
    slopes: Vec<f64>,
}

impl Density {
    /// `None` if the parameters describe no law, or a collapsed one.
    pub fn new(family: Family, dimension: usize, component: &[f64]) -> Option<Self> {
        let (share, mean) = (component[0], component[1..=dimension].to_vec());
        let (peak, slopes) = match family {
            Family::Poisson if mean[0] < 0.0 => return None,
            Family::Poisson => {
                let log = mean[0].max(f64::MIN_POSITIVE).ln();
                (mean[0] * (log - 1.0), vec![log])
            }
            Family::Gaussian => whiten(&mean, &component[dimension + 1..])?,
        };
        (share > 0.0).then(|| Self { family, mean, peak: peak + share.ln(), slopes })
    }

    /// Those of all components.
    pub fn all(family: Family, dimension: usize, parameters: &[f64]) -> Option<Vec<Self>> {
        let components = parameters.chunks(family.width(dimension));
        components.map(|component| Self::new(family, dimension, component)).collect()
    }

    /// The logarithm of share × density at each row. Leaves x − mean in `deviations`.
    #[inline(always)]
    pub fn log(&self, columns: &[Tile], deviations: &mut [Tile]) -> Tile {
        for ((deviation, column), &mean) in deviations.iter_mut().zip(columns).zip(&self.mean) {
            *deviation = column.map(|x| x - mean);
        }
        if self.family == Family::Poisson {
            let (peak, slope) = (self.peak, self.slopes[0]);
            return deviations[0].map(|deviation| peak + slope * deviation);
        }
        let mut log = Tile::splat(self.peak);
        let mut slopes = self.slopes.as_slice();
        for count in 1..=columns.len() {
            let (row, rest) = slopes.split_at(count);
            let mut score = Tile::default();
            for (deviation, &slope) in deviations.iter().zip(row) {
                score = score.zip(deviation, |score, deviation| score + slope * deviation);
            }
            log = log.zip(&score, |log, score| log - 0.5 * score * score);
            slopes = rest;
        }
        log
    }
}

/// The log density of a normal law at its mean, and the matrix that makes it standard.
fn whiten(mean: &[f64], covariance: &[f64]) -> Option<(f64, Vec<f64>)> {
    let dimension = mean.len();
    let matrix = DMatrix::from_fn(dimension, dimension, |i, j| covariance[packed(i, j)]);
    let factor = matrix.cholesky()?.unpack();
    let mut peak = -0.5 * dimension as f64 * TAU.ln();
    for (i, mean) in mean.iter().enumerate() {
        let sd = factor[(i, i)];
        if sd * sd <= COLLINEAR * covariance[packed(i, i)] || sd <= TIED * (1.0 + mean.abs()) {
            return None;
        }
        peak -= sd.ln();
    }
    let inverse = factor.solve_lower_triangular(&DMatrix::identity(dimension, dimension))?;
    Some((peak, lower_triangle(dimension).map(|entry| inverse[entry]).collect()))
}
