use std::ops::Range;
use std::sync::Arc;

use super::Stage;

/// A sum for each unit of some [`Runs`], at each stage.
pub(crate) type Totals = Vec<Vec<f64>>;

/// Some rows as runs of one sampling unit each, at every stage. Found once, they serve any number
/// of sums over those rows.
#[derive(Clone)]
pub(crate) struct Runs(pub(super) Vec<StageRuns>);

#[derive(Clone)]
pub(super) struct StageRuns {
    pub units: Arc<Vec<u32>>,
    /// Where each unit's rows end, unless each has one.
    ends: Option<Vec<u32>>,
    /// Each stratum that the units touch, and where its own end among them.
    strata: Vec<(u32, u32)>,
}

impl Runs {
    /// From the smallest unit of each row.
    pub(super) fn new(stages: &[Stage], smallest: impl ExactSizeIterator<Item = u32>) -> Self {
        let last = &stages[stages.len() - 1];
        let mut all = vec![match last.units.count() == last.units.len() {
            true => StageRuns::new(last, smallest.collect(), None),
            false => StageRuns::merging(last, smallest),
        }];
        // The units of a stage are the strata of the next.
        for stage in stages.iter().rev().skip(1) {
            let below = &all[0];
            let end = |end: u32| below.ends.as_ref().map_or(end, |ends| ends[end as usize - 1]);
            let (units, ends) = below.strata.iter().map(|&(unit, at)| (unit, end(at))).unzip();
            all.insert(0, StageRuns::new(stage, units, Some(ends)));
        }
        Self(all)
    }

    /// The units of the first stage.
    pub fn psus(&self) -> &Arc<Vec<u32>> {
        &self.0[0].units
    }

    /// The number of strata that they lie in.
    pub fn strata(&self) -> usize {
        self.0[0].strata.len()
    }

    /// The places of each unit's rows, if there is one stage and some of its units have several.
    pub fn only_stage(&self) -> Option<Vec<Range<usize>>> {
        let [stage] = &self.0[..] else { return None };
        Some(stage.spans()?.collect())
    }

    /// The totals of a term for each of the rows, given its place.
    pub fn totals(&self, term: impl Fn(usize) -> f64) -> Totals {
        let of_stage = |stage: &StageRuns| match stage.spans() {
            Some(spans) => spans.map(|span| span.map(&term).sum()).collect(),
            None => (0..stage.units.len()).map(&term).collect(),
        };
        self.0.iter().map(of_stage).collect()
    }

    /// The [totals](Self::totals) of weight × value.
    pub fn weighted_totals(&self, weights: &[f64], values: &[f64]) -> Totals {
        let products = |span: Range<usize>| {
            weights[span.clone()].iter().zip(&values[span]).map(|(weight, value)| weight * value)
        };
        let of_stage = |stage: &StageRuns| match stage.spans() {
            Some(spans) => spans.map(|span| products(span).sum()).collect(),
            None => products(0..stage.units.len()).collect(),
        };
        self.0.iter().map(of_stage).collect()
    }
}

impl StageRuns {
    fn new(stage: &Stage, units: Vec<u32>, ends: Option<Vec<u32>>) -> Self {
        let strata = stage.by_stratum(&units).map(|(code, own)| (code as u32, own.end as u32));
        Self { strata: strata.collect(), units: Arc::new(units), ends }
    }

    fn merging(stage: &Stage, of_rows: impl ExactSizeIterator<Item = u32>) -> Self {
        let rows = of_rows.len();
        let most = rows.min(stage.units.count());
        let (mut units, mut ends) = (vec![0; most], vec![0; most]);
        let (mut count, mut last) = (0, None);
        // Runs are short, so a branch at their ends would often be mispredicted.
        for (unit, end) in of_rows.zip(1..) {
            count += usize::from(last.replace(unit) != Some(unit));
            (units[count - 1], ends[count - 1]) = (unit, end);
        }
        let ends = (count < rows).then(|| ends[..count].to_vec());
        Self::new(stage, units[..count].to_vec(), ends)
    }

    /// The places of each unit's rows, unless each has one.
    pub fn spans(&self) -> Option<impl Iterator<Item = Range<usize>>> {
        Some(spans(self.ends.as_ref()?.iter().copied()))
    }

    /// Each stratum's code, and the places of its units.
    pub fn by_stratum(&self) -> impl ExactSizeIterator<Item = (usize, Range<usize>)> {
        let codes = self.strata.iter().map(|&(code, _)| code as usize);
        codes.zip(spans(self.strata.iter().map(|&(_, end)| end)))
    }
}

fn spans(ends: impl ExactSizeIterator<Item = u32>) -> impl ExactSizeIterator<Item = Range<usize>> {
    let mut start = 0;
    ends.map(move |end| std::mem::replace(&mut start, end as usize)..end as usize)
}
