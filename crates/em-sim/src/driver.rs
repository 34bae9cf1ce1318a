//! The EM iteration, plain or accelerated, and its stopping rule.

use std::fmt;

use stat_types::Progress;

use crate::error::check_setting;
use crate::{Error, Model};

/// A relative change this small is rounding.
const ROUNDING: f64 = 4.0 * f64::EPSILON;
/// A second difference must exceed this to say anything of the rate.
const RESOLVED: f64 = 64.0 * ROUNDING;
/// The factor by which the longest allowed jump grows after a success, or shrinks after a failure.
const REACH_FACTOR: f64 = 4.0;

/// The EM driver, for any [`Model`].
///
/// EM nears its limit geometrically, at a rate ρ that is often close to 1, so a step of size δ
/// leaves about δ/(1 − ρ) to go. The driver estimates ρ from successive steps and stops when that
/// distance is within the tolerance. The log-likelihood never falls, rounding aside.
#[derive(Debug, Clone)]
pub struct Em {
    pub(crate) acceleration: Acceleration,
    tolerance: f64,
    pub(crate) max_iterations: usize,
    progress: Progress,
}

/// How the driver moves.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Acceleration {
    /// One EM step after another.
    Plain,
    /// Varadhan and Roland's SQUAREM (2008): extrapolate from two EM steps, and keep the result
    /// only if the likelihood has not fallen.
    #[default]
    Squarem,
}

/// Why the iteration stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Status {
    /// The limit is within the tolerance.
    Converged,
    /// The likelihood is greatest at the edge of the parameter space.
    Boundary,
    /// The limit was not reached; the last parameters are no estimate.
    OutOfIterations,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::Boundary => "boundary",
            Self::OutOfIterations => "out_of_iterations",
        })
    }
}

/// A point on the way to the limit.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Step {
    /// The EM steps spent on reaching it.
    pub iteration: usize,
    /// The log-likelihood there.
    pub log_likelihood: f64,
    /// The parameters.
    pub parameters: Vec<f64>,
}

/// Where the iteration stopped, why, and how it got there.
#[derive(Debug, Clone, PartialEq)]
pub struct EmFit {
    status: Status,
    /// Never empty: it begins with the starting values.
    trace: Vec<Step>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    EmFit { status: Status, trace: Vec<Step> },
    |fit| !fit.trace.is_empty()
        && fit.trace.iter().all(|step| step.parameters.len() == fit.parameters().len())
);

impl EmFit {
    /// Why the iteration stopped.
    pub fn status(&self) -> Status {
        self.status
    }

    /// The last parameters: the estimate, if the status is [`Status::Converged`].
    pub fn parameters(&self) -> &[f64] {
        &self.last().parameters
    }

    /// The log-likelihood at the last parameters.
    pub fn log_likelihood(&self) -> f64 {
        self.last().log_likelihood
    }

    /// The number of EM steps, those inside SQUAREM's jumps included.
    pub fn iterations(&self) -> usize {
        self.last().iteration
    }

    /// Every point that the iteration accepted, from the start.
    pub fn trace(&self) -> &[Step] {
        &self.trace
    }

    fn last(&self) -> &Step {
        &self.trace[self.trace.len() - 1]
    }

    /// This run followed by one that started where it stopped.
    pub(crate) fn followed_by(mut self, later: Self) -> Self {
        let spent = self.iterations();
        let steps = later.trace.into_iter().skip(1);
        self.trace.extend(steps.map(|step| Step { iteration: spent + step.iteration, ..step }));
        Self { status: later.status, ..self }
    }
}

impl Default for Em {
    fn default() -> Self {
        Self {
            acceleration: Acceleration::default(),
            tolerance: 1e-8,
            max_iterations: 10_000,
            progress: Progress::default(),
        }
    }
}

impl Em {
    /// SQUAREM, to a relative tolerance of 1e-8, for at most 10,000 steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Plain EM or SQUAREM.
    #[must_use]
    pub fn acceleration(self, acceleration: Acceleration) -> Self {
        Self { acceleration, ..self }
    }

