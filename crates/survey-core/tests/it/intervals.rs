//! The defaults that were chosen for their coverage: Hájek's variance, Welch's degrees of freedom,
//! and the adjusted intervals.

use survey_core::{
    Contrast, Design, Error, Estimate, Glm, Groups, Intervals, Predictors, Query, Replicates,
};

#[test]
fn unequal_probabilities_give_hajeks_variance() {
    // z = y/π = 10, 20, 40 and c = 0.8, 0.5, 0.2, so Σcz/Σc = 52/3 and Σc(z − 52/3)² = 448/3.
    let (probabilities, y) = ([0.2, 1.0, 0.5, 0.8], [2.0, 1e6, 10.0, 32.0]);
    let design = Design::unweighted(4).fpc(&probabilities).pps().build().unwrap();
    let total = design.total(&y).estimate().unwrap();
    assert!((total.value().unwrap() - 1_000_070.0).abs() < 1e-8);
    assert!((total.std_error().unwrap() - 224_f64.sqrt()).abs() < 1e-10);

    // A domain is the variable with zeros outside it.
    let domain = design.total(&y).within(&[true, true, false, true]).estimate().unwrap();
    let zeroed = design.total(&[2.0, 1e6, 0.0, 32.0]).estimate().unwrap();
    assert!((domain.std_error().unwrap() - zeroed.std_error().unwrap()).abs() < 1e-10);
}

#[test]
fn a_psu_has_one_probability_between_zero_and_one() {
    let psus = Groups::of(&[1, 2, 2]);
    for probabilities in [[0.5, 0.5, 0.4], [0.5, 40.0, 40.0], [0.0, 0.5, 0.5], [f64::NAN, 0.5, 0.5]]
    {
        let design = Design::unweighted(3).clusters(&psus).fpc(&probabilities).pps().build();
        assert!(matches!(design, Err(Error::Probability { .. })), "{probabilities:?}");
    }
}

#[test]
fn a_difference_between_strata_has_welchs_degrees_of_freedom() {
    // s²/n is 100/3 on 2 df and 1/2 on 4, so Welch's df is 2.06 where the two together have 6.
    let y = [0.0, 10.0, 20.0, 1.0, 2.0, 3.0, 4.0, 5.0];
    let sides = Groups::of(&[0, 0, 0, 1, 1, 1, 1, 1]);
    let design = Design::unweighted(8).strata(&sides).build().unwrap();
    let difference =
        design.mean(&y).between(&sides, 0, 1, Contrast::Difference).estimate().unwrap();
    assert!((difference.std_error().unwrap().powi(2) - (100.0 / 3.0 + 0.5)).abs() < 1e-10);
    assert_eq!(difference.df(), Some(2.0));
    let plain =
        design.mean(&y).between(&sides, 0, 1, Contrast::Difference).intervals(Intervals::Plain);
    assert_eq!(only(plain).df(), Some(6.0));
}

fn only(query: Query) -> Estimate {
    query.estimate().unwrap().rows()[0].estimate().unwrap()
}

fn limits(estimate: Estimate) -> [f64; 2] {
    let interval = estimate.interval().unwrap();
    [interval.lower(), interval.upper()]
}

#[track_caller]
fn assert_near(found: [f64; 2], expected: [f64; 2]) {
    let is_near = |k: usize| (found[k] - expected[k]).abs() <= 1e-6 * expected[k].abs();
    assert!(is_near(0) && is_near(1), "{found:?} is not {expected:?}");
}

/// Forty values with a mean of 2 and a standard error of 1, all of which one value brings.
fn with_an_outlier() -> [f64; 40] {
    std::array::from_fn(|row| if row == 7 { 41.0 } else { 1.0 })
}

