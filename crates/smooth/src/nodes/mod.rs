//! A large sample replaced by a few weighted points that give the same kernel sums.
//!
//! The rows in a narrow cell become the two nodes of their Gauss quadrature, which have the same
//! count, mean, variance and skewness. A sum of any cubic over the cell is then exact, and a sum
//! of a kernel is off by about (width/bandwidth)⁴/500 of its peak at worst. Empty stretches cost
//! nothing and isolated or tied values stay as they are. Every method runs the same direct sums,
//! on the rows of a small sample and on the nodes of a large one.

mod binning;
mod pyramid;
mod sort;

use std::ops::Range;

pub(crate) use binning::{ROUNDER, bin};
pub(crate) use pyramid::Pyramid;
pub(crate) use sort::sorted_pairs;
use stat_math::blocks;

/// Rows that one thread condenses at a time.
const BLOCK: usize = 1 << 15;
/// Leaving one row out of a cell with fewer rows, and no neighbours, needs the rows themselves.
const WELL_FILLED: f64 = 16.0;
/// A smaller variance within a cell, in squared widths, may be rounding alone.
const ONE_PLACE: f64 = 1e-10;

/// One row from each of `count` equal stretches of `len` rows, at a scrambled place so that no
/// period in the data can fool it.
pub(crate) fn scattered_rows(len: usize, count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(move |i| {
        let (start, end) = (i * len / count, (i + 1) * len / count);
        let scrambled = (i as u64 * i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        start + scrambled as usize % (end - start)
    })
}

/// Rows that share a place.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Node {
    pub x: f64,
    /// Their number, or their weight.
    pub mass: f64,
    /// Their mean response.
    pub y: f64,
    /// The sum of squares of their responses around `y`.
    pub scatter: f64,
}

impl Node {
    pub fn weighted(x: f64, mass: f64) -> Self {
        Self { x, mass, ..Self::default() }
    }
}

/// Nodes in ascending order of `x`. Without a response (`Y`), the last two columns stay empty.
#[derive(Debug, Default)]
pub(crate) struct Nodes<const Y: bool = false> {
    pub x: Vec<f64>,
    pub mass: Vec<f64>,
    pub y: Vec<f64>,
    pub scatter: Vec<f64>,
}

impl<const Y: bool> Nodes<Y> {
    /// Condenses `len` ascending nodes in cells of at most `width` that straddle none of the
    /// ascending `cuts`. A width of 0 merges ties and nothing else.
    pub fn condense(
        len: usize,
        node: impl Fn(usize) -> Node + Sync,
        width: f64,
        cuts: &[f64],
    ) -> Self {
        let part = |rows| Self::condense_block(rows, &node, width, cuts);
        blocks::reduce(len, BLOCK, part, Self::append)
    }

    pub fn coarsened(&self, width: f64) -> Self {
        Self::condense(self.len(), |index| self.get(index), width, &[])
    }

    pub fn len(&self) -> usize {
        self.x.len()
    }

    #[inline]
    pub fn get(&self, index: usize) -> Node {
        let (y, scatter) = if Y { (self.y[index], self.scatter[index]) } else { (0.0, 0.0) };
        Node { x: self.x[index], mass: self.mass[index], y, scatter }
    }

    /// The nodes no further than `radius` from `centre`.
    pub fn within(&self, centre: f64, radius: f64) -> Range<usize> {
        let start = self.x.partition_point(|&x| centre - x > radius);
        start..start + self.x[start..].partition_point(|&x| x - centre <= radius)
    }

    fn condense_block(
        rows: Range<usize>,
        node: &impl Fn(usize) -> Node,
        width: f64,
        mut cuts: &[f64],
    ) -> Self {
        let mut nodes = Self::default();
        let mut start = rows.start;
        while start < rows.end {
            let first = node(start);
            let mut limit = first.x + width;
            if cuts.first().is_some_and(|&cut| cut < first.x) {
                cuts = &cuts[cuts.partition_point(|&cut| cut < first.x)..];
            }
            if let Some(&cut) = cuts.first() {
                limit = limit.min(cut.next_down()).max(first.x);
            }
            let end = (start + 1..rows.end).find(|&row| node(row).x > limit).unwrap_or(rows.end);
            let last = node(end - 1).x;
            let moments = (end - start > 2 && last > first.x)
                .then(|| Moments::of::<Y>((start..end).map(node), first, last - first.x));
            let surrounded = || {
                let before = start > rows.start && first.x - node(start - 1).x <= width;
                before && end < rows.end && node(end).x - last <= width
            };
            match moments {
                Some(cell) if !Y || cell.powers[0] >= WELL_FILLED || surrounded() => {
                    cell.nodes(first.x..last).for_each(|node| nodes.push(node));
                }
                _ if last == first.x => nodes.push(tied::<Y>(start..end, node)),
                _ => (start..end).for_each(|row| nodes.push(node(row))),
            }
            start = end;
        }
        nodes
    }

