//! What stands in one place of a table.

use std::borrow::Cow;

use stat_types::Significant;

use crate::Locale;

/// The smallest p-value that is written out.
pub const LEAST_P: f64 = 1e-4;

#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// Nothing, and nothing is amiss.
    Blank,
    /// A value that is not known.
    Missing,
    Text(String),
    Number(Number),
    /// An estimate with its standard error, if it has one.
    Estimate(Number, Option<Number>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Number {
    pub value: f64,
    pub form: Form,
    /// Whether thousands are parted, as they are not in a year or a code.
    pub has_thousands: bool,
    /// Whether it gets the mark of an imprecise estimate.
    pub is_marked: bool,
}

/// How a number is rounded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// To so many decimals.
    Fixed(usize),
    /// As a percentage with so many decimals.
    Percent(usize),
    /// To so many significant digits.
    Digits(usize),
    PValue,
}

impl Number {
    pub fn new(value: f64, form: Form) -> Self {
        Self { value, form, has_thousands: false, is_marked: false }
    }

    /// The number without its mark.
    pub fn text(self, locale: Locale) -> String {
        let Self { value, .. } = self;
        let plain = match self.form {
            Form::Fixed(decimals) => fixed(value, decimals),
            Form::Percent(decimals) => fixed(100.0 * value, decimals) + "%",
            Form::Digits(digits) => Significant(value, digits).to_string(),
            Form::PValue if value < LEAST_P => format!("<{LEAST_P}"),
            Form::PValue => fixed(value, 4),
        };
        match (locale, self.has_thousands) {
            (Locale::English, false) => plain,
            _ => locale.number(&plain, self.has_thousands),
        }
    }
}

fn fixed(number: f64, decimals: usize) -> String {
    if number.abs() >= 1e15 {
        return Significant(number, 6).to_string();
    }
    let text = format!("{number:.decimals$}");
    match text.strip_prefix('-') {
        Some(digits) if digits.bytes().all(|byte| matches!(byte, b'0' | b'.')) => digits.to_owned(),
        _ => text,
    }
}

impl Cell {
    /// The cell without its mark.
    pub fn text(&self, locale: Locale) -> Cow<'_, str> {
        match self {
            Self::Blank => "".into(),
            Self::Missing => "-".into(),
            Self::Text(text) => super::printable(text),
            Self::Number(number) | Self::Estimate(number, None) => number.text(locale).into(),
            Self::Estimate(estimate, Some(error)) => {
                let error = error.text(locale);
                format!("{} ({})", estimate.text(locale), error.trim_end_matches('%')).into()
            }
        }
    }

    pub fn is_marked(&self) -> bool {
        matches!(self, Self::Number(number) | Self::Estimate(number, _) if number.is_marked)
    }
}