#[test]
fn a_top_value_stretches_the_interval_towards_it() {
    // The skewness is 1, and qt(0.975, c(5, 39)) is 2.570582 and 2.022691.
    let (y, t) = (with_an_outlier(), 2.570582);
    let expected = [2.0 - t, 2.0 + t + (2.0 * t * t + 1.0) / 6.0];
    let design = Design::unweighted(40).build().unwrap();
    let mean = only(design.mean(&y));
    assert_near(limits(mean), expected);
    assert_eq!((mean.df(), mean.adjustment().unwrap().df), (Some(39.0), 5.0));
    assert_near(limits(only(design.total(&y))), expected.map(|limit| 40.0 * limit));
    assert_near(limits(only(design.ratio(&y, &[-1.0; 40]))), [-expected[1], -expected[0]]);

    let replicated = Design::unweighted(40).replicates(Replicates::jackknife()).build().unwrap();
    assert_near(limits(only(replicated.mean(&y))), expected);

    let huge = only(design.mean(&y.map(|y| y * 1e100)));
    assert_near(limits(huge), expected.map(|limit| limit * 1e100));

    let plain = only(design.mean(&y).intervals(Intervals::Plain));
    assert_near([limits(plain)[1], plain.value()], [4.022691, 2.0]);
    assert_eq!(plain.adjustment(), None);
}

#[test]
fn a_top_value_shows_in_strata_of_any_size_and_in_a_domain_total() {
    let y = with_an_outlier();
    for size in [2, 4, 5, 20] {
        let strata = Groups::from_keys((0..40).map(|row| row / size)).0;
        let design = Design::unweighted(40).strata(&strata).build().unwrap();
        let skewness = only(design.mean(&y)).adjustment().unwrap().skewness.unwrap();
        // A pair is measured from the overall mean, which the top value has raised by 1.
        assert_near([skewness, 1.0], [if size == 2 { 0.95 } else { 1.0 }, 1.0]);
    }
    // The one row outside the domain counts as a zero, below the 39 others.
    let (design, domain) = (Design::unweighted(40).build().unwrap(), y.map(|y| y == 1.0));
    let skewness = only(design.total(&y).within(&domain)).adjustment().unwrap().skewness.unwrap();
    assert_near([skewness, 1.0], [-1.0, 1.0]);
}

#[test]
fn a_comparison_is_stretched_and_tested_as_its_skewed_side() {
    let y = [with_an_outlier(), [-2.0; 40]].concat();
    let sides = Groups::from_keys((0..80).map(|row| row / 40)).0;
    let design = Design::unweighted(80).strata(&sides).build().unwrap();
    let [low, high] =
        limits(only(design.mean(&y).within(&Vec::from_iter((0..80).map(|row| row < 40)))));
    let between =
        |first, second, contrast| design.mean(&y).between(&sides, first, second, contrast);
    assert_near(limits(only(between(0, 1, Contrast::Difference))), [low + 2.0, high + 2.0]);
    assert_near(limits(only(between(1, 0, Contrast::Difference))), [-2.0 - high, -2.0 - low]);
    assert_near(limits(only(between(0, 1, Contrast::Ratio))), [high / -2.0, low / -2.0]);
    // Zero lies 4 standard errors away on the short side: 2 * pt(-4, 5).
    let p_value = between(0, 1, Contrast::Difference).estimate().unwrap().rows()[0].p_value();
    assert_near([p_value.unwrap(), 1.0], [0.01032342, 1.0]);
}

#[test]
fn a_heavy_stratum_of_few_units_lowers_the_degrees_of_freedom() {
    // The strata's Σw² are 400 on 3 df and 100 on 99: 500²/(400²/3 + 100²/99) = 4.68.
    let weights: Vec<f64> = (0..104).map(|row| if row < 4 { 10.0 } else { 1.0 }).collect();
    let (strata, y) =
        (Groups::of(&Vec::from_iter(weights.iter().map(|&w| w == 1.0))), [3.0, 5.0].repeat(52));
    let design = Design::builder(&weights).strata(&strata).build().unwrap();
    let mean = only(design.mean(&y));
    assert_eq!((mean.df(), mean.adjustment().map(|found| found.df)), (Some(102.0), Some(5.0)));
    let margin = 2.570582 * mean.std_error().unwrap();
    assert_near(limits(mean), [4.0 - margin, 4.0 + margin]);

    let halves = [2, 1].map(|run| Groups::from_keys((0..104).map(|row| row / run % 2)).0);
    let test = design.table(&halves[0], &halves[1]).estimate().unwrap().independence(0).unwrap();
    assert_near([test.ndf, test.ddf], [1.0, 5.0]);
}

