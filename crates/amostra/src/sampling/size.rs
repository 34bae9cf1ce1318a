//! The size for a precision, or the precision of a size.

use survey_core::SampleSize;

use super::unplaced;
use crate::report::Rows;
use crate::{Options, Report, Result};

/// What is given; the report has the others.
#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// Half the width of the interval.
    Margin(f64),
    /// The standard error over the estimate.
    Cv(f64),
    /// The units to contact.
    Size(usize),
}

/// Relates a sample's size to its precision.
#[derive(Debug, Clone, Copy)]
pub struct Size {
    /// The variable, the population and the losses to expect.
    pub plan: SampleSize,
    /// What is given.
    pub target: Target,
}

impl Size {
    /// One row: `n`, and the `margin_of_error`, `std_error` and `cv` that it buys.
    ///
    /// # Errors
    /// Settings out of range, or a precision that no sample reaches.
    pub fn run(&self, options: &Options) -> Result<Report> {
        let plan = self.plan.level(options.level);
        let n = match self.target {
            Target::Margin(margin) => plan.for_margin(margin).map_err(unplaced)?,
            Target::Cv(cv) => plan.for_cv(cv).map_err(unplaced)?,
            Target::Size(n) => n,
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
