//! Covariances of the coefficients: B M B, where the bread B is (XᵀWX)⁻¹ and the meat M sums the
//! squared scores of rows or of clusters.

use std::borrow::Cow;
use std::fmt;

use stat_types::{Cancelled, Groups, Progress};

use crate::cluster_leverage::{Corrected, corrected_scores};
use crate::cluster_totals::{for_level_totals, write_dense_totals};
use crate::columns::{Columns, Factor};
use crate::solution::FULL_LEVERAGE;
use crate::{Error, Matrix, Solution};

/// An estimator of the coefficients' covariance. The `Hc` ones hold under unequal variances, and
/// match R's `sandwich::vcovHC` (MacKinnon and White, 1985).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Covariance {
    /// The model's own: σ²(XᵀWX)⁻¹ for least squares, and the inverse information otherwise.
    Classical,
    /// Squared residuals as they are. With G clusters, times G/(G − 1).
    Hc0,
    /// Times n/(n − p). With G clusters, times G/(G − 1)·(n − 1)/(n − p).
    Hc1,
    /// Each squared residual over 1 − h, where h is the row's leverage. With clusters, CR2.
    Hc2,
    /// Each squared residual over (1 − h)²; close to the jackknife, and the best in small
    /// samples. With clusters, CR3.
    Hc3,
}

impl fmt::Display for Covariance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Classical => "classical",
            Self::Hc0 => "HC0",
            Self::Hc1 => "HC1",
            Self::Hc2 => "HC2",
            Self::Hc3 => "HC3",
        })
    }
}

/// A robust covariance, and the coefficients for which it says nothing.
pub(crate) struct Sandwich {
    pub covariance: Matrix,
    pub unknown: Vec<bool>,
}

pub(crate) fn by_row(
    solution: &Solution,
    kind: Covariance,
    progress: &Progress,
) -> Result<Sandwich, Cancelled> {
    let (n, p) = (solution.n() as f64, solution.rank() as f64);
    let mut squares = solution.weighted(solution.residuals().to_vec());
    squares.iter_mut().for_each(|score| *score *= *score);
    let mut pinned = Vec::new();
    if matches!(kind, Covariance::Hc2 | Covariance::Hc3) {
        for (row, (square, h)) in
            squares.iter_mut().zip(solution.try_leverages(progress)?).enumerate()
        {
            if h < FULL_LEVERAGE {
                *square /= if kind == Covariance::Hc2 { 1.0 - h } else { (1.0 - h) * (1.0 - h) };
            } else {
                pinned.push(row);
            }
        }
    }
    let scale = if kind == Covariance::Hc1 { n / (n - p) } else { 1.0 };
    Ok(Sandwich {
        covariance: between_bread(solution, &solution.gram(&squares, progress)?, scale, progress)?,
        unknown: resting_on(solution, &pinned, progress)?,
    })
}

/// Which coefficients depend on rows that the model fits exactly, whose variance is 0/0.
fn resting_on(
    solution: &Solution,
    rows: &[usize],
    progress: &Progress,
) -> Result<Vec<bool>, Cancelled> {
    let size = solution.values().len();
    if rows.is_empty() {
        return Ok(vec![false; size]);
    }
    let mut weights = vec![0.0; solution.problem.y.len()];
    let linear = solution.linear_predictor();
    for &row in rows {
        weights[row] = solution.problem.working_weight(row, linear[row]);
    }
    let part = between_bread(solution, &solution.gram(&weights, progress)?, 1.0, progress)?;
    Ok(matter(solution, (0..size).map(|j| part[(j, j)])))
}

/// Whether parts of the coefficients' unscaled variances are more than rounding.
fn matter(solution: &Solution, parts: impl Iterator<Item = f64>) -> Vec<bool> {
    let whole = solution.unscaled_covariance();
    parts.enumerate().map(|(j, part)| part > 1e-9 * whole[(j, j)]).collect()
}

