//! The methods that work from the sums of clusters, against fitting every sample in full.

use regress::{Covariance, Regression};
use resample::{Bootstrap, Error, Groups, Jackknife, Method, Predictors, RegressionScheme};
use stat_types::gather;

use crate::common::{assert_near, column, groups};

fn cars() -> (Predictors<'static>, Vec<f64>) {
    let add = |x: Predictors<'static>, name| x.numbers(name, column("mtcars", name));
    (["wt", "qsec"].into_iter().fold(Predictors::new(32), add), column("mtcars", "disp"))
}

/// The exact p-value of `qsec` having this coefficient, over all 2¹³ patterns of signs on the
/// residuals of the model that holds it there.
fn exact_p_value(null: f64, clusters: &Groups) -> f64 {
    let (x, y) = cars();
    let y: Vec<f64> = y.iter().zip(column("mtcars", "qsec")).map(|(y, x)| y - null * x).collect();
    let t = |y: &[f64]| {
        let fit = Regression::new(&x, y).clusters(clusters).covariance(Covariance::Hc1).fit();
        fit.unwrap().coefficients().statistic(2).unwrap().abs()
    };
    let without = Predictors::new(32).numbers("wt", column("mtcars", "wt"));
    let null = Regression::new(&without, &y).solve().unwrap();
    let (fitted, observed) = (null.fitted(), t(&y));
    // A pattern and its opposite have the same size of t.
    let is_beyond = |signs: &u32| {
        let sign = |row: usize| 1.0 - 2.0 * f64::from(signs >> clusters.codes()[row] & 1);
        let y: Vec<f64> =
            (0..32).map(|row| fitted[row] + sign(row) * null.residuals()[row]).collect();
        t(&y) >= observed - 1e-9
    };
    (0..1 << 12).filter(is_beyond).count() as f64 / 4096.0
}

#[test]
fn the_test_imposes_the_null_and_the_interval_inverts_it() {
    let ((x, y), clusters) = (cars(), Groups::from_keys((0..32).map(|row| row % 13)).0);
    let bootstrap = Bootstrap::new(199_999).seed(1).clusters(&clusters);
    let fit = bootstrap.run_regression(&x, &y, RegressionScheme::Wild).unwrap();
    let interval = fit.get("qsec").unwrap().interval(Method::T, 0.95).unwrap();
    let p_of_zero = fit.p_values()[2].unwrap();
    for (null, found) in [(0.0, p_of_zero), (interval.lower(), 0.05), (interval.upper(), 0.05)] {
        let exact = exact_p_value(null, &clusters);
        assert!(exact > 0.0);
        assert_near(found, exact, 4.0 * (exact / 2e5).sqrt(), null);
    }
}

#[test]
fn the_interval_holds_zero_exactly_when_the_test_accepts_it() {
    let (x, mut rejections) = (cars().0, 0);
    for (count, name) in (4..16).flat_map(|count| ["mpg", "hp", "drat"].map(|name| (count, name))) {
        let clusters = Groups::from_keys((0..32).map(|row| row % count)).0;
        let bootstrap = Bootstrap::new(199).seed(count).clusters(&clusters);
        let y = column("mtcars", name);
        let fit = bootstrap.run_regression(&x, &y, RegressionScheme::Wild).unwrap();
        for (boot, p_value) in fit.coefficients().iter().zip(fit.p_values()) {
            for (level, size) in [(0.8, 0.2), (0.9, 0.1), (0.95, 0.05)] {
                let interval = boot.as_ref().unwrap().interval(Method::T, level).unwrap();
                assert_eq!(interval.contains(0.0), p_value.unwrap() > size, "{name}, {count}");
                rejections += usize::from(!interval.contains(0.0));
            }
        }
    }
    assert!((30..300).contains(&rejections));
}

