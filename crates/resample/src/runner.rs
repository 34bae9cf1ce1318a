//! Runs resamples on every core, with a result that does not depend on how many there are.

use rayon::prelude::*;
use stat_math::random::fast_stream;

use crate::draws::Generator;
use crate::{Error, Progress, Seed};

/// Resamples that share one pass over the data.
pub(crate) const BATCH: usize = 4;

/// Below this many steps in all, starting threads costs more than it saves.
pub(crate) const PARALLEL_FROM: usize = 1 << 17;

/// The most numbers that a run may keep: 800 MB.
const MAX_STORED: usize = 100_000_000;

pub(crate) struct Runner<'a> {
    pub resamples: usize,
    pub seed: Seed,
    pub progress: &'a Progress,
}

impl Runner<'_> {
    /// Checks that there is room for `width` numbers from each resample.
    pub fn check(&self, width: usize) -> Result<(), Error> {
        let most = MAX_STORED / width.max(10);
        if (2..=most).contains(&self.resamples) {
            return Ok(());
        }
        Err(Error::Resamples { found: self.resamples, most })
    }

    /// Collects `width` results from each resample, which takes about `cost` steps.
    ///
    /// Each thread makes a `worker`, which owns its buffers and fills the results of a run of
    /// resamples at each call. Every run has its own stream, and its length depends on `cost`
    /// alone, so more resamples only add to the results of fewer.
    pub fn run<T, W>(&self, cost: usize, width: usize, worker: impl Fn() -> W + Sync) -> Vec<T>
    where
        T: Clone + Default + Send,
        W: FnMut(&mut Generator, &mut [T]),
    {
        let run_length = ((1 << 16) / cost.max(1)).clamp(2 * BATCH, 128).next_multiple_of(BATCH);
        let task = self.progress.start("Resampling", self.resamples as u64);
        let fill = |worker: &mut W, (index, results): (usize, &mut [T])| {
            worker(&mut fast_stream(self.seed, index as u64), results);
            task.advance((results.len() / width) as u64);
        };
        let mut results = vec![T::default(); self.resamples * width];
        if self.resamples * cost < PARALLEL_FROM {
            let mut worker = worker();
            results
                .chunks_mut(run_length * width)
                .enumerate()
                .for_each(|run| fill(&mut worker, run));
        } else {
            results.par_chunks_mut(run_length * width).enumerate().for_each_init(&worker, fill);
        }
        results
    }
}

/// Maps the indices below `len`, each of which takes about `cost` steps, with a buffer per thread.
pub(crate) fn map_indices<B, T: Send>(
    len: usize,
    cost: usize,
    buffer: impl Fn() -> B + Sync + Send,
    map: impl Fn(&mut B, usize) -> T + Sync + Send,
) -> Vec<T> {
    if len.saturating_mul(cost) < PARALLEL_FROM {
        let mut buffer = buffer();
        return (0..len).map(|index| map(&mut buffer, index)).collect();
    }
    (0..len).into_par_iter().map_init(buffer, map).collect()
}
