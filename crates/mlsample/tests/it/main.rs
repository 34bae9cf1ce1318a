//! Values called R's come from R 4.5.3 with tree 1.0-45, ranger 0.18.0 and survey 4.5.

mod common;
#[path = "../../../stat-types/tests/support/contracts.rs"]
mod contracts;
mod design;
mod embedding;
mod forest;
mod model;
mod scores;
mod tree;
mod validation;
