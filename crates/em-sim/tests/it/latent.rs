use em_sim::LatentModel::{BernoulliBeta, PoissonExponential};
use em_sim::{Acceleration, Em, Error, Groups, LatentFit, LatentModel, Level, Scenario, Status};
use proptest::prelude::*;

use crate::{assert_close, assert_never_falls, cases};

fn flatten(units: &[impl AsRef<[u8]>]) -> (Vec<f64>, Groups) {
    let rows = || (0..).zip(units).flat_map(|(id, y)| y.as_ref().iter().map(move |&y| (id, y)));
    (rows().map(|(_, y)| f64::from(y)).collect(), Groups::from_keys(rows().map(|(id, _)| id)).0)
}

fn fit(model: LatentModel, units: &[&[u8]]) -> LatentFit {
    let (y, units) = flatten(units);
    model.fit(&y, &units).unwrap()
}

#[test]
fn units_of_unequal_size_match_numerical_integration_in_r() {
    let poisson = fit(PoissonExponential, &[&[3], &[0, 1, 0], &[2, 5, 4, 1], &[0, 0]]);
    let bernoulli = fit(BernoulliBeta, &[&[1], &[0, 1, 0], &[1, 1, 0, 1], &[1, 1]]);
    let expected = [
        [0.651213443698, 0.376037556184, -15.9409936895, 0.547763101457, -0.872275227575],
        [2.76962624063, 2.1775449359, -6.4281513846, 0.556844071834, -0.648259775666],
    ];
    for (fit, expected) in [poisson, bernoulli].iter().zip(expected) {
        let (theta, b) = (fit.theta().unwrap(), fit.posteriors().unwrap()[1]);
        let std_error = theta.std_error().unwrap();
        let found = [theta.value(), std_error, fit.log_likelihood(), b.mean(), b.mean_log()];
        found.iter().zip(expected).for_each(|(&found, r)| assert_close(found, r, 1e-7));
    }
}

#[test]
fn one_count_in_a_million_still_converges() {
    let mut y = vec![0.0; 1_000_000];
    y[0] = 1.0;
    let fit = PoissonExponential.fit(&y, &Groups::each_row(y.len())).unwrap();
    assert_close(fit.theta().unwrap().value(), 1e6, 1e-7);
}

#[test]
fn samples_without_an_estimate_are_boundaries() {
    let boundaries = [
        (fit(PoissonExponential, &[&[0, 0], &[0]]), f64::INFINITY),
        (fit(BernoulliBeta, &[&[1, 1], &[1]]), f64::INFINITY),
        (fit(BernoulliBeta, &[&[0, 0], &[0]]), 0.0),
    ];
    for (fit, limit) in boundaries {
        assert_eq!((fit.status(), fit.limit()), (Status::Boundary, Some(limit)));
        assert!(fit.theta().is_none() && fit.posteriors().is_none());
    }
}

#[test]
fn an_unfinished_fit_has_no_estimate() {
    let (y, units) = flatten(&[[0, 0], [0, 0], [0, 1]]);
    let em = Em::new().max_iterations(2);
    let fit = PoissonExponential.fit_with(&y, &units, em, Level::default()).unwrap();
    assert_eq!((fit.status(), fit.theta()), (Status::OutOfIterations, None));
}

#[test]
fn impossible_input_is_named() {
    let units = Groups::single(2);
    for bad in [-1.0, 2.5, f64::NAN, f64::INFINITY] {
        assert_eq!(PoissonExponential.fit(&[1.0, bad], &units).unwrap_err().row(), Some(1));
    }
    let error = BernoulliBeta.fit(&[2.0, 1.0], &units).unwrap_err();
    assert_eq!(error.to_string(), "the value at row 1 is 2; it must be 0 or 1");
    assert_eq!(BernoulliBeta.fit(&[], &Groups::single(0)), Err(Error::Empty));
    assert!(matches!(BernoulliBeta.fit(&[1.0], &units), Err(Error::Length { .. })));
    for (theta, n, m) in [(0.0, 5, 5), (f64::NAN, 5, 5), (1.0, 0, 5), (1.0, usize::MAX, 5)] {
        let error = BernoulliBeta.simulate(Scenario { theta, n, m }, 1).unwrap_err();
        assert!(matches!(error, Error::Setting { .. }));
    }
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn the_likelihood_never_falls_and_both_drivers_agree(
        counts in prop::collection::vec(prop::collection::vec(0_u8..9, 1..7), 1..30),
        is_binary: bool,
    ) {
        let (mut y, units) = flatten(&counts);
        let model = if is_binary { BernoulliBeta } else { PoissonExponential };
        if is_binary {
            y.iter_mut().for_each(|y| *y = y.min(1.0));
        }
        let [plain, squarem] = [Acceleration::Plain, Acceleration::Squarem].map(|acceleration| {
            let em = Em::new().acceleration(acceleration);
            model.fit_with(&y, &units, em, Level::default()).unwrap()
        });
        assert_never_falls(plain.trace());
        assert_never_falls(squarem.trace());
        prop_assert_eq!(plain.status(), squarem.status());
        if let (Some(plain), Some(squarem)) = (plain.theta(), squarem.theta()) {
            assert_close(plain.value(), squarem.value(), 3e-8);
        }
    }
}
