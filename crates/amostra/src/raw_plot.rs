//! Scatter and box plots of raw data.
