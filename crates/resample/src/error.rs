use stat_types::{Cancelled, LengthMismatch, check_length, first_invalid};

use crate::{Level, Method, Statistic};

/// Why a bootstrap, jackknife or permutation test cannot be run, or an interval not be given.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Too little data to resample.
    #[error("resampling needs at least {needed} values, and there {}", are(*found))]
    TooFewRows {
        /// The least that would do.
        needed: usize,
        /// How many there are.
        found: usize,
    },
    /// More rows than 32 bits can number.
    #[error("there are {0} rows; the limit is 2 billion")]
    TooManyRows(usize),
    /// All rows lie in one cluster.
    #[error("all rows are in one cluster; resampling clusters needs at least 2")]
    OneCluster,
    /// A stratum whose variance cannot be estimated.
    #[error("stratum {stratum} has only one {unit}; merge it with a similar stratum")]
    LonelyStratum {
        /// Its label.
        stratum: String,
        /// `row` or `cluster`.
        unit: &'static str,
    },
    /// One side of a difference whose variance cannot be estimated.
    #[error("group {group} has fewer than 2 {unit}s, so its uncertainty cannot be estimated")]
    SmallGroup {
        /// Its label.
        group: String,
        /// `row` or `cluster`.
        unit: &'static str,
    },
    /// A difference among other than two groups.
    #[error("a difference needs 2 groups, and there {}", are(*.0))]
    NotTwoGroups(usize),
    /// A value that is NaN or infinite.
    #[error("the value at row {} is {value}; values must be finite", row + 1)]
    NotFinite {
        /// The column, from 0.
        column: usize,
        /// The row, from 0.
        row: usize,
        /// The value.
        value: f64,
    },
    /// A value without a logarithm.
    #[error("the value at row {} is {value}; a geometric mean needs positive values", row + 1)]
    NotPositive {
        /// The row, from 0.
        row: usize,
        /// The value.
        value: f64,
    },
    /// A weight that is negative, infinite or missing.
    #[error("the weight at row {} is {value}; weights must be finite and not negative", row + 1)]
    Weight {
        /// The row, from 0.
        row: usize,
        /// The weight.
        value: f64,
    },
    /// One side of a comparison that has no rows.
    #[error("group {0} has no rows")]
    EmptyGroup(String),
    /// A cluster that cannot be given to one group.
    #[error(
        "the cluster of row {} holds both groups, so it cannot be moved whole; to rearrange \
         within clusters, make them the strata",
        row + 1
    )]
    DividedCluster {
        /// A row that differs from its cluster's first, from 0.
        row: usize,
    },
    /// A cluster that has no one value to exchange with others.
    #[error(
        "neither column is constant in every cluster (see row {}), so clusters cannot exchange \
         values; to rearrange within clusters, make them the strata",
        row + 1
    )]
    VaryingCluster {
        /// A row that differs from its cluster's first, from 0.
        row: usize,
    },
    /// Data that can be arranged in one way only.
    #[error("there is nothing to rearrange: no stratum holds two units that could change places")]
    NothingToPermute,
    /// The wrong number of columns for a statistic.
    #[error("{statistic} takes {} column(s), not {found}", statistic.columns())]
    Columns {
        /// The statistic.
        statistic: Statistic,
        /// How many were given.
        found: usize,
    },
    /// A name that is no statistic.
    #[error(
        "there is no statistic `{0}`; choose mean, median, var, sd, geomean, quantile:P or \
         trimmed:P, or for two columns cor, spearman or ratio"
    )]
    UnknownStatistic(String),
    /// A name that is no interval method.
    #[error("there is no interval `{0}`; choose bca, t, percentile, basic or normal")]
    UnknownInterval(String),
    /// A quantile at or past either end of the data.
    #[error("the quantile's probability is {0}; it must lie strictly between 0 and 1")]
    Probability(f64),
    /// A trimmed mean that would keep nothing.
    #[error("the share to trim from each end is {0}; it must be at least 0 and less than 0.5")]
    Trim(f64),
    /// The statistic has no value on the sample itself.
    #[error("the statistic is undefined on this sample: {cause}")]
    Undefined {
        /// The likely cause.
        cause: &'static str,
    },
    /// The statistic has no value on most resamples.
    #[error(
        "the statistic is undefined on {undefined} of {resamples} resamples; it rests on too few \
         rows to be resampled"
    )]
    MostlyUndefined {
        /// On how many.
        undefined: usize,
        /// How many were drawn.
        resamples: usize,
    },
    /// The statistic has no value once one row or cluster is left out.
    #[error("the statistic is undefined without {unit}, so the jackknife cannot be used")]
    UndefinedWithout {
        /// The row or cluster, in words.
        unit: String,
        /// The row, or the cluster's first, from 0.
        row: usize,
    },
    /// A number of resamples that is too small for a standard error, or too large to hold.
    #[error("the number of resamples is {found}; it must be between 2 and {most}")]
    Resamples {
        /// The number asked for.
        found: usize,
        /// The limit.
        most: usize,
    },
    /// The limits would lie beyond the most extreme resample.
    #[error("a {level} interval needs at least {needed} resamples, and there {}", are(*found))]
    TooFewResamples {
        /// The level asked for.
        level: Level,
        /// The least that would do.
        needed: usize,
        /// How many there are.
        found: usize,
    },
    /// A quantile that more likely than not lies beyond all the values, where no resample reaches.
    #[error(
        "the quantile more likely than not lies beyond all the values; an interval needs a larger sample"
    )]
    BeyondTheData,
    /// A wild cluster bootstrap whose test accepts every value, as with two clusters.
    #[error("so few clusters rule out no value at {level}; an interval needs more of them")]
    NeverRejects {
        /// The level asked for.
        level: Level,
    },
    /// A block length that leaves nothing to resample.
    #[error(
        "the block length is {length}; it must be at least 1 and less than the {rows} values of \
         the series"
    )]
    BlockLength {
        /// The length asked for.
        length: usize,
        /// The length of the series.
        rows: usize,
    },
    /// A closure whose results differ in number from one resample to the next.
    #[error("the statistic gave {expected} values on the sample, and {found} on a resample")]
    Width {
        /// How many on the sample.
        expected: usize,
        /// How many on a resample.
        found: usize,
    },
    /// Settings that do not go together.
    #[error("{0}")]
    Settings(&'static str),
    /// An interval that the run did not prepare for.
    #[error(
        "the {0} interval needs a standard error from each resample; ask for it with \
         `Bootstrap::methods`, or run a closure with `run_studentised`"
    )]
    NotStudentised(Method),
    /// The jackknife of a statistic that is not smooth.
    #[error(
        "the jackknife's standard error of a median or quantile is wrong however large the \
         sample; use the bootstrap (`boot`)"
    )]
    JackknifeOfQuantile,
    /// A coefficient whose predictor the earlier ones already span.
    #[error("the term is collinear with earlier ones")]
    Collinear,
    /// A coefficient that a single row determines, such as that of a level with one row.
    #[error("the term rests on a single row, whose error only the residual scheme can estimate")]
    RestsOnOneRow,
    /// A coefficient that one cluster alone determines, such as that of a treatment of one.
    #[error("the term rests on a single cluster, whose error no other can show")]
    RestsOnOneCluster,
    /// Effects that reach across the clusters, and have too many levels to estimate in each resample.
    #[error(
        "the effects that are not nested in the clusters make {columns} columns in each resample, \
         and these clusters allow {limit}; a fit's own intervals have no such limit"
    )]
    TooManyEffects {
        /// The model's columns, with one for each of those levels.
        columns: usize,
        /// The most that it may have.
        limit: usize,
    },
    /// A regression too large to spell out.
    #[error("{rows} rows by {columns} coefficients is too large; the limit is 200 million cells")]
    TooManyCells {
        /// The number of rows.
        rows: usize,
        /// The number of coefficients.
        columns: usize,
    },
    /// The regression could not be fitted to the sample.
    #[error(transparent)]
    Regression(regress::Error),
    /// Inputs of different lengths.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    /// A level out of range.
    #[error(transparent)]
    Input(#[from] stat_types::Error),
    /// The work was stopped.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl From<regress::Error> for Error {
    fn from(error: regress::Error) -> Self {
        match error {
            regress::Error::Cancelled(cancelled) => Self::Cancelled(cancelled),
            other => Self::Regression(other),
        }
    }
}

