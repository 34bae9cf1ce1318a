//! The adjusted interval: the one method behind [`Intervals::Adjusted`].
//!
//! 1. The variance is Bell and McCaffrey's (2002) CR2, which undoes each unit's leverage.
//! 2. t has their degrees of freedom, or fewer where the units' contributions have long tails.
//! 3. One limit moves out for skewness, by Hall's (1992) transformation.
//!
//! A share gets Korn and Graubard's (1998) interval on the same degrees of freedom. [`Tally`] sums
//! the units of a design and [`Shape`] reads their tails; [`mean`] and [`share`] do it all for
//! independent rows.

mod rows;
mod shape;
mod shares;
mod tally;

use stat_types::{Adjustment, Estimate, Interval, Intervals, Level};

pub use rows::{mean, share};
pub use shape::Shape;
pub use shares::{ShareSample, korn_graubard};
pub use tally::{Stratum, Tally, Unit};

use crate::distribution::{normal_quantile, t_two_sided};
use crate::inference::critical_value;
use crate::solve::root;

/// The estimate with its interval. The `adjustment` counts only under [`Intervals::Adjusted`], and
/// never adds degrees of freedom. An estimate without a standard error stays as it is.
pub fn with_interval(
    estimate: Estimate,
    adjustment: Option<Adjustment>,
    intervals: Intervals,
    level: Level,
) -> Estimate {
    let Some(std_error) = estimate.std_error() else { return estimate };
    let (value, df) = (estimate.value(), intervals.df(estimate.df().unwrap_or(f64::INFINITY)));
    let estimate = estimate.with_df(df);
    match adjustment.filter(|_| intervals == Intervals::Adjusted) {
        Some(adjustment) => {
            let adjustment = Adjustment { df: adjustment.df.max(1.0).min(df), ..adjustment };
            estimate.with_interval(limits(value, adjustment, level)).with_adjustment(adjustment)
        }
        None => {
            estimate.with_interval(Interval::around(value, critical_value(level, df) * std_error))
        }
    }
}

/// The adjustment of a sum of two independent estimates, on Welch's degrees of freedom. Skewness
/// that cancels between them leaves long tails on both sides, and so fewer.
pub fn of_sum(parts: [Adjustment; 2]) -> Adjustment {
    let std_error = parts[0].std_error.hypot(parts[1].std_error);
    if !std_error.is_normal() {
        return Adjustment::new(std_error, f64::INFINITY);
    }
    let (mut skewness, mut welch, mut tails) = (0.0, 0.0, 0.0);
    for part in parts {
        let ratio = part.std_error / std_error;
        skewness += ratio.powi(3) * part.skewness;
        welch += ratio.powi(4) / part.df;
        tails += ratio.powi(4) * part.skewness * part.skewness;
    }
    let df = 1.0 / (welch + (tails - skewness * skewness).max(0.0) / 2.0);
    Adjustment { std_error, df, skewness }
}

/// Keeps a coefficient's variance at or above the `classical` one over the degrees of freedom,
/// since the residuals of very few units may vanish whatever their variance.
pub fn with_floor(adjustment: Adjustment, classical: f64) -> Adjustment {
    let least = (classical / adjustment.df.max(1.0)).sqrt();
    Adjustment { std_error: adjustment.std_error.max(least), ..adjustment }
}

/// Student's limits, of which the one on the skewed side lies further out. A sample tells its own
/// skewness too poorly to move the other inwards.
pub fn limits(value: f64, adjustment: Adjustment, level: Level) -> Interval {
    let Adjustment { std_error, df, skewness } = adjustment;
    let z = -normal_quantile(level.tail());
    let [below, above] = margins(critical_value(level, df), z, skewness);
    Interval::new(value - std_error * below, value + std_error * above)
}

/// The standard errors down and up to the [`limits`], from Student's and the normal critical value.
pub fn margins(t: f64, z: f64, skewness: f64) -> [f64; 2] {
    let further = reach(z, skewness.abs()).copysign(skewness);
    [t - further.min(0.0), t + further.max(0.0)]
}

/// The critical value at which the [`limits`] would just reach a value that lies `gap` below the
/// estimate, with the sign of the gap.
pub(crate) fn statistic(gap: f64, adjustment: Adjustment) -> f64 {
    let Adjustment { std_error, df, skewness } = adjustment;
    let plain = gap / std_error;
    if !plain.is_finite() || plain * skewness >= 0.0 {
        return plain;
    }
    // Where the tail underflows, t bounds the normal quantile.
    let normal = |t: f64| t.min(-normal_quantile(t_two_sided(t, df) / 2.0));
    let excess = |t: f64| t + reach(normal(t), skewness.abs()) - plain.abs();
    root(excess, 0.0, plain.abs(), 0.0).map_or(0.0, |t| t.copysign(plain))
}

/// How far Hall's transformation x + γx²/3 + γ²x³/27 + γ/6 moves the normal quantile `z`, by the
/// first three terms of its inverse's series. The exact inverse, a cube root, doubles the interval
/// over a narrow range of γ near 0.5.
fn reach(z: f64, skewness: f64) -> f64 {
    let centred = z + skewness / 6.0;
    let step = skewness * centred;
    skewness / 6.0 + centred * step * (1.0 / 3.0 + 5.0 / 27.0 * step)
}
