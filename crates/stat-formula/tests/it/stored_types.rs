//! What a file stores beside the values: the order of categories, times of day, single precision.

use stat_formula::{Column, Error, Formula};
use stat_types::metadata::{CATEGORIES, LABELS, SINGLE};

use crate::expressions::{check_on, refuse_on};

fn schooling(name: &str, values: [&str; 4]) -> Column {
    let order = r#"["none", "low", "mid", "high"]"#;
    Column::of_texts(name, values.map(Some)).with_metadata(CATEGORIES, order)
}

#[test]
fn stored_categories_keep_their_order() {
    let own = schooling("own", ["high", "low", "mid", "low"]);
    assert_eq!(own.factor().level_names(), ["low", "mid", "high"]);
    assert_eq!(own.take(&[0, 2]).factor().levels().factor().level_names(), ["mid", "high"]);

    let backwards =
        own.clone().renamed("backwards").with_metadata(CATEGORIES, r#"["mid", "low", "high"]"#);
    let table = Column::into_batch([own, schooling("mother", ["mid"; 4]), backwards]).unwrap();
    check_on(
        &table,
        &[
            ("own >= 'mid'", "T F T F"),
            ("'none' < own", "T T T T"),
            ("own between 'low' and 'mid'", "F T T T"),
            ("own > mother", "T F F F"),
            ("greatest(own, mother)", "high mid mid mid"),
            ("coalesce(nullif(own, 'low'), 'none') < 'mid'", "F T F T"),
            ("max(own) over ()", "high high high high"),
            ("row_number() over (order by own)", "4 1 3 2"),
            ("own = backwards", "T T T T"),
        ],
    );
    refuse_on(
        &table,
        &[("own > 'medium'", "none, low, mid, high"), ("own < backwards", "differently")],
    );

    let terms = Formula::parse("mother ~ own").unwrap().terms(&["mother", "own"]).unwrap();
    let (fitted, values) = terms.fit(&table).unwrap();
    assert_eq!(fitted.matrix(&values).unwrap().names(), ["(Intercept)", "own[mid]", "own[high]"]);
}

#[test]
fn labels_keep_the_order_of_their_codes() {
    let codes =
        Column::of_wholes("x", [2, 1]).with_metadata(LABELS, r#"{"1": "Sul", "2": "Norte"}"#);
    assert_eq!(codes.labelled().factor().level_names(), ["Sul", "Norte"]);
    assert_eq!(codes.numbers(), Err(Error::Labelled("x".into())));
    assert_eq!(*codes.unlabelled().numbers().unwrap(), [2.0, 1.0]);
}

/// As DuckDB compares a timestamp with text.
#[test]
fn a_date_is_its_midnight() {
    for zone in ["", "Z"] {
        let times =
            ["14T23:59:59.999999999", "15T00:00:00", "15T00:00:00.000000001", "15T10:00:00"];
        let times = Column::of_texts("t", times.map(|time| Some(format!("2024-02-{time}{zone}"))));
        let days = Column::of_texts("d", [Some("2024-02-15"); 4]);
        check_on(
            &Column::into_batch([times, days]).unwrap(),
            &[
                ("t between '2024-02-14' and '2024-02-15'", "T T F F"),
                ("t > '2024-02-15'", "F F T T"),
                ("t = '2024-02-15'", "F T F F"),
                ("t in ('2024-02-15 10:00', '2024-02-16')", "F F F T"),
                ("t < '2024-02-15 09:00'", "T T T F"),
                ("t >= '2024-02-14 21:00-03:00'", "F T T T"),
                ("t = d", "F T F F"),
                ("t <= d", "T T F F"),
                ("d >= '2024-02-15 00:00:00'", "T T T T"),
                ("t >= '2024-02' and t < '2025'", "T T T T"),
            ],
        );
    }
}

#[test]
fn a_constant_is_compared_in_the_precision_of_its_column() {
    let stored = [0.1_f32, 0.3, 0.7, f32::NAN].map(f64::from).to_vec();
    let x = Column::of_numbers("x", stored).with_metadata(SINGLE, "");
    assert_eq!(x.factor().level_names(), ["0.1", "0.3", "0.7", "(missing)"]);
    assert_eq!(x.factor().find("0.30"), Ok(1));
    check_on(
        &Column::into_batch([x]).unwrap(),
        &[
            ("x <= 0.3", "T T F _"),
            ("0.7 <= x", "F F T _"),
            ("x = 0.3", "F T F _"),
            ("x in (0.1, '0.7')", "T F T _"),
            ("x between 0.3 and 0.7", "F T T _"),
            ("coalesce(abs(x), 0) <= 0.3", "T T F T"),
            ("max(x) over () = 0.7", "T T T T"),
            ("cast(x as double) <= 0.3", "T F F _"),
        ],
    );
}
