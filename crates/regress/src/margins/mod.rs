//! Predicted margins and average marginal effects.

mod expansion;

use std::borrow::Cow;

use stat_math::adjusted::with_interval;
use stat_math::inference::critical_value;
use stat_math::parallel::{self, Job};
use stat_math::vector::{add_scaled, dot, sum};
use stat_types::{Progress, check_length, gather};

pub use expansion::{Contribution, Expansion};

use crate::coefficients::wald;
use crate::{Equation, Error, Estimate, Fit, Groups, Interval, Intervals, Matrix, Predictors};

/// A model's columns as they would be if some variable had another value in every row.
#[derive(Debug, Clone)]
#[must_use]
pub struct Scenario<'a> {
    x: Predictors<'a>,
    offset: Option<Cow<'a, [f64]>>,
}

impl<'a> Scenario<'a> {
    /// The columns of the fit, with other values.
    pub fn new(x: Predictors<'a>) -> Self {
        Self { x, offset: None }
    }

    /// The offset, if the model has one.
    pub fn offset(self, offset: &'a [f64]) -> Self {
        Self { offset: Some(offset.into()), ..self }
    }

    fn means(&self, equation: &Equation) -> Result<Vec<f64>, Error> {
        match &self.offset {
            Some(offset) => equation.predict_with_offset(&self.x, offset),
            None => equation.predict(&self.x),
        }
    }
}

/// Averages of a model's predictions over its rows, each under a [`Scenario`] or between two.
///
/// ```
/// use regress::{Margins, Predictors, Progress, Regression, Scenario};
///
/// let (dose, y) = ([0.0, 1.0, 2.0, 3.0], [1.0, 3.5, 4.5, 7.0]);
/// let x = Predictors::new(4).numbers("dose", &dose);
/// let at_two = Scenario::new(Predictors::new(4).numbers("dose", vec![2.0; 4]));
/// let margins = Margins::new().predicted("dose[2]", at_two);
/// let (estimates, _) = Regression::new(&x, &y).fit()?.margins(&margins, Progress::NONE)?;
/// assert!((estimates[0].unwrap().value() - 4.95).abs() < 1e-12);
/// # Ok::<(), regress::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Margins<'a> {
    scenarios: Vec<Scenario<'a>>,
    terms: Vec<Term>,
    /// For each row of the model, its row in the scenarios; by default, the same.
    profiles: Option<Groups>,
}

/// The mean of (`to` − `from`)/step.
#[derive(Debug, Clone)]
struct Term {
    name: String,
    to: usize,
    from: Option<usize>,
    steps: Option<Vec<f64>>,
}

/// One of the [`Margins`] under some coefficients and weights.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Average {
    /// The weighted mean of `own`.
    pub value: f64,
    /// The prediction or effect of each [profile](Margins::profile).
    pub own: Vec<f64>,
    /// The derivative of the value in each coefficient.
    pub gradient: Vec<f64>,
}

impl<'a> Margins<'a> {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says that the scenarios have a row for each group of the model's rows, which are alike in
    /// every variable. That saves most of the work where the variables are categories and ages.
    pub fn profiles(self, groups: &Groups) -> Self {
        Self { profiles: Some(groups.clone()), ..self }
    }

    /// The [profiles](Self::profiles), if there are any, and the margins that have a row for each.
    pub fn by_profile(&self) -> Option<(&Groups, Self)> {
        Some((self.profiles.as_ref()?, Self { profiles: None, ..self.clone() }))
    }

    /// Adds the mean prediction under a scenario.
    pub fn predicted(self, name: impl Into<String>, scenario: Scenario<'a>) -> Self {
        self.with_term(name.into(), scenario, None, None)
    }

