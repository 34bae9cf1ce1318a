//! The crate's tests, in one binary.

mod absorbed;
mod accuracy;
mod adjustment;
mod against_r;
mod bad_input;
mod cancel;
mod common;
#[path = "../../../stat-types/tests/support/contracts.rs"]
mod contracts;
mod deletion;
mod predictions;
mod properties;
mod ridge;
mod stored;
