//! The spellings of a missing value.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, Float64Array, Int64Array};

use crate::column::Kind;
use crate::dictionary::rewrite_texts;
use crate::error::Result;
use crate::options::{Decimal, ReadOptions};
use crate::text::number::{self, Number};

/// The spellings that the user added, as text and, where they are numbers, by value.
#[derive(Clone, Default)]
pub(crate) struct Missing {
    words: Vec<String>,
    numbers: Vec<Number>,
}

impl Missing {
    pub fn new(options: &ReadOptions) -> Self {
        let words: Vec<String> = options.missing.iter().map(|word| word.trim().into()).collect();
        let mark = options.decimal.unwrap_or(Decimal::Point);
        // A code such as `09` is missing as written, and says nothing of the number 9.
        let numbers = words
            .iter()
            .map(String::as_bytes)
            .filter(|word| !number::is_code(word) && !number::is_dotted_code(word))
            .filter_map(|word| number::parse(word, mark).or(number::parse(word, mark.other())))
            .collect();
        Self { words, numbers }
    }

    /// Whether a cell of a text file, already trimmed, is missing.
    #[inline]
    pub fn is_cell(&self, cell: &[u8]) -> bool {
        cell.is_empty() || cell == b"NA" || self.is_added(cell)
    }

    pub fn is_added(&self, cell: &[u8]) -> bool {
        self.words.iter().any(|word| word.as_bytes() == cell)
    }

    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// Turns the numbers that stand for missing into NaN.
    pub fn blank_numbers(&self, values: &mut [f64]) {
        for number in self.numbers.iter().map(|number| number.value()) {
            values.iter_mut().filter(|value| **value == number).for_each(|value| *value = f64::NAN);
        }
    }

    /// A column of any format, with the added spellings as nulls.
    pub fn blank(&self, column: ArrayRef, is_single: bool, file: &str) -> Result<ArrayRef> {
        Ok(match Kind::of(column.data_type()) {
            Some(Kind::Float) if self.has_numbers() => {
                let stored = |value: f64| if is_single { f64::from(value as f32) } else { value };
                let is_kept =
                    |value: &f64| self.numbers.iter().all(|n| stored(n.value()) != *value);
                let values = column.as_primitive::<Float64Type>().iter();
                Arc::new(values.map(|value| value.filter(is_kept)).collect::<Float64Array>())
            }
            Some(Kind::Integer) if self.has_numbers() => {
                let is_kept = |&value: &i64| {
                    self.numbers.iter().all(|&number| match number {
                        Number::Whole(whole) => whole != value,
                        Number::Real(real) => real != value as f64,
                    })
                };
                let values = column.as_primitive::<Int64Type>().iter();
                Arc::new(values.map(|value| value.filter(is_kept)).collect::<Int64Array>())
            }
            Some(Kind::Text) if !self.words.is_empty() => rewrite_texts(&column, file, |text| {
                Ok((!self.is_added(text.as_bytes())).then_some(text.into()))
            })?,
            _ => column,
        })
    }
}
