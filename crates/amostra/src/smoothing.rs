//! Histograms, densities, kernel regression and conditional means.
