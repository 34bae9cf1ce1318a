//! The slope of a regression under each covariance.

use anyhow::Result;
use em_sim::{FastStream, Record};
use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson};
use regress::Covariance::{self, Classical, Hc0, Hc1, Hc2, Hc3};
use regress::{Family, Groups, Predictors, Regression};
use stat_math::distribution::normal_cdf;

use super::populations::{clustered, normal};
use super::table::record_test;
use super::{Case, Table};

const SAMPLES: usize = 10_000;
const SLOPE: f64 = 0.5;

pub fn study(table: &mut Table) -> Result<()> {
    linear(table);
    skewed(table);
    clusters(table);
    joint_tests(table);
    logistic(table);
    counts(table);
    Ok(())
}

/// Records the slope under the default covariance and some others.
fn record_slope(record: &mut Record, model: &Regression, kinds: &[Covariance]) {
    let default = model.fit().ok();
    record.add("default", SLOPE, default.as_ref().and_then(|fit| fit.coefficients().get("x")));
    for &kind in kinds {
        let fit = model.clone().covariance(kind).fit().ok();
        record.add(name(kind), SLOPE, fit.and_then(|fit| fit.coefficients().get("x")));
    }
}

fn name(kind: Covariance) -> &'static str {
    match kind {
        Classical => "[classical]",
        Hc0 => "[HC0]",
        Hc1 => "[HC1]",
        Hc2 => "[HC2]",
        Hc3 => "[HC3]",
        other => unreachable!("the study draws no {other} response"),
    }
}

fn draw(n: usize, rng: &mut FastStream) -> Vec<f64> {
    (0..n).map(|_| normal(rng)).collect()
}

fn linear(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Linear: {label}"), SAMPLES);
    let [same, lognormal, rare, equal, spread]: [fn(f64) -> f64; 5] =
        [|x| x, f64::exp, |x| f64::from(x > 1.5), |_| 1.0, |x| 0.5 + x.abs()];
    let cases = [
        (case("equal variances, n = 200"), 200, same, equal),
        (case("unequal variances, n = 200"), 200, same, spread),
        (case("unequal variances, n = 25"), 25, same, spread),
        (case("equal variances, lognormal x, n = 200"), 200, lognormal, equal),
        (case("unequal variances, lognormal x, n = 200").sentinel(), 200, lognormal, spread),
        (case("unequal variances, 7% treated, n = 200"), 200, rare, spread),
    ];
    for (case, n, shape, deviation) in cases {
        table.add(case, |rng, record| {
            let x: Vec<f64> = draw(n, rng).into_iter().map(shape).collect();
            let y: Vec<f64> =
                x.iter().map(|&x| 1.0 + SLOPE * x + deviation(x) * normal(rng)).collect();
            let predictors = Predictors::new(n).numeric("x", &x).numeric("z", draw(n, rng));
            let kinds = [Classical, Hc0, Hc1, Hc2, Hc3];
            record_slope(record, &Regression::new(&predictors, &y), &kinds);
        });
    }
    table.add(case("sampling weights, n = 400"), |rng, record| {
        let (x, weights) =
            (draw(400, rng), Vec::from_iter(draw(400, rng).into_iter().map(f64::exp)));
        let y: Vec<f64> = x.iter().map(|x| SLOPE * x + normal(rng)).collect();
        let predictors = Predictors::new(400).numeric("x", &x);
        let model = Regression::new(&predictors, &y).weights(&weights);
        record_slope(record, &model, &[Classical, Hc1, Hc3]);
    });
}

fn skewed(table: &mut Table) {
    for (label, n, shape) in [
        ("n = 500", 500, (|x| x) as fn(f64) -> f64),
        ("16% treated, n = 500", 500, |x| f64::from(x > 1.0)),
    ] {
        table.add(
            Case::new(format!("Linear: lognormal errors, {label}"), SAMPLES),
            |rng, record| {
                let x: Vec<f64> = draw(n, rng).into_iter().map(shape).collect();
                let error = |z: f64| z.exp() - 0.5_f64.exp();
                let y: Vec<f64> =
                    x.iter().map(|x| SLOPE * x + (0.3 * x).exp() * error(normal(rng))).collect();
                let predictors = Predictors::new(n).numeric("x", &x);
                record_slope(record, &Regression::new(&predictors, &y), &[Hc1, Hc3]);
            },
        );
    }
}

