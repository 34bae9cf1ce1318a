//! Jobs that run beside their caller, for interfaces whose own thread must stay free to see Ctrl-C.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Observer, Progress, Result};

/// A wait that ends within this time is not worth the cost of putting the thread to sleep.
const SPIN: Duration = Duration::from_micros(200);
/// That of a main thread, on which the command runs the same jobs.
const STACK_BYTES: usize = 8 << 20;

/// What a job and its caller tell each other: how far it has come, and whether it must stop.
#[derive(Debug, Default)]
pub struct Watch {
    task: Mutex<String>,
    running: AtomicU64,
    done: AtomicU64,
    total: AtomicU64,
    is_stopped: AtomicBool,
}

impl Watch {
    /// The hook to give the job.
    pub fn progress(self: &Arc<Self>) -> Progress {
        Progress::to(Hook(Arc::clone(self)))
    }

    /// Asks the job to stop.
    pub fn stop(&self) {
        self.is_stopped.store(true, Relaxed);
    }

    /// Whether it was asked to.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    /// The task under way, if any, with its steps done and in all. Tasks that overlap count as one.
    pub fn task(&self) -> Option<(String, u64, u64)> {
        (self.running.load(Relaxed) > 0)
            .then(|| (lock(&self.task).clone(), self.done.load(Relaxed), self.total.load(Relaxed)))
    }
}

struct Hook(Arc<Watch>);

impl Observer for Hook {
    fn start(&self, task: &str, total: u64) {
        let watch = &self.0;
        if watch.running.fetch_add(1, Relaxed) == 0 {
            task.clone_into(&mut lock(&watch.task));
            watch.done.store(0, Relaxed);
            watch.total.store(0, Relaxed);
        }
        watch.total.fetch_add(total, Relaxed);
    }

    fn advance(&self, steps: u64) {
        self.0.done.fetch_add(steps, Relaxed);
    }

    fn finish(&self) {
        self.0.running.fetch_sub(1, Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.0.is_stopped()
    }
}

/// This process's threads. A forked child has none of its parent's, so it starts its own. Call it
/// only where no other thread can fork, or a child could inherit its lock held.
///
/// # Errors
/// If threads cannot be started.
pub fn pool() -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut known = lock(&POOL);
    if let Some((_, pool)) = known.filter(|(process, _)| *process == std::process::id()) {
        return Ok(pool);
    }
    Ok(known.insert((std::process::id(), Box::leak(Box::new(pool_of(0)?)))).1)
}

/// A new pool of so many threads, or with 0 of one for each core.
///
/// # Errors
/// If threads cannot be started.
pub fn pool_of(threads: usize) -> Result<ThreadPool> {
    let pool = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|error| Error::data(format!("cannot start threads: {error}")))
}

/// Waits for a message that is likely to come at once.
///
/// # Errors
/// If none comes within `patience`, or the sender is gone.
pub fn receive<T>(receiver: &Receiver<T>, patience: Duration) -> Result<T, RecvTimeoutError> {
    let began = Instant::now();
    while began.elapsed() < SPIN {
        if let Ok(message) = receiver.try_recv() {
            return Ok(message);
        }
        std::thread::yield_now();
    }
    receiver.recv_timeout(patience)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
