use std::sync::Arc;

use stat_types::{Cancelled, LengthMismatch, Significant, check_length, first_invalid};

/// Why a design could not be built, or an estimate not be made.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A design needs at least one row.
    #[error("the sample has no rows")]
    Empty,
    /// An input of the wrong length.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    /// A setting outside its range.
    #[error("{what} is {value}; it must be {allowed}")]
    Setting {
        /// The setting.
        what: &'static str,
        /// Its value.
        value: f64,
        /// What it may be.
        allowed: &'static str,
    },
    /// A weight that is negative, infinite or missing.
    #[error(
        "the weight at row {} is {}; weights must be finite and not negative",
        row + 1, shown(*value)
    )]
    Weight {
        /// The row, from 0.
        row: usize,
        /// Its weight.
        value: f64,
    },
    /// A PSU's probability that is out of range, or differs between its rows.
    #[error(
        "the probability at row {} is {}; a PSU has one, above 0 and at most 1",
        row + 1, shown(*value)
    )]
    Probability {
        /// The row, from 0.
        row: usize,
        /// Its probability.
        value: f64,
    },
    /// No row has any weight.
    #[error("every weight is zero")]
    NoWeight,
    /// An infinite value of a variable.
    #[error("the value at row {} is {value}; values must be finite or missing", row + 1)]
    Value {
        /// The row, from 0.
        row: usize,
        /// Its value.
        value: f64,
    },
    /// A poverty line that is not positive.
    #[error("the poverty line at row {} is {value}; it must be positive", row + 1)]
    Line {
        /// The row, from 0.
        row: usize,
        /// Its line.
        value: f64,
    },
    /// Incomes whose logarithm or root an index of inequality would need.
    #[error(
        "{index} cannot take incomes {} zero, and {count} of the rows have one, first at row {}",
        if *admits_zero { "below" } else { "at or below" }, row + 1
    )]
    Incomes {
        /// The index.
        index: String,
        /// The number of such rows.
        count: usize,
        /// The first, from 0.
        row: usize,
        /// Whether only negative incomes are at fault.
        admits_zero: bool,
    },
    /// A name that is no [`Index`](crate::Index).
    #[error(
        "there is no index `{0}`; choose gini, theil, mld, s80s20, palma, or atkinson with its aversion, as in atkinson:0.5"
    )]
    UnknownIndex(String),
    /// Results that cannot be pooled, since they do not estimate the same things.
    #[error(
        "imputation {} has other terms than the first, as when it lacks a level; merge the rare levels",
        imputation + 1
    )]
    DifferentTerms {
        /// The first that differs, from 0.
        imputation: usize,
    },
    /// A stratum with one sampling unit, under [`LonelyPsu::Fail`](crate::LonelyPsu::Fail).
    #[error(
        "{place} has only one {}, so its variance cannot be estimated{}",
        if *stage == 0 { "PSU" } else { "sampled unit" },
        if *others == 0 { String::new() } else { format!(" (nor can that of {others} more)") }
    )]
    LonelyPsu {
        /// The stratum, or at a later stage the cluster, in words.
        place: String,
        /// The stage, from 0.
        stage: usize,
        /// How many more there are at that stage.
        others: usize,
    },
    /// A population count that is missing, or smaller than the sample drawn from it.
    #[error(
        "the population count of {place} is {}, but {sampled} units were sampled from it; \
         give the number of units in the population, not a sampling fraction",
        shown(*population)
    )]
    Population {
        /// The first row with that count, from 0.
        row: usize,
        /// The stratum or cluster, in words.
        place: String,
        /// The stage, from 0.
        stage: usize,
        /// The count.
        population: f64,
        /// The number of sampled units.
        sampled: usize,
    },
    /// Two population counts for one stratum.
    #[error("{place} has two population counts, {} and {}", shown(*first), shown(*second))]
    PopulationVaries {
        /// The first row with the second count, from 0.
        row: usize,
        /// The stratum or cluster, in words.
        place: String,
        /// The stage, from 0.
        stage: usize,
        /// The count of its first row.
        first: f64,
        /// The other count.
        second: f64,
    },
    /// A known total that is missing, negative, or zero for a level that was sampled.
    #[error("the total of level {level} of {margin} is {}; it must be positive", shown(*total))]
    MarginTotal {
        /// The margin's name.
        margin: String,
        /// The level's label.
        level: String,
        /// Its total.
        total: f64,
    },
    /// A level with a known total and nobody to carry it.
    #[error(
        "level {level} of {margin} has a total of {} but no weight in the sample; \
         merge it with another level",
        shown(*total)
    )]
    EmptyCell {
        /// The margin's name.
        margin: String,
        /// The level's label.
        level: String,
        /// Its total.
        total: f64,
    },
    /// Two margins that count different populations.
    #[error(
        "the margins disagree: {} sums to {} and {} to {}",
        margins[0], shown(sums[0]), margins[1], shown(sums[1])
    )]
    MarginsDisagree {
        /// Their names.
        margins: [String; 2],
        /// Their sums.
        sums: [f64; 2],
    },
    /// No weights were found that meet every total.
    #[error(
        "calibration did not converge: level {level} of {margin} reaches {} of its total of {}; \
         widen the bounds or merge small levels",
        shown(*reached), shown(*total)
    )]
    NoConvergence {
        /// The margin that is missed by most.
        margin: String,
        /// The level that is missed by most.
        level: String,
        /// Its sum of weights at the end.
        reached: f64,
        /// Its total.
        total: f64,
    },
    /// A number that is missing or infinite in a row that calibration needs it in.
    #[error(
        "{name} is {} at row {}; calibration needs it in every row that has a weight",
        shown(*value), row + 1
    )]
    CalibrationValue {
        /// The number's name.
        name: String,
        /// The row, from 0.
        row: usize,
        /// Its value.
        value: f64,
    },
    /// No weights were found that meet the known total of a number with the other totals.
    #[error(
        "calibration did not converge: {name} reaches {} of its total of {}; \
         check that total's units, or widen the bounds",
        shown(*reached), shown(*total)
    )]
    TotalMissed {
        /// The number's name.
        name: String,
        /// Its weighted sum at the end.
        reached: f64,
        /// Its total.
        total: f64,
    },
    /// Linear calibration met the totals only with negative weights.
    #[error(
        "linear calibration gives row {} the weight {}; use raking, or a lower bound",
        row + 1, shown(*value)
    )]
    NegativeCalibration {
        /// The first such row, from 0.
        row: usize,
        /// Its weight.
        value: f64,
    },
    /// A non-response class in which nobody responded.
    #[error("nobody responded in class {class}; merge it with another class")]
    NoRespondent {
        /// Its label.
        class: String,
    },
    /// A replicate weight that is negative, infinite or missing.
    #[error(
        "replicate weight {} at row {} is {}; weights must be finite and not negative",
        replicate + 1, row + 1, shown(*value)
    )]
    ReplicateWeight {
        /// The replicate, from 0.
        replicate: usize,
        /// The row, from 0.
        row: usize,
        /// Its weight.
        value: f64,
    },
    /// Replicates that hold multipliers of the main weight, where weights are needed.
    #[error(
        "the replicates average about {} where the main weight is about {}, so they are \
         multipliers and not weights; multiply each by the main weight",
        Significant(*replicate, 2), Significant(*main, 2)
    )]
    ReplicateMultipliers {
        /// The mean replicate of the rows that were looked at.
        replicate: f64,
        /// Their mean main weight.
        main: f64,
    },
    /// A replicate whose weights could not be adjusted as the main ones were.
    #[error("in replicate {}, {cause}", replicate + 1)]
    Replicate {
        /// The replicate, from 0.
        replicate: usize,
        /// What went wrong.
        cause: Box<Error>,
    },
    /// The source of replicate weights failed.
    #[error(transparent)]
    Source(Arc<dyn std::error::Error + Send + Sync>),
    /// Inputs that a regression cannot take.
    #[error(transparent)]
    Regression(regress::Error),
    /// A job past a stated limit.
    #[error("there are {found} {what}; the limit is {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        found: usize,
        /// How many there may be.
        limit: usize,
    },
    /// Estimates that cannot be taken together.
    #[error("the estimates come from different designs, so their covariance is unknown")]
    DifferentDesigns,
    /// The work was stopped.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// The row at fault, from 0, if there is one.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::Weight { row, .. }
            | Self::Value { row, .. }
            | Self::Line { row, .. }
            | Self::CalibrationValue { row, .. }
            | Self::Incomes { row, .. }
            | Self::Probability { row, .. }
            | Self::Population { row, .. }
            | Self::PopulationVaries { row, .. }
            | Self::NegativeCalibration { row, .. }
            | Self::ReplicateWeight { row, .. } => Some(*row),
            Self::Regression(error) => error.row(),
            _ => None,
        }
    }
}

