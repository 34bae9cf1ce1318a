//! The sample size of each stratum.

use survey_core::Allocator;

use super::{Guides, Rule, unplaced};
use crate::message::setting;
use crate::report::Rows;
use crate::settings::{self, Settings};
use crate::{Analysis, Data, Error, Frame, Keys, Options, Report, Result};

/// Share a sample among strata.
///
/// One row per stratum: its `population`, `n` and the `weight` of a unit.
#[derive(Debug, Clone, Settings)]
pub struct Allocate {
    /// The columns whose combinations are the strata.
    #[setting(required, kind = Column)]
    pub strata: Vec<String>,
    /// The size of the whole sample.
    pub n: Option<usize>,
    /// The money to spend, in place of `n`.
    #[setting(excludes = "n", needs = "cost")]
    pub budget: Option<f64>,
    /// What a stratum's part is proportional to: its population, nothing, population × standard
    /// deviation, or that over the root of the cost.
    pub method: Rule,
    /// What the rule goes by.
    #[setting(flatten)]
    pub guides: Guides,
    /// The most that a stratum gets.
    pub max: Option<usize>,
    /// How many units each row stands for.
    #[setting(kind = Column)]
    pub counts: Option<String>,
}

impl Allocate {
    /// Proportional allocation of `n` units.
    pub fn new(strata: Vec<String>, n: usize) -> Self {
        Self { strata, n: Some(n), ..Self::default() }
    }

    /// Runs it.
    ///
    /// # Errors
    /// A sample too large for the frame or too small for its strata, or unusable values.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Allocate {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "survey allocate"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn check(&self) -> Result<()> {
        if self.n.is_none() && self.budget.is_none() {
            return Err(Error::usage(format!("give {} or {}", setting("n"), setting("budget"))));
        }
        self.guides.check(self.method)
    }

    fn analyse(&self, data: &Data, _: &Options) -> Result<Report> {
        let names = settings::columns(self);
        let frame = data.read(&names)?;
        let strata = frame.complete_keys(&self.strata)?;
        let counts = self.counts.as_ref().map(|name| frame.numbers(name)).transpose()?;
        let populations = match self.counts.as_ref().zip(counts.as_deref()) {
            Some((name, counts)) => add_up(&frame, &strata, name, counts)?,
            None => strata.groups().sizes(),
        };
        let claims = self.guides.claims(self.method, &frame, &strata, counts.as_deref())?;
        let allocator = Allocator::new(&populations).method(claims.allocation());
        let allocator = allocator.min(self.guides.min).max(self.max.unwrap_or(usize::MAX));
        let sizes = match (self.budget, &claims.costs) {
            (Some(budget), Some(costs)) => allocator.allocate_budget(budget, costs),
            _ => allocator.allocate(self.n.unwrap_or_default()),
        };
        let sizes = sizes.map_err(unplaced)?;

        let mut rows = Rows::default();
        for (stratum, (&population, &n)) in populations.iter().zip(&sizes).enumerate() {
            let mut row = rows.push(stratum);
            row.set("population", population)
                .set("n", n)
                .set("weight", population as f64 / n as f64);
            if let Some(sds) = &claims.sds {
                row.set("sd", sds[stratum]);
            }
            if let Some(costs) = &claims.costs {
                row.set("cost", costs[stratum] * n as f64);
            }
        }
        let mut report = Report::on(data, rows.finish(Some(&strata))?);
        report.heading.push(format!("Sample sizes by {} allocation", self.method.name()));
        report.summarise("n", sizes.iter().sum::<usize>());
        report.summarise("population", populations.iter().sum::<usize>());
        Ok(report)
    }
}

fn add_up(frame: &Frame, strata: &Keys, name: &str, counts: &[f64]) -> Result<Vec<usize>> {
    let mut totals = vec![0_usize; strata.groups().count()];
    let mut all = 0.0;
    for (row, (&stratum, &count)) in strata.groups().codes().iter().zip(counts).enumerate() {
        all += count;
        if count != (count as usize) as f64 || all > 1e15 {
            return Err(frame.bad_value(
                name,
                row,
                "counts must be whole numbers, 0 or more, within 1e15 in all",
            ));
        }
        totals[stratum as usize] += count as usize;
    }
    Ok(totals)
}
