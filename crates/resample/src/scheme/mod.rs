//! What is drawn in a resample: rows, clusters or blocks, and within which strata.

mod blocks;
mod draw;
mod plan;
mod variance;

pub(crate) use blocks::RunningSums;
pub use blocks::{Blocks, block_length};
pub(crate) use draw::Draw;
pub(crate) use plan::{Plan, Sampling};
pub(crate) use variance::{Calibration, acceleration, block_variance};

use crate::Groups;

/// The scheme as the caller described it; [`Plan::new`] checks it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Scheme {
    pub strata: Option<Groups>,
    pub clusters: Option<Groups>,
    pub two_stage: bool,
    pub between: Option<Groups>,
    /// Whether the first group is divided by the second, and not less it.
    pub is_ratio: bool,
    pub blocks: Option<Blocks>,
    pub block_length: Option<usize>,
}
