use stat_formula::{Column, Error};
use stat_types::metadata::{LABELS, STRAY_ROW};

fn texts(words: &[&str]) -> Column {
    Column::of_texts("x", words.iter().map(|word| (!word.is_empty()).then_some(word)))
}

#[test]
fn levels_are_sorted_with_missing_last() {
    assert_eq!(texts(&["b", "", "a"]).factor().level_names(), ["a", "b", "(missing)"]);
    assert_eq!(texts(&["10", "1", "2", "01"]).factor().level_names(), ["01", "1", "2", "10"]);
    let wholes = Column::of_wholes("x", [Some(i64::MAX), None, Some(i64::MIN), Some(i64::MAX)]);
    assert_eq!(wholes.groups().codes(), [1, 2, 0, 1]);
    let numbers = Column::of_numbers("x", vec![0.0, f64::NAN, -2.5, -0.0]);
    assert_eq!(numbers.groups().codes(), [1, 2, 0, 1]);
}

#[test]
fn a_few_rows_of_a_column_have_only_their_own_levels() {
    let few = texts(&["e", "d", "c", "", "a"]).take(&[3, 0, 2]);
    assert_eq!(few.groups().codes(), [2, 1, 0]);
    assert_eq!(few.take(&[]).groups().count(), 0);
}

#[test]
fn labels_are_shown_and_found_but_order_goes_by_code() {
    let column = texts(&["02", "01"]).with_metadata(LABELS, r#"{"1": "Zinco", "2": "Alumínio"}"#);
    let factor = column.factor();
    assert_eq!(factor.level_names(), ["Zinco", "Alumínio"]);
    for name in ["02", "2", "Alumínio", "alumínio"] {
        assert_eq!(factor.find(name), Ok(1), "{name}");
    }
    let message = factor.find("Ferro").unwrap_err().to_string();
    assert_eq!(message, "column `x` has no level `Ferro`; it has Zinco, Alumínio");
}

#[test]
fn numbers_with_a_stray_word_never_pass_for_categories() {
    let column = texts(&["1", "twelve", "3", "four"]).with_metadata(STRAY_ROW, "1");
    let word =
        |row, value: &str| Error::NotANumber { column: "x".into(), row, value: value.into() };
    assert_eq!(column.is_categorical(), Err(word(1, "twelve")));
    assert_eq!(column.take(&[1, 2]).is_categorical(), Err(word(0, "twelve")));
    assert_eq!(column.take(&[0, 2, 3]).is_categorical(), Err(word(2, "four")));
    assert_eq!(column.take(&[0, 2]).is_categorical(), Ok(false));
}

#[test]
fn numbers_with_labels_are_categories() {
    let codes = Column::of_wholes("race", [1, 2, 4]);
    assert_eq!(codes.is_categorical(), Ok(false));
    assert_eq!(codes.with_metadata(LABELS, r#"{"1": "Branca"}"#).is_categorical(), Ok(true));
}
