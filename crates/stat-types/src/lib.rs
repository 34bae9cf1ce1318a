#![doc = include_str!("../README.md")]

mod display;
mod error;
mod estimate;
mod groups;
mod intervals;
mod level;
pub mod metadata;
mod progress;
mod rows;
mod seed;
#[cfg(feature = "serde")]
pub mod wire;

pub use display::{Significant, write_table};
pub use error::Error;
pub use estimate::{Adjustment, Estimate, Interval};
pub use groups::{Groups, Members};
pub use intervals::Intervals;
pub use level::Level;
pub use progress::{Cancelled, Observer, Progress, Task};
pub use rows::{LengthMismatch, check_length, first_invalid, gather};
pub use seed::Seed;
