//! Columns that span the same space as the predictors, but whose cross-products are safe to form.
//!
//! Cross-products square the condition number. So numbers are first centred, and then any column
//! that the earlier ones nearly span is replaced by its residual on them, computed from the data,
//! until none is left. That is a QR decomposition by Gram–Schmidt with reorthogonalisation, paid
//! only for the columns that need it. All inference is done in this basis and mapped back.

use stat_math::linalg::{Cholesky, Pivot};
use stat_math::vector::add_scaled;
use stat_types::{Cancelled, Progress};

use crate::columns::{Columns, Source};
use crate::{Collinear, Matrix, Predictors};

/// A column is collinear when its own part is under 1e-7 of its length, as in R's `lm`.
pub(crate) const COLLINEAR: f64 = 1e-14;
/// The squared share of a column that can be mere rounding of the data.
const ROUNDING: f64 = 1e-27;
/// The cancellation that a column may suffer before it is replaced: four digits of sixteen.
const CANCELLATION: f64 = 1e4;
/// The same where replacing is dear: in a factor, which would turn dense, and amid iterations.
const DEAR_CANCELLATION: f64 = 1e7;

#[derive(Debug, Clone)]
pub(crate) struct Basis<'a> {
    pub columns: Columns<'a>,
    pub collinear: Vec<Collinear>,
    recipes: Vec<Recipe>,
    /// The squared share of a column under which it counts as collinear.
    tolerance: f64,
    /// The mean square of each predictor around its mean, and around zero.
    pub variances: Vec<f64>,
    pub mean_squares: Vec<f64>,
}

/// How a column comes from the predictors.
#[derive(Debug, Clone)]
enum Recipe {
    Indicator,
    /// Numbers within one level of a factor.
    Slope,
    /// The predictor less this constant.
    Centred(f64),
    /// The predictor plus this combination of the earlier ones.
    Residual(Vec<f64>),
    Removed,
}

/// What a factorisation may do to the basis.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Revision {
    /// Replace weak columns and remove collinear ones. Holds the sum of the weights.
    Rank(f64),
    /// Replace weak columns.
    Precision,
}

impl<'a> Basis<'a> {
    pub fn new(x: &'a Predictors, weights: Option<&[f64]>) -> Self {
        let mut columns = x.columns();
        let mut recipes = vec![Recipe::Indicator; columns.count];
        let sample = sample_rows(x.rows(), weights);
        for dense in &mut columns.dense {
            match (dense.index, &mut dense.source) {
                (Some(index), Source::Numbers { values, centre }) => {
                    if x.has_intercept() {
                        *centre = median_at(values, &sample);
                    }
                    recipes[index] = Recipe::Centred(*centre);
                }
                (Some(index), Source::Level { values: Some(_), .. }) => {
                    recipes[index] = Recipe::Slope
                }
                _ => {}
            }
        }
        for factor in columns.wide.iter().filter(|factor| factor.values.is_some()) {
            factor.levels().for_each(|(_, index)| recipes[index] = Recipe::Slope);
        }
        Self {
            columns,
            collinear: Vec::new(),
            recipes,
            tolerance: x.collinear,
            variances: Vec::new(),
            mean_squares: Vec::new(),
        }
    }

    /// Leaves a column out.
    pub fn remove(&mut self, index: usize) {
        self.columns.remove(index);
        self.recipes[index] = Recipe::Removed;
    }

    pub fn is_removed(&self, index: usize) -> bool {
        matches!(self.recipes[index], Recipe::Removed)
    }

    /// Whether some column has been replaced by its residual.
    pub fn is_revised(&self) -> bool {
        self.recipes.iter().any(|recipe| matches!(recipe, Recipe::Residual(_)))
    }

    /// Records the predictors' sizes, from the first cross-products.
    pub fn measure(&mut self, gram: &Matrix, weight: f64) {
        let intercept = self.columns.has_intercept();
        let sizes = self.recipes.iter().enumerate().map(|(j, recipe)| {
            let shift = if intercept && j > 0 { gram[(0, j)] / weight } else { 0.0 };
            let variance = (gram[(j, j)] / weight - shift * shift).max(0.0);
            let mean = shift + if let Recipe::Centred(centre) = recipe { *centre } else { 0.0 };
            (variance, variance + mean * mean)
        });
        (self.variances, self.mean_squares) = sizes.unzip();
    }

