//! Every bootstrap interval and scheme, and the jackknife.

use std::f64::consts::PI;

use anyhow::Result;
use em_sim::{FastStream, Record};
use rand::{Rng, RngExt};
use resample::{Blocks, Bootstrap, Estimate, Groups, Jackknife, Method, Predictors};
use resample::{RegressionScheme, Resampled, Statistic};
use stat_math::distribution::{normal_cdf, normal_quantile};

use super::populations::{autocorrelated, clustered, heaped, normal, skewed};
use super::{Case, Table};

const SAMPLES: usize = 10_000;

/// Coverage hardly depends on the number of resamples, while the limits fall on whole ranks.
const RESAMPLES: usize = 399;

/// The σ of a moderately skewed income (skewness 1.75), and of a very skewed one (6.2).
const SIGMA: f64 = 0.5;
const HEAVY_SIGMA: f64 = 1.0;

/// The correlation of the logarithms of two paired incomes.
const RHO: f64 = 0.6;

const ALL: &[Method] = &Method::ALL;
const DEFAULT: &[Method] = &[];

pub fn study(table: &mut Table) -> Result<()> {
    independent(table);
    heaps_and_shares(table);
    groups_and_strata(table);
    clusters(table);
    series(table);
    regressions(table);
    Ok(())
}

fn case(label: impl Into<String>) -> Case {
    Case::new(label, SAMPLES)
}

fn start(rng: &mut FastStream) -> Bootstrap {
    Bootstrap::new(RESAMPLES).seed(rng.next_u64())
}

/// Records the default interval of a run that was made with it first, and then its others.
fn record_run(
    record: &mut Record,
    name: &str,
    truth: f64,
    run: Result<Resampled, resample::Error>,
) {
    let Ok(boot) = run else { return record.add(name, truth, None::<f64>) };
    for (index, &method) in boot.methods().iter().enumerate() {
        let name =
            if index == 0 { format!("{name}, {method}") } else { format!("{name} [{method}]") };
        let estimate = Estimate::new(boot.value()).with_std_error(boot.std_error());
        record.add(
            &name,
            truth,
            boot.interval(method, 0.95).map(|interval| estimate.with_interval(interval)),
        );
    }
}

/// Records a statistic's default interval, and the `others`.
fn measure(
    record: &mut Record,
    bootstrap: &Bootstrap,
    columns: &[&[f64]],
    (statistic, truth): (Statistic, f64),
    others: &[Method],
) {
    let methods = [statistic.default_interval()].into_iter().chain(others.iter().copied());
    let run =
        bootstrap.clone().methods(methods).run_columns(&columns[..statistic.columns()], statistic);
    record_run(record, &statistic.to_string(), truth, run);
}

/// A statistic with its value in the population of [`skewed`] incomes, or of pairs of them.
fn of_incomes(statistic: Statistic, sigma: f64) -> (Statistic, f64) {
    let mean = skewed(sigma / 2.0, sigma);
    let spread = (sigma * sigma).exp_m1();
    let truth = match statistic {
        Statistic::Mean => mean,
        Statistic::Quantile(p) => skewed(normal_quantile(p), sigma),
        Statistic::Variance => mean * mean * spread,
        Statistic::StdDev => mean * spread.sqrt(),
        Statistic::Trimmed(share) => {
            let edge = normal_quantile(1.0 - share);
            mean * (normal_cdf(edge - sigma) - normal_cdf(-edge - sigma)) / (1.0 - 2.0 * share)
        }
        Statistic::Correlation => (RHO * sigma * sigma).exp_m1() / spread,
        Statistic::Spearman => 6.0 / PI * (RHO / 2.0).asin(),
        Statistic::Ratio => 1.0,
        _ => skewed(0.0, sigma),
    };
    (statistic, truth)
}

fn incomes(normals: impl IntoIterator<Item = f64>, sigma: f64) -> Vec<f64> {
    normals.into_iter().map(|z| skewed(z, sigma)).collect()
}

fn normals(n: usize, rng: &mut FastStream) -> Vec<f64> {
    (0..n).map(|_| normal(rng)).collect()
}

