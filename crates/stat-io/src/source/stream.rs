//! Folding many numeric columns without holding them.

use std::ops::Range;

use super::Source;
use crate::error::{Error, Result};
use crate::pipeline::map_jobs;

/// Consecutive rows of a band of columns; see [`Source::stream`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Piece<'a> {
    /// The row of the table at which the piece starts, from 0.
    pub first_row: usize,
    /// The band, as positions in the list of streamed columns.
    pub columns: Range<usize>,
    /// The values row by row, `columns.len()` to a row. Missing ones are NaN.
    pub values: &'a [f64],
}

impl Source {
    /// Announces that [`Source::stream`] will follow the next [`Source::read`]. A compressed file
    /// is then inflated once: the read sets these columns aside in a temporary file.
    pub fn expect_stream(&self, columns: &[&str]) {
        // The stream itself reports a column that is not there.
        for (file, own) in self.files.iter().zip(self.choose(columns).unwrap_or_default()) {
            file.table.expect_stream(&own);
        }
    }

    /// Folds numeric columns on every core, in memory that does not grow with the rows.
    ///
    /// The columns are cut into bands: one band per column for Parquet and tables in memory, and
    /// a single band for text. Each band gets a state from `start`, has its pieces folded into it
    /// one at a time in row order, and ends in `finish`. A running sum therefore has the same bits
    /// on any number of threads and from any format. The results are in the order of the columns.
    ///
    /// Rows that `wanted` marks as false may be left out, which saves parsing them.
    ///
    /// # Errors
    /// As for [`Source::read`], and if a value is not a number.
    ///
    /// # Panics
    /// If `wanted` is shorter than the table.
    pub fn stream<S: Send, T: Send>(
        &self,
        columns: &[&str],
        wanted: Option<&[bool]>,
        start: impl Fn(Range<usize>) -> S + Sync,
        fold: impl Fn(&mut S, Piece<'_>) + Sync,
        finish: impl Fn(S) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        let chosen = self.choose(columns)?;
        let file_rows = self.file_rows()?;
        let by_column = self.is_columnar();
        let width = if by_column { 1 } else { columns.len().max(1) };
        let bands = (0..columns.len()).step_by(width).map(|first| first..first + width).collect();
        let task = by_column.then(|| self.options.progress.start("Reading", columns.len() as u64));
        let progress = &self.options.progress;
        let progress = if by_column { progress.silent() } else { progress.clone() };
        let cells = file_rows.iter().sum::<usize>() * columns.len();
        let results = map_jobs(bands, cells, |band: Range<usize>| {
            let mut state = start(band.clone());
            let mut offset = 0;
            for ((file, own), rows) in self.files.iter().zip(&chosen).zip(&file_rows) {
                let wanted = wanted.map(|wanted| &wanted[offset..offset + rows]);
                file.table.stream(&own[band.clone()], wanted, &progress, &mut |row, values| {
                    self.missing.blank_numbers(values);
                    let columns = band.clone();
                    fold(&mut state, Piece { first_row: offset + row, columns, values });
                })?;
                offset += rows;
            }
            task.iter().for_each(|task| task.advance(1));
            Ok(finish(state))
        });
        results.into_iter().collect()
    }
}
