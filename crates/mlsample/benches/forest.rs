//! Growing and applying trees on Friedman's first test function, with noise columns.
#![allow(missing_docs, reason = "criterion's macros make undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use mlsample::{Dataset, DecisionTree, Groups, Predictors, RandomForest};
use rand::RngExt;

const ROWS: usize = 20_000;

fn trees(criterion: &mut Criterion) {
    let mut rng = stat_math::random::fast_stream(1.into(), 0);
    let x: Vec<Vec<f64>> = (0..20).map(|_| (0..ROWS).map(|_| rng.random()).collect()).collect();
    let signal = |i: usize| {
        let wave = (std::f64::consts::PI * x[0][i] * x[1][i]).sin();
        10.0 * wave + 20.0 * (x[2][i] - 0.5).powi(2) + 10.0 * x[3][i] + 5.0 * x[4][i]
    };
    let y: Vec<f64> = (0..ROWS).map(|i| signal(i) + rng.random::<f64>()).collect();
    let tens = Groups::of(&y.iter().map(|y| (y / 3.0) as u32).collect::<Vec<_>>());
    let x = x
        .iter()
        .enumerate()
        .fold(Predictors::new(), |all, (j, column)| all.numbers(format!("x{j}"), column));
    let (numbers, classes) =
        (Dataset::new(x.clone(), &y).unwrap(), Dataset::new(x.clone(), &tens).unwrap());

    let forest = RandomForest::new().trees(20).seed(1);
    let (model, _) = forest.fit(&numbers).unwrap();
    // The signal has a variance of 24, and the commonest of the ten classes a quarter of the rows.
    let check = |data: &Dataset, most: f64| {
        let error = forest.assess(data).unwrap().out_of_bag().error().unwrap().value();
        assert!(error < most, "{error}");
    };
    criterion.bench_function("forest of numbers", |b| b.iter(|| check(&numbers, 5.0)));
    criterion.bench_function("forest of ten classes", |b| b.iter(|| check(&classes, 0.6)));
    let predicted = model.predict(&x).unwrap().values();
    assert!(predicted.iter().zip(&y).map(|(a, b)| (a - b).powi(2)).sum::<f64>() < ROWS as f64);
    criterion.bench_function("prediction", |b| b.iter(|| model.predict(&x).unwrap()));
    criterion.bench_function("single tree", |b| {
        b.iter(|| assert!(DecisionTree::new().fit(&classes).unwrap().leaves() >= 4));
    });
}

criterion_group!(benches, trees);
criterion_main!(benches);
