//! Sample size, allocation and drawing.
