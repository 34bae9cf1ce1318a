//! Kernels that the compiler turns into vector instructions.
//!
//! Sums run in a fixed number of lanes and nothing fuses a multiplication with an addition, so
//! every instruction set gives the same bits.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

const LANES: usize = 16;

/// Compiles a function once per instruction set, and picks the best at run time.
/// Its callees join in only where they are inlined. The calling crate needs `multiversion`.
#[macro_export]
macro_rules! vectorised {
    ($($function:item)*) => {$(
        #[::multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    )*};
}

/// Σ term(aᵢ, bᵢ) over the length of the shorter slice, for use inside a
/// [`vectorised!`](crate::vectorised) function.
#[inline(always)]
pub fn sum_of(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let len = a.len().min(b.len());
    let (a_chunks, a_rest) = a[..len].as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..len].as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    lanes.iter().sum::<f64>() + rest
}

/// Adds factor·values to `out`.
#[inline(always)]
pub fn add_scaled(factor: f64, values: &[f64], out: &mut [f64]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out += factor * value);
}

vectorised! {
    /// The sum of the values.
    pub fn sum(values: &[f64]) -> f64 {
        sum_of(values, values, |value, _| value)
    }

    /// Σ aᵢbᵢ over the length of the shorter slice.
    pub fn dot(a: &[f64], b: &[f64]) -> f64 {
        sum_of(a, b, |a, b| a * b)
    }

    /// The mean, taken around the first value so that constant data gives that value exactly.
    /// NaN if there are no values.
    pub fn mean(values: &[f64]) -> f64 {
        let first = values.first().copied().unwrap_or(f64::NAN);
        first + sum_of(values, values, |value, _| value - first) / values.len() as f64
    }

    /// The sample variance, with divisor n − 1. NaN for fewer than two values.
    pub fn variance(values: &[f64]) -> f64 {
        let centre = mean(values);
        let squares = sum_of(values, values, |value, _| (value - centre) * (value - centre));
        squares / values.len().saturating_sub(1) as f64
    }
}

/// ln 2 in two parts; the first has trailing zeros, so that its small multiples are exact.
const LN_2_HIGH: f64 = f64::from_bits(0x3fe6_2e42_fee0_0000);
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding 1.5 · 2⁵² rounds to a whole number and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// eˣ without branches, so that a loop over it vectorises. Within 1e-15 of the true value,
/// relatively; 0 below −708 and infinite above 709.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const SERIES: [f64; 13] = {
        let mut terms = [1.0; 13];
        let mut k = 1;
        while k < terms.len() {
            terms[k] = terms[k - 1] / k as f64;
            k += 1;
        }
        terms
    };
    let rounded = x * LOG2_E + ROUNDER;
    let twos = rounded - ROUNDER;
    let r = (x - twos * LN_2_HIGH) - twos * LN_2_LOW;
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    let value = polynomial(&SERIES, r) * power;
    let value = if x < -708.0 { 0.0 } else { value };
    if x > 709.0 { f64::INFINITY } else { value }
}

/// ln x without branches, for finite `x ≥ f64::MIN_POSITIVE` only. Within 1e-15, relatively.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const SERIES: [f64; 10] = {
        let mut terms = [0.0; 10];
        let mut k = 0;
        while k < terms.len() {
            terms[k] = 2.0 / (2 * k + 1) as f64;
            k += 1;
        }
        terms
    };
    // x = m · 2ᵏ with m between √½ and √2, and ln m = 2 atanh((m − 1)/(m + 1)).
    let twos = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64 >> 52) as u64;
    let m = f64::from_bits(x.to_bits().wrapping_sub(twos << 52));
    let twos = f64::from_bits(ROUNDER.to_bits().wrapping_add(twos)) - ROUNDER;
    let s = (m - 1.0) / (m + 1.0);
    twos * LN_2_HIGH + (s * polynomial(&SERIES, s * s) + twos * LN_2_LOW)
}

/// Σ cₖxᵏ by Horner's rule in x⁴ on four interleaved series, which a processor works on at once.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: &[f64; N], x: f64) -> f64 {
    let square = x * x;
    let fourth = square * square;
    let mut parts = [0.0; 4];
    for k in (1..N).rev() {
        let part = &mut parts[(k - 1) % 4];
        *part = if k + 4 >= N { coefficients[k] } else { *part * fourth + coefficients[k] };
    }
    coefficients[0] + x * ((parts[0] + x * parts[1]) + square * (parts[2] + x * parts[3]))
}
