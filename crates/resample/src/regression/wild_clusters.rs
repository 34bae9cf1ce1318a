//! The wild cluster bootstrap from the clusters' sums (Roodman, MacKinnon, Nielsen and Webb, 2019),
//! in which a resample costs nothing per row.
//!
//! With scores sᵍ and cross-products Hᵍ, weights v move the fit by δ = Σ vᵍsᵍ, and a coefficient
//! with loadings l by lᵀδ. Its own score in a cluster is then vᵍ·lᵀsᵍ − (Hᵍl)ᵀδ. The residuals of the
//! model in which that coefficient β is zero have the scores sᵍ + Hᵍl · β/lᵀl.

use std::array::from_fn;
use std::ops::Range;

use regress::{ClusterSums, Fit};
use stat_math::linalg::Matrix;
use stat_math::vector::dot;
use stat_math::vectorised;
use stat_types::Groups;

use super::ResampledFit;
use super::fixed::{calibration, draw_weights};
use crate::builtin::Replicate;
use crate::draws::Generator;
use crate::interval::Scale;
use crate::resampled::{Observed, Run};
use crate::runner::Runner;
use crate::{Error, Resampled};

/// The most numbers that the clusters' cross-products may take: 400 MB.
const MAX_SUMS: usize = 50_000_000;

/// Resamples that share a pass over the sums.
const TOGETHER: usize = 8;
type Lanes = [f64; TOGETHER];

/// The most columns whose sums fit in memory, for so many clusters.
pub(super) fn most_columns(clusters: usize) -> usize {
    (MAX_SUMS / clusters.max(1)).isqrt()
}

/// What one coefficient needs of each cluster.
struct Coefficient {
    loadings: Vec<f64>,
    /// A row Hᵍl for each cluster.
    pulls: Matrix,
    /// Its scores lᵀsᵍ, and those when it is held at zero.
    scores: Vec<[f64; 2]>,
    /// β/lᵀl.
    shift: f64,
    /// The sum of its squared scores.
    variance: f64,
    /// β² over that.
    squared_t: f64,
}

impl Coefficient {
    fn new(sums: &ClusterSums, column: usize, value: f64) -> Self {
        let loadings = sums.loadings.row(column);
        let shift = value / dot(loadings, loadings);
        let pulls = Matrix::from_fn(sums.scores.rows(), loadings.len(), |cluster, k| {
            dot(sums.cross_products[cluster].row(k), loadings)
        });
        let score = |cluster: usize| {
            let own = dot(loadings, sums.scores.row(cluster));
            [own, own + shift * dot(loadings, pulls.row(cluster))]
        };
        let scores: Vec<[f64; 2]> = (0..pulls.rows()).map(score).collect();
        let variance: f64 = scores.iter().map(|[own, _]| own * own).sum();
        let squared_t = value * value / variance;
        Self { loadings: loadings.to_vec(), pulls, scores, shift, variance, squared_t }
    }
}

