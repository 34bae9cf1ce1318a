//! Absorbed effects, splines, trials, several models and predictions, through the command. Values
//! are those of R 4.5.3 with fixest 0.14.2, sandwich and survey.

use crate::common::{Folder, assert_close};

#[test]
fn combinations_are_absorbed_and_clusters_cross() {
    let model = "lm fixtures/apipop.csv 'api00 ~ meals + ell + I(2 * dnum) | dnum + cnum^stype'";
    let report = Folder::new().json(&format!("{model} --cluster dnum,stype"));
    let rows = &report["rows"];
    assert_close(&rows[0]["estimate"], -3.04652589001, 1e-9);
    assert_close(&rows[0]["std_error"], 0.183546770723, 1e-7);
    assert_close(&rows[1]["std_error"], 0.206520270577, 1e-7);
    assert_eq!((&rows[2]["note"], rows[3].is_null()), (&"absorbed by the effects".into(), true));
    assert_eq!(
        (&report["summary"]["n"], &report["summary"]["singletons"]),
        (&5983.into(), &211.into())
    );
}

#[test]
fn a_saved_panel_predicts_only_what_its_rows_connect() {
    let folder = Folder::new()
        .with("s.csv", "y,w,f\n1,a,1\n3,a,2\n10,b,1\n14,b,2\n5,c,3\n9,c,4\n2,d,3\n6,d,4\n")
        .with("new.csv", "w,f\nb,2\nb,3\ne,1\n");
    folder.text("lm s.csv 'y ~ 1 | w + f' --save m.model");
    let rows = &folder.json("predict m.model new.csv")["rows"];
    // The mean of `b` is 12, and firm 2 pays 3 more than firm 1.
    assert_close(&rows[0]["prediction"], 13.5, 1e-9);
    assert!(rows[1]["prediction"].is_null() && rows[1]["note"].to_string().contains("connect"));
    assert_eq!(rows[2]["note"], "`w` is missing or new");
    folder.fails("predict m.model new.csv --range", 2, &["absorbed effects"]);
}

#[test]
fn several_models_stand_side_by_side_in_every_format() {
    let (folder, models) =
        (Folder::new(), "lm fixtures/mtcars.csv 'mpg ~ wt' 'mpg ~ wt + hp | cyl'");
    let report = folder.json(models);
    let numbers: Vec<_> =
        report["rows"].as_array().unwrap().iter().map(|row| &row["model"]).collect();
    assert_eq!(numbers, [1, 1, 2, 2]);
    assert_eq!(report["summary"]["groups"][1]["cyl_levels"], 3);
    for name in ["t.md", "t.html", "t.tex"] {
        folder.text(&format!("{models} --digits 2 --out {name}"));
        let text = folder.read(name).replace('\n', " ");
        let [first, second, next] =
            ["5.34", "3.18", "0.02"].map(|number| text.find(number).unwrap());
        assert!(first < second && second < next && !text[first..second].contains("wt"), "{text}");
    }
    let by_model = folder
        .json("lm fixtures/mtcars.csv 'mpg ~ wt' 'mpg ~ hp' --derive 'model = am' --by model");
    assert_eq!(
        (&by_model["rows"][2]["by_model"], &by_model["rows"][2]["model"]),
        (&1.into(), &1.into())
    );
    folder.fails(&format!("{models} --save m.model"), 2, &["one model"]);
}

#[test]
fn leaving_out_clusters_is_the_jackknife_of_sandwich() {
    let folder = Folder::new();
    let model = "jackknife fixtures/mtcars.csv --formula 'mpg ~ wt' --cluster carb";
    let report = folder.json(&format!("{model} --save-influence i.csv --plot i.svg"));
    assert_close(&report["rows"][0]["std_error"], 4.36288001969, 1e-9);
    assert_close(&report["rows"][1]["std_error"], 1.28289279143, 1e-9);
    assert_eq!(folder.read("i.csv").lines().count(), 1 + 2 * 6);
}

#[test]
fn trials_give_the_logit_of_their_rows() {
    let folder = Folder::new().with("s.csv", "am,k,n\n0,7,19\n1,7,13\n1,0,0\n");
    let grouped = folder.json("glm s.csv 'cbind(k, n - k) ~ am' --family binomial");
    let single = folder.json("glm fixtures/mtcars.csv 'vs ~ am' --family binomial");
    for name in ["estimate", "std_error", "conf_low"] {
        assert_close(&grouped["rows"][1][name], single["rows"][1][name].as_f64().unwrap(), 1e-7);
    }
    assert_eq!(grouped["summary"]["dropped"], 1);
}

#[test]
fn a_survey_model_predicts_with_the_errors_of_its_design() {
    let folder = Folder::new();
    folder.text("survey glm fixtures/apistrat.csv 'api00 ~ meals' --weights pw --strata stype --save m.model");
    assert_close(
        &folder.json("predict m.model fixtures/apisrs.csv")["rows"][1]["std_error"],
        7.43858,
        1e-5,
    );
}

#[test]
fn a_spline_has_no_percent_change_and_is_tested_whole() {
    let report = Folder::new().json(
        "lm fixtures/mtcars.csv 'log(mpg) ~ wt + ns(hp, 1) + poly(qsec, 2)' --test 'poly(qsec,2)'",
    );
    let has_percent = |row: usize| !report["rows"][row]["percent_change"].is_null();
    assert_eq!([1, 2, 3, 4].map(has_percent), [true, false, false, false]);
    assert_eq!(report["summary"]["ndf"], 2.0);
}

#[test]
fn bad_input_names_its_cause() {
    let folder = Folder::new().with("s.csv", "x,k,n\n1,1,4\n2,3,0\n3,2,5\n");
    let cars = |rest: &str| rest.replacen(' ', " fixtures/mtcars.csv ", 1);
    for (command, status, words) in [
        ("lm 'mpg ~ wt | model'", 1, "alone in a level"),
        ("lm 'mpg ~ wt | cyl' --cluster vs --where 'vs = 1'", 1, "one cluster"),
        ("lm 'mpg ~ ns(cyl, 3)'", 1, "4 distinct values, and has 3"),
        ("lm 'mpg ~ wt | mpg'", 2, "is the response"),
        ("lm 'mpg ~ wt | cyl' --se hc3", 2, "HC3"),
        ("lm 'mpg ~ wt | cyl' --ridge 1", 2, "factor(cyl)"),
        ("lm 'mpg ~ wt | cyl' --predicted wt", 2, "--effects"),
        ("lm 'cbind(am, vs) ~ wt'", 2, "--family binomial"),
        ("glm 'am ~ wt | cyl' --family binomial", 2, "factor(cyl)"),
        ("tree 'mpg ~ wt | cyl'", 2, "cannot absorb"),
        ("boot --formula 'mpg ~ wt | cyl'", 2, "--scheme wild"),
    ] {
        folder.fails(&cars(command), status, &[words]);
    }
    folder.fails(
        "glm s.csv 'cbind(k, n - k) ~ x' --family binomial",
        1,
        &["line 3", "3 successes in 0"],
    );
}
