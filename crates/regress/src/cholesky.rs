use stat_math::vector::sum_of;

use crate::Matrix;
use crate::kernels::add_scaled;

/// Solves symmetric normal equations `A x = b`, where `A` may be singular.
///
/// Columns are taken in order, and one that the earlier ones already span is skipped: its unknown
/// is 0. The result does not depend on the columns' units.
///
/// ```
/// use regress::{Cholesky, Matrix};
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
pub(crate) struct Pivot<'a> {
    pub column: usize,
    /// The squared length of the column's own part.
    pub remainder: f64,
    /// The coefficients of its regression on the earlier columns.
    pub regression: &'a [f64],
    /// The squares that cancelled to leave `remainder`, whose rounding error is a share of this.
    pub magnitude: f64,
}

/// A remainder below this share of its magnitude may be nothing but rounding.
pub(crate) const NOISE: f64 = 1e-12;

impl Cholesky {
    /// Factors a positive semi-definite matrix, of which only the lower triangle is read.
    ///
    /// # Panics
    /// If the matrix is not square.
    pub fn new(matrix: &Matrix) -> Self {
        Self::keeping(matrix, |pivot| pivot.remainder > NOISE * pivot.magnitude)
    }

    /// Factors with the columns that `keep` accepts. It must refuse remainders of zero or less.
    pub(crate) fn keeping(matrix: &Matrix, mut keep: impl FnMut(Pivot) -> bool) -> Self {
        let size = matrix.rows();
        assert_eq!(size, matrix.columns(), "normal equations are square");
        let mut lower = Matrix::zeros(size, size);
        let (mut row, mut regression) = (Vec::with_capacity(size), Vec::with_capacity(size));
        let diagonal: Vec<f64> = (0..size).map(|j| matrix[(j, j)]).collect();
        for (column, &square) in diagonal.iter().enumerate() {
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
        Self { lower }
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
        let inverse_upper = self.inverse_lower().transposed();
        inverse_upper.times_transposed(&inverse_upper)
    }

    /// L⁻¹.
    pub(crate) fn inverse_lower(&self) -> Matrix {
        let size = self.lower.rows();
        let mut inverse_lower = Matrix::zeros(size, size);
        for j in 0..size {
            let row = &mut inverse_lower.row_mut(j)[..=j];
            row[j] = 1.0;
            backward(&self.lower, row);
        }
        inverse_lower
    }
}

stat_math::vectorised! {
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
