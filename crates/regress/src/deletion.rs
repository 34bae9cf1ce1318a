//! The fit without one of many small units, in time that follows the unit and not the data.
//!
//! Around the whole fit, the score equations are expanded to second order in the step δ of the
//! coefficients. With H = XᵀWX, T the derivative of H, and U the scores of the unit's own rows,
//!
//! Hδ = −½T\[δ, δ\] − U(δ).
//!
//! That is solved by iteration, which converges at the rate of the unit's leverage. It is exact for
//! least squares. Otherwise its relative error is about the square of the move that δ gives the
//! linear predictor, so a unit that moves it far is left to be fitted again. The squared moves sum
//! to a variance, which falls as the rows grow: those refits together never take more than a fixed
//! number of rows.

use stat_math::parallel::Job;
use stat_math::vector::dot;
use stat_types::{Cancelled, Progress};

use crate::adjustment::working_weights;
use crate::kernels::quadratic_form;
use crate::{Family, Matrix, Solution};

/// T has the cube of this many cells.
const MOST_CURVED_COLUMNS: usize = 128;
const MOST_LEVERAGE: f64 = 0.5;
const MOST_ITERATIONS: usize = 50;
/// The largest move of the linear predictor that the expansion is trusted with.
const MOST_MOVE: f64 = 0.01;
/// Under this move, T changes the step by less than a millionth.
const STRAIGHT: f64 = 2e-6;
/// The relative change of the step at which the iteration ends.
const SETTLED: f64 = 1e-9;

/// A [`Solution`], ready to leave out one unit of rows after another.
///
/// ```
/// use regress::{Predictors, Progress, Regression};
///
/// let (x, y) = (Predictors::new(5), [1.0, 2.0, 3.0, 4.0, 10.0]);
/// let solution = Regression::new(&x, &y).solve()?;
/// let deletions = solution.deletions(Progress::NONE)?.unwrap();
/// // Without the last row, the mean falls from 4 to 2.5.
/// assert!((deletions.without(&[4]).unwrap().coefficients()[0] + 1.5).abs() < 1e-8);
/// # Ok::<(), regress::Error>(())
/// ```
#[derive(Debug)]
pub struct Deletions<'a> {
    solution: &'a Solution<'a>,
    leverages: Vec<f64>,
    /// Each row's weighted score, as the coefficients of a quadratic in the move of its linear
    /// predictor.
    scores: Vec<[f64; 3]>,
    /// How far a unit of each coefficient moves the rows that matter to it: √(ΣWx⁴/ΣWx²).
    reach: Vec<f64>,
    /// For each column, its slice of −½T. Empty for least squares.
    bends: Vec<Matrix>,
}

/// Rows whose weights grow to make up for a unit that leaves them, as in a stratified jackknife.
#[derive(Debug)]
pub struct Stratum {
    gain: f64,
    /// The gain times the rows' scores, and times their part of H.
    gradient: Vec<f64>,
    curvature: Matrix,
}

/// How a fit changes without a unit.
#[derive(Debug)]
pub struct Deletion<'a> {
    solution: &'a Solution<'a>,
    /// δ in the basis.
    step: Vec<f64>,
}

impl Solution<'_> {
    /// Prepares to leave out many small units. `None` for a logistic or Poisson model of more than
    /// 128 columns.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn deletions(&self, progress: &Progress) -> Result<Option<Deletions<'_>>, Cancelled> {
        let (family, columns) = (self.problem.family, &self.optimum.basis.columns);
        let curved = if family == Family::Gaussian { 0 } else { columns.count };
        if curved > MOST_CURVED_COLUMNS {
            return Ok(None);
        }
        let (working, means) = (working_weights(self), self.fitted());
        let scores = self.weighted(self.residuals().to_vec());
        let quadratic = |row: usize| {
            [scores[row], -working[row], -working[row] * family.bend(means[row]) / 2.0]
        };
        let scores: Vec<[f64; 3]> = (0..columns.rows).map(quadratic).collect();

        let mut powers = vec![[0.0; 2]; columns.count];
        for (row, weight) in working.iter().enumerate() {
            columns.for_each_in_row(row, |j, x| {
                let (square, [squares, fourths]) = (weight.abs() * x * x, powers[j]);
                powers[j] = [squares + square, fourths + square * x * x];
            });
        }
        let reach = |&[squares, fourths]: &[f64; 2]| {
            if squares > 0.0 { (fourths / squares).sqrt() } else { 0.0 }
        };
        let bend = |j: usize| {
            let mut alone = vec![0.0; columns.count];
            alone[j] = 1.0;
            let mut weights = columns.times(&alone);
            weights.iter_mut().zip(&scores).for_each(|(x, score)| *x *= score[2]);
            self.gram(&weights, progress)
        };
        Ok(Some(Deletions {
            bends: Job::new(progress, curved * columns.rows).try_map(curved, bend)?,
            reach: powers.iter().map(reach).collect(),
            leverages: self.try_leverages(progress)?,
            solution: self,
            scores,
        }))
    }
}

