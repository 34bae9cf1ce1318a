//! Ordered windows, patterns and ordered categories. Expected values follow from the rules of SQL.

use arrow_array::RecordBatch;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stat_formula::{Column, Error, Expr, NO_ROW, match_rows};
use stat_types::metadata::{LABELS, SINGLE};

use crate::expressions::{check_on, refuse_on, results_on};

fn visits() -> RecordBatch {
    let labels = r#"{"1": "Homem", "2": "Mulher"}"#;
    let single = [0.1_f32, 0.7, 0.7, 0.9, 0.0].map(f64::from).to_vec();
    Column::into_batch([
        Column::of_wholes("id", [1, 2, 1, 1, 2]),
        Column::of_wholes("t", [Some(2), Some(1), Some(1), Some(2), None]),
        Column::of_numbers("y", vec![15.0, f64::NAN, 10.0, 5.0, 100.0]),
        Column::of_texts("name", [Some("Ana Lima"), Some("ÉRICA"), None, Some("10%"), Some("a_a")]),
        Column::of_wholes("sex", [2, 1, 2, 2, 1]).with_metadata(LABELS, labels),
        Column::of_wholes("like", [1 << 53, 1, 1, 1, 1]),
        Column::of_numbers("single", single).with_metadata(SINGLE, ""),
    ])
    .unwrap()
}

#[test]
fn an_ordered_window_runs_up_to_the_rows_that_tie() {
    check_on(
        &visits(),
        &[
            ("sum(y) over (partition by id order by t)", "30 _ 10 30 100"),
            ("count(*) over (order by t desc)", "2 4 4 2 5"),
            ("avg(y) over (order by id desc, y)", "32.5 100 38.333333333333336 52.5 100"),
            ("max(name) over (partition by id order by t)", "Ana Lima ÉRICA _ Ana Lima ÉRICA"),
            ("sum(like) over (partition by id order by y)", "9007199254740994 2 2 1 1"),
        ],
    );
}

/// The counts of days are R's `as.numeric(as.Date(x))`.
#[test]
fn dates_give_their_numbers() {
    let table = Column::into_batch([
        Column::of_texts("iso", [Some("2024-02-29"), None, Some("1969-12-31T18:00:00")]),
        Column::of_texts("local", [Some("29/02/2024"), Some("1/3/2024"), None]),
        Column::of_texts("unclear", [Some("01/02/2024"), Some("01/03/2025"), None]),
        Column::of_wholes("year", [2024, 2025, 2026]),
    ])
    .unwrap();
    check_on(
        &table,
        &[
            ("days(iso)", "19782 _ -0.25"),
            ("year(iso) * 10000 + month(iso) * 100 + day(iso)", "20240229 _ 19691231"),
            ("days(local) - days('2024-02-28')", "1 2 _"),
            ("year(unclear) = year", "T T _"),
        ],
    );
    refuse_on(
        &table,
        &[
            ("month(unclear)", "whether the day or the month comes first"),
            ("year(year)", "holds numbers"),
            ("days('soon')", "`soon` is not a date"),
        ],
    );
}

#[test]
fn lag_and_lead_stay_in_their_partition() {
    check_on(
        &visits(),
        &[
            ("lag(y) over (partition by id order by t)", "10 _ _ 15 _"),
            ("lead(y, 2) over (partition by id order by t)", "_ _ 5 _ _"),
            ("lag(y, 1, -1) over (partition by id order by t)", "10 -1 -1 15 _"),
            ("lag(name) over ()", "_ Ana Lima ÉRICA _ 10%"),
            ("lead(sex) over () = 'Mulher'", "F T T F _"),
            ("lead(like) over (order by y)", "1 _ 9007199254740992 1 1"),
            ("lag(1 / (y - 10)) over ()", "_ 0.2 _ inf -0.2"),
        ],
    );
    refuse_on(
        &visits(),
        &[
            ("lag(y)", "needs a window"),
            ("lag(y, t) over ()", "whole number of rows"),
            ("lead() over ()", "takes a value"),
            ("count(distinct y) over (order by t)", "without an order by"),
            ("sum(y) over (order by t rows 1 preceding)", "cannot read"),
        ],
    );
}

#[test]
fn like_matches_whole_texts_and_labels() {
    check_on(
        &visits(),
        &[
            ("name like '%Lima'", "T F _ F F"),
            ("name not like 'a%a'", "T T _ T F"),
            ("name ilike 'é_i%'", "F T _ F F"),
            ("name like '%!%' escape '!' or name like 'a!_%' escape '!'", "F F _ T T"),
            ("sex like 'Mul%' and like like '9%'", "T F F F F"),
            ("y like '1_'", "T _ T F F"),
        ],
    );
    refuse_on(
        &visits(),
        &[("name like name", "single quotes"), ("name like 'a!' escape '!'", "ends in")],
    );
}

#[test]
fn bands_are_closed_on_the_left_and_keep_their_order() {
    check_on(
        &visits(),
        &[
            ("band(y, 10, 15, 100)", "15 to <100 _ 10 to <15 <10 >=100"),
            ("row_number() over (order by band(y, 10, 15, 100))", "3 5 2 1 4"),
            ("band(single, 0.7)", "<0.7 >=0.7 >=0.7 >=0.7 <0.7"),
            ("band(-y, -10)", "<-10 _ >=-10 >=-10 <-10"),
        ],
    );
    let refusals = [("band(y, 5, 5)", "ascending"), ("band(y)", "edges"), ("band(y, t)", "edges")];
    refuse_on(&visits(), &refusals);
    refuse_on(&visits(), &[("band(1 / (y - 5), 0)", "undefined at row 4")]);
}

