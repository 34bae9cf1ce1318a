//! One weighted least-squares polynomial around one place.
//!
//! It is built from polynomials that are orthogonal under the weights (Stieltjes's recurrence),
//! so weights that span many orders of magnitude cost no accuracy, and a lower degree is at hand
//! where the data cannot carry a higher one. With ⟨f, g⟩ = Σ wᵢ f(uᵢ) g(uᵢ) and normₖ = ⟨pₖ, pₖ⟩:
//!
//! ```text
//! p₀ = 1    p₁ = u − mean    p₂ = (u − alpha)·p₁ − beta
//! alpha = ⟨u·p₁, p₁⟩/norm₁    beta = norm₁/norm₀    fit(t) = Σₖ pₖ(t)·⟨pₖ, y⟩/normₖ
//! ```

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use stat_math::vectorised;

use crate::Degree;
use crate::kernel::Shape;
use crate::lanes::{LANES, Lanes, lanes, load, total};
use crate::nodes::Nodes;

/// A gaussian fit with no data within this many bandwidths has nothing to go on.
pub(super) const REACH: f64 = 10.0;

/// How many times the absolute weights of a fit may exceed those at the rows beside it.
const MOST_AMPLIFICATION: f64 = 2.0;

/// The fit at one place.
#[derive(Debug, Clone, Copy)]
pub(super) struct Local {
    pub value: f64,
    /// The variance of `value` over that of one response: the sum of its squared weights.
    pub variance: f64,
    /// The weight in `value` of one row at the place itself.
    pub own_weight: f64,
    pub degree: Degree,
}

/// What to fit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Model {
    pub shape: Shape,
    pub degree: Degree,
    /// The degree is lowered until [`Local::variance`] is no more than this.
    pub most_variance: f64,
}

/// The place of each lane's fit, and the node nearest to it that has any mass left.
struct Centres {
    x: Lanes,
    nearest_x: Lanes,
    nearest_y: Lanes,
    /// The nodes on either side of a shared place: their `u` and their kernel height.
    sides: [(f64, f64); 2],
}

/// A node in each lane, in the coordinates of that lane's nearest one.
#[derive(Clone, Copy)]
struct Block {
    u: Lanes,
    y: Lanes,
    /// The kernel's weight for one row, and for all rows of the node.
    height: Lanes,
    weight: Lanes,
}

impl Centres {
    #[inline(always)]
    fn heights(&self, shape: &Shape, x: Lanes) -> Lanes {
        shape.heights(lanes(|i| x[i] - self.x[i]), lanes(|i| (self.nearest_x[i] - self.x[i]).abs()))
    }

    #[inline(always)]
    fn heights_of_each(&self, shape: &Shape, x: &[f64], heights: &mut [Lanes]) {
        for (&x, heights) in x.iter().zip(heights) {
            *heights = self.heights(shape, [x; LANES]);
        }
    }

    #[inline(always)]
    fn block(&self, shape: &Shape, x: Lanes, y: Lanes, mass: Lanes, height: Lanes) -> Block {
        let (weight, per_sd) = (times(height, mass), shape.sd.recip());
        let u = lanes(|i| (x[i] - self.nearest_x[i]) * per_sd);
        let u = lanes(|i| if weight[i] > 0.0 { u[i] } else { 0.0 });
        Block { u, y: lanes(|i| y[i] - self.nearest_y[i]), height, weight }
    }
}

/// The sums of [`line_terms`] over the [blocks](Centres::block) of some nodes, which have these `x`,
/// `y` and masses. Each lane's own node has only the `rest` of its mass. The eight sums stay in
/// registers only if each pass takes as many lanes as one register holds.
#[inline(always)]
fn line_without<S: Simd>(
    simd: S,
    centres: &Centres,
    shape: &Shape,
    [x, y, mass]: [&[f64]; 3],
    heights: &[Lanes],
    rest: Lanes,
) -> [Lanes; 8] {
    let (per_sd, zero) = (shape.sd.recip(), S::f64s::splat(simd, 0.0));
    let mut all = [[0.0; LANES]; 8];
    for first in (0..LANES).step_by(S::f64s::LEN) {
        let vector = |lanes: &Lanes| S::f64s::from_slice(simd, &lanes[first..][..S::f64s::LEN]);
        let (own_x, rest) = (vector(&centres.x), vector(&rest));
        let (nearest_x, nearest_y) = (vector(&centres.nearest_x), vector(&centres.nearest_y));
        let mut sums = [zero; 8];
        for (((&x, &y), &mass), height) in x.iter().zip(y).zip(mass).zip(heights) {
            let (x, y) = (S::f64s::splat(simd, x), S::f64s::splat(simd, y));
            let height = vector(height);
            let weight = height * own_x.simd_eq(x).select(rest, S::f64s::splat(simd, mass));
            let u = weight.simd_gt(zero).select((x - nearest_x) * per_sd, zero);
            let terms = line_terms([u, y - nearest_y, height, weight], |a, b| a * b);
            for k in 0..8 {
                sums[k] += terms[k];
            }
        }
        for k in 0..8 {
            sums[k].store_slice(&mut all[k][first..][..S::f64s::LEN]);
        }
    }
    all
}

