//! Local polynomial regression: Fan and Gijbels (1996), *Local Polynomial Modelling and Its
//! Applications*.

mod band;
mod curve;
mod leave_one_out;
mod local;
mod pairs;
mod search;
mod smoother;

pub use curve::{Curve, Score};
pub use pairs::Pairs;
use smoother::Smoother;
use stat_types::{Intervals, Level, Progress};

use crate::bandwidth::check_bandwidth;
use crate::error::{check_count, check_rows};
use crate::grid::Grid;
use crate::{Bandwidth, Convention, Error, Kernel, Sample};

const MOST_CANDIDATES: usize = 10_000;

/// The degree of the polynomial fitted around each place.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Degree {
    /// A weighted mean: Nadaraya and Watson's estimator, and R's `ksmooth`.
    Constant = 0,
    /// A line, which has no extra bias at the ends or where x is uneven.
    #[default]
    Linear = 1,
    /// A parabola, which also follows peaks and troughs.
    Quadratic = 2,
}

/// The settings of a kernel regression; see [`Pairs::regression`].
#[derive(Debug, Clone)]
#[must_use]
pub struct RegressionBuilder<'a> {
    pairs: &'a Pairs<'a>,
    degree: Degree,
    bandwidth: Bandwidth,
    candidates: Option<&'a [f64]>,
    kernel: Kernel,
    convention: Convention,
    grid: Grid<'a>,
    level: Level,
    intervals: Intervals,
    progress: Progress,
}

impl Pairs<'_> {
    /// Starts a kernel regression of y on x.
    ///
    /// ```
    /// use smooth::{Degree, Pairs};
    ///
    /// let x = [0.0, 1.0, 2.0, 3.0, 4.0];
    /// let pairs = Pairs::new(&x, &x.map(|x| x * x))?;
    /// let curve = pairs.regression().degree(Degree::Quadratic).bandwidth(1.0).at(&[2.5]).fit()?;
    /// // A local parabola reproduces a parabola.
    /// assert!((curve.fits()[0].unwrap().value() - 6.25).abs() < 1e-12);
    /// # Ok::<(), smooth::Error>(())
    /// ```
    pub fn regression(&self) -> RegressionBuilder<'_> {
        RegressionBuilder {
            pairs: self,
            degree: Degree::Linear,
            bandwidth: Bandwidth::CrossValidated,
            candidates: None,
            kernel: Kernel::Gaussian,
            convention: Convention::Accurate,
            grid: Grid::Adaptive,
            level: Level::default(),
            intervals: Intervals::default(),
            progress: Progress::default(),
        }
    }
}

impl<'a> RegressionBuilder<'a> {
    /// The degree; linear by default.
    pub fn degree(self, degree: Degree) -> Self {
        Self { degree, ..self }
    }

    /// A number, a [`Rule`](crate::Rule) for x, or a [`Bandwidth`]. The default is the global
    /// minimum of the leave-one-out error, found to 0.5%.
    pub fn bandwidth(self, bandwidth: impl Into<Bandwidth>) -> Self {
        Self { bandwidth: bandwidth.into(), ..self }
    }

    /// Lets cross-validation choose among these bandwidths only.
    pub fn candidates(self, bandwidths: &'a [f64]) -> Self {
        Self { candidates: Some(bandwidths), ..self }
    }

    /// The kernel; gaussian by default.
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel, ..self }
    }

    /// Under [`Convention::R`], bandwidths are on the scale of `ksmooth`, whose gaussian has a
    /// standard deviation of 0.3706506 bandwidths and ends at four of them. The leave-one-out
    /// error then skips the rows that have no other in reach.
    pub fn convention(self, convention: Convention) -> Self {
        Self { convention, ..self }
    }

    /// Fits at exactly this many evenly spaced places from the least x to the greatest.
    ///
    /// The default is 512, but where those would lie over two bandwidths apart they give way to
    /// closer ones around the data.
    pub fn points(self, count: usize) -> Self {
        Self { grid: Grid::Even(count), ..self }
    }

    /// Fits at these places.
    pub fn at(self, places: &'a [f64]) -> Self {
        Self { grid: Grid::At(places), ..self }
    }

    /// The level of the pointwise intervals; 95% by default.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// How the pointwise intervals are made; adjusted by default.
    pub fn intervals(self, intervals: Intervals) -> Self {
        Self { intervals, ..self }
    }

    /// Lets an observer cancel the search for a bandwidth and the fit.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Chooses the bandwidth and fits the curve.
    ///
    /// # Errors
    /// If a setting is out of range, or x has too few distinct values for the degree.
    pub fn fit(self) -> Result<Curve, Error> {
        let Self { pairs, kernel, convention, .. } = self;
        let degree = self.degree as usize;
        check_rows("a fit of this degree", degree + 2, pairs.n())?;
        let needed = 2.max(degree + 1);
        // No bandwidth can part values whose range is subnormal.
        let found = if pairs.extent.range().is_normal() { pairs.distinct() } else { 1 };
        if found < needed {
            return Err(Error::TooFewDistinct { degree, needed, found });
        }
        if convention == Convention::R && !matches!(kernel, Kernel::Gaussian | Kernel::Rectangular)
        {
            return Err(Error::KernelNotInR);
        }
        let isolation = pairs.isolation(degree + 1);
        let smoother = Smoother {
            pairs,
            kernel,
            degree: self.degree,
            convention,
            isolation,
            progress: &self.progress,
        };
        let chosen = self.choose(&smoother);
        self.progress.check()?;
        let (bandwidth, mut scores) = chosen?;
        let is_global = !scores.is_empty() && bandwidth >= search::widest(&smoother);

        let sd = bandwidth * smoother.sd_per_unit();
        let ends = [pairs.extent.min, pairs.extent.max];
        let x = self.grid.places(ends, sd, 2.0 * sd, || pairs.nodes(sd))?;
        let curve = smoother.curve(bandwidth, x, self.intervals, self.level)?;
        scores.retain(|score| score.bandwidth != bandwidth);
        scores.push(curve.score);
        scores.sort_by(|a, b| a.bandwidth.total_cmp(&b.bandwidth));
        Ok(Curve { scores, is_global, ..curve })
    }

    /// The bandwidth, and the errors of those that it was compared with.
    fn choose(&self, smoother: &Smoother<'_>) -> Result<(f64, Vec<Score>), Error> {
        let extent = self.pairs.extent;
        match (self.bandwidth, self.candidates) {
            (Bandwidth::Fixed(value), _) => Ok((check_bandwidth(value, extent)?, Vec::new())),
            (Bandwidth::Rule(rule), _) => {
                let sample = Sample::new(self.pairs.x)?;
                Ok((
                    sample.bandwidth_with_progress(rule, self.convention, &self.progress)?,
                    Vec::new(),
                ))
            }
            (_, None) => search::best_bandwidth(smoother).ok_or(Error::NothingInReach),
            (_, Some(candidates)) => {
                check_count("candidates", candidates.len(), 1, MOST_CANDIDATES)?;
                candidates.iter().try_for_each(|&h| check_bandwidth(h, extent).map(drop))?;
                search::best_candidate(smoother, candidates).ok_or(Error::NothingInReach)
            }
        }
    }
}
