//! Eight numbers side by side, for code that names its vector instructions.
//!
//! Sums over lanes follow a fixed tree, so every instruction set gives the same bits.

use fearless_simd::{f64x8, prelude::*};

/// The values from `start` on, with zeros past their end.
#[inline(always)]
pub fn load<S: Simd>(simd: S, values: &[f64], start: usize) -> f64x8<S> {
    match values.get(start..start + 8) {
        Some(eight) => f64x8::from_slice(simd, eight),
        None => f64x8::from_fn(simd, |lane| values.get(start + lane).copied().unwrap_or(0.0)),
    }
}

/// 0 to 7.
#[inline(always)]
pub fn numbers<S: Simd>(simd: S) -> f64x8<S> {
    f64x8::from_fn(simd, |lane| lane as f64)
}

/// The sum of each vector's lanes.
#[inline(always)]
pub fn sums<S: Simd>([a, b, c, d, e, f, g, h]: [f64x8<S>; 8]) -> [f64; 8] {
    paired(paired(paired(a, b), paired(c, d)), paired(paired(e, f), paired(g, h))).into()
}

/// The sums of neighbouring lanes: those of `a`, then those of `b`.
#[inline(always)]
fn paired<S: Simd>(a: f64x8<S>, b: f64x8<S>) -> f64x8<S> {
    a.unzip_low(b) + a.unzip_high(b)
}