pub(super) fn resample(
    fit: &Fit,
    shown: Range<usize>,
    clusters: &Groups,
    runner: &Runner,
    run: &Run,
) -> Result<ResampledFit, Error> {
    let solution = fit.solution();
    let sums = solution.cluster_sums(clusters, runner.progress)?;
    let (count, size) = (sums.scores.rows(), sums.scores.columns());
    let spare = solution.residual_df(std::slice::from_ref(clusters)) as f64;
    let scale = (count as f64 / (count - 1) as f64 * (fit.n() - 1) as f64 / spare).sqrt();
    let value = |column: usize| match solution.values()[column] {
        None => Err(Error::Collinear),
        Some(_) if sums.rests_on_one[column] => Err(Error::RestsOnOneCluster),
        Some(value) => Ok(value),
    };
    let coefficient = |column| Some(Coefficient::new(&sums, column, value(column).ok()?));
    let kept: &[Coefficient] = &shown.clone().filter_map(coefficient).collect::<Vec<_>>();

    let (width, scores) = (kept.len().max(1), &sums.scores);
    let results = runner.run(count * size * width, width, || {
        let (mut drawn, mut weights) = (vec![0.0; count], vec![Lanes::default(); count]);
        let mut steps = [(); 2].map(|()| vec![Lanes::default(); size]);
        move |generator: &mut Generator, results: &mut [(Replicate, bool)]| {
            for results in results.chunks_mut(TOGETHER * width) {
                for lane in 0..results.len() / width {
                    draw_weights(generator, &mut drawn);
                    weights
                        .iter_mut()
                        .zip(&drawn)
                        .for_each(|(lanes, weight)| lanes[lane] = *weight);
                }
                weigh(scores, &weights, &mut steps[0]);
                for (at, own) in kept.iter().enumerate() {
                    let [[change, variance], [held_change, held_variance]] =
                        refit(own, &weights, &mut steps);
                    for (lane, result) in results[at..].iter_mut().step_by(width).enumerate() {
                        result.0.value = scale * change[lane];
                        result.0.variance = scale * scale * variance[lane];
                        // Weights that are all alike give the sample itself, but for rounding.
                        let least = (1.0 - 1e-9) * own.squared_t * held_variance[lane];
                        result.1 = held_change[lane] * held_change[lane] >= least;
                    }
                }
            }
        }
    })?;

    let mut resampled = ResampledFit {
        names: solution.names()[shown.clone()].to_vec(),
        values: solution.values()[shown.clone()].to_vec(),
        coefficients: Vec::new(),
        p_values: Vec::new(),
    };
    let mut kept = kept.iter().enumerate();
    for column in shown {
        let mut p_value = None;
        resampled.coefficients.push(value(column).and_then(|offset| {
            let (at, own) = kept.next().ok_or(Error::Collinear)?;
            let results = || results[at..].iter().step_by(width);
            let beyond = results().filter(|(_, is_beyond)| *is_beyond).count();
            p_value = own
                .squared_t
                .is_finite()
                .then(|| (1 + beyond) as f64 / (1 + runner.resamples) as f64);
            let observed = Observed {
                offset,
                value: 0.0,
                // The replicates are symmetric, so they have no skewness to correct for.
                acceleration: 0.0,
                scale: Scale::Plain,
                symmetric: true,
                calibration: calibration(own.variance, count - 1),
                floor: fit.coefficients().estimates()[column].and_then(|own| own.adjustment()),
            };
            let replicates: Vec<Replicate> = results().map(|(replicate, _)| *replicate).collect();
            Resampled::new(observed, &replicates, run.clone())
        }));
        resampled.p_values.push(p_value);
    }
    Ok(resampled)
}

#[inline(always)]
fn plus(a: Lanes, factor: f64, b: Lanes) -> Lanes {
    from_fn(|lane| a[lane] + factor * b[lane])
}

vectorised! {
    /// Sets `step` to the sum of the clusters' rows times their weights.
    fn weigh(rows: &Matrix, weights: &[Lanes], step: &mut [Lanes]) {
        step.fill(Lanes::default());
        for (cluster, &weight) in weights.iter().enumerate() {
            for (sum, &value) in step.iter_mut().zip(rows.row(cluster)) {
                *sum = plus(*sum, value, weight);
            }
        }
    }

    /// The change in a coefficient and the sum of its squared scores: from the fit's residuals,
    /// whose step is the first of `steps`, and from those with the coefficient held at zero.
    fn refit(own: &Coefficient, weights: &[Lanes], steps: &mut [Vec<Lanes>; 2]) -> [[Lanes; 2]; 2] {
        let [free, held] = steps;
        weigh(&own.pulls, weights, held);
        held.iter_mut().zip(&*free).for_each(|(held, free)| *held = plus(*free, own.shift, *held));
        let mut found = [[Lanes::default(); 2]; 2];
        for (which, step) in [&*free, &*held].into_iter().enumerate() {
            let (mut change, mut squares) = (Lanes::default(), Lanes::default());
            for (&loading, &step) in own.loadings.iter().zip(step) {
                change = plus(change, loading, step);
            }
            for (cluster, (weight, scores)) in weights.iter().zip(&own.scores).enumerate() {
                let mut score: Lanes = from_fn(|lane| weight[lane] * scores[which]);
                for (&pull, &step) in own.pulls.row(cluster).iter().zip(step) {
                    score = plus(score, -pull, step);
                }
                squares = from_fn(|lane| squares[lane] + score[lane] * score[lane]);
            }
            found[which] = [change, squares];
        }
        found
    }
}
