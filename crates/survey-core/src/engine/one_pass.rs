//! A mean or a total in one pass over the rows, where only their totals by unit matter.
//!
//! Sorting rows into [`Cells`](super::Cells) and gathering their values waits on memory five times
//! over. Calibration and replicates need those rows; a design without them does not.

use std::hint::select_unpredictable;

use stat_math::parallel::Job;
use stat_math::vector::sum;
use stat_types::{Cancelled, Intervals, Progress};

use super::{Figures, Summed, Support};
use crate::Design;
use crate::design::Variance;
use crate::stages::{Leverage, UnitTotals};

const BLOCK: usize = 1 << 15;

/// The total Σ wy, or the mean Σ wy / Σ w.
#[derive(Clone, Copy)]
pub(crate) struct PlainSum<'a> {
    pub y: &'a [f64],
    pub is_total: bool,
}

/// One cell's rows within a block. With d = y − `origin`, sums keep their digits under any offset.
#[derive(Clone, Default)]
struct Part {
    origin: f64,
    rows: usize,
    cases: usize,
    /// Σw, Σwd and Σwd²; then the same with w² for w.
    moments: [[f64; 3]; 2],
    /// For each smallest unit, one of its rows, and Σw, Σw² and Σwd (for a total, Σwy).
    units: Vec<(u32, [f64; 3])>,
}

impl Part {
    /// Σ w(d + shift)², with w² for w if `power` is 2.
    fn squares(&self, power: usize, shift: f64) -> f64 {
        let [weight, sum, squares] = self.moments[power - 1];
        (squares + shift * (2.0 * sum + shift * weight)).max(0.0)
    }
}

impl Design {
    /// Whether [`sum_in_one_pass`](Self::sum_in_one_pass) is possible, and has rows to merge.
    pub(crate) fn suits_one_pass(&self) -> bool {
        matches!(self.variance, Variance::Linearised(None))
            && self.stages.last().units.count() * 4 <= self.rows()
    }

    /// The sum in each of `count` cells. A row whose code is `count` lies in none.
    pub(crate) fn sum_in_one_pass(
        &self,
        sum: PlainSum,
        (codes, count): (&[u32], usize),
        intervals: Intervals,
        progress: &Progress,
    ) -> Result<Vec<(Support, Summed)>, Cancelled> {
        let (job, block) = (Job::new(progress, self.rows()), BLOCK.max(64 * count));
        let blocks = job.map(self.rows().div_ceil(block), |index| {
            let places = index * block..self.rows().min((index + 1) * block);
            match &self.stages.order {
                Some(order) => self.parts(sum, codes, count, order[places].iter().copied()),
                None => self.parts(sum, codes, count, places.map(|row| row as u32)),
            }
        })?;
        job.map(count, |cell| {
            let parts = blocks.iter().map(|block| &block[cell]).filter(|part| part.rows > 0);
            self.merge(sum.is_total, &parts.collect::<Vec<_>>(), intervals)
        })
    }

    fn parts(
        &self,
        PlainSum { y, is_total }: PlainSum,
        codes: &[u32],
        count: usize,
        rows: impl Iterator<Item = u32>,
    ) -> Vec<Part> {
        let (units, weights) = (self.stages.last().units.codes(), &self.weights[..]);
        // A last part takes the rows that count nowhere, since a branch on them would mispredict.
        let mut parts = vec![Part::default(); count + 1];
        let mut open = vec![[0.0; 3]; count + 1];
        open[count][0] = 1.0;
        let (mut touched, mut len) = (vec![0; count + 1], 0);
        let close = |parts: &mut [Part], open: &mut [[f64; 3]], cells: &[usize], row: u32| {
            for &cell in cells {
                let (part, sums) = (&mut parts[cell], std::mem::take(&mut open[cell]));
                part.moments[0][0] += sums[0];
                part.moments[1][0] += sums[1];
                part.units.push((row, sums));
            }
        };
        let mut rows = rows.peekable();
        let mut first = rows.peek().copied().unwrap_or_default();
        for row in rows {
            let at = row as usize;
            if units[at] != units[first as usize] {
                close(&mut parts, &mut open, &touched[..len], first);
                (first, len) = (row, 0);
            }
            let (w, y) = (weights[at], y[at]);
            let cell = select_unpredictable((w > 0.0) & !y.is_nan(), codes[at] as usize, count);
            let (part, sums) = (&mut parts[cell], &mut open[cell]);
            touched[len] = cell;
            len += usize::from(sums[0] == 0.0);
            if part.rows == 0 {
                part.origin = y;
            }
            let wd = w * (y - part.origin);
            *sums = [sums[0] + w, sums[1] + w * w, sums[2] + if is_total { w * y } else { wd }];
            part.rows += 1;
            part.cases += usize::from(y != 0.0);
            part.moments[0][1] += wd;
            part.moments[0][2] += wd * (y - part.origin);
            part.moments[1][1] += wd * w;
            part.moments[1][2] += wd * wd;
        }
        close(&mut parts, &mut open, &touched[..len], first);
        parts
    }

    fn merge(&self, is_total: bool, parts: &[&Part], intervals: Intervals) -> (Support, Summed) {
        let over = |term: &dyn Fn(&Part) -> f64| parts.iter().map(|part| term(part)).sum::<f64>();
        let origin = parts.first().map_or(0.0, |part| part.origin);
        let weight = over(&|part| part.moments[0][0]);
        let above = over(&|p| p.moments[0][1] + (p.origin - origin) * p.moments[0][0]) / weight;
        let to_mean = |part: &Part| (part.origin - origin) - above;

        let units = parts.iter().map(|part| part.units.len()).sum();
        let (mut rows, mut sums) = (Vec::with_capacity(units), Vec::with_capacity(units));
        for part in parts {
            let shift = if is_total { 0.0 } else { to_mean(part) };
            rows.extend(part.units.iter().map(|unit| unit.0));
            sums.extend(part.units.iter().map(|&(_, [w, ww, wd])| [w, ww, wd + shift * w]));
        }
        let runs = self.stages.runs(&rows);
        let sizes = runs.sizes(|at| [sums[at][0], sums[at][1]]);
        let contributions = runs.totals(|at| sums[at][2]);

        let (value, denominator, leverage) = match is_total {
            true => (sum(&contributions[0].values) + 0.0, 1.0, Leverage::None),
            false => (origin + above, weight, Leverage::Weight),
        };
        let totals = UnitTotals { contributions: &contributions, sizes: &sizes, leverage };
        let to_residual = |part: &Part| if is_total { part.origin } else { to_mean(part) };
        let scale = denominator * denominator;
        let figures = Figures {
            spread: over(&|part| part.squares(1, to_mean(part))) * weight / scale,
            row_variance: over(&|part| part.squares(2, to_residual(part))) / scale,
            cases: parts.iter().map(|part| part.cases).sum(),
            evidence: (intervals == Intervals::Adjusted)
                .then(|| self.evidence(&totals, denominator, None)),
        };
        let quantity = self.linearise(value, &[], &[], &contributions);
        let support = Support::of_units(parts.iter().map(|part| part.rows).sum(), &runs, &sizes[0]);
        (support, Summed { quantity: quantity.rescaled(value, 1.0 / denominator), figures })
    }
}
