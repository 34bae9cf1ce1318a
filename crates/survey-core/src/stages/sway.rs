//! How evenly the sampling units bear an estimate.
//!
//! Only the first stage that is left to chance counts: the PSUs, and the units within a PSU that
//! was taken for certain.

use std::ops::Range;

use stat_math::shape::Shape;

use super::{Stage, Stages, Stratum};
use crate::sparse::Sparse;
use crate::sway::Sway;

/// How the units share the information about a coefficient.
pub(crate) struct Leverage {
    /// Their effective number.
    pub units: f64,
    /// The factor by which the jackknife's variance exceeds the linearised one, if each unit's
    /// leverage is its share.
    pub inflation: f64,
}

impl Stages {
    /// Each stratum that has some of these [unit totals](super::Runs::totals), with the number of
    /// its stage and their places there.
    fn touched<'a>(
        &'a self,
        totals: &'a [Sparse],
    ) -> impl Iterator<Item = (usize, &'a Stratum, Range<usize>)> {
        let stages = self.stages.iter().enumerate().filter(|(_, stage)| stage.has_first_chance);
        let strata = stages.flat_map(move |(index, stage)| {
            let stratum_of = move |unit: &u32| stage.stratum_of_unit[*unit as usize] as usize;
            let runs = totals[index].indices.chunk_by(move |a, b| stratum_of(a) == stratum_of(b));
            runs.scan(0, move |end, run| {
                let start = std::mem::replace(end, *end + run.len());
                Some((index, &stage.strata[stratum_of(&run[0])], start..*end))
            })
        });
        strata.filter(|(_, stratum, _)| stratum.is_first_left_to_chance())
    }

    /// The shape of a sum with these [unit totals](super::Runs::totals), and Welch's degrees of
    /// freedom of its strata's variances.
    pub fn sway(&self, totals: &[Sparse]) -> Sway {
        let sum: f64 = totals[0].values.iter().sum();
        let size: f64 = totals.iter().flat_map(|stage| &stage.values).map(|z| z.abs()).sum();
        let are_residuals = sum.abs() <= 1e-6 * size;
        let (mut powers, mut spread, mut units) = ([0.0; 3], 0.0, 0);
        for (stage, stratum, run) in self.touched(totals) {
            let Sparse { indices, values } = &totals[stage];
            // As shares of their size, no power of the totals overflows.
            let own = values[run.clone()].iter().map(|total| total / size);
            let part =
                self.stages[stage].powers(stratum, &indices[run.clone()], own, are_residuals);
            powers = std::array::from_fn(|k| powers[k] + part[k]);
            // The 2s undo the bias of a squared variance.
            spread += part[0] * part[0] / ((run.len() - 1).max(1) + 2) as f64;
            units += run.len();
        }
        let shape = Shape::from_powers(powers, units);
        Sway { shape, ..Sway::NONE }.at_most(powers[0] * powers[0] / spread - 2.0)
    }

    /// From the [unit totals](super::Runs::totals) of a coefficient's influence and information.
    pub fn leverage(&self, totals: &[Sparse], information: &[Sparse]) -> Leverage {
        let whole: f64 = information[0].values.iter().sum();
        let [mut count, mut shares, mut squares, mut plain, mut corrected] = [0.0; 5];
        for (stage, stratum, run) in self.touched(totals) {
            for (total, own) in
                totals[stage].values[run.clone()].iter().zip(&information[stage].values[run])
            {
                let share = (own / whole).clamp(0.0, 1.0 - 1e-8);
                let square = stratum.correction() * total * total;
                count += 1.0;
                shares += stratum.correction() * share;
                squares += (stratum.correction() * share).powi(2);
                plain += square;
                corrected += square / ((1.0 - share) * (1.0 - share));
            }
        }
        let or = |value: f64, default| if value.is_finite() { value } else { default };
        Leverage {
            units: or(shares * shares / squares, f64::INFINITY),
            inflation: or(corrected / plain * (1.0 - 1.0 / count).powi(2), 1.0),
        }
    }

    /// Satterthwaite's degrees of freedom over the strata that `rows` reach, if the rows were
    /// independent and varied alike. They are few where a stratum of few units has great weight.
    pub fn effective_df(&self, rows: &[u32], weights: &[f64]) -> f64 {
        let (mut variance, mut spread) = (0.0, 0.0);
        for stage in self.stages.iter().filter(|stage| stage.has_first_chance) {
            let codes = stage.units.codes();
            let mut rows = (rows.iter().map(|&row| (codes[row as usize], weights[row as usize])))
                .filter(|&(_, weight)| weight > 0.0)
                .peekable();
            while let Some((mut unit, weight)) = rows.next() {
                let stratum = &stage.strata[stage.stratum_of_unit[unit as usize] as usize];
                let (mut squares, mut df) = (weight * weight, 0_u32);
                while let Some((next, weight)) =
                    rows.next_if(|&(next, _)| (next as usize) < stratum.units.end)
                {
                    squares += weight * weight;
                    df += u32::from(next != std::mem::replace(&mut unit, next));
                }
                if stratum.is_first_left_to_chance() {
                    let part = stratum.correction() * squares;
                    variance += part;
                    spread += part * part / f64::from(df.max(1));
                }
            }
        }
        Some(variance * variance / spread).filter(|df| df.is_normal()).unwrap_or(f64::INFINITY)
    }
}

impl Stage {
    /// A stratum's part in the variance, the third cumulant and the sum of fourth powers. The
    /// units that are not `touched` have a total of zero.
    fn powers(
        &self,
        stratum: &Stratum,
        touched: &[u32],
        totals: impl Iterator<Item = f64> + Clone,
        are_residuals: bool,
    ) -> [f64; 3] {
        let (m, sum) = (stratum.units.len() as f64, totals.clone().sum::<f64>());
        let mean = if m > 1.0 { sum / m } else { 0.0 };
        let powers = |deviation: f64, tilt: f64| {
            let part = stratum.correction() * tilt * deviation;
            [part * deviation, part * part * deviation, (part * deviation).powi(2)]
        };
        let mut sums = powers(-mean, 1.0).map(|power| power * (m - touched.len() as f64));
        for (&unit, total) in touched.iter().zip(totals) {
            let powers = powers(total - mean, self.tilt(unit as usize));
            sums = std::array::from_fn(|k| sums[k] + powers[k]);
        }
        let inflation = m / (m - 1.0).max(1.0);
        let variance = inflation * sums[0];
        let third = match stratum.units.len() {
            // Two deviations are always symmetric. But residuals centre on zero, so the pair's sum
            // shows on which side a stray one lies; more than their gap is the stratum's own level.
            2 if are_residuals && variance > 0.0 => {
                let gap = (variance / stratum.correction()).sqrt();
                variance * stratum.correction() * sum.clamp(-gap, gap)
            }
            ..=2 => 0.0,
            _ => inflation * m / (m - 2.0) * sums[1],
        };
        [variance, third, inflation * inflation * sums[2]]
    }
}
