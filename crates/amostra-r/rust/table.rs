//! R's data frames and vectors as the library's tables and columns.

use std::sync::Arc;

use amostra::io::Source;
use amostra::{Column, Data, Error, Frame, Result};
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array,
    RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray, new_null_array,
};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, Metadata};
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
    let mut data = Data::from_source(Source::from_columns(headings.collect(), rows, fetch));
    for (name, heading) in columns {
        if let Some(labels) = labels(heading) {
            let input = name.clone();
            let label = move |frame: &Frame| Ok(labelled(frame.column(&input)?, &labels));
            data = data.compute(name, &[name], label)?;
        }
    }
    Ok(data)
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
    let batch = RecordBatch::try_from_iter([("column", array)]).map_err(fault)?;
    let mut column = Data::from_batch(batch).read_all(&["column"])?.column("column")?.clone();
    for (key, value) in metadata(heading).iter() {
        column = column.with_metadata(key, value);
    }
    Ok(labels(heading).map_or(column.clone(), |labels| labelled(&column, &labels)))
}

fn metadata(heading: &Value) -> Metadata {
    let mut metadata = Metadata::default();
    if !heading.get("levels").is_null() {
        metadata.insert(CATEGORIES, json!(heading.get("levels").texts()).to_string());
    }
    if let Ok(description) = heading.get("description").text() {
        metadata.insert(DESCRIPTION, description);
    }
    metadata
}

fn labels(heading: &Value) -> Option<String> {
    let labels = heading.get("labels").texts().into_iter().map(Into::into);
    let by_code: serde_json::Map<_, _> =
        heading.get("codes").texts().into_iter().zip(labels).collect();
    (!by_code.is_empty()).then(|| json!(by_code).to_string())
}

/// Numbers are categories if all of them have labels, and else stay numbers.
fn labelled(column: &Column, labels: &str) -> Column {
    let labelled = column.clone().with_metadata(LABELS, labels);
    let (known, factor) = (labelled.labels().unwrap_or_default(), column.factor());
    let mut codes = (0..factor.levels().len()).filter_map(|level| factor.levels().text(level));
    let is_text = column.kind() == amostra::Kind::Text;
    if is_text || codes.all(|code| known.of(&code).is_some()) { labelled } else { column.clone() }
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
