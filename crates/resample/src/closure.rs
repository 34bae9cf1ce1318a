//! The general path: any statistic, on resamples that are built row by row.

use std::ops::Range;
use std::sync::OnceLock;

use rand::seq::SliceRandom;
use rand_distr::Distribution;
use stat_math::random::fast_stream;

use crate::builtin::Replicate;
use crate::draws::Generator;
use crate::interval::Scale;
use crate::resampled::Observed;
use crate::runner::{Runner, job};
use crate::scheme::{Draw, Plan, Sampling, acceleration};
use crate::{Bootstrap, Cancelled, Error, Method, Resampled};

/// A closure's cost beyond its rows is unknown; this many steps lets small runs use threads.
const CALL_COST: usize = 16;

/// A closure as the general path sees it: it appends its results on a sample.
trait Evaluate<T>: Fn(&mut [T], &mut Vec<Replicate>) + Sync {}
impl<T, F: Fn(&mut [T], &mut Vec<Replicate>) + Sync> Evaluate<T> for F {}

fn plain(value: f64) -> Replicate {
    Replicate { value, variance: 0.0 }
}

impl Bootstrap {
    /// Bootstraps any statistic of any rows: numbers, tuples, references or row numbers.
    ///
    /// The closure may rearrange its sample. Where it has no value it returns NaN, and that
    /// resample is counted and left out.
    ///
    /// ```
    /// use resample::{Bootstrap, Method};
    ///
    /// let waits = [3.0, 5.0, 7.0, 18.0, 43.0, 85.0, 91.0, 98.0, 100.0, 130.0, 230.0, 487.0];
    /// let rate = |waits: &mut [f64]| waits.len() as f64 / waits.iter().sum::<f64>();
    /// let boot = Bootstrap::new(9_999).seed(1).run_with(&waits, rate)?;
    /// assert!(boot.bias() > 0.0);
    /// assert!(boot.interval(Method::Bca, 0.95)?.contains(12.0 / 1297.0));
    /// # Ok::<(), resample::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`run_columns`](Self::run_columns), and blocks without a length.
    pub fn run_with<T: Copy + Sync>(
        &self,
        rows: &[T],
        statistic: impl Fn(&mut [T]) -> f64 + Sync,
    ) -> Result<Resampled, Error> {
        Ok(self.run_vector(rows, |sample| [statistic(sample)])?.remove(0))
    }

    /// Bootstraps a statistic of several values, such as an array or a `Vec`, with a result for
    /// each. Their [`replicates`](Resampled::replicates) come from the same resamples.
    ///
    /// # Errors
    /// Those of [`run_with`](Self::run_with), and [`Error::Width`].
    pub fn run_vector<T: Copy + Sync, V: AsRef<[f64]>>(
        &self,
        rows: &[T],
        statistic: impl Fn(&mut [T]) -> V + Sync,
    ) -> Result<Vec<Resampled>, Error> {
        let evaluate = |sample: &mut [T], results: &mut Vec<Replicate>| {
            results.extend(statistic(sample).as_ref().iter().copied().map(plain));
        };
        self.run_general(rows, Method::Bca, &evaluate, None)
    }

    /// Bootstraps a closure that returns a value and its standard error, which allows the t
    /// interval and makes it the default.
    ///
    /// # Errors
    /// Those of [`run_with`](Self::run_with).
    pub fn run_studentised<T: Copy + Sync>(
        &self,
        rows: &[T],
        statistic: impl Fn(&mut [T]) -> (f64, f64) + Sync,
    ) -> Result<Resampled, Error> {
        let evaluate = |sample: &mut [T], results: &mut Vec<Replicate>| {
            let (value, std_error) = statistic(sample);
            results.push(Replicate { value, variance: std_error * std_error });
        };
        Ok(self.run_general(rows, Method::T, &evaluate, None)?.remove(0))
    }

