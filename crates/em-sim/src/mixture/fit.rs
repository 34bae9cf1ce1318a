//! A fitted mixture.

use std::fmt;

use stat_math::distribution::normal_pdf;
use stat_math::special::ln_gamma;
use stat_types::{Estimate, Level, Progress, Significant, check_length, write_table};

use super::data::{Data, check_columns};
use super::density::packed;
use super::points::{Axis, Points};
#[cfg(feature = "serde")]
use super::wire;
use super::{Family, Starts, information, lower_triangle, steps};
use crate::wald::Wald;
use crate::{EmFit, Error, Status, Step};

/// A Poisson mean below this has converged to 0.
const ZERO_MEAN: f64 = 1e-8;

/// The fit of a [`Mixture`](crate::Mixture).
#[derive(Debug, Clone, PartialEq)]
pub struct MixtureFit {
    family: Family,
    axes: Vec<Axis>,
    /// On the standardised axes, in the order of `components`.
    parameters: Vec<f64>,
    components: Vec<Component>,
    chosen: Candidate,
    observations: f64,
    trace: Vec<Step>,
    candidates: Vec<Result<Candidate, Error>>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    MixtureFit {
        family: Family,
        axes: Vec<Axis>,
        parameters: Vec<f64>,
        components: Vec<Component>,
        chosen: Candidate,
        observations: f64,
        trace: Vec<Step>,
        #[serde(with = "wire")]
        candidates: Vec<Result<Candidate, Error>>,
    },
    MixtureFit::is_consistent
);

/// How well one number of components fits.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Candidate {
    /// The number of components.
    pub components: usize,
    /// The log-likelihood reached.
    pub log_likelihood: f64,
    /// p ln n − 2ℓ, for p free parameters. Lower is better.
    pub bic: f64,
    /// Why the iteration stopped. One that trails far on BIC is not run to its limit.
    pub status: Status,
    /// How many starts found that maximum.
    pub starts: Starts,
}

/// One component's estimates. Intervals are symmetric in the log odds of a share, and in the
/// logarithm of a variance or a Poisson mean.
#[derive(Debug, Clone, PartialEq)]
pub struct Component {
    share: Estimate,
    means: Vec<Estimate>,
    covariances: Vec<Estimate>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Component { share: Estimate, means: Vec<Estimate>, covariances: Vec<Estimate> },
    |component| {
        let columns = component.means.len();
        (0.0..=1.0).contains(&component.share.value())
            && [0, columns * (columns + 1) / 2].contains(&component.covariances.len())
    }
);

impl Component {
    /// Its share of the population.
    pub fn share(&self) -> Estimate {
        self.share
    }

    /// Its mean in each column.
    pub fn means(&self) -> &[Estimate] {
        &self.means
    }

    /// The covariance of two columns; `None` for a Poisson component or a column out of range.
    pub fn covariance(&self, i: usize, j: usize) -> Option<Estimate> {
        self.covariances.get(packed(i, j)).copied()
    }

    /// Share × the density of one column at `x`, or × the probability of the count `x`.
    /// The sum over the components is the mixture's.
    ///
    /// # Panics
    /// If there is no such column.
    pub fn density(&self, column: usize, x: f64) -> f64 {
        let mean = self.means[column].value();
        let density = match self.covariance(column, column).map(|v| v.value().sqrt()) {
            Some(sd) => normal_pdf((x - mean) / sd) / sd,
            None if mean == 0.0 => f64::from(x == 0.0),
            None => (x * mean.ln() - mean - ln_gamma(x + 1.0)).exp(),
        };
        self.share.value() * density
    }
}

impl MixtureFit {
    /// Beyond this many parameters, standard errors are not computed.
    pub const MAX_PARAMETERS_WITH_ERRORS: usize = information::MAX_PARAMETERS;

