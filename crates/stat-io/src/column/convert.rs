//! Values of any flat Arrow type as integers, floats or coded text.
//!
//! Each function takes the types whose [`Kind`](super::Kind) is its own or an earlier one.

use std::io::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{
    Array, ArrowPrimitiveType, PrimitiveArray, StringViewArray, downcast_integer_array,
};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, TimeUnit};

use super::decimals::{digits, scaled};
use crate::dictionary::{Dictionary, NO_CODE, Recent};

pub(super) fn write_integers(array: &dyn Array, out: &mut [i64]) {
    downcast_integer_array! {
        array => map(array, out, |value| value.to_i64().unwrap_or(i64::MAX)),
        DataType::Boolean => {
            out.iter_mut().zip(array.as_boolean().values()).for_each(|(out, bit)| *out = bit.into());
        }
        DataType::Decimal32(..) => map(array.as_primitive::<Decimal32Type>(), out, i64::from),
        DataType::Decimal64(..) => map(array.as_primitive::<Decimal64Type>(), out, |value| value),
        DataType::Decimal128(..) => {
            map(array.as_primitive::<Decimal128Type>(), out, |value| value as i64);
        }
        DataType::Decimal256(..) => {
            map(array.as_primitive::<Decimal256Type>(), out, |value| value.as_i128() as i64);
        }
        DataType::Dictionary(..) => look_up(array, out, write_integers),
        _ => {}
    }
}

/// Missing values become NaN, and durations seconds.
pub(crate) fn write_floats(array: &dyn Array, out: &mut [f64]) {
    match *array.data_type() {
        DataType::Float64 => out.copy_from_slice(array.as_primitive::<Float64Type>().values()),
        DataType::Float32 => map(array.as_primitive::<Float32Type>(), out, f64::from),
        DataType::Float16 => map(array.as_primitive::<Float16Type>(), out, f64::from),
        DataType::Dictionary(..) => look_up(array, out, write_floats),
        DataType::UInt64 => map(array.as_primitive::<UInt64Type>(), out, |value| value as f64),
        DataType::Decimal32(_, scale) => {
            map(
                array.as_primitive::<Decimal32Type>(),
                out,
                scaled(scale, |value| Some(i64::from(value))),
            );
        }
        DataType::Decimal64(_, scale) => {
            map(array.as_primitive::<Decimal64Type>(), out, scaled(scale, Some));
        }
        DataType::Decimal128(_, scale) => {
            let narrow = |value: i128| value.try_into().ok();
            map(array.as_primitive::<Decimal128Type>(), out, scaled(scale, narrow));
        }
        DataType::Decimal256(_, scale) => {
            map(
                array.as_primitive::<Decimal256Type>(),
                out,
                scaled(scale, ArrowNativeType::to_i64),
            );
        }
        DataType::Interval(_) => {
            map(array.as_primitive::<IntervalMonthDayNanoType>(), out, |span| {
                f64::from(span.days) * 86_400.0 + span.nanoseconds as f64 / 1e9
            })
        }
        DataType::Duration(unit) => match unit {
            TimeUnit::Second => seconds::<DurationSecondType>(array, out, 1.0),
            TimeUnit::Millisecond => seconds::<DurationMillisecondType>(array, out, 1e3),
            TimeUnit::Microsecond => seconds::<DurationMicrosecondType>(array, out, 1e6),
            TimeUnit::Nanosecond => seconds::<DurationNanosecondType>(array, out, 1e9),
        },
        _ => {
            let mut integers = vec![0; out.len()];
            write_integers(array, &mut integers);
            out.iter_mut().zip(integers).for_each(|(out, value)| *out = value as f64);
        }
    }
    if let Some(nulls) = array.logical_nulls() {
        (!nulls.inner()).set_indices().for_each(|row| out[row] = f64::NAN);
    }
}

