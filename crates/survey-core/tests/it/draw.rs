//! Draws, against their own stated probabilities and the true variance over many samples.

use rand::RngExt;
use stat_math::random::fast_stream;
use stat_math::vector;
use survey_core::Selection::{Pareto, Pps, Simple, Systematic, WithReplacement};
use survey_core::{Groups, PlanError, Rotation, Sample, Sampler, SamplerBuilder};

fn samples(builder: SamplerBuilder<'_>, count: usize) -> impl Iterator<Item = Sample> + use<> {
    let (sampler, mut rng) = (builder.build().unwrap(), fast_stream(1.into(), 0));
    (0..count).map(move |_| sampler.draw(&mut rng))
}

fn one(builder: SamplerBuilder<'_>) -> Sample {
    samples(builder, 1).next().unwrap()
}

/// Ten PSUs in two strata, with their rows interleaved. The first of each stratum is huge.
fn frame() -> (Groups, Groups) {
    let sizes = [30, 2, 5, 7, 4, 25, 1, 6, 3, 8];
    let psus: Vec<usize> =
        (0..30).flat_map(|round| (0..10).filter(move |&psu| round < sizes[psu])).collect();
    (Groups::of(&psus.iter().map(|psu| psu / 5).collect::<Vec<_>>()), Groups::of(&psus))
}

#[track_caller]
fn assert_drawn_as_stated(builder: SamplerBuilder<'_>, rows: usize) {
    const DRAWS: usize = 20_000;
    let (mut times, mut stated) = (vec![0.0; rows], vec![None; rows]);
    for sample in samples(builder, DRAWS) {
        for (&row, &probability) in sample.rows().iter().zip(sample.probabilities()) {
            times[row as usize] += 1.0;
            assert_eq!(*stated[row as usize].get_or_insert(probability), probability);
        }
    }
    for (times, stated) in times.iter().zip(stated) {
        let (found, p) = (times / DRAWS as f64, stated.expect("every row has a chance"));
        // Repeats make a count's variance at most its mean.
        let variance = if p == 1.0 { 0.0 } else { p };
        assert!((found - p).abs() <= 4.0 * (variance / DRAWS as f64).sqrt(), "{found} for {p}");
    }
}

#[test]
fn each_row_is_drawn_as_often_as_its_probability_says() {
    let (strata, psus) = frame();
    let rows = strata.len();
    let sizes: Vec<f64> =
        (0..rows).map(|row| if row == 7 { 900.0 } else { 1.0 + (row % 9) as f64 }).collect();
    for selection in [Simple, WithReplacement, Systematic, Pps, Pareto] {
        let direct = Sampler::builder(rows, 17).selection(selection).strata(&strata);
        let is_pps = matches!(selection, Pps | Pareto);
        assert_drawn_as_stated(if is_pps { direct.sizes(&sizes) } else { direct }, rows);
        let staged = Sampler::builder(rows, 6).selection(selection).strata(&strata).clusters(&psus);
        assert_drawn_as_stated(staged.take(3), rows);
    }
    // Plain Pareto sampling would give the first of these 0.079.
    assert_drawn_as_stated(Sampler::builder(3, 1).selection(Pareto).sizes(&[1.0, 2.0, 7.0]), 3);
    let many: Vec<f64> = (1..=100).map(f64::from).collect();
    assert_drawn_as_stated(Sampler::builder(100, 30).selection(Pareto).sizes(&many), 100);
}

#[test]
fn certainty_is_found_in_rounds_as_in_r() {
    // sampling::inclusionprobabilities(c(1000, 100, 10, 20, 30, 0), 4): 1, 1, 1/3, 2/3, 1, 0.
    let sizes = [1_000.0, 100.0, 10.0, 20.0, 30.0, 0.0];
    let builder = Sampler::builder(6, 4).selection(Pps).sizes(&sizes);
    assert_eq!(builder.build().unwrap().excluded(), 1);
    for sample in samples(builder, 20) {
        let expected = sample.select(&[1.0, 1.0, 1.0 / 3.0, 2.0 / 3.0, 1.0, 0.0]);
        assert!(sample.probabilities().iter().zip(expected).all(|(p, r)| (p - r).abs() < 1e-15));
        assert_eq!((sample.rows().len(), sample.certain(), sample.has_lonely_psu()), (4, 3, true));
    }
}

#[test]
fn any_sizes_give_n_distinct_units() {
    let mut rng = fast_stream(2.into(), 0);
    for case in 0..600 {
        let len = rng.random_range(1..12);
        let spread = [0.0, 1.0, 30.0, 200.0][case % 4];
        let sizes: Vec<f64> =
            (0..len).map(|_| 0.1 * (spread * (rng.random::<f64>() - 0.5)).exp()).collect();
        let n = rng.random_range(1..=len);
        let sample =
            one(Sampler::builder(len, n).selection([Pps, Pps, Pareto][case % 3]).sizes(&sizes));
        assert_eq!(sample.rows().len(), n, "{sizes:?}");
        assert!(sample.rows().is_sorted_by(|a, b| a < b));
        assert!(sample.probabilities().iter().all(|&p| p > 0.0 && p <= 1.0));
        assert!(sample.design().is_ok(), "{n} of {sizes:?}");
    }
}

