//! `amostra._native`: arguments in, results out. The typed functions above it are made from the
//! library's settings by `cargo xtask generate`.

mod arguments;
mod columns;
mod errors;
mod report;
mod running;
mod table;

use std::ffi::OsString;
use std::sync::Arc;

use amostra::command::{Call, Command, Input};
use amostra::survey::SurveyDesign;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use report::{Figure, Model, Report};
use running::Watch;
use table::Table;

/// The system's allocator hands large blocks back at once, so that each question would fault the
/// same pages in again: a third of its time. Unlike the command's, this one leaves the process alone.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A survey design that is built already.
#[pyclass(frozen, module = "amostra._native")]
struct Design(SurveyDesign);

#[pymethods]
impl Design {
    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed().get()
    }
}

/// The call of these settings on a table, a design, files or nothing.
fn call(input: &Bound<PyAny>, settings: &Bound<PyDict>, watch: &Arc<Watch>) -> PyResult<Call> {
    let input = if input.is_none() {
        Input::Nothing
    } else if let Ok(table) = input.cast::<Table>() {
        Input::Table(table.get().0.clone())
    } else if let Ok(design) = input.cast::<Design>() {
        Input::Design(design.get().0.clone())
    } else {
        Input::Files(input.extract()?)
    };
    let mut call = Call::new(input);
    call.arguments = arguments::of(settings, watch)?;
    call.options.progress = watch.progress();
    Ok(call)
}

/// Runs a command.
#[pyfunction]
fn run(name: &str, input: &Bound<PyAny>, settings: &Bound<PyDict>) -> PyResult<Report> {
    let py = input.py();
    let unknown = || errors::usage(py, format!("there is no command `{name}`"));
    let command = Command::named(name).ok_or_else(unknown)?;
    let watch = Watch::new();
    let mut call = call(input, settings, &watch)?;
    call.options.model = true;
    watch.run(py, || command.run(call)).map(Report::new)
}

/// Opens files, or derives and filters a table.
#[pyfunction]
fn open_table(input: &Bound<PyAny>, settings: &Bound<PyDict>) -> PyResult<Table> {
    let watch = Watch::new();
    let call = call(input, settings, &watch)?;
    watch.run(input.py(), || call.into_table()).map(Table)
}

/// Builds and calibrates a design.
#[pyfunction]
fn build_design(input: &Bound<PyAny>, settings: &Bound<PyDict>) -> PyResult<Design> {
    let watch = Watch::new();
    let call = call(input, settings, &watch)?;
    watch.run(input.py(), || call.into_design()).map(Design)
}

/// Runs the `amostra` command on these words, and gives its exit status.
#[pyfunction]
fn command_line(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| amostra_cli::main(words.into_iter()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        Design, Figure, Model, Report, Table, build_design, command_line, open_table, run,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
