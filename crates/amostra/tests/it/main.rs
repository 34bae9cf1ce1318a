//! Tests through the public API.

mod data;
mod report;
mod rotating_panel;
