//! What a program that embeds the crate relies on: cancellation and `serde`.

use mlsample::{
    CrossValidation, Dataset, DecisionTree, Features, Importance, LeastSquares, Measure, Mtry,
    Prune, RandomForest, Ridge, Scheme, Score, Splitter, regress,
};
use serde_json::json;

use crate::common::*;
use crate::contracts::{assert_cancels, assert_stored};

#[test]
fn growth_can_be_cancelled_within_one_tree() {
    let (x, y) = (uniform(5000, &mut rng(1)), uniform(5000, &mut rng(2)));
    let data = simple(&x, &y);
    for importance in [Importance::Impurity, Importance::Permutation] {
        let forest = RandomForest::new().trees(1).importance(importance).seed(1);
        assert_cancels(20, |progress| forest.clone().progress(progress).fit(&data));
    }
    let tree = DecisionTree::new().min_gain(0.0).max_depth(6).seed(1);
    assert_cancels(10, |progress| tree.clone().progress(progress).fit(&data));
    let pruned = tree.prune(Prune::ByValidation(Scheme::k_fold(3)));
    assert_cancels(30, |progress| pruned.clone().progress(progress).fit(&data));
}

#[test]
fn prediction_and_cross_validation_can_be_cancelled() {
    let (x, y) = (uniform(200, &mut rng(1)), uniform(200, &mut rng(2)));
    let data = simple(&x, &y);
    let forest = RandomForest::new().trees(20).seed(1);
    let (model, _) = forest.fit(&data).unwrap();
    for rows in [1, 200] {
        assert_cancels(20, |progress| model.predict_with_progress(&single(&x[..rows]), &progress));
    }
    let by = |scheme, progress| CrossValidation::new(scheme).seed(1).progress(progress);
    assert_cancels(40, |progress| by(Scheme::k_fold(2), progress).run(&data, &forest));
    assert_cancels(6, |progress| by(Scheme::k_fold(2), progress).run(&data, &DecisionTree::new()));
    let columns = regress::Predictors::new(200).numeric("x", &x);
    let ridges = Ridge::grid(&columns, &data, 5).unwrap();
    for scheme in [Scheme::k_fold(2), Scheme::LeaveOneOut] {
        let least_squares = LeastSquares::new(&columns);
        assert_cancels(3, |progress| by(scheme.clone(), progress).run(&data, &least_squares));
        assert_cancels(10, |progress| by(scheme.clone(), progress).tune(&data, &ridges));
    }
}

#[test]
fn settings_and_results_are_stored_and_checked_when_read() {
    let features = Features::Stratified { score: Score::Gain, threshold: None };
    let prune = Prune::ByValidation(Scheme::Given(groups(0..3)));
    assert_stored(&(features, prune, Mtry::All, Importance::Impurity, Measure::ErrorRate), &[]);

    // Missing values that stand apart make an infinite threshold.
    let x: Vec<f64> = (0..40).map(|row| if row < 20 { f64::from(row) } else { f64::NAN }).collect();
    let classes = groups((0..40).map(|row| (row / 10).min(2)));
    let data = Dataset::new(single(&x), &classes).unwrap();
    let tree = DecisionTree::new().fit(&data).unwrap();
    assert!(tree.to_string().contains("x is missing"));
    let damages = [("/summaries", json!([])), ("/summaries/0/prediction", json!(3.0))];
    assert_stored(&tree, &damages);

    // With two trees some rows are never out of bag, and their predictions are NaN.
    let (_, fit) = RandomForest::new().trees(2).seed(1).fit(&data).unwrap();
    assert!(fit.out_of_bag().never_out() > 0);
    let damages = [
        ("/importance", json!([])),
        ("/out_of_bag/never_out", json!(0)),
        ("/out_of_bag/predictions/classes", json!(0)),
        ("/out_of_bag/confusion/counts", json!([1.0])),
    ];
    assert_stored(&fit, &damages);

    let holdout = CrossValidation::new(Scheme::Holdout(0.25)).seed(1);
    let tuning = holdout.tune(&data, &[DecisionTree::new()]).unwrap();
    assert_stored(&tuning, &[("/best", json!(1)), ("/candidates/0/per_repeat", json!(0))]);
    let folds = Splitter::new(10, Scheme::k_fold(3)).seed(1).split().unwrap();
    assert_stored(&folds, &[("/per_repeat", json!(4)), ("/repeats", json!([]))]);
}
