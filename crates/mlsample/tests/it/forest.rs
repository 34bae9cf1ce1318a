use mlsample::{Dataset, Features, Importance, Mtry, Predictors, RandomForest, Score};
use rand::RngExt;

use crate::common::*;

fn forest(trees: usize) -> RandomForest {
    RandomForest::new().trees(trees).seed(1)
}

/// R's values are of 3,000 trees; the tolerances allow for the randomness of both forests.
#[test]
fn errors_and_importance_are_rangers() {
    let api = Fixture::read("apistrat");
    let (score, stype, awards) = (api.numbers("api00"), api.groups("stype"), api.groups("awards"));
    let data =
        Dataset::new(api.predictors(&["meals", "ell", "mobility", "stype"]), &score).unwrap();
    assert_close(oob(&forest(1000).mtry(2).assess(&data).unwrap()), 3998.0, 0.03);
    let data = Dataset::new(api.predictors(&["api00", "meals", "enroll"]), &stype).unwrap();
    assert_close(oob(&forest(1000).assess(&data).unwrap()), 0.265, 0.08);

    let numbers = Dataset::new(api.predictors(&["meals", "ell", "mobility"]), &score).unwrap();
    let classes = Dataset::new(api.predictors(&["api00", "meals", "ell"]), &awards).unwrap();
    for (data, importance, expected) in [
        (&numbers, Importance::Impurity, [1260557.7, 944513.3, 421241.3]),
        (&numbers, Importance::Permutation, [10420.1, 4888.2, 475.5]),
        (&classes, Importance::Impurity, [37.41, 30.32, 26.40]),
    ] {
        let fit = forest(1000).importance(importance).assess(data).unwrap();
        for (found, own) in fit.importance().iter().zip(expected) {
            assert!((found - own).abs() < 0.04 * expected[0], "{importance:?}: {found} for {own}");
        }
    }
}

/// Numbers with many, few and missing values, a near copy, and categories of 2, 9 and 300 levels.
fn awkward(rows: usize, seed: u64) -> (Predictors<'static>, Vec<f64>) {
    let mut rng = rng(seed);
    let fine = uniform(rows, &mut rng);
    let mut x = Predictors::new().numbers("fine", fine.clone());
    x = x.numbers("few", fine.iter().map(|_| rng.random_range(0..5).into()).collect::<Vec<f64>>());
    for (name, share) in [("holes", 0.1), ("mostly holes", 0.8)] {
        let value = |&fine: &f64| {
            if rng.random_bool(share) { f64::NAN } else { fine + 0.01 * rng.random::<f64>() }
        };
        x = x.numbers(name, fine.iter().map(value).collect::<Vec<_>>());
    }
    for levels in [2, 9, 300] {
        let codes: Vec<_> =
            (0..rows).map(|_| rng.random_bool(0.9).then(|| rng.random_range(0..levels))).collect();
        x = x.codes(format!("of {levels}"), codes, (0..levels).map(|level| level.to_string()));
    }
    let columns = x.columns();
    let y = (0..rows)
        .map(|row| {
            fine[row]
                + f64::from(columns[2][row].is_nan())
                + f64::from(columns[5][row] % 2.0 == 0.0)
                + rng.random::<f64>()
        })
        .collect();
    (x, y)
}

/// With a stratum per row, a bag holds each row once, so a full tree must return every response.
/// That fails if any threshold or list of levels disagrees with how the rows were divided.
#[test]
fn a_full_tree_gives_back_its_training_rows() {
    for (rows, seed) in [(40, 1), (300, 2), (3000, 3), (9000, 4)] {
        let (x, y) = awkward(rows, seed);
        let each = groups(0..rows);
        let (two, five) =
            (groups(y.iter().map(|&y| y > 1.5)), groups(y.iter().map(|y| (1.3 * y) as u32)));
        for data in [
            Dataset::builder(x.clone(), &y),
            Dataset::builder(x.clone(), &two),
            Dataset::builder(x.clone(), &five),
        ] {
            let data = data.strata(&each).build().unwrap();
            let (model, fit) = forest(1).mtry(Mtry::All).min_split(2).fit(&data).unwrap();
            assert_eq!(model.predict(&x).unwrap().values(), data.response());
            assert_eq!((fit.out_of_bag().never_out(), fit.out_of_bag().error()), (rows, None));
        }
    }
}

