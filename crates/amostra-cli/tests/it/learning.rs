//! `split`, `cv`, `tree`, `forest` and `predict`. R's values are from R 4.5.3 and tree 1.0-45.

use serde_json::{Value, json};

use crate::common::{Folder, assert_close};

/// Sixty rows in which the colour decides `y`, then two without `y`.
fn colours() -> Folder {
    let row =
        |i: usize| format!("{},{},{}\n", ["red", "green", "blue"][i % 3], i % 4, 10 + i % 3 * 10);
    Folder::new().with(
        "s.csv",
        format!("colour,size,y\n{}red,1,\n,2,\n", (0..60).map(row).collect::<String>()),
    )
}

fn column<'a>(report: &'a Value, name: &str) -> Vec<&'a Value> {
    report["rows"].as_array().unwrap().iter().map(|row| &row[name]).collect()
}

#[test]
fn a_split_keeps_the_table_and_follows_the_design() {
    let folder = Folder::new();
    let split = folder.json("split fixtures/apistrat.csv --test 0.2 --strata stype --seed 1");
    let tested = |stype| {
        column(&split, "stype")
            .iter()
            .zip(column(&split, "set"))
            .filter(|&(own, set)| **own == stype && set == "test")
            .count()
    };
    assert_eq!(["E", "M", "H"].map(tested), [20, 10, 10]);
    assert_eq!(split["rows"][0]["api00"], 840);

    let split = folder.json("split fixtures/apiclus1.csv --test 0.4 --cluster dnum --seed 1");
    let pairs: std::collections::HashSet<_> =
        column(&split, "dnum").into_iter().zip(column(&split, "set")).collect();
    assert_eq!((pairs.len(), pairs.iter().filter(|(_, set)| *set == "test").count()), (15, 6));
    folder.fails("split fixtures/mtcars.csv --test 20", 2, &["20", "between 0 and 1"]);
}

#[test]
fn cross_validation_gives_rs_errors() {
    let folder = Folder::new();
    let cv = |arguments: &str| {
        folder.json(&format!("cv fixtures/mtcars.csv 'mpg ~ wt + hp' {arguments}"))
    };
    assert_close(&cv("--model lm --folds loo")["summary"]["mse"], 7.70332059487, 1e-9);
    let tuned = cv(
        "--model ridge --tune lambda=10,1 --derive 'k = (row_number() over () - 1) % 4' --fold-column k",
    );
    assert_close(&tuned["rows"][0]["mse"], 9.04478778379, 1e-9);
    assert_close(&tuned["summary"]["mse"], 8.30256812938, 1e-9);
    assert_eq!(tuned["summary"]["lambda"], 1.0);
    assert_eq!(
        column(&cv("--model tree --folds 4 --repeats 2"), "repeat"),
        [1, 1, 1, 1, 2, 2, 2, 2]
    );
    assert_eq!(
        column(&cv("--model forest --trees 5 --tune mtry=1,2 --tune min-leaf=1,3"), "min_leaf"),
        [1, 3, 1, 3]
    );
}

#[test]
fn wrong_calls_and_bad_data_are_named() {
    let folder = colours();
    for (arguments, status, words) in [
        ("cv s.csv 'y ~ size' --model lm --folds 70", 1, &["70", "60 rows"][..]),
        ("cv s.csv 'y ~ size' --model lm --cluster size", 1, &["10 folds", "4 clusters"]),
        (
            "cv s.csv 'y ~ size' --model lm --cluster size --fold-column colour",
            1,
            &["line", "another fold"],
        ),
        ("cv s.csv 'colour ~ size' --model lm", 1, &["categories", "--model tree"]),
        ("cv s.csv 'y ~ .' --model lm --tune mtry=1", 2, &["mtry"]),
        ("cv s.csv 'y ~ .' --model lm --trees 5", 2, &["--model forest"]),
        ("cv s.csv 'y ~ .' --model forest --tune mtry=1.5", 2, &["whole number"]),
        ("forest s.csv 'colour ~ size' --where \"colour = 'red'\"", 1, &["one class", "red"]),
        ("forest s.csv 'y ~ .' --mtry 3", 2, &["mtry is 3", "1 to 2"]),
        ("forest s.csv 'y ~ .' --save s.csv", 2, &["is an input"]),
        ("tree s.csv 'y ~ 1'", 1, &["no predictors"]),
        ("tree s.csv 'y ~ colour * size'", 2, &["interactions"]),
        ("predict s.csv s.csv", 1, &["s.csv", "not a saved model"]),
    ] {
        folder.fails(arguments, status, words);
    }
}

