//! The adjusted interval: the one method behind [`Intervals::Adjusted`].
//!
//! 1. The variance is Bell and McCaffrey's (2002) CR2, which undoes each unit's leverage.
//! 2. t has their degrees of freedom, or fewer where the units' contributions have long tails.
//! 3. One limit moves out to that of Hall's (1992) transformation for skewness.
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

use crate::inference::critical_value;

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

/// The shortest interval that holds both Student's and Hall's. A sample tells its own skewness too
/// poorly to move a limit inwards.
pub fn limits(value: f64, adjustment: Adjustment, level: Level) -> Interval {
    let Adjustment { std_error, df, skewness } = adjustment;
    let (std_error, skewness) = (std_error.unwrap_or(0.0), skewness.unwrap_or(0.0));
    let t = critical_value(level, df);
    Interval::new(
        value - std_error * inverse_hall(t, skewness).max(t),
        value - std_error * inverse_hall(-t, skewness).min(-t),
    )
}

/// The x at which Hall's x + γx²/3 + γ²x³/27 + γ/6 equals `y`, in a form that holds at γ = 0.
fn inverse_hall(y: f64, skewness: f64) -> f64 {
    let centred = y - skewness / 6.0;
    let root = libm::cbrt(1.0 + skewness * centred);
    3.0 * centred / (root * root + root + 1.0)
}
