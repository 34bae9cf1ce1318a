//! Tests through the public API.

mod data;
mod report;
