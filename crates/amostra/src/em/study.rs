//! Simulated data sets, and studies of θ̂.

use em_sim::{LatentModel, LatentStudy, LatentTable, Measure, Outcome, Scenario};
use stat_formula::Column;

use super::{figures, name_of};
use crate::report::{Row, Rows};
use crate::{Error, Options, Report, Result};

/// Draws one data set of a latent model: `id`, `b` and `y`.
#[derive(Debug, Clone, Copy)]
pub struct Simulate {
    /// The model.
    pub model: LatentModel,
    /// The truth and the size.
    pub scenario: Scenario,
}

impl Simulate {
    /// The data set, as the rows of a report.
    ///
    /// # Errors
    /// A scenario out of range.
    pub fn run(&self, options: &Options) -> Result<Report> {
        let seed = options.draw_seed();
        let sample = self.model.simulate(self.scenario, seed).map_err(usage)?;
        let units = sample.units.codes().iter();
        let b: Vec<f64> = units.clone().map(|&unit| sample.b[unit as usize]).collect();
        let mut report = Report::new(Column::into_batch([
            Column::of_wholes("id", units.map(|&unit| i64::from(unit) + 1)),
            Column::of_numbers("b", b),
            Column::of_wholes("y", sample.y.iter().map(|&y| y as i64)),
        ])?);
        report.heading.push(format!(
            "{} model with θ = {}",
            name_of(self.model),
            self.scenario.theta
        ));
        report.summarise("seed", seed);
        Ok(report)
    }
}

/// Measures the bias, MSE and coverage of θ̂ over a grid of θ and n.
#[derive(Debug, Clone)]
pub struct Study {
    /// The model.
    pub model: LatentModel,
    /// The true values of θ, if not the published ones.
    pub thetas: Option<Vec<f64>>,
    /// The numbers of units, if not the published ones.
    pub sizes: Option<Vec<usize>>,
    /// The observations of each unit.
    pub m: usize,
    /// The replicates of each scenario.
    pub replicates: usize,
    /// Whether to measure the predictions of b too.
    pub predictions: bool,
    /// Run only this replicate, counted from 1, and report its estimates.
    pub only: Option<usize>,
}

impl Study {
    /// The published study of a model.
    pub fn new(model: LatentModel) -> Self {
        Self {
            model,
            thetas: None,
            sizes: None,
            m: 5,
            replicates: 1_000,
            predictions: false,
            only: None,
        }
    }

    /// One row per scenario.
    ///
    /// # Errors
    /// Settings out of range.
    pub fn run(&self, options: &Options) -> Result<Report> {
        let seed = options.draw_seed();
        let mut study =
            (LatentStudy::new(self.model).observations(self.m).replicates(self.replicates))
                .predictions(self.predictions)
                .level(options.level)
                .seed(seed)
                .progress(options.progress.clone());
        if let Some(thetas) = &self.thetas {
            study = study.thetas(thetas);
        }
        if let Some(sizes) = &self.sizes {
            study = study.sizes(sizes);
        }
        let title = format!("{} model with m = {}", name_of(self.model), self.m);
        let mut report = match self.only {
            Some(number) => replicate(&study, number)?,
            None => self.report(&study.run().map_err(usage)?, &title, options)?,
        };
        report.heading.push(title);
        report.summarise("seed", seed);
        Ok(report)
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
        report.body = Some(table.to_string());
        report.footer.push("Monte Carlo standard errors are in brackets.".to_owned());
        report.summarise("replicates", self.replicates);
        if table.cells().iter().any(|cell| cell.theta.boundary() > 0) {
            let note =
                "samples on the boundary have no estimate; the measures are those of the rest";
            report.notes.push(note.to_owned());
        }
        report.figure = options.figure.then(|| figures::study(title, table));
        Ok(report)
    }
}

fn replicate(study: &LatentStudy, number: usize) -> Result<Report> {
    let from_one = || Error::Usage("replicates are counted from 1".to_owned());
    let mut rows = Rows::default();
    for (scenario, outcome) in
        study.replicate(number.checked_sub(1).ok_or_else(from_one)?).map_err(usage)?
    {
        let (estimate, note) = match outcome {
            Outcome::Estimate(estimate) => (Some(estimate), None),
            Outcome::Boundary => (None, Some("boundary")),
            Outcome::Failed => (None, Some("failed")),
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
    Error::Usage(error.to_string())
}
