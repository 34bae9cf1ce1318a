//! Values from R 4.5.3 with boot and sandwich, for `mpg ~ wt + hp` on mtcars.

use resample::{Bootstrap, Error, Method, Predictors, RegressionScheme};

use crate::common::{assert_near, column, covariance, groups, mean};

fn cars() -> (Predictors<'static>, Vec<f64>) {
    let x = Predictors::new(32)
        .numbers("wt", column("mtcars", "wt"))
        .numbers("hp", column("mtcars", "hp"));
    (x, column("mtcars", "mpg"))
}

/// The ideal residual bootstrap has the classical standard errors, and the ideal wild one those of
/// `vcovHC(type = "HC1")` or `vcovCL`. Those of pairs are `boot`'s, from 100,000 resamples.
#[test]
fn standard_errors() {
    let ((x, y), plain) = (cars(), Bootstrap::new(20_000).seed(1));
    let clustered = plain.clone().clusters(&groups(&column("mtcars", "carb")));
    for (bootstrap, scheme, expected) in [
        (&plain, RegressionScheme::Pairs, [2.10785, 0.706377, 0.00773929]),
        (&plain, RegressionScheme::Residual, [1.598788, 0.632733, 0.00902971]),
        (&plain, RegressionScheme::Wild, [2.036735, 0.651204, 0.00698136]),
        (&clustered, RegressionScheme::Wild, [2.413761, 0.831906, 0.00650665]),
    ] {
        let fit = bootstrap.run_regression(&x, &y, scheme).unwrap();
        for (j, value) in
            [37.22727011644719, -3.87783074240468, -0.03177294698216].into_iter().enumerate()
        {
            let boot = fit.coefficients()[j].as_ref().unwrap();
            assert_near(boot.value(), value, 1e-10, scheme);
            assert_near(boot.std_error() / expected[j], 1.0, 0.025, scheme);
        }
    }
}

/// A line's pairs bootstrap, studentised by hand with the HC3 sandwich.
#[test]
fn the_t_interval_of_pairs_is_the_symmetric_one_or_reaches_the_adjusted_one() {
    let (wt, mpg) = (column("mtcars", "wt"), column("mtcars", "mpg"));
    let slope = |rows: &mut [usize]| {
        let (x, y): (Vec<f64>, Vec<f64>) = rows.iter().map(|&row| (wt[row], mpg[row])).unzip();
        let (slope, x_mean, y_mean) = (covariance(&x, &y) / covariance(&x, &x), mean(&x), mean(&y));
        let squares = 31.0 * covariance(&x, &x);
        let score = |(x, y): (&f64, &f64)| {
            let leverage = 1.0 / 32.0 + (x - x_mean).powi(2) / squares;
            ((x - x_mean) * (y - y_mean - slope * (x - x_mean)) / (1.0 - leverage)).powi(2)
        };
        (slope, x.iter().zip(&y).map(score).sum::<f64>().sqrt() / squares)
    };
    let mut rows: Vec<usize> = (0..32).collect();
    let (value, error) = slope(&mut rows);
    let size = |rows: &mut [usize]| ((slope(rows).0 - value) / slope(rows).1).abs();
    let bootstrap = Bootstrap::new(9_999).seed(1);
    let critical =
        bootstrap.run_with(&rows, size).unwrap().interval(Method::Percentile, 0.9).unwrap().upper();
    let x = Predictors::new(32).numbers("wt", &wt[..]);
    let fit = bootstrap.run_regression(&x, &mpg, RegressionScheme::Pairs).unwrap();
    let interval = fit.get("wt").unwrap().interval(Method::T, 0.95).unwrap();
    let margin = value - interval.lower();
    assert_near(margin / (critical * error), 1.0, 0.05, "lower");
    let adjusted = regress::Regression::new(&x, &mpg).fit().unwrap().coefficients().get("wt");
    let floor = adjusted.unwrap().interval().unwrap().upper();
    assert_near(interval.upper(), floor.max(value + margin), 1e-12, "upper");
}

#[test]
fn a_missed_level_leaves_only_its_own_coefficient_undefined() {
    // Three cars have 3 carburettors, one has 6 and one has 8.
    let (carb, (x, y)) = (groups(&column("mtcars", "carb")), cars());
    let x = x
        .categories("carb", &carb)
        .numbers("twice", column("mtcars", "wt").iter().map(|wt| 2.0 * wt).collect::<Vec<_>>());
    let fit =
        Bootstrap::new(2_000).seed(1).run_regression(&x, &y, RegressionScheme::Pairs).unwrap();
    assert_eq!(fit.get("wt").unwrap().undefined(), 0);
    let missed = fit.get("carb[3]").unwrap().undefined() as f64 / 2_000.0;
    assert_near(missed, (29.0_f64 / 32.0).powi(32), 0.015, "share");
    assert!(matches!(fit.coefficients()[7], Err(Error::RestsOnOneRow)));
    assert!(matches!(fit.coefficients().last(), Some(Err(Error::Collinear))));
}

