//! Reads the file columns that are needed in one pass, then computes the added ones in order.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use stat_formula::{Column, Expr, Kind, Scope};
use stat_types::Progress;
use stat_types::metadata::UNIT;

use super::cache::Noted;
use super::{Data, Frame, Recipe, Slot};
use crate::{Error, Result};

impl Data {
    /// The named columns, for the rows that pass the filter.
    ///
    /// # Errors
    /// Those of [`read_all`](Self::read_all).
    pub fn read(&self, names: &[impl AsRef<str>]) -> Result<Frame> {
        Ok(self.read_all(names)?.only_selected())
    }

    /// The named columns for every row, with the filter as [`Frame::selected`].
    ///
    /// # Errors
    /// An unknown name, a fault in a file, a derived value that is undefined in a selected row,
    /// or a filter that no row passes.
    pub fn read_all(&self, names: &[impl AsRef<str>]) -> Result<Frame> {
        self.load(names)?;
        let frame = self.frame(names, self.end())?.with_selected(self.selection()?);
        for slot in self.slots(names, self.end())? {
            if let Some((name, expr)) = self.derivation(slot)
                && frame.column(name)?.kind() == Kind::Number
                && let Some(row) =
                    frame.first_infinite(&frame.column(name)?.unlabelled().numbers()?)
            {
                let expression = format!("{name} = {expr}");
                return Err(frame.trace(stat_formula::Error::Undefined { expression, row }));
            }
        }
        Ok(frame)
    }

    /// Reads the named columns, and those of the filter, in one pass over the files. Later reads
    /// of any of them cost nothing, from this table or any that is made from it.
    ///
    /// # Errors
    /// An unknown name, or a fault in a file or an expression.
    pub fn load(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let needed = self.needed_for(names)?;
        let mut stored = [&needed[..], &self.stored_keys()?].concat();
        stored.sort();
        stored.dedup();
        let passing = self.passing_keys(names, &needed)?;
        stored.retain(|slot| !passing.contains(slot));
        self.load_stored(&stored)?;
        self.load_joins(&needed)?;
        let is_due = |&slot: &Slot| {
            self.cached(slot).is_none()
                && self.derivation(slot).is_some_and(|(_, expr)| expr.has_window())
        };
        let mut maker = self.clone();
        if !passing.is_empty() && needed.iter().any(is_due) {
            maker = self.forgetful();
            maker.load_stored(&Vec::from_iter(passing))?;
        }
        let stored = needed.iter().filter(|slot| matches!(slot, Slot::File(_)));
        self.note_all(
            &self.source.notes(&stored.map(|&slot| self.name_of(slot)).collect::<Vec<_>>()),
        );
        for slot in needed {
            if let Slot::Added(index) = slot {
                let made = self.plan.added[index]
                    .column
                    .get_or_make(self.progress(), || maker.make(index))?;
                self.note_all(&made.notes);
            }
        }
        Ok(())
    }

    /// The named columns and those of the filter, with all that they depend on.
    pub(super) fn needed_for(&self, names: &[impl AsRef<str>]) -> Result<Vec<Slot>> {
        self.with_inputs(self.wanted_for(names)?)
    }

    /// The `needed` columns that only part the rows of windows. Like the keys of a join they are
    /// seldom needed again, so they are not kept if they can be read on their own.
    fn passing_keys(&self, names: &[impl AsRef<str>], needed: &[Slot]) -> Result<BTreeSet<Slot>> {
        let (mut keys, mut kept) = (BTreeSet::new(), self.wanted_for(names)?);
        if !self.source.is_columnar() {
            return Ok(keys);
        }
        for &slot in needed {
            let Slot::Added(index) = slot else { continue };
            match &*self.plan.added[index].recipe {
                Recipe::Expression(expr) => {
                    keys.extend(self.slots(expr.columns(), index)?);
                    kept.extend(self.slots(expr.operands(), index)?);
                }
                Recipe::Code { inputs, .. } => kept.extend(self.slots(inputs, index)?),
                Recipe::Joined { .. } => {}
            }
        }
        kept.iter().for_each(|slot| _ = keys.remove(slot));
        keys.retain(|slot| matches!(slot, Slot::File(_)));
        Ok(keys)
    }

