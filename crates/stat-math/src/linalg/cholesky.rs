use stat_types::{Cancelled, Progress};

use super::Matrix;
use crate::vector::{add_scaled, sum_of};

/// Solves symmetric normal equations `A x = b`, where `A` may be singular.
///
/// Columns are taken in order, and one that the earlier ones already span is skipped: its unknown
/// is 0. The result does not depend on the columns' units.
///
/// ```
/// use stat_math::linalg::{Cholesky, Matrix};
///
/// // The third column is the sum of the first two.
/// let cells = [[2.0, 0.0, 2.0], [0.0, 3.0, 3.0], [2.0, 3.0, 5.0]];
/// let factor = Cholesky::new(&Matrix::from_fn(3, 3, |i, j| cells[i][j]));
/// assert_eq!(factor.rank(), 2);
/// let x = factor.solve(&[4.0, 3.0, 7.0]);
/// assert!((x[0] - 2.0).abs() < 1e-12 && (x[1] - 1.0).abs() < 1e-12 && x[2] == 0.0);
/// ```
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// L of A = L Lᵀ. The row and column of a skipped unknown are zero.
    lower: Matrix,
}

/// A column of the equations, set against the earlier ones that were kept.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Pivot<'a> {
    /// Its position.
    pub column: usize,
    /// The squared length of the column's own part.
    pub remainder: f64,
    /// The coefficients of its regression on the earlier columns.
    pub regression: &'a [f64],
    /// The squares that cancelled to leave `remainder`, whose rounding error is a share of this.
    pub magnitude: f64,
}

impl Pivot<'_> {
    /// The most that rounding may have added to the remainder.
    pub fn noise(&self) -> f64 {
        1e-12 * self.magnitude
    }
}

impl Cholesky {
    /// Factors a positive semi-definite matrix, of which only the lower triangle is read.
    ///
    /// # Panics
    /// If the matrix is not square.
    pub fn new(matrix: &Matrix) -> Self {
        Progress::unobserved(|progress| Self::try_new(matrix, progress))
    }

    /// [`new`](Self::new) for a matrix so large that one may want to stop.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn try_new(matrix: &Matrix, progress: &Progress) -> Result<Self, Cancelled> {
        Self::keeping(matrix, progress, |pivot| pivot.remainder > pivot.noise())
    }

    /// Factors with the columns that `keep` accepts. It must refuse remainders of zero or less.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn keeping(
        matrix: &Matrix,
        progress: &Progress,
        mut keep: impl FnMut(Pivot) -> bool,
    ) -> Result<Self, Cancelled> {
        let size = matrix.rows();
        assert_eq!(size, matrix.columns(), "normal equations are square");
        let mut lower = Matrix::zeros(size, size);
        let (mut row, mut regression) = (Vec::with_capacity(size), Vec::with_capacity(size));
        let diagonal: Vec<f64> = (0..size).map(|j| matrix[(j, j)]).collect();
        for (column, &square) in diagonal.iter().enumerate() {
            progress.check()?;
            row.clear();
            row.extend_from_slice(&matrix.row(column)[..column]);
            forward(&lower, &mut row);
            regression.clone_from(&row);
            backward(&lower, &mut regression);
            let remainder = square - sum_of(&row, &row, |a, b| a * b);
            let magnitude = square + sum_of(&regression, &diagonal, |b, square| b * b * square);
            if keep(Pivot { column, remainder, regression: &regression, magnitude }) {
                row.push(remainder.sqrt());
                lower.row_mut(column)[..=column].copy_from_slice(&row);
            }
        }
        Ok(Self { lower })
    }

    /// Whether a column was kept.
    pub fn is_kept(&self, column: usize) -> bool {
        self.lower[(column, column)] > 0.0
    }

    /// The number of columns kept.
    pub fn rank(&self) -> usize {
        (0..self.lower.rows()).filter(|&column| self.is_kept(column)).count()
    }

    /// The solution for one right-hand side.
    ///
    /// # Panics
    /// Unless it has a value for each column.
    pub fn solve(&self, right: &[f64]) -> Vec<f64> {
        let mut solution = right.to_vec();
        self.solve_in_place(&mut solution);
        solution
    }

    /// Replaces a right-hand side by its solution.
    ///
    /// # Panics
    /// Unless it has a value for each column.
    pub fn solve_in_place(&self, right: &mut [f64]) {
        assert_eq!(right.len(), self.lower.rows(), "one value is needed for each column");
        forward(&self.lower, right);
        backward(&self.lower, right);
    }

    /// The inverse over the kept columns, with zeros for the others.
    pub fn inverse(&self) -> Matrix {
        Progress::unobserved(|progress| self.try_inverse(progress))
    }

    /// [`inverse`](Self::inverse) for a matrix so large that one may want to stop.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn try_inverse(&self, progress: &Progress) -> Result<Matrix, Cancelled> {
        let whitening = self.whitening(progress)?;
        whitening.try_times_transposed(&whitening, progress)
    }

    /// L⁻ᵀ for A = L Lᵀ. If A is XᵀX, the columns of X L⁻ᵀ are orthonormal.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn whitening(&self, progress: &Progress) -> Result<Matrix, Cancelled> {
        let size = self.lower.rows();
        let mut inverse_lower = Matrix::zeros(size, size);
        for j in 0..size {
            progress.check()?;
            let row = &mut inverse_lower.row_mut(j)[..=j];
            row[j] = 1.0;
            backward(&self.lower, row);
        }
        Ok(inverse_lower.transposed())
    }
}

crate::vectorised! {
    /// Solves L x = values in the leading rows.
    fn forward(lower: &Matrix, values: &mut [f64]) {
        for i in 0..values.len() {
            let row = lower.row(i);
            let known = sum_of(&row[..i], values, |a, b| a * b);
            values[i] = if row[i] > 0.0 { (values[i] - known) / row[i] } else { 0.0 };
        }
    }

    /// Solves Lᵀ x = values in the leading rows.
    fn backward(lower: &Matrix, values: &mut [f64]) {
        for i in (0..values.len()).rev() {
            let row = lower.row(i);
            values[i] = if row[i] > 0.0 { values[i] / row[i] } else { 0.0 };
            add_scaled(-values[i], &row[..i], values);
        }
    }
}
