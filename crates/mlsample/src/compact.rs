//! A quicker way down trees that split numbers alone: nodes of 8 bytes and values of 4.
//!
//! Values and thresholds are rounded to keys in a way that keeps their order. Unequal keys settle a
//! split, and equal ones are sent to the exact tree, so every row reaches the same leaf as there.

use std::ops::Range;

use stat_math::cache::prefetch;
use stat_math::parallel;

use crate::routes::{Routes, descend_in_batches};
use crate::{Side, Step};

/// The key of a missing value, which is below all others.
const MISSING: u32 = 0;
/// The key of a leaf, which is above all others.
const LEAF: u32 = u32::MAX;

/// A node's link holds its predictor in the low byte, then this flag, then its left child.
const MISSING_RIGHT: u32 = 1 << 8;
const LEFT_SHIFT: u32 = 9;
const MAX_PREDICTORS: usize = 1 << 8;
const MAX_NODES: usize = 1 << (32 - LEFT_SHIFT);

/// Columns of numbers, and how they are rounded to keys.
pub(crate) struct Rounding<'a> {
    columns: &'a [&'a [f64]],
    /// A value of each column. Measured from it, values such as times of day keep their digits.
    origins: Vec<f64>,
}

/// The keys of a run of rows, row after row.
pub(crate) struct Keys {
    cells: Vec<u32>,
    width: usize,
    first_row: usize,
    complete: bool,
}

/// A tree whose thresholds are keys.
pub(crate) struct Compact<'a> {
    exact: &'a Routes,
    columns: &'a [&'a [f64]],
    /// Every child is a position here, and every predictor one in `columns`.
    nodes: Vec<Node>,
}

/// A leaf is its own left child, so a row that has reached it stays there.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Node {
    key: u32,
    link: u32,
}

impl<'a> Rounding<'a> {
    /// `None` if there are too many columns or cells.
    pub fn new(columns: &'a [&'a [f64]]) -> Option<Self> {
        let cells = columns.len() * columns.first()?.len();
        let origin = |column: &&[f64]| column.iter().copied().find(|value| value.is_finite());
        (columns.len() <= MAX_PREDICTORS && u32::try_from(cells).is_ok()).then(|| Self {
            columns,
            origins: columns.iter().map(|column| origin(column).unwrap_or(0.0)).collect(),
        })
    }

    pub fn keys(&self, rows: Range<usize>) -> Keys {
        const TILE: usize = 128;
        let width = self.columns.len();
        let mut cells = vec![MISSING; rows.len() * width];
        let tiles = cells.chunks_mut(TILE * width).zip(rows.clone().step_by(TILE));
        parallel::for_each(tiles, rows.len() * width, |(tile, first): (&mut [u32], usize)| {
            let mut keys = [MISSING; TILE];
            for (predictor, (column, &origin)) in self.columns.iter().zip(&self.origins).enumerate()
            {
                // Rounding apart from scattering lets the first of them vectorise.
                keys.iter_mut().zip(&column[first..]).for_each(|(out, &x)| *out = key(x, origin));
                tile.chunks_exact_mut(width).zip(&keys).for_each(|(row, &x)| row[predictor] = x);
            }
        });
        Keys { complete: !cells.contains(&MISSING), cells, width, first_row: rows.start }
    }

    /// `None` if the tree splits levels or has too many nodes.
    pub fn compact(&self, exact: &'a Routes) -> Option<Compact<'a>> {
        if exact.splits_levels() || exact.len() > MAX_NODES {
            return None;
        }
        let node = |index: usize| match exact.split(index).map(|_| exact.step(index)) {
            Some(Step::Threshold { predictor, at, missing, left }) => {
                assert!((left as usize) < exact.len() - 1);
                let flag = if missing == Side::Right { MISSING_RIGHT } else { 0 };
                let key = key(at, self.origins[predictor as usize]);
                Node { key, link: left << LEFT_SHIFT | flag | predictor }
            }
            _ => Node { key: LEAF, link: (index as u32) << LEFT_SHIFT },
        };
        Some(Compact { exact, columns: self.columns, nodes: (0..exact.len()).map(node).collect() })
    }
}

