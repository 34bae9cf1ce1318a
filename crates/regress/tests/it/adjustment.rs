//! The adjusted intervals.

use regress::{Covariance, Family, Groups, Intervals, Predictors, Regression};

use crate::common::{Draws, assert_close, known};

#[test]
fn three_treated_rows_leave_about_two_degrees_of_freedom() {
    let treated: Vec<f64> = (0..100).map(|row| f64::from(row < 3)).collect();
    let mut y: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
    y[..3].copy_from_slice(&[10.0, 14.0, 21.0]);
    let x = Predictors::new(100).numbers("treated", &treated);
    let fit = Regression::new(&x, &y).fit().unwrap();
    let effect = fit.coefficients().get("treated").unwrap();

    // The groups' s²/n are 31/3 and 49·48/(97²·96). A treated row has a partial leverage of
    // 97/300, and another row one of 3/9,700.
    let [few, many] = [97.0 / 300.0, 3.0 / 9_700.0];
    let welch = f64::sqrt(31.0 / 3.0 + 49.0 * 48.0 / (97.0 * 97.0 * 96.0));
    let expected = [welch, 1.0 / (3.0 * few * few + 97.0 * many * many) - 1.0];
    let adjustment = effect.adjustment().unwrap();
    assert_close("SE and df", &[adjustment.std_error, adjustment.df], &expected, 1e-10);

    // SciPy 1.17: t.ppf(0.975, 2.188342). The skewness is positive, so the lower limit is Student's.
    let margin = effect.value() - effect.interval().unwrap().lower();
    let found = [margin / welch, fit.coefficients().statistic(1).unwrap()];
    assert_close("t", &found, &[3.966560, effect.value() / welch], 1e-5);
    let (test, row) = (fit.coefficients().wald_test([1]).unwrap(), fit.coefficients().p_value(1));
    assert_close(
        "joint test",
        &[test.p_value, test.ddf.unwrap()],
        &[row.unwrap(), expected[1]],
        1e-9,
    );
    assert_eq!(effect.df(), Some(98.0));
}

#[test]
fn a_chosen_covariance_implies_plain_intervals_unless_others_are_chosen_too() {
    let (x, y) = (Predictors::new(12), Draws::new(1).uniform(12, 0.0, 1.0));
    let (usual, hc3) =
        (Regression::new(&x, &y), Regression::new(&x, &y).covariance(Covariance::Hc3));
    let margin = |model: Regression| {
        let fit = model.fit().unwrap();
        let mean = fit.coefficients().estimates()[0].unwrap();
        assert_eq!(mean.adjustment().is_some(), fit.intervals() == Intervals::Adjusted);
        mean.interval().unwrap().width() / 2.0 / mean.std_error().unwrap()
    };
    // qt(0.975, c(11, Inf))
    let found = [margin(hc3.clone()), margin(usual.clone().intervals(Intervals::Normal))];
    assert_close("multiples", &found, &[2.200985, 1.959964], 1e-6);
    let limits =
        |model: Regression| model.fit().unwrap().coefficients().estimates()[0].unwrap().interval();
    assert_eq!(limits(hc3.intervals(Intervals::Adjusted)), limits(usual));
}

#[test]
fn a_prediction_is_adjusted_as_the_intercept_of_a_model_centred_on_it() {
    let mut draws = Draws::new(5);
    let (u, y) = (draws.uniform(60, 0.0, 1.0), draws.uniform(60, 0.0, 1.0));
    let (kinds, clusters) = (draws.groups(60, 10), draws.groups(60, 12));
    let first = kinds.codes().iter().position(|&code| code == 0).unwrap();
    let at = |centre: f64| {
        let centred = Vec::from_iter(u.iter().map(|u| u - centre));
        Predictors::new(60).numbers("u", centred).categories("kind", &kinds)
    };
    let (x, centred) = (at(0.0), at(u[first]));
    let fit = |x| Regression::new(x, &y).clusters(&clusters).fit().unwrap();
    let [found, expected] =
        [fit(&x).predict(&x).unwrap()[first], fit(&centred).coefficients().estimates()[0].unwrap()]
            .map(|estimate| estimate.interval().unwrap())
            .map(|limits| [limits.lower(), limits.upper()]);
    assert_close("limits", &found, &expected, 1e-9);

    // Among very many, a prediction takes the fewest degrees of freedom of any coefficient.
    let many = fit(&x).predict(&x.select(&[0; 1_001])).unwrap()[0].adjustment().unwrap();
    let table = fit(&x).coefficients().clone();
    let dfs = table.estimates().iter().map(|estimate| estimate.unwrap().adjustment().unwrap().df);
    assert_eq!(many.df, dfs.fold(f64::INFINITY, f64::min));
}

