use std::ops::{Index, IndexMut};

use rayon::prelude::*;

use crate::kernels::{Shape, Vectors, add_combination, add_products};

/// A dense matrix, stored row by row and indexed by `(row, column)`.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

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

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// One row.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..][..self.columns]
    }

    /// One row, to change.
    pub fn row_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..][..self.columns]
    }

    /// All cells, row after row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// All cells, to change.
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
        const BAND: usize = 64;
        const WORTH_THREADS: usize = 1 << 22;
        assert_eq!(self.columns, other.columns, "the rows to multiply differ in length");
        let mut product = Self::zeros(self.rows, other.rows);
        let band = |(index, out): (usize, &mut [f64])| {
            let values = &self.values[index * BAND * self.columns..];
            let rows = Vectors { values, count: out.len() / other.rows, ..self.vectors() };
            add_products(rows, other.vectors(), Shape::Full, out);
        };
        let cells = BAND * other.rows.max(1);
        if product.values.len() * self.columns < WORTH_THREADS {
            product.values.chunks_mut(cells).enumerate().for_each(band);
        } else {
            product.values.par_chunks_mut(cells).enumerate().for_each(band);
        }
        product
    }

    /// The plain product, which is quick where `other` has a few long rows.
    pub(crate) fn times(&self, other: &Self) -> Self {
        let mut product = Self::zeros(self.rows, other.columns);
        for row in 0..self.rows {
            add_combination(other.vectors(), self.row(row), product.row_mut(row));
        }
        product
    }

    pub(crate) fn vectors(&self) -> Vectors<'_> {
        Vectors { values: &self.values, count: self.rows, len: self.columns, stride: self.columns }
    }

    pub(crate) fn scale(&mut self, factor: f64) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }

    /// Sets a cell and its mirror image.
    pub(crate) fn set_both(&mut self, i: usize, j: usize, value: f64) {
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
