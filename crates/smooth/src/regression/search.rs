//! The bandwidth with the least leave-one-out error, among all.
//!
//! A scan halves its way down from a bandwidth far wider than the data, on coarse nodes. Each dip
//! that could hold the least error is then searched on fine ones.

use std::f64::consts::SQRT_2;

use stat_math::solve;

use super::Score;
use super::smoother::{Accuracy, Smoother};

/// Beyond this multiple of the range of x, a fit no longer differs from one polynomial.
const WIDEST: f64 = 8.0;
/// With fewer nodes than this, another step of the scan costs next to nothing.
const CHEAP: usize = 512;
const MOST_DIPS: usize = 4;

/// The best bandwidth, and the scan in ascending order. `None` if no error could be computed.
pub(super) fn best_bandwidth(smoother: &Smoother<'_>) -> Option<(f64, Vec<Score>)> {
    let scan = scan(smoother);

    let error = |index: usize| scan.get(index).map_or(f64::NEG_INFINITY, |score| score.mse);
    let is_dip = |&i: &usize| {
        (i == 0 || error(i) < error(i - 1)) && (i + 1 == scan.len() || error(i) <= error(i + 1))
    };
    let mut dips: Vec<usize> = (0..scan.len()).filter(is_dip).collect();
    dips.sort_by(|&a, &b| error(a).total_cmp(&error(b)));
    let least = Some(error(*dips.first()?)).filter(|least| least.is_finite())?;
    if error(0) <= least * (1.0 + 1e-12) {
        // The other dips are rounding.
        dips = vec![0];
    }
    // A dip is no deeper between the steps than its walls are high.
    dips.retain(|&i| {
        2.0 * error(i) - error(i.wrapping_sub(1)).max(error(i + 1)) <= least
            || error(i) == least
            || i == 0
    });

    let limits = [scan[scan.len() - 1].bandwidth, scan[0].bandwidth];
    let refined = dips.iter().take(MOST_DIPS).map(|&dip| {
        let h = scan[dip].bandwidth;
        match dip {
            0 => smoother.score(h, h, Accuracy::Fine),
            _ if smoother.is_scanned_sparingly() && dip + 1 < scan.len() => {
                between(smoother, [scan[dip + 1], scan[dip], scan[dip - 1]])
            }
            _ if smoother.pairs.is_small() => {
                refine(smoother, h, scan[dip - 1].bandwidth / h, limits, 1e-5)
            }
            _ => by_parabola(smoother, h, SQRT_2)
                .unwrap_or_else(|| refine(smoother, h, SQRT_2, limits, 1e-3)),
        }
    });
    let best = refined.min_by(|a, b| a.mse.total_cmp(&b.mse))?;
    Some((best.bandwidth, scan.into_iter().rev().collect()))
}

/// The factor from the bandwidth of the `last` score to the next one of the scan.
///
/// A small sample's error is mostly exact, and then costs the square of its rows. So steps are
/// short only where they cost little, or where a narrow dip could lie between longer ones: under a
/// kernel with corners, or one so narrow that some row's fit hangs on its few neighbours.
fn step(smoother: &Smoother<'_>, last: Score, best: Score) -> f64 {
    let (pairs, h) = (smoother.pairs, last.bandwidth);
    let is_in_contention = h > best.bandwidth / 8.0 || last.mse < 1.5 * best.mse;
    let is_rough = h < smoother.isolation / 3.0 && is_in_contention;
    if !pairs.is_small() {
        SQRT_2
    } else if !smoother.is_scanned_sparingly() || is_rough {
        2_f64.powf(0.125)
    } else if h > pairs.extent.range() / 2.0 || !is_in_contention {
        2.0
    } else {
        SQRT_2
    }
}

/// The first of the candidates with the least error, and the errors of all.
pub(super) fn best_candidate(
    smoother: &Smoother<'_>,
    candidates: &[f64],
) -> Option<(f64, Vec<Score>)> {
    let least = |scores: &mut dyn Iterator<Item = Score>| {
        Some(
            scores
                .filter(|score| score.mse.is_finite())
                .min_by(|a, b| a.mse.total_cmp(&b.mse))?
                .bandwidth,
        )
    };
    let scores: Vec<Score> =
        candidates.iter().map(|&h| smoother.score(h, h, Accuracy::Fine)).collect();
    let best = least(&mut scores.iter().copied())?;
    // Close rivals meet again on the same nodes, whose error then favours none of them.
    let rivals = candidates.iter().filter(|&&h| (h / best).ln().abs() < 0.2);
    Some((least(&mut rivals.map(|&h| smoother.score(h, best, Accuracy::Fine)))?, scores))
}

/// The widest bandwidth that the search tries.
pub(super) fn widest(smoother: &Smoother<'_>) -> f64 {
    WIDEST * smoother.pairs.extent.range() / smoother.sd_per_unit()
}

