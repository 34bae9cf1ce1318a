//! Intervals for a statistic that a few large values can sway.
//!
//! A sample that lacks them has a low estimate and a low standard error together, so the t interval
//! misses on one side. The sampling units' contributions show how skewed the estimate is, and how
//! few of them its variance rests on.

use stat_types::Interval;

use super::gather;
use crate::{Design, Fit};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Shape {
    skewness: f64,
    /// Satterthwaite's degrees of freedom of the variance, rounded down.
    pub df: f64,
    bounds: (f64, f64),
}

impl Design {
    /// The shape of a term fitted to `rows`, which usually lies within `bounds`. `None` if it
    /// has no variance.
    pub(crate) fn shape(
        &self,
        fit: &dyn Fit,
        term: usize,
        rows: &[u32],
        bounds: (f64, f64),
    ) -> Option<Shape> {
        let mut terms = vec![0.0; rows.len()];
        fit.influence(term, &mut terms);
        terms
            .iter_mut()
            .zip(gather(&self.weights, rows))
            .for_each(|(term, weight)| *term *= weight);
        let [mut count, mut squares, mut cubes, mut fourths] = [0.0; 4];
        for (slot, total) in self.stages.slots(rows, &terms).iter() {
            let coefficient = self.stages.coefficients[slot];
            if coefficient > 0.0 {
                let part = coefficient.sqrt() * total;
                count += 1.0;
                squares += part * part;
                cubes += part * part * part;
                fourths += (part * part) * (part * part);
            }
        }
        let skewness = cubes / (squares * f64::sqrt(squares));
        let excess = (fourths / (squares * squares) - 1.0 / count).max(0.0);
        skewness.is_finite().then(|| Shape { skewness, df: (2.0 / excess).floor(), bounds })
    }
}

impl Shape {
    /// Hall's interval (1992): with skewness a, T + aT²/3 + a²T³/27 + a/6 is nearly symmetric.
    pub fn interval(self, value: f64, std_error: f64, critical: f64) -> Interval {
        let (low, high) = self.bounds;
        let limit = |quantile: f64| {
            let shifted = quantile - self.skewness / 6.0;
            let root = (1.0 + self.skewness * shifted).cbrt();
            let limit = value - std_error * 3.0 * shifted / (root * root + root + 1.0);
            if (low..=high).contains(&value) { limit.clamp(low, high) } else { limit }
        };
        Interval::new(limit(critical), limit(-critical))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limits_invert_halls_transformation() {
        for a in [0.0, 0.2, -0.4, 0.9] {
            let shape = Shape { skewness: a, df: 9.0, bounds: (-99.0, 99.0) };
            let interval = shape.interval(5.0, 2.0, 1.96);
            for (limit, quantile) in [(interval.lower(), 1.96), (interval.upper(), -1.96)] {
                let t = (5.0 - limit) / 2.0;
                let transformed = t + a * t * t / 3.0 + a * a * t * t * t / 27.0 + a / 6.0;
                assert!((transformed - quantile).abs() < 1e-12);
            }
        }
    }
}
