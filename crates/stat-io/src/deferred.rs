//! A table in memory whose columns the caller hands over only once they are read.

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, Metadata};
use stat_types::Progress;
use stat_types::metadata::CATEGORIES;

use crate::column::text_type;
use crate::error::{Error, Result};
use crate::memory::Memory;
use crate::names::make_distinct;
use crate::table::{Columns, Heading, RowSink, Table};

type Fetch = dyn Fn(usize) -> Result<Box<dyn RecordBatchReader>, ArrowError> + Send + Sync;

pub(crate) struct Deferred {
    headings: Vec<Heading>,
    rows: usize,
    fetch: Box<Fetch>,
}

impl Deferred {
    pub fn new(headings: Vec<(String, Metadata)>, rows: usize, fetch: Box<Fetch>) -> Self {
        // Categories are text even if they all spell numbers.
        let heading = |(name, metadata): (String, Metadata)| Heading {
            name,
            stored_as: metadata.contains_key(CATEGORIES).then(text_type),
            metadata,
        };
        let mut headings: Vec<Heading> = headings.into_iter().map(heading).collect();
        make_distinct(headings.iter_mut().map(|heading| &mut heading.name));
        Self { headings, rows, fetch }
    }

    fn column(&self, position: usize) -> Result<Memory> {
        let name = &self.headings[position].name;
        let fault = |cause: String| Error::Withheld { column: name.clone(), cause };
        let unwrapped = |error| match error {
            ArrowError::ExternalError(cause) => fault(cause.to_string()),
            other => fault(other.to_string()),
        };
        let stream = (self.fetch)(position).map_err(unwrapped)?;
        let schema = stream.schema();
        let batches = stream.collect::<Result<Vec<_>, _>>().map_err(unwrapped)?;
        let rows: usize = batches.iter().map(RecordBatch::num_rows).sum();
        let [field] = &schema.fields()[..] else {
            return Err(fault("it is not one column".into()));
        };
        if rows != self.rows {
            return Err(fault(format!("it has {rows} rows, and the table {}", self.rows)));
        }
        let named = arrow_schema::Schema::new(vec![field.as_ref().clone().with_name(name)]);
        Ok(Memory::new(&named, batches))
    }
}

impl Table for Deferred {
    fn file(&self) -> &str {
        "the table"
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        let mut arrays = Vec::new();
        for &column in columns {
            progress.check()?;
            arrays.extend(self.column(column)?.read(&[0], progress)?.arrays);
        }
        Ok(Columns { rows: self.rows, arrays })
    }

    fn stream(
        &self,
        columns: &[usize],
        wanted: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        let names = columns.iter().map(|&column| &self.headings[column].name);
        let batch = RecordBatch::try_from_iter(names.zip(self.read(columns, progress)?.arrays));
        let batch = batch.map_err(Error::Stream)?;
        let all: Vec<usize> = (0..columns.len()).collect();
        Memory::new(&batch.schema(), vec![batch]).stream(&all, wanted, progress, sink)
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn place(&self, row: usize) -> String {
        format!("row {}", row + 1)
    }
}
