#![doc = include_str!("../README.md")]

mod document;
pub mod figure;
mod locale;
#[cfg(feature = "plot")]
pub mod plot;
mod table;

pub use document::{CODE_OF, Document, Error, Format, Layout, TOTAL, Table};
pub use locale::Locale;
pub use table::printable;
