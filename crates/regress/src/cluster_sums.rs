//! What resampling whole clusters needs of the rows, from one pass over them.

use std::ops::Range;

use stat_math::blocks::{add, reduce};
use stat_math::linalg::SymmetricEigen;
use stat_math::parallel::Job;
use stat_math::vector::{add_scaled, dot};
use stat_types::{Groups, Progress, check_length};

use crate::cluster_leverage::corrected_scores;
use crate::columns::Panel;
use crate::kernels::{BLOCK, CHUNK, chunks_until};
use crate::sandwich::{matter, resting_on, with_weight};
use crate::solution::FULL_LEVERAGE;
use crate::{Error, Matrix, Solution};

/// Each cluster's score and cross-products, in coordinates in which the cross-products of the whole
/// sample are the identity. Adding some clusters' scores gives a step from the fit, and a
/// coefficient changes by the step times its row of `loadings`.
///
/// It takes memory in the number of clusters times the square of the number of coefficients.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ClusterSums {
    /// A row of ZᵀWe for each cluster that has weight.
    pub scores: Matrix,
    /// ZᵀWZ for each of them.
    pub cross_products: Vec<Matrix>,
    /// A row for each coefficient; zero for a collinear one.
    pub loadings: Matrix,
    /// Whether a coefficient rests on something that one cluster alone determines, so that no
    /// residual shows its error.
    pub rests_on_one: Vec<bool>,
}

impl Solution<'_> {
    /// The sums of each cluster, for least squares.
    ///
    /// # Errors
    /// Clusters of another length, fewer than two, or cancellation.
    pub fn cluster_sums(
        &self,
        clusters: &Groups,
        progress: &Progress,
    ) -> Result<ClusterSums, Error> {
        check_length("cluster codes", self.problem.y.len(), clusters.len())?;
        let has_weight = with_weight(self, clusters)?;
        let (size, tables) = (self.values().len(), self.tables(clusters, progress)?);
        let stride = stride(size);
        // The rows of L⁻¹, for XᵀWX = L Lᵀ.
        let whitening = self.optimum.curvature.whitening(progress)?.transposed();
        let loadings = self.optimum.basis.restore_rows(whitening.clone());
        let tables = tables.chunks(size * stride).zip(has_weight);
        let tables: Vec<&[f64]> = tables.filter_map(|(table, has)| has.then_some(table)).collect();
        let whiten = |cluster: usize| {
            let table = tables[cluster];
            let own = Matrix::from_fn(size, size, |i, j| table[i * stride + j]);
            let score: Vec<f64> = (0..size).map(|i| table[i * stride + size]).collect();
            let score: Vec<f64> = (0..size).map(|k| dot(whitening.row(k), &score)).collect();
            let own = whitening.times_transposed(&own).times_transposed(&whitening);
            let pinned = pinned(&own, &loadings)?;
            Ok::<_, Error>((score, own, pinned))
        };
        let all = Job::new(progress, tables.len() * size * size).try_map(tables.len(), whiten)?;
        let mut pinned = vec![0.0; size];
        all.iter().for_each(|(.., own)| add_scaled(1.0, own, &mut pinned));
        Ok(ClusterSums {
            scores: Matrix::from_fn(all.len(), size, |cluster, k| all[cluster].0[k]),
            cross_products: all.into_iter().map(|(_, own, _)| own).collect(),
            loadings,
            rests_on_one: matter(self, pinned.into_iter()),
        })
    }

    /// For each cluster and column x, the weighted sums of x times each column and the residual.
    fn tables(&self, clusters: &Groups, progress: &Progress) -> Result<Vec<f64>, Error> {
        let (columns, residuals) = (&self.optimum.basis.columns, self.residuals());
        let (size, stride) = (columns.count, stride(columns.count));
        let part = |rows: Range<usize>| {
            let mut tables = vec![0.0; clusters.count() * size * stride];
            let mut panel = Panel::new(columns.dense.len(), rows.len());
            let mut lines = vec![0.0; CHUNK.min(rows.len()) * stride];
            for rows in chunks_until(rows, progress) {
                let dense = panel.load(&columns.dense, rows.clone());
                lines.fill(0.0);
                for (k, column) in columns.dense.iter().enumerate() {
                    if let Some(index) = column.index {
                        let cells = lines.chunks_exact_mut(stride).zip(dense.get(k));
                        cells.for_each(|(line, &value)| line[index] = value);
                    }
                }
                for (line, row) in lines.chunks_exact_mut(stride).zip(rows.clone()) {
                    for factor in &columns.wide {
                        if let Some(index) = factor.index(row) {
                            line[index] = factor.value(row);
                        }
                    }
                    line[size] = residuals[row];
                }
                let weights = self.problem.weights.map(|weights| &weights[rows.clone()]);
                add_products(&lines, size, weights, &clusters.codes()[rows], &mut tables);
            }
            tables
        };
        // A block must be long enough to pay for its own copy of the sums.
        let block = (4 * BLOCK).max(16 * size * clusters.count());
        let tables = reduce(columns.rows, block, part, add);
        progress.check()?;
        Ok(tables)
    }

    /// How each coefficient changes when each cluster is left out in turn, or without `clusters`
    /// each row. It is `None` for a coefficient that the others cannot always determine.
    ///
    /// For least squares the change is −(XᵀWX − XᵍᵀWXᵍ)⁻¹XᵍᵀWeᵍ exactly, which needs no refit.
    ///
    /// # Errors
    /// Clusters of another length, or cancellation.
    pub fn changes_without_each(
        &self,
        clusters: Option<&Groups>,
        columns: Range<usize>,
        progress: &Progress,
    ) -> Result<Vec<Option<Vec<f64>>>, Error> {
        let units = clusters.cloned().unwrap_or_else(|| Groups::each_row(self.problem.y.len()));
        check_length("cluster codes", self.problem.y.len(), units.len())?;
        let (scores, unknown) = match clusters {
            Some(clusters) => {
                let corrected = corrected_scores(self, clusters, 1.0, progress)?;
                (corrected.scores, matter(self, corrected.pinned.into_iter()))
            }
            None => {
                let errors = self.leave_one_out();
                let exact: Vec<usize> =
                    (0..errors.len()).filter(|&i| errors[i].is_none()).collect();
                let errors = errors.into_iter().map(|error| error.unwrap_or(0.0)).collect();
                (self.weighted(errors), resting_on(self, &exact, progress)?)
            }
        };
        let changes = |column: usize| {
            self.values().get(column)?.filter(|_| !unknown[column])?;
            let mut changes = vec![0.0; units.count()];
            for ((a, score), &unit) in
                self.sensitivity(column).iter().zip(&scores).zip(units.codes())
            {
                changes[unit as usize] -= a * score;
            }
            Some(changes)
        };
        let job = Job::new(progress, columns.len() * units.len());
        Ok(job.map(columns.len(), |at| changes(columns.start + at))?)
    }
}

