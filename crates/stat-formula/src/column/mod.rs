//! A named Arrow array, read as numbers or as categories.

pub(crate) mod dates;
mod factor;
mod labels;
mod matching;
mod numbers;
mod order;
mod partition;
pub(crate) mod passes;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use arrow_array::builder::StringDictionaryBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array,
    RecordBatch, StringArray,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::{DataType, Field, Metadata, Schema};
use stat_types::Groups;
use stat_types::metadata::{CATEGORIES, SINGLE, STRAY_ROW};

pub use factor::Factor;
pub use labels::Labels;
pub use matching::{NO_ROW, match_rows};
pub(crate) use numbers::{MAX_EXACT, NumberKey, number_key, parse_number, parse_whole};
pub(crate) use order::rank_words;
pub(crate) use partition::{partition, shared_partition};

use crate::Error;

/// Shared numbers, with NaN for the missing ones. They dereference to `&[f64]`.
pub type Numbers = ScalarBuffer<f64>;

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Kind {
    /// True or false.
    Boolean,
    /// Whole numbers.
    Whole,
    /// Any numbers.
    Number,
    /// Words or codes.
    Text,
}

#[derive(Debug, Clone)]
enum Values {
    Boolean(BooleanArray),
    Whole(Int64Array),
    Number(Float64Array),
    Text(Int32Array, StringArray),
}

/// A named column. Clones share their values.
#[derive(Debug, Clone)]
pub struct Column {
    name: String,
    values: Arc<Values>,
    metadata: Metadata,
    found: Arc<Found>,
}

/// What is kept once found, since many questions of one table have the same keys.
#[derive(Debug, Default)]
struct Found {
    groups: OnceLock<Groups>,
    partitions: partition::Partitions,
}

impl Column {
    /// Wraps an array of Boolean, Int64, Float64, Utf8 or Dictionary(Int32, Utf8).
    ///
    /// # Errors
    /// [`Error::Type`] for any other.
    pub fn new(field: &Field, array: &dyn Array) -> Result<Self, Error> {
        let values = match array.data_type() {
            DataType::Boolean => Values::Boolean(array.as_boolean().clone()),
            DataType::Int64 => Values::Whole(array.as_primitive().clone()),
            DataType::Float64 => Values::Number(array.as_primitive().clone()),
            DataType::Utf8 => Values::clone(&Self::of_texts("", array.as_string::<i32>()).values),
            DataType::Dictionary(key, word)
                if **key == DataType::Int32 && **word == DataType::Utf8 =>
            {
                let array = array.as_dictionary::<Int32Type>();
                let keys = Int32Array::new(array.keys().values().clone(), array.logical_nulls());
                Values::Text(keys, array.values().as_string().clone())
            }
            other => {
                return Err(Error::Type {
                    column: field.name().clone(),
                    data_type: other.to_string(),
                });
            }
        };
        Ok(Self {
            name: field.name().clone(),
            values: values.into(),
            metadata: field.metadata().clone(),
            found: Arc::default(),
        })
    }

    /// The columns of a batch.
    ///
    /// # Errors
    /// As [`Column::new`].
    pub fn all_of(batch: &RecordBatch) -> Result<Vec<Self>, Error> {
        let pairs = batch.schema_ref().fields().iter().zip(batch.columns());
        pairs.map(|(field, array)| Self::new(field, array)).collect()
    }

    /// A batch of the columns.
    ///
    /// # Errors
    /// [`Error::Lengths`] if they differ in length.
    pub fn into_batch(columns: impl IntoIterator<Item = Self>) -> Result<RecordBatch, Error> {
        let (fields, arrays): (Vec<_>, Vec<_>) =
            columns.into_iter().map(|column| (column.field(), column.array())).unzip();
        let schema = Arc::new(Schema::new(fields));
        if arrays.is_empty() {
            return Ok(RecordBatch::new_empty(schema));
        }
        RecordBatch::try_new(schema, arrays).map_err(|_| Error::Lengths)
    }

    /// A column of numbers, in which NaN is missing.
    pub fn of_numbers(name: &str, values: impl Into<Numbers>) -> Self {
        let values = values.into();
        let nulls = nulls_at_nan(&values);
        Self::bare(name, Values::Number(Float64Array::new(values, nulls)))
    }

    /// Computed numbers as a column of their kind, or as floats if some are undefined, since only
    /// those can carry the mark.
    pub(crate) fn of_kind(numbers: Numbers, kind: Kind) -> Self {
        if kind > Kind::Whole || passes::any(&numbers, f64::is_infinite) {
            return Self::of_numbers("", numbers);
        }
        let nulls = nulls_at_nan(&numbers);
        let values = if kind == Kind::Boolean {
            Values::Boolean(BooleanArray::new(passes::bits(&numbers, |truth| truth == 1.0), nulls))
        } else {
            let wholes = passes::map(&numbers, |number| number as i64);
            Values::Whole(Int64Array::new(wholes.into(), nulls))
        };
        Self::bare("", values)
    }

