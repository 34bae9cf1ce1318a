use std::sync::OnceLock;

use stat_types::{Cancelled, Groups, Progress, check_length};

use crate::cross_products::gram;
use crate::error::check_finite;
use crate::family::{Measure, measure_rows};
use crate::kernels::per_row;
use crate::newton::{self, Optimum, Start};
use crate::regression::Problem;
use crate::{Equation, Error, Matrix};

/// A leverage this close to 1 is 1 but for rounding.
pub(crate) const FULL_LEVERAGE: f64 = 1.0 - 1e-8;

/// A model's coefficients, still tied to its data: the source of residuals, leverages, influence
/// values and refits. See [`Regression::solve`](crate::Regression::solve).
#[derive(Debug, Clone)]
pub struct Solution<'a> {
    pub(crate) problem: Problem<'a>,
    pub(crate) optimum: Optimum<'a>,
    rows: usize,
    equation: Equation,
    linear: OnceLock<Vec<f64>>,
    residuals: OnceLock<Vec<f64>>,
    inverse: OnceLock<Matrix>,
    restored_inverse: OnceLock<Matrix>,
}

/// A column that got no estimate because earlier ones span it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Collinear {
    /// Its position among the predictors' columns.
    pub column: usize,
    /// The columns of which it is a combination; none if it is zero in every row.
    pub with: Vec<usize>,
}

impl<'a> Solution<'a> {
    pub(crate) fn new(problem: Problem<'a>, rows: usize, optimum: Optimum<'a>) -> Self {
        Self {
            equation: Equation::new(
                problem.family,
                optimum.coefficients_at(optimum.position.clone()),
            ),
            problem,
            optimum,
            rows,
            linear: OnceLock::new(),
            residuals: OnceLock::new(),
            inverse: OnceLock::new(),
            restored_inverse: OnceLock::new(),
        }
    }

