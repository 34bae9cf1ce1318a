//! `boot` and `jackknife`. Expected values are from R 4.5.3, or derived where stated.

use crate::common::{Folder, assert_close};

#[test]
fn each_interval_gets_a_row_and_the_seed_repeats_the_run() {
    let folder = Folder::new();
    let command = "boot fixtures/chicks.csv -y gain --stat median --interval percentile,BCa,t";
    let first = folder.json(command);
    let methods: Vec<_> =
        first["rows"].as_array().unwrap().iter().map(|row| &row["interval"]).collect();
    assert_eq!(methods, ["percentile", "bca", "t"]);
    assert_close(&first["rows"][0]["estimate"], 17.6, 1e-12);
    assert_eq!(
        folder.json(&format!("{command} --threads 3 --seed {}", first["summary"]["seed"])),
        first
    );
}

/// The ideal standard errors: √Σ(n − 1)s²/n² over the two groups, and with strata or clusters those
/// of the survey package's `svymean` with equal weights.
#[test]
fn schemes_reach_the_method() {
    for (arguments, estimate, std_error) in [
        ("mtcars.csv -y mpg --between am=1,0", 7.244939271255, 1.8528),
        ("mtcars.csv -y mpg --between am=0,1", -7.244939271255, 1.8528),
        ("apiclus1.csv -y api00 --cluster dnum", 644.1693989071, 23.78),
        ("mtcars.csv --formula 'mpg ~ wt + offset(wt)' --scheme residual", 37.28512616734, 1.8776),
    ] {
        let report = Folder::new().json(&format!("boot fixtures/{arguments} --seed 1"));
        assert_close(&report["rows"][0]["estimate"], estimate, 1e-10);
        assert_close(&report["rows"][0]["std_error"], std_error, 0.04);
    }
}

#[test]
fn a_series_reports_its_block_length_and_its_gaps() {
    let report = Folder::new().json("boot fixtures/mcycle.csv -y accel --block circular");
    assert_eq!(report["summary"]["block_length"], 20);
    let folder = Folder::new().with("s.csv", "t,y\n1,4\n2,\n3,5\n4,7\n5,6\n6,9\n");
    let report = folder.json("boot s.csv -y y --block moving --block-length 2");
    assert_eq!(report["summary"]["dropped"], 1);
    assert!(report["notes"].to_string().contains("closes up"));
}

#[test]
fn groups_that_cannot_be_resampled_get_a_note_and_the_rest_are_saved() {
    let folder = Folder::new().with("s.csv", "g,y\na,1\nb,5\nb,5\nc,1\nc,2\nc,6\n");
    let report =
        folder.json("boot s.csv -y y --by g --reps 99 --save-replicates r.csv --plot p.svg");
    assert!(report["rows"][0]["estimate"].is_null());
    assert_close(&report["rows"][1]["conf_low"], 5.0, 0.0);
    assert_close(&report["rows"][1]["conf_high"], 5.0, 0.0);
    assert!(report["notes"][0].as_str().unwrap().contains("single point"));

    let saved = folder.read("r.csv");
    assert!(saved.starts_with("g,term,replicate,value\nb,mean(y),1,5"), "{saved}");
    let of_c = saved.lines().filter(|line| line.starts_with("c,"));
    let sum: f64 = of_c.map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap()).sum();
    assert_close(&report["rows"][2]["corrected"], 6.0 - sum / 99.0, 1e-12);
    assert!(folder.read("p.svg").contains("mean(y)"));
}

#[test]
fn a_regression_keeps_its_other_terms_when_one_is_collinear_or_rare() {
    let report = Folder::new().json(
        "boot fixtures/mtcars.csv --formula 'mpg ~ wt + I(2 * wt) + I(carb >= 6)' --reps 999",
    );
    let rows = &report["rows"];
    assert!(rows[1]["conf_low"].as_f64().unwrap() < rows[1]["estimate"].as_f64().unwrap());
    assert!(rows[2]["note"].as_str().unwrap().contains("collinear"));
    assert!(report["summary"]["undefined"].as_u64().unwrap() > 80);
}

#[test]
fn the_jackknife_saves_its_influence_values() {
    let folder = Folder::new().with("s.csv", "id,y\na,1\nb,\nc,2\nd,6\n");
    let report = folder.json("jackknife fixtures/law.csv -y LSAT,GPA --stat cor --plot p.svg");
    assert_close(&report["rows"][0]["std_error"], 0.1425186186023, 1e-10);
    assert_close(&report["rows"][0]["bias"], -0.006473623045921, 1e-10);
    folder.text("jackknife s.csv -y y --save-influence i.csv");
    let numbers =
        |line: &str| line.split(',').map(|cell| cell.parse().unwrap()).collect::<Vec<f64>>();
    let saved: Vec<_> = folder.read("i.csv").lines().skip(1).map(numbers).collect();
    assert_eq!(saved, [[1.0, 4.0, -2.0], [3.0, 3.5, -1.0], [4.0, 1.5, 3.0]]);
}

