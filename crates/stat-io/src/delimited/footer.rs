//! Notes such as `Fonte: IBGE`, which are no rows of the table.

use std::ops::Range;

use super::index;
use crate::text::Records;
use crate::text::number::is_number;

const NOTES: [&str; 9] =
    ["Fonte:", "Fontes:", "Source:", "Sources:", "Nota:", "Notas:", "Note:", "Notes:", "Obs.:"];

pub(crate) fn starts_note(cell: &[u8]) -> bool {
    NOTES.iter().any(|note| cell.starts_with(note.as_bytes()))
}

/// Whether a row is only a line such as `Fonte: IBGE`.
pub(super) fn is_note<'a>(mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
    cells.next().is_some_and(starts_note) && cells.all(<[u8]>::is_empty)
}

/// The row at which the notes start under a table that ends with these `records`.
///
/// They are lone words that start like a note, or a phrase that an empty row sets apart. In a file
/// of `only_words` every row is a lone word, so there it takes both.
pub(super) fn start(
    text: &[u8],
    records: &Records,
    width: usize,
    only_words: bool,
) -> Option<usize> {
    let cells = |row: &Range<u32>| index::cells(text, &records.bounds, row);
    let rows = &records.rows;
    let is_empty = |row: usize| cells(&rows[row]).all(<[u8]>::is_empty);
    let follows_gap = |row: usize| row > 0 && is_empty(row - 1);
    let (mut start, mut needs_gap) = (None, only_words);
    for row in (0..rows.len()).rev().filter(|&row| !is_empty(row)) {
        let mut filled = cells(&rows[row]).filter(|cell| !cell.is_empty());
        let (Some(cell), None) = (filled.next(), filled.next()) else {
            // Where every row follows a gap, a gap sets nothing apart.
            let gap = (row + 1..rows.len()).find(|&next| !is_empty(next));
            let is_phrase = |next: usize| cells(&rows[next]).any(|cell| cell.contains(&b' '));
            let apart =
                gap.filter(|&next| follows_gap(next) && !follows_gap(row) && is_phrase(next));
            return apart.or(start);
        };
        if starts_note(cell) && (!needs_gap || follows_gap(row)) {
            start = Some(row);
        } else if is_number(cell) || width == 1 && !starts_note(cell) {
            break;
        }
        // A single word in a row of full width is as likely a case as the rest of a note.
        needs_gap |= rows[row].len() >= width && !cell.contains(&b' ');
    }
    start
}
