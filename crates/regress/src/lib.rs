#![doc = include_str!("../README.md")]

mod basis;
mod cholesky;
mod cluster_leverage;
mod coefficients;
mod columns;
mod cross_products;
mod eigen;
mod equation;
mod error;
mod family;
mod fit;
mod kernels;
pub mod logs;
mod matrix;
mod newton;
mod patterns;
mod predictors;
mod regression;
mod ridge;
mod sandwich;
mod separation;
mod solution;

pub use cholesky::Cholesky;
pub use coefficients::{Coefficients, WaldTest};
pub use equation::Equation;
pub use error::Error;
pub use family::Family;
pub use fit::Fit;
pub use matrix::Matrix;
pub use predictors::Predictors;
pub use regression::{MAX_COLUMNS, Regression};
pub use ridge::{Ridge, RidgeFit, RidgePath};
pub use sandwich::Covariance;
pub use solution::{Collinear, Solution};
pub use stat_types::{Estimate, Groups, Interval, Level};
