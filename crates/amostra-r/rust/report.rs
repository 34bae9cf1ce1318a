//! Results, their figures and their models.

use std::path::PathBuf;

use amostra::command::Command;
use amostra::model::Model;
use amostra::render::plot::{self, Format};
use amostra::report::Style;
use amostra::{Column, Error, Progress, Report, Result};
use resvg::tiny_skia::{Pixmap, PremultipliedColorU8};
use serde_json::json;

use crate::value::{Handle, Value, expected};
use crate::{arguments, job, rows, subject};

pub fn run(given: &Value, progress: &Progress) -> Result<Value> {
    let command = Command::named(&given.get("command").text()?);
    let mut call = subject::call(given, progress)?;
    call.options.model = true;
    let mut report = command.ok_or_else(|| expected("a command"))?.run(call)?;
    report.spell_notes(job::spell);
    let vector = |column: &Column| (column.name().to_owned(), rows::vector(column));
    Ok(Value::list([
        ("rows", Value::List(Column::all_of(&report.rows)?.iter().map(vector).collect())),
        ("model", report.model.clone().map_or(Value::Null, |model| Handle::Model(model).into())),
        ("handle", Handle::Report(report.into()).into()),
    ]))
}

fn report(given: &Value) -> Result<&Report> {
    match given.get("report").handle() {
        Some(Handle::Report(report)) => Ok(report),
        _ => Err(expected("a result")),
    }
}

fn style(given: &Value) -> Result<Style> {
    Style::of(arguments::of(given.get("settings"))?)
}

/// All that a result says besides its rows.
pub fn about(given: &Value) -> Result<Value> {
    let report = report(given)?;
    let heading = report.title().into_iter().chain(report.heading.iter().skip(1).cloned());
    Ok(Value::list([
        ("heading", Value::of_texts(heading)),
        ("figures", (&json!(report.summary)).into()),
        ("notes", Value::of_texts(report.notes.iter().map(ToString::to_string))),
        ("record", (&json!(report.record)).into()),
    ]))
}

pub fn text(given: &Value) -> Result<Value> {
    let (report, most_rows) = (report(given)?, given.get("rows").count()?.min(u16::MAX.into()));
    let style = style(given)?;
    let document = report.document_as(&style)?;
    let mut text = format!("{document:.most_rows$}");
    for note in &document.notes {
        text += &format!("note: {}\n", amostra::render::printable(&style.locale.translate(note)));
    }
    Ok(text.as_str().into())
}

pub fn covariance(given: &Value) -> Result<Value> {
    let known = |&x: &f64| if x.is_nan() { crate::value::NA_NUMBER } else { x };
    Ok(report(given)?.covariance()?.values().iter().map(known).collect::<Vec<_>>().into())
}

pub fn save(given: &Value) -> Result<Value> {
    report(given)?.save_as(given.get("path").text()?, &style(given)?).map(|()| Value::Null)
}

/// Writes the figure to `path`, or without one gives its pixels as R's `nativeRaster` has them.
pub fn draw(given: &Value, progress: &Progress) -> Result<Value> {
    let (style, path) = (style(given)?, given.get("path").paths().pop());
    let refused = |error: plot::Error| Error::usage(error.to_string());
    let format = path.as_ref().map_or(Ok(Format::Png), |path: &PathBuf| Format::of(path));
    let format = format.map_err(refused)?;
    let figure = report(given)?.figure(progress)?.into_owned();
    style.check_figure(&figure)?;
    let image = plot::render(&style.apply(figure), format).map_err(refused)?;
    if let Some(path) = path {
        amostra::io::write_whole(&path, |file| file.write_all(&image))?;
        return Ok(Value::Null);
    }
    let image = Pixmap::decode_png(&image).map_err(|error| Error::data(error.to_string()))?;
    let packed = |pixel: &PremultipliedColorU8| {
        let colour = pixel.demultiply();
        i32::from_le_bytes([colour.red(), colour.green(), colour.blue(), colour.alpha()])
    };
    Ok(Value::list([
        ("pixels", Value::Integers(image.pixels().iter().map(packed).collect())),
        ("size", Value::Integers(vec![image.height() as i32, image.width() as i32])),
    ]))
}

pub fn model_bytes(given: &Value) -> Result<Value> {
    match given.get("model").handle() {
        Some(Handle::Model(model)) => model.to_bytes().map(Value::Bytes),
        _ => Err(expected("a model")),
    }
}

pub fn model(given: &Value) -> Result<Value> {
    match given.get("bytes") {
        Value::Bytes(bytes) => Ok(Handle::Model(Model::from_bytes(bytes)?.into()).into()),
        _ => Err(expected("a model")),
    }
}
