//! What the files say of the columns that have been read.

use stat_formula::Column;
use stat_types::metadata::{DESCRIPTION, LABELS};

use super::{Data, Slot};

impl Data {
    /// The columns read so far that have a description or labels, without their rows. It reads
    /// nothing.
    pub(crate) fn described(&self) -> impl Iterator<Item = Column> {
        let stored = (0..self.stored.columns.len()).map(Slot::File);
        let slots = stored.chain((0..self.end()).map(Slot::Added));
        let is_hidden = |slot: Slot| self.exact_slot(self.name_of(slot), self.end()) != Some(slot);
        slots.filter_map(move |slot| {
            let column = self.annotated(slot, self.cached(slot)?.take(&[]));
            let says = column.metadata(DESCRIPTION).or(column.metadata(LABELS)).is_some();
            (says && !is_hidden(slot)).then_some(column)
        })
    }
}
