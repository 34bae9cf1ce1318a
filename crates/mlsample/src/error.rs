use stat_types::{Cancelled, LengthMismatch, Significant};

/// Why a model could not be fitted, validated or applied.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two inputs that should be equally long.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    /// The observer asked the work to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// Too few rows or clusters, or more than a model can index.
    #[error("the number of {units} is {found}; {}", if *found < 2 { "at least 2 are needed" } else { "the limit is 2^31 - 1" })]
    Size {
        /// `"rows"` or `"clusters"`.
        units: &'static str,
        /// How many there are.
        found: usize,
    },
    /// A tree or forest without predictors.
    #[error("there are no predictors; a tree needs at least one")]
    NoPredictors,
    /// Two predictors of one name.
    #[error("two predictors are named `{0}`")]
    DuplicateName(String),
    /// A category code without a level.
    #[error("`{name}` has a code at row {} that is past its {levels} levels", row + 1)]
    Code {
        /// The predictor.
        name: String,
        /// The row, from 0.
        row: usize,
        /// The number of levels.
        levels: usize,
    },
    /// A response that is missing, infinite or too large to square.
    #[error("the response at row {} is {value:e}; it must be a number within ±1e140", row + 1)]
    Response {
        /// The row, from 0.
        row: usize,
        /// Its response.
        value: f64,
    },
    /// A weight that is negative, infinite or missing.
    #[error("the weight at row {} is {value}; weights must be finite and not negative", row + 1)]
    Weight {
        /// The row, from 0.
        row: usize,
        /// Its weight.
        value: f64,
    },
    /// Nothing to learn from or to measure.
    #[error("every row that a model would learn from, or be tested on, has weight 0")]
    ZeroWeights,
    /// Classes that leave nothing to tell apart.
    #[error("the response has only one class, `{0}`; at least two are needed")]
    OneClass(String),
    /// Tested rows among which nothing can be ranked.
    #[error("the tested rows are all of one class, so they have no AUC")]
    OneClassTested,
    /// A weight for a class that the response lacks.
    #[error("there is no class `{name}` to weight; the classes are {}", classes.join(", "))]
    UnknownClass {
        /// The name that was given.
        name: String,
        /// The response's classes.
        classes: Vec<String>,
    },
    /// More classes than [`MAX_CLASSES`](crate::MAX_CLASSES).
    #[error(
        "the response has {0} classes, and at most {max} are allowed; if it is a quantity, give it \
         as numbers",
        max = crate::MAX_CLASSES
    )]
    TooManyClasses(usize),
    /// A model or measure for numbers used on classes, or the reverse.
    #[error("{what} needs a response of {needs}")]
    ResponseKind {
        /// The model or measure.
        what: &'static str,
        /// Such as `"numbers"` or `"classes"`.
        needs: &'static str,
    },
    /// A setting outside its range.
    #[error("{name} is {}; it must be {expected}", Significant(*value, 10))]
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: f64,
        /// What it may be.
        expected: String,
    },
    /// Folds that would be empty.
    #[error("cannot make {folds} folds from {found} {units}; use {found} folds or fewer")]
    TooManyFolds {
        /// The number of folds asked for.
        folds: usize,
        /// `"rows"` or `"clusters"`.
        units: &'static str,
        /// How many of those there are.
        found: usize,
    },
    /// More folds than could be fitted in a reasonable time.
    #[error(
        "{fits} fits of {rows} rows are too many: the limit on their product is {limit}; use fewer folds"
    )]
    TooManyFits {
        /// The number of folds that need a fit of their own.
        fits: usize,
        /// The number of rows.
        rows: usize,
        /// The most that their product may be.
        limit: usize,
    },
    /// Given folds that would put one cluster on both sides of a split.
    #[error("cluster `{cluster}` lies in more than one fold (row {}); keep it in one", row + 1)]
    DividedCluster {
        /// The cluster's label.
        cluster: String,
        /// Its first row in a second fold, from 0.
        row: usize,
    },
    /// A model's predictor that the new data lacks.
    #[error("the model needs the predictor `{0}`, which the data lacks")]
    AbsentPredictor(String),
    /// A predictor that is numbers on one side and categories on the other.
    #[error("the model was fitted with `{name}` as {fitted}, but the data has it as {found}")]
    PredictorKind {
        /// The predictor.
        name: String,
        /// `"numbers"` or `"categories"`.
        fitted: &'static str,
        /// The other of the two.
        found: &'static str,
    },
    /// A held-out row for which the model has no answer.
    #[error("the model cannot predict row {} once it is held out", row + 1)]
    Unpredictable {
        /// The row, from 0.
        row: usize,
    },
    /// Parts that do not make a model.
    #[error("the trees are malformed: {0}")]
    Malformed(&'static str),
    /// A linear model that could not be fitted.
    #[error(transparent)]
    Regression(regress::Error),
    /// The failure of a [`Learner`](crate::Learner) from outside this crate.
    #[error(transparent)]
    Learner(Box<dyn std::error::Error + Send + Sync>),
}

impl From<regress::Error> for Error {
    fn from(error: regress::Error) -> Self {
        match error {
            regress::Error::Cancelled(cancelled) => cancelled.into(),
            error => Self::Regression(error),
        }
    }
}

impl Error {
    /// The row at fault, from 0, if there is one.
    pub fn row(&self) -> Option<usize> {
        match *self {
            Self::Code { row, .. }
            | Self::Response { row, .. }
            | Self::Weight { row, .. }
            | Self::DividedCluster { row, .. }
            | Self::Unpredictable { row } => Some(row),
            Self::Regression(ref error) => error.row(),
            _ => None,
        }
    }
}

pub(crate) fn check_at_least(name: &'static str, value: usize, least: usize) -> Result<(), Error> {
    check_within(name, value, least..=usize::MAX)
}

pub(crate) fn check_within(
    name: &'static str,
    value: usize,
    range: std::ops::RangeInclusive<usize>,
) -> Result<(), Error> {
    let expected = match (*range.start(), *range.end()) {
        _ if range.contains(&value) => return Ok(()),
        (least, usize::MAX) => format!("at least {least}"),
        (least, most) => format!("from {least} to {most}"),
    };
    Err(Error::Setting { name, value: value as f64, expected })
}

/// Checks a share that may be 0 but not 1.
pub(crate) fn check_share(name: &'static str, value: f64) -> Result<(), Error> {
    if (0.0..1.0).contains(&value) {
        return Ok(());
    }
    Err(Error::Setting { name, value, expected: "at least 0 and below 1".into() })
}
