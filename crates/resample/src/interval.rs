//! Confidence limits from replicates.

use std::fmt;
use std::str::FromStr;

use stat_math::adjusted;
use stat_math::distribution::{normal_cdf, normal_pdf, normal_quantile};
use stat_math::inference::critical_value;
use stat_math::order::{from_key, key, quantile_of_sorted, quantile_position};

use stat_types::Adjustment;

use crate::builtin::Replicate;
use crate::{Error, Interval, Level, Resampled};

/// A way to turn replicates into a confidence interval.
///
/// Below, θ is the estimate, and q(p) the replicates' quantile, read at rank p·(B + 1).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Method {
    /// The bias-corrected estimate ± z · standard error.
    Normal,
    /// q(α/2) to q(1 − α/2).
    Percentile,
    /// The percentile interval mirrored in the estimate: 2θ − q(1 − α/2) to 2θ − q(α/2). Also
    /// called centred.
    Basic,
    /// Percentiles moved for median bias and skewness (Efron, 1987).
    Bca,
    /// The bootstrap-t: Student's interval, with the quantiles of the studentised replicates in
    /// place of Student's. For correlations and regression coefficients both limits take the
    /// quantile of their absolute values (Hall, 1988), which covers better under heavy tails.
    /// For a variance or a coefficient, the limits also contain a closed-form interval that allows
    /// for them. The wild scheme by clusters instead gives the values that the test of
    /// [`p_values`](crate::ResampledFit::p_values) does not reject.
    T,
}

impl Method {
    /// Every method.
    pub const ALL: [Self; 5] = [Self::Normal, Self::Percentile, Self::Basic, Self::Bca, Self::T];
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Normal => "normal",
            Self::Percentile => "percentile",
            Self::Basic => "basic",
            Self::Bca => "bca",
            Self::T => "t",
        })
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if ["centred", "centered"].iter().any(|name| name.eq_ignore_ascii_case(text.trim())) {
            return Ok(Self::Basic);
        }
        let named = |method: &Self| method.to_string().eq_ignore_ascii_case(text.trim());
        Self::ALL.into_iter().find(named).ok_or_else(|| Error::UnknownInterval(text.to_owned()))
    }
}

/// An interval, and how much its limits would move with another seed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Limits {
    /// The confidence interval.
    pub interval: Interval,
    /// The Monte Carlo standard error of its lower limit.
    pub lower_error: f64,
    /// The Monte Carlo standard error of its upper limit.
    pub upper_error: f64,
    /// Whether a BCa limit would lie beyond the most extreme replicate, which then stands for it.
    pub at_extreme: bool,
}

/// A scale on which to studentise or widen, so that limits stay among the possible values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Scale {
    Plain,
    /// Plain, but cut off at 0 and 1.
    Share,
    Log,
    Fisher,
}

impl Scale {
    pub fn to(self, value: f64) -> f64 {
        match self {
            Self::Plain | Self::Share => value,
            Self::Log => libm::log(value),
            Self::Fisher => libm::atanh(value),
        }
    }

    /// This scale, or the plain one where `value` lies at its edge.
    pub fn at(self, value: f64) -> Self {
        if self.to(value).is_finite() { self } else { Self::Plain }
    }

    fn back(self, value: f64) -> f64 {
        match self {
            Self::Plain => value,
            Self::Share => value.clamp(0.0, 1.0),
            Self::Log => libm::exp(value).min(f64::MAX),
            Self::Fisher => libm::tanh(value),
        }
    }

    /// Student's interval on this scale, with the reach that the adjustment's skewness adds to one
    /// limit. That is added on the statistic's own scale, where the skewness was measured. A
    /// statistic on the log scale has a standard error that grows with it, and so does the reach.
    pub fn interval(self, value: f64, adjustment: Adjustment, level: Level) -> Interval {
        if adjustment.std_error == 0.0 {
            return Interval::new(value, value);
        }
        let margin = critical_value(level, adjustment.df) * adjustment.std_error;
        let errors = adjusted::limits(0.0, adjustment, level);
        let limit = |margin: f64, error: f64| {
            let student = self.back(self.to(value) + margin * self.slope(value));
            let reach = error - margin;
            let reach = if self == Self::Log { reach / value * student } else { reach };
            (student + reach).clamp(self.back(f64::NEG_INFINITY), self.back(f64::INFINITY))
        };
        Interval::new(limit(-margin, errors.lower()), limit(margin, errors.upper()))
    }