/// The vector kernels against a direct search for the least sum of squares or Gini's impurity.
#[test]
fn the_first_split_is_the_best_one() {
    let impurity = |y: &[f64], classes: usize| {
        let squares = |value: &dyn Fn(f64) -> f64| {
            let mean = y.iter().map(|&y| value(y)).sum::<f64>() / y.len() as f64;
            y.iter().map(|&y| (value(y) - mean).powi(2)).sum::<f64>()
        };
        if classes == 0 {
            squares(&|y| y)
        } else {
            (0..classes).map(|class| squares(&|y| f64::from(y == class as f64))).sum()
        }
    };
    for seed in 0..40 {
        let mut rng = rng(seed);
        let (rows, classes) = ([9, 30, 90, 200][seed as usize % 4], [0, 2, 4][seed as usize % 3]);
        let mut value =
            |_| if rng.random_bool(0.1) { f64::NAN } else { rng.random_range(0..40).into() };
        let columns: Vec<Vec<f64>> =
            (0..=seed % 11).map(|_| (0..rows).map(&mut value).collect()).collect();
        let x = columns
            .iter()
            .enumerate()
            .fold(Predictors::new(), |x, (j, column)| x.numbers(j.to_string(), column));
        let (numbers, labels) =
            (uniform(rows, &mut rng), groups((0..rows).map(|row| row % classes.max(1))));
        let data =
            if classes == 0 { Dataset::builder(x, &numbers) } else { Dataset::builder(x, &labels) };
        let data = data.strata(&groups(0..rows)).build().unwrap();

        let mut least = f64::INFINITY;
        for (column, (cut, missing_left)) in columns
            .iter()
            .flat_map(|column| (0..80).map(move |i| (column, (f64::from(i / 2), i % 2 == 0))))
        {
            let side = |left: bool| -> Vec<f64> {
                let rows = column.iter().zip(data.response());
                rows.filter(|&(&x, _)| (x <= cut || x.is_nan() && missing_left) == left)
                    .map(|(_, &y)| y)
                    .collect()
            };
            least = least.min(impurity(&side(true), classes) + impurity(&side(false), classes));
        }
        let fit = forest(1).mtry(Mtry::All).max_depth(1).assess(&data).unwrap();
        assert_close(
            fit.importance().iter().sum(),
            impurity(data.response(), classes) - least,
            1e-5,
        );
    }
}

#[test]
fn rare_tails_and_spikes_stay_sharp() {
    let x = uniform(50_000, &mut rng(1));
    let y: Vec<f64> =
        x.iter().map(|x| f64::from(*x > 0.9994 || (0.5..0.5006).contains(x))).collect();
    let (model, _) = forest(10).fit(&simple(&x, &y)).unwrap();
    let predicted =
        model.predict(&single(&[0.9992, 0.9996, 0.4998, 0.5003, 0.5008])).unwrap().values();
    assert_eq!(predicted, [0.0, 1.0, 0.0, 1.0, 0.0]);
}

