//! Runs a job without the GIL, while the calling thread looks out for Ctrl-C and shows progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use amostra::{Observer, Progress};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::errors;

/// A job that ends within this time is not worth the cost of putting the caller to sleep.
const SPIN: Duration = Duration::from_micros(200);
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// A job that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);
/// That of a main thread, on which the command runs the same jobs.
const STACK_BYTES: usize = 8 << 20;

/// What a job and its caller tell each other.
#[derive(Default)]
pub struct Watch {
    task: Mutex<String>,
    running: AtomicU64,
    done: AtomicU64,
    total: AtomicU64,
    is_stopped: AtomicBool,
    /// The exception that stopped it: Ctrl-C, or one from the user's own function.
    exception: Mutex<Option<PyErr>>,
}

impl Watch {
    pub fn new() -> Arc<Self> {
        Arc::default()
    }

    pub fn progress(self: &Arc<Self>) -> Progress {
        Progress::to(Hook(Arc::clone(self)))
    }

    /// Stops the job, whose caller then gets the first such exception.
    pub fn stop(&self, exception: PyErr) {
        lock(&self.exception).get_or_insert(exception);
        self.is_stopped.store(true, Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Relaxed)
    }

    pub fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce() -> amostra::Result<T> + Send,
    ) -> PyResult<T> {
        let pool = pool()?;
        let outcome = py.detach(|| {
            let (sender, receiver) = mpsc::sync_channel(1);
            pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(catch_unwind(AssertUnwindSafe(job)))));
                self.wait(&receiver)
            })
        });
        let exception = lock(&self.exception).take();
        match (exception, outcome) {
            (Some(exception), _) => Err(exception),
            (None, Some(Ok(result))) => result.map_err(|error| errors::raised(py, &error)),
            (None, _) => {
                Err(errors::exception(py, "Error", "amostra has a fault; please report it".into()))
            }
        }
    }

    fn wait<T>(&self, receiver: &Receiver<T>) -> Option<T> {
        let began = Instant::now();
        while began.elapsed() < SPIN {
            if let Ok(outcome) = receiver.try_recv() {
                return Some(outcome);
            }
            std::thread::yield_now();
        }
        let mut bar = None;
        let outcome = loop {
            match receiver.recv_timeout(BETWEEN_LOOKS) {
                Err(RecvTimeoutError::Timeout) => {}
                ended => break ended.ok(),
            }
            let look = |py: Python| {
                py.check_signals()?;
                if began.elapsed() > PATIENCE { self.show(py, &mut bar) } else { Ok(()) }
            };
            if let Err(exception) = Python::attach(look) {
                self.stop(exception);
            }
        };
        if let Some(bar) = bar
            && let Err(exception) = Python::attach(|py| bar.call_method0(py, "close"))
        {
            self.stop(exception);
        }
        outcome
    }

    fn show(&self, py: Python, bar: &mut Option<Py<PyAny>>) -> PyResult<()> {
        if self.running.load(Relaxed) == 0 {
            return Ok(());
        }
        let bar = match bar {
            Some(bar) => bar,
            None => bar.insert(py.import("amostra._progress")?.call_method0("Bar")?.unbind()),
        };
        let task = lock(&self.task).clone();
        bar.call_method1(py, "show", (task, self.done.load(Relaxed), self.total.load(Relaxed)))
            .map(drop)
    }
}

struct Hook(Arc<Watch>);

/// Tasks that overlap share one bar.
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

/// This process's threads. A forked child has none of its parent's, so it starts its own.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    // The caller holds the GIL, as does a thread that forks, so no child inherits this lock held.
    let mut known = lock(&POOL);
    if let Some((_, pool)) = known.filter(|(process, _)| *process == std::process::id()) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))?;
    Ok(known.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
