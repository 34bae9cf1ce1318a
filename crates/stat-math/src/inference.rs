//! Wald intervals and tests: an estimate, its standard error and Student's t.

use stat_types::{Estimate, Interval, Level};

use crate::distribution::{t_quantile, t_two_sided};

/// The multiple of the standard error that gives an interval at `level`. An infinite `df` gives
/// the normal one.
pub fn critical_value(level: Level, df: f64) -> f64 {
    -t_quantile(level.tail(), df)
}

/// The estimate with the interval `value ± t · std_error`. An infinite `df` gives the normal
/// interval.
pub fn wald(value: f64, std_error: f64, df: f64, level: Level) -> Estimate {
    let interval = Interval::around(value, critical_value(level, df) * std_error);
    let estimate = Estimate::new(value).with_std_error(std_error).with_interval(interval);
    if df.is_finite() { estimate.with_df(df) } else { estimate }
}

/// The two-sided p-value against the true value being `null`; `None` without a standard error.
pub fn p_value(estimate: &Estimate, null: f64) -> Option<f64> {
    let t = (estimate.value() - null) / estimate.std_error()?;
    Some(t_two_sided(t, estimate.df().unwrap_or(f64::INFINITY))).filter(|p| !p.is_nan())
}
