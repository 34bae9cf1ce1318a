use std::fmt;

use stat_math::vector::mean;
use stat_types::{Adjustment, Significant, write_table};

use crate::builtin::Replicate;
use crate::interval::{Pivots, Scale};
use crate::restricted::RestrictedTest;
use crate::scheme::Calibration;
use crate::{Error, Estimate, Interval, Level, Method, Seed};

/// The bootstrap distribution of one statistic, from which any interval can be read.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Resampled {
    pub(crate) value: f64,
    pub(crate) bias: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::wire::std_error"))]
    pub(crate) std_error: f64,
    pub(crate) acceleration: f64,
    pub(crate) scale: Scale,
    pub(crate) calibration: Calibration,
    pub(crate) floor: Option<Adjustment>,
    /// The studentised replicates, if the run made them.
    pub(crate) pivots: Option<Pivots>,
    /// The test that the t interval inverts, for a coefficient's wild bootstrap by clusters.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(crate) test: Option<RestrictedTest>,
    /// For a quantile, the chance that its true value lies beyond all the values of the sample.
    pub(crate) beyond: f64,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::wire::replicates"))]
    replicates: Vec<Option<f64>>,
    run: Run,
}

/// The settings that a result remembers.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Run {
    #[cfg_attr(feature = "serde", serde(deserialize_with = "crate::wire::methods"))]
    pub methods: Vec<Method>,
    pub level: Level,
    pub seed: Seed,
    pub block_length: Option<usize>,
}

/// What is known of a statistic from the sample alone.
pub(crate) struct Observed {
    /// To be added to the value and to every replicate.
    pub offset: f64,
    pub value: f64,
    pub acceleration: f64,
    pub scale: Scale,
    /// Whether the t interval is to be symmetric on that scale.
    pub symmetric: bool,
    pub calibration: Calibration,
    /// An interval on that scale which the t interval must contain. Resamples cannot show the
    /// values that the sample lacks, so they fall short where a few units sway the statistic.
    pub floor: Option<Adjustment>,
}

impl Resampled {
    pub(crate) fn new(
        observed: Observed,
        replicates: &[Replicate],
        run: Run,
    ) -> Result<Self, Error> {
        let Observed { offset, value, acceleration, scale, symmetric, calibration, floor } =
            observed;
        let defined = || replicates.iter().filter(|replicate| replicate.value.is_finite());
        let mut errors: Vec<f64> =
            replicates.iter().map(|replicate| replicate.value - value).collect();
        errors.retain(|error| error.is_finite());
        let resamples = replicates.len();
        if errors.len() < resamples.div_ceil(2).max(2) {
            return Err(Error::MostlyUndefined { undefined: resamples - errors.len(), resamples });
        }
        let scale = scale.at(offset + value);
        let studentised = run.methods.contains(&Method::T) && calibration.std_error.is_some();
        let shown =
            |replicate: &Replicate| Some(offset + replicate.value).filter(|x| x.is_finite());
        Ok(Self {
            value: offset + value,
            bias: mean(&errors),
            std_error: std_dev(errors),
            acceleration,
            scale,
            calibration,
            floor,
            test: None,
            beyond: 0.0,
            pivots: studentised.then(|| Pivots::new(value, defined(), scale, symmetric)),
            replicates: replicates.iter().map(shown).collect(),
            run,
        })
    }

    /// The statistic on the sample.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The standard deviation of the replicates, with divisor B − 1.
    pub fn std_error(&self) -> f64 {
        self.std_error
    }

    /// The covariance with another statistic of the same resamples, such as a second coefficient:
    /// their correlation where both are defined, times their standard errors.
    pub fn covariance_with(&self, other: &Self) -> f64 {
        let pairs =
            || self.replicates().iter().zip(other.replicates()).filter_map(|(a, b)| a.zip(*b));
        let count = pairs().count() as f64;
        let mean_a = pairs().map(|(a, _)| a).sum::<f64>() / count;
        let mean_b = pairs().map(|(_, b)| b).sum::<f64>() / count;
        let (mut aa, mut ab, mut bb) = (0.0, 0.0, 0.0);
        for (a, b) in pairs().map(|(a, b)| (a - mean_a, b - mean_b)) {
            aa += a * a;
            ab += a * b;
            bb += b * b;
        }
        if ab == 0.0 {
            0.0
        } else {
            ab / aa.sqrt() / bb.sqrt() * self.std_error() * other.std_error()
        }
    }

    /// The mean of the replicates less the value.
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// The value less its bias.
    pub fn corrected(&self) -> f64 {
        self.value - self.bias
    }

    /// The interval by this method at a level such as 0.95.
    ///
    /// # Errors
    /// Those of [`limits`](Self::limits).
    pub fn interval(&self, method: Method, level: impl Into<f64>) -> Result<Interval, Error> {
        Ok(self.limits(method, level)?.interval)
    }

    /// The value, its standard error, and the interval by the run's first method at its level.
    pub fn estimate(&self) -> Estimate {
        let estimate = Estimate::new(self.value).with_std_error(self.std_error);
        let interval = self.interval(self.run.methods[0], self.run.level);
        interval.map_or(estimate, |interval| estimate.with_interval(interval))
    }

    /// The interval methods that the run was asked for, or else the statistic's default.
    pub fn methods(&self) -> &[Method] {
        &self.run.methods
    }

    /// The statistic on each resample in turn; `None` where it is undefined.
    pub fn replicates(&self) -> &[Option<f64>] {
        &self.replicates
    }

    /// The replicates on which the statistic is defined. Every result rests on these alone.
    pub fn defined(&self) -> impl Iterator<Item = f64> + Clone {
        self.replicates.iter().flatten().copied()
    }

    /// The number of resamples on which the statistic is undefined.
    pub fn undefined(&self) -> usize {
        self.replicates.len() - self.defined().count()
    }

    /// The acceleration of the BCa interval: a sixth of the skewness of the jackknife values.
    pub fn acceleration(&self) -> f64 {
        self.acceleration
    }

    /// For a quantile p of n rows, the chance pⁿ + (1 − p)ⁿ that its true value lies beyond all of
    /// them. No resample reaches there, so an interval misses about that often at least. Zero for
    /// other statistics.
    pub fn chance_beyond_data(&self) -> f64 {
        self.beyond
    }

    /// The seed, with which the run can be repeated.
    pub fn seed(&self) -> Seed {
        self.run.seed
    }

    /// The length, or mean length, of the blocks, if there were any.
    pub fn block_length(&self) -> Option<usize> {
        self.run.block_length
    }
}

/// The standard deviation, in any units whose squares would overflow or vanish too.
pub(crate) fn std_dev(mut values: Vec<f64>) -> f64 {
    let largest = values.iter().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
    let factor = 1.0 / largest;
    values.iter_mut().for_each(|value| *value *= factor);
    stat_math::vector::variance(&values).sqrt() * largest
}

impl fmt::Display for Resampled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |value| Significant(value, 6).to_string();
        let row = |&method: &Method| {
            let interval = self.interval(method, self.run.level);
            let interval = interval.map_or("none".into(), |interval| interval.to_string());
            let numbers = [self.value, self.bias, self.std_error].map(number);
            [method.to_string()].into_iter().chain(numbers).chain([interval]).collect()
        };
        let header = ["interval", "estimate", "bias", "SE", &self.run.level.to_string()];
        write_table(f, &header, self.run.methods.iter().map(row))
    }
}