    /// The parametric bootstrap: each resample is as many fresh draws from `model`, which the
    /// caller has fitted to `rows`. BCa takes its acceleration from the jackknife of the rows.
    ///
    /// ```
    /// use resample::{Bootstrap, rand_distr::Exp};
    ///
    /// let waits = [0.2, 0.5, 0.9, 1.1, 1.6, 2.3, 3.0, 4.1, 4.3];
    /// let mean = |waits: &mut [f64]| waits.iter().sum::<f64>() / 9.0;
    /// let boot = Bootstrap::new(9_999).seed(1).run_parametric(&waits, Exp::new(0.5)?, mean)?;
    /// assert!((boot.std_error() - 2.0 / 3.0).abs() < 0.02);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`run_with`](Self::run_with), and any scheme but independent rows.
    pub fn run_parametric<T: Copy + Sync>(
        &self,
        rows: &[T],
        model: impl Distribution<T> + Sync,
        statistic: impl Fn(&mut [T]) -> f64 + Sync,
    ) -> Result<Resampled, Error> {
        let evaluate =
            |sample: &mut [T], results: &mut Vec<Replicate>| results.push(plain(statistic(sample)));
        let simulate = |generator: &mut Generator, sample: &mut Vec<T>| {
            sample.clear();
            sample.extend(rows.iter().map(|_| model.sample(generator)));
        };
        Ok(self.run_general(rows, Method::Bca, &evaluate, Some(&simulate))?.remove(0))
    }

    fn run_general<T: Copy + Sync>(
        &self,
        rows: &[T],
        default: Method,
        evaluate: &impl Evaluate<T>,
        simulate: Option<Simulate<T>>,
    ) -> Result<Vec<Resampled>, Error> {
        let plan = Plan::new(&self.scheme, rows.len())?;
        if plan.lacks_block_length() {
            return Err(Error::Settings(
                "a closure needs a block length; `block_length` finds one",
            ));
        }
        if simulate.is_some() && (plan.sampling != Sampling::Independent || plan.sides.is_some()) {
            return Err(Error::Settings(
                "a parametric bootstrap draws independent rows of one group",
            ));
        }
        let rows = plan.arrange(rows);
        let Some(sides) = &plan.sides else {
            return self.run_plan(&plan, &rows, default, evaluate, simulate);
        };
        let tagged: Vec<(T, u8)> = rows.iter().copied().zip(sides.iter().copied()).collect();
        let subtract = |sample: &mut [(T, u8)], results: &mut Vec<Replicate>| {
            compare(sample, plan.is_ratio, evaluate, results)
        };
        self.run_plan(&plan, &tagged, default, &subtract, None)
    }

    fn run_plan<T: Copy + Sync>(
        &self,
        plan: &Plan,
        rows: &[T],
        default: Method,
        evaluate: &impl Evaluate<T>,
        simulate: Option<Simulate<T>>,
    ) -> Result<Vec<Resampled>, Error> {
        let mut observed = vec![];
        evaluate(&mut rows.to_vec(), &mut observed);
        let width = observed.len();
        if width == 0 || observed.iter().any(|result| !result.value.is_finite()) {
            return Err(Error::Undefined { cause: "the closure gave no finite value" });
        }
        let (runner, run) = self.start(default, width)?;
        let has_std_error = default == Method::T;
        if run.methods.contains(&Method::T) && !has_std_error {
            return Err(Error::NotStudentised(Method::T));
        }

        let other_width = &OnceLock::new();
        let replicates = runner.run(rows.len() + CALL_COST, width, || {
            let (mut draw, mut sample, mut values) = (Draw::new(plan), vec![], vec![]);
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for results in results.chunks_mut(width) {
                    // A closure may take any time.
                    if self.progress.check().is_err() {
                        return;
                    }
                    match simulate {
                        Some(simulate) => simulate(generator, &mut sample),
                        None => draw.resample(generator, rows, &mut sample),
                    }
                    values.clear();
                    evaluate(&mut sample, &mut values);
                    if values.len() == width {
                        results.copy_from_slice(&values);
                    } else {
                        other_width.get_or_init(|| values.len());
                    }
                }
            }
        })?;
        if let Some(&found) = other_width.get() {
            return Err(Error::Width { expected: width, found });
        }

        let accelerations = accelerations(plan, rows, &runner, width, evaluate)?;
        let result = |(index, (observed, acceleration)): (usize, (&Replicate, f64))| {
            let mut calibration = plan.calibrate(None);
            calibration.std_error =
                Some(observed.variance.sqrt()).filter(|se| has_std_error && se.is_finite());
            calibration.noise_shown = 1.0;
            let observed = Observed {
                offset: 0.0,
                value: observed.value,
                acceleration,
                scale: Scale::Plain,
                floor: None,
                symmetric: false,
                calibration,
            };
            let own: Vec<Replicate> =
                replicates.iter().copied().skip(index).step_by(width).collect();
            Resampled::new(observed, &own, run.clone())
        };
        observed.iter().zip(accelerations).enumerate().map(result).collect()
    }
}

