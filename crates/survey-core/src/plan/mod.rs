//! Before the fieldwork: how large a sample, and how much of it in each stratum.

mod allocation;
mod error;
mod size;

pub use allocation::{Allocation, Allocator, stratum_sds};
pub use error::PlanError;
pub(crate) use error::check_setting;
pub use size::SampleSize;
