//! Tests through the public API.

mod bases;
mod columns;
mod expressions;
mod formulas;
mod many_rows;
mod orders;
mod stored_types;
mod whole_numbers;
