//! What a saved model needs of a new table, and remembers of the first. In each, y = 2x.

use serde_json::Value;

use crate::common::{Folder, assert_close};

fn first(report: &Value) -> &Value {
    &report["rows"][0]["prediction"]
}

#[test]
fn a_model_needs_only_the_columns_that_it_uses() {
    let rows: String = (0..40).map(|x| format!("{},{x},train,7\n", 2 * x)).collect();
    let folder =
        Folder::new().with("s.csv", format!("y,x,set,k\n{rows}")).with("new.csv", "x\n30\n");
    folder.text("lm s.csv 'y ~ .' --derive 'twice = 2 * k' --save lm.model");
    assert_close(first(&folder.json("predict lm.model new.csv")), 60.0, 1e-12);
    folder.text("tree s.csv 'y ~ .' --derive 'twice = 2 * k' --save tree.model");
    let whole = folder.json("predict tree.model s.csv --where 'x = 30'");
    assert_eq!(first(&folder.json("predict tree.model new.csv")), first(&whole));
    folder.fails("predict lm.model fixtures/mtcars.csv", 1, &["lacks a column", "`x`"]);
}

#[test]
fn a_model_remembers_its_missing_values_but_spares_identifiers() {
    let folder = Folder::new()
        .with("s.csv", "y,x\n2,1\n4,2\n8,4\n5,999\n")
        .with("new.csv", "id,x\n1,999\n2,.\n999,3\n");
    folder.text("lm s.csv 'y ~ z' --derive 'z = x / 2' --na 999 --na . --save m.model");
    let report = folder.json("predict m.model new.csv --keep id");
    assert!(first(&report).is_null() && report["rows"][1]["prediction"].is_null());
    assert_close(&report["rows"][2]["prediction"], 6.0, 1e-12);
    assert_eq!(report["rows"][2]["id"], 999);
}

#[test]
fn a_model_remembers_its_decimal_mark_where_that_matters() {
    let folder = Folder::new()
        .with("s.tsv", "y\tx\n2.000\t1.000\n4.000\t2.000\n8.000\t4.000\n")
        .with("same.tsv", "k\tx\n1\t3.000\n")
        .with("plain.csv", "k,x\n1,3.5\n")
        .with("either.csv", "k,x\n1,3.000\n");
    folder.text("lm s.tsv 'y ~ x' --decimal comma --save m.model");
    assert_close(first(&folder.json("predict m.model same.tsv")), 6000.0, 1e-9);
    assert_close(first(&folder.json("predict m.model plain.csv")), 7.0, 1e-9);
    folder.fails("predict m.model either.csv", 1, &["decimal comma", "`x`"]);
    assert_close(first(&folder.json("predict m.model either.csv --decimal point")), 6.0, 1e-9);
}

#[test]
fn a_prediction_on_the_log_scale_says_so() {
    let folder = Folder::new();
    for model in ["lm S 'log(mpg) ~ wt'", "lm S 'l ~ wt'", "tree S 'l ~ wt'"] {
        let model = model.replace('S', "fixtures/mtcars.csv --derive 'l = log(mpg)'");
        folder.text(&format!("{model} --save m.model"));
        let notes = folder.json("predict m.model fixtures/mtcars.csv")["notes"].to_string();
        assert!(notes.contains("`log(mpg)`, on the log scale"), "{model}: {notes}");
    }
}

#[test]
fn a_code_that_looks_like_a_number_finds_its_own_level() {
    let folder = Folder::new()
        .with("s.csv", "y,item\n1,1.1\n3,1.1\n20,1.10\n22,1.10\n")
        .with("new.csv", "k,item\n1,1.10\n");
    for reading in ["", "--text item"] {
        folder.text(&format!("lm s.csv 'y ~ factor(item)' {reading} --save m.model"));
        assert_close(first(&folder.json("predict m.model new.csv")), 21.0, 1e-12);
    }
}
