//! A column read as numbers, and the numbers that codes spell.

use stat_types::metadata::{COUNTABLE, LABELS, SINGLE, STRAY_ROW};

use super::{Column, Kind, Numbers, Values, passes};
use crate::Error;

/// 2⁵³, from which an `f64` no longer tells neighbouring whole numbers apart.
pub(crate) const MAX_EXACT: f64 = (1_u64 << 53) as f64;

impl Column {
    /// Whether the column holds categories rather than numbers, where either would do: text, or
    /// numbers that have labels.
    ///
    /// # Errors
    /// [`Error::NotANumber`] for numbers with a stray word among them.
    pub fn is_categorical(&self) -> Result<bool, Error> {
        match self.metadata(STRAY_ROW) {
            Some(_) => self.codes().map(|_| self.is_labelled()),
            None => Ok(self.kind() == Kind::Text || self.is_labelled()),
        }
    }

    fn is_labelled(&self) -> bool {
        self.metadata(LABELS).is_some() && self.metadata(COUNTABLE).is_none()
    }

    /// Checks that values which differed at their source still differ, so that the column can tell
    /// groups apart.
    ///
    /// # Errors
    /// [`Error::Rounded`] for floats too large to hold every whole number.
    pub fn check_as_key(&self) -> Result<(), Error> {
        let Values::Number(array) = &*self.values else { return Ok(()) };
        let limit = if self.metadata(SINGLE).is_some() { f64::from(1 << 24) } else { MAX_EXACT };
        let is_rounded = |number: f64| (number.abs() >= limit) & number.is_finite();
        if !passes::any(array.values(), is_rounded) {
            return Ok(());
        }
        match array.iter().position(|number| number.is_some_and(is_rounded)) {
            Some(row) => Err(Error::Rounded { column: self.name.clone(), row }),
            None => Ok(()),
        }
    }

    /// The values as numbers, with NaN for the missing ones: conditions are 0 or 1, and codes
    /// count as the numbers that they spell. Float64 columns are seldom copied.
    ///
    /// # Errors
    /// [`Error::NotANumber`] for the first word, and [`Error::Labelled`] for codes with labels,
    /// which are categories until they are [`unlabelled`](Self::unlabelled).
    pub fn numbers(&self) -> Result<Numbers, Error> {
        self.check_countable()?;
        self.codes()
    }

    pub(crate) fn check_countable(&self) -> Result<(), Error> {
        if self.is_labelled() { Err(Error::Labelled(self.name.clone())) } else { Ok(()) }
    }

    /// [`numbers`](Self::numbers), whether they have labels or not.
    pub(crate) fn codes(&self) -> Result<Numbers, Error> {
        if let Some(row) = self.stray_row() {
            return Err(self.not_a_number(row));
        }
        let numbers = self.numbers_or(f64::INFINITY);
        if self.kind() == Kind::Text
            && let Some(row) = numbers.iter().position(|number| number.is_infinite())
        {
            return Err(self.not_a_number(row));
        }
        Ok(numbers)
    }

    /// [`codes`](Self::codes), with `for_words` in place of each word.
    pub(crate) fn numbers_or(&self, for_words: f64) -> Numbers {
        match &*self.values {
            Values::Number(array) if self.marks_missing(array.values()) => array.values().clone(),
            Values::Number(array) => self.converted(array.values(), |value| value),
            Values::Whole(array) => self.converted(array.values(), |value| value as f64),
            Values::Boolean(array) => self.converted(&Vec::from_iter(array.values()), f64::from),
            Values::Text(..) => {
                let spelt = self.words().map(|word| parse_number(word).unwrap_or(for_words));
                self.by_word(&spelt.collect::<Vec<_>>())
            }
        }
    }

    /// Whether every missing row holds NaN already, as the readers of files leave it.
    fn marks_missing(&self, values: &[f64]) -> bool {
        self.present()
            .is_none_or(|present| passes::bits(values, |value| !value.is_nan()) == *present)
    }

    /// For text, the entry of each row's word among `of_words`, and NaN in the missing rows.
    pub(crate) fn by_word(&self, of_words: &[f64]) -> Numbers {
        let Some((keys, _)) = self.dictionary() else { return Numbers::default() };
        // The key of a missing row is arbitrary.
        self.converted(keys.values(), |key| of_words.get(key as usize).copied().unwrap_or(f64::NAN))
    }

    /// The number of each row's entry, and NaN in the missing rows.
    fn converted<T: Copy + Sync>(
        &self,
        entries: &[T],
        number: impl Fn(T) -> f64 + Sync,
    ) -> Numbers {
        let mut numbers = passes::map(entries, number);
        if let Some(present) = self.present() {
            (!present).set_indices().for_each(|row| numbers[row] = f64::NAN);
        }
        numbers.into()
    }

    /// The whole number or code in a row that has a value, with all of its digits.
    pub(crate) fn whole(&self, row: usize) -> Option<i128> {
        match &*self.values {
            Values::Whole(array) => Some(array.value(row).into()),
            Values::Text(keys, words) => parse_whole(words.value(keys.value(row) as usize)),
            _ => None,
        }
    }

    pub(crate) fn stray_row(&self) -> Option<usize> {
        self.metadata(STRAY_ROW)?.parse().ok().filter(|&row| row < self.len())
    }

    pub(crate) fn not_a_number(&self, row: usize) -> Error {
        let value = self.text(row).unwrap_or_default().into_owned();
        let column = self.name.clone();
        let is_all_words = self.metadata(STRAY_ROW).is_none()
            && self.numbers_or(f64::NAN).iter().all(|number| number.is_nan());
        if is_all_words {
            Error::Words { column, row, value }
        } else {
            Error::NotANumber { column, row, value }
        }
    }
}

/// The finite number that a code spells.
pub(crate) fn parse_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// The whole number that a code spells, also as `12.0`.
pub(crate) fn parse_whole(text: &str) -> Option<i128> {
    let text = text.trim();
    let digits = match text.split_once('.') {
        Some((digits, zeros)) if zeros.bytes().all(|byte| byte == b'0') => digits,
        _ => text,
    };
    digits.parse().ok()
}

/// The number that a code spells, as a key in which long whole numbers keep all their digits.
pub(crate) type NumberKey = (u64, Option<i128>);

pub(crate) fn number_key(text: &str) -> Option<NumberKey> {
    let number = parse_number(text)?;
    let digits = if number.abs() >= MAX_EXACT { parse_whole(text) } else { None };
    Some((stat_math::order::key(number), digits))
}