    #[inline]
    fn push(&mut self, node: Node) {
        let last = self.len().wrapping_sub(1);
        if self.x.last() == Some(&node.x) {
            let both = [self.get(last), node];
            let merged = tied::<Y>(0..2, &|index| both[index]);
            self.mass[last] = merged.mass;
            if Y {
                (self.y[last], self.scatter[last]) = (merged.y, merged.scatter);
            }
            return;
        }
        self.x.push(node.x);
        self.mass.push(node.mass);
        if Y {
            self.y.push(node.y);
            self.scatter.push(node.scatter);
        }
    }

    fn append(mut self, later: Self) -> Self {
        // Only the first node can be tied with an earlier one.
        self.push(later.get(0));
        let columns = [&mut self.x, &mut self.mass, &mut self.y, &mut self.scatter];
        for (column, more) in columns.into_iter().zip([later.x, later.mass, later.y, later.scatter])
        {
            column.extend_from_slice(more.get(1..).unwrap_or_default());
        }
        self
    }
}

/// Nodes at one place, as one.
#[inline]
fn tied<const Y: bool>(rows: Range<usize>, node: &impl Fn(usize) -> Node) -> Node {
    let first = node(rows.start);
    if rows.len() == 1 {
        return first;
    }
    let Moments { powers: [mass, ..], y: [y, ..], yy: [yy, _], .. } =
        Moments::of::<Y>(rows.map(node), first, 1.0);
    Node { x: first.x, mass, y: first.y + y / mass, scatter: (yy - y * y / mass).max(0.0) }
}

/// Sums over a cell, in the coordinates u = (x − origin.x)/unit and y − origin.y.
#[derive(Debug, Clone, Copy, Default)]
struct Moments {
    origin: Node,
    unit: f64,
    /// Σ mass·uᵏ for k from 0 to 3.
    powers: [f64; 4],
    /// Σ mass·y·uᵏ, and Σ mass·y²·uᵏ with the scatter included.
    y: [f64; 3],
    yy: [f64; 2],
}

impl Moments {
    #[inline]
    fn of<const Y: bool>(nodes: impl Iterator<Item = Node>, origin: Node, unit: f64) -> Self {
        let mut sums = Self { origin, unit, ..Self::default() };
        let per_unit = unit.max(f64::MIN_POSITIVE).recip();
        for Node { x, mass, y, scatter } in nodes {
            let u = (x - origin.x) * per_unit;
            let terms = [mass, mass * u, mass * u * u, mass * u * u * u];
            sums.powers.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
            if Y {
                let y = y - origin.y;
                let square = mass * y * y + scatter;
                sums.y.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term * y);
                sums.yy = [sums.yy[0] + square, sums.yy[1] + square * u];
            }
        }
        sums
    }

    /// The cell's quadrature nodes, which rounding may not push out of `cell`. Their responses
    /// lie on the cell's least-squares line, and they share the scatter around it so as to keep
    /// its centre.
    #[inline]
    fn nodes(self, cell: Range<f64>) -> impl Iterator<Item = Node> {
        let Self { origin, unit, powers: [mass, u, uu, uuu], y: [y, uy, uuy], yy: [yy, uyy] } =
            self;
        let mean = u / mass;
        let variance = uu / mass - mean * mean;
        let slope = if variance > ONE_PLACE { (uy - y * mean) / (mass * variance) } else { 0.0 };
        let intercept = y / mass - slope * mean;
        let scatter = (yy - intercept * y - slope * uy).max(0.0);
        let node = |place: f64, share: f64, scatter_share: f64| Node {
            x: (origin.x + place * unit).clamp(cell.start, cell.end),
            mass: mass * share,
            y: origin.y + (intercept + slope * place),
            scatter: scatter * scatter_share,
        };
        if variance <= ONE_PLACE {
            return [Some(node(mean, 1.0, 1.0)), None].into_iter().flatten();
        }
        // The nodes are the roots of the cell's orthogonal polynomial of degree 2.
        let half = (uuu / mass - mean * (3.0 * variance + mean * mean)) / (2.0 * variance);
        let far = half + (half * half + variance).sqrt().copysign(half);
        let near = -variance / far;
        let (low, high) = (mean + far.min(near), mean + far.max(near));
        let scatter_moment = uyy - 2.0 * (intercept * uy + slope * uuy)
            + intercept * (intercept * u + 2.0 * slope * uu)
            + slope * slope * uuu;
        let centre = if scatter > 0.0 { scatter_moment / scatter } else { mean };
        let [share, of_scatter] =
            [mean, centre].map(|at| ((at - low) / (high - low)).clamp(0.0, 1.0));
        let nodes = [node(low, 1.0 - share, 1.0 - of_scatter), node(high, share, of_scatter)];
        nodes.map(|node| (node.mass > 0.0).then_some(node)).into_iter().flatten()
    }
}
