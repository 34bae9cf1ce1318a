//! Checks and selections of columns, which have a value for each row.

use std::fmt::Display;

/// Two inputs that should be equally long.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected} {what}, found {found}")]
#[non_exhaustive]
pub struct LengthMismatch {
    /// What was counted, in the plural.
    pub what: String,
    /// How many there should be.
    pub expected: usize,
    /// How many there are.
    pub found: usize,
}

/// Checks that there are as many of `what`, a plural such as `"weights"`, as expected.
///
/// # Errors
/// If there are not.
pub fn check_length(
    what: impl Display,
    expected: usize,
    found: usize,
) -> Result<(), LengthMismatch> {
    if found == expected {
        return Ok(());
    }
    Err(LengthMismatch { what: what.to_string(), expected, found })
}

/// The first value that is not `valid`, with its row.
#[inline(always)]
pub fn first_invalid(values: &[f64], valid: impl Fn(f64) -> bool) -> Option<(usize, f64)> {
    // Without an early exit the scan vectorises; the search runs only to report a fault.
    if values.iter().fold(true, |all, &value| all & valid(value)) {
        return None;
    }
    values.iter().copied().enumerate().find(|&(_, value)| !valid(value))
}

/// The values at the given rows, which may repeat.
///
/// # Panics
/// If a row is out of range.
#[inline]
pub fn gather<T: Clone>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize].clone()).collect()
}