#[test]
fn a_share_whose_cases_are_all_light_counts_a_heavy_one() {
    // Of Σw = 1,000, a member typically has a weight of Σw²/Σw = 8.2.
    let weights: Vec<f64> = (0..200).map(|row| if row < 100 { 1.0 } else { 9.0 }).collect();
    let design = Design::builder(&weights).build().unwrap();
    let marked = |rows: std::ops::Range<usize>| {
        Vec::from_iter((0..200).map(|row| f64::from(rows.contains(&row))))
    };
    for y in [marked(0..5), marked(5..200)] {
        let levels = Groups::from_keys(y.iter().map(|&y| y == 0.0)).0;
        for share in [only(design.mean(&y)), only(design.shares(&levels))] {
            let [own, adjusted] =
                [share.std_error(), share.adjustment().unwrap().std_error].map(Option::unwrap);
            assert_near([adjusted * adjusted - own * own, 1.0], [(8.2 * 8.2 - 1.0) / 1e6, 1.0]);
        }
    }
    assert_eq!(only(design.mean(&marked(98..103))).adjustment(), None);
}

#[test]
fn a_heavy_stratum_of_few_units_does_not_hide_its_missing_cases() {
    let weights: Vec<f64> = (0..120).map(|row| if row < 20 { 50.0 } else { 1.0 }).collect();
    let strata = Groups::from_keys((0..120).map(|row| row < 20)).0;
    let design = Design::builder(&weights).strata(&strata).build().unwrap();
    // No case among 20 heavy rows leaves room for a share of a tenth there.
    let y: Vec<f64> = (0..120).map(|row| f64::from(row >= 100)).collect();
    assert!(limits(only(design.mean(&y)))[1] > 0.1);
    // With no case at all, the rows are worth 1,100²/50,100 equal ones, times (t₁₁₉/t₁₁₈)².
    let size = 1_100.0 * 1_100.0 / 50_100.0 * (1.980_099_9_f64 / 1.980_272_2).powi(2);
    assert_near(limits(only(design.mean(&[0.0; 120]))), [0.0, 1.0 - 0.025_f64.powf(1.0 / size)]);
}

#[test]
fn a_small_stratum_that_holds_the_variance_lowers_the_degrees_of_freedom() {
    // The strata's variances are 4·400/3 and 100·100/99, so (Σv)²/Σ(v²/(m + 1)) − 2 is 5.06.
    let y: Vec<f64> =
        (0..104).map(|row| if row < 4 { 10.0 } else { 1.0 } * [1.0, -1.0][row % 2]).collect();
    let strata = Groups::from_keys((0..104).map(|row| row < 4)).0;
    let design = Design::unweighted(104).strata(&strata).build().unwrap();
    assert_eq!(only(design.total(&y)).adjustment().map(|found| found.df), Some(5.0));
}

#[test]
fn a_coefficient_of_few_treated_units_allows_for_their_leverage() {
    let design = Design::unweighted(100).build().unwrap();
    let mut y: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
    y[..3].copy_from_slice(&[10.0, 14.0, 18.0]);
    let fit = |count: usize| {
        let treated = Vec::from_iter((0..100).map(|row| f64::from(row < count)));
        let x = Predictors::new(100).numbers("treated", treated);
        design.glm(Glm::new(&x, &y)).estimate().unwrap()
    };
    // A treated row has a leverage of 97/300, and another one of 3/9,700: 3.19 effective units.
    let parts = 32.0 / 9.0 / (203.0_f64 / 300.0).powi(2)
        + 49.0 * 48.0 / 97_f64.powi(3) / (9_697.0_f64 / 9_700.0).powi(2);
    let adjustment = fit(3).rows()[1].estimate().unwrap().adjustment().unwrap();
    assert_near([adjustment.std_error.unwrap(), adjustment.df], [(0.99 * parts).sqrt(), 2.0]);

    // One treated row has no residual, and so shows nothing.
    let one = fit(1);
    assert!(one.rows()[1].interval().unwrap().contains(0.0));
    assert!(one.wald_test(0, [1], 0.0).unwrap().p_value > 0.05);
}

#[test]
fn a_top_income_stretches_the_gini_interval_upwards_but_not_past_one() {
    let mut y: Vec<f64> = (1..=200).map(f64::from).collect();
    let design = Design::unweighted(y.len()).build().unwrap();
    y[0] = 3_000.0;
    let gini = only(design.gini(&y));
    let [low, high] = limits(gini);
    assert!(high - gini.value() > 1.5 * (gini.value() - low));
    y[0] = 30_000.0;
    assert_eq!(limits(only(design.gini(&y)))[1], 1.0);
}