    fn wanted_for(&self, names: &[impl AsRef<str>]) -> Result<Vec<Slot>> {
        let mut wanted = self.slots(names, self.end())?;
        for filter in &self.plan.filters {
            wanted.extend(self.inputs_of(&filter.condition, filter.position)?);
        }
        Ok(wanted)
    }

    fn load_stored(&self, needed: &[Slot]) -> Result<()> {
        let stored = &*self.stored;
        let lacking = || {
            let mut lacking = Vec::new();
            for &slot in needed {
                if let Slot::File(index) = slot
                    && stored.columns[index].get().is_none()
                {
                    lacking.push(index);
                }
            }
            (!lacking.is_empty() || stored.rows.get().is_none()).then_some(lacking)
        };
        if lacking().is_none() {
            return Ok(());
        }
        let _turn = stored.turns.wait(self.progress())?;
        let Some(lacking) = lacking() else { return Ok(()) };
        let names: Vec<&str> = lacking.iter().map(|&at| self.name_of(Slot::File(at))).collect();
        let batch = self.source.read(&names)?;
        stored.rows.get_or_init(|| batch.num_rows());
        for (index, column) in lacking.into_iter().zip(Column::all_of(&batch)?) {
            stored.columns[index].get_or_init(|| column);
        }
        Ok(())
    }

    fn make(&self, index: usize) -> Result<Noted<Column>> {
        let added = &self.plan.added[index];
        self.noting(|data| {
            let column = match &*added.recipe {
                Recipe::Code { inputs, compute } => compute(&data.frame(inputs, index)?)?,
                Recipe::Joined { join, column } => data.look_up(*join, column)?,
                Recipe::Expression(expr) => {
                    let scope = data.scope(index);
                    let column = expr.evaluate(&scope).map_err(|error| data.trace(error))?;
                    with_units(column, data.frame(expr.columns(), index)?.columns())
                }
            };
            Ok(column.renamed(&added.name))
        })
    }

    /// Which rows pass every filter; `None` if there is none.
    fn selection(&self) -> Result<Option<Arc<[bool]>>> {
        let mut selected: Option<Arc<[bool]>> = None;
        for filter in &self.plan.filters {
            let select = |data: &Self| {
                let scope = data.scope(filter.position);
                let passed = filter.condition.select_among(&scope, selected.as_deref());
                Ok(passed.map_err(|error| data.trace(error))?.into())
            };
            let made = filter.selected.get_or_make(self.progress(), || self.noting(select))?;
            self.note_all(&made.notes);
            if !made.value.contains(&true) {
                let condition = self.condition_text().unwrap_or_default();
                let notes: String = made.notes.iter().map(|note| format!("; {note}")).collect();
                return Err(Error::data(format!(
                    "no row meets the condition `{condition}`{notes}"
                )));
            }
            selected = Some(Arc::clone(&made.value));
        }
        Ok(selected)
    }

    /// Runs `make` on a view of its own, so that its remarks can be kept beside its result.
    fn noting<T>(&self, make: impl FnOnce(&Self) -> Result<T>) -> Result<Noted<T>> {
        let view = Self { notes: Arc::default(), ..self.clone() };
        Ok(Noted { value: make(&view)?, notes: view.own_notes() })
    }

    fn trace(&self, error: stat_formula::Error) -> Error {
        Frame::new(self.clone(), Vec::new(), 0).trace(error)
    }

    /// A column as it was read or computed, if it has been.
    pub(super) fn cached(&self, slot: Slot) -> Option<&Column> {
        match slot {
            Slot::File(index) => self.stored.columns[index].get(),
            Slot::Added(index) => self.plan.added[index].column.get().map(|made| &made.value),
        }
    }

