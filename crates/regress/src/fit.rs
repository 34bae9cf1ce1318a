use std::fmt;

use stat_math::adjusted::with_interval;
use stat_math::distribution::chi_squared_upper;
use stat_math::inference::critical_value;
use stat_math::special::ln_gamma;
use stat_types::{Adjustment, Estimate, Groups, Interval, Intervals, Level, Progress, Significant};

use crate::adjustment::Adjuster;
use crate::coefficients::wald;
use crate::family::Measure;
use crate::newton::{self, Start};
use crate::regression::Problem;
use crate::sandwich::{self, Clustered, Sandwich};
use crate::{
    Absorbed, Coefficients, Covariance, Error, Family, Matrix, Predictors, Solution, WaldTest,
};

const OVERDISPERSION_LEVEL: f64 = 0.01;
/// Each prediction's own adjustment takes a pass over the data, as a coefficient's does.
const MOST_ADJUSTED_PREDICTIONS: usize = 1_000;

/// A fitted model with its uncertainty. It prints as a table of coefficients.
#[derive(Debug, Clone)]
pub struct Fit<'a> {
    solution: Solution<'a>,
    coefficients: Coefficients,
    covariance: Covariance,
    cluster_counts: Vec<usize>,
    is_repaired: bool,
    adjuster: Option<Adjuster<'a>>,
    deviance: f64,
    null_deviance: f64,
    pearson: f64,
    is_overdispersed: bool,
}

impl<'a> Fit<'a> {
    pub(crate) fn new(
        solution: Solution<'a>,
        kind: Option<Covariance>,
        clusters: &'a [Groups],
        intervals: Intervals,
        level: Level,
        progress: &Progress,
    ) -> Result<Self, Error> {
        // Every covariance needs the inverse, which the solution keeps.
        solution.try_inverse(progress)?;
        let problem = solution.problem;
        let is_linear = problem.family == Family::Gaussian;
        let linear = solution.linear_predictor();
        let total = |measure| problem.total_by(|row| linear[row], measure).max(0.0);
        let deviance = total(Measure::Deviance);
        let pearson = if is_linear { deviance } else { total(Measure::Pearson) };
        let residual_df = solution.residual_df(&[]) as f64;
        let dispersion = pearson / residual_df;

        let has_counts = problem.has_counts() && problem.has_likelihood();
        let is_overdispersed = has_counts
            && residual_df > 0.0
            && chi_squared_upper(pearson, residual_df) < OVERDISPERSION_LEVEL;
        let kind = kind.unwrap_or_else(|| {
            let is_robust = is_linear || !clusters.is_empty() || !problem.has_likelihood();
            if is_robust { Covariance::Hc1 } else { Covariance::Classical }
        });
        if matches!(kind, Covariance::Hc2 | Covariance::Hc3) {
            if clusters.len() > 1 {
                return Err(Error::NoLeverage("clusters that cross"));
            }
            if problem.absorbed.is_some()
                && (clusters.is_empty() || problem.absorbed_parameters(clusters) > 1)
            {
                return Err(Error::NoLeverage("absorbed effects that are not nested in clusters"));
            }
        }

        let mut df = if is_linear { residual_df } else { f64::INFINITY };
        let (mut counts, mut overlap, mut is_repaired) = (Vec::new(), None, false);
        let mut covariance = match (clusters, kind) {
            ([_, ..], _) => {
                let sandwich;
                Clustered { sandwich, counts, overlap, is_repaired } =
                    sandwich::by_cluster(&solution, kind, clusters, progress)?;
                df = counts.iter().fold(f64::INFINITY, |df, &count| df.min(count as f64 - 1.0));
                without_false_zeros(sandwich, &solution, dispersion)
            }
            ([], Covariance::Classical) => solution.unscaled_covariance(),
            ([], _) => without_false_zeros(
                sandwich::by_row(&solution, kind, progress)?,
                &solution,
                dispersion,
            ),
        };
        if is_linear && kind == Covariance::Classical {
            covariance.scale(dispersion);
        }
        if residual_df == 0.0 && (is_linear || kind != Covariance::Classical) {
            covariance.scale(f64::NAN);
        }
        let (names, df) = (solution.names().to_vec(), intervals.df(df));
        let mut coefficients = Coefficients::new(names, solution.values(), covariance, df, level);
        // Independent yes-or-no rows can have no other variance than their model's.
        let is_own_law = problem.family == Family::Binomial
            && kind == Covariance::Classical
            && !problem.has_counts();
        let adjuster = (intervals == Intervals::Adjusted && !is_own_law && dispersion.is_normal())
            .then(|| Adjuster { clusters, counts: counts.clone(), overlap, dispersion });
        if let Some(adjuster) = &adjuster {
            let diagonal =
                |matrix: &Matrix| Ok((0..matrix.rows()).map(|j| matrix[(j, j)]).collect());
            let all =
                adjuster.adjustments(&solution, solution.restored_inverse(), diagonal, progress)?;
            coefficients.adjust(all.into_iter().map(Some));
        }
        Ok(Self {
            coefficients,
            null_deviance: null_deviance(&problem, progress)?,
            covariance: kind,
            cluster_counts: counts,
            is_repaired,
            adjuster,
            solution,
            deviance,
            pearson,
            is_overdispersed,
        })
    }