impl Error {
    /// Whether the fault lies in what was asked, whatever the data.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::Columns { .. }
                | Self::UnknownStatistic(_)
                | Self::UnknownInterval(_)
                | Self::Probability(_)
                | Self::Trim(_)
                | Self::Resamples { .. }
                | Self::TooFewResamples { .. }
                | Self::Settings(_)
                | Self::NotStudentised(_)
                | Self::JackknifeOfQuantile
                | Self::BlockLength { length: 0, .. }
        )
    }

    /// The row at fault, from 0, if there is one.
    pub fn row(&self) -> Option<usize> {
        match *self {
            Self::NotFinite { row, .. }
            | Self::NotPositive { row, .. }
            | Self::Weight { row, .. }
            | Self::DividedCluster { row }
            | Self::VaryingCluster { row }
            | Self::UndefinedWithout { row, .. } => Some(row),
            Self::Regression(ref error) => error.row(),
            _ => None,
        }
    }
}

fn are(count: usize) -> String {
    if count == 1 { "is 1".into() } else { format!("are {count}") }
}

/// Checks that the columns are equally long and finite.
pub(crate) fn check_columns(columns: &[&[f64]]) -> Result<(), Error> {
    for (column, values) in columns.iter().enumerate() {
        check_length("values", columns[0].len(), values.len())?;
        if let Some((row, value)) = first_invalid(values, f64::is_finite) {
            return Err(Error::NotFinite { column, row, value });
        }
    }
    Ok(())
}
