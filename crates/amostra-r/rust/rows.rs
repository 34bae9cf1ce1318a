//! The library's columns as R's vectors.

use amostra::report::categories;
use amostra::{Column, Kind};
use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type, Int64Type};
use stat_types::metadata::{COUNTABLE, LABELS};

use crate::value::{NA, NA_NUMBER, Value};

/// Past this a double skips whole numbers.
const MOST_EXACT: u64 = 1 << 53;

/// Numbers of which only some have labels stay numbers.
pub fn is_category(column: &Column) -> bool {
    column.metadata(LABELS).is_some() && column.metadata(COUNTABLE).is_none()
}

/// A vector, or the parts from which `as_vector` in `R/columns.R` makes one with a class.
pub fn vector(column: &Column) -> Value {
    let column = if is_category(column) { column.labelled() } else { column.clone() };
    let array = column.array();
    match column.kind() {
        Kind::Boolean => {
            Value::Logicals(array.as_boolean().iter().map(|x| x.map_or(NA, i32::from)).collect())
        }
        Kind::Number => {
            let numbers = array.as_primitive::<Float64Type>();
            if numbers.null_count() == 0 {
                return Value::Numbers(numbers.values().clone());
            }
            numbers.iter().map(|x| x.unwrap_or(NA_NUMBER)).collect::<Vec<_>>().into()
        }
        Kind::Whole => wholes(array.as_primitive::<Int64Type>()),
        _ => {
            let coded = array.as_dictionary::<Int32Type>();
            let words = coded.values().as_string::<i32>().iter().map(Option::unwrap_or_default);
            let Some(levels) = categories(&column) else {
                let codes = coded.keys().iter().map(|code| code.unwrap_or(NA)).collect();
                return Value::Texts(codes, words.map(str::to_owned).collect());
            };
            let positions: foldhash::HashMap<&str, i32> =
                levels.iter().map(String::as_str).zip(1..).collect();
            let of_words: Vec<i32> =
                words.map(|word| *positions.get(word).unwrap_or(&NA)).collect();
            let codes = coded.keys().iter().map(|code| code.map_or(NA, |at| of_words[at as usize]));
            Value::list([
                ("factor", Value::Integers(codes.collect())),
                ("levels", Value::of_texts(levels)),
            ])
        }
    }
}

/// The narrowest of R's types that keeps every digit.
fn wholes(array: &arrow_array::Int64Array) -> Value {
    let largest = array.iter().flatten().map(i64::unsigned_abs).max().unwrap_or_default();
    if largest <= i32::MAX as u64 {
        Value::Integers(array.iter().map(|x| x.map_or(NA, |x| x as i32)).collect())
    } else if largest < MOST_EXACT {
        array.iter().map(|x| x.map_or(NA_NUMBER, |x| x as f64)).collect::<Vec<_>>().into()
    } else {
        let bits = array.iter().map(|x| f64::from_bits(x.unwrap_or(i64::MIN).cast_unsigned()));
        Value::list([("integer64", bits.collect::<Vec<_>>().into())])
    }
}
