//! Checks of cancellation and `serde`, which the tests of the method crates include by path.

use std::fmt::Debug;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use stat_types::{Observer, Progress};

/// Cancels once it has been asked so many times.
struct StopAfter(usize, Arc<AtomicUsize>);

impl Observer for StopAfter {
    fn is_cancelled(&self) -> bool {
        self.1.fetch_add(1, Ordering::Relaxed) >= self.0
    }
}

/// Checks that `job` asks at least `least` times whether to stop, and that told to at any of those
/// moments it ends as cancelled, and not with a result or another error.
#[track_caller]
pub fn assert_cancels<T, E: Debug>(least: usize, job: impl Fn(Progress) -> Result<T, E>) {
    let asked = Arc::new(AtomicUsize::new(0));
    job(Progress::to(StopAfter(usize::MAX, Arc::clone(&asked)))).unwrap();
    let asked = asked.load(Ordering::Relaxed);
    assert!(asked >= least, "asked only {asked} times");
    for moment in (0..asked).step_by(asked.div_ceil(12)).chain([asked - 1]) {
        let error = job(Progress::to(StopAfter(moment, Arc::default()))).err();
        assert_eq!(format!("{error:?}"), "Some(Cancelled(Cancelled))", "at {moment} of {asked}");
    }
}

/// Checks that `value` comes back from JSON as it was, and not at all after any one of `damages`:
/// a JSON pointer, and what to put there.
#[track_caller]
pub fn assert_stored<T: Serialize + DeserializeOwned + Debug>(
    value: &T,
    damages: &[(&str, Value)],
) {
    let text = serde_json::to_string(value).unwrap();
    assert_eq!(format!("{:?}", serde_json::from_str::<T>(&text).unwrap()), format!("{value:?}"));
    for (pointer, damage) in damages {
        let mut damaged: Value = serde_json::from_str(&text).unwrap();
        *damaged.pointer_mut(pointer).unwrap() = damage.clone();
        let error = serde_json::from_value::<T>(damaged).err().map(|error| error.to_string());
        assert!(error.as_ref().is_some_and(|e| e.contains("no valid")), "{pointer}: {error:?}");
    }
}
