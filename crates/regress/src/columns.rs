//! A model matrix that is never laid out whole: each pass reads it a chunk of rows at a time.

use std::borrow::Cow;
use std::ops::Range;

use stat_math::blocks::{add, reduce};
use stat_math::cache::prefetch_all;
use stat_math::linalg::{Vectors, add_combination};
use stat_math::vector::{add_scaled, dot};
use stat_types::{Cancelled, Progress};

use crate::Matrix;
use crate::kernels::{BLOCK, CHUNK, chunks, per_row, try_per_row};

/// A factor with up to this many columns is cheaper to spell out than to index by level.
const NARROW: usize = 8;

/// The columns of a model. One that is in neither list is zero.
#[derive(Debug, Clone)]
pub(crate) struct Columns<'a> {
    pub rows: usize,
    pub count: usize,
    /// The first is always a column of ones, which has an index only as the intercept.
    pub dense: Vec<Dense<'a>>,
    pub wide: Vec<Factor<'a>>,
}

/// A column with a value in every row.
#[derive(Debug, Clone)]
pub(crate) struct Dense<'a> {
    pub index: Option<usize>,
    pub source: Source<'a>,
}

#[derive(Debug, Clone)]
pub(crate) enum Source<'a> {
    Ones,
    Numbers { values: Cow<'a, [f64]>, centre: f64 },
    Level { codes: &'a [u32], level: u32, values: Option<&'a [f64]> },
}

/// Columns of which at most one is not zero in a row: that of the row's level.
#[derive(Debug, Clone)]
pub(crate) struct Factor<'a> {
    pub codes: &'a [u32],
    /// The column of each level.
    pub indices: Vec<Option<usize>>,
    /// What that column holds; 1 by default.
    pub values: Option<&'a [f64]>,
}

impl Dense<'_> {
    #[inline(always)]
    pub fn value(&self, row: usize) -> f64 {
        match self.source {
            Source::Ones => 1.0,
            Source::Numbers { ref values, centre } => values[row] - centre,
            Source::Level { codes, level, values } => {
                f64::from(codes[row] == level) * values.map_or(1.0, |values| values[row])
            }
        }
    }

    pub fn gather(&self, rows: &[u32], out: &mut [f64]) {
        out.iter_mut().zip(rows).for_each(|(out, &row)| *out = self.value(row as usize));
    }
}

impl Factor<'_> {
    #[inline(always)]
    pub fn value(&self, row: usize) -> f64 {
        self.values.map_or(1.0, |values| values[row])
    }

    #[inline(always)]
    pub fn index(&self, row: usize) -> Option<usize> {
        self.indices[self.codes[row] as usize]
    }

    /// The levels that have a column, each with its column.
    pub fn levels(&self) -> impl Iterator<Item = (usize, usize)> {
        self.indices.iter().enumerate().filter_map(|(level, index)| Some((level, (*index)?)))
    }
}

impl<'a> Columns<'a> {
    pub fn new(rows: usize, count: usize, intercept: bool) -> Self {
        let ones = Dense { index: intercept.then_some(0), source: Source::Ones };
        Self { rows, count, dense: vec![ones], wide: Vec::new() }
    }

    pub fn push_numbers(&mut self, index: usize, values: Cow<'a, [f64]>) {
        let source = Source::Numbers { values, centre: 0.0 };
        self.dense.push(Dense { index: Some(index), source });
    }

    pub fn push_factor(&mut self, factor: Factor<'a>) {
        if factor.levels().count() > NARROW {
            return self.wide.push(factor);
        }
        let Factor { codes, values, .. } = factor;
        self.dense.extend(factor.levels().map(|(level, index)| Dense {
            index: Some(index),
            source: Source::Level { codes, level: level as u32, values },
        }));
    }

    pub fn has_intercept(&self) -> bool {
        self.dense[0].index.is_some()
    }

    /// Makes a column zero.
    pub fn remove(&mut self, index: usize) {
        self.dense.retain(|dense| dense.index != Some(index));
        let slots = self.wide.iter_mut().flat_map(|factor| &mut factor.indices);
        slots.filter(|slot| **slot == Some(index)).for_each(|slot| *slot = None);
    }

