//! Components of a Poisson mixture that add nothing.
//!
//! Its likelihood stops rising at some number of components, and any more are empty or copies.
//! A local maximum can look the same, so a spare component is first tried elsewhere.

use super::points::Points;
use crate::{Em, EmFit, Model};

/// A difference in log-likelihood that no test could notice.
const NO_GAIN: f64 = 1e-4;
/// The most counts at which a spare component is tried.
const PLACES: usize = 100;

/// `fit`, or a better one in which every component counts; `None` if there is none.
/// `finish` takes starting values to their limit.
pub(super) fn put_to_use(
    points: &Points,
    mut fit: EmFit,
    finish: impl Fn(&[f64]) -> Option<EmFit>,
) -> Option<EmFit> {
    for _ in 0..fit.parameters().len() {
        let Some(smaller) = without_spare(points, &fit) else { return Some(fit) };
        let moved = finish(&with_newcomer(points, smaller.parameters())?)?;
        fit =
            Some(moved).filter(|moved| moved.log_likelihood() > fit.log_likelihood() + NO_GAIN)?;
    }
    None
}

/// A fit that merges two neighbouring components at no loss.
fn without_spare(points: &Points, fit: &EmFit) -> Option<EmFit> {
    let mut components = fit.parameters().as_chunks::<2>().0.to_vec();
    components.sort_by(|a, b| a[1].total_cmp(&b[1]));
    (1..components.len()).find_map(|k| {
        let mut merged = components.clone();
        let ([share, mean], [other_share, other_mean]) = (merged.remove(k), merged[k - 1]);
        let both = share + other_share;
        merged[k - 1] = [both, (share * mean + other_share * other_mean) / both];
        let refit = Em::new().max_iterations(200).fit(points, merged.as_flattened()).ok()?;
        (refit.log_likelihood() > fit.log_likelihood() - NO_GAIN).then_some(refit)
    })
}

/// The parameters with one more small component, at the count where it gains most.
fn with_newcomer(points: &Points, parameters: &[f64]) -> Option<Vec<f64>> {
    let share = 0.1 / points.total.max(1.0);
    let counts =
        (0..points.len).step_by(points.len.div_ceil(PLACES)).flat_map(|row| points.row(row));
    let trials = counts.map(|count| {
        let others = parameters.chunks(2).flat_map(|other| [other[0] * (1.0 - share), other[1]]);
        let trial: Vec<f64> = others.chain([share, count.max(1e-3)]).collect();
        (points.log_likelihood(&trial), trial)
    });
    trials.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, trial)| trial)
}
