//! Absorbed effects and crossed clusters, against R's fixest and against models with every dummy.

use regress::{Absorbed, Covariance, Error, Family, Groups, Predictors, Progress, Regression};
use regress::{Fit, without_singletons};
use stat_types::gather;

use crate::common::{Draws, Table, assert_close, from_r, known, std_errors};

fn factor(schools: &Table, name: &str) -> Groups {
    match name {
        "band" => Groups::from_keys(schools.numbers("ell").iter().map(|&ell| ell as i64 / 5)).0,
        "stype" => Groups::of(&schools.texts("stype")),
        _ => schools.codes(name),
    }
}

fn factors(schools: &Table, names: &str) -> Vec<Groups> {
    names.split(' ').map(|name| factor(schools, name)).collect()
}

fn scores(schools: &Table) -> (Predictors<'static>, Vec<f64>) {
    let y = schools.numbers("api00");
    let add = |x: Predictors<'static>, name| x.numbers(name, schools.numbers(name));
    (["meals", "api99"].into_iter().fold(Predictors::new(y.len()), add), y)
}

fn absorb<'a>(
    x: &Predictors,
    y: &[f64],
    factors: &[Groups],
    weights: Option<&'a [f64]>,
) -> Absorbed<'a> {
    Absorbed::new(x, y, factors, weights, Progress::NONE).unwrap()
}

#[track_caller]
fn check(name: &str, found: &[f64]) {
    assert_close(name, found, &from_r(name).unwrap(), 1e-7);
}

#[test]
fn estimates_errors_and_effects_are_those_of_fixest() {
    let schools = Table::read("apipop.csv");
    let (x, y) = scores(&schools);
    let weights: Vec<f64> = schools.numbers("snum").iter().map(|id| 1.0 + id % 7.0).collect();
    for (name, effects) in [
        ("one", "dnum"),
        ("two", "dnum band"),
        ("three", "dnum band stype"),
        ("nested", "cnum dnum stype"),
    ] {
        let rows = without_singletons(&factors(&schools, effects)).unwrap().unwrap();
        let kept = |names| -> Vec<Groups> {
            factors(&schools, names).iter().map(|factor| factor.select(&rows)).collect()
        };
        let (x, effects, weights) = (x.select(&rows), kept(effects), gather(&weights, &rows));
        let within = absorb(&x, &gather(&y, &rows), &effects, (name == "two").then_some(&weights));
        let fit = within.regression().fit().unwrap();
        check(&format!("{name} estimates"), &known(fit.solution().values()));
        let shares = [fit.r_squared(), fit.adjusted_r_squared(), fit.within_r_squared()];
        check(&format!("{name} fit"), &[vec![fit.n() as f64], known(&shares)].concat());

        let equation = fit.solution().equation();
        let levels = within.level_effects(equation, Progress::NONE).unwrap();
        let own =
            |row: usize| levels.sum(effects.iter().map(|factor| factor.codes()[row])).unwrap();
        let slopes = equation.predict(&x).unwrap();
        check(
            &format!("{name} fitted"),
            &(0..5).map(|row| slopes[row] + own(row)).collect::<Vec<_>>(),
        );

        check(&format!("{name} hc1"), &std_errors(fit.coefficients()));
        let classical = within.regression().covariance(Covariance::Classical).fit().unwrap();
        check(&format!("{name} classical"), &std_errors(classical.coefficients()));
        for names in ["dnum", "cnum", "band", "dnum band", "cnum band snum"] {
            let clusters = kept(names);
            let fit = within.regression().crossed_clusters(&clusters).fit().unwrap();
            check(&format!("{name} {names}"), &std_errors(fit.coefficients()));
        }
    }
}

