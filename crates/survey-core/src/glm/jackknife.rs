//! A regression under each replicate of a jackknife, by [`regress::Deletions`].

use regress::Deletions;
use stat_math::parallel::Job;
use stat_types::Progress;

use crate::replicates::JackknifeStratum;

/// For each unit of each stratum, `finish` of the change in the coefficients without it, of what
/// `start` made of the stratum's rows, of the stratum's gain and of the unit's rows.
pub(super) fn each_unit<S: Sync>(
    deletions: Option<&Deletions>,
    strata: &[JackknifeStratum],
    progress: &Progress,
    start: impl Fn(&[u32]) -> S + Sync,
    finish: impl Fn(Vec<f64>, &S, f64, &[u32]) -> Vec<f64> + Sync,
) -> Vec<Option<Vec<f64>>> {
    let rows = strata.iter().map(|stratum| stratum.rows.end).max().unwrap_or(0);
    let places = Vec::from_iter(0..rows as u32);
    let of_stratum = |at: usize| {
        let JackknifeStratum { rows, gain, kept, units, .. } = &strata[at];
        // Lonely units keep some weight, and are few.
        let Some(deletions) = deletions.filter(|_| *kept == 0.0) else {
            return Ok(vec![None; units.len()]);
        };
        let rows = &places[rows.clone()];
        let (stratum, own) = (deletions.stratum(rows, *gain), start(rows));
        Job::new(progress, 16 * rows.len()).map(units.len(), |unit| {
            let unit = &places[units[unit].clone()];
            Some(finish(deletions.without_in(unit, &stratum)?.coefficients(), &own, *gain, unit))
        })
    };
    // Whoever asked sees a cancellation for itself.
    let all = Job::new(progress, 16 * rows).try_map(strata.len(), of_stratum);
    all.into_iter().flatten().flatten().collect()
}
