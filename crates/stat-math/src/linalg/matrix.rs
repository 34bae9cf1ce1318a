use std::ops::{Index, IndexMut};

use nalgebra::DMatrix;
use stat_types::{Cancelled, LengthMismatch, Progress, check_length};

use super::{Products, Vectors, add_combination, add_products};
use crate::parallel::Job;

/// A dense matrix, stored row by row and indexed by `(row, column)`. It converts to and from
/// nalgebra's.
///
/// ```
/// use stat_math::{linalg::Matrix, nalgebra::DMatrix};
///
/// let matrix = Matrix::from_rows(2, 2, vec![1.0, 2.0, 3.0, 4.0])?;
/// let theirs = DMatrix::from(&matrix);
/// assert_eq!((theirs[(0, 1)], theirs.determinant()), (2.0, -2.0));
/// assert_eq!(Matrix::from(&theirs), matrix);
/// # Ok::<(), stat_types::LengthMismatch>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Matrix {
        rows: usize,
        columns: usize,
        #[serde(with = "stat_types::wire::floats")]
        values: Vec<f64>,
    },
    |matrix| matrix.rows.checked_mul(matrix.columns) == Some(matrix.values.len())
);

impl Matrix {
    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    /// The matrix whose cells are `cell(row, column)`.
    pub fn from_fn(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> f64) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for row in 0..rows {
            values.extend((0..columns).map(|column| cell(row, column)));
        }
        Self { rows, columns, values }
    }

    /// The matrix that has these cells, row after row.
    ///
    /// # Errors
    /// Unless there are `rows` × `columns` of them.
    pub fn from_rows(
        rows: usize,
        columns: usize,
        values: Vec<f64>,
    ) -> Result<Self, LengthMismatch> {
        check_length("cells", rows.saturating_mul(columns), values.len())?;
        Ok(Self { rows, columns, values })
    }

    /// The number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    #[inline]
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    #[inline]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// One row, to change.
    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    /// All cells, row after row.
    #[inline]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// All cells, to change.
    #[inline]
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// The transpose.
    #[must_use]
    pub fn transposed(&self) -> Self {
        Self::from_fn(self.columns, self.rows, |row, column| self[(column, row)])
    }

    /// The product of this matrix and the transpose of `other`.
    ///
    /// # Panics
    /// Unless both have the same number of columns.
    #[must_use]
    pub fn times_transposed(&self, other: &Self) -> Self {
        Progress::unobserved(|progress| self.try_times_transposed(other, progress))
    }

    /// [`times_transposed`](Self::times_transposed) for matrices so large that one may want to stop.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn try_times_transposed(
        &self,
        other: &Self,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        const BAND: usize = 64;
        /// Multiplications that take as long as touching one value in memory.
        const PER_STEP: usize = 128;
        assert_eq!(self.columns, other.columns, "the rows to multiply differ in length");
        let mut product = Self::zeros(self.rows, other.rows);
        let band = |(): &mut (), index: usize, out: &mut [f64]| {
            let values = &self.values[index * BAND * self.columns..];
            let rows = Vectors { values, count: out.len() / other.rows, ..self.vectors() };
            add_products(rows, other.vectors(), Products::Full, out);
        };
        let work = product.values.len() * self.columns / PER_STEP;
        Job::new(progress, work).fill(&mut product.values, BAND * other.rows, || (), band)?;
        Ok(product)
    }

    /// The plain product, which is quick where `other` has a few long rows.
    ///
    /// # Panics
    /// Unless `other` has a row for each of this matrix's columns.
    #[must_use]
    pub fn times(&self, other: &Self) -> Self {
        assert_eq!(self.columns, other.rows, "the matrices do not conform");
        let mut product = Self::zeros(self.rows, other.columns);
        for row in 0..self.rows {
            add_combination(other.vectors(), self.row(row), product.row_mut(row));
        }
        product
    }

    fn vectors(&self) -> Vectors<'_> {
        Vectors { values: &self.values, count: self.rows, len: self.columns, stride: self.columns }
    }

    /// Multiplies every cell.
    pub fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// Sets a cell and its mirror image.
    #[inline]
    pub fn set_both(&mut self, i: usize, j: usize, value: f64) {
        self[(i, j)] = value;
        self[(j, i)] = value;
    }
}

impl Index<(usize, usize)> for Matrix {
    type Output = f64;

    #[inline]
    fn index(&self, (row, column): (usize, usize)) -> &f64 {
        &self.row(row)[column]
    }
}

impl IndexMut<(usize, usize)> for Matrix {
    #[inline]
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut f64 {
        &mut self.row_mut(row)[column]
    }
}

impl From<&Matrix> for DMatrix<f64> {
    fn from(matrix: &Matrix) -> Self {
        Self::from_row_slice(matrix.rows, matrix.columns, &matrix.values)
    }
}

impl From<Matrix> for DMatrix<f64> {
    fn from(matrix: Matrix) -> Self {
        Self::from(&matrix)
    }
}

impl From<&DMatrix<f64>> for Matrix {
    fn from(matrix: &DMatrix<f64>) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
    }
}

impl From<DMatrix<f64>> for Matrix {
    fn from(matrix: DMatrix<f64>) -> Self {
        Self::from(&matrix)
    }
}
