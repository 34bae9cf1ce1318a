//! Running sums over replicates, and the measures that follow from them.

use std::fmt;

use stat_types::Significant;

use super::Outcome;

/// A figure from a simulation, with its Monte Carlo standard error.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measure {
    value: f64,
    mcse: f64,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(Measure { value: f64, mcse: f64 }, |measure| measure.value.is_finite()
    && measure.mcse >= 0.0);

impl Measure {
    fn new(value: f64, mcse: f64) -> Option<Self> {
        (value.is_finite() && mcse.is_finite()).then_some(Self { value, mcse })
    }

    /// The mean of `count` values, from their sum and the sum of their squares.
    fn mean(sum: f64, squares: f64, count: u64) -> Option<Self> {
        let (count, mean) = (count as f64, sum / count as f64);
        Self::new(mean, ((squares / count - mean * mean).max(0.0) / (count - 1.0)).sqrt())
    }

    /// The figure.
    pub fn value(self) -> f64 {
        self.value
    }

    /// Its Monte Carlo standard error.
    pub fn mcse(self) -> f64 {
        self.mcse
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // As many decimals as give two digits of the error.
        match 1.0 - self.mcse.log10().floor() {
            decimals @ -9.0..=9.0 => {
                write!(f, "{:.2$} ({:.2$})", self.value, self.mcse, decimals as usize)
            }
            _ => write!(f, "{} ({})", Significant(self.value, 4), Significant(self.mcse, 2)),
        }
    }
}

/// How one estimator did over the replicates of one scenario.
///
/// Boundary and failed replicates are counted, and left out of every measure. A measure is `None`
/// when fewer than two replicates inform it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Performance {
    estimates: u64,
    boundary: u64,
    failed: u64,
    std_errors: u64,
    intervals: u64,
    covered: u64,
    truth: f64,
    /// Σe, Σe², Σe³ and Σe⁴ for the errors e.
    errors: [f64; 4],
    /// Σv, Σv², Σve and Σve² for the estimated variances v.
    variances: [f64; 4],
    /// Σw and Σw² for the intervals' widths w.
    widths: [f64; 2],
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Performance {
        estimates: u64,
        boundary: u64,
        failed: u64,
        std_errors: u64,
        intervals: u64,
        covered: u64,
        truth: f64,
        errors: [f64; 4],
        variances: [f64; 4],
        widths: [f64; 2],
    },
    |sums| sums.std_errors.max(sums.intervals) <= sums.estimates && sums.covered <= sums.intervals
);

impl Performance {
    #[inline]
    pub(super) fn add(&mut self, truth: f64, outcome: Outcome) {
        let estimate = match outcome {
            Outcome::Estimate(estimate) if (estimate.value() - truth).is_finite() => estimate,
            Outcome::Boundary => return self.boundary += 1,
            _ => return self.failed += 1,
        };
        let error = estimate.value() - truth;
        let square = error * error;
        self.estimates += 1;
        self.truth += truth;
        add(&mut self.errors, [error, square, square * error, square * square]);
        if let Some(std_error) = estimate.std_error() {
            let v = std_error * std_error;
            self.std_errors += 1;
            add(&mut self.variances, [v, v * v, v * error, v * square]);
        }
        if let Some(interval) = estimate.interval() {
            self.intervals += 1;
            self.covered += u64::from(interval.contains(truth));
            add(&mut self.widths, [interval.width(), interval.width() * interval.width()]);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.estimates += other.estimates;
        self.boundary += other.boundary;
        self.failed += other.failed;
        self.std_errors += other.std_errors;
        self.intervals += other.intervals;
        self.covered += other.covered;
        self.truth += other.truth;
        add(&mut self.errors, other.errors);
        add(&mut self.variances, other.variances);
        add(&mut self.widths, other.widths);
    }

    /// The replicates that gave an estimate.
    pub fn estimates(&self) -> u64 {
        self.estimates
    }

    /// The replicates whose estimate lay on a boundary.
    pub fn boundary(&self) -> u64 {
        self.boundary
    }

    /// The replicates in which the estimator failed.
    pub fn failed(&self) -> u64 {
        self.failed
    }

    /// The replicates that gave an interval.
    pub fn intervals(&self) -> u64 {
        self.intervals
    }

    /// The mean of estimate − truth.
    pub fn bias(&self) -> Option<Measure> {
        Measure::mean(self.errors[0], self.errors[1], self.estimates)
    }

    /// The absolute relative bias in percent, 100·|bias/truth|. `None` for a truth of 0.
    pub fn rel_bias_pct(&self) -> Option<Measure> {
        let (bias, truth) = (self.bias()?, self.truth / self.estimates as f64);
        Measure::new(100.0 * (bias.value / truth).abs(), 100.0 * bias.mcse / truth.abs())
    }

    /// The mean squared error.
    pub fn mse(&self) -> Option<Measure> {
        Measure::mean(self.errors[1], self.errors[3], self.estimates)
    }

    /// The share of the intervals that hold the truth.
    pub fn coverage(&self) -> Option<Measure> {
        Measure::mean(self.covered as f64, self.covered as f64, self.intervals)
    }

    /// The mean width of the intervals.
    pub fn width(&self) -> Option<Measure> {
        Measure::mean(self.widths[0], self.widths[1], self.intervals)
    }

    /// The standard deviation of the errors: what a standard error should estimate.
    pub fn spread(&self) -> Option<Measure> {
        let count = self.estimates as f64;
        let [m1, m2, m3, m4] = self.errors.map(|sum| sum / count);
        let variance = (m2 - m1 * m1).max(0.0);
        let fourth = m4 - m1 * (4.0 * m3 - m1 * (6.0 * m2 - 3.0 * m1 * m1));
        let mcse = ((fourth / variance - variance).max(0.0) / (4.0 * count)).sqrt();
        Measure::new((variance * count / (count - 1.0)).sqrt(), mcse)
    }

    /// The root mean square of the reported standard errors over the true
    /// [`spread`](Self::spread). Below 1, the standard errors are too small.
    pub fn se_ratio(&self) -> Option<Measure> {
        let spread = self.spread()?;
        let reported = Measure::mean(self.variances[0], self.variances[1], self.std_errors)?;
        let ratio = reported.value.sqrt() / spread.value;

        // The delta method, on the logarithms of the two variances.
        let count = self.std_errors as f64;
        let bias = self.errors[0] / self.estimates as f64;
        let [v, _, ve, vee] = self.variances;
        let product = (vee - bias * (2.0 * ve - bias * v)) / v / (spread.value * spread.value);
        let covariance = (product * count / (count - 1.0) - 1.0) / count;
        let variance = (reported.mcse / reported.value).powi(2) / 4.0
            + (spread.mcse / spread.value).powi(2)
            - covariance / 2.0;
        Measure::new(ratio, ratio * variance.max(0.0).sqrt())
    }

    pub(crate) const HEADER: [&str; 6] =
        ["bias", "|bias| %", "MSE", "coverage", "boundary", "failed"];

    /// What a printed table shows under [`HEADER`](Self::HEADER).
    pub(crate) fn cells(&self) -> impl Iterator<Item = String> {
        let measures = [self.bias(), self.rel_bias_pct(), self.mse(), self.coverage()]
            .map(|measure| measure.map_or_else(String::new, |measure| measure.to_string()));
        let counts = [self.boundary, self.failed].map(|count| count.to_string());
        measures.into_iter().chain(counts)
    }
}

#[inline]
fn add<const N: usize>(sums: &mut [f64; N], terms: [f64; N]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}
