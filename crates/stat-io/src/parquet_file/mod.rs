//! Parquet files, decoded one column of one row group at a time.

mod chunks;
mod hints;
mod numbers;
mod runs;
mod zstd_pages;

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Decimal256Array};
use arrow_buffer::i256;
use arrow_schema::{DataType, Fields, TimeUnit};
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, parquet_to_arrow_schema};
use parquet::basic::{Compression, Type};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{ParquetMetaData, ParquetStatisticsPolicy};
use stat_types::Progress;

use self::chunks::Chunks;
use self::numbers::Stop;
use crate::column::{Kind, Receiver, check_rows, text_type};
use crate::error::{Error, Result};
use crate::input::Store;
use crate::pipeline::Flow;
use crate::stored::{self, value_type};
use crate::table::{Columns, Heading, PieceSink, RowSink, Table, stream_columnar};

/// Numbers are decoded in batches that stay in the cache until they are copied on.
const NUMBER_BATCH: usize = 8192;
/// Each batch of text is matched against its dictionary anew, so these are larger.
const TEXT_BATCH: usize = 1 << 18;

pub(crate) struct ParquetFile {
    file: String,
    store: Arc<Store>,
    metadata: Arc<ParquetMetaData>,
    headings: Vec<Heading>,
    /// For each flat column, its position among the leaves of the schema.
    leaves: Vec<usize>,
    group_rows: Vec<usize>,
}

impl ParquetFile {
    pub fn open(file: String, store: Store) -> Result<Self> {
        let (metadata, fields) = Error::guard(&file, || load_footer(&store))?;
        let groups = metadata.row_groups().iter();
        let group_rows: Vec<usize> = groups.map(|group| group.num_rows() as usize).collect();
        let rows = group_rows.iter().fold(0_usize, |sum, &rows| sum.saturating_add(rows));
        if rows != metadata.file_metadata().num_rows() as usize {
            return Err(Error::damaged(&file, "its row groups do not add up to its rows"));
        }
        check_rows(rows, &file)?;
        let mut chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
        if chunks.any(|chunk| chunk.compression() == Compression::LZO) {
            return Err(Error::UnsupportedCompression { file, method: "LZO".into() });
        }
        let schema = metadata.file_metadata().schema_descr();
        let mut leaves = vec![0; schema.root_schema().get_fields().len()];
        (0..schema.num_columns()).for_each(|leaf| leaves[schema.get_column_root_idx(leaf)] = leaf);
        if leaves.len() != fields.len() {
            return Err(Error::damaged(&file, "its schema has a group without columns"));
        }
        let (store, headings) = (store.into(), Vec::new());
        let mut table = Self { file, store, metadata, headings, leaves, group_rows };
        table.headings = table.headings_of(&fields);
        Ok(table)
    }

    fn headings_of(&self, fields: &Fields) -> Vec<Heading> {
        // The parquet crate's writer lists categories as they appear, whatever their order was.
        let writer = self.metadata.file_metadata().created_by().unwrap_or_default();
        let mut headings = stored::headings(fields, |column| {
            let chunks = self.chunks(column, 0..self.group_rows.len());
            let first_page = || Error::guard(&self.file, || Ok::<_, Error>(chunks.categories()));
            (!writer.starts_with("parquet-rs")).then(first_page)?.ok()?
        });
        stored::drop_pandas_index(&mut headings);
        headings
    }

    fn chunks(&self, column: usize, groups: Range<usize>) -> Chunks {
        let (store, metadata) = (self.store.clone(), self.metadata.clone());
        Chunks { store, metadata, leaf: self.leaves[column], groups }
    }