#[test]
fn crossed_clusters_are_those_of_fixest() {
    let schools = Table::read("apipop.csv");
    let ((x, y), clusters) = (scores(&schools), factors(&schools, "dnum band"));
    let fit = Regression::new(&x, &y).crossed_clusters(&clusters).fit().unwrap();
    check("crossed", &std_errors(fit.coefficients()));
    assert_eq!(
        (fit.coefficients().df(), fit.is_repaired()),
        (Some(clusters[1].count() as f64 - 1.0), false)
    );
    let adjusted = |fit: &Fit| fit.coefficients().get("meals").unwrap().adjustment().unwrap();
    for one in &clusters {
        let alone = adjusted(&Regression::new(&x, &y).clusters(one).fit().unwrap());
        assert!(adjusted(&fit).std_error >= alone.std_error && adjusted(&fit).df <= alone.df);
    }

    let high: Vec<f64> = y.iter().map(|&score| f64::from(score > 700.0)).collect();
    let x = Predictors::new(y.len()).numbers("meals", schools.numbers("meals"));
    let clusters = factors(&schools, "cnum band");
    let logit = Regression::new(&x, &high).family(Family::Binomial).crossed_clusters(&clusters);
    let found = std_errors(logit.fit().unwrap().coefficients());
    assert_close("logit", &found, &from_r("crossed logit").unwrap(), 1e-5);

    let cars = Table::read("mtcars.csv");
    let add = |x: Predictors<'static>, name| x.numbers(name, cars.numbers(name));
    let (x, y) =
        (["wt", "hp", "qsec"].into_iter().fold(Predictors::new(32), add), cars.numbers("mpg"));
    let clusters = factors(&cars, "cyl gear");
    let fit = Regression::new(&x, &y).crossed_clusters(&clusters).fit().unwrap();
    assert!(fit.is_repaired());
    check("repaired", &std_errors(fit.coefficients()));
}

#[test]
fn the_adjusted_error_of_rows_under_one_effect_is_hc2() {
    let cars = Table::read("mtcars.csv");
    let x = Predictors::new(32).numbers("wt", cars.numbers("wt")).numbers("hp", cars.numbers("hp"));
    let within = absorb(&x, &cars.numbers("mpg"), &factors(&cars, "cyl"), None);
    let fit = within.regression().fit().unwrap();
    let errors = ["wt", "hp"]
        .map(|name| fit.coefficients().get(name).unwrap().adjustment().unwrap().std_error);
    check("one hc2", &errors);
}

#[test]
fn any_effects_give_the_coefficients_of_their_dummies() {
    for seed in 0..24 {
        let (mut draws, rows) = (Draws::new(seed), 300);
        let effects: Vec<Groups> = [40, 3, 25, 11][..1 + seed as usize % 4]
            .iter()
            .map(|&count| draws.groups(rows, count))
            .collect();
        let (group, y) = (draws.groups(rows, 4), draws.uniform(rows, 0.0, 1.0));
        let weights: Vec<f64> = draws.uniform(rows, -0.1, 2.0).iter().map(|w| w.max(0.0)).collect();
        let x = Predictors::new(rows)
            .numbers("far", draws.uniform(rows, 1e6, 1e6 + 1.0))
            .categories("group", &group)
            .numbers("tiny", draws.uniform(rows, 0.0, 1e-9));
        let dummies = x.after(&effects.iter().collect::<Vec<_>>());
        let full = Regression::new(&dummies, &y).weights(&weights).solve().unwrap();
        let within = absorb(&x, &y, &effects, Some(&weights));
        let expected = known(&full.values()[full.values().len() - 5..]);
        assert_close(
            "slopes",
            &known(within.regression().solve().unwrap().values()),
            &expected,
            1e-7,
        );
    }
}

/// Each worker has two years in one firm and two in the next, so the firms form a single chain.
fn chain(firms: u32) -> [Groups; 3] {
    let codes = |code: fn(u32) -> u32| Groups::from_keys((0..4 * firms).map(code)).0;
    [codes(|row| row / 4), codes(|row| (row + 2) / 4), codes(|row| (row + row / 12) % 3)]
}

