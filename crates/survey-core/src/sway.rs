//! How far a few sampling units sway an estimate, and what its interval then needs.

use stat_math::shape::{COCHRAN_LIMIT, FIT_LIMIT, Shape};
use stat_types::Adjustment;

/// A 95% interval loses a point of coverage when 1/df is understated by about this much.
const MATERIAL_INVERSE_DF: f64 = 1.0 / 30.0;
/// It loses half a point when its variance is understated by this factor.
const MATERIAL_INFLATION: f64 = 1.04;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Sway {
    pub shape: Shape,
    /// The effective degrees of freedom.
    pub df: f64,
    /// The factor by which the variance is too small, as the fit leans towards its heavy units.
    pub inflation: f64,
}

/// The skewness that a plain interval is kept for.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tolerance {
    skewness: f64,
    /// With fewer units it is kept for any.
    fewest_units: usize,
}

impl Tolerance {
    /// Totals, means and ratios. Under 20 units, one stray PSU makes a symmetric variable look as
    /// skewed as incomes, and an allowance for it covers no better.
    pub const OF_SUMS: Self = Self { skewness: COCHRAN_LIMIT, fewest_units: 20 };
    /// Coefficients, indices and ratios of estimates.
    pub const OF_FITS: Self = Self { skewness: FIT_LIMIT, fewest_units: 0 };
    /// Log odds, whose scale has already allowed for it.
    pub const ANY: Self = Self { skewness: f64::INFINITY, fewest_units: 0 };
}

impl Sway {
    pub const NONE: Self = Self { shape: Shape::NORMAL, df: f64::INFINITY, inflation: 1.0 };

    /// That of the estimate times `factor`.
    pub fn times(self, factor: f64) -> Self {
        Self { shape: self.shape.times(factor), ..self }
    }

    /// The same with at most `df` degrees of freedom.
    pub fn at_most(self, df: f64) -> Self {
        Self { df: self.df.min(df), ..self }
    }

    /// That of a sum of two estimates with these variances, taken as independent.
    pub fn of_sum(variances: [f64; 2], sides: [Self; 2]) -> Self {
        let total = variances[0] + variances[1];
        if !total.is_normal() {
            return Self::NONE;
        }
        let sum = |part: fn(f64, Self) -> f64| {
            part(variances[0] / total, sides[0]) + part(variances[1] / total, sides[1])
        };
        let shape = Shape {
            skewness: sum(|share, side| side.shape.skewness * share * share.sqrt()),
            df: welch_df(variances, sides.map(|side| side.shape.df)),
            units: sides[0].shape.units.max(sides[1].shape.units),
        };
        let df = welch_df(variances, sides.map(|side| side.df));
        Self { shape, df, inflation: sum(|share, side| share * side.inflation) }
    }

    /// What an interval with this standard error and these degrees of freedom needs, if anything.
    pub fn adjustment(self, tolerance: Tolerance, std_error: f64, df: f64) -> Option<Adjustment> {
        let std_error =
            (self.inflation > MATERIAL_INFLATION).then(|| std_error * self.inflation.sqrt());
        let is_uneven = 1.0 / self.df - 1.0 / df > MATERIAL_INVERSE_DF || std_error.is_some();
        let own = if is_uneven { self.df.round().max(1.0).min(df) } else { df };
        let symmetric = Adjustment { std_error, df: own, skewness: None };
        match self.shape.adjustment(tolerance.skewness, own) {
            Some(skewed) if self.shape.units >= tolerance.fewest_units => {
                Some(Adjustment { std_error, ..skewed })
            }
            _ => (own < df || std_error.is_some()).then_some(symmetric),
        }
    }
}

/// Welch's degrees of freedom for a sum of variances, each with its own, rounded down.
/// A small group's variance is known poorly, however many PSUs the other has.
pub(crate) fn welch_df(variances: [f64; 2], dfs: [f64; 2]) -> f64 {
    let total = variances[0] + variances[1];
    let inverse: f64 = (0..2).map(|side| (variances[side] / total).powi(2) / dfs[side]).sum();
    if inverse > 0.0 { (1.0 / inverse + 1e-9).floor() } else { f64::INFINITY }
}
