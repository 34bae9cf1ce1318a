//! The sampling units as the [adjusted interval](stat_math::adjusted) needs them.
//!
//! Only the first stage that is left to chance counts: the PSUs, and the units within a PSU that
//! was taken for certain.

use stat_math::adjusted::{self, Tally, Unit};

use super::Stages;
use crate::sparse::Sparse;

/// An estimate's [totals](super::Runs::totals) by unit, at each stage.
pub(crate) struct UnitTotals<'a> {
    /// Of weight × influence.
    pub contributions: &'a [Sparse],
    /// Of the weights and of their squares.
    pub sizes: &'a [Vec<[f64; 2]>],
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
    Of(&'a [Sparse]),
}

impl Stages {
    /// Tallies the contributions over `scale`, less the part that calibration has `fitted` to each
    /// slot. The units that the estimate does not touch share what is left of their stratum, which
    /// keeps the time in step with the domain.
    pub fn tally(&self, totals: &UnitTotals, scale: f64, fitted: impl Fn(usize) -> f64) -> Tally {
        let UnitTotals { contributions, sizes, leverage } = *totals;
        let weight: f64 = sizes[0].iter().map(|size| size[0]).sum();
        let mean = contributions[0].values.iter().sum::<f64>() / weight;
        let information = match leverage {
            Leverage::Of(parts) => Some((parts, parts[0].values.iter().sum::<f64>())),
            _ => None,
        };
        let (mut tally, mut units) = (Tally::default(), Vec::new());
        for (index, stage) in self.stages.iter().enumerate() {
            let (Sparse { indices, values }, sizes) = (&contributions[index], &sizes[index]);
            for (code, places) in stage.by_stratum(indices) {
                let stratum = &stage.strata[code];
                if !stratum.is_first_left_to_chance() {
                    continue;
                }
                let slot = |unit: usize| stage.first_slot + code + unit;
                let (size, sum) = (stratum.units.len(), values[places.clone()].iter().sum::<f64>());
                let centre = if size > 1 {
                    (sum - fitted(slot(stratum.units.end))) / size as f64
                } else {
                    0.0
                };
                let mut residual = sum;
                units.clear();
                for at in places.filter(|&at| sizes[at][0] > 0.0) {
                    let (unit, [own, squares]) = (indices[at] as usize, sizes[at]);
                    let share = information.map_or(own / weight, |(parts, all)| {
                        (parts[index].values[at] / all).max(0.0)
                    });
                    let hajek_factor = stage.hajek_factor(unit);
                    residual -= own * mean;
                    units.push(Unit {
                        deviation: (values[at] - fitted(slot(unit)) - centre) / scale
                            * hajek_factor.sqrt(),
                        share: if matches!(leverage, Leverage::None) { 0.0 } else { share },
                        variances: [1.0, squares / own, own]
                            .map(|each| hajek_factor * share * each / weight),
                    });
                }
                let (correction, residual) = (stratum.correction(), residual / scale);
                tally.add(adjusted::Stratum { units: &units, size, correction, residual });
            }
        }
        tally
    }
}
