use stat_types::{Cancelled, Progress};

use super::Need;
use super::ranked::{Counted, Walk, row_without};
use crate::kernels;

pub(super) struct Trimmed {
    /// The sorted values less the middle one.
    sorted: Vec<f64>,
    middle: f64,
    share: f64,
}

impl Trimmed {
    pub fn new(mut sorted: Vec<f64>, share: f64) -> Self {
        let middle = sorted[sorted.len() / 2];
        sorted.iter_mut().for_each(|value| *value -= middle);
        Self { sorted, middle, share }
    }

    /// How many of n values go at each end.
    fn cut(&self, n: usize) -> usize {
        (n as f64 * self.share) as usize
    }
}

impl Counted for Trimmed {
    type Buffers = ();

    fn offset(&self) -> f64 {
        self.middle
    }

    fn value(&self, counts: &[u8], (): &mut (), influence: Option<&mut [f64]>) -> f64 {
        let n = kernels::total(counts);
        if n == 0 {
            return f64::NAN;
        }
        let cut = self.cut(n);
        let mut walk = Walk::new(counts);
        let first = walk.row_of(cut);
        let cut_from_first = cut - walk.below;
        let last = walk.row_of(n - 1 - cut);
        let kept_of_last = n - cut - walk.below;
        let (low, high) = (self.sorted[first], self.sorted[last]);
        let sum = kernels::sum(&counts[first..last], &self.sorted[first..last])
            + (kept_of_last as f64 * high - cut_from_first as f64 * low);
        let per_kept = 1.0 / (n - 2 * cut) as f64;
        if let Some(influence) = influence {
            // The influence is (winsorised value − winsorised mean)/kept.
            let centre = (sum + cut as f64 * (low + high)) / n as f64;
            let influence_of = |value: f64| (value - centre) * per_kept;
            influence[..first].fill(influence_of(low));
            influence[last..].fill(influence_of(high));
            let kept = influence[first..last].iter_mut().zip(&self.sorted[first..last]);
            kept.for_each(|(influence, &value)| *influence = influence_of(value));
        }
        sum * per_kept
    }

    fn without_each(&self, sets: &[&[u32]], _: Need, _: &Progress) -> Result<Vec<f64>, Cancelled> {
        // Sums run outwards from the middle, so that no trimmed outlier enters them.
        let (rows, middle) = (self.sorted.len(), self.sorted.len() / 2);
        let mut running = vec![0.0; rows + 1];
        (middle..rows).for_each(|row| running[row + 1] = running[row] + self.sorted[row]);
        (0..middle).rev().for_each(|row| running[row] = running[row + 1] - self.sorted[row]);
        let without = |left_out: &&[u32]| {
            let n = rows - left_out.len();
            if n == 0 {
                return f64::NAN;
            }
            let cut = self.cut(n);
            let kept = row_without(cut, left_out)..row_without(n - 1 - cut, left_out) + 1;
            let inside = left_out.iter().map(|&row| row as usize).filter(|row| kept.contains(row));
            let gone: f64 = inside.map(|row| self.sorted[row]).sum();
            (running[kept.end] - running[kept.start] - gone) / (n - 2 * cut) as f64
        };
        Ok(sets.iter().map(without).collect())
    }
}
