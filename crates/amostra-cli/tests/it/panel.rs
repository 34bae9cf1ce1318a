//! `link` and `survey transitions`. `panel.R` made the reference values.

use serde_json::Value;

use crate::common::{Folder, assert_close};

const PANEL: &str = "fixtures/pnadc/panel.parquet";
const ZIPS: &str =
    "fixtures/pnadc/synthetic_012024.zip fixtures/pnadc/synthetic_022024.zip --docs fixtures/pnadc";
const STATE: &str =
    "--derive 'state = coalesce(cast(VD4002 as int), 1 + cast(VD4001 as int))' -y state";
const YOUNG: &str = "--derive 'young = V2009 >= 18 and V2009 < 25' --attrition-classes state,young";
const BY_ID: &str =
    "--person id --periods Trimestre=1,2 --weights V1028 --strata Estrato --cluster UPA";
const KEYS: &str = "Ano,Trimestre,UPA,V1008,V1014,V2003,V2007,V2008,V20081,V20082,V1016\n";

/// The row of the flow from the first state to the second.
fn job_loss(arguments: &str) -> Value {
    Folder::new().json(&format!("survey transitions {arguments}"))["rows"][1].clone()
}

#[test]
fn flows_agree_with_r_with_and_without_an_adjustment() {
    for (design, estimate, jackknife, linearised) in [
        (BY_ID.to_owned(), 0.0505276828356, 0.00951042445349, 0.0094031604724),
        (format!("{BY_ID} {YOUNG}"), 0.0586950065363, 0.0115378047584, 0.0114003576115),
    ] {
        let row = job_loss(&format!("{PANEL} {STATE} {design}"));
        assert_close(&row["estimate"], estimate, 1e-10);
        assert_close(&row["std_error"], linearised, 1e-7);
        let row = job_loss(&format!("{PANEL} {STATE} {design} --make-replicates jackknife"));
        assert_close(&row["std_error"], jackknife, 1e-9);
    }
}

#[test]
fn pnadc_follows_those_due_back_and_rakes_them_again() {
    let flows = format!("{PANEL} --pnadc --person id {STATE} {YOUNG}");
    let row = job_loss(&flows);
    assert_close(&row["estimate"], 0.0597423846768, 1e-8);
    // Residuals are regressed under the weights that enter the raking, and the derivative under
    // those that leave it.
    assert_close(&row["std_error"], 0.0118496503855, 2e-3);
    let row = job_loss(&format!("{flows} --make-replicates jackknife"));
    assert_close(&row["std_error"], 0.0120142680306, 1e-6);
}

#[test]
fn annual_files_are_followed_from_the_first_visit_to_the_fifth() {
    // Year, quarter, PSU, weight and state of three people, of whom the last is lost.
    let rows = [(2018, 1, 1, 1, "a"), (2018, 3, 2, 3, "a"), (2018, 3, 3, 4, "a")];
    let rows = [&rows[..], &[(2019, 1, 1, 7, "a"), (2019, 3, 2, 7, "b")]].concat();
    let row = |(year, quarter, psu, weight, state)| {
        format!("{year},{quarter},{psu},1,7,1,2,3,4,1980,1,{weight},{state}\n")
    };
    let header = KEYS.replace("V1016", "Estrato,V1032,state");
    let folder =
        Folder::new().with("s.csv", header + &rows.into_iter().map(row).collect::<String>());
    let report = folder.json("survey transitions s.csv --pnadc -y state");
    assert_close(&report["rows"][1]["estimate"], 0.75, 1e-12);
}

#[test]
fn supplied_replicates_are_those_of_the_first_period_wherever_its_rows_lie() {
    let folder = Folder::new();
    folder.text(&format!("convert {ZIPS} --out all.csv"));
    let text = folder.read("all.csv");
    let mut lines: Vec<&str> = text.lines().collect();
    // By PSU, so that the quarters alternate.
    lines[1..].sort_by_key(|line| line.split(',').nth(3));
    let folder = folder.with("mixed.csv", lines.join("\n"));
    folder.text("convert mixed.csv --out mixed.parquet");
    for files in [ZIPS, "mixed.csv", "mixed.parquet"] {
        let report = folder.json(&format!(
            "survey transitions {files} {STATE} --person UPA,V1008,V1014,V2003 --periods \
             Trimestre=1,2 --weights V1028 --replicates 'V1028[0-9]+' --replicate-type bootstrap"
        ));
        assert_close(&report["rows"][1]["estimate"], 0.0689203857599, 1e-10);
        assert_close(&report["rows"][1]["std_error"], 0.0174470198132, 1e-9);
    }
}

