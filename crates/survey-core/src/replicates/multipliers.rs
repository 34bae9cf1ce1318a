//! Tells replicate weights from multipliers of the main weight, which some agencies publish.
//!
//! Over its replicates, a row's weights average its main weight, and its multipliers average 1.
//! A few of the rows that a query reads anyway show which it is.

use crate::{Error, ReplicateKind};

const PROBES: usize = 64;
/// The replicates of a calibrated weight may miss it by this much, where weights are near 1.
const SLACK: f64 = 0.25;

/// The rows to look at: wanted ones that have a weight, spread over the sample.
pub(super) fn probes(wanted: &[bool], weights: &[f64]) -> Vec<u32> {
    let stretch = wanted.len().div_ceil(PROBES);
    let first_in = |start: usize| {
        (start..wanted.len().min(start + stretch)).find(|&row| wanted[row] && weights[row] > 0.0)
    };
    (0..wanted.len()).step_by(stretch).filter_map(first_in).map(|row| row as u32).collect()
}

/// For each of the [`probes`], the sum of its replicates so far and of their squares.
#[derive(Default)]
pub(super) struct Evidence {
    sums: Vec<[f64; 2]>,
    replicates: usize,
}

impl Evidence {
    /// Takes in each row's sums over some more replicates.
    pub fn add(&mut self, replicates: usize, sums: &[[f64; 2]]) {
        self.replicates += replicates;
        self.sums.resize(sums.len(), [0.0; 2]);
        for (own, more) in self.sums.iter_mut().zip(sums) {
            *own = [own[0] + more[0], own[1] + more[1]];
        }
    }

    /// Fails if the rows' means lie near 1, and farther from their main `weights` than chance allows.
    pub fn check(&self, weights: &[f64], kind: ReplicateKind) -> Result<(), Error> {
        if self.replicates < 2 || weights.is_empty() {
            return Ok(());
        }
        let count = self.replicates as f64;
        let share = 1.0 / weights.len() as f64;
        let [mut replicate, mut main, mut from_one, mut from_main, mut std_error] = [0.0; 5];
        for (&weight, [sum, squares]) in weights.iter().zip(&self.sums) {
            let mean = sum / count;
            replicate += share * mean;
            main += share * weight;
            from_one += share * (mean - 1.0).abs();
            from_main += share * (mean - weight).abs();
            std_error += share * ((squares / count - mean * mean).max(0.0) / (count - 1.0)).sqrt();
        }
        // The other kinds are balanced, so that their means do not vary by chance.
        let by_chance = if kind == ReplicateKind::Bootstrap { 3.0 * std_error } else { 0.0 };
        if from_one < 0.75 && from_main > 3.0 * from_one + by_chance.max(SLACK) {
            return Err(Error::ReplicateMultipliers { replicate, main });
        }
        Ok(())
    }
}