    /// The distance from the limit at which to stop, in the units of [`Model::scales`].
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most EM steps to take.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Lets an observer cancel the iteration between two steps.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        check_setting("the tolerance", self.tolerance, 0.0..=0.1, "from 0 to 0.1")
    }

    /// Iterates from `start`.
    ///
    /// # Errors
    /// [`Error::Start`] if the model has no likelihood there, [`Error::Setting`] and
    /// [`Error::Cancelled`].
    pub fn fit<M: Model>(&self, model: &M, start: &[f64]) -> Result<EmFit, Error> {
        self.check()?;
        let mut walk = Walk { model, iterations: 0, reach: REACH_FACTOR, trace: Vec::new() };
        let mut here = walk.visit(start.to_vec()).ok_or(Error::Start)?;
        walk.iterations = 0;
        walk.accept(&here);
        let mut pace = Pace::default();
        let status = loop {
            self.progress.check()?;
            if walk.iterations >= self.max_iterations {
                break Status::OutOfIterations;
            }
            let Some(second) = walk.visit(here.next.clone()) else { break Status::Boundary };
            walk.accept(&second);
            pace.measure(&here, &second, &model.scales(&second.parameters));
            if pace.step <= ROUNDING || pace.step * pace.slowest <= self.tolerance {
                break Status::Converged;
            }
            let may_jump = self.acceleration == Acceleration::Squarem
                && walk.iterations + 2 <= self.max_iterations;
            let landed = if may_jump { walk.jump(&here, &second, &pace) } else { None };
            here = landed.unwrap_or(second);
        };
        Ok(EmFit { status, trace: walk.trace })
    }
}

/// Parameters with their log-likelihood and their image under one EM step.
struct Point {
    parameters: Vec<f64>,
    log_likelihood: f64,
    next: Vec<f64>,
}

/// Each parameter's first and second difference over the two steps from `first`.
fn differences(first: &Point, second: &Point) -> impl Iterator<Item = (f64, f64)> {
    (first.parameters.iter().zip(&first.next).zip(&second.next))
        .map(|((p0, p1), p2)| (p1 - p0, (p2 - p1) - (p1 - p0)))
}

/// How fast the iteration is moving. A slowness is 1/(1 − ρ).
#[derive(Default)]
struct Pace {
    step: f64,
    slowness: f64,
    /// A fading maximum: just after a jump, the fast directions hide the slow ones.
    slowest: f64,
    is_resolved: bool,
}

impl Pace {
    fn measure(&mut self, first: &Point, second: &Point, scales: &[f64]) {
        let (mut step, mut bend) = (0.0, 0.0);
        for ((r, v), scale) in differences(first, second).zip(scales) {
            step += (r / scale) * (r / scale);
            bend += (v / scale) * (v / scale);
        }
        let bend = f64::sqrt(bend);
        self.step = f64::sqrt(step);
        self.is_resolved = bend > RESOLVED;
        self.slowness = if self.is_resolved {
            self.step / bend
        } else {
            self.slowness.max(self.step / RESOLVED)
        };
        self.slowest = self.slowness.max(0.9 * self.slowest).max(1.0);
    }
}

struct Walk<'a, M> {
    model: &'a M,
    iterations: usize,
    /// The longest jump allowed, in EM steps.
    reach: f64,
    trace: Vec<Step>,
}

impl<M: Model> Walk<'_, M> {
    fn is_inside(&self, parameters: &[f64]) -> bool {
        parameters.iter().all(|parameter| parameter.is_finite()) && self.model.is_inside(parameters)
    }

    fn visit(&mut self, parameters: Vec<f64>) -> Option<Point> {
        if !self.is_inside(&parameters) {
            return None;
        }
        self.iterations += 1;
        let (log_likelihood, next) = self.model.step(&parameters);
        log_likelihood.is_finite().then_some(Point { parameters, log_likelihood, next })
    }

    fn accept(&mut self, point: &Point) {
        self.trace.push(Step {
            iteration: self.iterations,
            log_likelihood: point.log_likelihood,
            parameters: point.parameters.clone(),
        });
    }

    /// Extrapolates, steadies the result with one EM step, and accepts it if it is no worse.
    ///
    /// With first and second differences r and v, SQUAREM goes to θ + 2αr + α²v, where the step
    /// length α = ‖r‖/‖v‖ is the slowness, within the reach.
    fn jump(&mut self, first: &Point, second: &Point, pace: &Pace) -> Option<Point> {
        let extrapolate = |length: f64| -> Vec<f64> {
            let moves = differences(first, second).map(|(r, v)| {
                // Rounding in the second difference would be multiplied by the length squared.
                let v = if pace.is_resolved { v } else { -r / pace.slowness };
                length * (2.0 * r + length * v)
            });
            first.parameters.iter().zip(moves).map(|(start, shift)| start + shift).collect()
        };
        let longest = pace.slowness.min(self.reach);
        let target = std::iter::successors(Some(longest), |length| Some((length + 1.0) / 2.0))
            .take_while(|&length| length > 1.01)
            .map(extrapolate)
            .find(|target| self.is_inside(target))?;

        let floor = second.log_likelihood - ROUNDING * second.log_likelihood.abs();
        let landed = (self.visit(target).and_then(|point| self.visit(point.next)))
            .filter(|point| point.log_likelihood >= floor && self.is_inside(&point.next));
        match &landed {
            Some(point) => {
                self.reach = self.reach.max(longest * REACH_FACTOR);
                self.accept(point);
            }
            None => self.reach = (longest / REACH_FACTOR).max(2.0),
        }
        landed
    }
}
