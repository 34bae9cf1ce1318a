//! The options and behaviour that every command shares.

use std::io::Read;
use std::process::{Command, Stdio};

use crate::common::{Folder, assert_close, root};

const MEAN: &str = "survey mean fixtures/apistrat.csv -y api00";

#[test]
fn arguments_come_from_files_as_windows_saves_them() {
    let folder = Folder::new()
        .with("design", "\u{feff}--weights pw \\\r\n  --strata stype # as drawn\r\n@more\r\n")
        .with("more", b"--fpc fpc --derive 'm\xe9dia = api00'");
    // R survey: svymean(~api00, dstrat)
    let report = folder.json("survey mean fixtures/apistrat.csv -y média @design");
    assert_close(&report["rows"][0]["std_error"], 9.408940802785, 1e-10);
}

#[test]
fn a_bad_argument_file_is_a_wrong_call() {
    let folder = Folder::new().with("loop", "@loop").with("open", "--where 'x");
    folder.fails(&format!("{MEAN} @loop"), 2, &["name itself"]);
    folder.fails(&format!("{MEAN} @open"), 2, &["open", "quote"]);
    folder.fails(&format!("{MEAN} @absent"), 2, &["absent"]);
}

#[test]
fn a_failed_run_leaves_existing_files_alone() {
    let folder = Folder::new().with("s.csv", "y\n1\n2\nthree\n").with("out.csv", "kept");
    folder.fails("survey mean s.csv -y y --out out.csv", 1, &["s.csv, line 4", "three"]);
    folder.fails("columns s.csv --out out.csv --plot p.svg", 2, &["no plot"]);
    assert_eq!(folder.read("out.csv"), "kept");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_result_never_replaces_its_own_data() {
    let folder = Folder::new().with("s.csv", "y\n1\n2\n4\n");
    for command in ["survey mean s.csv -y y", "boot s.csv -y y --stat mean", "split s.csv"] {
        folder.fails(&format!("{command} --out ./s.csv"), 2, &["s.csv"]);
    }
    let mixture = "em fit s.csv --model gaussian-mixture -y y --components 1";
    for command in [
        "boot s.csv -y y --save-replicates",
        "jackknife s.csv -y y --save-influence",
        &format!("{mixture} --posterior"),
        &format!("{mixture} --trace"),
    ] {
        folder.fails(&format!("{command} s.csv"), 2, &["is an input"]);
    }
    folder.text("lm s.csv 'y ~ 1' --save m.json");
    folder.fails("predict m.json s.csv --out m.json", 2, &["m.json is an input"]);
    let folder = folder.with("totals.csv", "y,n\n1,5\n2,5\n4,5\n").with("more.json", "-y y");
    folder.fails(
        "survey mean s.csv -y y --margin y=totals.csv --out totals.csv",
        2,
        &["is an input"],
    );
    folder.fails("survey mean s.csv @more.json --out more.json", 2, &["is an input"]);
    folder.fails("boot s.csv -y y --save-replicates r.csv --out ./r.csv", 2, &["two outputs"]);
    let on_standard_input = Command::new(env!("CARGO_BIN_EXE_amostra"))
        .args(["convert", "-", "--out"])
        .arg(folder.path("s.csv"))
        .stdin(std::fs::File::open(folder.path("s.csv")).unwrap())
        .output();
    assert_eq!(on_standard_input.unwrap().status.code(), Some(2));
    assert_eq!(folder.read("s.csv"), "y\n1\n2\n4\n");
}

#[test]
fn wrong_calls_end_with_status_2() {
    let folder = Folder::new();
    folder.fails(&format!("{MEAN} --level 95"), 2, &["between 0 and 1"]);
    folder.fails(&format!("{MEAN} --by stipe"), 2, &["stipe", "stype"]);
    folder.fails(&format!("{MEAN} --out result.doc"), 2, &[".csv"]);
    folder.fails(&format!("{MEAN} --out nowhere/result.csv"), 2, &["no folder nowhere"]);
    folder.fails(&format!("{MEAN} --where '{}1{}'", "(".repeat(99), ")".repeat(99)), 2, &["64"]);
}

#[test]
fn a_saved_report_holds_what_was_printed() {
    let folder = Folder::new();
    let printed = folder.json(&format!("{MEAN} --by stype --out r.json"));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&folder.read("r.json")).unwrap(), printed);
    let csv = folder.text(&format!("{MEAN} --by stype --format csv --out r.parquet"));
    assert_eq!(folder.text("convert r.parquet --format csv"), csv);
}

