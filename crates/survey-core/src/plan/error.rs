use std::ops::RangeInclusive;

use stat_types::{LengthMismatch, first_invalid};

/// Why a sample cannot be planned or drawn.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// A setting outside its range.
    #[error("{name} is {value}; it must be {expected}")]
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: f64,
        /// Its range.
        expected: &'static str,
    },
    /// Settings that do not go together.
    #[error("{0}")]
    Conflict(&'static str),
    /// Two inputs that should be equally long.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    /// A value of the frame that cannot be used.
    #[error("the {what} at row {} is {}; it must be {expected}", row + 1, shown(*value))]
    Value {
        /// What the value is, such as `size`.
        what: &'static str,
        /// The row, from 0.
        row: usize,
        /// The value; NaN if it is missing.
        value: f64,
        /// What it should be.
        expected: &'static str,
    },
    /// A precision that not even a census would reach, given the response rate.
    #[error(
        "this precision needs {needed} units, and the population has {population}; \
         accept a wider margin, or raise the response rate"
    )]
    Unreachable {
        /// The units to contact.
        needed: usize,
        /// The units that exist.
        population: usize,
    },
    /// A sample larger than its frame.
    #[error("a sample of {n} was asked for, but only {available} units can be drawn")]
    TooLarge {
        /// The sample size.
        n: usize,
        /// The units that can be drawn.
        available: usize,
    },
    /// A sample that cannot give each stratum its minimum.
    #[error(
        "a sample of {n} is too small: {strata} strata need {needed} units to have {min} each; \
         draw more, or merge strata"
    )]
    TooSmall {
        /// The sample size.
        n: usize,
        /// The smallest that would do.
        needed: usize,
        /// The number of strata.
        strata: usize,
        /// The least that a stratum gets.
        min: usize,
    },
    /// A cluster whose rows lie in different strata.
    #[error(
        "PSU {psu} lies in stratum {first} and, at row {}, in stratum {second}; \
         give each PSU one stratum and an id of its own",
        row + 1
    )]
    PsuInTwoStrata {
        /// The row, from 0, at which the second stratum appears.
        row: usize,
        /// The PSU's first row.
        first_row: usize,
        /// The PSU's label.
        psu: String,
        /// The label of its first stratum.
        first: String,
        /// The label of the other.
        second: String,
    },
}

fn shown(value: f64) -> String {
    if value.is_nan() { "missing".to_owned() } else { value.to_string() }
}

impl PlanError {
    /// The row at fault, from 0, if there is one.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::Value { row, .. } | Self::PsuInTwoStrata { row, .. } => Some(*row),
            _ => None,
        }
    }

    /// Fails at the first of `values` outside `range`.
    pub(crate) fn check_values(
        what: &'static str,
        values: &[f64],
        range: RangeInclusive<f64>,
        expected: &'static str,
    ) -> Result<(), Self> {
        match first_invalid(values, |value| range.contains(&value)) {
            Some((row, value)) => Err(Self::Value { what, row, value, expected }),
            None => Ok(()),
        }
    }
}

pub(crate) fn check_setting(
    name: &'static str,
    value: f64,
    range: RangeInclusive<f64>,
    expected: &'static str,
) -> Result<(), PlanError> {
    if range.contains(&value) { Ok(()) } else { Err(PlanError::Setting { name, value, expected }) }
}
