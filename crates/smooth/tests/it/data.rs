//! Fixtures, R's values and simulated samples.

use proptest::prelude::ProptestConfig;
use rand::RngExt;
use rand_distr::StandardNormal;
use stat_math::random::stream;

pub fn column(file: &str, name: &str) -> Vec<f64> {
    let path = format!("{}/../../fixtures/{file}.csv", env!("CARGO_MANIFEST_DIR"));
    let mut reader = csv::Reader::from_path(path).unwrap();
    let index = reader.headers().unwrap().iter().position(|header| header == name).unwrap();
    reader.records().map(|record| record.unwrap()[index].parse().unwrap()).collect()
}

/// The lines of `reference/values.csv` as (file, column, quantity, value); NaN where R has NA.
pub fn references() -> impl Iterator<Item = (&'static str, &'static str, &'static str, f64)> {
    include_str!("../reference/values.csv").lines().skip(1).map(|line| {
        let fields: Vec<&str> = line.split(',').collect();
        (fields[0], fields[1], fields[2], fields[3].parse().unwrap_or(f64::NAN))
    })
}

pub fn reference(quantity: &str) -> f64 {
    references().find(|row| row.2 == quantity).unwrap().3
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, tolerance: f64, what: impl std::fmt::Debug) {
    let error = (found - expected).abs();
    assert!(error <= tolerance * expected.abs(), "{what:?}: {found}, expected {expected}");
}

pub fn normal(n: usize, seed: u64) -> Vec<f64> {
    let mut rng = stream(seed.into(), 0);
    (0..n).map(|_| rng.sample(StandardNormal)).collect()
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    Bimodal,
    Outlier,
    LongTail,
    Rounded,
    ManyZeros,
    FarClusters,
}

impl Shape {
    pub const ALL: [Self; 6] = [
        Self::Bimodal,
        Self::Outlier,
        Self::LongTail,
        Self::Rounded,
        Self::ManyZeros,
        Self::FarClusters,
    ];

    pub fn sample(self, n: usize, seed: u64) -> Vec<f64> {
        let value = |(row, z): (usize, f64)| match self {
            Self::Bimodal if row % 3 == 0 => 0.5 * z - 3.0,
            Self::Outlier if row == 7 => 1e7,
            Self::LongTail => (1.5 * z).exp(),
            Self::Rounded => (z * 5.0).round() / 5.0,
            Self::ManyZeros => z.max(0.0),
            Self::FarClusters if row % 5 == 0 => z + 1e4,
            _ => z,
        };
        normal(n, seed).into_iter().enumerate().map(value).collect()
    }
}

pub fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}