    /// The derivative of [`to`](Self::to).
    pub fn slope(self, value: f64) -> f64 {
        match self {
            Self::Plain | Self::Share => 1.0,
            Self::Log => 1.0 / value,
            Self::Fisher => 1.0 / (1.0 - value * value),
        }
    }
}

/// The studentised replicates.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Pivots {
    /// Empty if no resample has a standard error.
    values: Vec<f64>,
    symmetric: bool,
}

/// The pivot of a resample without spread. A larger one would only measure rounding error.
const UNBOUNDED: f64 = 1e7;

impl Pivots {
    /// (θ* − θ)/SE* on the given scale.
    pub fn new<'a>(
        value: f64,
        replicates: impl Iterator<Item = &'a Replicate>,
        scale: Scale,
        symmetric: bool,
    ) -> Self {
        let (centre, mut any_spread) = (scale.to(value), false);
        let pivot = |replicate: &Replicate| {
            let error = scale.to(replicate.value) - centre;
            let pivot = error / (replicate.variance.sqrt() * scale.slope(replicate.value));
            let has_spread = pivot.abs() < UNBOUNDED;
            any_spread |= has_spread;
            match pivot {
                _ if error == 0.0 => 0.0,
                _ if has_spread => pivot,
                _ => UNBOUNDED.copysign(error),
            }
        };
        let values = replicates.map(pivot).collect();
        Self { values: if any_spread { values } else { vec![] }, symmetric }
    }
}

/// A limit and its Monte Carlo standard error.
type Limit = (f64, f64);

/// Replicates as [`key`]s, which are sorted only around the ranks that are read.
struct Quantiles(Vec<u64>);

impl Quantiles {
    fn of(values: &[f64]) -> Self {
        Self(values.iter().map(|&value| key(value)).collect())
    }

    fn len(&self) -> f64 {
        self.0.len() as f64
    }

    /// The quantiles at ascending probabilities, which lie close together.
    fn at(&mut self, probabilities: [f64; 3]) -> [f64; 3] {
        let (count, len) = (self.0.len(), self.len());
        let positions =
            probabilities.map(|p| quantile_position(count, (p * (len + 1.0) - 1.0) / (len - 1.0)));
        let (first, last) = (positions[0].0, (positions[2].0 + 1).min(count - 1));
        // The far side goes first, so that the second search has little left.
        if first > count / 2 {
            self.0.select_nth_unstable(first);
            self.0[first..].select_nth_unstable(last - first);
        } else {
            self.0.select_nth_unstable(last);
            self.0[..=last].select_nth_unstable(first);
        }
        self.0[first..=last].sort_unstable();
        positions.map(|(rank, share)| {
            quantile_of_sorted(&[rank, last.min(rank + 1)].map(|at| from_key(self.0[at])), share)
        })
    }

    /// `map` of quantile `p`, where the share of replicates below the ideal limit has variance
    /// `spread` over their number.
    fn limit_with(&mut self, p: f64, spread: f64, map: impl Fn(f64) -> f64) -> Limit {
        let step = 2.0 * (spread / self.len()).sqrt().max(1.0 / self.len());
        let p = p.clamp(1.0 / (self.len() + 1.0), self.len() / (self.len() + 1.0));
        let [below, limit, above] = self.at([p - step, p, p + step]).map(map);
        (limit, (above - below).abs() / 4.0)
    }

    fn limit(&mut self, p: f64, map: impl Fn(f64) -> f64) -> Limit {
        self.limit_with(p, p * (1.0 - p), map)
    }
}

