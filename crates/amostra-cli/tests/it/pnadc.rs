//! `--pnadc` and IBGE's documentation. "R" is survey 4.5 on the synthetic files: `svrepdesign(type =
//! "bootstrap", mse = TRUE)`, or `calibrate(calfun = "raking", bounds = c(0.2, 5), aggregate.stage
//! = 2)` on `svydesign(~UPA + household, strata = ~Estrato)` with each quarter's own margins.

use serde_json::Value;

use crate::common::{Folder, assert_close};

const SECOND: &str = "fixtures/pnadc/synthetic_022024.zip --docs fixtures/pnadc";
const BOTH: &str =
    "fixtures/pnadc/synthetic_012024.zip fixtures/pnadc/synthetic_022024.zip --docs fixtures/pnadc";
/// All that raking needs, and no replicates.
const COLUMNS: &str = "Ano,Trimestre,UF,Estrato,UPA,V1008,V1014,V1027,V1028,V1029,V1033,posest,posest_sxi,V2009,VD4020";
/// The fixture's invented population.
const PEOPLE: f64 = 40e6;

#[track_caller]
fn assert_estimate(report: &Value, estimate: f64, std_error: f64, design: &str) {
    assert_close(&report["rows"][0]["estimate"], estimate, 1e-8);
    assert_close(&report["rows"][0]["std_error"], std_error, 1e-6);
    assert_says(report, design);
}

#[track_caller]
fn assert_says(report: &Value, words: &str) {
    assert!(report["notes"].to_string().contains(words), "{}", report["notes"]);
}

/// A folder with `part.csv`, made from the fixture without its replicates.
fn converted(files: &str, options: &str) -> Folder {
    let folder = Folder::new();
    folder.text(&format!("convert {files} --columns {COLUMNS} {options} --out part.csv"));
    folder
}

#[test]
fn replicates_and_raking_agree_with_r() {
    let folder = converted(SECOND, "");
    let replicated = folder.json(&format!("survey mean {SECOND} --pnadc -y VD4020"));
    assert_estimate(&replicated, 2140.7698023, 67.28882, "200 bootstrap replicates");
    let raked = folder.json("survey mean part.csv --pnadc -y VD4020");
    assert_estimate(&raked, 2140.7698023, 66.0361344571, "V1027 raked");
}

#[test]
fn estimates_that_span_quarters_agree_with_r() {
    let run = |arguments| Folder::new().json(&format!("survey {arguments} {BOTH} --pnadc"));
    let change = run("mean -y VD4020 --between Periodo=2024Q2,2024Q1");
    assert_estimate(&change, 87.1594307548, 45.1611762579, "not known to be coordinated");
    let earners = run("total --where 'VD4020 is not null'");
    assert_estimate(&earners, 18686987.1499, 653562.001645, "their average");
}

#[test]
fn a_series_gives_each_quarter_what_its_own_file_gives() {
    // The first quarter lacks a PSU, which the stack must not count as one with no people.
    let folder = converted(BOTH, "--where 'Trimestre = 2 or UPA <> 290001001'");
    folder.text("convert part.csv --where 'Trimestre = 1' --out first.csv");
    for (stack, alone, row) in [(BOTH, SECOND, 1), ("part.csv", "first.csv", 0)] {
        let series = folder.json(&format!("survey total {stack} --pnadc -y VD4020 --by Periodo"));
        let alone = folder.json(&format!("survey total {alone} --pnadc -y VD4020"));
        for field in ["estimate", "std_error", "df"] {
            assert_close(
                &series["rows"][row][field],
                alone["rows"][0][field].as_f64().unwrap(),
                1e-9,
            );
        }
    }
}

#[test]
fn a_total_counts_the_population_once() {
    let folder = converted(BOTH, "");
    for options in [
        "",
        "--by Ano",
        "--by Trimestre",
        "--where \"Periodo = '2024Q1'\"",
        "--derive 'early = Trimestre < 2' --where early",
        "--derive 'wave = 10 * Trimestre' --by wave",
    ] {
        let report = folder.json(&format!("survey total part.csv --pnadc {options}"));
        assert_close(&report["rows"][0]["estimate"], PEOPLE, 1e-8);
    }
    folder.fails(
        &format!("survey total fixtures/pnadc/synthetic_022024.zip {SECOND} --pnadc"),
        1,
        &["twice"],
    );
}

#[test]
fn periods_are_neither_halved_nor_silently_added() {
    let folder = converted(BOTH, "");
    folder.fails("survey total part.csv --pnadc -y Periodo", 2, &["`Periodo`", "--by"]);
    assert_says(&folder.json("survey weights part.csv --pnadc --out w.csv"), "in each Periodo");
}

/// Both quarters are calibrated to the same population.
#[test]
fn rounding_in_calibration_is_no_significant_change() {
    let folder = converted(BOTH, "");
    for (options, expected) in [
        ("", 0.0),
        ("--contrast ratio", 1.0),
        ("--make-replicates bootstrap --reps 5 --seed 1", 0.0),
    ] {
        let command = format!("survey total part.csv --pnadc --between Trimestre=2,1 {options}");
        let row = &folder.json(&command)["rows"][0];
        assert_eq!(row["estimate"].as_f64(), Some(expected), "{row}");
        assert_eq!(
            (row["std_error"].as_f64(), row["p_value"].as_f64()),
            (Some(0.0), None),
            "{row}"
        );
    }
}

