//! A jackknife's replicates as the few rows that each one changes.

use std::ops::Range;

use super::scheme::{Resampler, Stratum};

/// A stratum of a jackknife among some rows, which are in the order of their units.
pub struct JackknifeStratum {
    pub replicates: Range<usize>,
    /// Its places among the rows. Their weights are multiplied by 1 + `gain`.
    pub rows: Range<usize>,
    pub gain: f64,
    /// The share of its weights that a replicate's own unit keeps: none, unless it is lonely. Then
    /// all other rows gain that share, to stand in for it.
    pub kept: f64,
    /// The places of each unit that has rows, and one empty range for any that have none.
    pub units: Vec<Range<usize>>,
    pub unit_of_replicate: Vec<u32>,
}

impl JackknifeStratum {
    pub fn weights_without(&self, unit: &Range<usize>, weights: &[f64]) -> Vec<f64> {
        let mut own: Vec<f64> = weights.iter().map(|weight| weight * (1.0 + self.kept)).collect();
        own[self.rows.clone()].iter_mut().for_each(|weight| *weight *= 1.0 + self.gain);
        unit.clone().for_each(|at| own[at] = weights[at] * self.kept);
        own
    }
}

/// The strata whose replicates change some rows, which lie in these `leaves`.
pub(super) fn strata(resampler: &Resampler, leaves: &[u32]) -> Vec<JackknifeStratum> {
    let (mut all, mut first) = (Vec::new(), 0);
    for &Stratum { stage, ref units, .. } in &resampler.strata {
        let replicates = first..first + units.len();
        first = replicates.end;
        let Range { start, end } = resampler.leaves(stage, units.clone());
        let [start, end] =
            [start, end].map(|at| leaves.partition_point(|&leaf| (leaf as usize) < at));
        if start == end && units.len() > 1 {
            continue;
        }
        let (mut spans, mut empty, mut next) = (Vec::new(), None, start);
        let place_of = |unit: usize| {
            let past = resampler.leaves(stage, unit..unit + 1).end;
            let len = leaves[next..].iter().take_while(|&&leaf| (leaf as usize) < past).count();
            let place = if len == 0 { *empty.get_or_insert(spans.len()) } else { spans.len() };
            if place == spans.len() {
                spans.push(next..next + len);
            }
            next += len;
            place as u32
        };
        let unit_of_replicate = units.clone().map(place_of).collect();
        let (gain, kept) = match (units.len(), resampler.stand_in(stage)) {
            (1, share) => (0.0, share),
            (m, _) => (1.0 / (m - 1) as f64, 0.0),
        };
        let rows = start..end;
        all.push(JackknifeStratum {
            replicates,
            rows,
            gain,
            kept,
            units: spans,
            unit_of_replicate,
        });
    }
    all
}
