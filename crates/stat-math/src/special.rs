//! Gamma and beta functions.

use std::f64::consts::TAU;

/// The logarithm of the gamma function.
pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

/// The digamma function ψ, the derivative of [`ln_gamma`].
pub fn digamma(x: f64) -> f64 {
    statrs::function::gamma::digamma(x)
}

/// The trigamma function ψ′ for `x > 0`, by recurrence and its asymptotic series.
pub fn trigamma(mut x: f64) -> f64 {
    if x.is_nan() || x <= 0.0 {
        return f64::NAN;
    }
    let mut sum = 0.0;
    while x < 20.0 {
        sum += 1.0 / (x * x);
        x += 1.0;
    }
    let r = 1.0 / (x * x);
    let series =
        1.0 / 6.0 - r * (1.0 / 30.0 - r * (1.0 / 42.0 - r * (1.0 / 30.0 - r * 5.0 / 66.0)));
    sum + r / 2.0 + (1.0 + r * series) / x
}

/// The regularised incomplete beta function I_x(a, b) and its complement.
///
/// It takes `y = 1 − x` too, so that either tail keeps its digits. The `statrs` version stops its
/// continued fraction too soon for the degrees of freedom of a large sample.
pub(crate) fn beta_tails(x: f64, y: f64, a: f64, b: f64) -> (f64, f64) {
    if !(a > 0.0 && b > 0.0 && (a + b).is_finite()) || x.is_nan() {
        return (f64::NAN, f64::NAN);
    }
    if x <= 0.0 {
        return (0.0, 1.0);
    }
    if y <= 0.0 {
        return (1.0, 0.0);
    }
    let front = ln_beta_kernel(x, y, a, b).exp();
    // The fraction converges quickly only below the mean.
    if x * (a + b + 2.0) < a + 1.0 {
        let lower = front * beta_fraction(x, a, b) / a;
        (lower, 1.0 - lower)
    } else {
        let upper = front * beta_fraction(y, b, a) / b;
        (1.0 - upper, upper)
    }
}

/// ln(xᵃ yᵇ / B(a, b)), with the large terms of Stirling's formula cancelled on paper.
pub(crate) fn ln_beta_kernel(x: f64, y: f64, a: f64, b: f64) -> f64 {
    let excess = x * b - y * a;
    let power = |shape: f64, point: f64, excess: f64| {
        if excess.abs() < shape / 2.0 {
            shape * (excess / shape).ln_1p()
        } else {
            shape * (point * ((a + b) / shape)).ln()
        }
    };
    power(a, x, excess)
        + power(b, y, -excess)
        + 0.5 * (a * b / (TAU * (a + b))).ln()
        + stirling_remainder(a + b)
        - stirling_remainder(a)
        - stirling_remainder(b)
}

/// What Stirling's formula leaves out of ln Γ(x).
fn stirling_remainder(x: f64) -> f64 {
    if x < 20.0 {
        return ln_gamma(x) - ((x - 0.5) * x.ln() - x + 0.5 * TAU.ln());
    }
    let r = 1.0 / (x * x);
    (1.0 / 12.0 - r * (1.0 / 360.0 - r * (1.0 / 1260.0 - r * (1.0 / 1680.0 - r / 1188.0)))) / x
}

/// The continued fraction 1/(1 + d₁/(1 + d₂/…)) of the incomplete beta, by Lentz's method.
fn beta_fraction(x: f64, a: f64, b: f64) -> f64 {
    // It needs about √max(a, b) terms.
    const MAX_TERMS: u32 = 1_000_000;
    let nonzero = |value: f64| if value == 0.0 { f64::MIN_POSITIVE } else { value };
    let (mut value, mut above, mut below) = (1.0, 1.0, 0.0);
    for m in (0..MAX_TERMS).map(f64::from) {
        let base = a + 2.0 * m;
        let odd = -(a + m) * (a + b + m) * x / (base * (base + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((base + 1.0) * (base + 2.0));
        let mut change: f64 = 0.0;
        for term in [odd, even] {
            below = 1.0 / nonzero(1.0 + term * below);
            above = nonzero(1.0 + term / above);
            value *= above * below;
            change = change.max((above * below - 1.0).abs());
        }
        if change <= 2.0 * f64::EPSILON {
            break;
        }
    }
    1.0 / value
}
