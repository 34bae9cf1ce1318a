//! `survey glm`. Expected values are from R 4.5.3 with survey 4.5, unless they are derived.

use crate::common::{Folder, assert_close};
use crate::regression::term;

const STRATIFIED: &str = "survey glm fixtures/apistrat.csv --weights pw --strata stype --fpc fpc";

#[test]
fn coefficients_and_the_joint_test_agree_with_r() {
    let folder = Folder::new();
    let linear =
        folder.json(&format!("{STRATIFIED} 'api00 ~ meals + stype' --test stype --interval t"));
    assert_close(&term(&linear, "meals")["std_error"], 0.1517849561, 1e-8);
    assert_close(&linear["summary"]["statistic"], 76.6601081, 1e-8);
    assert_eq!(
        (&linear["summary"]["ndf"], &linear["summary"]["ddf"]),
        (&2.0.into(), &194.0.into())
    );

    let jackknife = "survey glm fixtures/apiclus1.csv --weights pw --cluster dnum --fpc fpc --make-replicates jackknife";
    let logit = folder.json(&format!("{jackknife} 'awards ~ meals + api99' --family binomial"));
    assert_close(&term(&logit, "meals")["std_error"], 0.01410144457, 1e-6);
}

#[test]
fn a_filter_is_a_domain_and_other_rows_cannot_fail() {
    let folder = Folder::new();
    let expected = 0.1941688008;
    let filtered = folder.json(&format!("{STRATIFIED} 'api00 ~ meals' --where \"awards = 'Yes'\""));
    assert_close(&term(&filtered, "meals")["std_error"], expected, 1e-8);
    let grouped = folder.json(&format!("{STRATIFIED} 'api00 ~ meals' --by awards --plot fit.svg"));
    assert_close(&grouped["rows"][3]["std_error"], expected, 1e-8);
    assert!(folder.read("fit.svg").contains("meals"));

    folder.fails(&format!("{STRATIFIED} 'log(ell) ~ meals'"), 1, &["`log(ell)`", "line 7"]);
    let positive = folder.json(&format!("{STRATIFIED} 'log(ell) ~ meals' --where 'ell > 0'"));
    assert!(term(&positive, "meals")["percent_change"].is_number());
    let missing = folder.json(&format!("{STRATIFIED} 'log(nullif(ell, 0)) ~ meals'"));
    assert_eq!(missing["rows"], positive["rows"]);
    assert_eq!(missing["summary"]["dropped"], 200 - missing["summary"]["n"].as_u64().unwrap());
}

#[test]
fn a_difference_between_groups_is_an_interaction() {
    let folder = Folder::new();
    let gap =
        folder.json(&format!("{STRATIFIED} 'api00 ~ meals' --between awards=Yes,No --interval t"));
    let joint = folder.json(&format!("{STRATIFIED} 'api00 ~ meals * awards' --interval t"));
    for field in ["estimate", "std_error", "statistic"] {
        assert_close(
            &term(&gap, "meals")[field],
            term(&joint, "meals:awards[Yes]")[field].as_f64().unwrap(),
            1e-9,
        );
    }
}

#[test]
fn a_dot_leaves_out_the_design_and_its_replicates() {
    let table = "y,x,w,r1,r2,r3\n1,1,2,3,0,3\n3,2,2,3,3,0\n2,3,2,0,3,3\n6,4,2,2,2,2\n";
    let folder = Folder::new().with("t.csv", table);
    let fit = folder
        .json("survey glm t.csv 'y ~ .' --weights w --replicates 'r[0-9]' --replicate-type jk1");
    assert_eq!(fit["rows"].as_array().unwrap().len(), 2);
    assert_close(&term(&fit, "x")["estimate"], 1.4, 1e-12);
}

#[test]
fn a_model_that_cannot_be_fitted_is_an_error() {
    let folder = Folder::new();
    folder.fails(
        &format!("{STRATIFIED} 'I(meals > 50) ~ ell + meals' --family binomial"),
        1,
        &["separation", "`meals`"],
    );
    folder.fails(&format!("{STRATIFIED} 'meals ~ ell' --family binomial"), 1, &["is 33", "line 2"]);
}