/// Normal values that are correlated with these by [`RHO`].
fn partners(first: &[f64], own: Vec<f64>) -> Vec<f64> {
    first.iter().zip(own).map(|(first, own)| RHO * first + (1.0 - RHO * RHO).sqrt() * own).collect()
}

fn independent(table: &mut Table) {
    let moderate = case("Skewed, n = 200");
    let fourth = "no method tried covers: most samples understate the fourth moment";
    let heavy = case("Very skewed, n = 200").sentinel().excuse("var", fourth);
    for (case, n, sigma, others) in [
        (moderate, 200, SIGMA, ALL),
        (case("Skewed, n = 30").excuse("", "small sample"), 30, SIGMA, DEFAULT),
        (heavy, 200, HEAVY_SIGMA, DEFAULT),
        (case("Very skewed, n = 30").excuse("", "small and very skewed"), 30, HEAVY_SIGMA, DEFAULT),
    ] {
        table.add(case, |rng, record| {
            let first = normals(n, rng);
            let y = incomes(partners(&first, normals(n, rng)), sigma);
            let (x, bootstrap) = (incomes(first, sigma), start(rng));
            for (statistic, others) in [
                (Statistic::Mean, ALL),
                (Statistic::Median, others),
                (Statistic::Quantile(0.9), DEFAULT),
                (Statistic::Trimmed(0.1), DEFAULT),
                (Statistic::GeometricMean, &[Method::T]),
                (Statistic::Variance, &[Method::Bca]),
                (Statistic::Ratio, &[Method::Bca]),
                (Statistic::Correlation, if others.is_empty() { &[Method::Bca] } else { others }),
                (Statistic::Spearman, DEFAULT),
            ] {
                measure(record, &bootstrap, &[&x, &y], of_incomes(statistic, sigma), others);
                record_jackknife(record, Jackknife::new(), &[&x, &y], of_incomes(statistic, sigma));
            }
        });
    }
    table.add(case("Skewed, n = 2,000"), |rng, record| {
        let x = incomes(normals(2_000, rng), SIGMA);
        measure(record, &start(rng), &[&x], of_incomes(Statistic::StdDev, SIGMA), &[Method::Bca]);
    });
    table.add(case("Normal, n = 100"), |rng, record| {
        let x = normals(100, rng);
        measure(record, &start(rng), &[&x], (Statistic::Variance, 1.0), &[Method::Bca]);
        let fitted = rand_distr::Normal::new(
            stat_math::vector::mean(&x),
            stat_math::vector::variance(&x).sqrt(),
        );
        let mean = |sample: &mut [f64]| stat_math::vector::mean(sample);
        record_run(record, "mean by closure", 0.0, start(rng).run_with(&x, mean));
        if let Ok(fitted) = fitted {
            record_run(
                record,
                "mean, parametric",
                0.0,
                start(rng).run_parametric(&x, fitted, mean),
            );
        }
        for target in [(Statistic::Mean, 0.0), (Statistic::Variance, 1.0)] {
            record_jackknife(record, Jackknife::new(), &[&x], target);
        }
    });
}

/// Records a statistic that the jackknife accepts.
fn record_jackknife(
    record: &mut Record,
    jackknife: Jackknife,
    columns: &[&[f64]],
    (statistic, truth): (Statistic, f64),
) {
    match jackknife.run_columns(&columns[..statistic.columns()], statistic) {
        Err(resample::Error::JackknifeOfQuantile) => {}
        result => record.add(
            &format!("{statistic}, jackknife"),
            truth,
            result.map(|result| result.estimate()),
        ),
    }
}

