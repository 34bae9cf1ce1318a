#![doc = include_str!("../README.md")]

mod bandwidth;
mod bins;
mod density;
mod error;
mod grid;
mod histogram;
mod kernel;
mod lanes;
mod means;
mod nodes;
mod regression;
mod sample;

pub use bandwidth::{Bandwidth, Convention, Rule};
pub use bins::Bins;
pub use density::{Density, DensityBuilder};
pub use error::Error;
pub use grid::DEFAULT_POINTS;
pub use histogram::{Bar, Histogram};
pub use kernel::Kernel;
pub use means::{Cell, GroupMeans, Line, Means, MeansBuilder};
pub use regression::{Curve, Degree, Pairs, RegressionBuilder, Score};
pub use sample::Sample;
pub use stat_types::{
    Adjustment, Cancelled, Estimate, Groups, Interval, Intervals, LengthMismatch, Level, Members,
    Observer, Progress, Task,
};
