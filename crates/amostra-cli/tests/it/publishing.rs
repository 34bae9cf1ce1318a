//! Totals, layouts, languages and the words of plots.

use serde_json::Value;

use crate::common::{Folder, assert_close};

const SCHOOLS: &str = "fixtures/apistrat.csv --weights pw --strata stype --fpc fpc";
const PNADC: &str = "--docs fixtures/pnadc --pnadc fixtures/pnadc/synthetic_022024.zip";

fn rows(folder: &Folder, command: &str) -> Vec<Value> {
    folder.json(command)["rows"].as_array().unwrap().clone()
}

fn field<'a>(rows: &'a [Value], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str().unwrap_or("null")).collect()
}

/// From R's survey: `svymean(~api00, dstrat)`, and `svyby` over each key.
#[test]
fn totals_follow_their_parts_and_are_those_of_r() {
    let command = format!("survey mean {SCHOOLS} -y api00 --by stype,sch_wide --totals");
    let rows = rows(&Folder::new(), &command);
    assert_eq!(field(&rows, "sch_wide"), ["No", "Yes", "Total"].repeat(4));
    for (row, stype, estimate, error) in [
        (5, "H", 625.82, 14.93712918539),
        (9, "Total", 593.7468582146, 18.61916750561),
        (11, "Total", 662.2873631593, 9.408940802785),
    ] {
        assert_eq!(rows[row]["stype"], stype);
        assert_close(&rows[row]["estimate"], estimate, 1e-9);
        assert_close(&rows[row]["std_error"], error, 1e-9);
    }
}

/// The totals share a pass over the replicates, except where stacked periods are averaged.
#[test]
fn a_total_is_the_question_without_its_key() {
    let folder = Folder::new();
    let stacked = format!("{PNADC} fixtures/pnadc/synthetic_012024.zip");
    for (question, key) in [
        (format!("survey quantile {PNADC} -y VD4020,V2009"), "UF"),
        (format!("survey table {PNADC} --rows V2010 --cols VD4002 --shares row"), "UF"),
        (format!("survey glm {PNADC} 'VD4020 ~ V2009'"), "UF"),
        (format!("survey total {stacked} -y VD4020"), "Periodo"),
        (format!("lm {} 'VD4020 ~ V2009'", PNADC.replace("--pnadc", "")), "UF"),
    ] {
        let mut totals = rows(&folder, &format!("{question} --by {key},V2007 --totals"));
        totals.retain(|row| row[key] == "Total" && row["V2007"] != "Total");
        let alone = rows(&folder, &format!("{question} --by V2007"));
        assert_eq!(totals.len(), alone.len(), "{question}");
        for (total, alone) in totals.iter().zip(&alone) {
            for name in ["V2007", "V2007_code", "term", "estimate", "std_error", "conf_low", "n"] {
                assert_eq!(total[name], alone[name], "{name} in {question}");
            }
        }
    }
}

#[test]
fn totals_are_refused_where_they_would_be_ambiguous() {
    let folder = Folder::new().with("s.csv", "g,y\nTotal,7\na,1\nTotal,5\na,3\n");
    folder.fails("survey mean s.csv -y y --by g --totals", 1, &["`g`", "`Total`"]);
    folder.fails("survey mean s.csv -y y --totals", 2, &["--totals", "--by"]);
}

#[test]
fn row_and_column_shares_are_shares_within_domains() {
    let folder = Folder::new();
    for (shares, whole, part) in [("row", "stype", "sch_wide"), ("column", "sch_wide", "stype")] {
        let table = format!("survey table {SCHOOLS} --rows stype --cols sch_wide");
        let (joint, table) =
            (folder.json(&table), folder.json(&format!("{table} --shares {shares}")));
        assert_eq!(table["summary"]["p_value"], joint["summary"]["p_value"]);
        let domains = rows(&folder, &format!("survey mean {SCHOOLS} -y {part} --by {whole}"));
        assert_eq!(table["rows"].as_array().unwrap().len(), domains.len());
        for (cell, domain) in table["rows"].as_array().unwrap().iter().zip(&domains) {
            assert_eq!((&cell[whole], &cell[part]), (&domain[whole], &domain["level"]));
            for name in ["estimate", "std_error", "conf_low", "df"] {
                assert_close(&cell[name], domain[name].as_f64().unwrap(), 1e-12);
            }
        }
    }
}

#[test]
fn words_sort_as_in_an_index_and_labels_keep_their_codes() {
    let folder = Folder::new().with("s.csv", "g,y\nSul,1\nSão Paulo,2\nQ10,3\nQ9,4\nágua,5\n,6\n");
    let sorted = ["água", "Q9", "Q10", "São Paulo", "Sul", "null"];
    let by = rows(&folder, "survey total s.csv -y y --by g");
    assert_eq!(field(&by, "g"), sorted);
    assert_close(&by[3]["estimate"], 2.0, 0.0);
    assert_eq!(field(&rows(&folder, "survey mean s.csv -y g"), "level"), sorted[..5]);

    let coded = rows(&folder, &format!("survey mean {PNADC} -y V2007 --by UF --totals"));
    assert_eq!(field(&coded, "UF_code"), ["29", "29", "35", "35", "null", "null"]);
    assert_eq!(field(&coded, "level_code"), ["1", "2"].repeat(3));
}

