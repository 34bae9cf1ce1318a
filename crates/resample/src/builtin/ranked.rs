//! Statistics of ranks and order. The data are sorted once, and a resample is a count per row.

use stat_math::order::ascending_rows;
use stat_types::{Cancelled, Progress, gather};

use super::{Estimator, Need, Replicate, SIGNS};
use crate::Groups;
use crate::draws::Generator;
use crate::kernels;
use crate::runner::Runner;
use crate::scheme::{Draw, Plan, Sampling};

/// A statistic of rows that are sorted by their first column and counted any number of times.
pub(super) trait Counted: Sync {
    type Buffers: Default;

    /// What [`value`](Self::value) leaves out.
    fn offset(&self) -> f64 {
        0.0
    }

    /// The value under these counts, and if asked each row's influence, which sums to zero under
    /// the counts. NaN where it is undefined.
    fn value(
        &self,
        counts: &[u8],
        buffers: &mut Self::Buffers,
        influence: Option<&mut [f64]>,
    ) -> f64;

    /// The value without each set of ascending rows in turn.
    fn without_each(
        &self,
        sets: &[&[u32]],
        need: Need,
        progress: &Progress,
    ) -> Result<Vec<f64>, Cancelled>;

    /// Replicates of independent rows, if there is a way to them that draws no rows.
    fn direct_replicates(
        &self,
        _runner: &Runner,
        _studentise: bool,
    ) -> Result<Option<Vec<Replicate>>, Cancelled> {
        Ok(None)
    }
}

/// A [`Counted`] statistic under a plan: one part, or two for a difference.
pub(super) struct Ranked<S> {
    parts: Vec<Part<S>>,
    rows: usize,
}

/// A statistic's value under counts of the plan's rows. If asked, it sets the influence of the rows
/// that it uses.
pub(super) type Counter<'a> = Box<dyn FnMut(&[u8], Option<&mut [f64]>) -> f64 + 'a>;

/// Any [`Ranked`] statistic, as an aggregate of a function.
pub(super) trait ByCounts: Estimator + Sync {
    fn counter(&self) -> Counter<'_>;
}

impl<S: Counted> ByCounts for Ranked<S> {
    fn counter(&self) -> Counter<'_> {
        let (offset, mut buffers) = (self.offset(), Buffers::default());
        Box::new(move |counts, influence| offset + self.evaluate(counts, &mut buffers, influence))
    }
}

struct Part<S> {
    statistic: S,
    /// The plan's row at each sorted position.
    rows: Vec<u32>,
}

#[derive(Default)]
struct Buffers<B> {
    counts: Vec<u8>,
    influence: Vec<f64>,
    own: B,
}

impl<S: Counted> Ranked<S> {
    /// `prepare` gets the sorted values of a part, and their rows.
    pub fn new(plan: &Plan, x: &[f64], prepare: impl Fn(Vec<f64>, &[u32]) -> S) -> Self {
        let part = |rows: Vec<u32>| Part { statistic: prepare(gather(x, &rows), &rows), rows };
        let rows = ascending_rows(x);
        let parts = match &plan.sides {
            None => vec![part(rows)],
            Some(sides) => {
                let (first, second) = rows.iter().partition(|&&row| sides[row as usize] == 0);
                vec![part(first), part(second)]
            }
        };
        Self { parts, rows: x.len() }
    }

    /// A statistic of only these rows, which are in its order.
    pub fn among(plan: &Plan, rows: Vec<u32>, statistic: S) -> Box<dyn ByCounts>
    where
        S: 'static,
    {
        Box::new(Self { parts: vec![Part { statistic, rows }], rows: plan.rows })
    }

    /// The value under counts in the plan's order.
    fn evaluate(
        &self,
        counts: &[u8],
        buffers: &mut Buffers<S::Buffers>,
        mut influence: Option<&mut [f64]>,
    ) -> f64 {
        let mut value = 0.0;
        for (Part { statistic, rows }, sign) in self.parts.iter().zip(SIGNS) {
            buffers.counts.clear();
            buffers.counts.extend(rows.iter().map(|&row| counts[row as usize]));
            let Some(influence) = influence.as_deref_mut() else {
                value += sign * statistic.value(&buffers.counts, &mut buffers.own, None);
                continue;
            };
            buffers.influence.resize(rows.len(), 0.0);
            value += sign
                * statistic.value(&buffers.counts, &mut buffers.own, Some(&mut buffers.influence));
            for (&row, sorted) in rows.iter().zip(&buffers.influence) {
                influence[row as usize] = sign * sorted;
            }
        }
        value
    }

    /// The value under counts of independent rows. Those are exchangeable within a side, so the
    /// counts can be read as they lie, as if they were in sorted order.
    fn evaluate_in_place(
        &self,
        counts: &[u8],
        buffers: &mut S::Buffers,
        mut influence: Option<&mut [f64]>,
    ) -> f64 {
        let mut value = 0.0;
        let mut start = 0;
        for (Part { statistic, rows }, sign) in self.parts.iter().zip(SIGNS) {
            let span = start..start + rows.len();
            let influence = influence.as_deref_mut().map(|all| &mut all[span.clone()]);
            start = span.end;
            value += sign * statistic.value(&counts[span], buffers, influence);
        }
        value
    }

