use crate::LengthMismatch;

/// A value that does not fit the type asked of it.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A confidence level outside (0, 1).
    #[error("the confidence level is {0}; it must lie between 0 and 1, such as 0.95")]
    Level(f64),
    /// A group code past the number of groups.
    #[error("row {} has group code {code}, but there are only {count} groups", row + 1)]
    Code {
        /// The row, from 0.
        row: usize,
        /// Its code.
        code: u32,
        /// The number of groups.
        count: usize,
    },
    /// Two inputs that should be equally long.
    #[error(transparent)]
    Length(#[from] LengthMismatch),
}