/// Fills a sample from a model.
type Simulate<'a, T> = &'a (dyn Fn(&mut Generator, &mut Vec<T>) + Sync);

/// Appends the results on side 0 less, or over, those on side 1.
fn compare<T: Copy>(
    sample: &[(T, u8)],
    is_ratio: bool,
    evaluate: &impl Evaluate<T>,
    results: &mut Vec<Replicate>,
) {
    let [first, second] = [0, 1].map(|side| {
        let mut rows: Vec<T> = sample.iter().filter(|row| row.1 == side).map(|row| row.0).collect();
        let mut values = vec![];
        if !rows.is_empty() {
            evaluate(&mut rows, &mut values);
        }
        values
    });
    let at = |values: &[Replicate], index| values.get(index).copied().unwrap_or(plain(f64::NAN));
    results.extend((0..first.len().max(second.len())).map(|index| {
        let (a, b) = (at(&first, index), at(&second, index));
        if is_ratio {
            let value = a.value / b.value;
            let variance = (a.variance + value * value * b.variance) / (b.value * b.value);
            return Replicate { value, variance };
        }
        Replicate { value: a.value - b.value, variance: a.variance + b.variance }
    }));
}

/// The acceleration of each value of a closure.
///
/// Leaving out every unit of a large sample would cost more than the bootstrap itself. Past a
/// twentieth of the resamples, units are left out in random groups, and of many strata only some
/// are used; the acceleration is then off by about 0.4 over the number of groups.
fn accelerations<T: Copy + Sync>(
    plan: &Plan,
    rows: &[T],
    runner: &Runner,
    width: usize,
    evaluate: &impl Evaluate<T>,
) -> Result<Vec<f64>, Cancelled> {
    let budget = (runner.resamples / 20).max(100);
    let every_strata: Vec<Vec<Range<usize>>> = match plan.block_length() {
        Some(length) => vec![
            (0..rows.len()).step_by(length).map(|row| row..rows.len().min(row + length)).collect(),
        ],
        None => (plan.strata.iter())
            .map(|stratum| stratum.units.clone().map(|unit| plan.rows_of(unit)).collect())
            .collect(),
    };
    let all_strata = every_strata.len();
    let mut strata: Vec<_> =
        every_strata.into_iter().step_by((3 * all_strata).div_ceil(budget)).collect();
    let units: usize = strata.iter().map(Vec::len).sum();
    let mut generator = fast_stream(runner.seed, u64::MAX);
    let (mut groups, mut spans): (Vec<Vec<Range<usize>>>, _) = (vec![], vec![]);
    for stratum in &mut strata {
        stratum.shuffle(&mut generator);
        let count = (budget * stratum.len() / units).max(3).min(stratum.len());
        spans.push(groups.len()..groups.len() + count);
        groups.extend(
            (0..count).map(|first| stratum.iter().skip(first).step_by(count).cloned().collect()),
        );
    }
    groups.iter_mut().for_each(|group| group.sort_by_key(|run| run.start));

    let without = job(runner.progress, groups.len(), rows.len()).map_with(
        groups.len(),
        Vec::new,
        |sample, group| {
            let mut values = vec![];
            copy_without(rows, &groups[group], sample);
            evaluate(sample, &mut values);
            values
        },
    )?;
    let thinning = (strata.len() as f64 / all_strata as f64).sqrt();
    let of_value = |index: usize| {
        let value =
            |values: &Vec<Replicate>| values.get(index).map_or(f64::NAN, |result| result.value);
        let values: Vec<f64> = without.iter().map(value).collect();
        thinning * acceleration(spans.iter().map(|span| &values[span.clone()]))
    };
    Ok((0..width).map(of_value).collect())
}

/// Sets `sample` to the rows outside the ascending runs.
pub(crate) fn copy_without<T: Copy>(rows: &[T], runs: &[Range<usize>], sample: &mut Vec<T>) {
    sample.clear();
    let mut next = 0;
    for run in runs {
        sample.extend_from_slice(&rows[next..run.start]);
        next = run.end;
    }
    sample.extend_from_slice(&rows[next..]);
}
