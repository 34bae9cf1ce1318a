//! The four types of column, and how arrays of any Arrow type are joined into one of them.

mod convert;
mod decimals;

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, NullBufferBuilder};
use arrow_schema::{DataType, IntervalUnit};

pub(crate) use self::convert::{push_float, spell_bytes, write_codes, write_floats};
pub(crate) use self::decimals::{loses_digits, may_lose_digits};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::pipeline::map_jobs;

/// The most rows in a table: codes and row numbers are 32 bits wide.
pub(crate) const MAX_ROWS: usize = i32::MAX as usize;

/// A column's type. Each can hold the values of those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Boolean,
    Integer,
    Float,
    Text,
}

impl Kind {
    /// What values of an Arrow type become, if they can be read at all.
    pub fn of(data_type: &DataType) -> Option<Self> {
        use DataType::*;
        Some(match data_type {
            Boolean => Self::Boolean,
            Dictionary(_, values) => return Self::of(values),
            Decimal32(_, 0) | Decimal64(_, 0) | Decimal128(_, 0) | Decimal256(_, 0) => {
                Self::Integer
            }
            Null => Self::Integer,
            integer if integer.is_integer() => Self::Integer,
            number if number.is_numeric() => Self::Float,
            Duration(_) | Interval(IntervalUnit::MonthDayNano) => Self::Float,
            Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => Self::Text,
            FixedSizeBinary(_) | Date32 | Date64 | Timestamp(..) | Time32(_) | Time64(_) => {
                Self::Text
            }
            _ => return None,
        })
    }
}

pub(crate) fn text_type() -> DataType {
    DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8))
}

/// The distinct values of a text column that has been read; none for any other.
pub(crate) fn texts_of(column: &dyn Array) -> impl Iterator<Item = &str> {
    let coded = column.as_dictionary_opt::<Int32Type>();
    coded.into_iter().flat_map(|coded| coded.values().as_string::<i32>()).flatten()
}

pub(crate) fn check_rows(rows: usize, file: &str) -> Result<usize> {
    if rows > MAX_ROWS {
        return Err(Error::TooLarge { place: file.into(), limit: MAX_ROWS, what: "rows" });
    }
    Ok(rows)
}

/// Where the values are not NaN, or `None` if that is everywhere.
pub(crate) fn not_nan(values: &[f64]) -> Option<NullBuffer> {
    let present = BooleanBuffer::new(Buffer::from_vec(present_words(values)), 0, values.len());
    Some(NullBuffer::new(present)).filter(|nulls| nulls.null_count() > 0)
}

stat_math::vectorised! {
    fn present_words(values: &[f64]) -> Vec<u64> {
        #[inline(always)]
        fn word(values: &[f64]) -> u64 {
            let mut word = 0;
            for (at, value) in values.iter().enumerate() {
                word |= u64::from(!value.is_nan()) << at;
            }
            word.to_le()
        }
        let (whole, rest) = values.as_chunks::<64>();
        let mut words = vec![word(rest); whole.len() + 1];
        for (out, values) in words.iter_mut().zip(whole) {
            *out = word(values);
        }
        words
    }
}

/// The column of numbers read from text, with NaN for missing ones, if there are `gaps`.
pub(crate) fn number_array(values: Vec<f64>, whole: bool, gaps: bool) -> ArrayRef {
    let nulls = if gaps { not_nan(&values) } else { None };
    if whole {
        let values: Vec<i64> = values.into_iter().map(|value| value as i64).collect();
        Arc::new(Int64Array::new(values.into(), nulls))
    } else {
        Arc::new(Float64Array::new(values.into(), nulls))
    }
}

/// Receives the arrays that make up one segment of one column, in order.
pub(crate) type Receiver<'a> = dyn FnMut(&dyn Array) -> Result<()> + 'a;

