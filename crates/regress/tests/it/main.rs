//! The crate's tests, in one binary.

mod accuracy;
mod adjustment;
mod against_r;
mod bad_input;
mod cancel;
mod common;
mod properties;
mod ridge;
#[path = "../../../stat-math/tests/support/stopping.rs"]
mod stopping;
