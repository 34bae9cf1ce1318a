//! Least squares, ridge and generalised linear models, with sandwich covariances.
