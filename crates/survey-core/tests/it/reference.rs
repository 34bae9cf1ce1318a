//! Against R 4.5.3 with survey 4.5; `reference/estimates.R` wrote the values.

use survey_core::{Contrast, Design, Groups, Intervals, Level, LonelyPsu, QuantileInterval};

use crate::designs::{NAMES, Table, assert_close, named};

/// Pairs of value and standard error, as the script lists them.
fn ours(statistic: &str, table: &Table, design: &Design) -> Vec<[Option<f64>; 2]> {
    let [score, earlier, tested, enrolled] =
        ["api00", "api99", "api_stu", "enroll"].map(|y| table.numbers(y));
    let (awards, stype) = (table.groups("awards"), table.groups("stype"));
    let query = match statistic {
        "total" => design.total(&tested),
        "mean" => design.mean(&score),
        "ratio" => design.ratio(&score, &earlier),
        "shares" => design.shares(&awards),
        "counts" => design.counts(&awards),
        "poor" => design.poverty(&score, 600.0, 0.0),
        "gap" => design.poverty(&score, 600.0, 1.0),
        "with_missing" => design.mean(&enrolled),
        "domain_totals" => design.total(&tested).by(&awards),
        "domain_means" => design.mean(&score).by(&awards),
        "difference" => design.mean(&score).between(&awards, 1, 0, Contrast::Difference),
        "ratio_of_means" => design.mean(&score).between(&awards, 1, 0, Contrast::Ratio),
        "quantiles" => design.quantiles(&score, &[0.412, 0.503], QuantileInterval::RCompatible),
        "rao_scott" => {
            let test = design.table(&awards, &stype).estimate().unwrap().independence(0).unwrap();
            return vec![[Some(test.statistic), Some(test.ndf)]];
        }
        _ => panic!("no statistic {statistic}"),
    };
    query.estimate().unwrap().rows().iter().map(|row| [row.value(), row.std_error()]).collect()
}

#[test]
fn every_estimator_agrees_with_r_under_every_design() {
    let reference = Table::read("tests/reference/estimates.csv");
    let [designs, statistics] = ["design", "statistic"].map(|name| reference.texts(name));
    let expected = ["value", "error"].map(|name| reference.numbers(name));
    let mut misses = Vec::new();
    for name in NAMES {
        let (table, design) = named(name);
        let rows: Vec<usize> = (0..designs.len()).filter(|&row| designs[row] == name).collect();
        assert_eq!(rows.len(), 19, "{name}");
        for rows in rows.chunk_by(|&a, &b| statistics[a] == statistics[b]) {
            let statistic = &statistics[rows[0]];
            let found = ours(statistic, &table, &design);
            assert_eq!(found.len(), rows.len(), "{name} {statistic}");
            for (&row, found) in rows.iter().zip(found) {
                let wanted = [expected[0][row], expected[1][row]];
                let close =
                    |at: usize| found[at].is_some_and(|x| (x / wanted[at] - 1.0).abs() < 1e-8);
                if !(close(0) && close(1)) {
                    misses.push(format!("{name} {statistic}: {found:?}, not {wanted:?}"));
                }
            }
        }
    }
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

#[test]
fn design_effects_and_intervals_agree_with_r() {
    let (table, design) = named("stratified");
    let mean = design.mean(&table.numbers("api00")).estimate().unwrap();
    assert_close(mean.rows()[0].deff(), 1.204457268538, 1e-9, "svymean(deff = TRUE)");
    let total = design.total(&table.numbers("enroll")).estimate().unwrap();
    assert_close(total.rows()[0].deff(), 0.3620181223634, 1e-7, "svytotal(deff = TRUE)");

    let (table, design) = named("clustered");
    let (score, level) = (table.numbers("api00"), Level::new(0.9).unwrap());
    let mean = design.mean(&score).level(level).intervals(Intervals::Plain).estimate().unwrap();
    assert_eq!(mean.df(), Some(14.0));
    assert_close(mean.interval().map(|i| i.lower()), 602.7042117543, 1e-9, "confint(df = 14)");
    let shares =
        design.shares(&table.groups("stype")).intervals(Intervals::Plain).estimate().unwrap();
    let high = shares.rows()[1].interval();
    // svyciprop iterates to its logit, and stops at about this precision.
    assert_close(high.map(|i| i.lower()), 0.03540883462063, 1e-6, "svyciprop");
    assert_close(high.map(|i| i.upper()), 0.1575011182847, 1e-6, "svyciprop");
}

/// PSU totals 2, 6 | 12, 27, 15 | 100 give 16 + 189 from the first two strata, and their mean is 27.
#[test]
fn each_rule_for_a_lonely_psu_follows_its_definition() {
    let strata = Groups::of(&["a", "a", "b", "b", "b", "c"]);
    let y = [2.0, 6.0, 12.0, 27.0, 15.0, 100.0];
    let rules = [
        (LonelyPsu::Certainty, 205.0),
        (LonelyPsu::Average, 205.0 * 1.5),
        (LonelyPsu::Adjust, 205.0 + 73.0 * 73.0),
    ];
    for (rule, variance) in rules {
        let builder = Design::unweighted(6).strata(&strata).lonely_psu(rule);
        let made = |replicates| builder.clone().replicates(replicates);
        let designs = [
            (builder.clone(), 1e-12),
            (made(survey_core::Replicates::jackknife()), 1e-12),
            (made(survey_core::Replicates::bootstrap(4000, 1)), 0.06),
        ];
        for (builder, tolerance) in designs {
            let total = builder.build().unwrap().total(&y).estimate().unwrap();
            assert_eq!(total.value(), Some(162.0));
            assert_close(total.std_error(), f64::sqrt(variance), tolerance, &format!("{rule:?}"));
        }
    }
}
