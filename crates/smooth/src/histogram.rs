//! Histograms.

use std::fmt;

use stat_math::blocks;
use stat_types::{Significant, write_table};

use crate::bins::Edges;
use crate::sample::BLOCK;
use crate::{Bins, Error, Sample};

/// The bins of a sample with their counts; R's `hist`, but without moving edges to round numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Histogram {
    bars: Vec<Bar>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Histogram { bars: Vec<Bar> },
    |histogram| !histogram.bars.is_empty()
        && histogram.bars.is_sorted_by(|a, b| a.high <= b.low)
        && histogram.bars.iter().all(|bar| bar.low < bar.high && bar.count >= 0.0)
);

/// One bin of a [`Histogram`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Bar {
    /// The lower edge.
    pub low: f64,
    /// The upper edge, which belongs to the bin.
    pub high: f64,
    /// The number of rows, or the sum of their weights.
    pub count: f64,
    /// The height at which the bars' areas sum to 1.
    pub density: f64,
}

impl Histogram {
    /// The bins in ascending order, empty ones included.
    pub fn bars(&self) -> &[Bar] {
        &self.bars
    }
}

impl fmt::Display for Histogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let row = |bar: &Bar| {
            [bar.low, bar.high, bar.count, bar.density]
                .map(|v| Significant(v, 6).to_string())
                .into()
        };
        write_table(f, &["low", "high", "count", "density"], self.bars.iter().map(row))
    }
}

impl Sample<'_> {
    /// Counts the rows, or sums their weights, in each bin.
    ///
    /// ```
    /// use smooth::{Bins, Sample};
    ///
    /// let histogram = Sample::new(&[0.25, 0.3, 0.31])?.histogram(Bins::Width(0.1))?;
    /// let first = histogram.bars()[0];
    /// assert_eq!((first.low, first.high, first.count), (0.2, 0.3, 2.0));
    /// # Ok::<(), smooth::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there would be over a million bins, or ties leave a bin without width.
    pub fn histogram(&self, bins: Bins) -> Result<Histogram, Error> {
        let edges = Edges::new(self, bins)?;
        let mut limits = (0..edges.count()).map(|bin| edges.limits(bin));
        if let Some((low, high)) = limits.find(|(low, high)| high - low < f64::MIN_POSITIVE) {
            return Err(Error::BelowPrecision {
                what: "bin width",
                value: high - low,
                size: high.abs(),
            });
        }
        let part = |rows| {
            let mut counts = vec![0.0; edges.count()];
            self.rows().pairs(rows).for_each(|[x, weight]| counts[edges.locate(x)] += weight);
            counts
        };
        let counts = blocks::reduce(self.n(), BLOCK.max(8 * edges.count()), part, blocks::add);
        let bar = |(bin, count): (usize, f64)| {
            let (low, high) = edges.limits(bin);
            Bar { low, high, count, density: count / self.total_weight / (high - low) }
        };
        Ok(Histogram { bars: counts.into_iter().enumerate().map(bar).collect() })
    }
}
