//! The default intervals: not HC1's where a few rows or clusters carry a coefficient.
//!
//! The fit leans towards such units, so their residuals are too small, and the variance that rests
//! on them has few degrees of freedom. Three steps mend that in time linear in the rows:
//!
//! 1. Each unit's mean residual is divided by √(1 − λ), where λ is the leverage of that mean. For
//!    single rows this is HC2.
//! 2. Its squared part in a coefficient is divided by 1 − p, where p is its partial leverage: its
//!    share of that coefficient's information. A factor (G − 1)/G undoes this for G equal shares.
//! 3. t has 1/Σp² − 1 degrees of freedom: the effective number of units, less one.
//!
//! Where the residuals are skewed, as those of incomes are, the interval also allows for the
//! skewness of the parts.

use std::borrow::Cow;
use std::ops::Range;

use stat_math::blocks::reduce;
use stat_math::inference::critical_value;
use stat_math::shape::{FEWEST_UNITS, FIT_LIMIT, Shape};
use stat_types::{Adjustment, Cancelled, Estimate, Groups, Level, Progress};

use crate::cluster_totals::{for_level_totals, write_dense_totals};
use crate::columns::{Columns, Factor};
use crate::kernels::{BLOCK, per_row};
use crate::partial_leverage::{Carried, Units};
use crate::solution::FULL_LEVERAGE;
use crate::{Covariance, Family, Matrix, Solution};

/// A 95% interval that would change by less than this factor is off by under half a point of
/// coverage, and stays as other programs give it.
const MATERIAL: f64 = 1.02;
/// Units with no more leverage than this cannot make a material difference to HC1.
const SLIGHT_LEVERAGE: f64 = 0.005;
/// With residuals less skewed than this, the skewness of the parts is mostly noise.
const SKEWED_RESIDUALS: f64 = 1.0;

/// What a fit reports, and so what its intervals would rest on.
pub(crate) struct Reported<'a> {
    pub estimates: &'a [Option<Estimate>],
    pub covariance: Covariance,
    /// With the number of them that have weight.
    pub clusters: Option<(&'a Groups, usize)>,
    pub dispersion: f64,
    /// Whether counts vary less than their classical variance assumes.
    pub is_underdispersed: bool,
}

impl Reported<'_> {
    /// The adjustment of each coefficient that needs one.
    pub fn adjustments(
        &self,
        solution: &Solution,
        progress: &Progress,
    ) -> Result<Vec<Option<Adjustment>>, Cancelled> {
        if !self.dispersion.is_normal() {
            return Ok(Vec::new());
        }
        // In units of the residuals' spread, no power of a score overflows.
        let unit = self.dispersion.sqrt();
        let mut scores = solution.weighted(solution.residuals().iter().map(|e| e / unit).collect());
        let weights = working_weights(solution);
        // The scale of log odds has already allowed for skewness.
        let is_skewed = solution.problem.family != Family::Binomial
            && skewness(&scores, &weights, solution.n()).abs() > SKEWED_RESIDUALS;

        let count = self.clusters.map_or(solution.n(), |(_, count)| count);
        // The leverages sum to the rank.
        let may_be_slight = self.covariance == Covariance::Hc1
            && !is_skewed
            && solution.rank() as f64 <= SLIGHT_LEVERAGE * count as f64;
        let leverages =
            (may_be_slight || self.clusters.is_none()).then(|| solution.try_leverages(progress));
        let leverages = leverages.transpose()?.unwrap_or_default();
        if may_be_slight && self.are_slight(&leverages) {
            return Ok(Vec::new());
        }
        let clusters = self.clusters.map(|(clusters, _)| clusters);
        let absorbed = match clusters {
            Some(clusters) => {
                correct_cluster_means(solution, clusters, &weights, &mut scores, progress)?
            }
            None => {
                scores.iter_mut().zip(leverages).for_each(|(score, h)| *score *= undoing(h));
                0
            }
        };
        // HC1 charges every coefficient to the residuals, but clusters' own effects cost nothing.
        let spare = (solution.n() - solution.rank()) as f64;
        let least = if self.is_underdispersed { 0.0 } else { spare / (spare + absorbed as f64) };

        let unscaled = solution.unscaled_covariance();
        let unscaled: Vec<f64> = (0..unscaled.rows()).map(|j| unscaled[(j, j)]).collect();
        let adjust = |(j, carried): (usize, Carried)| {
            let estimate = self.estimates[j]?;
            let mut variance = carried.variance * (1.0 - 1.0 / count as f64);
            if carried.effective_units < FEWEST_UNITS {
                variance = variance.max(unscaled[j]);
            }
            let std_error = (unit * variance.sqrt()).max(least.sqrt() * estimate.std_error()?);
            let shape = if is_skewed { carried.shape } else { Shape::NORMAL };
            if_material(estimate, std_error, carried.effective_units - 1.0, shape)
        };
        let units = Units { scores: &scores, weights: &weights, clusters, count };
        Ok(units
            .carried(solution, &unscaled, progress)?
            .into_iter()
            .enumerate()
            .map(adjust)
            .collect())
    }

    /// Whether every unit's leverage is slight. It bounds its partial ones, and that of its mean.
    fn are_slight(&self, leverages: &[f64]) -> bool {
        let are_slight = |all: &[f64]| all.iter().all(|&leverage| leverage <= SLIGHT_LEVERAGE);
        let Some((clusters, _)) = self.clusters else { return are_slight(leverages) };
        let mut sums = vec![0.0; clusters.count()];
        clusters.codes().iter().zip(leverages).for_each(|(&code, h)| sums[code as usize] += h);
        are_slight(&sums)
    }
}

