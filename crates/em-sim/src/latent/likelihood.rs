//! The likelihood that the two latent models share.
//!
//! In both, a latent value is exponential with rate θ: b itself, or −ln b. Integrating it out
//! leaves ℓ(θ) = n ln θ − Σ aⱼ ln(θ + j) + constant, and only the counts aⱼ differ.

use stat_math::special::ln_gamma;
use stat_types::Estimate;

use super::{LatentModel, Limit, Unit};
use crate::Model;
use crate::wald::Wald;

/// The term −count · ln(θ + shift).
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Term {
    pub shift: f64,
    pub count: f64,
}

#[derive(Debug)]
pub(super) struct Likelihood<T> {
    pub units: f64,
    pub terms: T,
    pub constant: f64,
}

impl Likelihood<Vec<Term>> {
    pub fn of(model: LatentModel, units: &[Unit], y: &[f64]) -> Self {
        let observed = || units.iter().filter(|unit| unit.size > 0);
        let largest = observed().map(|unit| unit.size).max().unwrap_or(0);
        let mut counts = vec![0.0; largest + 1];
        let constant = match model {
            // A unit gives θ S! / (θ + m)^(S + 1), over the factorials of its counts.
            LatentModel::PoissonExponential => {
                observed().for_each(|unit| counts[unit.size] += unit.sum + 1.0);
                ln_factorials(observed().map(|unit| unit.sum)) - ln_factorials(y.iter().copied())
            }
            // A unit gives θ (m − S)! / ((θ + S)(θ + S + 1) ⋯ (θ + m)).
            LatentModel::BernoulliBeta => {
                for unit in observed() {
                    counts[unit.sum as usize..=unit.size].iter_mut().for_each(|a| *a += 1.0);
                }
                ln_factorials(observed().map(|unit| unit.size as f64 - unit.sum))
            }
        };
        let terms = (counts.into_iter().enumerate().filter(|&(_, count)| count > 0.0))
            .map(|(shift, count)| Term { shift: shift as f64, count });
        Self { units: observed().count() as f64, terms: terms.collect(), constant }
    }
}

/// Σ ln k!, with the small factorials computed once each.
fn ln_factorials(values: impl Iterator<Item = f64>) -> f64 {
    let (mut small, mut large) = ([0_usize; 256], 0.0);
    for value in values {
        match small.get_mut(value as usize) {
            Some(times) => *times += 1,
            None => large += ln_gamma(value + 1.0),
        }
    }
    let seen = small.iter().enumerate().filter(|&(_, &times)| times > 0);
    large + seen.map(|(k, &times)| times as f64 * ln_gamma(k as f64 + 1.0)).sum::<f64>()
}

impl<T: AsRef<[Term]>> Likelihood<T> {
    fn sum(&self, term: impl Fn(f64, f64) -> f64) -> f64 {
        self.terms.as_ref().iter().map(|t| term(t.shift, t.count)).sum()
    }

    /// Σaⱼ − n: the total count of the Poisson model, or the zeros of the Bernoulli one.
    fn excess(&self) -> f64 {
        self.sum(|_, count| count) - self.units
    }

    /// θ ℓ′(θ) falls from n − a₀ to n − Σaⱼ, so it has one root unless either is 0.
    pub fn boundary(&self) -> Option<Limit> {
        if self.excess() == 0.0 {
            return Some(Limit::Infinity);
        }
        let first = self.terms.as_ref().first()?;
        (first.shift == 0.0 && first.count == self.units).then_some(Limit::Zero)
    }

    /// The limit of EM for a sample off the boundary, found directly.
    ///
    /// The score is zero where h(θ) = Σ aⱼ j/(θ + j) equals the excess. As 1/h is concave and
    /// nearly straight, Newton's method on it climbs to the root in two or three steps from the
    /// lower bound that Jensen's inequality gives.
    #[inline]
    pub fn maximum(&self) -> Option<f64> {
        let per_excess = 1.0 / self.excess();
        let mass = self.sum(|shift, count| count * shift);
        let centre = self.sum(|shift, count| count * shift * shift) / mass;
        let mut theta = (mass * per_excess - centre).max(1e-100);
        for _ in 0..100 {
            let (mut height, mut slope) = (0.0, 0.0);
            for term in self.terms.as_ref() {
                let inverse = 1.0 / (theta + term.shift);
                let part = term.count * term.shift * inverse;
                height += part;
                slope += part * inverse;
            }
            let step = height * (height * per_excess - 1.0) / slope;
            theta += step;
            // The error that remains is of the order of this step squared.
            if step <= 1e-5 * theta {
                return Some(theta);
            }
        }
        None
    }

    /// The estimate at the maximum `theta`.
    #[inline]
    pub fn estimate(&self, theta: f64, wald: Wald) -> Estimate {
        // Where the score is zero, n/θ² − Σ aⱼ/(θ + j)² equals this sum, which cannot cancel.
        let information =
            self.sum(|shift, count| count * shift / ((theta + shift) * (theta + shift))) / theta;
        wald.positive(theta, 1.0 / information.sqrt())
    }
}

impl<T: AsRef<[Term]>> Model for Likelihood<T> {
    /// Σ E[b] in the Poisson model, and −Σ E[ln b] in the Bernoulli one.
    type Expected = f64;

    fn e_step(&self, theta: &[f64]) -> f64 {
        self.sum(|shift, count| count / (theta[0] + shift))
    }

    fn m_step(&self, expected: &f64) -> Vec<f64> {
        vec![self.units / expected]
    }

    fn log_likelihood(&self, theta: &[f64]) -> f64 {
        let theta = theta[0];
        let shifted = self.sum(|shift, count| count * (shift / theta).ln_1p());
        self.constant - self.excess() * theta.ln() - shifted
    }

    fn is_inside(&self, theta: &[f64]) -> bool {
        theta[0] > 0.0
    }

    fn scales(&self, theta: &[f64]) -> Vec<f64> {
        theta.to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Scenario;

    #[test]
    fn the_direct_maximum_is_the_limit_of_em() {
        let mut compared = 0;
        for model in [LatentModel::PoissonExponential, LatentModel::BernoulliBeta] {
            for seed in 0..400_u64 {
                let theta = [0.02, 0.3, 1.0, 20.0, 300.0][seed as usize % 5];
                let scenario = Scenario { theta, n: 1 + seed as usize, m: 1 + seed as usize % 23 };
                let sample = model.simulate(scenario, seed).unwrap();
                let fit = model.fit(&sample.y, &sample.units).unwrap();
                if fit.limit().is_none() {
                    let direct = Likelihood::of(model, &fit.units, &sample.y).maximum().unwrap();
                    let by_em = fit.theta().unwrap().value();
                    assert!((direct / by_em - 1.0).abs() < 3e-8, "{scenario:?}: {direct} {by_em}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 700);
    }
}
