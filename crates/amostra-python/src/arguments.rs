//! Keywords as the library's arguments.

use std::path::PathBuf;
use std::sync::Arc;

use amostra::resampling::Function;
use amostra::settings::{Arguments, Given};
use pyo3::prelude::*;
use pyo3::types::{
    PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple,
};

use crate::running::Watch;
use crate::{Model, Table, errors};

/// Deeper lists and dictionaries mean nothing, and one that holds itself must end in an error.
const MOST_NESTING: usize = 4;

/// `None` leaves a setting at its default.
pub fn of(settings: &Bound<PyDict>, watch: &Arc<Watch>) -> PyResult<Arguments> {
    let mut arguments = Arguments::default();
    for (name, value) in settings.iter().filter(|(_, value)| !value.is_none()) {
        let name = name.cast::<PyString>()?.to_str()?;
        let Some(given) = given(&value, watch, MOST_NESTING)? else {
            let kind = value.get_type().name()?;
            return Err(errors::usage(value.py(), format!("{name}= cannot take this {kind}")));
        };
        arguments.push(name, given);
    }
    Ok(arguments)
}

/// `None` if no setting could take it.
fn given(value: &Bound<PyAny>, watch: &Arc<Watch>, depth: usize) -> PyResult<Option<Given>> {
    let Some(depth) = depth.checked_sub(1) else { return Ok(None) };
    let text = |text: String| Ok(Some(Given::Text(text)));
    if let Ok(words) = value.cast::<PyString>() {
        text(words.to_str()?.to_owned())
    } else if let Ok(truth) = value.cast::<PyBool>() {
        text(truth.is_true().to_string())
    } else if let Ok(number) = value.cast::<PyFloat>() {
        text(number.value().to_string())
    } else if value.is_instance_of::<PyInt>() {
        text(value.str()?.to_string())
    } else if value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>() {
        let items = value.try_iter()?.map(|item| given(&item?, watch, depth));
        Ok(items.collect::<PyResult<Option<Vec<_>>>>()?.map(Given::List))
    } else if let Ok(entries) = value.cast::<PyDict>()
        && depth == MOST_NESTING - 1
    {
        let entry = |(name, value): (Bound<PyAny>, Bound<PyAny>)| {
            let Some(Ok(name)) = given(&name, watch, depth)?.map(|name| name.text()) else {
                return Ok(None);
            };
            Ok(given(&value, watch, depth)?.map(|value| Given::Named(name, value.into())))
        };
        Ok(entries.iter().map(entry).collect::<PyResult<Option<Vec<_>>>>()?.map(Given::List))
    } else if let Ok(table) = value.cast::<Table>() {
        Ok(Some(Given::Table(table.get().0.clone())))
    } else if let Ok(model) = value.cast::<Model>() {
        Ok(Some(Given::Model(Arc::clone(&model.get().0))))
    } else if value.is_callable() {
        Ok(Some(Given::Function(function(value, watch)?)))
    } else if value.is_instance_of::<PyBytes>() {
        Ok(None)
    } else if let Ok(path) = value.extract::<PathBuf>() {
        text(path.to_string_lossy().into_owned())
    } else {
        let plain = value.py().import("amostra._running")?.call_method1("plain", (value,))?;
        if plain.is_none() { Ok(None) } else { given(&plain, watch, depth) }
    }
}

/// The user's statistic. An exception in it stops the job, and reaches the caller.
fn function(callable: &Bound<PyAny>, watch: &Arc<Watch>) -> PyResult<Function> {
    let name = callable.getattr("__name__").and_then(|name| name.extract::<String>());
    let name = name.ok().filter(|name| !name.starts_with('<')).unwrap_or("statistic".to_owned());
    let on_bytes =
        callable.py().import("amostra._running")?.call_method1("on_bytes", (callable,))?.unbind();
    let watch = Arc::clone(watch);
    Ok(Function::new(&name, move |columns| {
        if watch.is_stopped() {
            return f64::NAN;
        }
        let bytes =
            |column: &&[f64]| column.iter().flat_map(|x| x.to_ne_bytes()).collect::<Vec<u8>>();
        let columns: Vec<Vec<u8>> = columns.iter().map(bytes).collect();
        let call = |py: Python| {
            let arrays = PyTuple::new(py, columns.iter().map(|bytes| PyByteArray::new(py, bytes)))?;
            on_bytes.call1(py, arrays)?.extract::<f64>(py)
        };
        Python::attach(call).unwrap_or_else(|exception| {
            watch.stop(exception);
            f64::NAN
        })
    }))
}