fn heaps_and_shares(table: &mut Table) {
    let sigma = 0.8;
    // Each step of 50 lies within one heap.
    let share_below = |income: f64| normal_cdf((income / skewed(0.0, sigma)).ln() / sigma);
    let steps = (0..4_000).map(|step| 50.0 * f64::from(step));
    let mean: f64 =
        steps.map(|low| heaped(low + 25.0) * (share_below(low + 50.0) - share_below(low))).sum();
    let on_heap = "the truth lies on a heap";
    let heaps =
        case("Heaped, n = 200").conservative("median", on_heap).conservative("quantile", on_heap);
    table.add(heaps, |rng, record| {
        let x: Vec<f64> = incomes(normals(200, rng), sigma).into_iter().map(heaped).collect();
        let bootstrap = start(rng);
        measure(record, &bootstrap, &[&x], (Statistic::Mean, mean), ALL);
        for (statistic, others) in [(Statistic::Median, ALL), (Statistic::Quantile(0.9), ALL)] {
            let truth = heaped(of_incomes(statistic, sigma).1);
            measure(record, &bootstrap, &[&x], (statistic, truth), others);
        }
    });
    for (case, n) in [
        (case("A share of 10%, n = 200"), 200),
        (case("A share of 10%, n = 30").excuse("", "small sample"), 30),
    ] {
        table.add(case, |rng, record| {
            let x: Vec<f64> = (0..n).map(|_| f64::from(rng.random_bool(0.1))).collect();
            measure(record, &start(rng), &[&x], (Statistic::Mean, 0.1), DEFAULT);
        });
    }
}

fn groups_and_strata(table: &mut Table) {
    let sides = Groups::from_keys((0..200).map(|row| row >= 60)).0;
    table.add(case("Difference, skewed groups of 60 and 140"), |rng, record| {
        let mut x = incomes(normals(200, rng), SIGMA);
        x[..60].iter_mut().for_each(|income| *income *= 2.0);
        let bootstrap = start(rng).between(&sides);
        // Twice a statistic, less the statistic, is the statistic.
        measure(record, &bootstrap, &[&x], of_incomes(Statistic::Mean, SIGMA), ALL);
        measure(record, &bootstrap, &[&x], of_incomes(Statistic::Median, SIGMA), DEFAULT);
    });
    for (count, size, others) in [(4, 50, ALL), (20, 5, DEFAULT), (50, 2, DEFAULT)] {
        let strata = Groups::from_keys((0..count * size).map(|row| row / size)).0;
        table.add(case(format!("Skewed, {count} strata of {size}")), |rng, record| {
            // Equally likely slices of a normal variable that explains half the variance.
            let sliced = |&stratum: &u32| {
                let within = rng.sample::<f64, _>(rand_distr::Open01);
                (normal_quantile((f64::from(stratum) + within) / count as f64) + normal(rng))
                    / 2_f64.sqrt()
            };
            let x = incomes(strata.codes().iter().map(sliced), SIGMA);
            mean_and_median(record, &start(rng).strata(&strata), &x, others);
        });
    }
}

fn mean_and_median(record: &mut Record, bootstrap: &Bootstrap, incomes: &[f64], others: &[Method]) {
    measure(record, bootstrap, &[incomes], of_incomes(Statistic::Mean, SIGMA), others);
    measure(record, bootstrap, &[incomes], of_incomes(Statistic::Median, SIGMA), DEFAULT);
}

fn cluster_sizes(count: usize, rng: &mut FastStream) -> Vec<usize> {
    (0..count).map(|_| rng.random_range(3..=13)).collect()
}

fn clusters(table: &mut Table) {
    const ICC: f64 = 0.2;
    for (case, count, per_stratum, two_stage, others) in [
        (case("Skewed, 40 clusters of 3 to 13"), 40, 40, false, ALL),
        (case("The same in two stages"), 40, 40, true, ALL),
        (case("Skewed, 8 clusters").excuse("", "few clusters"), 8, 8, false, DEFAULT),
        (case("Skewed, 20 strata of 2 clusters"), 40, 2, false, DEFAULT),
        (case("Skewed, 10 strata of 4 clusters"), 40, 4, false, DEFAULT),
    ] {
        table.add(case, |rng, record| {
            let sizes = cluster_sizes(count, rng);
            let (first, codes) = clustered(&sizes, ICC, rng);
            let y = incomes(partners(&first, clustered(&sizes, ICC, rng).0), SIGMA);
            let strata = Groups::from_keys(codes.iter().map(|code| code / per_stratum)).0;
            let (x, clusters) = (incomes(first, SIGMA), Groups::from_keys(codes).0);
            let bootstrap = start(rng).strata(&strata).clusters(&clusters);
            let bootstrap = if two_stage { bootstrap.two_stage() } else { bootstrap };
            mean_and_median(record, &bootstrap, &x, others);
            if strata.count() == 1 && !two_stage {
                for statistic in [
                    Statistic::Trimmed(0.1),
                    Statistic::Ratio,
                    Statistic::Correlation,
                    Statistic::Spearman,
                ] {
                    measure(record, &bootstrap, &[&x, &y], of_incomes(statistic, SIGMA), DEFAULT);
                }
                record_jackknife(
                    record,
                    Jackknife::new().clusters(&clusters),
                    &[&x],
                    of_incomes(Statistic::Mean, SIGMA),
                );
            }
        });
    }
}

