//! Nodes from unsorted rows, without sorting the many that lie close together.
//!
//! A probe of the rows shows the stretch where a table of cells pays for itself. Rows outside it
//! get a table of their own if they too are dense, and are sorted if not.

use std::ops::Range;

use stat_math::order::quantile;
use stat_math::{blocks, vectorised};

use super::{Moments, Node, Nodes, sorted_pairs};
use crate::sample::Rows;

const PROBE: usize = 2048;
/// A cell costs about as much time as sorting this many rows, and the memory of two.
const ROWS_PER_CELL: f64 = 4.0;
/// Adding 1.5 · 2⁵² rounds to a whole number and leaves it in the low bits.
pub(crate) const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// Condenses rows in any order, in cells of `width` that straddle none of the ascending `cuts`.
pub(crate) fn bin(rows: Rows<'_>, width: f64, cuts: &[f64]) -> Nodes {
    let points = thin(rows, width, cuts);
    let points = sorted_pairs(points.len(), |index| points[index]);
    Nodes::condense(points.len(), |i| Node::weighted(points[i][0], points[i][1]), width, cuts)
}

/// The rows as places with masses, in no order, with dense cells replaced by their nodes.
fn thin(rows: Rows<'_>, width: f64, cuts: &[f64]) -> Vec<[f64; 2]> {
    let Some(table) = Table::densest(rows, width, cuts) else {
        return rows.pairs(0..rows.len()).collect();
    };
    let block = (1 << 19).max(32 * table.cells).min(rows.len().div_ceil(2).max(1 << 19));
    let tally = blocks::reduce(rows.len(), block, |range| table.tally(rows, range), Tally::merge);

    let left_out = Rows { x: &tally.x, weights: rows.weights.map(|_| &tally.weights[..]) };
    let mut points = if left_out.len() < rows.len() / 4 * 3 {
        thin(left_out, width, cuts)
    } else {
        left_out.pairs(0..left_out.len()).collect()
    };
    for (index, &Cell(powers)) in tally.cells.iter().enumerate().filter(|(_, c)| c.0[0] > 0.0) {
        let centre = table.origin + index as f64 * table.width;
        let origin = Node::weighted(centre, 0.0);
        let moments = Moments { origin, unit: table.width, powers, ..Moments::default() };
        let cell = centre - table.width / 2.0..centre + table.width / 2.0;
        points.extend(moments.nodes(cell).map(|node| [node.x, node.mass]));
    }
    points
}

/// Cells of equal width; cell i is centred on origin + i·width.
struct Table {
    origin: f64,
    width: f64,
    cells: usize,
    /// The cells that take no rows: the first and last, which stand for all beyond them, and
    /// those with a cut.
    closed: Vec<bool>,
}

impl Table {
    /// The table that saves most over sorting, if one saves enough.
    fn densest(rows: Rows<'_>, width: f64, cuts: &[f64]) -> Option<Self> {
        if rows.len() < 4 * PROBE || width == 0.0 {
            return None;
        }
        let probe = rows.probe(PROBE);
        let per_point = (rows.len() / PROBE) as f64;
        // Where there are cuts, cells are narrowed so that few of them hold one.
        let mut spacings: Vec<f64> =
            cuts.windows(4).map(|four| (four[3] - four[0]) / 3.0).collect();
        let width = width.min(quantile(&mut spacings, 0.5) / 32.0);
        let width = if width > 0.0 { width } else { return None };

        // Kadane's search for the run of probe points with the largest gain.
        let (mut best, mut best_gain) = (0..0, 0.0);
        let (mut start, mut gain) = (0, 0.0);
        for end in 1..PROBE {
            gain += per_point - ROWS_PER_CELL * (probe[end][0] - probe[end - 1][0]) / width;
            if gain < 0.0 {
                (start, gain) = (end, 0.0);
            } else if gain > best_gain {
                (best, best_gain) = (start..end, gain);
            }
        }
        if best.len() < PROBE / 8 {
            return None;
        }
        let (low, high) = (probe[best.start][0], probe[best.end][0]);
        let (origin, cells) = (low - width, ((high - low) / width) as usize + 4);
        if origin + width / 4.0 == origin {
            return None;
        }
        let mut closed = vec![false; cells];
        let edges = cuts.iter().flat_map(|cut| [-1e-3, 1e-3].map(|e| (cut - origin) / width + e));
        for place in edges.chain([0.0, f64::INFINITY]) {
            closed[(place.round() as usize).min(cells - 1)] = true;
        }
        Some(Self { origin, width, cells, closed })
    }

    fn tally(&self, rows: Rows<'_>, range: Range<usize>) -> Tally {
        let mut tally = Tally { cells: vec![Cell::default(); self.cells], ..Tally::default() };
        for (x, weights) in rows.chunks(range) {
            add_chunk(self, x, weights, rows.weights.is_some(), &mut tally);
        }
        tally
    }
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Cell([f64; 4]);

/// The moments of each cell, and the rows that no cell took.
#[derive(Default)]
struct Tally {
    cells: Vec<Cell>,
    x: Vec<f64>,
    weights: Vec<f64>,
}

impl Tally {
    fn merge(mut self, later: Self) -> Self {
        for (cell, other) in self.cells.iter_mut().zip(later.cells) {
            cell.0 = std::array::from_fn(|k| cell.0[k] + other.0[k]);
        }
        self.x.extend(later.x);
        self.weights.extend(later.weights);
        self
    }
}

vectorised! {
    fn add_chunk(table: &Table, x: &[f64], weights: &[f64], weighted: bool, tally: &mut Tally) {
        // Short steps let the reading of one overlap the adding of the one before.
        const STEP: usize = 32;
        let (per_width, last) = (table.width.recip(), (table.cells - 1) as f64);
        let mut indices = [0_u32; STEP];
        let mut terms = [Cell::default(); STEP];
        for (x, weights) in x.chunks(STEP).zip(weights.chunks(STEP)) {
            let slots = indices.iter_mut().zip(&mut terms);
            for ((&x, &weight), (index, term)) in x.iter().zip(weights).zip(slots) {
                let place = ((x - table.origin) * per_width).clamp(0.0, last);
                let rounded = place + ROUNDER;
                let u = place - (rounded - ROUNDER);
                *index = rounded.to_bits() as u32;
                *term = Cell([weight, weight * u, weight * u * u, weight * u * u * u]);
            }
            let closed = &table.closed[..];
            let cells = &mut tally.cells[..closed.len()];
            for ((&x, &index), term) in x.iter().zip(&indices).zip(&terms) {
                if closed[index as usize] {
                    tally.x.push(x);
                    if weighted {
                        tally.weights.push(term.0[0]);
                    }
                } else {
                    let ([a, b, c, d], [e, f, g, h]) = (cells[index as usize].0, term.0);
                    cells[index as usize] = Cell([a + e, b + f, c + g, d + h]);
                }
            }
        }
    }
}
