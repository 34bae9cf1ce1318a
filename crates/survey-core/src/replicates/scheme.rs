//! What a made replicate multiplies the weights of each sampling unit by.
//!
//! The linearised variance of a total is a sum over the strata of every stage, each of which adds
//! c · m/(m − 1) · Σ(zᵢ − z̄)² for its m units. There c = π(1 − f), where f is the stratum's
//! sampling fraction and π the chance of the cluster that it lies in, or 1 at the first stage.
//! Both schemes reproduce that sum:
//!
//! - The jackknife drops each unit of each such stratum in turn, with the coefficient c(m − 1)/m.
//! - The bootstrap draws m − 1 units, and gives one that comes up k times the factor
//!   a = 1 + λ(k·m/(m − 1) − 1), which has mean 1 and variance λ². A row's factor is the product
//!   over its stages, and so is never negative. The factor A of the cluster above multiplies a
//!   stratum's variance by E(A²), so λ² = c/E(A²). With one stage that is the rescaling of Rao
//!   and Wu (1988); Beaumont and Émond (2022) treat several.

use std::ops::Range;

use rand::RngExt;
use stat_math::random::fast_stream;
use stat_types::{Groups, Seed};

use crate::stages::Stages;

#[derive(Debug, Clone, Copy)]
pub(super) enum Scheme {
    Bootstrap { count: usize, seed: Seed },
    Jackknife,
}

/// A [`Scheme`] on the stages of a design. A *leaf* is a unit of the last stage that adds variance.
#[derive(Debug)]
pub(super) struct Resampler {
    pub scheme: Scheme,
    stages: Vec<Stage>,
    /// The strata that add variance, stage after stage.
    pub strata: Vec<Stratum>,
    /// The stratum and the unit that each replicate of the jackknife drops.
    pub dropped: Vec<(usize, usize)>,
    /// The largest of the stages' factors for lonely units.
    inflation: f64,
}

#[derive(Debug)]
struct Stage {
    units: usize,
    /// Where the units within each unit of the stage above begin, and where the last end.
    starts: Vec<usize>,
}

/// A stratum whose units are resampled. One with a single unit is there to be adjusted.
#[derive(Debug)]
pub(super) struct Stratum {
    pub stage: usize,
    pub units: Range<usize>,
    /// The unit of the stage above that it lies in.
    parent: usize,
    /// The jackknife's coefficient.
    coefficient: f64,
    /// The bootstrap's λ.
    spread: f64,
}

impl Resampler {
    /// The resampler, and the leaf of each row.
    pub fn new(scheme: Scheme, design: &Stages) -> (Self, &Groups) {
        let is_random = |stratum: &crate::stages::Stratum| stratum.scale > 0.0;
        let last = design.stages.iter().rposition(|stage| stage.strata.iter().any(is_random));
        let used = &design.stages[..=last.unwrap_or(0)];
        let inflation = used.iter().map(|stage| stage.inflation).fold(1.0, f64::max);

        let mut stages = Vec::new();
        let mut strata = Vec::new();
        // E(A²) of each unit of the stage above.
        let mut above = vec![1.0; design.first().strata.len()];
        for (depth, stage) in used.iter().enumerate() {
            let mut mean_squares = Vec::with_capacity(stage.units.count());
            for (parent, stratum) in stage.strata.iter().enumerate() {
                let mut variance = 0.0;
                if is_random(stratum) {
                    let m = stratum.units.len() as f64;
                    let c = stratum.reach * stratum.correction();
                    variance = stage.inflation / inflation * c / above[parent];
                    strata.push(Stratum {
                        stage: depth,
                        units: stratum.units.clone(),
                        parent,
                        coefficient: stage.inflation * c * (m - 1.0).max(1.0) / m,
                        spread: variance.sqrt(),
                    });
                }
                mean_squares.resize(stratum.units.end, above[parent] * (1.0 + variance));
            }
            above = mean_squares;
            let units = stage.units.count();
            let starts = stage.strata.iter().map(|stratum| stratum.units.start).chain([units]);
            stages.push(Stage { units, starts: starts.collect() });
        }

        let mut dropped = Vec::new();
        if let Scheme::Jackknife = scheme {
            for (index, stratum) in strata.iter().enumerate() {
                dropped.extend(stratum.units.clone().map(|unit| (index, unit)));
            }
        }
        (Self { scheme, stages, strata, dropped, inflation }, &used[used.len() - 1].units)
    }

