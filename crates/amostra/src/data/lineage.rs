//! What a derived column is made from.

use std::collections::BTreeSet;

use stat_formula::Expr;

use super::{Data, Recipe, Slot};
use crate::Result;

/// A column of one table, told apart from any other that has or had its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct ColumnId(Slot);

pub(crate) type ColumnIds = BTreeSet<ColumnId>;

impl Data {
    pub(crate) fn ids(&self, names: &[impl AsRef<str>]) -> Result<ColumnIds> {
        Ok(self.slots(names, self.end())?.into_iter().map(ColumnId).collect())
    }

    pub(crate) fn name_of_id(&self, column: ColumnId) -> &str {
        self.name_of(column.0)
    }

    /// The columns of the files, joined ones included, that `names` are, or are made from.
    pub(crate) fn stored_inputs(&self, names: &[impl AsRef<str>]) -> Result<Vec<&str>> {
        let mut inputs = self.with_inputs(self.slots(names, self.end())?)?;
        inputs.retain(|&slot| matches!(slot, Slot::File(_)) || self.joined(slot).is_some());
        Ok(inputs.into_iter().map(|slot| self.name_of(slot)).collect())
    }

    /// Every row of the files' own and joined columns, with none hidden by an added one.
    pub(crate) fn underived(&self) -> Self {
        let mut data = self.unfiltered();
        let plan = data.plan_mut();
        plan.added.retain(|added| matches!(*added.recipe, Recipe::Joined { .. }));
        plan.added_names = plan.added.iter().map(|added| &added.name).collect();
        data
    }

    /// Whether a column holds values of the files: it is neither derived nor computed.
    pub(crate) fn is_original(&self, column: ColumnId) -> bool {
        self.joined(column.0).is_some()
            || !self.is_derived(column) && self.exact_slot(self.name_of(column.0), 0).is_some()
    }

    /// Whether a column is made from others, by an expression or by the caller.
    pub(crate) fn is_derived(&self, column: ColumnId) -> bool {
        self.definition(column).is_some() || self.inputs_of_foreign(column.0).is_some()
    }

    /// The expression of a derived column.
    pub(crate) fn definition(&self, column: ColumnId) -> Option<&Expr> {
        Some(self.derivation(column.0)?.1)
    }

    /// The `columns` with all that they are derived from. `inputs` gives the names to follow from
    /// each expression. Those of a foreign column are all followed.
    pub(crate) fn lineage(
        &self,
        columns: &ColumnIds,
        inputs: impl Fn(ColumnId, &Expr) -> &[String],
    ) -> Result<ColumnIds> {
        let mut pending = Vec::from_iter(columns.iter().copied());
        let mut lineage = ColumnIds::new();
        while let Some(column) = pending.pop() {
            if lineage.insert(column)
                && let Slot::Added(position) = column.0
            {
                let names = match self.definition(column) {
                    Some(expr) => inputs(column, expr),
                    None => self.inputs_of_foreign(column.0).unwrap_or_default(),
                };
                pending.extend(self.slots(names, position)?.into_iter().map(ColumnId));
            }
        }
        Ok(lineage)
    }
}
