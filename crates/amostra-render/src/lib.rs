#![doc = include_str!("../README.md")]

mod document;
pub mod figure;
#[cfg(feature = "plot")]
pub mod plot;
mod rounding;
mod text;

pub use document::{Document, Table};
pub use text::printable;
