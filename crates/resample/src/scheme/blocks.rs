use std::fmt;
use std::ops::Range;

use stat_math::vector::{dot, mean};

use crate::Error;
use crate::error::check_columns;

/// How a time series is cut into blocks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Blocks {
    /// Blocks of one length that lie wholly inside the series (Künsch, 1989).
    Moving,
    /// Blocks of one length that may wrap around, so that every value counts equally.
    Circular,
    /// Wrapping blocks of random, geometric length (Politis and Romano, 1994).
    Stationary,
}

impl fmt::Display for Blocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Moving => "moving",
            Self::Circular => "circular",
            Self::Stationary => "stationary",
        })
    }
}

/// The block length, or for stationary blocks the mean length, that best estimates the variance
/// of the series' mean: the rule of Politis and White (2004), as corrected by Patton, Politis and
/// White (2009), rounded up. R's `np::b.star`.
///
/// # Errors
/// [`Error::NotFinite`], or [`Error::TooFewRows`] for fewer than two values.
pub fn block_length(series: &[f64], blocks: Blocks) -> Result<usize, Error> {
    check_columns(&[series])?;
    if series.len() < 2 {
        return Err(Error::TooFewRows { needed: 2, found: series.len() });
    }
    Ok(choose(series, blocks))
}

pub(super) fn choose(series: &[f64], blocks: Blocks) -> usize {
    let n = series.len() as f64;
    let centre = mean(series);
    let centred: Vec<f64> = series.iter().map(|value| value - centre).collect();
    let squares = dot(&centred, &centred);
    if !squares.is_normal() {
        return 1;
    }
    let correlation =
        |lag: usize| centred.get(lag..).map_or(0.0, |later| dot(later, &centred) / squares);

    // The memory of the series ends where five correlations in a row could be noise.
    const QUIET_RUN: usize = 5;
    let noise = 1.96 * (n.log10() / n).sqrt();
    let last_lag = n.sqrt().ceil() as usize + QUIET_RUN;
    let (mut correlations, mut memory) = (vec![1.0], 0);
    while correlations.len() <= last_lag.min(memory + QUIET_RUN) {
        let lag = correlations.len();
        correlations.push(correlation(lag));
        if correlations[lag].abs() >= noise {
            memory = lag;
        }
    }

    // As in R and Python, the window is twice the first of the quiet lags.
    let window = last_lag.min(2 * (memory + 1));
    let (mut spectrum, mut slope) = (1.0, 0.0);
    for lag in 1..window {
        let flat_top = (2.0 * (1.0 - lag as f64 / window as f64)).min(1.0);
        let term =
            2.0 * flat_top * correlations.get(lag).copied().unwrap_or_else(|| correlation(lag));
        spectrum += term;
        slope += lag as f64 * term;
    }
    let factor = if blocks == Blocks::Stationary { 1.0 } else { 1.5 };
    let length = (factor * (slope / spectrum).powi(2) * n).cbrt();
    length.min(3.0 * n.sqrt()).min(n / 3.0).ceil().max(1.0) as usize
}

/// Running sums of a series, from which any block's sum is one subtraction.
#[derive(Default)]
pub(crate) struct RunningSums(Vec<f64>);

impl RunningSums {
    pub fn new(series: &[f64]) -> Self {
        let mut sums = Self::default();
        sums.set(series);
        sums
    }

    pub fn set(&mut self, series: &[f64]) {
        let mut sum = 0.0;
        self.0.clear();
        self.0.push(sum);
        self.0.extend(series.iter().map(|value| {
            sum += value;
            sum
        }));
    }

    /// The sum over a block, which may wrap around.
    #[inline]
    pub fn of(&self, block: &Range<usize>) -> f64 {
        let rows = self.0.len() - 1;
        let wrapped = self.0[block.end.saturating_sub(rows)];
        self.0[block.end.min(rows)] - self.0[block.start] + wrapped
    }

    /// The variance of the series' sum under circular blocks of this length, which is Bartlett's
    /// estimate of it.
    pub fn variance(&self, length: usize) -> f64 {
        let rows = self.0.len() - 1;
        let expected = self.0[rows] * length as f64 / rows as f64;
        let square = |start| (self.of(&(start..start + length)) - expected).powi(2);
        (0..rows).map(square).sum::<f64>() / length as f64
    }
}
