//! The interval of each kind of estimate.

use std::collections::HashMap;

use stat_math::inference::{adjusted, critical_value};
use stat_types::{Adjustment, Estimate, Interval, Intervals, Level};

use crate::engine::Support;
use crate::statistics::Limits;
use crate::sway::{Sway, Tolerance};

/// A 95% interval loses a point of coverage when its variance is understated by this share.
const MATERIAL_VARIANCE: f64 = 0.08;

/// Gives the estimates of one query their intervals.
pub(crate) struct IntervalMaker {
    pub level: Level,
    pub intervals: Intervals,
    pub tolerance: Tolerance,
    /// The range that an interval keeps to, if its estimate does.
    pub bounds: Option<(f64, f64)>,
    /// By degrees of freedom. A quantile of t takes longer than a small domain, and domains share
    /// few of them.
    pub critical_values: HashMap<u64, f64>,
}

impl IntervalMaker {
    /// The estimate with its interval, if it has a standard error and degrees of freedom.
    pub fn complete(&mut self, estimate: Estimate, limits: &Limits, support: &Support) -> Estimate {
        let (Some(error), Some(df)) = (estimate.std_error(), estimate.df()) else {
            return estimate;
        };
        let value = estimate.value();
        let estimate = match *limits {
            Limits::Given(interval) => estimate.with_interval(interval),
            Limits::Share { .. } if value <= 0.0 || value >= 1.0 => {
                let ratio = self.t((support.n as f64 - 1.0).max(1.0)) / self.t(df);
                let size = support.weight / support.squares * support.weight;
                let size = size * ratio.min(1.0).powi(2);
                estimate.with_interval(korn_graubard(value, size, self.level))
            }
            Limits::Share { case_squares } => {
                let adjustment = self.of_share(value, error, df, case_squares, support);
                let margin = self.margin(adjustment, error, df);
                let estimate = estimate.with_interval(logit(value, margin));
                adjustment.into_iter().fold(estimate, Estimate::with_adjustment)
            }
            _ => match self.adjustment(limits.sway(), error, df) {
                Some(adjustment) => adjusted(estimate, adjustment, self.t(adjustment.df)),
                None => estimate.with_interval(Interval::around(value, self.t(df) * error)),
            },
        };
        match self.bounds.zip(estimate.interval()) {
            Some(((low, high), limits)) if (low..=high).contains(&value) => estimate
                .with_interval(Interval::new(limits.lower().max(low), limits.upper().min(high))),
            _ => estimate,
        }
    }

    fn t(&mut self, df: f64) -> f64 {
        let (level, df) = (self.level, self.intervals.df(df));
        *self.critical_values.entry(df.to_bits()).or_insert_with(|| critical_value(level, df))
    }

    fn adjusts(&self, error: f64) -> bool {
        self.intervals == Intervals::Adjusted && error > 0.0
    }

    fn adjustment(&self, sway: Sway, error: f64, df: f64) -> Option<Adjustment> {
        sway.adjustment(self.tolerance, error, df).filter(|_| self.adjusts(error))
    }

    fn margin(&mut self, adjustment: Option<Adjustment>, error: f64, df: f64) -> f64 {
        match adjustment {
            Some(adjustment) => self.t(adjustment.df) * adjustment.std_error.unwrap_or(error),
            None => self.t(df) * error,
        }
    }

    /// Fewer degrees of freedom or a heavy case. Both mend the same lack of heavy rows, so the
    /// wider of them is enough.
    fn of_share(
        &mut self,
        share: f64,
        error: f64,
        df: f64,
        case_squares: f64,
        support: &Support,
    ) -> Option<Adjustment> {
        let by_df = self.adjustment(Sway::NONE.at_most(support.effective_df), error, df);
        let [cases, all] =
            [case_squares, support.squares].map(|sum| sum / support.weight / support.weight);
        let by_case = (with_a_heavy_case(share, error, cases, all).filter(|_| self.adjusts(error)))
            .map(|error| Adjustment { std_error: Some(error), df, skewness: None });
        if self.margin(by_case, error, df) > self.margin(by_df, error, df) {
            by_case
        } else {
            by_df
        }
    }
}

/// A larger standard error for a share whose few cases are all light. The sample has then missed
/// the heavy ones, and their variance with them, so one case counts with the weight that a member
/// of the population typically has, as in Fay and Feuer's interval for a standardised rate.
///
/// `case_squares` and `squares` sum the squared weights of the cases and of all rows, each over
/// the squared sum of all weights.
fn with_a_heavy_case(share: f64, std_error: f64, case_squares: f64, squares: f64) -> Option<f64> {
    let of_rarer_side =
        if share <= 0.5 { case_squares / share } else { (squares - case_squares) / (1.0 - share) };
    let missed = squares * squares - of_rarer_side * of_rarer_side;
    let variance = std_error * std_error;
    (missed > MATERIAL_VARIANCE * variance).then(|| (variance + missed).sqrt())
}

/// The interval that is `share ± margin` on the scale of log odds.
fn logit(share: f64, margin: f64) -> Interval {
    let spread = (margin / (share * (1.0 - share))).exp();
    let limit = |spread: f64| share / (share + (1.0 - share) * spread);
    Interval::new(limit(spread), limit(1.0 / spread))
}

/// Korn and Graubard's limits for a share of 0 or 1: Clopper and Pearson's at an effective size.
fn korn_graubard(share: f64, size: f64, level: Level) -> Interval {
    let reach = -(level.tail().ln() / size).exp_m1();
    if share <= 0.0 { Interval::new(0.0, reach) } else { Interval::new(1.0 - reach, 1.0) }
}
