//! What the contributions of independent units show of an estimate's distribution.
//!
//! A sample that lacks a population's few large values has a low estimate and a low standard error
//! together, so its t interval misses on one side.

use stat_types::Adjustment;

/// Cochran's rule, n > 25·G₁²: up to this skewness of a mean, its t interval loses no more than a
/// point of coverage.
pub const COCHRAN_LIMIT: f64 = 0.2;

/// The same limit for a coefficient or an index, of whose skewness a sample shows less.
pub const FIT_LIMIT: f64 = 0.05;

/// The residuals of fewer effective units than this may vanish, whatever their variance.
pub const FEWEST_UNITS: f64 = 3.0;

/// One stray unit would leave 2 degrees of freedom, and a long interval that covers no better.
const LEAST_DF: f64 = 5.0;

/// The skewness of an estimate, and the steadiness of its variance.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Shape {
    /// The skewness of the estimate: Σz³/(Σz²)^1.5 for contributions z.
    pub skewness: f64,
    /// Satterthwaite's degrees of freedom of the variance: 2/(Σz⁴/(Σz²)² − 1/units).
    pub df: f64,
    /// The units that contribute.
    pub units: usize,
}

impl Shape {
    /// Nothing is known against the normal law.
    pub const NORMAL: Self = Self { skewness: 0.0, df: f64::INFINITY, units: 0 };

    /// From the contributions' sums of squares, cubes and fourth powers.
    pub fn from_powers([squares, cubes, fourths]: [f64; 3], units: usize) -> Self {
        let skewness = cubes / squares / squares.sqrt();
        let excess = (fourths / squares / squares - 1.0 / units as f64).max(0.0);
        if skewness.is_finite() { Self { skewness, df: 2.0 / excess, units } } else { Self::NORMAL }
    }

    /// From contributions that are centred on zero, in any units.
    pub fn of(contributions: &[f64]) -> Self {
        let largest = contributions.iter().fold(f64::MIN_POSITIVE, |most, z| z.abs().max(most));
        let add = |[squares, cubes, fourths]: [f64; 3], z: &f64| {
            let z = z / largest;
            [squares + z * z, cubes + z * z * z, fourths + (z * z) * (z * z)]
        };
        Self::from_powers(contributions.iter().fold([0.0; 3], add), contributions.len())
    }

    /// The shape of the estimate times `factor`.
    #[must_use]
    pub fn times(self, factor: f64) -> Self {
        Self { skewness: self.skewness * factor.signum(), ..self }
    }

    /// What a t interval on `df` degrees of freedom needs, if the skewness is beyond `limit`.
    /// Degrees of freedom are rounded, so that many estimates can share their quantiles.
    pub fn adjustment(self, limit: f64, df: f64) -> Option<Adjustment> {
        let df = self.df.max(LEAST_DF).round().min(df);
        let adjustment = Adjustment { std_error: None, df, skewness: Some(self.skewness) };
        (self.skewness.abs() > limit).then_some(adjustment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_large_contribution_among_ten() {
        // The sums of powers are 90, 720 and 6,570.
        for unit in [1.0, 1e-200, 1e200] {
            let mut contributions = [-unit; 10];
            contributions[0] = 9.0 * unit;
            let shape = Shape::of(&contributions);
            assert!((shape.skewness - 720.0 / 90_f64.powf(1.5)).abs() < 1e-12);
            assert!((shape.df - 2.0 / (6_570.0 / 8_100.0 - 0.1)).abs() < 1e-12);
            assert_eq!(shape.adjustment(COCHRAN_LIMIT, 9.0).map(|found| found.df), Some(5.0));
            assert_eq!(shape.adjustment(0.9, 9.0), None);
        }
        assert_eq!(Shape::of(&[0.0; 4]), Shape::NORMAL);
    }
}
