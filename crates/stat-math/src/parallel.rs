//! Splits work over threads if it is large, reports its progress, and stops it on request.
//!
//! `work` is always about the number of values that all parts touch together. Results come in the
//! order of the parts, so they do not depend on the number of threads. A long loop is a [`Job`];
//! the plain functions serve for a single pass, which is over too soon to need stopping.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use stat_types::{Cancelled, Progress, Task};

/// Whether threads save more on this much work than it costs to start them.
pub fn is_large(work: usize) -> bool {
    work >= 1 << 15
}

/// The number of threads that share this much work.
pub fn threads(work: usize) -> usize {
    if is_large(work) { rayon::current_num_threads() } else { 1 }
}

/// `part(0)` to `part(count − 1)`.
pub fn map<T: Send>(count: usize, work: usize, part: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if count > 1 && is_large(work) {
        (0..count).into_par_iter().map(&part).collect()
    } else {
        (0..count).map(part).collect()
    }
}

/// The results of two tasks.
pub fn join<A: Send, B: Send>(
    work: usize,
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if is_large(work) { rayon::join(first, second) } else { (first(), second()) }
}

/// Runs `task` on each of `parts`, such as the chunks of a buffer.
pub fn for_each<T: Send>(parts: impl IntoIterator<Item = T>, work: usize, task: impl Fn(T) + Sync) {
    if !is_large(work) {
        return parts.into_iter().for_each(task);
    }
    let parts: Vec<T> = parts.into_iter().collect();
    if parts.len() > 1 {
        parts.into_par_iter().for_each(&task);
    } else {
        parts.into_iter().for_each(task);
    }
}

/// A long loop. Before each part it asks whether to stop, so a part should take well under a
/// second, or ask for itself.
///
/// ```
/// use stat_math::parallel::Job;
/// use stat_types::Progress;
///
/// let progress = Progress::default();
/// let squares = Job::new(&progress, 4).named("Squaring").map(4, |index| index * index)?;
/// assert_eq!(squares, [0, 1, 4, 9]);
/// # Ok::<(), stat_types::Cancelled>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Job<'a> {
    progress: &'a Progress,
    work: usize,
    name: Option<&'a str>,
}

#[expect(clippy::missing_errors_doc, reason = "the only error is to be cancelled")]
impl<'a> Job<'a> {
    /// A job that can be stopped, and reports nothing.
    pub fn new(progress: &'a Progress, work: usize) -> Self {
        Self { progress, work, name: None }
    }

    /// Also reports, as a task of this name.
    #[must_use]
    pub fn named(self, name: &'a str) -> Self {
        Self { name: Some(name), ..self }
    }

    /// `part(0)` to `part(count − 1)`.
    pub fn map<T: Send>(
        self,
        count: usize,
        part: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        self.map_with(count, || (), |(), index| part(index))
    }

    /// [`map`](Self::map) for parts that may fail. The error is that of the first part to fail in
    /// their order, and later parts may not run.
    pub fn try_map<T: Send, E: From<Cancelled> + Send>(
        self,
        count: usize,
        part: impl Fn(usize) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let first_failure = AtomicUsize::new(usize::MAX);
        let results = self.map(count, |index| {
            if index > first_failure.load(Ordering::Relaxed) {
                return None;
            }
            Some(part(index).inspect_err(|_| {
                first_failure.fetch_min(index, Ordering::Relaxed);
            }))
        })?;
        results.into_iter().flatten().collect()
    }

    /// [`map`](Self::map) with buffers that a thread keeps from part to part.
    pub fn map_with<S, T: Send>(
        self,
        count: usize,
        scratch: impl Fn() -> S + Sync,
        part: impl Fn(&mut S, usize) -> T + Sync,
    ) -> Result<Vec<T>, Cancelled> {
        let task = self.start(count);
        let run = |scratch: &mut S, index| self.step(&task, 1, || part(scratch, index));
        if count > 1 && is_large(self.work) {
            return (0..count).into_par_iter().map_init(&scratch, run).collect();
        }
        let mut scratch = scratch();
        (0..count).map(|index| run(&mut scratch, index)).collect()
    }

    /// Has `part` write each `chunk` values of `out`, given the chunk's index. Progress counts
    /// the values.
    pub fn fill<S, T: Send>(
        self,
        out: &mut [T],
        chunk: usize,
        scratch: impl Fn() -> S + Sync,
        part: impl Fn(&mut S, usize, &mut [T]) + Sync,
    ) -> Result<(), Cancelled> {
        let task = self.start(out.len());
        let chunk = chunk.max(1);
        let run = |scratch: &mut S, (index, out): (usize, &mut [T])| {
            self.step(&task, out.len(), || part(scratch, index, out))
        };
        if out.len() > chunk && is_large(self.work) {
            return out.par_chunks_mut(chunk).enumerate().try_for_each_init(&scratch, run);
        }
        let mut scratch = scratch();
        out.chunks_mut(chunk).enumerate().try_for_each(|chunk| run(&mut scratch, chunk))
    }

    /// Like [`map_with`](Self::map_with), but hands each result to `consume` as soon as the
    /// earlier ones have been, so that only a few are alive at a time.
    pub fn stream<S, T: Send>(
        self,
        count: usize,
        scratch: impl Fn() -> S + Sync,
        part: impl Fn(&mut S, usize) -> T + Sync,
        consume: impl FnMut(T) + Send,
    ) -> Result<(), Cancelled> {
        let task = self.start(count);
        let begun = AtomicUsize::new(0);
        let queue = Mutex::new((0, BTreeMap::new(), consume));
        let worker = |_| {
            let mut scratch = scratch();
            while let index = begun.fetch_add(1, Ordering::Relaxed)
                && index < count
            {
                let result = self.step(&task, 1, || part(&mut scratch, index))?;
                let (next, waiting, consume) =
                    &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
                waiting.insert(index, result);
                while let Some(result) = waiting.remove(next) {
                    consume(result);
                    *next += 1;
                }
            }
            Ok(())
        };
        map(threads(self.work).min(count), self.work, worker).into_iter().collect()
    }

    /// [`blocks::reduce`](crate::blocks::reduce), which uses threads whenever there are two
    /// blocks. Progress counts the indices.
    pub fn reduce<T: Send>(
        self,
        len: usize,
        block: usize,
        part: impl Fn(Range<usize>) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T, Cancelled> {
        let task = self.start(len);
        crate::blocks::reduce(
            len,
            block,
            |range| self.step(&task, range.len(), || part(range)),
            |left, right| Ok(merge(left?, right?)),
        )
    }

    fn start(self, steps: usize) -> Option<Task<'a>> {
        self.name.map(|name| self.progress.start(name, steps as u64))
    }

    #[inline]
    fn step<T>(
        self,
        task: &Option<Task>,
        steps: usize,
        part: impl FnOnce() -> T,
    ) -> Result<T, Cancelled> {
        self.progress.check()?;
        let result = part();
        if let Some(task) = task {
            task.advance(steps as u64);
        }
        Ok(result)
    }
}
