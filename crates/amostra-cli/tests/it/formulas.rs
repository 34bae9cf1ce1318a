//! What every command with a formula shares.

use serde_json::Value;

use crate::common::Folder;

const COMMANDS: [&str; 7] = [
    "lm fixtures/apistrat.csv",
    "glm fixtures/apistrat.csv --family poisson",
    "survey glm fixtures/apistrat.csv --weights pw",
    "boot fixtures/apistrat.csv --seed 1 --reps 99 --formula",
    "cv fixtures/apistrat.csv --model lm --seed 1",
    "tree fixtures/apistrat.csv",
    "forest fixtures/apistrat.csv --seed 1 --trees 20",
];

#[test]
fn a_predictor_that_is_made_from_the_response_is_refused() {
    let window = "--derive 'm = avg(api00) over (partition by cnum)'";
    for command in COMMANDS {
        for model in [
            format!("'api00 ~ m' {window}"),
            format!("'twice ~ ell + n' {window} --derive 'n = m + 1' --derive 'twice = 2 * api00'"),
            "'api00 ~ m' --derive 'm = avg(ell) over (partition by API00)'".to_owned(),
            "'api00 ~ I(api00 > 600)'".to_owned(),
        ] {
            Folder::new().fails(&format!("{command} {model}"), 2, &["values of the response"]);
        }
    }
}

#[test]
fn the_dot_leaves_out_whatever_shares_values_with_the_response() {
    let folder = Folder::new();
    folder.text("convert fixtures/apistrat.csv --columns api00,ell,meals,pw --out s.csv");
    for command in COMMANDS {
        let command = command.replace("fixtures/apistrat.csv", "s.csv");
        for (response, derived) in [
            ("api00", "--derive 'm = avg(api00) over (partition by ell)'"),
            ("y", "--derive 'y = api00 + 1' --derive 'high = api00 > 600'"),
            ("y", "--derive 'm = api00 * 2' --derive 'y = m + 1'"),
        ] {
            let run = |terms| folder.json(&format!("{command} '{response} ~ {terms}' {derived}"));
            let (dot, named) = (run(". - pw"), run("ell + meals"));
            assert_eq!(dot["rows"], named["rows"], "{command} {derived}");
            assert!(dot["notes"].to_string().contains("`.` leaves out"), "{command} {derived}");
        }
    }
}

#[test]
fn a_predictor_may_share_a_source_or_a_partition_with_the_response() {
    for model in [
        "'gain ~ api99' --derive 'gain = api00 - api99'",
        "'I(api00 / enroll) ~ log(enroll)'",
        "'size ~ m' --derive 'size = count(*) over (partition by cnum)' \
         --derive 'm = avg(ell) over (partition by cnum)'",
    ] {
        let report = Folder::new().json(&format!("lm fixtures/apistrat.csv {model}"));
        assert_eq!(report["rows"].as_array().unwrap().len(), 2, "{model}");
    }
}

#[test]
fn a_percent_change_is_given_only_for_a_term_that_can_change_alone() {
    for (terms, expected) in [
        ("am * wt + hp'", "hp"),
        ("wt + I(wt^2) + hp'", "hp"),
        ("wt + log(wt) + I(hp / 10)'", "I(hp / 10)"),
        ("wt + w2 + hp' --derive 'w2 = wt * wt'", "hp"),
        ("wt + am + both + hp' --derive 'both = wt * am'", "hp"),
        ("I(cyl = 6) + I(cyl = 8)'", "I(cyl = 6) I(cyl = 8)"),
        // As schooling goes into experience, and experience into its square, in a wage equation.
        ("cyl + e + I(e^2)' --derive 'e = qsec - cyl - 6'", "cyl"),
    ] {
        let report = Folder::new().json(&format!("lm fixtures/mtcars.csv 'log(mpg) ~ {terms}"));
        let rows = report["rows"].as_array().unwrap().iter();
        let given = rows.filter(|row| row["percent_change"] != Value::Null);
        let given: Vec<&str> = given.map(|row| row["term"].as_str().unwrap()).collect();
        assert_eq!(given.join(" "), expected, "{terms}");
    }
}

#[test]
fn backticks_are_advised_only_for_a_column() {
    let folder = Folder::new().with("s.csv", "y,mass(kg)\n1,2\n2,3\n4,7\n");
    folder.fails("lm s.csv 'y ~ mass(kg)'", 2, &["`mass(kg)` with the backticks"]);
    let message = String::from_utf8(folder.run("lm s.csv 'y ~ logg(y)'").stderr).unwrap();
    assert!(message.contains("no function logg") && !message.contains("backticks"), "{message}");
}
