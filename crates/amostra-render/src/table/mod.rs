//! Tables. A document becomes a `page` of `grid`s, whose cells hold a number and its form, and each
//! format then only writes cells.

mod cell;
pub mod excel;
mod grid;
pub mod html;
pub mod latex;
pub mod markdown;
mod page;
mod rounding;
#[cfg(test)]
mod tests;
mod text;
mod wide;

pub use page::{Medium, Page};
pub use text::printable;
pub use wide::{Wide, batch};
