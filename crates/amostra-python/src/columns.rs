//! Columns between Python and Arrow.

use std::collections::HashMap;
use std::ffi::CStr;
use std::sync::Arc;

use amostra::report::categories;
use amostra::{Column, Kind};
use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::{self, ArrowPrimitiveType, Float64Type, Int32Type, Int64Type};
use arrow_array::{
    Array, ArrayRef, BooleanArray, DictionaryArray, Float64Array, Int32Array, Int64Array,
    PrimitiveArray, RecordBatch, RecordBatchIterator, StringArray,
};
use arrow_buffer::{Buffer, NullBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, Field, Schema};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyCapsule, PyFloat, PyInt, PyList, PyString};

const STREAM: &CStr = c"arrow_array_stream";

fn invalid(error: ArrowError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// The stream of anything that has `__arrow_c_stream__`.
#[expect(unsafe_code, reason = "Arrow's C interface hands over a pointer")]
pub fn import_stream(exporter: &Bound<PyAny>) -> PyResult<RecordBatchStreamReader> {
    let capsule = exporter.call_method0("__arrow_c_stream__")?;
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(STREAM))?;
    // SAFETY: by Arrow's PyCapsule protocol, a capsule of this name holds an `ArrowArrayStream`.
    // It is alive until the end of this function, and `from_raw` leaves a released stream in it.
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(pointer.as_ptr().cast()) };
    RecordBatchStreamReader::try_new(stream).map_err(invalid)
}

/// A list of Python's values; or `(kind, bytes, missing)` with NumPy's name of a type; or
/// `("codes", bytes, values)` with 32-bit positions among those values, negative where missing.
pub fn import_array(given: &Bound<PyAny>) -> PyResult<ArrayRef> {
    if let Ok(values) = given.cast::<PyList>() {
        return of_objects(values);
    }
    let (kind, bytes, more): (String, Bound<PyBytes>, Bound<PyAny>) = given.extract()?;
    let bytes = bytes.as_bytes();
    if kind == "codes" {
        let codes = primitive::<Int32Type>(bytes, None)?;
        let codes: Int32Array =
            codes.values().iter().map(|&code| (code >= 0).then_some(code)).collect();
        let values = of_objects(more.cast()?)?;
        return match values.as_string_opt::<i32>() {
            Some(_) => Ok(Arc::new(DictionaryArray::try_new(codes, values).map_err(invalid)?)),
            None => arrow_select::take::take(&values, &codes, None).map_err(invalid),
        };
    }
    let missing: Option<Bound<PyBytes>> = more.extract()?;
    let nulls = missing.map(|marks| marks.as_bytes().iter().map(|&mark| mark == 0).collect());
    Ok(match kind.as_str() {
        "float64" => Arc::new(primitive::<Float64Type>(bytes, nulls)?),
        "float32" => Arc::new(primitive::<types::Float32Type>(bytes, nulls)?),
        "int64" => Arc::new(primitive::<Int64Type>(bytes, nulls)?),
        "uint64" => Arc::new(primitive::<types::UInt64Type>(bytes, nulls)?),
        "datetime64[us]" => Arc::new(primitive::<types::TimestampMicrosecondType>(bytes, nulls)?),
        "timedelta64[us]" => Arc::new(primitive::<types::DurationMicrosecondType>(bytes, nulls)?),
        "bool" => Arc::new(BooleanArray::new(bytes.iter().map(|&byte| byte != 0).collect(), nulls)),
        _ => {
            return Err(PyTypeError::new_err(format!("it holds {kind}, which cannot be analysed")));
        }
    })
}

fn primitive<T: ArrowPrimitiveType>(
    bytes: &[u8],
    nulls: Option<NullBuffer>,
) -> PyResult<PrimitiveArray<T>> {
    let len = bytes.len() / size_of::<T::Native>();
    PrimitiveArray::try_new(ScalarBuffer::new(Buffer::from(bytes), 0, len), nulls).map_err(invalid)
}

