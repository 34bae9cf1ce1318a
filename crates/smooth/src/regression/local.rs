//! One weighted least-squares polynomial around one place.
//!
//! It is built from polynomials that are orthogonal under the weights (Stieltjes's recurrence),
//! so weights that span many orders of magnitude cost no accuracy, and a lower degree is at hand
//! where the data cannot carry a higher one.

use std::ops::Range;

use stat_math::vectorised;

use crate::kernel::Shape;
use crate::lanes::{LANES, Lanes, lanes, load, total};
use crate::nodes::Nodes;

/// A gaussian fit with no data within this many bandwidths has nothing to go on.
pub(super) const REACH: f64 = 10.0;

/// The fit at one place.
#[derive(Debug, Clone, Copy)]
pub(super) struct Local {
    pub value: f64,
    /// The variance of `value` over that of one response: the sum of its squared weights.
    pub variance: f64,
    /// The weight in `value` of one row at the place itself.
    pub own_weight: f64,
    pub degree: usize,
}

/// Where to fit, and with what.
#[derive(Debug, Clone)]
pub(super) struct Request {
    pub centre: f64,
    /// The nodes that take part. Up to seven more on the right may join them.
    pub window: Range<usize>,
    /// The node nearest to `centre` that has any mass left.
    pub nearest: usize,
    /// A node that loses one row.
    pub left_out: Option<usize>,
    pub degree: usize,
    /// The degree is lowered until [`Local::variance`] is no more than this.
    pub most_variance: f64,
}

/// Eight nodes of a window, in the coordinates of its nearest one.
#[derive(Clone, Copy)]
struct Block {
    u: Lanes,
    y: Lanes,
    /// The kernel's weight for one row, and for all rows of the node.
    height: Lanes,
    weight: Lanes,
}

/// Room for a window, kept from one fit to the next.
#[derive(Default)]
pub(super) struct Scratch(Vec<Block>);

/// The sums over a window of each of `term`'s results.
#[inline(always)]
fn sums<const N: usize>(blocks: &[Block], term: impl Fn(&Block) -> [Lanes; N]) -> [f64; N] {
    let mut sums = [[0.0; LANES]; N];
    for block in blocks {
        let terms = term(block);
        for k in 0..N {
            sums[k] = lanes(|i| sums[k][i] + terms[k][i]);
        }
    }
    let mut totals = [0.0; N];
    for k in 0..N {
        totals[k] = total(sums[k]);
    }
    totals
}

#[inline(always)]
fn times(a: Lanes, b: Lanes) -> Lanes {
    lanes(|i| a[i] * b[i])
}

vectorised! {
    /// `None` if no node has any weight.
    pub(super) fn fit(
        nodes: &Nodes<true>,
        shape: &Shape,
        request: &Request,
        scratch: &mut Scratch,
    ) -> Option<Local> {
        let Request { centre, degree, most_variance, .. } = *request;
        let origin = nodes.get(request.nearest);
        let (nearest, per_sd) = ((origin.x - centre).abs(), shape.sd.recip());
        let blocks = &mut scratch.0;
        blocks.clear();
        for start in request.window.clone().step_by(LANES) {
            let (x, y, mass) = (load(&nodes.x, start), load(&nodes.y, start), load(&nodes.mass, start));
            let height = shape.heights(lanes(|i| x[i] - centre), nearest);
            let weight = times(height, mass);
            let u = lanes(|i| if weight[i] > 0.0 { (x[i] - origin.x) * per_sd } else { 0.0 });
            blocks.push(Block { u, y: lanes(|i| y[i] - origin.y), height, weight });
        }
        if let Some(node) = request.left_out {
            let offset = node - request.window.start;
            let mass = if node == request.nearest { nodes.mass[node] - 1.0 } else { 0.0 };
            blocks[offset / LANES].weight[offset % LANES] = mass;
        }
        let place = (centre - origin.x) * per_sd;

        let [norm0, sum_u, sum_y, squares0] = sums(blocks, |b| {
            [b.weight, times(b.weight, b.u), times(b.weight, b.y), times(b.weight, b.height)]
        });
        if norm0 <= 0.0 {
            return None;
        }
        let per_norm0 = norm0.recip();
        let (mean, c0) = (sum_u * per_norm0, sum_y * per_norm0);
        let variance = squares0 * per_norm0 * per_norm0;
        let constant = Local { value: origin.y + c0, variance, own_weight: per_norm0, degree: 0 };
        if degree == 0 {
            return Some(constant);
        }

        let first = |b: &Block| lanes(|i| b.u[i] - mean);
        let [norm1, along1, skew] = sums(blocks, |b| {
            let weighted = times(b.weight, first(b));
            let square = times(weighted, first(b));
            [square, times(weighted, lanes(|i| b.y[i] - c0)), times(square, b.u)]
        });
        let (c1, at1) = (along1 / norm1, place - mean);
        let gain1 = at1 / norm1;
        let line_weights = |b: &Block| lanes(|i| per_norm0 + gain1 * (b.u[i] - mean));
        let spread = |b: &Block, weights: Lanes| times(times(b.weight, b.height), times(weights, weights));
        let [variance] = sums(blocks, |b| [spread(b, line_weights(b))]);
        if !(norm1 > 0.0 && variance <= most_variance) {
            return Some(constant);
        }
        let own_weight = per_norm0 + gain1 * at1;
        let line = Local { value: constant.value + c1 * at1, variance, own_weight, degree: 1 };
        if degree == 1 {
            return Some(line);
        }

        let (shift, drop) = (skew / norm1, norm1 * per_norm0);
        let second = |b: &Block| lanes(|i| (b.u[i] - shift) * (b.u[i] - mean) - drop);
        let [norm2, along2, fourth] = sums(blocks, |b| {
            let weighted = times(b.weight, second(b));
            let residual = lanes(|i| b.y[i] - c0 - c1 * (b.u[i] - mean));
            let square = times(first(b), first(b));
            [times(weighted, second(b)), times(weighted, residual), times(times(b.weight, square), square)]
        });
        let at2 = (place - shift) * at1 - drop;
        let gain2 = at2 / norm2;
        let [variance] = sums(blocks, |b| {
            let (line, second) = (line_weights(b), second(b));
            [spread(b, lanes(|i| line[i] + gain2 * second[i]))]
        });
        // On two places alone, the second polynomial is nothing but rounding.
        if !(norm2 > 1e-13 * fourth && variance <= most_variance) {
            return Some(line);
        }
        let own_weight = own_weight + gain2 * at2;
        Some(Local { value: line.value + along2 * gain2, variance, own_weight, degree: 2 })
    }
}

/// The distance within which nodes matter, when the nearest is at `nearest`: a gaussian weight
/// there is that of `tail` bandwidths, relative to the nearest node's.
#[inline]
pub(super) fn window_radius(shape: &Shape, nearest: f64, tail: f64) -> f64 {
    let (nearest_in_sd, most) = (nearest / shape.sd, nearest + tail * shape.sd);
    let radius = shape.sd * (nearest_in_sd * nearest_in_sd + tail * tail).sqrt();
    radius.clamp(nearest, most).min(shape.radius)
}