#[test]
fn a_quarter_in_which_a_group_has_no_one_counts_as_zero() {
    let rows = "Ano,Trimestre,Estrato,UPA,V1028,rare,wave\n\
                2024,1,1,1,10,1,a\n2024,1,1,2,30,0,a\n2024,2,1,1,10,0,b\n2024,2,1,2,30,0,b\n";
    let folder = Folder::new().with("s.csv", rows);
    for (condition, expected) in [("rare = 1", 5.0), ("wave = 'a'", 40.0)] {
        let report = folder.json(&format!("survey total s.csv --pnadc --where \"{condition}\""));
        assert_close(&report["rows"][0]["estimate"], expected, 1e-12);
    }
}

#[test]
fn part_of_a_file_is_never_inflated() {
    for (condition, design) in [("V2009 >= 14", "extract"), ("UF = 35", "post-stratified")] {
        let folder = converted(SECOND, &format!("--where '{condition}'"));
        let part = folder.json("survey total part.csv --pnadc");
        let domain = folder.json(&format!("survey total {SECOND} --pnadc --where '{condition}'"));
        assert_close(
            &part["rows"][0]["estimate"],
            domain["rows"][0]["estimate"].as_f64().unwrap(),
            1e-9,
        );
        assert_says(&part, design);
    }
}

#[test]
fn an_annual_file_is_one_sample_of_four_quarters() {
    let rows = "ano,trimestre,estrato,upa,posest,v1031,v1032,v1030\n\
                2019,1,1,1,11,8,10,100\n2019,2,1,2,11,16,20,100\n\
                2019,3,1,3,11,24,30,100\n2019,4,1,4,11,32,40,100\n";
    let report = Folder::new().with("s.csv", rows).json("survey total s.csv --pnadc --by Periodo");
    assert_eq!(report["rows"][0]["Periodo"], "2019");
    assert_close(&report["rows"][0]["estimate"], 100.0, 1e-12);
    assert_says(&report, "annual");
}

#[test]
fn a_household_window_keeps_visits_apart_unless_asked() {
    let rows = "Ano,Trimestre,Estrato,UPA,V1008,V1028,y\n\
                2024,1,1,1,1,1,10\n2024,2,1,1,1,1,20\n2024,1,1,2,1,1,30\n2024,2,1,2,1,1,40\n";
    let folder = Folder::new().with("s.csv", rows);
    let command =
        "survey mean s.csv --pnadc -y h --derive 'h = sum(y) over (partition by UPA, V1008)'";
    assert_close(&folder.json(command)["rows"][0]["estimate"], 25.0, 1e-12);
    assert_close(
        &folder.json(&format!("{command} --pool-visits"))["rows"][0]["estimate"],
        50.0,
        1e-12,
    );
}

/// The fixture's prices in São Paulo rise by 0.4% a month, and effective earnings lag a month.
#[test]
fn labels_filter_and_deflators_change_their_base() {
    let command = format!(
        "survey mean {SECOND} --pnadc -y Habitual,Efetivo --by UF --where \"UF = 'São Paulo'\""
    );
    let report = Folder::new().json(&format!("{command} --prices-of 2023Q2"));
    assert_eq!(report["rows"][0]["UF"], "São Paulo");
    assert_close(&report["rows"][0]["estimate"], 1.004_f64.powi(-12), 1e-7);
    assert_close(&report["rows"][1]["estimate"], 1.004_f64.powi(-11), 1e-7);
    assert_says(&report, "prices of 2023Q2");
}

#[test]
fn faults_name_their_cause() {
    let rows = "Ano,Trimestre,UF,Estrato,UPA,V1028\n2024,2,35,1,1,5\n2024,3,35,1,2,5\n";
    let folder = Folder::new().with("s.csv", rows);
    let mean = "survey mean s.csv --pnadc -y";
    folder.text(&format!("{mean} V1028 --docs fixtures/pnadc"));
    folder.fails(
        &format!("{mean} Efetivo --docs fixtures/pnadc"),
        1,
        &["line 3", "2024Q3 in UF 35"],
    );
    folder.fails(&format!("{mean} V1028 --prices-of 2024Q1"), 2, &["--deflator"]);
    folder.fails(&format!("{mean} V1028 --prices-of 2024"), 2, &["2020Q2"]);
    folder.fails(&format!("{mean} V1028 --strata UF"), 2, &["--pnadc"]);
    folder.fails(
        &format!("{mean} V1028 --dictionary fixtures/pnadc/deflator.xlsx"),
        1,
        &["not IBGE's dictionary"],
    );
    folder.fails("survey mean fixtures/mtcars.csv --pnadc -y mpg", 1, &["V1028"]);
}

#[test]
fn a_series_is_plotted_as_a_line_for_each_group() {
    let folder = Folder::new();
    folder.text(&format!("survey mean {BOTH} --pnadc -y VD4020 --by V2007,Periodo --plot p.svg"));
    let svg = folder.read("p.svg");
    assert_eq!(svg.matches(r#"stroke-width="19""#).count(), 2, "{svg}");
    assert!(["2024Q1", "2024Q2", "Homem", "Mulher"].iter().all(|name| svg.contains(name)));
}
