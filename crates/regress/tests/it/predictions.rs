//! Successes out of trials, and the intervals of a model that has left its data behind.

use regress::{
    Covariance, Estimate, Family, Fit, Interval, Level, Predictors, Progress, Regression,
};

use crate::common::{Draws, Table, assert_close, from_r, known, std_errors};

fn predict(fit: &Fit, x: &Predictors) -> (Vec<Estimate>, Option<Vec<Option<Interval>>>) {
    let (own, level) = (fit.uncertainty().unwrap(), Level::default());
    let means = own.predict(fit.solution().equation(), x, None, level, Progress::NONE).unwrap();
    let ranges = own.ranges(fit.family(), &means, level);
    (means, ranges)
}

fn cars() -> (Table, Predictors<'static>, Predictors<'static>) {
    let cars = Table::read("mtcars.csv");
    let x = Predictors::new(32).numbers("wt", cars.numbers("wt")).numbers("hp", cars.numbers("hp"));
    (cars, x, Predictors::new(2).numbers("wt", vec![3.0, 5.0]).numbers("hp", vec![100.0, 400.0]))
}

#[test]
fn trials_keep_the_likelihood() {
    let trials = [40.0, 41.0, 39.0, 40.0, 40.0];
    let shares: Vec<f64> =
        [4.0, 11.0, 19.0, 28.0, 35.0].iter().zip(trials).map(|(k, n)| k / n).collect();
    let x = Predictors::new(5).numbers("dose", vec![1.0, 2.0, 3.0, 4.0, 5.0]);
    let fit = Regression::new(&x, &shares).trials(&trials).fit().unwrap();
    let figures = vec![fit.deviance(), fit.null_deviance(), fit.aic().unwrap()];
    let found = [known(fit.solution().values()), std_errors(fit.coefficients()), figures].concat();
    assert_close("trials", &found, &from_r("trials").unwrap(), 1e-7);
}

#[test]
fn textbook_limits_are_those_of_r() {
    let (cars, x, new) = cars();
    let (mpg, am) = (cars.numbers("mpg"), cars.numbers("am"));
    let (means, ranges) =
        predict(&Regression::new(&x, &mpg).covariance(Covariance::Classical).fit().unwrap(), &new);
    let flat = |limits: Vec<Option<Interval>>| -> Vec<f64> {
        let rows = means.iter().zip(limits.into_iter().flatten());
        rows.flat_map(|(mean, limits)| [mean.value(), limits.lower(), limits.upper()]).collect()
    };
    let of_means = means.iter().map(Estimate::interval).collect();
    assert_close("mean", &flat(of_means), &from_r("mean limits").unwrap(), 1e-9);
    assert_close("new", &flat(ranges.unwrap()), &from_r("new limits").unwrap(), 1e-9);

    let (means, ranges) =
        predict(&Regression::new(&x, &am).family(Family::Binomial).fit().unwrap(), &new);
    let found: Vec<f64> =
        means.iter().flat_map(|mean| [mean.value(), mean.std_error().unwrap()]).collect();
    assert_close("logit", &found, &from_r("new logit").unwrap(), 1e-6);
    assert!(ranges.is_none());
}

#[test]
fn at_the_mean_the_adjusted_interval_is_that_of_the_fit() {
    let (cars, x, _) = cars();
    let mean = |name| vec![cars.numbers(name).iter().sum::<f64>() / 32.0];
    let centre = Predictors::new(1).numbers("wt", mean("wt")).numbers("hp", mean("hp"));
    let mpg = cars.numbers("mpg");
    let fit = Regression::new(&x, &mpg).fit().unwrap();
    let margins = |mean: Estimate| {
        let limits = mean.interval().unwrap();
        [mean.value() - limits.lower(), limits.upper() - mean.value()]
    };
    let exact = margins(fit.predict(&centre).unwrap()[0]);
    assert_close("margins", &margins(predict(&fit, &centre).0[0]), &exact, 1e-4);
}

#[test]
fn a_range_follows_skewed_errors() {
    // Exponential errors of mean 1 have their 2.5% and 97.5% points at 0.0253 and 3.689.
    let (mut draws, rows) = (Draws::new(3), 50_000);
    let dose = draws.uniform(rows, 0.0, 1.0);
    let y: Vec<f64> =
        draws.uniform(rows, 0.0, 1.0).iter().zip(&dose).map(|(u, x)| x - u.ln()).collect();
    let x = Predictors::new(rows).numbers("dose", &dose);
    let new = Predictors::new(1).numbers("dose", vec![0.5]);
    let range = predict(&Regression::new(&x, &y).fit().unwrap(), &new).1.unwrap()[0].unwrap();
    assert_close("range", &[range.lower(), range.upper()], &[0.5253, 4.189], 0.02);
}

/// Counts whose variance grows with the square of their mean, so that a few sway the whole line.
#[test]
fn a_saved_model_of_counts_has_nearly_the_limits_of_its_fit() {
    let mut worst = 0.0_f64;
    for seed in 0..20 {
        let mut draws = Draws::new(seed);
        let x: Vec<f64> =
            draws.uniform(200, 0.0, 1.0).iter().map(|u| (u / (1.0 - u)).ln() / 1.8).collect();
        let count = |(x, u): (&f64, f64)| (-(2.0 + 0.5 * x).exp() * u.ln()).round();
        let y: Vec<f64> = x.iter().zip(draws.uniform(200, 0.0, 1.0)).map(count).collect();
        let new = Predictors::new(3).numbers("x", vec![-0.5, 1.5, 2.0]);
        let x = Predictors::new(200).numbers("x", x);
        let fit = Regression::new(&x, &y).family(Family::Poisson).fit().unwrap();
        let width =
            |mean: &Estimate| mean.interval().map(|own| (own.upper() / own.lower()).ln()).unwrap();
        for (saved, exact) in predict(&fit, &new).0.iter().zip(fit.predict(&new).unwrap()) {
            worst = worst.max((width(saved) / width(&exact) - 1.0).abs());
        }
    }
    assert!(worst < 0.15, "{worst}");
}
