//! The adjusted interval against R's survey 4.5, and against its definition in matrices.

use stat_math::adjusted::{Stratum, Tally, Unit, korn_graubard, mean, share};
use stat_types::{Estimate, Intervals, Level};

const Y: [f64; 12] = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
const W: [f64; 12] = [1.0, 2.0, 3.0, 1.0, 2.0, 3.0, 1.0, 2.0, 3.0, 1.0, 2.0, 9.0];

#[track_caller]
fn assert_close<const N: usize>(found: [f64; N], expected: [f64; N]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-10 * b.abs());
    assert!(close, "{found:?} is not {expected:?}");
}

fn limits(estimate: Option<Estimate>) -> [f64; 2] {
    let interval = estimate.unwrap().interval().unwrap();
    [interval.lower(), interval.upper()]
}

/// `svyglm(api00 ~ 1, std.errors = "Bell-McCaffrey", degf = TRUE)` on `apiclus1`, without weights,
/// gives the degrees of freedom. It scales CR2 by a further G/(G − 1), so the standard error is that
/// of `sandwich::vcovCL(type = "HC2")`.
#[test]
fn a_clustered_mean_has_bell_and_mccaffreys_error_and_degrees_of_freedom() {
    let sizes = [13, 34, 4, 13, 16, 2, 1, 4, 12, 21, 9, 11, 37, 2, 4].map(f64::from);
    let totals = [
        9372, 22508, 2077, 8593, 11369, 1116, 551, 1888, 9111, 13761, 6386, 7359, 20394, 905, 2493,
    ]
    .map(f64::from);
    let mean = totals.iter().sum::<f64>() / 183.0;
    let unit = |(&size, total): (&f64, f64)| Unit {
        deviation: (total - size * mean) / 183.0,
        share: size / 183.0,
        variances: [size, size, size * size],
    };
    let units: Vec<Unit> = sizes.iter().zip(totals).map(unit).collect();
    let mut tally = Tally::default();
    tally.add(Stratum { units: &units, size: 15, correction: 1.0, residual: 0.0 });
    let std_error = tally.adjustment(tally.variance().sqrt(), 1.0).std_error;
    assert_close([std_error, tally.df(1.0)], [25.11684961429, 7.504411337967]);
    // R's "Bell-McCaffrey-2" takes the rows as partly alike, and gives 4.0985.
    assert!(tally.df(0.0) < 4.0985 && tally.df(0.0) < tally.df(0.5) && tally.df(0.5) < 7.5);
}

#[test]
fn a_stratified_total_keeps_its_variance_on_satterthwaites_degrees_of_freedom() {
    let unit = |deviation, s| Unit { deviation, share: 0.0, variances: [s; 3] };
    let mut tally = Tally::default();
    let mut add = |units: &[Unit]| {
        tally.add(Stratum { units, size: units.len(), correction: 1.0, residual: 0.0 });
    };
    add(&[unit(-1.0, 4.0), unit(0.0, 4.0), unit(1.0, 4.0)]);
    add(&[-2.0, -1.0, 0.0, 1.0, 2.0].map(|deviation| unit(deviation, 1.0)));
    let std_error = tally.adjustment(7.0, 1.0).std_error;
    let df = 17.0 * 17.0 / (12.0 * 12.0 / 2.0 + 5.0 * 5.0 / 4.0);
    assert_close([tally.variance(), std_error, tally.df(1.0)], [3.0 + 12.5, 7.0, df]);
}

/// The standard error is `svymean`'s. The rest is from the matrices of CR2 and Hall's series, in R.
#[test]
fn a_weighted_mean_follows_the_definitions() {
    let values = [3.0, 1.0, 4.0, 1.0, 5.0, 9.0, 2.0, 6.0, 5.0, 3.0, 5.0, 28.0];
    let found = mean(&values, Some(&W), Intervals::Adjusted, Level::default());
    assert_close(limits(found), [-5.64500305481, 49.17653220656]);
    let (found, adjustment) = (found.unwrap(), found.unwrap().adjustment().unwrap());
    assert_close(
        [found.std_error().unwrap(), adjustment.df, adjustment.skewness],
        [5.389808064897, 3.803197019304, 0.9774523247398],
    );
}

#[test]
fn symmetric_rows_of_equal_weight_keep_students_interval() {
    let of = |kind| limits(mean(&[1.0, 2.0, 3.0, 4.0, 5.0], None, kind, Level::default()));
    // t.test(1:5)
    assert_close(of(Intervals::Plain), [1.036756838522, 4.963243161478]);
    assert_close(of(Intervals::Adjusted), [1.036756838522, 4.963243161478]);
}

#[test]
fn shares_match_svyciprop_and_binom_test() {
    let of = |weights, kind| limits(share(&Y, weights, kind, Level::default()));
    assert_close(of(None, Intervals::Adjusted), [0.04963526326206, 0.587733144537]);
    assert_close(of(Some(&W), Intervals::Plain), [0.02698442976895, 0.4604666185979]);
    // Its "beta" formula on the 3.8 degrees of freedom above.
    assert_close(of(Some(&W), Intervals::Adjusted), [0.005102021171407, 0.5179264847745]);
    let exact = korn_graubard(0.25, 12.0, Level::default());
    assert_close([exact.lower(), exact.upper()], [0.05486064452799, 0.57185846187819]);
}

#[test]
fn none_of_five_is_not_a_certain_zero() {
    for kind in [Intervals::Adjusted, Intervals::Plain, Intervals::Normal] {
        let of = |y: f64| limits(share(&[y; 5], None, kind, Level::default()));
        assert_close(of(0.0), [0.0, 1.0 - 0.025_f64.powf(0.2)]);
        assert_close(of(1.0), [0.025_f64.powf(0.2), 1.0]);
    }
}

#[test]
fn too_few_rows_give_no_interval_and_a_constant_gives_a_point() {
    let of = |values: &[f64], weights| mean(values, weights, Intervals::Adjusted, Level::default());
    assert_eq!(of(&[], None), None);
    assert_eq!(of(&[4.0, 9.0], Some(&[1.0, 0.0])), Some(Estimate::new(4.0)));
    assert_eq!(limits(of(&[0.1; 3], None)), [0.1; 2]);
}
