//! Histograms, kernel densities, kernel regression and binned conditional means.
