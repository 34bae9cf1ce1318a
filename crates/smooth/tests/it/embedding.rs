//! What a program that embeds the crate relies on: cancellation and `serde`.

use serde_json::json;
use smooth::{Bandwidth, Bins, Convention, Degree, Groups, Kernel, Means, Pairs, Rule, Sample};

use crate::contracts::{assert_cancels, assert_stored};
use crate::data::normal;

#[test]
fn searches_and_sums_can_be_cancelled() {
    let (x, y) = (normal(2000, 1), normal(2000, 2));
    let (sample, pairs) = (Sample::new(&x).unwrap(), Pairs::new(&x, &y).unwrap());
    for convention in [Convention::Accurate, Convention::R] {
        for rule in [Rule::Sj, Rule::SjDpi, Rule::Ucv, Rule::Bcv] {
            assert_cancels(3, |progress| {
                sample.bandwidth_with_progress(rule, convention, &progress)
            });
        }
        let density = sample.density().convention(convention).points(5);
        assert_cancels(10, |progress| density.clone().progress(progress).estimate());
    }
    assert_cancels(30, |progress| pairs.regression().points(5).progress(progress).fit());
    assert_cancels(500, |progress| pairs.regression().bandwidth(0.2).progress(progress).fit());
    let groups = Groups::each_row(2000);
    assert_cancels(2000, |progress| {
        Means::of(&y).by(&groups).progress(progress).in_bins(&x, Bins::Width(1.0))
    });
}

#[test]
fn settings_are_stored_under_their_names() {
    for rule in Rule::ALL {
        assert_eq!(json!(rule), rule.name());
    }
    for kernel in Kernel::ALL {
        assert_eq!(json!(kernel), kernel.name());
    }
    assert_stored(&(Bandwidth::Fixed(0.1), Bins::Quantiles(4), Degree::Linear, Convention::R), &[]);
}

#[test]
fn results_are_stored_and_checked_when_read() {
    let (x, y) = (normal(50, 1), normal(50, 2));
    let (sample, pairs) = (Sample::new(&x).unwrap(), Pairs::new(&x, &y).unwrap());
    let density = sample.density().estimate().unwrap();
    assert_stored(&density, &[("/values", json!([1.0])), ("/bandwidth", json!(-1.0))]);
    assert_stored(&sample.histogram(Bins::Sturges).unwrap(), &[("/bars/0/high", json!(99.0))]);
    let means = Means::of(&y).in_bins(&x, Bins::Count(4)).unwrap();
    assert_stored(&means, &[("/groups/0/cells", json!([]))]);

    // The narrow bandwidth reaches no other row, so its error is infinite.
    let like_r = pairs.regression().convention(Convention::R).candidates(&[1e-9, 1.0]);
    let curve = like_r.at(&[0.0, 99.0]).fit().unwrap();
    assert!(curve.scores()[0].mse.is_infinite());
    assert_stored(&curve, &[("/x", json!([0.0])), ("/scores", json!([]))]);
}
