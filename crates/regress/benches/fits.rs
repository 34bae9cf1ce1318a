//! Long, wide and tiny fits.

use std::hint::black_box;

use criterion::Criterion;
use rand::RngExt;
use regress::{Covariance, Family, Groups, Predictors, Regression, Ridge};

fn main() {
    const ROWS: usize = 1_000_000;
    let mut random = stat_math::random::fast_stream(1.into(), 0);
    let columns: Vec<Vec<f64>> =
        (0..31).map(|_| (0..ROWS).map(|_| random.random()).collect()).collect();
    let mut groups =
        |count: u32| Groups::from_keys((0..ROWS).map(|_| random.random_range(0..count))).0;
    let (firms, towns, grades) = (groups(5_000), groups(500), groups(7));
    // The slope of the first column is 1, and the rest is noise.
    let y: &Vec<f64> = &columns[30].iter().zip(&columns[0]).map(|(u, x)| u + x).collect();
    let passed: Vec<f64> = columns[30]
        .iter()
        .zip(&columns[0])
        .map(|(&u, &x)| f64::from(u < Family::Binomial.mean(x)))
        .collect();
    let numbers = |count: usize, rows: usize| {
        columns[..count]
            .iter()
            .fold(Predictors::new(rows), |x, column| x.numbers("x", &column[..rows]))
    };
    let (long, tiny) = (numbers(30, ROWS), numbers(2, 32));
    let (by_town, by_grade) = (
        numbers(3, ROWS).categories("town", &towns),
        numbers(2, ROWS).categories("grade", &grades),
    );

    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let models = [
        ("30 numbers, clustered", Regression::new(&long, y).clusters(&firms)),
        ("30 numbers, HC1", Regression::new(&long, y)),
        ("30 numbers, HC3", Regression::new(&long, y).covariance(Covariance::Hc3)),
        ("30 numbers, CR2", Regression::new(&long, y).clusters(&firms).covariance(Covariance::Hc2)),
        ("500 levels, clustered", Regression::new(&by_town, y).clusters(&firms)),
        ("500 levels, HC1", Regression::new(&by_town, y)),
        ("logit", Regression::new(&by_grade, &passed).family(Family::Binomial)),
        ("32 rows", Regression::new(&tiny, &y[..32])),
    ];
    for (name, model) in models {
        criterion.bench_function(name, |bench| {
            let slope = model.fit().unwrap().coefficients().estimates()[1].unwrap();
            assert!((slope.value() - 1.0).abs() < 5.0 * slope.std_error().unwrap(), "{name}");
            bench.iter(|| black_box(&model).fit().unwrap());
        });
    }
    let small = Regression::new(&tiny, &y[..32]).solve().unwrap();
    let counts = [0.0, 1.0, 2.0, 1.0].repeat(8);
    let direct = Regression::new(&tiny, &y[..32]).weights(&counts).solve().unwrap().values()[1];
    assert!((small.refit(&counts).unwrap()[1].unwrap() - direct.unwrap()).abs() < 1e-10);
    criterion
        .bench_function("32 rows, refit", |bench| bench.iter(|| small.refit(&counts).unwrap()));
    criterion.bench_function("ridge by leave-one-out", |bench| {
        bench.iter(|| {
            let best = Ridge::new(&long, y).path().unwrap().best().unwrap();
            assert!((best.values()[1].unwrap() - 1.0).abs() < 0.01);
        });
    });
    criterion.final_summary();
}
