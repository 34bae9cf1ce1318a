//! The defaults that were chosen for their coverage: Hájek's variance and the adjusted intervals.

use survey_core::{
    Calibration, Contrast, Design, Error, Estimate, Glm, Groups, Intervals, Level, Predictors,
    QuantileInterval, Query, Replicates,
};

use crate::designs::Table;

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
    let difference = difference.estimate().unwrap();
    let welch = (100.0_f64 / 3.0 + 0.5).powi(2) / (1e4 / 18.0 + 0.25 / 4.0);
    assert_near([difference.df().unwrap(), difference.adjustment().unwrap().df], [6.0, welch]);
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
    // In R, qt(0.975, 39) and Hall's series at a skewness of 1.
    let (y, expected) = (with_an_outlier(), [2.0 - 2.022690920, 2.0 + 5.47795288]);
    let design = Design::unweighted(40).build().unwrap();
    let mean = only(design.mean(&y));
    assert_near(limits(mean), expected);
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
        let skewness = only(design.mean(&y)).adjustment().unwrap().skewness;
        // A pair is measured from the overall mean, which the top value has raised by 1.
        assert_near([skewness, 1.0], [if size == 2 { 0.95 } else { 1.0 }, 1.0]);
    }
    // The one row outside the domain counts as a zero, below the 39 others.
    let (design, domain) = (Design::unweighted(40).build().unwrap(), y.map(|y| y == 1.0));
    let skewness = only(design.total(&y).within(&domain)).adjustment().unwrap().skewness;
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
    // Zero lies 4 standard errors away on the short side: 2 * pt(-4, 39).
    let p_value = between(0, 1, Contrast::Difference).estimate().unwrap().rows()[0].p_value();
    assert_near([p_value.unwrap(), 1.0], [0.0002738573795, 1.0]);
}

#[test]
fn a_heavy_stratum_of_few_units_lowers_the_degrees_of_freedom() {
    // The strata's Σw² are 400 on 3 df and 100 on 99: 500²/(400²/3 + 100²/99) = 4.68.
    // Their Σw give 30.9 likewise, and halfway in 1/√df lies 9.70.
    let weights: Vec<f64> = (0..104).map(|row| if row < 4 { 10.0 } else { 1.0 }).collect();
    let (strata, y) =
        (Groups::of(&Vec::from_iter(weights.iter().map(|&w| w == 1.0))), [3.0, 5.0].repeat(52));
    let design = Design::builder(&weights).strata(&strata).build().unwrap();
    let total = only(design.total(&y));
    assert_eq!(total.df(), Some(102.0));
    let margin = 2.237571163129 * total.std_error().unwrap();
    assert_near(limits(total), [560.0 - margin, 560.0 + margin]);
}

#[test]
fn a_clustered_mean_has_bell_and_mccaffreys_error_and_degrees_of_freedom() {
    let schools = Table::fixture("apiclus1");
    let design = Design::unweighted(183).clusters(&schools.groups("dnum")).build().unwrap();
    let adjustment = |y: &[f64]| only(design.mean(y)).adjustment().unwrap();
    // R's `sandwich::vcovCL(type = "HC2")`, and `svyglm(std.errors = "Bell-McCaffrey", degf = TRUE)`
    // for a variable that is not alike within districts.
    let (score, unrelated) =
        (schools.numbers("api00"), Vec::from_iter((0..183).map(|row| f64::from(row % 3))));
    assert_near(
        [adjustment(&score).std_error, adjustment(&unrelated).df],
        [25.116849614, 7.504411338],
    );
    // Scores are alike, for which R's "Bell-McCaffrey-2" gives 4.1.
    assert!((3.5..4.7).contains(&adjustment(&score).df), "{:?}", adjustment(&score));
}

#[test]
fn shares_match_svyciprop_and_count_their_cases() {
    let schools = Table::fixture("apisrs");
    let design = Design::unweighted(200).fpc(&schools.numbers("fpc")).build().unwrap();
    let is_high = Vec::from_iter(schools.texts("stype").iter().map(|kind| f64::from(kind == "H")));
    let kinds = schools.groups("stype");
    for (intervals, expected) in [
        (Intervals::Adjusted, [0.08308650211, 0.17811609268]),
        (Intervals::Plain, [0.08613947318, 0.17797757763]),
        (Intervals::Normal, [0.07979844717, 0.17020155283]),
    ] {
        for (query, term) in [(design.mean(&is_high), 0), (design.shares(&kinds), 1)] {
            let estimates = query.intervals(intervals).estimate().unwrap();
            let row = &estimates.rows()[term];
            assert_near(limits(row.estimate().unwrap()), expected);
            assert_eq!((row.n(), row.cases()), (200, Some(25)));
        }
    }
}

#[test]
fn a_share_has_one_interval_as_a_mean_and_as_a_level() {
    let schools = Table::fixture("apiclus2");
    let (weights, districts) = (schools.numbers("pw"), schools.groups("dnum"));
    let design = Design::builder(&weights).clusters(&districts).build().unwrap();
    let none = Vec::from_iter(schools.texts("awards").iter().map(|won| f64::from(won == "No")));
    assert_near(
        limits(only(design.mean(&none))),
        limits(only(design.shares(&schools.groups("awards")))),
    );
}

