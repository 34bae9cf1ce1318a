//! What each sampling unit adds to a regression's terms, for eight terms in one pass over the rows.
//!
//! A row's influence on a term is slope·(y − μ) + shift, where all but y depends on the predictors
//! alone. Merged rows look those up by their pattern, and no influence is ever stored.

use std::array::from_fn;
use std::ops::Range;

use stat_math::linalg::Matrix;
use stat_math::parallel::Job;
use stat_types::Cancelled;

use super::estimator::GlmFit;
use super::part::Part;
use crate::engine::{BAND, TermSums};

/// The units of about so many rows make one task, whose points stay in the cache.
const BLOCK: usize = 2_048;

type Lanes = [f64; BAND];

/// A row of the predictors.
struct Point {
    slopes: Lanes,
    shifts: Lanes,
    mean: f64,
    variance: f64,
}

/// The sums of some units.
struct Sums {
    /// Each one's Σ w·influence, and Σ W·slope².
    units: Vec<[Lanes; 2]>,
    /// Σ (w·influence)² over all of their rows.
    squares: Lanes,
}

impl GlmFit<'_> {
    /// The sums of each of up to [`BAND`] terms, which have these directions and unscaled variances.
    /// `shift` takes a term's place among them, and a row of [`x`](Self::x).
    pub fn sums_along(
        &self,
        terms: &[(Vec<f64>, f64)],
        shift: impl Fn(usize, usize) -> f64 + Sync,
        weights: &[f64],
        units: &[Range<usize>],
    ) -> Result<Vec<TermSums>, Cancelled> {
        let directions =
            Matrix::from_fn(terms.len(), self.bread.rows(), |term, j| terms[term].0[j]);
        let points = |rows: Range<usize>| -> Vec<Point> {
            let point = |(slopes, at): (Lanes, usize)| Point {
                slopes,
                shifts: from_fn(|term| if term < terms.len() { shift(term, at) } else { 0.0 }),
                mean: self.means[at],
                variance: self.family().variance(self.means[at]),
            };
            self.x()
                .times_eight(&directions, rows.clone())
                .into_iter()
                .zip(rows)
                .map(point)
                .collect()
        };
        let of_patterns = match self.part {
            Part::Merged { distinct, .. } => points(0..distinct.rows()),
            Part::Rows { .. } => Vec::new(),
        };
        let blocks: Vec<_> = units.chunk_by(|a, b| a.start / BLOCK == b.start / BLOCK).collect();
        let of_block = |block: usize| {
            let units = blocks[block];
            let rows = units[0].start..units[units.len() - 1].end;
            let weights = &weights[rows.clone()];
            match &self.part {
                Part::Merged { patterns, y, .. } => {
                    add_rows(&of_patterns, &patterns[rows.clone()], &y[rows], weights, units)
                }
                Part::Rows { y, .. } => {
                    let own = Vec::from_iter(0..rows.len() as u32);
                    add_rows(&points(rows.clone()), &own, &y[rows], weights, units)
                }
            }
        };
        let all = Job::new(&self.progress, weights.len()).map(blocks.len(), of_block)?;
        let of_term = |(term, (_, unscaled)): (usize, &(Vec<f64>, f64))| {
            let by_unit = |sum: usize| {
                let mut values = Vec::with_capacity(units.len());
                all.iter()
                    .for_each(|own| values.extend(own.units.iter().map(|unit| unit[sum][term])));
                vec![values]
            };
            TermSums {
                contributions: by_unit(0),
                row_variance: all.iter().map(|own| own.squares[term]).sum(),
                information: Some((by_unit(1), self.classical(*unscaled))),
            }
        };
        Ok(terms.iter().enumerate().map(of_term).collect())
    }
}

stat_math::vectorised! {
    /// The slices start with the first unit's rows, each of which is at one of the `points`.
    fn add_rows(points: &[Point], at: &[u32], y: &[f64], weights: &[f64], units: &[Range<usize>]) -> Sums {
        let (first, mut squares) = (units[0].start, [0.0; BAND]);
        let mut all = Vec::with_capacity(units.len());
        for unit in units {
            let rows = unit.start - first..unit.end - first;
            let [mut contributions, mut information] = [[0.0; BAND]; 2];
            for ((&at, y), weight) in at[rows.clone()].iter().zip(&y[rows.clone()]).zip(&weights[rows]) {
                let Point { slopes, shifts, mean, variance } = &points[at as usize];
                let own: Lanes = from_fn(|k| weight * (slopes[k] * (y - mean) + shifts[k]));
                contributions = from_fn(|k| contributions[k] + own[k]);
                squares = from_fn(|k| squares[k] + own[k] * own[k]);
                information = from_fn(|k| information[k] + weight * variance * (slopes[k] * slopes[k]));
            }
            all.push([contributions, information]);
        }
        Sums { units: all, squares }
    }
}