#[test]
fn permanent_numbers_fix_the_sample_and_nest_a_smaller_one() {
    let numbers = [0.9, 0.2, 0.6, 0.1, 0.7, 0.4];
    let draw = |n| one(Sampler::builder(6, n).selection(Pareto).permanent_numbers(&numbers));
    assert_eq!((draw(2).rows(), draw(3).rows()), (&[1, 3][..], &[1, 3, 5][..]));
}

#[test]
fn a_psu_has_the_size_that_its_rows_share_or_else_their_sum() {
    let psus = Groups::of(&[1, 1, 1, 2]);
    for (sizes, first) in [([2.0, 2.0, 2.0, 6.0], 0.25), ([1.0, 2.0, 3.0, 6.0], 0.5)] {
        let builder = Sampler::builder(4, 1).selection(Pps).clusters(&psus).sizes(&sizes);
        let sample = samples(builder, 50).find(|sample| sample.rows()[0] == 0).unwrap();
        assert_eq!(sample.probabilities(), [first; 3]);
    }
}

/// The mean estimated variance of a total over its true variance.
fn variance_ratio(builder: SamplerBuilder<'_>, y: &[f64]) -> f64 {
    let (errors, variances): (Vec<f64>, Vec<f64>) = samples(builder, 12_000)
        .map(|sample| {
            let estimates = sample.design().unwrap().total(&sample.select(y)).estimate().unwrap();
            let total = estimates.rows()[0].estimate().unwrap();
            (total.value() - vector::sum(y), total.std_error().unwrap_or(0.0).powi(2))
        })
        .unzip();
    vector::sum(&variances) / vector::dot(&errors, &errors)
}

#[test]
fn the_design_of_a_draw_estimates_its_true_variance() {
    let (strata, psus) = frame();
    let y: Vec<f64> = (0..psus.len())
        .map(|row| (row * 7 % 11) as f64 + f64::from(psus.codes()[row] % 2))
        .collect();
    let direct = Sampler::builder(y.len(), 40).strata(&strata);
    let staged = |n| Sampler::builder(y.len(), n).strata(&strata).clusters(&psus);
    // In the last every PSU is certain, and all of the variance lies within them.
    let exact = [
        direct,
        direct.selection(WithReplacement),
        staged(6),
        staged(6).take(3),
        staged(10).selection(Pps).take(3),
    ];
    for builder in exact {
        let ratio = variance_ratio(builder, &y);
        assert!((ratio - 1.0).abs() < 0.05, "{ratio}");
    }
    let with_certain_psus = variance_ratio(staged(6).selection(Pareto).take(3), &y);
    assert!((0.9..1.1).contains(&with_certain_psus), "{with_certain_psus}");
}

#[test]
fn rotation_groups_are_balanced_and_keep_psus_whole() {
    let (strata, psus) = frame();
    let rotation = Rotation::new(5).unwrap();
    let sample =
        one(Sampler::builder(psus.len(), 10).strata(&strata).clusters(&psus).rotation(rotation));
    let groups = Groups::of(sample.rotation_groups().unwrap());
    assert_eq!(psus.cross(&groups).unwrap().0.count(), 10);
    assert_eq!(strata.cross(&groups).unwrap().0.count(), 10);
    let monthly = Rotation::new(15).unwrap();
    for quarter in 0..7 {
        assert_eq!((0..15).filter(|&group| monthly.visit(group, quarter) == 1).count(), 3);
    }
}

#[test]
fn impossible_draws_are_refused() {
    let error = |builder: SamplerBuilder<'_>| builder.build().unwrap_err();
    assert_eq!(error(Sampler::builder(32, 40)), PlanError::TooLarge { n: 40, available: 32 });
    assert_eq!(error(Sampler::builder(0, 1)), PlanError::TooLarge { n: 1, available: 0 });
    let (strata, psus) = (Groups::of(&["a", "a", "b", "b"]), Groups::of(&[7, 8, 8, 9]));
    assert!(matches!(
        error(Sampler::builder(4, 3).strata(&strata)),
        PlanError::TooSmall { needed: 4, .. }
    ));
    let straddling = error(Sampler::builder(4, 3).strata(&strata).clusters(&psus)).to_string();
    assert!(straddling.starts_with("PSU 8 lies in stratum a and, at row 3, in stratum b"));
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        assert_eq!(error(Sampler::builder(2, 1).selection(Pps).sizes(&[1.0, bad])).row(), Some(1));
    }
    for conflict in [
        Sampler::builder(2, 1).take(1),
        Sampler::builder(2, 1).selection(Pps),
        Sampler::builder(2, 1).sizes(&[1.0; 2]),
    ] {
        assert!(matches!(error(conflict), PlanError::Conflict(_)));
    }
    assert!(matches!(error(Sampler::builder(5, 1).strata(&strata)), PlanError::Length { .. }));
}