    /// A column of whole numbers, given as `i64` or `Option<i64>`.
    pub fn of_wholes(name: &str, values: impl IntoIterator<Item: Into<Option<i64>>>) -> Self {
        Self::bare(name, Values::Whole(values.into_iter().map(Into::into).collect()))
    }

    pub(crate) fn of_all_wholes(values: Vec<i64>) -> Self {
        Self::bare("", Values::Whole(values.into()))
    }

    /// A column of conditions, given as `bool` or `Option<bool>`.
    pub fn of_booleans(name: &str, values: impl IntoIterator<Item: Into<Option<bool>>>) -> Self {
        Self::bare(name, Values::Boolean(values.into_iter().map(Into::into).collect()))
    }

    /// A column of text.
    pub fn of_texts(name: &str, values: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> Self {
        Self::of_many_texts(name, 0, values)
    }

    /// [`of_texts`](Self::of_texts), with room for so many distinct ones.
    pub(crate) fn of_many_texts(
        name: &str,
        distinct: usize,
        values: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) -> Self {
        let mut builder =
            StringDictionaryBuilder::<Int32Type>::with_capacity(distinct, distinct, distinct);
        builder.extend(values);
        let array = builder.finish();
        Self::bare(name, Values::Text(array.keys().clone(), array.values().as_string().clone()))
    }

    fn bare(name: &str, values: Values) -> Self {
        let (metadata, found) = Default::default();
        Self { name: name.to_owned(), values: values.into(), metadata, found }
    }

    /// The same values under another name.
    #[must_use]
    pub fn renamed(self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self }
    }

    /// Adds metadata, under a key of [`stat_types::metadata`].
    #[must_use]
    pub fn with_metadata(mut self, key: &str, value: &str) -> Self {
        self.metadata.insert(key, value);
        self.after_change_of(key)
    }

    /// Removes the metadata under a key, if there is any.
    #[must_use]
    pub fn without_metadata(mut self, key: &str) -> Self {
        if self.metadata.contains_key(key) {
            self.metadata.remove(key);
        }
        self.after_change_of(key)
    }

    /// Groups follow the order of the categories, and no other metadata.
    fn after_change_of(self, key: &str) -> Self {
        if key == CATEGORIES { Self { found: Arc::default(), ..self } } else { self }
    }