#[test]
fn errors_name_their_cause() {
    let folder = Folder::new().with("s.csv", "wage,g,town\n7,a,x\n,a,x\n0,a,x\n3,b,x\n");
    for (arguments, status, words) in [
        ("boot s.csv -y wage --where 'wage = 7'", 1, &["`wage`", "at least 2"][..]),
        ("boot s.csv -y wage --stat geomean", 1, &["line 4", "`wage`", "positive"]),
        ("boot s.csv -y wage --cluster town", 1, &["one cluster"]),
        ("boot s.csv -y wage --strata g", 1, &["stratum b"]),
        ("boot s.csv -y wage --between g=a,b", 1, &["group b"]),
        (
            "boot s.csv -y wage --block moving --block-length 9",
            1,
            &["block length is 9", "3 values"],
        ),
        ("boot s.csv -y wage --reps 99 --level 0.99", 2, &["199 resamples"]),
        ("boot s.csv -y wage --stat cor", 2, &["two columns"]),
        ("boot s.csv -y wage --stat mode", 2, &["geomean"]),
        ("boot s.csv -y wage --stat quantile:90", 2, &["between 0 and 1"]),
        ("boot s.csv -y wage --scheme wild", 2, &["--scheme"]),
        ("boot s.csv -y wage --save-replicates r.doc", 2, &["r.doc"]),
        ("jackknife s.csv -y wage --stat median", 2, &["`boot`"]),
    ] {
        folder.fails(arguments, status, words);
    }
}

#[test]
fn expressions_weights_and_lists_reach_every_method() {
    let folder = Folder::new();
    let own = "fixtures/mtcars.csv --stat 'cv = sd(mpg) / mean(mpg)'";
    for command in ["boot", "jackknife"] {
        let report = folder.json(&format!("{command} {own} -y mpg --stat mean,sd"));
        assert_eq!(report["rows"][0]["term"], "cv");
        for (row, expected) in [0.299_988_081_6, 20.090_625, 6.026_948_052].into_iter().enumerate()
        {
            assert_close(&report["rows"][row]["estimate"], expected, 1e-9);
        }
        let weighted = folder.json(&format!("{command} fixtures/mtcars.csv -y mpg --weights wt"));
        assert_close(&weighted["rows"][0]["estimate"], 18.549_933_949_8, 1e-10);
    }
    let report = folder.json(&format!("permute {own} --between am=1,0 --seed 1"));
    assert_close(
        &report["rows"][0]["estimate"],
        6.166_504 / 24.392_308 - 3.833_966 / 17.147_368,
        1e-5,
    );
    folder.fails("jackknife fixtures/mtcars.csv --stat 'm = 2 * median(mpg)'", 2, &["bootstrap"]);
    folder.fails(
        "boot fixtures/mtcars.csv --stat 'z = mean(mpg) / total(0 * wt)'",
        1,
        &["denominator"],
    );
    folder.fails(
        "boot fixtures/mtcars.csv --stat 'a = mean(mpg)' --stat 'a = sd(mpg)'",
        2,
        &["two statistics"],
    );
}

#[test]
fn a_row_that_one_aggregate_lacks_counts_in_another() {
    let folder = Folder::new().with("s.csv", "x,y\n1,\n2,4\n3,6\n6,8\n,10\n");
    let report =
        folder.json("boot s.csv -y y --stat mean --stat 'gap = mean(y) - mean(x)' --seed 1");
    let cells =
        |row: usize| (report["rows"][row]["estimate"].as_f64(), report["rows"][row]["n"].as_u64());
    assert_eq!([cells(0), cells(1)], [(Some(7.0), Some(4)), (Some(4.0), Some(5))]);
}

#[test]
fn studentised_replicates_are_saved_and_drawn() {
    let folder = Folder::new();
    let command = "boot fixtures/faithful.csv -y waiting --interval centred --studentised --seed 1";
    let report = folder.json(&format!("{command} --save-replicates t.csv --plot t.svg"));
    assert_eq!([&report["rows"][0]["interval"], &report["rows"][1]["interval"]], ["basic", "t"]);
    let spread = folder.json("jackknife t.csv -y studentised --stat sd");
    assert_close(&spread["rows"][0]["estimate"], 1.0, 0.03);
    assert!(folder.read("t.svg").contains("standard normal"));
}

/// Of the 32 ways to sign five positive differences, only the data and its mirror are as extreme.
#[test]
fn permute_takes_pairs_and_says_what_it_lacks() {
    let folder = Folder::new().with("s.csv", "a,b,g\n5,4,x\n7,5,y\n9,6,y\n8,7.5,y\n6,2,y\n3,,y\n");
    let report = folder.json("permute s.csv -y a,b --paired");
    assert_eq!(report["rows"][0]["term"], "mean(a - b)");
    assert_close(&report["rows"][0]["estimate"], 2.1, 1e-12);
    assert_close(&report["rows"][0]["p_value"], 2.0 / 32.0, 1e-12);
    assert_eq!(report["summary"]["dropped"], 1);
    assert_eq!(
        folder.json("permute s.csv --stat 'r = cor(a, b)'")["rows"][0]["p_value"],
        folder.json("permute s.csv -y a,b")["rows"][0]["p_value"]
    );
    assert!(
        folder.json("permute s.csv -y a --between g=x,y")["notes"].to_string().contains("one row")
    );
    folder.fails("permute s.csv -y a", 2, &["--between", "--paired"]);
    folder.fails("permute s.csv -y a --between g=x,y --strata g", 1, &["nothing to rearrange"]);
}

#[test]
fn a_handful_of_rows_gets_a_caution() {
    let folder = Folder::new().with("s.csv", "y\n1\n2\n4\n9\n");
    let cautions = |command| folder.json(command)["notes"].to_string().contains("cover much less");
    assert!(cautions("boot s.csv -y y --stat geomean"));
    assert!(!cautions("boot fixtures/chicks.csv -y gain"));
}
