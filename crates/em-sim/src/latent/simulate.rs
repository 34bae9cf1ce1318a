//! Whole data sets from the latent models.

use rand::{Rng, RngExt};
use rand_distr::{Distribution, Exp1, Poisson};
use stat_math::{random, vector};
use stat_types::{Groups, Seed};

use super::LatentModel;
use crate::Error;
use crate::error::check_setting;

/// The truth and the size of a simulated data set. It is checked where it is used.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scenario {
    /// The parameter, from 1e-6 to 1e9.
    pub theta: f64,
    /// The number of units.
    pub n: usize,
    /// The observations of each unit, at most 100,000. In all there may be 100 million.
    pub m: usize,
}

impl Scenario {
    pub(super) fn check(self) -> Result<(), Error> {
        let (n, m) = (self.n as f64, self.m as f64);
        check_setting("theta", self.theta, 1e-6..=1e9, "positive, from 1e-6 to 1e9")?;
        check_setting("n", n, 1.0..=f64::MAX, "at least 1")?;
        check_setting("m", m, 1.0..=1e5, "from 1 to 100,000")?;
        check_setting("n × m", n * m, 1.0..=1e8, "at most 100 million")
    }
}

/// A simulated data set.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct LatentSample {
    /// The observations, unit after unit.
    pub y: Vec<f64>,
    /// The unit of each observation.
    pub units: Groups,
    /// The latent value of each unit.
    pub b: Vec<f64>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    LatentSample { y: Vec<f64>, units: Groups, b: Vec<f64> },
    |sample| sample.y.len() == sample.units.len() && sample.b.len() == sample.units.count()
);

impl LatentModel {
    /// Draws one data set from a seed.
    ///
    /// # Errors
    /// [`Error::Setting`] for a scenario out of range.
    pub fn simulate(
        self,
        scenario: Scenario,
        seed: impl Into<Seed>,
    ) -> Result<LatentSample, Error> {
        self.simulate_with(scenario, &mut random::fast_stream(seed.into(), 0))
    }

    /// Draws one data set from the caller's generator.
    ///
    /// # Errors
    /// [`Error::Setting`] for a scenario out of range.
    pub fn simulate_with(
        self,
        scenario: Scenario,
        rng: &mut impl Rng,
    ) -> Result<LatentSample, Error> {
        scenario.check()?;
        let Scenario { theta, n, m } = scenario;
        let (mut y, mut b) = (Vec::with_capacity(n * m), Vec::with_capacity(n));
        for _ in 0..n {
            let exponential = rng.sample::<f64, _>(Exp1) / theta;
            match self {
                Self::PoissonExponential => {
                    let counts = Poisson::new(exponential).ok();
                    y.extend((0..m).map(|_| counts.map_or(0.0, |counts| counts.sample(rng))));
                    b.push(exponential);
                }
                Self::BernoulliBeta => {
                    let chance = vector::exp(-exponential);
                    y.extend((0..m).map(|_| f64::from(rng.random::<f64>() < chance)));
                    b.push(chance);
                }
            }
        }
        let codes = (0..n as u32).flat_map(|unit| std::iter::repeat_n(unit, m)).collect();
        let units = Groups::from_codes(codes, n).expect("the codes count up to n");
        Ok(LatentSample { y, units, b })
    }
}
