//! The wild cluster bootstrap from the clusters' sums (Roodman, MacKinnon, Nielsen and Webb, 2019),
//! in which a resample costs nothing per row.
//!
//! With scores sᵍ and cross-products Hᵍ, weights v move the fit by δ = Σ vᵍsᵍ, and a coefficient
//! with loadings l by lᵀδ. Its own score in a cluster is then vᵍ·lᵀsᵍ − (Hᵍl)ᵀδ. The residuals of the
//! model that holds the coefficient d below its estimate have the scores sᵍ + Hᵍl · d/lᵀl.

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
use crate::restricted::{RestrictedTest, quartic};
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
    /// Its scores lᵀsᵍ, and lᵀHᵍl.
    scores: Vec<[f64; 2]>,
    /// The sum of its squared scores.
    variance: f64,
    /// lᵀl.
    squared_length: f64,
}

impl Coefficient {
    fn new(sums: &ClusterSums, column: usize) -> Self {
        let loadings = sums.loadings.row(column);
        let pulls = Matrix::from_fn(sums.scores.rows(), loadings.len(), |cluster, k| {
            dot(sums.cross_products[cluster].row(k), loadings)
        });
        let score = |cluster| [&sums.scores, &pulls].map(|rows| dot(loadings, rows.row(cluster)));
        let scores: Vec<[f64; 2]> = (0..pulls.rows()).map(score).collect();
        let variance = scores.iter().map(|[own, _]| own * own).sum();
        let squared_length = dot(loadings, loadings);
        Self { loadings: loadings.to_vec(), pulls, scores, variance, squared_length }
    }

    /// One lane of a [`refit`], in the units of the sample's t.
    fn quartic(&self, refit: &Refit, lane: usize) -> [f64; 5] {
        let (free, held) = (self.variance.sqrt().recip(), self.squared_length.recip());
        let [a, b] = refit.changes.map(|lanes| lanes[lane]);
        let [c0, c1, c2] = refit.products.map(|lanes| lanes[lane]);
        quartic([a * free, b * held], [c0 * free * free, c1 * free * held, c2 * held * held])
    }
}

/// What resamples make of a coefficient from two sets of scores: the fit's sᵍ, and the Hᵍl that
/// holding the coefficient adds to them.
struct Refit {
    changes: [Lanes; 2],
    /// The sums over clusters of its scores' products: first by first, by second, second by second.
    products: [Lanes; 3],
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
    let coefficient = |column| value(column).is_ok().then(|| Coefficient::new(&sums, column));
    let kept: &[Coefficient] = &shown.clone().filter_map(coefficient).collect::<Vec<_>>();

    let (width, scores) = (kept.len().max(1), &sums.scores);
    let results = runner.run(count * size * width, width, || {
        let (mut drawn, mut weights) = (vec![0.0; count], vec![Lanes::default(); count]);
        let mut steps = [(); 2].map(|()| vec![Lanes::default(); size]);
        move |generator: &mut Generator, results: &mut [(Replicate, [f64; 5])]| {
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
                    let refit = refit(own, &weights, &mut steps);
                    for (lane, result) in results[at..].iter_mut().step_by(width).enumerate() {
                        result.0.value = scale * refit.changes[0][lane];
                        result.0.variance = scale * scale * refit.products[0][lane];
                        result.1 = own.quartic(&refit, lane);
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
            let t = offset / own.variance.sqrt();
            let quartics = results().map(|(_, quartic)| quartic);
            let test = t.is_finite().then(|| RestrictedTest::new(quartics, t));
            p_value = test.as_ref().map(RestrictedTest::p_value);
            let observed = Observed {
                offset,
                value: 0.0,
                // The replicates are symmetric, so they have no skewness to correct for.
                acceleration: 0.0,
                scale: Scale::Plain,
                symmetric: true,
                calibration: calibration(own.variance, count - 1),
                floor: None,
            };
            let replicates: Vec<Replicate> = results().map(|(replicate, _)| *replicate).collect();
            let mut boot = Resampled::new(observed, &replicates, run.clone())?;
            boot.test = test;
            Ok(boot)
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

    /// The first of `steps` is that of the fit's own scores; the second is room for the other.
    fn refit(own: &Coefficient, weights: &[Lanes], steps: &mut [Vec<Lanes>; 2]) -> Refit {
        weigh(&own.pulls, weights, &mut steps[1]);
        let steps = || steps[0].iter().zip(&steps[1]);
        let mut changes = [Lanes::default(); 2];
        for (&loading, (&free, &held)) in own.loadings.iter().zip(steps()) {
            changes = [plus(changes[0], loading, free), plus(changes[1], loading, held)];
        }
        let mut products = [Lanes::default(); 3];
        for (cluster, (&weight, scores)) in weights.iter().zip(&own.scores).enumerate() {
            let mut first = plus(Lanes::default(), scores[0], weight);
            let mut second = plus(Lanes::default(), scores[1], weight);
            for (&pull, (&free, &held)) in own.pulls.row(cluster).iter().zip(steps()) {
                first = plus(first, -pull, free);
                second = plus(second, -pull, held);
            }
            products = [
                from_fn(|lane| products[0][lane] + first[lane] * first[lane]),
                from_fn(|lane| products[1][lane] + first[lane] * second[lane]),
                from_fn(|lane| products[2][lane] + second[lane] * second[lane]),
            ];
        }
        Refit { changes, products }
    }
}
