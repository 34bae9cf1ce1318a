//! Tests through the public API.

mod columns;
mod expressions;
mod formulas;
