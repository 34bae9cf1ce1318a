//! The standard deviation and the exact quartiles of weighted rows, in one pass without a sort.
//!
//! A probe brackets each quartile, and only the rows inside the brackets are kept.

use std::ops::Range;

use stat_math::order::key;
use stat_math::vector::sum_of;
use stat_math::{blocks, vectorised};

use super::rows::{BLOCK, Extent, Rows};

const PROBE: usize = 1 << 14;
/// Half the share of the rows in a bracket: four standard errors of a probe's quartile.
const MARGIN: f64 = 0.014;
const QUARTILES: [f64; 2] = [0.25, 0.75];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Spread {
    pub sd: f64,
    pub iqr: f64,
}

impl Spread {
    /// The spread of rows that are not all equal, of `total` weight and effective size `n`.
    ///
    /// A quartile is the mean of the weighted quantile function over a window 1/n wide, which
    /// for equal weights is R's type 7 (Akinshin, 2023, "Weighted quantile estimators").
    pub fn of(rows: Rows<'_>, extent: Extent, total: f64, n: f64) -> Self {
        let unit = extent.range();
        let probe = rows.probe(if rows.len() > 4 * PROBE { PROBE } else { 15 });
        let centre = probe[probe.len() / 2][0];
        let limits = QUARTILES.map(|p| bracket(&probe, p));
        let part = |range| {
            let mut pass = Pass::default();
            for (x, weights) in rows.chunks(range) {
                add_chunk(&mut pass, x, weights, centre, unit.recip(), limits);
            }
            pass
        };
        let pass = blocks::reduce(rows.len(), BLOCK, part, Pass::merge);

        let quartile = |which: usize, found: Bracket| {
            let (step, [low, high]) = (total / n, limits[which]);
            let start = (n - 1.0) * QUARTILES[which] * step;
            let window = start..start + step;
            let mut kept = found.inside;
            kept.extend([[low, found.at_low], [high, found.at_high]].iter().filter(|p| p[1] > 0.0));
            let end = found.below + kept.iter().map(|pair| pair[1]).sum::<f64>();
            if found.below <= window.start && window.end <= end {
                return integral(&mut kept, found.below, &window, centre) / step;
            }
            let mut all: Vec<_> = rows.pairs(0..rows.len()).collect();
            integral(&mut all, 0.0, &window, centre) / step
        };
        let [lower, upper] = pass.brackets;
        let iqr = quartile(1, upper) - quartile(0, lower);
        let mean = pass.first / total;
        let variance = (pass.second / total - mean * mean).max(0.0) * n / (n - 1.0);
        Self { sd: variance.sqrt() * unit, iqr }
    }

    /// The lesser of the standard deviation and the IQR over `iqr_per_sd`; the standard
    /// deviation alone where the quartiles are equal.
    pub fn robust(self, iqr_per_sd: f64) -> f64 {
        if self.iqr > 0.0 { self.sd.min(self.iqr / iqr_per_sd) } else { self.sd }
    }
}

/// Values that very likely lie on either side of quantile `p`; all values for a small probe.
fn bracket(probe: &[[f64; 2]], p: f64) -> [f64; 2] {
    if probe.len() < PROBE {
        return [f64::NEG_INFINITY, f64::INFINITY];
    }
    let total: f64 = probe.iter().map(|pair| pair[1]).sum();
    let concentration: f64 = probe.iter().map(|pair| (pair[1] / total).powi(2)).sum();
    let margin = MARGIN * (concentration * PROBE as f64).sqrt();
    [p - margin, p + margin].map(|p| {
        let mut so_far = 0.0;
        let reached = probe.iter().find(|pair| {
            so_far += pair[1];
            so_far >= p * total
        });
        reached.map_or(f64::INFINITY, |pair| pair[0])
    })
}

/// The integral over `window` of the quantile function less `centre`, where `pairs` of value and
/// weight come after the weight `before`. They are only sorted as far as the window needs.
fn integral(pairs: &mut [[f64; 2]], before: f64, window: &Range<f64>, centre: f64) -> f64 {
    if pairs.is_empty() {
        return 0.0;
    }
    let (below, &mut [value, weight], above) =
        pairs.select_nth_unstable_by_key(pairs.len() / 2, |pair| key(pair[0]));
    let start = before + below.iter().map(|pair| pair[1]).sum::<f64>();
    let end = start + weight;
    let mut sum = (value - centre) * (end.min(window.end) - start.max(window.start)).max(0.0);
    if window.start < start {
        sum += integral(below, before, window, centre);
    }
    if window.end > end {
        sum += integral(above, end, window, centre);
    }
    sum
}

/// The weight below and on the limits of a bracket, which ties can make large, and the rows
/// strictly inside.
#[derive(Default)]
struct Bracket {
    below: f64,
    at_low: f64,
    at_high: f64,
    inside: Vec<[f64; 2]>,
}

#[derive(Default)]
struct Pass {
    first: f64,
    second: f64,
    brackets: [Bracket; 2],
}

impl Pass {
    fn merge(mut self, later: Self) -> Self {
        self.first += later.first;
        self.second += later.second;
        for (bracket, other) in self.brackets.iter_mut().zip(later.brackets) {
            bracket.below += other.below;
            bracket.at_low += other.at_low;
            bracket.at_high += other.at_high;
            bracket.inside.extend(other.inside);
        }
        self
    }
}

vectorised! {
    fn add_chunk(
        pass: &mut Pass,
        x: &[f64],
        weights: &[f64],
        centre: f64,
        per_unit: f64,
        limits: [[f64; 2]; 2],
    ) {
        pass.first += sum_of(x, weights, |x, w| w * ((x - centre) * per_unit));
        pass.second += sum_of(x, weights, |x, w| w * ((x - centre) * per_unit).powi(2));
        for (bracket, [low, high]) in pass.brackets.iter_mut().zip(limits) {
            bracket.below += sum_of(x, weights, |x, w| if x < low { w } else { 0.0 });
            bracket.at_low += sum_of(x, weights, |x, w| if x == low { w } else { 0.0 });
            if high > low {
                bracket.at_high += sum_of(x, weights, |x, w| if x == high { w } else { 0.0 });
            }
            for (x, weights) in x.chunks(64).zip(weights.chunks(64)) {
                let mut inside = 0_u64;
                for (bit, &x) in x.iter().enumerate() {
                    inside |= u64::from((low < x) & (x < high)) << bit;
                }
                while inside != 0 {
                    let row = inside.trailing_zeros() as usize;
                    bracket.inside.push([x[row], weights[row]]);
                    inside &= inside - 1;
                }
            }
        }
    }
}
