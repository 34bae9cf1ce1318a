use resample::{Blocks, Bootstrap, Groups, Jackknife, Predictors, RegressionScheme, Statistic};

use crate::contracts::assert_cancels;

#[test]
fn every_path_can_be_cancelled() {
    let x: Vec<f64> = (0..40).map(|row| f64::from(row).sin()).collect();
    let y: Vec<f64> = (0..40).map(|row| f64::from(row * row % 7)).collect();
    let clusters = Groups::from_keys((0..40).map(|row| row / 4)).0;
    let sum = |values: &mut [f64]| values.iter().sum::<f64>();
    let plain = Bootstrap::new(199).seed(1);
    let clustered = plain.clone().clusters(&clusters);
    let blocks = plain.clone().blocks(Blocks::Moving).block_length(4);
    for bootstrap in [&plain, &clustered, &clustered.clone().two_stage(), &blocks] {
        let with = |progress| bootstrap.clone().progress(progress);
        for name in ["mean", "median", "spearman"] {
            let statistic: Statistic = name.parse().unwrap();
            let columns = &[&x[..], &y[..]][..statistic.columns()];
            assert_cancels(1, |progress| with(progress).run_columns(columns, statistic));
        }
        assert_cancels(1, |progress| with(progress).run_with(&x, sum));
    }
    let predictors = Predictors::new(40).numbers("x", &x);
    for scheme in [RegressionScheme::Pairs, RegressionScheme::Residual, RegressionScheme::Wild] {
        assert_cancels(1, |progress| {
            plain.clone().progress(progress).run_regression(&predictors, &y, scheme)
        });
    }
    assert_cancels(1, |progress| Jackknife::new().progress(progress).run_with(&x, sum));
}