    pub(super) fn new(
        data: &Data,
        fit: &EmFit,
        mut chosen: Candidate,
        candidates: Vec<Result<Candidate, Error>>,
        level: Level,
    ) -> Self {
        let Data { points, axes, .. } = data;
        let (family, width) = (points.family, points.width());
        let mut sorted: Vec<&[f64]> = fit.parameters().chunks(width).collect();
        sorted.sort_by(|a, b| a[1].total_cmp(&b[1]));
        let mut parameters = sorted.concat();
        if family == Family::Poisson && chosen.status == Status::Converged {
            let is_zero =
                parameters[1] < ZERO_MEAN * data.whole[1].min(1.0) || parameters[1] == 0.0;
            if is_zero {
                (parameters[1], chosen.status) = (0.0, Status::Boundary);
            }
        }
        let std_errors = (chosen.status != Status::OutOfIterations)
            .then(|| information::std_errors(points, &parameters))
            .flatten();

        let kinds = Parameter::all(family, axes);
        let wald = Wald::at(level);
        let component = |k: usize| {
            let mut estimates = kinds.iter().enumerate().map(|(index, kind)| {
                let index = k * width + index;
                let std_error = std_errors.as_ref().map(|errors| errors[index]);
                kind.estimate(parameters[index], std_error, wald)
            });
            Component {
                share: match estimates.next() {
                    Some(share) if chosen.components > 1 => share,
                    _ => Estimate::new(1.0),
                },
                means: estimates.by_ref().take(axes.len()).collect(),
                covariances: estimates.collect(),
            }
        };
        let restored = |step: &Step| Step {
            iteration: step.iteration,
            log_likelihood: step.log_likelihood + data.offset,
            parameters: (step.parameters.iter().zip(kinds.iter().cycle()))
                .map(|(&value, kind)| kind.estimate(value, None, wald).value())
                .collect(),
        };
        Self {
            family,
            axes: axes.clone(),
            components: (0..chosen.components).map(component).collect(),
            trace: fit.trace().iter().map(restored).collect(),
            parameters,
            chosen,
            observations: points.total,
            candidates,
        }
    }

    /// Whether the parameters are those of a mixture in these columns, with these components.
    #[cfg(feature = "serde")]
    fn is_consistent(&self) -> bool {
        let (count, columns) = (self.components.len(), self.axes.len());
        count > 0
            && count == self.chosen.components
            && columns > 0
            && self.axes.iter().all(|axis| axis.unit > 0.0)
            && self.components.iter().all(|component| component.means.len() == columns)
            && (self.family == Family::Gaussian || columns == 1)
            && self.parameters.len() == count * self.family.width(columns)
            && super::density::Density::all(self.family, columns, &self.parameters).is_some()
    }

    /// The components, by ascending mean of the first column.
    pub fn components(&self) -> &[Component] {
        &self.components
    }

    /// Why the iteration stopped. [`Status::Boundary`] means that a Poisson mean is 0: the counts
    /// have more zeros than the other components explain.
    pub fn status(&self) -> Status {
        self.chosen.status
    }

    /// The number of rows, or the sum of their counts.
    pub fn observations(&self) -> f64 {
        self.observations
    }

    /// The log-likelihood.
    pub fn log_likelihood(&self) -> f64 {
        self.chosen.log_likelihood
    }

    /// The Bayesian information criterion; see [`Candidate::bic`].
    pub fn bic(&self) -> f64 {
        self.chosen.bic
    }

    /// How many starts found this maximum.
    pub fn starts(&self) -> Starts {
        self.chosen.starts
    }

    /// The steps from the best start, leaving out those taken on a sample of large data.
    pub fn iterations(&self) -> usize {
        self.trace.last().map_or(0, |step| step.iteration)
    }

    /// The path of those steps. Its parameters are each component's share, means and lower
    /// triangle of covariances, with the components not yet sorted.
    pub fn trace(&self) -> &[Step] {
        &self.trace
    }

