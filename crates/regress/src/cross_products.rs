//! The pass over the data that every fit is made of: XᵀWX and Xᵀs together.

use std::ops::Range;

use stat_math::blocks::add;
use stat_math::linalg::{Products, Vectors, add_combination, add_products};
use stat_math::parallel::Job;
use stat_types::{Cancelled, Progress};

use crate::Matrix;
use crate::columns::{Columns, Combination, Factor, Panel};
use crate::kernels::{BLOCK, CHUNK, chunks_until, multiply, scatter};

pub(crate) struct CrossProducts {
    /// XᵀWX.
    pub gram: Matrix,
    /// Xᵀs.
    pub gradient: Vec<f64>,
    /// The sum of what the chunks returned.
    pub loss: f64,
    /// The sum of W.
    pub weight: f64,
}

/// A chunk of rows whose weights W and scores s are to be written.
pub(crate) struct Chunk<'a> {
    pub rows: Range<usize>,
    /// X times the coefficients.
    pub linear: &'a mut [f64],
    pub weights: &'a mut [f64],
    pub scores: &'a mut [f64],
}

/// Sums over the rows, with the weights and scores that `weigh` gives them.
pub(crate) fn cross_products(
    columns: &Columns,
    coefficients: &[f64],
    progress: &Progress,
    weigh: impl Fn(Chunk) -> f64 + Sync,
) -> Result<CrossProducts, Cancelled> {
    let combination = Combination::new(columns, coefficients);
    let width = columns.dense.len();
    let in_use = combination.dense.iter().rposition(|&factor| factor != 0.0).map_or(0, |k| k + 1);
    let part = |rows: Range<usize>| {
        let mut sums = Sums::new(columns);
        let (mut plain, mut weighted) =
            (Panel::new(width, rows.len()), Panel::new(width + 1, rows.len()));
        let mut scratch = Matrix::zeros(2, CHUNK.min(rows.len()));
        for rows in chunks_until(rows, progress) {
            let len = rows.len();
            let dense = plain.load(&columns.dense, rows.clone());
            let (linear, weights) = scratch.values_mut()[..2 * len].split_at_mut(len);
            linear.fill(0.0);
            add_combination(dense, &combination.dense[..in_use], linear);
            combination.add_wide(columns, rows.clone(), linear);
            let scores = weighted.column_mut(width, len);
            sums.loss += weigh(Chunk { rows: rows.clone(), linear, weights, scores });
            for k in 0..width {
                multiply(dense.get(k), weights, weighted.column_mut(k, len));
            }
            sums.add_chunk(columns, rows, dense, weighted.vectors(width + 1, len));
        }
        sums
    };
    // A block must be long enough to pay for its own copy of the sums.
    let block = BLOCK.max((columns.count * columns.count / 16).next_multiple_of(CHUNK));
    let sums = Job::new(progress, columns.rows).reduce(columns.rows, block, part, Sums::merge)?;
    progress.check().map(|()| sums.assemble(columns))
}

/// XᵀWX alone.
pub(crate) fn gram(
    columns: &Columns,
    weights: &[f64],
    progress: &Progress,
) -> Result<Matrix, Cancelled> {
    let copy = |chunk: Chunk| {
        chunk.weights.copy_from_slice(&weights[chunk.rows]);
        0.0
    };
    Ok(cross_products(columns, &vec![0.0; columns.count], progress, copy)?.gram)
}

struct Sums {
    loss: f64,
    /// The weighted dense columns and then the scores, by the plain dense columns.
    dense: Vec<f64>,
    wide: Vec<FactorSums>,
}

struct FactorSums {
    /// For each four of the weighted dense columns and the scores, their totals by level.
    with_dense: Vec<f64>,
    squares: Vec<f64>,
    /// For each earlier factor, a table of this one's levels by its levels.
    with_earlier: Vec<Vec<f64>>,
}

impl Sums {
    fn new(columns: &Columns) -> Self {
        let width = columns.dense.len();
        let of_factor = |(position, factor): (usize, &Factor)| {
            let levels = factor.indices.len();
            let table = |other: &Factor| vec![0.0; levels * other.indices.len()];
            FactorSums {
                with_dense: vec![0.0; levels * (width + 1).next_multiple_of(4)],
                squares: vec![0.0; levels],
                with_earlier: columns.wide[..position].iter().map(table).collect(),
            }
        };
        let wide = columns.wide.iter().enumerate().map(of_factor).collect();
        Self { loss: 0.0, dense: vec![0.0; (width + 1) * width], wide }
    }

    fn add_chunk(
        &mut self,
        columns: &Columns,
        rows: Range<usize>,
        plain: Vectors,
        weighted: Vectors,
    ) {
        add_products(weighted, plain, Products::Lower, &mut self.dense);
        let weights = weighted.get(0);
        for (factor, sums) in columns.wide.iter().zip(&mut self.wide) {
            let codes = &factor.codes[rows.clone()];
            let values = factor.values.map(|values| &values[rows.clone()]);
            let tables = sums.with_dense.as_chunks_mut().0.chunks_mut(factor.indices.len());
            for (four, table) in tables.enumerate() {
                scatter(codes, values, weighted.four(4 * four), table);
            }
            for ((&code, value), weight) in
                codes.iter().zip(values.unwrap_or_default()).zip(weights)
            {
                sums.squares[code as usize] += weight * value * value;
            }
            for (other, table) in columns.wide.iter().zip(&mut sums.with_earlier) {
                let stride = other.indices.len();
                for ((row, &code), weight) in rows.clone().zip(codes).zip(weights) {
                    table[code as usize * stride + other.codes[row] as usize] +=
                        weight * factor.value(row) * other.value(row);
                }
            }
        }
    }

    fn merge(self, other: Self) -> Self {
        let wide = self.wide.into_iter().zip(other.wide).map(|(a, b)| FactorSums {
            with_dense: add(a.with_dense, b.with_dense),
            squares: add(a.squares, b.squares),
            with_earlier: a
                .with_earlier
                .into_iter()
                .zip(b.with_earlier)
                .map(|(a, b)| add(a, b))
                .collect(),
        });
        Self {
            loss: self.loss + other.loss,
            dense: add(self.dense, other.dense),
            wide: wide.collect(),
        }
    }

    fn assemble(self, columns: &Columns) -> CrossProducts {
        let width = columns.dense.len();
        let mut gram = Matrix::zeros(columns.count, columns.count);
        let mut gradient = vec![0.0; columns.count];
        let dense = || (0..width).filter_map(|k| Some((k, columns.dense[k].index?)));
        for (k, index) in dense() {
            gradient[index] = self.dense[width * width + k];
            for (l, other) in dense().take_while(|&(l, _)| l <= k) {
                gram.set_both(index, other, self.dense[k * width + l]);
            }
        }
        for (factor, sums) in columns.wide.iter().zip(&self.wide) {
            for (level, index) in factor.levels() {
                let with =
                    |k: usize| sums.with_dense[(k / 4 * factor.indices.len() + level) * 4 + k % 4];
                gradient[index] = with(width);
                gram[(index, index)] =
                    if factor.values.is_some() { sums.squares[level] } else { with(0) };
                dense().for_each(|(k, other)| gram.set_both(index, other, with(k)));
                for (other, table) in columns.wide.iter().zip(&sums.with_earlier) {
                    let row = &table[level * other.indices.len()..];
                    other
                        .levels()
                        .for_each(|(level, other)| gram.set_both(index, other, row[level]));
                }
            }
        }
        CrossProducts { gram, gradient, loss: self.loss, weight: self.dense[0] }
    }
}
