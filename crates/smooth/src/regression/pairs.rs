//! The checked and sorted input of a regression.

use std::sync::Arc;

use stat_math::blocks;
use stat_types::check_length;

use crate::Error;
use crate::error::check_rows;
use crate::nodes::{Node, Nodes, Pyramid, sorted_pairs};
use crate::sample::{BLOCK, Extent, is_binary};

/// Up to this many distinct values of x, every sum is exact.
const ALWAYS_EXACT: usize = 400;
/// However wide the kernel, this many nodes remain to show the shape of the data.
const FEWEST_NODES: usize = 100;

/// The values of x and y, checked and sorted once for any number of regressions.
#[derive(Debug)]
pub struct Pairs<'a> {
    pub(super) x: &'a [f64],
    pub(super) extent: Extent,
    /// The range of y.
    pub(super) y_range: f64,
    /// The number of ones, if every y is 0 or 1.
    pub(super) cases: Option<usize>,
    pub(super) sorted: Vec<[f64; 2]>,
    /// The first distinct values of x: all of them if there are few.
    distinct: Vec<f64>,
    /// The width of the cells that the rows are first condensed into.
    base: f64,
    pyramid: Pyramid<true>,
}

impl<'a> Pairs<'a> {
    /// Checks the values.
    ///
    /// # Errors
    /// If the lengths differ, there are fewer than two rows, or a value is not finite.
    pub fn new(x: &'a [f64], y: &[f64]) -> Result<Self, Error> {
        check_length("values of y", x.len(), y.len())?;
        check_rows("a regression", 2, x.len())?;
        let (extent, y_range) = (Extent::of("x", x)?, Extent::of("y", y)?.range());
        let sorted = sorted_pairs(x.len(), |row| [x[row], y[row]]);
        let next =
            |&value: &f64| sorted.get(sorted.partition_point(|p| p[0] <= value)).map(|p| p[0]);
        let distinct =
            std::iter::successors(Some(extent.min), next).take(ALWAYS_EXACT + 1).collect();
        let iqr = sorted[x.len() * 3 / 4][0] - sorted[x.len() / 4][0];
        let base =
            if iqr > 0.0 { iqr } else { extent.range() } * (x.len() as f64).powf(-0.2) / 80.0;
        let cases = is_binary(y).then(|| y.iter().filter(|&&y| y == 1.0).count());
        Ok(Self { x, extent, y_range, cases, sorted, distinct, base, pyramid: Pyramid::default() })
    }

    /// The number of rows.
    pub fn n(&self) -> usize {
        self.sorted.len()
    }

    /// The number of distinct values of x, counted only as far as a few hundred.
    pub(super) fn distinct(&self) -> usize {
        self.distinct.len()
    }

    pub(super) fn is_small(&self) -> bool {
        self.distinct() <= ALWAYS_EXACT
    }

    /// The rows in cells no wider than `width`.
    pub(super) fn cells(&self, width: f64) -> Arc<Nodes<true>> {
        self.pyramid.get(self.base, width, &|width| self.cut(width, &[]))
    }

    /// The [`cells`](Self::cells), narrowed where few would remain.
    pub(super) fn nodes(&self, width: f64) -> Arc<Nodes<true>> {
        let mut width = if self.is_small() { 0.0 } else { width };
        let mut nodes = self.cells(width);
        while width > 0.0 && nodes.len() < FEWEST_NODES {
            width /= 2.0;
            nodes = self.cells(width);
        }
        nodes
    }

    /// The rows in cells no wider than `width` that straddle none of the ascending `cuts`.
    pub(super) fn cut(&self, width: f64, cuts: &[f64]) -> Nodes<true> {
        let node = |row: usize| {
            let [x, y] = self.sorted[row];
            Node { x, mass: 1.0, y, scatter: 0.0 }
        };
        Nodes::condense(self.n(), node, width, cuts)
    }

    /// The furthest that a value of a small sample must look, on its better side, for so many others.
    pub(super) fn isolation(&self, neighbours: usize) -> f64 {
        let x = &self.distinct;
        let distance = |at: usize, other: usize| {
            x.get(other).map_or(f64::INFINITY, |other| (other - x[at]).abs())
        };
        let reach = |at: usize| {
            distance(at, at.wrapping_sub(neighbours)).min(distance(at, at + neighbours))
        };
        (0..x.len()).map(reach).fold(0.0, f64::max)
    }

    /// The lower quartile of the gaps between neighbouring distinct values of x.
    pub(super) fn small_gap(&self) -> f64 {
        let after = |value: f64| self.sorted.get(self.sorted.partition_point(|p| p[0] <= value));
        let gap = |value: f64| after(value).map(|next| next[0] - value);
        let spaced = (0..ALWAYS_EXACT).map(|i| self.sorted[i * self.n() / ALWAYS_EXACT][0]);
        let mut values: Vec<f64> =
            if self.is_small() { self.distinct.clone() } else { spaced.collect() };
        values.dedup();
        let mut gaps: Vec<f64> = values.into_iter().filter_map(gap).collect();
        stat_math::order::quantile(&mut gaps, 0.25).max(self.extent.range() * 1e-30)
    }

    /// The variance of the noise plus two standard errors, from the distance of each y to the
    /// line through its two neighbours (Gasser, Sroka and Jennen-Steinmetz, 1986).
    pub(super) fn noise_ceiling(&self) -> f64 {
        let part = |rows: std::ops::Range<usize>| {
            let mut sums = [0.0; 2];
            for triple in self.sorted[rows.start..rows.end + 2].windows(3) {
                let ([x0, y0], [x1, y1], [x2, y2]) = (triple[0], triple[1], triple[2]);
                let a = if x2 > x0 { (x2 - x1) / (x2 - x0) } else { 0.5 };
                let miss = (a * (y0 - y1) + (1.0 - a) * (y2 - y1)) / self.y_range;
                let square = miss * miss / (1.0 + a * a + (1.0 - a) * (1.0 - a));
                sums = [sums[0] + square, sums[1] + square * square];
            }
            sums
        };
        let count = self.n() - 2;
        let [sum, squares] = blocks::reduce(count, BLOCK, part, |a, b| [a[0] + b[0], a[1] + b[1]]);
        let std_error = (squares - sum * sum / count as f64).max(0.0).sqrt() / count as f64;
        let ceiling = (sum / count as f64 + 2.0 * std_error) * self.y_range * self.y_range;
        if self.y_range > 0.0 { ceiling } else { 0.0 }
    }
}