/// The narrowest column that holds these values. Whole numbers past 64 bits become codes.
fn of_objects(values: &Bound<PyList>) -> PyResult<ArrayRef> {
    let is_nan = |value: &Bound<PyAny>| value.cast::<PyFloat>().is_ok_and(|x| x.value().is_nan());
    let present =
        |value: Bound<'_, PyAny>| (!value.is_none() && !is_nan(&value)).then_some(value.unbind());
    let py = values.py();
    let values: Vec<Option<Py<PyAny>>> = values.iter().map(present).collect();
    let all = |is_kind: fn(&Bound<PyAny>) -> bool| {
        values.iter().flatten().all(|value| is_kind(value.bind(py)))
    };
    let each = || values.iter().map(|value| value.as_ref().map(|value| value.bind(py)));
    let texts = || {
        let text =
            |value: Option<&Bound<PyAny>>| value.map(|v| Ok(v.str()?.to_string())).transpose();
        each().map(text).collect::<PyResult<StringArray>>().map(|texts| Arc::new(texts) as ArrayRef)
    };
    if values.iter().all(Option::is_none) {
        Ok(Arc::new(Float64Array::new_null(values.len())))
    } else if all(|value| value.is_instance_of::<PyBool>()) {
        let truths = each().map(|value| value.map(|value| value.is_truthy()).transpose());
        Ok(Arc::new(truths.collect::<PyResult<BooleanArray>>()?))
    } else if all(|value| value.is_instance_of::<PyInt>()) {
        let wholes = each().map(|value| value.map(|value| value.extract::<i64>()).transpose());
        wholes
            .collect::<PyResult<Int64Array>>()
            .map_or_else(|_| texts(), |wholes| Ok(Arc::new(wholes)))
    } else if all(|value| value.is_instance_of::<PyInt>() || value.is_instance_of::<PyFloat>()) {
        let numbers = each().map(|value| value.map(|value| value.extract::<f64>()).transpose());
        Ok(Arc::new(numbers.collect::<PyResult<Float64Array>>()?))
    } else if all(|value| value.is_instance_of::<PyString>()) {
        texts()
    } else {
        Err(PyTypeError::new_err("it mixes text with other values; give it one type"))
    }
}

/// A column's values as Python's own.
pub fn export_values<'py>(py: Python<'py>, column: &Column) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let array = column.array();
    match column.kind() {
        Kind::Boolean => array.as_boolean().iter().map(|x| x.into_bound_py_any(py)).collect(),
        Kind::Whole => {
            array.as_primitive::<Int64Type>().iter().map(|x| x.into_bound_py_any(py)).collect()
        }
        Kind::Number => {
            array.as_primitive::<Float64Type>().iter().map(|x| x.into_bound_py_any(py)).collect()
        }
        _ => (0..column.len()).map(|row| column.text(row).into_bound_py_any(py)).collect(),
    }
}

/// A capsule with a stream of these columns: categories as ordered dictionaries, other text plain.
pub fn export_stream<'py>(py: Python<'py>, columns: &[Column]) -> PyResult<Bound<'py, PyCapsule>> {
    let (mut fields, mut arrays) = (Vec::new(), Vec::new());
    for column in columns {
        let array = column.array();
        let array = match (categories(column), array.as_dictionary_opt::<Int32Type>()) {
            (Some(all), Some(_)) => {
                let positions: HashMap<&str, i32> =
                    all.iter().map(String::as_str).zip(0..).collect();
                let code = |row| positions.get(&*column.text(row)?).copied();
                let codes: Int32Array = (0..column.len()).map(code).collect();
                let values = Arc::new(StringArray::from_iter_values(&all));
                Arc::new(DictionaryArray::try_new(codes, values).map_err(invalid)?)
            }
            (None, Some(coded)) => {
                arrow_select::take::take(coded.values(), coded.keys(), None).map_err(invalid)?
            }
            (_, None) => array,
        };
        fields.push(
            Field::new(column.name(), array.data_type().clone(), true).with_dict_is_ordered(true),
        );
        arrays.push(array);
    }
    let schema = Arc::new(Schema::new(fields));
    let batch = (!arrays.is_empty()).then(|| RecordBatch::try_new(Arc::clone(&schema), arrays));
    let reader = RecordBatchIterator::new(Vec::from_iter(batch), schema);
    PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(reader)), STREAM)
}