    pub fn count(&self) -> usize {
        match self.scheme {
            Scheme::Bootstrap { count, .. } => count,
            Scheme::Jackknife => self.dropped.len(),
        }
    }

    /// What each replicate's squared deviation counts in a variance.
    pub fn coefficients(&self) -> Vec<f64> {
        match self.scheme {
            Scheme::Bootstrap { count, .. } => vec![self.inflation / (count as f64 - 1.0); count],
            Scheme::Jackknife => {
                self.dropped.iter().map(|&(stratum, _)| self.strata[stratum].coefficient).collect()
            }
        }
    }

    pub fn leaf_count(&self) -> usize {
        self.stages[self.stages.len() - 1].units
    }

    /// The leaves within some units of a stage.
    pub fn leaves(&self, stage: usize, mut units: Range<usize>) -> Range<usize> {
        for Stage { starts, .. } in &self.stages[stage + 1..] {
            units = starts[units.start]..starts[units.end];
        }
        units
    }

    /// The share of the whole sample that stands in for a lonely unit: the mean of its stage.
    pub fn stand_in(&self, stage: usize) -> f64 {
        1.0 / self.stages[stage].units as f64
    }

    /// What a replicate multiplies the weights of each leaf by.
    pub fn factors(&self, replicate: usize) -> Vec<f64> {
        match self.scheme {
            Scheme::Bootstrap { seed, .. } => self.bootstrap(seed, replicate),
            Scheme::Jackknife => self.jackknife(replicate),
        }
    }

    fn jackknife(&self, replicate: usize) -> Vec<f64> {
        let (stratum, unit) = self.dropped[replicate];
        let Stratum { stage, ref units, .. } = self.strata[stratum];
        let dropped = self.leaves(stage, unit..unit + 1);
        let mut factors = vec![1.0; self.leaf_count()];
        if units.len() == 1 {
            let share = self.stand_in(stage);
            factors.fill(1.0 + share);
            factors[dropped].fill(share);
        } else {
            let m = units.len() as f64;
            factors[self.leaves(stage, units.clone())].fill(m / (m - 1.0));
            factors[dropped].fill(0.0);
        }
        factors
    }

    fn bootstrap(&self, seed: Seed, replicate: usize) -> Vec<f64> {
        let mut rng = fast_stream(seed, replicate as u64);
        let mut strata = self.strata.iter().peekable();
        let mut above: Vec<f64> = Vec::new();
        // What lonely units gain, as a share of the whole sample, which gives it up.
        let mut lonely_gain = 0.0;
        for (depth, stage) in self.stages.iter().enumerate() {
            let mut factors = vec![1.0; stage.units];
            let mut gain = 0.0;
            while let Some(stratum) = strata.next_if(|stratum| stratum.stage == depth) {
                let factors = &mut factors[stratum.units.clone()];
                let spread = stratum.spread;
                let m = factors.len() as u32;
                if m == 1 {
                    let shift = if rng.random() { spread } else { -spread };
                    factors[0] += shift;
                    gain += shift * above.get(stratum.parent).unwrap_or(&1.0);
                    continue;
                }
                factors.fill(1.0 - spread);
                let per_draw = spread * f64::from(m) / f64::from(m - 1);
                for _ in 1..m {
                    factors[rng.random_range(0..m) as usize] += per_draw;
                }
            }
            for (within, parent) in stage.starts.windows(2).zip(&above) {
                factors[within[0]..within[1]].iter_mut().for_each(|factor| *factor *= parent);
            }
            lonely_gain += gain / stage.units as f64;
            above = factors;
        }
        if lonely_gain != 0.0 {
            let kept = (1.0 - lonely_gain).max(0.0);
            above.iter_mut().for_each(|factor| *factor *= kept);
        }
        above
    }
}
