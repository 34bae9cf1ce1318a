//! Where the rows of each PSU lie in a frame.

use std::ops::Range;

use stat_math::{blocks, parallel};
use stat_types::Groups;

/// The rows that a thread scans at a time.
const BLOCK: usize = 1 << 18;

#[derive(Debug, Clone)]
pub(super) struct Clusters {
    pub of_row: Groups,
    pub spans: Vec<Span>,
}

/// A PSU's number of rows, and the first and last of them.
#[derive(Debug, Clone, Copy)]
pub(super) struct Span {
    pub rows: u32,
    pub first: u32,
    last: u32,
}

impl Span {
    const EMPTY: Self = Self { rows: 0, first: u32::MAX, last: 0 };

    fn extend(&mut self, other: Self) {
        self.rows += other.rows;
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
    }

    fn is_unbroken(self) -> bool {
        self.last - self.first == self.rows - 1
    }
}

impl Clusters {
    pub fn new(of_row: Groups) -> Self {
        let scan = |block: Range<usize>| {
            let (mut spans, mut first) = (vec![Span::EMPTY; of_row.count()], block.start as u32);
            // Frames are mostly sorted by PSU, so the runs are few.
            for run in of_row.codes()[block].chunk_by(u32::eq) {
                let rows = run.len() as u32;
                spans[run[0] as usize].extend(Span { rows, first, last: first + rows - 1 });
                first += rows;
            }
            spans
        };
        // A block must be long enough to pay for its own table.
        let even = of_row.len().div_ceil(parallel::threads(of_row.len()));
        let block = even.max(4 * of_row.count()).max(BLOCK);
        let spans = blocks::reduce(of_row.len(), block, scan, |mut earlier, later| {
            earlier.iter_mut().zip(later).for_each(|(span, other)| span.extend(other));
            earlier
        });
        Self { of_row, spans }
    }

    /// Each PSU's value, or the first row that differs from the rest of its PSU.
    pub fn constant<T: Copy + PartialEq + Sync>(&self, values: &[T]) -> Result<Vec<T>, usize> {
        let firsts: Vec<T> = self.spans.iter().map(|span| values[span.first as usize]).collect();
        let find = |block: Range<usize>| {
            let mut rows = values[block.clone()].iter().zip(&self.of_row.codes()[block.clone()]);
            Some(block.start + rows.position(|(&value, &psu)| value != firsts[psu as usize])?)
        };
        blocks::reduce(values.len(), BLOCK, find, Option::or).map_or(Ok(firsts), Err)
    }

    /// The rows of the `wanted` PSUs. It takes a pass over the frame only if some are scattered.
    pub fn rows_of(&self, wanted: impl Iterator<Item = u32>) -> ChosenRows {
        let (mut places, mut rows) = (vec![0..0; self.spans.len()], Vec::new());
        let mut is_scattered = vec![false; self.spans.len()];
        for psu in wanted.map(|psu| psu as usize) {
            // With replacement, a PSU may be wanted again.
            if places[psu].end == 0 && !is_scattered[psu] {
                let (span, start) = (self.spans[psu], rows.len() as u32);
                is_scattered[psu] = !span.is_unbroken();
                rows.extend(span.first..span.first + span.rows);
                places[psu] = start..if is_scattered[psu] { start } else { start + span.rows };
            }
        }
        if is_scattered.contains(&true) {
            for (psu, row) in self.find(&is_scattered).into_iter().flatten() {
                let end = &mut places[psu as usize].end;
                rows[*end as usize] = row;
                *end += 1;
            }
        }
        ChosenRows { places, rows }
    }

    /// The PSU and number of each row of the marked PSUs, block by block.
    fn find(&self, is_marked: &[bool]) -> Vec<Vec<(u32, u32)>> {
        let scan = |block: Range<usize>| {
            // Keeping rows without a branch is faster, since they fall at random.
            let (mut found, mut kept) = (Vec::new(), [(0, 0); 256]);
            let codes = self.of_row.codes()[block.clone()].chunks(kept.len());
            for (codes, first) in codes.zip((block.start as u32..).step_by(kept.len())) {
                let mut len = 0;
                for (&psu, row) in codes.iter().zip(first..) {
                    kept[len % kept.len()] = (psu, row);
                    len += usize::from(is_marked[psu as usize]);
                }
                found.extend(&kept[..len]);
            }
            vec![found]
        };
        blocks::reduce(self.of_row.len(), BLOCK, scan, |mut earlier, later| {
            earlier.extend(later);
            earlier
        })
    }
}

/// The rows of some PSUs.
pub(super) struct ChosenRows {
    places: Vec<Range<u32>>,
    rows: Vec<u32>,
}

impl ChosenRows {
    pub fn of(&self, psu: u32) -> &[u32] {
        let Range { start, end } = self.places[psu as usize];
        &self.rows[start as usize..end as usize]
    }
}