fn series(table: &mut Table) {
    for (blocks, n, phi, others) in [
        (Blocks::Circular, 500, 0.5, ALL),
        (Blocks::Moving, 500, 0.5, ALL),
        (Blocks::Stationary, 500, 0.5, ALL),
        (Blocks::Circular, 100, 0.5, DEFAULT),
        (Blocks::Circular, 1_000, 0.85, DEFAULT),
        (Blocks::Circular, 500, -0.4, DEFAULT),
    ] {
        table.add(
            case(format!("Skewed AR(1), φ = {phi}, n = {n}, {blocks} blocks")),
            |rng, record| {
                let x = incomes(autocorrelated(n, phi, rng), SIGMA);
                mean_and_median(record, &start(rng).blocks(blocks), &x, others);
            },
        );
    }
}

/// The slope of a line through a skewed x, with skewed errors whose variance is xᵖᵒʷᵉʳ.
fn measure_slope(
    record: &mut Record,
    bootstrap: &Bootstrap,
    [x, errors]: [Vec<f64>; 2],
    (sigma, power): (f64, f64),
    schemes: &[RegressionScheme],
    others: &[Method],
) {
    let x: Vec<f64> = x.into_iter().map(|z| (sigma * z).exp()).collect();
    let error = |z: f64| (SIGMA * z).exp() - (SIGMA * SIGMA / 2.0).exp();
    let y: Vec<f64> =
        x.iter().zip(errors).map(|(x, z)| x + x.powf(power / 2.0) * error(z)).collect();
    let predictors = Predictors::new(x.len()).numeric("x", x);
    let bootstrap =
        bootstrap.clone().methods([Method::T].into_iter().chain(others.iter().copied()));
    for &scheme in schemes {
        let run = bootstrap
            .run_regression(&predictors, &y, scheme)
            .and_then(|fit| fit.coefficients()[1].clone());
        record_run(record, &format!("slope, {scheme:?}").to_lowercase(), 1.0, run);
    }
}

fn regressions(table: &mut Table) {
    use RegressionScheme::{Pairs, Residual, Wild};
    let unequal = |label| case(label).excuse("residual", "assumes equal variances");
    for (case, n, shape, others) in [
        (case("Line, skewed x and errors, n = 200"), 200, (SIGMA, 0.0), ALL),
        (unequal("The same, variance growing with x"), 200, (SIGMA, 1.0), DEFAULT),
        (unequal("The same, n = 30").excuse("", "small sample"), 30, (SIGMA, 1.0), DEFAULT),
        (unequal("The same, very skewed x, n = 200"), 200, (HEAVY_SIGMA, 1.0), DEFAULT),
    ] {
        table.add(case, |rng, record| {
            let columns = [normals(n, rng), normals(n, rng)];
            measure_slope(record, &start(rng), columns, shape, &[Pairs, Wild, Residual], others);
        });
    }
    table.add(case("Line, 40 clusters of 3 to 13"), |rng, record| {
        let sizes = cluster_sizes(40, rng);
        let ((x, codes), (errors, _)) = (clustered(&sizes, 0.5, rng), clustered(&sizes, 0.5, rng));
        let bootstrap = start(rng).clusters(&Groups::from_keys(codes).0);
        measure_slope(record, &bootstrap, [x, errors], (SIGMA, 0.0), &[Pairs, Wild], DEFAULT);
    });
    table.add(
        case("Line, AR(1) x and errors, φ = 0.5, n = 300, circular blocks"),
        |rng, record| {
            let columns = [autocorrelated(300, 0.5, rng), autocorrelated(300, 0.5, rng)];
            measure_slope(
                record,
                &start(rng).blocks(Blocks::Circular),
                columns,
                (SIGMA, 0.0),
                &[Pairs],
                DEFAULT,
            );
        },
    );
}