impl Resampled {
    /// (θ* − θ)/SE* of each resample in turn, on the scale of the t interval. It is `None` where the
    /// statistic is undefined or the resample has no spread, and throughout unless [`Method::T`]
    /// was among the run's methods.
    pub fn studentised_replicates(&self) -> Vec<Option<f64>> {
        let mut pivots = self.pivots.iter().flat_map(|pivots| &pivots.values).copied();
        let next = |value: &Option<f64>| value.and_then(|_| pivots.next());
        self.replicates().iter().map(next).map(|t| t.filter(|t| t.abs() < UNBOUNDED)).collect()
    }

    /// The interval by this method at a level such as 0.95, with the Monte Carlo errors of its
    /// limits.
    ///
    /// # Errors
    /// A level outside (0, 1), [`Error::TooFewResamples`] for it, [`Error::NotStudentised`],
    /// [`Error::BeyondTheData`] or [`Error::NeverRejects`].
    pub fn limits(&self, method: Method, level: impl Into<f64>) -> Result<Limits, Error> {
        let level = Level::new(level.into())?;
        let replicates = self.to_defined();
        check_enough(method, level, replicates.len())?;
        if self.beyond > 0.5 {
            return Err(Error::BeyondTheData);
        }
        let mut at_extreme = false;
        let mut limits = match method {
            Method::Normal => self.normal(&replicates, level),
            Method::T => self.studentised(level)?,
            Method::Percentile => self.percentile(level, |q| q),
            Method::Basic => self.percentile(level, |q| self.value + (self.value - q)),
            Method::Bca => self.bca(&replicates, level, &mut at_extreme),
        };
        limits.sort_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(floor) = self.floor(level).filter(|_| method == Method::T) {
            if floor.lower() < limits[0].0 {
                limits[0] = (floor.lower(), 0.0);
            }
            if floor.upper() > limits[1].0 {
                limits[1] = (floor.upper(), 0.0);
            }
        }
        let [(lower, lower_error), (upper, upper_error)] = limits;
        Ok(Limits { interval: Interval::new(lower, upper), lower_error, upper_error, at_extreme })
    }

    fn floor(&self, level: Level) -> Option<Interval> {
        let floor = self.floor.filter(|floor| floor.std_error.is_finite())?;
        Some(self.scale.interval(self.value, floor, level))
    }

    fn to_defined(&self) -> Vec<f64> {
        let mut values = Vec::with_capacity(self.replicates().len());
        self.defined().for_each(|value| values.push(value));
        values
    }

    fn percentile(&self, level: Level, map: impl Fn(f64) -> f64) -> [Limit; 2] {
        let mut quantiles = Quantiles::of(&self.to_defined());
        [level.tail(), 1.0 - level.tail()].map(|p| quantiles.limit(p, &map))
    }

    fn normal(&self, replicates: &[f64], level: Level) -> [Limit; 2] {
        let (count, mean) = (replicates.len() as f64, self.value + self.bias);
        let moment = |power| {
            let term = |value: &f64| ((value - mean) / self.std_error).powi(power);
            if self.std_error > 0.0 {
                replicates.iter().map(term).sum::<f64>() / count
            } else {
                0.0
            }
        };
        let (skewness, kurtosis, z) = (moment(3), moment(4), critical_value(level, f64::INFINITY));
        [-z, z].map(|z| {
            let spread = (1.0 - z * skewness + z * z * (kurtosis - 1.0) / 4.0).max(0.0);
            (self.corrected() + z * self.std_error, self.std_error * (spread / count).sqrt())
        })
    }

