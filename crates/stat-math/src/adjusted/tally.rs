//! Bell and McCaffrey's variance and degrees of freedom for a mean, stratum by stratum.
//!
//! In a stratum of m units, one with a share h of the weight has the leverage ℓ = h − h̄ + 1/m on
//! its own deviation. Without strata that is h, as published; for a total it is 1/m, which gives
//! the usual m/(m − 1).

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use stat_types::Adjustment;

use super::Shape;
use crate::lanes;

/// A leverage this close to 1 is 1 but for rounding.
const FULL_LEVERAGE: f64 = 1.0 - 1e-8;

/// A row or a cluster that bears on an estimate.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    /// Its contribution to the estimate, less the mean of its stratum.
    pub deviation: f64,
    /// Its share of the weight of a mean, or of the information on a coefficient; 0 for a total.
    pub share: f64,
    /// The variance of its contribution under three working models, each up to a constant: rows are
    /// independent and as precise as they are heavy, independent and equally precise, or alike.
    /// For a mean these are Σw, Σw² and (Σw)².
    pub variances: [f64; 3],
}

/// Units that were drawn together.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Stratum<U> {
    /// Those that bear on the estimate. The others share equally what is left of the deviations.
    pub units: U,
    /// The number of all.
    pub size: usize,
    /// The finite population correction.
    pub correction: f64,
    /// The sum of the units' residuals from the whole sample's mean; used only for a pair.
    pub residual: f64,
}

/// The sums over strata from which an [`Adjustment`] follows.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Tally {
    /// The conventional variance, the third cumulant and the sum of fourth powers.
    powers: [f64; 3],
    /// CR2.
    corrected: f64,
    units: usize,
    /// Under each working model, the mean of CR2 and half its variance.
    expected: [f64; 3],
    spread: [f64; 3],
}

impl Tally {
    /// Adds a stratum. Deviations should be in units that keep their fourth powers finite.
    pub fn add(&mut self, stratum: Stratum<impl AsRef<[Unit]>>) {
        let Stratum { ref units, size, correction, residual } = stratum;
        let (units, fields) =
            (units.as_ref(), |&Unit { deviation, share, variances: [a, b, c] }| {
                [1.0, deviation, share, a, b, c]
            });
        let places = Stratum { units: 0..units.len(), size, correction, residual };
        dispatch!(Level::new(), simd => self.add_lanes(simd, places, |start| {
            let eight: [_; 8] = from_fn(|lane| units.get(start + lane).map_or([0.0; 6], fields));
            from_fn(|field| f64x8::from_fn(simd, |lane| eight[lane][field]))
        }));
    }

    /// The same without storing the units. `eight` gives those from a place on: a 1 and then the
    /// fields of each [`Unit`], or zeros where there is none.
    #[inline(always)]
    pub fn add_lanes<S: Simd>(
        &mut self,
        simd: S,
        Stratum { units: places, size, correction, residual }: Stratum<Range<usize>>,
        eight: impl Fn(usize) -> [f64x8<S>; 6],
    ) {
        let zero = f64x8::splat(simd, 0.0);
        let mut sums = [zero; 8];
        for start in places.clone().step_by(8) {
            sums.iter_mut().zip(eight(start)).for_each(|(sum, field)| *sum += field);
        }
        let [count, deviations, shares, totals @ ..] = lanes::sums(sums);
        let (m, others) = (size as f64, size as f64 - count);
        // Each lane stands for an eighth of the other units.
        let other =
            [zero + others / 8.0, zero - deviations / others.max(1.0), zero, zero, zero, zero];
        // A lonely unit is centred on the others, and so has no leverage.
        let (base, most) = ((1.0 - shares) / m, if size > 1 { FULL_LEVERAGE } else { 0.0 });

        let mut sums = [[zero; 8]; 3];
        for start in (places.start..places.end + 8 * usize::from(others > 0.0)).step_by(8) {
            let [times, z, share, variances @ ..] =
                if start < places.end { eight(start) } else { other };
            let l = (share + base).max(zero).min(most);
            let (c, square) = ((zero + 1.0) / (-l + 1.0), times * z * z);
            let moments = [square, square * z, square * z * z];
            for (model, sums) in sums.iter_mut().enumerate() {
                let (s, v) = (variances[model], variances[model] - l * (totals[model] / 2.0));
                let terms = [s - l * v * 2.0, c * s * (s - l * v * 4.0), l * l, v * v, l * v];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += times * c * term);
                // The spare places hold what is the same under every model.
                sums[5] += moments[model];
                sums[6] += c * square;
            }
        }
        let (mut powers, mut corrected) = ([0.0; 3], 0.0);
        for (model, sums) in sums.into_iter().enumerate() {
            let [mean, own, ll, vv, lv, power, cr2, _] = lanes::sums(sums);
            self.expected[model] += correction * mean;
            self.spread[model] += correction * correction * (own + 2.0 * (ll * vv + lv * lv));
            (powers[model], corrected) = (power, cr2);
        }

        let scale = correction * m / (m - 1.0).max(1.0);
        let variance = scale * powers[0];
        let third = if size > 2 {
            scale * correction * m / (m - 2.0) * powers[1]
        } else {
            // Two deviations are always symmetric, but the pair's residual shows on which side a
            // stray one lies. More than their gap is the stratum's own level.
            let gap = (2.0 * powers[0]).sqrt();
            variance * correction * residual.max(-gap).min(gap)
        };
        let parts = [variance, third, scale * scale * powers[2]];
        self.powers = from_fn(|k| self.powers[k] + parts[k]);
        self.corrected += correction * corrected;
        self.units += count as usize;
    }

    /// The conventional variance of the deviations.
    pub fn variance(&self) -> f64 {
        self.powers[0]
    }

    /// Satterthwaite's degrees of freedom of CR2. `independent` is the share of the estimate's
    /// variance that independent rows would give. It places the working model between independent
    /// and alike rows, as Imbens and Kolesár's (2016) estimated correlation does.
    pub fn df(&self, independent: f64) -> f64 {
        let [precise, equal, alike] = [0, 1, 2].map(|k| self.spread[k].sqrt() / self.expected[k]);
        // Bell and McCaffrey's model lets no heavy row matter, and the other lets one decide all.
        let apart = (precise + equal) / 2.0;
        let noise = if independent < 1.0 { alike + independent * (apart - alike) } else { apart };
        if noise > 0.0 { 1.0 / (noise * noise) } else { f64::INFINITY }
    }

    /// The tails of the contributions.
    pub fn shape(&self) -> Shape {
        Shape::from_powers(self.powers, self.units)
    }

    /// The adjustment of an estimate with this conventional standard error; see [`df`](Self::df).
    pub fn adjustment(&self, std_error: f64, independent: f64) -> Adjustment {
        let (shape, inflation) = (self.shape(), self.corrected / self.variance());
        let std_error = std_error * if inflation.is_finite() { inflation.sqrt() } else { 1.0 };
        Adjustment { std_error, df: self.df(independent).min(shape.df), skewness: shape.skewness }
    }
}
