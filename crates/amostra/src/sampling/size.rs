//! The size for a precision, or the precision of a size.

use survey_core::SampleSize;

use super::unplaced;
use crate::message::setting;
use crate::report::Rows;
use crate::settings::Settings;
use crate::{Analysis, Error, Options, Report, Result};

/// The sample size for a margin of error, or the margin that a size buys.
///
/// One row: `n`, and the `margin_of_error`, `std_error` and `cv` that it buys.
#[derive(Debug, Clone, Settings)]
pub struct Size {
    /// Half the width of the interval, in the estimate's units: 0.03 for 3 points.
    #[setting(excludes = "cv n")]
    pub margin_of_error: Option<f64>,
    /// The standard error over the estimate: 0.05 for 5%.
    #[setting(excludes = "n")]
    pub cv: Option<f64>,
    /// The units to contact, to see what precision they buy.
    pub n: Option<usize>,
    /// The proportion expected; 0.5 if nothing is known.
    #[setting(excludes = "sd mean")]
    pub proportion: Option<f64>,
    /// The standard deviation of the variable whose mean is wanted.
    pub sd: Option<f64>,
    /// The mean expected, for a CV.
    pub mean: Option<f64>,
    /// The number of units in the population; by default it is infinite.
    pub population: Option<usize>,
    /// The design effect.
    #[setting(default = 1.0)]
    pub deff: f64,
    /// The share of those contacted who will answer.
    #[setting(default = 1.0)]
    pub response_rate: f64,
}

impl Size {
    /// Runs it.
    ///
    /// # Errors
    /// Settings out of range, or a precision that no sample reaches.
    pub fn run(&self, options: &Options) -> Result<Report> {
        crate::answer(self, &(), options)
    }

    fn plan(&self) -> Result<SampleSize> {
        let mut plan = match (self.proportion, self.sd, self.mean) {
            (Some(p), ..) => SampleSize::proportion(p),
            (_, Some(sd), Some(mean)) => SampleSize::mean_near(mean, sd),
            (_, Some(sd), None) => SampleSize::mean(sd),
            _ => {
                return Err(Error::usage(format!(
                    "give {} or {}",
                    setting("proportion"),
                    setting("sd")
                )));
            }
        };
        if let Some(population) = self.population {
            plan = plan.population(population);
        }
        Ok(plan.deff(self.deff).response_rate(self.response_rate))
    }
}

impl Analysis for Size {
    type Subject = ();

    fn name(&self) -> &'static str {
        "survey size"
    }

    fn analyse(&self, _: &(), options: &Options) -> Result<Report> {
        let plan = self.plan()?.level(options.level);
        let n = match (self.margin_of_error, self.cv, self.n) {
            (Some(margin), ..) => plan.for_margin(margin).map_err(unplaced)?,
            (_, Some(cv), _) => plan.for_cv(cv).map_err(unplaced)?,
            (.., Some(n)) => n,
            _ => {
                let [margin, cv, n] = ["margin_of_error", "cv", "n"].map(setting);
                return Err(Error::usage(format!("give {margin}, {cv} or {n}")));
            }
        };
        let margin = plan.margin(n).map_err(unplaced)?;
        let mut rows = Rows::default();
        let mut row = rows.push(0);
        row.set("n", n).set("margin_of_error", margin).set("std_error", plan.std_error(n).ok());
        if let Ok(cv) = plan.cv(n) {
            row.set("cv", cv);
        }
        let mut report = Report::new(rows.finish(None)?);
        report
            .heading
            .push(format!("Units to contact, and their {} margin of error", options.level));
        report.summarise("n", n).summarise("margin_of_error", margin);
        Ok(report)
    }
}
