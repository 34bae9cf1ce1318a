//! Reading logarithms.
//!
//! A difference of logs is close to a percent change only while it is small. With a log response,
//! a coefficient β means a change of exactly 100·(e^β − 1)% in the geometric mean.
//!
//! ```
//! use regress::logs::{log_difference, percent_change};
//!
//! let gap = log_difference(14.72, 12.57)?;
//! assert_eq!(format!("{gap:.3} log points, {:.1}%", percent_change(gap)), "0.158 log points, 17.1%");
//! # Ok::<(), regress::Error>(())
//! ```

use stat_math::vector::mean;
use stat_types::first_invalid;

use crate::Error;

/// ln `value` − ln `base`.
///
/// # Errors
/// [`Error::NoLogarithm`] unless both are positive and finite.
pub fn log_difference(value: f64, base: f64) -> Result<f64, Error> {
    check(&[value, base])?;
    Ok(value.ln() - base.ln())
}

/// The exact percent change that a difference of logs stands for: 100·(e^d − 1).
pub fn percent_change(log_difference: f64) -> f64 {
    100.0 * log_difference.exp_m1()
}

/// The difference of logs that a percent change stands for; the inverse of [`percent_change`].
///
/// # Errors
/// [`Error::NoLogarithm`] for a fall of 100% or more.
pub fn log_points(percent_change: f64) -> Result<f64, Error> {
    check(&[1.0 + percent_change / 100.0])?;
    Ok((percent_change / 100.0).ln_1p())
}

/// The exponential of the mean log.
///
/// # Errors
/// [`Error::NoRows`] without values, and [`Error::NoLogarithm`] unless all are positive and finite.
pub fn geometric_mean(values: &[f64]) -> Result<f64, Error> {
    if values.is_empty() {
        return Err(Error::NoRows);
    }
    check(values)?;
    Ok(mean(&values.iter().map(|value| value.ln()).collect::<Vec<_>>()).exp())
}

fn check(values: &[f64]) -> Result<(), Error> {
    match first_invalid(values, |value| value > 0.0 && value.is_finite()) {
        Some((row, value)) => Err(Error::NoLogarithm { row, value }),
        None => Ok(()),
    }
}
