mod clusters;
mod fit;

use std::ops::Range;

use stat_math::blocks::add;
use stat_math::linalg::SymmetricEigen;
use stat_math::parallel::Job;
use stat_math::vector::{add_scaled, dot, sum_of};
use stat_types::Progress;

use crate::basis::Basis;
use crate::cross_products::gram;
use crate::family::Measure;
use crate::kernels::{BLOCK, chunks_until, multiply};
use crate::regression::Problem;
use crate::solution::FULL_LEVERAGE;
use crate::{Equation, Error, Family, MAX_COLUMNS, Matrix, Predictors};

pub use fit::RidgeFit;

/// Up to this many columns, vector code is faster along the rows than along the components.
const FEW_COLUMNS: usize = 48;

/// Ridge regression: minimises Σ w·e² + λ‖β‖², with the intercept free.
///
/// The penalty applies to predictors scaled to unit variance (divisor n), and weights are scaled
/// to a mean of 1, so that λ means the same in any units. Coefficients are in the data's own units.
/// This is R's `MASS::lm.ridge`. There may be more predictors than rows.
///
/// ```
/// use regress::{Predictors, Ridge};
///
/// let (dose, response) = ([1.0, 2.0, 3.0, 4.0], [2.0, 4.0, 5.0, 9.0]);
/// let x = Predictors::new(4).numbers("dose", &dose);
/// let path = Ridge::new(&x, &response).path()?;
/// // With one predictor, λ = n halves the least-squares slope of 2.2.
/// assert!((path.at(4.0)?.values()[1].unwrap() - 1.1).abs() < 1e-12);
/// println!("{}", path.best()?);
/// # Ok::<(), regress::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Ridge<'a> {
    problem: Problem<'a>,
    progress: Progress,
}

/// One decomposition of the predictors, which gives the fit at every penalty.
#[derive(Debug, Clone)]
pub struct RidgePath<'a> {
    problem: Problem<'a>,
    progress: Progress,
    basis: Basis<'a>,
    rows: usize,
    /// What makes the weights sum to `rows`.
    weight_scale: f64,
    mean_response: f64,
    /// The principal components, a row each, as coefficients of the basis.
    components: Matrix,
    /// Each component's weighted sum of squares, and its weighted product with the response.
    eigenvalues: Vec<f64>,
    products: Vec<f64>,
    /// Each column's variance; 0 where it is constant.
    variances: Vec<f64>,
}

impl<'a> Ridge<'a> {
    /// The ridge regression of `y` on `x`.
    pub fn new(x: &'a Predictors<'a>, y: &'a [f64]) -> Self {
        let problem = Problem::new(x, y, None, Family::Gaussian);
        Self { problem, progress: Progress::default() }
    }

    /// A weight for each row, zero or more.
    #[must_use]
    pub fn weights(mut self, weights: &'a [f64]) -> Self {
        self.problem.weights = Some(weights);
        self
    }

    /// What may cancel the decomposition, between its steps, and the search along the path.
    #[must_use]
    pub fn progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }

    /// Decomposes the predictors.
    ///
    /// # Errors
    /// Inputs that differ in length or are not finite, a negative weight, or both more rows and
    /// more columns than [`MAX_COLUMNS`].
    pub fn path(&self) -> Result<RidgePath<'a>, Error> {
        let problem = self.problem;
        let rows = problem.check(false)?;
        let (all_rows, columns) = (problem.y.len(), problem.x.names().len());
        if all_rows.min(columns) > MAX_COLUMNS {
            return Err(Error::TooManyColumns { columns, limit: MAX_COLUMNS });
        }
        let total = problem.total_weight();
        let mut path = RidgePath {
            basis: Basis::new(problem.x, problem.weights),
            weight_scale: rows as f64 / total,
            mean_response: if problem.x.has_intercept() {
                problem.total(problem.y) / total
            } else {
                0.0
            },
            components: Matrix::zeros(0, columns),
            eigenvalues: Vec::new(),
            products: Vec::new(),
            variances: Vec::new(),
            problem,
            progress: self.progress.clone(),
            rows,
        };
        let scores: Vec<f64> = (0..all_rows)
            .map(|row| path.weight(row) * (problem.y[row] - path.mean_response))
            .collect();
        let (means, SymmetricEigen { values: eigenvalues, vectors: directions, .. }) =
            if columns > all_rows { path.by_rows()? } else { path.by_columns()? };
        self.progress.check()?;

        let gradient = path.basis.columns.transposed_times(&scores);
        let least = 1e-13 * eigenvalues.iter().fold(0.0, |a: f64, &b| a.max(b));
        let kept: Vec<usize> = (0..eigenvalues.len()).filter(|&k| eigenvalues[k] > least).collect();
        let scales = path.inverse_deviations();
        path.components =
            Matrix::from_fn(kept.len(), columns, |k, j| directions[(kept[k], j)] * scales[j]);
        for (k, &original) in kept.iter().enumerate() {
            let component = path.components.row_mut(k);
            component[0] -= dot(component, &means);
            path.products.push(dot(component, &gradient));
            path.eigenvalues.push(eigenvalues[original]);
        }
        Ok(path)
    }
}

