//! Simulated data sets, and studies of θ̂.

use std::path::PathBuf;

use em_sim::{Acceleration, Em, LatentModel, LatentStudy, LatentTable, Measure, Outcome, Scenario};
use stat_formula::Column;

use super::{figures, name_of};
use crate::report::{Row, Rows};
use crate::settings::{Settings, choices};
use crate::{Analysis, Error, Estimate, Interval, Options, Report, Result};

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
    #[setting(excludes = "predictions save_replicates")]
    pub replicate: Option<usize>,
    /// Save the estimate of every replicate.
    #[setting(kind = TableOutput)]
    pub save_replicates: Option<PathBuf>,
    /// Run EM itself, by plain steps or with SQUAREM's jumps, and report its `iterations`.
    pub em: Option<Acceleration>,
    /// The θ at which that starts; by default 1.
    #[setting(needs = "em")]
    pub start: Option<f64>,
}

choices!(Acceleration { "plain" => Plain, "squarem" => Squarem });

impl Analysis for Study {
    type Subject = ();

    fn name(&self) -> &'static str {
        "em study"
    }

    fn analyse(&self, _: &(), options: &Options) -> Result<Report> {
        let seed = options.draw_seed();
        let mut study = LatentStudy::new(self.model)
            .thetas(&self.theta)
            .sizes(&self.n)
            .observations(self.m)
            .replicates(self.reps)
            .predictions(self.predictions)
            .level(options.level)
            .seed(seed)
            .progress(options.progress.clone());
        if let Some(acceleration) = self.em {
            study = study.iterate(Em::new().acceleration(acceleration), self.start);
        }
        let title = format!("{} model with m = {}", name_of(self.model), self.m);
        // These come first, since they have the stricter limit.
        let to_save = self.save_replicates.as_ref().map(|_| self.replicates(&study)).transpose()?;
        let mut report = match self.replicate {
            Some(number) => replicate(&study, number)?,
            None => self.report(&study.run().map_err(usage)?, &title, options)?,
        };
        if let Some((path, replicates)) = self.save_replicates.as_ref().zip(to_save) {
            replicates.save(path)?;
        }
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

    /// A row for each replicate of each scenario.
    fn replicates(&self, study: &LatentStudy) -> Result<Report> {
        let all = study.every_replicate().map_err(usage)?;
        let scenarios = all.iter().flat_map(|(scenario, own)| own.iter().map(move |_| scenario));
        let outcomes = all.iter().flat_map(|(_, own)| own);
        let numbers = |name, read: fn(Estimate) -> Option<f64>| {
            let values = outcomes.clone().map(|&(outcome, _)| parts(outcome).0.and_then(read));
            Column::of_numbers(name, values.map(|x| x.unwrap_or(f64::NAN)).collect::<Vec<_>>())
        };
        let mut columns = vec![
            Column::of_numbers("theta", scenarios.clone().map(|own| own.theta).collect::<Vec<_>>()),
            Column::of_wholes("n", scenarios.map(|own| own.n as i64)),
            Column::of_wholes("replicate", all.iter().flat_map(|(_, own)| 1..=own.len() as i64)),
            numbers("estimate", |own| Some(own.value())),
            numbers("std_error", |own| own.std_error()),
            numbers("conf_low", |own| own.interval().map(Interval::lower)),
            numbers("conf_high", |own| own.interval().map(Interval::upper)),
        ];
        if self.em.is_some() {
            let steps = outcomes.clone().map(|(_, steps)| steps.map(|steps| steps as i64));
            columns.push(Column::of_wholes("iterations", steps));
        }
        columns.push(Column::of_texts("note", outcomes.map(|&(outcome, _)| parts(outcome).1)));
        Ok(Report::new(Column::into_batch(columns)?))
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
            if self.em.is_some() {
                set_measure(&mut row, "iterations", cell.iterations);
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
        if self.em.is_some() && table.cells().iter().any(|cell| cell.theta.failed() > 0) {
            report.note(
                "a run that has not converged in 10,000 steps counts as failed, with those steps",
            );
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
        let (estimate, note) = parts(outcome);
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

/// An outcome's estimate, or why it has none.
fn parts(outcome: Outcome) -> (Option<Estimate>, Option<&'static str>) {
    match outcome {
        Outcome::Estimate(estimate) => (Some(estimate), None),
        Outcome::Boundary => (None, Some("boundary")),
        _ => (None, Some("failed")),
    }
}

fn set_measure(row: &mut Row, name: &str, measure: Option<Measure>) {
    row.set(name, measure.map(Measure::value))
        .set(&format!("{name}_mcse"), measure.map(Measure::mcse));
}

fn usage(error: em_sim::Error) -> Error {
    Error::usage(error.to_string())
}
