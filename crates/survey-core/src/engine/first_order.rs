//! A jackknife's replicates from an estimator's influence values.
//!
//! Leaving out a unit moves a smooth estimate by the unit's Σ weight × influence, with a relative
//! error of about the unit's share of the sample. Few units can have a large share, so fitting
//! those again takes time in the rows, and not in their square.

use std::ops::Range;

use stat_math::vector::{dot, sum};

use crate::Fit;
use crate::replicates::JackknifeStratum;

/// The largest share of the weight, or of a term's variance, that is taken to first order.
const SMALL_SHARE: f64 = 1.0 / 2_000.0;

/// For each unit of each stratum, how far the terms move without it; `None` if it must be fitted.
pub(super) fn deletions(
    fit: &dyn Fit,
    weights: &[f64],
    strata: &[JackknifeStratum],
) -> Vec<Option<Vec<f64>>> {
    // For each unit, what its stratum gains of a sum and what the unit itself then takes away.
    let changes = |values: &[f64]| {
        let total = |rows: &Range<usize>| dot(&weights[rows.clone()], &values[rows.clone()]);
        let mut all = Vec::new();
        for JackknifeStratum { rows, gain, units, .. } in strata {
            let gained = gain * total(rows);
            all.extend(units.iter().map(|unit| (gained, (1.0 + gain) * total(unit))));
        }
        all
    };
    let (mut influence, most) = (vec![1.0; weights.len()], SMALL_SHARE * sum(weights));
    let lonely = strata.iter().flat_map(|own| own.units.iter().map(|_| own.kept > 0.0));
    let start = |((gained, lost), is_lonely): ((f64, f64), bool)| {
        (gained.max(lost) < most && !is_lonely).then(Vec::new)
    };
    let mut all: Vec<_> = changes(&influence).into_iter().zip(lonely).map(start).collect();

    for (term, value) in fit.values().iter().enumerate() {
        influence.fill(0.0);
        if !value.is_nan() {
            fit.influence(term, &mut influence);
        }
        let moves: Vec<f64> =
            changes(&influence).iter().map(|(gained, lost)| gained - lost).collect();
        let most = SMALL_SHARE * dot(&moves, &moves);
        for (own, change) in all.iter_mut().zip(moves) {
            match own {
                Some(moves) if change * change <= most => moves.push(change),
                _ => *own = None,
            }
        }
    }
    all
}
