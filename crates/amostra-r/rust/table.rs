//! R's data frames and vectors as the library's tables and columns.

use std::sync::Arc;

use amostra::io::{Source, UNSETTLED};
use amostra::{Column, Data, Error, Result};
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array,
    RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray, new_null_array,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, Field, Metadata, Schema};
use serde_json::json;
use stat_types::metadata::{CATEGORIES, DESCRIPTION, LABELS};

use crate::job::call_r;
use crate::value::{NA, Value};

/// A data frame, whose `hook` gives a column by its position once it is needed.
///
/// A design may have lost rows to `subset`. Its table then ends in so many rows of `padding`,
/// which stand for the lost units and have no values.
pub fn of_frame(frame: &Value) -> Result<Data> {
    let (hook, padding) = (frame.get("hook").count()?, frame.get("padding").count()?);
    let rows = frame.get("rows").count()? + padding;
    let columns = frame.get("columns").items();
    let headings = columns.iter().map(|(name, heading)| (name.clone(), metadata(heading)));
    let fetch = move |position: usize| {
        let stopped = || ArrowError::ExternalError("the job was stopped".into());
        let column = call_r(hook, vec![(position as f64 + 1.0).into()]).ok_or_else(stopped)?;
        let batch = RecordBatch::try_from_iter([("", array(&column, rows, padding)?)])?;
        let schema = batch.schema();
        Ok(Box::new(RecordBatchIterator::new([Ok(batch)], schema)) as Box<dyn RecordBatchReader>)
    };
    Ok(Data::from_source(Source::from_columns(headings.collect(), rows, fetch)))
}

/// A vector that R's code has made, for a table of so many `rows`.
pub fn column(made: &Value, rows: usize, padding: usize) -> Result<Column> {
    let (name, heading) = (made.get("name").text()?, made.get("heading"));
    let fault = |error: ArrowError| Error::data(format!("`{name}`: {error}"));
    let array = array(made.get("column"), rows, padding).map_err(fault)?;
    if array.len() != rows {
        let (values, rows) = (array.len(), rows - padding);
        return Err(Error::usage(format!("`{name}` has {values} values for {rows} rows")));
    }
    let field = Field::new("column", array.data_type().clone(), true);
    let schema = Schema::new(vec![field.with_metadata(metadata(heading))]);
    let batch = RecordBatch::try_new(schema.into(), vec![array]).map_err(fault)?;
    Ok(Data::from_batch(batch).read_all(&["column"])?.column("column")?.clone())
}

fn metadata(heading: &Value) -> Metadata {
    let mut metadata = Metadata::default();
    if !heading.get("levels").is_null() {
        metadata.insert(CATEGORIES, json!(heading.get("levels").texts()).to_string());
    }
    if let Ok(description) = heading.get("description").text() {
        metadata.insert(DESCRIPTION, description);
    }
    let (codes, labels) = (heading.get("codes"), heading.get("labels").texts());
    if !labels.is_empty() {
        let by_code = codes.texts().into_iter().zip(labels.into_iter().map(Into::into));
        metadata.insert(LABELS, json!(serde_json::Map::from_iter(by_code)).to_string());
        if !matches!(codes, Value::Texts(..)) {
            metadata.insert(UNSETTLED, "");
        }
    }
    metadata
}

/// What `as_column` in `R/columns.R` makes. One value stands for all rows.
fn array(column: &Value, rows: usize, padding: usize) -> Result<ArrayRef, ArrowError> {
    let mut array: ArrayRef = match (column.get("values"), column.get("levels")) {
        (Value::Integers(codes), Value::Texts(of_levels, words)) => {
            // A factor may have NA among its levels, and a damaged one codes past them.
            let level = |code: i32| of_levels.get(usize::try_from(code).ok()?.checked_sub(1)?);
            let codes: Vec<i32> = codes.iter().map(|&code| *level(code).unwrap_or(&NA)).collect();
            dictionary(&codes, words)?
        }
        (Value::Texts(codes, words), _) => dictionary(codes, words)?,
        (Value::Logicals(truths), _) => {
            let values = BooleanBuffer::collect_bool(truths.len(), |row| truths[row] > 0);
            Arc::new(BooleanArray::new(values, present(truths, NA)))
        }
        (Value::Integers(wholes), _) => {
            let wide = wholes.iter().map(|&x| if x == NA { 0 } else { i64::from(x) }).collect();
            Arc::new(Int64Array::new(wide, present(wholes, NA)))
        }
        (Value::Numbers(bits), _) if column.get("is_integer64").is_true() => {
            let wholes = ScalarBuffer::<i64>::from(bits.inner().clone());
            Arc::new(Int64Array::new(wholes.clone(), present(&wholes, i64::MIN)))
        }
        (Value::Numbers(numbers), _) => Arc::new(Float64Array::new(numbers.clone(), None)),
        _ => return Err(ArrowError::ExternalError("it cannot be analysed".into())),
    };
    if array.len() == 1 {
        let first = Int32Array::from(vec![0; rows - padding]);
        array = arrow_select::take::take(&array, &first, None)?;
    }
    if padding > 0 && array.len() + padding == rows {
        let absent = new_null_array(array.data_type(), padding);
        array = arrow_select::concat::concat(&[&array, &absent])?;
    }
    Ok(array)
}

fn dictionary(codes: &[i32], words: &[String]) -> Result<ArrayRef, ArrowError> {
    let keys = Int32Array::new(codes.iter().map(|&code| code.max(0)).collect(), present(codes, NA));
    Ok(Arc::new(DictionaryArray::try_new(keys, Arc::new(StringArray::from_iter_values(words)))?))
}

fn present<T: PartialEq>(values: &[T], missing: T) -> Option<NullBuffer> {
    let present = BooleanBuffer::collect_bool(values.len(), |row| values[row] != missing);
    Some(NullBuffer::new(present)).filter(|nulls| nulls.null_count() > 0)
}
