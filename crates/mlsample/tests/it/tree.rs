use mlsample::{Dataset, DecisionTree, Predictors, Prune, Scheme};
use rand::RngExt;

use crate::common::*;

/// Compares a tree and each of its subtrees with the sizes and deviances of R's `prune.tree`.
#[track_caller]
fn assert_sequence(data: &Dataset, errors: Option<f64>, expected: &[(usize, f64)]) {
    let tree = DecisionTree::new().fit(data).unwrap();
    assert_eq!((tree.leaves(), tree.errors()), (expected[0].0, errors));
    for most in 1..=expected[0].0 {
        let pruned = DecisionTree::new().prune(Prune::ToLeaves(most)).fit(data).unwrap();
        if let Some(&(leaves, deviance)) = expected.iter().find(|&&(leaves, _)| leaves <= most) {
            assert_eq!(pruned.leaves(), leaves);
            assert_close(pruned.deviance(), deviance, 1e-10);
        }
    }
}

#[test]
fn regression_trees_and_their_subtrees_are_rs() {
    let api = Fixture::read("apistrat");
    let y = api.numbers("api00");
    let data = Dataset::new(api.predictors(&["meals", "ell", "mobility", "stype"]), &y).unwrap();
    let deviances = [
        582577.186051,
        611798.717301,
        641515.892609,
        674570.896272,
        716183.223195,
        760412.978783,
        828363.042665,
        905251.699075,
        1081258.342753,
        1314270.509284,
        1649478.990337,
        2912183.52,
    ];
    assert_sequence(&data, None, &(1..=12).rev().zip(deviances).collect::<Vec<_>>());
    let tree = DecisionTree::new().fit(&data).unwrap();
    assert_eq!(tree.nodes()[1].condition.as_ref().unwrap().to_string(), "meals <= 46.5");
}

#[test]
fn classification_trees_and_their_subtrees_are_rs() {
    let api = Fixture::read("apistrat");
    let (stype, awards) = (api.groups("stype"), api.groups("awards"));
    let three = Dataset::new(api.predictors(&["api00", "meals", "enroll"]), &stype).unwrap();
    let sizes = [15, 14, 12, 11, 9, 8, 7, 6, 5, 3, 2, 1];
    let deviances = [
        153.393455465,
        157.966646901,
        167.969439202,
        174.737934693,
        190.704946842,
        198.872182473,
        208.601933437,
        219.980342895,
        232.540690655,
        272.359778863,
        302.884458242,
        415.888308336,
    ];
    assert_sequence(&three, Some(36.0), &sizes.into_iter().zip(deviances).collect::<Vec<_>>());
    let two = Dataset::new(api.predictors(&["api00", "meals", "stype"]), &awards).unwrap();
    assert_sequence(
        &two,
        Some(46.0),
        &[
            (10, 194.591711663),
            (9, 197.427796664),
            (8, 201.835252076),
            (7, 206.29506205),
            (3, 237.58843702),
        ],
    );
}

#[test]
fn levels_are_divided_as_in_r() {
    let api = Fixture::read("apistrat");
    let x = Predictors::new().categories(
        "band",
        &groups(api.numbers("meals").iter().map(|meals| (meals / 15.0) as u32)),
    );
    let (stype, score) = (api.groups("stype"), api.numbers("api00"));
    assert_sequence(
        &Dataset::new(x.clone(), &stype).unwrap(),
        Some(100.0),
        &[(3, 389.802490277), (2, 395.87122314)],
    );
    assert_sequence(
        &Dataset::new(x, &score).unwrap(),
        None,
        &[(5, 1200330.33445), (4, 1253453.60792)],
    );
}

#[test]
fn missing_values_go_where_they_fit() {
    let x: Vec<f64> = (0..30).map(|i| if i < 20 { f64::from(i) } else { f64::NAN }).collect();
    for (y, left) in [
        ([0.0, 1.0, 0.0], "x <= 9.5 or missing"),
        ([0.0, 1.0, 1.0], "x <= 9.5"),
        ([0.0, 0.0, 1.0], "x is not missing"),
    ] {
        let y: Vec<f64> = (0..30).map(|i| y[i / 10]).collect();
        let tree = DecisionTree::new().fit(&simple(&x, &y)).unwrap();
        assert_eq!(tree.nodes()[1].condition.as_ref().unwrap().to_string(), left);
        assert_eq!((tree.leaves(), tree.model().predict(&single(&x)).unwrap().values()), (2, y));
    }
}

