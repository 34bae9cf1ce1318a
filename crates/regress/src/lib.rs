#![doc = include_str!("../README.md")]

mod absorbed;
mod adjustment;
mod basis;
mod cells;
mod cluster_leverage;
mod cluster_sums;
mod cluster_totals;
mod coefficients;
mod columns;
mod cross_products;
mod deletion;
mod equation;
mod error;
mod family;
mod fit;
mod kernels;
mod level_moments;
pub mod logs;
mod margins;
mod newton;
mod partial_leverage;
mod patterns;
mod predictors;
mod regression;
mod ridge;
mod sandwich;
mod scatter;
mod separation;
mod solution;
mod uncertainty;

pub use absorbed::{Absorbed, LevelEffects, MAX_ABSORBED_CELLS, is_nested, without_singletons};
pub use cluster_sums::ClusterSums;
pub use coefficients::{Coefficients, WaldTest};
pub use deletion::{Deletion, Deletions, Stratum};
pub use equation::Equation;
pub use error::Error;
pub use family::Family;
pub use fit::Fit;
pub use margins::{Average, Contribution, Expansion, Margins, Scenario};
pub use predictors::Predictors;
pub use regression::{MAX_CLUSTERINGS, MAX_COLUMNS, Regression};
pub use ridge::{Ridge, RidgeFit, RidgePath};
pub use sandwich::Covariance;
pub use solution::{Collinear, Solution};
pub use stat_math::linalg::Matrix;
pub use stat_math::nalgebra;
pub use stat_types::{
    Adjustment, Cancelled, Error as InputError, Estimate, Groups, Interval, Intervals,
    LengthMismatch, Level, Members, Observer, Progress, Task,
};
pub use uncertainty::Uncertainty;
