//! Times a study and a mixture fit.
#![allow(missing_docs, reason = "criterion's macros declare undocumented functions")]

use criterion::{Criterion, criterion_group, criterion_main};
use em_sim::{Family, FastStream, LatentModel, LatentStudy, Mixture};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

fn study(c: &mut Criterion) {
    for model in [LatentModel::PoissonExponential, LatentModel::BernoulliBeta] {
        let study = LatentStudy::new(model).replicates(10_000).seed(1);
        for cell in study.run().unwrap().cells() {
            let coverage = cell.theta.coverage().unwrap().value();
            assert!((coverage - 0.95).abs() < 0.04, "{:?}: {coverage}", cell.scenario);
        }
        c.bench_function(&format!("study {model:?}"), |b| b.iter(|| study.run().unwrap()));
    }
}

fn mixture(c: &mut Criterion) {
    let mut rng = FastStream::seed_from_u64(1);
    let [x, y, z] = [0, 1, 2].map(|column| {
        let shift = |row: u32| if row % 4 == column { 3.0 } else { 0.0 };
        (0..100_000)
            .map(|row| shift(row) + rng.sample::<f64, _>(StandardNormal))
            .collect::<Vec<_>>()
    });
    let mixture = Mixture::new(Family::Gaussian, 4..=4).seed(1);
    for component in mixture.fit(&[&x, &y, &z]).unwrap().components() {
        assert!((component.share().value() - 0.25).abs() < 0.01);
    }
    c.bench_function("four normals in three columns", |b| {
        b.iter(|| mixture.fit(&[&x, &y, &z]).unwrap())
    });
}

criterion_group!(benches, study, mixture);
criterion_main!(benches);
