//! The normal equations of the smaller factors, once the largest is eliminated from them.
//!
//! With D the indicators of the smaller factors and M the removal of the largest one's means, they
//! are DᵀWMD·a = DᵀWM·y. Conjugate gradients solve them without forming the matrix. Its diagonal
//! is preconditioner enough where the levels are well connected; where they prove not to be, an
//! approximate [`Elimination`] takes over.

use std::array::from_fn;
use std::ops::Range;
use std::sync::OnceLock;

use stat_math::blocks::{add, reduce};
use stat_math::parallel::{self, Job};
use stat_types::{Cancelled, Groups, Progress};

use super::elimination::{Elimination, Graph};
use super::passes::{LANES, Lanes, Totals, plus};
use crate::Error;
use crate::kernels::BLOCK;

const MAX_ITERATIONS: usize = 10_000;
/// Well-connected levels are done in about fifteen steps.
const DIAGONAL_ITERATIONS: usize = 22;
/// The squared error that may be left in a column, as a share of what remains of it.
const TOLERANCE: f64 = 1e-18;
/// The same as a share of its original squares, for a column of which little remains.
const FLOOR: f64 = 1e-22;

#[derive(Debug)]
pub(super) struct System {
    blocks: Vec<Cells>,
    /// The unknowns of each factor.
    spans: Vec<Range<usize>>,
    /// Zero for an unknown that the largest factor leaves nothing to.
    per_diagonal: Vec<f64>,
    eliminations: OnceLock<Vec<Elimination>>,
}

/// The rows of some levels of the largest factor. Consecutive rows that are alike in every factor
/// form one cell, and a level of one cell is left out, since its mean takes all of it.
#[derive(Debug, Default)]
struct Cells {
    /// Where each level's cells end, and its weight.
    levels: Vec<(u32, f64)>,
    weights: Vec<f64>,
    /// For each cell, its unknown in each factor.
    unknowns: Vec<u32>,
}

impl System {
    pub fn new(largest: &Groups, others: &[&Groups], weights: Option<&[f64]>) -> Self {
        let (rows, mut size) = (largest.len(), 0);
        let span = |factor: &&Groups| {
            size += factor.count();
            size - factor.count()..size
        };
        let spans: Vec<Range<usize>> = others.iter().map(span).collect();
        let members = (!largest.codes().is_sorted()).then(|| largest.members());
        let row_at = |at: usize| members.as_ref().map_or(at, |all| all.rows()[at] as usize);
        let level_at = |at: usize| largest.codes()[row_at(at)];

        // A block ends with a level, and is long enough to pay for its own copy of the unknowns.
        let count = rows.div_ceil(BLOCK.max(8 * size)).next_power_of_two();
        let start = |block: usize| {
            let near = (block as u64 * rows as u64 / count as u64) as usize;
            (near..rows).find(|&at| at == 0 || level_at(at) != level_at(at - 1)).unwrap_or(rows)
        };
        let codes: Vec<(&[u32], u32)> =
            others.iter().zip(&spans).map(|(own, span)| (own.codes(), span.start as u32)).collect();
        let blocks = parallel::map(count, rows, |block| {
            let rows = (start(block)..start(block + 1)).map(row_at);
            Cells::new(rows, largest.codes(), &codes, weights)
        });
        let diagonal = |own: Range<usize>| blocks[own.start].diagonal(spans.len(), size);
        let mut per_diagonal = reduce(blocks.len(), 1, diagonal, add);
        per_diagonal.iter_mut().filter(|cell| **cell > 0.0).for_each(|cell| *cell = cell.recip());
        Self { blocks, spans, per_diagonal, eliminations: OnceLock::new() }
    }

