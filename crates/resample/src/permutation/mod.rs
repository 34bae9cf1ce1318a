//! Permutation tests.

mod arrangements;
mod association;
mod groups;

use arrangements::Source;

use crate::builtin::Replicate;
use crate::draws::Generator;
use crate::runner::{Runner, job};
use crate::scheme::Plan;
use crate::{Error, Groups, Progress, Seed};

/// The settings of a permutation test: of [two groups](Self::between), of [pairs](Self::paired) or
/// of [association](Self::association).
///
/// If there are no more arrangements than were asked for, every one is tried, and the p-value is
/// the share that are at least as extreme as the data. Otherwise it is (1 + b)/(1 + B), where b of
/// B random ones are. Either way, a test at level α rejects exchangeable data at most α of the time.
///
/// ```
/// use resample::{Aggregate, Arithmetic, Groups, Permutation, Statistic};
///
/// let y = [12.0, 15.0, 9.0, 20.0, 17.0, 8.0, 11.0, 7.0, 10.0, 6.0];
/// let groups = Groups::of(&[["a"; 5], ["b"; 5]].concat());
/// let mean = Arithmetic::of(Aggregate::new(Statistic::Mean, &[&y]));
/// let test = Permutation::new(9_999).between(&groups, &mean)?;
/// assert!(test.is_exact());
/// assert_eq!(test.p_value(), 8.0 / 252.0);
/// # Ok::<(), resample::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Permutation {
    arrangements: usize,
    seed: Option<Seed>,
    strata: Option<Groups>,
    clusters: Option<Groups>,
    alternative: Alternative,
    is_plain: bool,
    progress: Progress,
}

/// Which arrangements count as at least as extreme as the data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Alternative {
    /// Those as far from the [null value](Permuted::null_value), on either side.
    #[default]
    TwoSided,
    /// Those as high.
    Greater,
    /// Those as low.
    Less,
}

/// The result of a [`Permutation`] test.
#[derive(Debug, Clone, PartialEq)]
pub struct Permuted {
    value: f64,
    null_value: f64,
    p_value: f64,
    is_exact: bool,
    is_studentised: bool,
    replicates: Vec<Option<f64>>,
    seed: Seed,
}

/// What is known of a test from the data alone.
struct Test {
    observed: Replicate,
    null: Null,
    /// The size of the numbers from which the statistic is computed, which sets its rounding error.
    magnitude: f64,
    is_studentised: bool,
    /// The number of arrangements, if they are few enough to try them all.
    count: Option<usize>,
}

/// Where the statistic lies when there is no effect.
enum Null {
    At(f64),
    /// The median of the arrangements, among them the data's own, so that all are treated alike.
    Median,
}

impl Permutation {
    /// A test on at most so many arrangements.
    pub fn new(arrangements: usize) -> Self {
        Self {
            arrangements,
            seed: None,
            strata: None,
            clusters: None,
            alternative: Alternative::default(),
            is_plain: false,
            progress: Progress::default(),
        }
    }

    /// Fixes the draws. Without it each run draws a seed, which [`Permuted::seed`] reports.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Rearranges only within each stratum.
    pub fn strata(self, strata: &Groups) -> Self {
        Self { strata: Some(strata.clone()), ..self }
    }

    /// Moves whole clusters. The same code in two strata names two clusters.
    pub fn clusters(self, clusters: &Groups) -> Self {
        Self { clusters: Some(clusters.clone()), ..self }
    }

    /// The side on which to look; both by default.
    pub fn alternative(self, alternative: Alternative) -> Self {
        Self { alternative, ..self }
    }

    /// Compares differences of means as they are. By default each is divided by its own standard
    /// error, so that large groups with equal means and unequal spreads are not told apart.
    pub fn plain(self) -> Self {
        Self { is_plain: true, ..self }
    }

