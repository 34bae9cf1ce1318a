//! Tables as Parquet, with the columns of a row group encoded side by side.

use std::io::Write;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves,
};
use parquet::basic::{Compression, ZstdLevel};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use stat_types::Progress;

use super::factors;
use crate::column::Kind;
use crate::pipeline::map_jobs;
use crate::stored::{Categories, ORDERED, value_type};

/// Small enough that a file of ordinary size has work for every core.
const GROUP_ROWS: usize = 131_072;
/// Whole numbers that overflow this are identifiers, which a dictionary only makes slow to write.
const WHOLE_DICTIONARY_BYTES: usize = 1 << 15;

pub(super) struct ParquetWriter<W: Write + Send> {
    file: SerializedFileWriter<W>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// For each column, its categories if it has stored ones.
    categories: Vec<Option<Categories>>,
}

/// One column of one row group.
enum Chunk {
    Plain(ArrowColumnChunk),
    Factor(Bytes, ColumnCloseResult),
}

impl<W: Write + Send> ParquetWriter<W> {
    pub fn start(out: W, schema: &Schema) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
            .set_statistics_enabled(EnabledStatistics::Chunk);
        for field in schema.fields() {
            if Kind::of(field.data_type()).is_none() {
                let problem = format!("column {} holds {}", field.name(), field.data_type());
                return Err(ParquetError::NYI(problem));
            }
            let column = field.name().as_str().into();
            properties = match field.data_type() {
                DataType::Float64 => properties.set_column_dictionary_enabled(column, false),
                DataType::Int64 => {
                    properties.set_column_dictionary_page_size_limit(column, WHOLE_DICTIONARY_BYTES)
                }
                _ => properties,
            };
        }
        // A later piece may have nulls where the first has none.
        let fields = schema.fields().iter().map(|field| {
            let is_ordered = field.metadata().contains_key(ORDERED);
            Field::clone(field).with_nullable(true).with_dict_is_ordered(is_ordered)
        });
        let categories = schema.fields().iter().map(|field| {
            Categories::of_metadata(field.metadata())
                .filter(|_| value_type(field.data_type()).is_string())
        });
        let categories = categories.collect();
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let writer = ArrowWriter::try_new(out, schema.clone(), Some(properties.build()))?;
        let (file, factory) = writer.into_serialized_writer()?;
        Ok(Self { file, factory, schema, categories })
    }

    pub fn write(&mut self, batch: &RecordBatch, progress: &Progress) -> Result<()> {
        let rows = batch.num_rows();
        // A narrow table has too few columns to share out, so several groups are encoded at once.
        let step = GROUP_ROWS * 16_usize.div_ceil(batch.num_columns().max(1));
        for start in (0..rows).step_by(step) {
            progress.check().map_err(std::io::Error::other)?;
            self.write_groups(&batch.slice(start, step.min(rows - start)))?;
        }
        Ok(())
    }

    fn write_groups(&mut self, batch: &RecordBatch) -> Result<()> {
        let (rows, width) = (batch.num_rows(), batch.num_columns());
        let mut jobs = Vec::new();
        for (group, start) in (0..rows).step_by(GROUP_ROWS).enumerate() {
            let number = self.file.flushed_row_groups().len() + group;
            let writers = self.factory.create_column_writers(number)?.into_iter().enumerate();
            jobs.extend(writers.map(|(column, writer)| (start, column, writer)));
        }
        let columns = self.file.schema_descr().columns();
        let encode = |(start, column, mut writer): (usize, usize, ArrowColumnWriter)| {
            let array = batch.column(column).slice(start, GROUP_ROWS.min(rows - start));
            if let Some(categories) = &self.categories[column] {
                let (bytes, closed) = factors::encode(&array, categories, columns[column].clone())?;
                return Ok(Chunk::Factor(bytes, closed));
            }
            for leaf in compute_leaves(self.schema.field(column), &array)? {
                writer.write(&leaf)?;
            }
            writer.close().map(Chunk::Plain)
        };
        let mut chunks = map_jobs(jobs, rows * width, encode).into_iter();
        while chunks.len() > 0 {
            let mut group = self.file.next_row_group()?;
            for chunk in chunks.by_ref().take(width) {
                match chunk? {
                    Chunk::Plain(chunk) => chunk.append_to_row_group(&mut group)?,
                    Chunk::Factor(bytes, closed) => group.append_column(&bytes, closed)?,
                }
            }
            group.close()?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<W> {
        self.file.into_inner()
    }
}