impl<'a> Deletions<'a> {
    /// The fit without these rows: exact for least squares, and otherwise within about 1e-5 of
    /// the change. `None` if they sway it so much that it must be fitted again.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn without(&self, unit: &[u32]) -> Option<Deletion<'a>> {
        self.solve(unit, 1.0, None)
    }

    /// Rows whose weights are to be multiplied by 1 + `gain`.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn stratum(&self, rows: &[u32], gain: f64) -> Stratum {
        let columns = &self.solution.optimum.basis.columns;
        let mut gradient = vec![0.0; columns.count];
        let mut curvature = Matrix::zeros(columns.count, columns.count);
        let mut cells = Vec::new();
        for row in rows.iter().map(|&row| row as usize) {
            let [score, slope, _] = self.scores[row].map(|term| gain * term);
            cells.clear();
            columns.for_each_in_row(row, |j, x| cells.push((j, x)));
            for &(i, x) in &cells {
                gradient[i] += score * x;
                let out = curvature.row_mut(i);
                cells.iter().for_each(|&(j, other)| out[j] -= slope * x * other);
            }
        }
        Stratum { gain, gradient, curvature }
    }

    /// [`without`](Self::without) for a unit of a stratum, whose other rows gain weight.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn without_in(&self, unit: &[u32], stratum: &Stratum) -> Option<Deletion<'a>> {
        self.solve(unit, 1.0 + stratum.gain, Some(stratum))
    }

    /// The unit loses its weights `loss` times over.
    fn solve(&self, unit: &[u32], loss: f64, stratum: Option<&Stratum>) -> Option<Deletion<'a>> {
        let leverage: f64 = unit.iter().map(|&row| self.leverages[row as usize]).sum();
        if loss * leverage > MOST_LEVERAGE {
            return None;
        }
        let (columns, inverse) = (&self.solution.optimum.basis.columns, self.solution.inverse());
        let (mut step, mut right) = (vec![0.0; columns.count], vec![0.0; columns.count]);
        let mut size = 0.0;
        for _ in 0..MOST_ITERATIONS {
            for (j, right) in right.iter_mut().enumerate() {
                *right =
                    stratum.map_or(0.0, |own| own.gradient[j] - dot(own.curvature.row(j), &step));
            }
            if size > STRAIGHT {
                for (right, bend) in right.iter_mut().zip(&self.bends) {
                    *right += quadratic_form(bend, &step);
                }
            }
            for row in unit.iter().map(|&row| row as usize) {
                let (mut change, [score, slope, bend]) = (0.0, self.scores[row]);
                columns.for_each_in_row(row, |j, x| change += x * step[j]);
                let lost = loss * (score + change * (slope + change * bend));
                columns.for_each_in_row(row, |j, x| right[j] -= lost * x);
            }
            let (mut squares, mut changes) = (0.0, 0.0);
            for (j, (step, reach)) in step.iter_mut().zip(&self.reach).enumerate() {
                let next = dot(inverse.row(j), &right);
                squares += (reach * next).powi(2);
                changes += (reach * (next - std::mem::replace(step, next))).powi(2);
            }
            size = squares.sqrt();
            if !size.is_finite() || (size > MOST_MOVE && !self.bends.is_empty()) {
                return None;
            }
            if changes.sqrt() <= SETTLED * size {
                return Some(Deletion { solution: self.solution, step });
            }
        }
        None
    }
}

impl Deletion<'_> {
    /// The change in each coefficient; 0 for a collinear one.
    pub fn coefficients(&self) -> Vec<f64> {
        let mut change = self.step.clone();
        self.solution.optimum.basis.restore(&mut change);
        change
    }

    /// The mean response that it predicts for a row.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn predict(&self, row: usize) -> f64 {
        let mut linear = self.solution.linear_predictor()[row];
        self.solution.optimum.basis.columns.for_each_in_row(row, |j, x| linear += x * self.step[j]);
        self.solution.problem.family.mean(linear)
    }
}