    /// Each number of components that was tried, or why it has no fit.
    pub fn candidates(&self) -> &[Result<Candidate, Error>] {
        &self.candidates
    }

    /// For each component, the probability that each row belongs to it. The rows may be new ones.
    ///
    /// # Errors
    /// [`Error::Length`] or [`Error::Value`] if the columns are not like those fitted.
    pub fn memberships(&self, columns: &[&[f64]]) -> Result<Vec<Vec<f64>>, Error> {
        check_length("columns", self.axes.len(), columns.len())?;
        check_columns(self.family, columns)?;
        let points = Points::new(self.family, columns, &self.axes, None, Progress::NONE);
        let densities = points.densities(&self.parameters).ok_or(Error::Start)?;
        Ok(steps::memberships(&points, &densities))
    }

    /// Each row's likeliest component, from 0, given its [`memberships`](Self::memberships).
    pub fn likeliest(memberships: &[Vec<f64>]) -> Vec<usize> {
        let rows = memberships.iter().map(Vec::len).min().unwrap_or(0);
        let of_row = |row: usize| {
            let better = |best: usize, k: usize| {
                if memberships[k][row] > memberships[best][row] { k } else { best }
            };
            (1..memberships.len()).fold(0, better)
        };
        (0..rows).map(of_row).collect()
    }
}

/// What a parameter is, with the way back to the data's units.
enum Parameter {
    Share,
    Positive { unit: f64 },
    Real(Axis),
}

impl Parameter {
    fn all(family: Family, axes: &[Axis]) -> Vec<Self> {
        if family == Family::Poisson {
            return vec![Self::Share, Self::Positive { unit: 1.0 }];
        }
        let covariances = lower_triangle(axes.len()).map(|(i, j)| {
            let unit = axes[i].unit * axes[j].unit;
            if i == j { Self::Positive { unit } } else { Self::Real(Axis { centre: 0.0, unit }) }
        });
        let means = axes.iter().map(|&axis| Self::Real(axis));
        [Self::Share].into_iter().chain(means).chain(covariances).collect()
    }

    fn estimate(&self, value: f64, std_error: Option<f64>, wald: Wald) -> Estimate {
        let Axis { centre, unit } = match *self {
            Self::Share => Axis::RAW,
            Self::Positive { unit } => Axis { centre: 0.0, unit },
            Self::Real(axis) => axis,
        };
        let value = centre + unit * value;
        match (self, std_error.filter(|&std_error| std_error > 0.0)) {
            (_, None) => Estimate::new(value),
            (Self::Share, Some(std_error)) => wald.share(value, std_error),
            (Self::Positive { .. }, Some(std_error)) => wald.positive(value, unit * std_error),
            (Self::Real(_), Some(std_error)) => wald.real(value, unit * std_error),
        }
    }
}

impl fmt::Display for MixtureFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = Vec::new();
        for (k, component) in (1..).zip(&self.components) {
            let mut push = |term: String, estimate: Estimate| {
                let std_error = estimate.std_error().map(|se| Significant(se, 4).to_string());
                let value = Significant(estimate.value(), 6).to_string();
                rows.push(vec![k.to_string(), term, value, std_error.unwrap_or_default()]);
            };
            push("share".to_owned(), component.share);
            (1..).zip(&component.means).for_each(|(i, &mean)| push(format!("mean[{i}]"), mean));
            for ((i, j), &entry) in lower_triangle(self.axes.len()).zip(&component.covariances) {
                push(format!("cov[{},{}]", j + 1, i + 1), entry);
            }
        }
        write_table(f, &["component", "term", "estimate", "SE"], rows)?;
        let (log_likelihood, bic) =
            (Significant(self.log_likelihood(), 8), Significant(self.bic(), 8));
        writeln!(f, "log-likelihood {log_likelihood}; BIC {bic}; {}", self.status())?;
        let Starts { tried, at_maximum } = self.starts();
        writeln!(f, "{at_maximum} of {tried} starts found this maximum")
    }
}