/// A larger value never has a smaller key, and only NaN has [`MISSING`]. None has [`LEAF`].
#[inline(always)]
fn key(value: f64, origin: f64) -> u32 {
    // Adding zero joins the two zeros.
    let rounded = (value - origin) as f32 + 0.0;
    let bits = rounded.to_bits();
    if rounded.is_nan() { MISSING } else { bits ^ ((bits as i32 >> 31) as u32 | 1 << 31) }
}

impl Keys {
    pub fn of_rows(&self, rows: Range<usize>) -> &[u32] {
        &self.cells[rows.start * self.width..rows.end * self.width]
    }
}

impl Compact<'_> {
    /// The leaves that the given rows of `keys` reach.
    pub fn leaves(&self, keys: &Keys, rows: &[u32]) -> Vec<u32> {
        if keys.complete { self.route::<true>(keys, rows) } else { self.route::<false>(keys, rows) }
    }

    /// Leaving out the checks of bounds makes this about a fifth faster.
    #[expect(unsafe_code)]
    fn route<const COMPLETE: bool>(&self, keys: &Keys, rows: &[u32]) -> Vec<u32> {
        let (nodes, cells, width) = (&self.nodes[..], &keys.cells[..], keys.width);
        assert!(width == self.columns.len() && !nodes.is_empty());
        let start_of = |case: usize| {
            let start = rows[case] as usize * width;
            assert!(start + width <= cells.len());
            start as u32
        };
        let descend = |start: u32, at: u32| {
            // SAFETY: `at` is the root, or a child or leaf that an earlier step gave. `compact`
            // checked that both children exist, and no key is above or equal to a leaf's.
            let Node { key, link } = unsafe { *nodes.get_unchecked(at as usize) };
            let predictor = usize::from(link as u8);
            // SAFETY: `start_of` checked that a whole row begins at `start`, and `compact` that
            // the predictor is one of its `width` columns.
            let value = unsafe { *cells.get_unchecked(start as usize + predictor) };
            if value == key {
                return self.settle(keys, start, at, predictor);
            }
            let missing_right = !COMPLETE & (value == MISSING) & (link & MISSING_RIGHT != 0);
            let child = (link >> LEFT_SHIFT) + u32::from((value > key) | missing_right);
            prefetch(nodes.as_ptr().wrapping_add(child as usize));
            child
        };
        let mut leaves = vec![0; rows.len()];
        descend_in_batches::<6>(&mut leaves, start_of, descend, |at| {
            nodes[at as usize].key == LEAF
        });
        leaves
    }

    #[cold]
    #[inline(never)]
    fn settle(&self, keys: &Keys, start: u32, at: u32, predictor: usize) -> u32 {
        let row = keys.first_row + start as usize / keys.width;
        self.exact.child(at as usize, self.columns[predictor][row]) as u32
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand::seq::IndexedRandom;

    use super::*;

    #[test]
    fn rows_reach_the_leaves_of_the_exact_tree_however_close_the_values() {
        let mut values = vec![0.0, 5e-324, 1.0, 1.0_f64.next_up(), 1.7e9, 1e300, f64::INFINITY];
        values.extend(values.clone().iter().map(|value| -value));
        for seed in 0..100 {
            let rng = &mut stat_math::random::stream(seed.into(), 0);
            let split = |index: u32| Step::Threshold {
                predictor: rng.random_range(0..3),
                at: *values.choose(rng).unwrap(),
                missing: if rng.random() { Side::Left } else { Side::Right },
                left: 2 * index + 1,
            };
            let steps = (0..150).map(split).chain((0..151).map(|_| Step::Value(0.0)));
            let exact = Routes::checked(steps, 3, None).unwrap();
            let cells: Vec<f64> = (0..3 * 400)
                .map(|_| {
                    let missing = seed % 2 == 0 && rng.random_bool(0.2);
                    if missing { f64::NAN } else { *values.choose(rng).unwrap() }
                })
                .collect();
            let columns: Vec<&[f64]> = cells.chunks(400).collect();
            let walk = |row: usize| {
                let mut node = 0;
                while let Some((predictor, _)) = exact.split(node) {
                    node = exact.child(node, columns[predictor][row]);
                }
                node as u32
            };
            let rounding = Rounding::new(&columns).unwrap();
            let (keys, rows) = (rounding.keys(7..390), Vec::from_iter(0..383));
            assert_eq!(
                rounding.compact(&exact).unwrap().leaves(&keys, &rows),
                Vec::from_iter((7..390).map(walk))
            );
        }
    }
}
