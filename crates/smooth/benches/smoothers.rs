//! Times the default density and regression on plain and on awkward samples.
#![allow(missing_docs, reason = "criterion's macros make public functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use rand::RngExt;
use rand_distr::StandardNormal;
use smooth::{Density, Pairs, Sample};

type Shape = (&'static str, fn(usize, f64) -> f64);

const SHAPES: [Shape; 4] = [
    ("normal", |_, z| z),
    ("outlier", |row, z| if row == 0 { 1e9 } else { z }),
    ("ties", |_, z| (10.0 * z).round() / 10.0),
    ("long tail", |_, z| (1.5 * z).exp()),
];

fn smoothers(criterion: &mut Criterion) {
    let mut rng = stat_math::random::stream(1.into(), 0);
    for n in [200, 1_000_000] {
        let mut group = criterion.benchmark_group(format!("{n} rows"));
        group.sample_size(10);
        for (name, shape) in SHAPES {
            let x: Vec<f64> = (0..n).map(|row| shape(row, rng.sample(StandardNormal))).collect();
            let y: Vec<f64> = x.iter().map(|x| (2.0 * x).sin() + rng.random::<f64>()).collect();
            let density = || Sample::new(&x).unwrap().density().estimate().unwrap();
            assert!((area(&density()) - 1.0).abs() < 0.02, "{name}");
            group.bench_function(format!("density, {name}"), |bencher| bencher.iter(density));

            // The noise has a variance of 1/12, and the signal of about 1/2.
            let curve = || Pairs::new(&x, &y).unwrap().regression().fit().unwrap();
            let mse = curve().cv_mse().unwrap();
            assert!((0.06..if n > 200 { 0.09 } else { 0.3 }).contains(&mse), "{name}: {mse}");
            group.bench_function(format!("regression, {name}"), |bencher| bencher.iter(curve));
        }
    }
}

/// By trapezoids.
fn area(density: &Density) -> f64 {
    let steps = density.x().windows(2).zip(density.values().windows(2));
    steps.map(|(x, f)| (x[1] - x[0]) * (f[0] + f[1]) / 2.0).sum()
}

criterion_group!(benches, smoothers);
criterion_main!(benches);
