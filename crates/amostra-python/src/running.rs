//! Runs a job without the GIL, while the calling thread looks out for Ctrl-C and shows progress.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use amostra::Progress;
use amostra::command::watch;
use pyo3::prelude::*;

use crate::errors;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);
/// A job that ends sooner shows nothing.
const PATIENCE: Duration = Duration::from_millis(500);

/// What a job and its caller tell each other.
#[derive(Default)]
pub struct Watch {
    job: Arc<watch::Watch>,
    /// The exception that stopped it: Ctrl-C, or one from the user's own function.
    exception: Mutex<Option<PyErr>>,
}

impl Watch {
    pub fn new() -> Arc<Self> {
        Arc::default()
    }

    pub fn progress(&self) -> Progress {
        self.job.progress()
    }

    /// Stops the job, whose caller then gets the first such exception.
    pub fn stop(&self, exception: PyErr) {
        lock(&self.exception).get_or_insert(exception);
        self.job.stop();
    }

    pub fn is_stopped(&self) -> bool {
        self.job.is_stopped()
    }

    pub fn run<T: Send>(
        &self,
        py: Python,
        job: impl FnOnce() -> amostra::Result<T> + Send,
    ) -> PyResult<T> {
        // The caller holds the GIL, as does any thread that forks.
        let pool = watch::pool().map_err(|error| errors::raised(py, &error))?;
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
        let mut bar = None;
        let outcome = loop {
            match watch::receive(receiver, BETWEEN_LOOKS) {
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
        let Some(task) = self.job.task() else { return Ok(()) };
        let bar = match bar {
            Some(bar) => bar,
            None => bar.insert(py.import("amostra._progress")?.call_method0("Bar")?.unbind()),
        };
        bar.call_method1(py, "show", task).map(drop)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
