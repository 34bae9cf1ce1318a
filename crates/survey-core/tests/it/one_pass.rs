//! Means and totals that take one pass, against the same from sorted rows.

use rand::RngExt;
use stat_math::random::fast_stream;
use survey_core::{Contrast, Design, Groups, Query, Row, Seed};

/// Marking every row as known changes nothing, but needs the rows.
fn assert_same(query: Query, rows: usize, tolerance: f64) {
    let all = vec![true; rows];
    let (fast, plain) = (query.clone().estimate().unwrap(), query.known(&all).estimate().unwrap());
    let counts = |row: &Row| (row.domain(), row.n(), row.cases(), row.note().cloned());
    let numbers = |row: &Row| {
        let limits = row.interval().map(|limits| [limits.lower(), limits.upper()]);
        let own = [row.value(), row.std_error(), row.df(), row.deff()];
        own.into_iter().flatten().chain(limits.into_iter().flatten()).collect::<Vec<_>>()
    };
    assert_eq!(fast.rows().len(), plain.rows().len());
    for (a, b) in fast.rows().iter().zip(plain.rows()) {
        assert_eq!((counts(a), numbers(a).len()), (counts(b), numbers(b).len()));
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= tolerance * b.abs();
        assert!(numbers(a).into_iter().zip(numbers(b)).all(is_near), "{a:?}\n{b:?}");
    }
}

#[test]
fn one_pass_gives_the_rows_of_the_general_way() {
    let shapes =
        [(600, 0.0, 1), (70_000, 0.0, 1), (70_000, 1e9, 1), (598, 0.0, 13), (70_000, 1e9, 35)];
    for (seed, (rows, offset, run)) in (1..).zip(shapes) {
        let mut rng = fast_stream(Seed::new(seed), 0);
        let mut codes = |count: u32| (0..rows).map(|_| rng.random_range(0..count)).collect();
        let [mut strata, mut psus, mut homes, mut domains, sides]: [Vec<u32>; 5] =
            [3, 8, 2, 5, 2].map(&mut codes);
        // As in most files, a home's rows are neighbours, and lie in one domain.
        for row in (0..rows).filter(|_| run > 1) {
            let home = (row / run) as u32;
            (strata[row], psus[row], homes[row]) = (home / 2 % 3, home / 6, home % 2);
            domains[row] = domains[row - row % run];
        }
        let weights: Vec<f64> = codes(9).into_iter().map(f64::from).collect();
        let kept: Vec<bool> = codes(4).into_iter().map(|code| code > 0).collect();
        // One domain is constant, and one has no values.
        let value = |(code, domain): (u32, &u32)| match (code, domain) {
            (0..10, _) | (_, 4) => f64::NAN,
            (_, 3) => 0.1,
            _ => offset + f64::from(code * code) / 7.0,
        };
        let y: Vec<f64> = codes(50).into_iter().zip(&domains).map(value).collect();
        let share: Vec<f64> = codes(7).into_iter().map(|code| f64::from(code == 0)).collect();
        let many = Groups::of(&codes(if seed % 2 == 0 { 63 } else { 64 }));
        let [strata, psus, homes, domains, sides] =
            [strata, psus, homes, domains, sides].map(|codes| Groups::of(&codes));
        let counts = [vec![2_000.0; rows], vec![5.0; rows]];
        let design = Design::builder(&weights).strata(&strata).clusters(&psus).clusters(&homes);
        let design = design.fpc(&counts[0]).fpc(&counts[1]).build().unwrap();
        for query in [design.mean(&y), design.total(&y), design.mean(&share), design.total(&share)]
        {
            assert_same(query.clone().by(&domains), rows, 1e-9);
            assert_same(query.clone().by(&sides), rows, 1e-9);
            assert_same(query.clone().by(&many), rows, 1e-9);
            assert_same(query.clone().within(&kept), rows, 1e-9);
            assert_same(query.by(&domains).between(&sides, 0, 1, Contrast::Ratio), rows, 1e-6);
        }
    }
}