    fn direct_replicates(
        &self,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Option<Vec<Replicate>>, Cancelled> {
        let Some(mut replicates) = self.parts[0].statistic.direct_replicates(runner, studentise)?
        else {
            return Ok(None);
        };
        if let Some(second) = self.parts.get(1) {
            let runner = Runner { seed: runner.seed.child(1), ..*runner };
            let others = second.statistic.direct_replicates(&runner, studentise)?;
            for (replicate, other) in replicates.iter_mut().zip(others.into_iter().flatten()) {
                replicate.value -= other.value;
                replicate.variance += other.variance;
            }
        }
        Ok(Some(replicates))
    }
}

impl<S: Counted> Part<S> {
    fn value(&self) -> f64 {
        self.statistic.value(&vec![1; self.rows.len()], &mut S::Buffers::default(), None)
    }
}

impl<S: Counted> Estimator for Ranked<S> {
    fn offset(&self) -> f64 {
        self.parts.iter().zip(SIGNS).map(|(part, sign)| sign * part.statistic.offset()).sum()
    }

    fn value(&self) -> f64 {
        self.parts.iter().zip(SIGNS).map(|(part, sign)| sign * part.value()).sum()
    }

    fn influence(&self) -> Vec<f64> {
        let mut influence = vec![0.0; self.rows];
        self.evaluate(&vec![1; self.rows], &mut Buffers::default(), Some(&mut influence));
        influence
    }

    fn without_each(
        &self,
        plan: &Plan,
        need: Need,
        progress: &Progress,
    ) -> Result<Vec<f64>, Cancelled> {
        let mut values = vec![self.value(); plan.units()];
        for (part, sign) in self.parts.iter().zip(SIGNS) {
            let whole = part.value();
            let mut record = |units: &[u32], sets: &[&[u32]]| {
                for (&unit, without) in
                    units.iter().zip(part.statistic.without_each(sets, need, progress)?)
                {
                    values[unit as usize] += sign * (without - whole);
                }
                Ok::<_, Cancelled>(())
            };
            if plan.is_clustered() {
                let unit_of = plan.unit_codes();
                let (clusters, units) =
                    Groups::from_keys(part.rows.iter().map(|&row| unit_of[row as usize]));
                record(&units, &clusters.members().iter().collect::<Vec<_>>())?;
            } else {
                let positions: Vec<u32> = (0..part.rows.len() as u32).collect();
                record(&part.rows, &positions.chunks(1).collect::<Vec<_>>())?;
            }
        }
        Ok(values)
    }

    fn replicates(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        let independent = plan.sampling == Sampling::Independent;
        if independent && let Some(replicates) = self.direct_replicates(runner, studentise)? {
            return Ok(replicates);
        }
        runner.run(plan.rows, 1, || {
            let (mut draw, mut buffers) = (Draw::new(plan), Buffers::default());
            let mut influence = studentise.then(|| vec![0.0; plan.rows]);
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for result in results {
                    draw.redraw(generator);
                    let (counts, wanted) = (draw.count_rows(), influence.as_deref_mut());
                    result.value = if independent {
                        self.evaluate_in_place(counts, &mut buffers.own, wanted)
                    } else {
                        self.evaluate(counts, &mut buffers, wanted)
                    };
                    result.variance =
                        influence.as_deref().map_or(0.0, |values| draw.variance(values));
                }
            }
        })
    }
}

/// Finds order statistics under counts, from the lowest upwards.
pub(super) struct Walk<'a> {
    counts: &'a [u8],
    row: usize,
    /// The sum of the counts below `row`.
    pub below: usize,
}

impl<'a> Walk<'a> {
    pub fn new(counts: &'a [u8]) -> Self {
        Self { counts, row: 0, below: 0 }
    }

    /// The row that holds `rank`, from 0. Ranks must not fall from call to call, and must be less
    /// than the sum of the counts.
    #[inline]
    pub fn row_of(&mut self, rank: usize) -> usize {
        for stride in [2048, 128] {
            while let Some(ahead) = self.counts.get(self.row..self.row + stride)
                && let below = self.below + kernels::total(ahead)
                && below <= rank
            {
                (self.row, self.below) = (self.row + stride, below);
            }
        }
        while self.below + usize::from(self.counts[self.row]) <= rank {
            self.below += usize::from(self.counts[self.row]);
            self.row += 1;
        }
        self.row
    }
}

/// The row that holds `rank` once the ascending rows `left_out` are gone.
pub(super) fn row_without(rank: usize, left_out: &[u32]) -> usize {
    left_out.iter().fold(rank, |row, &gone| row + usize::from(gone as usize <= row))
}