    /// The name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The metadata under a key of [`stat_types::metadata`].
    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.metadata.get(key).map(String::as_str)
    }

    /// What it holds.
    pub fn kind(&self) -> Kind {
        match *self.values {
            Values::Boolean(_) => Kind::Boolean,
            Values::Whole(_) => Kind::Whole,
            Values::Number(_) => Kind::Number,
            Values::Text(..) => Kind::Text,
        }
    }

    /// One entry per row: the values, or for text their keys.
    fn entries(&self) -> &dyn Array {
        match &*self.values {
            Values::Boolean(array) => array,
            Values::Whole(array) => array,
            Values::Number(array) => array,
            Values::Text(keys, _) => keys,
        }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.entries().len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Which rows have a value; `None` if all do.
    pub fn present(&self) -> Option<&BooleanBuffer> {
        self.entries().nulls().filter(|nulls| nulls.null_count() > 0).map(NullBuffer::inner)
    }

    /// The Arrow array.
    pub fn array(&self) -> ArrayRef {
        match &*self.values {
            Values::Text(keys, words) => {
                Arc::new(DictionaryArray::new(keys.clone(), Arc::new(words.clone())))
            }
            _ => self.entries().slice(0, self.len()),
        }
    }

    /// The Arrow field, with the metadata.
    pub fn field(&self) -> Field {
        let data_type = match self.kind() {
            Kind::Text => DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into()),
            _ => self.entries().data_type().clone(),
        };
        Field::new(&self.name, data_type, true).with_metadata(self.metadata.clone())
    }

    /// The values, if they are whole numbers and none is missing.
    pub(crate) fn complete_wholes(&self) -> Option<&[i64]> {
        match &*self.values {
            Values::Whole(array) if self.present().is_none() => Some(array.values()),
            _ => None,
        }
    }

    /// For text, the key of each row and the words that the keys index.
    pub(crate) fn dictionary(&self) -> Option<(&Int32Array, &StringArray)> {
        match &*self.values {
            Values::Text(keys, words) => Some((keys, words)),
            _ => None,
        }
    }

    /// For text, the words that the keys index, of which some may be unused; none for other kinds.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.dictionary().into_iter().flat_map(|(_, words)| words);
        words.map(Option::unwrap_or_default)
    }

    /// The shortest text of a number in this column's precision.
    pub(crate) fn spell(&self, number: f64) -> String {
        match self.metadata(SINGLE) {
            Some(_) => (number as f32).to_string(),
            None => number.to_string(),
        }
    }

    /// The value of one row as text, a code and not its label; `None` if it is missing.
    ///
    /// # Panics
    /// If there is no such row.
    pub fn text(&self, row: usize) -> Option<Cow<'_, str>> {
        self.entries().is_valid(row).then(|| match &*self.values {
            Values::Boolean(array) => array.value(row).to_string().into(),
            Values::Whole(array) => array.value(row).to_string().into(),
            Values::Number(array) => self.spell(array.value(row)).into(),
            Values::Text(keys, words) => words.value(keys.value(row) as usize).into(),
        })
    }

    /// Appends the [`text`](Self::text) of one row, if it has one.
    pub(crate) fn push_text(&self, row: usize, out: &mut String) -> Option<()> {
        match &*self.values {
            Values::Whole(array) if array.is_valid(row) => {
                out.push_str(itoa::Buffer::new().format(array.value(row)));
            }
            _ => out.push_str(&self.text(row)?),
        }
        Some(())
    }

    /// So many rows from `start` on, which share their values.
    pub(crate) fn slice(&self, start: usize, rows: usize) -> Self {
        let values = match &*self.values {
            Values::Boolean(array) => Values::Boolean(array.slice(start, rows)),
            Values::Whole(array) => Values::Whole(array.slice(start, rows)),
            Values::Number(array) => Values::Number(array.slice(start, rows)),
            Values::Text(keys, words) => Values::Text(keys.slice(start, rows), words.clone()),
        };
        Self { metadata: self.metadata.clone(), ..Self::bare(&self.name, values) }
    }

    /// The given rows, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn take(&self, rows: &[u32]) -> Self {
        self.gathered(rows, None, |row| row as usize)
    }

    /// [`take`](Self::take), with a missing value for each [`NO_ROW`].
    ///
    /// # Panics
    /// If another row is out of range, or there are rows to take and the column is empty.
    #[must_use]
    pub fn look_up(&self, rows: &[u32]) -> Self {
        if !passes::any(rows, |row| row == NO_ROW) {
            return self.take(rows);
        }
        let found = passes::bits(rows, |row| row != NO_ROW);
        self.gathered(rows, Some(found.into()), |row| if row == NO_ROW { 0 } else { row as usize })
    }

    fn gathered(
        &self,
        rows: &[u32],
        found: Option<NullBuffer>,
        at: impl Fn(u32) -> usize + Sync + Copy,
    ) -> Self {
        let bits = |bits: &BooleanBuffer| passes::bits(rows, |row| bits.value(at(row)));
        let present = self.present().map(|present| NullBuffer::new(bits(present)));
        let nulls = NullBuffer::union(present.as_ref(), found.as_ref());
        let values = match &*self.values {
            Values::Boolean(array) => {
                Values::Boolean(BooleanArray::new(bits(array.values()), nulls))
            }
            Values::Whole(array) => Values::Whole(Int64Array::new(
                passes::gather_wholes(array.values(), rows, at).into(),
                nulls,
            )),
            Values::Number(array) => {
                Values::Number(Float64Array::new(gather(array.values(), rows, at).into(), nulls))
            }
            Values::Text(keys, words) => Values::Text(
                Int32Array::new(gather(keys.values(), rows, at).into(), nulls),
                words.clone(),
            ),
        };
        let mut metadata = self.metadata.clone();
        if let Some(stray) = self.stray_row()
            && let Some(row) = rows.iter().position(|&row| row as usize == stray)
        {
            metadata.insert(STRAY_ROW, row.to_string());
        } else if metadata.contains_key(STRAY_ROW) {
            // The marked row is gone, but the column must still not pass for categories.
            metadata.insert(STRAY_ROW, "");
        }
        Self { metadata, ..Self::bare(&self.name, values) }
    }
}

fn gather<T: Copy + Send + Sync>(
    values: &[T],
    rows: &[u32],
    at: impl Fn(u32) -> usize + Sync,
) -> Vec<T> {
    passes::map(rows, |row| values[at(row)])
}

fn nulls_at_nan(numbers: &[f64]) -> Option<NullBuffer> {
    passes::any(numbers, f64::is_nan)
        .then(|| passes::bits(numbers, |number| !number.is_nan()).into())
}
