//! Means and shares of independent rows.

use stat_types::{Estimate, Intervals, Level};

use super::{ShareSample, Stratum, Tally, Unit, with_interval};

/// The weighted mean of independent rows, with the standard error √(n/(n − 1) · Σw²e²)/Σw on n − 1
/// degrees of freedom, and its interval. Rows without weight are left out. A single row has no
/// standard error, and `None` is the mean of none.
///
/// ```
/// use stat_math::adjusted::mean;
/// use stat_types::{Intervals, Level};
///
/// let incomes = [900.0, 1100.0, 1200.0, 1300.0, 1500.0, 1800.0, 2500.0, 9000.0];
/// let limits = |kind| mean(&incomes, None, kind, Level::default())?.interval();
/// let (plain, adjusted) = (limits(Intervals::Plain).unwrap(), limits(Intervals::Adjusted).unwrap());
/// // The top earner raises the upper limit, and leaves the lower one.
/// assert!(adjusted.upper() > plain.upper() && (adjusted.lower() - plain.lower()).abs() < 1e-6);
/// ```
pub fn mean(
    values: &[f64],
    weights: Option<&[f64]>,
    intervals: Intervals,
    level: Level,
) -> Option<Estimate> {
    let (estimate, tally, _) = summarise(values, weights)?;
    let adjustment = estimate.std_error().map(|std_error| tally.adjustment(std_error, 1.0));
    Some(with_interval(estimate, adjustment, intervals, level))
}

/// The same for values that are 0 or 1, with the [interval of a share](ShareSample::with_interval).
pub fn share(
    values: &[f64],
    weights: Option<&[f64]>,
    intervals: Intervals,
    level: Level,
) -> Option<Estimate> {
    let (estimate, _, sample) = summarise(values, weights)?;
    Some(sample.with_interval(estimate, intervals, level))
}

fn summarise(values: &[f64], weights: Option<&[f64]>) -> Option<(Estimate, Tally, ShareSample)> {
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    let rows = || (0..values.len()).map(|row| (weight(row), values[row])).filter(|row| row.0 > 0.0);
    // From the first value, so that a constant is its own mean exactly.
    let origin = rows().next()?.1;
    let total: f64 = rows().map(|(weight, _)| weight).sum();
    let shift: f64 = rows().map(|(weight, y)| weight / total * (y - origin)).sum();
    let scale = rows().fold(f64::MIN_POSITIVE, |most, (_, y)| most.max((y - origin).abs()));
    let unit = |(weight, y): (f64, f64)| {
        let share = weight / total;
        Unit {
            deviation: share * (y - origin - shift) / scale,
            share,
            variances: [share, share * share, share * share],
        }
    };
    let units: Vec<Unit> = rows().map(unit).collect();
    let mut tally = Tally::default();
    tally.add(Stratum { units: &units, size: units.len(), correction: 1.0, residual: 0.0 });

    let mut estimate = Estimate::new(origin + shift);
    if units.len() > 1 {
        let df = (units.len() - 1) as f64;
        estimate = estimate.with_std_error(scale * tally.variance().sqrt()).with_df(df);
    }
    let kish_size = units.iter().map(|unit| unit.share * unit.share).sum::<f64>().recip();
    Some((estimate, tally, ShareSample { rows: units.len(), kish_size, df: tally.df(1.0) }))
}
