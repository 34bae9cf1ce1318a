//! Measures of probabilities, ranges and partial dependence. Values called scikit-learn's are from 1.9.1.

use mlsample::regress::{self, Family};
use mlsample::{
    ClassWeights, CrossValidation, Dataset, Error, Generalised, Groups, Intervals, LeastSquares,
    Level, Measure, Predictions, Predictors, Progress, RandomForest, Residuals, Scheme,
};

use crate::common::{Fixture, assert_close, groups, rng, simple, single, uniform};

const OF_PROBABILITIES: [Measure; 3] = [Measure::Auc, Measure::LogLoss, Measure::Brier];

fn assess(measure: Measure, data: &Dataset, predictions: &Predictions) -> mlsample::Estimate {
    measure.assess(data, predictions, Intervals::default(), Level::default()).unwrap()
}

#[test]
fn measures_of_probabilities_are_those_of_scikit_learn() {
    let y = Groups::of(&[0, 0, 1, 0, 1, 1, 0, 1, 1, 0]);
    let second = [0.1, 0.4, 0.35, 0.4, 0.8, 0.4, 0.7, 0.9, 0.6, 0.2];
    let predictions = Predictions::of_probabilities(&[&second.map(|p| 1.0 - p), &second]).unwrap();
    let builder = Dataset::builder(Predictors::new(), &y);
    let weights = [1.0, 2.0, 1.0, 3.0, 1.0, 2.0, 1.0, 1.0, 4.0, 2.0];
    let (plain, weighted) =
        (builder.clone().build().unwrap(), builder.weights(&weights).build().unwrap());
    for (data, expected) in [
        (&plain, [0.76, 0.535_957_066_594_081_3, 0.18525]),
        (&weighted, [0.790_123_456_790_123_5, 0.531_331_038_429_173_4, 0.178_472_222_222_222_25]),
    ] {
        for (measure, expected) in OF_PROBABILITIES.into_iter().zip(expected) {
            assert_close(assess(measure, data, &predictions).value(), expected, 1e-13);
        }
    }
    // DeLong's error, with n/(n − 1) for the ten rows in place of 5/4 for each class.
    let delong = 0.161_864_140_562_386_46 * (10.0 / 9.0 / 1.25_f64).sqrt();
    assert_close(assess(Measure::Auc, &plain, &predictions).std_error().unwrap(), delong, 1e-12);
    let corners: Vec<[f64; 2]> =
        predictions.roc(&plain, 1).iter().map(|at| at.map(|x| x * 5.0)).collect();
    let expected = [[0, 0], [0, 1], [0, 2], [1, 2], [1, 3], [3, 4], [3, 5], [4, 5], [5, 5]];
    assert_eq!(corners, expected.map(|at| at.map(f64::from)));
    // The rows up to 0.4 have two of the class in six, and the others three in four.
    let bins = predictions.calibration(&plain, 1, 2);
    assert_eq!([bins[0].observed, bins[1].observed], [2.0 / 6.0, 0.75]);
    assert_close(bins[1].predicted, 0.75, 1e-14);

    let y = Groups::of(&[0, 1, 2, 0, 1, 2, 1]);
    let predictions = Predictions::of_probabilities(&[
        &[0.6, 0.3, 0.2, 0.2, 0.1, 0.3, 0.5],
        &[0.3, 0.3, 0.2, 0.5, 0.8, 0.4, 0.25],
        &[0.1, 0.4, 0.6, 0.3, 0.1, 0.3, 0.25],
    ]);
    let (data, predictions) = (Dataset::new(Predictors::new(), &y).unwrap(), predictions.unwrap());
    let expected = [0.680_555_555_555_555_5, 0.949_781_811_578_865, 0.556_428_571_428_571_5];
    for (measure, expected) in OF_PROBABILITIES.into_iter().zip(expected) {
        assert_close(assess(measure, &data, &predictions).value(), expected, 1e-13);
    }
}

#[test]
fn a_weighted_logit_and_its_gap_to_least_squares_are_those_of_scikit_learn() {
    let schools = Fixture::read("apistrat");
    let y: Vec<f64> =
        schools.groups("awards").codes().iter().map(|&code| f64::from(code)).collect();
    let data =
        Dataset::builder(Predictors::new(), &y).weights(&schools.numbers("pw")).build().unwrap();
    let x = regress::Predictors::new(200)
        .numeric("a", schools.numbers("api00"))
        .numeric("b", schools.numbers("api99"));
    let folds = groups(schools.numbers("snum").iter().map(|&number| number as u32 % 4));
    let validation = CrossValidation::new(Scheme::Given(folds)).with_training_error();
    let measures = [Measure::Brier, Measure::Auc];
    let logit =
        validation.tune_by(&data, &[Generalised::new(&x, Family::Binomial)], &measures).unwrap();
    let linear = validation.tune_by(&data, &[LeastSquares::new(&x)], &measures).unwrap();
    let [brier, auc, linear] = [&logit[0], &logit[1], &linear[0]].map(|own| &own.candidates()[0]);
    assert_close(brier.value(), 0.124_529_577_093_472_79, 1e-8);
    assert_close(brier.training_value().unwrap(), 0.117_392_733_912_632_32, 1e-8);
    assert_close(auc.value(), 0.891_361_156_269_167_3, 1e-8);
    let gap = linear.difference(brier, &data, Level::default()).unwrap();
    assert_close(gap.value(), 0.141_538_257_555_236_22 - 0.124_529_577_093_472_79, 1e-7);
    assert_close(gap.std_error().unwrap(), 0.009_934_979_790_453_86, 1e-7);
}

