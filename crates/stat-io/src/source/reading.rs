//! Reads columns from each file, stacks them, and applies what holds for every format.

use std::ops::ControlFlow;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Metadata, Schema};
use stat_types::metadata::{SINGLE, STRAY_ROW};

use super::{Source, StackedFile};
use crate::column::Kind;
use crate::dictionary::rewrite_texts;
use crate::error::{Error, Result};
use crate::labelled::coverage::Coverage;
use crate::pipeline::{GO_ON, lock, map_jobs};
use crate::stacking::{self, Part};
use crate::table::{Columns, Heading};
use crate::text::{spells_numbers, stray_row};

/// What the files say of a column that is being read.
struct Described<'a> {
    name: &'a str,
    metadata: Metadata,
    /// Whether its text, if it turns out to be text, may be numbers with a word among them.
    may_be_numbers: bool,
}

impl Source {
    /// Reads whole columns, in the order asked.
    ///
    /// # Errors
    /// If a column is not in every file, or a file is damaged, malformed or ambiguous.
    pub fn read(&self, columns: &[&str]) -> Result<RecordBatch> {
        let chosen = self.choose(columns)?;
        let described = self.describe(columns, &chosen)?;
        let progress = &self.options.progress;
        let reads = self.files.iter().zip(&chosen).map(|(file, own)| file.read(own, progress));
        let mut reads = reads.collect::<Result<Vec<_>>>()?;
        if reads.len() == 1 {
            return self.batch(&described, reads.remove(0));
        }
        let mut arrays = Vec::new();
        // Column by column, so that only one is ever held twice.
        for column in (0..columns.len()).rev() {
            progress.check()?;
            let own = reads.iter_mut().filter_map(|read| read.arrays.pop());
            let parts = self.files.iter().zip(self.headings(&chosen, column)).zip(own);
            let parts = parts.map(|((file, heading), array)| Part {
                file: file.table.file(),
                heading,
                array,
            });
            let as_written = |file: usize| self.as_written(&self.files[file], chosen[file][column]);
            arrays.push(stacking::join(parts.collect(), as_written)?);
        }
        arrays.reverse();
        let rows = reads.iter().map(|read| read.rows).sum();
        self.batch(&described, Columns { rows, arrays })
    }

    fn as_written(&self, file: &StackedFile, column: usize) -> Result<ArrayRef> {
        let mut options = self.options.clone();
        options.text.push(file.table.headings()[column].name.clone());
        options.missing.push("NA".into());
        Ok((file.opener)(&options)?.read(&[column], &options.progress)?.arrays.remove(0))
    }

    /// Reads columns a run of rows at a time, until `each` breaks or the table ends. There is at
    /// least one piece, and all have the same types. Delimited text and workbooks come in a single
    /// piece, since their last row may still change a column's type.
    ///
    /// # Errors
    /// As for [`Source::read`], and whatever `each` returns.
    pub fn read_pieces(
        &self,
        columns: &[&str],
        mut each: impl FnMut(RecordBatch) -> Result<ControlFlow<()>> + Send,
    ) -> Result<()> {
        let chosen = self.choose(columns)?;
        let types_are_known = (0..columns.len()).all(|column| {
            let kind = |own: &Heading| Some((own.known_kind()?, own.metadata.contains_key(SINGLE)));
            let mut kinds = self.headings(&chosen, column).map(kind);
            kinds.next().flatten().is_some_and(|first| kinds.all(|kind| kind == Some(first)))
        });
        if !types_are_known {
            return each(self.read(columns)?).map(drop);
        }
        let mut described = self.describe(columns, &chosen)?;
        self.settle_labels(&mut described, &chosen)?;
        for (file, own) in self.files.iter().zip(&chosen) {
            let mut sink = |piece| each(self.batch(&described, piece)?);
            if file.table.read_pieces(own, &self.options.progress, &mut sink)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn describe(&self, names: &[&str], chosen: &[Vec<usize>]) -> Result<Vec<Described<'_>>> {
        let describe = |(column, name): (usize, &&str)| {
            let mut metadata = self.agreed(chosen, column)?.metadata;
            let is_stored_text = |heading: &Heading| heading.known_kind() == Some(Kind::Text);
            let may_be_numbers = metadata.remove(STRAY_ROW).is_some()
                || !self.headings(chosen, column).all(is_stored_text);
            Ok(Described { name: self.resolve(name)?, metadata, may_be_numbers })
        };
        names.iter().enumerate().map(describe).collect()
    }

    /// Finds in a pass of its own which labelled numbers are categories, so that all pieces agree.
    fn settle_labels(&self, described: &mut [Described], chosen: &[Vec<usize>]) -> Result<()> {
        let unsettled =
            |(column, own): (usize, &Described)| Some((column, Coverage::of(&own.metadata)?));
        let mut coverages: Vec<_> = described.iter().enumerate().filter_map(unsettled).collect();
        if coverages.is_empty() {
            return Ok(());
        }
        for (file, own) in self.files.iter().zip(chosen) {
            let own: Vec<usize> = coverages.iter().map(|&(column, _)| own[column]).collect();
            let _ = file.table.read_pieces(&own, &self.options.progress, &mut |piece| {
                let jobs = coverages.iter_mut().zip(piece.arrays).collect();
                let added =
                    map_jobs(jobs, piece.rows * own.len(), |((column, coverage), array)| {
                        coverage.add(&self.blanked(array, &described[*column].metadata)?);
                        Ok(())
                    });
                added.into_iter().collect::<Result<()>>().and(GO_ON)
            })?;
        }
        for (column, coverage) in coverages {
            let Described { name, metadata, .. } = &mut described[column];
            self.settle(name, coverage, metadata);
        }
        Ok(())
    }

    fn settle(&self, name: &str, coverage: Coverage, metadata: &mut Metadata) {
        if let Some(label) = coverage.settle(metadata) {
            lock(&self.partly_labelled).insert(name.into(), label);
        }
    }

    fn blanked(&self, array: ArrayRef, metadata: &Metadata) -> Result<ArrayRef> {
        self.missing.blank(array, metadata.contains_key(SINGLE), self.file())
    }

    /// Names the arrays, and applies what holds for every format.
    fn batch(&self, described: &[Described], read: Columns) -> Result<RecordBatch> {
        let jobs: Vec<_> = described.iter().zip(read.arrays).collect();
        let finished = map_jobs(jobs, read.rows * described.len(), |(described, array)| {
            let &Described { name, may_be_numbers, .. } = described;
            let mut metadata = described.metadata.clone();
            let mut array = self.blanked(array, &metadata)?;
            if let Some(mut coverage) = Coverage::of(&metadata) {
                coverage.add(&array);
                self.settle(name, coverage, &mut metadata);
            }
            if self.options.is_text(name) {
                if metadata.remove(SINGLE).is_some() {
                    array = stacking::widened_as_printed(&array);
                }
                array = rewrite_texts(&array, self.file(), |text| Ok(Some(text.into())))?;
            } else if may_be_numbers && let Some(row) = stray_row(&array) {
                metadata.insert(STRAY_ROW, row.to_string());
            } else if may_be_numbers && spells_numbers(&array) {
                metadata.insert(STRAY_ROW, "");
            }
            let field = Field::new(name, array.data_type().clone(), true);
            Ok((field.with_metadata(metadata), array))
        });
        let (fields, arrays): (Vec<_>, Vec<_>) = finished.into_iter().collect::<Result<_>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(read.rows));
        RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
            .map_err(|cause| Error::damaged(self.file(), cause))
    }
}
