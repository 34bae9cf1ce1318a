//! From files to the columns that an analysis names.

mod frame;
mod keys;
mod load;
mod pieces;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::RecordBatch;
use stat_formula::{Column, Derivation, Expr};
use stat_io::{ReadOptions, Source};

pub use frame::Frame;
pub use keys::Keys;

use crate::{Error, Result};

type Compute = dyn Fn(&Frame) -> Result<Column> + Send + Sync;

/// How a column that is in no file gets its values.
enum Recipe {
    Expression(Expr),
    Code { inputs: Vec<String>, compute: Arc<Compute> },
}

/// A column by its place: among those of the files, or among the added ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    File(usize),
    Added(usize),
}

/// A table to analyse: its files, derived columns and filter.
///
/// Nothing is read until an analysis names its columns. Each is then read once and kept.
pub struct Data {
    source: Source,
    file_columns: HashMap<String, usize>,
    added: Vec<(String, Recipe)>,
    filter: Option<Expr>,
    metadata: HashMap<String, Vec<(&'static str, String)>>,
    window_keys: Vec<String>,
    loaded: Mutex<Loaded>,
    notes: Mutex<Vec<String>>,
}

#[derive(Default)]
struct Loaded {
    rows: Option<usize>,
    columns: HashMap<Slot, Column>,
}

impl Data {
    /// Opens one file with the default options.
    ///
    /// # Errors
    /// If it cannot be opened, or has no header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_all(&[path.as_ref().to_owned()], &ReadOptions::default())
    }

