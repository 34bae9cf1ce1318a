//! Columns and conditions that the caller has worked out in a language of its own.

use stat_formula::Column;

use super::{Data, Frame, Recipe, Slot};
use crate::Result;

/// What an added column is there for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Own,
    Foreign,
    /// It serves a filter, and is not among the table's names.
    ForeignCondition,
}

impl Data {
    /// Adds a column that the caller has worked out from the `inputs`. `values` hands it over, if
    /// it is ever needed, for a table of so many rows.
    ///
    /// # Errors
    /// If an input is unknown.
    pub fn with_foreign_column(
        self,
        name: &str,
        inputs: &[&str],
        values: impl Fn(usize) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Self> {
        let data = self.compute(name, inputs, move |frame: &Frame| values(frame.len()))?;
        Ok(data.last_added_as(Role::Foreign))
    }

    /// Filters by such a column, which messages and titles call `description`.
    ///
    /// # Errors
    /// If an input is unknown.
    pub fn with_foreign_filter(
        self,
        description: &str,
        inputs: &[&str],
        values: impl Fn(usize) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut name = description.replace('`', "");
        while self.exact_slot(&name, self.end()).is_some() {
            name = format!("({name})");
        }
        let data = self.with_foreign_column(&name, inputs, values)?;
        data.last_added_as(Role::ForeignCondition).filter(&format!("`{name}`"))
    }

    /// The [condition](Self::condition) for a reader, with each foreign part as its author wrote it.
    pub(crate) fn condition_text(&self) -> Option<String> {
        let mut text = self.condition()?.to_string();
        for added in self.plan.added.iter().filter(|added| added.role == Role::ForeignCondition) {
            text = text.replace(&format!("`{}`", added.name), &added.name);
        }
        Some(text)
    }

    fn last_added_as(mut self, role: Role) -> Self {
        if let Some(added) = self.plan_mut().added.last_mut() {
            added.role = role;
        }
        self
    }

    /// The inputs of the foreign columns that `names` are, or are made from.
    pub(crate) fn foreign_inputs(&self, names: &[impl AsRef<str>]) -> Result<Vec<String>> {
        let slots = self.with_inputs(self.slots(names, self.end())?)?;
        Ok(slots
            .into_iter()
            .filter_map(|slot| self.inputs_of_foreign(slot))
            .flatten()
            .cloned()
            .collect())
    }

    /// `None` unless the column is foreign.
    pub(super) fn inputs_of_foreign(&self, slot: Slot) -> Option<&[String]> {
        let Slot::Added(index) = slot else { return None };
        let added = &self.plan.added[index];
        match &*added.recipe {
            Recipe::Code { inputs, .. } if added.role != Role::Own => Some(inputs),
            _ => None,
        }
    }
}
