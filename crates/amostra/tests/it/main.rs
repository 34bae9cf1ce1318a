//! Tests through the public API.

mod commands;
mod data;
mod design;
mod joins;
mod methods;
mod models;
mod report;
mod rotating_panel;
