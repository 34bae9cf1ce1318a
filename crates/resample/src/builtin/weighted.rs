//! Statistics of sorted values that have weights.

use stat_types::{Cancelled, Progress};

use super::Need;
use super::ranked::Counted;
use crate::kernels;

/// The smallest value whose cumulated weight reaches a share of the whole.
pub(super) struct WeightedQuantile {
    pub sorted: Vec<f64>,
    pub weights: Vec<f64>,
    pub p: f64,
}

/// A share that is reached exactly must not be missed by rounding.
const REACHED: f64 = 1.0 - 1e-12;

impl WeightedQuantile {
    /// The value at which the counted weight reaches `target`.
    fn reaching(&self, counts: &[u8], target: f64) -> f64 {
        const STRIDE: usize = 256;
        let mut left = (target * REACHED).max(f64::MIN_POSITIVE);
        let mut row = 0;
        while let Some(ahead) = counts.get(row..row + STRIDE)
            && let weight = kernels::sum(ahead, &self.weights[row..row + STRIDE])
            && weight < left
        {
            (row, left) = (row + STRIDE, left - weight);
        }
        let reached = (row..counts.len()).find(|&row| {
            left -= f64::from(counts[row]) * self.weights[row];
            left <= 0.0
        });
        self.sorted[reached.unwrap_or(counts.len() - 1)]
    }
}

impl Counted for WeightedQuantile {
    type Buffers = ();

    fn value(&self, counts: &[u8], (): &mut (), influence: Option<&mut [f64]>) -> f64 {
        let total = kernels::sum(counts, &self.weights);
        if total == 0.0 {
            return f64::NAN;
        }
        let value = self.reaching(counts, self.p * total);
        if let Some(influence) = influence {
            // The quantile moves with the share below it, at its slope across a 95% band of that share.
            let square =
                |(&count, weight): (&u8, &f64)| f64::from(count) * (weight / total).powi(2);
            let squares: f64 = counts.iter().zip(&self.weights).map(square).sum();
            let margin = 1.96 * (self.p * (1.0 - self.p) * squares).sqrt();
            let (low, high) = ((self.p - margin).max(0.0), (self.p + margin).min(1.0));
            let rise = self.reaching(counts, high * total) - self.reaching(counts, low * total);
            let slope = rise / (high - low) / total;
            let end = self.sorted.partition_point(|&x| x <= value);
            let below = kernels::sum(&counts[..end], &self.weights[..end]) / total;
            for (row, (influence, weight)) in influence.iter_mut().zip(&self.weights).enumerate() {
                *influence = slope * weight * (below - f64::from(row < end));
            }
        }
        value
    }

    fn without_each(&self, sets: &[&[u32]], _: Need, _: &Progress) -> Result<Vec<f64>, Cancelled> {
        let rows = self.sorted.len();
        let running: Vec<f64> = (self.weights.iter())
            .scan(0.0, |sum, weight| {
                *sum += weight;
                Some(*sum)
            })
            .collect();
        let positions: Vec<usize> = (0..rows).collect();
        let without = |left_out: &&[u32]| {
            if left_out.len() == rows {
                return f64::NAN;
            }
            let up_to = |position: usize| {
                let gone = left_out.iter().take_while(|&&row| row as usize <= position);
                running[position] - gone.map(|&row| self.weights[row as usize]).sum::<f64>()
            };
            let target = self.p * up_to(rows - 1) * REACHED;
            self.sorted[positions.partition_point(|&at| up_to(at) < target).min(rows - 1)]
        };
        Ok(sets.iter().map(without).collect())
    }
}

/// The Gini index: the weighted sum of the distances of all pairs, over Σw · Σwy.
pub(super) struct Gini {
    pub sorted: Vec<f64>,
    pub weights: Vec<f64>,
}

/// Sums over rows that come in ascending order.
#[derive(Default, Clone, Copy)]
struct Pairs {
    weight: f64,
    total: f64,
    distances: f64,
}

impl Pairs {
    #[inline]
    fn with(self, weight: f64, value: f64) -> Self {
        Self {
            weight: self.weight + weight,
            total: self.total + weight * value,
            distances: self.distances + weight * (self.weight * value - self.total),
        }
    }

    fn index(self) -> f64 {
        if self.total > 0.0 { self.distances.max(0.0) / self.weight / self.total } else { f64::NAN }
    }
}

impl Gini {
    fn pairs(&self, counts: &[u8]) -> Pairs {
        let rows = counts.iter().zip(&self.weights).zip(&self.sorted);
        rows.fold(Pairs::default(), |pairs, ((&count, weight), &value)| {
            pairs.with(f64::from(count) * weight, value)
        })
    }

    /// Sets `out` to each row's weighted distance from all the counted ones.
    fn distances(&self, counts: &[u8], all: Pairs, out: &mut [f64]) {
        let mut below = Pairs::default();
        for (row, out) in out.iter_mut().enumerate() {
            let value = self.sorted[row];
            *out = value * (2.0 * below.weight - all.weight) + all.total - 2.0 * below.total;
            below = below.with(f64::from(counts[row]) * self.weights[row], value);
        }
    }
}

impl Counted for Gini {
    type Buffers = ();

    fn value(&self, counts: &[u8], (): &mut (), influence: Option<&mut [f64]>) -> f64 {
        let all = self.pairs(counts);
        let index = all.index();
        if let Some(influence) = influence {
            self.distances(counts, all, influence);
            for ((own, weight), value) in influence.iter_mut().zip(&self.weights).zip(&self.sorted)
            {
                let growth = all.total + value * all.weight;
                *own = weight * (*own - index * growth) / (all.weight * all.total);
            }
        }
        index
    }

    fn without_each(&self, sets: &[&[u32]], _: Need, _: &Progress) -> Result<Vec<f64>, Cancelled> {
        let once = vec![1; self.sorted.len()];
        let all = self.pairs(&once);
        let mut distances = vec![0.0; once.len()];
        self.distances(&once, all, &mut distances);
        let without = |left_out: &&[u32]| {
            let (mut gone, mut to_all) = (Pairs::default(), 0.0);
            for row in left_out.iter().map(|&row| row as usize) {
                gone = gone.with(self.weights[row], self.sorted[row]);
                to_all += self.weights[row] * distances[row];
            }
            // Pairs inside the set are in `to_all` twice.
            let distances = all.distances - to_all + gone.distances;
            Pairs { weight: all.weight - gone.weight, total: all.total - gone.total, distances }
                .index()
        };
        Ok(sets.iter().map(without).collect())
    }
}
