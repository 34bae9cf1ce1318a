//! Values with optional weights, and the passes over them that need no order.

use std::ops::Range;

use foldhash::HashMap;
use stat_math::order::key;
use stat_math::vector::{dot, sum, sum_of};
use stat_math::{blocks, vectorised};

use crate::Error;
use crate::error::{LARGEST, check_length};
use crate::lanes::{LANES, lanes};
use crate::nodes::sort_pairs;

/// Rows that one thread takes at a time.
pub(crate) const BLOCK: usize = 1 << 17;
/// Rows that stay in the fastest cache while several loops pass over them.
const CHUNK: usize = 1024;
static ONES: [f64; CHUNK] = [1.0; CHUNK];

#[derive(Debug, Clone, Copy)]
pub(crate) struct Rows<'a> {
    pub x: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

impl<'a> Rows<'a> {
    pub fn len(self) -> usize {
        self.x.len()
    }

    #[inline]
    pub fn weight(self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub fn pairs(self, rows: impl Iterator<Item = usize>) -> impl Iterator<Item = [f64; 2]> {
        rows.map(move |row| [self.x[row], self.weight(row)])
    }

    /// Values and weights a chunk at a time, with weights of 1 where there are none.
    pub fn chunks(self, rows: Range<usize>) -> impl Iterator<Item = (&'a [f64], &'a [f64])> {
        rows.clone().step_by(CHUNK).map(move |start| {
            let chunk = start..rows.end.min(start + CHUNK);
            let weights = self.weights.map_or(&ONES[..chunk.len()], |all| &all[chunk.clone()]);
            (&self.x[chunk], weights)
        })
    }

    /// `size` rows, or all if there are no more, in ascending order. One comes from each stretch
    /// of the input, at a scrambled place so that no period in the data can fool it.
    pub fn probe(self, size: usize) -> Vec<[f64; 2]> {
        let size = size.min(self.len());
        let row = |i: usize| {
            let (start, end) = (i * self.len() / size, (i + 1) * self.len() / size);
            let scrambled = (i as u64 * i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
            start + scrambled as usize % (end - start)
        };
        let mut probe: Vec<_> = self.pairs((0..size).map(row)).collect();
        sort_pairs(&mut probe);
        probe
    }

    /// Σ (`scale` × the weight at a value)² over the distinct values. In a large sample, only the
    /// ties at values that a probe meets twice are counted.
    pub fn tied_weight(self, scale: f64) -> f64 {
        let probe = self.probe(1 << 15);
        let mut heaps: HashMap<u64, usize> = HashMap::default();
        for tie in probe.chunk_by(|a, b| a[0] == b[0]).filter(|tie| tie.len() > 1) {
            heaps.insert(key(tie[0][0]), heaps.len());
        }
        let part = |rows| {
            let (mut weights, mut untied) = (vec![0.0; heaps.len()], 0.0);
            for [x, weight] in self.pairs(rows) {
                match heaps.get(&key(x)) {
                    Some(&heap) => weights[heap] += weight * scale,
                    None => untied += (weight * scale).powi(2),
                }
            }
            (weights, untied)
        };
        let merge = |a: (_, f64), b: (_, f64)| (blocks::add(a.0, b.0), a.1 + b.1);
        let (weights, untied) = blocks::reduce(self.len(), 4 * BLOCK, part, merge);
        dot(&weights, &weights) + untied
    }
}

/// The least and greatest of some checked values, and their sum.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

impl Extent {
    /// Checks that the values are finite and of a size that can be squared.
    pub fn of(what: &'static str, values: &[f64]) -> Result<Self, Error> {
        let merge = |a: Self, b: Self| Self {
            min: a.min.min(b.min),
            max: a.max.max(b.max),
            sum: a.sum + b.sum,
        };
        let found = blocks::reduce(values.len(), BLOCK, |rows| extent(&values[rows]), merge);
        if (found.sum.is_nan() || found.size() >= LARGEST)
            && let Some(row) = values.iter().position(|v| v.is_nan() || v.abs() >= LARGEST)
        {
            return Err(Error::Value { what, row, value: values[row] });
        }
        Ok(found)
    }

    /// Checks the weights of `rows` rows.
    pub fn of_weights(weights: &[f64], rows: usize) -> Result<Self, Error> {
        check_length("weights", rows, weights.len())?;
        match Self::of("weight", weights) {
            Ok(found) if found.max == 0.0 && found.min == 0.0 => Err(Error::ZeroWeights),
            Ok(found) if found.min >= 0.0 => Ok(found),
            _ => {
                let row = weights.iter().position(|w| !(0.0..LARGEST).contains(w)).unwrap_or(0);
                Err(Error::Weight { row, value: weights[row] })
            }
        }
    }

    pub fn range(self) -> f64 {
        self.max - self.min
    }

    /// The largest absolute value.
    pub fn size(self) -> f64 {
        self.max.max(-self.min)
    }
}

vectorised! {
    fn extent(values: &[f64]) -> Extent {
        let (chunks, rest) = values.as_chunks::<LANES>();
        let (mut min, mut max) = ([f64::INFINITY; LANES], [f64::NEG_INFINITY; LANES]);
        let mut sums = [0.0; LANES];
        for chunk in chunks {
            min = lanes(|i| if chunk[i] < min[i] { chunk[i] } else { min[i] });
            max = lanes(|i| if chunk[i] > max[i] { chunk[i] } else { max[i] });
            sums = lanes(|i| sums[i] + chunk[i]);
        }
        Extent {
            min: rest.iter().chain(&min).copied().fold(f64::INFINITY, f64::min),
            max: rest.iter().chain(&max).copied().fold(f64::NEG_INFINITY, f64::max),
            sum: sum(rest) + sum(&sums),
        }
    }

    /// Σ (scale·w)².
    pub(super) fn scaled_squares(weights: &[f64], scale: f64) -> f64 {
        sum_of(weights, weights, |w, _| (w * scale) * (w * scale))
    }
}