#[test]
fn a_tree_is_rs_and_is_drawn() {
    let folder = Folder::new();
    let tree =
        folder.json("tree fixtures/apistrat.csv 'stype ~ api00 + meals + enroll' --plot tree.svg");
    assert_eq!([&tree["summary"]["leaves"], &tree["summary"]["errors"]], [15, 36]);
    assert_close(&tree["summary"]["deviance"], 153.393455465, 1e-10);
    assert_eq!(tree["rows"][1]["condition"], "enroll <= 681.5");
    assert!(folder.read("tree.svg").contains("681.5"));
}

#[test]
fn a_forest_drops_only_rows_without_a_response() {
    let folder = colours();
    let numbers = folder.json("forest s.csv 'y ~ .' --mtry all --trees 50 --seed 1");
    assert_eq!([&numbers["summary"]["n"], &numbers["summary"]["dropped"]], [60, 2]);
    assert_eq!(
        (&numbers["summary"]["oob_mse"], &numbers["rows"][0]["term"]),
        (&json!(0.0), &json!("colour"))
    );

    let classes = folder
        .json("forest s.csv 'factor(y) ~ .' --mtry all --trees 50 --seed 1 --predictions oob.csv");
    assert_eq!(classes["summary"]["confusion"]["20"], json!({"10": 0, "20": 20, "30": 0}));
    assert!(
        folder.read("oob.csv").starts_with("row,observed,prediction,p_10,p_20,p_30\n1,10,10,1")
    );
    let by = folder
        .json("forest fixtures/apistrat.csv 'api00 ~ meals + ell' --by stype --trees 30 --seed 1");
    assert_eq!(column(&by, "stype"), ["E", "E", "H", "H", "M", "M"]);
}

#[test]
fn a_saved_model_matches_columns_and_levels_by_name() {
    let folder = colours()
        .with("new.csv", "size,id,colour\n2,a,green\n1,b,pink\n1,c,\n")
        .with("few.csv", "size\n1\n");
    for command in ["forest s.csv 'y ~ .' --mtry all --trees 20", "tree s.csv 'y ~ .'"] {
        folder.text(&format!("{command} --save model"));
        let predicted = folder.json("predict model new.csv --keep id");
        assert_eq!(predicted["rows"][0], json!({"id": "a", "prediction": 20}));
        assert_eq!(predicted["rows"][1]["prediction"], predicted["rows"][2]["prediction"]);
        assert!(predicted["notes"][0].as_str().unwrap().contains("pink"));
        folder.fails("predict model few.csv", 1, &["lacks", "colour"]);
    }
}

#[test]
fn a_saved_derivation_acts_exactly_once() {
    let folder = Folder::new().with("s.csv", "x,y\n10,1\n20,2\n30,3\n50,5\n");
    folder.text("lm s.csv 'y ~ x' --derive 'x = x / 10' --save model");
    for again in ["", "--derive 'x = x / 10'"] {
        assert_close(
            &folder.json(&format!("predict model s.csv {again}"))["rows"][3]["prediction"],
            5.0,
            1e-12,
        );
    }
}

#[test]
fn a_dot_skips_names_and_long_lists_of_levels_are_printed_short() {
    let folder = Folder::new();
    let tree = folder.json("tree fixtures/mtcars.csv 'mpg ~ .'");
    assert_eq!(tree["rows"][1]["term"], "wt");
    assert!(tree["notes"][0].as_str().unwrap().contains("`model`"));
    let by_name = "tree fixtures/mtcars.csv 'mpg ~ model'";
    assert!(folder.text(by_name).contains(" more}"));
    assert!(!folder.json(by_name)["rows"].to_string().contains(" more}"));
}
