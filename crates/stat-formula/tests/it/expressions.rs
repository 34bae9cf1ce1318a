//! Expected values are worked out by hand from the rules of SQL.

use arrow_array::RecordBatch;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stat_formula::{Column, Derivation, Error, Expr, MAX_DEPTH, MAX_TOKENS};
use stat_types::metadata::LABELS;

fn people() -> RecordBatch {
    let sexes = r#"{"1": "Homem", "2": "Mulher"}"#;
    Column::into_batch([
        Column::of_wholes("home", [1, 1, 2, 2]),
        Column::of_numbers("x", vec![4.0, f64::NAN, 0.0, -1.0]),
        Column::of_texts("UF", ["35", "35", "05", "11"].map(Some)),
        Column::of_texts("sexo", ["2", "1", "2", "2"].map(Some)).with_metadata(LABELS, sexes),
        Column::of_texts("região", [Some("Sul"), None, Some("Norte"), Some("7")]),
        Column::of_wholes("year", [2020, 2021, 2022, 2023]),
        Column::of_wholes("row.id", [1 << 53, (1 << 53) + 1, 3, 4]),
    ])
    .unwrap()
}

/// The four results, with `_` for a missing one and `inf` for an undefined one.
fn results(text: &str) -> Result<String, Error> {
    results_on(&people(), text)
}

pub fn results_on(table: &RecordBatch, text: &str) -> Result<String, Error> {
    let column = Expr::parse(text)?.evaluate(table)?;
    let shown: Vec<_> =
        (0..column.len()).map(|row| column.text(row).unwrap_or("_".into())).collect();
    Ok(shown.join(" ").replace("true", "T").replace("false", "F"))
}

fn check(cases: &[(&str, &str)]) {
    check_on(&people(), cases);
}

pub fn check_on(table: &RecordBatch, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(results_on(table, text).as_deref(), Ok(*expected), "{text}");
    }
}

/// Each expression fails with a message that has these words.
pub fn refuse_on(table: &RecordBatch, cases: &[(&str, &str)]) {
    for (text, words) in cases {
        let message = results_on(table, text).expect_err(text).to_string();
        assert!(message.contains(words), "{text}: {message}");
    }
}

#[test]
fn arithmetic() {
    check(&[
        ("7 / 2", "3.5 3.5 3.5 3.5"),
        ("1 + x * 2 - home", "8 _ -1 -3"),
        ("-x ^ 2 * 2", "-32 _ 0 -2"),
        ("year % 4", "0 1 2 3"),
        ("(x > 0) + 1", "2 _ 1 1"),
        ("round(year / 8, 1)", "252.5 252.6 252.8 252.9"),
        ("round(year, -1) + floor(x / 3)", "2021 _ 2020 2019"),
        ("greatest(x, home) + abs(x)", "8 _ 2 3"),
        ("cast(UF as int) + cast(2.9 as integer)", "37 37 7 13"),
        ("coalesce(x, UF, 0)", "4 35 0 -1"),
        ("home / nullif(x, 0)", "0.25 _ _ -2"),
    ]);
}

#[test]
fn conditions_have_three_values() {
    check(&[
        ("x >= 0 and home = 1", "T _ F F"),
        ("x > 0 or home = 1", "T T F F"),
        ("not x between 0 and 4", "F _ F T"),
        ("x not in (4, -1)", "F _ T F"),
        ("home in (1, null)", "T T _ _"),
        ("x is null or região is null", "F T F F"),
        ("x == 4 or x != 0", "T _ F T"),
    ]);
}

#[test]
fn codes_labels_and_words() {
    check(&[
        ("UF = 5 or UF > 30", "T T T F"),
        ("UF in ('05', 11)", "F F T T"),
        ("UF >= '5'", "T T T T"),
        ("home = '02'", "F F T T"),
        ("sexo = 'Mulher'", "T F T T"),
        ("'Homem' <> sexo and sexo = '2'", "T F T T"),
        ("sexo > 'Homem'", "T F T T"),
        ("região < 'Sul'", "F _ T T"),
        ("substr(UF, 1, 1) || '-' || home", "3-1 3-1 0-2 1-2"),
        ("upper(substr(coalesce(região, 'ção'), 2))", "UL ÃO ORTE "),
        ("row.id = 9007199254740993", "F T F F"),
    ]);
}

