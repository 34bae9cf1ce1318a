//! Schemes that keep the predictors and draw new errors, so that a refit is a few dot products.

use rand::Rng;
use stat_math::adjusted::Shape;
use stat_math::vector::{dot, mean, sum_of};
use stat_math::vectorised;

use super::Outcome;
use super::model::Model;
use crate::builtin::Replicate;
use crate::draws::{Generator, Uniform};
use crate::runner::Runner;
use crate::scheme::{Calibration, Draw, Plan};

/// With fewer units than this, two signs give too few distinct resamples, and each unit takes one
/// of the six weights of Webb (2023) instead.
const SIGNS_FROM: usize = 13;

/// Sets the coefficients' changes under these errors, and `step` to that of the fit.
fn refit(model: &Model, errors: &[f64], step: &mut [f64], results: &mut [Replicate]) {
    step.iter_mut().zip(&model.basis).for_each(|(step, direction)| *step = dot(direction, errors));
    for (result, loading) in results.iter_mut().zip(&model.loadings) {
        result.value = dot(loading, step);
    }
}

pub(super) fn calibration(variance: f64, df: usize) -> Calibration {
    Calibration {
        std_error: Some(variance.sqrt()),
        df: df as f64,
        noise_shown: 1.0,
        shortfall: None,
    }
}

pub(super) fn resample_residuals(model: &Model, plan: &Plan, runner: &Runner) -> Outcome {
    let (rows, rank) = (model.rows(), model.rank());
    let df = (rows - rank) as f64;
    let (centre, scale) = (mean(&model.residuals), (rows as f64 / df).sqrt());
    let pool: &[f64] = &model.residuals.iter().map(|e| (e - centre) * scale).collect::<Vec<_>>();
    let per_square: &[f64] =
        &model.loadings.iter().map(|row| dot(row, row) / df).collect::<Vec<_>>();
    let replicates = runner.run(rows * rank, rank, || {
        let (mut draw, mut errors, mut step) = (Draw::new(plan), vec![], vec![0.0; rank]);
        move |generator: &mut Generator, results: &mut [Replicate]| {
            for results in results.chunks_mut(rank) {
                draw.resample(generator, pool, &mut errors);
                refit(model, &errors, &mut step, results);
                let total = dot(&errors, &errors);
                let left = Some(total - dot(&step, &step)).filter(|&left| left > 1e-14 * total);
                for (result, per_square) in results.iter_mut().zip(per_square) {
                    result.variance = left.unwrap_or(0.0) * per_square;
                }
            }
        }
    })?;
    let squares = dot(&model.residuals, &model.residuals);
    let skewness = Shape::of(pool).skewness * (rows as f64).sqrt();
    let summary = |j: usize| {
        let acceleration = skewness * Shape::of(&model.sensitivity(j)).skewness / 6.0;
        (calibration(squares * per_square[j], rows - rank), acceleration)
    };
    Ok((replicates, (0..rank).map(summary).collect()))
}

pub(super) fn flip_signs(model: &Model, plan: &Plan, runner: &Runner, studentise: bool) -> Outcome {
    let (rows, rank, units) = (model.rows(), model.rank(), plan.units());
    let scale =
        (units as f64 / (units - 1) as f64 * (rows - 1) as f64 / (rows - rank) as f64).sqrt();
    let scaled: &[f64] = &model.residuals.iter().map(|e| e * scale).collect::<Vec<_>>();
    // Dividing by 1 − leverage (HC3) keeps the t interval honest where a few rows weigh heavily.
    let sensitivities: &[Vec<f64>] =
        &(0..rank).map(|j| model.deletion_sensitivity(j)).collect::<Vec<_>>();
    let replicates = runner.run(rows * rank, rank, || {
        let (mut weights, mut step) = (vec![0.0; units], vec![0.0; rank]);
        let (mut errors, mut left) = (vec![0.0; rows], vec![0.0; rows]);
        move |generator: &mut Generator, results: &mut [Replicate]| {
            for results in results.chunks_mut(rank) {
                draw_weights(generator, &mut weights);
                weigh(plan, &weights, scaled, &mut errors);
                refit(model, &errors, &mut step, results);
                if studentise {
                    model.subtract_fit(&errors, &step, &mut left);
                    for (result, sensitivity) in results.iter_mut().zip(sensitivities) {
                        result.variance = sandwich(plan, sensitivity, &left);
                    }
                }
            }
        }
    })?;
    let df = if plan.is_clustered() { units - 1 } else { rows - rank };
    // The replicates are symmetric, so they have no skewness to correct for.
    let summary = |sensitivity: &Vec<f64>| {
        (calibration(sandwich(plan, sensitivity, &model.residuals), df), 0.0)
    };
    Ok((replicates, sensitivities.iter().map(summary).collect()))
}

vectorised! {
    pub(super) fn draw_weights(generator: &mut Generator, weights: &mut [f64]) {
        if weights.len() < SIGNS_FROM {
            let weight = |index: usize| [1.0, -1.0][index % 2] * (0.5 + (index / 2) as f64 / 2.0).sqrt();
            return Uniform::new(6).fill(generator, weights, weight);
        }
        for chunk in weights.chunks_mut(64) {
            let bits = generator.next_u64();
            for (bit, weight) in chunk.iter_mut().enumerate() {
                *weight = f64::from_bits(1.0_f64.to_bits() | (bits >> bit) << 63);
            }
        }
    }

    /// Sets `errors` to the residuals times their units' weights.
    fn weigh(plan: &Plan, weights: &[f64], residuals: &[f64], errors: &mut [f64]) {
        if !plan.is_clustered() {
            let pairs = weights.iter().zip(residuals);
            return errors.iter_mut().zip(pairs).for_each(|(error, (weight, e))| *error = weight * e);
        }
        for (unit, weight) in weights.iter().enumerate() {
            let rows = plan.rows_of(unit);
            errors[rows.clone()].iter_mut().zip(&residuals[rows]).for_each(|(error, e)| *error = weight * e);
        }
    }

    /// The sum over units of (Σ sensitivity · residual)².
    fn sandwich(plan: &Plan, sensitivity: &[f64], residuals: &[f64]) -> f64 {
        if !plan.is_clustered() {
            return sum_of(sensitivity, residuals, |a, e| (a * e) * (a * e));
        }
        let score = |unit| plan.rows_of(unit).map(|row| sensitivity[row] * residuals[row]).sum::<f64>();
        (0..plan.units()).map(|unit| score(unit).powi(2)).sum()
    }
}
