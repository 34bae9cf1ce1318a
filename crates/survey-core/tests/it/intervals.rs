//! The defaults that were chosen for their coverage: Hájek's variance, Welch's and Hall's intervals.

use survey_core::{Contrast, Design, Error, Groups};

#[test]
fn unequal_probabilities_give_hajeks_variance() {
    // z = y/π = 10, 20, 40 and c = 0.8, 0.5, 0.2, so Σcz/Σc = 52/3 and Σc(z − 52/3)² = 448/3.
    let (probabilities, y) = ([0.2, 1.0, 0.5, 0.8], [2.0, 1e6, 10.0, 32.0]);
    let design = Design::unweighted(4).fpc(&probabilities).pps().build().unwrap();
    let total = design.total(&y).estimate().unwrap();
    assert!((total.value().unwrap() - 1_000_070.0).abs() < 1e-8);
    assert!((total.std_error().unwrap() - 224_f64.sqrt()).abs() < 1e-10);

    // A domain is the variable with zeros outside it.
    let domain = design.total(&y).within(&[true, true, false, true]).estimate().unwrap();
    let zeroed = design.total(&[2.0, 1e6, 0.0, 32.0]).estimate().unwrap();
    assert!((domain.std_error().unwrap() - zeroed.std_error().unwrap()).abs() < 1e-10);
}

#[test]
fn a_psu_has_one_probability_between_zero_and_one() {
    let psus = Groups::of(&[1, 2, 2]);
    for probabilities in [[0.5, 0.5, 0.4], [0.5, 40.0, 40.0], [0.0, 0.5, 0.5], [f64::NAN, 0.5, 0.5]]
    {
        let design = Design::unweighted(3).clusters(&psus).fpc(&probabilities).pps().build();
        assert!(matches!(design, Err(Error::Probability { .. })), "{probabilities:?}");
    }
}

#[test]
fn a_difference_between_strata_has_welchs_degrees_of_freedom() {
    // s²/n is 100/3 on 2 df and 1/2 on 4, so Welch's df is 2.06 where the two together have 6.
    let y = [0.0, 10.0, 20.0, 1.0, 2.0, 3.0, 4.0, 5.0];
    let sides = Groups::of(&[0, 0, 0, 1, 1, 1, 1, 1]);
    let design = Design::unweighted(8).strata(&sides).build().unwrap();
    let difference =
        design.mean(&y).between(&sides, 0, 1, Contrast::Difference).estimate().unwrap();
    assert!((difference.std_error().unwrap().powi(2) - (100.0 / 3.0 + 0.5)).abs() < 1e-10);
    assert_eq!(difference.df(), Some(2.0));
}

#[test]
fn a_top_income_stretches_the_gini_interval_upwards() {
    let mut y: Vec<f64> = (1..=200).map(f64::from).collect();
    y[0] = 3_000.0;
    let design = Design::unweighted(y.len()).build().unwrap();
    let gini = design.gini(&y).estimate().unwrap();
    let (value, interval) = (gini.value().unwrap(), gini.interval().unwrap());
    assert!(interval.upper() - value > 2.0 * (value - interval.lower()));
    assert!(interval.upper() <= 1.0 && gini.df() < Some(10.0));
}
