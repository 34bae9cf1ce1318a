//! From files to the columns that an analysis names.

mod aggregated;
mod alias;
mod cache;
mod described;
mod excerpt;
mod foreign;
mod frame;
mod join;
mod keys;
mod lineage;
mod load;
mod names;
mod pieces;
mod reading_order;

use std::collections::HashMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use arrow_array::{RecordBatch, RecordBatchReader};
use stat_formula::{Column, Derivation, Expr};
use stat_io::{ReadOptions, Source};
use stat_types::Progress;

pub(crate) use aggregated::Aggregated;
pub use frame::Frame;
pub(crate) use join::blame_joined;
pub use keys::Keys;
pub(crate) use lineage::ColumnIds;
pub(crate) use reading_order::{Levels, codes_beside};

use crate::Result;
use cache::{Cached, Turns, lock};
use foreign::Role;
use join::Join;
use names::NameIndex;

/// A table to analyse: its files, joins, derived columns and filter.
///
/// Nothing is read until an analysis names its columns. Each is then read once and kept. A clone
/// is cheap, and like the tables that [`derive`](Self::derive) and [`filter`](Self::filter) make,
/// it shares those columns, on any thread.
#[derive(Clone)]
pub struct Data {
    source: Arc<Source>,
    stored: Arc<Stored>,
    plan: Arc<Plan>,
    /// The remarks of the question that this view serves.
    notes: Arc<Mutex<Vec<String>>>,
}

/// The columns of the files, as far as they have been read.
struct Stored {
    names: Arc<NameIndex>,
    columns: Vec<OnceLock<Column>>,
    rows: OnceLock<usize>,
    turns: Turns,
}

/// What a table adds to its files.
///
/// Two plans share a cached value only while they agree on all that it was made from: the added
/// columns and filters before it, the annotations and the window keys.
#[derive(Clone, Default)]
struct Plan {
    added: Vec<Added>,
    added_names: NameIndex,
    joins: Vec<Arc<Join>>,
    filters: Vec<Filter>,
    /// The conditions of all filters, as one.
    condition: Option<Arc<Expr>>,
    annotations: Arc<HashMap<String, Vec<(&'static str, String)>>>,
    window_keys: Vec<String>,
    copy_key: Option<String>,
    opening_notes: Vec<String>,
}

/// A column that is in no file.
#[derive(Clone)]
struct Added {
    name: String,
    recipe: Arc<Recipe>,
    column: Arc<Cached<Column>>,
    role: Role,
    /// Whether code is known to make each value from its own row alone.
    is_by_row: bool,
}

type Compute = dyn Fn(&Frame) -> Result<Column> + Send + Sync;

enum Recipe {
    Expression(Expr),
    Code { inputs: Vec<String>, compute: Box<Compute> },
    Joined { join: usize, column: String },
}

#[derive(Clone)]
struct Filter {
    condition: Arc<Expr>,
    /// How many of the added columns it sees.
    position: usize,
    /// The rows that pass it and the filters before it.
    selected: Arc<Cached<Arc<[bool]>>>,
}

/// A column by its place: among those of the files, or among the added ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Slot {
    File(usize),
    Added(usize),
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

    /// The batches of an Arrow stream. A complete numeric column of a single batch is not copied.
    ///
    /// # Errors
    /// If the stream fails, or a batch does not have its types.
    pub fn from_stream(stream: impl RecordBatchReader) -> Result<Self> {
        Ok(Self::from_source(Source::from_stream(stream)?))
    }

    /// A table on files that are open already.
    pub fn from_source(source: Source) -> Self {
        let stored = Stored {
            names: Arc::new(source.names().iter().collect()),
            columns: vec![OnceLock::new(); source.names().len()],
            rows: OnceLock::new(),
            turns: Turns::default(),
        };
        Self {
            source: source.into(),
            stored: stored.into(),
            plan: Arc::default(),
            notes: Arc::default(),
        }
    }

    /// The same derivations, filters and annotations on another reading of the files. Nothing that
    /// was loaded is kept.
    #[must_use]
    pub fn with_source(&self, source: Source) -> Self {
        let mut data = Self {
            plan: self.plan.clone(),
            notes: self.notes.clone(),
            ..Self::from_source(source)
        };
        data.plan_afresh();
        data
    }

