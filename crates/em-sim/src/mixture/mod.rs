//! Finite mixtures of Poisson or multivariate normal laws.

mod data;
mod density;
mod fit;
mod information;
mod newton;
mod points;
mod spare;
mod start;
mod steps;
mod tile;
#[cfg(feature = "serde")]
mod wire;

use std::ops::RangeInclusive;

use stat_types::{Level, Progress, Seed};

use crate::error::check_setting;
use crate::{Acceleration, Em, EmFit, Error, Status};
use data::Data;
pub use fit::{Candidate, Component, MixtureFit};
use newton::Newton;
use start::Search;
pub use start::Starts;

/// The EM steps between two looks at how the fit is doing.
const ROUND: usize = 60;
/// A number of components that trails by more than this on BIC gets no further starts.
const CONTENDING: f64 = 10.0;

/// The entries (i, j) with j ≤ i of a square matrix, row by row.
pub(crate) fn lower_triangle(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..=i).map(move |j| (i, j)))
}

/// The law of a mixture's components.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Family {
    /// Poisson counts, in one column.
    Poisson,
    /// Normal in up to 100 columns, each component with a full covariance of its own.
    Gaussian,
}

/// A finite mixture, fitted by maximum likelihood.
///
/// The Gaussian one is mclust's model `VVV` and scikit-learn's `GaussianMixture`. Nothing is added
/// to the covariances: a start from which a component collapses is dropped instead.
///
/// ```
/// use em_sim::{Family, Mixture};
///
/// // Days by their number of death notices (Hasselblad, 1969).
/// let deaths = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
/// let days = [162.0, 267.0, 271.0, 185.0, 111.0, 61.0, 27.0, 8.0, 3.0, 1.0];
/// let fit = Mixture::new(Family::Poisson, 1..=3).counts(&days).seed(1).fit(&[&deaths])?;
/// assert_eq!(fit.components().len(), 2);
/// assert!((fit.components()[0].share().value() - 0.359885).abs() < 1e-6);
/// # Ok::<(), em_sim::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mixture<'a> {
    family: Family,
    components: RangeInclusive<usize>,
    counts: Option<&'a [f64]>,
    starts: Option<usize>,
    means: Option<&'a [f64]>,
    em: Em,
    level: Level,
    seed: Seed,
    progress: Progress,
}

impl<'a> Mixture<'a> {
    /// A mixture whose number of components is the one in the range with the lowest BIC.
    /// `3..=3` asks for exactly three; the most is 100.
    pub fn new(family: Family, components: RangeInclusive<usize>) -> Self {
        Self {
            family,
            components,
            counts: None,
            starts: None,
            means: None,
            em: Em::new(),
            level: Level::default(),
            seed: Seed::random(),
            progress: Progress::default(),
        }
    }

    /// How many observations each row stands for.
    #[must_use]
    pub fn counts(self, counts: &'a [f64]) -> Self {
        Self { counts: Some(counts), ..self }
    }

    /// The number of starts for each number of components. By default there are 18, and where
    /// those disagree up to 180, as far as a fraction of a second allows.
    #[must_use]
    pub fn starts(self, starts: usize) -> Self {
        Self { starts: Some(starts), ..self }
    }

    /// One start in place of the search: the mean of each column in the first component, then in the
    /// second, and so on. The components begin with equal shares and, if Gaussian, with the whole
    /// data's covariance over their number.
    #[must_use]
    pub fn start_at(self, means: &'a [f64]) -> Self {
        Self { means: Some(means), ..self }
    }

    /// The driver that takes the best start to its limit. The mixture's
    /// [`progress`](Self::progress) takes the place of the driver's.
    #[must_use]
    pub fn em(self, em: Em) -> Self {
        Self { em: em.progress(Progress::default()), ..self }
    }