#[test]
fn case_takes_the_first_branch_that_holds() {
    check(&[
        ("case when x > 0 then 'plus' when x >= 0 then 'zero' end", "plus _ zero _"),
        ("case sexo when 'Homem' then 10 else year end", "2020 10 2022 2023"),
        ("case when x > 0 then sqrt(x) else 0 end", "2 0 0 0"),
        ("case when região = '7' then cast(região as int) end", "_ _ _ 7"),
    ]);
}

#[test]
fn what_does_not_exist_is_never_missing() {
    check(&[
        ("sqrt(x)", "2 _ 0 inf"),
        ("coalesce(exp(log(x)) * 0, 9)", "0 9 inf inf"),
        ("x > 0 and log(x) > 1", "T _ F F"),
        ("min(1 / x) over (partition by home)", "0.25 0.25 inf inf"),
    ]);
    let error = Expr::parse("1 / x > 0").unwrap().select(&people()).unwrap_err();
    assert_eq!(error, Error::Undefined { expression: "1 / x > 0".into(), row: 2 });
}

#[test]
fn windows() {
    check(&[
        ("sum(x) over (partition by home)", "4 4 -1 -1"),
        ("avg(x) over ()", "1 1 1 1"),
        ("count(x) over (partition by home)", "1 1 2 2"),
        ("count(*) over (partition by home, sexo)", "1 1 2 2"),
        ("count(distinct sexo) over (partition by home)", "2 2 1 1"),
        ("max(x < 0) over (partition by home)", "F F T T"),
        ("max(região) over (partition by home)", "Sul Sul Norte Norte"),
        ("sum(x) over (partition by year)", "4 _ 0 -1"),
        ("row_number() over (partition by sexo)", "1 1 2 3"),
        ("row_number() over (order by x desc)", "1 4 2 3"),
    ]);
}

#[test]
fn errors_say_what_is_wrong() {
    refuse_on(
        &people(),
        &[
            ("x +", "but it ends"),
            ("x y", "found y at character 3"),
            ("sum(x)", "needs a window"),
            ("sqr(x)", "no function sqr"),
            ("log(x, 2)", "takes one argument, not 2"),
            ("0 < x < 5", "between"),
            ("região + 1", "`região` holds `Sul` at row 1"),
            ("x = 'four'", "'four' is text"),
            ("year and x > 1", "at row 1 it is 2020"),
            ("cast(row.id * 1.0 as int)", "2^53"),
        ],
    );
}

#[test]
fn joining_binds_between_sums_and_comparisons() {
    check(&[
        ("year - 1 || home", "20191 20201 20212 20222"),
        ("home || 2 * 3 + 1", "17 17 27 27"),
        ("home || 1 = '11'", "T T F F"),
        ("home || 1 between 12 and 2 || 1", "F F T T"),
    ]);
    let tight = |text| Expr::parse(text).unwrap().with_tight_joins().unwrap().to_string();
    assert_eq!(results(&tight("year - 1 || home")).unwrap(), "2009 2010 2010 2011");
    assert_eq!(results(&tight("2 * \"home\" || 1 * 2 + row.id % 2")).unwrap(), "42 43 83 82");
    assert_eq!(tight("a||b"), "a||b");
}

#[test]
fn labelled_codes_compare_but_are_no_numbers() {
    check(&[
        ("sexo >= 2 and sexo in (1, 2) and sexo between 1 and home + 1", "T F T T"),
        ("cast(sexo as int) + 1", "3 2 3 3"),
        ("coalesce(nullif(sexo, 1), 0) = 'Mulher'", "T F T T"),
        ("min(sexo) over (partition by home) = 'Homem'", "T T F F"),
        ("sexo || home", "21 11 22 22"),
    ]);
    for text in [
        "sexo + 1",
        "-sexo",
        "log(sexo)",
        "round(sexo)",
        "avg(sexo) over ()",
        "sum(sexo) over ()",
        "coalesce(sexo, 0) * 2",
        "greatest(sexo, 1) * 2",
        "max(sexo) over () / 2",
        "(case when x > 0 then sexo else 0 end) ^ 2",
    ] {
        assert!(matches!(results(text), Err(Error::Labelled(_))), "{text}");
    }
}

