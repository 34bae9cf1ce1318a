//! Each path of the bootstrap, with 999 resamples of a small and a large sample.

#![allow(missing_docs, reason = "criterion's macros define undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use rand::RngExt;
use rand_distr::StandardNormal;
use resample::{Blocks, Bootstrap, Groups, Predictors, RegressionScheme, Statistic};
use stat_math::random::fast_stream;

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
        for name in ["mean", "median", "trimmed:0.1", "cor", "spearman"] {
            let statistic: Statistic = name.parse().unwrap();
            let columns = &[&x[..], &y[..]][..statistic.columns()];
            group.bench_function(name, |b| {
                b.iter(|| plain.run_columns(columns, statistic).unwrap())
            });
        }
        for (name, bootstrap) in [
            ("strata", plain.clone().strata(&strata)),
            ("clusters", plain.clone().clusters(&clusters)),
            ("blocks", plain.clone().blocks(Blocks::Circular).block_length(n.isqrt())),
        ] {
            group.bench_function(name, |b| b.iter(|| bootstrap.run(&x, Statistic::Mean).unwrap()));
        }
        for scheme in [RegressionScheme::Pairs, RegressionScheme::Residual, RegressionScheme::Wild]
        {
            let run = || plain.run_regression(&predictors, &y, scheme).unwrap();
            group.bench_function(format!("{scheme:?}"), |b| b.iter(run));
        }
        let mean = |sample: &mut [f64]| stat_math::vector::mean(sample);
        group.bench_function("closure", |b| b.iter(|| plain.run_with(&x, mean).unwrap()));
    }
}

criterion_group!(benches, paths);
criterion_main!(benches);
