//! The simulation study of θ̂ in the two latent models.

use std::fmt;

use stat_math::parallel::Job;
use stat_math::random::FastStream;
use stat_types::{Level, Progress, Seed, write_table};

use super::likelihood::{Likelihood, Term};
use super::sufficient::Sampler;
use super::{LatentModel, Scenario, USUAL_START, check_start};
use crate::error::check_setting;
use crate::wald::Wald;
use crate::{Em, Error, Measure, Outcome, Performance, Record, Status, Study, Summary};

/// Bias, MSE and coverage of θ̂ over a grid of θ and n.
///
/// The defaults are the published study: θ in 1, 5, 10, 20; n in 20, 50, 100; m = 5; 1,000
/// replicates. A replicate draws the sufficient statistics and solves for the limit of EM, so it
/// costs the same at any n. A cell's draws depend on the seed and its own θ, n and m, not on the
/// rest of the grid.
///
/// ```
/// use em_sim::{LatentModel, LatentStudy};
///
/// let table = LatentStudy::new(LatentModel::BernoulliBeta).seed(1).run()?;
/// let [small, _, large, ..] = table.cells() else { unreachable!() };
/// assert!(large.theta.mse().unwrap().value() < small.theta.mse().unwrap().value() / 4.0);
/// # Ok::<(), em_sim::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct LatentStudy {
    model: LatentModel,
    thetas: Vec<f64>,
    sizes: Vec<usize>,
    m: usize,
    level: Level,
    predicts: bool,
    /// The driver and its start, if EM itself is to be run.
    em: Option<(Em, f64)>,
    study: Study,
}

/// The result of a [`LatentStudy`].
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LatentTable {
    cells: Vec<Cell>,
}

/// The results of one scenario.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Cell {
    /// The truth and the sample size.
    pub scenario: Scenario,
    /// How θ̂ did.
    pub theta: Performance,
    /// How the predicted b did, if [`LatentStudy::predictions`] asked.
    pub prediction: Option<Prediction>,
    /// The mean number of steps off the boundary, if [`LatentStudy::iterate`] asked. A run that was
    /// stopped counts with the steps that it took, and its θ̂ as failed.
    #[cfg_attr(feature = "serde", serde(default))]
    pub iterations: Option<Measure>,
}

/// How well the posterior mean at θ̂ predicts a unit's b.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Prediction {
    /// The mean of prediction − b.
    pub bias: Measure,
    /// The mean of its square.
    pub mse: Measure,
}

impl LatentStudy {
    /// The published study of a model, with a random seed.
    pub fn new(model: LatentModel) -> Self {
        Self {
            model,
            thetas: vec![1.0, 5.0, 10.0, 20.0],
            sizes: vec![20, 50, 100],
            m: 5,
            level: Level::default(),
            predicts: false,
            em: None,
            study: Study::new(1_000),
        }
    }

    /// The true values of θ.
    #[must_use]
    pub fn thetas(self, thetas: &[f64]) -> Self {
        Self { thetas: thetas.to_vec(), ..self }
    }

    /// The numbers of units, n.
    #[must_use]
    pub fn sizes(self, sizes: &[usize]) -> Self {
        Self { sizes: sizes.to_vec(), ..self }
    }

    /// The observations of each unit, m.
    #[must_use]
    pub fn observations(self, m: usize) -> Self {
        Self { m, ..self }
    }

    /// The replicates of each scenario.
    #[must_use]
    pub fn replicates(mut self, replicates: usize) -> Self {
        self.study.replicates = replicates;
        self
    }

    /// Whether to measure the predictions of b too. It leaves the results for θ as they are.
    #[must_use]
    pub fn predictions(self, predicts: bool) -> Self {
        Self { predicts, ..self }
    }

    /// Has `em` find each θ̂ from `start`, or else from 1, in place of solving for its limit, and
    /// counts its steps.
    #[must_use]
    pub fn iterate(self, em: Em, start: Option<f64>) -> Self {
        Self { em: Some((em, start.unwrap_or(USUAL_START))), ..self }
    }