#[test]
fn a_portuguese_table_has_no_english_or_codes_left() {
    let folder = Folder::new();
    let filter = "--where 'V2007 = 2 and V2009 >= 14'";
    folder
        .text(&format!("survey mean {PNADC} -y VD4020 --by UF {filter} --locale pt-BR --out t.md"));
    let table = folder.read("t.md");
    for expected in [
        "Média de Rendimento efetivo, onde Sexo = Mulher e Idade",
        "Unidade da Federação",
        "Erro padrão",
        "Amostra: 890 observações, 20 UPAs",
        "Variância: 200 réplicas bootstrap",
        "Nota: PNAD Contínua, trimestral",
    ] {
        assert!(table.contains(expected), "no `{expected}` in {table}");
    }
}

#[test]
fn a_portuguese_bulletin_has_no_english_sentence() {
    const ENGLISH: &str = "the of and by with in is are to from on not for rows each than \
        Population population Share Poverty Outcome curve adjusted employed Intercept gaussian";
    let two = format!("fixtures/pnadc/synthetic_012024.zip {PNADC}");
    let commands = [
        format!("survey total {two} --by VD4002"),
        format!("survey mean {two} -y VD4019,V2007 --by V2009"),
        format!("survey quantile {two} -y VD4019 --between V2007=1,2"),
        format!("survey poverty {two} -y VD4019 --line 1412 --by UF"),
        format!("survey poverty {PNADC} -y VD4019 --relative 0.6 --alpha 1"),
        format!("survey lorenz {PNADC} -y VD4019"),
        format!("survey table {PNADC} --rows V2010 --cols VD4002"),
        format!("survey glm {PNADC} 'VD4002 ~ V2009 + V2007' --family binomial --predicted V2009"),
        format!("survey glm {PNADC} 'log(VD4019) ~ V2009 + V2010' --test V2010"),
        format!("cef {PNADC} -x V2009 -y VD4019 --by V2007"),
        format!("smooth {PNADC} -x V2009 -y VD4019"),
        "survey transitions fixtures/pnadc/panel.parquet --pnadc --wide to".to_owned(),
        "lm fixtures/apiclus1.csv 'api00 ~ ell' 'api00 ~ meals' --weights pw --cluster dnum".into(),
    ];
    for command in commands {
        let folder = Folder::new();
        folder.text(&format!("{command} --locale pt-BR --out t.md --plot t.svg"));
        let figure = folder.read("t.svg");
        let texts = figure.split('>').filter_map(|rest| rest.split('<').next());
        let shown = folder.read("t.md") + &texts.collect::<Vec<_>>().join(" ");
        // Options keep their English names.
        let mut words = shown.split(|letter: char| !letter.is_alphanumeric() && letter != '-');
        let english = words.find(|word| ENGLISH.split(' ').any(|english| english == *word));
        assert_eq!(english, None, "{command}:\n{shown}");
    }
}

#[test]
fn spreadsheets_are_read_back_with_every_digit() {
    let folder =
        Folder::new().with("s.csv", "g,h,y\n=1+1,a,1\n=1+1,a,2.5\n=1+1,a,4.5\nb;c,a,-7\nb;c,a,0\n");
    let mean = "survey mean s.csv -y y --by g,h --wide h";
    for (options, file) in [("--digits 0", "t.xlsx"), ("--locale pt-BR", "t.csv")] {
        folder.text(&format!("{mean} {options} --out {file}"));
        let read = rows(&folder, &format!("survey total {file} -y a --by g"));
        assert_eq!(field(&read, "g"), ["=1+1", "b;c"], "{file}");
        assert_close(&read[0]["estimate"], 8.0 / 3.0, 1e-15);
        assert_close(&read[1]["estimate"], -3.5, 0.0);
    }
    assert!(folder.read("t.csv").starts_with("\u{feff}g;"));
}

#[test]
fn a_style_that_does_not_fit_writes_no_file() {
    let folder = Folder::new();
    let mean = format!("survey mean {SCHOOLS} -y api00 --by stype --out t.md --plot p.svg");
    folder.fails(&format!("{mean} --wide awards"), 2, &["--wide", "`awards`", "`stype`"]);
    folder.fails(&format!("{mean} --y-limits 0,1"), 2, &["--y-limits", "numbers"]);
    folder.fails(&format!("{mean} --x-limits 9,1"), 2, &["--x-limits", "lower"]);
    folder.fails(&format!("{mean} --plot-size 800,600"), 2, &["centimetres"]);
    assert!(!folder.path("t.md").exists() && !folder.path("p.svg").exists());
}

#[test]
fn codes_are_categories_and_years_are_joined() {
    let row = |code: u32| format!("{code},{},1\n{code},{},3\n", 1990 + code, 1990 + code);
    let folder = Folder::new()
        .with("s.csv", "state,year,y\n".to_owned() + &[11, 12, 21, 33].map(row).concat());
    folder.text("survey mean s.csv -y y --by state --plot codes.svg");
    folder.text("survey mean s.csv -y y --by year --totals --plot years.svg");
    let has = |file: &str, text: &str| folder.read(file).lines().any(|line| line == text);
    assert!(has("codes.svg", "33") && !has("codes.svg", "30"));
    assert!(has("years.svg", "2020") && !has("years.svg", "Total"));
}
