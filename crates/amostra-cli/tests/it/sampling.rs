//! `amostra survey size`, `allocate` and `draw`.

use serde_json::Value;

use crate::common::{Folder, assert_close};

fn column(report: &Value, name: &str) -> Vec<f64> {
    report["rows"].as_array().unwrap().iter().map(|row| row[name].as_f64().unwrap()).collect()
}

#[test]
fn size_goes_both_ways() {
    let folder = Folder::new();
    assert_eq!(
        folder.json("survey size --proportion 0.5 --margin-of-error 0.03")["summary"]["n"],
        1068
    );
    assert_eq!(folder.json("survey size --sd 30 --mean 50 --cv 0.02")["summary"]["n"], 900);
    let bought = folder.json("survey size --sd 10 --n 100 --level 0.9");
    assert_close(&bought["summary"]["margin_of_error"], 1.644853627, 1e-9);
    folder.fails("survey size --proportion 0.5 --margin-of-error 3", 2, &["0.03"]);
    folder.fails(
        "survey size --proportion 0.5 --margin-of-error 0.01 --population 90 --response-rate 0.5",
        1,
        &["90"],
    );
}

#[test]
fn allocation_reads_a_table_of_strata() {
    let folder = Folder::new().with("h.csv", "h,units,s,c\na,600,1,1\nb,300,4,4\nc,100,18,9\n");
    let allocate = "survey allocate h.csv --strata h --counts units";
    let sizes = |options: &str| column(&folder.json(&format!("{allocate} {options}")), "n");
    assert_eq!(sizes("--n 60"), [36.0, 18.0, 6.0]);
    assert_eq!(sizes("--n 60 --method neyman --sd s"), [10.0, 20.0, 30.0]);
    assert_eq!(sizes("--budget 280 --method optimal --sd s --cost c"), [20.0; 3]);
    folder.fails(&format!("{allocate} --n 5"), 1, &["too small", "6"]);
    folder.fails(&format!("{allocate} --n 60 --method neyman -y s"), 1, &["--sd"]);
    folder.fails(&format!("{allocate} --n 60 --method neyman"), 2, &["-y"]);
}

#[test]
fn a_draw_is_analysed_with_the_options_that_it_prints() {
    let designs = [
        "--n 300 --strata stype --allocation neyman -y api99",
        "--n 300 --method srswr",
        "--n 1500 --size api_stu --strata stype",
        "--n 80 --cluster dnum",
        "--n 80 --cluster dnum --method srswr --take 4",
        "--n 80 --cluster dnum --take 1",
        "--n 80 --cluster dnum --take 14 --rotation-groups 5",
    ];
    for design in designs {
        let folder = Folder::new();
        let frame = "fixtures/apipop.csv --derive 'api_stu = coalesce(api_stu, 300)'";
        let drawn = folder.json(&format!("survey draw {frame} {design} --seed 1 --out s.csv"));
        let options = drawn["summary"]["analyse_with"].as_str().unwrap();
        let mean = &folder.json(&format!("survey mean s.csv -y api00 {options}"))["rows"][0];
        let z =
            (mean["estimate"].as_f64().unwrap() - 664.7126) / mean["std_error"].as_f64().unwrap();
        assert!(z.abs() < 3.5, "{design}: {mean}");
    }
}

#[test]
fn a_certain_unit_adds_no_variance_and_no_column_is_lost() {
    let folder = Folder::new().with("f.csv", "weight,y\n1000,9000\n10,1\n10,2\n10,3\n10,4\n");
    let drawn = folder.json("survey draw f.csv --n 3 --size weight --seed 1 --out s.csv");
    assert_eq!(
        (column(&drawn, "weight"), column(&drawn, "draw_weight")),
        (vec![1e3, 10.0, 10.0], vec![1.0, 2.0, 2.0])
    );
    let options = drawn["summary"]["analyse_with"].as_str().unwrap();
    // Two of four units, two apart: 4² (1 − 2/4) · 2/2.
    let total = folder.json(&format!("survey total s.csv -y y {options}"));
    assert_close(&total["rows"][0]["std_error"], 8_f64.sqrt(), 1e-9);
}

#[test]
fn bad_frames_are_named() {
    let folder = Folder::new().with("f.csv", "h,psu,a,b\nx,7,1,1\nx,8,-2,\ny,8,1,1\ny,9,1,1\n");
    folder.fails("survey draw f.csv --n 5", 1, &["5", "4"]);
    folder.fails(
        "survey draw f.csv --n 3 --strata h --cluster psu",
        1,
        &["line 4", "line 3", "holds 8"],
    );
    folder.fails("survey draw f.csv --n 2 --size a", 1, &["line 3", "`a`", "-2"]);
    folder.fails("survey draw f.csv --n 2 --size b", 1, &["line 3", "no value"]);
    folder.fails("survey draw f.csv --n 2 --strata b", 1, &["line 3", "no value"]);
    folder.fails("survey draw f.csv --n 2 --method pps", 2, &["sizes"]);
}
