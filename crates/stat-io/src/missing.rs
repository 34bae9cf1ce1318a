//! The spellings of a missing value.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, Float64Array, Int64Array};

use crate::column::{Kind, write_codes};
use crate::dictionary::{Dictionary, recode};
use crate::error::Result;
use crate::options::{Decimal, ReadOptions};
use crate::text::number;

/// The spellings that the user added, as text and, where they are numbers, by value.
#[derive(Clone, Default)]
pub(crate) struct Missing {
    words: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(options: &ReadOptions) -> Self {
        let words: Vec<String> = options.missing.iter().map(|word| word.trim().into()).collect();
        let mark = options.decimal.unwrap_or(Decimal::Point);
        // A code such as `09` is missing as written, and says nothing of the number 9.
        let numbers = words
            .iter()
            .map(String::as_bytes)
            .filter(|word| !number::is_code(word))
            .filter_map(|word| number::parse(word, mark).or(number::parse(word, mark.other())))
            .map(|number| number.value())
            .collect();
        Self { words, numbers }
    }

    /// Whether a cell of a text file, already trimmed, is missing.
    #[inline]
    pub fn is_cell(&self, cell: &[u8]) -> bool {
        cell.is_empty() || cell == b"NA" || self.is_added(cell)
    }

    fn is_added(&self, cell: &[u8]) -> bool {
        self.words.iter().any(|word| word.as_bytes() == cell)
    }

    pub fn has_numbers(&self) -> bool {
        !self.numbers.is_empty()
    }

    /// Turns the numbers that stand for missing into NaN.
    pub fn blank_numbers(&self, values: &mut [f64]) {
        for number in &self.numbers {
            values.iter_mut().filter(|value| *value == number).for_each(|value| *value = f64::NAN);
        }
    }

    /// A column of any format, with the added spellings as nulls.
    pub fn blank(&self, column: ArrayRef, file: &str) -> Result<ArrayRef> {
        Ok(match Kind::of(column.data_type()) {
            Some(Kind::Float) if self.has_numbers() => {
                let values = column.as_primitive::<Float64Type>().iter();
                let kept = values.map(|value| value.filter(|value| !self.numbers.contains(value)));
                Arc::new(kept.collect::<Float64Array>())
            }
            Some(Kind::Integer) if self.has_numbers() => {
                let values = column.as_primitive::<Int64Type>().iter();
                let is_kept = |value: &i64| !self.numbers.contains(&(*value as f64));
                Arc::new(values.map(|value| value.filter(is_kept)).collect::<Int64Array>())
            }
            Some(Kind::Text) if !self.words.is_empty() => {
                let (mut all, mut codes) = (Dictionary::default(), vec![0; column.len()]);
                write_codes(&column, &mut all, &mut codes);
                let (kept, new_codes) =
                    all.rewrite(|_, text| Ok((!self.is_added(text)).then_some(text.into())))?;
                recode(&mut codes, &new_codes);
                kept.into_array(codes, file)?
            }
            _ => column,
        })
    }
}
