//! Absorbed effects, crossed clusters, the tests of the wild cluster bootstrap, and predictions.

use em_sim::{Estimate, FastStream, Interval, Record};
use rand::RngExt;
use rand_distr::{Binomial, Distribution, Gamma, Poisson};
use regress::Covariance::{Classical, Hc1};
use regress::{Absorbed, Family, Groups, Level, Predictors, Progress, Regression};
use resample::{Bootstrap, Jackknife};

use super::populations::{autocorrelated, normal};
use super::table::record_test;
use super::{Case, Table};

const SAMPLES: usize = 5_000;
const SLOPE: f64 = 0.5;

pub fn study(table: &mut Table) {
    absorbed(table);
    crossed(table);
    treatments(table);
    trials(table);
    predictions(table);
}

fn groups(rows: usize, code: impl Fn(usize) -> usize) -> Groups {
    Groups::from_keys((0..rows).map(code)).0
}

/// A normal value for each row, plus one for its level in each factor.
fn shared(factors: &[Groups], rng: &mut FastStream) -> Vec<f64> {
    let mut values: Vec<f64> = (0..factors[0].len()).map(|_| normal(rng)).collect();
    for factor in factors {
        let effects: Vec<f64> = (0..factor.count()).map(|_| normal(rng)).collect();
        values
            .iter_mut()
            .zip(factor.codes())
            .for_each(|(value, &code)| *value += effects[code as usize]);
    }
    values
}

/// For each of some units, a series over so many periods.
fn series(units: usize, periods: usize, rng: &mut FastStream) -> Vec<f64> {
    (0..units).flat_map(|_| autocorrelated(periods, 0.7, rng)).collect()
}

fn response(x: &[f64], errors: &[f64]) -> Vec<f64> {
    x.iter().zip(errors).map(|(x, error)| SLOPE * x + error).collect()
}

/// Records the slope by default, and with the textbook's interval, which is fixest's.
fn record_slope(
    record: &mut Record,
    x: &[f64],
    y: &[f64],
    effects: &[Groups],
    clusters: &[Groups],
) {
    let x = Predictors::new(y.len()).numbers("x", x);
    let within = Absorbed::new(&x, y, effects, None, Progress::NONE).ok();
    let model = within.as_ref().map_or_else(|| Regression::new(&x, y), Absorbed::regression);
    let model = model.crossed_clusters(clusters);
    for (name, model) in [("default", model.clone()), ("[HC1]", model.covariance(Hc1))] {
        record.add(name, SLOPE, model.fit().ok().and_then(|fit| fit.coefficients().get("x")));
    }
}

fn absorbed(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Absorbed: {label}"), SAMPLES);
    let people = [groups(200, |row| row / 2)];
    table.add(case("100 people seen twice, unequal variances"), |rng, record| {
        let x = shared(&people, rng);
        let errors: Vec<f64> = x.iter().map(|x| (0.5 + x.abs()) * normal(rng)).collect();
        record_slope(record, &x, &response(&x, &errors), &people, &[]);
    });
    let panel = [groups(360, |row| row / 6), groups(360, |row| row % 6)];
    table.add(case("60 people by 6 years, clustered by person"), |rng, record| {
        let x = series(60, 6, rng);
        record_slope(record, &x, &response(&x, &series(60, 6, rng)), &panel, &panel[..1]);
    });
    let (pairs, clusters) = ([groups(300, |row| row / 10)], [groups(300, |row| row / 5)]);
    table.add(case("30 pairs of clusters, one of each treated").sentinel(), |rng, record| {
        let x: Vec<f64> = clusters[0].codes().iter().map(|code| f64::from(code % 2)).collect();
        record_slope(record, &x, &response(&x, &shared(&clusters, rng)), &pairs, &clusters);
    });
    table.add(case("150 workers in 40 firms over 4 years, clustered by firm"), |rng, record| {
        let mut firm = 0;
        let next = |row: usize| {
            if row.is_multiple_of(4) || rng.random_bool(0.15) {
                firm = rng.random_range(0..40);
            }
            firm
        };
        let firms = Groups::from_keys((0..600).map(next)).0;
        let shocks = [groups(600, |row| 4 * firms.codes()[row] as usize + row % 4)];
        let effects = [firms, groups(600, |row| row / 4), groups(600, |row| row % 4)];
        let x = shared(&shocks, rng);
        record_slope(record, &x, &response(&x, &shared(&shocks, rng)), &effects, &effects[..1]);
    });
}

fn crossed(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Crossed clusters: {label}"), SAMPLES);
    let few = |label| case(label).conservative("default", "takes the df of the fewer clusters");
    for (case, firms, years) in
        [(few("30 firms by 30 years"), 30, 30), (few("40 firms by 8 years"), 40, 8)]
    {
        let rows = firms * years;
        let both = [groups(rows, |row| row / years), groups(rows, |row| row % years)];
        table.add(case, |rng, record| {
            let x = shared(&both, rng);
            record_slope(record, &x, &response(&x, &shared(&both, rng)), &[], &both);
        });
    }
    let both = [groups(600, |row| row / 20), groups(600, |row| row % 20)];
    table.add(few("30 firms by 20 years, both absorbed"), |rng, record| {
        let x = series(30, 20, rng);
        record_slope(record, &x, &response(&x, &series(30, 20, rng)), &both, &both);
    });
}

