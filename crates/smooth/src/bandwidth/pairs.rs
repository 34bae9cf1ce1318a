//! Sums of a function of the distance over all pairs of rows, on which the selectors rest.

use std::f64::consts::{SQRT_2, TAU};
use std::ops::Range;
use std::sync::Arc;

use stat_math::vector::exp;
use stat_math::{blocks, vectorised};

use crate::Sample;
use crate::lanes::{LANES, Lanes, lanes, load, total};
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
    fn of(self, delta: Lanes) -> Lanes {
        let rate = if matches!(self, Self::Fourth | Self::Sixth) { -0.5 } else { -0.25 };
        // The cap keeps a vanished exponential from meeting an infinite polynomial.
        let d = lanes(|i| if delta[i] < 3000.0 { delta[i] } else { 3000.0 });
        let e = lanes(|i| exp(rate * d[i]));
        let peak = TAU.sqrt().recip();
        match self {
            Self::Fourth => lanes(|i| e[i] * peak * ((d[i] - 6.0) * d[i] + 3.0)),
            Self::Sixth => lanes(|i| e[i] * peak * (((15.0 - d[i]) * d[i] - 45.0) * d[i] + 15.0)),
            Self::Unbiased => lanes(|i| e[i] * (1.0 - 2.0 * SQRT_2 * e[i])),
            Self::Biased => lanes(|i| e[i] * ((d[i] - 12.0) * d[i] + 12.0)),
        }
    }

    pub fn at_zero(self) -> f64 {
        self.of([0.0; LANES])[0]
    }
}

/// A sample at a resolution that serves some least bandwidth and all above it.
pub(super) struct PairSums {
    nodes: Arc<Nodes>,
    scale: f64,
    /// The effective sample size.
    pub n: f64,
    /// How closely it is worth solving for a bandwidth, relatively.
    pub tolerance: f64,
}

impl PairSums {
    pub fn new(sample: &Sample<'_>, least_bandwidth: f64) -> Self {
        Self::over(sample, sample.nodes(least_bandwidth / 4.0))
    }

    /// Several times faster, and good enough to bracket a solution.
    pub fn rough(sample: &Sample<'_>, least_bandwidth: f64) -> Self {
        Self::over(sample, sample.nodes(least_bandwidth / 2.0))
    }

    pub fn over(sample: &Sample<'_>, nodes: Arc<Nodes>) -> Self {
        let tolerance = if nodes.len() <= 512 { 1e-9 } else { 1e-4 };
        Self { nodes, scale: sample.weight_scale(), n: sample.effective_size(), tolerance }
    }

    /// Σᵢⱼ wᵢwⱼ·term over all ordered pairs, those with i = j included.
    pub fn sum(&self, term: Term, bandwidth: f64) -> f64 {
        let part = |rows| sum_from(&self.nodes, rows, term, bandwidth, self.scale);
        blocks::reduce(self.nodes.len(), 1 << 13, part, |a, b| a + b)
    }
}

vectorised! {
    /// The pairs whose earlier node is in `rows`.
    fn sum_from(nodes: &Nodes, rows: Range<usize>, term: Term, bandwidth: f64, scale: f64) -> f64 {
        let (reach, per_bandwidth) = (term.reach() * bandwidth, bandwidth.recip());
        let (mut own, mut others) = (0.0, [0.0; LANES]);
        for row in rows {
            let (x, weight) = (nodes.x[row], nodes.mass[row] * scale);
            let mut sums = [0.0; LANES];
            let mut start = row + 1;
            while nodes.x.get(start).is_some_and(|next| next - x <= reach) {
                let (places, masses) = (load(&nodes.x, start), load(&nodes.mass, start));
                let terms = term.of(lanes(|i| ((places[i] - x) * per_bandwidth).powi(2)));
                sums = lanes(|i| sums[i] + masses[i] * terms[i]);
                start += LANES;
            }
            own += weight * weight;
            others = lanes(|i| others[i] + weight * (scale * sums[i]));
        }
        own * term.at_zero() + 2.0 * total(others)
    }
}
