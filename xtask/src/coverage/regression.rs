//! The slope of a regression under each covariance.

use anyhow::Result;
use em_sim::{FastStream, Record};
use rand::RngExt;
use rand_distr::{Distribution, Gamma, Poisson};
use regress::Covariance::{self, Classical, Hc0, Hc1, Hc2, Hc3};
use regress::{Family, Groups, Predictors, Regression};

use super::populations::{clustered, normal};
use super::{Case, Table};

const SAMPLES: usize = 4_000;
const SLOPE: f64 = 0.5;

pub fn study(table: &mut Table) -> Result<()> {
    linear(table);
    clusters(table);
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
        Classical => "classical",
        Hc0 => "HC0",
        Hc1 => "HC1",
        Hc2 => "HC2",
        Hc3 => "HC3",
    }
}

fn draw(n: usize, rng: &mut FastStream) -> Vec<f64> {
    (0..n).map(|_| normal(rng)).collect()
}

fn linear(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Linear: {label}"), SAMPLES);
    let unequal = |label| case(label).excuse("classical", "assumes equal variances");
    let [same, lognormal, equal, spread]: [fn(f64) -> f64; 4] =
        [|x| x, f64::exp, |_| 1.0, |x| 0.5 + x.abs()];
    let cases = [
        (case("equal variances, n = 200"), 200, same, equal),
        (unequal("unequal variances, n = 200"), 200, same, spread),
        (case("unequal variances, n = 25").excuse("", "small sample"), 25, same, spread),
        (
            case("unequal variances, lognormal x, n = 200")
                .excuse("", "a few rows carry the slope"),
            200,
            lognormal,
            spread,
        ),
    ];
    for (case, n, shape, deviation) in cases {
        table.add(case, |rng, record| {
            let x: Vec<f64> = draw(n, rng).into_iter().map(shape).collect();
            let y: Vec<f64> =
                x.iter().map(|&x| 1.0 + SLOPE * x + deviation(x) * normal(rng)).collect();
            let predictors = Predictors::new(n).numeric("x", &x).numeric("z", draw(n, rng));
            record_slope(record, &Regression::new(&predictors, &y), &[Classical, Hc0, Hc2, Hc3]);
        });
    }
    table.add(unequal("sampling weights, n = 400"), |rng, record| {
        let (x, weights) =
            (draw(400, rng), Vec::from_iter(draw(400, rng).iter().map(|z| (0.6 * z).exp())));
        let y: Vec<f64> = x.iter().map(|x| SLOPE * x + normal(rng)).collect();
        let predictors = Predictors::new(400).numeric("x", &x);
        record_slope(
            record,
            &Regression::new(&predictors, &y).weights(&weights),
            &[Classical, Hc3],
        );
    });
}

fn clusters(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Clustered: {label}"), SAMPLES / 2);
    let uneven = |count: usize| (0..count).map(|cluster| 2 + (cluster % 10).pow(2) / 2).collect();
    let cases = [
        (case("100 clusters of 8"), vec![8; 100]),
        (
            case("100 clusters of 2 to 42").excuse("default", "a few large clusters dominate"),
            uneven(100),
        ),
        (case("10 clusters of 2 to 42").excuse("", "few clusters"), uneven(10)),
    ];
    for (case, sizes) in cases {
        table.add(case, |rng, record| {
            let ((x, codes), (errors, _)) =
                (clustered(&sizes, 0.5, rng), clustered(&sizes, 0.3, rng));
            let y: Vec<f64> = x.iter().zip(errors).map(|(x, error)| SLOPE * x + error).collect();
            let (predictors, groups) =
                (Predictors::new(x.len()).numeric("x", &x), Groups::from_keys(codes).0);
            record_slope(record, &Regression::new(&predictors, &y).clusters(&groups), &[Hc2, Hc3]);
        });
    }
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
}

fn counts(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Poisson: {label}"), SAMPLES);
    let overdispersed = case("overdispersed counts, n = 500")
        .excuse("default", "the model is wrong; a note points to HC1");
    for (case, n, mixing) in
        [(case("n = 300"), 300, None), (overdispersed, 500, Gamma::new(2.0, 0.5).ok())]
    {
        table.add(case, |rng, record| {
            let x = draw(n, rng);
            let count = |&x: &f64| {
                let mean = (1.0 + SLOPE * x).exp() * mixing.map_or(1.0, |gamma| gamma.sample(rng));
                Poisson::new(mean).map_or(0.0, |law| law.sample(rng))
            };
            let y: Vec<f64> = x.iter().map(count).collect();
            let predictors = Predictors::new(n).numeric("x", &x);
            record_slope(record, &Regression::new(&predictors, &y).family(Family::Poisson), &[Hc1]);
        });
    }
}
