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

/// The values are from scikit-learn 1.9.1 on the same folds.
#[test]
fn models_are_compared_on_the_same_folds() {
    let report = Folder::new().json(
        "cv fixtures/apistrat.csv 'awards ~ api00 + api99' --model lm,glm --measure brier,auc \
         --weights pw --derive 'fold = snum % 4' --fold-column fold",
    );
    let (linear, logit) = (&report["rows"][0], &report["rows"][1]);
    assert_close(&logit["brier"], 0.124_529_577_093, 1e-8);
    assert_close(&logit["train_brier"], 0.117_392_733_913, 1e-8);
    assert_close(&linear["auc"], 0.897_329_195_072, 1e-8);
    assert_close(&linear["difference_se"], 0.009_934_979_790, 1e-7);
    assert!(logit["difference"].is_null());
    assert_eq!(report["summary"]["model"], "glm");
}

#[test]
fn measures_and_class_weights_refuse_what_does_not_suit_them() {
    let folder = Folder::new().with("s.csv", "x,y\n1,a\n2,b\n3,a\n4,b\n5,a\n6,b\n");
    folder.fails(
        "cv s.csv 'y ~ x' --model glm --measure auc --holdout 0.2",
        1,
        &["one class", "--strata y"],
    );
    folder.fails("cv s.csv 'x ~ y' --model lm --measure auc --folds 2", 2, &["classes"]);
    folder.fails("cv s.csv 'x ~ y' --model glm --folds 2", 2, &["--family"]);
    folder.fails("forest s.csv 'y ~ x' --class-weights c=2", 2, &["no class `c`", "a, b"]);
}

#[test]
fn a_forest_gives_both_importances_and_its_groups_of_features() {
    let folder = Folder::new();
    let run = |options: &str| {
        let forest =
            "forest fixtures/apistrat.csv 'api00 ~ api99 + enroll + snum' --trees 50 --seed 1";
        folder.json(&format!("{forest} --features stratified {options}"))
    };
    let both = run("--importance impurity,permutation");
    assert_eq!(both["rows"][0]["impurity"], run("")["rows"][0]["importance"]);
    assert_eq!(
        both["rows"][0]["permutation"],
        run("--importance permutation")["rows"][0]["importance"]
    );
    let groups = [0, 1, 2].map(|row| &both["rows"][row]["group"]);
    assert_eq!(groups, ["strong", "weak", "weak"]);
}

#[test]
fn a_test_set_is_scored_on_the_scale_of_the_fit() {
    let folder = Folder::new()
        .with("old.csv", "x,y\n0,1\n1,10\n2,100\n3,1000\n")
        .with("new.csv", "x,y,w\n1,100,1\n2,100,3\n3,,1\n")
        .with("words.csv", "x,y\n1,?\n2,unknown\n");
    folder.text("lm old.csv 'y ~ x' --derive 'y = log10(y)' --save m.model");
    let report = folder.json("predict m.model new.csv");
    assert_close(&report["summary"]["mse"], 0.5, 1e-9);
    assert_eq!(report["summary"]["scored"], 2);
    assert_close(&folder.json("predict m.model new.csv --weights w")["summary"]["mse"], 0.25, 1e-9);
    let report = folder.json("predict m.model words.csv");
    assert!(
        report["summary"]["mse"].is_null() && report["notes"].to_string().contains("not scored")
    );
}

#[test]
fn a_test_set_of_one_class_has_every_score_but_the_auc() {
    let folder = Folder::new();
    folder.text("glm fixtures/apistrat.csv 'awards ~ 1' --family binomial --save m.model");
    let report = folder.json("predict m.model fixtures/apistrat.csv --where \"awards = 'Yes'\"");
    assert_close(&report["summary"]["log_loss"], -(113.0_f64 / 200.0).ln(), 1e-8);
    assert!(report["summary"]["auc"].is_null());
}

#[test]
fn partial_dependence_moves_derived_columns_and_is_the_mean_of_the_predictions() {
    let folder = Folder::new();
    let fits = [
        "forest fixtures/mtcars.csv 'mpg ~ heavy + hp + factor(cyl)' --derive 'heavy = log(wt)' --trees 20",
        "forest fixtures/mtcars.csv 'mpg ~ power + factor(cyl)' --derive 'power = hp / wt' --trees 20",
        "lm fixtures/mtcars.csv 'mpg ~ wt * hp + factor(cyl)'",
    ];
    for fit in fits {
        folder.text(&format!("{fit} --save m.model"));
        let predict = "predict m.model fixtures/mtcars.csv";
        let partial =
            folder.json(&format!("{predict} --partial wt=2,4 --partial cyl --plot p.svg"));
        assert_eq!(partial["rows"].as_array().unwrap().len(), 6);
        folder.text(&format!("{predict} --derive 'wt = 4' --derive 'cyl = 6' --out each.csv"));
        let mean = &folder.json("survey mean each.csv -y prediction")["rows"][0]["estimate"];
        assert_close(&partial["rows"][4]["prediction"], mean.as_f64().unwrap(), 1e-10);
        folder.fails(&format!("{predict} --partial qsec"), 2, &["`qsec` is no predictor"]);
    }
}

#[test]
fn a_saved_forest_gives_a_range_that_covers_new_rows() {
    let folder = Folder::new();
    folder.text(
        "forest fixtures/apipop.csv 'api00 ~ meals + ell + stype' --where 'snum % 6 = 0' \
         --trees 100 --seed 1 --save m.model",
    );
    folder.text(
        "predict m.model fixtures/apipop.csv --where 'snum % 6 > 0' --range --level 0.8 \
         --keep api00 --out all.csv",
    );
    let inside = "--derive 'inside = api00 between range_low and range_high'";
    assert_close(
        &folder.json(&format!("boot all.csv {inside} -y inside --reps 99"))["rows"][0]["estimate"],
        0.8,
        0.05,
    );
    folder.text("tree fixtures/apisrs.csv 'api00 ~ meals' --save t.model");
    folder.fails("predict t.model fixtures/apisrs.csv --range", 2, &["single tree"]);
}
