use stat_math::adjusted::Shape;
use stat_math::arithmetic::Arithmetic;
use stat_types::Adjustment;

use crate::aggregate::{self, Aggregate};
use crate::builtin::{self, Composite, Estimator, Need};
use crate::interval::{Scale, check_enough};
use crate::resampled::{Observed, Run};
use crate::runner::Runner;
use crate::scheme::{Plan, Sampling, Scheme};
use crate::{Blocks, Error, Groups, Level, Method, Progress, Resampled, Seed, Statistic};

/// The settings of a bootstrap: how many resamples, and of what.
///
/// Rows are resampled independently unless [`strata`](Self::strata),
/// [`clusters`](Self::clusters) or [`blocks`](Self::blocks) say otherwise. Every scheme works with
/// the built-in statistics ([`run`](Self::run)) and with closures ([`run_with`](Self::run_with)).
/// Memory grows with the rows plus the resamples, never with their product.
///
/// ```
/// use resample::{Bootstrap, Groups, Method, Statistic};
///
/// let score = [61.0, 64.0, 59.0, 72.0, 75.0, 70.0, 66.0, 68.0, 55.0, 58.0];
/// let school = Groups::of(&["a", "a", "a", "b", "b", "b", "c", "c", "d", "d"]);
/// let by_row = Bootstrap::new(9_999).seed(1).run(&score, Statistic::Mean)?;
/// let by_school = Bootstrap::new(9_999).seed(1).clusters(&school).run(&score, Statistic::Mean)?;
/// assert!(by_school.std_error() > 1.5 * by_row.std_error());
/// assert!(by_school.interval(Method::T, 0.95)?.contains(64.8));
/// # Ok::<(), resample::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Bootstrap {
    resamples: usize,
    seed: Option<Seed>,
    level: Level,
    methods: Vec<Method>,
    pub(crate) progress: Progress,
    pub(crate) scheme: Scheme,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self::new(9_999)
    }
}

impl Bootstrap {
    /// A bootstrap of so many resamples. With 999 or 9,999 the usual limits fall on single
    /// replicates.
    pub fn new(resamples: usize) -> Self {
        Self {
            resamples,
            seed: None,
            level: Level::default(),
            methods: vec![],
            progress: Progress::default(),
            scheme: Scheme::default(),
        }
    }

    /// Fixes the draws. Without it each run draws a seed, which [`Resampled::seed`] reports.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// The level at which the result prints and gives its [`estimate`](Resampled::estimate).
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// The intervals to print, in place of the statistic's default. Any but [`Method::T`] can be
    /// read from any result; that one costs more, and is prepared only if it is among these.
    pub fn methods(self, methods: impl IntoIterator<Item = Method>) -> Self {
        Self { methods: methods.into_iter().collect(), ..self }
    }

    /// Where to report the resamples done, and what may cancel them.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Resamples within each stratum.
    ///
    /// The plain bootstrap of m units has only (m − 1)/m of the right variance, which matters in
    /// small strata. So with strata or clusters, each resample sets one unit of every stratum aside
    /// at random and draws m from the rest (the bootknife; Hesterberg, 2004).
    pub fn strata(mut self, strata: &Groups) -> Self {
        self.scheme.strata = Some(strata.clone());
        self
    }

    /// Resamples whole clusters. The same code in two strata names two clusters.
    pub fn clusters(mut self, clusters: &Groups) -> Self {
        self.scheme.clusters = Some(clusters.clone());
        self
    }

    /// Also resamples the rows inside each drawn cluster. That counts their variation twice, so the
    /// standard error is too large; the t and BCa intervals of built-in statistics allow for it.
    pub fn two_stage(mut self) -> Self {
        self.scheme.two_stage = true;
        self
    }

    /// Makes the statistic a difference: that of the first of two groups less that of the second.
    ///
    /// Each group is resampled on its own, unless clusters or blocks hold rows of both.
    pub fn between(mut self, groups: &Groups) -> Self {
        self.scheme.between = Some(groups.clone());
        self.scheme.is_ratio = false;
        self
    }

    /// Like [`between`](Self::between), but the statistic of the first group is divided by that of
    /// the second. The t interval is on the log scale, unless some resample gives a negative ratio.
    pub fn ratio_between(mut self, groups: &Groups) -> Self {
        self.scheme.between = Some(groups.clone());
        self.scheme.is_ratio = true;
        self
    }

    /// Resamples runs of consecutive rows, for a time series.
    pub fn blocks(mut self, blocks: Blocks) -> Self {
        self.scheme.blocks = Some(blocks);
        self
    }

    /// The length, or mean length, of the blocks. By default it is
    /// [`block_length`](crate::block_length) of the statistic's influence values; a closure has
    /// none, and needs this.
    pub fn block_length(mut self, length: usize) -> Self {
        self.scheme.block_length = Some(length);
        self
    }

