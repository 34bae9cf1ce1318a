//! `ns` and `poly`: several columns from one variable, on a basis that the first table settles.

use stat_math::order::{quantile_of_sorted, sorted};
use stat_math::vector::{dot, sum_of};

/// The most columns of one spline or polynomial.
pub const MAX_BASIS: usize = 50;

/// One column of a basis.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Basis {
    pub shape: Shape,
    pub width: usize,
    /// From 0.
    pub column: usize,
}

/// Until it has seen data, a shape has only what the formula says.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub(super) enum Shape {
    /// A cubic spline that is straight beyond its `ends`.
    Natural { knots: Vec<f64>, ends: [f64; 2] },
    /// Polynomials that are orthonormal over the data: with q₋₁ = 0 and q₀ = `first`, each step
    /// [a, b′] gives q′ = ((x − a)q − b·q₋)/b′.
    Orthogonal { first: f64, steps: Vec<[f64; 2]> },
    /// x, x², and so on.
    Powers,
}

/// Why the data settle no basis.
pub(super) enum Obstacle {
    /// There are only so many distinct values.
    FewValues(usize),
    /// A knot that is not between the least and the greatest value.
    Knot(f64),
}

impl Basis {
    /// The shape that suits these numbers, of which NaN are passed over.
    pub fn learn(&self, numbers: &[f64]) -> Result<Shape, Obstacle> {
        let known: Vec<f64> = numbers.iter().copied().filter(|x| !x.is_nan()).collect();
        let mut seen = Vec::new();
        for &x in &known {
            if seen.len() > self.width {
                break;
            } else if !seen.contains(&x) {
                seen.push(x);
            }
        }
        if seen.len() <= self.width {
            return Err(Obstacle::FewValues(seen.len()));
        }
        match &self.shape {
            Shape::Natural { knots, .. } => natural(sorted(&known), knots, self.width),
            Shape::Orthogonal { .. } => Ok(orthogonal(&known, self.width)),
            Shape::Powers => Ok(Shape::Powers),
        }
    }

    /// Whether it has been learnt, and can be evaluated.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        let has_parts = match &self.shape {
            Shape::Natural { knots, ends } => knots.len() + 1 == self.width && ascend(knots, *ends),
            Shape::Orthogonal { steps, .. } => steps.len() == self.width,
            Shape::Powers => true,
        };
        has_parts && self.column < self.width && self.width <= MAX_BASIS
    }

    /// The column at these numbers. NaN stays NaN.
    pub fn evaluate(&self, numbers: &[f64]) -> Vec<f64> {
        match &self.shape {
            Shape::Natural { knots, ends } => {
                let spline = Spline::natural(knots, *ends, self.column);
                numbers.iter().map(|&x| spline.at(x)).collect()
            }
            Shape::Orthogonal { first, steps } => {
                let at = |&x: &f64| {
                    let (mut earlier, mut value, mut norm) = (0.0, *first, 0.0);
                    for &[centre, next_norm] in &steps[..=self.column] {
                        let next = ((x - centre) * value - norm * earlier) / next_norm;
                        (earlier, value, norm) = (value, next, next_norm);
                    }
                    value
                };
                numbers.iter().map(at).collect()
            }
            Shape::Powers => {
                numbers.iter().map(|&x| (0..self.column).fold(x, |power, _| power * x)).collect()
            }
        }
    }
}

fn ascend(knots: &[f64], [low, high]: [f64; 2]) -> bool {
    [low].iter().chain(knots).chain(&[high]).is_sorted_by(|a, b| a < b)
}

/// Knots at equally spaced quantiles, unless some are `given`. Where ties would make two knots
/// meet, the quantiles are those of the distinct values.
fn natural(mut values: Vec<f64>, given: &[f64], width: usize) -> Result<Shape, Obstacle> {
    let ends = [values[0], values[values.len() - 1]];
    if let Some(&outside) = given.iter().find(|&&knot| !ascend(&[knot], ends)) {
        return Err(Obstacle::Knot(outside));
    }
    let spaced = |values: &[f64]| -> Vec<f64> {
        (1..width).map(|k| quantile_of_sorted(values, k as f64 / width as f64)).collect()
    };
    let mut knots = if given.is_empty() { spaced(&values) } else { given.to_vec() };
    if !ascend(&knots, ends) {
        values.dedup();
        knots = spaced(&values);
    }
    Ok(Shape::Natural { knots, ends })
}