    /// The effects of each factor and the number of steps, from the columns' totals `within` the
    /// largest factor and their original `spread`.
    pub fn solve(
        &self,
        within: Totals,
        spread: Lanes,
        progress: &Progress,
    ) -> Result<(Vec<Vec<Lanes>>, usize), Error> {
        let (mut residual, mut remaining) = (within.tables.concat(), within.squares);
        let mut effects = vec![Lanes::default(); residual.len()];
        let mut direction = effects.clone();
        let mut is_active: [bool; LANES] = from_fn(|k| remaining[k] > FLOOR * spread[k]);
        let mut last_error = [f64::INFINITY; LANES];
        for iteration in 0..MAX_ITERATIONS {
            progress.check()?;
            if iteration == DIAGONAL_ITERATIONS && self.eliminations.get().is_none() {
                let eliminations = self.eliminate(progress)?;
                self.eliminations.get_or_init(|| eliminations);
                last_error = [f64::INFINITY; LANES];
            }
            let step = self.precondition(&residual);
            let error = dot(&residual, &step);
            for k in 0..LANES {
                is_active[k] &= error[k] > (TOLERANCE * remaining[k]).max(FLOOR * spread[k]);
            }
            if !is_active.contains(&true) {
                let tables = self.spans.iter().map(|span| effects[span.clone()].to_vec());
                return Ok((tables.collect(), iteration));
            }
            let ratio =
                |a: Lanes, b: Lanes| from_fn(|k| if is_active[k] { a[k] / b[k] } else { 0.0 });
            let turn: Lanes = ratio(error, last_error);
            for (direction, step) in direction.iter_mut().zip(step) {
                *direction = from_fn(|k| step[k] + turn[k] * direction[k]);
            }
            let image = self.times(&direction);
            let length: Lanes = ratio(error, dot(&direction, &image));
            if !length.iter().all(|length| (0.0..f64::INFINITY).contains(length)) {
                return Err(Error::NotAbsorbed { iterations: iteration });
            }
            add_multiple(length, &direction, &mut effects);
            add_multiple(length.map(|length| -length), &image, &mut residual);
            remaining = from_fn(|k| remaining[k] - length[k] * error[k]);
            last_error = error;
        }
        Err(Error::NotAbsorbed { iterations: MAX_ITERATIONS })
    }

    fn times(&self, effects: &[Lanes]) -> Vec<Lanes> {
        let part = |own: Range<usize>| {
            let mut image = vec![[0.0; LANES]; effects.len()];
            multiply(&self.blocks[own.start], self.spans.len(), effects, &mut image);
            image
        };
        reduce(self.blocks.len(), 1, part, |mut left, right| {
            add_multiple([1.0; LANES], &right, &mut left);
            left
        })
    }

    fn precondition(&self, residual: &[Lanes]) -> Vec<Lanes> {
        let Some(eliminations) = self.eliminations.get() else {
            let scaled = |(lanes, scale): (&Lanes, &f64)| lanes.map(|value| value * scale);
            return residual.iter().zip(&self.per_diagonal).map(scaled).collect();
        };
        let mut step = residual.to_vec();
        for (elimination, span) in eliminations.iter().zip(&self.spans) {
            elimination.solve(&mut step[span.clone()]);
        }
        step
    }

    /// Each factor's own block of the matrix is the Laplacian of a graph of its levels.
    fn eliminate(&self, progress: &Progress) -> Result<Vec<Elimination>, Cancelled> {
        let work = self.blocks.iter().map(|cells| cells.unknowns.len()).sum();
        Job::new(progress, work).try_map(self.spans.len(), |factor| {
            let span = &self.spans[factor];
            let (mut graph, mut star) = (Graph::new(span.len()), Vec::new());
            for cells in &self.blocks {
                progress.check()?;
                for (own, _) in cells.by_level() {
                    let unknown = |cell: usize| cells.unknowns[cell * self.spans.len() + factor];
                    star.clear();
                    star.extend(own.map(|at| (unknown(at) - span.start as u32, cells.weights[at])));
                    graph.join(&mut star);
                }
            }
            graph.eliminate(progress)
        })
    }
}