#[test]
fn groups_and_filters_are_those_of_the_first_period() {
    // Everybody changes region. In the north, weights 1 and 3 start at work and the 3 stops.
    let rows = "id,t,region,w,state\n1,1,n,1,a\n2,1,n,3,a\n3,1,s,5,a\n4,1,s,5,b\n5,1,n,9,a\n\
                4,2,n,7,c\n3,2,n,7,a\n2,2,s,7,b\n1,2,s,7,a\n6,2,s,7,a\n1,3,s,7,d\n";
    let folder = Folder::new().with("s.csv", rows);
    let flows = "survey transitions s.csv -y state --person id --periods t=1,2 --weights w";
    for options in ["--by region", "--where \"region = 'n'\""] {
        let report = folder.json(&format!("{flows} {options}"));
        let row = &report["rows"][1];
        assert_eq!((&row["from"], &row["to"], &row["n"]), (&"a".into(), &"b".into(), &2.into()));
        assert_close(&row["estimate"], 0.75, 1e-12);
    }
    let joint = folder.json(&format!("{flows} --shares joint"));
    assert_eq!(joint["rows"].as_array().unwrap().len(), 9);
    assert_close(&joint["rows"][1]["estimate"], 3.0 / 14.0, 1e-12);
    assert_eq!((&joint["summary"]["followed"], &joint["summary"]["found"]), (&5.into(), &4.into()));
    folder.fails(&format!("{flows} --where 't = 2'"), 1, &["a filter is about that period"]);
}

#[test]
fn each_imputed_copy_is_followed_on_its_own() {
    let copy = |number: u8, third: &str| {
        let states =
            [(1, 1, "a"), (2, 1, "a"), (3, 1, "a"), (1, 2, "a"), (2, 2, "b"), (3, 2, third)];
        states.map(|(id, t, state)| format!("{number},{id},{t},{state}\n")).concat()
    };
    let folder =
        Folder::new().with("s.csv", format!("m,id,t,state\n{}{}", copy(1, "a"), copy(2, "b")));
    let report = folder
        .json("survey transitions s.csv -y state --person id --periods t=1,2 --imputations m");
    // Shares of 1/3 and 2/3, each with a variance of 1/9; between them it is 1/18.
    assert_close(&report["rows"][1]["estimate"], 0.5, 1e-12);
    assert_close(&report["rows"][1]["std_error"], (1.0_f64 / 9.0 + 1.5 / 18.0).sqrt(), 1e-12);
}

#[test]
fn links_are_the_true_ones_and_transitions_make_the_same() {
    let folder = Folder::new();
    let summary = folder.json(&format!("link {PANEL} --out linked.parquet"))["summary"].clone();
    let count = |condition: &str| {
        let sizes = ["id", "person", "id, person"]
            .map(|keys| format!("count(*) over (partition by {keys})"));
        let [by_id, by_person, by_both] = sizes;
        let report = folder.json(&format!(
            "survey total linked.parquet --derive 'a = {by_id}' --derive 'b = {by_person}' \
             --derive 'c = {by_both}' --derive 'y = Trimestre = 2 and {condition}' -y y"
        ));
        report["rows"][0]["estimate"].as_f64().unwrap()
    };
    let (known, found, wrong) = (count("a = 2"), count("c = 2"), count("b > c"));
    assert!(found > 0.99 * known && wrong < 0.005 * found, "{known} {found} {wrong}");
    assert_eq!(summary["groups"][0]["found"].as_f64(), Some(found + wrong));
    assert_eq!(count("link_rule is not null"), found + wrong);

    let rows =
        |files: &str| folder.json(&format!("survey transitions {files} --pnadc"))["rows"].clone();
    assert_eq!(rows(PANEL), rows("linked.parquet --person person"));
    folder.fails("link linked.parquet", 2, &["`household` already", "--columns"]);
}

#[test]
fn a_filter_chooses_the_rows_to_keep_after_all_are_linked() {
    let rows = format!("{KEYS}2024,1,1,1,9,1,2,3,4,1980,1\n2024,2,1,1,9,2,2,3,4,1980,2\n");
    let report = Folder::new().with("s.csv", rows).json("link s.csv --where 'Trimestre = 2'");
    assert_eq!(report["rows"].as_array().unwrap().len(), 1);
    assert_eq!(report["rows"][0]["link_rule"], "birth_date");
}