    /// The level of the intervals whose coverage is measured.
    #[must_use]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Fixes the random draws.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { study: self.study.seed(seed), ..self }
    }

    /// Reports the replicates as they finish, and lets an observer cancel the study.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { study: self.study.progress(progress), ..self }
    }

    /// Runs the study.
    ///
    /// # Errors
    /// [`Error::Setting`] for a scenario out of range, or fewer than two replicates.
    pub fn run(&self) -> Result<LatentTable, Error> {
        let replicates = self.study.replicates as f64;
        check_setting("the number of replicates", replicates, 2.0..=1e7, "from 2 to 10 million")?;
        let scenarios = self.scenarios()?;
        let wald = Wald::at(self.level);
        let samplers = scenarios.iter().map(|&s| (key(s), Sampler::new(self.model, s)));
        // A replicate costs in proportion to m.
        let stride = if self.em.is_some() { 1 } else { (100_000 / self.m.max(1)).max(1) };
        let stop = &self.study.progress;
        let summaries = self.study.run_keyed(
            samplers,
            scenarios.len(),
            stop,
            stride,
            |sampler, rng, record| {
                with_terms(sampler, |terms| self.record(sampler, terms, wald, rng, record));
            },
        )?;
        let cell = |(scenario, summary): (Scenario, Summary)| {
            let mean = |name| summary.get(name)?.bias();
            Cell {
                scenario,
                theta: summary.get("theta").cloned().unwrap_or_default(),
                prediction: (mean("error").zip(mean("squared error")))
                    .map(|(bias, mse)| Prediction { bias, mse }),
                iterations: mean("steps"),
            }
        };
        Ok(LatentTable { cells: scenarios.into_iter().zip(summaries).map(cell).collect() })
    }

    /// Runs replicate `index`, from 0, of every scenario alone, as [`run`](Self::run) drew it.
    ///
    /// # Errors
    /// [`Error::Setting`] for a scenario out of range.
    pub fn replicate(&self, index: usize) -> Result<Vec<(Scenario, Outcome)>, Error> {
        let wald = Wald::at(self.level);
        let again = |scenario| {
            let sampler = Sampler::new(self.model, scenario);
            let rng = &mut self.study.replicate(key(scenario), index);
            (scenario, with_terms(&sampler, |terms| self.estimate(&sampler, terms, wald, rng).0))
        };
        Ok(self.scenarios()?.into_iter().map(again).collect())
    }

    /// Every replicate of each scenario, as [`run`](Self::run) drew it: its outcome, and the steps
    /// of EM if that was run.
    ///
    /// # Errors
    /// [`Error::Setting`] for a scenario out of range, or more than 10 million replicates in all.
    #[expect(clippy::type_complexity, reason = "the pairs are taken apart at once")]
    pub fn every_replicate(&self) -> Result<Vec<(Scenario, Vec<(Outcome, Option<usize>)>)>, Error> {
        let (scenarios, count) = (self.scenarios()?, self.study.replicates);
        let all = scenarios.len() as f64 * count as f64;
        check_setting(
            "the number of replicates to keep",
            all,
            0.0..=1e7,
            "at most 10 million in all",
        )?;
        let wald = Wald::at(self.level);
        let of_scenario = |scenario| {
            let sampler = Sampler::new(self.model, scenario);
            let job = Job::new(&self.study.progress, count.saturating_mul(self.m));
            let outcomes = job.map(count, |index| {
                let rng = &mut self.study.replicate(key(scenario), index);
                with_terms(&sampler, |terms| self.estimate(&sampler, terms, wald, rng))
            })?;
            Ok((scenario, outcomes))
        };
        scenarios.into_iter().map(of_scenario).collect()
    }

    fn scenarios(&self) -> Result<Vec<Scenario>, Error> {
        if let Some((em, start)) = &self.em {
            em.check()?;
            check_start(*start)?;
        }
        let row = |&theta| self.sizes.iter().map(move |&n| Scenario { theta, n, m: self.m });
        self.thetas.iter().flat_map(row).map(|s| s.check().map(|()| s)).collect()
    }

    #[inline]
    fn record(
        &self,
        sampler: &Sampler,
        terms: &mut [Term],
        wald: Wald,
        rng: &mut FastStream,
        record: &mut Record,
    ) {
        let (outcome, steps) = self.estimate(sampler, terms, wald, rng);
        record.add("theta", sampler.scenario.theta, outcome);
        if let Some(steps) = steps {
            record.add("steps", 0.0, steps as f64);
        }
        if let (true, Outcome::Estimate(theta)) = (self.predicts, outcome) {
            let (error, squared_error) = sampler.prediction_errors(terms, theta.value());
            record.add("error", 0.0, error);
            record.add("squared error", 0.0, squared_error);
        }
    }

    /// Draws a sample and estimates θ. With it come the steps of EM, if that was run.
    #[inline]
    fn estimate(
        &self,
        sampler: &Sampler,
        terms: &mut [Term],
        wald: Wald,
        rng: &mut FastStream,
    ) -> (Outcome, Option<usize>) {
        sampler.draw(rng, terms);
        let likelihood = Likelihood { units: sampler.scenario.n as f64, terms, constant: 0.0 };
        if likelihood.boundary().is_some() {
            return (Outcome::Boundary, None);
        }
        let (theta, steps) =
            match self.em.as_ref().map(|(em, start)| em.fit(&likelihood, &[*start])) {
                None => (likelihood.maximum(), None),
                Some(Ok(fit)) => (
                    (fit.status() == Status::Converged).then(|| fit.parameters()[0]),
                    Some(fit.iterations()),
                ),
                Some(Err(_)) => (None, None),
            };
        (theta.map(|theta| likelihood.estimate(theta, wald)).into(), steps)
    }
}

fn key(Scenario { theta, n, m }: Scenario) -> u64 {
    Seed::new(theta.to_bits()).child(n as u64).child(m as u64).get()
}

/// Lends room for a draw's terms, on the stack where they are few.
#[inline]
fn with_terms<T>(sampler: &Sampler, run: impl FnOnce(&mut [Term]) -> T) -> T {
    let (mut few, mut many) = ([Term::default(); 12], Vec::new());
    run(few.get_mut(..sampler.terms()).unwrap_or_else(|| {
        many.resize(sampler.terms(), Term::default());
        &mut many
    }))
}

impl LatentTable {
    /// The scenarios, by θ and then by n.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }
}

impl fmt::Display for LatentTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut header = vec!["theta", "n"];
        header.extend(Performance::HEADER);
        if self.cells.iter().any(|cell| cell.prediction.is_some()) {
            header.extend(["bias of b", "MSE of b"]);
        }
        let row = |Cell { scenario, theta, prediction, .. }: &Cell| {
            let predicted = prediction.iter().flat_map(|b| [b.bias.to_string(), b.mse.to_string()]);
            let keys = [scenario.theta.to_string(), scenario.n.to_string()];
            keys.into_iter().chain(theta.cells()).chain(predicted).collect()
        };
        write_table(f, &header, self.cells.iter().map(row))
    }
}
