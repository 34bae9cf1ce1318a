//! Each path of the bootstrap, with 999 resamples of a small and a large sample.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use rand::RngExt;
use rand_distr::StandardNormal;
use resample::{Blocks, Bootstrap, Groups, Predictors, RegressionScheme, Resampled, Statistic};
use stat_math::random::fast_stream;
use stat_math::vector::{mean, variance};

fn paths(criterion: &mut Criterion) {
    for n in [30, 100_000] {
        let mut generator = fast_stream(1.into(), 0);
        let mut normal = || generator.sample::<f64, _>(StandardNormal);
        let x: Vec<f64> = (0..n).map(|_| normal().exp()).collect();
        let y: Vec<f64> = x.iter().map(|x| 0.3 * x + normal()).collect();
        let strata = Groups::from_keys((0..n).map(|row| row % 3)).0;
        let clusters = Groups::from_keys((0..n).map(|row| row / 3)).0;
        let predictors = Predictors::new(n).numbers("x", &x[..]);
        let plain = Bootstrap::new(999).seed(1);

        let mut group = criterion.benchmark_group(format!("{n} rows"));
        group.sample_size(10);
        // A large sample's standard error must be near the one that theory gives, where it gives one.
        let mut time = |name: &str, std_error: Option<f64>, run: &dyn Fn() -> Resampled| {
            let boot = run();
            assert!(boot.estimate().interval().unwrap().contains(boot.value()), "{name}");
            if let Some(expected) = std_error.filter(|_| n > 30) {
                assert!((boot.std_error() / expected - 1.0).abs() < 0.25, "{name}: {boot}");
            }
            group.bench_function(name, |b| b.iter(run));
        };
        let of_mean = (variance(&x) / n as f64).sqrt();
        let of_median = (std::f64::consts::FRAC_PI_2 / n as f64).sqrt();
        let of_slope = (variance(&x) * n as f64).sqrt().recip();
        for (name, std_error) in [
            ("mean", Some(of_mean)),
            ("median", Some(of_median)),
            ("trimmed:0.1", None),
            ("cor", None),
            ("spearman", None),
        ] {
            let statistic: Statistic = name.parse().unwrap();
            let columns = &[&x[..], &y[..]][..statistic.columns()];
            time(name, std_error, &|| plain.run_columns(columns, statistic).unwrap());
        }
        for (name, bootstrap) in [
            ("strata", plain.clone().strata(&strata)),
            ("clusters", plain.clone().clusters(&clusters)),
            ("blocks", plain.clone().blocks(Blocks::Circular).block_length(n.isqrt())),
        ] {
            time(name, Some(of_mean), &|| bootstrap.run(&x, Statistic::Mean).unwrap());
        }
        for scheme in [RegressionScheme::Pairs, RegressionScheme::Residual, RegressionScheme::Wild]
        {
            let fit = || plain.run_regression(&predictors, &y, scheme).unwrap();
            time(&format!("{scheme:?}"), Some(of_slope), &|| fit().get("x").unwrap().clone());
        }
        time("closure", Some(of_mean), &|| plain.run_with(&x, |sample| mean(sample)).unwrap());
    }
}

criterion_group!(benches, paths);
criterion_main!(benches);
