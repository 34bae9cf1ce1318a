#![doc = include_str!("../README.md")]

mod deflators;
mod design;
mod dictionary;
mod documentation;
mod error;
mod period;
mod pools;
mod projection;

pub use deflators::Deflators;
pub use design::{Design, Edition, HOUSEHOLD, PSU, RAKING_BOUNDS, REPLICATES, STRATUM, Variables};
pub use dictionary::{Dictionary, Variable};
pub use documentation::{Document, Documentation};
pub use error::Error;
pub use period::Quarter;
pub use pools::Pools;
pub use projection::Coverage;
pub use stat_types::Groups;
