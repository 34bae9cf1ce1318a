use std::fmt;

use stat_types::Progress;

use crate::Error;
use crate::engine::Shortcuts;

/// A smooth statistic of weighted rows, with one or more terms. It tells the variance engine its
/// value under given weights and its influence values, and so works under every kind of design;
/// see [`Design::custom`](crate::Design::custom).
pub trait Estimator: Send + Sync {
    /// Checks the inputs before any other method is called.
    ///
    /// # Errors
    /// If they do not suit a design of so many rows.
    fn check(&self, _rows: usize) -> Result<(), Error> {
        Ok(())
    }

    /// Checks the rows that a query is about to use, in all of its domains together.
    ///
    /// # Errors
    /// If the statistic cannot take some of them.
    fn check_used(&self, _rows: &[u32]) -> Result<(), Error> {
        Ok(())
    }

    /// The name of each term.
    fn terms(&self) -> Vec<String>;

    /// Whether the row has every value that the statistic needs.
    fn uses(&self, row: usize) -> bool;

    /// Estimates in one domain. `weights[i]` belongs to `rows[i]`; some may be zero, but not all.
    ///
    /// # Errors
    /// Why the domain has no estimate.
    fn fit(&self, rows: &[u32], weights: Vec<f64>) -> Result<Box<dyn Fit + '_>, Note>;

    /// [`fit`](Self::fit) as a query calls it. A fit that may be long can override this to give
    /// up, with any note, once `progress` is cancelled.
    ///
    /// # Errors
    /// Why the domain has no estimate.
    fn fit_with_progress(
        &self,
        rows: &[u32],
        weights: Vec<f64>,
        _progress: &Progress,
    ) -> Result<Box<dyn Fit + '_>, Note> {
        self.fit(rows, weights)
    }

    /// The degrees of freedom of a fit's intervals, from those of its domain.
    fn df(&self, domain_df: f64, _fit: &dyn Fit) -> f64 {
        domain_df
    }
}

/// The estimate of an [`Estimator`] in one domain.
pub trait Fit: Send + Sync {
    /// The value of each term; NaN for one that has no estimate.
    fn values(&self) -> &[f64];

    /// Writes the derivative of a term with respect to the weight of each of the domain's rows.
    fn influence(&self, term: usize, out: &mut [f64]);

    /// The values under other weights for the same rows, or `None` if there are none.
    fn refit(&self, weights: &[f64]) -> Option<Vec<f64>>;

    /// For a coefficient of a regression, writes what a unit of weight in each row adds to its
    /// information, and returns its variance if the rows were independent. Its interval then
    /// allows for sampling units of high leverage.
    fn information(&self, _term: usize, _out: &mut [f64]) -> Option<f64> {
        None
    }

    /// Why the variance that the design found for a term means nothing, if it does not; or why
    /// the term has no value.
    fn objection(&self, _term: usize, _variance: f64) -> Option<Note> {
        None
    }

    /// Only this crate's regressions have any.
    #[doc(hidden)]
    fn shortcuts(&self) -> Option<&dyn Shortcuts> {
        None
    }
}

/// Why an estimate, its standard error or its interval is absent.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Note {
    /// No row of the domain has a value and a positive weight.
    NoRows,
    /// The domain lies in one PSU.
    OnePsu,
    /// The denominator sums to zero.
    ZeroDenominator,
    /// A quantile's interval reaches past the smallest or the largest value of the sample.
    Unbounded,
    /// Too few replicates have an estimate.
    NoReplicates,
    /// The term is determined by the others.
    Aliased,
    /// The estimator uses up the domain's degrees of freedom.
    NoDegreesOfFreedom,
    /// A contrast has a standard error of zero, and so no p-value.
    NoVariation,
    /// A sum is too large for floating point.
    Overflow,
    /// A reason of the estimator's own.
    Other(String),
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoRows => "no row has a value and a positive weight",
            Self::OnePsu => "all rows lie in one sampling unit",
            Self::ZeroDenominator => "the denominator is zero",
            Self::Unbounded => "too few rows: the interval reaches past the data",
            Self::NoReplicates => "too few replicates have an estimate",
            Self::Aliased => "collinear with other terms",
            Self::NoDegreesOfFreedom => "no degrees of freedom are left",
            Self::NoVariation => "no test: the sample shows no variation",
            Self::Overflow => "the values are too large to sum",
            Self::Other(reason) => reason,
        })
    }
}
