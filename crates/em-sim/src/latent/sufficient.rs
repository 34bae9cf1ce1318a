//! Draws a sample's sufficient statistics directly, at a cost that does not grow with n.

use std::sync::OnceLock;

use rand::Rng;
use rand_distr::weighted::WeightedAliasIndex;
use rand_distr::{Binomial, Distribution, Gamma, Poisson};

use super::likelihood::Term;
use super::{LatentModel, Posterior, Scenario, Unit};

/// Up to this many trials, a binomial draw is a look-up in a table built on first use.
const MAX_TABLED_TRIALS: usize = 256;
/// Longer units would need more tables than fit in a cache.
const MAX_TABLED_SIZE: usize = 32;

/// The law of the likelihood's terms under a checked scenario.
pub(super) struct Sampler {
    pub scenario: Scenario,
    law: Law,
}

enum Law {
    /// The total count is Poisson around m Σb, which is gamma.
    Total(Gamma<f64>),
    /// Of the units with S ≤ j, each has S < j with probability j/(θ + j), independently.
    Thinned(Vec<Thinning>),
}

impl Sampler {
    pub fn new(model: LatentModel, scenario: Scenario) -> Self {
        let Scenario { theta, n, m } = scenario;
        let law = match model {
            LatentModel::PoissonExponential => {
                Law::Total(Gamma::new(n as f64, m as f64 / theta).expect("both are positive"))
            }
            LatentModel::BernoulliBeta => {
                let tabled = if m <= MAX_TABLED_SIZE { n.min(MAX_TABLED_TRIALS) + 1 } else { 0 };
                let thinning = |j| Thinning {
                    chance: j as f64 / (theta + j as f64),
                    tables: (0..tabled).map(|_| OnceLock::new()).collect(),
                };
                Law::Thinned((1..=m).map(thinning).collect())
            }
        };
        Self { scenario, law }
    }

    /// The number of terms in a draw.
    pub fn terms(&self) -> usize {
        match &self.law {
            Law::Total(_) => 1,
            Law::Thinned(steps) => steps.len() + 1,
        }
    }

    #[inline]
    pub fn draw(&self, rng: &mut impl Rng, terms: &mut [Term]) {
        let Scenario { n, m, .. } = self.scenario;
        match &self.law {
            Law::Total(rate) => {
                let total = Poisson::new(rate.sample(rng)).map_or(0.0, |total| total.sample(rng));
                terms[0] = Term { shift: m as f64, count: total + n as f64 };
            }
            Law::Thinned(steps) => {
                let mut at_most = n as u32;
                terms[m] = Term { shift: m as f64, count: n as f64 };
                for (j, step) in steps.iter().enumerate().rev() {
                    at_most = step.draw(at_most, rng);
                    terms[j] = Term { shift: f64::from(j as u32), count: f64::from(at_most) };
                }
            }
        }
    }

    /// The mean error and mean squared error, over the units, of b predicted at `estimate`.
    ///
    /// They are expectations given the drawn terms. That leaves their means over the replicates
    /// as they would be with every b drawn, and lowers the Monte Carlo error.
    pub fn prediction_errors(&self, terms: &[Term], estimate: f64) -> (f64, f64) {
        let Scenario { theta, n, m } = self.scenario;
        let n = n as f64;
        let errors = |model, sum| {
            let at = |theta| Posterior::new(model, theta, Unit { size: m, sum });
            let error = at(estimate).mean() - at(theta).mean();
            (error, error * error + at(theta).variance())
        };
        match self.law {
            Law::Total(_) => {
                // Every split of the total among the units is equally likely, and the error is
                // linear in a unit's sum, so the mean and variance of that sum are enough.
                let mean = terms[0].count / n - 1.0;
                let variance = mean * (mean + 1.0) * (n - 1.0) / (n + 1.0);
                let (error, square) = errors(LatentModel::PoissonExponential, mean);
                (error, square + variance * (error / (mean + 1.0)).powi(2))
            }
            Law::Thinned(_) => {
                let (mut below, mut mean, mut mean_square) = (0.0, 0.0, 0.0);
                for term in terms {
                    let (error, square) = errors(LatentModel::BernoulliBeta, term.shift);
                    let share = (term.count - below) / n;
                    mean += share * error;
                    mean_square += share * square;
                    below = term.count;
                }
                (mean, mean_square)
            }
        }
    }
}

/// Binomial draws with one probability and any number of trials.
struct Thinning {
    chance: f64,
    tables: Vec<OnceLock<WeightedAliasIndex<u64>>>,
}

impl Thinning {
    #[inline]
    fn draw(&self, trials: u32, rng: &mut impl Rng) -> u32 {
        match self.tables.get(trials as usize) {
            Some(table) => table.get_or_init(|| self.table(trials as usize)).sample(rng) as u32,
            None => {
                Binomial::new(trials.into(), self.chance).expect("a probability").sample(rng) as u32
            }
        }
    }

    #[cold]
    fn table(&self, trials: usize) -> WeightedAliasIndex<u64> {
        // From the likelier end, whose probability is at least 2^−trials and cannot underflow.
        let rare = self.chance.min(1.0 - self.chance);
        let mut probability: f64 = std::iter::repeat_n(1.0 - rare, trials).product();
        let mut weights = Vec::with_capacity(trials + 1);
        for k in 0..=trials {
            weights.push((probability * (1_u64 << 46) as f64).round() as u64);
            probability *= (trials - k) as f64 / (k + 1) as f64 * rare / (1.0 - rare);
        }
        if self.chance > 0.5 {
            weights.reverse();
        }
        WeightedAliasIndex::new(weights).expect("the weights sum to about 2^46")
    }
}