#[test]
fn a_long_chain_converges_at_once_and_the_same_on_any_threads() {
    let (effects, mut draws) = (chain(20_000), Draws::new(1));
    let rows = effects[0].len();
    let drift: Vec<f64> = effects[1].codes().iter().map(|&firm| f64::from(firm).sqrt()).collect();
    let own = draws.uniform(rows, 0.0, 1.0);
    let mixed: Vec<f64> = own.iter().zip(&drift).map(|(own, drift)| own + drift).collect();
    let y: Vec<f64> =
        (0..rows).map(|row| 2.0 * own[row] - drift[row] + (row / 4 % 7) as f64).collect();
    let x = Predictors::new(rows)
        .numbers("drift", &drift)
        .numbers("mixed", &mixed)
        .numbers("own", &own);
    for count in [2, 3] {
        let solve = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let within = pool.install(|| absorb(&x, &y, &effects[..count], None));
            assert!(within.iterations() < 60, "{}", within.iterations());
            assert!(within.is_absorbed(1) && !within.is_absorbed(2));
            within.regression().solve().unwrap().values().to_vec()
        };
        let values = solve(1);
        assert_eq!((values[0], values[1], values[3]), (None, None, None));
        assert_close("slope", &known(&values), &[2.0], 1e-9);
        assert_eq!(values, solve(3));
    }
}

#[test]
fn levels_that_no_rows_connect_have_no_sum() {
    let workers = Groups::of(&[0, 0, 1, 1, 2, 2, 3, 3]);
    let firms = Groups::of(&[0, 1, 1, 2, 3, 4, 3, 4]);
    let y = [1.0, 3.0, 10.0, 14.0, 5.0, 7.0, 2.0, 1.0];
    let within = absorb(&Predictors::new(8), &y, &[workers, firms], None);
    let solution = within.regression().solve().unwrap();
    let effects = within.level_effects(solution.equation(), Progress::NONE).unwrap();
    // Firm 2 pays 4 more than firm 1, where worker 0 had 3.
    assert!((effects.sum([0, 2]).unwrap() - 7.0).abs() < 1e-9);
    assert_eq!([effects.sum([0, 3]), effects.sum([9, 0]), effects.sum([0])], [None; 3]);
}

#[test]
fn singletons_leave_one_after_another() {
    let workers = Groups::of(&[0, 0, 1, 1, 2, 2, 3, 3]);
    let firms = Groups::of(&[0, 1, 1, 2, 2, 3, 3, 3]);
    assert_eq!(without_singletons(&[workers.clone(), firms]), Ok(Some(vec![6, 7])));
    assert_eq!(without_singletons(std::slice::from_ref(&workers)), Ok(None));
    let chained = Groups::of(&[0, 1, 1, 2, 2, 3, 3, 4]);
    assert_eq!(without_singletons(&[workers, chained]), Err(Error::OnlySingletons));
}

#[test]
fn bad_input_is_named() {
    let (people, y) = ([Groups::of(&[0, 0, 1, 1, 2, 2])], [1.0, 2.0, 4.0, 3.0, 9.0, 5.0]);
    let with = |values: [f64; 6]| Predictors::new(6).numbers("x", values.to_vec());
    let x = with([0.0, 1.0, 0.0, 2.0, 1.0, 5.0]);
    let fault = |x: &Predictors, y: &[f64], factors: &[Groups]| {
        Absorbed::new(x, y, factors, None, Progress::NONE).unwrap_err()
    };
    assert_eq!(fault(&x, &[0.1, 0.1, 0.7, 0.7, 0.3, 0.3], &people), Error::AbsorbedResponse);
    assert_eq!(fault(&x, &y, &[]), Error::NoEffects);
    assert!(matches!(fault(&x, &y, &[Groups::single(5)]), Error::Length(_)));
    assert_eq!(fault(&with([0.0, 1.0, f64::NAN, 2.0, 1.0, 5.0]), &y, &people).row(), Some(2));
    for unit in [1e200, 1e-200] {
        let x = with([0.0, 1.0, 0.0, 2.0, 1.0, 5.0].map(|x| x * unit));
        assert!(matches!(fault(&x, &y, &people), Error::Magnitude { .. }));
    }

    let within = absorb(&x, &y, &people, None);
    let crossed = [people[0].clone(), Groups::single(6)];
    assert_eq!(
        within.regression().crossed_clusters(&crossed).fit().unwrap_err(),
        Error::OneCluster
    );
    assert_eq!(within.regression().family(Family::Poisson).fit().unwrap_err(), Error::NotLinear);
    let hc3 = within.regression().covariance(Covariance::Hc3);
    assert!(matches!(hc3.fit(), Err(Error::NoLeverage(_))));
    assert!(hc3.clusters(&people[0]).fit().is_ok());
}