    fn bca(&self, replicates: &[f64], level: Level, at_extreme: &mut bool) -> [Limit; 2] {
        let mut quantiles = Quantiles::of(replicates);
        // Ties count as half, and so do values that differ from the estimate only by rounding.
        let rounding = 1e-9 * self.std_error;
        let below = replicates.iter().filter(|&&value| value < self.value - rounding).count();
        let not_above = replicates.iter().filter(|&&value| value <= self.value + rounding).count();
        let edge = 1.0 / (quantiles.len() + 1.0);
        let share = ((below + not_above) as f64 / 2.0 / quantiles.len()).clamp(edge, 1.0 - edge);
        let (z0, z) = (normal_quantile(share), critical_value(level, f64::INFINITY));

        let widening = (self.calibration.shortfall)
            .map(|shortfall| shortfall * critical_value(level, self.calibration.df) / z);
        let widen = |limit: f64| match widening {
            Some(factor) if limit != self.value => {
                self.step(factor * (self.scale.to(limit) - self.scale.to(self.value)))
            }
            _ => limit,
        };
        [-z, z].map(|z| {
            // Past its pole the formula would turn around; the limit is then the extreme replicate.
            let damping = (1.0 - self.acceleration * (z0 + z)).max(1e-9);
            let moved = z0 + (z0 + z) / damping;
            let p = normal_cdf(moved);
            *at_extreme |= p.min(1.0 - p) < edge;
            // The share below the estimate is random too, and moves p with it.
            let slope = normal_pdf(moved) * (1.0 + damping.powi(-2)) / normal_pdf(z0);
            let spread = p * (1.0 - p) + slope * slope * share * (1.0 - share)
                - 2.0 * slope * (p.min(share) - p * share);
            quantiles.limit_with(p, spread.max(0.0), widen)
        })
    }

    fn studentised(&self, level: Level) -> Result<[Limit; 2], Error> {
        let (Some(pivots), Some(std_error)) = (&self.pivots, self.calibration.std_error) else {
            return Err(Error::NotStudentised(Method::T));
        };
        if let Some(test) = &self.test {
            let limit = |(t, error): (f64, f64)| (self.value - t * std_error, error * std_error);
            return Ok([test.critical_t(1.0, level)?, test.critical_t(-1.0, level)?].map(limit));
        }
        if std_error * UNBOUNDED < self.std_error || !std_error.is_finite() {
            // The formula overflows, or sees no error, as in the variance of half 0s and half 1s.
            return Ok(self.percentile(level, |q| q));
        }
        let unit = std_error * self.scale.slope(self.value);
        let student = critical_value(level, self.calibration.df);
        if pivots.values.is_empty() || self.calibration.noise_shown == 0.0 {
            // No resample can estimate its own variance, as with two or three units in every stratum.
            return Ok([-student, student].map(|t| (self.step(t * unit), 0.0)));
        }
        let shown = critical_value(level, self.calibration.df / self.calibration.noise_shown);
        let limit = |t: f64| self.step(-t * student / shown * unit);
        let mut values = pivots.values.clone();
        tame(&mut values, shown);
        if pivots.symmetric {
            values.iter_mut().for_each(|t| *t = t.abs());
            let mut sizes = Quantiles::of(&values);
            return Ok([1.0, -1.0].map(|sign| sizes.limit(level.get(), |t| limit(sign * t))));
        }
        let mut quantiles = Quantiles::of(&values);
        Ok([level.tail(), 1.0 - level.tail()].map(|p| quantiles.limit(p, limit)))
    }

    /// The value at this distance from the estimate, on the statistic's scale.
    fn step(&self, distance: f64) -> f64 {
        if distance == 0.0 {
            return self.value;
        }
        self.scale.back(self.scale.to(self.value) + distance)
    }
}

/// Brings unbounded pivots in to the most extreme other one, or to twice Student's limit.
///
/// They come from resamples that miss every rare event, and would make the interval infinite.
/// With one, two or three events, twice Student's limit is close to the exact Poisson one.
fn tame(pivots: &mut [f64], student: f64) {
    let bounded = pivots.iter().filter(|t| t.abs() < UNBOUNDED);
    let (least, most) = bounded
        .fold((-2.0 * student, 2.0 * student), |(least, most), &t| (t.min(least), t.max(most)));
    pivots.iter_mut().for_each(|t| *t = t.clamp(least, most));
}

/// Checks that a limit at this level lies among so many replicates.
pub(crate) fn check_enough(method: Method, level: Level, found: usize) -> Result<(), Error> {
    let needed = (1.0 / level.tail() - 1.0 - 1e-6).ceil() as usize;
    if method == Method::Normal || found >= needed {
        return Ok(());
    }
    Err(Error::TooFewResamples { level, needed, found })
}