/// One resample in six gives two clusters the same of Webb's weights, and so repeats the sample.
#[test]
fn two_clusters_rule_out_no_value() {
    let ((x, y), halves) = (cars(), Groups::from_keys((0..32).map(|row| row % 2)).0);
    let bootstrap = Bootstrap::new(999).seed(1).clusters(&halves);
    let fit = bootstrap.run_regression(&x, &y, RegressionScheme::Wild).unwrap();
    let interval = fit.get("wt").unwrap().interval(Method::T, 0.95);
    assert!(matches!(interval, Err(Error::NeverRejects { .. })), "{interval:?}");
}

#[test]
fn absorbed_effects_give_the_tests_of_their_dummies() {
    let ((x, y), clusters) = (cars(), Groups::from_keys((0..32).map(|row| row / 4)).0);
    let effects = [clusters.clone(), groups(&column("mtcars", "cyl"))];
    let bootstrap = Bootstrap::new(127).seed(1).clusters(&clusters);
    let absorbed = bootstrap.run_absorbed(&x, &y, &effects).unwrap();
    assert_eq!(absorbed.names(), ["wt", "qsec"]);
    let dummies = x.after(&[&effects[0], &effects[1]]);
    let full = bootstrap.run_regression(&dummies, &y, RegressionScheme::Wild).unwrap();
    assert_eq!(absorbed.p_values(), &full.p_values()[10..]);
    assert_near(absorbed.values()[1].unwrap(), full.values()[11].unwrap(), 1e-9, "qsec");
    assert_eq!(full.coefficients()[1].as_ref().unwrap_err(), &Error::RestsOnOneCluster);
}

#[test]
fn leaving_out_is_fitting_again() {
    let ((x, y), fours) = (cars(), Groups::from_keys((0..32).map(|row| row / 4)).0);
    let both = [fours.clone(), groups(&column("mtcars", "cyl"))];
    for (clusters, effects) in [(None, &[][..]), (Some(&fours), &[]), (Some(&fours), &both)] {
        let jackknife = clusters.map_or(Jackknife::new(), |own| Jackknife::new().clusters(own));
        let terms = jackknife.run_regression(&x, &y, effects).unwrap();
        let without = terms.last().unwrap().jackknifed.as_ref().unwrap().without_each();
        let units = clusters.cloned().unwrap_or_else(|| Groups::each_row(32));
        assert_eq!(without.len(), units.count());
        let dummies = x.after(&effects.iter().collect::<Vec<_>>());
        for (unit, found) in (0..).zip(without) {
            let rows: Vec<u32> =
                (0..32).filter(|&row| units.codes()[row as usize] != unit).collect();
            let (x, y) = (dummies.select(&rows), gather(&y, &rows));
            let refit = Regression::new(&x, &y).solve().unwrap();
            assert_near(found, refit.values().last().unwrap().unwrap(), 1e-8, unit);
        }
    }
}

#[test]
fn one_cluster_gives_no_answer() {
    let ((x, y), fours) = (cars(), Groups::from_keys((0..32).map(|row| row / 4)).0);
    let x = x.numbers("treated", (0..32).map(|row| f64::from(row < 4)).collect::<Vec<_>>());
    let wild = |clusters| {
        Bootstrap::new(99).clusters(clusters).run_regression(&x, &y, RegressionScheme::Wild)
    };
    let fit = wild(&fours).unwrap();
    assert_eq!(fit.coefficients()[3].as_ref().unwrap_err(), &Error::RestsOnOneCluster);
    assert!(fit.p_values()[3].is_none() && fit.p_values()[2].is_some());
    assert_eq!(wild(&Groups::single(32)).unwrap_err(), Error::OneCluster);
    let terms = Jackknife::new().clusters(&fours).run_regression(&x, &y, &[]).unwrap();
    assert_eq!(terms[3].jackknifed.as_ref().unwrap_err(), &Error::RestsOnOneCluster);
    assert!(matches!(Jackknife::new().run_regression(&x, &y, &[fours]), Err(Error::Settings(_))));
}
