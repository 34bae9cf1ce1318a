//! The expected values follow from the small tables in each test.

mod design;
mod documents;
mod matching;
mod panel;
mod releases;
