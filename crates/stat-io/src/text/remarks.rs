//! What a pass over a text file meets besides its rows.

/// Of one block, or of all those so far.
#[derive(Clone, Default)]
pub(crate) struct Remarks {
    pub empty_rows: usize,
    /// How many lines of notes were skipped, and the first.
    pub notes: usize,
    pub first_note: Vec<u8>,
    /// Whether the last row, if there is one, is called a total.
    pub ends_in_total: Option<bool>,
    /// The offset of the first record of several lines that each look like a row.
    pub swallowed_rows: Option<u64>,
    /// Whether some record has lines that do not.
    pub has_true_line_breaks: bool,
}

impl Remarks {
    /// Counts a row as a note, unless it is empty.
    pub fn add_note<'a>(&mut self, mut cells: impl Iterator<Item = &'a [u8]>) {
        let Some(note) = cells.find(|cell| !cell.is_empty()) else { return };
        if self.notes == 0 {
            self.first_note = note.into();
        }
        self.notes += 1;
    }

    /// Adds those of the next block.
    pub fn append(&mut self, next: Self) {
        if self.notes == 0 {
            self.first_note = next.first_note;
        }
        self.notes += next.notes;
        self.empty_rows += next.empty_rows;
        self.ends_in_total = next.ends_in_total.or(self.ends_in_total);
        self.swallowed_rows = self.swallowed_rows.or(next.swallowed_rows);
        self.has_true_line_breaks |= next.has_true_line_breaks;
    }
}
