//! Parallel work in a fixed order, on the calling thread alone when there is little of it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

/// Below this many values touched, starting threads costs more than it saves.
const PARALLEL_FROM: usize = 1 << 15;

/// The number of threads that share so much work.
pub(crate) fn count(work: usize) -> usize {
    if work < PARALLEL_FROM { 1 } else { rayon::current_num_threads() }
}

/// `task(0)` to `task(count − 1)`, where `work` is about the number of values that they touch.
pub(crate) fn map<T: Send>(count: usize, work: usize, task: impl Fn(usize) -> T + Sync) -> Vec<T> {
    if work < PARALLEL_FROM || count < 2 {
        (0..count).map(task).collect()
    } else {
        (0..count).into_par_iter().map(&task).collect()
    }
}

/// Runs `task` on each of `parts`, such as the chunks of a buffer.
pub(crate) fn for_each<T: Send>(parts: Vec<T>, work: usize, task: impl Fn(T) + Sync) {
    if work < PARALLEL_FROM || parts.len() < 2 {
        parts.into_iter().for_each(task);
    } else {
        parts.into_par_iter().for_each(&task);
    }
}

/// Like [`map`], but hands each result to `consume` as soon as the earlier ones have been, so that
/// only a few are alive at a time. Each thread keeps one `scratch`.
pub(crate) fn stream<S, T: Send>(
    count: usize,
    work: usize,
    scratch: impl Fn() -> S + Sync,
    task: impl Fn(&mut S, usize) -> T + Sync,
    consume: impl FnMut(T) + Send,
) {
    let begun = AtomicUsize::new(0);
    let queue = Mutex::new((0, BTreeMap::new(), consume));
    map(self::count(work).min(count), work, |_| {
        let mut scratch = scratch();
        while let index = begun.fetch_add(1, Ordering::Relaxed)
            && index < count
        {
            let result = task(&mut scratch, index);
            let (next, waiting, consume) =
                &mut *queue.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(next) {
                consume(result);
                *next += 1;
            }
        }
    });
}
