//! Counts of extreme arrangements are from the null distributions of SciPy 1.17.1's
//! `permutation_test`, with every arrangement tried.

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use resample::{
    Aggregate, Alternative, Arithmetic, Error, Groups, Permutation, Permuted, Statistic,
};
use stat_math::random::{FastStream, fast_stream};

use crate::common::{assert_near, mean};

const Y: [f64; 10] = [12.0, 15.0, 9.0, 20.0, 3.0, 31.0, 8.0, 11.0, 7.0, 10.0];

fn of(statistic: Statistic, y: &[f64]) -> Arithmetic<Aggregate<'_>> {
    Arithmetic::of(Aggregate::new(statistic, &[y]))
}

/// Group `code(row)` for each of so many rows.
fn coded(rows: usize, code: impl Fn(usize) -> usize) -> Groups {
    Groups::of(&(0..rows).map(code).collect::<Vec<_>>())
}

fn first(count: usize, rows: usize) -> Groups {
    coded(rows, |row| usize::from(row >= count))
}

/// The extreme arrangements of an exact test, and all of them.
fn counts(test: Result<Permuted, Error>) -> (usize, usize) {
    let test = test.unwrap();
    assert!(test.is_exact());
    let all = test.replicates().len();
    ((test.p_value() * all as f64).round() as usize, all)
}

#[test]
fn exact_tests_of_two_groups_count_as_scipy_does() {
    let (groups, both) = (first(6, 10), Permutation::new(210));
    let greater = both.clone().alternative(Alternative::Greater);
    // Far from zero, ties must still be found.
    for shift in [0.0, 1e9] {
        let y = Y.map(|y| 0.125 * y + shift);
        assert_eq!(counts(both.between(&groups, &of(Statistic::Mean, &y))), (40, 210));
        assert_eq!(counts(greater.between(&groups, &of(Statistic::Mean, &y))), (24, 210));
        assert_eq!(counts(both.clone().plain().between(&groups, &of(Statistic::Mean, &y))).0, 63);
        assert_eq!(counts(both.between(&groups, &of(Statistic::Median, &y))).0, 47);
    }
    let y = Y.map(|y| y / 10.0);
    assert_eq!(counts(both.clone().plain().between(&groups, &of(Statistic::Mean, &y))).0, 63);
    assert_eq!(counts(both.between_with(&groups, &y, |rows| mean(rows))).0, 63);
    let variation = of(Statistic::StdDev, &y) / of(Statistic::Mean, &y);
    assert_eq!(counts(both.between(&groups, &variation)).0, 50);
    assert_eq!(counts(greater.between(&groups, &variation)).0, 29);
    assert!(!Permutation::new(209).between(&groups, &variation).unwrap().is_exact());
}

#[test]
fn exact_tests_of_pairs_and_association_count_as_scipy_does() {
    let test = Permutation::new(999);
    let differences = [1.2, -0.4, 2.3, 0.8, -1.1, 1.9, 0.3, 2.8];
    assert_eq!(counts(test.paired(&differences, Statistic::Mean)), (26, 256));
    assert_eq!(counts(test.paired(&differences, Statistic::Median)), (24, 256));
    assert_near(
        test.paired(&differences, Statistic::Median).unwrap().value(),
        1.0,
        1e-12,
        "median",
    );
    let (x, y) = ([1.0, 2.0, 4.0, 4.0, 7.0, 9.0], [2.0, 1.0, 5.0, 3.0, 9.0, 4.0]);
    assert_eq!(counts(test.association(&x, &y, Statistic::Correlation)), (132, 720));
    assert_eq!(counts(test.association(&x, &y, Statistic::Spearman)), (76, 720));
}

#[test]
fn clusters_of_copies_are_tested_as_their_rows_were() {
    let (tripled, clusters) = (Y.repeat(3), coded(30, |row| row % 10));
    let test = Permutation::new(999).clusters(&clusters);
    let groups = coded(30, |row| usize::from(row % 10 >= 6));
    assert_eq!(counts(test.between(&groups, &of(Statistic::Mean, &tripled))), (40, 210));
    assert_eq!(counts(test.between(&groups, &of(Statistic::Median, &tripled))), (47, 210));
    let differences = [1.2, -0.4, 2.3, 0.8, -1.1, 1.9, 0.3, 2.8].repeat(2);
    let test = Permutation::new(999).clusters(&coded(16, |row| row % 8));
    assert_eq!(counts(test.paired(&differences, Statistic::Mean)), (26, 256));
}

/// With no difference inside either stratum, the raw one is all due to who is in which.
#[test]
fn strata_take_out_what_lies_between_them() {
    let y = [1.0, 2.0, 3.0, 2.0, 102.0, 101.0, 102.0, 103.0];
    let groups = coded(8, |row| usize::from(row == 3 || row > 4));
    let test = Permutation::new(99).strata(&first(4, 8));
    let result = test.between(&groups, &of(Statistic::Mean, &y)).unwrap();
    assert_near(result.null_value(), -50.0, 1e-12, "null");
    assert_eq!((result.value(), result.p_value(), result.replicates().len()), (-50.0, 1.0, 16));
}

