//! Estimates from complex surveys.
