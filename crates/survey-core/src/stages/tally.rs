//! The sampling units as the [adjusted interval](stat_math::adjusted) needs them.
//!
//! Only the first stage that is left to chance counts: the PSUs, and the units within a PSU that
//! was taken for certain.

use std::borrow::Cow;

use stat_math::adjusted::{self, Tally, Unit};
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
        tally(self, totals, scale.recip(), fitted)
    }

    /// The degrees of freedom of a domain whose PSUs have `own`. The units within each certain PSU
    /// bring theirs, and Satterthwaite's formula joins all by their Σw².
    pub fn joined_df(&self, weighed: &Weighed, own: f64) -> f64 {
        let (mut among_psus, mut within, mut noise) = (0.0, 0.0, 0.0);
        for (index, (stage, runs)) in self.stages.iter().zip(&weighed.runs.0).enumerate() {
            let sizes = weighed.sizes(index);
            for (code, places) in runs.by_stratum() {
                let stratum = &stage.strata[code];
                let variance = stratum.correction() * places.map(|at| sizes.at(at)[1]).sum::<f64>();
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

stat_math::vectorised! {
    fn tally(
        stages: &Stages,
        totals: &UnitTotals,
        per_scale: f64,
        fitted: Option<&dyn Fn(usize) -> f64>,
    ) -> Tally {
        let UnitTotals { weighed, contributions, leverage } = *totals;
        let per_weight = sum(&weighed.weights).recip();
        let mean = sum(&contributions[0]) * per_weight;
        let (parts, per_part) = match leverage {
            Leverage::Of(parts) => (Some(parts), sum(&parts[0]).recip()),
            _ => (None, per_weight),
        };
        let pull = if matches!(leverage, Leverage::None) { 0.0 } else { 1.0 };
        let mut tally = Tally::default();
        for (index, (stage, runs)) in stages.stages.iter().zip(&weighed.runs.0).enumerate() {
            let (values, sizes) = (&contributions[index][..], weighed.sizes(index));
            let (units, parts) = (&runs.units[..], parts.map(|parts| &parts[index][..]));
            let mut residuals = Cow::Borrowed(values);
            for (code, places) in runs.by_stratum() {
                let stratum = &stage.strata[code];
                if !stratum.is_first_left_to_chance() {
                    continue;
                }
                let (size, total) = (stratum.units.len(), values[places.clone()].iter().sum::<f64>());
                let mut left = total;
                if let Some(fitted) = fitted {
                    let of_unit = |unit: usize| fitted(stage.first_slot + code + unit);
                    let residuals = residuals.to_mut();
                    places.clone().for_each(|at| residuals[at] -= of_unit(units[at] as usize));
                    left -= of_unit(stratum.units.end);
                }
                let (residuals, centre) = (&residuals[..], if size > 1 { left / size as f64 } else { 0.0 });
                let weight = places.clone().take(2).map(|at| sizes.at(at)[0]).sum::<f64>();
                let (correction, residual) = (stratum.correction(), (total - weight * mean) * per_scale);
                let own = adjusted::Stratum { units: places, size, correction, residual };
                tally.add_each(own, #[inline(always)] |at| {
                    let [own, squares] = sizes.at(at);
                    let share = if let Some(parts) = parts { (parts[at] * per_part).max(0.0) } else { own * per_part };
                    let (mut deviation, mut each) = ((residuals[at] - centre) * per_scale, share * per_weight);
                    if stage.chances.is_some() {
                        let factor = stage.hajek_factor(units[at] as usize);
                        (deviation, each) = (deviation * factor.sqrt(), each * factor);
                    }
                    let variances = [each, each * (squares / own), each * own];
                    (own > 0.0).then_some(Unit { deviation, share: share * pull, variances })
                });
            }
        }
        tally
    }
}
