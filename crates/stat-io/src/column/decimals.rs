//! Decimals and unsigned integers, which may have more digits than a column of numbers keeps.

use std::fmt::Display;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal32Type, Decimal64Type, Decimal128Type, Decimal256Type, UInt64Type,
};
use arrow_buffer::i256;
use arrow_schema::DataType;

use crate::text::number::is_beyond_floats;

/// Whether [`loses_digits`] can hold for an array of this type.
pub(crate) fn may_lose_digits(data_type: &DataType) -> bool {
    use DataType::*;
    match *data_type {
        Dictionary(_, ref values) => may_lose_digits(values),
        Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => {
            i16::from(precision) - i16::from(scale) > if scale == 0 { 18 } else { 15 }
        }
        ref other => *other == UInt64,
    }
}

/// Whether some whole part is too long for an integer or, in a type with a fraction, for a float.
pub(crate) fn loses_digits(array: &dyn Array) -> bool {
    let array = array.as_any_dictionary_opt().map_or(array, |coded| coded.values());
    let beyond = |scale: i8| {
        let unit = i256::from_i128(10).checked_pow(scale.max(0) as u32);
        let most = match scale {
            0 => Some(i256::from(i64::MAX)),
            _ => unit.and_then(|unit| unit.checked_mul(i256::from(1_i64 << 53))),
        };
        move |value: i256| most.is_some_and(|most| value.wrapping_abs() > most)
    };
    match *array.data_type() {
        DataType::UInt64 => {
            array.as_primitive::<UInt64Type>().iter().flatten().any(|value| value > i64::MAX as u64)
        }
        DataType::Decimal64(_, scale) => array
            .as_primitive::<Decimal64Type>()
            .iter()
            .flatten()
            .map(i256::from)
            .any(beyond(scale)),
        DataType::Decimal128(_, scale) => {
            let values = array.as_primitive::<Decimal128Type>().iter().flatten();
            values.map(i256::from_i128).any(beyond(scale))
        }
        DataType::Decimal256(_, scale) => {
            array.as_primitive::<Decimal256Type>().iter().flatten().any(beyond(scale))
        }
        _ => false,
    }
}

/// Gives the float nearest to a decimal, so that the stored 0.3 equals the one that a user types.
pub(super) fn scaled<T: Copy + Display>(
    scale: i8,
    narrow: impl Fn(T) -> Option<i64>,
) -> impl Fn(T) -> f64 {
    // A quotient is correctly rounded only if both its terms are exact.
    let unit = (0..=22).contains(&scale).then(|| 10_u128.pow(scale as u32) as f64);
    move |value| match (narrow(value), unit) {
        (Some(whole), Some(unit)) if scale == 0 || !is_beyond_floats(whole) => whole as f64 / unit,
        _ => fast_float2::parse(format!("{value}e{}", -i16::from(scale))).unwrap_or(f64::NAN),
    }
}

/// A decimal in full, without zeros at the end of its fraction.
pub(super) fn digits(array: &dyn Array, row: usize) -> String {
    let text = match array.data_type() {
        DataType::Decimal32(..) => array.as_primitive::<Decimal32Type>().value_as_string(row),
        DataType::Decimal64(..) => array.as_primitive::<Decimal64Type>().value_as_string(row),
        DataType::Decimal128(..) => array.as_primitive::<Decimal128Type>().value_as_string(row),
        _ => array.as_primitive::<Decimal256Type>().value_as_string(row),
    };
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}
