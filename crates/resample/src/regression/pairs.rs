//! Resampling whole rows, which is least squares weighted by their counts.

use stat_math::linalg::{Cholesky, Matrix};
use stat_math::vector::{dot, sum_of};
use stat_math::vectorised;

use super::Outcome;
use super::model::{Model, undo_leverage};
use crate::builtin::Replicate;
use crate::draws::Generator;
use crate::kernels::combine_from;
use crate::runner::Runner;
use crate::scheme::{Draw, Plan};

/// Rows taken at a time, so that all their products come from the nearest cache.
const TILE: usize = 256;

pub(super) fn resample(model: &Model, plan: &Plan, runner: &Runner, studentise: bool) -> Outcome {
    let rank = model.rank();
    let replicates = runner.run(model.rows() * rank, rank, || {
        let (mut draw, mut refit) = (Draw::new(plan), Refit::new(model));
        let mut sandwich = studentise.then(|| Sandwich::new(model));
        move |generator: &mut Generator, results: &mut [Replicate]| {
            for results in results.chunks_mut(rank) {
                if runner.progress.check().is_err() {
                    return;
                }
                draw.redraw(generator);
                let counts = draw.count_rows();
                let equations = refit.solve(counts, results);
                if let Some(sandwich) = &mut sandwich {
                    sandwich.set_influence(model, &equations, &refit.step, counts);
                    for (result, influence) in results.iter_mut().zip(&sandwich.influence) {
                        result.variance = draw.variance(influence);
                    }
                }
            }
        }
    })?;
    let summary = |j| {
        let deletions = model.deletion_sensitivity(j).into_iter().zip(&model.residuals);
        let influence: Vec<f64> = deletions.map(|(a, e)| a * e).collect();
        // Without a unit, the coefficient falls by its influence.
        (plan.calibrate(Some(&influence)), -plan.acceleration(&plan.unit_sums(&influence)))
    };
    Ok((replicates, (0..rank).map(summary).collect()))
}

struct Refit<'a> {
    model: &'a Model,
    gram: Matrix,
    /// From the sample's fit to the resample's, along the basis.
    step: Vec<f64>,
    weighted: Vec<f64>,
}

impl<'a> Refit<'a> {
    fn new(model: &'a Model) -> Self {
        let rank = model.rank();
        Self {
            model,
            gram: Matrix::zeros(rank, rank),
            step: vec![0.0; rank],
            weighted: vec![0.0; TILE],
        }
    }

    /// Sets the change in each coefficient; NaN where these rows do not determine it.
    fn solve(&mut self, counts: &[u8], results: &mut [Replicate]) -> Cholesky {
        let Model { loadings, .. } = self.model;
        let rank = loadings.len();
        normal_equations(self.model, counts, &mut self.weighted, &mut self.gram, &mut self.step);
        for k in 0..rank {
            // A direction that only rounding error touches would pass for a real one.
            if self.gram[(k, k)] < 1e-18 {
                self.gram.row_mut(k).fill(0.0);
            }
        }
        let equations = Cholesky::new(&self.gram);
        equations.solve_in_place(&mut self.step);
        for (result, loading) in results.iter_mut().zip(loadings) {
            result.value = dot(loading, &self.step);
        }
        for skipped in (0..rank).filter(|&k| !equations.is_kept(k)) {
            // Moving along `free` changes no drawn row's fit, so what it does change is unknown.
            let mut free = equations.solve(
                &(0..rank).map(|k| self.gram[(k.max(skipped), k.min(skipped))]).collect::<Vec<_>>(),
            );
            free[skipped] = -1.0;
            for (result, loading) in results.iter_mut().zip(loadings) {
                if dot(loading, &free).powi(2) > 1e-12 * dot(loading, loading) * dot(&free, &free) {
                    result.value = f64::NAN;
                }
            }
        }
        equations
    }
}

/// Each coefficient's influence values in a resample, over 1 − leverage (HC3), which keeps the t
/// interval honest where a few rows weigh heavily.
struct Sandwich {
    influence: Vec<Vec<f64>>,
    inverse: Matrix,
    /// A tile of the basis times the inverse, then of the leverages and of the residuals.
    solved: Vec<Vec<f64>>,
}

impl Sandwich {
    fn new(model: &Model) -> Self {
        let rank = model.rank();
        let influence = vec![vec![0.0; model.rows()]; rank];
        Self {
            influence,
            inverse: Matrix::zeros(rank, rank),
            solved: vec![vec![0.0; TILE]; rank + 2],
        }
    }

    fn set_influence(&mut self, model: &Model, equations: &Cholesky, step: &[f64], counts: &[u8]) {
        for k in 0..model.rank() {
            let row = self.inverse.row_mut(k);
            row.fill(0.0);
            row[k] = 1.0;
            equations.solve_in_place(row);
        }
        fill_influence(self, model, step, counts);
    }
}

vectorised! {
    fn fill_influence(sandwich: &mut Sandwich, model: &Model, step: &[f64], counts: &[u8]) {
        let Some((solved, [leverages, residuals])) = sandwich.solved.split_last_chunk_mut() else { return };
        for (tile, counts) in counts.chunks(TILE).enumerate() {
            let (start, rows) = (tile * TILE, counts.len());
            let (leverages, residuals) = (&mut leverages[..rows], &mut residuals[..rows]);
            leverages.fill(0.0);
            for (k, (solved, column)) in solved.iter_mut().zip(&model.basis).enumerate() {
                combine_from(&model.basis, start, sandwich.inverse.row(k), &mut solved[..rows]);
                let products = solved.iter().zip(&column[start..]);
                leverages.iter_mut().zip(products).for_each(|(h, (a, b))| *h += a * b);
            }
            combine_from(&model.basis, start, step, residuals);
            let each_row = model.residuals[start..].iter().zip(counts).zip(&*leverages);
            for (residual, ((own, &count), &h)) in residuals.iter_mut().zip(each_row) {
                *residual = (own - *residual) * undo_leverage(if count == 0 { 0.0 } else { h });
            }
            for (j, influence) in sandwich.influence.iter_mut().enumerate() {
                let influence = &mut influence[start..start + rows];
                combine_from(solved, 0, &model.loadings[j][..=j], influence);
                influence.iter_mut().zip(&*residuals).for_each(|(a, e)| *a *= e);
            }
        }
    }

    /// The lower triangle of QᵀWQ, and QᵀWe, for the basis Q, the counts W and the residuals e.
    fn normal_equations(model: &Model, counts: &[u8], weighted: &mut [f64], gram: &mut Matrix, right: &mut [f64]) {
        gram.values_mut().fill(0.0);
        right.fill(0.0);
        for (tile, counts) in counts.chunks(TILE).enumerate() {
            let (start, weighted) = (tile * TILE, &mut weighted[..counts.len()]);
            for (k, column) in model.basis.iter().enumerate() {
                for (out, (&count, value)) in weighted.iter_mut().zip(counts.iter().zip(&column[start..])) {
                    *out = f64::from(count) * value;
                }
                for (cell, other) in gram.row_mut(k).iter_mut().zip(&model.basis[..=k]) {
                    *cell += sum_of(weighted, &other[start..], |a, b| a * b);
                }
                right[k] += sum_of(weighted, &model.residuals[start..], |a, b| a * b);
            }
        }
    }
}
