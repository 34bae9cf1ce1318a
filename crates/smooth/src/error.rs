//! What can go wrong, and the checks that every method shares.

use stat_types::{Cancelled, LengthMismatch, Significant};

use crate::Rule;

/// Why a smoother could not run. Rows count from 0 in fields and from 1 in messages.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields mean")]
pub enum Error {
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    #[error("{what} at row {} is {}; values must be finite and below 1e150 in size",
        row + 1, Significant(*value, 6))]
    Value { what: &'static str, row: usize, value: f64 },
    #[error("weight at row {} is {}; weights must be finite and cannot be negative",
        row + 1, Significant(*value, 6))]
    Weight { row: usize, value: f64 },
    #[error("the weights times the squared values overflow; divide either by a constant")]
    Overflow,
    #[error("every weight is zero")]
    ZeroWeights,
    #[error("{what} needs at least {needed} {}, but the data has {found}",
        if *needed == 1 { "row" } else { "rows" })]
    TooFew { what: &'static str, needed: usize, found: usize },
    #[error("every value is {value}, so the data cannot suggest a {what}; give one")]
    Constant { what: &'static str, value: f64 },
    #[error("a fit of degree {degree} needs {needed} different values of x, but there are {found}")]
    TooFewDistinct { degree: usize, needed: usize, found: usize },
    #[error("the {what} is {value}; it must be a positive number")]
    NotPositive { what: &'static str, value: f64 },
    #[error("the {what} {} is lost in the rounding of values as large as {}; give a larger one",
        Significant(*value, 6), Significant(*size, 6))]
    BelowPrecision { what: &'static str, value: f64, size: f64 },
    #[error("the rule {rule} has no solution on this data; choose another rule or a bandwidth")]
    NoSolution { rule: Rule },
    #[error("no bandwidth tried puts any point within reach of another; try larger ones")]
    NothingInReach,
    #[error("the bounds are {lower} and {upper}; the lower one must be below the upper one")]
    Bounds { lower: f64, upper: f64 },
    #[error("x at row {} is {value}, outside the bounds {lower} and {upper}", row + 1)]
    OutOfBounds { row: usize, value: f64, lower: f64, upper: f64 },
    #[error("the bandwidth {bandwidth} is over ten times the distance between the bounds")]
    WiderThanBounds { bandwidth: f64 },
    #[error("cannot estimate at {value}; the points must be finite")]
    Point { value: f64 },
    #[error("the number of {what} is {found}; it must be from {least} to {most}")]
    Count { what: &'static str, found: usize, least: usize, most: usize },
    #[error("a bin width of {} makes {} bins, over the limit of {limit}; choose wider bins, \
        or leave out far values", Significant(*width, 4), Significant(*bins, 4))]
    TooManyBins { width: f64, bins: f64, limit: usize },
    #[error("R's ksmooth has only the gaussian and rectangular kernels")]
    KernelNotInR,
    #[error("there is no {what} called '{name}'; the choices are {choices}")]
    UnknownName { what: &'static str, name: String, choices: String },
}

impl Error {
    /// The row at fault, from 0, if the error is about one row.
    pub fn row(&self) -> Option<usize> {
        match *self {
            Self::Value { row, .. } | Self::Weight { row, .. } | Self::OutOfBounds { row, .. } => {
                Some(row)
            }
            _ => None,
        }
    }
}

/// Squares of larger values would overflow.
pub(crate) const LARGEST: f64 = 1e150;

pub(crate) fn check_rows(what: &'static str, needed: usize, found: usize) -> Result<(), Error> {
    if found >= needed { Ok(()) } else { Err(Error::TooFew { what, needed, found }) }
}

pub(crate) fn check_positive(what: &'static str, value: f64) -> Result<f64, Error> {
    if value > 0.0 && value < LARGEST { Ok(value) } else { Err(Error::NotPositive { what, value }) }
}

pub(crate) fn check_count(
    what: &'static str,
    found: usize,
    least: usize,
    most: usize,
) -> Result<usize, Error> {
    let fits = (least..=most).contains(&found);
    if fits { Ok(found) } else { Err(Error::Count { what, found, least, most }) }
}

/// The choice whose name is `name`, in any letter case.
pub(crate) fn parse_name<T: Copy>(
    what: &'static str,
    name: &str,
    choices: &[T],
    name_of: fn(T) -> &'static str,
    other_names: &[(&str, T)],
) -> Result<T, Error> {
    let mut all = choices.iter().map(|&own| (name_of(own), own)).chain(other_names.iter().copied());
    let found = all.find(|(known, _)| known.eq_ignore_ascii_case(name.trim()));
    found.map(|(_, choice)| choice).ok_or_else(|| {
        let names: Vec<_> = choices.iter().copied().map(name_of).collect();
        Error::UnknownName { what, name: name.to_owned(), choices: names.join(", ") }
    })
}
