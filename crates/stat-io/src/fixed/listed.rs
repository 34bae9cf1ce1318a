//! Records with list input, whose fields lie where the words of each line put them.

use std::ops::Range;

use super::format::Positioned;
use super::layout::Start;
use crate::error::{Error, Result};
use crate::table::scatter;
use crate::text::{Block, Format, Located, Numbers, Records, Text};

/// The most fields whose bounds are kept for one block.
const MAX_CELLS: usize = 1 << 25;

pub(super) struct Listed(pub Positioned);

impl AsRef<Positioned> for Listed {
    fn as_ref(&self) -> &Positioned {
        &self.0
    }
}

impl Listed {
    fn span(&self, records: &Records, row: usize, column: usize) -> Range<usize> {
        let at = 2 * (row * self.0.layout.fields().len() + column);
        records.bounds[at] as usize..records.bounds[at + 1] as usize
    }
}

impl Format for Listed {
    fn split(&self, text: &Text, block: &Block, records: &mut Records) -> Result<()> {
        self.0.split(text, block, records)?;
        let layout = &self.0.layout;
        if records.rows.len() * layout.fields().len() > MAX_CELLS {
            let (place, what) = (text.place(block.offset), "listed fields in a run of short lines");
            return Err(Error::TooLarge { place, limit: MAX_CELLS, what });
        }
        records.bounds.clear();
        for row in &records.rows {
            let line = &block.text[row.start as usize..row.end as usize];
            let find = |from: usize, is_blank: bool| {
                (from..line.len()).find(|&at| (line[at] == b' ') == is_blank).unwrap_or(line.len())
            };
            let mut end = 0_usize;
            for field in layout.fields() {
                let mut start = match field.from {
                    Start::At(start) => start,
                    Start::After(gap) => end.saturating_add_signed(gap),
                };
                end = start + field.width;
                if field.width == 0 {
                    start = find(start, false);
                    end = find(start, true);
                    if start == end && !layout.reading.allows_short_lines {
                        let place = text.place(block.offset + u64::from(row.start));
                        return Err(Error::TooFewWords { place, column: field.name.clone() });
                    }
                }
                records.bounds.extend([start, end].map(|at| row.start + at.min(line.len()) as u32));
            }
        }
        Ok(())
    }

    fn row_start(&self, records: &Records, row: usize) -> usize {
        self.0.row_start(records, row)
    }

    fn spans<'a>(
        &'a self,
        _: &'a Block,
        records: &'a Records,
        column: usize,
    ) -> impl Iterator<Item = Range<usize>> + Clone + 'a {
        (0..records.rows.len()).map(move |row| self.span(records, row, column))
    }

    fn numbers(&self, mut at: Located, column: usize, out: &mut [f64]) -> Result<Option<Numbers>> {
        let spans = self.spans(at.block, at.records, column);
        let decimals = self.0.layout.fields()[column].decimals;
        self.0.parse(&mut at, spans, decimals, |_| column, out).map(Some)
    }

    fn matrix(
        &self,
        mut at: Located,
        columns: &[usize],
        rows: &[usize],
        out: &mut [f64],
    ) -> Result<()> {
        let (records, mut values) = (at.records, vec![0.0; rows.len()]);
        for (position, &column) in columns.iter().enumerate() {
            let spans = rows.iter().map(|&row| self.span(records, row, column));
            let decimals = self.0.layout.fields()[column].decimals;
            self.0.parse(&mut at, spans, decimals, |_| column, &mut values)?;
            scatter(&values, position, columns.len(), out);
        }
        Ok(())
    }
}