    /// Σ coefficientⱼ·columnⱼ.
    pub fn times(&self, coefficients: &[f64]) -> Vec<f64> {
        let combination = Combination::new(self, coefficients);
        let dense = |scratch: &mut Vec<f64>, rows: Range<usize>, out: &mut [f64]| {
            add_dense(&self.dense, &combination.dense, rows.clone(), scratch, out);
            combination.add_wide(self, rows, out);
        };
        per_row(self.rows, || vec![0.0; CHUNK.min(self.rows)], dense)
    }

    /// Each column's product with `values`.
    pub fn transposed_times(&self, values: &[f64]) -> Vec<f64> {
        let part = |rows: Range<usize>| {
            let mut products = vec![0.0; self.count];
            let mut scratch = vec![0.0; CHUNK.min(rows.len())];
            for rows in chunks(rows) {
                let column = &mut scratch[..rows.len()];
                for dense in &self.dense {
                    if let Some(index) = dense.index {
                        read(&dense.source, rows.clone(), column);
                        products[index] += dot(column, &values[rows.clone()]);
                    }
                }
                for factor in &self.wide {
                    for row in rows.clone() {
                        if let Some(index) = factor.index(row) {
                            products[index] += factor.value(row) * values[row];
                        }
                    }
                }
            }
            products
        };
        reduce(self.rows, BLOCK, part, add)
    }

    /// Σ |coefficientⱼ·columnⱼ|.
    pub fn absolute_times(&self, coefficients: &[f64]) -> Vec<f64> {
        let Combination { dense, by_level } = Combination::new(self, coefficients);
        per_row(
            self.rows,
            || Panel::new(dense.len(), self.rows),
            |panel, rows, out| {
                let values = panel.load(&self.dense, rows.clone());
                for (k, factor) in dense.iter().enumerate() {
                    out.iter_mut()
                        .zip(values.get(k))
                        .for_each(|(out, x)| *out += (factor * x).abs());
                }
                for (factor, by_level) in self.wide.iter().zip(&by_level) {
                    for (row, out) in rows.clone().zip(&mut *out) {
                        *out += (by_level[factor.codes[row] as usize] * factor.value(row)).abs();
                    }
                }
            },
        )
    }

    /// xᵀ M x for each row x, where M is symmetric.
    pub fn quadratic_forms(
        &self,
        matrix: &Matrix,
        progress: &Progress,
    ) -> Result<Vec<f64>, Cancelled> {
        let size = self.dense.len();
        let cell = |i: Option<usize>, j: Option<usize>| i.zip(j).map_or(0.0, |at| matrix[at]);
        // Doubling one triangle spares the other.
        let triangle = Matrix::from_fn(size, size, |i, j| {
            cell(self.dense[i].index, self.dense[j].index) * if i == j { 1.0 } else { 2.0 }
        });
        let scratch = || (Panel::new(size, self.rows), vec![0.0; CHUNK.min(self.rows)]);
        try_per_row(self.rows, progress, scratch, |(panel, partial), rows, out| {
            let dense = panel.load(&self.dense, rows.clone());
            let partial = &mut partial[..rows.len()];
            for k in 0..size {
                partial.fill(0.0);
                add_combination(dense, &triangle.row(k)[..=k], partial);
                for ((out, a), b) in out.iter_mut().zip(&*partial).zip(dense.get(k)) {
                    *out += a * b;
                }
            }
            for (position, factor) in self.wide.iter().enumerate() {
                for (at, row) in rows.clone().enumerate() {
                    let own = factor.index(row);
                    let with_dense = (self.dense.iter().enumerate())
                        .map(|(k, column)| cell(own, column.index) * dense.get(k)[at]);
                    let with_wide = (self.wide[..position].iter())
                        .map(|other| cell(own, other.index(row)) * other.value(row));
                    let cross: f64 = with_dense.chain(with_wide).sum();
                    let value = factor.value(row);
                    out[at] += value * (2.0 * cross + value * cell(own, own));
                }
            }
        })
    }

    /// Hands `take` the index and value of each column that may not be zero in a row.
    #[inline]
    pub fn for_each_in_row(&self, row: usize, mut take: impl FnMut(usize, f64)) {
        for dense in &self.dense {
            let is_absent =
                matches!(dense.source, Source::Level { codes, level, .. } if codes[row] != level);
            if let Some(index) = dense.index.filter(|_| !is_absent) {
                take(index, dense.value(row));
            }
        }
        for factor in &self.wide {
            if let Some(index) = factor.index(row) {
                take(index, factor.value(row));
            }
        }
    }