#[test]
fn null_and_extremes_go_with_words() {
    check(&[
        ("coalesce(null, região)", "Sul _ Norte 7"),
        ("região in ('Sul', null)", "T _ _ _"),
        ("greatest(região, 'P')", "Sul _ P P"),
        ("case when x > 0 then log(x) > 1 else 'none' end", "T none none none"),
    ]);
}

#[test]
fn numbers_are_not_ordered_as_text_because_of_a_word() {
    let ages = Column::of_texts("age", ["9", "18", "80+", "100"].map(Some));
    let table = Column::into_batch([ages]).unwrap();
    refuse_on(&table, &[("age >= '18'", "`80+`"), ("'18' < age", "`80+`"), ("age >= 18", "`80+`")]);
    check_on(&table, &[("case when age = '80+' then true else age >= '18' end", "F T T T")]);
}

/// The nearest floats to e, ln 10, √2 and e^−0.5, from their decimal expansions, within one step.
#[test]
fn elementary_functions_are_accurate_and_exact_where_they_can_be() {
    use std::f64::consts::{E, LN_10, SQRT_2};
    let value =
        |text: &str| Expr::parse(text).unwrap().evaluate(&people()).unwrap().numbers().unwrap()[0];
    for (text, expected) in [
        ("exp(1)", E),
        ("log(10)", LN_10),
        ("2 ^ 0.5", SQRT_2),
        ("exp(-0.5)", 0.606_530_659_712_633_4),
    ] {
        assert!(value(text).to_bits().abs_diff(f64::to_bits(expected)) <= 1, "{text}");
    }
    for power in 0..=15 {
        assert_eq!(value(&format!("10 ^ {power}")), 10_i64.pow(power) as f64);
        assert_eq!(value(&format!("log10(1e{power})")), f64::from(power));
    }
}

#[test]
fn nesting_and_length_stop_at_their_limits() {
    for (open, close) in [
        ("(", ")"),
        ("abs(", ")"),
        ("cast(", " as int)"),
        ("case when true then ", " end"),
        ("- ", ""),
        ("", " is null"),
    ] {
        let nested = |depth| format!("{}home{}", open.repeat(depth), close.repeat(depth));
        assert!(results(&nested(MAX_DEPTH)).is_ok(), "{open}{close}");
        for depth in [MAX_DEPTH + 1, 3_000] {
            assert_eq!(results(&nested(depth)), Err(Error::TooDeep), "{open}{close}");
        }
        assert!(results(&format!("{}home +", open.repeat(MAX_DEPTH))).is_err());
    }
    let sum = |terms| vec!["1"; terms].join("+");
    assert_eq!(results(&sum(MAX_TOKENS / 2)).unwrap(), "10000 10000 10000 10000");
    assert_eq!(results(&sum(MAX_TOKENS)), Err(Error::TooLong));
}

#[test]
fn a_derivation_prints_as_it_parses() {
    let derivation: Derivation = "`a = \"b` = x = 1".parse().unwrap();
    assert_eq!(
        (derivation.name.as_str(), derivation.expr.to_string().as_str()),
        ("a = \"b", "x = 1")
    );
    assert_eq!(derivation.to_string().parse(), Ok(derivation));
    assert!("x >= 1".parse::<Derivation>().is_err());
}

