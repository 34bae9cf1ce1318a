//! The sampling units as the [adjusted interval](stat_math::adjusted) needs them.
//!
//! Only the first stage that is left to chance counts: the PSUs, and the units within a PSU that
//! was taken for certain.

use std::borrow::Cow;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use stat_math::adjusted::{self, Tally};
use stat_math::lanes::{self, load};
use stat_math::vector::sum;

use super::{Stages, Weighed};

/// An estimate's [totals](super::Runs::totals) by unit, at each stage.
pub(crate) struct UnitTotals<'a> {
    pub weighed: &'a Weighed,
    /// Of weight × influence.
    pub contributions: &'a [Vec<f64>],
    pub leverage: Leverage<'a>,
}

/// What lets a unit pull the estimate towards itself.
#[derive(Clone, Copy)]
pub(crate) enum Leverage<'a> {
    /// Nothing: the estimate is a total.
    None,
    /// Its share of the weight, as in a mean.
    Weight,
    /// Its share of these totals: a ratio's denominator, or the information on a coefficient.
    Of(&'a [Vec<f64>]),
}

impl Stages {
    /// Tallies the contributions over `scale`, less the part that calibration has `fitted` to each
    /// slot. The units that the estimate does not touch share what is left of their stratum, which
    /// keeps the time in step with the domain.
    pub fn tally(
        &self,
        totals: &UnitTotals,
        scale: f64,
        fitted: Option<&dyn Fn(usize) -> f64>,
    ) -> Tally {
        dispatch!(Level::new(), simd => self.tally_lanes(simd, totals, scale.recip(), fitted))
    }

    #[inline(always)]
    fn tally_lanes<S: Simd>(
        &self,
        simd: S,
        &UnitTotals { weighed, contributions, leverage }: &UnitTotals,
        per_scale: f64,
        fitted: Option<&dyn Fn(usize) -> f64>,
    ) -> Tally {
        let per_weight = sum(&weighed.weights).recip();
        let mean = sum(&contributions[0]) * per_weight;
        let parts = if let Leverage::Of(parts) = leverage { Some(parts) } else { None };
        let per_part = parts.map_or(per_weight, |parts| sum(&parts[0]).recip());
        let pull = if matches!(leverage, Leverage::None) { 0.0 } else { 1.0 };
        let (zero, lane) = (f64x8::splat(simd, 0.0), lanes::numbers(simd));
        let mut tally = Tally::default();
        for (index, (stage, runs)) in self.stages.iter().zip(&weighed.runs.0).enumerate() {
            let (values, (weights, squares)) = (&contributions[index][..], weighed.sizes(index));
            let parts = parts.map_or(weights, |parts| &parts[index]);
            let factors = runs.units.iter().map(|&unit| stage.hajek_factor(unit as usize));
            let factors: Option<Vec<f64>> = stage.chances.is_some().then(|| factors.collect());
            let mut residuals = Cow::Borrowed(values);
            for (code, places) in runs.by_stratum() {
                let stratum = &stage.strata[code];
                if !stratum.is_first_left_to_chance() {
                    continue;
                }
                let (size, total) =
                    (stratum.units.len(), values[places.clone()].iter().sum::<f64>());
                let mut left = total;
                if let Some(fitted) = fitted {
                    let of_unit = |unit: usize| fitted(stage.first_slot + code + unit);
                    let residuals = residuals.to_mut();
                    places.clone().for_each(|at| residuals[at] -= of_unit(runs.units[at] as usize));
                    left -= of_unit(stratum.units.end);
                }
                let (end, centre) = (places.end, if size > 1 { left / size as f64 } else { 0.0 });
                let residual = (total - weights[places.clone()].iter().take(2).sum::<f64>() * mean)
                    * per_scale;
                let own = adjusted::Stratum {
                    units: places,
                    size,
                    correction: stratum.correction(),
                    residual,
                };
                tally.add_lanes(
                    simd,
                    own,
                    #[inline(always)]
                    |at| {
                        let own = load(simd, weights, at);
                        let heft = if let Some(squares) = squares {
                            load(simd, squares, at) / own
                        } else {
                            own
                        };
                        let share = (load(simd, parts, at) * per_part).max(zero);
                        let (mut z, mut each) =
                            ((load(simd, &residuals, at) - centre) * per_scale, share * per_weight);
                        if let Some(factors) = &factors {
                            let factor = load(simd, factors, at);
                            (z, each) = (z * factor.sqrt(), each * factor);
                        }
                        let is_unit = own.simd_gt(zero) & lane.simd_lt((end - at) as f64);
                        let mut fields =
                            [zero + 1.0, z, share * pull, each, each * heft, each * own];
                        for field in &mut fields {
                            *field = is_unit.select(*field, zero);
                        }
                        fields
                    },
                );
            }
        }
        tally
    }

    /// The degrees of freedom of a domain whose PSUs have `own`. The units within each certain PSU
    /// bring theirs, and Satterthwaite's formula joins all by their Σw².
    pub fn joined_df(&self, weighed: &Weighed, own: f64) -> f64 {
        let (mut among_psus, mut within, mut noise) = (0.0, 0.0, 0.0);
        for (index, (stage, runs)) in self.stages.iter().zip(&weighed.runs.0).enumerate() {
            let (weights, squares) = weighed.sizes(index);
            let square =
                |at: usize| squares.map_or(weights[at] * weights[at], |squares| squares[at]);
            for (code, places) in runs.by_stratum() {
                let stratum = &stage.strata[code];
                let variance = stratum.correction() * places.map(square).sum::<f64>();
                if stratum.is_first_left_to_chance() && index == 0 {
                    among_psus += variance;
                } else if stratum.is_first_left_to_chance() {
                    within += variance;
                    noise += variance * variance / (stratum.units.len() as f64 - 1.0).max(1.0);
                }
            }
        }
        let df = (among_psus + within).powi(2) / (among_psus * among_psus / own + noise);
        if within > 0.0 { df.min(own) } else { own }
    }
}
