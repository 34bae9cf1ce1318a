//! Tests against R's values, and against the definitions summed term by term.

mod bandwidth;
mod bins;
mod data;
mod density;
mod direct;
mod odd_input;
mod regression;
