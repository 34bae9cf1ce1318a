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
        let own_df = intervals.df(share.df().unwrap_or(f64::INFINITY));
        let df = if is_adjusted { self.df.max(1.0).min(own_df) } else { own_df };
        let t = |df: f64| critical_value(level, df);
        let discount = |df: f64| (t((self.rows as f64 - 1.0).max(1.0)) / t(df)).min(1.0).powi(2);
        // The upper limit without any case. Kish's size has allowed for uneven weights already.
        let reach = || -libm::expm1(libm::log(level.tail()) / (self.kish_size * discount(own_df)));
        let p = share.value().clamp(0.0, 1.0);
        let spread = p * (1.0 - p);
        let interval = match intervals {
            _ if p == 0.0 => Interval::new(0.0, reach()),
            _ if p == 1.0 => Interval::new(1.0 - reach(), 1.0),
            Intervals::Adjusted if spread < LARGEST_SIZE * std_error * std_error => {
                let size = discount(df) * spread / (std_error * std_error);
                let (own, reach) = (korn_graubard(p, size, level), reach());
                // Cases that are all light would leave less room than having none does.
                Interval::new(own.lower().min(1.0 - reach), own.upper().max(reach))
            }
            Intervals::Plain => {
                let margin = t(df) * std_error / spread;
                let limit = |log_odds: f64| p / (p + (1.0 - p) * libm::exp(log_odds));
                Interval::new(limit(margin), limit(-margin))
            }
            _ => {
                let margin = t(df) * std_error;
                Interval::new((p - margin).max(0.0), (p + margin).min(1.0))
            }
        };
        let share = share.with_df(own_df).with_interval(interval);
        if is_adjusted { share.with_adjustment(Adjustment::new(std_error, df)) } else { share }
    }
}

/// Past this effective size, as for a share that calibration fixes, the beta function loses more
/// digits than the normal law does.
const LARGEST_SIZE: f64 = 1e10;
