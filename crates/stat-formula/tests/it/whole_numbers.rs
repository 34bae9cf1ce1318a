//! Whole numbers past 2⁵³. Expected values come from integer arithmetic.

use arrow_array::RecordBatch;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use stat_formula::{Column, Error};

use crate::expressions::{check_on, refuse_on, results_on};

/// 2⁵³ + 1, 2⁵³ and 2⁵³ + 3, which floats take for 2⁵³, 2⁵³ and 2⁵³ + 4.
const IDS: &str = "9007199254740993 9007199254740992 _ 9007199254740995";

fn ids() -> RecordBatch {
    let ids = || IDS.split(' ').map(|id| id.parse::<i64>().ok());
    Column::into_batch([
        Column::of_wholes("id", ids()),
        Column::of_texts("code", ids().map(|id| Some(format!("0{}", id?)))),
        Column::of_wholes("other", [1 << 53; 4]),
        Column::of_wholes("g", [1, 1, 2, 2]),
        Column::of_texts("psu", ["035000001"; 4].map(Some)),
    ])
    .unwrap()
}

#[test]
fn every_digit_passes_through() {
    for text in [
        "X + 0",
        "-(-X)",
        "X * 3 - X - X",
        "abs(0 - X)",
        "round(X)",
        "round(X, 2)",
        "floor(X)",
        "cast(X as int)",
        "cast(X || '' as bigint)",
        "greatest(X, other)",
        "nullif(coalesce(X, 0), 0)",
        "case when g > 0 then X + 0 else 0 end",
        "sum(X) over (partition by X)",
        "max(X + 0) over (partition by X)",
    ] {
        check_on(&ids(), &[(&text.replace('X', "id"), IDS), (&text.replace('X', "code"), IDS)]);
    }
}

#[test]
fn neighbours_compare_as_they_are() {
    for (text, expected) in [
        ("X = other", "F T _ F"),
        ("X > other", "T F _ T"),
        ("other <> X", "T F _ T"),
        ("X > 9007199254740992", "T F _ T"),
        ("X <= '9007199254740992'", "F T _ F"),
        ("X > 9007199254740992.0", "T F _ T"),
        ("X in (9007199254740993, 9007199254740996, 5)", "T F _ F"),
        ("X between 9007199254740993 and 9007199254740994", "T F _ F"),
        ("case X when 9007199254740993 then 1 else 0 end", "1 0 0 0"),
        ("X - other", "1 0 _ 3"),
        ("X % 10", "3 2 _ 5"),
        ("round(X, -1) - other", "-2 -2 _ 8"),
        ("max(X) over (partition by g) - other", "1 1 3 3"),
        ("count(distinct X + 0) over ()", "3 3 3 3"),
        ("row_number() over (order by X)", "2 1 4 3"),
    ] {
        check_on(
            &ids(),
            &[(&text.replace('X', "id"), expected), (&text.replace('X', "code"), expected)],
        );
    }
}

#[test]
fn an_identifier_can_be_built_from_short_parts() {
    let built = "35000001000000001 35000001000000001 35000001000000002 35000001000000002";
    check_on(&ids(), &[("psu * 1000000000 + g", built), ("(psu * 1000000000 + g) || ''", built)]);
    // 2 × (2⁵² + 1) + 2 × (2⁵² + 2), though each part is below 2⁵³.
    check_on(&ids(), &[("sum(4503599627370496 + g) over () % 1000", "990 990 990 990")]);
}

#[test]
fn what_does_not_fit_is_an_error() {
    refuse_on(
        &ids(),
        &[
            ("id * 10000", "overflows at row 1"),
            ("id + id % (g - 2)", "undefined at row 4"),
            ("count(*) over (partition by psu * 1e9 + g)", "too large to keep all its digits"),
        ],
    );
    check_on(
        &ids(),
        &[
            ("id * id * id", "inf inf _ inf"),
            ("case when g = 3 then id * 10000 else g end", "1 1 2 2"),
        ],
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn arithmetic_is_that_of_integers(a: i64, b: i64, shifts in (0..64_u32, 0..64_u32)) {
        let (a, b) = (a >> shifts.0, b >> shifts.1);
        let table = Column::into_batch([Column::of_wholes("a", [a]), Column::of_wholes("b", [b])]).unwrap();
        for (text, expected) in [
            ("a + b", a.checked_add(b)),
            ("a - b", a.checked_sub(b)),
            ("a * b", a.checked_mul(b)),
            ("least(a, b)", Some(a.min(b))),
            ("(a + 1 > a) + (a < b)", Some(1 + i64::from(a < b))),
        ] {
            match (results_on(&table, text), expected) {
                (Err(Error::Overflow { .. }), None) => {}
                (found, _) => prop_assert_eq!(found.ok(), expected.map(|whole| whole.to_string()), "{}", text),
            }
        }
    }
}
