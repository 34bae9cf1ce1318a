//! Reads the file columns that are needed in one pass, then computes the added ones in order.

use std::collections::{BTreeSet, HashSet};

use stat_formula::{Column, Expr, Kind, Scope};

use super::{Data, Frame, Recipe, Slot, lock};
use crate::{Error, Result};

impl Data {
    /// The named columns, for the rows that pass the filter.
    ///
    /// # Errors
    /// Those of [`read_all`](Self::read_all).
    pub fn read(&self, names: &[impl AsRef<str>]) -> Result<Frame<'_>> {
        Ok(self.read_all(names)?.only_selected())
    }

    /// The named columns for every row, with the filter as [`Frame::selected`].
    ///
    /// # Errors
    /// An unknown name, a fault in a file, a derived value that is undefined in a selected row,
    /// or a filter that no row passes.
    pub fn read_all(&self, names: &[impl AsRef<str>]) -> Result<Frame<'_>> {
        self.load(names)?;
        let mut frame = self.frame(names, self.added.len())?;
        if let Some(filter) = &self.filter {
            let selected =
                filter.select(&self.scope(self.added.len())).map_err(|error| frame.trace(error))?;
            if !selected.contains(&true) {
                let notes: String = self.notes().iter().map(|note| format!("; {note}")).collect();
                return Err(Error::Data(format!("no row meets the condition `{filter}`{notes}")));
            }
            frame = frame.with_selected(selected);
        }
        for slot in self.slots(names, self.added.len())? {
            if let Slot::Added(index) = slot
                && let (name, Recipe::Expression(expr)) = &self.added[index]
                && frame.column(name)?.kind() == Kind::Number
                && let Some(row) = frame.first_infinite(&frame.column(name)?.numbers()?)
            {
                let expression = format!("{name} = {expr}");
                return Err(frame.trace(stat_formula::Error::Undefined { expression, row }));
            }
        }
        Ok(frame)
    }

    /// Reads the named columns, and those of the filter, in one pass over the files. Later reads
    /// of any of them cost nothing.
    ///
    /// # Errors
    /// An unknown name, or a fault in a file or an expression.
    pub fn load(&self, names: &[impl AsRef<str>]) -> Result<()> {
        let mut wanted = self.slots(names, self.added.len())?;
        if let Some(filter) = &self.filter {
            wanted.extend(self.inputs_of(filter, self.added.len())?);
        }
        let mut needed = self.with_inputs(wanted)?;
        needed.retain(|slot| !lock(&self.loaded).columns.contains_key(slot));
        let (stored, added) =
            needed.split_at(needed.partition_point(|slot| matches!(slot, Slot::File(_))));

        if !stored.is_empty() || lock(&self.loaded).rows.is_none() {
            let names: Vec<&str> = stored.iter().map(|&slot| self.name_of(slot)).collect();
            let batch = self.source.read(&names)?;
            lock(&self.loaded).rows = Some(batch.num_rows());
            stored
                .iter()
                .zip(Column::all_of(&batch)?)
                .for_each(|(&slot, column)| self.keep(slot, column));
        }
        for &slot in added {
            if let Slot::Added(index) = slot {
                self.keep(slot, self.make(index)?);
            }
        }
        Ok(())
    }

    fn make(&self, index: usize) -> Result<Column> {
        match &self.added[index].1 {
            Recipe::Code { inputs, compute } => compute(&self.frame(inputs, index)?),
            Recipe::Expression(expr) => {
                let frame = self.frame(expr.columns(), index)?;
                expr.evaluate(&self.scope(index)).map_err(|error| frame.trace(error))
            }
        }
    }

    fn keep(&self, slot: Slot, column: Column) {
        let name = self.name_of(slot);
        // Labels describe the codes of the original, not of a column derived under its name.
        let is_derived = matches!(slot, Slot::Added(index) if matches!(self.added[index].1, Recipe::Expression(_)));
        let metadata = self.metadata.get(name).filter(|_| !is_derived).into_iter().flatten();
        let column = metadata
            .fold(column.renamed(name), |column, (key, value)| column.with_metadata(key, value));
        lock(&self.loaded).columns.insert(slot, column);
    }

    fn inputs_of(&self, expr: &Expr, position: usize) -> Result<Vec<Slot>> {
        let mut inputs = self.slots(expr.columns(), position)?;
        if expr.has_window() {
            inputs.extend(self.window_keys.iter().filter_map(|key| self.exact_slot(key, position)));
        }
        Ok(inputs)
    }

    /// The slots with all that they depend on: those of the files, then the added ones in order.
    pub(super) fn with_inputs(&self, mut pending: Vec<Slot>) -> Result<Vec<Slot>> {
        let (mut stored, mut added) = (BTreeSet::new(), BTreeSet::new());
        while let Some(slot) = pending.pop() {
            match slot {
                Slot::File(index) => stored.extend([index]),
                Slot::Added(index) if added.insert(index) => {
                    pending.extend(match &self.added[index].1 {
                        Recipe::Expression(expr) => self.inputs_of(expr, index)?,
                        Recipe::Code { inputs, .. } => self.slots(inputs, index)?,
                    })
                }
                Slot::Added(_) => {}
            }
        }
        Ok(stored.into_iter().map(Slot::File).chain(added.into_iter().map(Slot::Added)).collect())
    }

    /// Every row of columns that are loaded already.
    fn frame(&self, names: &[impl AsRef<str>], position: usize) -> Result<Frame<'_>> {
        let scope = self.scope(position);
        let mut seen = HashSet::new();
        let mut columns = Vec::new();
        for (name, slot) in names.iter().zip(self.slots(names, position)?) {
            if seen.insert(slot) {
                columns.push(scope.column(name.as_ref())?);
            }
        }
        Ok(Frame::new(self, columns, scope.rows()))
    }

    fn scope(&self, position: usize) -> LoadedScope<'_> {
        LoadedScope { data: self, position }
    }
}

/// The loaded columns, as the added column at `position` sees them.
struct LoadedScope<'a> {
    data: &'a Data,
    position: usize,
}

impl Scope for LoadedScope<'_> {
    fn rows(&self) -> usize {
        lock(&self.data.loaded).rows.unwrap_or_default()
    }

    fn column(&self, name: &str) -> Result<Column, stat_formula::Error> {
        let slot = self.data.slot(name, self.position).ok();
        let column = slot.and_then(|slot| lock(&self.data.loaded).columns.get(&slot).cloned());
        column.ok_or_else(|| stat_formula::Error::UnknownColumn(name.to_owned()))
    }

    fn window_keys(&self) -> Vec<Column> {
        self.data.window_keys.iter().filter_map(|key| self.column(key).ok()).collect()
    }

    fn note(&self, note: String) {
        self.data.note(note);
    }
}
