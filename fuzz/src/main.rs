//! The entry for libFuzzer, which `fuzz/run` builds and starts.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use amostra_fuzz::{TARGETS, Target};

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = std::env::var("AMOSTRA_FUZZ").unwrap_or_default();
    let names: Vec<_> = TARGETS.iter().map(|target| target.name).collect();
    TARGETS
        .iter()
        .find(|target| target.name == name)
        .unwrap_or_else(|| panic!("choose among {names:?}"))
});

libfuzzer_sys::fuzz_target!(
    init: {
        // libFuzzer's hook aborts on every panic, even one of another crate's decoder that the
        // readers turn into an error. One that escapes still ends the run.
        drop(std::panic::take_hook());
        let corpus = PathBuf::from(std::env::var_os("AMOSTRA_CORPUS").expect("a folder"));
        for (number, seed) in TARGET.seeds().iter().enumerate() {
            std::fs::write(corpus.join(format!("seed-{number}")), seed).expect("a seed is written");
        }
    },
    |input: &[u8]| {
        (TARGET.run)(input);
    }
);
