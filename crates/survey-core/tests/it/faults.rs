//! Bad input gets an error that names the cause.

use survey_core::{
    Calibration, Contrast, Design, DesignBuilder, Distance, Groups, LonelyPsu, QuantileInterval,
    Replicates,
};

#[track_caller]
fn refused(builder: DesignBuilder, words: &str) {
    let message = builder.build().unwrap_err().to_string();
    assert!(message.contains(words), "no `{words}` in: {message}");
}

#[test]
fn bad_weights_and_stages_are_refused() {
    let (strata, ids) = (Groups::of(&["north", "north", "island"]), Groups::of(&[7, 7, 8]));
    let three = || Design::unweighted(3);
    refused(Design::builder(&[]), "no rows");
    refused(Design::builder(&[1.0, -2.5]), "row 2 is -2.5");
    refused(Design::builder(&[f64::NAN, 1.0]), "row 1 is missing");
    refused(Design::builder(&[0.0, 0.0]), "every weight is zero");
    refused(Design::unweighted(2).strata(&strata), "expected 2");
    refused(three().strata(&strata), "stratum island has only one PSU");
    refused(three().strata(&strata).clusters(&ids).lonely_psu(LonelyPsu::Average), "only one PSU");
    refused(three().clusters(&ids).fpc(&[9.0; 3]).fpc(&[4.0; 3]), "cluster 8 has only one");
    refused(three().fpc(&[2.0; 3]), "is 2, but 3 units");
    refused(three().fpc(&[5.0, 5.0, 6.0]), "5 and 6");
    refused(three().replicates(Replicates::bootstrap(1, 1)), "at least 2");
    // A stratum that is wholly sampled is not lonely.
    assert!(three().strata(&strata).fpc(&[5.0, 5.0, 1.0]).build().is_ok());
}

#[test]
fn totals_that_cannot_be_met_are_refused() {
    let (area, sex) =
        (Groups::of(&["coast", "coast", "wood", "wood"]), Groups::of(&["f", "m", "f", "f"]));
    let by_area = |totals: &[f64]| Calibration::new().margin("area", &area, totals);
    let calibrated = |calibration| Design::unweighted(4).calibrate(calibration);
    refused(calibrated(by_area(&[4.0, f64::NAN])), "level wood of area is missing");
    refused(calibrated(by_area(&[4.0, 0.0])), "level wood of area is 0");
    refused(
        Design::builder(&[1.0, 1.0, 0.0, 0.0]).calibrate(by_area(&[4.0, 6.0])),
        "no weight in the sample",
    );
    refused(
        calibrated(by_area(&[4.0, 6.0]).bounds(0.5, 2.5)),
        "level wood of area reaches 5 of its total of 6",
    );
    refused(calibrated(by_area(&[4.0, 6.0]).bounds(2.0, 1.0)), "the lower bound");
    refused(
        calibrated(by_area(&[4.0, 6.0]).margin("sex", &sex, &[5.0, 6.0])),
        "area sums to 10 and sex to 11",
    );
    // Every man lives on the coast, which has fewer people than there are men.
    let impossible = by_area(&[4.0, 6.0]).margin("sex", &sex, &[5.0, 5.0]);
    refused(calibrated(impossible.clone()), "did not converge");
    refused(calibrated(impossible.distance(Distance::Linear)), "gives row 1 the weight -1");
    refused(Design::unweighted(4).nonresponse(&area, &[true, false, false, false]), "class wood");

    let by_sex = Calibration::new().margin("sex", &sex, &[5.0, 5.0]);
    let design = calibrated(by_sex).replicates(Replicates::jackknife()).build().unwrap();
    let message = design.population().estimate().unwrap_err().to_string();
    assert!(message.starts_with("in replicate 2, level m of sex"), "{message}");
}

#[test]
fn bad_queries_are_refused() {
    let (design, y, groups) =
        (Design::unweighted(2).build().unwrap(), [1.0, 2.0], Groups::each_row(2));
    let queries = [
        (design.mean(&[1.0]), "expected 2 values"),
        (design.gini(&[1.0, f64::INFINITY]), "row 2 is inf"),
        (design.mean(&y).within(&[true]), "expected 2 marks"),
        (design.quantiles(&y, &[50.0], QuantileInterval::default()), "a probability is 50"),
        (design.poverty(&y, 0.0, 1.0), "the poverty line is 0"),
        (design.mean(&y).between(&groups, 0, 2, Contrast::Ratio), "a compared code is 2"),
    ];
    for (query, words) in queries {
        let message = query.estimate().unwrap_err().to_string();
        assert!(message.contains(words), "no `{words}` in: {message}");
    }
}