    /// Bootstraps a statistic of one column.
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns).
    pub fn run(&self, values: &[f64], statistic: Statistic) -> Result<Resampled, Error> {
        self.run_columns(&[values], statistic)
    }

    /// Bootstraps a statistic of two columns, whose rows stay paired.
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns).
    pub fn run_paired(
        &self,
        x: &[f64],
        y: &[f64],
        statistic: Statistic,
    ) -> Result<Resampled, Error> {
        self.run_columns(&[x, y], statistic)
    }

    /// Bootstraps a statistic of as many columns as it takes.
    ///
    /// # Errors
    /// If a value is not finite, the statistic is undefined on the sample or on most resamples,
    /// the scheme leaves nothing to resample, or there are too few resamples for the level.
    pub fn run_columns(
        &self,
        columns: &[&[f64]],
        statistic: Statistic,
    ) -> Result<Resampled, Error> {
        statistic.check(columns)?;
        if self.scheme.is_ratio {
            return self.run_function(&Arithmetic::of(Aggregate::new(statistic, columns)));
        }
        let started = self.start(statistic.default_interval(), 1)?;
        let mut plan = Plan::new(&self.scheme, columns[0].len())?;
        let estimator = builtin::prepare(statistic, columns, &plan);
        if !(estimator.offset() + estimator.value()).is_finite() {
            return Err(statistic.undefined());
        }
        if plan.lacks_block_length() {
            plan.choose_block_length([&estimator.influence()[..]]);
        }
        let sizes = self.scheme.between.as_ref().map(Groups::sizes);
        let rows = sizes.into_iter().flatten().fold(plan.rows, usize::min);
        self.resample(&plan, &*estimator, Some((statistic, columns[0])), rows, started)
    }

    /// Bootstraps a function of [`Aggregate`]s. A function of sums costs about as much as a built-in
    /// statistic, and gets the t interval by default; one with a quantile or Gini index gets BCa.
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns), and a weight that is negative or not finite.
    pub fn run_function(&self, function: &Arithmetic<Aggregate>) -> Result<Resampled, Error> {
        self.run_functions(std::slice::from_ref(function))?.swap_remove(0)
    }

    /// Bootstraps several functions on the same resamples. One that is undefined has its own error.
    ///
    /// # Errors
    /// Those of [`run_function`](Self::run_function) that lie in the settings or the values.
    pub fn run_functions(
        &self,
        functions: &[Arithmetic<Aggregate>],
    ) -> Result<Vec<Result<Resampled, Error>>, Error> {
        let mut plan = Plan::new(&self.scheme, aggregate::check(functions)?)?;
        if plan.lacks_block_length() {
            let influence = |function| Some(Composite::new(function, &plan).ok()?.influence());
            let influences: Vec<Vec<f64>> = functions.iter().filter_map(influence).collect();
            plan.choose_block_length(influences.iter().map(Vec::as_slice));
        }
        let seeded = self.clone().seed(self.seed.unwrap_or_else(Seed::random));
        let mut results = Vec::new();
        for function in functions {
            let started = seeded.start(aggregate::default_interval(function), functions.len())?;
            let named = aggregate::as_statistic(function);
            let named = named.map(|statistic| (statistic, function.inputs()[0].columns[0]));
            results.push(Composite::new(function, &plan).and_then(|composite| {
                self.resample(&plan, &composite, named, composite.fewest_rows, started)
            }));
            self.progress.check()?;
        }
        Ok(results)
    }

    /// Bootstraps a prepared statistic that rests on so many `rows`. If it is a built-in one, `named`
    /// holds that and its first column.
    fn resample(
        &self,
        plan: &Plan,
        estimator: &dyn Estimator,
        named: Option<(Statistic, &[f64])>,
        rows: usize,
        (runner, mut run): (Runner, Run),
    ) -> Result<Resampled, Error> {
        let (offset, value) = (estimator.offset(), estimator.value());
        let statistic = named.map(|(statistic, _)| statistic);
        let studentise = run.methods.contains(&Method::T);
        let influence =
            (studentise || plan.sampling != Sampling::Independent).then(|| estimator.influence());
        run.block_length = plan.block_length();
        let replicates = estimator.replicates(plan, &runner, studentise)?;
        let is_share = |values: &[f64]| values.iter().all(|&x| x == 0.0 || x == 1.0 || x.is_nan());
        let scale = match named {
            _ if plan.is_ratio && !replicates.iter().any(|each| each.value < 0.0) => Scale::Log,
            _ if plan.sides.is_some() => Scale::Plain,
            Some((Statistic::Mean, values)) if is_share(values) => Scale::Share,
            Some((statistic, _)) => statistic.scale(),
            None => Scale::Plain,
        };
        let calibration = plan.calibrate(influence.as_deref());
        let is_spread = matches!(statistic, Some(Statistic::Variance | Statistic::StdDev));
        let floor =
            (influence.filter(|_| is_spread && plan.sides.is_none())).and_then(|influence| {
                let Shape { skewness, df, .. } = plan.shape(&influence)?;
                Some(Adjustment {
                    std_error: calibration.std_error?,
                    df: df.min(calibration.df),
                    skewness,
                })
            });
        let acceleration =
            plan.acceleration(&estimator.without_each(plan, Need::Skewness, &self.progress)?);
        let symmetric = statistic.is_some_and(|statistic| statistic.scale() == Scale::Fisher);
        let observed =
            Observed { offset, value, acceleration, scale, symmetric, calibration, floor };
        let mut result = Resampled::new(observed, &replicates, run)?;
        if let Some(p) = statistic.and_then(Statistic::probability) {
            result.beyond = libm::pow(p, rows as f64) + libm::pow(1.0 - p, rows as f64);
        }
        Ok(result)
    }

    /// Checks the number of resamples for a statistic of `width` values, and settles the defaults.
    pub(crate) fn start(&self, default: Method, width: usize) -> Result<(Runner<'_>, Run), Error> {
        let seed = self.seed.unwrap_or_else(Seed::random);
        let runner = Runner { resamples: self.resamples, seed, progress: &self.progress };
        runner.check(width)?;
        let mut methods = vec![];
        let asked = if self.methods.is_empty() { &[default][..] } else { &self.methods };
        for &method in asked {
            check_enough(method, self.level, self.resamples)?;
            if !methods.contains(&method) {
                methods.push(method);
            }
        }
        let block_length = self.scheme.block_length;
        Ok((runner, Run { methods, level: self.level, seed, block_length }))
    }
}