    /// Factors the cross-products. `None` means that columns were replaced and the sums must be
    /// taken again. `coefficients` change with the basis, so that they give the same fit.
    pub fn factor(
        &mut self,
        gram: &Matrix,
        coefficients: &mut [f64],
        revision: Revision,
        progress: &Progress,
    ) -> Result<Option<Cholesky>, Cancelled> {
        let mut weak: Vec<(usize, Vec<f64>)> = Vec::new();
        let factor = Cholesky::keeping(gram, progress, |pivot| {
            let j = pivot.column;
            if self.is_removed(j) {
                return false;
            }
            let residual = || pivot.regression.iter().map(|b| -b).chain([1.0]).collect::<Vec<_>>();
            if let Revision::Rank(weight) = revision
                && self.is_collinear(&pivot, weight)
            {
                self.drop_collinear(j, residual());
                add_scaled(std::mem::take(&mut coefficients[j]), pivot.regression, coefficients);
                return false;
            }
            let limit = match (revision, &self.recipes[j]) {
                (Revision::Rank(_), Recipe::Centred(_) | Recipe::Residual(_)) => CANCELLATION,
                _ => DEAR_CANCELLATION,
            };
            if pivot.magnitude > limit * pivot.remainder.max(0.0) {
                weak.push((j, residual()));
            }
            pivot.remainder > pivot.noise()
        })?;
        if weak.is_empty() {
            return Ok(Some(factor));
        }
        // Each residual is in terms of the old columns, so the last is replaced first.
        for (j, mut residual) in weak.into_iter().rev() {
            progress.check()?;
            add_scaled(-coefficients[j], &residual[..j], coefficients);
            residual.resize(self.columns.count, 0.0);
            let values = self.columns.times(&residual);
            self.restore(&mut residual);
            residual.truncate(j);
            self.columns.remove(j);
            self.columns.push_numbers(j, values.into());
            self.recipes[j] = Recipe::Residual(residual);
        }
        Ok(None)
    }

    fn is_collinear(&self, pivot: &Pivot, weight: f64) -> bool {
        let j = pivot.column;
        let doubt = pivot.noise();
        let mut rounded = self.mean_squares[j];
        match &self.recipes[j] {
            // Indicators are either dependent or clearly not, which spares a pass for each.
            Recipe::Indicator if pivot.remainder <= 0.1 * doubt => return true,
            Recipe::Residual(parts) => {
                rounded +=
                    parts.iter().zip(&self.mean_squares).map(|(b, s)| b * b * s).sum::<f64>();
            }
            _ => {}
        }
        pivot.remainder + doubt
            <= weight * (self.tolerance * self.variances[j]).max(ROUNDING * rounded)
    }

    /// Removes a column, given the combination of columns that is zero because of it.
    fn drop_collinear(&mut self, column: usize, mut zero: Vec<f64>) {
        zero.resize(self.columns.count, 0.0);
        self.restore(&mut zero);
        // An earlier column is named if its part in this one is more than rounding.
        let mean_square = self.mean_squares[column];
        let takes_part = |&k: &usize| {
            let least = if k == 0 && self.columns.has_intercept() {
                1e-10 * mean_square
            } else {
                (1e-10 * self.variances[column]).max(ROUNDING * mean_square)
            };
            mean_square > 0.0 && zero[k] * zero[k] * self.variances[k] > least
        };
        let with = (0..column).filter(takes_part).collect();
        self.collinear.push(Collinear { column, with });
        self.collinear.sort_by_key(|collinear| collinear.column);
        self.remove(column);
    }

    /// Turns coefficients of these columns into those of the predictors.
    pub fn restore(&self, coefficients: &mut [f64]) {
        // A recipe touches only earlier coefficients, which have been read by then.
        for (j, recipe) in self.recipes.iter().enumerate() {
            match recipe {
                Recipe::Centred(centre) => coefficients[0] -= centre * coefficients[j],
                Recipe::Residual(parts) => add_scaled(coefficients[j], parts, coefficients),
                Recipe::Indicator | Recipe::Slope | Recipe::Removed => {}
            }
        }
    }

    /// The inverse of [`restore`](Self::restore), before any column is replaced.
    pub fn centre(&self, coefficients: &mut [f64]) {
        for (j, recipe) in self.recipes.iter().enumerate() {
            if let Recipe::Centred(centre) = recipe {
                coefficients[0] += centre * coefficients[j];
            }
        }
    }

    /// Restores each row, and transposes.
    pub fn restore_rows(&self, mut matrix: Matrix) -> Matrix {
        (0..matrix.rows()).for_each(|row| self.restore(matrix.row_mut(row)));
        matrix.transposed()
    }
}

const SAMPLE: usize = 15;

/// A few rows with weight, spread over the data.
pub(crate) fn sample_rows(rows: usize, weights: Option<&[f64]>) -> Vec<usize> {
    let stretch = rows.div_ceil(SAMPLE).max(1);
    let counts = |row: &usize| weights.is_none_or(|weights| weights[*row] != 0.0);
    (0..rows)
        .step_by(stretch)
        .filter_map(|start| (start..rows.min(start + stretch)).find(counts))
        .collect()
}

/// Any typical value serves as a centre, and this one costs no pass over the data.
pub(crate) fn median_at(values: &[f64], rows: &[usize]) -> f64 {
    let mut sample = [0.0; SAMPLE];
    sample.iter_mut().zip(rows).for_each(|(value, &row)| *value = values[row]);
    *sample[..rows.len().max(1)].select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1
}