#[test]
fn skewness_is_that_of_the_residuals_after_calibration() {
    let schools = Table::fixture("apiclus1");
    let (districts, kinds, y) =
        (schools.groups("dnum"), schools.groups("stype"), schools.numbers("api00"));
    let margins = Calibration::new().margin("stype", &kinds, &[4421.0, 755.0, 1018.0]);
    let calibrated =
        Design::unweighted(183).clusters(&districts).calibrate(margins).build().unwrap();
    let fixed = Design::builder(calibrated.weights()).clusters(&districts).build().unwrap();
    let means = fixed.mean(&y).by(&kinds).estimate().unwrap();
    let residual = |(y, &kind): (&f64, &u32)| y - means.rows()[kind as usize].value().unwrap();
    let residuals: Vec<f64> = y.iter().zip(kinds.codes()).map(residual).collect();
    let [found, expected, before] =
        [calibrated.total(&y), fixed.total(&residuals), fixed.total(&y)]
            .map(|query| only(query).adjustment().unwrap());
    assert_near([found.skewness, found.std_error], [expected.skewness, expected.std_error]);
    assert!((before.skewness - found.skewness).abs() > 0.3);
}

#[test]
fn limits_move_little_when_a_value_does() {
    let design = Design::unweighted(30).build().unwrap();
    let mut y: Vec<f64> = (0..30).map(|row| f64::from(row % 7)).collect();
    let mut last = limits(only(design.mean(&y)));
    for step in 1..2_000 {
        y[0] = f64::from(step) / 200.0;
        let next = limits(only(design.mean(&y)));
        assert!((next[0] - last[0]).abs().max((next[1] - last[1]).abs()) < 0.002, "at {}", y[0]);
        last = next;
    }
}

#[test]
fn a_quantile_contrast_has_one_p_value_at_every_level() {
    let schools = Table::fixture("apisrs");
    let (design, y, won) = (
        Design::unweighted(200).build().unwrap(),
        schools.numbers("api00"),
        schools.groups("awards"),
    );
    let p_value = |level: f64| {
        let medians = design.quantiles(&y, &[0.5], QuantileInterval::default());
        let query =
            medians.between(&won, 1, 0, Contrast::Difference).level(Level::new(level).unwrap());
        query.estimate().unwrap().rows()[0].p_value().unwrap()
    };
    assert_eq!(p_value(0.8), p_value(0.99));
}

#[test]
fn degrees_of_freedom_may_be_counted_before_missing_values_as_in_r() {
    let (design, y) = (Design::unweighted(5).build().unwrap(), [1.0, f64::NAN, 4.0, 9.0, f64::NAN]);
    assert_eq!(only(design.mean(&y)).df(), Some(2.0));
    // confint(svymean(~y, design, na.rm = TRUE), df = degf(design))
    let mean = only(design.mean(&y).intervals(Intervals::Plain).df_before_missing());
    assert_near(limits(mean), [-1.247250720, 10.580584054]);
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
    let none = only(design.mean(&[0.0; 120]).intervals(Intervals::Plain));
    assert_near(limits(none), [0.0, 1.0 - 0.025_f64.powf(1.0 / size)]);
}

#[test]
fn a_small_stratum_that_holds_the_variance_lowers_the_degrees_of_freedom() {
    // The units' parts of the variance are four of 400/3 and a hundred of 100/99.
    let [few, many] = [400.0_f64 / 3.0, 100.0 / 99.0];
    let kurtosis = (4.0 * few * few + 100.0 * many * many) / (4.0 * few + 100.0 * many).powi(2);
    let y: Vec<f64> =
        (0..104).map(|row| if row < 4 { 10.0 } else { 1.0 } * [1.0, -1.0][row % 2]).collect();
    let strata = Groups::from_keys((0..104).map(|row| row < 4)).0;
    let design = Design::unweighted(104).strata(&strata).build().unwrap();
    let df = only(design.total(&y)).adjustment().unwrap().df;
    assert_near([df, 1.0], [2.0 / (kurtosis - 1.0 / 104.0), 1.0]);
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
    // A treated row has a leverage of 97/300, and another one of 3/9,700. Welch's test has a
    // standard error of 2.310 on 2.0 degrees of freedom.
    let parts = 32.0 / 9.0 / (203.0 / 300.0) + 49.0 * 48.0 / 97_f64.powi(3) / (9_697.0 / 9_700.0);
    let adjustment = fit(3).rows()[1].estimate().unwrap().adjustment().unwrap();
    assert_near([adjustment.std_error, 1.0], [parts.sqrt(), 1.0]);
    assert!((2.0..2.3).contains(&adjustment.df), "{adjustment:?}");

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

#[test]
fn a_table_is_tested_on_the_degrees_of_freedom_within_a_certain_psu_too() {
    // Eleven PSUs of two rows are drawn from many, and three rows stand for a certain one's 300.
    let psus = Groups::of(&(0..25).map(|row| (row / 2).min(11)).collect::<Vec<_>>());
    let each = |drawn: f64, certain: f64| [&[drawn; 22][..], &[certain; 3]].concat();
    let (weights, strata) = (each(20.0, 100.0), Groups::from_keys((0..25).map(|row| row / 22)).0);
    let counts = [each(f64::INFINITY, 1.0), each(f64::INFINITY, 300.0)];
    let design = Design::builder(&weights).strata(&strata).clusters(&psus);
    let design = design.fpc(&counts[0]).fpc(&counts[1]).build().unwrap();
    let [a, b] = [3, 5].map(|period| Groups::from_keys((0..25).map(|row| row % period < 2)).0);
    let df = |intervals| {
        let table = design.table(&a, &b).intervals(intervals).estimate().unwrap();
        let test = table.independence(0).unwrap();
        test.ddf / test.ndf
    };
    // Satterthwaite's formula, where Σw² times the fpc is 8,800 on 10 df and 29,700 on 2.
    let joined = 38_500_f64.powi(2) / (8_800_f64.powi(2) / 10.0 + 29_700_f64.powi(2) / 2.0);
    assert!((df(Intervals::Adjusted) - joined).abs() < 1e-9);
    assert!((df(Intervals::Plain) - 10.0).abs() < 1e-9);
}
