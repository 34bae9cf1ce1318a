//! One checked variable, from which histograms, bandwidths and densities are made.

mod near;
mod rows;
mod spread;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub(crate) use rows::{BLOCK, Extent, Rows, is_binary};
pub(crate) use spread::Spread;

use crate::Error;
use crate::error::check_rows;
use crate::nodes::{Nodes, Pyramid, bin};

/// Up to this many rows, every sum runs over the rows themselves.
const ALWAYS_EXACT: usize = 512;
/// Up to this many rows, another pass over them costs little.
const FEW_ROWS: usize = 1 << 20;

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
    rough_spread: OnceLock<Spread>,
    base_width: OnceLock<f64>,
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
            rough_spread: OnceLock::new(),
            base_width: OnceLock::new(),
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

    /// Checks that the data has a spread, from which it is to suggest `what`.
    fn check_spread(&self, what: &'static str) -> Result<(), Error> {
        if self.extent.range() < f64::MIN_POSITIVE {
            return Err(Error::Constant { what, value: self.extent.min });
        }
        let rows_that_count = if self.effective_size > 1.0 + 1e-9 { 2 } else { 1 };
        check_rows("a spread", 2, rows_that_count)
    }

    fn spread_of(&self, rows: Rows<'_>) -> Spread {
        Spread::of(rows, self.extent, self.total_weight, self.effective_size)
    }

    pub(crate) fn spread(&self, what: &'static str) -> Result<Spread, Error> {
        self.check_spread(what)?;
        Ok(cached(&self.spread, || self.spread_of(self.rows())))
    }

    /// The spread with its IQR within about 0.1%, from nodes that a selector needs anyway.
    pub(crate) fn rough_spread(&self) -> Result<Spread, Error> {
        self.check_spread("bandwidth")?;
        if self.n() > FEW_ROWS {
            let spread = cached(&self.rough_spread, || {
                let nodes = self.nodes(self.base_width());
                self.spread_of(Rows { x: &nodes.x, weights: Some(&nodes.mass) })
            });
            if spread.iqr > 400.0 * self.base_width() {
                return Ok(spread);
            }
        }
        self.spread("bandwidth")
    }

    /// The scaled weight of the ordered pairs of equal values, each row with itself included.
    pub(crate) fn tied_pairs(&self) -> f64 {
        let scale = self.weight_scale();
        cached(&self.tied_pairs, || match self.distinct_values() {
            Some(nodes) => rows::scaled_squares(&nodes.mass, scale),
            None => self.rows().tied_weight(scale),
        })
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
        if self.n() <= ALWAYS_EXACT || width == 0.0 {
            return self.level(0.0);
        }
        let known = if width < self.base_width() { self.distinct_values() } else { None };
        known.unwrap_or_else(|| self.level(width))
    }

    /// [`nodes`](Self::nodes) that need only be right within `reach` of `places`.
    pub(crate) fn nodes_near(&self, places: &[f64], reach: f64, width: f64) -> Arc<Nodes> {
        // Kernels this narrow may leave most rows untouched.
        match self.is_very_fine(width).then(|| self.rows().near(places, reach)).flatten() {
            Some((x, weights)) => {
                Arc::new(bin(Rows { x: &x, weights: Some(&weights) }, width, &[]))
            }
            None => self.nodes(width),
        }
    }

    /// Where the data lies, to about `width`: the [`nodes`](Self::nodes), unless those would be
    /// very many. Then the base level shows every stretch with data, and a probe the narrow peaks.
    pub(crate) fn outline(&self, width: f64) -> Arc<Nodes> {
        if self.n() <= FEW_ROWS || !self.is_very_fine(width) {
            return self.nodes(width);
        }
        let (base, probe) = (self.level(self.base_width()), self.rows().probe(1 << 14));
        // The probe counts for less, or its noise would decide which stretches are heaviest.
        let scale = self.n() as f64 / probe.len() as f64 / 16.0;
        let (mut x, mut weights) = (base.x.clone(), base.mass.clone());
        x.extend(probe.iter().map(|pair| pair[0]));
        weights.extend(probe.iter().map(|pair| pair[1] * scale));
        Arc::new(bin(Rows { x: &x, weights: Some(&weights) }, width, &[]))
    }

    /// Whether cells this wide would split those of the base level many times over.
    fn is_very_fine(&self, width: f64) -> bool {
        width <= self.base_width() / 16.0 && self.distinct_values().is_none()
    }

    fn level(&self, width: f64) -> Arc<Nodes> {
        self.pyramid.get(self.base_width(), width, &|width| bin(self.rows(), width, &[]))
    }

    /// The base level, if no cell of it holds two values; then no finer one can show more.
    fn distinct_values(&self) -> Option<Arc<Nodes>> {
        let width = self.base_width();
        Some(self.level(width)).filter(|nodes| nodes.x.windows(2).all(|x| x[1] - x[0] > width))
    }

    /// Cells this wide serve bandwidths down to about a fifth of Silverman's.
    fn base_width(&self) -> f64 {
        cached(&self.base_width, || {
            let probe = self.rows().probe(ALWAYS_EXACT);
            let span = |tail: usize| probe[probe.len() - 1 - tail][0] - probe[tail][0];
            let mut spans = [4, 16, 64].map(|parts| span(probe.len() / parts)).into_iter();
            let scale = spans.find(|&span| span > 0.0).unwrap_or(self.extent.range());
            scale * (self.n() as f64).powf(-0.2) / 24.0
        })
    }
}

/// `OnceLock::get_or_init` without its lock, which work stolen by `compute` could wait on forever.
fn cached<T: Copy>(cell: &OnceLock<T>, compute: impl FnOnce() -> T) -> T {
    let value = cell.get().copied().unwrap_or_else(compute);
    *cell.get_or_init(|| value)
}