#[test]
fn a_fold_of_one_class_has_no_auc_and_a_separated_one_still_predicts() {
    let (x, y) = (Vec::from_iter((0..8).map(f64::from)), Groups::of(&[0, 0, 0, 1, 0, 1, 1, 1]));
    let (data, matrix) =
        (Dataset::new(single(&x), &y).unwrap(), regress::Predictors::new(8).numeric("x", &x[..]));
    let logit = Generalised::new(&matrix, Family::Binomial);
    let run =
        |scheme| CrossValidation::new(scheme).measure(Measure::Auc).seed(1).run(&data, &logit);
    let each = run(Scheme::LeaveOneOut).unwrap();
    assert!(each.folds().iter().all(|fold| fold.error.is_none()) && each.value() > 0.5);
    // Without row 3 or row 4, a threshold parts the classes.
    assert_eq!(logit.separated_fits(), 2);
    assert!(matches!(run(Scheme::Holdout(0.125)), Err(Error::OneClassTested)));
}

#[test]
fn repeated_holdouts_test_other_rows_and_begin_with_the_single_one() {
    let x = uniform(100, &mut rng(1));
    let (data, matrix) = (simple(&x, &x), regress::Predictors::new(100));
    let run = |scheme| {
        CrossValidation::new(scheme).seed(1).run(&data, &LeastSquares::new(&matrix)).unwrap()
    };
    let (once, often) =
        (run(Scheme::Holdout(0.2)), run(Scheme::Holdouts { share: 0.2, repeats: 60 }));
    assert_eq!((often.folds().len(), often.folds()[0]), (60, once.folds()[0]));
    assert!(often.predictions().iter().all(|value| value.is_finite()));
    // A mean of 80 rows misses another by about the variance times 1 + 1/80.
    assert_close(often.value(), stat_math::vector::variance(&x) * 1.0125, 0.01);
}

#[test]
fn balanced_classes_move_the_fit_and_not_the_measure() {
    let y = groups((0..200).map(|row| row % 10 == 0));
    let data = Dataset::new(Predictors::new(), &y).unwrap();
    let matrix = regress::Predictors::new(200);
    let validation = CrossValidation::new(Scheme::Given(groups((0..200).map(|row| row / 100))))
        .measure(Measure::Brier);
    let brier = |data: &Dataset| {
        validation.run(data, &Generalised::new(&matrix, Family::Binomial)).unwrap().value()
    };
    assert_close(brier(&data), 0.09, 1e-9);
    assert_close(
        brier(&data.clone().with_class_weights(&ClassWeights::Balanced).unwrap()),
        0.25,
        1e-9,
    );
    // Odds of 3 to 9 give a probability of a quarter.
    let tripled =
        data.with_class_weights(&ClassWeights::Named(vec![("true".into(), 3.0)])).unwrap();
    assert_close(brier(&tripled), 0.1 * 0.5625 + 0.9 * 0.0625, 1e-9);
}

#[test]
fn partial_dependence_is_the_mean_of_predicting_every_row_at_every_point() {
    let schools = Fixture::read("apistrat");
    let (mut meals, stype, weights) =
        (schools.numbers("meals"), schools.groups("stype"), schools.numbers("pw"));
    meals[5] = f64::NAN;
    let with = |ell: Vec<f64>, rows: &[u32]| {
        let others = Predictors::new().numbers("meals", meals.clone()).categories("stype", &stype);
        others.select(rows).numbers("ell", ell)
    };
    let all = Vec::from_iter(0..200);
    let (x, score) = (with(schools.numbers("ell"), &all), schools.numbers("api00"));
    let thirds = groups(score.iter().map(|&score| (score / 150.0) as u32));
    let points = Vec::from_iter((0..70).map(f64::from));
    for data in
        [Dataset::new(x.clone(), &score).unwrap(), Dataset::new(x.clone(), &thirds).unwrap()]
    {
        let (model, _) = RandomForest::new().trees(10).seed(1).fit(&data).unwrap();
        let read = |own: Predictions| own.probabilities(1).unwrap_or_else(|| own.values());
        let grid = with(points.clone(), &[0; 70]);
        let means = read(
            model.partial_dependence(&x, Some(&weights), &grid, &[2], Progress::NONE).unwrap(),
        );
        for (&point, mean) in points.iter().zip(means) {
            let each = read(model.predict(&with(vec![point; 200], &all)).unwrap());
            assert_close(
                mean,
                stat_math::vector::dot(&each, &weights) / weights.iter().sum::<f64>(),
                1e-12,
            );
        }
    }
}

#[test]
fn a_forests_range_covers_new_observations() {
    let sample = |rows: usize, seed: u64| {
        let rng = &mut rng(seed);
        let (x, noise) = (uniform(rows, rng), uniform(rows, rng));
        let y: Vec<f64> =
            x.iter().zip(noise).map(|(x, noise)| (6.0 * x).sin() - noise.ln()).collect();
        (x, y)
    };
    let ((new_x, new_y), level) = (sample(2_000, 0), Level::new(0.9).unwrap());
    let covered = |seed: u64| {
        let (x, y) = sample(300, seed);
        let (model, fit) = RandomForest::new().trees(100).seed(seed).fit(&simple(&x, &y)).unwrap();
        let residuals = Residuals::new(&simple(&x, &y), fit.out_of_bag().predictions()).unwrap();
        assert_eq!(residuals.range(Level::new(0.999).unwrap()), None);
        let (range, predicted) =
            (residuals.range(level).unwrap(), model.predict(&single(&new_x)).unwrap());
        new_y.iter().zip(predicted.values()).filter(|&(y, own)| range.contains(y - own)).count()
    };
    assert_close((1..=20).map(covered).sum::<usize>() as f64 / 40_000.0, 0.9, 0.015);
}
