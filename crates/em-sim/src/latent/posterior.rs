//! What a unit's observations say of its latent value.

use stat_math::special::digamma;

use super::{LatentModel, Unit};

/// The law of a unit's b, given θ and the sum S of its m observations.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Posterior {
    /// In the Poisson–exponential model.
    Gamma {
        /// S + 1.
        shape: f64,
        /// m + θ.
        rate: f64,
    },
    /// In the Bernoulli–beta model.
    Beta {
        /// θ + S.
        alpha: f64,
        /// m − S + 1.
        beta: f64,
    },
}

impl Posterior {
    pub(super) fn new(model: LatentModel, theta: f64, unit: Unit) -> Self {
        let (size, sum) = (unit.size as f64, unit.sum);
        match model {
            LatentModel::PoissonExponential => Self::Gamma { shape: sum + 1.0, rate: size + theta },
            LatentModel::BernoulliBeta => Self::Beta { alpha: theta + sum, beta: size - sum + 1.0 },
        }
    }

    /// Its two parameters: shape and rate, or alpha and beta.
    pub fn parameters(self) -> [f64; 2] {
        match self {
            Self::Gamma { shape, rate } => [shape, rate],
            Self::Beta { alpha, beta } => [alpha, beta],
        }
    }

    /// The expectation of b, which is its prediction.
    pub fn mean(self) -> f64 {
        match self {
            Self::Gamma { shape, rate } => shape / rate,
            Self::Beta { alpha, beta } => alpha / (alpha + beta),
        }
    }

    /// The expectation of ln b.
    pub fn mean_log(self) -> f64 {
        match self {
            Self::Gamma { shape, rate } => digamma(shape) - rate.ln(),
            Self::Beta { alpha, beta } => digamma(alpha) - digamma(alpha + beta),
        }
    }

    /// The variance of b.
    pub fn variance(self) -> f64 {
        match self {
            Self::Gamma { rate, .. } => self.mean() / rate,
            Self::Beta { alpha, beta } => {
                self.mean() * beta / ((alpha + beta) * (alpha + beta + 1.0))
            }
        }
    }
}
