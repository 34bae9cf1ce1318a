//! Small samples whose answers follow from the definitions.

use survey_core::{Calibration, Contrast, Design, Groups, Note, QuantileInterval, Replicates};

use crate::designs::{assert_close, named};

fn simple(rows: usize) -> Design {
    Design::unweighted(rows).build().unwrap()
}

#[test]
fn a_large_offset_loses_no_digits() {
    let y = [1.0, 2.0, 3.0, 6.0].map(|y| y + 1e9);
    let error = f64::sqrt(14.0 / 3.0 / 4.0);
    let jackknife = Design::unweighted(4).replicates(Replicates::jackknife()).build().unwrap();
    for design in [simple(4), jackknife] {
        assert_close(design.mean(&y).estimate().unwrap().std_error(), error, 1e-9, "mean");
    }
    assert_close(simple(4).total(&y).estimate().unwrap().std_error(), 4.0 * error, 1e-9, "total");
}

#[test]
fn a_constant_and_a_known_total_have_no_variance() {
    let (table, design) = named("raked");
    let mean = design.mean(&vec![0.1; design.rows()]).estimate().unwrap();
    assert_eq!((mean.value(), mean.std_error()), (Some(0.1), Some(0.0)));
    let counts = design.counts(&table.groups("sch_wide")).estimate().unwrap();
    assert_close(counts.rows()[0].value(), 1072.0, 1e-10, "known total");
    assert_eq!(counts.rows()[0].std_error(), Some(0.0));
    assert_eq!((counts.value(), counts.std_error()), (None, None), "there are two levels");
}

#[test]
fn what_cannot_be_estimated_is_absent_with_a_note() {
    let (psus, domains) = (Groups::of(&[1, 1, 2, 3, 3]), Groups::of(&["a", "a", "b", "b", "c"]));
    let y = [2.0, 4.0, 5.0, 9.0, f64::NAN];
    let design = Design::unweighted(5).clusters(&psus).build().unwrap();
    let means = design.mean(&y).by(&domains).estimate().unwrap();
    let [one_psu, fine, empty] = means.rows() else { panic!("three rows") };
    assert_eq!(
        (one_psu.value(), one_psu.std_error(), one_psu.note()),
        (Some(3.0), None, Some(&Note::OnePsu))
    );
    assert_eq!((fine.df(), fine.note()), (Some(1.0), None));
    assert_eq!((empty.value(), empty.note()), (None, Some(&Note::NoRows)));

    let gap = design.mean(&y).between(&domains, 0, 1, Contrast::Difference).estimate().unwrap();
    assert_eq!((gap.value(), gap.std_error()), (Some(-4.0), None));
    let ratio = design.ratio(&y, &[0.0; 5]).estimate().unwrap();
    assert_eq!(ratio.rows()[0].note(), Some(&Note::ZeroDenominator));
    let huge = design.total(&[1e308; 5]).estimate().unwrap();
    assert_eq!(huge.rows()[0].note(), Some(&Note::Overflow));
}

/// In a simple random sample the limit is Clopper and Pearson's: `binom.test(0, 50)` in R.
#[test]
fn a_share_of_zero_or_one_keeps_an_interval() {
    let design = simple(50);
    let none = design.mean(&[0.0; 50]).estimate().unwrap().interval().unwrap();
    assert_eq!(none.lower(), 0.0);
    assert_close(Some(none.upper()), 0.07112173646, 1e-9, "upper");
    let all = design.shares(&Groups::single(50)).estimate().unwrap().interval().unwrap();
    assert_close(Some(all.lower()), 1.0 - 0.07112173646, 1e-9, "lower");
}

#[test]
fn zero_weights_stay_in_the_design_and_out_of_order_statistics() {
    let design = Design::builder(&[0.0, 0.1, 0.1, 0.1, 0.1]).build().unwrap();
    let y = [-50.0, 1.0, 2.0, 3.0, 4.0];
    let quantiles = design
        .quantiles(&y, &[0.0, 0.75, 0.5, 1.0], QuantileInterval::default())
        .estimate()
        .unwrap();
    let values: Vec<f64> = quantiles.rows().iter().filter_map(|row| row.value()).collect();
    assert_eq!(values, [1.0, 3.0, 2.0, 4.0]);
    assert!(
        quantiles.rows().iter().all(|row| row.note() == Some(&Note::Unbounded) && row.n() == 4)
    );
    // Five totals, 0 to 0.4, have variance 0.025.
    assert_close(
        design.total(&y).estimate().unwrap().std_error(),
        f64::sqrt(5.0 * 0.025),
        1e-12,
        "total",
    );
}

/// F is 0.48 at 1 and 0.8 at 2, with a standard error of 0.04 there.
#[test]
fn the_interval_of_a_quantile_allows_for_ties() {
    let y = [vec![1.0; 48], vec![2.0; 32], vec![3.0; 20]].concat();
    let limits = |p: f64, kind| {
        let interval =
            simple(100).quantiles(&y, &[p], kind).estimate().unwrap().interval().unwrap();
        (interval.lower(), interval.upper())
    };
    assert_eq!(limits(0.5, QuantileInterval::AllowingForTies), (1.0, 3.0));
    assert_eq!(limits(0.5, QuantileInterval::RCompatible), (2.0, 3.0));
    assert_eq!(limits(0.82, QuantileInterval::AllowingForTies), (2.0, 3.0));
}

#[test]
fn stacked_samples_are_calibrated_each_to_its_own_totals() {
    let (table, alone) = named("raked");
    let stacked = |name: &str| {
        let keys = [1, 2]
            .iter()
            .flat_map(|period| table.texts(name).iter().map(move |key| format!("{period}{key}")));
        Groups::of(&keys.collect::<Vec<_>>())
    };
    let calibration = Calibration::new()
        .margin("stype", &stacked("stype"), &[4421.0, 755.0, 1018.0, 8842.0, 1510.0, 2036.0])
        .margin("sch_wide", &stacked("sch_wide"), &[1072.0, 5122.0, 2144.0, 10244.0]);
    let both =
        Design::builder(&table.numbers("pw").repeat(2)).calibrate(calibration).build().unwrap();
    for (row, &weight) in alone.weights().iter().enumerate() {
        assert_close(Some(both.weights()[row]), weight, 1e-9, "first");
        assert_close(Some(both.weights()[alone.rows() + row]), 2.0 * weight, 1e-9, "second");
    }
}

/// The margins' sums agree only to rounding, which one row in a billion people cannot absorb.
#[test]
fn a_tiny_level_beside_huge_ones_is_met() {
    let rows = 0..3000_u32;
    let weight = |row: u32| if row == 0 { 0.7 } else { 1e6 / f64::from(1 + row % 7) };
    let weights: Vec<f64> = rows.clone().map(weight).collect();
    let sex = Groups::of(&rows.clone().map(|row| row % 2).collect::<Vec<_>>());
    let age = Groups::of(&rows.map(|row| if row == 0 { 111 } else { row % 3 }).collect::<Vec<_>>());
    let calibration = Calibration::new().margin("sex", &sex, &[6e8 + 0.3, 5e8 + 0.6]).margin(
        "age",
        &age,
        &[4e8, 4e8, 3e8, 0.9],
    );
    let design = Design::builder(&weights).calibrate(calibration).build().unwrap();
    assert_close(Some(design.weights()[0]), 0.9, 1e-10, "the one aged 111");
}
