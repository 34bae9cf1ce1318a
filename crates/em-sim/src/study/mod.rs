//! Monte Carlo studies of any estimator.

mod performance;

use std::fmt;

use rand::SeedableRng;
use stat_math::blocks;
use stat_math::random::FastStream;
use stat_types::{Cancelled, Estimate, Progress, Seed, write_table};

pub use performance::{Measure, Performance};

/// A simulation study: many replicates of each scenario, on every core, in constant memory.
///
/// A replicate is a closure that draws a sample and records any number of named estimates from
/// it. Each has its own random stream, so the results do not depend on the number of threads, and
/// [`replicate`](Self::replicate) can run any one again.
///
/// ```
/// use em_sim::Study;
/// use rand::RngExt;
///
/// // The largest of n uniforms falls short of 1 by 1/(n + 1), on average.
/// let summaries = Study::new(20_000).seed(1).run(&[4, 9], |&n, rng, record| {
///     let largest = (0..n).map(|_| rng.random::<f64>()).fold(0.0, f64::max);
///     record.add("largest", 1.0, largest);
///     record.add("corrected", 1.0, largest * f64::from(n + 1) / f64::from(n));
/// });
/// let bias = summaries[1].get("largest").and_then(|largest| largest.bias()).unwrap();
/// assert!((bias.value() + 0.1).abs() < 3.0 * bias.mcse());
/// ```
#[derive(Debug, Clone)]
pub struct Study {
    pub(crate) replicates: usize,
    pub(crate) seed: Seed,
    pub(crate) progress: Progress,
}

impl Study {
    /// A study with so many replicates of each scenario, and a random seed.
    pub fn new(replicates: usize) -> Self {
        Self { replicates, seed: Seed::random(), progress: Progress::default() }
    }

    /// Fixes the random draws.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Reports the replicates as they finish. An observer can cancel [`try_run`](Self::try_run).
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Runs every replicate of every scenario, and returns a summary for each scenario.
    /// It cannot be cancelled.
    pub fn run<S: Sync>(
        &self,
        scenarios: &[S],
        replicate: impl Fn(&S, &mut FastStream, &mut Record) + Sync,
    ) -> Vec<Summary> {
        self.run_in_order(scenarios, Progress::NONE, replicate).expect("only an observer cancels")
    }

    /// [`run`](Self::run) that an observer can cancel between two replicates.
    ///
    /// # Errors
    /// If it does.
    pub fn try_run<S: Sync>(
        &self,
        scenarios: &[S],
        replicate: impl Fn(&S, &mut FastStream, &mut Record) + Sync,
    ) -> Result<Vec<Summary>, Cancelled> {
        self.run_in_order(scenarios, &self.progress, replicate)
    }

    fn run_in_order<S: Sync>(
        &self,
        scenarios: &[S],
        stop: &Progress,
        replicate: impl Fn(&S, &mut FastStream, &mut Record) + Sync,
    ) -> Result<Vec<Summary>, Cancelled> {
        self.run_keyed((0..).zip(scenarios), scenarios.len(), stop, 1, |s, rng, record| {
            replicate(s, rng, record);
        })
    }

    /// [`run`](Self::run) with each scenario's streams chosen by a key and not by its position.
    /// `stop` is asked before each `stride` replicates.
    pub(crate) fn run_keyed<S: Sync>(
        &self,
        scenarios: impl Iterator<Item = (u64, S)>,
        count: usize,
        stop: &Progress,
        stride: usize,
        replicate: impl Fn(&S, &mut FastStream, &mut Record) + Sync,
    ) -> Result<Vec<Summary>, Cancelled> {
        let task = self.progress.start("Simulating", self.replicates.saturating_mul(count) as u64);
        let block = (self.replicates / 64).clamp(1, 4096);
        let summarise = |(key, scenario): (u64, S)| {
            let part = |indices: std::ops::Range<usize>| {
                let mut record = Record::default();
                for first in indices.clone().step_by(stride) {
                    stop.check()?;
                    for index in first..indices.end.min(first + stride) {
                        record.cursor = 0;
                        replicate(&scenario, &mut self.replicate(key, index), &mut record);
                    }
                }
                task.advance(indices.len() as u64);
                Ok(record)
            };
            let merge = |earlier: Result<Record, Cancelled>, later: Result<Record, Cancelled>| {
                Ok(earlier?.merge(later?))
            };
            Ok(Summary(blocks::reduce(self.replicates, block, part, merge)?.estimators))
        };
        scenarios.map(summarise).collect()
    }

