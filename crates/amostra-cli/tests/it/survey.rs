//! The `survey` estimates and weights. Reference values are from R 4.5.3 with survey 4.5.

use serde_json::Value;

use crate::common::{Folder, assert_close};

const CLUSTERED: &str = "fixtures/apiclus1.csv --weights pw --cluster dnum --fpc fpc";
const STRATIFIED: &str = "fixtures/apistrat.csv --weights pw --strata stype --fpc fpc";
const MARGINS: &str =
    "--margin stype=fixtures/apipop_stype.csv --margin sch_wide=fixtures/apipop_sch_wide.csv";

fn rows(folder: &Folder, arguments: &str) -> Vec<Value> {
    folder.json(&format!("survey {arguments}"))["rows"].as_array().unwrap().clone()
}

#[test]
fn each_command_and_design_option_gives_rs_numbers() {
    let cases = [
        ("total fixtures/apisrs.csv -y enroll --fpc fpc".to_owned(), 3621074.34, 169519.6543441),
        (
            "total fixtures/apiclus2.csv -y enroll --cluster dnum,snum --fpc fpc1,fpc2".into(),
            2639272.93,
            799637.7736484,
        ),
        (
            format!("total {CLUSTERED} -y enroll --where \"stype = 'H' and meals > 10\""),
            535594.8695679,
            226716.5947064,
        ),
        (
            format!("total {CLUSTERED} -y enroll --between stype=H,E --contrast ratio"),
            0.2538704657394,
            0.09228662320846,
        ),
        (format!("mean {CLUSTERED} -y api00 --between stype=E,H"), 30.29662698413, 30.02760619185),
        (
            format!("mean {CLUSTERED} -y api00 {MARGINS} --calibration linear"),
            640.9958700789,
            23.82949299226,
        ),
        (
            format!(
                "mean {CLUSTERED} -y api00 --margin stype=fixtures/apipop_stype.csv --make-replicates jackknife"
            ),
            642.3107882116,
            26.93572767642,
        ),
        (format!("ratio {STRATIFIED} -y api_stu -x enroll"), 0.8369568869405, 0.007757103166638),
        (format!("quantile {STRATIFIED} -y api00 --r-compatible"), 668.0, 13.18405578816),
    ];
    for (arguments, estimate, error) in cases {
        let row = &rows(&Folder::new(), &arguments)[0];
        assert_close(&row["estimate"], estimate, 1e-8);
        assert_close(&row["std_error"], error, 1e-8);
    }
    let table =
        Folder::new().json(&format!("survey table {CLUSTERED} --rows sch_wide --cols stype"));
    assert_close(&table["summary"]["p_value"], 0.0217474623708, 1e-8);
    assert_eq!(
        (&table["rows"][4]["sch_wide"], &table["rows"][4]["stype"]),
        (&"Yes".into(), &"H".into())
    );
}