/// Room for a window, kept from one fit to the next.
#[derive(Default)]
pub(super) struct Scratch {
    blocks: Vec<Block>,
    heights: Vec<Lanes>,
}

/// The sums over a window of each of `term`'s results: lane by lane, or if the lanes are `SHARED`
/// by one fit, their total in each.
#[inline(always)]
fn sums<const SHARED: bool, const N: usize>(
    blocks: &[Block],
    term: impl Fn(&Block) -> [Lanes; N],
) -> [Lanes; N] {
    let mut sums = [[0.0; LANES]; N];
    for block in blocks {
        add(&mut sums, term(block));
    }
    if SHARED {
        for sum in &mut sums {
            *sum = [total(*sum); LANES];
        }
    }
    sums
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [Lanes; N], terms: [Lanes; N]) {
    for k in 0..N {
        sums[k] = lanes(|i| sums[k][i] + terms[k][i]);
    }
}

/// All that a line needs: the weight times 1, u, u², y and u·y, and the weight times the height
/// times 1, u and u². The heaviest rows lie at u = 0, so centring these sums cancels few digits.
#[inline(always)]
fn line_terms<T: Copy>([u, y, height, weight]: [T; 4], times: impl Fn(T, T) -> T) -> [T; 8] {
    let first = times(weight, u);
    let second = times(first, u);
    [
        weight,
        first,
        second,
        times(weight, y),
        times(first, y),
        times(weight, height),
        times(first, height),
        times(second, height),
    ]
}

#[inline(always)]
fn times(a: Lanes, b: Lanes) -> Lanes {
    lanes(|i| a[i] * b[i])
}

vectorised! {
    /// The fit at `centre` to the nodes in `window`, which up to seven more on the right may
    /// join. `None` if none has any weight.
    pub(super) fn fit(
        nodes: &Nodes<true>,
        model: &Model,
        centre: f64,
        window: Range<usize>,
        nearest: usize,
        scratch: &mut Scratch,
    ) -> Option<Local> {
        let mut centres = Centres {
            x: [centre; LANES],
            nearest_x: [nodes.x[nearest]; LANES],
            nearest_y: [nodes.y[nearest]; LANES],
            sides: [(0.0, 1.0); 2],
        };
        let across = if nodes.x[nearest] < centre { nearest + 1 } else { nearest.wrapping_sub(1) };
        if let Some(&x) = nodes.x.get(across) {
            let height = centres.heights(&model.shape, [x; LANES]);
            let node = centres.block(&model.shape, [x; LANES], [0.0; LANES], [1.0; LANES], height);
            centres.sides[1] = (node.u[0], node.height[0]);
        }
        let blocks = &mut scratch.blocks;
        blocks.clear();
        for start in window.step_by(LANES) {
            let (x, y) = (load(&nodes.x, start), load(&nodes.y, start));
            let heights = centres.heights(&model.shape, x);
            blocks.push(centres.block(&model.shape, x, y, load(&nodes.mass, start), heights));
        }
        solve::<true>(sums::<true, 8>(blocks, |b| line_terms([b.u, b.y, b.height, b.weight], times)), blocks, &centres, model)[0]
    }

    /// The fits at eight `left_out` nodes, each less one of its rows, to the nodes in `window`.
    ///
    /// A lane for each fit keeps the lanes full in a sparse tail, where windows are short.
    pub(super) fn fit_without(
        nodes: &Nodes<true>,
        model: &Model,
        left_out: [usize; LANES],
        window: Range<usize>,
        nearest: [usize; LANES],
        scratch: &mut Scratch,
    ) -> [Option<Local>; LANES] {
        let centres = Centres {
            x: lanes(|i| nodes.x[left_out[i]]),
            nearest_x: lanes(|i| nodes.x[nearest[i]]),
            nearest_y: lanes(|i| nodes.y[nearest[i]]),
            sides: Default::default(),
        };
        let rest = lanes(|i| if left_out[i] == nearest[i] { nodes.mass[left_out[i]] - 1.0 } else { 0.0 });
        let Scratch { blocks, heights } = scratch;
        blocks.clear();
        let (x, y, mass) = (&nodes.x[window.clone()], &nodes.y[window.clone()], &nodes.mass[window]);
        // Heights take long, and overlap best in a loop of their own.
        heights.resize(x.len(), [0.0; LANES]);
        let shape = &model.shape;
        centres.heights_of_each(shape, x, heights);
        let line = dispatch!(Level::new(), simd => line_without(simd, &centres, shape, [x, y, mass], heights, rest));
        if model.degree == Degree::Quadratic {
            for (((&x, &y), &mass), &height) in x.iter().zip(y).zip(mass).zip(&*heights) {
                let mass = lanes(|i| if x == centres.x[i] { rest[i] } else { mass });
                blocks.push(centres.block(shape, [x; LANES], [y; LANES], mass, height));
            }
        }
        solve::<false>(line, blocks, &centres, model)
    }
}

