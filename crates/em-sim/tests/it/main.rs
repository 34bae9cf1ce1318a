//! Tests of the public API. Values marked R come from `tests/reference/fits.R`, under R 4.5.3.

#[path = "../../../stat-types/tests/support/contracts.rs"]
mod contracts;
mod driver;
mod embedding;
mod latent;
mod mixture;
mod study;

use em_sim::Step;

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance * expected.abs(), "{found} is not {expected}");
}

#[track_caller]
fn assert_never_falls(trace: &[Step]) {
    for pair in trace.windows(2) {
        let (before, after) = (pair[0].log_likelihood, pair[1].log_likelihood);
        assert!(after >= before - 1e-11 * (1.0 + before.abs()), "{before} fell to {after}");
    }
}

fn on_threads<T: Send>(threads: usize, run: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
}

fn cases(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..<_>::default() }
}
