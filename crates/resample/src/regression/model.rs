use regress::Solution;
use stat_math::vector::dot;
use stat_types::{Cancelled, Progress};

use crate::kernels::{combination, combine};
use crate::scheme::Plan;

/// A fitted regression in the plan's row order, on orthonormal predictors.
///
/// A resample's normal equations are then close to the identity however collinear the original
/// predictors are, and only its change from the sample's fit is solved for.
pub(super) struct Model {
    pub basis: Vec<Vec<f64>>,
    /// Row j turns a step along the basis into the change of coefficient j. It is zero past j.
    pub loadings: Vec<Vec<f64>>,
    pub residuals: Vec<f64>,
    pub leverages: Vec<f64>,
}

impl Model {
    pub fn new(solution: &Solution, plan: &Plan, progress: &Progress) -> Result<Self, Cancelled> {
        let (mut basis, mut loadings): (Vec<Vec<f64>>, _) = (vec![], vec![]);
        let kept = solution.values().iter().enumerate().filter(|(_, value)| value.is_some());
        for (column, _) in kept {
            progress.check()?;
            // The coefficients' sensitivities span the predictors. Gram and Schmidt's method needs
            // a second sweep to leave them orthogonal to rounding.
            let mut rest = plan.arrange(&solution.sensitivity(column)).into_owned();
            let mut loading = vec![0.0; solution.rank()];
            for _ in 0..2 {
                for (direction, loading) in basis.iter().zip(&mut loading) {
                    let along = dot(direction, &rest);
                    rest.iter_mut().zip(direction).for_each(|(rest, unit)| *rest -= along * unit);
                    *loading += along;
                }
            }
            let length = dot(&rest, &rest).sqrt();
            rest.iter_mut().for_each(|value| *value /= length);
            loading[basis.len()] = length;
            basis.push(rest);
            loadings.push(loading);
        }
        let residuals = plan.arrange(solution.residuals()).into_owned();
        let leverages = plan.arrange(&solution.try_leverages(progress)?).into_owned();
        Ok(Self { basis, loadings, residuals, leverages })
    }

    pub fn rank(&self) -> usize {
        self.basis.len()
    }

    pub fn rows(&self) -> usize {
        self.residuals.len()
    }

    /// What a unit of response in each row adds to coefficient `j`.
    pub fn sensitivity(&self, j: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.rows()];
        combine(&self.basis, &self.loadings[j], &mut values);
        values
    }

    pub fn influence(&self, j: usize) -> Vec<f64> {
        self.sensitivity(j).iter().zip(&self.residuals).map(|(a, e)| a * e).collect()
    }

    /// The sensitivities over 1 − leverage. Times the residuals, they are the change in coefficient
    /// `j` from having each row rather than not.
    pub fn deletion_sensitivity(&self, j: usize) -> Vec<f64> {
        self.sensitivity(j)
            .iter()
            .zip(&self.leverages)
            .map(|(&a, &h)| a * undo_leverage(h))
            .collect()
    }

    /// Whether coefficient `j` depends on a row that the model fits exactly, whatever its response.
    /// Such a row has no residual to show its error.
    pub fn rests_on_one_row(&self, j: usize) -> bool {
        let sensitivity = |row: usize| combination(&self.basis, &self.loadings[j], row);
        let least = 1e-12 * dot(&self.loadings[j], &self.loadings[j]);
        (0..self.rows()).any(|row| {
            undo_leverage(self.leverages[row]) == 0.0 && sensitivity(row).powi(2) > least
        })
    }
}

/// 1/(1 − h), or 0 for a row that alone determines a coefficient and so has no residual.
#[inline]
pub(super) fn undo_leverage(leverage: f64) -> f64 {
    if leverage < 1.0 - 1e-8 { 1.0 / (1.0 - leverage) } else { 0.0 }
}