/// Only texts that some row uses enter the dictionary. Dates and times are written as in ISO 8601.
pub(crate) fn write_codes(array: &dyn Array, dictionary: &mut Dictionary, out: &mut [i32]) {
    match array.data_type() {
        DataType::Utf8 => return code_strings(array.as_string::<i32>(), dictionary, out),
        DataType::LargeUtf8 => return code_strings(array.as_string::<i64>(), dictionary, out),
        DataType::Utf8View => return code_views(array.as_string_view(), dictionary, out),
        _ => {}
    }
    let mut buffer = Vec::new();
    let mut code_of = |spell: &Speller, row| {
        buffer.clear();
        if spell(row, &mut buffer) { dictionary.code(&buffer) } else { NO_CODE }
    };
    let Some(coded) = array.as_any_dictionary_opt() else {
        let spell = speller(array);
        out.iter_mut().enumerate().for_each(|(row, out)| *out = code_of(&spell, row));
        return;
    };
    let spell = speller(coded.values());
    // Two above each code, so that the unseen ones are zeros, which cost nothing to allocate.
    let mut codes = vec![0; coded.values().len()];
    let keys = coded.keys();
    downcast_integer_array! {
        keys => for (out, key) in out.iter_mut().zip(keys) {
            *out = key.map_or(NO_CODE, |key| {
                let code = &mut codes[key.as_usize()];
                if *code == 0 {
                    *code = code_of(&spell, key.as_usize()) + 2;
                }
                *code - 2
            });
        },
        _ => {}
    }
}

/// Equal views are equal texts, so a text that has come lately needs no look at its bytes.
fn code_views(texts: &StringViewArray, dictionary: &mut Dictionary, out: &mut [i32]) {
    let mut recent = Recent::default();
    for (row, (out, &view)) in out.iter_mut().zip(texts.views()).enumerate() {
        let look_up = || dictionary.code(texts.value(row).as_bytes());
        *out = if texts.is_null(row) { NO_CODE } else { recent.code(view, look_up) };
    }
}

fn code_strings<'a>(
    texts: impl IntoIterator<Item = Option<&'a str>>,
    dictionary: &mut Dictionary,
    out: &mut [i32],
) {
    for (out, text) in out.iter_mut().zip(texts) {
        *out = text.map_or(NO_CODE, |text| dictionary.code(text.as_bytes()));
    }
}

/// Appends the shortest text that reads back as `value`; whole numbers get no fraction.
#[inline]
pub(crate) fn push_float(value: f64, out: &mut Vec<u8>) {
    let whole = value as i64;
    if whole as f64 == value && value.abs() < 1e16 {
        out.extend_from_slice(itoa::Buffer::new().format(whole).as_bytes());
    } else if value.is_infinite() {
        out.extend_from_slice(if value < 0.0 { b"-Inf" } else { b"Inf" });
    } else {
        out.extend_from_slice(ryu::Buffer::new().format(value).as_bytes());
    }
}

fn map<T: ArrowPrimitiveType, U>(
    array: &PrimitiveArray<T>,
    out: &mut [U],
    mut convert: impl FnMut(T::Native) -> U,
) {
    out.iter_mut().zip(array.values()).for_each(|(out, &value)| *out = convert(value));
}

fn seconds<T: ArrowPrimitiveType<Native = i64>>(array: &dyn Array, out: &mut [f64], ticks: f64) {
    map(array.as_primitive::<T>(), out, |value| value as f64 / ticks);
}

/// Converts the values of a dictionary array once, and copies them to the rows.
fn look_up<T: Copy + Default>(
    array: &dyn Array,
    out: &mut [T],
    convert: impl FnOnce(&dyn Array, &mut [T]),
) {
    let coded = array.as_any_dictionary();
    let mut values = vec![T::default(); coded.values().len()];
    if !values.is_empty() {
        convert(coded.values(), &mut values);
        out.iter_mut().zip(coded.normalized_keys()).for_each(|(out, key)| *out = values[key]);
    }
}

/// Appends a row's text, and says whether it has one.
type Speller<'a> = Box<dyn Fn(usize, &mut Vec<u8>) -> bool + 'a>;

