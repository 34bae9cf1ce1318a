//! Dense linear algebra.
//!
//! Eigenvalues come from [`nalgebra`]. The products and the Cholesky factor are our own, for two
//! reasons. Nalgebra's products fuse multiplications with additions on the processors that can, so
//! their last bits differ between machines; and its Cholesky factor refuses a singular matrix,
//! where a regression must skip the collinear columns and go on.

mod cholesky;
mod eigen;
mod kernels;
mod matrix;

pub use cholesky::{Cholesky, Pivot};
pub use eigen::SymmetricEigen;
pub use kernels::{Products, Vectors, add_combination, add_products};
pub use matrix::Matrix;