#[test]
fn link_names_what_is_wrong_with_the_keys() {
    let first = "2024,1,1,1,9,1,2,3,4,1980,1\n";
    for (second, words) in [
        (first, &["two rows", "2024Q1", "line 2", "line 3"][..]),
        ("2024,2,,1,9,1,2,3,4,1980,2\n", &["line 3", "`UPA` holds no value"]),
        ("2024,2,1,1,9,1,2,3,13,1980,2\n", &["line 3", "`V20081` holds 13", "1 to 12"]),
        ("2024,2,1,1,9,1,Mulher,3,4,1980,2\n", &["line 3", "Mulher", "codes"]),
        ("2024,1,1,2,9,1,2,3,4,1980,1\n", &["two quarters"]),
        ("2025,3,1,1,9,1,2,3,4,1980,1\n", &["2024Q1 to 2025Q3 share nobody"]),
    ] {
        let folder = Folder::new().with("s.csv", format!("{KEYS}{first}{second}"));
        folder.fails("link s.csv --out linked.csv", 1, words);
        assert!(!folder.path("linked.csv").exists());
    }
    Folder::new().fails(&format!("link {ZIPS}"), 1, &["V2008, V20081, V20082"]);
}

#[test]
fn transitions_name_what_is_wrong() {
    let flows = "survey transitions s.csv -y state --person id --periods t=1,2";
    for (rows, words) in [
        ("1,1,a\n1,1,b\n1,2,a\n", &["line 2", "line 3", "same person in 1", "--person"][..]),
        ("1,1,a\n,2,b\n1,2,a\n", &["line 3", "`id` holds no value"]),
        ("1,1,a\n2,1,b\n3,2,a\n", &["share nobody"]),
        ("1,1,a\n2,1,b\n1,2,\n", &["`state` in both 1 and 2"]),
    ] {
        Folder::new().with("s.csv", format!("id,t,state\n{rows}")).fails(flows, 1, words);
    }
    let folder = Folder::new().with("s.csv", "id,t,state\n1,1,a\n2,1,b\n3,1,a\n1,2,a\n3,2,\n");
    folder.fails(&format!("{flows} --attrition-classes state"), 1, &["class", "b"]);
    assert!(folder.json(flows)["notes"].to_string().contains("1 of those found have no `state`"));
    folder.fails("survey transitions s.csv -y state --periods t=1,2", 2, &["--person"]);
    let pnadc = format!("survey transitions {PANEL} --pnadc --periods");
    folder.fails(&format!("{pnadc} Periodo=2024Q2,2024Q1"), 2, &["before"]);
    folder.fails(&format!("{pnadc} Periodo=2024Q1,2024Q1"), 2, &["twice"]);
    folder.fails(&format!("{pnadc} Trimestre=1,2"), 2, &["Periodo"]);
}

#[test]
fn a_row_without_a_weight_may_lack_replicates() {
    let rows = "w,r1,r2,r3\n2,3,1,2\n0,,,\n4,3,5,4\n";
    let weights = "--weights w --replicates 'r[0-9]' --replicate-type bootstrap";
    let folder = Folder::new().with("s.csv", rows).with("bad.csv", rows.replace("\n0,", "\n1,"));
    for derived in ["", "--derive 'r1 = r1 + 0'"] {
        let report = folder.json(&format!("survey weights s.csv {weights} {derived}"));
        let first = |row: usize| report["rows"][row]["weight_001"].as_f64().unwrap();
        assert_eq!([0, 1, 2].map(first), [3.0, 0.0, 3.0]);
    }
    folder.fails(&format!("survey weights bad.csv {weights}"), 1, &["line 3", "no value"]);
}

#[test]
fn files_of_other_periods_are_read_only_if_a_window_needs_them() {
    let wave = |wave: u8, states: [&str; 3], weight: &str| {
        let row = |(id, state)| format!("{wave},{id},{state},{weight}\n");
        "wave,id,state,w\n".to_owned() + &(1..).zip(states).map(row).collect::<String>()
    };
    let folder = Folder::new()
        .with("1.csv", wave(1, ["b", "a", "a"], "unknown"))
        .with("2.csv", wave(2, ["a", "a", "a"], "1"))
        .with("3.csv", wave(3, ["a", "b", "b"], "1"));
    let flows = "survey transitions 1.csv 2.csv 3.csv --person id --periods wave=2,3";
    let report = folder.json(&format!("{flows} -y state --weights w"));
    assert_close(&report["rows"][1]["estimate"], 2.0 / 3.0, 1e-12);
    let earlier = "--derive 'before = lag(state) over (partition by id order by wave)'";
    let report = folder.json(&format!("{flows} -y state {earlier} --where \"before = 'a'\""));
    assert_eq!(report["summary"]["followed"], 2);
}
