use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use resample::{Blocks, Bootstrap, Groups, Method, Predictors, RegressionScheme, Statistic};

use crate::common::{STATISTICS, assert_near, mean};

fn schemes(rows: usize) -> Vec<Bootstrap> {
    let plain = Bootstrap::new(199).seed(5).methods(Method::ALL);
    let by = |key: fn(usize) -> usize| Groups::from_keys((0..rows).map(key)).0;
    vec![
        plain.clone(),
        plain.clone().between(&by(|row| row % 2)),
        plain.clone().strata(&by(|row| row % 2)),
        plain.clone().clusters(&by(|row| row / 3)),
        plain.clone().clusters(&by(|row| row / 3)).two_stage(),
        plain.clone().blocks(Blocks::Moving),
        plain.blocks(Blocks::Stationary).block_length(2),
    ]
}

fn wavy(rows: u32) -> (Vec<f64>, Vec<f64>) {
    (0..rows)
        .map(f64::from)
        .map(|row| ((row * row).sin().exp(), 2.0 + (row * row).sin() + row.cos()))
        .unzip()
}

#[test]
fn threads_change_no_bit() {
    let (x, y) = wavy(700);
    let predictors = Predictors::new(700).numbers("x", &x[..]);
    let everything = || {
        let mut results = vec![];
        for bootstrap in schemes(700) {
            results.push(bootstrap.run_paired(&x, &y, Statistic::Correlation).unwrap());
            results.push(bootstrap.run(&x, Statistic::Median).unwrap());
        }
        results.push(Bootstrap::new(199).seed(5).run_with(&x, |x| mean(x)).unwrap());
        for scheme in [RegressionScheme::Pairs, RegressionScheme::Residual, RegressionScheme::Wild]
        {
            let fit = Bootstrap::new(199).seed(5).run_regression(&predictors, &y, scheme).unwrap();
            results.push(fit.get("x").unwrap().clone());
        }
        format!("{results:?}")
    };
    let on = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(everything)
    };
    assert!(on(1) == on(5));
}

#[test]
fn more_resamples_or_intervals_keep_the_first_replicates() {
    let (x, y) = wavy(40);
    for statistic in STATISTICS {
        let columns = &[&x[..], &y[..]][..statistic.columns()];
        let run = |resamples, method| {
            Bootstrap::new(resamples)
                .seed(2)
                .methods([method])
                .run_columns(columns, statistic)
                .unwrap()
        };
        assert_eq!(
            run(199, Method::Bca).replicates(),
            &run(999, Method::T).replicates()[..199],
            "{statistic}"
        );
    }
}

#[test]
fn limits_follow_a_change_of_units() {
    let (x, _) = wavy(40);
    for (shift, scale) in [(1e9, 1.0), (0.0, 1e-100), (0.0, 1e100)] {
        let moved: Vec<f64> = x.iter().map(|x| shift + scale * x).collect();
        for (bootstrap, moves) in schemes(40).into_iter().zip([1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 1.0]) {
            for (statistic, moves) in [
                (Statistic::Mean, moves),
                (Statistic::Trimmed(0.2), moves),
                (Statistic::StdDev, 0.0),
            ] {
                let [before, after] = [&x, &moved].map(|x| {
                    bootstrap.run(x, statistic).unwrap().interval(Method::T, 0.9).unwrap()
                });
                assert_near(
                    (after.upper() - moves * shift) / scale,
                    before.upper(),
                    1e-5,
                    (statistic, shift, scale),
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn small_tied_samples_give_finite_limits_or_an_error(rows in prop::collection::vec((1..4, -1..3), 2..14)) {
        let (x, y): (Vec<f64>, Vec<f64>) = rows.iter().map(|&(x, y)| (f64::from(x), f64::from(y))).unzip();
        for bootstrap in schemes(x.len()) {
            let built_in = STATISTICS.map(|statistic| bootstrap.run_columns(&[&x[..], &y[..]][..statistic.columns()], statistic));
            let predictors = Predictors::new(x.len()).numbers("x", &x[..]);
            let fits = [RegressionScheme::Pairs, RegressionScheme::Residual, RegressionScheme::Wild]
                .map(|scheme| bootstrap.run_regression(&predictors, &y, scheme));
            let coefficients = fits.iter().flatten().flat_map(|fit| fit.coefficients());
            let results = built_in.iter().chain(coefficients).flatten();
            for boot in results.filter(|boot| boot.chance_beyond_data() <= 0.5) {
                for method in Method::ALL {
                    let limits = match boot.limits(method, 0.95) {
                        Err(resample::Error::NeverRejects { .. }) => continue,
                        limits => limits.unwrap(),
                    };
                    let numbers = [limits.interval.width(), limits.lower_error, limits.upper_error, boot.std_error(), boot.bias()];
                    prop_assert!(numbers.iter().all(|number| number.is_finite()), "{method} {limits:?}");
                }
            }
        }
    }
}
