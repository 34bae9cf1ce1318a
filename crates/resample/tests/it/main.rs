//! Tests of the public interface.

mod bad_input;
mod common;
mod exact;
mod properties;
mod reference;
mod regression;
