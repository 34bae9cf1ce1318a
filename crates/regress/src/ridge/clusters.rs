//! Leaving out a cluster at a time, without fitting again.

use stat_math::parallel::Job;
use stat_math::vector::dot;
use stat_types::{Members, check_length};

use super::RidgePath;
use crate::{Error, Matrix};

const MOST_LEVERAGE: f64 = 0.5;
/// What is left of an error after so many rounds is under 1e-15 of it.
const MOST_ITERATIONS: usize = 50;
const SETTLED: f64 = 1e-10;

impl RidgePath<'_> {
    /// At each penalty, each row's error when the model is fitted without its cluster: (I − H)⁻¹e,
    /// for the cluster's block H of the hat matrix. It is NaN in a cluster whose leverage is over
    /// a half. The predictors keep the scaling of the whole data.
    ///
    /// # Errors
    /// A penalty that is negative or not finite, or clusters of other rows.
    pub fn leave_clusters_out(
        &self,
        penalties: &[f64],
        clusters: &Members,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let (rows, size) = (self.problem.y.len(), self.products.len());
        check_length("rows of clusters", rows, clusters.rows().len())?;
        // The mean is one more component, which is never shrunk.
        let of_mean = f64::from(self.problem.x.has_intercept()) / self.rows as f64;
        let mut shrinkages = Matrix::zeros(penalties.len(), size + 1);
        for (at, &penalty) in penalties.iter().enumerate() {
            shrinkages
                .row_mut(at)
                .copy_from_slice(&[self.shrinkage(penalty)?, vec![of_mean]].concat());
        }
        let cell = |j, k| if k < size { self.components[(k, j)] } else { 0.0 };
        let loadings = Matrix::from_fn(self.components.columns(), size + 1, cell);
        let of_cluster =
            |cluster| self.errors_without(clusters.of(cluster), &loadings, &shrinkages);

        let mut errors = vec![vec![0.0; rows]; penalties.len()];
        let mut members = clusters.iter();
        let keep = |own: Matrix| {
            let rows = members.next().unwrap_or_default();
            for (at, errors) in errors.iter_mut().enumerate() {
                rows.iter()
                    .zip(own.row(at))
                    .for_each(|(&row, &error)| errors[row as usize] = error);
            }
        };
        let job = Job::new(&self.progress, rows * penalties.len());
        job.stream(clusters.count(), || (), |(), cluster| of_cluster(cluster), keep)?;
        Ok(errors)
    }

    /// The errors of some rows, by penalty and row.
    fn errors_without(&self, rows: &[u32], loadings: &Matrix, shrinkages: &Matrix) -> Matrix {
        let rows = || rows.iter().map(|&row| row as usize);
        let mut scores = self.basis.columns.rows_times(rows(), loadings);
        let size = self.products.len();
        (0..scores.rows()).for_each(|at| scores[(at, size)] = 1.0);
        let (weights, y): (Vec<f64>, Vec<f64>) =
            rows().map(|row| (self.weight(row), self.problem.y[row] - self.mean_response)).unzip();
        let weighted = Matrix::from_fn(size + 1, y.len(), |k, at| weights[at] * scores[(at, k)]);
        let squares: Vec<f64> = (0..=size)
            .map(|k| weighted.row(k).iter().enumerate().map(|(at, z)| z * scores[(at, k)]).sum())
            .collect();
        let is_small = |at: usize| dot(shrinkages.row(at), &squares) <= MOST_LEVERAGE;
        let small: Vec<bool> = (0..shrinkages.rows()).map(is_small).collect();

        // Each round fits all rows again, with the cluster's responses at their last predictions.
        let mut errors = Matrix::zeros(shrinkages.rows(), y.len());
        for _ in 0..MOST_ITERATIONS {
            let mut slopes = errors.times_transposed(&weighted);
            for at in 0..slopes.rows() {
                let products = self.products.iter().chain(&[0.0]).zip(shrinkages.row(at));
                for (slope, (product, shrinkage)) in slopes.row_mut(at).iter_mut().zip(products) {
                    *slope = shrinkage * (product - *slope);
                }
            }
            let fitted = slopes.times_transposed(&scores);
            let (mut change, mut largest) = (0.0_f64, 0.0_f64);
            for at in (0..errors.rows()).filter(|&at| small[at]) {
                for ((error, y), fitted) in
                    errors.row_mut(at).iter_mut().zip(&y).zip(fitted.row(at))
                {
                    change = change.max((y - fitted - *error).abs());
                    *error = y - fitted;
                    largest = largest.max(error.abs());
                }
            }
            if change <= SETTLED * largest {
                break;
            }
        }
        (0..errors.rows())
            .filter(|&at| !small[at])
            .for_each(|at| errors.row_mut(at).fill(f64::NAN));
        errors
    }
}
