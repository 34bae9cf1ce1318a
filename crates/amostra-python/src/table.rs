//! Python's tables as the library's.

use std::sync::Arc;

use amostra::Data;
use amostra::io::Source;
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, Metadata};
use pyo3::prelude::*;
use stat_types::metadata::{CATEGORIES, INDEX, SINGLE};

use crate::running::Watch;
use crate::{columns, errors};

/// A column's name, its categories in order if it has any, whether it has single precision, and
/// whether it is an index.
type Described = (String, Option<Vec<String>>, bool, bool);

/// A table, of which nothing is read until it is needed.
#[pyclass(frozen, module = "amostra._native")]
pub struct Table(pub Data);

#[pymethods]
impl Table {
    /// All the batches of an Arrow stream, without a copy.
    #[staticmethod]
    fn of_stream(stream: &Bound<PyAny>) -> PyResult<Self> {
        let reader = columns::import_stream(stream)?;
        // The stream's producer may need the GIL on another thread, as DuckDB does.
        Watch::new().run(stream.py(), || Data::from_stream(reader)).map(Self)
    }

    /// Columns that `fetch` hands over by position once they are needed.
    #[staticmethod]
    fn of_columns(described: Vec<Described>, rows: usize, fetch: Py<PyAny>) -> Self {
        let heading = |(name, categories, is_single, is_index): Described| {
            let entries = [
                (CATEGORIES, categories.map(|all| serde_json::json!(all).to_string())),
                (SINGLE, is_single.then(String::new)),
                (INDEX, is_index.then(String::new)),
            ];
            let present = |(key, value): (&str, Option<String>)| Some((key.to_owned(), value?));
            (name, entries.into_iter().filter_map(present).collect::<Metadata>())
        };
        let headings = described.into_iter().map(heading).collect();
        let fetch = move |position: usize| {
            Python::attach(|py| column(&fetch.bind(py).call1((position,))?))
                .map_err(|error| ArrowError::ExternalError(error.to_string().into()))
        };
        Self(Data::from_source(Source::from_columns(headings, rows, fetch)))
    }

    /// Columns that are at hand, each as `fetch` would give it.
    #[staticmethod]
    fn of_arrays(py: Python, named: Vec<(String, Bound<PyAny>)>) -> PyResult<Self> {
        let arrays = named.iter().map(|(name, values)| Ok((name, columns::import_array(values)?)));
        let batch = RecordBatch::try_from_iter(arrays.collect::<PyResult<Vec<_>>>()?);
        batch.map(Data::from_batch).map(Self).map_err(|error| errors::usage(py, error.to_string()))
    }

    #[getter]
    fn names(&self) -> Vec<String> {
        self.0.names()
    }
}

fn column(values: &Bound<PyAny>) -> PyResult<Box<dyn RecordBatchReader>> {
    if values.hasattr("__arrow_c_stream__")? {
        return Ok(Box::new(columns::import_stream(values)?));
    }
    let batch = RecordBatch::try_from_iter([("", columns::import_array(values)?)]);
    let batch = batch.map_err(|error| errors::usage(values.py(), error.to_string()))?;
    let schema = Arc::clone(batch.schema_ref());
    Ok(Box::new(RecordBatchIterator::new([Ok(batch)], schema)))
}
