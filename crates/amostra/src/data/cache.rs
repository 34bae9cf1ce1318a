//! Values that are made once and then shared between tables and threads.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};
use std::time::Duration;

use stat_types::Progress;

use crate::Result;

/// Lets one thread at a time make what all of them need.
#[derive(Default)]
pub(super) struct Turns(Mutex<()>);

impl Turns {
    /// Waits for this thread's turn, which ends when the result is dropped.
    ///
    /// Rayon's workers neither wait nor make others wait, and may so repeat some work: the thread
    /// whose turn it is may need them, and a worker may steal a job that asks for its own turn.
    pub fn wait(&self, progress: &Progress) -> Result<Option<MutexGuard<'_, ()>>> {
        if rayon::current_thread_index().is_some() {
            return Ok(None);
        }
        // Polling lets a question stop while another one reads a large file.
        loop {
            progress.check()?;
            match self.0.try_lock() {
                Ok(turn) => return Ok(Some(turn)),
                Err(TryLockError::Poisoned(turn)) => return Ok(Some(turn.into_inner())),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        }
    }
}

/// A value, with the remarks that came up while it was made.
pub(super) struct Noted<T> {
    pub value: T,
    pub notes: Vec<String>,
}

/// A value that is made when it is first needed. A failure leaves nothing behind.
pub(super) struct Cached<T> {
    made: OnceLock<Noted<T>>,
    turns: Turns,
}

impl<T> Default for Cached<T> {
    fn default() -> Self {
        Self { made: OnceLock::new(), turns: Turns::default() }
    }
}

impl<T> Cached<T> {
    pub fn get(&self) -> Option<&Noted<T>> {
        self.made.get()
    }

    pub fn get_or_make(
        &self,
        progress: &Progress,
        make: impl FnOnce() -> Result<Noted<T>>,
    ) -> Result<&Noted<T>> {
        if let Some(made) = self.get() {
            return Ok(made);
        }
        let _turn = self.turns.wait(progress)?;
        if let Some(made) = self.get() {
            return Ok(made);
        }
        let made = make()?;
        Ok(self.made.get_or_init(|| made))
    }
}

/// What the locks guard is valid after every single change, so a panic elsewhere cannot spoil it.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
