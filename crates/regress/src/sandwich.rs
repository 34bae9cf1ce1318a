//! Covariances of the coefficients: B M B, where the bread B is (XᵀWX)⁻¹ and the meat M sums the
//! squared scores of rows or of clusters.

use std::borrow::Cow;
use std::fmt;

use stat_math::linalg::{Cholesky, SymmetricEigen};
use stat_math::vector::add_scaled;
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

/// A covariance by clusters.
pub(crate) struct Clustered {
    pub sandwich: Sandwich,
    /// The number of clusters that have weight, in each grouping.
    pub counts: Vec<usize>,
    /// Where clusters cross, what the sum of the groupings' own covariances has in excess.
    pub overlap: Option<Matrix>,
    pub is_repaired: bool,
}

pub(crate) fn by_row(
    solution: &Solution,
    kind: Covariance,
    progress: &Progress,
) -> Result<Sandwich, Cancelled> {
    let (n, spare) = (solution.n() as f64, solution.residual_df(&[]) as f64);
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
    let scale = if kind == Covariance::Hc1 { n / spare } else { 1.0 };
    Ok(Sandwich {
        covariance: between_bread(solution, &solution.gram(&squares, progress)?, scale, progress)?,
        unknown: resting_on(solution, &pinned, progress)?,
    })
}

/// Which coefficients depend on rows that the model fits exactly, whose variance is 0/0.
pub(crate) fn resting_on(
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
pub(crate) fn matter(solution: &Solution, parts: impl Iterator<Item = f64>) -> Vec<bool> {
    let whole = solution.unscaled_covariance();
    parts.enumerate().map(|(j, part)| part > 1e-9 * whole[(j, j)]).collect()
}

/// Whether each cluster has weight.
pub(crate) fn with_weight(solution: &Solution, clusters: &Groups) -> Result<Vec<bool>, Error> {
    let (mut seen, mut count) = (vec![false; clusters.count()], 0);
    for (row, &code) in clusters.codes().iter().enumerate() {
        if !seen[code as usize] && solution.problem.weight(row) != 0.0 {
            seen[code as usize] = true;
            count += 1;
            if count == seen.len() {
                break;
            }
        }
    }
    if count < 2 { Err(Error::OneCluster) } else { Ok(seen) }
}

/// The covariance by one grouping of the rows, or by several that cross.
pub(crate) fn by_cluster(
    solution: &Solution,
    kind: Covariance,
    groupings: &[Groups],
    progress: &Progress,
) -> Result<Clustered, Error> {
    let count = |clusters| Ok(with_weight(solution, clusters)?.iter().filter(|has| **has).count());
    let counts = groupings.iter().map(count).collect::<Result<Vec<usize>, Error>>()?;
    let (n, g) = (solution.n() as f64, counts.iter().copied().min().unwrap_or(0) as f64);
    let clusters = &groupings[0];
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
        Covariance::Hc1 => {
            (plain(), g / (g - 1.0) * (n - 1.0) / solution.residual_df(groupings) as f64)
        }
        Covariance::Hc2 => (corrected(0.5)?, 1.0),
        Covariance::Hc3 => (corrected(1.0)?, 1.0),
    };

    // Inclusion and exclusion: each set of groupings adds or takes away the cells that they share.
    let size = solution.values().len();
    let (mut singly, mut shared) = (Matrix::zeros(size, size), Matrix::zeros(size, size));
    for set in 1_u32..1 << groupings.len() {
        let mut members =
            (0..groupings.len()).filter(|at| set >> at & 1 == 1).map(|at| &groupings[at]);
        let first = members.next().unwrap_or(clusters).clone();
        let cells =
            members.try_fold(first, |cells, next| cells.cross(next).map(|(cells, _)| cells));
        let cells = cells.expect("the groupings' lengths have been checked");
        let meat = cluster_meat(&solution.optimum.basis.columns, &scores, &cells, progress)?;
        match set.count_ones() {
            1 => add_scaled(1.0, meat.values(), singly.values_mut()),
            ways => add_scaled((-1.0_f64).powi(ways as i32), meat.values(), shared.values_mut()),
        }
    }
    let mut covariance = between_bread(solution, &singly, scale, progress)?;
    let (mut overlap, mut is_repaired) = (None, false);
    if groupings.len() > 1 && scale.is_finite() {
        let shared = overlap.insert(between_bread(solution, &shared, scale, progress)?);
        let sizes: Vec<f64> = (0..size).map(|j| covariance[(j, j)].sqrt()).collect();
        add_scaled(-1.0, shared.values(), covariance.values_mut());
        is_repaired = repair(&mut covariance, &sizes, progress)?;
    }
    Ok(Clustered { sandwich: Sandwich { covariance, unknown }, counts, overlap, is_repaired })
}

/// Sets any negative eigenvalues to zero, and says whether there were some beyond rounding. The
/// coefficients' errors have roughly these `sizes`.
fn repair(covariance: &mut Matrix, sizes: &[f64], progress: &Progress) -> Result<bool, Error> {
    let scales: Vec<f64> =
        sizes.iter().map(|&size| if size > 0.0 { size.recip() } else { 0.0 }).collect();
    let count = sizes.len();
    let lifted = Matrix::from_fn(count, count, |i, j| {
        covariance[(i, j)] * scales[i] * scales[j] + if i == j { 1e-8 } else { 0.0 }
    });
    if Cholesky::try_new(&lifted, progress)?.rank() == count {
        return Ok(false);
    }
    let eigen = SymmetricEigen::new(covariance).ok_or(Error::NoEigenvalues)?;
    for (k, &value) in eigen.values.iter().enumerate().filter(|(_, value)| **value < 0.0) {
        let vector = eigen.vectors.row(k);
        for i in 0..count {
            add_scaled(-value * vector[i], vector, covariance.row_mut(i));
        }
    }
    Ok(true)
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
