//! Closed-form variances under a plan, in the sample and in a resample, and the acceleration.
//!
//! All start from *influence values*: how much the statistic moves when a row is counted once
//! more. Their sum over a unit is that unit's influence.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};
use stat_math::adjusted::Shape;
use stat_math::vector::{mean, variance};

use super::plan::Stratum;
use super::{Blocks, Draw, Plan, RunningSums, Sampling};
use crate::kernels::{self, centred_squares, combination, sums_and_squares};

/// What the t and BCa intervals need to know of the sample beyond its resamples.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Calibration {
    /// The closed-form standard error, where there is one.
    pub std_error: Option<f64>,
    /// Its degrees of freedom.
    pub df: f64,
    /// The share of that standard error's noise which studentised resamples show.
    pub noise_shown: f64,
    /// The factor by which the resamples' spread misses the standard error; `None` for
    /// independent rows, whose BCa interval is the textbook's.
    pub shortfall: Option<f64>,
}

impl Plan {
    /// The calibration of a statistic with these influence values by row, if they are known.
    pub fn calibrate(&self, influence: Option<&[f64]>) -> Calibration {
        if let Sampling::Blocks(kind, length) = self.sampling {
            return self.calibrate_blocks(kind, length, influence);
        }
        let df = (self.units() - self.strata.len()) as f64;
        let variance = influence.map(|influence| {
            let units = self.unit_sums(influence);
            let part = |units: &[f64]| units.len() as f64 * variance(units);
            self.strata.iter().map(|stratum| part(&units[stratum.units.clone()])).sum::<f64>()
        });
        let mut calibration = Calibration {
            std_error: variance.map(f64::sqrt),
            df,
            noise_shown: 1.0,
            shortfall: None,
        };
        if self.sampling != Sampling::Independent {
            let tiny = self.strata.iter().filter(|stratum| stratum.is_tiny());
            calibration.noise_shown -=
                tiny.map(|stratum| stratum.units.len() - 1).sum::<usize>() as f64 / df;
            calibration.shortfall = Some(1.0);
        }
        if let (Sampling::TwoStage, Some(influence), Some(between)) =
            (self.sampling, influence, variance)
        {
            // The clusters' totals already vary with their rows, which a second stage counts again.
            let clusters = (0..self.units()).map(|unit| &influence[self.rows_of(unit)]);
            let within: f64 = clusters.map(squares_about_mean).sum();
            calibration.shortfall = Some(root_of_ratio(between, between + within));
        }
        calibration
    }

    /// The shape of a statistic with these influence values by row. Blocks show none.
    pub fn shape(&self, influence: &[f64]) -> Option<Shape> {
        if matches!(self.sampling, Sampling::Blocks(..)) {
            return None;
        }
        let mut units = self.unit_sums(influence).into_owned();
        for stratum in &self.strata {
            let units = &mut units[stratum.units.clone()];
            let centre = mean(units);
            units.iter_mut().for_each(|unit| *unit -= centre);
        }
        Some(Shape::of(&units))
    }

    /// Blocks miss the covariance across their joins. Extrapolating from blocks of this length
    /// and of twice that removes most of the bias: the flat-top estimate of Politis and Romano.
    fn calibrate_blocks(
        &self,
        kind: Blocks,
        length: usize,
        influence: Option<&[f64]>,
    ) -> Calibration {
        let blocks = self.rows as f64 / length as f64;
        let df = (blocks * 3.0 / 8.0).max(1.0);
        let resample_df = if kind == Blocks::Stationary { blocks / 2.0 } else { blocks - 1.0 };
        let noise_shown = df / resample_df.max(df);
        let mut calibration =
            Calibration { std_error: None, df, noise_shown, shortfall: Some(1.0) };
        if let Some(influence) = influence {
            let sums = RunningSums::new(influence);
            let resampled = sums.variance(length);
            let short = resampled * blocks / (blocks - 1.0);
            let mut target = short;
            if blocks >= 4.0 {
                let long = sums.variance(2 * length) * blocks / (blocks - 2.0);
                target = (2.0 * long - short).max(long.min(short));
            }
            calibration.std_error = Some(target.sqrt());
            calibration.shortfall = Some(root_of_ratio(target, resampled));
        }
        calibration
    }

    /// [`Draw::variance`] of a batch of resamples of whole units, from their counts. In each, a
    /// unit's influence is its own combination of the columns.
    #[inline]
    pub fn unit_variances<const B: usize>(
        &self,
        batch: [&[u8]; B],
        columns: &[impl AsRef<[f64]>],
        factors: &[&[f64]; B],
    ) -> [f64; B] {
        dispatch!(Level::new(), simd => self.unit_variances_with(simd, batch, columns, factors))
    }

    #[inline(always)]
    fn unit_variances_with<S: Simd, const B: usize>(
        &self,
        simd: S,
        batch: [&[u8]; B],
        columns: &[impl AsRef<[f64]>],
        factors: &[&[f64]; B],
    ) -> [f64; B] {
        let mut variances = [0.0; B];
        for stratum in &self.strata {
            if stratum.is_tiny() {
                for (variance, factors) in variances.iter_mut().zip(factors) {
                    *variance += stratum.own_variance(|unit| combination(columns, factors, unit));
                }
                continue;
            }
            let totals = sums_and_squares(simd, batch, columns, factors, stratum.units.clone());
            for (variance, [sum, squares]) in variances.iter_mut().zip(totals) {
                *variance += centred_squares(sum, squares, stratum.units.len() as f64)
                    * stratum.correction();
            }
        }
        variances
    }

