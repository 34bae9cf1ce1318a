//! Functions of aggregates. Values called R's are from R 4.5.3 with survey 4.5.

use resample::{
    Aggregate, Arithmetic, Blocks, Bootstrap, Error, Groups, Jackknife, Method, Statistic,
};

use crate::common::{STATISTICS, assert_near, column, covariance, groups, mean};

fn of<'a>(statistic: Statistic, columns: &[&'a [f64]]) -> Arithmetic<Aggregate<'a>> {
    Arithmetic::of(Aggregate::new(statistic, &columns[..statistic.columns()]))
}

fn schemes(rows: usize) -> [Bootstrap; 5] {
    let (plain, fours) = (Bootstrap::new(199).seed(1), (0..rows).map(|row| row % 8));
    let clusters = Groups::of(&fours.collect::<Vec<_>>());
    [
        plain.clone(),
        plain.clone().strata(&clusters),
        plain.clone().clusters(&clusters),
        plain.clone().clusters(&clusters).two_stage(),
        plain.blocks(Blocks::Circular).block_length(3),
    ]
}

#[test]
fn a_function_of_sums_gets_the_interval_of_the_statistic_that_it_spells_out() {
    let (x, y, ones) = (column("mtcars", "mpg"), column("mtcars", "wt"), vec![1.0; 32]);
    let total = |values| Arithmetic::of(Aggregate::total(values));
    let both = [&x[..], &y];
    let spelt = [
        (Statistic::Mean, total(&x) / total(&ones)),
        (Statistic::Ratio, of(Statistic::Mean, &[&x]) / of(Statistic::Mean, &[&y])),
        (Statistic::Correlation, of(Statistic::Correlation, &both)),
        (
            Statistic::Variance,
            Arithmetic::of(Aggregate::new(Statistic::Variance, &[&x]).weights(&ones)),
        ),
    ];
    for bootstrap in schemes(32) {
        for (statistic, function) in &spelt {
            let named = bootstrap.run_columns(&both[..statistic.columns()], *statistic).unwrap();
            let [named, own] = [named, bootstrap.run_function(function).unwrap()].map(|boot| {
                let t = boot.interval(Method::T, 0.9).unwrap();
                [boot.value(), boot.std_error(), boot.acceleration(), t.lower(), t.upper()]
            });
            named.iter().zip(own).for_each(|(a, b)| assert_near(b, *a, 1e-8, statistic));
        }
    }
}

#[test]
fn several_statistics_share_their_resamples() {
    let x = column("mtcars", "mpg");
    let [mean, median] = [Statistic::Mean, Statistic::Median].map(|own| of(own, &[&x]));
    let all = [mean.clone(), median.clone(), mean - median];
    for bootstrap in schemes(32) {
        let results = bootstrap.run_functions(&all).unwrap();
        let [a, b, gap] = [0, 1, 2].map(|at| results[at].as_ref().unwrap().defined());
        a.zip(b).zip(gap).for_each(|((a, b), gap)| assert_near(gap, a - b, 1e-11, "gap"));
    }
}

fn gini(rows: &[(f64, f64)]) -> f64 {
    let pairs = rows.iter().flat_map(|a| rows.iter().map(move |b| a.1 * b.1 * (a.0 - b.0).abs()));
    let sum = |term: fn(&(f64, f64)) -> f64| rows.iter().map(term).sum::<f64>();
    pairs.sum::<f64>() / (2.0 * sum(|row| row.1) * sum(|row| row.0 * row.1))
}

#[test]
fn the_jackknife_is_that_of_the_definitions() {
    let (x, w) = (column("mtcars", "mpg"), column("mtcars", "wt"));
    let rows: Vec<(f64, f64)> = x.iter().copied().zip(w.iter().copied()).collect();
    let by_definition = |rows: &mut [(f64, f64)]| {
        let (x, w): (Vec<f64>, Vec<f64>) = rows.iter().copied().unzip();
        gini(rows) * covariance(&x, &w) + covariance(&x, &x).sqrt() / mean(&x)
    };
    let function = Arithmetic::of(Aggregate::gini(&x).weights(&w))
        * Arithmetic::of(Aggregate::covariance(&x, &w))
        + of(Statistic::StdDev, &[&x]) / of(Statistic::Mean, &[&x]);
    for jackknife in
        [Jackknife::new(), Jackknife::new().clusters(&groups(&column("mtcars", "carb")))]
    {
        let (fast, slow) =
            (jackknife.run_function(&function), jackknife.run_with(&rows, by_definition));
        for (a, b) in fast.unwrap().without_each().iter().zip(slow.unwrap().without_each()) {
            assert_near(*a, b, 1e-12, "without");
        }
        for statistic in STATISTICS {
            let named = jackknife.run_columns(&[&x[..], &w][..statistic.columns()], statistic);
            match (named, jackknife.run_function(&of(statistic, &[&x, &w]))) {
                (Ok(a), Ok(b)) => assert_near(b.std_error(), a.std_error(), 1e-10, statistic),
                (a, b) => assert_eq!(a.unwrap_err(), b.unwrap_err()),
            }
        }
    }
}