    /// Some rows times a matrix that has a row for each column. Zeros cost nothing.
    pub fn rows_times(
        &self,
        rows: impl ExactSizeIterator<Item = usize>,
        matrix: &Matrix,
    ) -> Matrix {
        let mut product = Matrix::zeros(rows.len(), matrix.columns());
        for (at, row) in rows.enumerate() {
            let out = product.row_mut(at);
            self.for_each_in_row(row, |index, value| add_scaled(value, matrix.row(index), out));
        }
        product
    }

    /// Some rows in full, transposed: row j of the result is column j.
    pub fn spell_out(&self, rows: Range<usize>) -> Matrix {
        let mut out = Matrix::zeros(self.count, rows.len());
        for dense in &self.dense {
            if let Some(index) = dense.index {
                read(&dense.source, rows.clone(), out.row_mut(index));
            }
        }
        for factor in &self.wide {
            for (at, row) in rows.clone().enumerate() {
                if let Some(index) = factor.index(row) {
                    out[(index, at)] = factor.value(row);
                }
            }
        }
        out
    }
}

/// Coefficients laid out as the columns are.
pub(crate) struct Combination {
    pub dense: Vec<f64>,
    by_level: Vec<Vec<f64>>,
}

impl Combination {
    pub fn new(columns: &Columns, coefficients: &[f64]) -> Self {
        let of = |index: &Option<usize>| index.map_or(0.0, |index| coefficients[index]);
        Self {
            dense: columns.dense.iter().map(|dense| of(&dense.index)).collect(),
            by_level: columns
                .wide
                .iter()
                .map(|wide| wide.indices.iter().map(of).collect())
                .collect(),
        }
    }

    pub fn add_wide(&self, columns: &Columns, rows: Range<usize>, out: &mut [f64]) {
        for (factor, by_level) in columns.wide.iter().zip(&self.by_level) {
            for (row, out) in rows.clone().zip(&mut *out) {
                *out += by_level[factor.codes[row] as usize] * factor.value(row);
            }
        }
    }
}

/// Room for a chunk of some columns.
pub(crate) struct Panel {
    values: Vec<f64>,
    /// Where the first column starts, on a cache line so that no load straddles two.
    start: usize,
    stride: usize,
}

impl Panel {
    pub fn new(columns: usize, rows: usize) -> Self {
        // The extra line keeps the columns out of each other's cache sets.
        let stride = rows.min(CHUNK).next_multiple_of(8) + 8;
        let values = vec![0.0; columns * stride + 8];
        Self { start: values.as_ptr().align_offset(64).min(8), values, stride }
    }

    pub fn column_mut(&mut self, column: usize, len: usize) -> &mut [f64] {
        &mut self.values[self.start + column * self.stride..][..len]
    }

    pub fn vectors(&self, count: usize, len: usize) -> Vectors<'_> {
        Vectors::new(&self.values[self.start..], count, len, self.stride)
    }

    pub fn load(&mut self, dense: &[Dense], rows: Range<usize>) -> Vectors<'_> {
        for (column, dense) in dense.iter().enumerate() {
            read(&dense.source, rows.clone(), self.column_mut(column, rows.len()));
        }
        self.vectors(dense.len(), rows.len())
    }
}

stat_math::vectorised! {
    fn read(source: &Source, rows: Range<usize>, out: &mut [f64]) {
        match *source {
            Source::Ones => out.fill(1.0),
            Source::Numbers { ref values, centre } => {
                // A pass hops between many columns, which the processor follows badly.
                prefetch_all(&values[rows.end..values.len().min(rows.end + CHUNK)]);
                out.iter_mut().zip(&values[rows]).for_each(|(out, value)| *out = value - centre);
            }
            Source::Level { codes, level, values } => {
                for (out, &code) in out.iter_mut().zip(&codes[rows.clone()]) {
                    *out = if code == level { 1.0 } else { 0.0 };
                }
                if let Some(values) = values {
                    out.iter_mut().zip(&values[rows]).for_each(|(out, value)| *out *= value);
                }
            }
        }
    }

    fn add_dense(
        dense: &[Dense],
        factors: &[f64],
        rows: Range<usize>,
        scratch: &mut [f64],
        out: &mut [f64],
    ) {
        let scratch = &mut scratch[..rows.len()];
        for (dense, &factor) in dense.iter().zip(factors).filter(|(_, factor)| **factor != 0.0) {
            read(&dense.source, rows.clone(), scratch);
            add_scaled(factor, scratch, out);
        }
    }
}