    /// The same table for one question: it reports to `progress`, and has none of the
    /// [`notes`](Self::notes) of earlier questions.
    #[must_use]
    pub fn for_question(&self, progress: &Progress) -> Self {
        let source = self.source.with_progress(progress.clone()).into();
        Self { source, notes: Arc::default(), ..self.clone() }
    }

    /// The same table, which keeps none of the files' columns that it reads from now on.
    pub(crate) fn forgetful(&self) -> Self {
        let Stored { names, columns, rows, .. } = &*self.stored;
        let (names, columns, rows) = (Arc::clone(names), columns.clone(), rows.clone());
        let stored = Stored { names, columns, rows, turns: Turns::default() };
        Self { stored: stored.into(), ..self.clone() }
    }

    fn progress(&self) -> &Progress {
        &self.source.options().progress
    }

    /// The table with one more column, written `name = expression`. It sees every row, whatever
    /// the filter says, and the columns derived before it. It hides an earlier column of the same
    /// name.
    ///
    /// # Errors
    /// If the expression cannot be read, or names an unknown column.
    pub fn derive(&self, definition: &str) -> Result<Self> {
        let Derivation { name, expr } = definition.parse()?;
        self.check_names(&expr)?;
        Ok(self.clone().with_added(name, Recipe::Expression(expr)))
    }

    /// The table in which a column is categories in the order of `levels`, which has each of its
    /// values or their labels. It derives the column anew, with the function `levels`.
    ///
    /// # Errors
    /// If the column is unknown, or a level is listed twice.
    pub fn with_levels(&self, column: &str, levels: &[impl AsRef<str>]) -> Result<Self> {
        let column = format!("\"{}\"", self.resolve(column)?.replace('"', "\"\""));
        let quoted =
            levels.iter().map(|level| format!(", '{}'", level.as_ref().replace('\'', "''")));
        self.derive(&format!("{column} = levels({column}{})", quoted.collect::<String>()))
    }

    /// The table with only the rows that meet a condition, and any earlier one. In a survey they
    /// are a domain, and the design stays whole. A column that is derived later changes nothing
    /// in it.
    ///
    /// # Errors
    /// As [`derive`](Self::derive).
    pub fn filter(&self, condition: &str) -> Result<Self> {
        let own = Arc::new(Expr::parse(condition)?);
        self.check_names(&own)?;
        let after = |earlier: Option<&Expr>| -> Result<Arc<Expr>> {
            match earlier {
                Some(earlier) => Ok(Expr::parse(&format!("({earlier}) and ({own})"))?.into()),
                None => Ok(Arc::clone(&own)),
            }
        };
        let position = self.end();
        let mut data = self.clone();
        let plan = data.plan_mut();
        // As one condition, each guards the other: `log(x) > 1` may come before `x > 0`.
        let beside = plan.filters.pop_if(|last| last.position == position);
        let condition = after(beside.as_ref().map(|filter| &*filter.condition))?;
        plan.condition = Some(if plan.filters.is_empty() {
            condition.clone()
        } else {
            after(self.condition())?
        });
        plan.filters.push(Filter { condition, position, selected: Arc::default() });
        Ok(data)
    }

