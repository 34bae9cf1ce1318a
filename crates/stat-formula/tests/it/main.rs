//! Tests through the public API.

mod columns;
mod expressions;
mod formulas;
mod stored_types;
mod whole_numbers;
