//! Generated populations whose parameters are known.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// A standard normal value.
pub fn normal(rng: &mut impl Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// A normal series with mean 0, variance 1 and correlation `phi` between neighbours.
pub fn autocorrelated(n: usize, phi: f64, rng: &mut impl Rng) -> Vec<f64> {
    let mut value = normal(rng);
    let next = |_| {
        value = phi * value + (1.0 - phi * phi).sqrt() * normal(rng);
        value
    };
    (0..n).map(next).collect()
}

/// Normal values with mean 0, variance 1 and correlation `icc` within clusters of the given
/// sizes, and the cluster of each.
pub fn clustered(sizes: &[usize], icc: f64, rng: &mut impl Rng) -> (Vec<f64>, Vec<u32>) {
    let mut rows = Vec::new();
    for (cluster, &size) in (0..).zip(sizes) {
        let shared = icc.sqrt() * normal(rng);
        rows.extend((0..size).map(|_| (shared + (1.0 - icc).sqrt() * normal(rng), cluster)));
    }
    rows.into_iter().unzip()
}

/// A lognormal income from a standard normal value: median 1,500, mean 1,500·exp(σ²/2).
pub fn skewed(z: f64, sigma: f64) -> f64 {
    1_500.0 * (sigma * z).exp()
}

/// An income as people report it: in hundreds, or from 1,000 up in five hundreds.
pub fn heaped(income: f64) -> f64 {
    let step = if income < 1_000.0 { 100.0 } else { 500.0 };
    (income / step).round() * step
}
