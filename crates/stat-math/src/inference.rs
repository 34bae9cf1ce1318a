//! Wald intervals and tests: an estimate, its standard error and Student's t.

use stat_types::{Adjustment, Estimate, Interval, Level};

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

/// The estimate with the interval that an [`Adjustment`] describes. `critical` is the
/// [`critical_value`] on the adjustment's degrees of freedom.
///
/// The term for skewness is the first of the Cornish–Fisher expansion of a t statistic. It moves
/// only the limit that it moves outwards, since a sample tells its own skewness poorly.
pub fn adjusted(estimate: Estimate, adjustment: Adjustment, critical: f64) -> Estimate {
    let Some(std_error) = adjustment.std_error.or(estimate.std_error()) else { return estimate };
    let shift = adjustment.skewness.unwrap_or(0.0) * (2.0 * critical * critical + 1.0) / 6.0;
    let [lower, upper] = [-critical + shift.min(0.0), critical + shift.max(0.0)]
        .map(|multiple| estimate.value() + multiple * std_error);
    estimate.with_interval(Interval::new(lower, upper)).with_adjustment(adjustment)
}

/// The two-sided p-value against the true value being `null`: one less the level at which the
/// [`wald`] or [`adjusted`] interval just reaches it. `None` without a standard error.
pub fn p_value(estimate: &Estimate, null: f64) -> Option<f64> {
    let plain = Adjustment::new(estimate.df().unwrap_or(f64::INFINITY));
    let Adjustment { std_error, df, skewness } = estimate.adjustment().unwrap_or(plain);
    let gap = (null - estimate.value()) / std_error.or(estimate.std_error())?;
    let t = match skewness.filter(|skewness| skewness * gap > 0.0) {
        // The root of t + a(2t² + 1)/6 = |gap|.
        Some(skewness) => {
            let rest = (gap.abs() - skewness.abs() / 6.0).max(0.0);
            2.0 * rest / (1.0 + (1.0 + 4.0 * skewness.abs() * rest / 3.0).sqrt())
        }
        None => gap,
    };
    Some(t_two_sided(t, df)).filter(|p| !p.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skewness_moves_one_limit_outwards() {
        // With t = 2, the shift is 0.4 · 9/6 standard errors.
        let limits = |skewness| {
            let adjustment = Adjustment { std_error: None, df: 60.0, skewness: Some(skewness) };
            let estimate = Estimate::new(10.0).with_std_error(5.0);
            let interval = adjusted(estimate, adjustment, 2.0).interval().unwrap();
            [interval.lower(), interval.upper()].map(|limit| (limit * 1e9).round() / 1e9)
        };
        assert_eq!(limits(0.4), [0.0, 23.0]);
        assert_eq!(limits(-0.4), [-3.0, 20.0]);
    }

    #[test]
    fn the_p_value_at_either_limit_is_one_less_the_level() {
        let level = Level::new(0.9).unwrap();
        for skewness in [None, Some(0.05), Some(0.7), Some(-0.3)] {
            let adjustment = Adjustment { std_error: Some(3.0), df: 6.5, skewness };
            let estimate = wald(1.0, 2.0, 40.0, level);
            let estimate = adjusted(estimate, adjustment, critical_value(level, 6.5));
            let interval = estimate.interval().unwrap();
            for limit in [interval.lower(), interval.upper()] {
                assert!((p_value(&estimate, limit).unwrap() - 0.1).abs() < 1e-9);
            }
        }
    }
}
