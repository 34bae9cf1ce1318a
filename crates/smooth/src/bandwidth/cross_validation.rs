//! Unbiased and biased cross-validation of a density: Scott and Terrell (1987), JASA 82,
//! 1131–1146.

use std::f64::consts::PI;

use stat_math::solve;

use super::pairs::{PairSums, Selector, Term};

/// The ratio between the bandwidths that the search looks at.
const STEP: f64 = 1.1;

/// The estimate of the integrated squared error that `term` belongs to, up to a constant.
pub(super) fn criterion(sums: &PairSums, term: Term, h: f64) -> f64 {
    let n = sums.n;
    let distinct_pairs = (sums.sum(term, h) - n * term.at_zero()) / 2.0;
    let divisor = if term == Term::Biased { 64.0 } else { 1.0 };
    (0.5 + distinct_pairs / (divisor * n)) / (n * h * PI.sqrt())
}

/// The largest local minimum. `widest` is Terrell's upper bound on the best bandwidth, and
/// `typical` the same with a robust scale.
pub(super) fn largest_minimum(
    selector: Selector<'_>,
    term: Term,
    widest: f64,
    typical: f64,
) -> Option<f64> {
    // Ties make the criterion run off as h falls; without them it turns up in the end.
    let goes_on =
        |h: f64| h > typical / 30.0 || (h > typical / 1e4 && !selector.sample.is_heaped());
    if term == Term::Unbiased {
        return first_minimum(selector, term, 4.0 * widest, goes_on);
    }
    // The biased criterion also dips where a wide kernel blurs two modes into one.
    first_minimum(selector, term, STEP * widest, goes_on)
        .or_else(|| first_minimum(selector, term, 4.0 * widest, |h| h > widest / STEP))
}

fn first_minimum(
    selector: Selector<'_>,
    term: Term,
    from: f64,
    goes_on: impl Fn(f64) -> bool,
) -> Option<f64> {
    let value = |h| criterion(&selector.rough_sums(h), term, h);
    let mut h = from / STEP;
    let (mut above, mut here) = (value(from), value(h));
    while h.is_normal() && goes_on(h) {
        selector.progress.check().ok()?;
        let below = value(h / STEP);
        if here <= above && here < below {
            // One resolution for the whole bracket; a dip that it does not show was rounding.
            let (sums, reach) = (selector.sums(h / STEP), 1.5 * STEP.ln());
            let at = |shift: f64| criterion(&sums, term, h * shift.exp());
            let (shift, _) = solve::minimum(at, -reach, reach, sums.tolerance);
            if shift.abs() < 0.99 * reach {
                return Some(h * shift.exp());
            }
        }
        (above, here, h) = (here, below, h / STEP);
    }
    None
}