/// Differences in differences, where the treatment has no effect.
fn treatments(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Treated from year 4 of 6: {label}"), SAMPLES);
    for (case, states, treated) in [
        (case("15 of 30 states"), 30, 15),
        (case("5 of 10 states"), 10, 5),
        (case("4 of 30 states").conservative("", "few treated clusters"), 30, 4),
    ] {
        let rows = 6 * states;
        let effects = [groups(rows, |row| row / 6), groups(rows, |row| row % 6)];
        let x: Vec<f64> =
            (0..rows).map(|row| f64::from(row / 6 < treated && row % 6 >= 3)).collect();
        let predictors = Predictors::new(rows).numbers("x", &x);
        table.add(case, |rng, record| {
            let errors = series(states, 6, rng);
            record_slope(record, &x, &response(&x, &errors), &effects, &effects[..1]);
            let bootstrap = Bootstrap::new(399).seed(rng.random::<u64>()).clusters(&effects[0]);
            let wild = bootstrap.run_absorbed(&predictors, &errors, &effects).ok();
            record.add("wild", 0.0, wild.and_then(|fit| Some(fit.get("x")?.estimate())));
            let terms = Jackknife::new().clusters(&effects[0]).run_regression(
                &predictors,
                &errors,
                &effects,
            );
            let jackknifed = terms.and_then(|mut terms| terms.remove(0).jackknifed);
            record.add("jackknife", 0.0, jackknifed.ok().map(|own| own.estimate()));
        });
    }
}

fn trials(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Successes in 30 trials: {label}"), SAMPLES);
    for (case, rows, spread) in [
        (case("60 rows"), 60, 0.0),
        (case("60 overdispersed rows"), 60, 0.15),
        (case("6 rows").conservative("default", "small sample"), 6, 0.0),
    ] {
        let (dose, trials): (Vec<f64>, _) =
            ((0..rows).map(|row| 3.0 * row as f64 / rows as f64 - 1.5).collect(), vec![30.0; rows]);
        let x = Predictors::new(rows).numbers("x", &dose);
        table.add(case, |rng, record| {
            let share = |dose: &f64| {
                let chance =
                    Family::Binomial.mean(SLOPE * dose) + spread * rng.random_range(-2.0..2.0);
                Binomial::new(30, chance).map_or(0, |law| law.sample(rng)) as f64 / 30.0
            };
            let shares: Vec<f64> = dose.iter().map(share).collect();
            let model = Regression::new(&x, &shares).trials(&trials);
            for (name, model) in
                [("default", model.clone()), ("[classical]", model.covariance(Classical))]
            {
                record.add(
                    name,
                    SLOPE,
                    model.fit().ok().and_then(|fit| fit.coefficients().get("x")),
                );
            }
        });
    }
}

/// From a saved model: the mean at x = 1.5, and a new observation at a new x.
fn predictions(table: &mut Table) {
    let case = |label: &str| Case::new(format!("Prediction: {label}"), SAMPLES);
    type Draw = fn(f64, &mut FastStream) -> f64;
    let count: Draw = |mean, rng| {
        let mean = mean * Gamma::new(4.0, 0.25).map_or(1.0, |law| law.sample(rng));
        Poisson::new(mean).map_or(0.0, |law| law.sample(rng))
    };
    let cases: [(Case, usize, Family, Draw); 5] = [
        (case("normal errors, n = 200"), 200, Family::Gaussian, |mean, rng| mean + normal(rng)),
        (
            case("normal errors, n = 25").conservative("", "small sample"),
            25,
            Family::Gaussian,
            |mean, rng| mean + normal(rng),
        ),
        (case("unequal variances, n = 200"), 200, Family::Gaussian, |mean, rng| {
            mean + (0.3 + (mean - 2.0).abs()) * normal(rng)
        }),
        (case("lognormal errors, n = 200"), 200, Family::Gaussian, |mean, rng| {
            mean + normal(rng).exp() - 0.5_f64.exp()
        }),
        (case("overdispersed counts, n = 200"), 200, Family::Poisson, count),
    ];
    for (case, rows, family, draw) in cases {
        table.add(case, |rng, record| {
            let mean = |x: f64| family.mean(2.0 + SLOPE * x);
            let (x, at): (Vec<f64>, _) =
                ((0..rows).map(|_| normal(rng)).collect(), [1.5, normal(rng)]);
            let y: Vec<f64> = x.iter().map(|&x| draw(mean(x), rng)).collect();
            let (x, new) =
                (Predictors::new(rows).numbers("x", x), Predictors::new(2).numbers("x", &at[..]));
            let (model, next) = (Regression::new(&x, &y).family(family), draw(mean(at[1]), rng));
            let exact = model.fit().and_then(|fit| fit.predict(&new));
            record.add("mean [Fit::predict]", mean(at[0]), exact.ok().map(|means| means[0]));
            for (suffix, model) in
                [("", model.clone()), (" [classical]", model.covariance(Classical))]
            {
                let (of_mean, range) = predict(&model, &new).unzip();
                record.add(&format!("mean{suffix}"), mean(at[0]), of_mean);
                let holds = range.map(|range| f64::from(range.contains(next)));
                record_test(record, &format!("range{suffix}"), holds);
            }
        });
    }
}

/// The mean at the first row, and the range at the second.
fn predict(model: &Regression, new: &Predictors) -> Option<(Estimate, Interval)> {
    let (fit, level) = (model.fit().ok()?, Level::default());
    let own = fit.uncertainty().ok()?;
    let means = own.predict(fit.solution().equation(), new, None, level, Progress::NONE).ok()?;
    Some((means[0], own.ranges(fit.family(), &means, level)?[1]?))
}
