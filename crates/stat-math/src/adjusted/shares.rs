//! Intervals of a share.

use stat_types::{Adjustment, Estimate, Interval, Intervals, Level};

use crate::distribution::beta_quantile;
use crate::inference::critical_value;

/// Korn and Graubard's (1998) limits: Clopper and Pearson's, as if `share` came from a simple
/// random sample of an effective `size`. For a count out of n rows they are R's `binom.test`.
pub fn korn_graubard(share: f64, size: f64, level: Level) -> Interval {
    let (cases, others) = (share * size, (1.0 - share) * size);
    let lower = |cases: f64, others: f64| {
        if cases > 0.0 { beta_quantile(level.tail(), cases, others + 1.0) } else { 0.0 }
    };
    Interval::new(lower(cases, others), 1.0 - lower(others, cases))
}

/// How much of a sample stands behind a share.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ShareSample {
    /// The number of rows, cases or not.
    pub rows: usize,
    /// Kish's (Σw)²/Σw². It stands in for p(1 − p)/SE² at a share of 0 or 1.
    pub kish_size: f64,
    /// The [effective degrees of freedom](super::Tally::df) of the share's variance.
    pub df: f64,
}

impl ShareSample {
    /// The share with its interval, if it has a standard error.
    ///
    /// | `intervals` | Limits | R's `svyciprop` |
    /// |---|---|---|
    /// | Adjusted | [`korn_graubard`] on the effective degrees of freedom | `"beta"` |
    /// | Plain | Student's on the scale of log odds | `"xlogit"` |
    /// | Normal | share ± z · SE, within 0 and 1 | `"mean"` with `df = Inf` |
    ///
    /// A share of 0 or 1 always gets the first, since the others would call it certain.
    pub fn with_interval(self, share: Estimate, intervals: Intervals, level: Level) -> Estimate {
        let Some(std_error) = share.std_error() else { return share };
        let is_adjusted = intervals == Intervals::Adjusted;
        let df = intervals.df(share.df().unwrap_or(f64::INFINITY));
        let df = if is_adjusted { self.df.max(1.0).min(df) } else { df };
        let (p, t) = (share.value().clamp(0.0, 1.0), critical_value(level, df));
        let exact = |size: f64| {
            let ratio = critical_value(level, (self.rows as f64 - 1.0).max(1.0)) / t;
            korn_graubard(p, size * ratio.min(1.0).powi(2), level)
        };
        let (spread, margin) = (p * (1.0 - p), t * std_error);
        let interval = match intervals {
            _ if spread == 0.0 => exact(self.kish_size),
            Intervals::Adjusted if spread < LARGEST_SIZE * std_error * std_error => {
                exact(spread / (std_error * std_error))
            }
            Intervals::Plain => {
                let limit = |log_odds: f64| p / (p + (1.0 - p) * libm::exp(log_odds));
                Interval::new(limit(margin / spread), limit(-margin / spread))
            }
            _ => Interval::new((p - margin).max(0.0), (p + margin).min(1.0)),
        };
        let share = share.with_interval(interval);
        let adjustment = Adjustment { std_error: Some(std_error), df, skewness: Some(0.0) };
        if is_adjusted { share.with_adjustment(adjustment) } else { share }
    }
}

/// Past this effective size, as for a share that calibration fixes, the beta function loses more
/// digits than the normal law does.
const LARGEST_SIZE: f64 = 1e10;
