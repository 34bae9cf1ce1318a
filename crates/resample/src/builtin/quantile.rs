use rand::{RngExt, SeedableRng};
use rand_distr::Gamma;
use stat_math::order::{quantile_of_sorted, quantile_position};
use stat_types::{Cancelled, Progress};

use super::ranked::{Counted, Walk, row_without};
use super::{Need, Replicate};
use crate::draws::Generator;
use crate::kernels;
use crate::runner::Runner;

pub(super) struct Quantile {
    sorted: Vec<f64>,
    p: f64,
}

/// The order statistics that give the quantile of n values, and its standard error.
struct Ranks {
    /// The ends of the quantile's 95% confidence band, and between them its two neighbours.
    ranks: [usize; 4],
    /// How far the quantile lies from the one neighbour to the other.
    share: f64,
    /// The variance of the number of values below the true quantile.
    count_variance: f64,
}

impl Ranks {
    fn new(n: usize, p: f64) -> Self {
        let (rank, share) = quantile_position(n, p);
        let count_variance = n as f64 * p * (1.0 - p);
        let reach = (1.96 * count_variance.sqrt()).round().max(1.0) as usize;
        let ranks = [rank.saturating_sub(reach), rank, rank + 1, rank + 1 + reach];
        Self { ranks: ranks.map(|rank| rank.min(n - 1)), share, count_variance }
    }
}

impl Quantile {
    pub fn new(sorted: Vec<f64>, p: f64) -> Self {
        Self { sorted, p }
    }

    fn between(&self, low: usize, high: usize, share: f64) -> f64 {
        quantile_of_sorted(&[self.sorted[low], self.sorted[high]], share)
    }

    /// The variance by McKean and Schrader (1984): that of the count below the quantile, times the
    /// squared step between order statistics across the band that ends at these rows.
    fn variance(&self, ranks: &Ranks, mut low: usize, mut high: usize) -> f64 {
        let sorted = &self.sorted;
        let mut steps = ranks.ranks[3] - ranks.ranks[0];
        if sorted[low] == sorted[high] {
            // The band lies inside a heap of ties, so it widens to the values on either side.
            let heap = sorted[low];
            low = sorted.partition_point(|&value| value < heap).saturating_sub(1);
            high = sorted.partition_point(|&value| value <= heap).min(sorted.len() - 1);
            steps = high - low;
        }
        ranks.count_variance * ((sorted[high] - sorted[low]) / steps.max(1) as f64).powi(2)
    }

    /// Rows below the quantile pull it down and rows above pull it up, all equally hard.
    fn set_influence(&self, counts: &[u8], value: f64, variance: f64, influence: &mut [f64]) {
        let ties = self.sorted.partition_point(|&x| x < value)
            ..self.sorted.partition_point(|&x| x <= value);
        let spans = [0..ties.start, ties.clone(), ties.end..counts.len()];
        let [below, tied, above] = spans.clone().map(|span| kernels::total(&counts[span]) as f64);
        let mean = (above - below) / (below + tied + above);
        let squares = below + above - mean * (above - below);
        let size = if squares > 0.0 { (variance / squares).sqrt() } else { 0.0 };
        for (span, side) in spans.into_iter().zip([-1.0, 0.0, 1.0]) {
            influence[span].fill(size * (side - mean));
        }
    }
}

impl Counted for Quantile {
    type Buffers = ();

    fn value(&self, counts: &[u8], (): &mut (), influence: Option<&mut [f64]>) -> f64 {
        let n = kernels::total(counts);
        if n == 0 {
            return f64::NAN;
        }
        let ranks = Ranks::new(n, self.p);
        let mut walk = Walk::new(counts);
        let Some(influence) = influence else {
            return self.between(
                walk.row_of(ranks.ranks[1]),
                walk.row_of(ranks.ranks[2]),
                ranks.share,
            );
        };
        let [low, left, right, high] = ranks.ranks.map(|rank| walk.row_of(rank));
        let value = self.between(left, right, ranks.share);
        self.set_influence(counts, value, self.variance(&ranks, low, high), influence);
        value
    }

    fn without_each(&self, sets: &[&[u32]], _: Need, _: &Progress) -> Result<Vec<f64>, Cancelled> {
        let without = |left_out: &&[u32]| match self.sorted.len() - left_out.len() {
            0 => f64::NAN,
            n => {
                let (rank, share) = quantile_position(n, self.p);
                let [low, high] =
                    [rank, (rank + 1).min(n - 1)].map(|rank| row_without(rank, left_out));
                self.between(low, high, share)
            }
        };
        Ok(sets.iter().map(without).collect())
    }

    /// A resample is the sorted data at n uniform positions, and the k-th smallest of those is
    /// Beta(k, n + 1 − k). Given it, the positions on each side are uniform again.
    fn direct_replicates(
        &self,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Option<Vec<Replicate>>, Cancelled> {
        let n = self.sorted.len();
        let ranks = &Ranks::new(n, self.p);
        let [low, left, right, high] = ranks.ranks;
        let first = &Position::new(left + 1, n);
        let second = &Position::new(right - left, n - 1 - left);
        let lower = &Position::new(left - low, left);
        let upper = &Position::new(high - right, n - 1 - right);
        let row = move |position: f64| ((position * n as f64) as usize).min(n - 1);
        let replicates = runner.run(8, 1, || {
            move |generator: &mut Generator, results: &mut [Replicate]| {
                // The band has its own stream, so that studentising changes no replicate.
                let mut band = Generator::from_rng(generator);
                for result in results {
                    let left = first.draw(generator, 0.0, 1.0);
                    let right = second.draw(generator, left, 1.0);
                    result.value = self.between(row(left), row(right), ranks.share);
                    if studentise {
                        let (low, high) =
                            (lower.draw(&mut band, left, 0.0), upper.draw(&mut band, right, 1.0));
                        result.variance = self.variance(ranks, row(low), row(high));
                    }
                }
            }
        })?;
        Ok(Some(replicates))
    }
}

/// The law of the k-th of so many uniform positions in a span. The 0-th is where the span starts.
///
/// The gaps before and after it are gamma variables over their sum, which are several times faster
/// to draw than its beta law.
struct Position(Option<(Gamma<f64>, Gamma<f64>)>);

impl Position {
    fn new(k: usize, of: usize) -> Self {
        let gaps = |count: usize| Gamma::new(count as f64, 1.0).ok();
        Self(gaps(k).zip(gaps(of + 1 - k)))
    }

    fn draw(&self, generator: &mut Generator, from: f64, to: f64) -> f64 {
        let Some((before, after)) = &self.0 else { return from };
        let before = generator.sample(before);
        from + (to - from) * (before / (before + generator.sample(after)))
    }
}
