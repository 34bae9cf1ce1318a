//! Schemes that keep the predictors and draw new errors, so that a refit is a few dot products.

use std::ops::Range;

use rand::Rng;
use stat_math::adjusted::Shape;
use stat_math::vector::{add_scaled, dot, mean, sum_of};
use stat_math::vectorised;

use super::Outcome;
use super::model::Model;
use crate::builtin::Replicate;
use crate::draws::{Generator, Uniform};
use crate::kernels::combine_from;
use crate::runner::Runner;
use crate::scheme::{Calibration, Plan};

/// With fewer units than this, two signs give too few distinct resamples, and each unit takes one
/// of the six weights of Webb (2023) instead.
const SIGNS_FROM: usize = 13;

/// Resamples that share one pass over the rows, and the units that they take at a time, which then
/// stay in the cache. A batch is always drawn whole, so more resamples only add to those of fewer.
const BATCH: usize = 8;
const BLOCK: usize = 1024;

/// The units of each block, and their rows.
fn blocks(plan: &Plan) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    // The last block takes the remainder too, so that none has too few units for signs.
    let count = (plan.units() / BLOCK).max(1);
    (0..count).map(move |block| {
        let end = if block + 1 == count { plan.units() } else { (block + 1) * BLOCK };
        (block * BLOCK..end, plan.rows_of(block * BLOCK).start..plan.rows_of(end - 1).end)
    })
}

/// Adds what the errors of the rows from `start` on contribute to the `step` of the fit.
fn add_to_step(model: &Model, start: usize, errors: &[f64], step: &mut [f64]) {
    for (step, direction) in step.iter_mut().zip(&model.basis) {
        *step += dot(&direction[start..], errors);
    }
}

/// Sets the coefficients' changes in each resample from the step of its fit.
fn set_values(model: &Model, steps: &[f64], results: &mut [Replicate]) {
    for (results, step) in results.chunks_mut(model.rank()).zip(steps.chunks(model.rank())) {
        for (result, loading) in results.iter_mut().zip(&model.loadings) {
            result.value = dot(loading, step);
        }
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
        let (row, mut errors, mut steps) = (Uniform::new(rows), vec![], vec![0.0; BATCH * rank]);
        move |generator: &mut Generator, results: &mut [Replicate]| {
            for results in results.chunks_mut(BATCH * rank) {
                let mut totals = [0.0; BATCH];
                steps.fill(0.0);
                for (_, rows) in blocks(plan) {
                    errors.resize(rows.len(), 0.0);
                    for (step, total) in steps.chunks_mut(rank).zip(&mut totals) {
                        row.fill(generator, &mut errors, |row| pool[row]);
                        add_to_step(model, rows.start, &errors, step);
                        *total += dot(&errors, &errors);
                    }
                }
                set_values(model, &steps, results);
                for ((results, step), total) in
                    results.chunks_mut(rank).zip(steps.chunks(rank)).zip(totals)
                {
                    let left = Some(total - dot(step, step)).filter(|&left| left > 1e-14 * total);
                    for (result, per_square) in results.iter_mut().zip(per_square) {
                        result.variance = left.unwrap_or(0.0) * per_square;
                    }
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
        let (mut weights, mut errors, mut fitted) = (vec![], vec![], vec![]);
        let mut steps = vec![0.0; BATCH * rank];
        let mut draw = move |generator: &mut Generator, units: Range<usize>, errors: &mut [f64]| {
            weights.resize(units.len(), 0.0);
            draw_weights(generator, &mut weights);
            weigh(plan, units.start, &weights, scaled, errors);
        };
        move |generator: &mut Generator, results: &mut [Replicate]| {
            for results in results.chunks_mut(BATCH * rank) {
                // Residuals need the whole fit, so a second pass draws the same weights again.
                let mut again = generator.clone();
                steps.fill(0.0);
                for (units, rows) in blocks(plan) {
                    errors.resize(rows.len(), 0.0);
                    for step in steps.chunks_mut(rank) {
                        draw(generator, units.clone(), &mut errors);
                        add_to_step(model, rows.start, &errors, step);
                    }
                }
                set_values(model, &steps, results);
                for (units, rows) in blocks(plan).filter(|_| studentise) {
                    errors.resize(rows.len(), 0.0);
                    fitted.resize(rows.len(), 0.0);
                    for (resample, step) in steps.chunks(rank).enumerate() {
                        draw(&mut again, units.clone(), &mut errors);
                        combine_from(&model.basis, rows.start, step, &mut fitted);
                        subtract(&mut errors, &fitted);
                        let own = results.iter_mut().skip(resample * rank);
                        for (result, sensitivity) in own.zip(sensitivities) {
                            result.variance += sandwich(plan, units.clone(), sensitivity, &errors);
                        }
                    }
                }
            }
        }
    })?;
    let df = if plan.is_clustered() { units - 1 } else { rows - rank };
    // The replicates are symmetric, so they have no skewness to correct for.
    let summary = |sensitivity: &Vec<f64>| {
        (calibration(sandwich(plan, 0..units, sensitivity, &model.residuals), df), 0.0)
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

    /// Sets `errors` to the residuals of the units from `first` on, times their weights.
    fn weigh(plan: &Plan, first: usize, weights: &[f64], residuals: &[f64], errors: &mut [f64]) {
        let start = plan.rows_of(first).start;
        if !plan.is_clustered() {
            let pairs = weights.iter().zip(&residuals[start..]);
            return errors.iter_mut().zip(pairs).for_each(|(error, (weight, e))| *error = weight * e);
        }
        for (unit, weight) in (first..).zip(weights) {
            let rows = plan.rows_of(unit);
            errors[rows.start - start..].iter_mut().zip(&residuals[rows]).for_each(|(error, e)| *error = weight * e);
        }
    }

    fn subtract(values: &mut [f64], others: &[f64]) {
        add_scaled(-1.0, others, values);
    }

    /// The sum over `units` of (Σ sensitivity · residual)², given the residuals of their rows alone.
    fn sandwich(plan: &Plan, units: Range<usize>, sensitivity: &[f64], residuals: &[f64]) -> f64 {
        let start = plan.rows_of(units.start).start;
        if !plan.is_clustered() {
            return sum_of(&sensitivity[start..], residuals, |a, e| (a * e) * (a * e));
        }
        let score = |unit| plan.rows_of(unit).map(|row| sensitivity[row] * residuals[row - start]).sum::<f64>();
        units.map(|unit| score(unit).powi(2)).sum()
    }
}
