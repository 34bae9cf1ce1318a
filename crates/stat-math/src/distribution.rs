//! Tail probabilities and quantiles. Degrees of freedom may be fractional or infinite.

use std::f64::consts::{SQRT_2, TAU};

use crate::special::{beta_tails, ln_beta_kernel};

/// Past this, t is normal and F is χ² to more digits than the beta function keeps.
const AS_INFINITE_DF: f64 = 1e10;

/// The standard normal density.
pub fn normal_pdf(z: f64) -> f64 {
    (-0.5 * z * z).exp() / TAU.sqrt()
}

/// P(Z ≤ z) for a standard normal Z; R's `pnorm`.
pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / SQRT_2)
}

/// The standard normal quantile; R's `qnorm`.
pub fn normal_quantile(p: f64) -> f64 {
    if !(0.0..=1.0).contains(&p) {
        return f64::NAN;
    }
    -SQRT_2 * statrs::function::erf::erfc_inv(2.0 * p)
}

/// P(T ≤ t) for Student's t; R's `pt`.
pub fn t_cdf(t: f64, df: f64) -> f64 {
    let tail = 0.5 * t_two_sided(t, df);
    if t > 0.0 { 1.0 - tail } else { tail }
}

/// P(|T| ≥ |t|), the two-sided p-value of a t statistic.
pub fn t_two_sided(t: f64, df: f64) -> f64 {
    if df > AS_INFINITE_DF { 2.0 * normal_cdf(-t.abs()) } else { f_upper(t * t, 1.0, df) }
}

/// The quantile of Student's t; R's `qt`.
pub fn t_quantile(p: f64, df: f64) -> f64 {
    let z = normal_quantile(p);
    if df.is_nan() || df <= 0.0 {
        return f64::NAN;
    }
    if !z.is_finite() || z == 0.0 {
        return z;
    }
    if df >= 250.0 * (z * z).max(4.0) {
        return cornish_fisher(z, df);
    }
    // df / (df + T²) is Beta(df/2, 1/2).
    let start = (df / cornish_fisher(z, df.max(1.0)).powi(2)).ln();
    let (x, y) = beta_point(2.0 * p.min(1.0 - p), df / 2.0, 0.5, start);
    (df * y / x).sqrt().copysign(z)
}

/// The t quantile as a series in 1/df around the normal quantile `z`.
fn cornish_fisher(z: f64, df: f64) -> f64 {
    let s = z * z;
    let terms = [
        1.0,
        (s + 1.0) / 4.0,
        ((5.0 * s + 16.0) * s + 3.0) / 96.0,
        (((3.0 * s + 19.0) * s + 17.0) * s - 15.0) / 384.0,
        ((((79.0 * s + 776.0) * s + 1482.0) * s - 1920.0) * s - 945.0) / 92160.0,
    ];
    z * terms.iter().rev().fold(0.0, |sum, term| sum / df + term)
}

/// P(X > x) for a χ² variable; R's `pchisq(lower.tail = FALSE)`.
pub fn chi_squared_upper(x: f64, df: f64) -> f64 {
    if x <= 0.0 {
        return 1.0;
    }
    if x == f64::INFINITY {
        return 0.0;
    }
    statrs::function::gamma::checked_gamma_ur(df / 2.0, x / 2.0).unwrap_or(f64::NAN)
}

/// P(F > f); R's `pf(lower.tail = FALSE)`.
pub fn f_upper(f: f64, numerator_df: f64, denominator_df: f64) -> f64 {
    if denominator_df > AS_INFINITE_DF {
        return chi_squared_upper(f * numerator_df, numerator_df);
    }
    let odds = if f < 0.0 { 0.0 } else { f * numerator_df / denominator_df };
    let (x, y) = (1.0 / (1.0 + 1.0 / odds), 1.0 / (1.0 + odds));
    beta_tails(x, y, numerator_df / 2.0, denominator_df / 2.0).1
}

/// P(X ≤ x) for a beta variable; R's `pbeta`.
pub fn beta_cdf(x: f64, a: f64, b: f64) -> f64 {
    beta_tails(x, 1.0 - x, a, b).0
}

/// The quantile of a beta variable; R's `qbeta`.
pub fn beta_quantile(p: f64, a: f64, b: f64) -> f64 {
    if !((0.0..=1.0).contains(&p) && a > 0.0 && b > 0.0) {
        f64::NAN
    } else if p == 0.0 || p == 1.0 {
        p
    } else {
        // The logit is roughly normal. A start far out in a tail might underflow.
        let spread = (a.max(1.0).recip() + b.max(1.0).recip()).sqrt();
        beta_point(p, a, b, (a / b).ln() + normal_quantile(p).clamp(-3.0, 3.0) * spread).0
    }
}

/// The beta quantile x together with 1 − x, from a guess at its logit.
///
/// logit(X) has a log-concave density, so Newton's method on the log of its distribution function
/// converges from any start.
fn beta_point(p: f64, a: f64, b: f64, mut logit: f64) -> (f64, f64) {
    if p > 0.5 {
        let (y, x) = beta_point(1.0 - p, b, a, -logit);
        return (x, y);
    }
    let point = |logit: f64| (1.0 / (1.0 + (-logit).exp()), 1.0 / (1.0 + logit.exp()));
    let mut step = 0.0;
    for _ in 0..200 {
        let (x, y) = point(logit);
        let below = beta_tails(x, y, a, b).0;
        if below == 0.0 {
            // The step went so far that the tail underflowed.
            step /= 2.0;
            logit -= step;
            continue;
        }
        step = (p / below).ln() * (below.ln() - ln_beta_kernel(x, y, a, b)).exp();
        logit += step;
        // The error left is about the square of the step, in standard deviations of the logit.
        if step.is_nan() || step * step * a.min(b).max(1.0) < 1e-15 {
            break;
        }
    }
    point(logit)
}
