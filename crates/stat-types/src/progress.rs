use std::fmt;
use std::sync::Arc;

/// Something that shows how far a long task has come, such as a progress bar.
pub trait Observer: Send + Sync {
    /// A task of `total` steps begins.
    fn start(&self, task: &str, total: u64);
    /// `steps` more are done. Called from any thread.
    fn advance(&self, steps: u64);
    /// The task that began last has ended.
    fn finish(&self);
}

/// The hook through which long computations report. The default reports nowhere.
#[derive(Clone, Default)]
pub struct Progress(Option<Arc<dyn Observer>>);

impl Progress {
    /// A hook that reports to `observer`.
    pub fn to(observer: impl Observer + 'static) -> Self {
        Self(Some(Arc::new(observer)))
    }

    /// Begins a task of `total` steps, which ends when the result is dropped.
    pub fn start(&self, task: &str, total: u64) -> Task<'_> {
        let observer = self.0.as_deref();
        if let Some(observer) = observer {
            observer.start(task, total);
        }
        Task(observer)
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").field("observed", &self.0.is_some()).finish()
    }
}

/// A task under way; see [`Progress::start`].
pub struct Task<'a>(Option<&'a dyn Observer>);

impl Task<'_> {
    /// Reports `steps` more as done.
    pub fn advance(&self, steps: u64) {
        if let Some(observer) = self.0 {
            observer.advance(steps);
        }
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        if let Some(observer) = self.0 {
            observer.finish();
        }
    }
}