#[test]
fn weights_and_filters_give_the_values_of_r() {
    let (x, w) = (column("mtcars", "mpg"), column("mtcars", "wt"));
    let weighted = |statistic| Aggregate::new(statistic, &[&x]).weights(&w);
    for (statistic, expected) in [
        (Statistic::Variance, 30.550_654_807_4),
        (Statistic::Median, 17.8),
        (Statistic::Quantile(0.8), 21.5),
    ] {
        let boot = Bootstrap::new(99).run_function(&Arithmetic::of(weighted(statistic))).unwrap();
        assert_near(boot.value(), expected, 1e-9, statistic);
    }
    let manual: Vec<bool> = column("mtcars", "am").iter().map(|&am| am == 1.0).collect();
    let lift = Arithmetic::of(weighted(Statistic::Mean).filter(&manual))
        / Arithmetic::of(weighted(Statistic::Mean));
    let jack = Jackknife::new().run_function(&lift).unwrap();
    assert_near(jack.value(), 1.243_581_086, 1e-9, "lift");
    assert_near(jack.std_error(), 0.08973, 1e-5, "lift");
}

/// That holds only if the closed-form error of each resample is right.
#[test]
fn studentised_replicates_of_a_large_sample_are_standard_normal() {
    let x: Vec<f64> = (0..1_500).map(|row| f64::from(row * row).sin().exp()).collect();
    let w: Vec<f64> =
        x.iter().zip(0..).map(|(x, row)| x + 2.0 + 1.9 * f64::from(row).cos()).collect();
    let weighted = |aggregate| Arithmetic::of(Aggregate::weights(aggregate, &w));
    let named = |statistic| weighted(Aggregate::new(statistic, &[&x]));
    let functions = [
        named(Statistic::StdDev) / named(Statistic::GeometricMean),
        weighted(Aggregate::covariance(&x, &w)) - weighted(Aggregate::total(&x)) / 1e4,
        weighted(Aggregate::gini(&x)),
        named(Statistic::Median) - named(Statistic::Mean),
    ];
    let bootstrap = Bootstrap::new(999).seed(1).methods([Method::T]);
    for (at, boot) in bootstrap.run_functions(&functions).unwrap().into_iter().enumerate() {
        let pivots: Vec<f64> =
            boot.unwrap().studentised_replicates().into_iter().flatten().collect();
        assert_near(
            covariance(&pivots, &pivots).sqrt(),
            1.0,
            if at == 3 { 0.25 } else { 0.08 },
            at,
        );
    }
}

#[test]
fn the_ratio_of_two_groups_has_the_reciprocal_interval_the_other_way_round() {
    let (x, am) = (column("mtcars", "mpg"), column("mtcars", "am"));
    let run = |codes: Vec<f64>| {
        let boot = Bootstrap::new(19_999).seed(1).ratio_between(&groups(&codes));
        boot.run(&x, Statistic::Mean).unwrap().estimate()
    };
    let (manual, automatic) = (run(am.iter().map(|am| 1.0 - am).collect()), run(am));
    assert_near(manual.value(), 24.392_307_692 / 17.147_368_421, 1e-9, "ratio");
    let (a, b) = (manual.interval().unwrap(), automatic.interval().unwrap());
    assert_near(a.lower() * b.upper(), 1.0, 0.01, "limits");
}

#[test]
fn undefined_functions_are_counted_or_refused() {
    let events = [0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0];
    let bootstrap = Bootstrap::new(9_999).seed(1);
    let waiting = 1.0 / of(Statistic::Mean, &[&events]);
    let undefined = bootstrap.run_function(&waiting).unwrap().undefined();
    assert_near(undefined as f64 / 9_999.0, 0.8_f64.powi(10), 0.01, "undefined");
    let never = 1.0 / Arithmetic::of(Aggregate::total(&[0.0; 10]));
    let results = bootstrap.run_functions(&[never, waiting]).unwrap();
    assert_eq!(
        results[0].as_ref().unwrap_err(),
        &Error::Undefined { cause: "the denominator is zero" }
    );
    assert!(results[1].is_ok());
    let lone = bootstrap.run_function(&of(Statistic::Mean, &[&[f64::NAN, 1.0, f64::NAN]]));
    assert_eq!(lone.unwrap_err(), Error::TooFewRows { needed: 2, found: 1 });
}
