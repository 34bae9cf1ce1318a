//! The apostrophe that keeps a cell of text as it is, in a spreadsheet and when we read it back.

use super::number::{self, Number};
use crate::column::push_float;
use crate::delimited::starts_note;
use crate::options::Decimal;

/// A spreadsheet runs a cell that starts with one of these as a formula.
const FORMULA_STARTS: [char; 4] = ['=', '+', '-', '@'];
pub(crate) const NO_BREAK_SPACES: [char; 2] = ['\u{a0}', '\u{202f}'];

/// When a text would not come back as it was written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Risk {
    Never,
    /// Unless a word in its column keeps that text.
    WithoutWords,
    Always,
}

/// Text that only looks guarded is at risk too, so that [`unguard`] is always right.
pub(crate) fn risk(text: &str) -> Risk {
    let core = text.trim_start_matches('\'');
    match own_risk(core) {
        Risk::WithoutWords if core.len() < text.len() => Risk::Always,
        risk => risk,
    }
}

fn own_risk(text: &str) -> Risk {
    let cell = text.as_bytes();
    if let Some(number) = number::parse_bare(cell).filter(|number| number.value().is_finite()) {
        let mut printed = Vec::new();
        match number {
            Number::Whole(whole) => printed.extend(itoa::Buffer::new().format(whole).bytes()),
            Number::Real(real) => push_float(real, &mut printed),
        }
        let is_kept =
            number::is_code(cell) || printed == cell && number::doubtful_mark(cell).is_none();
        return if is_kept { Risk::Never } else { Risk::WithoutWords };
    }
    let has_odd_spaces =
        text.trim() != text || text.contains(NO_BREAK_SPACES) || text.contains('\r');
    if text.starts_with(FORMULA_STARTS)
        || has_odd_spaces
        || starts_note(cell)
        || number::is_number(cell)
    {
        Risk::Always
    } else if is_word(text) || ["", "true", "false"].contains(&text) {
        Risk::Never
    } else {
        Risk::WithoutWords
    }
}

/// Whether a cell makes its column text.
pub(crate) fn is_word(text: &str) -> bool {
    let cell = text.as_bytes();
    let is_number = || match cell.first() {
        Some(b'A'..=b'z') => number::parse_bare(cell).is_some(),
        _ => Decimal::BOTH.iter().any(|&mark| number::parse(cell, mark).is_some()),
    };
    number::is_code(cell)
        || !(text.is_empty() || text == "NA" || truth(cell).is_some() || is_number())
}

pub(crate) fn truth(cell: &[u8]) -> Option<bool> {
    let is = |words: [&str; 2]| words.iter().any(|word| cell.eq_ignore_ascii_case(word.as_bytes()));
    if is(["true", "verdadeiro"]) { Some(true) } else { is(["false", "falso"]).then_some(false) }
}

/// The text behind a guard, if it has one.
pub(crate) fn unguard(text: &str) -> Option<&str> {
    text.strip_prefix('\'').filter(|rest| risk(rest) != Risk::Never)
}
