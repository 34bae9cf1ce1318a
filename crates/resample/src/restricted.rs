//! The wild cluster bootstrap's test with the null imposed, and the interval of the values that it
//! does not reject (Roodman, MacKinnon, Nielsen and Webb, 2019).
//!
//! A null value is named by the sample's t against it. Under it, a resample moves the coefficient
//! by a + b·t standard errors, with c₀ + 2c₁t + c₂t² times the sample's variance. So the resample is
//! at least as extreme as the sample where a quartic in t is not negative, and one set of resamples
//! tests every value.

use stat_math::vectorised;

use crate::{Error, Level};

/// A test that accepts a t of this size is taken to accept any. Beyond it, rounding would decide.
const LARGEST_T: f64 = 1e3;

/// Halvings of a limit's bracket, which leave an error far below the Monte Carlo one.
const HALVINGS: usize = 24;

/// The coefficients of (a + b·t)² − t²(c₀ + 2c₁t + c₂t²), from the constant up.
pub(crate) fn quartic([a, b]: [f64; 2], variance: [f64; 3]) -> [f64; 5] {
    // Weights that are all alike give the sample itself, which must count in spite of rounding.
    let [c0, c1, c2] = variance.map(|c| (1.0 - 1e-9) * c);
    [a * a, 2.0 * a * b, b * b - c0, -2.0 * c1, -c2]
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RestrictedTest {
    /// For each power of t, its coefficient in every resample's [`quartic`].
    powers: [Vec<f64>; 5],
    /// The sample's t against zero.
    t_of_zero: f64,
}

impl RestrictedTest {
    pub fn new<'a>(quartics: impl Iterator<Item = &'a [f64; 5]> + Clone, t_of_zero: f64) -> Self {
        let of_power = |power| quartics.clone().map(|quartic: &[f64; 5]| quartic[power]).collect();
        Self { powers: std::array::from_fn(of_power), t_of_zero }
    }

    /// The p-value of the coefficient's being zero.
    pub fn p_value(&self) -> f64 {
        self.p_value_at(self.t_of_zero)
    }

    fn p_value_at(&self, t: f64) -> f64 {
        (1 + count_extreme(&self.powers, t)) as f64 / (1 + self.powers[0].len()) as f64
    }

    /// The last t that the test accepts on the side of `sign`, and its Monte Carlo standard error.
    pub fn critical_t(&self, sign: f64, level: Level) -> Result<(f64, f64), Error> {
        // The margin keeps a p-value of 0.05 from passing for more than 1 − 0.95.
        let size = 2.0 * level.tail() + 1e-12;
        let step = 2.0 * (size * (1.0 - size) / self.powers[0].len() as f64).sqrt();
        let search = |size| self.last_accepted(sign, size).ok_or(Error::NeverRejects { level });
        let t = search(size)?;
        Ok((sign * t, (t - search(size + step)?).abs() / 2.0))
    }

    fn last_accepted(&self, sign: f64, size: f64) -> Option<f64> {
        let accepts = |t: f64| self.p_value_at(sign * t) > size;
        // The p-value need not fall steadily, so zero is made an end of the bracket. The interval
        // then holds zero exactly when the test accepts it.
        let (mut inside, mut rejected) = (0.0, f64::INFINITY);
        let zero = sign * self.t_of_zero;
        if zero > 0.0 && accepts(zero) {
            inside = zero;
        } else if zero > 0.0 {
            rejected = zero;
        }
        let mut outside = f64::min(inside + 3.0, rejected);
        while accepts(outside) {
            if outside > LARGEST_T {
                return None;
            }
            inside = outside;
            outside = f64::min(2.0 * outside, rejected);
        }
        for _ in 0..HALVINGS {
            let middle = inside.midpoint(outside);
            if accepts(middle) {
                inside = middle;
            } else {
                outside = middle;
            }
        }
        Some(inside.midpoint(outside))
    }
}

vectorised! {
    fn count_extreme(powers: &[Vec<f64>; 5], t: f64) -> usize {
        let [k0, k1, k2, k3, k4] = powers;
        let quartics = k0.iter().zip(k1).zip(k2).zip(k3).zip(k4);
        quartics
            .filter(|&((((k0, k1), k2), k3), k4)| k0 + t * (k1 + t * (k2 + t * (k3 + t * k4))) >= 0.0)
            .count()
    }
}