/// Well-formed expressions that mix every type with every operation.
fn any_expression() -> impl Strategy<Value = String> {
    let leaves = [
        "x",
        "UF",
        "sexo",
        "região",
        "row.id",
        "home",
        "null",
        "true",
        "0",
        "1e308",
        "9007199254740993",
        "'Sul'",
        "'2'",
    ];
    let shapes = [
        "(A + B)",
        "(A / B)",
        "(A * B)",
        "(A % B)",
        "greatest(A, B)",
        "abs(A)",
        "sum(distinct A) over (partition by B)",
        "(A || B)",
        "(A = B)",
        "(A < B)",
        "(A and B)",
        "(A in (B, 1))",
        "(A is null)",
        "coalesce(A, B)",
        "nullif(A, B)",
        "substr(A, B)",
        "round(A, B)",
        "cast(A as text)",
        "cast(A as int)",
        "case when A then B end",
        "case A when B then A else B end",
        "max(A) over (partition by B)",
        "count(distinct A) over (partition by B)",
        "row_number() over (order by A)",
        "min(A) over (order by B desc)",
        "lag(A, 1, B) over (order by B)",
        "(A like '%a_')",
        "band(A, 0, 2)",
        "levels(A, 2, 1)",
    ];
    prop::sample::select(leaves.to_vec()).prop_map(String::from).prop_recursive(
        3,
        12,
        2,
        move |inner| {
            (prop::sample::select(shapes.to_vec()), inner.clone(), inner)
                .prop_map(|(shape, a, b)| shape.replace('A', &a).replace('B', &b))
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_result_has_one_value_per_row(text in any_expression(), rows in 0..=4_usize) {
        if let Ok(column) = Expr::parse(&text).unwrap().evaluate(&people().slice(0, rows)) {
            prop_assert_eq!(column.len(), rows);
        }
    }

    #[test]
    fn damaged_text_gives_a_result_or_a_message(text in any_expression(), place: prop::sample::Index, noise in "[ -~é]{0,3}") {
        let mut letters: Vec<char> = text.chars().collect();
        let place = place.index(letters.len());
        letters.splice(place..=place, noise.chars());
        let outcome = results(&String::from_iter(letters)).unwrap_or_else(|error| error.to_string());
        prop_assert!(!outcome.is_empty());
    }
}

fn on_dates(dates: &[&str], text: &str) -> Result<String, Error> {
    let dates = dates.iter().map(|date| Some(*date).filter(|date| !date.is_empty()));
    results_on(&Column::into_batch([Column::of_texts("d", dates)])?, text)
}

#[test]
fn dates_follow_the_calendar_in_any_spelling() {
    for dates in [
        ["2020-01-20", "2020-03-02", "", "2019-12-31"],
        ["20/01/2020", "02/03/2020", "", "31/12/2019"],
        ["20.01.2020 08:00", "02.03.2020 09:30", "", "31.12.2019 23:59"],
        ["1/20/2020 8:00 PM", "3/2/2020 12:10 AM", "", "12/31/2019 1:00 PM"],
        ["01/2020", "03/2020", "", "12/2019"],
        ["2020/01/20", "2020/3/2", "", "2019/12/31"],
        ["20 Jan 2020", "02-MAR-2020 09:30", "", "31dec2019"],
        ["January 20, 2020", "2 de março de 2020", "", "dez./2019"],
    ] {
        let result = |text| on_dates(&dates, text).unwrap();
        assert_eq!(result("d > '2020-02-15'"), "F T _ F", "{dates:?}");
        assert_eq!(result("d between '2020-01-01' and '2020-01-31'"), "T F _ F", "{dates:?}");
        assert_eq!(result("row_number() over (order by d)"), "2 3 4 1", "{dates:?}");
        assert_eq!(result("d = max(d) over ()"), "F T _ F", "{dates:?}");
        let levels = Column::of_texts("d", [0, 1, 3].map(|row| Some(dates[row]))).groups();
        assert_eq!(levels.codes(), [1, 2, 0], "{dates:?}");
    }
    assert_eq!(on_dates(&["2020-01-20", "2020-03-02"], "d > '15/02/2020'").unwrap(), "F T");
    assert_eq!(on_dates(&["01/12/2019", "01/02/2020"], "d >= '01/01/2020'").unwrap(), "F T");
}

#[test]
fn dates_of_uncertain_order_are_refused() {
    for (dates, cause) in [
        (["01/03/2020", "03/01/2020"], "day or the month"),
        (["13/01/2020", "01/13/2020"], "others with the month"),
        (["13/01/2020", "soon"], "`soon`"),
        (["13/01/20", "14/01/20"], "four digits"),
        (["13-Jan-20", "14-Feb-20"], "four digits"),
    ] {
        for text in ["d > '2020-02-15'", "min(d) over ()", "row_number() over (order by d)"] {
            let message = on_dates(&dates, text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }
}
