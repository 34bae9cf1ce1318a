//! The sample size of each stratum.

use survey_core::{Allocation, Allocator, PlanError, stratum_sds};

use super::{strata_of, unplaced};
use crate::report::Rows;
use crate::{Data, Error, Frame, Keys, Report, Result};

/// What a stratum's part of the sample is proportional to.
#[derive(Debug, Clone, Default)]
pub enum Rule {
    /// Its population.
    #[default]
    Proportional,
    /// Nothing: all get the same.
    Equal,
    /// Its population times the standard deviation of a column, and over the root of the cost of
    /// a unit if there is one: Neyman's allocation, or the cost-optimal one.
    Spread {
        /// The column whose mean is to be estimated, or one like it.
        y: String,
        /// Whether `y` holds each stratum's standard deviation already.
        is_sd: bool,
        /// The cost of a unit, the same throughout a stratum.
        cost: Option<String>,
    },
}

/// The numbers that a [`Rule`] reads from the frame.
pub(super) struct Claims {
    is_equal: bool,
    sds: Option<Vec<f64>>,
    costs: Option<Vec<f64>>,
}

impl Rule {
    pub(super) fn columns(&self) -> Vec<String> {
        match self {
            Self::Spread { y, cost, .. } => [y].into_iter().chain(cost).cloned().collect(),
            _ => Vec::new(),
        }
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Proportional => "proportional",
            Self::Equal => "equal",
            Self::Spread { cost: None, .. } => "Neyman",
            Self::Spread { .. } => "cost-optimal",
        }
    }

    pub(super) fn claims(
        &self,
        frame: &Frame,
        strata: &Keys,
        counts: Option<&[f64]>,
    ) -> Result<Claims> {
        let Self::Spread { y, is_sd, cost } = self else {
            return Ok(Claims { is_equal: matches!(self, Self::Equal), sds: None, costs: None });
        };
        let sds = match is_sd {
            true => stratum_values(frame, strata, y)?,
            false => stratum_sds(&frame.numbers(y)?, strata.groups(), counts).map_err(|error| {
                match error {
                    PlanError::Value { row, expected, .. } => {
                        frame.bad_value(y, row, &format!("it must be {expected}"))
                    }
                    other => unplaced(other),
                }
            })?,
        };
        if !is_sd && sds.iter().all(|&sd| sd == 0.0) {
            return Err(Error::Data(format!(
                "`{y}` varies within no stratum; if it holds their standard deviations, give it as --sd"
            )));
        }
        let costs = cost.as_ref().map(|cost| stratum_values(frame, strata, cost)).transpose()?;
        Ok(Claims { is_equal: false, sds: Some(sds), costs })
    }
}

impl Claims {
    pub fn allocation(&self) -> Allocation<'_> {
        match (&self.sds, &self.costs) {
            (Some(sds), Some(costs)) => Allocation::Optimal { sds, costs },
            (Some(sds), None) => Allocation::Neyman(sds),
            _ if self.is_equal => Allocation::Equal,
            _ => Allocation::Proportional,
        }
    }
}

/// The one value that a column has in each stratum.
fn stratum_values(frame: &Frame, strata: &Keys, name: &str) -> Result<Vec<f64>> {
    let mut values = vec![None; strata.groups().count()];
    for (row, (&stratum, &value)) in
        strata.groups().codes().iter().zip(frame.numbers(name)?.iter()).enumerate()
    {
        if *values[stratum as usize].get_or_insert(value) != value || value < 0.0 {
            return Err(frame.bad_value(
                name,
                row,
                "it must be one number, 0 or more, throughout a stratum",
            ));
        }
    }
    Ok(values.into_iter().flatten().collect())
}

/// How much there is to share.
#[derive(Debug, Clone, Copy)]
pub enum Total {
    /// A number of units.
    Units(usize),
    /// Money, for a rule with costs.
    Budget(f64),
}

/// Shares a sample among the strata of a frame.
#[derive(Debug, Clone)]
pub struct Allocate {
    /// The columns whose combinations are the strata.
    pub strata: Vec<String>,
    /// The sample, or the money for it.
    pub total: Total,
    /// The rule.
    pub rule: Rule,
    /// How many units each row stands for.
    pub counts: Option<String>,
    /// The least that a stratum gets, if it has as many.
    pub min: usize,
    /// The most that a stratum gets.
    pub max: Option<usize>,
}

impl Allocate {
    /// Proportional allocation of `n` units, with at least 2 to a stratum.
    pub fn new(strata: Vec<String>, n: usize) -> Self {
        Self {
            strata,
            total: Total::Units(n),
            rule: Rule::default(),
            counts: None,
            min: 2,
            max: None,
        }
    }

    /// One row per stratum: its `population`, `n` and the `weight` of a unit.
    ///
    /// # Errors
    /// A sample too large for the frame or too small for its strata, or unusable values.
    pub fn run(&self, data: &Data) -> Result<Report> {
        let names = [&self.strata[..], &self.rule.columns(), self.counts.as_slice()].concat();
        let frame = data.read(&names)?;
        let strata = strata_of(&frame, &self.strata)?;
        let counts = self.counts.as_ref().map(|name| frame.numbers(name)).transpose()?;
        let populations = match self.counts.as_ref().zip(counts.as_deref()) {
            Some((name, counts)) => add_up(&frame, &strata, name, counts)?,
            None => strata.groups().sizes(),
        };
        let claims = self.rule.claims(&frame, &strata, counts.as_deref())?;
        let allocator = Allocator::new(&populations).method(claims.allocation());
        let allocator = allocator.min(self.min).max(self.max.unwrap_or(usize::MAX));
        let sizes = match (self.total, &claims.costs) {
            (Total::Units(n), _) => allocator.allocate(n),
            (Total::Budget(budget), Some(costs)) => allocator.allocate_budget(budget, costs),
            (Total::Budget(_), None) => {
                Err(PlanError::Conflict("a budget needs the cost of a unit"))
            }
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
        report.heading.push(format!("Sample sizes by {} allocation", self.rule.name()));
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
