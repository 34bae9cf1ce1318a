//! The crate's tests, in one binary.

mod accuracy;
mod adjustment;
mod against_r;
mod bad_input;
mod common;
mod properties;
mod ridge;