    /// Where to report the arrangements done, and what may cancel them.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    fn runner(&self) -> Runner<'_> {
        let seed = self.seed.unwrap_or_else(Seed::random);
        Runner { resamples: self.arrangements, seed, progress: &self.progress }
    }

    fn plan(&self, rows: usize) -> Result<Plan, Error> {
        self.runner().check(1)?;
        Plan::for_rearranging(self.strata.as_ref(), self.clusters.as_ref(), rows)
    }

    /// Has workers evaluate the arrangements, each in about `cost` steps, and judges the data by them.
    fn run<W: FnMut(&mut Source, &mut [Replicate])>(
        &self,
        test: Test,
        cost: usize,
        worker: impl Fn() -> W + Sync,
    ) -> Result<Permuted, Error> {
        const RUN: usize = 64;
        if !test.observed.value.is_finite() {
            let cause = "it has no value in one of the groups, which may be too small";
            return Err(Error::Undefined { cause });
        }
        let runner = self.runner();
        let replicates = match test.count {
            Some(1) => return Err(Error::NothingToPermute),
            Some(count) => {
                let mut all = vec![Replicate::default(); count];
                let fill = |worker: &mut W, index: usize, results: &mut [Replicate]| {
                    worker(&mut Source::Numbered(index * RUN), results);
                };
                job(&self.progress, count, cost).fill(&mut all, RUN, worker, fill)?;
                self.progress.check()?;
                all
            }
            None => runner.run(cost, 1, || {
                let mut worker = worker();
                move |generator: &mut Generator, results: &mut [Replicate]| {
                    worker(&mut Source::Drawn(generator), results);
                }
            })?,
        };
        Ok(test.judge(&replicates, self.alternative, runner.seed))
    }
}

impl Test {
    fn judge(&self, replicates: &[Replicate], alternative: Alternative, seed: Seed) -> Permuted {
        let own = self.count.is_none().then_some(&self.observed);
        let all = || replicates.iter().chain(own).filter(|each| each.value.is_finite());
        let null_value = match self.null {
            Null::At(value) if value.is_finite() => value,
            _ => stat_math::order::quantile(
                &mut all().map(|each| each.value).collect::<Vec<_>>(),
                0.5,
            ),
        };
        let distance = |each: &Replicate| match alternative {
            Alternative::TwoSided => (each.value - null_value).abs(),
            Alternative::Greater => each.value - null_value,
            Alternative::Less => null_value - each.value,
        };
        // Arrangements that tie with the data must count, though their sums ran in another order.
        let mut sizes: Vec<f64> = all().map(|each| (each.value - null_value).abs()).collect();
        let typical = stat_math::order::quantile(&mut sizes, 0.9);
        let rounding = 1e-12 * typical + 16.0 * f64::EPSILON * self.magnitude;
        let least_error = (1e-8 * typical.max(self.magnitude * 1e-8)).max(f64::MIN_POSITIVE);
        let std_error = |each: &Replicate| match self.is_studentised {
            true => each.variance.sqrt().max(least_error),
            false => 1.0,
        };
        let observed = distance(&self.observed) / std_error(&self.observed);
        let least = observed - 1e-10 * observed.abs();
        let is_extreme = |each: &&Replicate| (distance(each) + rounding) / std_error(each) >= least;
        // An exact test holds the data's own arrangement, whatever rounding made of it.
        let extreme = all().filter(is_extreme).count().max(1);
        let shown = |each: &Replicate| Some(each.value).filter(|value| value.is_finite());
        Permuted {
            value: self.observed.value,
            null_value: if null_value.abs() <= rounding { 0.0 } else { null_value },
            p_value: extreme as f64 / sizes.len().max(1) as f64,
            is_exact: self.count.is_some(),
            is_studentised: self.is_studentised,
            replicates: replicates.iter().map(shown).collect(),
            seed,
        }
    }
}

impl Permuted {
    /// The statistic on the data.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The centre of the statistic over the arrangements. It is 0, unless the groups differ in
    /// their strata, or in size where the statistic holds a total.
    pub fn null_value(&self) -> f64 {
        self.null_value
    }

    /// The p-value, among the arrangements in which the statistic is defined.
    pub fn p_value(&self) -> f64 {
        self.p_value
    }

    /// How much the p-value would move with another seed: its Monte Carlo standard error.
    pub fn p_value_error(&self) -> f64 {
        let defined = self.replicates.iter().flatten().count().max(1) as f64;
        if self.is_exact { 0.0 } else { (self.p_value * (1.0 - self.p_value) / defined).sqrt() }
    }

    /// Whether every arrangement was tried.
    pub fn is_exact(&self) -> bool {
        self.is_exact
    }

    /// Whether each arrangement's statistic was divided by its own standard error.
    pub fn is_studentised(&self) -> bool {
        self.is_studentised
    }

    /// The statistic in each arrangement; `None` where it is undefined.
    pub fn replicates(&self) -> &[Option<f64>] {
        &self.replicates
    }

    /// The seed, with which the test can be repeated.
    pub fn seed(&self) -> Seed {
        self.seed
    }
}
