//! What people put under a table: notes, which are skipped, and totals, which are refused.

use super::Delimited;
use crate::error::{Error, Result};
use crate::pipeline::lock;
use crate::table::Table;
use crate::text::{Cells, Plan};

const NOTES: [&str; 9] =
    ["Fonte:", "Fontes:", "Source:", "Sources:", "Nota:", "Notas:", "Note:", "Notes:", "Obs.:"];
const TOTALS: [&str; 8] =
    ["total", "totals", "totais", "grand total", "total geral", "sum", "soma", "all"];

#[inline]
pub(super) fn may_start_note(byte: u8) -> bool {
    matches!(byte, b'F' | b'S' | b'N' | b'O')
}

/// Whether a row is only a line such as `Fonte: IBGE`.
pub(super) fn is_note<'a>(mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
    let Some(first) = cells.next() else { return false };
    first.contains(&b':')
        && NOTES.iter().any(|note| first.starts_with(note.as_bytes()))
        && cells.all(<[u8]>::is_empty)
}

pub(super) fn is_labelled_total<'a>(mut cells: impl Iterator<Item = &'a [u8]>) -> bool {
    cells.find(|cell| !cell.is_empty()).is_some_and(|label| {
        let label = label.strip_suffix(b":").unwrap_or(label);
        TOTALS.iter().any(|total| label.eq_ignore_ascii_case(total.as_bytes()))
    })
}

impl Delimited {
    /// Refuses a last row that is called a total and is one, since it would be counted as a case.
    /// It needs an earlier pass to have seen that row.
    pub(super) fn refuse_totals(&self, rows: usize, progress: &stat_types::Progress) -> Result<()> {
        let (offset, is_labelled) = *lock(&self.scanner.format.last_row);
        if !is_labelled || rows < 3 {
            return Ok(());
        }
        let plans = (0..self.headings().len()).map(|column| Plan { column, as_text: false });
        let (_, columns) = self.scanner.collect(&plans.collect::<Vec<_>>(), progress)?;
        let ends_in_sum = |cells: &Cells| {
            let Cells::Numbers(values, _) = cells else { return false };
            let Some((&last, rest)) = values.split_last() else { return false };
            let sum: f64 = rest.iter().filter(|value| !value.is_nan()).sum();
            // The total may have been saved with fewer digits.
            (sum - last).abs() < 1e-3 * last.abs()
        };
        columns.iter().position(ends_in_sum).map_or(Ok(()), |column| {
            let column = self.headings()[column].name.clone();
            Err(Error::TotalRow { place: self.scanner.text.place(offset), column })
        })
    }
}