#[test]
fn a_mean_of_rows_or_of_equal_clusters_keeps_its_error_and_degrees_of_freedom() {
    let (x, y) = (Predictors::new(12), Vec::from_iter((0..12).map(f64::from)));
    let clusters = Groups::from_keys((0..12).map(|row| row % 4)).0;
    for model in [Regression::new(&x, &y), Regression::new(&x, &y).clusters(&clusters)] {
        let mean = model.fit().unwrap().coefficients().estimates()[0].unwrap();
        let (found, own) = (mean.adjustment().unwrap(), known(&[mean.std_error(), mean.df()]));
        assert_close("SE and df", &[found.std_error, found.df], &own, 1e-10);
    }
}

#[test]
fn a_row_that_is_fitted_exactly_borrows_the_variance_of_the_others() {
    let y = Draws::new(1).uniform(50, 0.0, 1.0);
    let x = Predictors::new(50)
        .numbers("last", Vec::from_iter((0..50).map(|row| f64::from(row == 49))));
    let model = Regression::new(&x, &y);
    let last = |model: Regression| model.fit().unwrap().coefficients().get("last").unwrap();
    let adjustment = last(model.clone()).adjustment().unwrap();
    let classical = last(model.covariance(Covariance::Classical)).std_error().unwrap();
    assert_close("SE and df", &[adjustment.std_error, adjustment.df], &[classical, 1.0], 1e-10);
}

#[test]
fn rows_and_clusters_without_weight_change_nothing() {
    let mut draws = Draws::new(2);
    let (u, y) = (draws.uniform(60, 0.0, 1.0), draws.uniform(60, 0.0, 1.0));
    let x = Predictors::new(60).numbers("u", Vec::from_iter(u.iter().map(|u| u.powi(8))));
    let clusters = Groups::from_keys((0..60).map(|row| row / 5)).0;
    let weights: Vec<f64> = (0..60).map(|row| f64::from(row < 43)).collect();
    let kept: Vec<u32> = (0..43).collect();
    let (fewer, fewer_clusters) = (x.select(&kept), clusters.select(&kept));
    let (all, part) =
        (Regression::new(&x, &y).weights(&weights), Regression::new(&fewer, &y[..43]));
    let figures = |model: Regression| {
        let adjustment =
            model.fit().unwrap().coefficients().get("u").unwrap().adjustment().unwrap();
        [adjustment.std_error, adjustment.df]
    };
    assert_close("by row", &figures(all.clone()), &figures(part.clone()), 1e-10);
    let (all, part) = (all.clusters(&clusters), part.clusters(&fewer_clusters));
    assert_close("by cluster", &figures(all), &figures(part), 1e-10);
}

#[test]
fn the_interval_of_counts_follows_their_own_variance() {
    let x = Predictors::new(40);
    let fit = |pair: [f64; 2]| {
        let y = pair.repeat(20);
        let fit = Regression::new(&x, &y).family(Family::Poisson).fit().unwrap();
        fit.coefficients().estimates()[0].unwrap()
    };
    // The log of a mean of 4 has a variance of 1/(40·4) by the model, and s²/(40·4²) in truth.
    let spread = fit([0.0, 8.0]);
    let found = [spread.std_error().unwrap(), spread.adjustment().unwrap().std_error];
    assert_close("SEs", &found, &[160_f64.sqrt().recip(), 39_f64.sqrt().recip()], 1e-7);
    let steady = fit([3.0, 5.0]).adjustment().unwrap().std_error;
    assert_close("SE", &[steady], &[39_f64.sqrt().recip() / 4.0], 1e-7);
}