fn speller<'a>(array: &'a dyn Array) -> Speller<'a> {
    macro_rules! spell {
        ($typed:expr, |$array:ident, $row:ident, $out:ident| $body:expr) => {{
            let $array = $typed;
            Box::new(move |$row, $out| array.is_valid($row) && $body)
        }};
    }
    macro_rules! bytes {
        ($typed:expr) => {
            spell!($typed, |typed, row, out| out.write_all(typed.value(row).as_ref()).is_ok())
        };
    }
    macro_rules! temporal {
        ($type:ty, $value:ident, $suffix:expr) => {
            spell!(array.as_primitive::<$type>(), |typed, row, out| {
                // DuckDB and PostgreSQL store their infinite dates as the ends of the range.
                let stored = i64::from(typed.value(row));
                match typed.$value(row).filter(|_| stored.unsigned_abs() < i64::MAX as u64) {
                    Some(value) => write!(out, "{value:?}{}", $suffix),
                    None => write!(out, "{}infinity", if stored < 0 { "-" } else { "" }),
                }
                .is_ok()
            })
        };
    }
    use TimeUnit::*;
    match array.data_type() {
        DataType::Utf8 => bytes!(array.as_string::<i32>()),
        DataType::LargeUtf8 => bytes!(array.as_string::<i64>()),
        DataType::Utf8View => bytes!(array.as_string_view()),
        DataType::Binary => {
            spell!(array.as_binary::<i32>(), |typed, row, out| spell_bytes(typed.value(row), out))
        }
        DataType::LargeBinary => {
            spell!(array.as_binary::<i64>(), |typed, row, out| spell_bytes(typed.value(row), out))
        }
        DataType::BinaryView => {
            spell!(array.as_binary_view(), |typed, row, out| spell_bytes(typed.value(row), out))
        }
        DataType::FixedSizeBinary(_) => {
            spell!(array.as_fixed_size_binary(), |typed, row, out| spell_bytes(
                typed.value(row),
                out
            ))
        }
        DataType::Date32 => temporal!(Date32Type, value_as_date, ""),
        DataType::Date64 => temporal!(Date64Type, value_as_date, ""),
        DataType::Time32(Second) => temporal!(Time32SecondType, value_as_time, ""),
        DataType::Time32(_) => temporal!(Time32MillisecondType, value_as_time, ""),
        DataType::Time64(Microsecond) => temporal!(Time64MicrosecondType, value_as_time, ""),
        DataType::Time64(_) => temporal!(Time64NanosecondType, value_as_time, ""),
        DataType::Timestamp(unit, zone) => {
            let zone = if zone.is_some() { "Z" } else { "" };
            match unit {
                Second => temporal!(TimestampSecondType, value_as_datetime, zone),
                Millisecond => temporal!(TimestampMillisecondType, value_as_datetime, zone),
                Microsecond => temporal!(TimestampMicrosecondType, value_as_datetime, zone),
                Nanosecond => temporal!(TimestampNanosecondType, value_as_datetime, zone),
            }
        }
        DataType::Boolean => {
            spell!(array.as_boolean(), |typed, row, out| write!(out, "{}", typed.value(row))
                .is_ok())
        }
        DataType::Int64 => spell!(array.as_primitive::<Int64Type>(), |typed, row, out| {
            write!(out, "{}", typed.value(row)).is_ok()
        }),
        DataType::UInt64 => spell!(array.as_primitive::<UInt64Type>(), |typed, row, out| {
            write!(out, "{}", typed.value(row)).is_ok()
        }),
        decimal if decimal.is_decimal() => {
            spell!(array, |typed, row, out| out.write_all(digits(typed, row).as_bytes()).is_ok())
        }
        _ => {
            let mut values = vec![0.0; array.len()];
            write_floats(array, &mut values);
            Box::new(move |row, out| {
                push_float(values[row], out);
                !values[row].is_nan()
            })
        }
    }
}

/// Old writers store text as plain bytes. Bytes that are not text are shown in hexadecimal.
pub(crate) fn spell_bytes(bytes: &[u8], out: &mut Vec<u8>) -> bool {
    match str::from_utf8(bytes) {
        Ok(_) => out.write_all(bytes).is_ok(),
        Err(_) => bytes.iter().all(|byte| write!(out, "{byte:02x}").is_ok()),
    }
}
