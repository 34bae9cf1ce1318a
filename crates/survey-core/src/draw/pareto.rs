//! Makes the probabilities of Pareto sampling exact in a small stratum.
//!
//! Ranking by the odds of the target probabilities meets them only approximately: within a few
//! parts in 10,000 in a large stratum, but 20% or more off with one draw from three units. There the true
//! probabilities are cheap to compute, and the odds are adjusted until they are the targets.

use stat_math::vector;

/// The step of the trapezoid rule, on the logarithm of the rank. The integrand is so smooth that
/// its error is below the tolerance.
const STEP: f64 = 0.25;
const TOLERANCE: f64 = 1e-6;

pub(super) fn is_small(candidates: usize, draws: usize) -> bool {
    draws > 0 && candidates * draws <= 1_500
}

/// The odds by which to rank so that `draws` units have the `targets` as their probabilities.
pub(super) fn exact_odds(targets: &[f64], draws: usize) -> Vec<f64> {
    let odds_of = |chance: f64| chance.max(1e-100) / (1.0 - chance).max(1e-7);
    let mut odds: Vec<f64> = targets.iter().map(|&target| odds_of(target)).collect();
    for _ in 0..40 {
        let chances = probabilities(&odds, draws);
        if chances.iter().zip(targets).all(|(p, target)| (p - target).abs() <= TOLERANCE * target) {
            break;
        }
        for ((odds, &chance), &target) in odds.iter_mut().zip(&chances).zip(targets) {
            // A full step overshoots with two or three units.
            let root = (odds_of(target) / odds_of(chance)).sqrt();
            *odds *= root * root.sqrt();
        }
    }
    odds
}

/// A unit is drawn if fewer than `draws` others rank below it. This integrates that chance over
/// the unit's own rank, whose logarithm is logistic.
fn probabilities(odds: &[f64], draws: usize) -> Vec<f64> {
    let largest = odds.iter().copied().fold(0.0, f64::max);
    let mut chances = vec![0.0; odds.len()];
    // Row k: the chances that at most draws − 1, draws − 2, …, 0 of the units from k on are below.
    let mut later = vec![1.0; (odds.len() + 1) * draws];
    let ranks = (0..1_000).map(|step| vector::exp(f64::from(step) * STEP - 25.0) / largest);
    for rank in ranks {
        let below = |odds: f64| (rank * odds / (1.0 + rank * odds), 1.0 / (1.0 + rank * odds));
        for (k, &odds) in odds.iter().enumerate().rev() {
            let ((yes, no), (row, next)) = (below(odds), later[k * draws..].split_at_mut(draws));
            for used in 0..draws {
                row[used] =
                    no * next[used] + if used + 1 < draws { yes * next[used + 1] } else { 0.0 };
            }
        }
        // The chances that exactly 0, 1, … of the units before k are below.
        let mut earlier = vec![0.0; draws];
        earlier[0] = 1.0;
        let mut is_spent = true;
        for (k, &odds) in odds.iter().enumerate() {
            let (yes, no) = below(odds);
            let room: f64 = earlier.iter().zip(&later[(k + 1) * draws..]).map(|(a, b)| a * b).sum();
            let part = STEP * yes * no * room;
            chances[k] += part;
            is_spent &= part < 1e-12 * chances[k];
            for count in (0..draws).rev() {
                earlier[count] =
                    no * earlier[count] + if count > 0 { yes * earlier[count - 1] } else { 0.0 };
            }
        }
        if is_spent {
            break;
        }
    }
    chances
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_of_two_has_its_closed_form() {
        // The difference of two logistic variables: with odds in the ratio r, r(r − 1 − ln r)/(r − 1)².
        let expected = 4.0 * (3.0 - 4_f64.ln()) / 9.0;
        assert!((probabilities(&[2.0, 0.5], 1)[0] - expected).abs() < 1e-7);
    }

    #[test]
    fn adjusted_odds_meet_their_targets() {
        let many: Vec<f64> = (1..=50).map(|size| f64::from(size) * 25.0 / 1275.0).collect();
        let cases: [(&[f64], usize); 4] = [
            (&[0.999, 0.001], 1),
            (&[0.1, 0.2, 0.7], 1),
            (&[0.99, 0.5, 0.3, 0.21], 2),
            (&many, 25),
        ];
        for (targets, draws) in cases {
            let chances = probabilities(&exact_odds(targets, draws), draws);
            for (chance, target) in chances.iter().zip(targets) {
                assert!((chance / target - 1.0).abs() < 2e-6, "{chance} is not {target}");
            }
        }
    }
}