    /// Adds, for each of the named scenarios, its mean prediction less that of the `reference`.
    pub fn differences(
        mut self,
        reference: Scenario<'a>,
        others: impl IntoIterator<Item = (String, Scenario<'a>)>,
    ) -> Self {
        let from = self.scenarios.len();
        self.scenarios.push(reference);
        for (name, scenario) in others {
            self = self.with_term(name, scenario, Some(from), None);
        }
        self
    }

    /// Adds the mean slope of the prediction between two scenarios, in which each row's value of
    /// one variable lies its entry of `steps` apart.
    pub fn slope(
        mut self,
        name: impl Into<String>,
        [below, above]: [Scenario<'a>; 2],
        steps: Vec<f64>,
    ) -> Self {
        let from = self.scenarios.len();
        self.scenarios.push(below);
        self.with_term(name.into(), above, Some(from), Some(steps))
    }

    fn with_term(
        mut self,
        name: String,
        scenario: Scenario<'a>,
        from: Option<usize>,
        steps: Option<Vec<f64>>,
    ) -> Self {
        self.terms.push(Term { name, to: self.scenarios.len(), from, steps });
        self.scenarios.push(scenario);
        self
    }

    /// The name of each term.
    pub fn names(&self) -> Vec<String> {
        self.terms.iter().map(|term| term.name.clone()).collect()
    }

    /// Whether a term is a change in the prediction, and not a prediction itself.
    ///
    /// # Panics
    /// If there is no such term.
    pub fn is_effect(&self, term: usize) -> bool {
        self.terms[term].from.is_some()
    }

    /// The row of the scenarios that stands for a row of the model.
    ///
    /// # Panics
    /// If there is no such row.
    #[inline]
    pub fn profile(&self, row: usize) -> usize {
        self.profiles.as_ref().map_or(row, |groups| groups.codes()[row] as usize)
    }

    fn profile_count(&self) -> usize {
        self.scenarios.first().map_or(0, |scenario| scenario.x.rows())
    }

    /// Checks the scenarios against the model's own columns.
    ///
    /// # Errors
    /// If one has other numbers of rows or columns.
    pub fn check(&self, x: &Predictors) -> Result<(), Error> {
        let mut rows = x.rows();
        if let Some(profiles) = &self.profiles {
            check_length("profiles", rows, profiles.len())?;
            rows = profiles.count();
        }
        for Scenario { x: own, offset } in &self.scenarios {
            check_length("columns of a scenario", x.names().len(), own.names().len())?;
            check_length("rows of a scenario", rows, own.rows())?;
            check_length("offsets", rows, offset.as_ref().map_or(rows, |offset| offset.len()))?;
            own.check_shape()?;
        }
        for steps in self.terms.iter().filter_map(|term| term.steps.as_ref()) {
            check_length("steps", rows, steps.len())?;
        }
        Ok(())
    }

    /// The same terms over only these rows of the model.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn select(&self, rows: &[u32]) -> Margins<'static> {
        let (profiles, kept) = match &self.profiles {
            Some(profiles) => {
                let keys = rows.iter().map(|&row| profiles.codes()[row as usize].into());
                let (groups, kept) = Groups::from_bounded_keys(keys, profiles.count() as u64);
                (Some(groups), kept.into_iter().map(|code| code as u32).collect())
            }
            None => (None, rows.to_vec()),
        };
        let scenario = |Scenario { x, offset }: &Scenario| Scenario {
            x: x.select(&kept),
            offset: offset.as_ref().map(|offset| gather(offset, &kept).into()),
        };
        let term = |Term { name, to, from, steps }: &Term| Term {
            name: name.clone(),
            to: *to,
            from: *from,
            steps: steps.as_ref().map(|steps| gather(steps, &kept)),
        };
        Margins {
            scenarios: self.scenarios.iter().map(scenario).collect(),
            terms: self.terms.iter().map(term).collect(),
            profiles,
        }
    }

    /// Each profile's share of the rows' weight.
    fn shares(&self, weights: &[f64]) -> Vec<f64> {
        let (mut shares, per_weight) = (vec![0.0; self.profile_count()], sum(weights).recip());
        for (row, weight) in weights.iter().enumerate().filter(|_| !self.terms.is_empty()) {
            shares[self.profile(row)] += weight * per_weight;
        }
        shares
    }

    fn means(&self, equation: &Equation, progress: &Progress) -> Result<Vec<Vec<f64>>, Error> {
        let job = Job::new(progress, self.scenarios.len() * self.profile_count());
        job.try_map(self.scenarios.len(), |at| self.scenarios[at].means(equation))
    }

    /// The value of each term, given a weight for each row of the model.
    ///
    /// # Errors
    /// A prediction that is not finite, or cancellation.
    ///
    /// # Panics
    /// If there are more weights than rows.
    pub fn values(
        &self,
        equation: &Equation,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Vec<f64>, Error> {
        let (means, shares) = (self.means(equation, progress)?, self.shares(weights));
        Ok(self.terms.iter().map(|term| dot(&shares, &term.own(&means))).collect())
    }

    /// The [`values`](Self::values) with what their variances need.
    ///
    /// # Errors
    /// As [`values`](Self::values).
    ///
    /// # Panics
    /// As [`values`](Self::values).
    pub fn averages(
        &self,
        equation: &Equation,
        weights: &[f64],
        progress: &Progress,
    ) -> Result<Vec<Average>, Error> {
        let (means, shares) = (self.means(equation, progress)?, self.shares(weights));
        let average = |at: usize| {
            let term = &self.terms[at];
            // Under a canonical link, the slope of the mean is the variance function.
            let gradient_of = |scenario: usize| {
                let slope = |(share, &mean)| share * equation.family().variance(mean);
                let slopes =
                    term.per_step(shares.iter().zip(&means[scenario]).map(slope).collect());
                self.scenarios[scenario].x.columns().transposed_times(&slopes)
            };
            let mut gradient = gradient_of(term.to);
            if let Some(from) = term.from {
                add_scaled(-1.0, &gradient_of(from), &mut gradient);
            }
            let own = term.own(&means);
            Average { value: dot(&shares, &own), own, gradient }
        };
        Ok(Job::new(progress, self.terms.len() * shares.len()).map(self.terms.len(), average)?)
    }
}

impl Term {
    /// Its scenarios, each with its sign.
    fn sides(&self) -> impl Iterator<Item = (usize, f64)> {
        std::iter::once((self.to, 1.0)).chain(self.from.map(|from| (from, -1.0)))
    }

    fn own(&self, means: &[Vec<f64>]) -> Vec<f64> {
        let mut own = means[self.to].clone();
        if let Some(from) = self.from {
            add_scaled(-1.0, &means[from], &mut own);
        }
        self.per_step(own)
    }

    fn per_step(&self, mut values: Vec<f64>) -> Vec<f64> {
        if let Some(steps) = &self.steps {
            values.iter_mut().zip(steps).for_each(|(value, step)| *value /= step);
        }
        values
    }
}

impl Average {
    /// Whether the value is the same whichever collinear columns are left out. It is not for a
    /// level that no row has, or for a variable that cannot move without another.
    ///
    /// `bread` is (XᵀWX)⁻¹ of the fit's columns `x`, and `working` holds W. The gradient must lie
    /// in the span of XᵀWX, so that it comes back from a trip through that matrix and its inverse.
    pub fn is_estimable(
        &self,
        equation: &Equation,
        x: &Predictors,
        bread: &Matrix,
        working: impl FnOnce() -> Vec<f64>,
    ) -> bool {
        if !equation.coefficients().contains(&None) {
            return true;
        }
        let columns = x.columns();
        let mut pulls = columns.times(&self.direction(bread));
        pulls.iter_mut().zip(working()).for_each(|(pull, weight)| *pull *= weight);
        let rounding = 1e-9 * self.gradient.iter().fold(0.0, |most, g| g.abs().max(most));
        let comes_back = |((back, own), coefficient): ((f64, &f64), &Option<f64>)| {
            coefficient.is_some() || (back - own).abs() <= 1e-6 * own.abs() + rounding
        };
        let back = columns.transposed_times(&pulls);
        back.into_iter().zip(&self.gradient).zip(equation.coefficients()).all(comes_back)
    }

    /// A symmetric matrix times the gradient. Coefficients that it does not depend on add nothing,
    /// even if their entries are unknown.
    pub fn direction(&self, matrix: &Matrix) -> Vec<f64> {
        (0..matrix.rows()).map(|row| self.along(matrix.row(row))).collect()
    }

    fn along(&self, values: &[f64]) -> f64 {
        self.gradient.iter().zip(values).filter(|(g, _)| **g != 0.0).map(|(g, x)| g * x).sum()
    }
}

impl Fit<'_> {
    /// The estimate of each of the margins over the fit's rows, and their covariance, by the delta
    /// method. The predictors count as fixed, as in R's marginaleffects. A term that is not
    /// [estimable](Average::is_estimable) is `None`.
    ///
    /// # Errors
    /// Scenarios that do not suit the fit, a prediction that is not finite, or cancellation.
    pub fn margins(
        &self,
        margins: &Margins,
        progress: &Progress,
    ) -> Result<(Vec<Option<Estimate>>, Matrix), Error> {
        let (solution, table) = (self.solution(), self.coefficients());
        let (problem, equation) = (solution.problem, solution.equation());
        margins.check(problem.x)?;
        let weights = solution.weighted(vec![1.0; problem.x.rows()]);
        let averages = margins.averages(equation, &weights, progress)?;
        let (count, bread) = (averages.len(), solution.unscaled_covariance());
        let is_known = parallel::map(count, count * weights.len(), |at| {
            let working = || crate::adjustment::working_weights(solution);
            averages[at].is_estimable(equation, problem.x, &bread, working)
        });

        let spread: Vec<Vec<f64>> =
            averages.iter().map(|average| average.direction(table.covariance_matrix())).collect();
        let covariance = Matrix::from_fn(count, count, |i, j| {
            if is_known[i] && is_known[j] { averages[i].along(&spread[j]) } else { f64::NAN }
        });
        let variances: Vec<f64> = (0..count).map(|at| covariance[(at, at)]).collect();
        let mut gradients = Predictors::without_intercept(count);
        for column in 0..bread.rows() {
            let slopes: Vec<f64> = averages.iter().map(|each| each.gradient[column]).collect();
            gradients = gradients.numbers("", slopes);
        }
        let adjustments = self.adjustments_at(&gradients, &variances)?;

        let critical = critical_value(table.level(), table.df().unwrap_or(f64::INFINITY));
        let estimate = |at: usize| {
            let mut estimate = wald(averages[at].value, variances[at], critical, table.df());
            if let Some(&adjustment) = adjustments.get(at).filter(|_| variances[at] > 0.0) {
                estimate =
                    with_interval(estimate, Some(adjustment), Intervals::Adjusted, table.level());
            }
            if let Some(limits) = estimate.interval().filter(|_| !margins.is_effect(at)) {
                let (least, greatest) = equation.family().range();
                let limits = Interval::new(limits.lower().max(least), limits.upper().min(greatest));
                estimate = estimate.with_interval(limits);
            }
            is_known[at].then_some(estimate)
        };
        Ok(((0..count).map(estimate).collect(), covariance))
    }
}