    /// Adds a column that `compute` makes from every row of the `inputs`, if it is ever needed.
    ///
    /// # Errors
    /// If an input is unknown.
    pub fn compute(
        self,
        name: &str,
        inputs: &[&str],
        compute: impl Fn(&Frame) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Self> {
        self.slots(inputs, self.end())?;
        let inputs = inputs.iter().map(ToString::to_string).collect();
        Ok(self.with_added(name.to_owned(), Recipe::Code { inputs, compute: Box::new(compute) }))
    }

    fn with_added(mut self, name: String, recipe: Recipe) -> Self {
        let added = Added {
            name,
            recipe: recipe.into(),
            column: Arc::default(),
            role: Role::Own,
            is_by_row: false,
        };
        let plan = self.plan_mut();
        plan.added_names.push(&added.name, plan.added.len());
        plan.added.push(added);
        self
    }

    /// Gives a column [metadata](stat_types::metadata), such as the labels of its codes.
    #[must_use]
    pub fn annotate(mut self, column: &str, key: &'static str, value: String) -> Self {
        let annotations = Arc::make_mut(&mut self.plan_afresh().annotations);
        annotations.entry(column.to_owned()).or_default().push((key, value));
        self
    }

    /// Makes every `partition by` also part the rows by `column`, so that a household's visits in
    /// stacked quarters stay apart.
    ///
    /// # Errors
    /// If the column is unknown.
    pub fn part_windows_by(mut self, column: &str) -> Result<Self> {
        let column = self.resolve(column)?.to_owned();
        self.plan_afresh().window_keys.push(column);
        Ok(self)
    }

    /// Keeps every window within one of the copies of the rows that `column` numbers.
    pub(crate) fn with_copies(mut self, column: &str) -> Result<Self> {
        let column = self.resolve(column)?.to_owned();
        self.plan_afresh().copy_key = Some(column);
        Ok(self)
    }

    /// Adds a remark on how the table was opened, for every question that is asked of it.
    #[must_use]
    pub fn with_note(mut self, note: String) -> Self {
        self.plan_mut().opening_notes.push(note);
        self
    }

    /// The plan, to be changed without a trace in the tables that share it.
    fn plan_mut(&mut self) -> &mut Plan {
        self.notes = Arc::new(Mutex::new(self.own_notes()));
        Arc::make_mut(&mut self.plan)
    }

    /// The plan, for a change after which what was computed may no longer hold.
    fn plan_afresh(&mut self) -> &mut Plan {
        let plan = self.plan_mut();
        for added in &mut plan.added {
            added.column = Arc::default();
        }
        for filter in &mut plan.filters {
            filter.selected = Arc::default();
        }
        plan
    }

    /// The files behind the table.
    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The condition that rows must meet, if any.
    pub fn condition(&self) -> Option<&Expr> {
        self.plan.condition.as_deref()
    }

    /// The same table without its filter.
    #[must_use]
    pub fn unfiltered(&self) -> Self {
        let mut data = self.clone();
        let plan = data.plan_mut();
        plan.filters.clear();
        plan.condition = None;
        data
    }

    /// Every derivation so far, as [`derive`](Self::derive) takes them.
    pub fn definitions(&self) -> Vec<String> {
        let derived = (0..self.end()).filter_map(|index| self.derivation(Slot::Added(index)));
        let written = |(name, expr): (&str, &Expr)| {
            Derivation { name: name.to_owned(), expr: expr.clone() }.to_string()
        };
        derived.map(written).collect()
    }

    /// The derivations behind `names`, in order, as [`derive`](Self::derive) takes them.
    ///
    /// # Errors
    /// If a name is unknown.
    pub fn derivations_of(&self, names: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let needed = self.with_inputs(self.slots(names, self.end())?)?;
        let mut derivations = Vec::new();
        for (name, expr) in needed.into_iter().filter_map(|slot| self.derivation(slot)) {
            derivations.push(Derivation { name: name.to_owned(), expr: expr.clone() }.to_string());
        }
        Ok(derivations)
    }

    /// Records a remark for the question that this view serves.
    pub fn note(&self, note: String) {
        let mut notes = lock(&self.notes);
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    /// The remarks on the opening, on the columns and filters that this view has read, such as
    /// text that matches no row, and those given to [`note`](Self::note).
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for note in self.plan.opening_notes.iter().cloned().chain(self.own_notes()) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes
    }

    fn own_notes(&self) -> Vec<String> {
        lock(&self.notes).clone()
    }

    fn note_all(&self, notes: &[String]) {
        for note in notes {
            self.note(note.clone());
        }
    }

    /// The position from which every column is seen.
    fn end(&self) -> usize {
        self.plan.added.len()
    }

    /// The name and expression of a derived column.
    fn derivation(&self, slot: Slot) -> Option<(&str, &Expr)> {
        let Slot::Added(index) = slot else { return None };
        let added = &self.plan.added[index];
        match &*added.recipe {
            Recipe::Expression(expr) => Some((&added.name, expr)),
            _ => None,
        }
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let filter = self.condition().map(ToString::to_string);
        f.debug_struct("Data").field("names", &self.names()).field("filter", &filter).finish()
    }
}
