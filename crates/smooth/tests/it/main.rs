//! Tests against R's values, and against the definitions summed term by term.

mod bandwidth;
mod bins;
#[path = "../../../stat-types/tests/support/contracts.rs"]
mod contracts;
mod data;
mod density;
mod direct;
mod embedding;
mod intervals;
mod odd_input;
mod regression;
