//! The variance of a total as a sum over slots.
//!
//! A stratum of m units with totals zᵢ adds s·(Σzᵢ² − (Σzᵢ)²/m). With one *slot* for each zᵢ and
//! one for their sum, every variance is Σ coefficient · value² over the slots, and every
//! covariance the matching product. A domain fills only the slots that it touches.

use std::iter::repeat_n;
use std::ops::Deref;
use std::sync::OnceLock;

use super::runs::StageRuns;
use super::{Runs, Stage, Stages, Stratum};
use crate::sparse::Sparse;

/// The coefficient of each slot, or of each replicate. Most repeat the one before, and a design
/// may have a slot for every row, so they are written out only when a covariance asks for them.
#[derive(Debug, Default)]
pub(crate) struct Coefficients {
    /// Each value, and how often it stands.
    runs: Vec<(f64, usize)>,
    slots: usize,
    each: OnceLock<Vec<f64>>,
}

impl Coefficients {
    fn push(&mut self, value: f64, count: usize) {
        self.runs.push((value, count));
        self.slots += count;
    }
}

impl From<Vec<f64>> for Coefficients {
    fn from(each: Vec<f64>) -> Self {
        Self { runs: Vec::new(), slots: each.len(), each: each.into() }
    }
}

impl Deref for Coefficients {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        let each = self.runs.iter().flat_map(|&(value, count)| repeat_n(value, count));
        self.each.get_or_init(|| each.collect())
    }
}

/// Σ coefficient · value² over some slots, and the size of the terms that make it up.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Norm {
    pub variance: f64,
    pub magnitude: f64,
}

impl Norm {
    pub fn of(slots: &Sparse, coefficients: &[f64]) -> Self {
        let mut norm = Self::default();
        slots.iter().for_each(|(slot, total)| norm.add(coefficients[slot] * total * total));
        norm
    }

    fn add(&mut self, term: f64) {
        self.variance += term;
        self.magnitude += term.abs();
    }
}

impl Stages {
    /// The slots of a sum with these [unit totals](Runs::totals).
    pub fn slots(&self, runs: &Runs, totals: &[Vec<f64>]) -> (Sparse, Norm) {
        let most = runs.0.iter().map(|runs| runs.units.len() + runs.by_stratum().len() + 2).sum();
        let mut slots =
            Sparse { indices: Vec::with_capacity(most), values: Vec::with_capacity(most) };
        let mut norm = Norm::default();
        for ((stage, runs), totals) in self.stages.iter().zip(&runs.0).zip(totals) {
            stage.fill_slots(runs, totals, &mut slots, &mut norm);
        }
        (slots, norm)
    }
}

impl Stage {
    /// Each stratum has a slot per unit and one for their sum. Two more centre the lonely units on
    /// the mean g of all: with S = Σs and L = Σsz, Σs(z − g)² = Σsz² − L²/S + S(g − L/S)².
    pub(super) fn add_slots(&mut self, coefficients: &mut Coefficients) {
        self.first_slot = coefficients.slots;
        for Stratum { units, scale, .. } in &self.strata {
            match self.chances {
                Some(_) => (units.clone())
                    .for_each(|unit| coefficients.push(scale * self.hajek_factor(unit), 1)),
                None => coefficients.push(*scale, units.len()),
            }
            coefficients.push(-scale / self.total_hajek_factor(units), 1);
        }
        if self.adjusted_scale > 0.0 {
            coefficients.push(-1.0 / self.adjusted_scale, 1);
            coefficients.push(self.adjusted_scale, 1);
        }
    }

    fn fill_slots(&self, runs: &StageRuns, totals: &[f64], slots: &mut Sparse, norm: &mut Norm) {
        let mut grand_total = 0.0;
        let mut lonely_total = 0.0;
        for (code, places) in runs.by_stratum() {
            let Stratum { units, scale, .. } = &self.strata[code];
            let (own, totals) = (&runs.units[places.clone()], &totals[places]);
            let mut sum: f64 = totals.iter().sum();
            grand_total += sum;
            if *scale == 0.0 {
                continue;
            }
            let pairs = own.iter().map(|&unit| self.hajek_factor(unit as usize)).zip(totals);
            if self.chances.is_some() {
                sum = pairs.clone().map(|(factor, total)| factor * total).sum();
            }
            // Centring a full stratum changes no variance and saves the digits that the
            // difference of squares would lose. In one with gaps, little cancels.
            let centred = units.len() > 1 && own.len() == units.len();
            let size = self.total_hajek_factor(units);
            let centre = if centred { sum / size } else { 0.0 };
            let first = self.first_slot + code;
            slots.indices.extend(own.iter().map(|unit| first as u32 + unit));
            slots.values.extend(totals.iter().map(|total| total - centre));
            norm.add(pairs.map(|(factor, z)| scale * factor * (z - centre) * (z - centre)).sum());
            if units.len() == 1 {
                lonely_total += scale * sum;
            } else if !centred {
                slots.push(first + units.end, sum);
                norm.add(-scale / size * sum * sum);
            }
        }
        if self.adjusted_scale > 0.0 {
            let slot = self.first_slot + self.strata.len() + self.units.count();
            let gap = grand_total / self.units.count() as f64 - lonely_total / self.adjusted_scale;
            slots.push(slot, lonely_total);
            slots.push(slot + 1, gap);
            norm.add(-lonely_total / self.adjusted_scale * lonely_total);
            norm.add(self.adjusted_scale * gap * gap);
        }
    }
}
