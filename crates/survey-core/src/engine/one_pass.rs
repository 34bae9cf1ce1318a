//! A mean or a total in one pass over the rows, where only their totals by unit matter.
//!
//! Sorting rows into [`Cells`](super::Cells) and gathering their values waits on memory several
//! times over. Calibration and replicates need those rows; a design without them does not.

use std::array::from_fn;
use std::hint::select_unpredictable;
use std::ops::{Mul, Range};

use fearless_simd::{Level, dispatch, f64x8, prelude::*, u32x8};
use stat_math::cache::prefetch_all;
use stat_math::lanes;
use stat_math::parallel::Job;
use stat_math::vector::sum;
use stat_types::{Cancelled, Intervals, Progress};

use super::cells::block_of;
use super::{Figures, Summed, Support};
use crate::Design;
use crate::design::Variance;
use crate::stages::{Leverage, UnitTotals, Weighed};

const LANES: usize = 8;
const MOST_PASSES: u32 = 5;
/// The first rows of a unit are asked for so many units before their turn.
const AHEAD: usize = 4;
const ROWS_AHEAD: usize = 64;

/// The total Σ wy, or the mean Σ wy / Σ w.
#[derive(Clone, Copy)]
pub(crate) struct PlainSum<'a> {
    pub y: &'a [f64],
    pub is_total: bool,
}

/// Sums over rows, at the places below. With d = y − origin, they keep their digits under any
/// offset.
type Moments = [f64; 9];
/// Σw, Σwd and Σwd².
const BY_WEIGHT: usize = 0;
/// The same with w² for w.
const BY_SQUARE: usize = 3;
const TOTAL: usize = 6;
const CASES: usize = 7;
const ROWS: usize = 8;

/// Of one row or of several side by side. `case` and `row` are 1 for each that counts as one.
#[inline(always)]
fn moments<T: Copy + Mul<Output = T>>([w, y, d, case, row]: [T; 5]) -> [T; 9] {
    let wd = w * d;
    [w, wd, wd * d, w * w, wd * w, wd * wd, w * y, case, row]
}

#[inline(always)]
fn add(sums: &mut Moments, more: Moments) {
    sums.iter_mut().zip(more).for_each(|(sum, term)| *sum += term);
}

/// One cell's rows within a block.
#[derive(Clone)]
struct Part {
    /// Its first value; NaN until it has one.
    origin: f64,
    sums: Moments,
    /// Each smallest unit, with its Σw, Σw² and Σwd (for a total, Σwy).
    units: Vec<(u32, [f64; 3])>,
}

impl Part {
    #[inline(always)]
    fn push(&mut self, unit: usize, sums: Moments, is_total: bool) {
        add(&mut self.sums, sums);
        let total = if is_total { sums[TOTAL] } else { sums[BY_WEIGHT + 1] };
        self.units.push((unit as u32, [sums[BY_WEIGHT], sums[BY_SQUARE], total]));
    }

    /// Σ w(d + shift)², from the three moments that begin at `first`.
    fn squares(&self, first: usize, shift: f64) -> f64 {
        let [weight, sum, squares] = [0, 1, 2].map(|power| self.sums[first + power]);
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
        let (job, block) = (Job::new(progress, self.rows()), block_of(count));
        let first_unit = |index: usize| self.stages.first_unit_from(index * block);
        let blocks = job.map(self.rows().div_ceil(block), |index| {
            let units = first_unit(index)..first_unit(index + 1);
            dispatch!(Level::new(), simd => self.parts(simd, sum, codes, count, units))
        })?;
        job.map(count, |cell| {
            let parts = blocks.iter().map(|block| &block[cell]).filter(|p| !p.units.is_empty());
            self.merge(sum.is_total, &parts.collect::<Vec<_>>(), intervals)
        })
    }

