//! Times the default density and regression on plain and on awkward samples.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use rand::RngExt;
use rand_distr::StandardNormal;
use smooth::{Pairs, Sample};

type Shape = (&'static str, fn(usize, f64) -> f64);

const SHAPES: [Shape; 4] = [
    ("normal", |_, z| z),
    ("outlier", |row, z| if row == 0 { 1e9 } else { z }),
    ("ties", |_, z| (10.0 * z).round() / 10.0),
    ("long tail", |_, z| (1.5 * z).exp()),
];

fn smoothers(criterion: &mut Criterion) {
    let mut rng = stat_math::random::stream(1.into(), 0);
    let mut group = criterion.benchmark_group("a million rows");
    group.sample_size(10);
    for (name, shape) in SHAPES {
        let x: Vec<f64> =
            (0..1_000_000).map(|row| shape(row, rng.sample(StandardNormal))).collect();
        let y: Vec<f64> = x.iter().map(|x| (2.0 * x).sin() + rng.random::<f64>()).collect();
        group.bench_function(format!("density, {name}"), |bencher| {
            bencher.iter(|| Sample::new(&x).unwrap().density().estimate().unwrap());
        });
        group.bench_function(format!("regression, {name}"), |bencher| {
            bencher.iter(|| Pairs::new(&x, &y).unwrap().regression().fit().unwrap());
        });
    }
    group.finish();
}

criterion_group!(benches, smoothers);
criterion_main!(benches);