/// The level is fixed, so that the choice of one changes no p-value.
fn if_material(estimate: Estimate, std_error: f64, df: f64, shape: Shape) -> Option<Adjustment> {
    let (own_error, own_df) = (estimate.std_error()?, estimate.df().unwrap_or(f64::INFINITY));
    let df = df.max(1.0).min(own_df);
    let margin = |std_error: f64, df: f64| std_error * critical_value(Level::default(), df);
    let change = margin(std_error, df) / margin(own_error, own_df);
    let adjustment = shape
        .adjustment(FIT_LIMIT, df)
        .or((change.max(1.0 / change) > MATERIAL).then_some(Adjustment::new(df)))?;
    Some(Adjustment { std_error: Some(std_error), ..adjustment })
}

/// The skewness of Pearson's residuals over the `rows` that have weight.
fn skewness(scores: &[f64], weights: &[f64], rows: usize) -> f64 {
    let part = |rows: Range<usize>| {
        let pairs = scores[rows.clone()].iter().zip(&weights[rows]);
        pairs.fold([0.0; 2], |[squares, cubes], (score, &weight)| {
            let residual = if weight > 0.0 { score / weight.sqrt() } else { 0.0 };
            [squares + residual * residual, cubes + residual * residual * residual]
        })
    };
    let [squares, cubes] = reduce(scores.len(), BLOCK, part, |a, b| [a[0] + b[0], a[1] + b[1]]);
    cubes / squares * (rows as f64 / squares).sqrt()
}

/// What a residual of this leverage is multiplied by. One that is fitted exactly is only rounding.
fn undoing(leverage: f64) -> f64 {
    if leverage < FULL_LEVERAGE { (1.0 - leverage).sqrt().recip() } else { 0.0 }
}

fn working_weights(solution: &Solution) -> Vec<f64> {
    let (problem, linear) = (solution.problem, solution.linear_predictor());
    per_row(
        linear.len(),
        || (),
        |(), rows, out| {
            rows.zip(out).for_each(|(row, out)| *out = problem.working_weight(row, linear[row]));
        },
    )
}

/// Undoes the leverage of each cluster's mean residual, and counts the clusters whose mean the
/// model fits exactly.
fn correct_cluster_means(
    solution: &Solution,
    clusters: &Groups,
    weights: &[f64],
    scores: &mut [f64],
    progress: &Progress,
) -> Result<usize, Cancelled> {
    let mut sums = vec![[0.0; 2]; clusters.count()];
    for ((&cluster, weight), score) in clusters.codes().iter().zip(weights).zip(&*scores) {
        let [weights, scores] = &mut sums[cluster as usize];
        (*weights, *scores) = (*weights + weight, *scores + score);
    }
    let mut absorbed = 0;
    let shift = |(&[weight, score], form): (&[f64; 2], f64)| {
        absorbed += usize::from(form / weight >= FULL_LEVERAGE);
        if weight > 0.0 { score / weight * (undoing(form / weight) - 1.0) } else { 0.0 }
    };
    let shifts: Vec<f64> =
        sums.iter().zip(total_forms(solution, clusters, weights, progress)?).map(shift).collect();
    for ((&cluster, weight), score) in clusters.codes().iter().zip(weights).zip(scores) {
        *score += weight * shifts[cluster as usize];
    }
    Ok(absorbed)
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
