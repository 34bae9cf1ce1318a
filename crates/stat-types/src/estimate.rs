use std::fmt;

use crate::Significant;

/// The limits of a confidence interval.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Interval {
    lower: f64,
    upper: f64,
}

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

/// What an interval rests on where a few rows or clusters sway the estimate, so that
/// `value ± t · std_error` would miss the truth too often.
///
/// With t on these degrees of freedom, the limits lie t of these standard errors from the value,
/// and one of them a further skewness · (2t² + 1)/6.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Adjustment {
    /// A standard error that is corrected for leverage, where the estimate's own would mislead.
    pub std_error: Option<f64>,
    /// The effective degrees of freedom.
    pub df: f64,
    /// The skewness of the estimate, where it is allowed for. A positive one raises the upper
    /// limit.
    pub skewness: Option<f64>,
}

impl Adjustment {
    /// Student's interval on these degrees of freedom, with nothing else changed.
    pub fn new(df: f64) -> Self {
        Self { std_error: None, df, skewness: None }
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

    /// Adds the degrees of freedom of the standard error.
    #[must_use]
    pub fn with_df(self, df: f64) -> Self {
        Self { df: Some(df), ..self }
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