/// Stieltjes's procedure.
fn orthogonal(values: &[f64], degree: usize) -> Shape {
    let first = (values.len() as f64).sqrt().recip();
    let (mut earlier, mut current) = (vec![0.0; values.len()], vec![first; values.len()]);
    let (mut steps, mut norm) = (Vec::new(), 0.0);
    for _ in 0..degree {
        let centre = values[0] + sum_of(values, &current, |x, q| (x - values[0]) * q * q);
        for ((next, q), x) in earlier.iter_mut().zip(&current).zip(values) {
            *next = (x - centre) * q - norm * *next;
        }
        norm = dot(&earlier, &earlier).sqrt();
        earlier.iter_mut().for_each(|q| *q /= norm);
        std::mem::swap(&mut earlier, &mut current);
        steps.push([centre, norm]);
    }
    Shape::Orthogonal { first, steps }
}

/// A combination of cubic B-splines, continued in straight lines.
struct Spline {
    /// With each end four times.
    knots: Vec<f64>,
    coefficients: Vec<f64>,
}

impl Spline {
    /// One of an orthonormal set of the combinations that lack the first B-spline, and have no
    /// curvature at either end. Householder's reflections choose the set, so it is that of R's `ns`.
    fn natural(inner: &[f64], [low, high]: [f64; 2], column: usize) -> Self {
        let knots = [&[low; 4], inner, &[high; 4]].concat();
        let count = inner.len() + 3;
        // An end's curvature is in proportion to c₀ − (1 + r)c₁ + r·c₂, counting from that end,
        // where r is the ratio of its distances from the next two knots.
        let (mut left, mut right) = (vec![0.0; count], vec![0.0; count]);
        let ratio = (knots[4] - low) / (knots[5] - low);
        left[..2].copy_from_slice(&[-1.0 - ratio, ratio]);
        let ratio = (high - knots[count]) / (high - knots[count - 1]);
        right[count - 3..].copy_from_slice(&[ratio, -1.0 - ratio, 1.0]);

        let left = householder(left, 0);
        reflect(&left, &mut right);
        let right = householder(right, 1);
        let mut coefficients = vec![0.0; count];
        coefficients[column + 2] = 1.0;
        reflect(&right, &mut coefficients);
        reflect(&left, &mut coefficients);
        coefficients.insert(0, 0.0);
        Self { knots, coefficients }
    }

    fn at(&self, x: f64) -> f64 {
        let (t, c) = (&self.knots, &self.coefficients);
        let last = c.len() - 1;
        let (low, high) = (t[0], t[last + 1]);
        if x <= low {
            return c[0] + (x - low) * 3.0 * (c[1] - c[0]) / (t[4] - low);
        } else if x >= high {
            return c[last] + (x - high) * 3.0 * (c[last] - c[last - 1]) / (high - t[last]);
        }
        // De Boor's algorithm, on the four B-splines that are not zero at x.
        let first = t[4..=last].partition_point(|&knot| knot <= x);
        let mut points: [f64; 4] = std::array::from_fn(|k| c[first + k]);
        for round in 1..4 {
            for k in (round..4).rev() {
                let (from, to) = (t[first + k], t[first + k + 4 - round]);
                points[k] = points[k - 1] + (x - from) / (to - from) * (points[k] - points[k - 1]);
            }
        }
        points[3]
    }
}

/// The normal of the mirror that takes the part of a vector from `axis` on to that axis.
fn householder(mut vector: Vec<f64>, axis: usize) -> Vec<f64> {
    vector[..axis].fill(0.0);
    let length = dot(&vector, &vector).sqrt();
    vector[axis] += if vector[axis] < 0.0 { -length } else { length };
    vector
}

fn reflect(normal: &[f64], vector: &mut [f64]) {
    let along = 2.0 * dot(normal, vector) / dot(normal, normal);
    vector.iter_mut().zip(normal).for_each(|(value, normal)| *value -= along * normal);
}
