//! Row expressions and model formulas over Arrow columns.
