//! `histogram`, `bandwidth`, `density`, `smooth` and `cef`. Expected values are from R 4.5.3.

use serde_json::{Value, json};

use crate::common::{Folder, assert_close};

fn field(report: &Value, name: &str) -> Value {
    report["rows"].as_array().unwrap().iter().map(|row| row[name].clone()).collect()
}

#[test]
fn a_histogram_counts_rows_or_sums_weights() {
    let folder = Folder::new();
    // hist(mpg, seq(min(mpg), max(mpg), length.out = 7))
    let plain = folder.json("histogram fixtures/mtcars.csv -x mpg");
    assert_eq!(field(&plain, "count"), json!([4, 10, 9, 4, 1, 4]));
    // tapply(carb, cut(mpg, c(10, 20, 30, 40)), sum)
    let weighted = folder.json("histogram fixtures/mtcars.csv -x mpg --width 10 --weights carb");
    assert_eq!(field(&weighted, "count"), json!([64, 20, 6]));
}

#[test]
fn a_rule_without_a_solution_is_null_with_a_note() {
    let folder = Folder::new().with("coin.csv", format!("x\n{}", "0\n1\n".repeat(50)));
    let report = folder.json("bandwidth coin.csv -x x --rule nrd0,ucv");
    assert_close(
        &report["rows"][0]["bandwidth"],
        0.9 * (25.0_f64 / 99.0).sqrt() * 100_f64.powf(-0.2),
        1e-12,
    );
    assert_eq!(
        report["rows"][1],
        json!({"rule": "ucv", "bandwidth": null, "note": "the criterion has no local minimum"})
    );
    folder.fails("density coin.csv -x x --bandwidth ucv", 1, &["`x`", "ucv", "no solution"]);
    assert!(folder.json("density coin.csv -x x")["notes"][0].as_str().unwrap().contains("nrd0"));
}

#[test]
fn bandwidths_and_kernels_are_compared_in_one_call() {
    let folder = Folder::new();
    let start = "density fixtures/mtcars.csv -x mpg --at 20";
    let all = folder.json(&format!("{start} --bandwidth 2.5,sj --kernel gaussian,Biweight"));
    assert_eq!(field(&all, "kernel"), json!(["gaussian", "gaussian", "biweight", "biweight"]));
    assert_eq!(field(&all, "rule"), json!([null, "sj", null, "sj"]));
    // mean(dnorm(20, mpg, 2.5))
    assert_close(&all["rows"][0]["density"], 0.064_590_772_278_6, 1e-10);
    let last = folder.json(&format!("{start} --bandwidth sj --kernel biweight"));
    assert_eq!(all["rows"][3]["density"], last["rows"][0]["density"]);
    assert_eq!(all["rows"][3]["bandwidth"], last["summary"]["bandwidth"]);
}

#[test]
fn a_group_is_smoothed_as_if_it_were_alone() {
    let folder = Folder::new();
    for command in [
        "density fixtures/mtcars.csv -x mpg --at 20",
        "smooth fixtures/mtcars.csv -x wt -y mpg --at 3",
    ] {
        let (groups, alone) = (
            folder.json(&format!("{command} --by am")),
            folder.json(&format!("{command} --where 'am = 1'")),
        );
        assert_eq!(groups["summary"]["groups"][1]["bandwidth"], alone["summary"]["bandwidth"]);
        for (name, value) in alone["rows"][0].as_object().unwrap() {
            assert_eq!(&groups["rows"][1][name], value, "{name}");
        }
    }
    let lone_cars = folder.json("density fixtures/mtcars.csv -x mpg --at 20 --by carb");
    assert!(lone_cars["rows"][5]["density"].is_null() && lone_cars["rows"][5]["note"].is_string());
}

#[test]
fn a_fit_out_of_reach_is_null_and_the_error_curve_holds_the_choice() {
    let folder = Folder::new();
    let start = "smooth fixtures/mcycle.csv -x times -y accel";
    let report = folder.json(&format!("{start} --at -100,20"));
    assert_eq!(
        (&report["rows"][0]["fit"], &report["rows"][0]["note"]),
        (&Value::Null, &json!("no data in reach"))
    );
    let curve = folder.json(&format!("{start} --error-curve --candidates 0.5:3:0.5"));
    assert_eq!(field(&curve, "bandwidth"), json!([0.5, 1, 1.5, 2, 2.5, 3]));
    assert_eq!(curve["summary"]["cv_mse"], curve["rows"][2]["cv_mse"]);
}