    /// The type to decode a flat column as: text as a dictionary, and all else as plain values.
    fn decoded_type(&self, column: usize, stored: &DataType) -> DataType {
        let schema = self.metadata.file_metadata().schema_descr();
        match value_type(stored) {
            text if text.is_string() => text_type(),
            // Nanoseconds would wrap round in 2262, and Spark writes 9999 for "never".
            DataType::Timestamp(_, zone)
                if schema.column(self.leaves[column]).physical_type() == Type::INT96 =>
            {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            other => other.clone(),
        }
    }

    fn decode(
        &self,
        column: usize,
        groups: Range<usize>,
        progress: &Progress,
        receive: &mut Receiver,
    ) -> Result<()> {
        let miscounted = || Error::damaged(&self.file, "a column does not have the stated rows");
        for group in groups {
            let (rows, done) = (self.group_rows[group], Cell::new(0));
            let mut counted = |array: ArrayRef| {
                progress.check()?;
                done.set(done.get() + array.len());
                if done.get() > rows { Err(miscounted()) } else { receive(&array) }
            };
            if !self.decode_numbers(column, group, &mut counted)? {
                self.decode_any(column, group, done.get(), &mut counted)?;
            }
            if done.get() < rows {
                return Err(miscounted());
            }
        }
        Ok(())
    }

    /// Decodes a chunk for as long as it has [plain numbers](numbers), and says whether it ended.
    fn decode_numbers(
        &self,
        column: usize,
        group: usize,
        receive: impl FnMut(ArrayRef) -> Result<()>,
    ) -> Result<bool> {
        let leaf = self.metadata.file_metadata().schema_descr().column(self.leaves[column]);
        let stored = self.headings[column].stored_as.as_ref().map_or(&DataType::Null, value_type);
        let Some(mut decode) = numbers::decoder(&leaf, stored, receive) else { return Ok(false) };
        let mut chunks = self.chunks(column, group..group + 1);
        let Some(mut pages) = Error::guard(&self.file, || chunks.next().transpose())? else {
            return Ok(true);
        };
        while let Some(page) = Error::guard(&self.file, || pages.get_next_page())? {
            match decode(&page) {
                Ok(()) => {}
                Err(Stop::Unusual) => return Ok(false),
                Err(Stop::Refused(error)) => return Err(error),
            }
        }
        Ok(true)
    }

    /// Decodes a chunk of any flat type, but for its first `skipped` rows.
    fn decode_any(
        &self,
        column: usize,
        group: usize,
        mut skipped: usize,
        mut receive: impl FnMut(ArrayRef) -> Result<()>,
    ) -> Result<()> {
        let heading = &self.headings[column];
        let batch_rows =
            if heading.kind(&self.file)? == Kind::Text { TEXT_BATCH } else { NUMBER_BATCH };
        let stored = heading.stored_as.as_ref().unwrap_or(&DataType::Null);
        let chunks = self.chunks(column, group..group + 1);
        let mut batches = Error::guard(&self.file, || {
            chunks.batches(self.decoded_type(column, stored), batch_rows)
        })?;
        while let Some(batch) = Error::guard(&self.file, || batches.next().transpose())? {
            let start = skipped.min(batch.num_rows());
            skipped -= start;
            let array = batch.column(0).slice(start, batch.num_rows() - start);
            receive(wide_integers(&array, stored).map_or(array, |integers| Arc::new(integers)))?;
        }
        Ok(())
    }

    fn read_groups(
        &self,
        columns: &[usize],
        groups: Range<usize>,
        progress: &Progress,
    ) -> Result<Columns> {
        let segments = &self.group_rows[groups.clone()];
        let arrays = stored::read(self, columns, segments, |column, segment, receive| {
            let group = groups.start + segment;
            self.decode(column, group..group + 1, progress, receive)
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

    fn read(&self, columns: &[usize], progress: &Progress) -> Result<Columns> {
        self.read_groups(columns, 0..self.group_rows.len(), progress)
    }

    fn read_pieces(&self, columns: &[usize], progress: &Progress, sink: &mut PieceSink) -> Flow {
        stored::in_pieces(&self.group_rows, |groups| {
            sink(self.read_groups(columns, groups, progress)?)
        })
    }

    fn stream(
        &self,
        columns: &[usize],
        _: Option<&[bool]>,
        progress: &Progress,
        sink: &mut RowSink,
    ) -> Result<()> {
        stream_columnar(self, columns, progress, sink, |column, receive| {
            self.decode(column, 0..self.group_rows.len(), progress, receive)
        })
    }

    fn is_columnar(&self) -> bool {
        true
    }

    fn notes(&self, columns: &[usize]) -> Vec<String> {
        stored::notes(self, columns)
    }
}

/// The footer, and the columns as their writer held them.
fn load_footer(store: &Store) -> ParquetResult<(Arc<ParquetMetaData>, Fields)> {
    let options = ArrowReaderOptions::new()
        .with_skip_arrow_metadata(true)
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    let plain = ArrowReaderMetadata::load(store, options)?;
    let footer = plain.metadata().file_metadata();
    let fields = match parquet_to_arrow_schema(footer.schema_descr(), footer.key_value_metadata()) {
        Ok(schema) => schema.fields,
        Err(error) => {
            let mut pairs = footer.key_value_metadata().into_iter().flatten();
            let hint = pairs.find(|pair| pair.key == ARROW_SCHEMA_META_KEY);
            let fields =
                hint.and_then(|hint| hints::apply(hint.value.as_ref()?, plain.schema().fields()));
            fields.ok_or(error)?
        }
    };
    Ok((plain.metadata().clone(), fields))
}

/// Integers of 128 bits, from the bytes as which Polars stores them.
fn wide_integers(array: &dyn Array, stored: &DataType) -> Option<Decimal256Array> {
    let bytes = array.as_fixed_size_binary_opt().filter(|_| stored.is_decimal())?;
    let integer = |bytes: &[u8]| {
        let bits = u128::from_le_bytes(*bytes.first_chunk()?);
        Some(if *stored == hints::INT128 {
            i256::from_i128(bits as i128)
        } else {
            i256::from_parts(bits, 0)
        })
    };
    let integers: Decimal256Array = bytes.iter().map(|bytes| integer(bytes?)).collect();
    Some(integers.with_data_type(stored.clone()))
}