/// A factor of four levels that has no effect.
fn joint_tests(table: &mut Table) {
    let case = |label| Case::new(format!("Joint test: levels of 10% to 40% of {label}"), SAMPLES);
    let clustered_case =
        case("60 clusters of 2 to 42").excuse("", "one level has only six clusters");
    for (case, sizes) in [(case("200 rows"), vec![1; 200]), (clustered_case, uneven(60))] {
        table.add(case, |rng, record| {
            let (y, codes) = clustered(&sizes, 0.3, rng);
            let level =
                |&code: &u32| [0, 0, 0, 0, 1, 1, 1, 2, 2, 3][code as usize * 10 / sizes.len()];
            let (levels, groups) =
                (Groups::from_keys(codes.iter().map(level)).0, Groups::of(&codes));
            let predictors = Predictors::new(y.len()).factor("level", &levels);
            let model = Regression::new(&predictors, &y).clusters(&groups);
            for (name, model) in [("default", model.clone()), ("[HC1]", model.covariance(Hc1))] {
                let test = model.fit().ok().and_then(|fit| fit.overall_test());
                record_test(record, name, test.map(|test| test.p_value));
            }
        });
    }
}

/// A predictor that is alike within clusters.
fn alike(sizes: &[usize], rng: &mut FastStream) -> Vec<f64> {
    clustered(sizes, 0.5, rng).0
}

/// A treatment that every eighth cluster gets.
fn treated(sizes: &[usize], _: &mut FastStream) -> Vec<f64> {
    let clusters = sizes.iter().enumerate();
    clusters.flat_map(|(cluster, &size)| vec![f64::from(cluster % 8 == 7); size]).collect()
}

fn uneven(count: usize) -> Vec<usize> {
    (0..count).map(|cluster| 2 + (cluster % 10).pow(2) / 2).collect()
}

fn clusters(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Clustered: {label}"), SAMPLES);
    let with_giant = [vec![100], vec![8; 49]].concat();
    // The last number counts the further predictors that are constant within clusters.
    let cases: [(_, _, fn(&_, &mut _) -> _, _); 6] = [
        (case("100 clusters of 8"), vec![8; 100], alike, 0),
        (case("100 clusters of 2 to 42"), uneven(100), alike, 0),
        (case("10 clusters of 2 to 42").sentinel(), uneven(10), alike, 0),
        (case("one cluster of 100 and 49 of 8"), with_giant, alike, 0),
        (case("6 of 50 clusters treated").sentinel(), vec![8; 50], treated, 0),
        (case("40 clusters of 2 to 42, 6 more predictors"), uneven(40), alike, 6),
    ];
    for (case, sizes, predictor, more) in cases {
        table.add(case, |rng, record| {
            let (x, (errors, codes)) = (predictor(&sizes, rng), clustered(&sizes, 0.3, rng));
            let y: Vec<f64> = x.iter().zip(errors).map(|(x, error)| SLOPE * x + error).collect();
            let add = |all: Predictors<'static>, k| {
                all.numeric(format!("z{k}"), clustered(&sizes, 1.0, rng).0)
            };
            let predictors = (0..more).fold(Predictors::new(y.len()).numeric("x", x), add);
            let groups = Groups::from_keys(codes).0;
            let model = Regression::new(&predictors, &y).clusters(&groups);
            record_slope(record, &model, &[Hc1, Hc2, Hc3]);
        });
    }
    let (sizes, pairs) = (vec![5; 60], Groups::from_keys((0..300).map(|row| row / 10)).0);
    table.add(case("one of each of 30 pairs treated, with pair effects"), |rng, record| {
        let (errors, codes) = clustered(&sizes, 0.3, rng);
        let x: Vec<f64> = codes.iter().map(|code| f64::from(code % 2)).collect();
        let y: Vec<f64> = x.iter().zip(errors).map(|(x, error)| SLOPE * x + error).collect();
        let predictors = Predictors::new(300).numeric("x", &x).factor("pair", &pairs);
        let groups = Groups::from_keys(codes).0;
        record_slope(record, &Regression::new(&predictors, &y).clusters(&groups), &[Hc1, Hc2]);
    });
    let units = Groups::from_keys((0..200).map(|row| row / 2)).0;
    table.add(case("100 units seen twice, with unit effects"), |rng, record| {
        let x = draw(200, rng);
        let y: Vec<f64> = x.iter().map(|x| SLOPE * x + normal(rng)).collect();
        let predictors = Predictors::new(200).numeric("x", &x).factor("unit", &units);
        record_slope(record, &Regression::new(&predictors, &y).clusters(&units), &[Hc1]);
    });
}