impl From<regress::Error> for Error {
    fn from(error: regress::Error) -> Self {
        match error {
            regress::Error::Cancelled(cancelled) => Self::Cancelled(cancelled),
            other => Self::Regression(other),
        }
    }
}

impl From<stat_types::Error> for Error {
    fn from(error: stat_types::Error) -> Self {
        match error {
            stat_types::Error::Length(mismatch) => Self::Length(mismatch),
            other => Self::Source(Arc::new(other)),
        }
    }
}

fn shown(value: f64) -> String {
    if value.is_nan() { "missing".into() } else { Significant(value, 10).to_string() }
}

pub(crate) fn check_limit(what: &'static str, found: usize, limit: usize) -> Result<(), Error> {
    if found <= limit { Ok(()) } else { Err(Error::TooLarge { what, found, limit }) }
}

pub(crate) fn check_setting(
    what: &'static str,
    value: f64,
    valid: bool,
    allowed: &'static str,
) -> Result<(), Error> {
    if valid { Ok(()) } else { Err(Error::Setting { what, value, allowed }) }
}

/// Checks a variable: one value per row, finite or missing.
pub(crate) fn check_values(values: &[f64], rows: usize) -> Result<(), Error> {
    check_length("values", rows, values.len())?;
    match first_invalid(values, |value| !value.is_infinite()) {
        Some((row, value)) => Err(Error::Value { row, value }),
        None => Ok(()),
    }
}
