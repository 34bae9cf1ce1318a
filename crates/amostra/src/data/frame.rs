use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_buffer::BooleanBuffer;
use stat_formula::{Column, Factor, Kind, Numbers, Scope};
use stat_types::{Groups, Progress};

use super::Levels;
use super::{Data, Keys};
use crate::{Error, Result};

/// Columns in memory, each row of which can be traced back to its file.
#[derive(Debug, Clone)]
pub struct Frame {
    data: Data,
    columns: Vec<Column>,
    positions: Arc<HashMap<String, usize>>,
    len: usize,
    /// Each row's place among those of the files; `None` while all are here.
    origins: Option<Arc<[u32]>>,
    selected: Option<Arc<[bool]>>,
    dropped: usize,
}

impl Frame {
    pub(super) fn new(data: Data, columns: Vec<Column>, len: usize) -> Self {
        let positions =
            Arc::new(columns.iter().map(|column| column.name().to_owned()).zip(0..).collect());
        Self { data, columns, positions, len, origins: None, selected: None, dropped: 0 }
    }

    pub(super) fn with_selected(self, selected: Option<Arc<[bool]>>) -> Self {
        Self { selected, ..self }
    }

    /// The table that the columns come from.
    pub fn data(&self) -> &Data {
        &self.data
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// After [`Data::read_all`], which rows pass the filter; `None` if there is no filter.
    pub fn selected(&self) -> Option<&[bool]> {
        self.selected.as_deref()
    }

    /// How many rows [`complete`](Self::complete) has left out.
    pub fn dropped(&self) -> usize {
        self.dropped
    }

    /// The columns, each once, in the order in which they were asked for.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// A column, by any spelling of its name that [`Data::resolve`] takes.
    ///
    /// # Errors
    /// If it was not read.
    pub fn column(&self, name: &str) -> Result<&Column> {
        let position = match self.positions.get(name) {
            None => self.positions.get(self.data.resolve(name)?),
            found => found,
        };
        let unknown = || stat_formula::Error::UnknownColumn(name.to_owned());
        Ok(&self.columns[*position.ok_or_else(unknown)?])
    }

    /// A column as numbers: finite, or NaN where missing.
    ///
    /// # Errors
    /// A word, labelled codes, or an infinite value in a selected row. In other rows it becomes NaN.
    pub fn numbers(&self, name: &str) -> Result<Numbers> {
        let column = self.column(name)?;
        let numbers = column.numbers().map_err(|error| self.trace(error))?;
        if column.kind() != Kind::Number || first(&numbers, f64::is_infinite).is_none() {
            return Ok(numbers);
        }
        match self.first_infinite(&numbers) {
            Some(row) => Err(self.bad_value(name, row, "only finite numbers can be analysed")),
            None => Ok(numbers
                .iter()
                .map(|&number| if number.is_finite() { number } else { f64::NAN })
                .collect()),
        }
    }

    pub(super) fn first_infinite(&self, numbers: &[f64]) -> Option<usize> {
        let is_selected = |row: usize| self.selected().is_none_or(|selected| selected[row]);
        (first(numbers, f64::is_infinite)?..numbers.len())
            .find(|&row| numbers[row].is_infinite() && is_selected(row))
    }

    /// A column of weights.
    ///
    /// # Errors
    /// A weight that is missing, negative or not a finite number.
    pub fn weights(&self, name: &str) -> Result<Numbers> {
        let weights = self.column(name)?.numbers().map_err(|error| self.trace(error))?;
        match first(&weights, |weight| !(0.0..f64::INFINITY).contains(&weight)) {
            Some(row) => {
                Err(self.bad_value(name, row, "a weight must be a finite number, zero or more"))
            }
            None => Ok(weights),
        }
    }

    /// A column as categories.
    ///
    /// # Errors
    /// Codes that may have merged; see [`Column::check_as_key`].
    pub fn factor(&self, name: &str) -> Result<Factor> {
        Ok(self.key(name)?.factor())
    }

    /// A column that is to tell groups apart.
    pub(crate) fn key(&self, name: &str) -> Result<&Column> {
        let column = self.column(name)?;
        column.check_as_key().map_err(|error| self.trace(error))?;
        Ok(column)
    }

    /// Whether a column holds categories rather than numbers, where either would do.
    ///
    /// # Errors
    /// A stray word among numbers.
    pub fn is_categorical(&self, name: &str) -> Result<bool> {
        self.column(name)?.is_categorical().map_err(|error| self.trace(error))
    }

    /// A column of identifiers, such as strata or clusters, as groups without labels.
    ///
    /// # Errors
    /// A missing identifier.
    pub fn identifiers(&self, name: &str) -> Result<Groups> {
        let column = self.key(name)?;
        match column.present().and_then(|present| present.iter().position(|present| !present)) {
            Some(row) => {
                Err(self.bad_value(name, row, "every row needs one, to place it in the design"))
            }
            None => Ok(column.groups()),
        }
    }

    /// The combinations of the named columns, sorted; one group of all rows if there are none.
    ///
    /// # Errors
    /// If a column was not read, or holds codes that may have merged.
    pub fn keys(&self, names: &[impl AsRef<str>]) -> Result<Keys> {
        let keys = names.iter().map(|name| self.key(name.as_ref()));
        Keys::new(&keys.collect::<Result<Vec<_>>>()?, self.len, Levels::as_stored)
    }

    /// [`keys`](Self::keys) that name the rows of a result: words are sorted as a reader expects,
    /// and labels keep their codes.
    pub(crate) fn keys_to_show(&self, names: &[impl AsRef<str>]) -> Result<Keys> {
        let keys = names.iter().map(|name| self.key(name.as_ref()));
        Keys::new(&keys.collect::<Result<Vec<_>>>()?, self.len, Levels::for_reader)
    }

    /// [`keys`](Self::keys) of columns, such as strata, that must have a value in every row.
    pub(crate) fn complete_keys(&self, names: &[String]) -> Result<Keys> {
        for name in names {
            if self.column(name)?.present().is_some() {
                self.identifiers(name)?;
            }
        }
        self.keys(names)
    }

    /// The rows that have a value in each of the named columns. The others are counted in
    /// [`dropped`](Self::dropped).
    ///
    /// # Errors
    /// If no row is left.
    pub fn complete(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let columns = self.named(names)?;
        let kept = match present_in_all(&columns) {
            Some(present) => self.keep(&present.set_indices_u32().collect::<Vec<_>>()),
            None => self.clone(),
        };
        if kept.is_empty() {
            let lacking = columns.iter().filter(|column| column.present().is_some());
            let lacking: Vec<String> =
                lacking.map(|column| format!("`{}`", column.name())).collect();
            return Err(Error::data(match lacking.as_slice() {
                [] => "the table has no rows".to_owned(),
                [only] => format!("column {only} has no values"),
                several => format!("no row has a value in each of {}", several.join(", ")),
            }));
        }
        Ok(kept)
    }

    /// [`take`](Self::take), which counts the other rows as [`dropped`](Self::dropped).
    pub(crate) fn keep(&self, rows: &[u32]) -> Self {
        Self { dropped: self.dropped + self.len - rows.len(), ..self.take(rows) }
    }

    /// Only the named columns, so that [`take`](Self::take) copies no others.
    ///
    /// # Errors
    /// If a column was not read.
    pub fn only(&self, names: &[impl AsRef<str>]) -> Result<Self> {
        let mut positions = HashMap::new();
        let mut columns = Vec::new();
        for name in names {
            let column = self.column(name.as_ref())?;
            positions.entry(column.name().to_owned()).or_insert_with(|| {
                columns.push(column.clone());
                columns.len() - 1
            });
        }
        Ok(Self { columns, positions: Arc::new(positions), ..self.clone() })
    }

    /// Which rows lack a value in one of the named columns; `None` if none does.
    pub(crate) fn incomplete(&self, names: &[String]) -> Result<Option<BooleanBuffer>> {
        Ok(present_in_all(&self.named(names)?).map(|present| !&present))
    }

    fn named(&self, names: &[impl AsRef<str>]) -> Result<Vec<&Column>> {
        names.iter().map(|name| self.column(name.as_ref())).collect()
    }

    /// Only the rows that pass the filter.
    #[must_use]
    pub fn only_selected(self) -> Self {
        let Some(selected) = self.selected() else { return self };
        let rows: Vec<u32> = (0..self.len as u32).filter(|&row| selected[row as usize]).collect();
        Self { selected: None, ..self.take(&rows) }
    }

    /// The given rows, in that order.
    ///
    /// # Panics
    /// If a row is out of range.
    #[must_use]
    pub fn take(&self, rows: &[u32]) -> Self {
        Self {
            data: self.data.clone(),
            columns: self.columns.iter().map(|column| column.take(rows)).collect(),
            positions: Arc::clone(&self.positions),
            len: rows.len(),
            origins: Some(rows.iter().map(|&row| self.origin(row as usize) as u32).collect()),
            selected: self
                .selected()
                .map(|selected| rows.iter().map(|&row| selected[row as usize]).collect()),
            dropped: 0,
        }
    }

    /// The same rows, with `column` in place of the one of its name.
    pub(crate) fn replacing(mut self, column: Column) -> Self {
        if let Some(&position) = self.positions.get(column.name()) {
            self.columns[position] = column;
        }
        self
    }

    /// The columns as an Arrow batch.
    ///
    /// # Errors
    /// None in practice: the columns are equally long.
    pub fn batch(&self) -> Result<RecordBatch> {
        Ok(Column::into_batch(self.columns.iter().cloned())?)
    }

    /// A row's place among all rows of the files, from 0.
    pub fn origin(&self, row: usize) -> usize {
        self.origins
            .as_ref()
            .and_then(|origins| origins.get(row))
            .map_or(row, |&origin| origin as usize)
    }

    /// The file and line of a row, for a message.
    pub fn locate(&self, row: usize) -> String {
        self.data.source().locate(self.origin(row))
    }

    fn locate_cell(&self, name: &str, row: usize) -> String {
        self.data.locate_joined(name, self.origin(row)).unwrap_or_else(|| self.locate(row))
    }

    /// The error for a cell that the analysis cannot take.
    pub fn bad_value(&self, name: &str, row: usize, problem: &str) -> Error {
        self.column(name).map_or_else(
            |unknown| unknown,
            |column| Error::Value {
                place: self.locate_cell(name, row),
                column: column.name().to_owned(),
                value: column.text(row).map_or_else(|| "no value".to_owned(), Into::into),
                problem: problem.into(),
            },
        )
    }

    /// The error of a method that ran on these rows. `row` is what its `row()` gives; without one,
    /// the message starts with `subject`, such as "column `income`".
    pub fn fault(
        &self,
        subject: &str,
        row: Option<usize>,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Error {
        match row {
            Some(row) => Error::Row { place: self.locate(row), row, cause: cause.into() },
            None => Error::method(subject, cause),
        }
    }

    /// The error of an expression or column of these rows, with its row traced to the file.
    pub fn trace(&self, error: stat_formula::Error) -> Error {
        use stat_formula::Error::{NotANumber, Rounded, Words};
        let Some(row) = error.row() else { return error.into() };
        let place = match &error {
            NotANumber { column, .. } | Words { column, .. } | Rounded { column, .. } => {
                self.locate_cell(column, row)
            }
            _ => self.locate(row),
        };
        Error::Row { place, row, cause: error.into() }
    }
}

impl Scope for Frame {
    fn rows(&self) -> usize {
        self.len
    }

    fn column(&self, name: &str) -> Result<Column, stat_formula::Error> {
        Frame::column(self, name)
            .cloned()
            .map_err(|_| stat_formula::Error::UnknownColumn(name.to_owned()))
    }

    fn progress(&self) -> &Progress {
        self.data.progress()
    }

    fn note(&self, note: String) {
        self.data.note(note);
    }
}

fn present_in_all(columns: &[&Column]) -> Option<BooleanBuffer> {
    let masks = columns.iter().filter_map(|column| column.present().cloned());
    masks.reduce(|all, present| &all & &present)
}

/// The first faulty row. Most columns have none, which a pass without an early exit shows faster.
fn first(numbers: &[f64], is_faulty: impl Fn(f64) -> bool + Sync) -> Option<usize> {
    let among = |rows: Range<usize>| {
        let found = stat_types::first_invalid(&numbers[rows.clone()], |number| !is_faulty(number));
        found.map(|(row, _)| rows.start + row)
    };
    stat_math::blocks::reduce(numbers.len(), 1 << 18, among, Option::or)
}