    /// The level of the intervals.
    #[must_use]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// Fixes the starts.
    #[must_use]
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// Reports each number of components as it is fitted, and lets an observer cancel the fit.
    #[must_use]
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Fits the mixture to the columns.
    ///
    /// # Errors
    /// [`Error::Value`], [`Error::Frequency`], [`Error::Length`], [`Error::Empty`],
    /// [`Error::Constant`] or [`Error::Collinear`] for unusable data, and [`Error::Setting`].
    /// If no number of components in the range has a fit, the reason for the smallest:
    /// [`Error::TooFewPoints`], [`Error::Collapsed`] or [`Error::Redundant`].
    pub fn fit(&self, columns: &[&[f64]]) -> Result<MixtureFit, Error> {
        let (fewest, most) = (*self.components.start(), *self.components.end());
        let name = "the number of components";
        check_setting(name, most as f64, 1.0..=100.0, "from 1 to 100")?;
        check_setting(name, fewest as f64, 1.0..=most as f64, "at least 1, in a rising range")?;
        if let Some(starts) = self.starts {
            check_setting("the number of starts", starts as f64, 1.0..=1e4, "from 1 to 10,000")?;
            let all = starts as f64 * (most * self.family.width(columns.len())) as f64;
            check_setting("starts × parameters", all, 0.0..=1e8, "at most 100 million")?;
        }
        self.em.check()?;
        if let Some(means) = self.means {
            let (name, needed) = ("the number of starting means", (most * columns.len()) as f64);
            let expected = "that of the components times that of the columns";
            check_setting(name, means.len() as f64, needed..=needed, expected)?;
            check_setting(
                "the range of components",
                (most - fewest + 1) as f64,
                1.0..=1.0,
                "one number, with a start",
            )?;
            let (range, expected) = match self.family {
                Family::Poisson => (f64::MIN_POSITIVE..=f64::MAX, "positive and finite"),
                Family::Gaussian => (f64::MIN..=f64::MAX, "finite"),
            };
            for &mean in means {
                check_setting("a starting mean", mean, range.clone(), expected)?;
            }
        }
        let data = Data::new(self.family, columns, self.counts, &self.progress)?;

        let task = self.progress.start("Fitting", (most - fewest + 1) as u64);
        let mut candidates = Vec::new();
        let mut best: Option<(Candidate, EmFit)> = None;
        for components in self.components.clone() {
            let to_beat = best.as_ref().map_or(f64::INFINITY, |(best, _)| best.bic);
            let found = self.fit_exactly(&data, components, to_beat);
            self.progress.check()?;
            match found {
                Ok((fit, starts)) => {
                    let candidate = data.candidate(&fit, starts);
                    candidates.push(Ok(candidate));
                    if candidate.bic < to_beat {
                        best = Some((candidate, fit));
                    }
                }
                Err(error) => candidates.push(Err(error)),
            }
            task.advance(1);
        }
        let Some((chosen, fit)) = best else {
            return Err(candidates.into_iter().find_map(Result::err).unwrap_or(Error::Empty));
        };
        let fit = MixtureFit::new(&data, &fit, chosen, candidates, self.level);
        self.progress.check()?;
        Ok(fit)
    }

    fn fit_exactly(
        &self,
        data: &Data,
        components: usize,
        to_beat: f64,
    ) -> Result<(EmFit, Starts), Error> {
        let distinct = data.points.distinct(components);
        if distinct < components {
            return Err(Error::TooFewPoints { components, distinct });
        }
        let finish = |start: &[f64]| self.finish(data, start, to_beat);
        let is_contender = |fit: &EmFit| data.bic(fit) < to_beat + CONTENDING;
        let seed = self.seed.child(components as u64);
        if let Some(means) = self.means {
            let fit = finish(&data.start_at(means)).ok_or(Error::LostStart)?;
            return Ok((fit, Starts::SINGLE));
        }
        let found = match components {
            1 => finish(&data.whole).map(|fit| (fit, Starts::SINGLE)),
            _ => Search::run(data, components, self.starts, &self.em, seed, finish, is_contender),
        };
        if self.family == Family::Gaussian {
            return found.ok_or(Error::Collapsed { components });
        }
        let (fit, mut starts) = found.ok_or(Error::Redundant { components })?;
        let before = fit.log_likelihood();
        let fit = spare::put_to_use(&data.points, fit, finish);
        let fit = fit.ok_or(Error::Redundant { components })?;
        if fit.log_likelihood() > before {
            // Moving a spare component made one more start, which found what the others missed.
            starts = Starts { tried: starts.tried + 1, at_maximum: 1 };
        }
        Ok((fit, starts))
    }

    /// Takes a start to its limit, unless it collapses or is too far behind `to_beat` on BIC.
    fn finish(&self, data: &Data, start: &[f64], to_beat: f64) -> Option<EmFit> {
        let points = &data.points;
        let limit = self.em.max_iterations;
        let round =
            |spent: usize| self.em.clone().max_iterations(limit.saturating_sub(spent).min(ROUND));
        let mut fit = round(0).fit(points, start).ok()?;
        let mut newton =
            (self.em.acceleration == Acceleration::Squarem).then(|| Newton::new(points));
        while fit.status() == Status::OutOfIterations && fit.iterations() < limit {
            let before = fit.log_likelihood();
            if let Some(newton) = &mut newton {
                fit = newton.climb(fit, limit);
            }
            let later = round(fit.iterations()).fit(points, fit.parameters()).ok()?;
            fit = fit.followed_by(later);
            // Surplus components creep for a long time, and gain next to nothing.
            if data.bic(&fit) - to_beat > 5.0 + 20.0 * (fit.log_likelihood() - before) {
                break;
            }
        }
        points.is_sound(&fit).then_some(fit)
    }
}
