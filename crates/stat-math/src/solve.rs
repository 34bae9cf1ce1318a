//! Roots and minima of a function of one variable, by the methods of Brent (1973),
//! *Algorithms for Minimization without Derivatives*, chapters 4 and 5.

/// (3 − √5)/2.
const GOLDEN: f64 = 0.381_966_011_250_105_1;
const MAX_STEPS: usize = 2_000;

/// A point with the function's value there.
#[derive(Clone, Copy)]
struct Point {
    x: f64,
    y: f64,
}

/// A root of `f` between `low` and `high`, to within `tolerance`; R's `uniroot`.
/// `None` if `f` has the same sign at both ends, or gives NaN.
pub fn root(mut f: impl FnMut(f64) -> f64, low: f64, high: f64, tolerance: f64) -> Option<f64> {
    let mut previous = Point { x: low, y: f(low) };
    let mut best = Point { x: high, y: f(high) };
    if previous.y.is_nan() || same_sign(previous.y, best.y) {
        return None;
    }
    let mut opposite = previous;
    for _ in 0..MAX_STEPS {
        if best.y.is_nan() {
            return None;
        }
        let last_step = (best.x - previous.x).abs();
        if opposite.y.abs() < best.y.abs() {
            (previous, best, opposite) = (best, opposite, best);
        }
        let least_step = 2.0 * f64::EPSILON * best.x.abs() + tolerance / 2.0;
        let half = (opposite.x - best.x) / 2.0;
        if half.abs() <= least_step || best.y == 0.0 {
            break;
        }
        let mut step = half;
        if last_step >= least_step && previous.y.abs() > best.y.abs() {
            let guess = interpolated_step(previous, best, opposite);
            let limit = (1.5 * half.abs() - least_step / 2.0).min(last_step / 2.0);
            if same_sign(guess, half) && guess.abs() < limit {
                step = guess;
            }
        }
        previous = best;
        let x = best.x + step.abs().max(least_step).copysign(half);
        best = Point { x, y: f(x) };
        if same_sign(best.y, opposite.y) {
            opposite = previous;
        }
    }
    Some(best.x)
}

fn same_sign(a: f64, b: f64) -> bool {
    (a > 0.0 && b > 0.0) || (a < 0.0 && b < 0.0)
}

/// The step from `b` to the zero of the secant, or of the inverse parabola through three points.
fn interpolated_step(a: Point, b: Point, c: Point) -> f64 {
    let secant = |p: Point| (p.x - b.x) * (b.y / (b.y - p.y));
    if a.x == c.x {
        return secant(a);
    }
    secant(a) * (c.y / (c.y - a.y)) + secant(c) * (a.y / (a.y - c.y))
}

/// A local minimum of `f` between `low` and `high`, to within `tolerance`, and the value there;
/// R's `optimize`.
pub fn minimum(mut f: impl FnMut(f64) -> f64, low: f64, high: f64, tolerance: f64) -> (f64, f64) {
    let x = low + GOLDEN * (high - low);
    let start = Point { x, y: f(x) };
    descend(f, [start; 3], (low, high), 0.0, tolerance)
}

/// [`minimum`] within three known points in ascending order, of which the middle one is lowest.
pub fn minimum_within(
    f: impl FnMut(f64) -> f64,
    known: [(f64, f64); 3],
    tolerance: f64,
) -> (f64, f64) {
    let [low, best, high] = known.map(|(x, y)| Point { x, y });
    let ranked = if low.y <= high.y { [best, low, high] } else { [best, high, low] };
    descend(f, ranked, (low.x, high.x), high.x - low.x, tolerance)
}

/// Brent's search from the three best points so far, as if its last steps had been `step`.
fn descend(
    mut f: impl FnMut(f64) -> f64,
    [mut best, mut second, mut third]: [Point; 3],
    (mut low, mut high): (f64, f64),
    mut step: f64,
    tolerance: f64,
) -> (f64, f64) {
    let mut earlier_step = step;
    for _ in 0..MAX_STEPS {
        let middle = (low + high) / 2.0;
        let least_step = f64::EPSILON.sqrt() * best.x.abs() + tolerance / 3.0;
        if (best.x - middle).abs() <= 2.0 * least_step - (high - low) / 2.0 {
            break;
        }
        let guess = parabolic_step(best, second, third);
        let target = best.x + guess;
        let shrinking = earlier_step.abs() > least_step && guess.abs() < earlier_step.abs() / 2.0;
        if shrinking && low < target && target < high {
            earlier_step = step;
            let near_an_end = (target - low).min(high - target) < 2.0 * least_step;
            step = if near_an_end { least_step.copysign(middle - best.x) } else { guess };
        } else {
            earlier_step = if best.x < middle { high } else { low } - best.x;
            step = GOLDEN * earlier_step;
        }
        let x = best.x + step.abs().max(least_step).copysign(step);
        let new = Point { x, y: f(x) };
        if new.y <= best.y {
            *(if x < best.x { &mut high } else { &mut low }) = best.x;
            (third, second, best) = (second, best, new);
        } else {
            *(if x < best.x { &mut low } else { &mut high }) = x;
            if new.y <= second.y || second.x == best.x {
                (third, second) = (second, new);
            } else if new.y <= third.y || third.x == best.x || third.x == second.x {
                third = new;
            }
        }
    }
    (best.x, best.y)
}

/// The step from `a` to the vertex of the parabola through three points; not finite if none.
fn parabolic_step(a: Point, b: Point, c: Point) -> f64 {
    let along_b = (a.x - b.x) * (a.y - c.y);
    let along_c = (a.x - c.x) * (a.y - b.y);
    ((a.x - c.x) * along_c - (a.x - b.x) * along_b) / (2.0 * (along_b - along_c))
}
