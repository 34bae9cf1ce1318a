//! A job keeps its order, reports every step, and stops when asked.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use stat_math::parallel::Job;
use stat_types::{Cancelled, Observer, Progress};

const PARTS: usize = 1_000;

struct StopAfter {
    limit: u64,
    done: Arc<AtomicU64>,
}

impl Observer for StopAfter {
    fn advance(&self, steps: u64) {
        self.done.fetch_add(steps, Ordering::Relaxed);
    }

    fn is_cancelled(&self) -> bool {
        self.done.load(Ordering::Relaxed) >= self.limit
    }
}

/// A way to run a job that lists the indices below `PARTS`.
type Way = fn(Job) -> Result<Vec<usize>, Cancelled>;

const WAYS: [Way; 5] = [
    |job| job.map(PARTS, |index| index),
    |job| job.try_map(PARTS, Ok),
    |job| job.reduce(PARTS, 1, Vec::from_iter, |left, right| [left, right].concat()),
    |job| {
        let mut out = vec![0; PARTS];
        job.fill(&mut out, 1, || (), |(), index, out| out[0] = index).map(|()| out)
    },
    |job| {
        let mut out = Vec::new();
        job.stream(PARTS, || (), |(), index| index, |index| out.push(index)).map(|()| out)
    },
];

#[test]
fn a_job_runs_in_order_until_it_is_stopped() {
    for way in WAYS {
        for work in [0, usize::MAX] {
            let run = |limit| {
                let done = Arc::new(AtomicU64::new(0));
                let progress = Progress::to(StopAfter { limit, done: done.clone() });
                let result = way(Job::new(&progress, work).named("Counting"));
                (result, done.load(Ordering::Relaxed) as usize)
            };
            assert_eq!(run(u64::MAX), (Ok((0..PARTS).collect()), PARTS));
            let (result, done) = run(10);
            assert_eq!(result, Err(Cancelled));
            assert!(done <= 10 + rayon::current_num_threads(), "{done}");
        }
    }
}

#[test]
fn the_first_failure_in_order_is_the_error() {
    #[derive(Debug, PartialEq)]
    struct Failed(Option<usize>);

    impl From<Cancelled> for Failed {
        fn from(_: Cancelled) -> Self {
            Self(None)
        }
    }

    let part = |index| if index % 251 == 250 { Err(Failed(Some(index))) } else { Ok(index) };
    assert_eq!(Job::new(Progress::NONE, usize::MAX).try_map(PARTS, part), Err(Failed(Some(250))));
}
