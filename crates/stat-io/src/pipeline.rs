//! Work that runs on every core and is collected in order, so no result depends on the threads.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use rayon::prelude::*;

use crate::error::Result;

/// Whether to go on after a step.
pub(crate) type Flow = Result<ControlFlow<()>>;
pub(crate) const GO_ON: Flow = Ok(ControlFlow::Continue(()));

/// Below this many cells, starting threads costs more than it saves.
const FEW_CELLS: usize = 50_000;
/// How many results a thread may be ahead of the slowest one.
const LEAD: usize = 16;

/// Maps `jobs` in order, on every core if they hold enough `cells` between them.
pub(crate) fn map_jobs<J: Send, T: Send>(
    jobs: Vec<J>,
    cells: usize,
    work: impl Fn(J) -> T + Sync + Send,
) -> Vec<T> {
    if cells < FEW_CELLS || jobs.len() < 2 {
        jobs.into_iter().map(work).collect()
    } else {
        jobs.into_par_iter().with_max_len(1).map(work).collect()
    }
}

/// Takes jobs from `next` one at a time, does `work` on them side by side, and hands the results
/// to `commit` in the order of the jobs. Each thread has its own scratch space `S`.
///
/// The threads are not rayon's because they wait on one another: a `commit` that used rayon could
/// steal a waiting loop and never return.
pub(crate) fn in_order<S: Default, J, T: Send>(
    threads: usize,
    next: impl FnMut(&mut S) -> Result<Option<J>> + Send,
    work: impl Fn(&mut S, J) -> Result<T> + Sync,
    commit: impl FnMut(T) -> Flow + Send,
) -> Flow {
    let feed = Mutex::new((next, Some(0_usize)));
    let commit = Mutex::new(commit);
    let shared = Shared { queue: Mutex::new(Queue::new()), moved: Condvar::new() };
    let run = || {
        let _guard = StopOnPanic(&shared);
        let mut scratch = S::default();
        loop {
            let (ticket, job) = {
                let (next, tickets) = &mut *lock(&feed);
                let Some(ticket) = tickets.take() else { return };
                let Some(job) = next(&mut scratch).transpose() else { return };
                *tickets = job.is_ok().then_some(ticket + 1);
                (ticket, job)
            };
            let result = job.and_then(|job| work(&mut scratch, job));
            let failed = result.is_err();
            let stopped =
                shared.deliver(ticket, result, threads * LEAD, |done| lock(&commit)(done));
            if failed || stopped {
                return;
            }
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others do its share.
            let _ = thread::Builder::new().spawn_scoped(scope, run);
        }
        run();
    });
    lock(&shared.queue).outcome.take().unwrap_or(GO_ON)
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Queue<T> {
    waiting: BTreeMap<usize, Result<T>>,
    turn: usize,
    outcome: Option<Flow>,
}

impl<T> Queue<T> {
    fn new() -> Self {
        Self { waiting: BTreeMap::new(), turn: 0, outcome: None }
    }

    fn take_due(&mut self) -> Option<Result<T>> {
        self.waiting.remove(&self.turn).filter(|_| self.outcome.is_none())
    }
}

struct Shared<T> {
    queue: Mutex<Queue<T>>,
    moved: Condvar,
}

impl<T> Shared<T> {
    /// Queues a result and commits all that are due. Returns whether the run has stopped.
    fn deliver(
        &self,
        ticket: usize,
        result: Result<T>,
        most_waiting: usize,
        commit: impl Fn(T) -> Flow,
    ) -> bool {
        let mut queue = lock(&self.queue);
        queue.waiting.insert(ticket, result);
        // The turn moves on only after a commit, so one thread commits at a time.
        while let Some(due) = queue.take_due() {
            drop(queue);
            let flow = due.and_then(&commit);
            queue = lock(&self.queue);
            queue.turn += 1;
            if !matches!(flow, Ok(ControlFlow::Continue(()))) {
                queue.outcome = Some(flow);
            }
            self.moved.notify_all();
        }
        let crowded =
            |queue: &mut Queue<T>| queue.outcome.is_none() && queue.waiting.len() > most_waiting;
        let queue = self.moved.wait_while(queue, crowded).unwrap_or_else(PoisonError::into_inner);
        queue.outcome.is_some()
    }
}

/// Releases the other threads when one panics.
struct StopOnPanic<'a, T>(&'a Shared<T>);

impl<T> Drop for StopOnPanic<'_, T> {
    fn drop(&mut self) {
        if thread::panicking() {
            lock(&self.0.queue).outcome = Some(Ok(ControlFlow::Break(())));
            self.0.moved.notify_all();
        }
    }
}
