//! Sums of a function of the distance over all pairs of rows, on which the selectors rest.

use std::f64::consts::{SQRT_2, TAU};
use std::ops::Range;
use std::sync::Arc;

use stat_math::parallel::Job;
use stat_math::vector::exp;
use stat_math::vectorised;
use stat_types::Progress;

use crate::Sample;
use crate::lanes::{LANES, lanes, load, total};
use crate::nodes::Nodes;

/// A function of δ, the squared distance between two rows in bandwidths.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Term {
    /// φ⁽⁴⁾, the fourth derivative of the normal density.
    Fourth,
    /// −φ⁽⁶⁾.
    Sixth,
    Unbiased,
    Biased,
}

impl Term {
    /// The distance in bandwidths beyond which the term is below 1e-11.
    fn reach(self) -> f64 {
        match self {
            Self::Fourth | Self::Sixth => 8.75,
            Self::Unbiased => 10.5,
            Self::Biased => 12.0,
        }
    }

    #[inline(always)]
    fn of(self, delta: f64) -> f64 {
        let rate = if matches!(self, Self::Fourth | Self::Sixth) { -0.5 } else { -0.25 };
        // The cap keeps a vanished exponential from meeting an infinite polynomial.
        let d = if delta < 3000.0 { delta } else { 3000.0 };
        let (e, peak) = (exp(rate * d), TAU.sqrt().recip());
        match self {
            Self::Fourth => e * peak * ((d - 6.0) * d + 3.0),
            Self::Sixth => e * peak * (((15.0 - d) * d - 45.0) * d + 15.0),
            Self::Unbiased => e * (1.0 - 2.0 * SQRT_2 * e),
            Self::Biased => e * ((d - 12.0) * d + 12.0),
        }
    }

    pub fn at_zero(self) -> f64 {
        self.of(0.0)
    }
}

/// A sample at a resolution that serves some least bandwidth and all above it.
pub(super) struct PairSums<'a> {
    progress: &'a Progress,
    nodes: Arc<Nodes>,
    scale: f64,
    /// The effective sample size.
    pub n: f64,
    /// How closely it is worth solving for a bandwidth, relatively.
    pub tolerance: f64,
}

/// A sample whose bandwidth is being chosen.
#[derive(Clone, Copy)]
pub(super) struct Selector<'a> {
    pub sample: &'a Sample<'a>,
    pub progress: &'a Progress,
}

impl<'a> Selector<'a> {
    pub fn sums(self, least_bandwidth: f64) -> PairSums<'a> {
        self.sums_over(self.sample.nodes(least_bandwidth / 4.0))
    }

    /// Several times faster, and good enough to bracket a solution.
    pub fn rough_sums(self, least_bandwidth: f64) -> PairSums<'a> {
        self.sums_over(self.sample.nodes(least_bandwidth / 2.0))
    }

    pub fn sums_over(self, nodes: Arc<Nodes>) -> PairSums<'a> {
        PairSums {
            progress: self.progress,
            scale: self.sample.weight_scale(),
            n: self.sample.effective_size(),
            tolerance: if nodes.len() <= 512 { 1e-9 } else { 1e-4 },
            nodes,
        }
    }
}

impl PairSums<'_> {
    /// Σᵢⱼ wᵢwⱼ·term over all ordered pairs, those with i = j included. NaN once cancelled, or
    /// for a pilot bandwidth that is NaN itself.
    pub fn sum(&self, term: Term, bandwidth: f64) -> f64 {
        if bandwidth.is_nan() {
            return f64::NAN;
        }
        let len = self.nodes.len();
        let part = |rows| sum_from(&self.nodes, rows, term, bandwidth, self.scale);
        Job::new(self.progress, len).reduce(len, 1 << 13, part, |a, b| a + b).unwrap_or(f64::NAN)
    }
}

vectorised! {
    /// The pairs whose earlier node is in `rows`.
    fn sum_from(nodes: &Nodes, rows: Range<usize>, term: Term, bandwidth: f64, scale: f64) -> f64 {
        // Each term gets a loop of its own, with no branch in it.
        match term {
            Term::Fourth => sum_by_lags(nodes, rows, Term::Fourth, bandwidth, scale),
            Term::Sixth => sum_by_lags(nodes, rows, Term::Sixth, bandwidth, scale),
            Term::Unbiased => sum_by_lags(nodes, rows, Term::Unbiased, bandwidth, scale),
            Term::Biased => sum_by_lags(nodes, rows, Term::Biased, bandwidth, scale),
        }
    }
}

/// Eight nodes meet their next neighbours, then the next but one, and so on. That keeps the
/// vectors full in a sparse tail, where each node has few in reach. `rows` ends on a multiple of
/// eight, or with the nodes.
#[inline(always)]
fn sum_by_lags(nodes: &Nodes, rows: Range<usize>, term: Term, bandwidth: f64, scale: f64) -> f64 {
    let (reach, per_bandwidth, own) = (term.reach() * bandwidth, bandwidth.recip(), term.at_zero());
    let (all_x, all_mass) = (&nodes.x[..], &nodes.mass[..nodes.len()]);
    let (mut totals, mut lags) = ([0.0; LANES], 0);
    for first in rows.step_by(LANES) {
        let (x, mass) = (load(all_x, first), load(all_mass, first));
        let mut sums = [0.0; LANES];
        lags = lags_in_reach(&all_x[first..], reach, lags);
        for later in first + 1..first + lags + 1 {
            let (places, masses) = (load(all_x, later), load(all_mass, later));
            sums = lanes(|i| {
                sums[i] + masses[i] * term.of(((places[i] - x[i]) * per_bandwidth).powi(2))
            });
        }
        totals =
            lanes(|i| totals[i] + (mass[i] * scale) * ((mass[i] * own + 2.0 * sums[i]) * scale));
    }
    total(totals)
}

/// The most later nodes that one of the first eight has within `reach`, searched from `guess`.
#[inline(always)]
fn lags_in_reach(x: &[f64], reach: f64, guess: usize) -> usize {
    let reaches = |lag: usize| x[lag..].iter().zip(x).take(LANES).any(|(b, a)| b - a <= reach);
    let mut lags = guess.min(x.len() - 1);
    while !reaches(lags) {
        lags -= 1;
    }
    while reaches(lags + 1) {
        lags += 1;
    }
    lags
}
