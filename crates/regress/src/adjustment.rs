//! [Adjusted intervals](stat_math::adjusted) for coefficients and predictions.
//!
//! CR2 would need a decomposition for each cluster, so a cluster's residuals are split instead.
//! Their mean is divided by √(1 − λ), where λ is the leverage of that mean, and the rest by
//! √(1 − p′), where p′ is the cluster's share of the estimate's information that lies within it.
//! For single rows that is HC2, and for predictors that are constant within clusters it is CR2.
//! With p a unit's whole share, Bell and McCaffrey's degrees of freedom are close to 1/Σp² − 1.

use std::borrow::Cow;

use stat_math::adjusted::{Shape, with_floor};
use stat_types::{Adjustment, Cancelled, Groups, Progress};

use crate::cluster_totals::{for_level_totals, write_dense_totals};
use crate::columns::{Columns, Factor};
use crate::kernels::per_row;
use crate::partial_leverage::{ClusterMean, Units};
use crate::solution::FULL_LEVERAGE;
use crate::{Family, Matrix, Solution};

/// What a fit's adjustments rest on, besides its solution.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Adjuster<'a> {
    pub clusters: Option<&'a Groups>,
    /// The number of rows or clusters that have weight.
    pub units: usize,
    pub dispersion: f64,
}

impl Adjuster<'_> {
    /// The adjustment of each combination ℓ of the coefficients, from the rows ℓᵀ(XᵀWX)⁻¹ in the
    /// basis and the `unscaled` variances ℓᵀ(XᵀWX)⁻¹ℓ.
    pub fn adjustments(
        &self,
        solution: &Solution,
        combinations: &Matrix,
        unscaled: &[f64],
        progress: &Progress,
    ) -> Result<Vec<Adjustment>, Cancelled> {
        // In units of the residuals' spread, no power of a score overflows.
        let unit = self.dispersion.sqrt();
        let mut scores = solution.weighted(solution.residuals().iter().map(|e| e / unit).collect());
        let weights = working_weights(solution);
        let mut means = Vec::new();
        if let Some(clusters) = self.clusters {
            means = cluster_means(solution, clusters, &weights, &scores, progress)?;
        } else {
            let leverages = solution.try_leverages(progress)?;
            scores.iter_mut().zip(leverages).for_each(|(score, h)| *score *= hc2_factor(h));
        }
        let units =
            Units { scores: &scores, weights: &weights, clusters: self.clusters, means: &means };
        let columns = &solution.optimum.basis.columns;
        let adjust = |([squares, cubes, fourths, shares], unscaled): ([f64; 4], &f64)| {
            let shape = Shape::from_powers([squares, cubes, fourths], self.units);
            // The scale of log odds has already allowed for skewness.
            let is_symmetric = solution.problem.family == Family::Binomial;
            let adjustment = Adjustment {
                std_error: (squares * unscaled).sqrt(),
                df: shape.df.min(1.0 / shares - 1.0),
                skewness: if is_symmetric { 0.0 } else { shape.skewness },
            };
            with_floor(adjustment, *unscaled).times(unit)
        };
        let sums = units.sums(columns, combinations, unscaled, progress)?;
        Ok(sums.into_iter().zip(unscaled).map(adjust).collect())
    }
}

/// What a residual of this leverage is multiplied by. One that is fitted exactly is only rounding.
fn hc2_factor(leverage: f64) -> f64 {
    if leverage < FULL_LEVERAGE { (1.0 - leverage).sqrt().recip() } else { 0.0 }
}

pub(crate) fn working_weights(solution: &Solution) -> Vec<f64> {
    let (problem, linear) = (solution.problem, solution.linear_predictor());
    per_row(
        linear.len(),
        || (),
        |(), rows, out| {
            rows.zip(out).for_each(|(row, out)| *out = problem.working_weight(row, linear[row]));
        },
    )
}

fn cluster_means(
    solution: &Solution,
    clusters: &Groups,
    weights: &[f64],
    scores: &[f64],
    progress: &Progress,
) -> Result<Vec<ClusterMean>, Cancelled> {
    let mut sums = vec![[0.0; 2]; clusters.count()];
    for ((&cluster, weight), score) in clusters.codes().iter().zip(weights).zip(scores) {
        let [weights, scores] = &mut sums[cluster as usize];
        (*weights, *scores) = (*weights + weight, *scores + score);
    }
    let mean = |(&[weight, score], form): (&[f64; 2], f64)| {
        let per_weight = if weight > 0.0 { weight.recip() } else { 0.0 };
        ClusterMean {
            residual: score * per_weight,
            hc2_factor: hc2_factor(form * per_weight),
            per_weight,
        }
    };
    Ok(sums.iter().zip(total_forms(solution, clusters, weights, progress)?).map(mean).collect())
}

/// mᵀ(XᵀWX)⁻¹m for each cluster, where m sums weight · x over its rows.
fn total_forms(
    solution: &Solution,
    clusters: &Groups,
    weights: &[f64],
    progress: &Progress,
) -> Result<Vec<f64>, Cancelled> {
    let (columns, inverse) = (&solution.optimum.basis.columns, solution.inverse());
    let mut totals = Matrix::zeros(columns.dense.len(), clusters.count());
    write_dense_totals(columns, weights, clusters, &mut totals);
    let dense: Vec<(usize, &[f64])> = (columns.dense.iter().enumerate())
        .filter_map(|(k, dense)| Some((dense.index?, totals.row(k))))
        .collect();

    let mut by_cluster = Columns::new(clusters.count(), columns.count, false);
    dense.iter().for_each(|&(index, totals)| by_cluster.push_numbers(index, Cow::Borrowed(totals)));
    let mut forms = by_cluster.quadratic_forms(inverse, progress)?;
    let factors: Vec<&Factor> = columns.wide.iter().collect();
    if !factors.is_empty() {
        for_level_totals(&factors, weights, clusters, columns.count, |cluster, levels| {
            for &(i, total) in levels {
                let row = inverse.row(i);
                let with_dense: f64 = dense.iter().map(|(j, all)| row[*j] * all[cluster]).sum();
                let with_levels: f64 = levels.iter().map(|&(j, other)| row[j] * other).sum();
                forms[cluster] += total * (2.0 * with_dense + with_levels);
            }
        });
    }
    Ok(forms)
}