#[test]
fn nearly_collinear_predictors_keep_their_digits() {
    let (y, bootstrap) = (column("mtcars", "mpg"), Bootstrap::new(199).seed(1));
    let square_term = |shift: f64, scheme| {
        let wt: Vec<f64> = column("mtcars", "wt").iter().map(|wt| wt + shift).collect();
        let x = Predictors::new(32)
            .numbers("wt", &wt[..])
            .numbers("square", wt.iter().map(|wt| wt * wt).collect::<Vec<_>>());
        bootstrap.run_regression(&x, &y, scheme).unwrap().get("square").unwrap().std_error()
    };
    for scheme in [RegressionScheme::Pairs, RegressionScheme::Residual, RegressionScheme::Wild] {
        assert_near(square_term(2_000.0, scheme), square_term(0.0, scheme), 1e-6, scheme);
    }
}

#[test]
fn schemes_refuse_what_they_cannot_honour() {
    let ((x, y), cylinders) = (cars(), groups(&column("mtcars", "cyl")));
    let run = |bootstrap: Bootstrap, scheme| bootstrap.run_regression(&x, &y, scheme);
    assert!(matches!(
        run(Bootstrap::new(99).clusters(&cylinders), RegressionScheme::Residual),
        Err(Error::Settings(_))
    ));
    assert!(matches!(
        run(Bootstrap::new(99).strata(&cylinders), RegressionScheme::Wild),
        Err(Error::Settings(_))
    ));
    let line = Predictors::new(2).numbers("x", vec![1.0, 2.0]);
    let exact = Bootstrap::new(99).run_regression(&line, &[1.0, 5.0], RegressionScheme::Wild);
    assert_eq!(exact.unwrap_err(), Error::TooFewRows { needed: 3, found: 2 });
}

/// Resamples of three treated rows cannot show how far from them another three would lie.
#[test]
fn the_t_interval_contains_the_default_one_of_least_squares() {
    let treated: Vec<f64> = (0..32).map(|row| f64::from(row < 3)).collect();
    let (x, y) = (Predictors::new(32).numbers("treated", treated), column("mtcars", "qsec"));
    let fit = regress::Regression::new(&x, &y).fit().unwrap();
    let floor = fit.coefficients().get("treated").unwrap().interval().unwrap();
    let boot = Bootstrap::new(999).seed(1).run_regression(&x, &y, RegressionScheme::Wild).unwrap();
    let wild = boot.get("treated").unwrap().interval(Method::T, 0.95).unwrap();
    assert!(wild.lower() <= floor.lower() + 1e-12 && floor.upper() <= wild.upper() + 1e-12);
}

/// Many rows are taken a block at a time. The standard errors must still be the classical and the
/// sandwich ones, and in so large a sample the studentised replicates are standard normal.
#[test]
fn fixed_schemes_hold_across_blocks_of_rows() {
    let n = 4_101;
    let x: Vec<f64> = (0..n).map(|row| row as f64 / n as f64).collect();
    let y: Vec<f64> = (0..n).map(|row| x[row] * (1.0 + ((row * row) as f64).sin())).collect();
    let (slope, squares) =
        (covariance(&x, &y) / covariance(&x, &x), covariance(&x, &x) * (n - 1) as f64);
    let (x_mean, y_mean) = (mean(&x), mean(&y));
    let residual = |row: usize| y[row] - y_mean - slope * (x[row] - x_mean);
    let classical = (0..n).map(|row| residual(row).powi(2)).sum::<f64>() / (n - 2) as f64 / squares;
    let sandwich = (0..n).map(|row| (residual(row) * (x[row] - x_mean) / squares).powi(2)).sum();
    let predictors = Predictors::new(n).numbers("x", &x[..]);
    for (scheme, variance) in
        [(RegressionScheme::Residual, classical), (RegressionScheme::Wild, sandwich)]
    {
        let run =
            |count| Bootstrap::new(count).seed(1).run_regression(&predictors, &y, scheme).unwrap();
        let (fit, shorter) = (run(4_000), run(43));
        let boot = fit.get("x").unwrap();
        assert_near(boot.std_error() / variance.sqrt(), 1.0, 0.035, scheme);
        let pivots: Vec<f64> = boot.studentised_replicates().into_iter().flatten().collect();
        assert_near(covariance(&pivots, &pivots).sqrt(), 1.0, 0.035, scheme);
        assert_eq!(shorter.get("x").unwrap().replicates(), &boot.replicates()[..43]);
    }
}
