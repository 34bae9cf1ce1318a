//! Tests of the public interface.

mod bad_input;
mod cancel;
mod common;
mod exact;
mod properties;
mod reference;
mod regression;
#[path = "../../../stat-math/tests/support/stopping.rs"]
mod stopping;