/// The clustered covariance, and the number of clusters that have weight.
pub(crate) fn by_cluster(
    solution: &Solution,
    kind: Covariance,
    clusters: &Groups,
    progress: &Progress,
) -> Result<(Sandwich, usize), Error> {
    let mut seen = vec![false; clusters.count()];
    for (row, &code) in clusters.codes().iter().enumerate() {
        seen[code as usize] |= solution.problem.weight(row) != 0.0;
    }
    let count = seen.iter().filter(|seen| **seen).count();
    if count < 2 {
        return Err(Error::OneCluster);
    }
    let (n, p, g) = (solution.n() as f64, solution.rank() as f64, count as f64);
    let mut unknown = vec![false; solution.values().len()];
    let mut corrected = |power| {
        let Corrected { scores, pinned } = corrected_scores(solution, clusters, power, progress)?;
        unknown = matter(solution, pinned.into_iter());
        Ok::<_, Error>(Cow::Owned(scores))
    };
    let plain = || match solution.problem.weights {
        Some(_) => Cow::Owned(solution.weighted(solution.residuals().to_vec())),
        None => Cow::Borrowed(solution.residuals()),
    };
    let (scores, scale) = match kind {
        Covariance::Classical => return Err(Error::NotClustered),
        Covariance::Hc0 => (plain(), g / (g - 1.0)),
        Covariance::Hc1 => (plain(), g / (g - 1.0) * (n - 1.0) / (n - p)),
        Covariance::Hc2 => (corrected(0.5)?, 1.0),
        Covariance::Hc3 => (corrected(1.0)?, 1.0),
    };
    let meat = cluster_meat(&solution.optimum.basis.columns, &scores, clusters, progress)?;
    Ok((Sandwich { covariance: between_bread(solution, &meat, scale, progress)?, unknown }, count))
}

fn between_bread(
    solution: &Solution,
    meat: &Matrix,
    scale: f64,
    progress: &Progress,
) -> Result<Matrix, Cancelled> {
    let bread = solution.restored_inverse();
    let mut covariance =
        bread.try_times_transposed(meat, progress)?.try_times_transposed(bread, progress)?;
    covariance.scale(scale);
    Ok(covariance)
}

/// Σ sᵍsᵍᵀ, where sᵍ sums score·x over a cluster's rows.
fn cluster_meat(
    columns: &Columns,
    scores: &[f64],
    clusters: &Groups,
    progress: &Progress,
) -> Result<Matrix, Cancelled> {
    // A table of clusters by levels pays only while it is not much larger than the data.
    let (tabled, listed): (Vec<&Factor>, Vec<&Factor>) = columns
        .wide
        .iter()
        .partition(|factor| factor.indices.len() * clusters.count() <= 4 * columns.rows);
    let mut indices: Vec<Option<usize>> = columns.dense.iter().map(|dense| dense.index).collect();
    indices.extend(tabled.iter().flat_map(|factor| &factor.indices));

    let mut totals = Matrix::zeros(indices.len(), clusters.count());
    write_dense_totals(columns, scores, clusters, &mut totals);
    let mut first = columns.dense.len();
    for factor in tabled {
        for (row, (&level, &cluster)) in factor.codes.iter().zip(clusters.codes()).enumerate() {
            totals[(first + level as usize, cluster as usize)] += scores[row] * factor.value(row);
        }
        first += factor.indices.len();
    }

    let products = totals.try_times_transposed(&totals, progress)?;
    let tabled: Vec<(usize, usize)> =
        (0..indices.len()).filter_map(|k| Some((k, indices[k]?))).collect();
    let mut meat = Matrix::zeros(columns.count, columns.count);
    for &(k, i) in &tabled {
        tabled.iter().for_each(|&(l, j)| meat[(i, j)] = products[(k, l)]);
    }
    if !listed.is_empty() {
        add_listed(&listed, scores, clusters, &tabled, &totals, &mut meat);
    }
    Ok(meat)
}

/// Adds the products that involve factors of which a cluster meets only a few levels.
fn add_listed(
    factors: &[&Factor],
    scores: &[f64],
    clusters: &Groups,
    tabled: &[(usize, usize)],
    totals: &Matrix,
    meat: &mut Matrix,
) {
    for_level_totals(factors, scores, clusters, meat.rows(), |cluster, own| {
        for &(i, sum) in own {
            let row = meat.row_mut(i);
            own.iter().for_each(|&(j, other)| row[j] += sum * other);
            tabled.iter().for_each(|&(k, j)| row[j] += sum * totals[(k, cluster)]);
        }
    });
    for (_, i) in factors.iter().flat_map(|factor| factor.levels()) {
        tabled.iter().for_each(|&(_, j)| meat[(j, i)] = meat[(i, j)]);
    }
}
