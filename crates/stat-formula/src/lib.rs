#![doc = include_str!("../README.md")]

mod column;
mod error;
mod expr;

pub use column::{Column, Factor, Kind, Labels, Numbers};
pub use error::Error;
pub use expr::{Derivation, Expr, MAX_DEPTH, MAX_TOKENS, Scope};