/// The length of a line of `size` columns and a residual, in whole vectors.
fn stride(size: usize) -> usize {
    (size + 1).next_multiple_of(8)
}

/// The part of each coefficient's unscaled variance that lies where a cluster has all the leverage.
fn pinned(cross_products: &Matrix, loadings: &Matrix) -> Result<Vec<f64>, Error> {
    let size = loadings.rows();
    let mut parts = vec![0.0; size];
    // No eigenvalue is larger than the root of the sum of the squared cells.
    if dot(cross_products.values(), cross_products.values()).sqrt() >= FULL_LEVERAGE {
        let eigen = SymmetricEigen::new(cross_products).ok_or(Error::NoEigenvalues)?;
        for k in (0..size).filter(|&k| eigen.values[k] >= FULL_LEVERAGE) {
            for (j, part) in parts.iter_mut().enumerate() {
                *part += dot(loadings.row(j), eigen.vectors.row(k)).powi(2);
            }
        }
    }
    Ok(parts)
}

stat_math::vectorised! {
    fn add_products(lines: &[f64], size: usize, weights: Option<&[f64]>, codes: &[u32], tables: &mut [f64]) {
        let (lines, tables) = (lines.as_chunks::<8>().0, tables.as_chunks_mut::<8>().0);
        let vectors = stride(size) / 8;
        for (row, (line, &code)) in lines.chunks_exact(vectors).zip(codes).enumerate() {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            let table = &mut tables[code as usize * size * vectors..][..size * vectors];
            for (i, &value) in line.as_flattened()[..size].iter().enumerate() {
                if value == 0.0 {
                    continue;
                }
                for k in 0..vectors {
                    let (sums, others) = (table[i * vectors + k], line[k]);
                    table[i * vectors + k] = std::array::from_fn(|l| sums[l] + weight * value * others[l]);
                }
            }
        }
    }
}