#[test]
fn fixed_effects_on_long_clusters_equal_their_columns_spelt_out() {
    const ROWS: usize = 12_000;
    let mut draws = Draws::new(3);
    let (towns, years) = (draws.groups(ROWS, 50), draws.groups(ROWS, 10));
    let [u, y, weights] = [(); 3].map(|()| draws.uniform(ROWS, 0.1, 1.0));
    let states = Groups::from_keys(
        towns.codes().iter().zip(years.codes()).map(|(a, b)| (a + b / 5).isqrt()),
    )
    .0;
    let x = Predictors::new(ROWS)
        .categories("town", &towns)
        .numbers("u", &u)
        .categories("year", &years);
    let spelt = (1..x.names().len())
        .fold(Predictors::new(ROWS), |all, j| all.numbers("x", x.column(j).unwrap()));
    let figures = |x| {
        let fit = Regression::new(x, &y).weights(&weights).clusters(&states).fit().unwrap();
        let adjustments = fit
            .coefficients()
            .estimates()
            .iter()
            .flatten()
            .filter_map(|estimate| estimate.adjustment());
        Vec::from_iter(adjustments.flat_map(|found| [found.std_error, found.df]))
    };
    let expected = figures(&spelt);
    assert!(expected.len() > 100);
    assert_close("SEs and dfs", &figures(&x), &expected, 1e-8);
}

#[test]
fn a_top_value_stretches_the_interval_in_any_units() {
    // The residuals are one of 39 and 39 of −1, and every partial leverage is 1/40.
    for unit in [1.0, 1e-100, 1e100] {
        let y: Vec<f64> = (0..40).map(|row| if row == 7 { 41.0 * unit } else { unit }).collect();
        let x = Predictors::new(40);
        let mean = Regression::new(&x, &y).fit().unwrap().coefficients().estimates()[0].unwrap();
        // In R, qt(0.975, 39) and Hall's series at a skewness of 0.96.
        let (limits, expected) = (mean.interval().unwrap(), [2.0 - 2.022690920, 2.0 + 5.25881734]);
        assert_close("limits", &[limits.lower() / unit, limits.upper() / unit], &expected, 1e-6);
    }
}

/// With two rows to a unit, its effect leaves the regression of their differences.
#[test]
fn the_effects_of_the_clusters_themselves_cost_no_variance() {
    let mut draws = Draws::new(4);
    let (mut u, y) = (draws.uniform(80, 0.0, 1.0), draws.uniform(80, 0.0, 1.0));
    u[0] = 2.0;
    let units = Groups::from_keys((0..80).map(|row| row / 2)).0;
    let x = Predictors::new(80).numbers("u", &u).categories("unit", &units);
    let fit = Regression::new(&x, &y).clusters(&units).fit().unwrap();
    let slope = fit.coefficients().get("u").unwrap();

    let steps = || u.chunks(2).zip(y.chunks(2)).map(|(u, y)| (u[1] - u[0], y[1] - y[0]));
    let squares: f64 = steps().map(|(u, _)| u * u).sum();
    let part = |(u, y): (f64, f64)| {
        (u * (y - slope.value() * u) / squares).powi(2) / (1.0 - u * u / squares)
    };
    let expected = steps().map(part).sum::<f64>().sqrt();
    assert_close("SE", &[slope.adjustment().unwrap().std_error], &[expected], 1e-9);
    assert!(expected < 0.9 * slope.std_error().unwrap());
}

/// A factor that holds slopes is never summed by level, and slopes of 1 are the factor itself.
#[test]
fn summing_by_level_gives_the_adjustments_of_summing_by_row() {
    let (mut draws, rows) = (Draws::new(8), 30_000);
    let (towns, sexes) = (draws.groups(rows, 120), draws.groups(rows, 2));
    let size = |(u, &town): (&f64, &u32)| 1e3 * f64::from(town % 7) + (4.0 * u).exp();
    let sizes: Vec<f64> =
        draws.uniform(rows, 0.0, 1.0).iter().zip(towns.codes()).map(size).collect();
    let y: Vec<f64> = draws.uniform(rows, 0.0, 1.0).iter().map(|u| u.powi(5)).collect();
    let mut weights = draws.uniform(rows, -0.2, 3.0);
    weights.iter_mut().for_each(|weight| *weight = weight.max(0.0));
    for family in [Family::Gaussian, Family::Poisson] {
        let [by_level, by_row] = [None, Some(vec![1.0; rows].into())].map(|ones| {
            let names = (0..120).map(|town| (town > 0).then(|| town.to_string()));
            let x = Predictors::new(rows).numbers("size", &sizes).categories("sex", &sexes);
            let x = x.indicators(names, towns.codes(), ones);
            let fit = Regression::new(&x, &y).family(family).weights(&weights).fit().unwrap();
            let all =
                fit.coefficients().estimates().iter().map(|own| own.unwrap().adjustment().unwrap());
            all.flat_map(|own| [own.std_error, own.df, 1.0 + own.skewness]).collect::<Vec<_>>()
        });
        assert_close("adjustments", &by_level, &by_row, 1e-7);
    }
}
