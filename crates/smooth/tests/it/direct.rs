//! The definitions, written as plainly as possible and sharing no code with the crate's sums.

use std::f64::consts::{PI, TAU};

use smooth::Kernel;
use stat_math::order::{quantile_of_sorted, sorted};
use stat_math::vector::variance;

/// The kernel with standard deviation 1, as R's `density` documents it.
pub fn kernel(kernel: Kernel, z: f64) -> f64 {
    let within = |a: f64, shape: fn(f64) -> f64| if z.abs() < a { shape(z / a) / a } else { 0.0 };
    match kernel {
        Kernel::Gaussian => (-z * z / 2.0).exp() / TAU.sqrt(),
        Kernel::Epanechnikov => within(5_f64.sqrt(), |u| 0.75 * (1.0 - u * u)),
        Kernel::Rectangular => within(3_f64.sqrt(), |_| 0.5),
        Kernel::Triangular => within(6_f64.sqrt(), |u| 1.0 - u.abs()),
        Kernel::Biweight => within(7_f64.sqrt(), |u| 15.0 / 16.0 * (1.0 - u * u).powi(2)),
        Kernel::Cosine => {
            within(1.0 / (1.0 / 3.0 - 2.0 / (PI * PI)).sqrt(), |u| (1.0 + (PI * u).cos()) / 2.0)
        }
        other => panic!("{other} has no definition here"),
    }
}

pub fn density(x: &[f64], weights: &[f64], shape: Kernel, h: f64, at: f64) -> f64 {
    let sum: f64 = x.iter().zip(weights).map(|(x, w)| w * kernel(shape, (x - at) / h)).sum();
    sum / (h * weights.iter().sum::<f64>())
}

pub fn scale(x: &[f64], iqr_per_sd: f64) -> f64 {
    let x = sorted(x);
    let iqr = quantile_of_sorted(&x, 0.75) - quantile_of_sorted(&x, 0.25);
    variance(&x).sqrt().min(iqr / iqr_per_sd)
}

/// Σ term(δ) over the pairs i < j, with δ their squared distance in bandwidths.
fn over_pairs(tally: &[(f64, f64)], h: f64, term: impl Fn(f64) -> f64) -> f64 {
    let mut sum = 0.0;
    for (i, &(x, count)) in tally.iter().enumerate() {
        sum += count * (count - 1.0) / 2.0 * term(0.0);
        for (other, others) in tally[i + 1..].iter().take_while(|other| other.0 - x < 14.0 * h) {
            sum += count * others * term(((other - x) / h).powi(2));
        }
    }
    sum
}

/// The distinct values in ascending order, with their counts.
fn tally(x: &[f64]) -> Vec<(f64, f64)> {
    sorted(x).chunk_by(|a, b| a == b).map(|tie| (tie[0], tie.len() as f64)).collect()
}

/// The right side of Sheather and Jones's equation as a function of h, and their plug-in.
pub fn sheather_jones(x: &[f64]) -> (impl Fn(f64) -> f64, f64) {
    let (n, s) = (x.len() as f64, scale(x, 1.349));
    let tally = tally(x);
    let functional = move |g: f64, order: i32, hermite: fn(f64) -> f64| {
        let sum = 2.0 * over_pairs(&tally, g, |d| hermite(d) * (-d / 2.0).exp()) + n * hermite(0.0);
        sum / (TAU.sqrt() * n * (n - 1.0) * g.powi(order + 1))
    };
    let b = 1.23 * s * n.powf(-1.0 / 9.0);
    let third = -functional(b, 6, |d| d * d * d - 15.0 * d * d + 45.0 * d - 15.0);
    let second = move |g| functional(g, 4, |d| d * d - 6.0 * d + 3.0);
    let alpha = 1.357 * (second(1.24 * s * n.powf(-1.0 / 7.0)) / third).powf(1.0 / 7.0);
    let best = move |g| (2.0 * PI.sqrt() * n * second(g)).powf(-0.2);
    let plug_in = best((2.394 / (n * third)).powf(1.0 / 7.0));
    (move |h: f64| best(alpha * h.powf(5.0 / 7.0)), plug_in)
}

pub fn ucv(x: &[f64], h: f64) -> f64 {
    let n = x.len() as f64;
    let sum = over_pairs(&tally(x), h, |d| (-d / 4.0).exp() - 8_f64.sqrt() * (-d / 2.0).exp());
    (0.5 + sum / n) / (n * h * PI.sqrt())
}

pub fn bcv(x: &[f64], h: f64) -> f64 {
    let n = x.len() as f64;
    let sum = over_pairs(&tally(x), h, |d| (-d / 4.0).exp() * (d * d - 12.0 * d + 12.0));
    (1.0 + sum / (32.0 * n)) / (2.0 * n * h * PI.sqrt())
}

/// A local polynomial by the normal equations and Cramer's rule, without the row `skip`.
pub fn local_fit(
    (x, y): (&[f64], &[f64]),
    (shape, degree, h): (Kernel, usize, f64),
    at: f64,
    skip: Option<usize>,
) -> f64 {
    let (mut s, mut t) = ([0.0; 5], [0.0; 3]);
    for row in (0..x.len()).filter(|&row| {
        Some(row) != skip && (x[row] - at).abs() < if x.len() < 500 { 30.0 } else { 7.0 } * h
    }) {
        let u = (x[row] - at) / h;
        let mut term = kernel(shape, u);
        for k in 0..5 {
            s[k] += term;
            if k < 3 {
                t[k] += term * y[row];
            }
            term *= u;
        }
    }
    let cofactors = match degree {
        0 => [1.0, 0.0, 0.0],
        1 => [s[2], -s[1], 0.0],
        _ => [s[2] * s[4] - s[3] * s[3], s[2] * s[3] - s[1] * s[4], s[1] * s[3] - s[2] * s[2]],
    };
    let expand = |column: &[f64]| (0..3).map(|k| cofactors[k] * column[k]).sum::<f64>();
    expand(&t) / expand(&s)
}

pub fn leave_one_out(data: (&[f64], &[f64]), smoother: (Kernel, usize, f64)) -> f64 {
    let (x, y) = data;
    let error = |row: usize| (y[row] - local_fit(data, smoother, x[row], Some(row))).powi(2);
    (0..x.len()).map(error).sum::<f64>() / x.len() as f64
}