    fn merge(&self, is_total: bool, parts: &[&Part], intervals: Intervals) -> (Support, Summed) {
        let over = |term: &dyn Fn(&Part) -> f64| parts.iter().map(|part| term(part)).sum::<f64>();
        let origin = parts.first().map_or(0.0, |part| part.origin);
        let weight = over(&|part| part.sums[BY_WEIGHT]);
        let above =
            over(&|p| p.sums[BY_WEIGHT + 1] + (p.origin - origin) * p.sums[BY_WEIGHT]) / weight;
        let to_mean = |part: &Part| (part.origin - origin) - above;

        let count = parts.iter().map(|part| part.units.len()).sum();
        let mut units = Vec::with_capacity(count);
        let [mut weights, mut squares, mut sums] = [(); 3].map(|()| Vec::with_capacity(count));
        for part in parts {
            let shift = if is_total { 0.0 } else { to_mean(part) };
            units.extend(part.units.iter().map(|&(unit, _)| unit));
            weights.extend(part.units.iter().map(|&(_, [w, _, _])| w));
            squares.extend(part.units.iter().map(|&(_, [_, ww, _])| ww));
            sums.extend(part.units.iter().map(|&(_, [w, _, wd])| wd + shift * w));
        }
        let weighed = &Weighed::of_units(&self.stages, &units, weights, squares);
        let contributions = &weighed.runs.totals(|at| sums[at]);

        let (value, denominator, leverage) = match is_total {
            true => (sum(&contributions[0]) + 0.0, 1.0, Leverage::None),
            false => (origin + above, weight, Leverage::Weight),
        };
        let totals = UnitTotals { weighed, contributions, leverage };
        let to_residual = |part: &Part| if is_total { part.origin } else { to_mean(part) };
        let scale = denominator * denominator;
        let figures = Figures {
            spread: over(&|part| part.squares(BY_WEIGHT, to_mean(part))) * weight / scale,
            row_variance: over(&|part| part.squares(BY_SQUARE, to_residual(part))) / scale,
            cases: over(&|part| part.sums[CASES]) as usize,
            evidence: (intervals == Intervals::Adjusted)
                .then(|| self.evidence(&totals, denominator, None)),
        };
        let quantity = self.linearise(value, &[], &[], &weighed.runs, contributions);
        let mut support = Support::new(self, weighed);
        support.n = over(&|part| part.sums[ROWS]) as usize;
        (support, Summed { quantity: quantity.rescaled(value, 1.0 / denominator), figures })
    }

    /// Each cell's part of some smallest `units`.
    #[inline(always)]
    fn parts<S: Simd>(
        &self,
        simd: S,
        PlainSum { y, is_total }: PlainSum,
        codes: &[u32],
        count: usize,
        units: Range<usize>,
    ) -> Vec<Part> {
        let (weights, order) = (&self.weights[..], self.stages.order.as_deref());
        // A last cell takes the rows that count nowhere, since a branch on them would mispredict.
        let mut parts =
            vec![Part { origin: f64::NAN, sums: [0.0; 9], units: Vec::new() }; count + 1];
        let mut open = vec![[0.0; 9]; count + 1];
        (parts[count].origin, open[count][ROWS]) = (0.0, 1.0);
        let mut touched = vec![0; count + 1];
        for unit in units.clone() {
            // Units go by stratum, which few files do.
            if let Some(rows) = self.stages.rows_of((unit + AHEAD).min(units.end - 1)) {
                let rows = rows.start..rows.end.min(rows.start + ROWS_AHEAD);
                prefetch_all(&codes[rows.clone()]);
                prefetch_all(&weights[rows.clone()]);
                prefetch_all(&y[rows]);
            }
            let neighbours = self.stages.rows_of(unit);
            // In most files a unit's rows are neighbours, and lie in one domain or a few.
            if let Some(rows) = neighbours.clone()
                && let Some((first, mut cells)) = few_cells(simd, &codes[rows.clone()], count)
            {
                let (w, y, codes) = (&weights[rows.clone()], &y[rows.clone()], &codes[rows]);
                while cells != 0 {
                    let cell = first + cells.trailing_zeros();
                    cells &= cells - 1;
                    let part = &mut parts[cell as usize];
                    if part.origin.is_nan() {
                        let counts = |&i: &usize| codes[i] == cell && w[i] > 0.0 && !y[i].is_nan();
                        part.origin = (0..w.len()).find(counts).map_or(f64::NAN, |i| y[i]);
                    }
                    let sums = in_lanes(simd, w, y, (codes, cell), part.origin);
                    if sums[ROWS] > 0.0 {
                        part.push(unit, sums, is_total);
                    }
                }
                continue;
            }
            let mut len = 0;
            let order = order.filter(|_| neighbours.is_none());
            for at in neighbours.unwrap_or_else(|| self.stages.places_of(unit)) {
                let row = order.map_or(at, |order| order[at] as usize);
                let (w, y) = (weights[row], y[row]);
                let cell =
                    select_unpredictable((w > 0.0) & !y.is_nan(), codes[row] as usize, count);
                let (origin, sums) = (&mut parts[cell].origin, &mut open[cell]);
                touched[len] = cell;
                len += usize::from(sums[ROWS] == 0.0);
                if origin.is_nan() {
                    *origin = y;
                }
                add(sums, moments([w, y, y - *origin, f64::from(y != 0.0), 1.0]));
            }
            for &cell in &touched[..len] {
                parts[cell].push(unit, std::mem::take(&mut open[cell]), is_total);
            }
        }
        parts
    }
}

