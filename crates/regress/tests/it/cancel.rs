use regress::{Covariance, Family, Groups, Predictors, Regression, Ridge};

use crate::contracts::assert_cancels;

#[test]
fn every_kind_of_fit_can_be_cancelled() {
    let z: Vec<f64> = (0..1_500).map(|row| f64::from(row).sin()).collect();
    let y: Vec<f64> = (0..1_500).map(|row| f64::from(row * row % 7).powi(4)).collect();
    let [towns, firms] =
        [11, 30].map(|count| Groups::from_keys((0..1_500).map(|row| row % count)).0);
    let x = Predictors::new(1_500).numbers("z", &z).categories("town", &towns);
    let plain = Regression::new(&x, &y);
    let models = [
        plain.clone(),
        plain.clone().covariance(Covariance::Hc3),
        plain.clone().clusters(&firms),
        plain.clone().clusters(&firms).covariance(Covariance::Hc2),
        plain.family(Family::Poisson),
    ];
    for model in models {
        assert_cancels(1, |progress| model.clone().progress(progress).fit());
    }
    assert_cancels(1, |progress| Ridge::new(&x, &y).progress(progress).path()?.best());
}
