#![doc = include_str!("../README.md")]

mod bootstrap;
mod builtin;
mod closure;
mod draws;
mod error;
mod interval;
mod jackknife;
mod kernels;
mod regression;
mod resampled;
mod runner;
mod scheme;
mod statistic;

pub use bootstrap::Bootstrap;
pub use error::Error;
pub use interval::{Limits, Method};
pub use jackknife::{Jackknife, Jackknifed};
pub use regress::Predictors;
pub use regression::{RegressionScheme, ResampledFit};
pub use resampled::Resampled;
pub use scheme::{Blocks, block_length};
pub use stat_types::{Estimate, Groups, Interval, Level, Progress, Seed};
pub use statistic::Statistic;
