//! A stack of files, cut down to those that a question needs.

use super::{Data, Frame, Recipe, Slot};
use crate::{Column, Result};

impl Data {
    /// [`compute`](Self::compute) for a column whose values each come from their own row.
    pub(crate) fn compute_by_row(
        self,
        name: &str,
        inputs: &[&str],
        compute: impl Fn(&Frame) -> Result<Column> + Send + Sync + 'static,
    ) -> Result<Self> {
        let mut data = self.compute(name, inputs, compute)?;
        if let Some(added) = data.plan_mut().added.last_mut() {
            added.is_by_row = true;
        }
        Ok(data)
    }

    /// Whether the named columns and the filter are the same for a row whatever other rows the
    /// table has, and some are still to be read.
    pub(crate) fn gains_by_excerpt(&self, names: &[impl AsRef<str>]) -> Result<bool> {
        let is_by_row = |&slot: &Slot| {
            let Slot::Added(index) = slot else { return true };
            let added = &self.plan.added[index];
            added.is_by_row
                || matches!(&*added.recipe, Recipe::Expression(expr) if !expr.has_window())
        };
        let needed = self.needed_for(names)?;
        Ok(self.source.file_names().len() > 1
            && self.plan.joins.is_empty()
            && self.condition().is_none_or(|condition| !condition.has_window())
            && needed.iter().all(is_by_row)
            && needed.iter().any(|&slot| self.cached(slot).is_none()))
    }

    /// The table of only the files in which some row `is_wanted`; `None` if that is all or none.
    pub(crate) fn excerpt(&self, is_wanted: impl Fn(usize) -> bool) -> Result<Option<Self>> {
        let (mut start, mut kept) = (0, Vec::new());
        for rows in self.source.file_rows()? {
            kept.push((start..start + rows).any(&is_wanted));
            start += rows;
        }
        let source = self.source.of_files(|file| kept[file]).filter(|_| kept.contains(&false));
        Ok(source.map(|source| self.with_source(source)))
    }

    /// The same derivations, filters and annotations on the files and columns of an `excerpt`.
    pub(crate) fn on_excerpt(&self, excerpt: &Self) -> Self {
        Self { stored: excerpt.stored.clone(), ..self.with_source(excerpt.source().clone()) }
    }
}