    /// BCa's acceleration, from the statistic without each unit in turn.
    pub fn acceleration(&self, without: &[f64]) -> f64 {
        if let Sampling::Blocks(_, length) = self.sampling {
            let centre = mean(without);
            let block_sum = |block: &[f64]| block.iter().map(|value| value - centre).sum();
            let blocks: Vec<f64> = without.chunks(length).map(block_sum).collect();
            return acceleration([blocks.as_slice()]);
        }
        acceleration(self.strata.iter().map(|stratum| &without[stratum.units.clone()]))
    }
}

/// A sixth of the skewness that the jackknife values of these strata imply. Undefined values are
/// left out.
pub(crate) fn acceleration<'a>(strata: impl IntoIterator<Item = &'a [f64]>) -> f64 {
    let mut influence = Vec::new();
    for stratum in strata {
        let start = influence.len();
        influence.extend(stratum.iter().filter(|value| value.is_finite()));
        let values = &mut influence[start..];
        let (centre, share) = (mean(values), 1.0 - 1.0 / values.len() as f64);
        values.iter_mut().for_each(|value| *value = share * (centre - *value));
    }
    Shape::of(&influence).skewness / 6.0
}

fn squares_about_mean(values: &[f64]) -> f64 {
    if values.len() < 2 { 0.0 } else { variance(values) * (values.len() - 1) as f64 }
}

fn root_of_ratio(above: f64, below: f64) -> f64 {
    Some((above / below).sqrt()).filter(|root| root.is_normal()).unwrap_or(1.0)
}

impl Stratum {
    /// Whether so few units are left to draw from that a resample often shows no spread. The
    /// variance among all the stratum's units then stands in for the resample's.
    #[inline]
    fn is_tiny(&self) -> bool {
        self.aside.is_some() && self.units.len() <= 3
    }

    /// m/(m − 1) · Σ(z − z̄)² of a tiny stratum, from the differences of its units.
    #[inline]
    fn own_variance(&self, influence: impl Fn(usize) -> f64) -> f64 {
        let (a, b) = (influence(self.units.start), influence(self.units.start + 1));
        if self.units.len() == 2 {
            return (a - b) * (a - b);
        }
        let c = influence(self.units.start + 2);
        ((a - b) * (a - b) + (a - c) * (a - c) + (b - c) * (b - c)) / 2.0
    }

    /// What turns a resample's sum of squares into the variance of its total.
    #[inline]
    fn correction(&self) -> f64 {
        let units = self.units.len() as f64;
        units / (units - if self.aside.is_some() { 2.0 } else { 1.0 })
    }
}

impl Draw<'_> {
    /// The variance that this resample would estimate for a statistic with these influence
    /// values by row.
    pub fn variance(&self, influence: &[f64]) -> f64 {
        match self.plan.sampling {
            Sampling::Blocks(..) => {
                let sums = RunningSums::new(influence);
                block_variance(self.blocks.iter().map(|block| (block, sums.of(block))))
            }
            Sampling::TwoStage => self.two_stage_variance(influence),
            _ => self.plan.unit_variances(
                [&self.units],
                &[self.plan.unit_sums(influence)],
                &[&[1.0]],
            )[0],
        }
    }

    fn two_stage_variance(&self, influence: &[f64]) -> f64 {
        let wholes = self.plan.unit_sums(influence);
        let (mut picks, mut variance) = (self.picks.as_slice(), 0.0);
        for stratum in &self.plan.strata {
            let (counts, totals) =
                (&self.units[stratum.units.clone()], &wholes[stratum.units.clone()]);
            let units = counts.len() as f64;
            let centre = kernels::sum(counts, totals) / units;
            let inflation = if stratum.is_tiny() {
                variance += stratum.own_variance(|unit| wholes[unit]);
                0.0
            } else {
                stratum.correction().sqrt()
            };
            for unit in stratum.units.clone() {
                for _ in 0..self.units[unit] {
                    let copy;
                    (copy, picks) = picks.split_at(self.plan.rows_of(unit).len());
                    let total: f64 = copy.iter().map(|&row| influence[row as usize]).sum();
                    variance +=
                        (inflation * (wholes[unit] - centre) + total - wholes[unit]).powi(2);
                }
            }
        }
        variance
    }
}

/// The variance of the total of a resample's blocks, which are independent, from their sums.
#[inline]
pub(crate) fn block_variance<'a>(blocks: impl Iterator<Item = (&'a Range<usize>, f64)>) -> f64 {
    let [mut rows, mut total, mut squares, mut products, mut lengths] = [0.0; 5];
    for (block, sum) in blocks {
        let length = (block.end - block.start) as f64;
        rows += length;
        total += sum;
        squares += sum * sum;
        products += sum * length;
        lengths += length * length;
    }
    let mean = total / rows;
    let centred = squares - 2.0 * mean * products + mean * mean * lengths;
    let left_by_centring = 1.0 - lengths / (rows * rows);
    if centred > 1e-14 * squares && left_by_centring > 0.0 {
        centred / left_by_centring
    } else {
        0.0
    }
}
