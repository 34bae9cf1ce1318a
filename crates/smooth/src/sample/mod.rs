//! One checked variable, from which histograms, bandwidths and densities are made.

mod rows;
mod spread;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub(crate) use rows::{BLOCK, Extent, Rows};
pub(crate) use spread::Spread;

use crate::Error;
use crate::error::check_rows;
use crate::nodes::{Nodes, Pyramid, bin};

/// Up to this many rows, every sum runs over the rows themselves.
const ALWAYS_EXACT: usize = 512;

/// The values of one variable, with or without weights, checked once.
///
/// It keeps what its methods work out, so several bandwidths or densities of one large sample
/// cost little more than the first.
///
/// Only the proportions of the weights matter, except to the counts of a histogram. Formulas
/// that need a sample size take Kish's effective one, (Σw)²/Σw².
///
/// ```
/// use smooth::{Rule, Sample};
///
/// let sample = Sample::new(&[1.0, 2.0, 3.0, 4.0, 10.0])?;
/// // 0.9 · (IQR/1.34) · n^(−1/5), with an IQR of 2
/// assert!((sample.bandwidth(Rule::Nrd0)? - 0.973585).abs() < 1e-6);
/// # Ok::<(), smooth::Error>(())
/// ```
#[derive(Debug)]
pub struct Sample<'a> {
    /// The input as it came, for the row numbers of errors.
    pub(crate) given: Rows<'a>,
    /// The rows of positive weight.
    x: Cow<'a, [f64]>,
    weights: Option<Cow<'a, [f64]>>,
    pub(crate) extent: Extent,
    pub(crate) total_weight: f64,
    effective_size: f64,
    spread: OnceLock<Spread>,
    tied_pairs: OnceLock<f64>,
    chance_of_tie: OnceLock<f64>,
    pyramid: Pyramid<false>,
}

impl<'a> Sample<'a> {
    /// Checks the values.
    ///
    /// # Errors
    /// If there are none, or one is not finite.
    pub fn new(x: &'a [f64]) -> Result<Self, Error> {
        check_rows("an estimate", 1, x.len())?;
        Ok(Self {
            given: Rows { x, weights: None },
            x: x.into(),
            weights: None,
            extent: Extent::of("x", x)?,
            total_weight: x.len() as f64,
            effective_size: x.len() as f64,
            spread: OnceLock::new(),
            tied_pairs: OnceLock::new(),
            chance_of_tie: OnceLock::new(),
            pyramid: Pyramid::default(),
        })
    }

    /// Checks the values and their weights. Rows of weight zero take no part.
    ///
    /// # Errors
    /// As [`new`](Self::new), and if the lengths differ, a weight is negative or not finite, or
    /// all are zero.
    pub fn weighted(x: &'a [f64], weights: &'a [f64]) -> Result<Self, Error> {
        let mut sample = Self::new(x)?;
        let found = Extent::of_weights(weights, x.len())?;
        sample.given.weights = Some(weights);
        sample.weights = Some(weights.into());
        if found.min == 0.0 {
            let kept = x.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
            let (x, weights): (Vec<f64>, Vec<f64>) = kept.unzip();
            sample.extent = Extent::of("x", &x)?;
            (sample.x, sample.weights) = (x.into(), Some(weights.into()));
        }
        sample.total_weight = stat_math::vector::sum(weights);
        sample.effective_size = if found.min == found.max {
            x.len() as f64
        } else {
            rows::scaled_squares(weights, sample.total_weight.recip()).recip()
        };
        Ok(sample)
    }

    /// The number of rows of positive weight.
    pub fn n(&self) -> usize {
        self.x.len()
    }

    /// Kish's effective sample size, which is [`n`](Self::n) without weights.
    pub fn effective_size(&self) -> f64 {
        self.effective_size
    }

    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows { x: &self.x, weights: self.weights.as_deref() }
    }

    /// The factor that makes the weights, and also their squares, sum to the effective size.
    pub(crate) fn weight_scale(&self) -> f64 {
        self.effective_size / self.total_weight
    }

    /// The spread, from which the data is to suggest `what`.
    pub(crate) fn spread(&self, what: &'static str) -> Result<Spread, Error> {
        if self.extent.range() < f64::MIN_POSITIVE {
            return Err(Error::Constant { what, value: self.extent.min });
        }
        let rows_that_count = if self.effective_size > 1.0 + 1e-9 { 2 } else { 1 };
        check_rows("a spread", 2, rows_that_count)?;
        let compute =
            || Spread::of(self.rows(), self.extent, self.total_weight, self.effective_size);
        Ok(cached(&self.spread, compute))
    }

    /// The scaled weight of the ordered pairs of equal values, each row with itself included.
    pub(crate) fn tied_pairs(&self) -> f64 {
        cached(&self.tied_pairs, || self.rows().tied_weight(self.weight_scale()))
    }

    /// A quick estimate of [`tied_pairs`](Self::tied_pairs).
    pub(crate) fn rough_tied_pairs(&self) -> f64 {
        let n = self.effective_size;
        n + n * (n - 1.0) * cached(&self.chance_of_tie, || self.rows().chance_of_tie())
    }

    /// Whether pairs of tied rows outweigh the pairs of a row with itself.
    pub(crate) fn is_heaped(&self) -> bool {
        self.rough_tied_pairs() > 2.0 * self.effective_size
    }

    /// The sample in cells no wider than `width`.
    pub(crate) fn nodes(&self, width: f64) -> Arc<Nodes> {
        let from_rows = |width| bin(self.rows(), width, &[]);
        match self.spread("bandwidth") {
            // The base serves bandwidths down to about a seventh of Silverman's.
            Ok(spread) if self.n() > ALWAYS_EXACT => {
                let base = spread.robust(1.349) * self.effective_size.powf(-0.2) / 64.0;
                self.pyramid.get(base, width, &from_rows)
            }
            _ => self.pyramid.get(1.0, 0.0, &from_rows),
        }
    }
}

/// `OnceLock::get_or_init` without its lock, which work stolen by `compute` could wait on forever.
fn cached<T: Copy>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> T {
    let value = cell.get().copied().unwrap_or_else(compute);
    *cell.get_or_init(|| value)
}
