use std::ops::Range;

use stat_math::blocks::reduce;
use stat_math::vector::{dot, sum, sum_of};
use stat_types::{Groups, Intervals, Level, Progress, check_length};

use crate::error::{check_finite, first_outside};
use crate::family::{Measure, measure_rows};
use crate::kernels::{BLOCK, CHUNK, chunks};
use crate::newton::{self, Start};
use crate::{Absorbed, Covariance, Error, Family, Fit, Predictors, Solution};

/// The most coefficients that a model may have. Time grows with their cube, and memory with
/// their square.
pub const MAX_COLUMNS: usize = 5_000;

/// The most ways in which clusters may cross. Each doubles the work.
pub const MAX_CLUSTERINGS: usize = 4;

/// A linear, logistic or Poisson regression; R's `lm` and `glm`.
///
/// A column that the earlier ones span gets no estimate, and rows of weight zero do not count.
/// Unlike R's, the standard errors of a linear model are robust to unequal variances by default.
///
/// ```
/// use regress::{Covariance, Predictors, Regression};
///
/// let (dose, response) = ([1.0, 2.0, 3.0, 4.0], [2.0, 4.0, 5.0, 9.0]);
/// let x = Predictors::new(4).numbers("dose", &dose);
/// let fit = Regression::new(&x, &response).covariance(Covariance::Classical).fit()?;
/// let slope = fit.coefficients().get("dose").unwrap();
/// assert!((slope.value() - 2.2).abs() < 1e-12);
/// assert!((slope.std_error().unwrap() - 0.18_f64.sqrt()).abs() < 1e-12);
/// # Ok::<(), regress::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Regression<'a> {
    problem: Problem<'a>,
    signed_weights: bool,
    covariance: Option<Covariance>,
    clusters: &'a [Groups],
    intervals: Option<Intervals>,
    level: Level,
    progress: Progress,
}

impl<'a> Regression<'a> {
    /// Least squares of `y` on `x`, until [`family`](Self::family) says otherwise.
    pub fn new(x: &'a Predictors<'a>, y: &'a [f64]) -> Self {
        Self::of(Problem::new(x, y, None, Family::Gaussian))
    }

    pub(crate) fn of(problem: Problem<'a>) -> Self {
        Self {
            problem,
            signed_weights: false,
            covariance: None,
            clusters: &[],
            intervals: None,
            level: Level::default(),
            progress: Progress::default(),
        }
    }

    /// The law of the response.
    #[must_use]
    pub fn family(mut self, family: Family) -> Self {
        self.problem.family = family;
        self
    }

    /// A weight for each row, zero or more.
    #[must_use]
    pub fn weights(mut self, weights: &'a [f64]) -> Self {
        self.problem.weights = Some(weights);
        self.problem.are_trials = false;
        self.signed_weights = false;
        self
    }

    /// Weights of which a few may be negative, as linear calibration can make them.
    #[must_use]
    pub fn signed_weights(mut self, weights: &'a [f64]) -> Self {
        self.problem.weights = Some(weights);
        self.problem.are_trials = false;
        self.signed_weights = true;
        self
    }

    /// Makes it a logistic model of each row's share of successes in so many trials; R's
    /// `cbind(successes, failures)`. Unlike [`weights`](Self::weights), whole numbers of trials and
    /// successes keep the likelihood, and with it the classical standard errors.
    #[must_use]
    pub fn trials(self, trials: &'a [f64]) -> Self {
        let mut model = self.weights(trials).family(Family::Binomial);
        model.problem.are_trials = true;
        model
    }

    /// A known part of each row's linear predictor, such as the log of a count's exposure.
    #[must_use]
    pub fn offset(mut self, offset: &'a [f64]) -> Self {
        self.problem.offset = Some(offset);
        self
    }

    /// How the standard errors are estimated. The default is [`Covariance::Hc1`], except for a
    /// logistic or Poisson model of whole numbers without weights or clusters, where it is
    /// [`Covariance::Classical`].
    #[must_use]
    pub fn covariance(mut self, covariance: Covariance) -> Self {
        self.covariance = Some(covariance);
        self
    }

    /// Groups of rows whose errors may be correlated.
    #[must_use]
    pub fn clusters(self, clusters: &'a Groups) -> Self {
        self.crossed_clusters(std::slice::from_ref(clusters))
    }