/// Errors at descending bandwidths, down to where no smaller one can do better.
fn scan(smoother: &Smoother<'_>) -> Vec<Score> {
    let pairs = smoother.pairs;
    let narrowest = pairs.small_gap() / 6.0 / smoother.sd_per_unit();
    let mut scan: Vec<Score> = Vec::new();
    let mut best = Score { bandwidth: 0.0, mse: f64::INFINITY };
    let mut noise = None;
    let mut h = widest(smoother);
    while h >= narrowest && smoother.progress.check().is_ok() {
        let score = smoother.score(h, h, Accuracy::Coarse);
        let is_flat = scan.last().is_some_and(|last| (last.mse / score.mse - 1.0).abs() < 1e-5);
        scan.push(score);
        if score.mse < best.mse {
            best = score;
        }
        if score.mse <= smoother.negligible_error() {
            break;
        }
        let is_dear = || !pairs.is_small() && smoother.nodes(h, Accuracy::Coarse).len() >= CHEAP;
        if h < best.bandwidth / 2.5 && is_dear() {
            // Lines in cells this wide follow no more of the signal than the kernel does. A smaller
            // bandwidth can only gain what they miss, and pays more in variance than this one.
            let nodes = pairs.cells(4.0 * h * smoother.sd_per_unit());
            let noise = *noise.get_or_insert_with(|| pairs.noise_ceiling());
            let freedom = (pairs.n() - nodes.len()) as f64;
            let scatter: f64 = nodes.scatter.iter().sum();
            if (scatter - noise * freedom) / pairs.n() as f64 <= score.mse - best.mse {
                break;
            }
        }
        // Between the scale of the bulk and that of a far outlier, nothing happens.
        let cells = |width: f64| pairs.cells(width * smoother.sd_per_unit()).len();
        h /= if is_flat && cells(h) == cells(h / 32.0) { 4.0 } else { step(smoother, score, best) };
    }
    // In a small sample, those that could win are compared exactly.
    for score in scan.iter_mut().filter(|score| score.mse < 1.25 * best.mse) {
        if smoother.is_scanned_on_cells(score.bandwidth) {
            *score = smoother.score(score.bandwidth, score.bandwidth, Accuracy::Fine);
        }
    }
    scan
}

/// The local minimum of a small sample's smooth error, within three scores of the scan.
fn between(smoother: &Smoother<'_>, mut scores: [Score; 3]) -> Score {
    let h = scores[1].bandwidth;
    if smoother.is_scanned_on_cells(h) {
        scores[1] = smoother.score(h, h, Accuracy::Fine);
    }
    let error = |shift: f64| smoother.score(h * shift.exp(), h, Accuracy::Fine).mse.min(f64::MAX);
    let known = scores.map(|score| ((score.bandwidth / h).ln(), score.mse.min(f64::MAX)));
    let (shift, mse) = solve::minimum_within(error, known, 1e-4);
    Score { bandwidth: h * shift.exp(), mse }
}

/// The local minimum near `h` from only three errors on fine nodes, around the one that coarse
/// nodes show. `None` unless the error is smooth and the two agree.
fn by_parabola(smoother: &Smoother<'_>, h: f64, step: f64) -> Option<Score> {
    const SPACING: f64 = 0.02;
    if !smoother.has_smooth_error() {
        return None;
    }
    let coarse = |shift: f64| smoother.score(h * shift.exp(), h / 2.0, Accuracy::Coarse).mse;
    let centre = h * solve::minimum(coarse, -step.ln(), step.ln(), SPACING / 2.0).0.exp();
    let fine = |shift: f64| smoother.score(centre * shift.exp(), centre, Accuracy::Fine).mse;
    let [below, middle, above] = [-SPACING, 0.0, SPACING].map(fine);
    let (slope, curvature) = ((above - below) / 2.0, above + below - 2.0 * middle);
    let vertex = -slope / curvature;
    (curvature > 0.0 && vertex.abs() <= 1.0).then(|| Score {
        bandwidth: centre * (vertex * SPACING).exp(),
        mse: middle + slope * vertex / 2.0,
    })
}

/// The local minimum near `h`, following it if the finer nodes show it to lie further on.
fn refine(
    smoother: &Smoother<'_>,
    mut h: f64,
    step: f64,
    limits: [f64; 2],
    tolerance: f64,
) -> Score {
    let mut moves_left = 8;
    loop {
        let (low, high) = ((h / step).max(limits[0]), (h * step).min(limits[1]));
        let error =
            |shift: f64| smoother.score(h * shift.exp(), h, Accuracy::Fine).mse.min(f64::MAX);
        let (shift, mse) = solve::minimum(error, (low / h).ln(), (high / h).ln(), tolerance);
        let found = Score { bandwidth: h * shift.exp(), mse };
        if shift.abs() < 0.98 * step.ln() || moves_left == 0 {
            // An error curve with jumps can lead the search away from the best point seen.
            let start = smoother.score(h, h, Accuracy::Fine);
            return if start.mse < found.mse { start } else { found };
        }
        (h, moves_left) = (found.bandwidth, moves_left - 1);
    }
}
