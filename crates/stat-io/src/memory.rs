//! A table that the caller already holds.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Schema};
use stat_types::Progress;

use crate::column::{Receiver, check_rows, not_nan};
use crate::error::Result;
use crate::stored::{self, Categories};
use crate::table::{Columns, Heading, PIECE_ROWS, RowSink, Table, stream_columnar};

const NAME: &str = "the table";

pub(crate) struct Memory {
    batches: Vec<RecordBatch>,
    headings: Vec<Heading>,
}

impl Memory {
    /// The batches must have the types of `schema`.
    pub fn new(schema: &Schema, mut batches: Vec<RecordBatch>) -> Self {
        let categories = |column: usize| {
            let dictionaries = batches.iter().map(|batch| batch.column(column).as_any_dictionary());
            let mut lists: Vec<&ArrayRef> = dictionaries.map(|coded| coded.values()).collect();
            lists.dedup_by(|a, b| a.to_data().ptr_eq(&b.to_data()));
            Categories::united(lists.into_iter().map(|list| Categories::of_array(list)))
        };
        let headings = stored::headings(schema.fields(), categories);
        batches.retain(|batch| batch.num_rows() > 0);
        Self { batches, headings }
    }

    /// The column itself, if it lies in one piece and has the type in which it is read.
    fn shared(&self, column: usize) -> Option<ArrayRef> {
        let [batch] = &self.batches[..] else { return None };
        let array = batch.column(column);
        match array.data_type() {
            DataType::Int64 | DataType::Boolean => Some(array.clone()),
            DataType::Float64 => {
                let values = array.as_primitive::<Float64Type>().values();
                let nulls = NullBuffer::union(array.nulls(), not_nan(values).as_ref());
                Some(Arc::new(Float64Array::new(values.clone(), nulls)))
            }
            _ => None,
        }
    }

    /// Runs of rows that are short enough to share out: each one's batch, first row and length.
    fn runs(&self) -> Vec<(&RecordBatch, usize, usize)> {
        let mut runs = Vec::new();
        for batch in &self.batches {
            let rows = batch.num_rows();
            let starts = (0..rows).step_by(PIECE_ROWS);
            runs.extend(starts.map(|start| (batch, start, PIECE_ROWS.min(rows - start))));
        }
        runs
    }
}

impl Table for Memory {
    fn file(&self) -> &str {
        NAME
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        let runs = self.runs();
        let segments: Vec<usize> = runs.iter().map(|&(_, _, len)| len).collect();
        let rows = check_rows(segments.iter().sum(), NAME)?;
        let shared: Vec<_> = columns.iter().map(|&column| self.shared(column)).collect();
        let others = columns.iter().zip(&shared).filter(|(_, shared)| shared.is_none());
        let others: Vec<usize> = others.map(|(&column, _)| column).collect();
        let fetch = |column: usize, segment: usize, receive: &mut Receiver| {
            progress.check()?;
            let (batch, start, len) = runs[segment];
            receive(&batch.column(column).slice(start, len))
        };
        let mut converted = stored::read(self, &others, &segments, fetch)?.into_iter();
        let arrays = shared.into_iter().filter_map(|shared| shared.or_else(|| converted.next()));
        Ok(Columns { rows, arrays: arrays.collect() })
    }

    fn stream(
        &self,
        columns: &[usize],
        _: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        stream_columnar(self, columns, progress, sink, |column, receive| {
            for (batch, start, len) in self.runs() {
                progress.check()?;
                receive(&batch.column(column).slice(start, len))?;
            }
            Ok(())
        })
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn place(&self, row: usize) -> String {
        format!("row {}", row + 1)
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        stored::notes(self, columns)
    }
}