fn logistic(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Logistic: {label}"), SAMPLES);
    for (case, n) in [(case("n = 300"), 300), (case("n = 30").excuse("", "small sample"), 30)] {
        table.add(case, |rng, record| {
            let x = draw(n, rng);
            let outcome =
                |&x: &f64| f64::from(rng.random_bool(Family::Binomial.mean(SLOPE * x - 0.5)));
            let y: Vec<f64> = x.iter().map(outcome).collect();
            let predictors = Predictors::new(n).numeric("x", &x);
            record_slope(
                record,
                &Regression::new(&predictors, &y).family(Family::Binomial),
                &[Hc1],
            );
        });
    }
    let sizes = uneven(40);
    table.add(case("40 clusters of 2 to 42"), |rng, record| {
        // Each latent value is uniform, so the model holds however they are correlated.
        let (x, (latent, codes)) = (alike(&sizes, rng), clustered(&sizes, 0.3, rng));
        let outcome = |(x, z)| f64::from(normal_cdf(z) < Family::Binomial.mean(SLOPE * x - 0.5));
        let y: Vec<f64> = x.iter().zip(latent).map(outcome).collect();
        let (predictors, groups) =
            (Predictors::new(x.len()).numeric("x", &x), Groups::from_keys(codes).0);
        let model = Regression::new(&predictors, &y).family(Family::Binomial).clusters(&groups);
        record_slope(record, &model, &[Hc1, Hc3]);
    });
}

fn counts(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Poisson: {label}"), SAMPLES);
    let mixed = |shape: f64| Gamma::new(shape, 1.0 / shape).ok();
    for (case, n, mixing) in [
        (case("n = 300"), 300, None),
        (case("slightly overdispersed counts, n = 200"), 200, mixed(15.0)),
        (case("overdispersed counts, n = 500"), 500, mixed(2.0)),
    ] {
        table.add(case, |rng, record| {
            let x = draw(n, rng);
            let count = |&x: &f64| {
                let mean = (1.0 + SLOPE * x).exp() * mixing.map_or(1.0, |gamma| gamma.sample(rng));
                Poisson::new(mean).map_or(0.0, |law| law.sample(rng))
            };
            let y: Vec<f64> = x.iter().map(count).collect();
            let predictors = Predictors::new(n).numeric("x", &x);
            record_slope(
                record,
                &Regression::new(&predictors, &y).family(Family::Poisson),
                &[Classical, Hc1],
            );
        });
    }
    table.add(case("risk ratio of a yes-or-no outcome, n = 300"), |rng, record| {
        let x: Vec<f64> = (0..300).map(|row| f64::from(row % 2)).collect();
        let y: Vec<f64> =
            x.iter().map(|x| f64::from(rng.random_bool((SLOPE * x - 0.9).exp()))).collect();
        let predictors = Predictors::new(300).numeric("x", &x);
        record_slope(
            record,
            &Regression::new(&predictors, &y).family(Family::Poisson),
            &[Classical, Hc1],
        );
    });
}
