//! Values with optional weights, and the passes over them that need no order.

use std::ops::Range;

use foldhash::HashMap;
use stat_math::order::{from_key, key};
use stat_math::vector::{dot, sum_of};
use stat_math::{blocks, vectorised};
use stat_types::check_length;

use crate::Error;
use crate::error::LARGEST;

use crate::nodes::{scattered_rows, sorted_pairs};

/// Rows that one thread takes at a time.
pub(crate) const BLOCK: usize = 1 << 17;
/// Rows that stay in the fastest cache while several loops pass over them.
pub(super) const CHUNK: usize = 1024;
/// Comparing every row with this many values is faster than looking it up.
const FEW_HEAPS: usize = 8;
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

    /// `size` rows from all over the input, or all if there are no more, in ascending order.
    pub fn probe(self, size: usize) -> Vec<[f64; 2]> {
        let probe: Vec<_> = self.pairs(scattered_rows(self.len(), size.min(self.len()))).collect();
        sorted_pairs(probe.len(), |index| probe[index])
    }

    /// The chance that two different rows of a probe, drawn by weight, have the same value.
    pub fn chance_of_tie(self) -> f64 {
        let probe = self.probe(1 << 13);
        let total: f64 = probe.iter().map(|pair| pair[1]).sum();
        let distinct_pairs = |rows: &[[f64; 2]]| {
            let shares = || rows.iter().map(|pair| pair[1] / total);
            shares().sum::<f64>().powi(2) - shares().map(|share| share * share).sum::<f64>()
        };
        probe.chunk_by(|a, b| a[0] == b[0]).map(distinct_pairs).sum::<f64>()
            / distinct_pairs(&probe)
    }

    /// Σ (`scale` × the weight at a value)² over the distinct values. In a large sample, only the
    /// ties at values that a probe meets twice are counted.
    pub fn tied_weight(self, scale: f64) -> f64 {
        let probe = self.probe(1 << 15);
        let ties = probe.chunk_by(|a, b| a[0] == b[0]).filter(|tie| tie.len() > 1);
        let values: Vec<f64> = ties.map(|tie| tie[0][0]).collect();
        let heaps: HashMap<u64, usize> = values.iter().map(|&x| key(x)).zip(0..).collect();
        let part = |rows| {
            let (mut weights, mut untied) = (vec![0.0; heaps.len()], 0.0);
            if values.len() <= FEW_HEAPS {
                for (x, given) in self.chunks(rows) {
                    untied += add_to_heaps(x, given, scale, &values, &mut weights);
                }
                return (weights, untied);
            }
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

/// The least and greatest of some checked values.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extent {
    pub min: f64,
    pub max: f64,
}

impl Extent {
    /// Checks that the values are finite and of a size that can be squared.
    pub fn of(what: &'static str, values: &[f64]) -> Result<Self, Error> {
        let merge = |a: (u64, u64), b: (u64, u64)| (a.0.min(b.0), a.1.max(b.1));
        let (min, max) =
            blocks::reduce(values.len(), BLOCK, |rows| extreme_keys(&values[rows]), merge);
        let found = Self { min: from_key(min), max: from_key(max) };
        if !(found.min > -LARGEST && found.max < LARGEST)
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
    /// Integers, unlike floats, let the compiler reorder the search, and NaN ends up at one end.
    fn extreme_keys(values: &[f64]) -> (u64, u64) {
        let (mut min, mut max) = (u64::MAX, 0);
        for &value in values {
            (min, max) = (min.min(key(value)), max.max(key(value)));
        }
        (min, max)
    }

    /// Adds the scaled weight at each of `heaps` to its total, and gives Σ (scale·w)² elsewhere.
    fn add_to_heaps(x: &[f64], weights: &[f64], scale: f64, heaps: &[f64], totals: &mut [f64]) -> f64 {
        let square = |w: f64| (w * scale) * (w * scale);
        let mut elsewhere = sum_of(x, weights, |_, w| square(w));
        for (&heap, total) in heaps.iter().zip(totals) {
            let on_heap = |x: f64, w: f64| f64::from(u8::from(x == heap)) * w;
            *total += scale * sum_of(x, weights, on_heap);
            elsewhere -= sum_of(x, weights, |x, w| square(on_heap(x, w)));
        }
        elsewhere
    }

    /// Σ (scale·w)².
    pub(super) fn scaled_squares(weights: &[f64], scale: f64) -> f64 {
        sum_of(weights, weights, |w, _| (w * scale) * (w * scale))
    }
}

/// Whether every value is 0 or 1, so that their means are shares.
pub(crate) fn is_binary(values: &[f64]) -> bool {
    values.iter().all(|&value| value == 0.0 || value == 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tied_weight_counts_few_heaps_and_many() {
        // Heaps of 100 rows of weight 3, and then single rows of weight 2.
        for heaps in [0, 1, FEW_HEAPS, FEW_HEAPS + 1] {
            let row = |i: usize| if i < 100 * heaps { (i / 100, 3.0) } else { (i, 2.0) };
            let (x, weights): (Vec<_>, Vec<_>) =
                (0..3000).map(row).map(|(x, w)| (x as f64, w)).unzip();
            let found = Rows { x: &x, weights: Some(&weights) }.tied_weight(0.5);
            assert_eq!(found, (heaps * 150 * 150 + 3000 - 100 * heaps) as f64);
        }
    }
}
