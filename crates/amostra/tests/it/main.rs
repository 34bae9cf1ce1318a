//! Tests through the public API.

mod data;
mod models;
mod report;
mod rotating_panel;
