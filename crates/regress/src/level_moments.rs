//! The sums of [`partial_leverage`](crate::partial_leverage) for independent rows, where a model
//! has many levels and few other columns.
//!
//! Among rows of the same levels, a coefficient's aᵢ is d·xᵢ over the dense columns. Its powers are
//! then polynomials in x, so their sums follow from the rows' moments up to the fourth. That takes
//! one pass for all coefficients together.

use std::ops::Range;

use stat_math::blocks::add;
use stat_math::parallel::Job;
use stat_math::vector::add_scaled;
use stat_types::{Cancelled, Groups, Members, Progress, gather};

use crate::Matrix;
use crate::basis::{median_at, sample_rows};
use crate::cells::by_levels;
use crate::columns::{Columns, Dense};
use crate::kernels::{BLOCK, CHUNK, multiply};

pub(crate) struct LevelMoments<'a> {
    columns: &'a Columns<'a>,
    cells: Members,
    /// The pairs of dense columns, k ≥ l. Their products q make a² linear: a² = c·q.
    pairs: Vec<(usize, usize)>,
}

impl<'a> LevelMoments<'a> {
    /// `None` unless it takes less than forming the aᵢ of `count` coefficients in every row.
    pub fn new(columns: &'a Columns<'a>, count: usize) -> Option<Self> {
        columns.wide.first()?;
        let width = columns.dense.len();
        let pairs: Vec<_> = (0..width).flat_map(|k| (0..=k).map(move |l| (k, l))).collect();
        let (per_row, by_rows) = (2 * pairs.len() * pairs.len(), count * (width + 8));
        // Gathering a row costs some hundreds of multiplications, and so does starting a cell.
        let spare = by_rows.checked_sub(per_row + 500)? * columns.rows;
        let are_few = |cells: &Groups| cells.count() * (count + 100) * (per_row + 50) <= spare;
        let cells = by_levels(columns, Groups::single(columns.rows), are_few)?.members();
        Some(Self { columns, cells, pairs })
    }

    /// For each row of `bread` times its scale, the sums of part², part³, part⁴ and leverage².
    pub fn sums(
        &self,
        bread: &Matrix,
        scales: &[f64],
        scores: &[f64],
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Vec<[f64; 4]>, Cancelled> {
        let (count, rows) = (scales.len(), self.columns.rows);
        let by_column =
            Matrix::from_fn(self.columns.count, count, |k, j| scales[j] * bread[(j, k)]);
        let part = |cells: Range<usize>| {
            let mut totals = vec![0.0; 4 * count];
            for rows in cells.map(|cell| self.cells.of(cell)) {
                let centre = self.centre(rows, weights);
                let moments = self.moments(rows, &centre, scores, weights);
                self.add_cell(&moments, &self.slopes(rows[0], &centre, &by_column), &mut totals);
            }
            totals
        };
        let together = (BLOCK * self.cells.count()).div_ceil(rows);
        let totals = Job::new(progress, rows).reduce(self.cells.count(), together, part, add)?;
        Ok((0..count).map(|j| std::array::from_fn(|power| totals[power * count + j])).collect())
    }

    /// A typical value of each dense column in a cell, around which no power cancels another.
    fn centre(&self, rows: &[u32], weights: &[f64]) -> Vec<f64> {
        let sample = sample_rows(rows.len(), Some(&gather(weights, rows)));
        let sample: Vec<u32> = sample.into_iter().map(|at| rows[at]).collect();
        let all = Vec::from_iter(0..sample.len());
        let mut values = vec![0.0; sample.len()];
        let typical = |dense: &Dense| {
            dense.gather(&sample, &mut values);
            median_at(&values, &all)
        };
        std::iter::once(0.0).chain(self.columns.dense[1..].iter().map(typical)).collect()
    }

    /// Sums of q times each of: s², s³ by each x, s⁴ by each q, and W² by each q, for scores s.
    fn moments(&self, rows: &[u32], centre: &[f64], scores: &[f64], weights: &[f64]) -> Matrix {
        let (width, pairs) = (centre.len(), self.pairs.len());
        let mut moments = Matrix::zeros(1 + width + 2 * pairs, pairs);
        for rows in rows.chunks(CHUNK) {
            let mut x = Matrix::zeros(width, rows.len());
            for (k, dense) in self.columns.dense.iter().enumerate() {
                dense.gather(rows, x.row_mut(k));
                x.row_mut(k).iter_mut().for_each(|x| *x -= centre[k]);
            }
            let q = self.products(&x);
            let power = |values: &[f64], power: i32| -> Vec<f64> {
                rows.iter().map(|&row| values[row as usize].powi(power)).collect()
            };
            let mut factors = Matrix::zeros(moments.rows(), rows.len());
            let mut next = 0;
            for (by, vectors) in [
                (power(scores, 2), (0..1).map(|k| x.row(k)).collect::<Vec<_>>()),
                (power(scores, 3), (0..width).map(|k| x.row(k)).collect()),
                (power(scores, 4), (0..pairs).map(|k| q.row(k)).collect()),
                (power(weights, 2), (0..pairs).map(|k| q.row(k)).collect()),
            ] {
                for vector in vectors {
                    multiply(&by, vector, factors.row_mut(next));
                    next += 1;
                }
            }
            add_scaled(1.0, factors.times_transposed(&q).values(), moments.values_mut());
        }
        moments
    }

    /// Each coefficient's d in the cell of this row, whose levels and centre add to the ones.
    fn slopes(&self, row: u32, centre: &[f64], by_column: &Matrix) -> Matrix {
        let mut slopes = Matrix::zeros(centre.len(), by_column.columns());
        for (k, dense) in self.columns.dense.iter().enumerate() {
            if let Some(index) = dense.index {
                slopes.row_mut(k).copy_from_slice(by_column.row(index));
                add_scaled(centre[k], by_column.row(index), slopes.row_mut(0));
            }
        }
        for index in self.columns.wide.iter().filter_map(|factor| factor.index(row as usize)) {
            add_scaled(1.0, by_column.row(index), slopes.row_mut(0));
        }
        slopes
    }

    fn add_cell(&self, moments: &Matrix, slopes: &Matrix, totals: &mut [f64]) {
        let mut c = self.products(slopes);
        for (at, _) in self.pairs.iter().enumerate().filter(|(_, (k, l))| k != l) {
            c.row_mut(at).iter_mut().for_each(|value| *value *= 2.0);
        }
        let ones = Matrix::from_fn(1, slopes.columns(), |_, _| 1.0);
        let halves = moments.times(&c);
        let mut halves = halves.values().chunks(slopes.columns());
        for (totals, factors) in totals.chunks_mut(slopes.columns()).zip([&ones, slopes, &c, &c]) {
            for (factors, halves) in factors.values().chunks(totals.len()).zip(&mut halves) {
                for ((total, factor), half) in totals.iter_mut().zip(factors).zip(halves) {
                    *total += factor * half;
                }
            }
        }
    }

    /// The product of each pair of rows.
    fn products(&self, matrix: &Matrix) -> Matrix {
        let mut products = Matrix::zeros(self.pairs.len(), matrix.columns());
        for (at, &(k, l)) in self.pairs.iter().enumerate() {
            multiply(matrix.row(k), matrix.row(l), products.row_mut(at));
        }
        products
    }
}
