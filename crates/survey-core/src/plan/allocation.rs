//! Whole sample sizes for the strata.

use stat_math::vector;
use stat_types::{Groups, check_length};

use super::{PlanError, check_setting};

/// What a stratum's part of the sample is proportional to. Slices have one value per stratum.
#[derive(Debug, Clone, Copy, Default)]
#[non_exhaustive]
pub enum Allocation<'a> {
    /// Its population N, so that all units have the same weight.
    #[default]
    Proportional,
    /// Nothing: all strata get the same.
    Equal,
    /// N·S, for these standard deviations S: the least variance for a sample size.
    Neyman(&'a [f64]),
    /// N·S/√cost: the least variance for the money.
    Optimal {
        /// The standard deviations.
        sds: &'a [f64],
        /// The cost of one unit.
        costs: &'a [f64],
    },
}

/// Shares a sample among strata in whole numbers that sum to it.
///
/// No stratum gets more than it has, nor fewer than 2 if it has them, since a variance needs two.
/// What a bound frees or takes is shared among the others, and the fractions go to the largest
/// remainders.
///
/// ```
/// use survey_core::{Allocation, Allocator};
///
/// assert_eq!(Allocator::new(&[200, 800]).allocate(100)?, [20, 80]);
/// let neyman = Allocator::new(&[4, 60]).method(Allocation::Neyman(&[5e5, 17.0]));
/// assert_eq!(neyman.allocate(20)?, [4, 16]);
/// # Ok::<(), survey_core::PlanError>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Allocator<'a> {
    populations: &'a [usize],
    method: Allocation<'a>,
    min: usize,
    max: usize,
}

/// A stratum's claim on the sample, and its bounds.
#[derive(Clone, Copy)]
struct Claim {
    weight: f64,
    low: f64,
    high: f64,
}

impl<'a> Allocator<'a> {
    /// Proportional allocation to strata with these numbers of units.
    pub fn new(populations: &'a [usize]) -> Self {
        Self { populations, method: Allocation::default(), min: 2, max: usize::MAX }
    }

    /// The rule of allocation.
    #[must_use]
    pub fn method(self, method: Allocation<'a>) -> Self {
        Self { method, ..self }
    }

    /// The least that a stratum gets, if it has as many; 2 by default.
    #[must_use]
    pub fn min(self, min: usize) -> Self {
        Self { min, ..self }
    }

    /// The most that a stratum gets.
    #[must_use]
    pub fn max(self, max: usize) -> Self {
        Self { max, ..self }
    }

    /// The sample size of each stratum, for `n` in all.
    ///
    /// # Errors
    /// [`PlanError::TooLarge`] or [`PlanError::TooSmall`] if the bounds cannot be met, and
    /// [`PlanError::Setting`] or [`PlanError::Length`] for unusable deviations or costs.
    pub fn allocate(&self, n: usize) -> Result<Vec<usize>, PlanError> {
        self.allocate_within(n, self.populations)
    }

    /// The largest allocation that costs no more than `budget`, at `costs` per unit.
    ///
    /// # Errors
    /// Those of [`allocate`](Self::allocate), and [`PlanError::Setting`] for a budget that does
    /// not buy each stratum its minimum.
    pub fn allocate_budget(&self, budget: f64, costs: &[f64]) -> Result<Vec<usize>, PlanError> {
        self.check_costs(costs)?;
        let spent =
            |sizes: &[usize]| sizes.iter().zip(costs).map(|(&n, c)| n as f64 * c).sum::<f64>();
        let total =
            |bound: usize| self.populations.iter().map(|&all| all.min(bound)).sum::<usize>();
        let (mut affordable, mut most) = (total(self.min).max(1), total(self.max));
        let mut best = self.allocate(affordable)?;
        let expected = "enough for the minimum in every stratum";
        check_setting("the budget", budget, spent(&best)..=f64::MAX, expected)?;
        while affordable < most {
            let n = affordable + (most - affordable).div_ceil(2);
            match self.allocate(n)? {
                sizes if spent(&sizes) <= budget => (affordable, best) = (n, sizes),
                _ => most = n - 1,
            }
        }
        Ok(best)
    }

    /// [`allocate`](Self::allocate) where the units that can be drawn are not those counted.
    pub(crate) fn allocate_within(
        &self,
        n: usize,
        units: &[usize],
    ) -> Result<Vec<usize>, PlanError> {
        check_setting("the sample size", n as f64, 1.0..=1e12, "from 1 to 1e12")?;
        check_setting(
            "the minimum",
            self.min as f64,
            0.0..=self.max as f64,
            "at most the maximum",
        )?;
        let claim = |(weight, &units): (f64, &usize)| {
            let high = units.min(self.max);
            Claim { weight, low: high.min(self.min) as f64, high: high as f64 }
        };
        let mut claims: Vec<Claim> = self.weights()?.into_iter().zip(units).map(claim).collect();
        let needed = claims.iter().map(|claim| claim.low).sum::<f64>() as usize;
        let available = claims.iter().map(|claim| claim.high).sum::<f64>() as usize;
        if n > available {
            return Err(PlanError::TooLarge { n, available });
        }
        if n < needed {
            let strata = claims.iter().filter(|claim| claim.high > 0.0).count();
            return Err(PlanError::TooSmall { n, needed, strata, min: self.min });
        }
        // Strata without variance get only what the others cannot hold.
        let reach = |claim: &Claim| if claim.weight > 0.0 { claim.high } else { claim.low };
        if claims.iter().map(reach).sum::<f64>() < n as f64 {
            for claim in &mut claims {
                *claim = Claim { weight: claim.high, low: reach(claim), high: claim.high };
            }
        }
        Ok(round(&quotas(&claims, n as f64), n))
    }

