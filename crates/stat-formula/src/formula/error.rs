use super::{MAX_LEVELS, MAX_TERMS};

/// Why a formula could not be read, or its columns built. Rows count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FormulaError {
    /// Text that is not a formula.
    #[error("cannot read the formula at character {}, marked here as `{excerpt}`: {problem}", position + 1)]
    Syntax {
        /// The place, in characters from 0.
        position: usize,
        /// The text around it, with `▸` before the place.
        excerpt: String,
        /// What is wrong.
        problem: String,
    },
    /// A column or an expression that could not be used.
    #[error(transparent)]
    Column(#[from] crate::Error),
    /// The response on both sides.
    #[error("`{0}` is the response, so it cannot also be a predictor")]
    ResponseAsPredictor(String),
    /// Interactions past [`MAX_TERMS`].
    #[error("the formula expands to more than {MAX_TERMS} interactions; name fewer")]
    TooManyTerms,
    /// A factor with more than [`MAX_LEVELS`] levels in a model matrix.
    #[error(
        "`{term}` has {levels} levels, and the limit for a factor is {MAX_LEVELS}; \
         merge its levels, absorb it after `|` in `lm`, or leave it out if it only identifies the rows"
    )]
    TooManyLevels {
        /// The factor.
        term: String,
        /// Its number of levels.
        levels: usize,
    },
    /// A model matrix with too many columns.
    #[error(
        "the formula needs {columns} columns, {own} of them for `{term}`, and the limit is {limit}"
    )]
    TooWide {
        /// The widest term.
        term: String,
        /// Its columns.
        own: usize,
        /// All columns.
        columns: usize,
        /// The most that these rows allow.
        limit: usize,
    },
    /// The log of zero or less.
    #[error(
        "`{term}` is undefined at row {}, since only positive numbers have a log; leave such rows \
         out, or keep zeros of the response in a Poisson model",
        row + 1
    )]
    NoLogarithm {
        /// The term.
        term: String,
        /// The row.
        row: usize,
    },
    /// An infinite value in a column.
    #[error("`{term}` is infinite at row {}; only finite numbers can enter a model", row + 1)]
    Infinite {
        /// The term.
        term: String,
        /// The row.
        row: usize,
    },
    /// A missing value where a model matrix needs one.
    #[error("`{term}` has no value at row {}", row + 1)]
    Missing {
        /// The term.
        term: String,
        /// The row.
        row: usize,
    },
    /// A level that the formula was not fitted to.
    #[error("`{term}` is `{level}` at row {}, a level that the model has not seen", row + 1)]
    UnseenLevel {
        /// The factor.
        term: String,
        /// The level.
        level: String,
        /// The first row that has it.
        row: usize,
    },
    /// A spline or polynomial of more columns than its argument can tell apart.
    #[error(
        "`{term}` needs at least {needed} distinct values, and has {found}; ask for fewer columns, or use factor(…)"
    )]
    FewValues {
        /// The term.
        term: String,
        /// One more than its columns.
        needed: usize,
        /// The distinct values of its argument.
        found: usize,
    },
    /// A knot outside the data.
    #[error("`{term}` has a knot at {knot}, which is not between the least and the greatest value")]
    Knot {
        /// The term.
        term: String,
        /// The knot.
        knot: f64,
    },
    /// Successes or failures below zero.
    #[error("row {} has {successes} successes in {trials} trials; they must be from zero up to the trials", row + 1)]
    Counts {
        /// The row.
        row: usize,
        /// Its successes.
        successes: f64,
        /// Its successes plus its failures.
        trials: f64,
    },
    /// Values that are not those of the formula's variables.
    #[error("the values do not belong to this formula")]
    Mismatch,
}

impl FormulaError {
    /// The row at fault, if one is.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::Column(error) => error.row(),
            Self::NoLogarithm { row, .. }
            | Self::Infinite { row, .. }
            | Self::Missing { row, .. }
            | Self::Counts { row, .. }
            | Self::UnseenLevel { row, .. } => Some(*row),
            _ => None,
        }
    }

    /// Whether the fault lies in what was asked, rather than in the data.
    pub fn is_usage(&self) -> bool {
        match self {
            Self::Column(error) => error.is_usage(),
            Self::Syntax { .. } | Self::ResponseAsPredictor(_) | Self::TooManyTerms => true,
            _ => false,
        }
    }
}
