use resample::{Bootstrap, Groups, Jackknife, Predictors, RegressionScheme, Statistic};
use serde_json::json;

use crate::contracts::assert_stored;

const X: [f64; 8] = [3.0, 5.0, 7.0, 18.0, 43.0, 85.0, 91.0, 198.0];

#[test]
fn results_come_back_whole_or_not_at_all() {
    let bootstrap = Bootstrap::new(99).seed(1);
    let damages = [
        ("/std_error", json!(-1.0)),
        ("/replicates", json!([1.0, null])),
        ("/run/methods", json!([])),
    ];
    for statistic in [Statistic::Mean, Statistic::Variance, Statistic::Quantile(0.4)] {
        assert_stored(&bootstrap.run(&X, statistic).unwrap(), &damages);
    }
    let jackknife = Jackknife::new().run(&X, Statistic::Mean).unwrap();
    assert_stored(&jackknife, &[("/changes", json!([])), ("/std_error", json!(-1.0))]);

    // One column is collinear, and one rests on a single row.
    let level = Groups::of(&[0, 0, 0, 0, 0, 0, 0, 1]);
    let x = Predictors::new(8).numbers("x", &X).numbers("again", &X).categories("level", &level);
    let fit = bootstrap.run_regression(&x, &X.map(f64::ln), RegressionScheme::Wild).unwrap();
    assert_stored(&fit, &[("/names", json!([]))]);
}