#[test]
fn missing_values_are_left_out_by_variable_and_a_missing_key_is_a_group() {
    let folder = Folder::new().with("s.csv", "g,y,kind\na,1,x\na,3,\nb,,x\nb,,z\n,4,z\n,8,z\n");
    let report = folder.json("survey mean s.csv -y y,kind --by g");
    let shown = |row: &Value| {
        format!("{} {} {} {} {}", row["g"], row["term"], row["level"], row["estimate"], row["n"])
    };
    let lines: Vec<String> = report["rows"].as_array().unwrap().iter().map(shown).collect();
    assert_eq!(lines[..2], [r#""a" "y" null 2 2"#, r#""a" "kind" "x" 1 1"#]);
    assert_eq!(lines[3..5], [r#""b" "y" null null 0"#, r#""b" "kind" "x" 0.5 2"#]);
    assert_eq!(lines[6], r#"null "y" null 6 2"#);
    assert_eq!(report["summary"]["dropped"], 3);
}

#[test]
fn written_weights_and_replicates_give_the_same_estimates_from_any_format() {
    let folder = Folder::new();
    let design = format!("{CLUSTERED} {MARGINS} --make-replicates jackknife");
    for out in ["w.csv", "w.parquet"] {
        let scale =
            folder.json(&format!("survey weights {design} --out {out}"))["summary"]["scale"]
                .clone();
        for statistic in ["mean", "gini", "quantile"] {
            let direct = &rows(&folder, &format!("{statistic} {design} -y api00"))[0];
            let stored = format!(
                "{statistic} {out} -y api00 --weights weight --replicates 'weight.*' --scale {scale}"
            );
            assert_close(
                &rows(&folder, &stored)[0]["std_error"],
                direct["std_error"].as_f64().unwrap(),
                1e-9,
            );
        }
    }
}

#[test]
fn weights_allow_for_nonresponse_and_keep_the_old_column() {
    let sample = "weight,answered,area,sex\n1,1,a,f\n1,0,a,\n2,1,b,f\n2,1,b,m\n2,0,b,\n";
    let folder = Folder::new().with("s.csv", sample).with("sex.csv", "count;sex\n30;m\n50;f\n");
    let weights = |more: &str| {
        let all = rows(
            &folder,
            &format!(
                "weights s.csv --weights weight --responded answered --response-classes area {more}"
            ),
        );
        assert_eq!(all[4]["original_weight"], 2);
        all.iter().map(|row| row["weight"].as_f64().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(weights(""), [2.0, 0.0, 3.0, 3.0, 0.0]);
    assert_eq!(weights("--margin sex=sex.csv"), [20.0, 0.0, 30.0, 30.0, 0.0]);
}

#[test]
fn totals_are_matched_by_key_within_each_period() {
    let folder = Folder::new()
        .with("s.csv", "t,area\n1,01\n1,01\n1,02\n2,01\n2,02\n2,02\n")
        .with("n.csv", "t,area,n\n2,2,40\n1,2,7\n2,1,30\n1,1,10\n");
    let all = rows(&folder, "weights s.csv --margin area=n.csv --calibrate-within t");
    let weights: Vec<f64> = all.iter().map(|row| row["weight"].as_f64().unwrap()).collect();
    assert_eq!(weights, [5.0, 5.0, 7.0, 30.0, 20.0, 20.0]);
}

#[test]
fn a_file_of_totals_may_also_name_its_levels() {
    let folder = Folder::new()
        .with("s.csv", "uf\n29\n35\n35\n")
        .with("n.csv", "name,uf,people\nSão Paulo,35,44\nBahia,29,14\n")
        .with("two.csv", "uf,before,now\n35,41,44\n29,13,14\n");
    let all = rows(&folder, "weights s.csv --margin uf=n.csv");
    let weights: Vec<f64> = all.iter().map(|row| row["weight"].as_f64().unwrap()).collect();
    assert_eq!(weights, [14.0, 22.0, 22.0]);
    folder.fails("survey total s.csv --margin uf=two.csv", 1, &["two.csv", "before, now"]);
}

#[test]
fn groups_without_variation_get_no_p_value() {
    let folder = Folder::new().with("s.csv", "g,y\na,1\na,1\nb,0\nb,0\n");
    let row = &rows(&folder, "mean s.csv -y y --between g=a,b")[0];
    assert_eq!((row["estimate"].as_f64(), row["p_value"].as_f64()), (Some(1.0), None));
    assert!(row["note"].to_string().contains("no variation"), "{row}");
}

#[test]
fn a_gini_index_reports_the_negative_values_that_it_used() {
    let folder = Folder::new().with("s.csv", "y\n-9\n-1\n5\n20\n");
    let report = folder.json("survey gini s.csv -y y --where 'y > -5'");
    assert!(report["notes"].to_string().contains("negative in 1 of the rows"), "{report}");
}

/// Weights that count a vast population leave no finite-population correction either.
#[test]
fn weights_scaled_to_a_mean_of_one_keep_the_design_effects() {
    let folder = Folder::new();
    let effects = |weight: &str| {
        let design = format!("fixtures/apistrat.csv --derive 'w = {weight}' --weights w");
        rows(&folder, &format!("mean {design} -y api00 --by awards --deff"))
    };
    for (scaled, vast) in effects("round(pw / avg(pw) over (), 4)").iter().zip(effects("pw * 1e9"))
    {
        assert_close(&scaled["deff"], vast["deff"].as_f64().unwrap(), 1e-3);
    }
}

#[test]
fn faults_name_their_cause_and_place() {
    let folder = Folder::new()
        .with(
            "s.csv",
            "h,w,y,few,varies,r1,r2\nn,1,1,1,9,1,1\nn,1,2,1,8,2,-3\nisland,1,3,5,9,1,1\n",
        )
        .with("lacks.csv", "h,n\nn,40\n")
        .with("extra.csv", "h,n\nn,40\nisland,5\nmoor,3\n")
        .with("twice.csv", "h,n\nn,40\nisland,5\nn,3\n");
    let faults: [(&str, i32, &[&str]); 17] = [
        ("--strata h", 1, &["island", "--lonely"]),
        ("--strata y --lonely average", 1, &["no other to go by"]),
        ("--derive 'p = y / 4' --fpc p", 1, &["`p`", "--pps"]),
        ("--weights r2", 1, &["line 3", "-3"]),
        ("--strata h --fpc few", 1, &["`few`", "stratum n", "2 units"]),
        ("--fpc varies", 1, &["line 3", "9 and 8"]),
        ("--margin h=varies", 1, &["line 3", "total 9"]),
        ("--margin h=lacks.csv", 1, &["lacks.csv", "island"]),
        ("--margin h=extra.csv", 1, &["moor", "no weight"]),
        ("--margin h=twice.csv", 1, &["twice.csv", "line 4"]),
        ("--weights w --replicates 'r.' --replicate-type brr", 1, &["`r2`", "line 3", "-3"]),
        ("--weights w --replicates r --replicate-type brr", 2, &["matches no column"]),
        ("--weights w --replicates 'r.'", 2, &["--replicate-type"]),
        ("--weights w --replicates 'r.' --replicate-type fay", 2, &["--fay"]),
        ("--bounds 0.5,2", 2, &["--margin"]),
        ("--between h=n,n", 2, &["twice"]),
        ("--between h=n,island --by h", 2, &["--by"]),
    ];
    for (options, status, words) in faults {
        folder.fails(&format!("survey mean s.csv -y y {options}"), status, words);
    }
}

#[test]
fn estimates_are_plotted_with_their_labels() {
    let folder = Folder::new();
    folder.text(&format!(
        "survey mean {STRATIFIED} -y api00,awards --by sch_wide,stype --plot p.svg"
    ));
    let plot = folder.read("p.svg");
    assert!(["api00", "awards", "95% confidence"].iter().all(|text| plot.contains(text)), "{plot}");
}
