//! Two models in which each unit has a latent value b, seen through its repeated observations.

mod likelihood;
mod posterior;
mod simulate;
mod study;
mod sufficient;

use std::fmt;

use stat_types::{Estimate, Groups, Level, Significant, check_length};

use crate::error::{Support, check_setting};
use crate::wald::Wald;
use crate::{Em, EmFit, Error, Outcome, Status, Step};
use likelihood::Likelihood;
pub use posterior::Posterior;
pub use simulate::{LatentSample, Scenario};
pub use study::{Cell, LatentStudy, LatentTable, Prediction};

/// A model for repeated observations Y of units with a latent value b, and one parameter θ > 0.
///
/// ```
/// use em_sim::{Groups, LatentModel};
///
/// let units = Groups::of(&["a", "a", "b", "b"]);
/// let fit = LatentModel::PoissonExponential.fit(&[0.0, 1.0, 4.0, 3.0], &units)?;
/// // With units of equal size, θ̂ is one over the mean count.
/// assert!((fit.theta().unwrap().value() - 0.5).abs() < 1e-8);
/// # Ok::<(), em_sim::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum LatentModel {
    /// Y ~ Poisson(b), with b exponential of rate θ.
    PoissonExponential,
    /// Y ~ Bernoulli(b), with b ~ Beta(θ, 1).
    BernoulliBeta,
}

/// The θ at which EM starts unless it is given another.
const USUAL_START: f64 = 1.0;

fn check_start(theta: f64) -> Result<(), Error> {
    check_setting("the start", theta, 1e-6..=1e9, "from 1e-6 to 1e9")
}

/// All that a unit's observations say of its b.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Unit {
    size: usize,
    sum: f64,
}

impl LatentModel {
    /// Estimates θ from observations `y` of `units`, which may differ in size.
    ///
    /// # Errors
    /// [`Error::Value`] for an observation that the model cannot produce, [`Error::Length`] and
    /// [`Error::Empty`].
    pub fn fit(self, y: &[f64], units: &Groups) -> Result<LatentFit, Error> {
        self.fit_with(y, units, Em::new(), Level::default())
    }

    /// [`fit`](Self::fit) with a chosen driver and confidence level. EM starts at θ = 1.
    ///
    /// # Errors
    /// Those of [`fit`](Self::fit) and [`Em::fit`].
    pub fn fit_with(
        self,
        y: &[f64],
        units: &Groups,
        em: Em,
        level: Level,
    ) -> Result<LatentFit, Error> {
        self.fit_from(USUAL_START, y, units, em, level)
    }

    /// [`fit_with`](Self::fit_with) from another θ.
    ///
    /// # Errors
    /// The same, and [`Error::Setting`] for a start out of range.
    pub fn fit_from(
        self,
        start: f64,
        y: &[f64],
        units: &Groups,
        em: Em,
        level: Level,
    ) -> Result<LatentFit, Error> {
        check_start(start)?;
        check_length("observations", units.len(), y.len())?;
        em.check()?;
        if y.is_empty() {
            return Err(Error::Empty);
        }
        match self {
            Self::PoissonExponential => Support::Count.check(y, 0)?,
            Self::BernoulliBeta => Support::Binary.check(y, 0)?,
        }
        let mut totals = vec![Unit::default(); units.count()];
        for (&code, y) in units.codes().iter().zip(y) {
            totals[code as usize].size += 1;
            totals[code as usize].sum += y;
        }
        let likelihood = Likelihood::of(self, &totals, y);
        let ending = match likelihood.boundary() {
            Some(limit) => Ending::Boundary { limit },
            None => {
                let fit = em.fit(&likelihood, &[start])?;
                let theta = (fit.status() == Status::Converged)
                    .then(|| likelihood.estimate(fit.parameters()[0], Wald::at(level)));
                Ending::Iterated { fit, theta }
            }
        };
        Ok(LatentFit { model: self, units: totals, ending })
    }
}

/// The fit of a [`LatentModel`].
#[derive(Debug, Clone, PartialEq)]
pub struct LatentFit {
    model: LatentModel,
    units: Vec<Unit>,
    ending: Ending,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    LatentFit { model: LatentModel, units: Vec<Unit>, ending: Ending },
    |fit| fit.theta().is_some() == (fit.status() == Status::Converged)
        && fit.theta().is_none_or(|theta| theta.value() > 0.0)
        && fit.units.iter().all(|unit| match fit.model {
            LatentModel::PoissonExponential => unit.sum >= 0.0,
            LatentModel::BernoulliBeta => (0.0..=unit.size as f64).contains(&unit.sum),
        })
);

#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
enum Ending {
    Boundary { limit: Limit },
    Iterated { fit: EmFit, theta: Option<Estimate> },
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
enum Limit {
    Zero,
    Infinity,
}

impl LatentFit {
    /// θ̂, with its standard error from the observed information and an interval that is
    /// symmetric in log θ. `None` unless the fit converged.
    pub fn theta(&self) -> Option<Estimate> {
        match self.ending {
            Ending::Iterated { theta, .. } => theta,
            Ending::Boundary { .. } => None,
        }
    }

    /// On a boundary, the value towards which the likelihood rises: 0 or infinity.
    pub fn limit(&self) -> Option<f64> {
        match self.ending {
            Ending::Boundary { limit: Limit::Zero } => Some(0.0),
            Ending::Boundary { limit: Limit::Infinity } => Some(f64::INFINITY),
            Ending::Iterated { .. } => None,
        }
    }

    fn iterated(&self) -> Option<&EmFit> {
        match &self.ending {
            Ending::Iterated { fit, .. } => Some(fit),
            Ending::Boundary { .. } => None,
        }
    }

    /// Why the iteration stopped. A boundary is recognised from the data, without iterating.
    pub fn status(&self) -> Status {
        self.iterated().map_or(Status::Boundary, EmFit::status)
    }

    /// The log-likelihood of the single observations. On a boundary it is the supremum, 0.
    pub fn log_likelihood(&self) -> f64 {
        self.iterated().map_or(0.0, EmFit::log_likelihood)
    }

    /// The number of EM steps.
    pub fn iterations(&self) -> usize {
        self.iterated().map_or(0, EmFit::iterations)
    }

    /// The path of θ and the log-likelihood.
    pub fn trace(&self) -> &[Step] {
        self.iterated().map_or(&[], EmFit::trace)
    }

    /// The posterior of each unit's b at θ̂, in the order of the units' codes.
    /// `None` without an estimate.
    pub fn posteriors(&self) -> Option<Vec<Posterior>> {
        let theta = self.theta()?.value();
        Some(self.units.iter().map(|&unit| Posterior::new(self.model, theta, unit)).collect())
    }

    /// The fit as a replicate of a [`Study`](crate::Study).
    pub fn outcome(&self) -> Outcome {
        match self.status() {
            Status::Boundary => Outcome::Boundary,
            _ => self.theta().into(),
        }
    }
}

impl fmt::Display for LatentFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.theta() {
            Some(theta) => writeln!(f, "theta {theta}")?,
            None => writeln!(f, "theta has no estimate")?,
        }
        let log_likelihood = Significant(self.log_likelihood(), 8);
        let (status, steps) = (self.status(), self.iterations());
        writeln!(f, "log-likelihood {log_likelihood}; {status} after {steps} steps")
    }
}