    /// Several groupings, such as by firm and by year. The errors of two rows may be correlated if
    /// they share a group in any (Cameron, Gelbach and Miller, 2011). As in R's fixest, the one
    /// with the fewest groups sets the degrees of freedom.
    #[must_use]
    pub fn crossed_clusters(mut self, clusters: &'a [Groups]) -> Self {
        self.clusters = clusters;
        self
    }

    /// The kind of intervals and tests. The default is [`Intervals::Adjusted`], or
    /// [`Intervals::Plain`] once a [`covariance`](Self::covariance) is chosen. A logistic model with
    /// classical errors has nothing to adjust.
    #[must_use]
    pub fn intervals(mut self, intervals: Intervals) -> Self {
        self.intervals = Some(intervals);
        self
    }

    /// The confidence level of the intervals.
    #[must_use]
    pub fn level(mut self, level: Level) -> Self {
        self.level = level;
        self
    }

    /// What may cancel the fit.
    #[must_use]
    pub fn progress(mut self, progress: Progress) -> Self {
        self.progress = progress;
        self
    }

    /// The coefficients with their uncertainty.
    ///
    /// # Errors
    /// Those of [`solve`](Self::solve), and clusters that do not suit the covariance.
    pub fn fit(&self) -> Result<Fit<'a>, Error> {
        if self.clusters.len() > MAX_CLUSTERINGS {
            return Err(Error::TooManyClusterings(self.clusters.len()));
        }
        for clusters in self.clusters {
            check_length("cluster codes", self.problem.x.rows(), clusters.len())?;
        }
        let usual = if self.covariance.is_some() { Intervals::Plain } else { Intervals::Adjusted };
        let intervals = self.intervals.unwrap_or(usual);
        Fit::new(
            self.solve()?,
            self.covariance,
            self.clusters,
            intervals,
            self.level,
            &self.progress,
        )
    }

    /// The coefficients alone, for callers that resample or bring a variance of their own.
    ///
    /// # Errors
    /// Inputs that differ in length or are not finite, a negative weight, a response outside the
    /// family's range, more coefficients than rows or than [`MAX_COLUMNS`], separation, or no
    /// convergence.
    pub fn solve(&self) -> Result<Solution<'a>, Error> {
        let rows = self.problem.check(self.signed_weights)?;
        let names = self.problem.x.names();
        let columns = names.len();
        if columns > rows {
            return Err(Error::TooFewRows { rows, columns, term: names[rows].clone() });
        }
        if columns > MAX_COLUMNS {
            return Err(Error::TooManyColumns { columns, limit: MAX_COLUMNS });
        }
        Ok(Solution::new(
            self.problem,
            rows,
            newton::solve(&self.problem, Start::Cold, &self.progress)?,
        ))
    }

    /// The coefficients alone, starting from those of a like model, such as the same one under
    /// other weights. Columns without a coefficient in `near` stay out. A coefficient is also
    /// `None` if this data leaves it undetermined, as it does all of a factor's when the reference
    /// level has no weight.
    ///
    /// # Errors
    /// As [`solve`](Self::solve), but few rows are no error.
    pub fn solve_near(&self, near: &[Option<f64>]) -> Result<Vec<Option<f64>>, Error> {
        self.problem.check(self.signed_weights)?;
        check_length("starting values", self.problem.x.names().len(), near.len())?;
        Ok(newton::solve(&self.problem, Start::Near(near), &self.progress)?.determined())
    }
}

/// The data of a regression.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub x: &'a Predictors<'a>,
    pub y: &'a [f64],
    pub weights: Option<&'a [f64]>,
    pub offset: Option<&'a [f64]>,
    pub family: Family,
    /// Whether the weights count the trials of a binomial response.
    pub are_trials: bool,
    /// The effects that have been taken out of `x` and `y`.
    pub absorbed: Option<&'a Absorbed<'a>>,
}

impl<'a> Problem<'a> {
    pub fn new(
        x: &'a Predictors<'a>,
        y: &'a [f64],
        weights: Option<&'a [f64]>,
        family: Family,
    ) -> Self {
        Self { x, y, weights, offset: None, family, are_trials: false, absorbed: None }
    }

