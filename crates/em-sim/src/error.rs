use stat_types::{Cancelled, LengthMismatch};

/// Why a model could not be fitted or simulated.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no observations.
    #[error("there are no observations to fit")]
    Empty,
    /// Two inputs that should be equally long.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
    /// The observer asked the work to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// An observation that the model cannot produce.
    #[error("the value at row {} is {value}; it must be {expected}", row + 1)]
    Value {
        /// The row, from 0.
        row: usize,
        /// The column, from 0.
        column: usize,
        /// The value.
        value: f64,
        /// What the model allows.
        expected: &'static str,
    },
    /// A row's frequency that is negative or not finite.
    #[error("the frequency at row {} is {value}; it must be a number, 0 or more", row + 1)]
    Frequency {
        /// The row, from 0.
        row: usize,
        /// The frequency.
        value: f64,
    },
    /// A setting outside its range.
    #[error("{name} is {}; it must be {expected}", stat_types::Significant(*value, 10))]
    Setting {
        /// The setting.
        name: &'static str,
        /// Its value.
        value: f64,
        /// Its range.
        expected: &'static str,
    },
    /// Starting values at which the model has no likelihood.
    #[error("the starting values lie outside the model's parameter space")]
    Start,
    /// A mixture's given start that leads to no fit.
    #[error(
        "from this start a component shrinks on to a few points or loses them all; give other means"
    )]
    LostStart,
    /// More components than distinct points.
    #[error("{components} components need as many distinct points, and the data has {distinct}")]
    TooFewPoints {
        /// The components asked for.
        components: usize,
        /// The distinct points.
        distinct: usize,
    },
    /// A column with one value throughout, which no normal law describes.
    #[error("column {} has the same value in every row; leave it out", column + 1)]
    Constant {
        /// The column, from 0.
        column: usize,
    },
    /// Points that lie in a plane, where no normal law has a density.
    #[error("a column is a linear function of the others, or there are too few rows for them")]
    Collinear,
    /// Every start ended with a component of no spread, where the likelihood has no maximum.
    #[error(
        "with {components} components, one collapses on to tied or isolated points from every \
         start; fit fewer components, or remove the outliers"
    )]
    Collapsed {
        /// The components asked for.
        components: usize,
    },
    /// The best fit has an empty component, or two that coincide.
    #[error("{components} components fit no better than {}; fit fewer", components - 1)]
    Redundant {
        /// The components asked for.
        components: usize,
    },
}

impl Error {
    /// The row at fault, from 0, if there is one.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::Value { row, .. } | Self::Frequency { row, .. } => Some(*row),
            _ => None,
        }
    }
}

/// The values that a model's observations may take.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Support {
    Binary,
    Count,
    Real,
}

impl Support {
    pub(crate) fn check(self, values: &[f64], column: usize) -> Result<(), Error> {
        let (row, expected) = match self {
            Self::Binary => (values.iter().position(|&y| y != 0.0 && y != 1.0), "0 or 1"),
            Self::Count => (
                values.iter().position(|&y| y != (y as u64) as f64 || y > 1e15),
                "a count: a whole number from 0 to 1e15",
            ),
            Self::Real => (
                values.iter().position(|&y| y.is_nan() || y.abs() > 1e150),
                "a finite number, within ±1e150",
            ),
        };
        row.map_or(Ok(()), |row| Err(Error::Value { row, column, value: values[row], expected }))
    }
}

pub(crate) fn check_setting(
    name: &'static str,
    value: f64,
    range: std::ops::RangeInclusive<f64>,
    expected: &'static str,
) -> Result<(), Error> {
    if range.contains(&value) { Ok(()) } else { Err(Error::Setting { name, value, expected }) }
}