/// The cells of a unit's rows, as bits from a first cell on. `None` unless a pass over the rows for
/// each is quicker than taking the rows one by one.
#[inline(always)]
fn few_cells<S: Simd>(simd: S, codes: &[u32], count: usize) -> Option<(u32, u64)> {
    let last = codes.last_chunk::<LANES>()?;
    let chunks = || codes.as_chunks::<LANES>().0.iter();
    let mut same = u32x8::from_slice(simd, last).simd_eq(codes[0]);
    for chunk in chunks() {
        same &= u32x8::from_slice(simd, chunk).simd_eq(codes[0]);
    }
    if same.all_true() {
        return Some((codes[0], 1));
    } else if count >= 64 {
        return None;
    }
    let mut bits = last.map(|code| 1_u64.wrapping_shl(code));
    for chunk in chunks() {
        bits = from_fn(|lane| bits[lane] | 1_u64.wrapping_shl(chunk[lane]));
    }
    let cells = bits.iter().fold(0, |all, bits| all | bits) & !(1 << count);
    (cells.count_ones() <= MOST_PASSES).then_some((0, cells))
}

/// The moments of a cell's rows among at least [`LANES`].
#[inline(always)]
fn in_lanes<S: Simd>(
    simd: S,
    w: &[f64],
    y: &[f64],
    (codes, cell): (&[u32], u32),
    origin: f64,
) -> Moments {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let lane = lanes::numbers(simd);
    let mut sums = [zero; 9];
    for start in (0..w.len()).step_by(LANES) {
        // The last step goes back, and leaves out the rows that it has seen.
        let first = start.min(w.len() - LANES);
        let w = f64x8::from_slice(simd, &w[first..][..LANES]);
        let y = f64x8::from_slice(simd, &y[first..][..LANES]);
        let codes = &codes[first..][..LANES];
        let is_own = f64x8::from_fn(simd, |lane| codes[lane].into()).simd_eq(f64::from(cell));
        let counts = is_own & lane.simd_ge((start - first) as f64) & w.simd_gt(zero) & y.simd_eq(y);
        let (w, d, y) =
            (counts.select(w, zero), counts.select(y - origin, zero), counts.select(y, zero));
        let terms = moments([w, y, d, y.simd_eq(zero).select(zero, one), counts.select(one, zero)]);
        for k in 0..9 {
            sums[k] += terms[k];
        }
    }
    let [floats @ .., rows] = sums;
    let [a, b, c, d, e, f, g, h] = lanes::sums(floats);
    [a, b, c, d, e, f, g, h, rows.reduce_sum()]
}