impl Cells {
    /// `others` has each factor's codes and its first unknown.
    fn new(
        rows: impl ExactSizeIterator<Item = usize>,
        largest: &[u32],
        others: &[(&[u32], u32)],
        weights: Option<&[f64]>,
    ) -> Self {
        let mut cells = Self {
            levels: Vec::new(),
            weights: Vec::with_capacity(rows.len()),
            unknowns: Vec::with_capacity(rows.len() * others.len()),
        };
        let mut previous: Option<usize> = None;
        for row in rows {
            let weight = weights.map_or(1.0, |weights| weights[row]);
            if weight == 0.0 {
                continue;
            }
            match previous.replace(row) {
                Some(last) if largest[last] != largest[row] => cells.end_level(others.len()),
                Some(last) if others.iter().all(|(codes, _)| codes[last] == codes[row]) => {
                    let cell = cells.weights.len() - 1;
                    cells.weights[cell] += weight;
                    continue;
                }
                _ => {}
            }
            cells.weights.push(weight);
            for (codes, first) in others {
                cells.unknowns.push(first + codes[row]);
            }
        }
        cells.end_level(others.len());
        cells
    }

    fn end_level(&mut self, factors: usize) {
        let start = self.levels.last().map_or(0, |&(end, _)| end as usize);
        if self.weights.len() > start + 1 {
            self.levels.push((self.weights.len() as u32, self.weights[start..].iter().sum()));
        } else {
            self.weights.truncate(start);
            self.unknowns.truncate(start * factors);
        }
    }

    /// The cells of each level, and its weight.
    #[inline(always)]
    fn by_level(&self) -> impl Iterator<Item = (Range<usize>, f64)> {
        self.levels.iter().scan(0, |start, &(end, weight)| {
            Some((std::mem::replace(start, end as usize)..end as usize, weight))
        })
    }

    /// Their part of the diagonal, or a little more where a level returns to an unknown.
    fn diagonal(&self, factors: usize, size: usize) -> Vec<f64> {
        let mut diagonal = vec![0.0; size];
        for (own, total) in self.by_level() {
            let per_total = total.recip();
            for factor in 0..factors {
                let unknown = |cell: usize| self.unknowns[cell * factors + factor] as usize;
                let mut run = 0.0;
                for cell in own.clone() {
                    run += self.weights[cell];
                    if cell + 1 == own.end || unknown(cell + 1) != unknown(cell) {
                        diagonal[unknown(cell)] += run * ((total - run) * per_total);
                        run = 0.0;
                    }
                }
            }
        }
        diagonal
    }
}

stat_math::vectorised! {
    /// Adds the cells' part of the matrix times `effects` to `image`.
    fn multiply(cells: &Cells, factors: usize, effects: &[Lanes], image: &mut [Lanes]) {
        // The usual numbers of factors get loops of a known length.
        match factors {
            1 => multiply_cells(cells, 1, effects, image),
            2 => multiply_cells(cells, 2, effects, image),
            _ => multiply_cells(cells, factors, effects, image),
        }
    }

    fn dot(a: &[Lanes], b: &[Lanes]) -> Lanes {
        a.iter().zip(b).fold(Lanes::default(), |sum, (a, b)| from_fn(|k| sum[k] + a[k] * b[k]))
    }

    fn add_multiple(multiple: Lanes, values: &[Lanes], out: &mut [Lanes]) {
        for (out, values) in out.iter_mut().zip(values) {
            *out = from_fn(|k| out[k] + multiple[k] * values[k]);
        }
    }
}

#[inline(always)]
fn multiply_cells(cells: &Cells, factors: usize, effects: &[Lanes], image: &mut [Lanes]) {
    let image = &mut image[..effects.len()];
    for (own, total) in cells.by_level() {
        let unknowns = cells.unknowns[own.start * factors..own.end * factors].chunks_exact(factors);
        let weights = &cells.weights[own];
        let mut sum = Lanes::default();
        for (unknowns, &weight) in unknowns.clone().zip(weights) {
            sum = plus(sum, weight, sum_at(effects, unknowns));
        }
        let to_mean = -total.recip();
        for (unknowns, &weight) in unknowns.zip(weights) {
            let deviation = plus(sum_at(effects, unknowns), to_mean, sum);
            for &unknown in unknowns {
                image[unknown as usize] = plus(image[unknown as usize], weight, deviation);
            }
        }
    }
}

#[inline(always)]
fn sum_at(effects: &[Lanes], unknowns: &[u32]) -> Lanes {
    let mut sum = effects[unknowns[0] as usize];
    for &unknown in &unknowns[1..] {
        sum = plus(sum, 1.0, effects[unknown as usize]);
    }
    sum
}