    /// Checks the inputs, and counts the rows that have weight.
    pub fn check(&self, signed_weights: bool) -> Result<usize, Error> {
        let rows = self.x.rows();
        self.x.check_shape()?;
        let inputs = [
            ("the response", Some(self.y)),
            ("the weight", self.weights),
            ("the offset", self.offset),
        ];
        for (what, values) in inputs {
            if let Some(values) = values {
                check_length(format_args!("values of {what}"), rows, values.len())?;
                check_finite(what, values)?;
            }
        }
        let family = self.family;
        if self.absorbed.is_some() && (family != Family::Gaussian || self.offset.is_some()) {
            return Err(Error::NotLinear);
        }
        if family != Family::Gaussian
            && let Some((row, value)) = first_outside(self.y, family.range())
        {
            return Err(Error::Response { row, value, family });
        }
        if let Some(weights) = self.weights.filter(|_| !signed_weights)
            && let Some((row, value)) = first_outside(weights, (0.0, f64::MAX))
        {
            return Err(Error::NegativeWeight { row, value });
        }
        match self.weights.map_or(rows, |weights| weights.iter().filter(|w| **w != 0.0).count()) {
            0 => Err(Error::NoRows),
            _ if self.x.names().is_empty() => Err(Error::NoTerms),
            counted => Ok(counted),
        }
    }

    #[inline(always)]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    /// Whether the family's law could have produced the rows as they are.
    pub fn has_likelihood(&self) -> bool {
        let is_whole = |&y: &f64| y as i64 as f64 == y;
        let has_whole_counts = |(y, trials): (&f64, &f64)| {
            is_whole(trials) && ((y * trials).round() - y * trials).abs() <= 1e-12 * trials
        };
        match self.weights {
            Some(trials) => self.are_trials && self.y.iter().zip(trials).all(has_whole_counts),
            None => self.family == Family::Gaussian || self.y.iter().all(is_whole),
        }
    }

    /// Whether a row is a count, which may vary more than the family's law allows.
    pub fn has_counts(&self) -> bool {
        let has_repeats = || self.weights.is_some_and(|trials| trials.iter().any(|&n| n > 1.0));
        self.family == Family::Poisson || (self.are_trials && has_repeats())
    }

    /// What any absorbed effects count as beside these clusters.
    pub fn absorbed_parameters(&self, clusters: &[Groups]) -> usize {
        self.absorbed.map_or(0, |absorbed| absorbed.effects.parameters(clusters))
    }

    /// A row's entry of W in XᵀWX.
    #[inline(always)]
    pub fn working_weight(&self, row: usize, linear: f64) -> f64 {
        let weight = self.weight(row);
        if weight == 0.0 { 0.0 } else { weight * self.family.slope(linear) }
    }

    pub fn copy_weights(&self, rows: Range<usize>, out: &mut [f64]) {
        match self.weights {
            Some(weights) => out.copy_from_slice(&weights[rows]),
            None => out.fill(1.0),
        }
    }

    pub fn add_offset(&self, rows: Range<usize>, linear: &mut [f64]) {
        if let Some(offset) = self.offset {
            linear.iter_mut().zip(&offset[rows]).for_each(|(linear, offset)| *linear += offset);
        }
    }

    /// Σ weight·value.
    pub fn total(&self, values: &[f64]) -> f64 {
        self.weights.map_or_else(|| sum(values), |weights| dot(weights, values))
    }

    /// Σ weight·measure over the rows that have weight, at these linear predictors.
    pub fn total_by(&self, linear: impl Fn(usize) -> f64 + Sync, measure: Measure) -> f64 {
        let chunk = |rows: Range<usize>| {
            let (mut at, mut values) = ([0.0; CHUNK], [0.0; CHUNK]);
            at.iter_mut().zip(rows.clone()).for_each(|(at, row)| *at = linear(row));
            let values = &mut values[..rows.len()];
            measure_rows(self.family, measure, &self.y[rows.clone()], &at, values);
            match self.weights {
                Some(weights) => {
                    sum_of(&weights[rows], values, |w, v| if w == 0.0 { 0.0 } else { w * v })
                }
                None => sum(values),
            }
        };
        reduce(self.y.len(), BLOCK, |rows| chunks(rows).map(chunk).sum::<f64>(), |a, b| a + b)
    }

    pub fn total_weight(&self) -> f64 {
        self.weights.map_or(self.y.len() as f64, sum)
    }
}
