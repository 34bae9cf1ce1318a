//! Simulated data sets, and studies of θ̂.

use em_sim::{LatentModel, LatentStudy, LatentTable, Measure, Outcome, Scenario};
use stat_formula::Column;

use super::{figures, name_of};
use crate::report::{Row, Rows};
use crate::settings::Settings;
use crate::{Analysis, Error, Options, Report, Result};

/// Draw one data set from a latent model.
///
/// Rows: `id`, `b`, `y`.
#[derive(Debug, Clone, Copy, Settings)]
pub struct Simulate {
    /// Y ~ Poisson(b) with b exponential of rate θ, or Y ~ Bernoulli(b) with b ~ Beta(θ, 1).
    #[setting(required, default = LatentModel::PoissonExponential)]
    pub model: LatentModel,
    /// The true θ.
    #[setting(required)]
    pub theta: f64,
    /// The number of units.
    #[setting(required)]
    pub n: usize,
    /// Observations of each unit.
    #[setting(default = 5)]
    pub m: usize,
}

impl Simulate {
    /// Runs it.
    ///
    /// # Errors
    /// A setting out of range.
    pub fn run(&self, options: &Options) -> Result<Report> {
        crate::answer(self, &(), options)
    }
}

impl Analysis for Simulate {
    type Subject = ();

    fn name(&self) -> &'static str {
        "em simulate"
    }

    fn analyse(&self, _: &(), options: &Options) -> Result<Report> {
        let seed = options.draw_seed();
        let sample = self
            .model
            .simulate(Scenario { theta: self.theta, n: self.n, m: self.m }, seed)
            .map_err(usage)?;
        let units = sample.units.codes().iter();
        let b: Vec<f64> = units.clone().map(|&unit| sample.b[unit as usize]).collect();
        let mut report = Report::new(Column::into_batch([
            Column::of_wholes("id", units.map(|&unit| i64::from(unit) + 1)),
            Column::of_numbers("b", b),
            Column::of_wholes("y", sample.y.iter().map(|&y| y as i64)),
        ])?);
        report.heading.push(format!("{} model with θ = {}", name_of(self.model), self.theta));
        report.summarise("seed", seed);
        Ok(report)
    }
}

/// Measure the bias, MSE and coverage of the estimate of θ.
///
/// One row for each θ and n. The defaults are those of the published study.
#[derive(Debug, Clone, Settings)]
pub struct Study {
    /// Y ~ Poisson(b) with b exponential of rate θ, or Y ~ Bernoulli(b) with b ~ Beta(θ, 1).
    #[setting(required, default = LatentModel::PoissonExponential)]
    pub model: LatentModel,
    /// The true values of θ.
    #[setting(default = vec![1.0, 5.0, 10.0, 20.0])]
    pub theta: Vec<f64>,
    /// The numbers of units.
    #[setting(default = vec![20, 50, 100])]
    pub n: Vec<usize>,
    /// Observations of each unit.
    #[setting(default = 5)]
    pub m: usize,
    /// Replicates of each scenario.
    #[setting(default = 1_000)]
    pub reps: usize,
    /// Also measure the bias and MSE of the predicted b.
    pub predictions: bool,
    /// Run only this replicate, from 1, and show its estimates; give the study's `seed`.
    #[setting(excludes = "predictions")]
    pub replicate: Option<usize>,
}

impl Analysis for Study {
    type Subject = ();

    fn name(&self) -> &'static str {
        "em study"
    }

    fn analyse(&self, _: &(), options: &Options) -> Result<Report> {
        let seed = options.draw_seed();
        let study = LatentStudy::new(self.model)
            .thetas(&self.theta)
            .sizes(&self.n)
            .observations(self.m)
            .replicates(self.reps)
            .predictions(self.predictions)
            .level(options.level)
            .seed(seed)
            .progress(options.progress.clone());
        let title = format!("{} model with m = {}", name_of(self.model), self.m);
        let mut report = match self.replicate {
            Some(number) => replicate(&study, number)?,
            None => self.report(&study.run().map_err(usage)?, &title, options)?,
        };
        report.heading.push(title);
        report.summarise("seed", seed);
        Ok(report)
    }
}

impl Study {
    /// The published study of a model.
    pub fn new(model: LatentModel) -> Self {
        Self { model, ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// Settings out of range.
    pub fn run(&self, options: &Options) -> Result<Report> {
        crate::answer(self, &(), options)
    }

    fn report(&self, table: &LatentTable, title: &str, options: &Options) -> Result<Report> {
        let mut rows = Rows::default();
        for cell in table.cells() {
            let (mut row, theta) = (rows.push(0), &cell.theta);
            row.set("theta", cell.scenario.theta).set("n", cell.scenario.n);
            set_measure(&mut row, "bias", theta.bias());
            set_measure(&mut row, "rel_bias_pct", theta.rel_bias_pct());
            set_measure(&mut row, "mse", theta.mse());
            set_measure(&mut row, "coverage", theta.coverage());
            if self.predictions {
                set_measure(&mut row, "b_bias", cell.prediction.map(|b| b.bias));
                set_measure(&mut row, "b_mse", cell.prediction.map(|b| b.mse));
            }
            row.set("boundary", theta.boundary()).set("failed", theta.failed());
            row.note(
                (theta.estimates() < 2).then_some("fewer than two replicates have an estimate"),
            );
        }
        let mut report = Report::new(rows.finish(None)?);
        report.footer.push("Monte Carlo standard errors are in brackets.".to_owned());
        report.summarise("replicates", self.reps);
        if table.cells().iter().any(|cell| cell.theta.boundary() > 0) {
            let note =
                "samples on the boundary have no estimate; the measures are those of the rest";
            report.note(note.to_owned());
        }
        report.figure = options.figure.then(|| figures::study(title, table));
        Ok(report)
    }
}

fn replicate(study: &LatentStudy, number: usize) -> Result<Report> {
    let from_one = || Error::usage("replicates are counted from 1");
    let mut rows = Rows::default();
    for (scenario, outcome) in
        study.replicate(number.checked_sub(1).ok_or_else(from_one)?).map_err(usage)?
    {
        let (estimate, note) = match outcome {
            Outcome::Estimate(estimate) => (Some(estimate), None),
            Outcome::Boundary => (None, Some("boundary")),
            _ => (None, Some("failed")),
        };
        rows.push(0)
            .set("theta", scenario.theta)
            .set("n", scenario.n)
            .estimate(estimate.as_ref())
            .note(note);
    }
    let mut report = Report::new(rows.finish(None)?);
    report.summarise("replicate", number);
    Ok(report)
}

fn set_measure(row: &mut Row, name: &str, measure: Option<Measure>) {
    row.set(name, measure.map(Measure::value))
        .set(&format!("{name}_mcse"), measure.map(Measure::mcse));
}

fn usage(error: em_sim::Error) -> Error {
    Error::usage(error.to_string())
}