    /// The coefficients with their standard errors, intervals and tests.
    pub fn coefficients(&self) -> &Coefficients {
        &self.coefficients
    }

    /// The fit row by row: residuals, leverages, influence values and refits.
    pub fn solution(&self) -> &Solution<'a> {
        &self.solution
    }

    /// The law of the response.
    pub fn family(&self) -> Family {
        self.solution.problem.family
    }

    /// The estimator behind the standard errors.
    pub fn covariance(&self) -> Covariance {
        self.covariance
    }

    /// The kind of intervals and tests that the fit has.
    pub fn intervals(&self) -> Intervals {
        match (&self.adjuster, self.coefficients.df()) {
            (Some(_), _) => Intervals::Adjusted,
            (None, Some(_)) => Intervals::Plain,
            (None, None) => Intervals::Normal,
        }
    }

    /// The number of clusters that have weight, if the errors are clustered; the fewest, where
    /// clusters cross.
    pub fn clusters(&self) -> Option<usize> {
        self.cluster_counts.iter().copied().min()
    }

    /// That number in each grouping.
    pub fn cluster_counts(&self) -> &[usize] {
        &self.cluster_counts
    }

    /// Whether crossed clusters gave a covariance with negative eigenvalues, which were set to zero.
    pub fn is_repaired(&self) -> bool {
        self.is_repaired
    }

    /// The number of rows that have weight.
    pub fn n(&self) -> usize {
        self.solution.n()
    }

    /// Those rows less the coefficients estimated and any absorbed effects.
    pub fn residual_df(&self) -> usize {
        self.solution.residual_df(&[])
    }

    /// The deviance; for least squares, the weighted sum of squared residuals.
    pub fn deviance(&self) -> f64 {
        self.deviance
    }

    /// The deviance of the model with only its intercept and offset, where it has them.
    pub fn null_deviance(&self) -> f64 {
        self.null_deviance
    }

    /// The share of the null deviance that the predictors explain, together with any absorbed
    /// effects; `None` if there is none.
    pub fn r_squared(&self) -> Option<f64> {
        let absorbed = self.solution.problem.absorbed;
        self.explained(absorbed.map_or(self.null_deviance, Absorbed::total_squares))
    }

    /// The share that the predictors explain of what absorbed effects leave, if there are any.
    pub fn within_r_squared(&self) -> Option<f64> {
        self.solution.problem.absorbed.and(self.explained(self.null_deviance))
    }

    fn explained(&self, total: f64) -> Option<f64> {
        (total > 0.0).then(|| (1.0 - self.deviance / total).max(0.0))
    }

    /// R² with each deviance divided by its degrees of freedom.
    pub fn adjusted_r_squared(&self) -> Option<f64> {
        let Problem { x, absorbed, .. } = self.solution.problem;
        let null_df = self.n() - usize::from(x.has_intercept() || absorbed.is_some());
        Some(1.0 - (1.0 - self.r_squared()?) * null_df as f64 / self.spare_df()?)
    }

    /// Pearson's χ² over the residual degrees of freedom. It is near 1 if a Poisson model holds.
    pub fn dispersion(&self) -> Option<f64> {
        Some(self.pearson / self.spare_df()?)
    }

    /// Whether unweighted counts vary more than their law allows, by Pearson's χ² at the 1%
    /// level. Classical standard errors are then too small, though the default intervals are not.
    pub fn is_overdispersed(&self) -> bool {
        self.is_overdispersed
    }

    /// The root of the dispersion: the residual standard deviation of a linear model.
    pub fn sigma(&self) -> Option<f64> {
        self.dispersion().map(f64::sqrt)
    }

    /// Whether the residuals are nothing but rounding, so that the standard errors are too.
    pub fn is_exact(&self) -> bool {
        let rounding = if self.solution.problem.absorbed.is_some() { 1e-16 } else { 1e-24 };
        self.deviance <= rounding * self.null_deviance || self.null_deviance == 0.0
    }

    /// Akaike's criterion, as R's `AIC`. `None` where there is no likelihood: with weights, or
    /// with a logistic or Poisson response that is not a whole number.
    pub fn aic(&self) -> Option<f64> {
        let Problem { y, weights, family, .. } = self.solution.problem;
        if !self.solution.problem.has_likelihood() {
            return None;
        }
        let n = self.n() as f64;
        let misfit = match family {
            Family::Gaussian => n * ((std::f64::consts::TAU * self.deviance / n).ln() + 1.0) + 2.0,
            Family::Binomial => {
                // The log of k!/kᵏ, of which a saturated binomial likelihood is made.
                let part = |k: f64| if k > 1.0 { ln_gamma(k + 1.0) - k * k.ln() } else { 0.0 };
                let saturated = |(y, &trials): (&f64, &f64)| {
                    let successes = (y * trials).round();
                    part(trials) - part(successes) - part(trials - successes)
                };
                let trials = weights.unwrap_or_default();
                self.deviance - 2.0 * y.iter().zip(trials).map(saturated).sum::<f64>()
            }
            Family::Poisson => {
                let saturated =
                    |y: f64| if y > 0.0 { y * y.ln() - y - ln_gamma(y + 1.0) } else { 0.0 };
                let small: [f64; 64] = std::array::from_fn(|y| saturated(y as f64));
                let of = |&y: &f64| small.get(y as usize).copied().unwrap_or_else(|| saturated(y));
                self.deviance - 2.0 * y.iter().map(of).sum::<f64>()
            }
        };
        Some(misfit + 2.0 * (self.n() - self.residual_df()) as f64).filter(|aic| aic.is_finite())
    }

    /// The test that every coefficient but the intercept is zero, under the fit's covariance.
    pub fn overall_test(&self) -> Option<WaldTest> {
        let first = usize::from(self.solution.problem.x.has_intercept());
        self.coefficients.wald_test(first..self.coefficients.names().len())
    }

    /// The mean response at each row of `x`, with an offset of zero. The interval is for that
    /// mean, not for a new observation; it is built on the scale of the link, so it stays in the
    /// family's range. [`Equation::predict`](crate::Equation::predict) gives the values alone.
    ///
    /// Up to 1,000 rows are adjusted each as a coefficient is. More would take time in the product
    /// of rows and predictions, so they take the largest correction of a standard error and the
    /// fewest degrees of freedom that any coefficient has.
    ///
    /// # Errors
    /// If the number of columns differs, or a value is not finite.
    pub fn predict(&self, x: &Predictors) -> Result<Vec<Estimate>, Error> {
        let (family, table) = (self.family(), &self.coefficients);
        let linear = self.solution.equation().linear_predictor(x)?;
        let variances = x.columns().quadratic_forms(table.covariance_matrix(), Progress::NONE)?;
        let critical = critical_value(table.level(), table.df().unwrap_or(f64::INFINITY));
        let adjustments = self.adjustments_at(x, &variances)?;
        let estimates =
            linear.into_iter().zip(variances).enumerate().map(|(row, (linear, variance))| {
                let mut linked = wald(linear, variance, critical, table.df());
                if let Some(&adjustment) = adjustments.get(row).filter(|_| variance > 0.0) {
                    linked =
                        with_interval(linked, Some(adjustment), Intervals::Adjusted, table.level());
                }
                let mut mean = Estimate::new(family.mean(linear));
                if let (Some(std_error), Some(limits)) = (linked.std_error(), linked.interval()) {
                    let limits =
                        Interval::new(family.mean(limits.lower()), family.mean(limits.upper()));
                    mean =
                        mean.with_std_error(std_error * family.slope(linear)).with_interval(limits);
                }
                if let Some(adjustment) = linked.adjustment() {
                    mean = mean.with_adjustment(adjustment.times(family.slope(linear)));
                }
                linked.df().map_or(mean, |df| mean.with_df(df))
            });
        Ok(estimates.collect())
    }

    /// The adjustments of the linear predictors at `x`, which have these conventional variances.
    pub(crate) fn adjustments_at(
        &self,
        x: &Predictors,
        variances: &[f64],
    ) -> Result<Vec<Adjustment>, Error> {
        let Some(adjuster) = &self.adjuster else { return Ok(Vec::new()) };
        if x.rows() > MOST_ADJUSTED_PREDICTIONS {
            let (mut factor, mut df) = (0.0, f64::INFINITY);
            for estimate in self.coefficients.estimates().iter().flatten() {
                if let (Some(own), Some(std_error)) = (estimate.adjustment(), estimate.std_error())
                {
                    (factor, df) = (f64::max(factor, own.std_error / std_error), df.min(own.df));
                }
            }
            return Ok(variances.iter().map(|v| Adjustment::new(factor * v.sqrt(), df)).collect());
        }
        let (solution, columns) = (&self.solution, x.columns());
        let combinations = columns.rows_times(0..x.rows(), solution.restored_inverse());
        let forms = |matrix: &Matrix| columns.quadratic_forms(matrix, Progress::NONE);
        Ok(adjuster.adjustments(solution, &combinations, forms, Progress::NONE)?)
    }

    fn spare_df(&self) -> Option<f64> {
        Some(self.residual_df() as f64).filter(|&df| df > 0.0)
    }
}

