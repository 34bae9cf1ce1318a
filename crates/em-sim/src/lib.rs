//! EM fits and Monte Carlo studies of estimators.
