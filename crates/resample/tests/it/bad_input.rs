use resample::{Blocks, Bootstrap, Error, Groups, Jackknife, Method, Statistic};

use crate::common::{STATISTICS, assert_near, mean};

const X: [f64; 6] = [3.0, 1.0, 4.0, 1.0, 5.0, 9.0];

fn start() -> Bootstrap {
    Bootstrap::new(999).seed(1)
}

#[test]
fn each_error_names_its_cause() {
    let of_mean = |bootstrap: Bootstrap| bootstrap.run(&X, Statistic::Mean);
    let lone = Groups::of(&["a", "a", "a", "a", "a", "b"]);
    let without_spread = [2.0; 6];
    for (result, words) in [
        (start().run(&[], Statistic::Median), "at least 2 values, and there are 0"),
        (start().run(&[7.0], Statistic::Mean), "at least 2 values, and there is 1"),
        (start().run(&[1.0, f64::NAN], Statistic::Mean), "row 2 is NaN"),
        (start().run(&[1.0, 0.0], Statistic::GeometricMean), "row 2 is 0"),
        (start().run(&X, Statistic::Correlation), "cor takes 2"),
        (start().run(&X, Statistic::Quantile(1.0)), "strictly between"),
        (start().run(&X, Statistic::Trimmed(f64::NAN)), "less than 0.5"),
        (start().run_paired(&X, &X[1..], Statistic::Ratio), "expected 6 values, found 5"),
        (start().run_paired(&X, &without_spread, Statistic::Spearman), "a column is constant"),
        (start().run_paired(&X, &[0.0; 6], Statistic::Ratio), "sums to zero"),
        (of_mean(start().clusters(&Groups::single(6))), "one cluster"),
        (of_mean(start().clusters(&Groups::single(5))), "expected 6 group codes"),
        (of_mean(start().strata(&lone)), "stratum b has only one row"),
        (of_mean(start().between(&lone)), "group b has fewer than 2 rows"),
        (of_mean(start().between(&Groups::each_row(6))), "needs 2 groups"),
        (of_mean(start().two_stage()), "needs clusters"),
        (of_mean(start().blocks(Blocks::Moving).block_length(7)), "block length is 7"),
        (of_mean(start().blocks(Blocks::Moving).strata(&lone)), "cannot be combined"),
        (of_mean(Bootstrap::new(38)), "at least 39 resamples"),
        (of_mean(Bootstrap::new(usize::MAX)), "between 2 and 10000000"),
        (start().blocks(Blocks::Circular).run_with(&X, |x| mean(x)), "needs a block length"),
        (start().methods([Method::T]).run_with(&X, |x| mean(x)), "run_studentised"),
        (start().run_with(&X, |x| if *x == X { 1.0 } else { f64::NAN }), "of 999 resamples"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(words), "no `{words}` in: {message}");
    }
    let ragged = start().run_vector(&X, |x| vec![0.0; 1 + usize::from(x[0] > 3.0)]);
    assert_eq!(ragged.unwrap_err(), Error::Width { expected: 1, found: 2 });
    assert!(matches!(
        of_mean(start()).unwrap().interval(Method::Bca, 0.9999),
        Err(Error::TooFewResamples { needed: 19_999, .. })
    ));
    assert_eq!(
        Jackknife::new().run(&X, Statistic::Median).unwrap_err(),
        Error::JackknifeOfQuantile
    );
    let hinge =
        Jackknife::new().run_paired(&X, &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0], Statistic::Correlation);
    assert_eq!(hinge.unwrap_err().row(), Some(2));
}

#[test]
fn constant_data_gives_a_point() {
    for statistic in STATISTICS.into_iter().filter(|statistic| statistic.columns() == 1) {
        let clusters = Groups::of(&[0, 0, 1, 2, 2, 3, 3]);
        for bootstrap in
            [start(), start().clusters(&clusters).two_stage(), start().blocks(Blocks::Stationary)]
        {
            let boot = bootstrap.methods(Method::ALL).run(&[0.1; 7], statistic).unwrap();
            let value = if matches!(statistic, Statistic::Variance | Statistic::StdDev) {
                0.0
            } else {
                0.1
            };
            assert_eq!(
                (boot.value(), boot.bias(), boot.std_error()),
                (value, 0.0, 0.0),
                "{statistic}"
            );
            for method in Method::ALL {
                let interval = boot.interval(method, 0.95).unwrap();
                assert_eq!(
                    (interval.lower(), interval.upper()),
                    (value, value),
                    "{statistic} {method}"
                );
            }
        }
    }
}

/// A third of the resamples hold no event, and so no standard error. R's `binom.test` gives 0.001
/// to 0.172.
#[test]
fn one_event_gives_a_finite_interval_of_shares() {
    let mut events = [0.0; 30];
    events[4] = 1.0;
    let interval =
        start().run(&events, Statistic::Mean).unwrap().interval(Method::T, 0.95).unwrap();
    assert_eq!(interval.lower(), 0.0);
    assert_near(interval.upper(), 0.172, 0.01, "upper");
}

#[test]
fn a_vanishing_closed_form_error_gives_no_point_interval() {
    let boot = start().run(&[0.0, 1.0].repeat(10), Statistic::Variance).unwrap();
    assert_eq!(boot.interval(Method::T, 0.95), boot.interval(Method::Percentile, 0.95));
    assert!(boot.estimate().interval().unwrap().contains(0.25));
}

#[test]
fn a_quantile_past_the_end_of_the_data_has_no_interval() {
    let boot = start().run(&X, Statistic::Quantile(0.9)).unwrap();
    assert_near(boot.chance_beyond_data(), 0.531_442, 1e-12, "0.9⁶ + 0.1⁶");
    assert_eq!(boot.interval(Method::Bca, 0.95), Err(Error::BeyondTheData));
    assert!(start().run(&X[..2], Statistic::Median).unwrap().interval(Method::Bca, 0.95).is_ok());
}

#[test]
fn values_whose_squares_overflow_get_finite_limits() {
    for bootstrap in [start(), start().blocks(Blocks::Circular)] {
        let boot = bootstrap.run(&X.map(|x| x * 1e200), Statistic::Mean).unwrap();
        for method in Method::ALL {
            assert!(
                (1e200..1e202).contains(&boot.interval(method, 0.95).unwrap().width()),
                "{method}"
            );
        }
    }
}

#[test]
fn an_outlier_does_not_blur_the_resamples_that_miss_it() {
    let x = [1.0, 2.0, 3.0, 4.0, 1e12];
    let variances: Vec<f64> =
        start().run(&x, Statistic::Variance).unwrap().defined().filter(|&v| v < 1e9).collect();
    // Five whole numbers have a variance in tenths.
    assert!(
        variances.len() > 250
            && variances.iter().all(|v| ((10.0 * v).round() - 10.0 * v).abs() < 1e-9)
    );
    let without = Jackknife::new().run(&x, Statistic::StdDev).unwrap().without_each();
    assert_near(without[4], (5.0_f64 / 3.0).sqrt(), 1e-4, "without it");
}
