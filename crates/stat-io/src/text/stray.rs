//! Telling a column of numbers with a word in it from a column of categories.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;

use super::number;
use crate::column::texts_of;
use crate::options::Decimal;

/// If a text column is mostly numbers, the first row that is not one.
pub(crate) fn stray_row(column: &dyn Array) -> Option<usize> {
    let column = column.as_dictionary_opt::<Int32Type>()?;
    let texts = column.values().as_string::<i32>();
    let cells = || texts.iter().flatten().map(str::as_bytes);
    if !cells().any(looks_numeric)
        || cells().any(|cell| {
            looks_numeric(cell) && (number::is_code(cell) || number::is_dotted_code(cell))
        })
    {
        return None;
    }
    let mut uses = vec![0_usize; texts.len()];
    column.keys().iter().flatten().for_each(|key| uses[key as usize] += 1);
    let count = |is_counted: &dyn Fn(&[u8]) -> bool| {
        let counted = cells().zip(&uses).filter(|(cell, _)| is_counted(cell));
        counted.fold((0, 0), |(rows, distinct), (_, uses)| (rows + uses, distinct + 1))
    };
    // Many rows may share one word for "no answer", so distinct values count as well as rows.
    let (rows, distinct) = count(&looks_numeric);
    if 2 * rows < column.len() - column.null_count() && 2 * distinct <= texts.len() {
        return None;
    }
    let fitting = |mark| count(&|cell| number::parse(cell, mark).is_some()).0;
    let commas_fit_better = fitting(Decimal::Comma) > fitting(Decimal::Point);
    let mark = if commas_fit_better { Decimal::Comma } else { Decimal::Point };
    let is_word: Vec<bool> = cells().map(|cell| number::parse(cell, mark).is_none()).collect();
    column.keys().iter().position(|key| key.is_some_and(|key| is_word[key as usize]))
}

/// Whether a text column holds numbers that are text only to keep their spelling, such as `1.1`
/// and `1.10`. Codes of digits alone are categories.
pub(crate) fn spells_numbers(column: &dyn Array) -> bool {
    let is_number = |cell: &[u8]| number::parse_bare(cell).is_some() && !number::is_code(cell);
    texts_of(column).map(str::as_bytes).all(is_number)
        && texts_of(column).any(|text| text.contains(['.', '+']))
}

/// A number under either mark, perhaps with a currency, a percent sign or an accountant's brackets.
fn looks_numeric(cell: &[u8]) -> bool {
    if matches!(cell, [first, second, ..] if first.is_ascii_alphabetic() && !b"$S".contains(second))
    {
        return false;
    }
    let mut bare = cell;
    for before in ["(", "-", "R$", "US$", "$", "€", "£", "\u{a0}"] {
        bare = bare.strip_prefix(before.as_bytes()).unwrap_or(bare).trim_ascii();
    }
    for after in [")", "%", "€", "\u{a0}"] {
        bare = bare.strip_suffix(after.as_bytes()).unwrap_or(bare).trim_ascii();
    }
    number::is_number(bare)
}
