//! Both paths against the ideal bootstrap, found by listing every resample of a tiny sample.

use resample::{Blocks, Bootstrap, Groups, Method, Resampled, Statistic};

use crate::common::{STATISTICS, assert_near, by_definition, covariance};

const X: [f64; 5] = [4.0, 1.0, 9.0, 4.0, 2.0];
const Y: [f64; 5] = [3.0, 2.0, 7.0, 5.0, 2.0];
const RESAMPLES: usize = 6_000;

/// Every possible list of rows, with its probability.
type Law = Vec<(Vec<usize>, f64)>;

fn surely(rows: &[usize]) -> Law {
    vec![(rows.to_vec(), 1.0)]
}

fn one_of(laws: &[Law]) -> Law {
    laws.iter().flatten().map(|(rows, p)| (rows.clone(), p / laws.len() as f64)).collect()
}

fn both(first: &Law, second: &Law) -> Law {
    let join = |(a, p): &(Vec<usize>, f64)| {
        second.iter().map(|(b, q)| ([&a[..], b].concat(), p * q)).collect::<Law>()
    };
    first.iter().flat_map(join).collect()
}

fn draws(count: usize, units: &[Law]) -> Law {
    (0..count).fold(surely(&[]), |law, _| both(&law, &one_of(units)))
}

fn singles(rows: &[usize]) -> Vec<Law> {
    rows.iter().map(|&row| surely(&[row])).collect()
}

fn ordinary(rows: &[usize]) -> Law {
    draws(rows.len(), &singles(rows))
}

fn bootknife(units: &[Law]) -> Law {
    let without = |aside| draws(units.len(), &[&units[..aside], &units[aside + 1..]].concat());
    one_of(&(0..units.len()).map(without).collect::<Vec<_>>())
}

fn blocks_of_two(starts: usize) -> Law {
    let blocks: Vec<Law> = (0..starts).map(|start| surely(&[start, (start + 1) % 5])).collect();
    draws(3, &blocks).into_iter().map(|(rows, p)| (rows[..5].to_vec(), p)).collect()
}

/// Each row follows the last, or with probability ½ is drawn anew.
fn stationary() -> Law {
    let step = |pair: &[usize]| 0.1 + 0.5 * f64::from(pair[1] == (pair[0] + 1) % 5);
    let weigh = |(rows, _): (Vec<usize>, f64)| {
        (rows.clone(), 0.2 * rows.windows(2).map(step).product::<f64>())
    };
    ordinary(&[0, 1, 2, 3, 4]).into_iter().map(weigh).collect()
}

/// Asserts that the replicates follow the law, by Kolmogorov's distance at the 0.001% level.
#[track_caller]
fn assert_follows(boot: &Resampled, law: &[(f64, f64)], what: impl std::fmt::Debug) {
    let mut replicates: Vec<f64> = boot.defined().collect();
    replicates.sort_by(f64::total_cmp);
    let mut law: Vec<_> = law.iter().filter(|(value, _)| value.is_finite()).collect();
    law.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut below, tolerance) = (0.0, 2.5 / (RESAMPLES as f64).sqrt());
    for ties in law.chunk_by(|a, b| b.0 - a.0 < 1e-9) {
        let share =
            |limit| replicates.partition_point(|&value| value < limit) as f64 / RESAMPLES as f64;
        assert_near(share(ties[0].0 - 1e-9), below, tolerance, &what);
        below += ties.iter().map(|(_, p)| p).sum::<f64>();
        assert_near(share(ties[0].0 + 1e-9), below, tolerance, &what);
    }
    assert_near(boot.undefined() as f64 / RESAMPLES as f64, 1.0 - below, tolerance, &what);
}

fn check(
    name: &str,
    bootstrap: Bootstrap,
    law: &Law,
    sides: Option<[u8; 5]>,
    statistics: &[Statistic],
) {
    let rows: Vec<(f64, f64)> = X.into_iter().zip(Y).collect();
    let bootstrap =
        sides.iter().fold(bootstrap, |bootstrap, sides| bootstrap.between(&Groups::of(sides)));
    for &statistic in statistics {
        let of_side = |drawn: &[usize], side| {
            let own = drawn.iter().filter(|&&row| sides.map_or(0, |sides| sides[row]) == side);
            by_definition(statistic, &own.map(|&row| rows[row]).collect::<Vec<_>>())
        };
        let value = |drawn: &[usize]| of_side(drawn, 0) - sides.map_or(0.0, |_| of_side(drawn, 1));
        let law: Vec<(f64, f64)> = law.iter().map(|(drawn, p)| (value(drawn), *p)).collect();
        let columns = &[&X[..], &Y[..]][..statistic.columns()];
        let fast = bootstrap.clone().methods(Method::ALL).run_columns(columns, statistic).unwrap();
        let general = bootstrap.run_with(&rows, |sample| by_definition(statistic, sample)).unwrap();
        for (path, boot) in [("fast", &fast), ("general", &general)] {
            assert_near(boot.value(), value(&[0, 1, 2, 3, 4]), 1e-12, (name, statistic, path));
            assert_follows(boot, &law, (name, statistic, path));
        }
        if fast.block_length().is_none() {
            assert_near(fast.acceleration(), general.acceleration(), 1e-9, (name, statistic));
        }
    }
}

