#![doc = include_str!("../README.md")]

mod analysis;
mod data;
mod error;
mod message;
mod options;
mod view;

pub mod command;
pub mod em;
pub mod files;
pub mod learning;
pub mod model;
pub mod pnadc;
pub mod raw_plot;
pub mod regression;
pub mod report;
pub mod resampling;
pub mod sampling;
pub mod settings;
pub mod smoothing;
pub mod survey;

pub use amostra_render::{self as render, figure};
pub use analysis::{Analysis, Subject, answer};
pub use data::{Data, Frame, Keys};
pub use error::{Error, ErrorKind, Result};
pub use message::{Message, Phrase};
pub use options::Options;
pub use report::Report;
pub use stat_formula::{Column, Kind};
pub use stat_io as io;
pub use stat_math::linalg::Matrix;
pub use stat_types::{Estimate, Interval, Intervals, Level, Observer, Progress, Seed};

/// Runs the Rust example of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/pnadc.md")]
struct Manual;