    /// The random stream of one replicate of the scenario at a position, both counted from 0.
    /// Give it to the generator to see that replicate's sample again.
    #[inline]
    pub fn replicate(&self, scenario: u64, index: usize) -> FastStream {
        // Setting up a ChaCha stream would cost as much as a whole replicate of a simple model.
        FastStream::seed_from_u64(self.seed.child(scenario).child(index as u64).get())
    }
}

/// What an estimator made of one sample.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Outcome {
    /// An estimate. One that is not finite counts as failed.
    Estimate(Estimate),
    /// The sample has no estimate inside the parameter space.
    Boundary,
    /// The estimator gave no answer.
    Failed,
}

impl From<Estimate> for Outcome {
    fn from(estimate: Estimate) -> Self {
        Self::Estimate(estimate)
    }
}

impl From<f64> for Outcome {
    fn from(value: f64) -> Self {
        Self::Estimate(Estimate::new(value))
    }
}

impl<T: Into<Self>> From<Option<T>> for Outcome {
    fn from(outcome: Option<T>) -> Self {
        outcome.map_or(Self::Failed, Into::into)
    }
}

impl<T: Into<Self>, E> From<Result<T, E>> for Outcome {
    fn from(outcome: Result<T, E>) -> Self {
        outcome.ok().into()
    }
}

/// Where a replicate puts its estimates.
#[derive(Debug, Default)]
pub struct Record {
    estimators: Vec<(String, Performance)>,
    /// Replicates mostly record the same names in the same order, so this is the next one's place.
    cursor: usize,
}

impl Record {
    /// Records what the estimator `name` made of this sample, and the truth that it aims at.
    /// The outcome may be a number, an [`Estimate`], or an `Option` or `Result` of either.
    #[inline]
    pub fn add(&mut self, name: &str, truth: f64, outcome: impl Into<Outcome>) {
        self.performance(name).add(truth, outcome.into());
    }

    #[inline]
    fn performance(&mut self, name: &str) -> &mut Performance {
        if self.estimators.get(self.cursor).is_none_or(|(next, _)| next != name) {
            self.seek(name);
        }
        self.cursor += 1;
        &mut self.estimators[self.cursor - 1].1
    }

    #[cold]
    fn seek(&mut self, name: &str) {
        let known = self.estimators.iter().position(|(known, _)| known == name);
        self.cursor = known.unwrap_or(self.estimators.len());
        if known.is_none() {
            self.estimators.push((name.to_owned(), Performance::default()));
        }
    }

    fn merge(mut self, later: Self) -> Self {
        self.cursor = 0;
        for (name, performance) in &later.estimators {
            self.performance(name).merge(performance);
        }
        self
    }
}

/// How each estimator did in one scenario.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Summary(Vec<(String, Performance)>);

impl Summary {
    /// The performance of the estimator recorded under `name`.
    pub fn get(&self, name: &str) -> Option<&Performance> {
        self.iter().find(|(known, _)| *known == name).map(|(_, performance)| performance)
    }

    /// The estimators, in the order in which they were first recorded.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Performance)> {
        self.0.iter().map(|(name, performance)| (name.as_str(), performance))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.iter().map(|(name, performance)| {
            [name.to_owned()].into_iter().chain(performance.cells()).collect()
        });
        write_table(f, &[&["estimator"], &Performance::HEADER[..]].concat(), rows)
    }
}