fn start() -> Bootstrap {
    Bootstrap::new(RESAMPLES).seed(1)
}

#[test]
fn independent_rows() {
    check("rows", start(), &ordinary(&[0, 1, 2, 3, 4]), None, &STATISTICS);
}

#[test]
fn strata() {
    let law = both(&bootknife(&singles(&[1, 3])), &bootknife(&singles(&[0, 2, 4])));
    check("strata", start().strata(&Groups::of(&[2, 1, 2, 1, 2])), &law, None, &STATISTICS);
}

#[test]
fn clusters_in_one_stage_and_in_two() {
    let members: [&[usize]; 3] = [&[0, 4], &[1, 2], &[3]];
    let clustered = start().clusters(&Groups::of(&["a", "b", "b", "c", "a"]));
    check("clusters", clustered.clone(), &bootknife(&members.map(surely)), None, &STATISTICS);
    check(
        "two stages",
        clustered.two_stage(),
        &bootknife(&members.map(ordinary)),
        None,
        &STATISTICS,
    );
}

#[test]
fn blocks() {
    let laws = [
        (Blocks::Moving, blocks_of_two(4)),
        (Blocks::Circular, blocks_of_two(5)),
        (Blocks::Stationary, stationary()),
    ];
    for (kind, law) in laws {
        check(&kind.to_string(), start().blocks(kind).block_length(2), &law, None, &STATISTICS);
    }
}

#[test]
fn differences_of_separate_groups_and_of_groups_that_share_clusters() {
    let statistics =
        [Statistic::Mean, Statistic::Median, Statistic::Trimmed(0.2), Statistic::Ratio];
    let sides = Some([0, 1, 0, 1, 1]);
    check("between", start(), &both(&ordinary(&[0, 2]), &ordinary(&[1, 3, 4])), sides, &statistics);
    let members: [&[usize]; 3] = [&[0, 4], &[1, 2], &[3]];
    let clustered = start().clusters(&Groups::of(&[0, 1, 1, 2, 0]));
    check("shared", clustered, &bootknife(&members.map(surely)), sides, &statistics);
}

/// Large samples take the vector sampler, and long strides to their order statistics.
#[test]
fn large_samples_have_the_ideal_moments() {
    let x: Vec<f64> = (0..2_501).map(|row| f64::from(row * row).sin().exp()).collect();
    let ideal = (covariance(&x, &x) / 2_501.0).sqrt();
    let one_stratum = start().strata(&Groups::single(x.len()));
    for bootstrap in [start(), one_stratum.clone()] {
        let boot = bootstrap.run(&x, Statistic::Mean).unwrap();
        assert_near(boot.std_error() / ideal, 1.0, 0.035, "mean");
        assert_near(boot.bias() / ideal, 0.0, 0.05, "mean");
    }
    let (direct, counted) = (
        start().run(&x, Statistic::Median).unwrap(),
        one_stratum.run(&x, Statistic::Median).unwrap(),
    );
    assert_near(counted.std_error() / direct.std_error(), 1.0, 0.05, "median");
    assert_near(counted.bias(), direct.bias(), 0.07 * direct.std_error(), "median");
}

/// The bootknife's variance of a mean is the unbiased one; the plain bootstrap's is half of it.
#[test]
fn strata_of_two_get_their_whole_variance() {
    let x: Vec<f64> = (0..40).map(|row| f64::from(row * row % 17)).collect();
    let pairs = Groups::from_keys((0..40).map(|row| row / 2)).0;
    let variance: f64 = x.chunks(2).map(|pair| (pair[0] - pair[1]).powi(2) / 1_600.0).sum();
    let boot = start().strata(&pairs).run(&x, Statistic::Mean).unwrap();
    assert_near(boot.std_error() / variance.sqrt(), 1.0, 0.035, "SE");
    // R 4.5.3: qt(0.975, 20).
    let margin = boot.interval(Method::T, 0.95).unwrap().width() / 2.0;
    assert_near(margin, 2.085_963_447_266 * variance.sqrt(), 1e-9, "t");
}
