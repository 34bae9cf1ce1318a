use mlsample::{
    CrossValidation, Dataset, DecisionTree, Error, Groups, LeastSquares, Level, Measure,
    Predictors, RandomForest, Ridge, Scheme, Splitter, regress,
};
use rand::RngExt;

use crate::common::*;

#[test]
fn folds_cover_the_rows_share_strata_evenly_and_keep_clusters_whole() {
    for seed in 0..50 {
        let mut rng = rng(seed);
        let (rows, count) = (rng.random_range(60..200), rng.random_range(2..8));
        let strata = groups((0..rows).map(|_| rng.random_range(0..4)));
        let clusters = groups((0..rows).map(|_| rng.random_range(0..25)));
        let splitter = Splitter::new(rows, Scheme::KFold { folds: count, repeats: 2 })
            .strata(&strata)
            .seed(seed);
        let (by_row, by_cluster) =
            (splitter.clone().split().unwrap(), splitter.clusters(&clusters).split().unwrap());
        assert_ne!(by_row.test(0), by_row.test(count));
        for folds in [&by_row, &by_cluster] {
            let mut tested: Vec<u32> =
                (count..2 * count).flat_map(|fold| folds.test(fold).to_vec()).collect();
            tested.sort_unstable();
            assert!(tested.into_iter().eq(0..rows as u32));
        }
        for fold in 0..2 * count {
            for (stratum, size) in strata.sizes().into_iter().enumerate() {
                let inside = by_row
                    .test(fold)
                    .iter()
                    .filter(|&&row| strata.codes()[row as usize] == stratum as u32)
                    .count();
                assert!((size / count..=size.div_ceil(count)).contains(&inside));
            }
            let sides = [by_cluster.test(fold), &by_cluster.train(fold)]
                .map(|rows| clusters.select(rows).count());
            assert_eq!(sides[0] + sides[1], clusters.count());
        }
    }
}

#[test]
fn a_holdout_gives_every_row_the_same_chance_even_in_tiny_strata() {
    let (strata, mut times) = (Groups::of(&[0, 1, 1, 2, 2, 2, 3, 3, 3, 3]), [0.0; 10]);
    for seed in 0..2000 {
        let split =
            Splitter::new(10, Scheme::Holdout(0.3)).strata(&strata).seed(seed).split().unwrap();
        assert_eq!((split.count(), split.test(0).len()), (1, 3));
        split.test(0).iter().for_each(|&row| times[row as usize] += 1.0);
    }
    times.into_iter().for_each(|times| assert_close(times, 600.0, 0.12));
}

#[test]
fn impossible_folds_are_refused() {
    let split = |scheme| {
        Splitter::new(6, scheme).clusters(&Groups::of(&[1, 1, 2, 2, 3, 3])).split().unwrap_err()
    };
    assert!(matches!(
        split(Scheme::k_fold(4)),
        Error::TooManyFolds { folds: 4, units: "clusters", found: 3 }
    ));
    assert_eq!(split(Scheme::Given(Groups::of(&[1, 1, 1, 2, 2, 2]))).row(), Some(3));
    for scheme in [
        Scheme::k_fold(1),
        Scheme::Holdout(0.01),
        Scheme::Holdout(20.0),
        Scheme::Holdout(f64::NAN),
        Scheme::Given(Groups::single(6)),
    ] {
        assert!(matches!(split(scheme), Error::Setting { .. }));
    }
}

