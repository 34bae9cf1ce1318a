#![doc = include_str!("../README.md")]

mod aggregate;
mod bootstrap;
mod builtin;
mod closure;
mod draws;
mod error;
mod interval;
mod jackknife;
mod kernels;
mod permutation;
mod regression;
mod resampled;
mod restricted;
mod runner;
mod scheme;
mod statistic;
#[cfg(feature = "serde")]
mod wire;

pub use aggregate::Aggregate;
pub use bootstrap::Bootstrap;
pub use error::Error;
pub use interval::{Limits, Method};
pub use jackknife::{Jackknife, Jackknifed};
pub use permutation::{Alternative, Permutation, Permuted};
pub use rand_distr;
pub use regress::{Error as RegressionError, Predictors};
pub use regression::{JackknifedTerm, RegressionScheme, ResampledFit};
pub use resampled::Resampled;
pub use scheme::{Blocks, block_length};
pub use stat_math::arithmetic::Arithmetic;
pub use stat_types::{
    Adjustment, Cancelled, Error as InputError, Estimate, Groups, Interval, Intervals,
    LengthMismatch, Level, Members, Observer, Progress, Seed, Task,
};
pub use statistic::Statistic;
