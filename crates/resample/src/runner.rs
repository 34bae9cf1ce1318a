//! Runs resamples on every core, with a result that does not depend on how many there are.

use stat_math::parallel::Job;
use stat_math::random::fast_stream;

use crate::draws::Generator;
use crate::{Cancelled, Error, Progress, Seed};

/// Resamples that share one pass over the data.
pub(crate) const BATCH: usize = 4;

/// Steps are mostly vector instructions, and so many take as long as touching one value.
const STEPS_PER_VALUE: usize = 2;

/// The most replicates that a run may keep, of all its statistics together.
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
    pub fn run<T, W>(
        &self,
        cost: usize,
        width: usize,
        worker: impl Fn() -> W + Sync,
    ) -> Result<Vec<T>, Cancelled>
    where
        T: Clone + Default + Send,
        W: FnMut(&mut Generator, &mut [T]),
    {
        let run_length = ((1 << 16) / cost.max(1)).clamp(2 * BATCH, 128).next_multiple_of(BATCH);
        let task = self.progress.start("Resampling", self.resamples as u64);
        let fill = |worker: &mut W, index: usize, results: &mut [T]| {
            worker(&mut fast_stream(self.seed, index as u64), results);
            task.advance((results.len() / width) as u64);
        };
        let mut results = vec![T::default(); self.resamples * width];
        job(self.progress, self.resamples, cost).fill(
            &mut results,
            run_length * width,
            worker,
            fill,
        )?;
        // A slow worker may have left its run unfinished.
        self.progress.check().map(|()| results)
    }
}

/// A job of `count` parts, each of which takes about `cost` steps.
pub(crate) fn job(progress: &Progress, count: usize, cost: usize) -> Job<'_> {
    Job::new(progress, count.saturating_mul(cost) / STEPS_PER_VALUE)
}