/// R: `svymean` of the squared held-out errors of a weighted `lm`.
#[test]
fn weighted_and_clustered_errors_are_rs() {
    let leave_one_out = CrossValidation::new(Scheme::LeaveOneOut);
    let api = Fixture::read("apistrat");
    let (y, stype) = (api.numbers("api00"), api.groups("stype"));
    let x = regress::Predictors::new(y.len())
        .numeric("meals", api.numbers("meals"))
        .factor("stype", &stype);
    let data = Dataset::builder(Predictors::new(), &y).weights(&api.numbers("pw")).build().unwrap();
    let result = leave_one_out.run(&data, &LeastSquares::new(&x)).unwrap();
    assert_close(result.value(), 3498.30165, 1e-8);
    assert_close(result.std_error().unwrap(), 412.117046064, 1e-9);

    let api = Fixture::read("apiclus2");
    let y = api.numbers("api00");
    let x = regress::Predictors::new(y.len()).numeric("meals", api.numbers("meals"));
    let data = Dataset::builder(Predictors::new(), &y)
        .weights(&api.numbers("pw"))
        .clusters(&api.groups("dnum"));
    let result = leave_one_out.run(&data.build().unwrap(), &LeastSquares::new(&x)).unwrap();
    assert_close(result.value(), 11592.8661642, 1e-9);
    assert_close(result.std_error().unwrap(), 1907.47662025, 1e-9);
}

#[test]
fn the_closed_form_equals_refitting_even_for_a_level_of_one_row() {
    let cars = Fixture::read("mtcars");
    let (y, carburettors) = (cars.numbers("mpg"), cars.groups("carb"));
    let x = regress::Predictors::new(32)
        .numeric("wt", cars.numbers("wt"))
        .factor("carb", &carburettors);
    let data = Dataset::new(Predictors::new(), &y).unwrap();
    let run = |scheme| CrossValidation::new(scheme).run(&data, &LeastSquares::new(&x)).unwrap();
    let (closed, refitted) =
        (run(Scheme::LeaveOneOut), run(Scheme::KFold { folds: 32, repeats: 3 }));
    assert_close(closed.value(), refitted.value(), 1e-10);
    // Repeats are no new data.
    assert_close(closed.std_error().unwrap(), refitted.std_error().unwrap(), 1e-10);
}

/// R: `solve(Z'Z + λI, Z'y)` on each training set's own standardised columns.
#[test]
fn ridge_is_tuned_on_each_folds_own_scale() {
    let cars = Fixture::read("mtcars");
    let y = cars.numbers("mpg");
    let x = regress::Predictors::new(32)
        .numeric("wt", cars.numbers("wt"))
        .numeric("hp", cars.numbers("hp"));
    let (data, candidates) = (
        Dataset::new(Predictors::new(), &y).unwrap(),
        [10.0, 1.0].map(|penalty| Ridge::new(&x, penalty)),
    );
    let tuning = CrossValidation::new(Scheme::Given(groups((0..32).map(|row| row % 4))))
        .tune(&data, &candidates)
        .unwrap();
    assert_eq!(tuning.best(), 1);
    assert_close(tuning.candidates()[0].value(), 9.04478778379, 1e-9);
    assert_close(tuning.candidates()[1].value(), 8.30256812938, 1e-9);
    let unshrunk =
        CrossValidation::new(Scheme::LeaveOneOut).run(&data, &Ridge::new(&x, 0.0)).unwrap();
    assert_close(unshrunk.value(), 7.70332059487, 1e-9);
}

#[test]
fn a_forest_cannot_predict_noise_and_survives_a_fold_without_a_class() {
    let x = uniform(300, &mut rng(1));
    let y = groups((0..300).map(|row| if row == 0 { 2 } else { row % 2 }));
    let validation = CrossValidation::new(Scheme::k_fold(5)).seed(1);
    let result = validation
        .run(&Dataset::new(single(&x), &y).unwrap(), &RandomForest::new().trees(20))
        .unwrap();
    assert!(result.interval().unwrap().contains(0.5), "{result}");
}

