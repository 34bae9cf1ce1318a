//! Resampling whole rows, which is least squares weighted by their counts.

use regress::{Cholesky, Matrix};
use stat_math::vector::{dot, sum_of};
use stat_math::vectorised;

use super::Outcome;
use super::model::Model;
use crate::builtin::Replicate;
use crate::draws::Generator;
use crate::kernels::combine;
use crate::runner::Runner;
use crate::scheme::{Draw, Plan};

/// Rows taken at a time, so that all their products come from the nearest cache.
const TILE: usize = 512;

pub(super) fn resample(model: &Model, plan: &Plan, runner: &Runner, studentise: bool) -> Outcome {
    let rank = model.rank();
    let replicates = runner.run(model.rows() * rank, rank, || {
        let (mut draw, mut refit) = (Draw::new(plan), Refit::new(model));
        move |generator: &mut Generator, results: &mut [Replicate]| {
            for results in results.chunks_mut(rank) {
                draw.redraw(generator);
                let equations = refit.solve(draw.count_rows(), results);
                if studentise {
                    refit.set_variances(&equations, &draw, results);
                }
            }
        }
    });
    let summary = |j| {
        let deletions = model.deletion_sensitivity(j).into_iter().zip(&model.residuals);
        let without: Vec<f64> = deletions.map(|(a, e)| -a * e).collect();
        (plan.calibrate(Some(&model.influence(j))), plan.acceleration(&plan.unit_sums(&without)))
    };
    (replicates, (0..rank).map(summary).collect())
}

struct Refit<'a> {
    model: &'a Model,
    gram: Matrix,
    /// From the sample's fit to the resample's, along the basis.
    step: Vec<f64>,
    direction: Vec<f64>,
    weighted: Vec<f64>,
    residuals: Vec<f64>,
    influence: Vec<f64>,
}

impl<'a> Refit<'a> {
    fn new(model: &'a Model) -> Self {
        let (rank, rows) = (model.rank(), model.rows());
        Self {
            model,
            gram: Matrix::zeros(rank, rank),
            step: vec![0.0; rank],
            direction: vec![0.0; rank],
            weighted: vec![0.0; TILE],
            residuals: vec![0.0; rows],
            influence: vec![0.0; rows],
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

    /// Sets each coefficient's sandwich variance in the resample.
    fn set_variances(&mut self, equations: &Cholesky, draw: &Draw, results: &mut [Replicate]) {
        let model = self.model;
        model.subtract_fit(&model.residuals, &self.step, &mut self.residuals);
        for (result, loading) in results.iter_mut().zip(&model.loadings) {
            self.direction.copy_from_slice(loading);
            equations.solve_in_place(&mut self.direction);
            combine(&model.basis, &self.direction, &mut self.influence);
            self.influence.iter_mut().zip(&self.residuals).for_each(|(a, e)| *a *= e);
            result.variance = draw.variance(&self.influence);
        }
    }
}

vectorised! {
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
