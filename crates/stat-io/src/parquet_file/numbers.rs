//! Plain numbers in the two usual encodings, decoded straight to 64 bits with their gaps.

use std::sync::Arc;

use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::{BooleanBuffer, Buffer};
use arrow_schema::DataType;
use parquet::basic::{Encoding, Type};
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescriptor;

use super::NUMBER_BATCH;
use super::runs::Runs;

/// Why a page was not decoded.
pub(super) enum Stop<E> {
    /// It has another encoding, or is damaged. The parquet crate reads it, or says what is wrong.
    Unusual,
    /// What the receiver of the batches said.
    Refused(E),
}

/// Decodes the pages of one column in turn, and hands over their batches.
pub(super) type Decoder<'a, E> = Box<dyn FnMut(&Page) -> Result<(), Stop<E>> + 'a>;

/// The decoder of a column that is to be read as `stored`, if that needs no conversion.
pub(super) fn decoder<'a, E: 'a>(
    column: &ColumnDescriptor,
    stored: &DataType,
    receive: impl FnMut(ArrayRef) -> Result<(), E> + 'a,
) -> Option<Decoder<'a, E>> {
    use DataType::*;
    if column.max_rep_level() > 0 || column.max_def_level() > 1 {
        return None;
    }
    let has_gaps = column.max_def_level() == 1;
    Some(match (column.physical_type(), stored) {
        (Type::DOUBLE, Float64) => {
            of_type::<Float64Type, _, _>(has_gaps, Some(f64::NAN), f64::from_le_bytes, receive)
        }
        (Type::FLOAT, Float32) => {
            let widen = |bytes| f32::from_le_bytes(bytes).into();
            of_type::<Float64Type, _, _>(has_gaps, Some(f64::NAN), widen, receive)
        }
        (Type::INT64, Int64) => {
            of_type::<Int64Type, _, _>(has_gaps, None, i64::from_le_bytes, receive)
        }
        (Type::INT32, Int32) => of_type::<Int64Type, _, _>(
            has_gaps,
            None,
            |bytes| i32::from_le_bytes(bytes).into(),
            receive,
        ),
        _ => return None,
    })
}

/// Where there is a value for `missing`, the batches have that in place of a mask.
fn of_type<'a, T: ArrowPrimitiveType, const N: usize, E: 'a>(
    has_gaps: bool,
    missing: Option<T::Native>,
    parse: impl Fn([u8; N]) -> T::Native + Copy + 'a,
    mut receive: impl FnMut(ArrayRef) -> Result<(), E> + 'a,
) -> Decoder<'a, E> {
    let (mut dictionary, mut looked_up) = (Vec::new(), Vec::new());
    Box::new(move |page| {
        if let Page::DictionaryPage { buf, num_values, .. } = page {
            let entries = buf.as_chunks().0.get(..*num_values as usize).ok_or(Stop::Unusual)?;
            dictionary = entries.iter().map(|&bytes| parse(bytes)).collect();
            return Ok(());
        }
        let (mut marks, mut values) = parts(page, has_gaps).ok_or(Stop::Unusual)?;
        let mut batch = |rows: usize| {
            let words = if has_gaps { Some(marks.bits(rows)?) } else { None };
            let ones = |words: &Vec<u64>| words.iter().map(|word| word.count_ones() as usize).sum();
            let count = words.as_ref().map_or(rows, ones);
            let words = words.filter(|_| count < rows);
            let gaps = words.as_deref().map(|words| (words, rows, missing.unwrap_or_default()));
            let numbers = match &mut values {
                Values::Plain(rest) => {
                    spread(rest.split_off(..N * count)?.as_chunks().0, parse, gaps)
                }
                Values::Indices(indices) => {
                    looked_up.resize(count, T::Native::default());
                    indices.look_up(&dictionary, &mut looked_up)?;
                    spread(&looked_up, |value| value, gaps)
                }
            };
            let nulls = words.filter(|_| missing.is_none()).map(|words| {
                let words: Vec<u64> = words.into_iter().map(u64::to_le).collect();
                BooleanBuffer::new(Buffer::from_vec(words), 0, rows).into()
            });
            Some(Arc::new(PrimitiveArray::<T>::new(numbers.into(), nulls)))
        };
        let rows = page.num_values() as usize;
        for start in (0..rows).step_by(NUMBER_BATCH) {
            let batch = batch(NUMBER_BATCH.min(rows - start)).ok_or(Stop::Unusual)?;
            receive(batch).map_err(Stop::Refused)?;
        }
        Ok(())
    })
}

enum Values<'a> {
    Plain(&'a [u8]),
    Indices(Runs<'a>),
}

/// The marks of the rows that have a value, and those values.
fn parts(page: &Page, has_gaps: bool) -> Option<(Runs<'_>, Values<'_>)> {
    let (marks, values) = match page {
        Page::DataPage { buf, .. } if !has_gaps => (&[][..], &buf[..]),
        Page::DataPage { buf, def_level_encoding: Encoding::RLE, .. } => {
            let (len, rest) = buf.split_first_chunk()?;
            rest.split_at_checked(u32::from_le_bytes(*len) as usize)?
        }
        Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len: 0, .. } => {
            buf.split_at_checked(*def_levels_byte_len as usize)?
        }
        _ => return None,
    };
    let values = match page.encoding() {
        Encoding::PLAIN => Values::Plain(values),
        Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
            let (&width, indices) = values.split_first()?;
            Values::Indices(Runs::new(indices, width)?)
        }
        _ => return None,
    };
    Some((Runs::new(marks, 1)?, values))
}

/// The values in their rows. `gaps` has a bit for each row with a value, the number of rows, and
/// what the others hold.
fn spread<S: Copy, T: Copy>(
    mut values: &[S],
    convert: impl Fn(S) -> T,
    gaps: Option<(&[u64], usize, T)>,
) -> Vec<T> {
    let Some((words, rows, missing)) = gaps else {
        return values.iter().map(|&value| convert(value)).collect();
    };
    let mut out = vec![missing; rows.next_multiple_of(64)];
    for (out, &word) in out.as_chunks_mut::<64>().0.iter_mut().zip(words) {
        let mut word = word;
        for &value in values.split_off(..word.count_ones() as usize).unwrap_or_default() {
            out[word.trailing_zeros() as usize % 64] = convert(value);
            word &= word - 1;
        }
    }
    out.truncate(rows);
    out
}
