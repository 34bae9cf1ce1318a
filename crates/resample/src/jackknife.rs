use std::fmt;

use stat_math::adjusted::{Stratum, Tally, Unit};
use stat_math::arithmetic::Arithmetic;
use stat_math::vector::mean;
use stat_types::{Adjustment, Intervals, Significant, write_table};

use crate::aggregate::{self, Aggregate};
use crate::builtin::{self, Composite, Estimator, Need};
use crate::closure::copy_without;
use crate::interval::Scale;
use crate::resampled::std_dev;
use crate::runner::job;
use crate::scheme::{Plan, Scheme};
use crate::{Error, Estimate, Groups, Interval, Level, Progress, Statistic};

/// The jackknife: the statistic again without each row, or each cluster, in turn.
///
/// With m units and θ₍ᵢ₎ the value without unit i, the bias is (m − 1)(mean θ₍ᵢ₎ − θ) and the
/// variance (m − 1)/m · Σ(θ₍ᵢ₎ − mean θ₍ᵢ₎)², as in R's `bootstrap::jackknife`. The built-in
/// statistics take no more than a sort in all, except Spearman's by cluster.
///
/// ```
/// use resample::{Jackknife, Statistic};
///
/// // For a mean, the jackknife gives s/√n.
/// let jack = Jackknife::new().run(&[2.0, 4.0, 4.0, 6.0], Statistic::Mean)?;
/// assert!((jack.std_error() - (8.0_f64 / 3.0 / 4.0).sqrt()).abs() < 1e-12);
/// # Ok::<(), resample::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Jackknife {
    pub(crate) scheme: Scheme,
    intervals: Intervals,
    level: Level,
    pub(crate) progress: Progress,
}

/// The result of a [`Jackknife`].
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Jackknifed {
    value: f64,
    bias: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::wire::std_error"))]
    std_error: f64,
    /// The change in the value without each unit.
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::wire::changes"))]
    changes: Vec<f64>,
    scale: Scale,
    pub(crate) adjustment: Option<Adjustment>,
    intervals: Intervals,
    level: Level,
}

impl Jackknife {
    /// The jackknife by row.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out whole clusters.
    pub fn clusters(mut self, clusters: &Groups) -> Self {
        self.scheme.clusters = Some(clusters.clone());
        self
    }

    /// The kind of interval.
    pub fn intervals(self, intervals: Intervals) -> Self {
        Self { intervals, ..self }
    }

    /// The level of the interval.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Where to report the units done, and what may cancel them.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Jackknifes a statistic of one column.
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns).
    pub fn run(&self, values: &[f64], statistic: Statistic) -> Result<Jackknifed, Error> {
        self.run_columns(&[values], statistic)
    }

    /// Jackknifes a statistic of two columns.
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns).
    pub fn run_paired(
        &self,
        x: &[f64],
        y: &[f64],
        statistic: Statistic,
    ) -> Result<Jackknifed, Error> {
        self.run_columns(&[x, y], statistic)
    }

    /// Jackknifes a statistic of as many columns as it takes.
    ///
    /// # Errors
    /// [`Error::JackknifeOfQuantile`]; a value that is not finite; fewer than two units; a
    /// statistic that is undefined on the sample, or without one of its units.
    pub fn run_columns(
        &self,
        columns: &[&[f64]],
        statistic: Statistic,
    ) -> Result<Jackknifed, Error> {
        if statistic.probability().is_some() {
            return Err(Error::JackknifeOfQuantile);
        }
        statistic.check(columns)?;
        let plan = Plan::new(&self.scheme, columns[0].len())?;
        let estimator = builtin::prepare(statistic, columns, &plan);
        let (offset, value) = (estimator.offset(), estimator.value());
        if !(offset + value).is_finite() {
            return Err(statistic.undefined());
        }
        let result = self.summarise(
            &plan,
            offset,
            value,
            estimator.without_each(&plan, Need::Exact, &self.progress)?,
        )?;
        Ok(Jackknifed { scale: statistic.scale().at(result.value), ..result })
    }

    /// Jackknifes a function of [`Aggregate`]s.
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns), and a weight that is negative or not finite.
    pub fn run_function(&self, function: &Arithmetic<Aggregate>) -> Result<Jackknifed, Error> {
        let is_quantile = |each: &Aggregate| each.measure.statistic()?.probability();
        if function.inputs().iter().find_map(is_quantile).is_some() {
            return Err(Error::JackknifeOfQuantile);
        }
        let plan = Plan::new(&self.scheme, aggregate::check(std::slice::from_ref(function))?)?;
        let composite = Composite::new(function, &plan)?;
        let without = composite.without_each(&plan, Need::Exact, &self.progress)?;
        let result = self.summarise(&plan, 0.0, composite.value(), without)?;
        let scale = aggregate::as_statistic(function).map_or(Scale::Plain, Statistic::scale);
        Ok(Jackknifed { scale: scale.at(result.value), ..result })
    }

    /// Jackknifes any smooth statistic of any rows, calling it once for each unit.
    ///
    /// # Errors
    /// Fewer than two units, or a value of the closure that is not finite.
    pub fn run_with<T: Copy + Sync>(
        &self,
        rows: &[T],
        statistic: impl Fn(&mut [T]) -> f64 + Sync,
    ) -> Result<Jackknifed, Error> {
        let plan = Plan::new(&self.scheme, rows.len())?;
        let rows = plan.arrange(rows);
        let value = statistic(&mut rows.to_vec());
        if !value.is_finite() {
            return Err(Error::Undefined { cause: "the closure gave no finite value" });
        }
        let job = job(&self.progress, plan.units(), rows.len()).named("Leaving out");
        let without = job.map_with(plan.units(), Vec::new, |sample, unit| {
            copy_without(&rows, &[plan.rows_of(unit)], sample);
            statistic(sample)
        })?;
        self.summarise(&plan, 0.0, value, without)
    }

    pub(crate) fn summarise(
        &self,
        plan: &Plan,
        offset: f64,
        value: f64,
        mut changes: Vec<f64>,
    ) -> Result<Jackknifed, Error> {
        if let Some(unit) = changes.iter().position(|without| !without.is_finite()) {
            let row = plan.original_row(plan.rows_of(unit).start);
            let unit = match &self.scheme.clusters {
                Some(clusters) => {
                    format!("cluster {}", clusters.label(clusters.codes()[row] as usize))
                }
                None => format!("row {}", row + 1),
            };
            return Err(Error::UndefinedWithout { unit, row });
        }
        changes.iter_mut().for_each(|without| *without -= value);
        let units = changes.len() as f64;
        let std_error = std_dev(changes.clone()) * (units - 1.0) / units.sqrt();
        let centre = mean(&changes);
        // A mean has no bias, but the rounding of its changes would show as one.
        let bias = Some((units - 1.0) * centre).filter(|bias| bias.abs() > 1e-11 * std_error);
        let is_adjusted = self.intervals == Intervals::Adjusted;
        Ok(Jackknifed {
            scale: Scale::Plain,
            adjustment: is_adjusted.then(|| adjustment(plan, &changes, centre, std_error)),
            intervals: self.intervals,
            value: offset + value,
            bias: bias.unwrap_or(0.0),
            std_error,
            changes,
            level: self.level,
        })
    }
}

