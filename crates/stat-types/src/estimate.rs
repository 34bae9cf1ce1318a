use std::fmt;

use crate::Significant;

/// The limits of a confidence interval.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    lower: f64,
    upper: f64,
}

#[cfg(feature = "serde")]
crate::checked_serde!(Interval { lower: f64, upper: f64 }, |limits| limits.lower <= limits.upper);

impl Interval {
    /// The interval between two limits, given in either order.
    pub fn new(a: f64, b: f64) -> Self {
        let (lower, upper) = if b < a { (b, a) } else { (a, b) };
        Self { lower, upper }
    }

    /// The interval `centre ± margin`.
    pub fn around(centre: f64, margin: f64) -> Self {
        Self::new(centre - margin, centre + margin)
    }

    /// The lower limit.
    pub fn lower(self) -> f64 {
        self.lower
    }

    /// The upper limit.
    pub fn upper(self) -> f64 {
        self.upper
    }

    /// The distance between the limits.
    pub fn width(self) -> f64 {
        self.upper - self.lower
    }

    /// Whether `value` lies in the interval, limits included.
    pub fn contains(self, value: f64) -> bool {
        self.lower <= value && value <= self.upper
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} to {}", Significant(self.lower, 6), Significant(self.upper, 6))
    }
}

/// What an [adjusted](crate::Intervals::Adjusted) interval and its test rest on, in place of the
/// estimate's own standard error and degrees of freedom.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Adjustment {
    /// The standard error, corrected for the leverage of rows or clusters.
    pub std_error: f64,
    /// The effective degrees of freedom.
    pub df: f64,
    /// The skewness of the estimate, from −1 to 1. A positive one raises the upper limit, and a
    /// negative one lowers the lower limit.
    pub skewness: f64,
}

impl Adjustment {
    /// Student's interval for this standard error and these degrees of freedom.
    pub fn new(std_error: f64, df: f64) -> Self {
        Self { std_error, df, skewness: 0.0 }
    }

    /// That of the estimate times `factor`.
    #[must_use]
    pub fn times(self, factor: f64) -> Self {
        let skewness = self.skewness * factor.signum();
        Self { std_error: self.std_error * factor.abs(), skewness, ..self }
    }
}

/// A value with as much of its uncertainty as the sample can tell.
///
/// What cannot be estimated is `None`, never NaN or a misleading zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    value: f64,
    std_error: Option<f64>,
    interval: Option<Interval>,
    df: Option<f64>,
    adjustment: Option<Adjustment>,
}

#[cfg(feature = "serde")]
crate::checked_serde!(
    Estimate {
        value: f64,
        std_error: Option<f64>,
        interval: Option<Interval>,
        df: Option<f64>,
        adjustment: Option<Adjustment>,
    },
    |estimate| estimate.std_error.is_none_or(|std_error| std_error >= 0.0) && estimate.df.is_none_or(|df| df > 0.0)
);

impl Estimate {
    /// A value whose uncertainty is not known yet.
    pub fn new(value: f64) -> Self {
        Self { value, std_error: None, interval: None, df: None, adjustment: None }
    }

    /// Adds the standard error.
    #[must_use]
    pub fn with_std_error(self, std_error: f64) -> Self {
        Self { std_error: Some(std_error), ..self }
    }

    /// Adds the confidence interval.
    #[must_use]
    pub fn with_interval(self, interval: Interval) -> Self {
        Self { interval: Some(interval), ..self }
    }

    /// Adds the degrees of freedom of the standard error; infinite for the normal law.
    #[must_use]
    pub fn with_df(self, df: f64) -> Self {
        Self { df: Some(df).filter(|df| df.is_finite()), ..self }
    }

    /// Records what the interval rests on.
    #[must_use]
    pub fn with_adjustment(self, adjustment: Adjustment) -> Self {
        Self { adjustment: Some(adjustment), ..self }
    }

    /// The estimate itself.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Its standard error.
    pub fn std_error(&self) -> Option<f64> {
        self.std_error
    }

    /// Its confidence interval.
    pub fn interval(&self) -> Option<Interval> {
        self.interval
    }

    /// The degrees of freedom of the standard error; `None` where the normal law applies.
    pub fn df(&self) -> Option<f64> {
        self.df
    }

    /// What the interval and tests rest on, if not on the standard error and its degrees of
    /// freedom.
    pub fn adjustment(&self) -> Option<Adjustment> {
        self.adjustment
    }

    /// The coefficient of variation, `std_error / |value|`; `None` for a value of zero.
    pub fn cv(&self) -> Option<f64> {
        self.std_error.map(|se| se / self.value.abs()).filter(|cv| cv.is_finite())
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Significant(self.value, 6))?;
        match (self.std_error, self.interval) {
            (Some(se), Some(interval)) => write!(f, " (SE {}; {interval})", Significant(se, 4)),
            (Some(se), None) => write!(f, " (SE {})", Significant(se, 4)),
            (None, Some(interval)) => write!(f, " ({interval})"),
            (None, None) => Ok(()),
        }
    }
}
