//! Wald intervals and tests: an estimate, its standard error and Student's t.

use stat_types::{Estimate, Interval, Level};

use crate::adjusted;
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
    Estimate::new(value).with_std_error(std_error).with_interval(interval).with_df(df)
}

/// The t statistic against the true value being `null`. It passes the critical value exactly when
/// `null` leaves the [`wald`] or [adjusted](adjusted::limits) interval, so after an
/// adjustment it is not the estimate over its standard error. `None` without a standard error.
pub fn statistic(estimate: &Estimate, null: f64) -> Option<f64> {
    let gap = estimate.value() - null;
    let t = match estimate.adjustment() {
        Some(adjustment) => adjusted::statistic(gap, adjustment),
        None => gap / estimate.std_error()?,
    };
    Some(t).filter(|t| !t.is_nan())
}

/// The two-sided p-value of the [`statistic`].
pub fn p_value(estimate: &Estimate, null: f64) -> Option<f64> {
    let df = estimate.adjustment().map(|adjustment| adjustment.df).or(estimate.df());
    Some(t_two_sided(statistic(estimate, null)?, df.unwrap_or(f64::INFINITY)))
}

#[cfg(test)]
mod tests {
    use stat_types::{Adjustment, Intervals};

    use super::*;
    use crate::adjusted::with_interval;

    #[test]
    fn the_p_value_at_either_limit_is_one_less_the_level() {
        for (level, df) in [(0.9, 6.5), (0.2, 40.0), (0.999, 1.0)] {
            let level = Level::new(level).unwrap();
            for skewness in [0.0, 0.05, 0.5, 1.0, -0.3] {
                let adjustment = Some(Adjustment { std_error: 3.0, df, skewness });
                let plain = wald(1.0, 2.0, 40.0, level);
                let estimate = with_interval(plain, adjustment, Intervals::Adjusted, level);
                let interval = estimate.interval().unwrap();
                for limit in [interval.lower(), interval.upper()] {
                    assert!((p_value(&estimate, limit).unwrap() - 2.0 * level.tail()).abs() < 1e-9);
                }
            }
        }
    }
}
