use regress::{Covariance, Equation, Family, Groups, Predictors, Regression, Ridge};
use serde_json::json;

use crate::contracts::assert_stored;

#[test]
fn results_come_back_whole_or_not_at_all() {
    let (z, y) = ([1.0, 2.0, 4.0, 7.0, 8.0, 9.0], [2.0, 1.0, 5.0, 9.0, 7.0, 3.0]);
    // One column is collinear, and under HC3 the lone level has no variance.
    let level = Groups::of(&[0, 0, 0, 0, 0, 1]);
    let x = Predictors::new(6).numbers("z", &z).numbers("again", &z).categories("level", &level);
    let fit = Regression::new(&x, &y).covariance(Covariance::Hc3).fit().unwrap();
    assert!(fit.coefficients().covariance_matrix()[(3, 3)].is_nan());
    let damages = [
        ("/names", json!(["z"])),
        ("/estimates", json!([])),
        ("/covariance/rows", json!(5)),
        ("/estimates/1/std_error", json!(-1.0)),
        ("/estimates/1/df", json!(0.0)),
    ];
    assert_stored(fit.coefficients(), &damages);
    assert_stored(&fit.solution().collinear().to_vec(), &[]);

    let ridge = Ridge::new(&x, &y).path().unwrap().at(1.0).unwrap();
    assert_stored(&ridge, &[("/names", json!([])), ("/penalty", json!(-1.0))]);
}

#[test]
fn an_equation_is_read_from_its_family_and_coefficients() {
    let stored = json!({"family": "binomial", "coefficients": [0.5, null]});
    let expected = Equation::new(Family::Binomial, vec![Some(0.5), None]);
    assert_eq!(serde_json::from_value::<Equation>(stored).unwrap(), expected);
}
