//! A table that the caller already holds.

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use crate::column::assemble;
use crate::error::Result;
use crate::names::make_distinct;
use crate::table::{Columns, Heading, RowSink, Table, stream_columnar};

pub(crate) struct Memory {
    batch: RecordBatch,
    headings: Vec<Heading>,
}

impl Memory {
    pub fn new(batch: RecordBatch) -> Self {
        Self { headings: headings_of(batch.schema_ref()), batch }
    }
}

pub(crate) fn headings_of(schema: &Schema) -> Vec<Heading> {
    let mut headings: Vec<Heading> = schema
        .fields()
        .iter()
        .map(|field| Heading {
            name: field.name().clone(),
            stored_as: Some(field.data_type().clone()),
            metadata: field.metadata().clone(),
        })
        .collect();
    make_distinct(headings.iter_mut().map(|heading| &mut heading.name));
    headings
}

impl Table for Memory {
    fn file(&self) -> &str {
        "the table"
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize]) -> Result<Columns> {
        let kinds = columns.iter().map(|&column| self.headings[column].kind(self.file()));
        let kinds = kinds.collect::<Result<Vec<_>>>()?;
        let rows = self.batch.num_rows();
        let arrays = assemble(self.file(), &kinds, &[rows], |column, _, receive| {
            let array = self.batch.column(columns[column]);
            self.headings[columns[column]].check_fits(array, self.file())?;
            receive(array)
        })?;
        Ok(Columns { rows, arrays })
    }

    fn stream(&self, columns: &[usize], _: Option<&[bool]>, sink: &mut RowSink) -> Result<()> {
        stream_columnar(self, columns, sink, |column, receive| receive(self.batch.column(column)))
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn place(&self, row: usize) -> String {
        format!("row {}", row + 1)
    }
}
