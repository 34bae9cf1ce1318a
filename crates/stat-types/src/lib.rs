#![doc = include_str!("../README.md")]

mod display;
mod error;
mod estimate;
mod groups;
mod level;
pub mod metadata;
mod progress;
mod seed;

pub use display::{Significant, write_table};
pub use error::Error;
pub use estimate::{Adjustment, Estimate, Interval};
pub use groups::{Groups, Members};
pub use level::Level;
pub use progress::{Observer, Progress, Task};
pub use seed::Seed;
