//! Tests of the public API.

mod draw;
mod plan;