/// A sandwich is zero where the model forces the scores to cancel, as for the mean of a single
/// cluster. That is ignorance, not precision.
fn without_false_zeros(sandwich: Sandwich, solution: &Solution, dispersion: f64) -> Matrix {
    let Sandwich { mut covariance, unknown } = sandwich;
    let unscaled = solution.unscaled_covariance();
    for (j, unknown) in unknown.into_iter().enumerate() {
        if unknown || covariance[(j, j)] < 1e-14 * dispersion * unscaled[(j, j)] {
            covariance[(j, j)] = f64::NAN;
        }
    }
    covariance
}

fn null_deviance(problem: &Problem, progress: &Progress) -> Result<f64, Error> {
    let intercept = if problem.x.has_intercept() {
        let x = Predictors::new(problem.y.len());
        match (problem.family, problem.offset) {
            (Family::Binomial | Family::Poisson, None) => newton::typical_intercept(problem)?,
            _ => newton::solve(&Problem { x: &x, ..*problem }, Start::Cold, progress)?.position[0],
        }
    } else {
        0.0
    };
    let linear = |row: usize| intercept + problem.offset.map_or(0.0, |offset| offset[row]);
    Ok(problem.total_by(linear, Measure::Deviance).max(0.0))
}

impl fmt::Display for Fit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}n = {}", self.coefficients, self.n())?;
        match (self.family(), self.r_squared().zip(self.sigma())) {
            (Family::Gaussian, Some((r_squared, sigma))) => {
                write!(f, ", R² = {}, σ = {}", Significant(r_squared, 4), Significant(sigma, 4))?;
            }
            _ => write!(f, ", deviance = {}", Significant(self.deviance, 6))?,
        }
        write!(f, "; {} standard errors", self.covariance)?;
        self.clusters().map_or(Ok(()), |count| write!(f, " in {count} clusters"))
    }
}
