//! Parquet files, decoded one column of one row group at a time.

mod chunks;

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::Compression;
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::ParquetStatisticsPolicy;

use self::chunks::Chunks;
use crate::column::{Kind, Receiver, assemble, check_rows, text_type};
use crate::error::{Error, Result};
use crate::input::Store;
use crate::memory::headings_of;
use crate::pipeline::Flow;
use crate::table::{Columns, Heading, PIECE_ROWS, PieceSink, RowSink, Table, stream_columnar};

/// Numbers are decoded in batches that stay in the cache until they are copied on.
const NUMBER_BATCH: usize = 8192;
/// Each batch of text is matched against its dictionary anew, so these are larger.
const TEXT_BATCH: usize = 1 << 18;

pub(crate) struct ParquetFile {
    file: String,
    store: Arc<Store>,
    metadata: ArrowReaderMetadata,
    headings: Vec<Heading>,
    /// For each flat column, its position among the leaves of the schema.
    leaves: Vec<usize>,
    group_rows: Vec<usize>,
}

impl ParquetFile {
    pub fn open(file: String, store: Store) -> Result<Self> {
        let metadata = Error::guard(&file, || load_metadata(&store))?;
        let groups = metadata.metadata().row_groups().iter();
        let group_rows: Vec<usize> = groups.map(|group| group.num_rows() as usize).collect();
        let rows = group_rows.iter().fold(0_usize, |sum, &rows| sum.saturating_add(rows));
        if rows != metadata.metadata().file_metadata().num_rows() as usize {
            return Err(Error::damaged(&file, "its row groups do not add up to its rows"));
        }
        check_rows(rows, &file)?;
        let mut headings = headings_of(metadata.schema());
        // pandas appends its unnamed row index, which is no variable.
        while headings.pop_if(|last| last.name.starts_with("__index_level_")).is_some() {}
        let mut chunks = metadata.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks
            .any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO))
        {
            return Err(Error::UnsupportedCompression { file });
        }
        let schema = metadata.parquet_schema();
        let mut leaves = vec![0; schema.root_schema().get_fields().len()];
        (0..schema.num_columns()).for_each(|leaf| leaves[schema.get_column_root_idx(leaf)] = leaf);
        if leaves.len() != metadata.schema().fields().len() {
            return Err(Error::damaged(&file, "its schema has a group without columns"));
        }
        Ok(Self { headings, leaves, file, store: store.into(), metadata, group_rows })
    }

    fn decode(&self, column: usize, groups: Range<usize>, receive: &mut Receiver) -> Result<()> {
        let is_text = self.headings[column].kind(&self.file)? == Kind::Text;
        let mut rows_left: usize = self.group_rows[groups.clone()].iter().sum();
        let (store, metadata) = (self.store.clone(), self.metadata.metadata().clone());
        let chunks = Chunks { store, metadata, leaf: self.leaves[column], groups };
        let field = &self.metadata.schema().fields()[column];
        let batch_rows = if is_text { TEXT_BATCH } else { NUMBER_BATCH };
        let mut batches = Error::guard(&self.file, || chunks.batches(field, batch_rows))?;
        let miscounted = || Error::damaged(&self.file, "a column does not have the stated rows");
        while let Some(batch) = Error::guard(&self.file, || batches.next().transpose())? {
            rows_left = rows_left.checked_sub(batch.num_rows()).ok_or_else(miscounted)?;
            self.headings[column].check_fits(batch.column(0), &self.file)?;
            receive(batch.column(0))?;
        }
        if rows_left == 0 { Ok(()) } else { Err(miscounted()) }
    }

    fn read_groups(&self, columns: &[usize], groups: Range<usize>) -> Result<Columns> {
        let kinds = columns.iter().map(|&column| self.headings[column].kind(&self.file));
        let kinds = kinds.collect::<Result<Vec<_>>>()?;
        let segments = &self.group_rows[groups.clone()];
        let arrays = assemble(&self.file, &kinds, segments, |column, segment, receive| {
            let group = groups.start + segment;
            self.decode(columns[column], group..group + 1, receive)
        })?;
        Ok(Columns { rows: segments.iter().sum(), arrays })
    }
}

impl Table for ParquetFile {
    fn file(&self) -> &str {
        &self.file
    }

    fn headings(&self) -> &[Heading] {
        &self.headings
    }

    fn read(&self, columns: &[usize]) -> Result<Columns> {
        self.read_groups(columns, 0..self.group_rows.len())
    }

    fn read_pieces(&self, columns: &[usize], sink: &mut PieceSink) -> Flow {
        let mut groups = 0..0;
        loop {
            let mut rows = 0;
            while rows < PIECE_ROWS && groups.end < self.group_rows.len() {
                rows += self.group_rows[groups.end];
                groups.end += 1;
            }
            let flow = sink(self.read_groups(columns, groups.clone())?)?;
            if flow == ControlFlow::Break(()) || groups.end == self.group_rows.len() {
                return Ok(flow);
            }
            groups.start = groups.end;
        }
    }

    fn stream(&self, columns: &[usize], _: Option<&[bool]>, sink: &mut RowSink) -> Result<()> {
        stream_columnar(self, columns, sink, |column, receive| {
            self.decode(column, 0..self.group_rows.len(), receive)
        })
    }

    fn is_columnar(&self) -> bool {
        true
    }
}

/// The footer, set to decode text as dictionaries and everything else as plain values.
fn load_metadata(store: &Store) -> ParquetResult<ArrowReaderMetadata> {
    let options = ArrowReaderOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let stored = ArrowReaderMetadata::load(store, options.clone())?;
    let fields = stored.schema().fields().iter().map(|field| {
        let values = match field.data_type() {
            DataType::Dictionary(_, values) => values,
            plain => plain,
        };
        let is_string = matches!(values, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View);
        Field::clone(field).with_data_type(if is_string { text_type() } else { values.clone() })
    });
    let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    ArrowReaderMetadata::try_new(stored.metadata().clone(), options.with_schema(schema))
}
