//! Bins that are closed on the right, for histograms and conditional means.

use std::fmt;
use std::str::FromStr;

use stat_math::order::{quantile_of_sorted, sorted};

use crate::error::{check_count, check_positive};
use crate::grid::even;
use crate::{Error, Sample};

const MOST_BINS: usize = 1_000_000;

/// How to cut a variable into bins. A bin holds its upper edge, and the first bin of all but
/// [`Width`](Self::Width) also its lower one.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Bins {
    /// ⌈1 + log₂ n⌉ equal bins over the range.
    #[default]
    Sturges,
    /// The fewest equal bins over the range that are no wider than 3.5·sd·n^(−1/3).
    Scott,
    /// The same with 2·IQR·n^(−1/3), or with Scott's width where the IQR is zero.
    FreedmanDiaconis,
    /// This many equal bins over the range.
    Count(usize),
    /// Bins of this width, with edges on its multiples.
    Width(f64),
    /// This many bins with equal numbers of rows, or fewer where ties do not allow it.
    Quantiles(usize),
}

impl fmt::Display for Bins {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sturges => write!(f, "bins by Sturges's rule"),
            Self::Scott => write!(f, "bins by Scott's rule"),
            Self::FreedmanDiaconis => write!(f, "bins by Freedman and Diaconis's rule"),
            Self::Count(_) => write!(f, "bins of equal width"),
            Self::Width(width) => write!(f, "bins of width {width}"),
            Self::Quantiles(_) => write!(f, "bins of equal counts"),
        }
    }
}

/// Reads `sturges`, `scott`, `fd`, or a number of equal bins.
impl FromStr for Bins {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.trim().to_ascii_lowercase().as_str() {
            "sturges" => Ok(Self::Sturges),
            "scott" => Ok(Self::Scott),
            "fd" => Ok(Self::FreedmanDiaconis),
            other => other.parse().map(Self::Count).map_err(|_| Error::UnknownName {
                what: "rule for bins",
                name: text.to_owned(),
                choices: "sturges, scott, fd, or a whole number".to_owned(),
            }),
        }
    }
}

/// The edges of the bins of one sample.
pub(crate) struct Edges {
    edges: Vec<f64>,
    /// For equal bins, their number per unit, and the share of one by which a value may pass an
    /// edge through rounding alone.
    equal: Option<(f64, f64)>,
}

impl Edges {
    pub fn new(sample: &Sample<'_>, bins: Bins) -> Result<Self, Error> {
        let (extent, n) = (sample.extent, sample.effective_size());
        let count = match bins {
            Bins::Width(width) => return Self::multiples(sample, width),
            Bins::Quantiles(count) => return Self::quantiles(sample.rows().x, count),
            Bins::Count(count) => check_count("bins", count, 1, MOST_BINS)?,
            Bins::Sturges => (1.0 + n.log2() - 1e-12).ceil() as usize,
            Bins::Scott | Bins::FreedmanDiaconis => {
                let spread = sample.spread("bin width")?;
                let by_quartiles = bins == Bins::FreedmanDiaconis && spread.iqr > 0.0;
                let width =
                    if by_quartiles { 2.0 * spread.iqr } else { 3.5 * spread.sd } / n.cbrt();
                check_bins(width, (extent.range() / width).ceil())?
            }
        };
        if extent.range() < f64::MIN_POSITIVE {
            return Err(Error::Constant { what: "bin width", value: extent.min });
        }
        let width = extent.range() / count as f64;
        let equal = Some((width.recip(), rounding(extent.size(), width)?));
        Ok(Self { edges: even(extent.min, extent.max, count + 1), equal })
    }

    fn multiples(sample: &Sample<'_>, width: f64) -> Result<Self, Error> {
        let extent = sample.extent;
        check_bins(width, extent.range() / check_positive("bin width", width)?)?;
        let slack = rounding(extent.size(), width)?;
        let upper_edge = |x: f64| (x / width - slack).ceil();
        let first = upper_edge(extent.min) - 1.0;
        // 3 · 0.1 is not 0.3, but 3 · 1/10 is.
        let mut powers = (0..=15).map(|decimals| 10_f64.powi(decimals));
        let decimal = powers.find(|power| (width * power).round() / power == width);
        let (steps, power) = decimal.map_or((width, 1.0), |power| ((width * power).round(), power));
        let edge = |k: usize| (first + k as f64) * steps / power + 0.0;
        let edges = (0..=(upper_edge(extent.max) - first) as usize).map(edge).collect();
        Ok(Self { edges, equal: Some((width.recip(), slack)) })
    }

    fn quantiles(x: &[f64], count: usize) -> Result<Self, Error> {
        let count = check_count("bins", count, 1, MOST_BINS)?;
        let x = sorted(x);
        // Whole positions are found in integers, so that rounding moves no row across an edge.
        let quantile = |k: usize| {
            let (index, part) = ((x.len() - 1) * k / count, (x.len() - 1) * k % count);
            quantile_of_sorted(&x[index..x.len().min(index + 2)], part as f64 / count as f64)
        };
        let mut edges: Vec<f64> = (1..=count).map(quantile).collect();
        edges.dedup();
        edges.insert(0, x[0]);
        Ok(Self { edges, equal: None })
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    pub fn limits(&self, bin: usize) -> (f64, f64) {
        (self.edges[bin], self.edges[bin + 1])
    }

    #[inline]
    pub fn locate(&self, x: f64) -> usize {
        let bin = match self.equal {
            Some((per_width, slack)) => ((x - self.edges[0]) * per_width - slack) as u32 as usize,
            None => self.edges[1..].partition_point(|&edge| edge < x),
        };
        bin.min(self.count() - 1)
    }
}

fn check_bins(width: f64, bins: f64) -> Result<usize, Error> {
    if bins <= MOST_BINS as f64 {
        return Ok((bins as usize).max(1));
    }
    Err(Error::TooManyBins { width, bins, limit: MOST_BINS })
}

/// The share of a bin's width that rounding can add to values of this size.
fn rounding(size: f64, width: f64) -> Result<f64, Error> {
    let share = 1e-10 + 2.0 * f64::EPSILON * size / width;
    if share < 0.25 {
        Ok(share)
    } else {
        Err(Error::BelowPrecision { what: "bin width", value: width, size })
    }
}
