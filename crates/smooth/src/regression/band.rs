//! The standard error and interval of the fit at one place.

use std::ops::Range;

use stat_math::adjusted::{self, ShareSample};
use stat_math::vector::dot;
use stat_math::{blocks, vectorised};
use stat_types::{Adjustment, Estimate, Intervals, Level};

use super::Pairs;
use super::leave_one_out::Prediction;
use super::local::{Local, nearest, window_radius};
use crate::kernel::Shape;
use crate::lanes::{LANES, lanes, load, total};
use crate::nodes::Nodes;

/// The noise around a curve, node by node.
pub(super) struct Band<'a> {
    nodes: &'a Nodes<true>,
    shape: Shape,
    is_share: bool,
    /// The variance of one row of each node.
    variances: Vec<f64>,
    /// Their mean over all rows.
    pooled: f64,
    /// Σe², Σe³ and Σe⁴ of the errors of each node's rows; zeros unless intervals need them.
    powers: [Vec<f64>; 3],
    intervals: Intervals,
    level: Level,
}

impl<'a> Band<'a> {
    /// From the leave-one-out prediction at each of `nodes`.
    pub fn new(
        pairs: &Pairs<'_>,
        nodes: &'a Nodes<true>,
        predictions: &[Prediction],
        shape: Shape,
        intervals: Intervals,
        level: Level,
    ) -> Self {
        let is_share = pairs.cases.is_some();
        let powers = if intervals == Intervals::Adjusted && !is_share {
            error_powers(pairs, nodes, predictions)
        } else {
            vec![[0.0; 3]; nodes.len()]
        };
        let powers = [0, 1, 2].map(|k| powers.iter().map(|node| node[k]).collect());
        let variances: Vec<f64> = predictions.iter().map(|own| own.variance).collect();
        let pooled = dot(&nodes.mass[..variances.len()], &variances) / pairs.n() as f64;
        Self { nodes, shape, is_share, variances, pooled, powers, intervals, level }
    }

    pub fn estimate(&self, fit: Local, place: f64) -> Estimate {
        if self.is_share {
            return self.share(fit);
        }
        let Noise { variance, rows, powers } = noise_at(self, place);
        // The one error of a row on its own may vanish, whatever its variance.
        let least = (2.0 - rows) * self.pooled;
        let variance = if variance < least { least } else { variance };
        let std_error = (variance * fit.variance).sqrt();
        if !std_error.is_finite() {
            return Estimate::new(fit.value);
        }
        // Leave-one-out errors have already undone each row's leverage.
        let tails = adjusted::Shape::from_powers(powers, rows.round() as usize);
        let adjustment = Adjustment { std_error, df: tails.df, skewness: tails.skewness };
        let estimate = Estimate::new(fit.value).with_std_error(std_error).with_df(rows);
        adjusted::with_interval(estimate, Some(adjustment), self.intervals, self.level)
    }

    /// A share Σ lᵢyᵢ has the variance p(1 − p)·Σ lᵢ², as if it came from 1/Σ lᵢ² rows.
    fn share(&self, fit: Local) -> Estimate {
        let (share, size) = (fit.value.clamp(0.0, 1.0), fit.variance.recip());
        let estimate = Estimate::new(share).with_std_error((share * (1.0 - share) / size).sqrt());
        let rows = size.ceil();
        let sample = ShareSample { rows: rows as usize, kish_size: size, df: rows - 1.0 };
        sample.with_interval(estimate, self.intervals, self.level)
    }
}

/// Σe², Σe³ and Σe⁴ over the rows from each node up to the next, where e is a row's distance from
/// the line between their predictions, in ranges of y.
fn error_powers(
    pairs: &Pairs<'_>,
    nodes: &Nodes<true>,
    predictions: &[Prediction],
) -> Vec<[f64; 3]> {
    let per_unit = pairs.y_range.max(f64::MIN_POSITIVE).recip();
    let first_row = |node: usize| match nodes.x.get(node) {
        Some(_) if node == 0 => 0,
        Some(&x) => pairs.sorted.partition_point(|row| row[0] < x),
        None => pairs.n(),
    };
    let part = |range: Range<usize>| {
        let mut start = first_row(range.start);
        let of_node = |node: usize| {
            let (x, y) = (nodes.x[node], predictions[node].value);
            let next = predictions.get(node + 1);
            let slope = next.map_or(0.0, |next| (next.value - y) / (nodes.x[node + 1] - x));
            let end = first_row(node + 1);
            let rows = &pairs.sorted[std::mem::replace(&mut start, end)..end];
            rows.iter().fold([0.0; 3], |[squares, cubes, fourths], row| {
                let error = (row[1] - y - slope * (row[0] - x)) * per_unit;
                let square = error * error;
                [squares + square, cubes + square * error, fourths + square * square]
            })
        };
        range.map(of_node).collect::<Vec<_>>()
    };
    let block = nodes.len().div_ceil(pairs.n().div_ceil(1 << 17));
    blocks::reduce(nodes.len(), block, part, |mut powers, later| {
        powers.extend(later);
        powers
    })
}

/// What the rows near a place say of the noise there, under the kernel's weights K.
struct Noise {
    /// The weighted mean of their variances.
    variance: f64,
    /// Their effective number, (ΣK)²/ΣK².
    rows: f64,
    /// Σ(Ke)², Σ(Ke)³ and Σ(Ke)⁴.
    powers: [f64; 3],
}

vectorised! {
    fn noise_at(band: &Band<'_>, centre: f64) -> Noise {
        let Band { nodes, shape, .. } = band;
        let (_, distance) = nearest(nodes, centre);
        let [mut weights, mut squares, mut sums] = [[0.0; LANES]; 3];
        let mut powers = [[0.0; LANES]; 3];
        for start in nodes.within(centre, window_radius(shape, distance, 8.0)).step_by(LANES) {
            let (x, mass) = (load(&nodes.x, start), load(&nodes.mass, start));
            let heights = shape.heights(lanes(|i| x[i] - centre), [distance; LANES]);
            let variances = load(&band.variances, start);
            weights = lanes(|i| weights[i] + mass[i] * heights[i]);
            squares = lanes(|i| squares[i] + mass[i] * heights[i] * heights[i]);
            sums = lanes(|i| sums[i] + mass[i] * heights[i] * variances[i]);
            let mut factors = heights;
            for (sum, own) in powers.iter_mut().zip(&band.powers) {
                let own = load(own, start);
                factors = lanes(|i| factors[i] * heights[i]);
                *sum = lanes(|i| sum[i] + factors[i] * own[i]);
            }
        }
        let weight = total(weights);
        Noise {
            variance: total(sums) / weight,
            rows: (weight * weight / total(squares)).max(1.0),
            powers: powers.map(total),
        }
    }
}
