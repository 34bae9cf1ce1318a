//! Ill-conditioned and collinear columns.

use regress::{Covariance, Family, Groups, Predictors, Regression};

use crate::common::{Draws, Table, assert_close, known, std_errors};

/// NIST's certified values (StRD, Longley), in the units of the fixture.
#[test]
fn longley_keeps_twelve_digits() {
    let table = Table::read("longley.csv");
    let names = ["GNP_deflator", "GNP", "Unemployed", "Armed_Forces", "Population", "Year"];
    let x = names.iter().fold(Predictors::new(16), |x, name| x.numbers(*name, table.numbers(name)));
    let y = table.numbers("Employed");
    let fit = Regression::new(&x, &y).covariance(Covariance::Classical).fit().unwrap();
    let values = [
        -3482.25863459582,
        0.0150618722713733,
        -0.035819179292591,
        -0.0202022980381683,
        -0.0103322686717359,
        -0.0511041056535807,
        1.82915146461355,
    ];
    let errors = [
        890.420383607373,
        0.0849149257747669,
        0.0334910077722432,
        0.00488399681651699,
        0.00214274163161675,
        0.22607320006937,
        0.455478499142212,
    ];
    assert_close("coefficients", &known(fit.solution().values()), &values, 5e-12);
    assert_close("standard errors", &std_errors(fit.coefficients()), &errors, 5e-12);
}

/// The data is exact in floating point, so every coefficient is 1, as in NIST's Wampler1. The
/// normal equations alone keep no digit of the second.
#[test]
fn exact_polynomials_are_recovered() {
    for (degree, first, tolerance) in [(5, 0, 1e-8), (8, 0, 1e-4), (3, 200, 1e-5)] {
        let at = || (first..first + 21).map(f64::from);
        let power = |k: i32| at().map(|x| x.powi(k)).collect::<Vec<_>>();
        let x = (1..=degree).fold(Predictors::new(21), |x, k| x.numbers(format!("x{k}"), power(k)));
        let y: Vec<f64> = at().map(|x| (0..=degree).map(|k| x.powi(k)).sum()).collect();
        let solution = Regression::new(&x, &y).solve().unwrap();
        assert_close("ones", &known(solution.values()), &vec![1.0; degree as usize + 1], tolerance);
    }
}

/// A cubic in the calendar year is the same model as one in years since 2010, with the same
/// leading coefficient.
#[test]
fn a_distant_origin_changes_nothing() {
    let mut draws = Draws::new(1);
    let years: Vec<f64> =
        draws.uniform(400, 2000.0, 2021.0).iter().map(|year| year.floor()).collect();
    let y: Vec<f64> = draws.uniform(400, 0.0, 2.0).iter().map(|u| u.floor()).collect();
    let clusters = draws.groups(400, 30);
    for family in [Family::Gaussian, Family::Binomial, Family::Poisson] {
        let leading = |origin: f64| {
            let power =
                |k: i32| years.iter().map(|year| (year - origin).powi(k)).collect::<Vec<_>>();
            let x = (1..=3).fold(Predictors::new(400), |x, k| x.numbers(format!("x{k}"), power(k)));
            let model = Regression::new(&x, &y).family(family).covariance(Covariance::Hc3);
            let [plain, clustered] = [model.clone(), model.clusters(&clusters)]
                .map(|model| model.fit().unwrap().coefficients().get("x3").unwrap());
            [plain.value(), plain.std_error().unwrap(), clustered.std_error().unwrap()]
        };
        assert_close("the cubic term", &leading(0.0), &leading(2010.0), 1e-7);
    }
}

#[test]
fn collinear_columns_are_named_with_their_parts() {
    let mut draws = Draws::new(2);
    let [a, b, y] = [(); 3].map(|()| draws.uniform(300, 0.0, 1.0));
    let towns = draws.groups(300, 40);
    let states =
        Groups::from_codes(towns.codes().iter().map(|town| town / 20).collect(), 2).unwrap();
    let mixed: Vec<f64> = a.iter().zip(&b).map(|(a, b)| 0.1 * a - 7.0 * b + 1e3).collect();
    let base = Predictors::new(300).numbers("a", &a).numbers("b", &b).categories("town", &towns);
    let x = (base.clone().numbers("mixed", &mixed).numbers("constant", vec![0.1; 300]))
        .numbers("zero", vec![0.0; 300])
        .categories("state", &states);
    for family in [Family::Gaussian, Family::Binomial] {
        let [all, needed] =
            [&x, &base].map(|x| Regression::new(x, &y).family(family).fit().unwrap());
        let found: Vec<_> =
            all.solution().collinear().iter().map(|c| (c.column, c.with.clone())).collect();
        assert_eq!(
            found,
            [(42, vec![0, 1, 2]), (43, vec![0]), (44, vec![]), (45, (22..42).collect())]
        );
        assert_eq!(all.solution().values()[42..], [None; 4]);
        assert_close(
            "values",
            &known(all.solution().values()),
            &known(needed.solution().values()),
            1e-8,
        );
        assert_close(
            "errors",
            &std_errors(all.coefficients()),
            &std_errors(needed.coefficients()),
            1e-8,
        );
    }
}

#[test]
fn a_small_own_part_is_not_collinearity() {
    let mut draws = Draws::new(3);
    let [a, own] = [(); 2].map(|()| draws.uniform(50, -1.0, 1.0));
    let near: Vec<f64> = a.iter().zip(&own).map(|(a, own)| a + 1e-6 * own).collect();
    let x = Predictors::new(50).numbers("a", &a).numbers("near", &near);
    let solution = Regression::new(&x, &own).solve().unwrap();
    assert_close("slopes", &known(&solution.values()[1..]), &[-1e6, 1e6], 1e-8);
}
