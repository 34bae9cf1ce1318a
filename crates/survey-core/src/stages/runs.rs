use std::ops::Range;

use super::Stage;
use crate::sparse::Sparse;

/// Some rows as runs of one sampling unit each, at every stage. Found once, they serve any number
/// of sums over those rows.
pub(crate) struct Runs(Vec<StageRuns>);

struct StageRuns {
    units: Vec<u32>,
    ends: Vec<u32>,
}

impl Runs {
    pub(super) fn new(stages: &[Stage], rows: &[u32]) -> Self {
        let of_stage = |stage: &Stage| {
            let (mut units, mut ends) = (vec![0; rows.len()], vec![0; rows.len()]);
            let (mut count, mut last) = (0, None);
            // Runs are short, so a branch at their ends would often be mispredicted.
            for (&row, end) in rows.iter().zip(1..) {
                let unit = stage.unit_of_row(row);
                count += usize::from(last.replace(unit) != Some(unit));
                (units[count - 1], ends[count - 1]) = (unit, end);
            }
            units.truncate(count);
            ends.truncate(count);
            StageRuns { units, ends }
        };
        Self(stages.iter().map(of_stage).collect())
    }

    /// The units of the first stage.
    pub fn psus(&self) -> &[u32] {
        &self.0[0].units
    }

    /// At each stage, the units' totals of a term for each of the rows, given its place.
    pub fn totals(&self, term: impl Fn(usize) -> f64) -> Vec<Sparse> {
        let of_stage = |stage: &StageRuns| Sparse {
            indices: stage.units.clone(),
            values: stage.spans().map(|span| span.map(&term).sum()).collect(),
        };
        self.0.iter().map(of_stage).collect()
    }

    /// At each stage, the units' sums of each row's `size`: its weight and the square of it.
    pub fn sizes(&self, size: impl Fn(usize) -> [f64; 2]) -> Vec<Vec<[f64; 2]>> {
        let add = |sums: [f64; 2], own: [f64; 2]| [sums[0] + own[0], sums[1] + own[1]];
        let of_unit = |span: Range<usize>| span.map(&size).fold([0.0; 2], add);
        self.0.iter().map(|stage| stage.spans().map(of_unit).collect()).collect()
    }

    /// The [totals](Self::totals) of weight × value.
    pub fn weighted_totals(&self, weights: &[f64], values: &[f64]) -> Vec<Sparse> {
        self.totals(|at| weights[at] * values[at])
    }
}

impl StageRuns {
    /// The places of each unit's rows.
    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let mut start = 0;
        self.ends.iter().map(move |&end| std::mem::replace(&mut start, end as usize)..end as usize)
    }
}
