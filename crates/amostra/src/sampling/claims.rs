//! What each stratum's part of a sample is proportional to.

use survey_core::{Allocation, PlanError, stratum_sds};

use super::unplaced;
use crate::message::setting;
use crate::settings::{Settings, choices};
use crate::{Error, Frame, Keys, Result};

/// What a stratum's part of the sample is proportional to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// Its population.
    #[default]
    Proportional,
    /// Nothing: all get the same.
    Equal,
    /// Its population times its standard deviation.
    Neyman,
    /// That, over the root of the cost of a unit.
    Optimal,
}

choices!(Rule { "proportional" => Proportional, "equal" => Equal, "neyman" => Neyman, "optimal" => Optimal });

impl Rule {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Proportional => "proportional",
            Self::Equal => "equal",
            Self::Neyman => "Neyman",
            Self::Optimal => "cost-optimal",
        }
    }
}

/// What a [`Rule`] goes by.
#[derive(Debug, Clone, Settings)]
pub struct Guides {
    /// The column whose standard deviation in each stratum guides `neyman` or `optimal` allocation.
    #[setting(kind = Column, excludes = "sd")]
    pub y: Option<String>,
    /// A column that holds each stratum's standard deviation.
    #[setting(kind = Column)]
    pub sd: Option<String>,
    /// A column that holds the cost of a unit in each stratum, for `optimal` allocation.
    #[setting(kind = Column)]
    pub cost: Option<String>,
    /// The least that a stratum gets, if it has as many.
    #[setting(default = 2)]
    pub min: usize,
}

/// The numbers that a [`Rule`] reads from the frame.
pub(super) struct Claims {
    is_equal: bool,
    pub sds: Option<Vec<f64>>,
    pub costs: Option<Vec<f64>>,
}

impl Guides {
    pub(super) fn check(&self, rule: Rule) -> Result<()> {
        let [y, sd, cost] = ["y", "sd", "cost"].map(setting);
        let has_spread = self.y.is_some() || self.sd.is_some();
        Err(Error::usage(match (rule, has_spread, self.cost.is_some()) {
            (Rule::Proportional | Rule::Equal, false, false)
            | (Rule::Neyman, true, false)
            | (Rule::Optimal, true, true) => return Ok(()),
            (Rule::Neyman, ..) => {
                format!("`neyman` allocation takes {y} or {sd}; with {cost}, ask for `optimal`")
            }
            (Rule::Optimal, ..) => format!("`optimal` allocation needs {cost}, and {y} or {sd}"),
            _ => format!(
                "{y}, {sd} and {cost} are for `neyman` and `optimal` allocation; ask for one of those"
            ),
        }))
    }

    pub(super) fn claims(
        &self,
        rule: Rule,
        frame: &Frame,
        strata: &Keys,
        counts: Option<&[f64]>,
    ) -> Result<Claims> {
        let of_strata = |name: &Option<String>| {
            name.as_ref().map(|name| stratum_values(frame, strata, name)).transpose()
        };
        let sds = match &self.y {
            Some(y) => Some(spreads(frame, strata, y, counts)?),
            None => of_strata(&self.sd)?,
        };
        Ok(Claims { is_equal: rule == Rule::Equal, sds, costs: of_strata(&self.cost)? })
    }
}

/// The standard deviation of `y` in each stratum.
fn spreads(frame: &Frame, strata: &Keys, y: &str, counts: Option<&[f64]>) -> Result<Vec<f64>> {
    let sds =
        stratum_sds(&frame.numbers(y)?, strata.groups(), counts).map_err(|error| match error {
            PlanError::Value { row, expected, .. } => {
                frame.bad_value(y, row, &format!("it must be {expected}"))
            }
            other => unplaced(other),
        })?;
    if sds.iter().all(|&sd| sd == 0.0) {
        return Err(Error::data(format!(
            "`{y}` varies within no stratum; if it holds their standard deviations, give it as {}",
            setting("sd")
        )));
    }
    Ok(sds)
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
