//! A check of cancellation that the tests of several crates share.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use stat_types::{Cancelled, Observer, Progress};

/// Cancels once it has been asked so many times, and counts the questions.
struct StopAt(usize, Arc<AtomicUsize>);

impl Observer for StopAt {
    fn is_cancelled(&self) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed) >= self.0
    }
}

/// Wherever the work is cancelled, it says so, and gives no partial result.
pub fn assert_stops<E: From<Cancelled> + Debug>(
    what: &str,
    work: impl Fn(Progress) -> Result<(), E>,
) {
    let asked = Arc::new(AtomicUsize::new(0));
    work(Progress::to(StopAt(usize::MAX, asked.clone()))).unwrap();
    let asked = asked.load(Ordering::Relaxed);
    assert!(asked > 0, "{what} never asks");
    for at in (0..asked).step_by(asked.div_ceil(20)).chain([asked - 1]) {
        let result = work(Progress::to(StopAt(at, Arc::default())));
        let expected: Result<(), E> = Err(Cancelled.into());
        assert_eq!(format!("{result:?}"), format!("{expected:?}"), "{what} at {at} of {asked}");
    }
}