#[test]
fn levels_are_listed_by_code_or_label() {
    check_on(
        &visits(),
        &[
            ("min(levels(sex, 'Mulher', 1)) over () = 'Mulher'", "T T T T T"),
            ("levels(t, 2, 0, '01') > '0'", "F T T F _"),
        ],
    );
    let refusals = [("levels(sex, 2)", "leaves out Homem"), ("levels(t, 1, 2, 1)", "twice")];
    refuse_on(&visits(), &refusals);
}

#[test]
fn infinite_dates_lie_beyond_all_others() {
    let days = ["infinity", "2024-02-29T00:00:00", "-infinity"].map(Some);
    let table = Column::into_batch([Column::of_texts("d", days)]).unwrap();
    check_on(&table, &[("d <= '2024-02-29'", "F T T"), ("d = '2024-02-29'", "F T F")]);
}

#[test]
fn keys_match_whatever_type_holds_them() {
    let texts = |texts: &[&str]| Column::of_texts("k", texts.iter().map(Some));
    let matched = |own: Column, other: Column| match_rows(&[own], &[other]);
    let wholes = || Column::of_wholes("k", [2, 1]);
    assert_eq!(matched(texts(&["01", "x", "2"]), wholes()), Ok(vec![1, NO_ROW, 0]));
    assert_eq!(matched(wholes(), texts(&["01", "x", "y"])), Ok(vec![NO_ROW, 0]));
    assert_eq!(matched(Column::of_numbers("k", vec![1.5, 1.0]), wholes()), Ok(vec![NO_ROW, 1]));
    let codes = texts(&["1", "01", "2", "1.1"]);
    assert_eq!(
        matched(texts(&["01", "001", "02", "1.10"]), codes.clone()),
        Ok(vec![1, NO_ROW, 2, NO_ROW])
    );
    assert_eq!(matched(wholes(), codes), Err(Error::RepeatedKey { rows: [0, 1] }));
    let long = Column::of_wholes("k", [(1 << 53) + 1, 1 << 53]);
    assert_eq!(matched(texts(&["9007199254740992"]), long), Ok(vec![1]));
}

fn key() -> impl Strategy<Value = Option<i64>> {
    prop::option::weighted(
        0.9,
        prop::sample::select(vec![0, 1, 2, -1, 0, 1, 1 << 40, i64::MIN, i64::MAX]),
    )
}

/// Whether a text fits a pattern, straight from the definition.
fn is_like(text: &[u8], pattern: &[u8]) -> bool {
    match (pattern, text) {
        ([], _) => text.is_empty(),
        ([b'%', rest @ ..], _) => (0..=text.len()).any(|skipped| is_like(&text[skipped..], rest)),
        ([wanted, rest @ ..], [own, more @ ..]) => {
            (*wanted == b'_' || wanted == own) && is_like(more, rest)
        }
        _ => false,
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn matching_agrees_with_a_search(
        own in prop::collection::vec([key(), key(), key()], 0..30),
        other in prop::collection::vec([key(), key(), key()], 0..6),
        width in 1..=3_usize,
    ) {
        let columns = |rows: &[[Option<i64>; 3]]| {
            (0..width).map(|at| Column::of_wholes("k", rows.iter().map(|row| row[at]))).collect::<Vec<_>>()
        };
        let find = |key: &[Option<i64>; 3]| {
            other.iter().position(|row| row[..width] == key[..width] && !key[..width].contains(&None))
        };
        let repeated = (0..other.len()).find_map(|row| Some([find(&other[row]).filter(|&first| first < row)?, row]));
        let expected = match repeated {
            Some(rows) => Err(Error::RepeatedKey { rows }),
            None => Ok(own.iter().map(|key| find(key).map_or(NO_ROW, |row| row as u32)).collect()),
        };
        prop_assert_eq!(match_rows(&columns(&own), &columns(&other)), expected);
    }

    #[test]
    fn like_agrees_with_its_definition(text in "[ab]{0,6}", pattern in "[ab%_]{0,6}") {
        let table = Column::into_batch([Column::of_texts("x", [Some(&text)])]).unwrap();
        let expected = if is_like(text.as_bytes(), pattern.as_bytes()) { "T" } else { "F" };
        prop_assert_eq!(results_on(&table, &format!("x like '{pattern}'")).unwrap(), expected);
    }

    #[test]
    fn a_running_sum_agrees_with_its_definition(rows in prop::collection::vec([0..3_i64, 0..3, 0..3, 0..100], 1..20)) {
        let column = |(at, name)| Column::of_wholes(name, rows.iter().map(|row: &[i64; 4]| row[at]));
        let table = Column::into_batch(["g", "a", "b", "y"].into_iter().enumerate().map(column)).unwrap();
        let sums = Expr::parse("sum(y) over (partition by g order by a desc, b)").unwrap().evaluate(&table).unwrap();
        for (&[g, a, b, _], &sum) in rows.iter().zip(&*sums.numbers().unwrap()) {
            let frame = rows.iter().filter(|row| row[0] == g && (-row[1], row[2]) <= (-a, b));
            prop_assert_eq!(sum, frame.map(|row| row[3]).sum::<i64>() as f64);
        }
    }
}