    /// The name of each coefficient.
    pub fn names(&self) -> &'a [String] {
        self.problem.x.names()
    }

    /// The coefficient of each column; `None` for a collinear one.
    pub fn values(&self) -> &[Option<f64>] {
        self.equation.coefficients()
    }

    /// The coefficients apart from the data, to predict with or to save.
    pub fn equation(&self) -> &Equation {
        &self.equation
    }

    /// The columns that got no estimate, in order.
    pub fn collinear(&self) -> &[Collinear] {
        &self.optimum.basis.collinear
    }

    /// The number of rows that have weight.
    pub fn n(&self) -> usize {
        self.rows
    }

    /// The number of coefficients estimated.
    pub fn rank(&self) -> usize {
        self.values().iter().flatten().count()
    }

    /// The rows less the coefficients, and less what any absorbed effects count as beside these
    /// clusters.
    pub fn residual_df(&self, clusters: &[Groups]) -> usize {
        self.rows.saturating_sub(self.rank() + self.problem.absorbed_parameters(clusters))
    }

    /// The number of Newton steps; 1 for least squares.
    pub fn iterations(&self) -> usize {
        self.optimum.iterations
    }

    /// Each row's linear predictor, the offset included.
    pub fn linear_predictor(&self) -> &[f64] {
        cached::<Vec<f64>>(&self.linear, || {
            let mut linear = self.optimum.basis.columns.times(&self.optimum.position);
            self.problem.add_offset(0..linear.len(), &mut linear);
            linear
        })
    }

    /// Each row's fitted mean.
    pub fn fitted(&self) -> Vec<f64> {
        self.measure(Measure::Mean)
    }

    /// Each row's response less its fitted mean.
    pub fn residuals(&self) -> &[f64] {
        cached::<Vec<f64>>(&self.residuals, || self.measure(Measure::Residual))
    }

    /// Each row's signed root of its weighted deviance; R's default residuals of a `glm`.
    pub fn deviance_residuals(&self) -> Vec<f64> {
        let deviances = self.weighted(self.measure(Measure::Deviance));
        deviances
            .iter()
            .zip(self.residuals())
            .map(|(d, e)| d.max(0.0).sqrt().copysign(*e))
            .collect()
    }

    /// The diagonal of the hat matrix; R's `hatvalues`.
    pub fn leverages(&self) -> Vec<f64> {
        Progress::unobserved(|progress| self.try_leverages(progress))
    }

    /// [`leverages`](Self::leverages) for a model so large that one may want to stop.
    ///
    /// # Errors
    /// If it is cancelled.
    pub fn try_leverages(&self, progress: &Progress) -> Result<Vec<f64>, Cancelled> {
        let inverse = self.try_inverse(progress)?;
        let mut forms = self.optimum.basis.columns.quadratic_forms(inverse, progress)?;
        for (row, (form, &linear)) in forms.iter_mut().zip(self.linear_predictor()).enumerate() {
            *form = (*form * self.problem.working_weight(row, linear)).clamp(0.0, 1.0);
        }
        Ok(forms)
    }

    /// Each row's error when the model is fitted without it, e/(1 − h). That is exact for least
    /// squares and a one-step approximation otherwise. `None` for a row that alone determines a
    /// coefficient.
    pub fn leave_one_out(&self) -> Vec<Option<f64>> {
        let rows = self.leverages().into_iter().zip(self.residuals());
        rows.map(|(h, residual)| (h < FULL_LEVERAGE).then(|| residual / (1.0 - h))).collect()
    }

    /// Row `column` of (XᵀWX)⁻¹Xᵀ: what a unit of weighted response in each row adds to that
    /// coefficient. Times the residuals, these are the coefficient's influence values.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn sensitivity(&self, column: usize) -> Vec<f64> {
        self.optimum.basis.columns.times(self.restored_inverse().row(column))
    }

    /// The derivative of a coefficient in each row's weight.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn influence(&self, column: usize) -> Vec<f64> {
        let mut values = self.sensitivity(column);
        values.iter_mut().zip(self.residuals()).for_each(|(value, residual)| *value *= residual);
        values
    }

    /// (XᵀWX)⁻¹, with zeros for collinear columns.
    pub fn unscaled_covariance(&self) -> Matrix {
        self.optimum.basis.restore_rows(self.restored_inverse().clone())
    }

    /// The coefficients under other weights, such as a replicate's or the counts of a bootstrap
    /// resample. A coefficient is `None` if those weights leave it undetermined, as they do all of
    /// a factor's when its reference level has none.
    ///
    /// # Errors
    /// Weights that are too few, not finite or all zero; separation, or no convergence.
    pub fn refit(&self, weights: &[f64]) -> Result<Vec<Option<f64>>, Error> {
        check_length("weights", self.problem.y.len(), weights.len())?;
        check_finite("the weight", weights)?;
        let problem = Problem { weights: Some(weights), ..self.problem };
        Ok(newton::solve(&problem, Start::Near(self.values()), Progress::NONE)?.determined())
    }

    /// The coefficients when each row's response is its fitted mean plus `residuals`, as in a
    /// residual or wild bootstrap. Exact for least squares, and one Newton step otherwise.
    ///
    /// # Errors
    /// Residuals that are too few or not finite.
    pub fn refit_residuals(&self, residuals: &[f64]) -> Result<Vec<Option<f64>>, Error> {
        check_length("residuals", self.problem.y.len(), residuals.len())?;
        check_finite("the residual", residuals)?;
        let mut position =
            self.optimum.basis.columns.transposed_times(&self.weighted(residuals.to_vec()));
        self.optimum.curvature.solve_in_place(&mut position);
        position.iter_mut().zip(&self.optimum.position).for_each(|(step, at)| *step += at);
        Ok(self.optimum.coefficients_at(position))
    }

    /// XᵀWX in the basis, for any weights.
    pub(crate) fn gram(&self, weights: &[f64], progress: &Progress) -> Result<Matrix, Cancelled> {
        gram(&self.optimum.basis.columns, weights, progress)
    }

    /// (XᵀWX)⁻¹ in the basis.
    pub(crate) fn inverse(&self) -> &Matrix {
        Progress::unobserved(|progress| self.try_inverse(progress))
    }

    pub(crate) fn try_inverse(&self, progress: &Progress) -> Result<&Matrix, Cancelled> {
        if let Some(inverse) = self.inverse.get() {
            return Ok(inverse);
        }
        let inverse = self.optimum.curvature.try_inverse(progress)?;
        Ok(self.inverse.get_or_init(|| inverse))
    }

    /// The same with a row for each coefficient of the predictors.
    pub(crate) fn restored_inverse(&self) -> &Matrix {
        cached(&self.restored_inverse, || self.optimum.basis.restore_rows(self.inverse().clone()))
    }

    pub(crate) fn weighted(&self, mut values: Vec<f64>) -> Vec<f64> {
        let weights = self.problem.weights.unwrap_or_default();
        values
            .iter_mut()
            .zip(weights)
            .for_each(|(value, &w)| *value = if w == 0.0 { 0.0 } else { *value * w });
        values
    }

    fn measure(&self, measure: Measure) -> Vec<f64> {
        let (Problem { y, family, .. }, linear) = (self.problem, self.linear_predictor());
        per_row(
            y.len(),
            || (),
            |(), rows, out| measure_rows(family, measure, &y[rows.clone()], &linear[rows], out),
        )
    }
}

/// Unlike `get_or_init` this holds no lock while it computes, which a thread pool could deadlock on.
fn cached<T>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = compute();
        cell.get_or_init(|| value)
    })
}
