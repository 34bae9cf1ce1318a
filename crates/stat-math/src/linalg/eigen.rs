use nalgebra::DMatrix;

use super::Matrix;

/// The QR algorithm takes two or three steps for each eigenvalue.
const MAX_STEPS_PER_VALUE: usize = 60;

/// The eigenvalues and eigenvectors of a symmetric matrix; R's `eigen`.
///
/// ```
/// use stat_math::linalg::{Matrix, SymmetricEigen};
///
/// let matrix = Matrix::from_fn(2, 2, |i, j| if i == j { 2.0 } else { 1.0 });
/// let SymmetricEigen { values, .. } = SymmetricEigen::new(&matrix).unwrap();
/// assert!((values[0] * values[1] - 3.0).abs() < 1e-12);
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct SymmetricEigen {
    /// The eigenvalues, in no order. Each is exact to the rounding of the largest.
    pub values: Vec<f64>,
    /// A unit eigenvector for each, in the rows.
    pub vectors: Matrix,
}

impl SymmetricEigen {
    /// Decomposes a matrix; `None` if a cell is not finite or the iteration does not settle.
    ///
    /// # Panics
    /// If the matrix is not square.
    pub fn new(matrix: &Matrix) -> Option<Self> {
        let size = matrix.rows();
        assert_eq!(size, matrix.columns(), "a symmetric matrix is square");
        if !matrix.values().iter().all(|cell| cell.is_finite()) {
            return None;
        }
        if size == 0 {
            return Some(Self { values: Vec::new(), vectors: matrix.clone() });
        }
        // Nalgebra judges convergence against the neighbouring eigenvalues, and chases a run of
        // zeros until it underflows. A + sI has the same eigenvectors and no such run.
        let shift = matrix.values().iter().fold(0.0, |largest, cell| cell.abs().max(largest));
        let mut shifted = DMatrix::from(matrix);
        (0..size).for_each(|j| shifted[(j, j)] += shift);
        let found = shifted.try_symmetric_eigen(f64::EPSILON, MAX_STEPS_PER_VALUE * size)?;
        let values: Vec<f64> = found.eigenvalues.iter().map(|value| value - shift).collect();
        let vectors = Matrix::from_fn(size, size, |k, j| found.eigenvectors[(j, k)]);
        values.iter().all(|value| value.is_finite()).then_some(Self { values, vectors })
    }

    /// The same for ZᵀZ, through Z Zᵀ, which is smaller if Z is wide: there is an eigenvalue for
    /// each row of Z. The vector of one near zero means nothing.
    pub fn of_cross_products(z: &Matrix) -> Option<Self> {
        let Self { values, mut vectors } = Self::new(&z.times_transposed(z))?;
        for (k, value) in values.iter().enumerate() {
            vectors.row_mut(k).iter_mut().for_each(|x| *x /= value.sqrt());
        }
        Some(Self { values, vectors: vectors.times_transposed(&z.transposed()) })
    }
}
