//! Bell and McCaffrey's variance and degrees of freedom for a mean, stratum by stratum.
//!
//! In a stratum of m units, one with a share h of the weight has the leverage ℓ = h − h̄ + 1/m on
//! its own deviation. Without strata that is h, as published; for a total it is 1/m, which gives
//! the usual m/(m − 1).

use std::ops::Range;

use stat_types::Adjustment;

use super::Shape;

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
    pub fn add(
        &mut self,
        Stratum { units, size, correction, residual }: Stratum<impl AsRef<[Unit]>>,
    ) {
        let units = units.as_ref();
        let places = Stratum { units: 0..units.len(), size, correction, residual };
        self.add_each(places, |at| Some(units[at]));
    }

    /// The same without storing the units: `unit` gives the one at a place, if there is any.
    #[inline(always)]
    pub fn add_each(
        &mut self,
        stratum: Stratum<Range<usize>>,
        unit: impl Fn(usize) -> Option<Unit>,
    ) {
        let Stratum { units: places, size, correction, residual } = stratum;
        // The models lie side by side in a vector, whose fourth lane is idle.
        let (mut count, mut shares, mut deviations, mut totals) = (0, 0.0, 0.0, [0.0; 4]);
        for at in places.clone() {
            let Some(Unit { deviation, share, variances: [a, b, c] }) = unit(at) else { continue };
            (count, shares, deviations) = (count + 1, shares + share, deviations + deviation);
            totals = [totals[0] + a, totals[1] + b, totals[2] + c, 0.0];
        }
        let (m, others) = (size as f64, (size - count) as f64);
        let other =
            Unit { deviation: -deviations / others.max(1.0), share: 0.0, variances: [0.0; 3] };
        // A lonely unit is centred on the others, and so has no leverage.
        let (base, most) = ((1.0 - shares) / m, if size > 1 { FULL_LEVERAGE } else { 0.0 });

        let (mut powers, mut corrected, mut sums) = ([0.0; 3], 0.0, [[0.0; 4]; 5]);
        for at in places.start..places.end + usize::from(count < size) {
            let (times, unit) =
                if at < places.end { (1.0, unit(at)) } else { (others, Some(other)) };
            let Some(Unit { deviation: z, share, variances: [a, b, c] }) = unit else { continue };
            let (l, s) = ((share + base).clamp(0.0, most), [a, b, c, 0.0]);
            let (c, square) = (1.0 / (1.0 - l), times * z * z);
            corrected += c * square;
            powers = [powers[0] + square, powers[1] + square * z, powers[2] + square * z * z];
            for model in 0..4 {
                let (s, v) = (s[model], s[model] - totals[model] / 2.0 * l);
                let terms = [s - 2.0 * l * v, c * s * (s - 4.0 * l * v), l * l, v * v, l * v];
                for k in 0..5 {
                    sums[k][model] += times * c * terms[k];
                }
            }
        }
        for model in 0..3 {
            let [mean, own, ll, vv, lv] = &sums;
            let (ll, vv, lv) = (ll[model], vv[model], lv[model]);
            self.expected[model] += correction * mean[model];
            self.spread[model] +=
                correction * correction * (own[model] + 2.0 * (ll * vv + lv * lv));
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
        self.powers = std::array::from_fn(|k| self.powers[k] + parts[k]);
        self.corrected += correction * corrected;
        self.units += count;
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
