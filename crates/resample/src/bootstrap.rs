use stat_math::adjusted::Shape;
use stat_types::Adjustment;

use crate::builtin::{self, Need};
use crate::interval::{Scale, check_enough};
use crate::resampled::{Observed, Run};
use crate::runner::Runner;
use crate::scheme::{Kind, Plan, Scheme};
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
        let (runner, mut run) = self.start(statistic.default_interval(), 1)?;
        let mut plan = Plan::new(&self.scheme, columns[0].len())?;
        let estimator = builtin::prepare(statistic, columns, &plan);
        let (offset, value) = (estimator.offset(), estimator.value());
        if !(offset + value).is_finite() {
            return Err(statistic.undefined());
        }

        let studentise = run.methods.contains(&Method::T);
        let influence =
            (studentise || plan.kind != Kind::Independent).then(|| estimator.influence());
        plan.choose_block_length(influence.as_deref());
        run.block_length = plan.block_length();
        let is_share = || columns[0].iter().all(|&value| value == 0.0 || value == 1.0);
        let scale = match statistic {
            _ if plan.sides.is_some() => Scale::Plain,
            Statistic::Mean if is_share() => Scale::Share,
            _ => statistic.scale(),
        };
        let calibration = plan.calibrate(influence.as_deref());
        let is_spread = matches!(statistic, Statistic::Variance | Statistic::StdDev);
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
            plan.acceleration(&estimator.without_each(&plan, Need::Skewness, &self.progress)?);
        let symmetric = statistic.scale() == Scale::Fisher;
        let observed =
            Observed { offset, value, acceleration, scale, symmetric, calibration, floor };
        let mut result =
            Resampled::new(observed, &estimator.replicates(&plan, &runner, studentise)?, run)?;
        if let Some(p) = statistic.probability() {
            let sizes = self.scheme.between.as_ref().map(Groups::sizes);
            let rows = sizes.into_iter().flatten().fold(plan.rows, usize::min) as f64;
            result.beyond = libm::pow(p, rows) + libm::pow(1.0 - p, rows);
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