    /// A column with the table's annotations. Labels describe the codes of the original, and not
    /// those of a column that is derived under its name.
    pub(super) fn annotated(&self, slot: Slot, mut column: Column) -> Column {
        if self.derivation(slot).is_none() {
            for (key, value) in self.plan.annotations.get(self.name_of(slot)).into_iter().flatten()
            {
                column = column.with_metadata(key, value);
            }
        }
        column
    }

    pub(super) fn inputs_of(&self, expr: &Expr, position: usize) -> Result<Vec<Slot>> {
        let mut inputs = self.slots(expr.columns(), position)?;
        if expr.has_window() {
            let keys = self.plan.window_keys.iter().chain(&self.plan.copy_key);
            inputs.extend(keys.filter_map(|key| self.exact_slot(key, position)));
        }
        Ok(inputs)
    }

    /// The slots with all that they depend on: those of the files, then the added ones in order.
    pub(super) fn with_inputs(&self, mut pending: Vec<Slot>) -> Result<Vec<Slot>> {
        let mut needed = BTreeSet::new();
        while let Some(slot) = pending.pop() {
            if needed.insert(slot)
                && let Slot::Added(index) = slot
            {
                pending.extend(match &*self.plan.added[index].recipe {
                    Recipe::Expression(expr) => self.inputs_of(expr, index)?,
                    Recipe::Code { inputs, .. } => self.slots(inputs, index)?,
                    Recipe::Joined { .. } => Vec::new(),
                });
            }
        }
        Ok(needed.into_iter().collect())
    }

    /// Every row of columns that are loaded already.
    fn frame(&self, names: &[impl AsRef<str>], position: usize) -> Result<Frame> {
        let scope = self.scope(position);
        let mut seen = HashSet::new();
        let mut columns = Vec::new();
        for (name, slot) in names.iter().zip(self.slots(names, position)?) {
            if seen.insert(slot) {
                columns.push(scope.column(name.as_ref())?);
            }
        }
        Ok(Frame::new(self.clone(), columns, scope.rows()))
    }

    fn scope(&self, position: usize) -> LoadedScope<'_> {
        LoadedScope { data: self, position }
    }
}

/// A derived column in the units of its inputs, such as the prices of a deflator.
fn with_units(column: Column, inputs: &[Column]) -> Column {
    let units = inputs.iter().filter_map(|input| input.metadata(UNIT));
    let units: BTreeSet<&str> = units.flat_map(|unit| unit.split(" and ")).collect();
    if units.is_empty() {
        return column;
    }
    column.with_metadata(UNIT, &Vec::from_iter(units).join(" and "))
}

/// The loaded columns, as the added column at `position` sees them.
struct LoadedScope<'a> {
    data: &'a Data,
    position: usize,
}

impl Scope for LoadedScope<'_> {
    fn rows(&self) -> usize {
        self.data.stored.rows.get().copied().unwrap_or_default()
    }

    fn column(&self, name: &str) -> Result<Column, stat_formula::Error> {
        let unknown = || stat_formula::Error::UnknownColumn(name.to_owned());
        let slot = self.data.slot(name, self.position).map_err(|_| unknown())?;
        let column = self.data.cached(slot).ok_or_else(unknown)?;
        Ok(self.data.annotated(slot, column.clone()))
    }

    fn window_keys(&self) -> Vec<Column> {
        let keys = self.data.plan.window_keys.iter().filter_map(|key| self.column(key).ok());
        // A key with a single value parts nothing.
        keys.filter(|key| key.groups().count() > 1).collect()
    }

    fn copy_key(&self) -> Option<Column> {
        self.column(self.data.plan.copy_key.as_ref()?).ok()
    }

    fn progress(&self) -> &Progress {
        self.data.progress()
    }

    fn note(&self, note: String) {
        self.data.note(note);
    }
}
