use regress::logs::{geometric_mean, log_difference, log_points, percent_change};
use regress::{Covariance, Error, Family, Groups, Predictors, Regression};

use crate::common::{Draws, assert_close, known};

fn separation(x: &Predictors, y: &[f64], family: Family) -> (Vec<String>, usize) {
    match Regression::new(x, y).family(family).solve() {
        Err(Error::Separation { terms, rows }) => (terms, rows),
        other => panic!("no separation: {:?}", other.map(|solution| solution.values().to_vec())),
    }
}

#[test]
fn separation_names_its_term() {
    let y = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
    for origin in [0.0, 2000.0] {
        let dose = |doses: [f64; 6]| {
            Predictors::new(6).numbers("dose", doses.map(|dose| dose + origin).to_vec())
        };
        assert_eq!(
            separation(&dose([1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), &y, Family::Binomial),
            (vec!["dose".into()], 6)
        );
        assert_eq!(
            separation(&dose([1.0, 2.0, 3.0, 3.0, 5.0, 6.0]), &y, Family::Binomial),
            (vec!["dose".into()], 4)
        );
    }

    let mut draws = Draws::new(1);
    let (age, coins) = (draws.uniform(5000, 20.0, 60.0), draws.uniform(5000, 0.0, 2.0));
    for levels in [3, 30] {
        let region = draws.groups(5000, levels);
        let x = Predictors::new(5000).numbers("age", &age).categories("region", &region);
        for (family, level) in [
            (Family::Binomial, 2),
            (Family::Poisson, 2),
            (Family::Binomial, 0),
            (Family::Poisson, 0),
        ] {
            let y: Vec<f64> = coins
                .iter()
                .zip(region.codes())
                .map(|(coin, &code)| coin.floor() * f64::from(code != level))
                .collect();
            let (terms, rows) = separation(&x, &y, family);
            assert_eq!(rows, region.sizes()[level as usize]);
            assert!(
                if level == 2 { terms == ["region[2]"] } else { terms.len() == levels - 1 },
                "{terms:?}"
            );
        }
    }

    let noise = draws.uniform(5000, 0.0, 1.0);
    let x = Predictors::new(5000).numbers("noise", &noise).numbers("age", &age);
    let old: Vec<f64> = age.iter().map(|&age| f64::from(age > 45.0)).collect();
    assert_eq!(separation(&x, &old, Family::Binomial).0, ["age"]);
}

/// The outlier is fitted so well that it adds nothing, and the fit is that of the other rows.
#[test]
fn an_outlier_is_not_separation() {
    let mut draws = Draws::new(2);
    let mut dose = draws.uniform(60, -1.0, 1.0);
    let mut y: Vec<f64> =
        dose.iter().zip(draws.uniform(60, -1.5, 1.5)).map(|(x, u)| f64::from(*x > u)).collect();
    let solve = |dose: &[f64], y: &[f64]| {
        let x = Predictors::new(y.len()).numbers("dose", dose);
        known(Regression::new(&x, y).family(Family::Binomial).solve().unwrap().values())
    };
    let without = solve(&dose[1..], &y[1..]);
    for outlier in [1e3, 1e9, 1e12] {
        (dose[0], y[0]) = (outlier, 1.0);
        assert_close("coefficients", &solve(&dose, &y), &without, 1e-7);
    }
}

/// With one factor, the fitted means are the groups' own.
#[test]
fn poisson_means_far_apart_converge() {
    let groups = Groups::of(&[0, 0, 1, 1, 2, 2]);
    let y = [0.0, 2.0, 1e9, 3e9, 40.0, 60.0];
    for start in [Predictors::new(6), Predictors::without_intercept(6)] {
        let x = start.categories("g", &groups);
        let fitted = Regression::new(&x, &y).family(Family::Poisson).solve().unwrap().fitted();
        assert_close("means", &fitted, &[1.0, 1.0, 2e9, 2e9, 50.0, 50.0], 1e-7);
    }
}

#[test]
fn faults_are_located() {
    let (good, gap) = ([1.0, 2.0, 4.0], [1.0, f64::NAN, 4.0]);
    let x = Predictors::new(3).numbers("x", &good);
    let message = |model: Regression| model.fit().unwrap_err().to_string();
    let with =
        |values: &[f64]| message(Regression::new(&Predictors::new(3).numbers("x", values), &good));
    let cases = [
        (with(&gap), "`x` is NaN at row 2"),
        (with(&[1.0, 2.0]), "3 values of `x`, found 2"),
        (with(&[1e200, 2e200, 0.0]), "change its units"),
        (with(&[1e-200, 3e-200, 0.0]), "change its units"),
        (message(Regression::new(&x, &gap)), "the response is NaN at row 2"),
        (message(Regression::new(&x, &good).weights(&[1.0, 1.0, -2.0])), "weight at row 3 is -2"),
        (message(Regression::new(&x, &good).weights(&[0.0; 3])), "no rows"),
        (message(Regression::new(&x, &good).weights(&[0.0, 0.0, 1.0])), "left for `x`"),
        (message(Regression::new(&x, &good).family(Family::Binomial)), "is 2 at row 2"),
        (message(Regression::new(&x, &[0.0; 3]).family(Family::Poisson)), "0 in every row"),
        (message(Regression::new(&x, &good).clusters(&Groups::single(3))), "one cluster"),
        (message(Regression::new(&Predictors::without_intercept(3), &good)), "no terms"),
        (
            message(Regression::new(
                &Predictors::new(3).indicators([None], vec![0, 0, 1], None),
                &good,
            )),
            "row 3 has the code 1",
        ),
    ];
    for (message, words) in cases {
        assert!(message.contains(words), "no `{words}` in: {message}");
    }
}

#[test]
fn what_the_data_cannot_tell_has_no_standard_error() {
    let has_error = |model: Regression| -> Vec<bool> {
        let fit = model.fit().unwrap();
        fit.coefficients()
            .estimates()
            .iter()
            .map(|estimate| estimate.unwrap().std_error().is_some())
            .collect()
    };
    let line = Predictors::new(2).numbers("x", &[1.0, 2.0][..]);
    assert_eq!(has_error(Regression::new(&line, &[3.0, 7.0])), [false, false]);

    let (groups, y) = (Groups::of(&[0, 0, 0, 1, 1, 1, 2]), [1.0, 2.0, 4.0, 3.0, 9.0, 5.0, 6.0]);
    let x = Predictors::new(7).categories("g", &groups);
    assert_eq!(has_error(Regression::new(&x, &y).covariance(Covariance::Hc3)), [true, true, false]);
    assert_eq!(has_error(Regression::new(&x, &y).clusters(&groups)), [false; 3]);
    let halves = Groups::of(&[0, 1, 1, 0, 0, 1, 0]);
    assert_eq!(
        has_error(Regression::new(&x, &y).clusters(&halves).covariance(Covariance::Hc2)),
        [true, true, false]
    );
}

#[test]
fn logs_are_read_exactly() {
    assert_close("doubling", &[percent_change(log_difference(8.0, 4.0).unwrap())], &[100.0], 1e-14);
    assert_close("halving", &[log_points(-50.0).unwrap()], &[-std::f64::consts::LN_2], 1e-14);
    assert_close(
        "geometric mean",
        &[geometric_mean(&[1e-200, 1e200, 27.0]).unwrap()],
        &[3.0],
        1e-12,
    );
    assert_eq!(geometric_mean(&[2.0, 0.0]), Err(Error::NoLogarithm { row: 1, value: 0.0 }));
    assert!(log_points(-100.0).is_err() && geometric_mean(&[]).is_err());
}
