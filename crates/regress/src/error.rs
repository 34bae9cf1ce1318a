use stat_types::{Cancelled, LengthMismatch, first_invalid};

use crate::Family;

/// Why a model could not be fitted or used.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two inputs that should be equally long.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    /// A NaN or an infinity in the data.
    #[error("{what} is {value} at row {}; a regression needs finite numbers", row + 1)]
    NotFinite {
        /// The input.
        what: String,
        /// The row, from 0.
        row: usize,
        /// Its value.
        value: f64,
    },
    /// A factor's code past its number of levels.
    #[error("row {} has the code {code}, but its factor has only {levels} levels", row + 1)]
    Code {
        /// The row, from 0.
        row: usize,
        /// Its code.
        code: u32,
        /// The number of levels.
        levels: usize,
    },
    /// A negative weight.
    #[error("weight at row {} is {value}; weights cannot be negative", row + 1)]
    NegativeWeight {
        /// The row, from 0.
        row: usize,
        /// Its weight.
        value: f64,
    },
    /// A response that the family cannot produce.
    #[error("the response is {value} at row {}; a {family} model needs {}", row + 1, family.support())]
    Response {
        /// The row, from 0.
        row: usize,
        /// Its response.
        value: f64,
        /// The model's family.
        family: Family,
    },
    /// A response that is 0 in every row, or 1 in every row of a binomial model.
    #[error("the response is {value} in every row, so a {family} model has no finite estimate")]
    ConstantResponse {
        /// The only response.
        value: f64,
        /// The model's family.
        family: Family,
    },
    /// No rows, or none with a weight.
    #[error("there are no rows to fit the model to")]
    NoRows,
    /// A model without an intercept or a predictor.
    #[error("the model has no terms, not even an intercept")]
    NoTerms,
    /// More coefficients than rows.
    #[error(
        "the model has more terms than rows: {columns} coefficients for {rows} rows, so none is \
         left for `{term}`; remove terms, or fit a ridge regression"
    )]
    TooFewRows {
        /// Rows with a weight.
        rows: usize,
        /// Coefficients, the intercept among them.
        columns: usize,
        /// The first term past the number of rows.
        term: String,
    },
    /// A model past [`MAX_COLUMNS`](crate::MAX_COLUMNS).
    #[error("the model has {columns} coefficients, and the limit is {limit}")]
    TooManyColumns {
        /// Coefficients, the intercept among them.
        columns: usize,
        /// The most that a model may have.
        limit: usize,
    },
    /// Numbers whose squares leave the range of `f64`.
    #[error("{what} holds numbers too large or too small to square; change its units")]
    Magnitude {
        /// The input.
        what: String,
    },
    /// Some rows are predicted without error, so a coefficient grows without bound.
    #[error(
        "separation: {} predicts the response perfectly in {rows} rows, so no finite estimate \
         exists; remove the term, merge its levels or leave those rows out",
        listed(terms)
    )]
    Separation {
        /// The terms whose coefficients run away, the strongest first.
        terms: Vec<String>,
        /// The number of rows that they predict perfectly.
        rows: usize,
    },
    /// Newton's method did not settle.
    #[error(
        "no convergence after {iterations} iterations: the coefficient of `{term}` keeps moving; \
         look for outliers in it, or for values that nearly separate the response"
    )]
    NoConvergence {
        /// The term that moved most in the last step.
        term: String,
        /// The number of steps taken.
        iterations: usize,
    },
    /// The eigenvalues that ridge regression or a cluster's leverage needs could not be found.
    #[error(
        "the eigenvalues of the predictors' cross-products could not be found; change their units"
    )]
    NoEigenvalues,
    /// Clustered standard errors from a single cluster.
    #[error("all rows are in one cluster; clustered standard errors need at least two")]
    OneCluster,
    /// Clusters together with the classical covariance.
    #[error("classical standard errors cannot be clustered; choose one of HC0 to HC3")]
    NotClustered,
    /// More ways of clustering than [`MAX_CLUSTERINGS`](crate::MAX_CLUSTERINGS).
    #[error("clusters may cross in up to {most} ways, and these are {0}", most = crate::MAX_CLUSTERINGS)]
    TooManyClusterings(usize),
    /// HC2 or HC3, where the leverages that they need are not known.
    #[error("HC2 and HC3 are not available with {0}; the default intervals allow for leverage")]
    NoLeverage(&'static str),
    /// An empty list of factors to absorb.
    #[error("there is no factor to absorb")]
    NoEffects,
    /// Absorbed effects with another family than least squares, or with an offset.
    #[error("effects can be absorbed only in least squares, and without an offset")]
    NotLinear,
    /// Absorbed factors that fit every row exactly.
    #[error(
        "every row is alone in a level of the absorbed effects, or is left so by those that are; \
         nothing remains to compare within them"
    )]
    OnlySingletons,
    /// A response that the absorbed effects fit exactly.
    #[error("the absorbed effects fit the response exactly, and leave the predictors nothing")]
    AbsorbedResponse,
    /// Absorbed effects that did not settle.
    #[error(
        "the absorbed effects did not converge in {iterations} iterations, so there are no \
         estimates; their levels are too weakly connected, or the weights too uneven"
    )]
    NotAbsorbed {
        /// The number of steps taken.
        iterations: usize,
    },
    /// Columns past [`MAX_ABSORBED_CELLS`](crate::MAX_ABSORBED_CELLS).
    #[error(
        "{rows} rows by {columns} coefficients is too large beside absorbed effects, where the \
         limit is 500 million cells; absorb the factors of many levels too"
    )]
    TooManyToAbsorb {
        /// The number of rows.
        rows: usize,
        /// The number of coefficients.
        columns: usize,
    },
    /// Leave-one-out errors from a single row.
    #[error("there is only one row, so none can be left out to choose the penalty")]
    OneRow,
    /// A ridge penalty that is negative or not finite.
    #[error("the ridge penalty is {0}; it must be zero or more")]
    Penalty(f64),
    /// The logarithm of a number that has none.
    #[error("row {} holds {value}, which has no logarithm", row + 1)]
    NoLogarithm {
        /// The row, from 0.
        row: usize,
        /// Its value.
        value: f64,
    },
    /// The work was stopped.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// The row at fault, from 0, if there is one.
    pub fn row(&self) -> Option<usize> {
        match *self {
            Self::NotFinite { row, .. }
            | Self::Code { row, .. }
            | Self::NegativeWeight { row, .. }
            | Self::Response { row, .. }
            | Self::NoLogarithm { row, .. } => Some(row),
            _ => None,
        }
    }
}

fn listed(terms: &[String]) -> String {
    const SHOWN: usize = 5;
    let quoted: Vec<String> = terms.iter().take(SHOWN).map(|term| format!("`{term}`")).collect();
    match terms.len() {
        0 | 1 => quoted.concat(),
        2..=SHOWN => format!("a combination of {}", quoted.join(", ")),
        all => format!("a combination of {} and {} more", quoted.join(", "), all - SHOWN),
    }
}

pub(crate) fn check_finite(what: &str, values: &[f64]) -> Result<(), Error> {
    match first_outside(values, (f64::MIN, f64::MAX)) {
        Some((row, value)) => Err(Error::NotFinite { what: what.into(), row, value }),
        None => Ok(()),
    }
}

stat_math::vectorised! {
    /// The first row whose value is NaN or outside a range.
    pub(crate) fn first_outside(values: &[f64], range: (f64, f64)) -> Option<(usize, f64)> {
        first_invalid(values, |value| (value >= range.0) & (value <= range.1))
    }
}
