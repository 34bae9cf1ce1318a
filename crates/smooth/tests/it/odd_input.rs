//! Whatever the values, a method gives finite numbers or an error.

use proptest::prelude::*;
use proptest::sample::select;
use smooth::{Bandwidth, Bins, Convention, Degree, Kernel, Means, Pairs, Rule, Sample};

use crate::data::seeded;

fn value() -> impl Strategy<Value = f64> {
    let odd =
        [0.0, -0.0, 1.0, 0.3, 0.1 + 0.2, 5e-324, 1e-300, 1e-30, 1e15, 1e15 + 1.0, -1e30, 9e149];
    prop_oneof![4 => select(odd.to_vec()), 1 => -3.0..3.0]
}

/// Rows of x, y and weight: a few odd ones, repeated or among many ordinary ones.
fn table() -> impl Strategy<Value = [Vec<f64>; 3]> {
    let row =
        [value().boxed(), value().boxed(), select(&[0.0, 1.0, 1.0, 3.0, 1e-40, 1e40][..]).boxed()];
    let sizes = select(&[(1, 0), (1, 0), (1, 0), (3000, 0), (1, 30), (1, 600), (900, 9000)][..]);
    (prop::collection::vec(row, 1..6), sizes).prop_map(|(rows, (repeats, ordinary))| {
        let ordinary = (0..ordinary).map(|i| [f64::from(i).sin(), f64::from(i * i).cos(), 1.0]);
        let rows: Vec<[f64; 3]> = rows.repeat(repeats).into_iter().chain(ordinary).collect();
        [0, 1, 2].map(|column| rows.iter().map(|row| row[column]).collect())
    })
}

fn bandwidth() -> impl Strategy<Value = Bandwidth> {
    prop_oneof![
        Just(Bandwidth::Auto),
        select(&Rule::ALL[..]).prop_map_into(),
        value().prop_map_into()
    ]
}

fn convention() -> impl Strategy<Value = Convention> {
    select(&[Convention::Accurate, Convention::Accurate, Convention::R][..])
}

#[test]
fn extreme_weights_neither_panic_nor_overflow() {
    let sample = Sample::weighted(&[0.0, 1.0, 5e-324], &[1.0, 1e-40, 1.0]).unwrap();
    assert!(matches!(sample.density().estimate(), Err(smooth::Error::NoSolution { .. })));
    let (x, weights) = ([0.0, 1.0].repeat(3000), [1e40, 1.0].repeat(3000));
    let density = Sample::weighted(&x, &weights).unwrap().density().estimate();
    assert!(matches!(density, Err(smooth::Error::NoSolution { .. })));
    let means = Means::of(&[0.0, 9e149]).weights(&[1e40; 2]).in_bins(&[0.0; 2], Bins::Width(1.0));
    assert_eq!(means, Err(smooth::Error::Overflow));
}

#[test]
fn a_subnormal_range_counts_as_one_value() {
    let pairs = Pairs::new(&[0.0, 0.0, 5e-324], &[0.0; 3]).unwrap();
    let curve = pairs.regression().degree(Degree::Constant).fit();
    assert!(matches!(curve, Err(smooth::Error::TooFewDistinct { found: 1, .. })));
}

#[test]
fn subnormal_quartiles_end_the_search_for_a_bandwidth() {
    for repeats in [1, 3000] {
        let x = [0.0, 0.0, 5e-324, 5e-324, 1.0].repeat(repeats);
        for rule in [Rule::Sj, Rule::Ucv] {
            let found = Sample::new(&x).unwrap().bandwidth(rule);
            assert_eq!(found, Err(smooth::Error::NoSolution { rule }));
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn densities([x, _, weights] in table(), bandwidth in bandwidth(), kernel in select(&Kernel::ALL[..]), convention in convention()) {
        for sample in [Sample::new(&x), Sample::weighted(&x, &weights)].iter().flatten() {
            if let Ok(density) = sample.density().bandwidth(bandwidth).kernel(kernel).convention(convention).estimate() {
                prop_assert!(density.x().is_sorted() && density.values().iter().all(|f| f.is_finite() && *f >= 0.0));
            }
        }
    }

    #[test]
    fn bins([x, y, weights] in table(), width in value()) {
        for bins in [Bins::Sturges, Bins::Scott, Bins::Width(width), Bins::Quantiles(3)] {
            if let Ok(histogram) = Sample::new(&x).unwrap().histogram(bins) {
                prop_assert_eq!(histogram.bars().iter().map(|bar| bar.count).sum::<f64>(), x.len() as f64);
                prop_assert!(histogram.bars().iter().all(|bar| bar.density.is_finite()), "{bins}");
            }
            if let Ok(means) = Means::of(&y).weights(&weights).in_bins(&x, bins) {
                let errors = means.cells().filter_map(|cell| cell.mean.std_error());
                let line = means.line().into_iter().flat_map(|line| [line.intercept, line.slope, line.mse]);
                let values = means.cells().map(|cell| cell.mean.value());
                prop_assert!(values.chain(errors).chain(line).chain([means.mse()]).all(f64::is_finite), "{means:?}");
            }
        }
    }

    #[test]
    fn regressions(
        [x, y, _] in table(),
        bandwidth in bandwidth(),
        kernel in select(&Kernel::ALL[..]),
        degree in select(&[Degree::Constant, Degree::Linear, Degree::Quadratic][..]),
        convention in convention(),
    ) {
        let fit = |pairs: Pairs<'_>| pairs.regression().bandwidth(bandwidth).kernel(kernel).degree(degree).convention(convention).fit();
        if let Ok(curve) = Pairs::new(&x, &y).and_then(fit) {
            prop_assert!(curve.fits().iter().flatten().all(|fit| fit.value().is_finite()));
            prop_assert!(curve.fits()[0].is_some() && curve.scores().iter().all(|score| !score.mse.is_nan()));
        }
    }
}