/// The columns' means, then eigenvalues and eigenvectors of their standardised cross-products.
type Decomposition = (Vec<f64>, SymmetricEigen);

impl RidgePath<'_> {
    /// The fit at a penalty.
    ///
    /// # Errors
    /// [`Error::Penalty`] if it is negative or not finite.
    pub fn at(&self, penalty: f64) -> Result<RidgeFit, Error> {
        let shrinkage = self.shrinkage(penalty)?;
        let mut values = vec![0.0; self.components.columns()];
        values[0] = self.mean_response;
        for (k, (shrinkage, product)) in shrinkage.iter().zip(&self.products).enumerate() {
            add_scaled(shrinkage * product, self.components.row(k), &mut values);
        }
        self.basis.restore(&mut values);
        let intercept = self.problem.x.has_intercept();
        let varies = |j: usize| self.variances[j] > 0.0 || (j == 0 && intercept);
        let values = values.iter().enumerate().map(|(j, &value)| varies(j).then_some(value));
        Ok(RidgeFit {
            names: self.problem.x.names().to_vec(),
            equation: Equation::new(Family::Gaussian, values.collect()),
            effective_df: f64::from(intercept) + dot(&shrinkage, &self.eigenvalues),
            penalty,
        })
    }

    /// The fit whose penalty has the least leave-one-out error: the best of
    /// [`penalties`](Self::penalties), refined between its neighbours.
    ///
    /// # Errors
    /// [`Error::OneRow`] if no row can be left out.
    pub fn best(&self) -> Result<RidgeFit, Error> {
        let coarse = self.penalties(28);
        let (at, _) = self.least_error(&coarse)?;
        let fine =
            geometric(coarse[at.saturating_sub(1)], coarse[(at + 1).min(coarse.len() - 1)], 12);
        let (at, errors) = self.least_error(&fine)?;
        // The vertex of the parabola through the best three, in steps of the grid.
        let shift = match errors.get(at.wrapping_sub(1)..at + 2) {
            Some(&[Some(a), Some(b), Some(c)]) if a + c > 2.0 * b => {
                (a - c) / (2.0 * (a + c - 2.0 * b))
            }
            _ => 0.0,
        };
        self.at(fine[at] * (fine[1] / fine[0]).powf(shift))
    }

    /// The position of the penalty with the least leave-one-out error, and all the errors.
    fn least_error(&self, penalties: &[f64]) -> Result<(usize, Vec<Option<f64>>), Error> {
        let errors = self.leave_one_out_mse(penalties)?;
        let known = errors.iter().enumerate().filter_map(|(at, mse)| Some((at, (*mse)?)));
        let (at, _) = known.min_by(|a, b| a.1.total_cmp(&b.1)).ok_or(Error::OneRow)?;
        Ok((at, errors))
    }

    /// `count` penalties in ascending order and equal ratios, from one that hardly shrinks any
    /// coefficient to one that leaves almost nothing of them.
    pub fn penalties(&self, count: usize) -> Vec<f64> {
        let greatest = self.eigenvalues.iter().copied().reduce(f64::max).unwrap_or(1.0);
        let least = self.eigenvalues.iter().copied().fold(greatest, f64::min);
        geometric((1e-3 * least / self.rows as f64).max(1e-10 * greatest), 1e3 * greatest, count)
    }

    /// The weighted mean of the squared leave-one-out errors at each penalty; `None` where some
    /// row cannot be predicted without itself. The predictors keep the scaling of the whole data.
    ///
    /// # Errors
    /// [`Error::Penalty`] if one is negative or not finite.
    pub fn leave_one_out_mse(&self, penalties: &[f64]) -> Result<Vec<Option<f64>>, Error> {
        let shrinkages =
            penalties.iter().map(|&p| self.shrinkage(p)).collect::<Result<Vec<_>, _>>()?;
        let part = |rows: Range<usize>| {
            let mut sums = vec![0.0; penalties.len()];
            self.for_each_error(rows, &shrinkages, |at, weights, errors| {
                sums[at] += sum_of(weights, errors, |weight, error| weight * error * error);
            });
            sums
        };
        let rows = self.problem.y.len();
        let sums = Job::new(&self.progress, rows).reduce(rows, BLOCK / 4, part, add)?;
        self.progress.check()?;
        Ok(sums
            .iter()
            .map(|sum| Some(sum / self.rows as f64).filter(|mse| mse.is_finite()))
            .collect())
    }

    /// Each row's error when the model is fitted without it, e/(1 − h); `None` for a row that
    /// cannot be predicted so.
    ///
    /// # Errors
    /// [`Error::Penalty`] if the penalty is negative or not finite.
    pub fn leave_one_out(&self, penalty: f64) -> Result<Vec<Option<f64>>, Error> {
        let mut all = Vec::with_capacity(self.problem.y.len());
        self.for_each_error(
            0..self.problem.y.len(),
            &[self.shrinkage(penalty)?],
            |_, _, errors| {
                all.extend(
                    errors.iter().map(|&error| Some(error).filter(|error| error.is_finite())),
                );
            },
        );
        self.progress.check()?;
        Ok(all)
    }

    /// Each column's standard deviation, which turns its coefficient into a standardised one.
    pub fn deviations(&self) -> Vec<f64> {
        self.variances.iter().map(|variance| variance.sqrt()).collect()
    }

    /// The number of rows that have weight.
    pub fn n(&self) -> usize {
        self.rows
    }

    /// The share of the response's weighted variance that a fit of this path explains; `None` if
    /// it has none.
    pub fn r_squared(&self, fit: &RidgeFit) -> Option<f64> {
        let total = self.total_squares();
        // A component with eigenvalue d and product c explains c²(d + 2λ)/(d + λ)².
        let parts = self.eigenvalues.iter().zip(&self.products);
        let explained =
            parts.map(|(d, c)| c * c * (d + 2.0 * fit.penalty) / (d + fit.penalty).powi(2));
        (total > 0.0).then(|| (explained.sum::<f64>() / total).min(1.0))
    }

    /// The root of a fit's weighted sum of squared residuals over n less its effective degrees of
    /// freedom; `None` if none are left.
    pub fn sigma(&self, fit: &RidgeFit) -> Option<f64> {
        let squares = self.total_squares() * (1.0 - self.r_squared(fit).unwrap_or(1.0));
        let df = self.rows as f64 - fit.effective_df;
        (df > 1e-8).then(|| (squares / df).sqrt())
    }

    fn total_squares(&self) -> f64 {
        self.weight_scale * self.problem.total_by(|_| self.mean_response, Measure::Deviance)
    }

    fn weight(&self, row: usize) -> f64 {
        self.weight_scale * self.problem.weight(row)
    }

    /// 1/(d + λ) for each eigenvalue d.
    fn shrinkage(&self, penalty: f64) -> Result<Vec<f64>, Error> {
        if !(penalty >= 0.0 && penalty.is_finite()) {
            return Err(Error::Penalty(penalty));
        }
        Ok(self.eigenvalues.iter().map(|eigenvalue| 1.0 / (eigenvalue + penalty)).collect())
    }

    fn inverse_deviations(&self) -> Vec<f64> {
        self.variances.iter().map(|&v| if v > 0.0 { 1.0 / v.sqrt() } else { 0.0 }).collect()
    }

    /// Hands `take` the weights and leave-one-out errors of each chunk, under each shrinkage.
    /// It ends early if it is cancelled.
    fn for_each_error(
        &self,
        rows: Range<usize>,
        shrinkages: &[Vec<f64>],
        mut take: impl FnMut(usize, &[f64], &[f64]),
    ) {
        let mean_leverage = f64::from(self.problem.x.has_intercept()) / self.rows as f64;
        let size = self.products.len();
        let shrinkages = Matrix::from_fn(shrinkages.len(), size, |at, k| shrinkages[at][k]);
        let slopes = Matrix::from_fn(shrinkages.rows(), size, |at, k| {
            shrinkages[(at, k)] * self.products[k]
        });
        let columns = &self.basis.columns;
        let is_sparse = columns.count > FEW_COLUMNS.max(4 * columns.dense.len());
        let loadings = is_sparse.then(|| self.components.transposed());
        for rows in chunks_until(rows, &self.progress) {
            // Vectors run along the components where those are many, and else along the rows.
            let (mut fitted, forms) = if columns.count > FEW_COLUMNS {
                let scores = match &loadings {
                    Some(loadings) => columns.rows_times(rows.clone(), loadings),
                    None => columns
                        .spell_out(rows.clone())
                        .transposed()
                        .times_transposed(&self.components),
                };
                (slopes.times_transposed(&scores), shrinkages.times_transposed(&squared(&scores)))
            } else {
                let scores = self.components.times(&columns.spell_out(rows.clone()));
                (slopes.times(&scores), shrinkages.times(&squared(&scores)))
            };
            let weights: Vec<f64> = rows.clone().map(|row| self.weight(row)).collect();
            let y: Vec<f64> = self.problem.y[rows].iter().map(|y| y - self.mean_response).collect();
            for at in 0..slopes.rows() {
                left_out(&y, &weights, mean_leverage, forms.row(at), fitted.row_mut(at));
                take(at, &weights, fitted.row(at));
            }
        }
    }

    /// Records the variances, given each column's mean and mean square.
    fn measure(&mut self, means: &[f64], mean_square: impl Fn(usize) -> f64) -> Result<(), Error> {
        for (j, mean) in means.iter().enumerate() {
            let square = mean_square(j);
            if !square.is_finite() {
                return Err(self.problem.x.fault_in(j));
            }
            let variance = square - mean * mean;
            self.variances.push(if variance > 1e-13 * square { variance } else { 0.0 });
        }
        Ok(())
    }

    fn by_columns(&mut self) -> Result<Decomposition, Error> {
        let (size, n) = (self.basis.columns.count, self.rows as f64);
        let weights: Vec<f64> = (0..self.problem.y.len()).map(|row| self.weight(row)).collect();
        let gram = gram(&self.basis.columns, &weights, &self.progress)?;
        let centred = f64::from(self.problem.x.has_intercept());
        let means: Vec<f64> = gram.row(0).iter().map(|sum| centred * sum / n).collect();
        self.measure(&means, |j| gram[(j, j)] / n)?;
        let scales = self.inverse_deviations();
        let cell =
            |i: usize, j: usize| (gram[(i, j)] - n * means[i] * means[j]) * scales[i] * scales[j];
        let eigen = SymmetricEigen::new(&Matrix::from_fn(size, size, cell));
        Ok((means, eigen.ok_or(Error::NoEigenvalues)?))
    }

    /// With more columns than rows, the rows' products have the same eigenvalues and are smaller.
    fn by_rows(&mut self) -> Result<Decomposition, Error> {
        let (rows, n) = (self.problem.y.len(), self.rows as f64);
        let mut columns = self.basis.columns.spell_out(0..rows);
        let weights: Vec<f64> = (0..rows).map(|row| self.weight(row)).collect();
        let centred = f64::from(self.problem.x.has_intercept());
        let means: Vec<f64> =
            (0..columns.rows()).map(|j| centred * dot(columns.row(j), &weights) / n).collect();
        self.measure(&means, |j| sum_of(columns.row(j), &weights, |x, w| w * x * x) / n)?;
        for (j, scale) in self.inverse_deviations().into_iter().enumerate() {
            for (x, weight) in columns.row_mut(j).iter_mut().zip(&weights) {
                *x = (*x - means[j]) * scale * weight.sqrt();
            }
        }
        let eigen = SymmetricEigen::of_cross_products(&columns.transposed());
        Ok((means, eigen.ok_or(Error::NoEigenvalues)?))
    }
}

fn squared(matrix: &Matrix) -> Matrix {
    let mut squares = Matrix::zeros(matrix.rows(), matrix.columns());
    multiply(matrix.values(), matrix.values(), squares.values_mut());
    squares
}

stat_math::vectorised! {
    /// Turns fitted values into leave-one-out errors, or NaN where the leverage is 1.
    fn left_out(y: &[f64], weights: &[f64], base: f64, forms: &[f64], fitted: &mut [f64]) {
        for ((fitted, y), (weight, form)) in fitted.iter_mut().zip(y).zip(weights.iter().zip(forms)) {
            let leverage = weight * (base + form);
            *fitted = if leverage < FULL_LEVERAGE { (y - *fitted) / (1.0 - leverage) } else { f64::NAN };
        }
    }
}

fn geometric(low: f64, high: f64, count: usize) -> Vec<f64> {
    (0..count).map(|k| low * (high / low).powf(k as f64 / (count.max(2) - 1) as f64)).collect()
}
