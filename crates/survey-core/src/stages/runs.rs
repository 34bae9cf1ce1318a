use crate::sparse::Sparse;

/// Some rows as runs of one sampling unit each, at every stage. Found once, they serve any number
/// of sums over those rows.
pub(crate) struct Runs(Vec<StageRuns>);

struct StageRuns {
    units: Vec<u32>,
    ends: Vec<u32>,
}

impl Runs {
    /// `stages` holds the unit of every row of the design.
    pub(super) fn new<'a>(stages: impl Iterator<Item = &'a [u32]>, rows: &[u32]) -> Self {
        let of_stage = |codes: &[u32]| {
            let (mut units, mut ends) = (vec![0; rows.len()], vec![0; rows.len()]);
            let (mut count, mut last) = (0, None);
            // Runs are short, so a branch at their ends would often be mispredicted.
            for (&row, end) in rows.iter().zip(1..) {
                let unit = codes[row as usize];
                count += usize::from(last.replace(unit) != Some(unit));
                (units[count - 1], ends[count - 1]) = (unit, end);
            }
            units.truncate(count);
            ends.truncate(count);
            StageRuns { units, ends }
        };
        Self(stages.map(of_stage).collect())
    }

    /// At each stage, the units' totals of a term for each of the rows.
    pub fn totals(&self, terms: impl Iterator<Item = f64> + Clone) -> Vec<Sparse> {
        let of_stage = |StageRuns { units, ends }: &StageRuns| {
            let (mut terms, mut start) = (terms.clone(), 0);
            let total = |&end: &u32| {
                let rows = end - std::mem::replace(&mut start, end);
                terms.by_ref().take(rows as usize).sum::<f64>()
            };
            Sparse { indices: units.clone(), values: ends.iter().map(total).collect() }
        };
        self.0.iter().map(of_stage).collect()
    }

    /// At each stage, the units' sums of the positive weights and of their squares.
    pub fn sizes(&self, weights: &[f64]) -> Vec<Vec<[f64; 2]>> {
        let of_stage = |StageRuns { ends, .. }: &StageRuns| {
            let mut start = 0;
            let size = |&end: &u32| {
                let own = &weights[std::mem::replace(&mut start, end as usize)..end as usize];
                let positive = own.iter().map(|weight| weight.max(0.0));
                positive.fold([0.0; 2], |[sum, squares], w| [sum + w, squares + w * w])
            };
            ends.iter().map(size).collect()
        };
        self.0.iter().map(of_stage).collect()
    }

    /// The [totals](Self::totals) of weight × value.
    pub fn weighted_totals(&self, weights: &[f64], values: &[f64]) -> Vec<Sparse> {
        self.totals(weights.iter().zip(values).map(|(weight, value)| weight * value))
    }
}
