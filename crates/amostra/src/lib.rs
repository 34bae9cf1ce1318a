//! Survey, bootstrap, smoothing, regression, forest and EM methods on whole tables.

pub mod figure;
