use std::fmt;
use std::sync::Arc;

/// Something that follows long tasks, such as a progress bar, and may ask them to stop.
/// Every method does nothing by default.
pub trait Observer: Send + Sync {
    /// A task of `total` steps begins.
    fn start(&self, _task: &str, _total: u64) {}

    /// `steps` more are done. Called from any thread.
    fn advance(&self, _steps: u64) {}

    /// The task that began last has ended.
    fn finish(&self) {}

    /// Whether the work should stop. It is asked often and from any thread, so it should be as
    /// cheap as reading a flag. Once true, it must stay true until the work has returned.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// The work stopped because its [`Observer`] asked it to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the work was cancelled")]
pub struct Cancelled;

/// The hook through which long computations report and learn that they should stop. The default
/// reports nowhere and never stops them.
///
/// ```
/// use std::time::Instant;
/// use stat_types::{Cancelled, Observer, Progress};
///
/// struct Deadline(Instant);
///
/// impl Observer for Deadline {
///     fn is_cancelled(&self) -> bool {
///         Instant::now() >= self.0
///     }
/// }
///
/// assert_eq!(Progress::to(Deadline(Instant::now())).check(), Err(Cancelled));
/// ```
#[derive(Clone, Default)]
pub struct Progress {
    observer: Option<Arc<dyn Observer>>,
    is_silent: bool,
}

impl Progress {
    /// The default, as a reference that lives for ever.
    pub const NONE: &'static Self = &Self { observer: None, is_silent: false };

    /// A hook that reports to `observer`.
    pub fn to(observer: impl Observer + 'static) -> Self {
        Self { observer: Some(Arc::new(observer)), is_silent: false }
    }

    /// Runs work that could be cancelled under a hook that never cancels it.
    pub fn unobserved<T>(work: impl FnOnce(&Self) -> Result<T, Cancelled>) -> T {
        work(Self::NONE).expect("only an observer cancels")
    }

    /// A hook that stops when this one does but reports nothing, for the parts of a task that
    /// reports as a whole.
    #[must_use]
    pub fn silent(&self) -> Self {
        Self { observer: self.observer.clone(), is_silent: true }
    }

    /// Asks whether the work may go on.
    ///
    /// # Errors
    /// [`Cancelled`] if it should stop.
    #[inline]
    pub fn check(&self) -> Result<(), Cancelled> {
        match &self.observer {
            Some(observer) if observer.is_cancelled() => Err(Cancelled),
            _ => Ok(()),
        }
    }

    /// Begins a task of `total` steps, which ends when the result is dropped.
    pub fn start(&self, task: &str, total: u64) -> Task<'_> {
        let observer = self.observer.as_deref().filter(|_| !self.is_silent);
        if let Some(observer) = observer {
            observer.start(task, total);
        }
        Task(observer)
    }
}

impl fmt::Debug for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Progress").field("observed", &self.observer.is_some()).finish()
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
