use std::fmt;

use stat_math::vector::{exp, ln, sum};

/// The law of the response, with its canonical link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Family {
    /// Least squares.
    #[default]
    Gaussian,
    /// Logistic regression, of a response that is 0 or 1, or a share between them.
    Binomial,
    /// Log-linear regression, of a count or any response that is not negative.
    Poisson,
}

impl Family {
    /// The mean response at a linear predictor: the inverse of the link.
    #[inline(always)]
    pub fn mean(self, linear: f64) -> f64 {
        match self {
            Self::Gaussian => linear,
            Self::Binomial => 1.0 / (1.0 + exp(-linear)),
            Self::Poisson => exp(linear),
        }
    }

    /// The linear predictor at a mean response.
    pub fn link(self, mean: f64) -> f64 {
        match self {
            Self::Gaussian => mean,
            Self::Binomial => (mean / (1.0 - mean)).ln(),
            Self::Poisson => mean.ln(),
        }
    }

    /// The variance of the response at a mean, up to the dispersion.
    #[inline(always)]
    pub fn variance(self, mean: f64) -> f64 {
        match self {
            Self::Gaussian => 1.0,
            Self::Binomial => mean * (1.0 - mean),
            Self::Poisson => mean,
        }
    }

    /// Whether the response may take this value.
    #[inline(always)]
    pub fn admits(self, response: f64) -> bool {
        let (least, greatest) = self.range();
        (response >= least) & (response <= greatest)
    }

    /// The slope of the mean in the linear predictor, which is also the variance function.
    #[inline(always)]
    pub(crate) fn slope(self, linear: f64) -> f64 {
        match self {
            Self::Gaussian => 1.0,
            Self::Binomial => self.mean(linear) * self.mean(-linear),
            Self::Poisson => self.mean(linear),
        }
    }

    /// The derivative of the variance function at a mean.
    pub(crate) fn bend(self, mean: f64) -> f64 {
        match self {
            Self::Gaussian => 0.0,
            Self::Binomial => 1.0 - 2.0 * mean,
            Self::Poisson => 1.0,
        }
    }

    /// One row's deviance.
    #[inline(always)]
    pub(crate) fn deviance(self, y: f64, linear: f64) -> f64 {
        let x_ln_x = |x: f64| x * ln(x.max(f64::MIN_POSITIVE));
        match self {
            Self::Gaussian => (y - linear) * (y - linear),
            Self::Binomial => {
                let softplus = linear.max(0.0) + ln(1.0 + exp(-linear.abs()));
                2.0 * (softplus - y * linear + x_ln_x(y) + x_ln_x(1.0 - y))
            }
            Self::Poisson => 2.0 * (y * (ln(y.max(f64::MIN_POSITIVE)) - linear) - y + exp(linear)),
        }
    }

    /// The least and greatest response.
    #[inline(always)]
    pub(crate) fn range(self) -> (f64, f64) {
        match self {
            Self::Gaussian => (f64::MIN, f64::MAX),
            Self::Binomial => (0.0, 1.0),
            Self::Poisson => (0.0, f64::MAX),
        }
    }

    pub(crate) fn support(self) -> &'static str {
        match self {
            Self::Gaussian => "finite numbers",
            Self::Binomial => "0 or 1, or a share between them",
            Self::Poisson => "counts, which cannot be negative",
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gaussian => "Gaussian",
            Self::Binomial => "binomial",
            Self::Poisson => "Poisson",
        })
    }
}

stat_math::vectorised! {
    /// Turns the rows' own `weights` into those of Newton's method, writes the scores
    /// weight·(y − mean), and returns the negative log-likelihood up to a constant.
    /// `linear` is used up. Unless it `needs_loss`, what it returns means nothing.
    pub(crate) fn weigh(
        family: Family,
        needs_loss: bool,
        y: &[f64],
        linear: &mut [f64],
        weights: &mut [f64],
        scores: &mut [f64],
    ) -> f64 {
        let rows = y.iter().zip(&mut *linear).zip(weights.iter_mut().zip(scores));
        match family {
            Family::Gaussian => {
                for ((y, linear), (weight, score)) in rows {
                    *score = *weight * (y - *linear);
                    *linear = *score * (y - *linear) / 2.0;
                }
            }
            // The logarithm is half of the work.
            Family::Binomial if !needs_loss => {
                for ((y, linear), (weight, score)) in rows {
                    weigh_logit(*y, *linear, weight, score);
                }
            }
            Family::Binomial => {
                for ((y, linear), (weight, score)) in rows {
                    let (own, odds) = (*weight, weigh_logit(*y, *linear, weight, score));
                    *linear = own * (linear.max(0.0) - y * *linear + ln(1.0 + odds));
                }
            }
            Family::Poisson => {
                for ((y, linear), (weight, score)) in rows {
                    let mean = if *weight == 0.0 { 0.0 } else { exp(*linear) };
                    *score = *weight * (y - mean);
                    *linear = *weight * (mean - y * *linear);
                    *weight *= mean;
                }
            }
        }
        sum(linear)
    }
}

/// Returns the odds of the less likely outcome. Working with that keeps its tiny probability exact.
#[inline(always)]
fn weigh_logit(y: f64, linear: f64, weight: &mut f64, score: &mut f64) -> f64 {
    let odds = exp(-linear.abs());
    let likely = 1.0 / (1.0 + odds);
    let unlikely = odds * likely;
    *score = *weight * if linear > 0.0 { (y - 1.0) + unlikely } else { y - unlikely };
    *weight *= likely * unlikely;
    odds
}

/// A function of a row's response and linear predictor.
#[derive(Clone, Copy)]
pub(crate) enum Measure {
    Mean,
    Residual,
    Deviance,
    /// The squared residual over its variance.
    Pearson,
}

stat_math::vectorised! {
    /// Writes a measure of each row.
    pub(crate) fn measure_rows(
        family: Family,
        measure: Measure,
        y: &[f64],
        linear: &[f64],
        out: &mut [f64],
    ) {
        // A loop for each family and measure, so that none has a branch.
        match family {
            Family::Gaussian => measure_each(Family::Gaussian, measure, y, linear, out),
            Family::Binomial => measure_each(Family::Binomial, measure, y, linear, out),
            Family::Poisson => measure_each(Family::Poisson, measure, y, linear, out),
        }
    }
}

#[inline(always)]
fn measure_each(family: Family, measure: Measure, y: &[f64], linear: &[f64], out: &mut [f64]) {
    let rows = out.iter_mut().zip(y).zip(linear);
    match measure {
        Measure::Mean => {
            for ((out, _), &linear) in rows {
                *out = family.mean(linear);
            }
        }
        Measure::Residual => {
            for ((out, y), &linear) in rows {
                *out = y - family.mean(linear);
            }
        }
        Measure::Deviance => {
            for ((out, &y), &linear) in rows {
                *out = family.deviance(y, linear);
            }
        }
        Measure::Pearson => {
            for ((out, y), &linear) in rows {
                let variance = family.slope(linear).max(f64::MIN_POSITIVE);
                *out = (y - family.mean(linear)).powi(2) / variance;
            }
        }
    }
}
