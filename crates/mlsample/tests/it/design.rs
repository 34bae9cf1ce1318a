//! Bags that follow strata, clusters and weights.

use mlsample::{Dataset, RandomForest};
use rand::RngExt;

use crate::common::*;

#[test]
fn whole_clusters_leave_the_bag() {
    // The predictor names the cluster, and the response is the cluster's own noise.
    let mut rng = rng(1);
    let clusters: Vec<(f64, f64)> = (0..100).map(|_| rng.random()).collect();
    let (x, y): (Vec<f64>, Vec<f64>) = (0..1000).map(|row| clusters[row / 10]).unzip();
    let forest = RandomForest::new().trees(50).seed(1);
    assert!(oob(&forest.assess(&simple(&x, &y)).unwrap()) < 0.001);
    let data = Dataset::builder(single(&x), &y)
        .clusters(&groups((0..1000).map(|row| row / 10)))
        .build()
        .unwrap();
    assert!(oob(&forest.assess(&data).unwrap()) > 1.0 / 12.0);
}

#[test]
fn every_bag_has_each_stratum_in_full() {
    let (x, y): (Vec<f64>, Vec<f64>) = (0..50).map(|row| (0.0, f64::from(row < 5))).unzip();
    let data = Dataset::builder(single(&x), &y)
        .strata(&groups(y.iter().map(|&y| y > 0.0)))
        .build()
        .unwrap();
    for seed in 0..10 {
        let (model, _) = RandomForest::new().trees(1).seed(seed).fit(&data).unwrap();
        assert_close(model.predict(&single(&[0.0])).unwrap().values()[0], 0.1, 1e-12);
    }
}

#[test]
fn weights_restore_the_population() {
    // Cases are half of the sample but a tenth of the population, and x says nothing.
    let (x, y) = (uniform(1000, &mut rng(2)), groups((0..1000).map(|row| row % 2)));
    let fit = |scale: f64| {
        let weights: Vec<f64> =
            y.codes().iter().map(|&case| scale * [9.0, 1.0][case as usize]).collect();
        let data = Dataset::builder(single(&x), &y).weights(&weights).build().unwrap();
        RandomForest::new().trees(100).min_leaf(50).seed(1).fit(&data).unwrap()
    };
    let (model, weighted) = fit(1.0);
    let chances = model.predict(&single(&x)).unwrap().probabilities(1).unwrap();
    assert_close(stat_math::vector::mean(&chances), 0.1, 0.1);
    assert_close(oob(&weighted), 0.1, 1e-9);
    assert_eq!(weighted.out_of_bag().never_out(), 0);
    assert_close(weighted.out_of_bag().confusion().unwrap().rows().next().unwrap()[0], 900.0, 1e-9);
    assert_eq!(fit(1024.0).0, model);
}

#[test]
fn weightless_rows_teach_nothing_and_equal_weights_change_nothing() {
    let x = uniform(100, &mut rng(3));
    let y: Vec<f64> = (0..100).map(|row| if row < 2 { 1.0 } else { 1e6 }).collect();
    let weighted = |weights: Vec<f64>| {
        let data = Dataset::builder(single(&x), &y).weights(&weights).build().unwrap();
        RandomForest::new().trees(30).seed(1).fit(&data).unwrap().0
    };
    let model = weighted(y.iter().map(|&y| f64::from(y == 1.0)).collect());
    assert_eq!(model.predict(&single(&x)).unwrap().values(), [1.0; 100]);
    assert_eq!(
        weighted(vec![7.3; 100]),
        RandomForest::new().trees(30).seed(1).fit(&simple(&x, &y)).unwrap().0
    );
}
