//! Reads a table that may be too large to hold, a run of rows at a time.

use std::ops::ControlFlow;

use arrow_array::RecordBatch;
use stat_formula::Column;

use super::{Data, Slot};
use crate::Result;

impl Data {
    /// Hands `each` the named columns, for the rows that pass the filter, in one or more pieces.
    /// Only added columns, and those that they and the filter use, are held whole.
    ///
    /// # Errors
    /// Those of [`read_all`](Self::read_all) and of `each`.
    pub fn read_pieces(
        &self,
        names: &[impl AsRef<str>],
        mut each: impl FnMut(Vec<Column>) -> Result<()> + Send,
    ) -> Result<()> {
        let mut slots = self.slots(names, self.end())?;
        let mut seen = std::collections::HashSet::new();
        slots.retain(|&slot| seen.insert(slot));
        let names_of = |stored: bool| {
            let slots = slots.iter().filter(|slot| matches!(slot, Slot::File(_)) == stored);
            slots.map(|&slot| self.name_of(slot)).collect::<Vec<_>>()
        };
        let (stored, added) = (names_of(true), names_of(false));
        let needs_whole =
            !added.is_empty() || self.condition().is_some() || !self.plan.joins.is_empty();
        let whole = needs_whole.then(|| self.read_all(&added)).transpose()?;

        let mut end = 0;
        let mut join = |piece: RecordBatch| {
            let start = end;
            end += piece.num_rows() as u32;
            let selected = whole.as_ref().and_then(|whole| whole.selected());
            let is_kept = |&row: &u32| selected.is_none_or(|selected| selected[row as usize]);
            let rows: Vec<u32> = (start..end).filter(is_kept).collect();
            let own_rows: Vec<u32> = rows.iter().map(|row| row - start).collect();
            let mut stored = Column::all_of(&piece)?.into_iter();
            let mut added = whole.iter().flat_map(|whole| whole.columns()).map(|c| c.take(&rows));
            let next = |&slot: &Slot| match slot {
                Slot::File(_) => {
                    let column = stored.next()?;
                    let kept = if selected.is_some() { column.take(&own_rows) } else { column };
                    Some(self.annotated(slot, kept))
                }
                Slot::Added(_) => added.next(),
            };
            each(slots.iter().filter_map(next).collect())
        };
        let mut outcome = Ok(());
        self.source.read_pieces(&stored, |piece| {
            outcome = join(piece);
            Ok(if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        self.note_all(&self.source.notes(&stored));
        outcome
    }
}