#[test]
fn text_from_the_data_stays_text() {
    let folder =
        Folder::new().with("s.csv", "g,y\n=1+1,1\n=1+1,2\n\u{1b}[2J<b>,3\n\u{1b}[2J<b>,5\n");
    let command = "survey mean s.csv -y y --by g";
    assert!(!folder.text(&format!("{command} --plot p.svg")).contains('\u{1b}'));
    assert!(!folder.read("p.svg").contains("<b>") && !folder.read("p.svg").contains('\u{1b}'));
    let csv = folder.text(&format!("{command} --format csv"));
    assert!(csv.contains("=1+1") && !csv.contains("\n=") && !csv.contains("\n\"="), "{csv}");
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    for format in ["table", "csv", "json"] {
        let mut child = Command::new(env!("CARGO_BIN_EXE_amostra"))
            .args(["split", "fixtures/apipop.csv", "--seed", "1", "--format", format])
            .current_dir(root())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{format}: {output:?}");
    }
}

#[test]
fn completions_know_the_commands() {
    assert!(Folder::new().text("completions bash").contains("jackknife"));
}

const CLASS: &str = "Renda, R$;Sexo, F/M;nota;freq\n1;F;2;80%\n2;F;5;75%\n6;M;6;90%\n9;M;9;60%\n";

#[test]
fn a_name_may_hold_a_comma() {
    let folder = Folder::new().with("s.csv", CLASS).with("t.csv", "a;b;a,b\n1;2;3\n");
    for command in ["boot", "jackknife"] {
        let report = folder.json(&format!("{command} s.csv -y 'Renda, R$' --by 'Sexo, F/M'"));
        assert_close(&report["rows"][1]["estimate"], 7.5, 1e-12);
    }
    let report = folder.json("jackknife s.csv -y 'nota,`renda, r$`' --stat ratio");
    assert_close(&report["rows"][0]["estimate"], 22.0 / 18.0, 1e-12);
    let report = folder.json("cef s.csv -x 'Sexo, F/M' -y nota");
    assert_close(&report["rows"][0]["estimate"], 3.5, 1e-12);
    let report = folder.json("em fit s.csv --model gaussian-mixture -y 'Renda, R$' --components 1");
    assert_close(&report["rows"][1]["estimate"], 4.5, 1e-9);
    assert_eq!(folder.text("convert t.csv --columns a,b --format csv"), "a,b\n1,2\n");
}

#[test]
fn a_slip_gets_its_own_remedy() {
    let folder = Folder::new().with("s.csv", CLASS);
    let filtered = |condition: &str| format!("convert s.csv --where '{condition}'");
    folder.fails(&filtered("nota > 2 & nota < 9"), 2, &["no operator &"]);
    folder.fails(&filtered("`Sexo, F/M` == \"F\""), 2, &["single quotes"]);
    folder.fails(&filtered("nota != NA"), 2, &["is null"]);
    folder.fails("boot s.csv -y freq", 1, &["80%", "without the unit"]);
    folder.fails("boot s.csv -y 'Sexo, F/M'", 1, &["line 2", "nor is any"]);
    folder.fails("em study --model bernoulli-beta --reps 2000000000", 2, &["10 million"]);
    folder.fails("em simulate --model bernoulli-beta --n 3 --theta 1e300", 2, &["is 1e300;"]);
}

#[test]
fn a_column_centred_on_the_fitted_rows_is_not_centred_again_on_new_ones() {
    let folder = Folder::new().with("s.csv", "x,y\n1,2\n2,4\n3,6\n").with("new.csv", "x\n10\n");
    folder.text("lm s.csv 'y ~ c' --derive 'c = x - avg(x) over ()' --save m");
    folder.fails("predict m new.csv", 2, &["all the rows", "--derive"]);
    let report = folder.json("predict m new.csv --derive 'c = x - 2'");
    assert_close(&report["rows"][0]["prediction"], 20.0, 1e-9);
}

#[test]
fn every_heading_names_the_filter() {
    let folder = Folder::new().with("s.csv", "pay, R$;x\n1;1\n2;2\n4;3\n8;4\n");
    for command in ["survey mean s.csv -y", "jackknife s.csv -y", "histogram s.csv -x"] {
        let table = folder.text(&format!("{command} 'pay, R$' --where 'x > 1'"));
        assert!(table.lines().next().unwrap().ends_with(", where x > 1"), "{table}");
    }
}

#[test]
fn a_group_without_a_complete_row_is_named() {
    let rows = "g,x,y\na,1,2\na,2,5\na,3,5\na,4,9\nb,1,\nb,2,\n";
    let folder = Folder::new().with("s.csv", rows);
    for command in ["lm s.csv 'y ~ x'", "density s.csv -x y", "jackknife s.csv -y y"] {
        let text = folder.json(&format!("{command} --by g"))["notes"].to_string();
        assert!(text.contains("b: left out, since no row has all"), "{text}");
    }
}