/// A sum of m of n values has the variance m(n − m)/n · s², whatever the share m/n.
#[test]
fn large_samples_have_the_variance_of_sampling_without_replacement() {
    let y: Vec<f64> = (0..1_003).map(|row| f64::from(row).sqrt()).collect();
    for size in [3, 130, 334, 501, 900] {
        let test = Permutation::new(4_000).seed(1);
        let run = || test.between(&first(size, 1_003), &of(Statistic::Mean, &y)).unwrap();
        let differences: Vec<f64> = run().replicates().iter().flatten().copied().collect();
        let expected =
            stat_math::vector::variance(&y) * (1.0 / size as f64 + 1.0 / (1_003 - size) as f64);
        assert_near(stat_math::vector::variance(&differences) / expected, 1.0, 0.08, size);
        assert_near(mean(&differences), 0.0, 4.0 * (expected / 4e3).sqrt(), size);
        let alone = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(run);
        assert_eq!(alone, run());
    }
}

#[test]
fn data_that_cannot_be_rearranged_says_why() {
    let (test, groups, mean) = (Permutation::new(99), first(6, 10), of(Statistic::Mean, &Y));
    let fault = |test: Permutation| test.between(&groups, &mean).unwrap_err();
    assert_eq!(fault(test.clone().strata(&groups)), Error::NothingToPermute);
    assert_eq!(fault(test.clone().clusters(&first(5, 10))), Error::DividedCluster { row: 6 });
    let alone = first(1, 10);
    assert!(matches!(
        test.between(&alone, &of(Statistic::StdDev, &Y)),
        Err(Error::Undefined { .. })
    ));
    // The mean is 12.6, and no value is nearer to it than 12.
    assert_eq!(counts(test.between(&alone, &mean)), (10, 10));
    assert_eq!(test.between(&groups, &of(Statistic::Mean, &[0.1; 10])).unwrap().p_value(), 1.0);
    // The six ones fall in the first group in one arrangement, and none else has no spread.
    let split = [1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    assert_eq!(counts(Permutation::new(210).between(&groups, &of(Statistic::Mean, &split))).0, 1);
}

fn draws(rng: &mut FastStream, rows: usize, law: impl rand_distr::Distribution<f64>) -> Vec<f64> {
    (0..rows).map(|_| rng.sample(&law)).collect()
}

/// The share of 4,000 samples without an effect in which a test at 5% rejects.
fn size(name: &str, test: impl Fn(Permutation, &mut FastStream) -> Result<Permuted, Error>) -> f64 {
    let rejects = |&sample: &u64| {
        let permutation = Permutation::new(199).seed(sample);
        test(permutation, &mut fast_stream(7.into(), sample)).unwrap().p_value() <= 0.05
    };
    let size = (0..4_000).filter(rejects).count() as f64 / 4e3;
    println!("{name}: {:.1}%", 100.0 * size);
    size
}

/// The manual's table. Three Monte Carlo errors are one point.
#[test]
fn tests_hold_their_size() {
    let holds = |size: f64| assert_near(size, 0.05, 0.011, "size");
    let mean = |test: Permutation, groups: &Groups, y: &[f64]| {
        test.between(groups, &of(Statistic::Mean, y))
    };
    let groups = first(8, 32);
    holds(size("skewed means", |test, rng| mean(test, &groups, &draws(rng, 32, Exp1))));
    holds(size("skewed medians", |test, rng| {
        test.between(&first(9, 32), &of(Statistic::Median, &draws(rng, 32, Exp1)))
    }));

    let groups = first(20, 100);
    let uneven = |rng: &mut FastStream| {
        let mut y = draws(rng, 100, StandardNormal);
        y[..20].iter_mut().for_each(|y| *y *= 3.0);
        y
    };
    assert!(size("unequal spreads", |test, rng| mean(test, &groups, &uneven(rng))) < 0.07);
    assert!(size("the same, plain", |test, rng| mean(test.plain(), &groups, &uneven(rng))) > 0.2);

    let (sixes, halves) = (coded(72, |row| row / 6), first(36, 72));
    let clustered = |rng: &mut FastStream| {
        let (shared, own) = (draws(rng, 12, StandardNormal), draws(rng, 72, StandardNormal));
        own.iter().enumerate().map(|(row, own)| own + shared[row / 6]).collect::<Vec<_>>()
    };
    holds(size("clusters", |test, rng| mean(test.clusters(&sixes), &halves, &clustered(rng))));
    assert!(size("the same, by row", |test, rng| mean(test, &halves, &clustered(rng))) > 0.2);
    let confounded = coded(72, |row| usize::from(row % 6 > row / 18));
    holds(size("strata", |test, rng| mean(test.strata(&sixes), &confounded, &clustered(rng))));

    holds(size("pairs", |test, rng| {
        let (before, after) = (draws(rng, 15, Exp1), draws(rng, 15, Exp1));
        let differences: Vec<f64> = after.iter().zip(before).map(|(a, b)| a - b).collect();
        test.paired(&differences, Statistic::Mean)
    }));
    holds(size("association", |test, rng| {
        test.association(&draws(rng, 20, Exp1), &draws(rng, 20, Exp1), Statistic::Correlation)
    }));
    holds(size("association by cluster", |test, rng| {
        let x: Vec<f64> = draws(rng, 12, Exp1).into_iter().flat_map(|x| [x; 6]).collect();
        test.clusters(&sixes).association(&x, &clustered(rng), Statistic::Correlation)
    }));
}
