//! Results, their figures and their models.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use amostra::Column;
use amostra::render::plot::{self, Format};
use amostra::report::{Style, categories};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict, PyString};
use serde_json::json;

use crate::running::Watch;
use crate::{Table, arguments, columns, errors};

/// The result of a command.
#[pyclass(frozen, module = "amostra._native")]
pub struct Report(amostra::Report);

impl Report {
    pub fn new(mut report: amostra::Report) -> Self {
        report.spell_notes(errors::spell);
        Self(report)
    }

    fn all_columns(&self, py: Python) -> PyResult<Vec<Column>> {
        Column::all_of(&self.0.rows).map_err(|error| errors::raised(py, &error.into()))
    }
}

fn style(settings: &Bound<PyDict>) -> PyResult<Style> {
    let arguments = arguments::of(settings, &Watch::new())?;
    Style::of(arguments).map_err(|error| errors::raised(settings.py(), &error))
}

#[pymethods]
impl Report {
    /// What is left of a result after pickling.
    #[staticmethod]
    fn restored(py: Python, rows: &Table, heading: Vec<String>, summary: &str) -> PyResult<Self> {
        let rows = Watch::new().run(py, || rows.0.read(&rows.0.names())?.batch())?;
        let mut report = amostra::Report::new(rows);
        report.heading = heading;
        report.summary =
            serde_json::from_str(summary).map_err(|e| errors::usage(py, e.to_string()))?;
        Ok(Self(report))
    }

    fn __len__(&self) -> usize {
        self.0.rows.num_rows()
    }

    fn rows<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyDict>>> {
        let rows: Vec<_> = (0..self.0.rows.num_rows()).map(|_| PyDict::new(py)).collect();
        for column in self.all_columns(py)? {
            let name = PyString::new(py, column.name());
            for (row, value) in rows.iter().zip(columns::export_values(py, &column)?) {
                row.set_item(&name, value)?;
            }
        }
        Ok(rows)
    }

    fn columns<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let all = PyDict::new(py);
        for column in self.all_columns(py)? {
            all.set_item(column.name(), columns::export_values(py, &column)?)?;
        }
        Ok(all)
    }

    /// A column as the bytes of 64-bit floats, with NaN for null.
    fn numbers(&self, py: Python, name: &str) -> PyResult<Vec<u8>> {
        let numbers = self.0.numbers(name).map_err(|error| errors::raised(py, &error))?;
        Ok(numbers.iter().flat_map(|x| x.to_ne_bytes()).collect())
    }

    fn categories(&self, py: Python) -> PyResult<HashMap<String, Vec<String>>> {
        let of = |column: &Column| Some((column.name().to_owned(), categories(column)?));
        Ok(self.all_columns(py)?.iter().filter_map(of).collect())
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        columns::export_stream(py, &self.all_columns(py)?)
    }

    fn table(&self) -> Table {
        Table(amostra::Data::from_batch(self.0.rows.clone()))
    }

    fn heading(&self) -> Vec<String> {
        self.0.title().into_iter().chain(self.0.heading.iter().skip(1).cloned()).collect()
    }

    fn summary(&self) -> String {
        json!(self.0.summary).to_string()
    }

    fn record(&self) -> String {
        json!(self.0.record).to_string()
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes.iter().map(ToString::to_string).collect()
    }

    fn model(&self) -> Option<Model> {
        self.0.model.clone().map(Model)
    }

    /// The covariance, row after row, as the bytes of 64-bit floats.
    fn covariance(&self, py: Python) -> PyResult<Vec<u8>> {
        let matrix = Watch::new().run(py, || self.0.covariance())?;
        Ok(matrix.values().iter().flat_map(|x| x.to_ne_bytes()).collect())
    }

    fn text(&self, most_rows: usize, settings: &Bound<PyDict>) -> PyResult<String> {
        let style = style(settings)?;
        Watch::new()
            .run(settings.py(), || Ok(format!("{:.most_rows$}", self.0.document_as(&style)?)))
    }

    fn html(&self, most_rows: usize, settings: &Bound<PyDict>) -> PyResult<String> {
        let style = style(settings)?;
        Watch::new().run(settings.py(), || {
            let mut document = self.0.document_as(&style)?;
            for table in document.table.iter_mut().chain(&mut document.annexes) {
                table.most_rows = table.most_rows.min(most_rows);
            }
            Ok(document.html())
        })
    }

    fn save(&self, path: PathBuf, settings: &Bound<PyDict>) -> PyResult<()> {
        let style = style(settings)?;
        Watch::new().run(settings.py(), || self.0.save_as(path, &style))
    }

    fn figure(&self, settings: &Bound<PyDict>) -> PyResult<Figure> {
        let (style, watch) = (style(settings)?, Watch::new());
        let figure = || {
            let figure = self.0.figure(&watch.progress())?.into_owned();
            style.check_figure(&figure)?;
            Ok(style.apply(figure))
        };
        watch.run(settings.py(), figure).map(Figure)
    }
}

/// A plot, as plain data.
#[pyclass(frozen, module = "amostra._native")]
pub struct Figure(amostra::figure::Figure);

impl Figure {
    fn drawn(&self, name: &std::path::Path) -> amostra::Result<Vec<u8>> {
        let image = Format::of(name).and_then(|format| plot::render(&self.0, format));
        image.map_err(|error| amostra::Error::usage(error.to_string()))
    }
}

#[pymethods]
impl Figure {
    /// The picture in the format that a file of this name would have.
    fn image(&self, py: Python, name: PathBuf) -> PyResult<Vec<u8>> {
        Watch::new().run(py, || self.drawn(&name))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Watch::new().run(py, || {
            let image = self.drawn(&path)?;
            Ok(amostra::io::write_whole(&path, |file| file.write_all(&image))?)
        })
    }
}

/// A fitted model.
#[pyclass(frozen, module = "amostra._native")]
pub struct Model(pub Arc<amostra::model::Model>);

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        Watch::new().run(py, || amostra::model::Model::load(path)).map(|model| Self(model.into()))
    }

    #[staticmethod]
    fn from_bytes(py: Python, data: &[u8]) -> PyResult<Self> {
        Watch::new()
            .run(py, || amostra::model::Model::from_bytes(data))
            .map(|model| Self(model.into()))
    }

    fn to_bytes(&self, py: Python) -> PyResult<Vec<u8>> {
        Watch::new().run(py, || self.0.to_bytes())
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        Watch::new().run(py, || self.0.save(path))
    }

    #[getter]
    fn formula(&self) -> String {
        self.0.formula().terms().text().to_owned()
    }
}