/// The jackknife has already undone the units' leverage, so its standard error stays.
fn adjustment(plan: &Plan, changes: &[f64], centre: f64, std_error: f64) -> Adjustment {
    let unit = |(unit, change): (usize, &f64)| {
        let share = plan.rows_of(unit).len() as f64 / plan.rows as f64;
        Unit { deviation: (centre - change) / std_error, share, variances: [share; 3] }
    };
    let units: Vec<Unit> = changes.iter().enumerate().map(unit).collect();
    let mut tally = Tally::default();
    tally.add(Stratum { units: &units, size: units.len(), correction: 1.0, residual: 0.0 });
    Adjustment { std_error, ..tally.adjustment(std_error, 1.0) }
}

impl Jackknifed {
    /// The statistic on the sample.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// Its standard error.
    pub fn std_error(&self) -> f64 {
        self.std_error
    }

    /// Its bias.
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// The value less its bias.
    pub fn corrected(&self) -> f64 {
        self.value - self.bias
    }

    /// The number of units less one.
    pub fn df(&self) -> f64 {
        (self.changes.len() - 1) as f64
    }

    /// The interval: on the log scale for a variance, standard deviation or geometric mean, and on
    /// Fisher's z for a correlation.
    pub fn interval(&self) -> Interval {
        let plain = Adjustment::new(self.std_error, self.intervals.df(self.df()));
        self.scale.interval(self.value, self.adjustment.unwrap_or(plain), self.level)
    }

    /// The value with its standard error, interval and degrees of freedom.
    pub fn estimate(&self) -> Estimate {
        let estimate = Estimate::new(self.value)
            .with_std_error(self.std_error)
            .with_df(self.intervals.df(self.df()))
            .with_interval(self.interval());
        self.adjustment.map_or(estimate, |adjustment| estimate.with_adjustment(adjustment))
    }

    /// The covariance with another statistic that was jackknifed on the same units.
    pub fn covariance_with(&self, other: &Self) -> f64 {
        let (own, others) = (mean(&self.changes), mean(&other.changes));
        let products =
            self.changes.iter().zip(&other.changes).map(|(a, b)| (a - own) * (b - others));
        products.sum::<f64>() * self.df() / (self.df() + 1.0)
    }

    /// The statistic without each row in turn, or without each cluster that has rows, by code.
    pub fn without_each(&self) -> Vec<f64> {
        self.changes.iter().map(|change| self.value + change).collect()
    }

    /// The influence of each unit, (m − 1)(θ − θ₍ᵢ₎); for a mean, the value less the mean.
    /// R's `boot::empinf(type = "jack")`.
    pub fn influence(&self) -> Vec<f64> {
        self.changes.iter().map(|change| 0.0 - self.df() * change).collect()
    }
}

impl fmt::Display for Jackknifed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers =
            [self.value, self.bias, self.std_error].map(|x| Significant(x, 6).to_string());
        let row = numbers.into_iter().chain([self.interval().to_string()]).collect();
        write_table(f, &["estimate", "bias", "SE", &self.level.to_string()], [row])
    }
}