/// Whether a shared fit at `place` stays near its data. `weights(block, u)` is what the polynomial
/// at u takes from each row, over the row's kernel weight.
///
/// A fit is Σ lᵢyᵢ with Σ lᵢ = 1, so it leaves the range of the responses by at most (Λ − 1)/2 of
/// that range, where Λ = Σ |lᵢ| is the Lebesgue function. Λ is near 1 among the data and grows
/// without bound as a polynomial is carried away from it, however precise its slope. A wide kernel
/// has a large Λ at outlying rows too, so Λ is judged against that of the rows on either side.
#[inline(always)]
fn stays_near(
    blocks: &[Block],
    centres: &Centres,
    place: f64,
    weights: impl Fn(&Block, f64) -> Lanes,
) -> bool {
    let lebesgue =
        |u: f64| sums::<true, 1>(blocks, |b| [times(b.weight, weights(b, u)).map(f64::abs)])[0][0];
    let excess = lebesgue(place) / MOST_AMPLIFICATION;
    excess <= 1.0 || centres.sides.iter().any(|&(u, height)| excess <= height * lebesgue(u))
}

/// The fit in each lane, of the highest degree that its data can carry, from the sums of
/// [`line_terms`]. Only a parabola or a shared fit reads the `blocks` again.
#[inline(always)]
fn solve<const SHARED: bool>(
    [norm0, sum_u, sum_uu, sum_y, sum_uy, squares0, squares_u, squares_uu]: [Lanes; 8],
    blocks: &[Block],
    centres: &Centres,
    model: &Model,
) -> [Option<Local>; LANES] {
    let per_sd = model.shape.sd.recip();
    let place = lanes(|i| (centres.x[i] - centres.nearest_x[i]) * per_sd);
    let mut fits = [None; LANES];
    let mut standing = [true; LANES];
    // A degree is taken where its polynomial has a positive norm and all below it were taken.
    let mut offer = |degree: Degree, is_near: bool, [norm, value, variance, own]: [Lanes; 4]| {
        for i in 0..if SHARED { 1 } else { LANES } {
            // No slope can be trusted from beyond the reach.
            let is_steady = place[i].abs() <= REACH && variance[i] <= model.most_variance;
            standing[i] &= norm[i] > 0.0 && (degree == Degree::Constant || is_steady);
            if standing[i] && is_near {
                let (value, variance, own_weight) = (value[i], variance[i], own[i]);
                fits[i] = Some(Local { value, variance, own_weight, degree });
            }
        }
    };

    let per_norm0 = lanes(|i| norm0[i].recip());
    let (mean, c0) = (times(sum_u, per_norm0), times(sum_y, per_norm0));
    let value = lanes(|i| centres.nearest_y[i] + c0[i]);
    offer(
        Degree::Constant,
        true,
        [norm0, value, times(times(squares0, per_norm0), per_norm0), per_norm0],
    );
    if model.degree == Degree::Constant {
        return fits;
    }

    let norm1 = lanes(|i| sum_uu[i] - mean[i] * sum_u[i]);
    let p1_y = lanes(|i| sum_uy[i] - c0[i] * sum_u[i]);
    let (c1, p1_here) = (lanes(|i| p1_y[i] / norm1[i]), lanes(|i| place[i] - mean[i]));
    let gain1 = lanes(|i| p1_here[i] / norm1[i]);
    // A row's weight in the fit is its kernel weight times intercept + gain1·u.
    let intercept = lanes(|i| per_norm0[i] - gain1[i] * mean[i]);
    let variance = lanes(|i| {
        let (a, b) = (intercept[i], gain1[i]);
        a * a * squares0[i] + 2.0 * a * b * squares_u[i] + b * b * squares_uu[i]
    });
    let value = lanes(|i| value[i] + c1[i] * p1_here[i]);
    let own_weight = lanes(|i| per_norm0[i] + gain1[i] * p1_here[i]);
    let line_at =
        |b: &Block, u: f64| lanes(|i| per_norm0[i] + (u - mean[i]) / norm1[i] * (b.u[i] - mean[i]));
    let is_near = !SHARED || stays_near(blocks, centres, place[0], line_at);
    offer(Degree::Linear, is_near, [norm1, value, variance, own_weight]);
    if model.degree == Degree::Linear {
        return fits;
    }

    let first = |b: &Block| lanes(|i| b.u[i] - mean[i]);
    let [u_p1_p1] =
        sums::<SHARED, 1>(blocks, |b| [times(times(b.weight, b.u), times(first(b), first(b)))]);
    let (alpha, beta) = (lanes(|i| u_p1_p1[i] / norm1[i]), times(norm1, per_norm0));
    let second = |b: &Block| lanes(|i| (b.u[i] - alpha[i]) * (b.u[i] - mean[i]) - beta[i]);
    let [norm2, p2_y, fourth] = sums::<SHARED, 3>(blocks, |b| {
        let weighted = times(b.weight, second(b));
        let residual = lanes(|i| b.y[i] - c0[i] - c1[i] * (b.u[i] - mean[i]));
        let square = times(first(b), first(b));
        let fourth = times(times(b.weight, square), square);
        [times(weighted, second(b)), times(weighted, residual), fourth]
    });
    let p2_here = lanes(|i| (place[i] - alpha[i]) * p1_here[i] - beta[i]);
    let gain2 = lanes(|i| p2_here[i] / norm2[i]);
    let [variance] = sums::<SHARED, 1>(blocks, |b| {
        let second = second(b);
        let weights = lanes(|i| intercept[i] + gain1[i] * b.u[i] + gain2[i] * second[i]);
        [times(times(b.weight, b.height), times(weights, weights))]
    });
    let parabola_at = |b: &Block, u: f64| {
        let gain = ((u - alpha[0]) * (u - mean[0]) - beta[0]) / norm2[0];
        let (line, second) = (line_at(b, u), second(b));
        lanes(|i| line[i] + gain * second[i])
    };
    let is_near = !SHARED || stays_near(blocks, centres, place[0], parabola_at);
    // On two places alone, the second polynomial is nothing but rounding.
    let norm2 = lanes(|i| norm2[i] - 1e-13 * fourth[i]);
    let value = lanes(|i| value[i] + p2_y[i] * gain2[i]);
    let own_weight = lanes(|i| own_weight[i] + gain2[i] * p2_here[i]);
    offer(Degree::Quadratic, is_near, [norm2, value, variance, own_weight]);
    fits
}

/// The distance within which nodes matter, when the nearest is at `nearest`: a gaussian weight
/// there is that of `tail` bandwidths, relative to the nearest node's.
#[inline]
pub(super) fn window_radius(shape: &Shape, nearest: f64, tail: f64) -> f64 {
    let (nearest_in_sd, most) = (nearest / shape.sd, nearest + tail * shape.sd);
    let radius = shape.sd * (nearest_in_sd * nearest_in_sd + tail * tail).sqrt();
    radius.clamp(nearest, most).min(shape.radius)
}

/// The node nearest to `place`, and its distance.
pub(super) fn nearest(nodes: &Nodes<true>, place: f64) -> (usize, f64) {
    let after = nodes.x.partition_point(|&x| x < place).min(nodes.len() - 1);
    let [before, after] = [after.saturating_sub(1), after].map(|i| (i, (nodes.x[i] - place).abs()));
    if before.1 < after.1 { before } else { after }
}