#[test]
fn conditional_means_by_bin_and_by_cell() {
    let folder = Folder::new().with("d.csv", "x,g,y\n0.25,a,1\n0.3,a,3\n0.65,b,5\n0.7,a,7\n,b,9\n");
    let bins = folder.json("cef d.csv -x x -y y --width 0.1");
    assert_eq!((field(&bins, "low"), field(&bins, "estimate")), (json!([0.2, 0.6]), json!([2, 6])));
    assert_eq!((&bins["summary"]["mse"], &bins["summary"]["dropped"]), (&json!(1.0), &json!(1)));
    let within = folder.json("cef d.csv -x g,x -y y --width 0.1");
    assert_eq!(within["rows"], folder.json("cef d.csv -x x -y y --width 0.1 --by g")["rows"]);
    // aggregate(mpg ~ cyl + am, mtcars, mean)
    let cells = folder.json("cef fixtures/mtcars.csv -x am,cyl -y mpg");
    assert_eq!(field(&cells, "cyl"), json!([4, 6, 8, 4, 6, 8]));
    assert_close(&cells["rows"][3]["estimate"], 28.075, 1e-12);
}

#[test]
fn every_plot_is_drawn_with_its_labels() {
    let folder = Folder::new();
    for (command, label) in [
        ("histogram fixtures/faithful.csv -x waiting", "Histogram of waiting"),
        ("density fixtures/mtcars.csv -x mpg --bandwidth 2,3", "h = 3"),
        ("smooth fixtures/mcycle.csv -x times -y accel", "Pointwise 95% intervals"),
        ("smooth fixtures/mcycle.csv -x times -y accel --error-curve", "leave-one-out"),
        ("cef fixtures/mtcars.csv -x hp -y mpg --by am", "least-squares line"),
        ("cef fixtures/apistrat.csv -x stype -y api00", "Mean of api00 by stype"),
    ] {
        folder.text(&format!("{command} --plot p.svg"));
        assert!(folder.read("p.svg").contains(label), "{command}");
    }
}

#[test]
fn bad_input_names_its_cause() {
    let folder = Folder::new()
        .with("same.csv", "x,y\n4,1\n4,2\n4,3\n")
        .with("odd.csv", "x,y,w\n1,1,1\n,5,1\n2,inf,-1\n9,3,1\n");
    folder.fails("density same.csv -x x", 1, &["`x`", "every value is 4", "bandwidth"]);
    folder.fails("smooth same.csv -x x -y y", 1, &["different values"]);
    folder.fails("density odd.csv -x y", 1, &["line 4", "`y`", "inf"]);
    folder.fails("smooth odd.csv -x x -y y", 1, &["line 4", "`y`", "inf"]);
    folder.fails("histogram odd.csv -x x --weights w", 1, &["line 4", "`w`", "-1"]);
    folder.fails("density odd.csv -x x --bounds 0,5", 1, &["line 5", "9", "bounds"]);
    folder.fails("cef odd.csv -x x -y w --width 1e-7", 1, &["bins", "limit"]);
    folder.fails("density odd.csv -x x --bandwidth 0", 2, &["positive"]);
    folder.fails("density odd.csv -x x --bounds 5,0", 2, &["lower"]);
    folder.fails("density odd.csv -x x --kernel bell", 2, &["gaussian"]);
    folder.fails("smooth odd.csv -x x -y w --bandwidth 1 --candidates 1:2:1", 2, &["--candidates"]);
}

#[test]
fn the_names_of_textbooks_are_those_of_r() {
    let rows = |options: &str| {
        Folder::new().json(&format!("density fixtures/faithful.csv -x waiting {options}"))["rows"]
            .clone()
    };
    assert_eq!(
        rows("--bandwidth silverman --kernel uniform"),
        rows("--bandwidth nrd0 --kernel rectangular")
    );
}
