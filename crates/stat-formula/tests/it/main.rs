//! Tests through the public API.

mod bases;
mod columns;
mod expressions;
mod formulas;
mod orders;
mod stored_types;
mod whole_numbers;