    fn weights(&self) -> Result<Vec<f64>, PlanError> {
        let populations = self.populations.iter().map(|&population| population as f64);
        let (sds, costs) = match self.method {
            Allocation::Proportional => return Ok(populations.collect()),
            Allocation::Equal => return Ok(vec![1.0; self.populations.len()]),
            Allocation::Neyman(sds) => (sds, None),
            Allocation::Optimal { sds, costs } => (sds, Some(costs)),
        };
        check_length("standard deviations", self.populations.len(), sds.len())?;
        for &sd in sds {
            check_setting("a stratum's standard deviation", sd, 0.0..=1e150, "0 or more")?;
        }
        if let Some(costs) = costs {
            self.check_costs(costs)?;
        }
        let root_cost = |stratum: usize| costs.map_or(1.0, |costs| costs[stratum].sqrt());
        Ok(populations
            .enumerate()
            .map(|(h, population)| population * sds[h] / root_cost(h))
            .collect())
    }

    fn check_costs(&self, costs: &[f64]) -> Result<(), PlanError> {
        check_length("costs", self.populations.len(), costs.len())?;
        costs
            .iter()
            .try_for_each(|&c| check_setting("a stratum's cost", c, 1e-100..=1e100, "positive"))
    }
}

/// The claims' weights times one rate, each held within its bounds, that sum to `n`.
fn quotas(claims: &[Claim], n: f64) -> Vec<f64> {
    let at = |rate: f64| claims.iter().map(move |c| (rate * c.weight).clamp(c.low, c.high));
    // The sum is linear in the rate between the rates at which a stratum meets a bound.
    let mut corners: Vec<f64> = (claims.iter().filter(|claim| claim.weight > 0.0))
        .flat_map(|claim| [claim.low / claim.weight, claim.high / claim.weight])
        .chain([0.0])
        .collect();
    corners.sort_by(f64::total_cmp);
    let past = corners.partition_point(|&rate| at(rate).sum::<f64>() < n);
    let (low, high) = (corners[past.saturating_sub(1)], corners[past.min(corners.len() - 1)]);
    let (below, above) = (at(low).sum::<f64>(), at(high).sum::<f64>());
    let along = if above > below { (n - below) / (above - below) } else { 0.0 };
    at(low + along * (high - low)).collect()
}

/// Rounds down, and hands what is left to the largest remainders, the earlier stratum on a tie.
fn round(quotas: &[f64], n: usize) -> Vec<usize> {
    let mut sizes: Vec<usize> = quotas.iter().map(|&quota| quota as usize).collect();
    let mut order: Vec<usize> = (0..quotas.len()).collect();
    order.sort_by(|&a, &b| quotas[b].fract().total_cmp(&quotas[a].fract()));
    let left = n.saturating_sub(sizes.iter().sum());
    order.into_iter().take(left).for_each(|stratum| sizes[stratum] += 1);
    sizes
}

/// The standard deviation of `y` in each stratum, for [`Allocation::Neyman`]. A row stands for
/// `counts` units, if given. NaN is missing and left out; a stratum of one unit has 0.
///
/// # Errors
/// [`PlanError::Length`], and [`PlanError::Value`] for an infinite value or for a stratum of
/// several units with fewer than two values.
pub fn stratum_sds(
    y: &[f64],
    strata: &Groups,
    counts: Option<&[f64]>,
) -> Result<Vec<f64>, PlanError> {
    check_length("values", strata.len(), y.len())?;
    check_length("counts", y.len(), counts.map_or(y.len(), <[f64]>::len))?;
    let fault =
        |row: usize, expected| PlanError::Value { what: "value", row, value: y[row], expected };
    if let Some(row) = y.iter().position(|y| y.is_infinite()) {
        return Err(fault(row, "finite"));
    }
    let sd = |rows: &[u32]| {
        let rows = || rows.iter().map(|&row| row as usize);
        let known = rows().filter(|&row| !y[row].is_nan());
        let (mut values, weights): (Vec<f64>, Vec<f64>) =
            known.map(|row| (y[row], counts.map_or(1.0, |counts| counts[row]))).unzip();
        let total = vector::sum(&weights);
        if total < 2.0 {
            let missing = rows().find(|&row| y[row].is_nan()).filter(|_| rows().len() > 1);
            return missing.map_or(Ok(0.0), |row| Err(fault(row, "known twice in each stratum")));
        }
        let mean = vector::dot(&values, &weights) / total;
        values.iter_mut().for_each(|value| *value = (*value - mean) * (*value - mean));
        Ok((vector::dot(&values, &weights) / (total - 1.0)).sqrt())
    };
    strata.members().iter().map(sd).collect()
}