#[test]
fn threads_and_units_change_nothing() {
    let (x, y) = awkward(1500, 5);
    let fit = |y: &[f64], threads| {
        let (data, pool) = (
            Dataset::new(x.clone(), y).unwrap(),
            rayon::ThreadPoolBuilder::new().num_threads(threads),
        );
        pool.build()
            .unwrap()
            .install(|| forest(20).importance(Importance::Permutation).fit(&data).unwrap())
    };
    let (one, many) = (fit(&y, 1), fit(&y, 5));
    assert_eq!(
        (&one.0, one.1.importance(), oob(&one.1)),
        (&many.0, many.1.importance(), oob(&many.1))
    );
    for factor in [2.0_f64.powi(-300), 2.0_f64.powi(300)] {
        let scaled: Vec<f64> = y.iter().map(|y| y * factor).collect();
        assert_close(oob(&fit(&scaled, 1).1) / factor / factor, oob(&one.1), 0.03);
    }
    let shifted: Vec<f64> = y.iter().map(|y| y + 1e9).collect();
    assert_close(oob(&fit(&shifted, 1).1), oob(&one.1), 0.03);
}

#[test]
fn identifiers_neither_leak_nor_crowd_out_real_predictors() {
    let mut rng = rng(6);
    let x = uniform(1000, &mut rng);
    let y: Vec<f64> = x.iter().map(|x| 4.0 * x + rng.random::<f64>()).collect();
    for levels in [300, 1000] {
        let ids = groups((0..1000).map(|row| row % levels));
        let alone = Dataset::new(Predictors::new().categories("id", &ids), &y).unwrap();
        assert!(oob(&forest(50).assess(&alone).unwrap()) > 0.95 * stat_math::vector::variance(&y));
        let both = Dataset::new(single(&x).categories("id", &ids), &y).unwrap();
        // The noise has variance 1/12, and the response 17/12.
        assert!(oob(&forest(50).mtry(2).assess(&both).unwrap()) < 0.14);
    }
}

#[test]
fn stratified_features_find_a_rare_signal_and_invent_none() {
    let mut rng = rng(7);
    let columns: Vec<Vec<f64>> = (0..600).map(|_| uniform(150, &mut rng)).collect();
    let x = columns
        .iter()
        .enumerate()
        .fold(Predictors::new(), |x, (j, column)| x.numbers(j.to_string(), column));
    let (signal, noise) =
        (groups(columns[0].iter().map(|&x| x > 0.5)), groups((0..150).map(|row| row % 2)));
    let error = |y, features| {
        oob(&forest(60)
            .mtry(4)
            .features(features)
            .assess(&Dataset::new(x.clone(), y).unwrap())
            .unwrap())
    };
    assert!(error(&signal, Features::Simple) > 0.2);
    for score in [Score::Gain, Score::ChiSquared] {
        assert!(error(&signal, Features::Stratified { score, threshold: Some(0.015) }) < 0.05);
        assert!(error(&noise, Features::Stratified { score, threshold: Some(0.005) }) > 0.38);
    }
}

#[test]
fn bad_input_is_named() {
    let (x, y) = ([1.0, 2.0, 3.0], [1.0, f64::NAN, 2.0]);
    let message = |result: Result<Dataset, mlsample::Error>| result.unwrap_err().to_string();
    assert!(message(Dataset::new(single(&x), &y[..])).contains("response at row 2 is NaN"));
    assert!(
        message(Dataset::new(single(&x), &groups(["a"; 3].iter()))).contains("only one class, `a`")
    );
    assert!(message(Dataset::new(single(&x[..2]), &x[..])).contains("values of `x`, found 2"));
    assert!(
        message(Dataset::builder(single(&x), &x[..]).weights(&[1.0, -2.0, 1.0]).build())
            .contains("row 2 is -2")
    );
    assert!(
        forest(5)
            .mtry(2)
            .fit(&simple(&x, &x))
            .unwrap_err()
            .to_string()
            .contains("mtry is 2; it must be from 1 to 1")
    );
    assert!(forest(0).fit(&simple(&x, &x)).is_err());
    // Nothing to split on is no fault: the forest predicts the mean.
    for constant in [[5.0; 3], [f64::NAN; 3]] {
        let (model, _) = forest(500).min_split(2).fit(&simple(&constant, &x)).unwrap();
        assert_close(model.predict(&single(&[0.0])).unwrap().values()[0], 2.0, 0.05);
    }
}
