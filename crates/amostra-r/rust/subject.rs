//! Tables and designs, each made from an earlier one.

use std::path::PathBuf;

use amostra::command::{Call, Input};
use amostra::{Data, Progress, Result};

use crate::value::{Handle, Value, expected};
use crate::{arguments, rows, table};

/// A table or a design.
#[derive(Clone)]
pub struct Subject {
    pub input: Input,
    /// The files behind it, which no output may replace.
    files: Vec<PathBuf>,
}

impl Subject {
    /// The `subject` that is given: a handle, paths or nothing.
    fn of(given: &Value) -> Result<Self> {
        let subject = given.get("subject");
        match (subject, subject.handle()) {
            (_, Some(Handle::Subject(subject))) => Ok(subject.clone()),
            (Value::Null, _) => Ok(Self { input: Input::Nothing, files: Vec::new() }),
            (Value::Texts(..), _) => {
                Ok(Self { input: Input::Files(subject.paths()), files: Vec::new() })
            }
            _ => Err(expected("a table")),
        }
    }

    fn call(&self, input: Input, given: &Value, progress: &Progress) -> Result<Call> {
        let mut call = Call::new(input);
        call.arguments = arguments::of(given.get("settings"))?;
        call.options.progress = progress.clone();
        call.reads.clone_from(&self.files);
        Ok(call)
    }

    /// The handle of what it has become, with the names of its columns.
    fn became(self, input: Input) -> Result<Value> {
        let names = Value::of_texts(input.table()?.names());
        let handle = Handle::Subject(Self { input, ..self });
        Ok(Value::list([("handle", handle.into()), ("names", names)]))
    }
}

/// The call of the `settings` on the `subject`.
pub fn call(given: &Value, progress: &Progress) -> Result<Call> {
    let subject = Subject::of(given)?;
    subject.call(subject.input.clone(), given, progress)
}

pub fn of_frame(given: &Value) -> Result<Value> {
    Subject::of(given)?.became(Input::Table(table::of_frame(given)?))
}

/// Opens files, or applies the settings of a table to one that is open.
pub fn open(given: &Value, progress: &Progress) -> Result<Value> {
    let subject = Subject::of(given)?;
    let mut files = Vec::new();
    let mut open = |input| {
        let (data, reads) = subject.call(input, given, progress)?.into_table_and_reads()?;
        files = reads;
        Ok(data)
    };
    let input = match &subject.input {
        Input::Files(_) => Input::Table(open(subject.input.clone())?),
        opened => opened.with_table(|data| open(Input::Table(data)))?,
    };
    Subject { files, ..subject }.became(input)
}

/// Adds a column that R's code has made, or filters by one.
pub fn extend(given: &Value) -> Result<Value> {
    let subject = Subject::of(given)?;
    let (name, inputs) = (given.get("name").text()?, given.get("inputs").texts());
    let inputs: Vec<&str> = inputs.iter().map(String::as_str).collect();
    let (made, padding) = (given.clone(), given.get("padding").count()?);
    let values = move |rows| table::column(&made, rows, padding);
    let extend = |data: Data| {
        if given.get("is_filter").is_true() {
            data.with_foreign_filter(&name, &inputs, values)
        } else {
            data.with_foreign_column(&name, &inputs, values)
        }
    };
    let input = subject.input.with_table(extend)?;
    subject.became(input)
}

pub fn design(given: &Value, progress: &Progress) -> Result<Value> {
    Subject::of(given)?.became(Input::Design(call(given, progress)?.into_design()?))
}

/// A design's table, without the design.
pub fn table(given: &Value) -> Result<Value> {
    let subject = Subject::of(given)?;
    let input = Input::Table(subject.input.table()?.clone());
    subject.became(input)
}

/// Every row of some columns, for R's code. Labels come with their codes.
pub fn columns(given: &Value, progress: &Progress) -> Result<Value> {
    let data = Subject::of(given)?.input.table()?.unfiltered().for_question(progress);
    let frame = data.read_all(&given.get("names").texts())?;
    let parts = |column: &amostra::Column| {
        let codes = rows::is_category(column).then(|| rows::vector(&column.unlabelled()));
        let codes = codes.unwrap_or(Value::Null);
        let parts = Value::list([("values", rows::vector(column)), ("codes", codes)]);
        (column.name().to_owned(), parts)
    };
    Ok(Value::List(frame.columns().iter().map(parts).collect()))
}

/// Whether each row meets the table's conditions.
pub fn selected(given: &Value, progress: &Progress) -> Result<Value> {
    let data = Subject::of(given)?.input.table()?.for_question(progress);
    let frame = data.read_all(&[] as &[&str])?;
    let is_selected = |row| i32::from(frame.selected().is_none_or(|selected| selected[row]));
    Ok(Value::Logicals((0..frame.len()).map(is_selected).collect()))
}
