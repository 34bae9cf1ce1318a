//! Files and documents in the shapes that IBGE gives them, small enough to work out by hand.

use serde_json::Value;

use crate::common::{Folder, assert_close};

const BOTH: &str = "PNADC_2018_visita1.txt PNADC_2019_visita1.txt";

/// A workbook from rows of cells parted by `|`.
fn workbook(rows: &[&str]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    for (row, cells) in (0..).zip(rows) {
        sheet.write_row(row, 0, cells.split('|')).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

/// Two years of three people. The second has a new field before the income, which is wider.
fn two_years() -> Folder {
    let keys = "input @1 Ano $4. @5 Estrato $1. @6 UPA $1. @7 V1032 1. @8 V2007 $1.";
    let dictionary = |income: &str, nines: &str| {
        let unknown = format!("|||||{nines}|Ignorado");
        workbook(&["8|1|V2007||Sexo|1|Homem", "|||||2|Mulher", income, &unknown])
    };
    Folder::new()
        .with("input_PNADC_2018_visita1.txt", format!("{keys} @9 VD5 $3.;"))
        .with("input_PNADC_2019_visita1.txt", format!("{keys} @9 S1 $1. @10 VD5 4.;"))
        .with("dicionario_PNADC_2018_visita1.xlsx", dictionary("9|3|VD5||Renda|Valor|R$", "999"))
        .with("dicionario_PNADC_2019_visita1.xlsx", dictionary("10|4|VD5||Renda|Valor|R$", "9999"))
        .with("PNADC_2018_visita1.txt", "20181111100\r\n20181232200\r\n20181311999\r\n")
        .with("PNADC_2019_visita1.txt", "2019111170999\r\n2019121270001\r\n2019131179999\r\n")
}

#[track_caller]
fn assert_says(report: &Value, words: &str) {
    assert!(report["notes"].to_string().contains(words), "{}", report["notes"]);
}

#[test]
fn each_year_has_its_own_layout_and_unknown_codes_in_any_format() {
    let folder = two_years().with(
        "PNADC_2019_visita1.csv",
        "Ano,Estrato,UPA,V1032,V2007,VD5\n2019,1,1,1,1,999\n2019,1,2,1,2,1\n2019,1,3,1,1,9999\n",
    );
    folder.text("convert PNADC_2018_visita1.txt --docs . --out a.parquet");
    folder.text("convert PNADC_2019_visita1.txt --docs . --out b.parquet");
    for files in [
        &format!("{BOTH} --docs ."),
        "PNADC_2018_visita1.txt PNADC_2019_visita1.csv --docs .",
        "a.parquet b.parquet",
    ] {
        let report = folder.json(&format!("survey mean {files} --pnadc -y VD5 --by Periodo"));
        assert_close(&report["rows"][0]["estimate"], (100.0 + 3.0 * 200.0) / 4.0, 1e-12);
        assert_close(&report["rows"][1]["estimate"], (999.0 + 1.0) / 2.0, 1e-12);
        if files.contains("--docs") {
            assert_says(&report, "9999 (Ignorado)");
        }
        folder.fails(&format!("survey gini {files} --pnadc -y V2007"), 1, &["V2007"]);
    }
}

#[test]
fn a_record_must_fit_ibges_layout_but_no_other() {
    let folder = two_years();
    let mean = "survey mean PNADC_2019_visita1.txt -y V1032 --layout input_PNADC_2018_visita1.txt";
    folder.fails(&format!("{mean} --pnadc"), 1, &["PNADC_2019_visita1.txt", "layout"]);
    for options in ["", "--dictionary dicionario_PNADC_2019_visita1.xlsx"] {
        assert_says(&folder.json(&format!("{mean} {options}")), "ends at 11");
    }
}

#[test]
fn files_in_different_prices_are_not_stacked() {
    let table = |rows: &[&str]| workbook(&[&["Ano|trim|UF|Habitual|Efetivo"], rows].concat());
    let quarter =
        |number| format!("Ano,Trimestre,UF,pay\n2024,{number},35,10\n2024,{number},35,30\n");
    let folder = Folder::new()
        .with("deflator_old.xlsx", table(&["2024|1|35|1|1.1"]))
        .with("deflator_new.xlsx", table(&["2024|1|35|2|2.2", "2024|2|35|1|1.5"]))
        .with("1.csv", quarter(1))
        .with("2.csv", quarter(2));
    let real = "--derive 'real = pay * Efetivo'";
    let mean =
        |arguments: &str| folder.json(&format!("survey mean {arguments}"))["rows"][0].clone();
    assert_close(&mean("1.csv --docs . -y pay")["estimate"], 20.0, 1e-12);
    assert_close(&mean(&format!("1.csv 2.csv --docs . {real} -y real"))["estimate"], 37.0, 1e-12);
    folder.fails("survey mean 1.csv --docs . -y Efetivo", 2, &["deflator_old", "deflator_new"]);
    assert_says(&folder.json("columns 1.csv --docs ."), "`Efetivo` is left out");

    for (file, table) in [(1, "old"), (1, "new"), (2, "new")] {
        for format in ["parquet", "csv"] {
            let out = format!("--out {table}{file}.{format}");
            folder
                .text(&format!("convert {file}.csv --deflator deflator_{table}.xlsx {real} {out}"));
        }
    }
    assert_close(&mean("new1.parquet new2.parquet -y real")["estimate"], 37.0, 1e-12);
    for column in ["real", "Efetivo"] {
        let command = format!("survey mean old1.parquet new2.parquet -y {column}");
        folder.fails(&command, 1, &["2024Q1", "2024Q2"]);
    }
    let command = "convert old1.csv new2.csv --pool-visits --columns Efetivo";
    folder.fails(command, 1, &["`Habitual` is 1", "2024Q2"]);
}

#[test]
fn selected_residents_have_their_own_weight() {
    for (whole, selected) in [("V1028", "V1036"), ("V1032", "V1040")] {
        let rows = format!(
            "Ano,Trimestre,Estrato,UPA,{whole},{selected},y\n\
             2021,4,1,1,5,10,1\n2021,4,1,1,5,,7\n2021,4,1,2,5,30,2\n2021,4,1,2,5,,7\n"
        );
        let folder = Folder::new().with("s.csv", rows);
        // The totals of the two PSUs are 10 and 60, so the standard error is their difference.
        let report = folder.json("survey total s.csv --pnadc --selected -y y");
        assert_close(&report["rows"][0]["estimate"], 70.0, 1e-12);
        assert_close(&report["rows"][0]["std_error"], 50.0, 1e-12);
        assert_eq!(report["rows"][0]["n"], 2);
        assert_says(&folder.json("survey total s.csv --pnadc -y y"), selected);
    }
    let plain = "survey total fixtures/pnadc/synthetic_022024.zip --docs fixtures/pnadc --selected";
    Folder::new().fails(&format!("{plain} --pnadc"), 1, &["V1036"]);
    Folder::new().fails(plain, 2, &["--pnadc"]);
}

#[test]
fn weights_of_two_releases_are_not_stacked() {
    let quarter = |number: u8, people: f64| {
        let row = |psu| format!("2025,{number},1,{psu},1,{},{people}\n", people / 2.0);
        format!("Ano,Trimestre,Estrato,UPA,posest,V1028,V1029\n{}{}", row(1), row(2))
    };
    let folder = Folder::new()
        .with("old.csv", quarter(1, 217.0e6))
        .with("new.csv", quarter(1, 212.0e6))
        .with("next.csv", quarter(2, 212.2e6));
    folder.text("survey total new.csv next.csv --pnadc --by Periodo");
    let mixed = "survey total old.csv next.csv --pnadc --by Periodo";
    folder.fails(mixed, 1, &["2025Q1", "-2.2%", "releases"]);
}

#[test]
fn the_official_weight_stands_where_raking_does_not_give_it_back() {
    // Raking V1027 would give each person 25, and a mean of 2.5.
    let rows = "Ano,Trimestre,Estrato,UPA,V1008,V1014,posest,posest_sxi,V1029,V1033,V1027,V1028,y\n\
                2024,1,1,1,1,1,1,1,100,100,20,10,1\n2024,1,1,1,2,1,1,1,100,100,20,20,2\n\
                2024,1,1,2,1,1,1,1,100,100,20,30,3\n2024,1,1,2,2,1,1,1,100,100,20,40,4\n";
    let report = Folder::new().with("s.csv", rows).json("survey mean s.csv --pnadc -y y");
    assert_close(&report["rows"][0]["estimate"], 3.0, 1e-12);
    assert_says(&report, "does not give back V1028");
}

#[test]
fn what_leaves_out_the_design_or_keeps_quarters_apart_is_noted() {
    let folder = two_years();
    let notes = |command: &str| folder.json(&format!("{command} --docs ."))["notes"].to_string();
    for command in ["survey mean -y VD5", "survey mean -y VD5 --weights V1032", "histogram -x VD5"]
    {
        assert!(
            notes(&format!("{command} {BOTH}")).contains("PNAD Contínua's design"),
            "{command}"
        );
    }
    for command in ["survey mean -y VD5 --pnadc", "columns"] {
        assert!(
            !notes(&format!("{command} {BOTH}")).contains("PNAD Contínua's design"),
            "{command}"
        );
    }
    let window = "survey mean --pnadc -y s --derive 's = sum(V1032) over (partition by UPA)'";
    assert!(notes(&format!("{window} {BOTH}")).contains("within each `Periodo`"));
}
