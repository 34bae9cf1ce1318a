//! The result of a kernel regression.

use std::fmt;

use stat_types::{Estimate, Significant, write_table};

use crate::{Degree, Kernel};

/// A fitted curve at a list of places, with pointwise standard errors.
///
/// A fit is a weighted sum Σ lᵢyᵢ, and its standard error is σ(t)·√Σlᵢ². The noise σ(t) is
/// itself smoothed from the leave-one-out errors, so it may change along x. By default intervals
/// are [adjusted](crate::Intervals::Adjusted) for the skewness and tails of those errors. Like those
/// of any smoother they leave out its bias, which is greatest at peaks and troughs.
///
/// Where every y is 0 or 1 the fit is a share p, kept from 0 to 1, with σ² = p(1 − p) and Korn and
/// Graubard's interval on the effective size 1/Σlᵢ².
#[derive(Debug, Clone, PartialEq)]
pub struct Curve {
    pub(super) x: Vec<f64>,
    pub(super) fits: Vec<Option<Estimate>>,
    pub(super) kernel: Kernel,
    pub(super) score: Score,
    pub(super) scores: Vec<Score>,
    pub(super) skipped: usize,
    pub(super) degree: Degree,
    pub(super) degrees: Vec<Option<Degree>>,
    pub(super) cases: Option<usize>,
    pub(super) is_global: bool,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Curve {
        x: Vec<f64>,
        fits: Vec<Option<Estimate>>,
        kernel: Kernel,
        score: Score,
        scores: Vec<Score>,
        skipped: usize,
        degree: Degree,
        degrees: Vec<Option<Degree>>,
        cases: Option<usize>,
        is_global: bool,
    },
    |curve| curve.x.len() == curve.fits.len()
        && curve.fits.iter().map(Option::is_some).eq(curve.degrees.iter().map(Option::is_some))
        && curve.score.bandwidth > 0.0
        && curve.scores.contains(&curve.score)
);

/// The leave-one-out error at one bandwidth.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Score {
    /// The bandwidth.
    pub bandwidth: f64,
    /// The mean squared error of predicting each row from the others; infinite if every row was
    /// skipped.
    #[cfg_attr(feature = "serde", serde(with = "stat_types::wire::float"))]
    pub mse: f64,
}

impl Curve {
    /// The places.
    pub fn x(&self) -> &[f64] {
        &self.x
    }

    /// The fit at each place; `None` where no data is in reach, which for a gaussian kernel is
    /// ten bandwidths.
    pub fn fits(&self) -> &[Option<Estimate>] {
        &self.fits
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// The bandwidth: the kernel's standard deviation, or on `ksmooth`'s scale under
    /// [`Convention::R`](crate::Convention::R).
    pub fn bandwidth(&self) -> f64 {
        self.score.bandwidth
    }

    /// The leave-one-out mean squared error at that bandwidth, if any row could be predicted.
    pub fn cv_mse(&self) -> Option<f64> {
        Some(self.score.mse).filter(|mse| mse.is_finite())
    }

    /// The error curve: the bandwidths that were compared, the chosen one included, in ascending
    /// order.
    pub fn scores(&self) -> &[Score] {
        &self.scores
    }

    /// The rows left out of [`cv_mse`](Self::cv_mse) for having no other in reach, which happens
    /// only under [`Convention::R`](crate::Convention::R).
    pub fn skipped(&self) -> usize {
        self.skipped
    }

    /// The number of places fitted with a lower degree, for want of distinct values in reach, or
    /// because the polynomial would be carried far from its data, as in a gap or past an end. Above
    /// 400 rows, so is a place where the fit would be over twice as noisy as one row.
    pub fn lowered(&self) -> usize {
        self.degrees.iter().flatten().filter(|&&degree| degree != self.degree).count()
    }

    /// The degree of the fit at each place.
    pub fn degrees(&self) -> &[Option<Degree>] {
        &self.degrees
    }

    /// How many rows have y = 1, if every y is 0 or 1.
    pub fn cases(&self) -> Option<usize> {
        self.cases
    }

    /// Whether cross-validation found no local fit better than one polynomial through all rows.
    pub fn is_global(&self) -> bool {
        self.is_global
    }
}

impl fmt::Display for Curve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} kernel, bandwidth {}", self.kernel, Significant(self.bandwidth(), 6))?;
        let number = |value: Option<f64>| value.map(|v| Significant(v, 6).to_string());
        let row = |(&x, fit): (&f64, &Option<Estimate>)| {
            let values = [Some(x), fit.map(|fit| fit.value()), fit.and_then(|fit| fit.std_error())];
            values.map(|value| number(value).unwrap_or_default()).to_vec()
        };
        write_table(f, &["x", "fit", "std_error"], self.x.iter().zip(&self.fits).map(row))
    }
}
