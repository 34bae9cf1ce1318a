//! The library's errors as the package's exceptions, which speak of keywords.

use amostra::ErrorKind;
use pyo3::prelude::*;

/// A setting that a message names, as a keyword.
pub fn spell(name: &str, value: Option<&str>) -> String {
    match value {
        None => format!("{name}="),
        Some(value) if value.parse::<f64>().is_ok() => format!("{name}={value}"),
        Some(value) => format!("{name}={value:?}"),
    }
}

pub fn raised(py: Python, error: &amostra::Error) -> PyErr {
    let class = if error.kind() == ErrorKind::Usage { "UsageError" } else { "DataError" };
    exception(py, class, error.message().spelled(spell))
}

pub fn usage(py: Python, message: String) -> PyErr {
    exception(py, "UsageError", message)
}

pub fn exception(py: Python, class: &str, message: String) -> PyErr {
    let made = || py.import("amostra._errors")?.getattr(class)?.call1((message,));
    made().map_or_else(|error| error, PyErr::from_value)
}
