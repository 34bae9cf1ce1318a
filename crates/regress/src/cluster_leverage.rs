//! HC2 and HC3 for clusters (Bell and McCaffrey, 2002): a cluster's residuals are too small by
//! its block H of the hat matrix, so they are multiplied by (I − H)^(−1/2) or (I − H)^(−1).

use stat_math::linalg::SymmetricEigen;
use stat_math::parallel::Job;
use stat_math::vector::{add_scaled, dot};
use stat_types::{Groups, Progress};

use crate::kernels::{BLOCK, CHUNK};
use crate::solution::FULL_LEVERAGE;
use crate::{Error, Matrix, Solution};

/// Scores with their clusters' leverage undone.
pub(crate) struct Corrected {
    pub scores: Vec<f64>,
    /// For each coefficient, the part of its unscaled variance that lies in directions which one
    /// cluster alone determines, and of which the residuals therefore say nothing.
    pub pinned: Vec<f64>,
}

/// Multiplies each cluster's residuals by (I − H)^(−`power`).
pub(crate) fn corrected_scores(
    solution: &Solution,
    clusters: &Groups,
    power: f64,
    progress: &Progress,
) -> Result<Corrected, Error> {
    let members = clusters.members();
    let size = solution.values().len();
    let context = Context {
        whitening: solution.optimum.curvature.whitening(progress)?,
        linear: solution.linear_predictor(),
        residuals: solution.residuals(),
        solution,
        power,
        progress,
    };
    let part = |range: std::ops::Range<usize>| {
        let mut pinned = vec![0.0; size];
        let mut scores = Vec::new();
        for cluster in range {
            scores.extend(context.correct(members.of(cluster), &mut pinned)?);
        }
        Ok::<_, Error>(Corrected { scores, pinned })
    };
    let together = (BLOCK / 4 * clusters.count()).div_ceil(clusters.len());
    let in_cluster_order = Job::new(progress, clusters.len()).reduce(
        clusters.count(),
        together,
        part,
        |left, right| {
            let (mut left, right) = (left?, right?);
            left.scores.extend(right.scores);
            add_scaled(1.0, &right.pinned, &mut left.pinned);
            Ok(left)
        },
    )??;
    let mut scores = vec![0.0; clusters.len()];
    members
        .rows()
        .iter()
        .zip(in_cluster_order.scores)
        .for_each(|(&row, score)| scores[row as usize] = score);
    Ok(Corrected { scores, pinned: in_cluster_order.pinned })
}

struct Context<'a> {
    solution: &'a Solution<'a>,
    /// L⁻ᵀ for XᵀWX = L Lᵀ, so that H = Z Zᵀ with Z = W^(1/2) X L⁻ᵀ.
    whitening: Matrix,
    linear: &'a [f64],
    residuals: &'a [f64],
    power: f64,
    progress: &'a Progress,
}

impl Context<'_> {
    fn correct(&self, rows: &[u32], pinned: &mut [f64]) -> Result<Vec<f64>, Error> {
        let (problem, size) = (&self.solution.problem, pinned.len());
        let score = |&row: &u32| match problem.weight(row as usize) {
            0.0 => 0.0,
            weight => weight * self.residuals[row as usize],
        };
        let mut scores: Vec<f64> = rows.iter().map(score).collect();
        let mut total = vec![0.0; size];
        let mut products = Matrix::zeros(if rows.len() > size { size } else { 0 }, size);
        // ZᵀZ has the eigenvalues of H, and is the smaller of the two in a long cluster.
        let chunk = if rows.len() > size { CHUNK } else { rows.len().max(1) };
        let mut z = Matrix::zeros(0, size);
        for (rows, scores) in rows.chunks(chunk).zip(scores.chunks(chunk)) {
            self.progress.check()?;
            z = self.whitened(rows);
            for (at, (&row, &score)) in rows.iter().zip(scores).enumerate() {
                add_scaled(score, z.row(at), &mut total);
                let root = self.weight(row).sqrt();
                z.row_mut(at).iter_mut().for_each(|value| *value *= root);
            }
            if products.rows() > 0 {
                let columns = z.transposed();
                add_scaled(1.0, columns.times_transposed(&columns).values(), products.values_mut());
            }
        }
        let eigen = if rows.len() > size {
            SymmetricEigen::new(&products)
        } else {
            SymmetricEigen::of_cross_products(&z)
        };
        let SymmetricEigen { values: leverages, vectors: directions, .. } =
            eigen.ok_or(Error::NoEigenvalues)?;

        let mut shift = vec![0.0; size];
        for (k, &h) in leverages.iter().enumerate().filter(|(_, h)| **h > 1e-14) {
            let direction = directions.row(k);
            if h < FULL_LEVERAGE {
                let gain = (-self.power * (-h).ln_1p()).exp_m1() / h;
                add_scaled(gain * dot(direction, &total), direction, &mut shift);
            } else {
                let mut coefficients = self.unwhitened(direction);
                self.solution.optimum.basis.restore(&mut coefficients);
                pinned.iter_mut().zip(coefficients).for_each(|(sum, part)| *sum += part * part);
            }
        }
        let shift = self.unwhitened(&shift);
        for (&row, score) in rows.iter().zip(&mut scores) {
            let mut change = 0.0;
            self.solution
                .optimum
                .basis
                .columns
                .for_each_in_row(row as usize, |j, x| change += x * shift[j]);
            *score += self.weight(row) * change;
        }
        Ok(scores)
    }

    fn weight(&self, row: u32) -> f64 {
        self.solution.problem.working_weight(row as usize, self.linear[row as usize])
    }

    /// X L⁻ᵀ for some rows.
    fn whitened(&self, rows: &[u32]) -> Matrix {
        let columns = &self.solution.optimum.basis.columns;
        columns.rows_times(rows.iter().map(|&row| row as usize), &self.whitening)
    }

    /// L⁻ᵀ times a vector.
    fn unwhitened(&self, vector: &[f64]) -> Vec<f64> {
        (0..vector.len()).map(|j| dot(self.whitening.row(j), vector)).collect()
    }
}
