use std::fmt;
use std::str::FromStr;

use crate::error::check_columns;
use crate::interval::Scale;
use crate::{Error, Method};

/// A statistic with a fast path. Any other goes through
/// [`Bootstrap::run_with`](crate::Bootstrap::run_with).
///
/// It reads and prints as on the command line: `"trimmed:0.1".parse()`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Statistic {
    /// The arithmetic mean.
    Mean,
    /// The median.
    Median,
    /// The variance, with divisor n − 1.
    Variance,
    /// The square root of the variance.
    StdDev,
    /// The exponential of the mean logarithm.
    GeometricMean,
    /// The quantile at this probability, as R's default (type 7).
    Quantile(f64),
    /// The mean without this share of the values at each end; R's `mean(x, trim)`.
    Trimmed(f64),
    /// Pearson's correlation of two columns.
    Correlation,
    /// The correlation of two columns' ranks, ties getting their mean rank.
    Spearman,
    /// The sum of the first column over that of the second.
    Ratio,
}

impl Statistic {
    /// How many columns it takes.
    pub fn columns(self) -> usize {
        match self {
            Self::Correlation | Self::Spearman | Self::Ratio => 2,
            _ => 1,
        }
    }

    /// The interval that a run gives unless asked for another: BCa, or t where BCa covers too
    /// little on skewed data.
    pub fn default_interval(self) -> Method {
        match self {
            Self::Mean | Self::Variance | Self::StdDev | Self::Correlation | Self::Ratio => {
                Method::T
            }
            _ => Method::Bca,
        }
    }

    /// The probability, if this is a median or a quantile.
    pub(crate) fn probability(self) -> Option<f64> {
        match self {
            Self::Median => Some(0.5),
            Self::Quantile(p) => Some(p),
            _ => None,
        }
    }

    /// The scale on which the standard error depends least on the value.
    pub(crate) fn scale(self) -> Scale {
        match self {
            Self::Variance | Self::StdDev | Self::GeometricMean => Scale::Log,
            Self::Correlation | Self::Spearman => Scale::Fisher,
            _ => Scale::Plain,
        }
    }

    pub(crate) fn undefined(self) -> Error {
        let cause = match self {
            Self::Correlation | Self::Spearman => "a column is constant",
            Self::Ratio => "the denominator sums to zero",
            _ => "the values are too large",
        };
        Error::Undefined { cause }
    }

    fn check_parameter(self) -> Result<Self, Error> {
        match self {
            Self::Quantile(p) if !(p > 0.0 && p < 1.0) => Err(Error::Probability(p)),
            Self::Trimmed(share) if !(0.0..0.5).contains(&share) => Err(Error::Trim(share)),
            _ => Ok(self),
        }
    }

    /// Checks its parameter, and that it takes so many columns.
    pub(crate) fn check_shape(self, columns: usize) -> Result<(), Error> {
        self.check_parameter()?;
        if columns != self.columns() {
            return Err(Error::Columns { statistic: self, found: columns });
        }
        Ok(())
    }

    /// Two points always lie on a line, which would give a correlation with no uncertainty.
    pub(crate) fn least_rows(self) -> usize {
        if self.scale() == Scale::Fisher { 3 } else { 2 }
    }

    /// Checks that the statistic can be taken of these columns.
    pub(crate) fn check(self, columns: &[&[f64]]) -> Result<(), Error> {
        self.check_shape(columns.len())?;
        check_columns(columns)?;
        let values = columns[0];
        if self == Self::GeometricMean
            && let Some(row) = values.iter().position(|&value| value <= 0.0)
        {
            return Err(Error::NotPositive { row, value: values[row] });
        }
        let needed = self.least_rows();
        if values.len() < needed {
            return Err(Error::TooFewRows { needed, found: values.len() });
        }
        Ok(())
    }
}

impl FromStr for Statistic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let unknown = || Error::UnknownStatistic(text.to_owned());
        let name = text.trim().to_ascii_lowercase();
        let statistic = match name.split_once(':') {
            Some(("quantile", p)) => Self::Quantile(p.trim().parse().map_err(|_| unknown())?),
            Some(("trimmed", p)) => Self::Trimmed(p.trim().parse().map_err(|_| unknown())?),
            _ => match name.as_str() {
                "mean" => Self::Mean,
                "median" => Self::Median,
                "var" => Self::Variance,
                "sd" => Self::StdDev,
                "geomean" => Self::GeometricMean,
                "cor" => Self::Correlation,
                "spearman" => Self::Spearman,
                "ratio" => Self::Ratio,
                _ => return Err(unknown()),
            },
        };
        statistic.check_parameter()
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Mean => f.pad("mean"),
            Self::Median => f.pad("median"),
            Self::Variance => f.pad("var"),
            Self::StdDev => f.pad("sd"),
            Self::GeometricMean => f.pad("geomean"),
            Self::Quantile(p) => f.pad(&format!("quantile:{p}")),
            Self::Trimmed(share) => f.pad(&format!("trimmed:{share}")),
            Self::Correlation => f.pad("cor"),
            Self::Spearman => f.pad("spearman"),
            Self::Ratio => f.pad("ratio"),
        }
    }
}