#[test]
fn an_error_rate_of_zero_has_an_interval() {
    let x: Vec<f64> = (0..40).map(|row| f64::from(row / 20)).collect();
    let classes = groups((0..40).map(|row| row / 20));
    let data = Dataset::new(single(&x), &classes).unwrap();
    let tree = DecisionTree::new();
    let validation = CrossValidation::new(Scheme::k_fold(4)).seed(1).run(&data, &tree).unwrap();
    let forest = RandomForest::new().trees(50).seed(1).assess(&data).unwrap();
    assert_eq!((validation.cases(), forest.out_of_bag().cases()), (Some(0), Some(0)));
    for error in [validation.estimate(), forest.out_of_bag().error().unwrap()] {
        // Forty rows without an error have the chance (1 − p)⁴⁰.
        assert_eq!((error.value(), error.interval().unwrap().lower()), (0.0, 0.0));
        assert_close(error.interval().unwrap().upper(), 1.0 - 0.025_f64.powf(1.0 / 40.0), 1e-9);
    }
}

#[test]
fn a_rare_error_in_uneven_clusters_is_covered() {
    let clusters = groups((0..300_u32).map(u32::isqrt));
    let classes = groups((0..300).map(|row| row % 2));
    let weights: Vec<f64> = (0..300).map(|row| f64::from(1 + row % 5)).collect();
    let data = Dataset::builder(Predictors::new(), &classes).clusters(&clusters);
    let data = data.weights(&weights).build().unwrap();
    let covers = |&seed: &u64| {
        // A cluster's rate is uniform from 0 to 4%.
        let rng = &mut rng(seed);
        let (rates, draws) = (uniform(clusters.count(), rng), uniform(300, rng));
        let is_wrong = |row: usize| draws[row] < 0.04 * rates[clusters.codes()[row] as usize];
        let predicted: Vec<f64> =
            (0..300).map(|row| f64::from((row % 2 == 1) != is_wrong(row))).collect();
        let error = Measure::ErrorRate.estimate(&data, &predicted, Level::default()).unwrap();
        error.interval().unwrap().contains(0.02)
    };
    let covered = (0..2000).filter(covers).count();
    assert!((1880..1995).contains(&covered), "{covered} of 2,000");
}

#[test]
fn leaving_out_many_clusters_equals_fitting_each_fold() {
    let (mut rng, rows) = (rng(3), 1_500);
    let clusters = groups((0..rows).map(|_| rng.random_range(0..300)));
    let dose: Vec<f64> = (0..rows).map(|_| rng.random()).collect();
    let weights: Vec<f64> = (0..rows).map(|_| rng.random_range(1.0..3.0)).collect();
    let y: Vec<f64> = dose.iter().map(|&dose| f64::from(rng.random::<f64>() < dose)).collect();
    let x = regress::Predictors::new(rows).numbers("dose", &dose);
    // One cluster has a coefficient of its own, which it must not keep.
    let own: Vec<f64> = clusters.codes().iter().map(|&code| f64::from(code == 0)).collect();
    let with_own = x.clone().numbers("own", own);
    let data = Dataset::builder(Predictors::new(), &y).weights(&weights).clusters(&clusters);
    let data = data.build().unwrap();
    let [quick, slow] = [Scheme::LeaveOneOut, Scheme::Given(clusters.clone())].map(|scheme| {
        let validation = CrossValidation::new(scheme);
        let logit = mlsample::Generalised::new(&x, regress::Family::Binomial);
        [validation.run(&data, &LeastSquares::new(&with_own)), validation.run(&data, &logit)]
            .map(|own| own.unwrap().predictions())
    });
    for (quick, slow) in quick.concat().iter().zip(slow.concat()) {
        assert!((quick - slow).abs() < 1e-7, "{quick} {slow}");
    }
}

#[test]
fn a_fit_for_each_of_very_many_rows_is_refused() {
    let y: Vec<f64> = (0..300_000).map(f64::from).collect();
    let data = Dataset::new(Predictors::new().numbers("x", &y), &y).unwrap();
    let error = CrossValidation::new(Scheme::LeaveOneOut).run(&data, &DecisionTree::new());
    assert!(matches!(error, Err(Error::TooManyFits { fits: 300_000, .. })));
}