#[test]
fn whole_weights_act_as_repeated_rows() {
    let mut rng = rng(1);
    let (x, y) = (uniform(60, &mut rng), uniform(60, &mut rng));
    let weights: Vec<f64> = (0..60).map(|_| rng.random_range(0..4).into()).collect();
    let rows: Vec<u32> =
        (0..60).flat_map(|row| vec![row; weights[row as usize] as usize]).collect();
    let settings = DecisionTree::new().min_leaf(1).min_split(2).max_depth(3);
    let predict =
        |data: &Dataset| settings.fit(data).unwrap().model().predict(&single(&x)).unwrap().values();
    let weighted = predict(&Dataset::builder(single(&x), &y).weights(&weights).build().unwrap());
    for (weighted, repeated) in weighted.into_iter().zip(predict(&simple(&x, &y).select(&rows))) {
        assert_close(weighted, repeated, 1e-12);
    }
}

#[test]
fn cross_validation_prunes_noise_away() {
    let mut rng = rng(2);
    let x = uniform(400, &mut rng);
    let y: Vec<f64> = x.iter().map(|x| (3.0 * x).floor() + rng.random::<f64>()).collect();
    let settings = DecisionTree::new().min_gain(0.0).seed(1);
    assert!(settings.fit(&simple(&x, &y)).unwrap().leaves() > 50);
    let pruned =
        settings.prune(Prune::ByValidation(Scheme::k_fold(10))).fit(&simple(&x, &y)).unwrap();
    assert_eq!(pruned.leaves(), 3);
    // Uniform noise has variance 1/12, and three equal steps add 2/3.
    let error =
        |leaves| pruned.subtrees().iter().find(|subtree| subtree.leaves == leaves).unwrap().error;
    assert_close(error(3), 1.0 / 12.0, 0.2);
    assert_close(error(1), 0.75, 0.1);
}

#[test]
fn limits_that_were_not_set_do_not_cap_the_size_asked_for() {
    let mut rng = rng(4);
    let (x, y) = (uniform(400, &mut rng), uniform(400, &mut rng));
    let leaves = |settings: DecisionTree, most| {
        settings.prune(Prune::ToLeaves(most)).fit(&simple(&x, &y)).unwrap().leaves()
    };
    for most in [50, 200, 400] {
        let found = leaves(DecisionTree::new(), most);
        assert!((most * 9 / 10..=most).contains(&found), "{found} for {most}");
    }
    assert!(leaves(DecisionTree::new().min_leaf(20), 200) <= 400 / 20);
    assert!(leaves(DecisionTree::new().min_gain(0.01), 200) < 20);
}

#[test]
fn cross_validation_may_choose_more_leaves_than_the_usual_limits_give() {
    // A line cut in k equal steps leaves 1/k² of its variance, so 1% of it is gained up to k = 8.
    let x = uniform(1000, &mut rng(5));
    let settings = DecisionTree::new().prune(Prune::ByValidation(Scheme::k_fold(10))).seed(1);
    assert!(settings.fit(&simple(&x, &x)).unwrap().leaves() > 100);
    assert!(settings.min_gain(0.01).fit(&simple(&x, &x)).unwrap().leaves() <= 8);
}

#[test]
fn a_tree_thousands_of_levels_deep_needs_no_stack() {
    let run = || {
        let (x, y): (Vec<f64>, Vec<f64>) =
            (0..3000).map(|i| (f64::from(i), f64::from(i % 2))).unzip();
        let settings = DecisionTree::new().min_gain(0.0).min_leaf(1).min_split(2);
        let tree = settings.prune(Prune::ToLeaves(3000)).fit(&simple(&x, &y)).unwrap();
        assert_eq!(tree.nodes().iter().map(|node| node.depth).max(), Some(2999));
        assert_eq!(tree.model().predict(&single(&x)).unwrap().values(), y);
        assert!(tree.to_string().len() < 200 * 6000);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn thresholds_separate_neighbouring_and_extreme_values() {
    for [low, high] in [
        [1.0, 1.0_f64.next_up()],
        [1e308, f64::MAX],
        [f64::NEG_INFINITY, f64::INFINITY],
        [0.0, 5e-324],
    ] {
        let (x, y) = ([[low; 5], [high; 5]].concat(), [[0.0; 5], [1.0; 5]].concat());
        assert_eq!(
            DecisionTree::new()
                .fit(&simple(&x, &y))
                .unwrap()
                .model()
                .predict(&single(&x))
                .unwrap()
                .values(),
            y
        );
    }
}

#[test]
fn a_column_of_names_does_not_take_over() {
    let mut rng = rng(3);
    let x = uniform(300, &mut rng);
    let y: Vec<f64> = x.iter().map(|x| x + rng.random::<f64>()).collect();
    let (classes, x) =
        (groups(y.iter().map(|&y| y > 1.0)), single(&x).categories("name", &groups(0..300)));
    for data in [Dataset::new(x.clone(), &y), Dataset::new(x, &classes)] {
        let tree = DecisionTree::new().fit(&data.unwrap()).unwrap();
        assert!(tree.leaves() > 1);
        assert!(
            tree.nodes()
                .iter()
                .flat_map(|node| &node.condition)
                .all(|condition| condition.predictor() == "x")
        );
    }
}
