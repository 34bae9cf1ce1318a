#![doc = include_str!("../README.md")]

mod data;
mod error;
mod options;

pub mod em;
pub mod figure;
pub mod files;
pub mod learning;
pub mod model;
pub mod pnadc;
pub mod raw_plot;
pub mod regression;
pub mod report;
pub mod resampling;
pub mod sampling;
pub mod smoothing;
pub mod survey;

pub use data::{Data, Frame, Keys};
pub use error::{Error, Result};
pub use options::Options;
pub use report::Report;
pub use stat_formula::{Column, Kind};
pub use stat_io as io;
pub use stat_types::{Level, Observer, Progress, Seed};

/// Runs the Rust example of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/pnadc.md")]
struct Manual;
