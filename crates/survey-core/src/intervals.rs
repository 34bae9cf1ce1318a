//! When the plain t interval falls short, and what takes its place.

use stat_math::shape::{COCHRAN_LIMIT, Shape};
use stat_types::{Adjustment, Interval, Level};

/// A 95% interval loses a point of coverage when 1/df is understated by about this much.
const MATERIAL_INVERSE_DF: f64 = 1.0 / 30.0;
/// It loses as much when its variance is understated by this share.
const MATERIAL_VARIANCE: f64 = 0.08;

/// The intervals and p-values of a [`Query`](crate::Query), other than those of quantiles.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Intervals {
    /// The plain ones, widened where a few units sway the estimate: where it is skewed, or where
    /// much of its weight lies in strata of few units. [`Estimate::adjustment`] then says how.
    ///
    /// [`Estimate::adjustment`]: crate::Estimate::adjustment
    #[default]
    Adjusted,
    /// Always t on the domain's degrees of freedom, as R's `confint(…, df = degf(design))`.
    Plain,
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
    /// Coefficients, indices and ratios of estimates, of whose skewness a sample shows less.
    pub const OF_FITS: Self = Self { skewness: 0.05, fewest_units: 0 };
    /// Log odds, whose scale has already allowed for it.
    pub const ANY: Self = Self { skewness: f64::INFINITY, fewest_units: 0 };

    /// What an interval on `df` degrees of freedom needs, if anything. The design's weights leave
    /// it `effective_df`.
    pub fn adjustment(self, shape: Shape, df: f64, effective_df: f64) -> Option<Adjustment> {
        let is_uneven = 1.0 / effective_df - 1.0 / df > MATERIAL_INVERSE_DF;
        let own = if is_uneven { effective_df.round().max(1.0).min(df) } else { df };
        let skewed = shape.adjustment(self.skewness, own);
        (skewed.filter(|_| shape.units >= self.fewest_units)).or((own < df).then_some(Adjustment {
            std_error: None,
            df: own,
            skewness: None,
        }))
    }
}

/// A larger standard error for a share whose few cases are all light. The sample has then missed
/// the heavy ones, and their variance with them, so one case counts with the weight that a member
/// of the population typically has, as in Fay and Feuer's interval for a standardised rate.
///
/// `case_squares` and `squares` sum the squared weights of the cases and of all rows, each over
/// the squared sum of all weights.
pub(crate) fn with_a_heavy_case(
    share: f64,
    std_error: f64,
    case_squares: f64,
    squares: f64,
) -> Option<f64> {
    let of_rarer_side =
        if share <= 0.5 { case_squares / share } else { (squares - case_squares) / (1.0 - share) };
    let missed = squares * squares - of_rarer_side * of_rarer_side;
    let variance = std_error * std_error;
    (missed > MATERIAL_VARIANCE * variance).then(|| (variance + missed).sqrt())
}

/// Welch's degrees of freedom for a sum of variances, each with its own, rounded down.
/// A small group's variance is known poorly, however many PSUs the other has.
pub(crate) fn welch_df(variances: [f64; 2], dfs: [f64; 2]) -> f64 {
    let total = variances[0] + variances[1];
    let inverse: f64 = (0..2).map(|side| (variances[side] / total).powi(2) / dfs[side]).sum();
    if inverse > 0.0 { (1.0 / inverse + 1e-9).floor() } else { f64::INFINITY }
}

/// The shape of a sum of two estimates, taken as independent.
pub(crate) fn shape_of_sum(variances: [f64; 2], shapes: [Shape; 2]) -> Shape {
    let total = variances[0] + variances[1];
    let part = |side: usize| {
        let share = variances[side] / total;
        shapes[side].skewness * share * share.sqrt()
    };
    Shape {
        skewness: if total > 0.0 { part(0) + part(1) } else { 0.0 },
        df: welch_df(variances, shapes.map(|shape| shape.df)),
        units: shapes[0].units.max(shapes[1].units),
    }
}

/// The interval that is `share ± margin` on the scale of log odds.
pub(crate) fn logit(share: f64, margin: f64) -> Interval {
    let spread = (margin / (share * (1.0 - share))).exp();
    let limit = |spread: f64| share / (share + (1.0 - share) * spread);
    Interval::new(limit(spread), limit(1.0 / spread))
}

/// Korn and Graubard's limits for a share of 0 or 1: Clopper and Pearson's at an effective size.
pub(crate) fn korn_graubard(share: f64, size: f64, level: Level) -> Interval {
    let reach = -(level.tail().ln() / size).exp_m1();
    if share <= 0.0 { Interval::new(0.0, reach) } else { Interval::new(1.0 - reach, 1.0) }
}