    /// Opens files, to be stacked by column name.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn open_all(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        Ok(Self::from_source(Source::open(paths, options)?))
    }

    /// A table that is in memory already.
    pub fn from_batch(batch: RecordBatch) -> Self {
        Self::from_source(Source::from_batch(batch))
    }

    /// A table on files that are open already.
    pub fn from_source(source: Source) -> Self {
        Self {
            file_columns: source.names().iter().cloned().zip(0..).collect(),
            source,
            added: Vec::new(),
            filter: None,
            metadata: HashMap::new(),
            window_keys: Vec::new(),
            loaded: Mutex::default(),
            notes: Mutex::default(),
        }
    }

    /// Adds a column, written `name = expression`. It sees every row, whatever the filter says,
    /// and the columns derived before it. It hides an earlier column of the same name.
    ///
    /// # Errors
    /// If the expression cannot be read, or names an unknown column.
    pub fn derive(mut self, definition: &str) -> Result<Self> {
        let Derivation { name, expr } = definition.parse()?;
        self.check_names(&expr)?;
        self.added.push((name, Recipe::Expression(expr)));
        Ok(self)
    }

    /// Keeps only the rows that meet a condition, and any earlier one. In a survey they are a
    /// domain, and the design stays whole.
    ///
    /// # Errors
    /// As [`derive`](Self::derive).
    pub fn filter(mut self, condition: &str) -> Result<Self> {
        let mut expr = Expr::parse(condition)?;
        self.check_names(&expr)?;
        if let Some(earlier) = &self.filter {
            expr = Expr::parse(&format!("({earlier}) and ({expr})"))?;
        }
        self.filter = Some(expr);
        Ok(self)
    }

    /// An unknown name after `=` is often a value written as in R.
    fn check_names(&self, expr: &Expr) -> Result<()> {
        for name in expr.columns() {
            let Err(error) = self.resolve(name) else { continue };
            let text = expr.to_string();
            let follows_equals = |(at, _)| text[..at].trim_end_matches([' ', '"']).ends_with('=');
            let hint = match name.as_str() {
                "NA" => "test for a missing value with `is null`".to_owned(),
                _ if text.match_indices(name).any(follows_equals) => {
                    format!("text goes in single quotes, as in '{name}'")
                }
                _ => return Err(error),
            };
            return Err(Error::Usage(format!("{error}; {hint}")));
        }
        Ok(())
    }

    /// Adds a column that `compute` makes from every row of the `inputs`, if it is ever needed.
    ///
    /// # Errors
    /// If an input is unknown.
    pub fn compute(
        mut self,
        name: &str,
        inputs: &[&str],
        compute: impl Fn(&Frame) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Self> {
        self.slots(inputs, self.added.len())?;
        let inputs = inputs.iter().map(ToString::to_string).collect();
        self.added.push((name.to_owned(), Recipe::Code { inputs, compute: Arc::new(compute) }));
        Ok(self)
    }

    /// Gives a column [metadata](stat_types::metadata), such as the labels of its codes.
    #[must_use]
    pub fn annotate(mut self, column: &str, key: &'static str, value: String) -> Self {
        self.metadata.entry(column.to_owned()).or_default().push((key, value));
        self
    }

    /// Makes every later `partition by` also part the rows by `column`, so that a household's
    /// visits in stacked quarters stay apart.
    ///
    /// # Errors
    /// If the column is unknown.
    pub fn part_windows_by(mut self, column: &str) -> Result<Self> {
        self.window_keys.push(self.resolve(column)?.to_owned());
        Ok(self)
    }

    /// The files behind the table.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The condition that rows must meet, if any.
    pub fn condition(&self) -> Option<&Expr> {
        self.filter.as_ref()
    }

    /// The names of all columns: those of the files, then the added ones.
    pub fn names(&self) -> Vec<String> {
        self.names_before(self.added.len())
    }

    fn names_before(&self, position: usize) -> Vec<String> {
        let mut names = self.source.names().to_vec();
        for (index, (name, _)) in self.added[..position].iter().enumerate() {
            if self.exact_slot(name, index).is_none() {
                names.push(name.clone());
            }
        }
        names
    }

    /// The column that `name` means, allowing for letter case and padding.
    ///
    /// # Errors
    /// If there is none; the message has the nearest names.
    pub fn resolve(&self, name: &str) -> Result<&str> {
        Ok(self.name_of(self.slot(name, self.added.len())?))
    }

    /// The names in a list that was cut at its commas, with those that hold a comma put together
    /// again. Pieces that are all columns themselves stay apart.
    pub fn rejoin(&self, pieces: &[String]) -> Vec<String> {
        let loosely = |piece: &str| piece.trim_matches([' ', '`', '"']).to_lowercase();
        let mut names = self.names();
        names.retain(|name| name.contains(','));
        let (mut rest, mut list) = (pieces, Vec::new());
        while let Some(first) = rest.first() {
            let spelt = names.iter().filter_map(|name| {
                let head = rest.get(..name.split(',').count())?;
                let is_spelt =
                    head.iter().map(|piece| loosely(piece)).eq(name.split(',').map(loosely));
                (is_spelt && head.iter().any(|piece| self.resolve(piece).is_err()))
                    .then_some((head.len(), name))
            });
            let (taken, name) = spelt.max().unwrap_or((1, first));
            list.push(name.clone());
            rest = &rest[taken..];
        }
        list
    }

    /// Whether `name` is a column of the files as they stand, not a derived one.
    pub fn is_stored(&self, name: &str) -> bool {
        matches!(self.slot(name, self.added.len()), Ok(Slot::File(_)))
    }

    /// The derivations behind `names`, in order, as [`derive`](Self::derive) takes them.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn derivations_of(&self, names: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let needed = self.with_inputs(self.slots(names, self.added.len())?)?;
        let derivation = |slot| match slot {
            Slot::Added(index) => match &self.added[index] {
                (name, Recipe::Expression(expr)) => {
                    Some(Derivation { name: name.clone(), expr: expr.clone() })
                }
                _ => None,
            },
            Slot::File(_) => None,
        };
        Ok(needed
            .into_iter()
            .filter_map(derivation)
            .map(|derivation| derivation.to_string())
            .collect())
    }

    /// Records a remark on the table, for the reports made from it.
    pub fn note(&self, note: String) {
        let mut notes = lock(&self.notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The remarks so far, such as text in a filter that matches no row.
    pub fn notes(&self) -> Vec<String> {
        lock(&self.notes).clone()
    }

    fn name_of(&self, slot: Slot) -> &str {
        match slot {
            Slot::File(index) => &self.source.names()[index],
            Slot::Added(index) => &self.added[index].0,
        }
    }

    fn exact_slot(&self, name: &str, position: usize) -> Option<Slot> {
        let added = self.added[..position].iter().rposition(|(added, _)| added == name);
        added.map(Slot::Added).or_else(|| self.file_columns.get(name).copied().map(Slot::File))
    }

    /// What `name` means to the added column at `position`, which sees only those before it.
    fn slot(&self, name: &str, position: usize) -> Result<Slot> {
        if let Some(slot) = self.exact_slot(name, position) {
            return Ok(slot);
        }
        let names = self.names_before(position);
        self.slot(&names[stat_io::resolve_name(name, &names)?], position)
    }

    fn slots(&self, names: &[impl AsRef<str>], position: usize) -> Result<Vec<Slot>> {
        names.iter().map(|name| self.slot(name.as_ref(), position)).collect()
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let filter = self.filter.as_ref().map(ToString::to_string);
        f.debug_struct("Data").field("names", &self.names()).field("filter", &filter).finish()
    }
}

/// What the locks guard is valid after every single change, so a panic elsewhere cannot spoil it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
