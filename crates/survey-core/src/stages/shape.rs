//! How evenly the sampling units bear an estimate.
//!
//! Only the first stage that is left to chance counts: the PSUs, and the units within a PSU that
//! was taken for certain.

use stat_math::shape::Shape;

use super::{Stage, Stages, Stratum};
use crate::sparse::Sparse;

impl Stratum {
    fn is_first_left_to_chance(&self) -> bool {
        self.reach == 1.0 && self.scale > 0.0
    }

    /// The finite population correction.
    fn correction(&self) -> f64 {
        1.0 - self.fraction
    }
}

impl Stages {
    /// The shape of a sum with these [`unit_totals`](Self::unit_totals).
    pub fn shape(&self, totals: &[Sparse]) -> Shape {
        let (sum, size) =
            totals[0].values.iter().fold((0.0, 0.0), |(sum, size), z| (sum + z, size + z.abs()));
        let are_residuals = f64::abs(sum) <= 1e-6 * size;
        let (mut moments, mut units) = ([0.0; 3], 0);
        for (stage, totals) in self.stages.iter().zip(totals).filter(|(s, _)| s.has_first_chance) {
            let stratum_of = |unit: &u32| stage.stratum_of_unit[*unit as usize];
            let mut values = &totals.values[..];
            for touched in totals.indices.chunk_by(|a, b| stratum_of(a) == stratum_of(b)) {
                let own;
                (own, values) = values.split_at(touched.len());
                let stratum = &stage.strata[stratum_of(&touched[0]) as usize];
                if stratum.is_first_left_to_chance() {
                    let part = stage.moments(stratum, touched, own, are_residuals);
                    moments = std::array::from_fn(|k| moments[k] + part[k]);
                    units += touched.len();
                }
            }
        }
        Shape::from_powers(moments, units)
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
    pub(super) fn find_first_chance(&mut self) {
        self.has_first_chance = self.strata.iter().any(Stratum::is_first_left_to_chance);
    }

    /// A stratum's part in the variance, the third cumulant and the sum of fourth powers. The
    /// units that are not `touched` have a total of zero.
    fn moments(
        &self,
        stratum: &Stratum,
        touched: &[u32],
        totals: &[f64],
        are_residuals: bool,
    ) -> [f64; 3] {
        let (m, sum) = (stratum.units.len() as f64, totals.iter().sum::<f64>());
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