/// Builds columns of the given `kinds` from segments of known lengths, on every core.
/// `fetch(column, segment, receiver)` supplies the arrays, which go straight to their final place.
pub(crate) fn assemble(
    file: &str,
    kinds: &[Kind],
    segments: &[usize],
    fetch: impl Fn(usize, usize, &mut Receiver) -> Result<()> + Sync,
) -> Result<Vec<ArrayRef>> {
    let rows = check_rows(segments.iter().sum(), file)?;
    let mut columns: Vec<Values> = kinds.iter().map(|&kind| Values::zeroed(kind, rows)).collect();
    let mut jobs = Vec::with_capacity(kinds.len() * segments.len());
    for (column, values) in columns.iter_mut().enumerate() {
        let mut rest = values.slots();
        for (segment, &len) in segments.iter().enumerate() {
            jobs.extend(rest.take(len).map(|slots| (column, segment, slots)));
        }
    }
    let cells = rows * kinds.len();
    let filled = map_jobs(jobs, cells, |(column, segment, mut slots)| {
        let miscounted = || Error::damaged(file, "a column does not have the stated rows");
        let (mut filled, mut rows) = (Filled::new(segments[segment]), 0);
        fetch(column, segment, &mut |array| {
            rows += array.len();
            filled.add(array, slots.take(array.len()).ok_or_else(miscounted)?);
            Ok(())
        })?;
        if rows == segments[segment] { Ok(filled) } else { Err(miscounted()) }
    });
    let mut filled = filled.into_iter();
    let mut parts = || filled.by_ref().take(segments.len()).collect::<Result<Vec<_>>>();
    let jobs = columns.into_iter().map(|values| Ok((values, parts()?))).collect::<Result<_>>()?;
    let finish = |(values, parts): (Values, _)| values.finish(parts, segments, file);
    map_jobs(jobs, cells, finish).into_iter().collect()
}

enum Values {
    Boolean(Vec<i64>),
    Integer(Vec<i64>),
    Float(Vec<f64>),
    Text(Vec<i32>),
}

impl Values {
    fn zeroed(kind: Kind, rows: usize) -> Self {
        match kind {
            Kind::Boolean => Self::Boolean(vec![0; rows]),
            Kind::Integer => Self::Integer(vec![0; rows]),
            Kind::Float => Self::Float(vec![0.0; rows]),
            Kind::Text => Self::Text(vec![0; rows]),
        }
    }

    fn slots(&mut self) -> Slots<'_> {
        match self {
            Self::Boolean(values) | Self::Integer(values) => Slots::Integer(values),
            Self::Float(values) => Slots::Float(values),
            Self::Text(codes) => Slots::Text(codes),
        }
    }

    fn finish(self, mut parts: Vec<Filled>, segments: &[usize], file: &str) -> Result<ArrayRef> {
        let mut nulls = NullBufferBuilder::new(segments.iter().sum());
        for (part, &len) in parts.iter_mut().zip(segments) {
            append_nulls(&mut nulls, part.nulls.finish(), len);
        }
        let nulls = nulls.finish();
        Ok(match self {
            Self::Boolean(values) => {
                let values = BooleanBuffer::collect_bool(values.len(), |row| values[row] != 0);
                Arc::new(BooleanArray::new(values, nulls))
            }
            Self::Integer(values) => Arc::new(Int64Array::new(values.into(), nulls)),
            Self::Float(values) => Arc::new(Float64Array::new(values.into(), nulls)),
            Self::Text(mut codes) => {
                let mut dictionaries = parts.into_iter().map(|part| part.dictionary);
                let mut whole = dictionaries.next().unwrap_or_default();
                let mut start = segments.first().copied().unwrap_or(0);
                for (dictionary, len) in dictionaries.zip(segments.iter().skip(1)) {
                    whole.absorb(&dictionary, &mut codes[start..start + len]);
                    start += len;
                }
                whole.into_array(codes, file)?
            }
        })
    }
}

/// A stretch of a column that is still to be written.
enum Slots<'a> {
    Integer(&'a mut [i64]),
    Float(&'a mut [f64]),
    Text(&'a mut [i32]),
}

impl Slots<'_> {
    fn take(&mut self, len: usize) -> Option<Self> {
        Some(match self {
            Self::Integer(rest) => Self::Integer(rest.split_off_mut(..len)?),
            Self::Float(rest) => Self::Float(rest.split_off_mut(..len)?),
            Self::Text(rest) => Self::Text(rest.split_off_mut(..len)?),
        })
    }
}

/// What a segment has besides its values. Missing text is told by its code.
struct Filled {
    nulls: NullBufferBuilder,
    dictionary: Dictionary,
}

impl Filled {
    fn new(rows: usize) -> Self {
        Self { nulls: NullBufferBuilder::new(rows), dictionary: Dictionary::default() }
    }

    fn add(&mut self, array: &dyn Array, slots: Slots) {
        let nulls = match slots {
            Slots::Integer(slots) => {
                convert::write_integers(array, slots);
                array.logical_nulls()
            }
            Slots::Float(slots) => {
                write_floats(array, slots);
                not_nan(slots)
            }
            Slots::Text(slots) => {
                write_codes(array, &mut self.dictionary, slots);
                None
            }
        };
        append_nulls(&mut self.nulls, nulls, array.len());
    }
}

fn append_nulls(builder: &mut NullBufferBuilder, nulls: Option<NullBuffer>, len: usize) {
    match nulls {
        Some(nulls) => builder.append_buffer(&nulls),
        None => builder.append_n_non_nulls(len),
    }
}
