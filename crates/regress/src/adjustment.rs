//! [Adjusted intervals](stat_math::adjusted) for coefficients and predictions.
//!
//! CR2 would need a decomposition for each cluster, so a cluster's residuals are split instead.
//! Their mean is divided by √(1 − λ), where λ is the leverage of that mean, and the rest by
//! √(1 − p′), where p′ is the cluster's share of the estimate's information that lies within it.
//! For single rows that is HC2, and for predictors that are constant within clusters it is CR2.
//! With p a unit's whole share, Bell and McCaffrey's degrees of freedom are close to 1/Σp² − 1.
//! Absorbed effects add their own leverage to that of a row or of a cluster's mean.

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
#[derive(Debug, Clone)]
pub(crate) struct Adjuster<'a> {
    /// Each grouping of the rows; none if they are independent.
    pub clusters: &'a [Groups],
    /// The number of clusters that have weight, in each.
    pub counts: Vec<usize>,
    /// What crossed clusters count twice in the coefficients' covariance.
    pub overlap: Option<Matrix>,
    pub dispersion: f64,
}

impl Adjuster<'_> {
    /// The adjustment of each combination ℓ of the coefficients, from the rows ℓᵀ(XᵀWX)⁻¹ in the
    /// basis. `forms` gives ℓᵀMℓ of a matrix M for each.
    ///
    /// Crossed clusters add their variances less the overlap, but never get less than one of them
    /// alone, and take the fewest degrees of freedom that any has.
    pub fn adjustments(
        &self,
        solution: &Solution,
        combinations: &Matrix,
        forms: impl Fn(&Matrix) -> Result<Vec<f64>, Cancelled>,
        progress: &Progress,
    ) -> Result<Vec<Adjustment>, Cancelled> {
        let unscaled = forms(&solution.unscaled_covariance())?;
        let by = |grouping| self.by_units(solution, grouping, combinations, &unscaled, progress);
        let Some(overlap) = &self.overlap else { return by(0) };
        let each = (0..self.clusters.len()).map(by).collect::<Result<Vec<_>, _>>()?;
        let crossed = |(at, overlap): (usize, f64)| {
            let (mut largest, mut variance, mut df) = (each[0][at], -overlap, f64::INFINITY);
            for own in each.iter().map(|all| all[at]) {
                variance += own.std_error * own.std_error;
                df = df.min(own.df);
                if own.std_error > largest.std_error {
                    largest = own;
                }
            }
            Adjustment { std_error: variance.sqrt().max(largest.std_error), df, ..largest }
        };
        Ok(forms(overlap)?.into_iter().enumerate().map(crossed).collect())
    }

    /// By the clusters of one grouping, or by rows if there is none.
    fn by_units(
        &self,
        solution: &Solution,
        grouping: usize,
        combinations: &Matrix,
        unscaled: &[f64],
        progress: &Progress,
    ) -> Result<Vec<Adjustment>, Cancelled> {
        let clusters = self.clusters.get(grouping);
        let count = self.counts.get(grouping).copied().unwrap_or(solution.n());
        let effects = solution.problem.absorbed.map(|absorbed| &absorbed.effects);
        // Effects that reach across clusters take their share of the residuals within each.
        let inflation = effects.zip(clusters).map_or(1.0, |(effects, clusters)| {
            let spare = (solution.n() - solution.rank()) as f64;
            (spare / (spare - effects.crossing(clusters) as f64).max(1.0)).sqrt()
        });
        // In units of the residuals' spread, no power of a score overflows.
        let unit = self.dispersion.sqrt();
        let (residuals, scale) = (solution.residuals(), inflation / unit);
        let mut scores = solution.weighted(per_row(
            residuals.len(),
            || (),
            |(), rows, out| {
                out.iter_mut().zip(&residuals[rows]).for_each(|(out, e)| *out = e * scale);
            },
        ));
        let weights = working_weights(solution);
        let of_effects = |units: usize| match effects {
            Some(effects) => effects.leverages(clusters, &weights),
            None => vec![0.0; units],
        };
        let mut means = Vec::new();
        match clusters {
            Some(clusters) if effects.is_some_and(|effects| effects.spans(clusters)) => {
                means.resize_with(clusters.count(), ClusterMean::default);
            }
            Some(clusters) => {
                let leverages = of_effects(clusters.count());
                means = cluster_means(solution, clusters, &weights, &scores, leverages, progress)?;
                means.iter_mut().for_each(|mean| mean.hc2_factor /= inflation);
            }
            None => {
                let leverages = solution.try_leverages(progress)?;
                let leverages = leverages.into_iter().zip(of_effects(scores.len()));
                for (score, (own, of_effects)) in scores.iter_mut().zip(leverages) {
                    *score *= hc2_factor(own + of_effects);
                }
            }
        }
        let units = Units { scores: &scores, weights: &weights, clusters, means: &means };
        let columns = &solution.optimum.basis.columns;
        let adjust = |([squares, cubes, fourths, shares], unscaled): ([f64; 4], &f64)| {
            let shape = Shape::from_powers([squares, cubes, fourths], count);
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
    absorbed_leverages: Vec<f64>,
    progress: &Progress,
) -> Result<Vec<ClusterMean>, Cancelled> {
    let mut sums = vec![[0.0; 2]; clusters.count()];
    for ((&cluster, weight), score) in clusters.codes().iter().zip(weights).zip(scores) {
        let [weights, scores] = &mut sums[cluster as usize];
        (*weights, *scores) = (*weights + weight, *scores + score);
    }
    let mean = |((&[weight, score], form), absorbed): ((&[f64; 2], f64), f64)| {
        let per_weight = if weight > 0.0 { weight.recip() } else { 0.0 };
        ClusterMean {
            residual: score * per_weight,
            hc2_factor: hc2_factor(form * per_weight + absorbed),
            per_weight,
        }
    };
    let forms = total_forms(solution, clusters, weights, progress)?;
    Ok(sums.iter().zip(forms).zip(absorbed_leverages).map(mean).collect())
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
