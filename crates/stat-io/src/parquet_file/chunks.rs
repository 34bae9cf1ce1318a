//! A decoder of one column that looks at no other.
//!
//! The parquet crate's own builder walks the whole schema each time, so reading a wide table
//! column by column through it would take time in the square of the columns.

use std::io::BufReader;
use std::sync::Arc;

use arrow_schema::{DataType, Field, Fields};
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::arrow::{ProjectionMask, parquet_to_arrow_field_levels};
use parquet::basic::Compression;
use parquet::column::page::{Page, PageIterator, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{SchemaDescriptor, Type};

use super::zstd_pages::ZstdPages;
use crate::input::{Cursor, Store};
use crate::stored::Categories;

/// One flat column of some row groups.
#[derive(Clone)]
pub(super) struct Chunks {
    pub store: Arc<Store>,
    pub metadata: Arc<ParquetMetaData>,
    /// The column's position among the leaves of the schema.
    pub leaf: usize,
    pub groups: std::ops::Range<usize>,
}

impl Chunks {
    /// Decodes the column as `data_type`, in batches of at most `batch_rows`.
    pub fn batches(
        &self,
        data_type: DataType,
        batch_rows: usize,
    ) -> Result<ParquetRecordBatchReader> {
        let column = self.metadata.file_metadata().schema_descr().column(self.leaf).self_type_ptr();
        let hint = Fields::from(vec![Field::new(column.name(), data_type, true)]);
        let alone = Type::group_type_builder("schema").with_fields(vec![column]).build()?;
        let schema = SchemaDescriptor::new(alone.into());
        let levels = parquet_to_arrow_field_levels(&schema, ProjectionMask::all(), Some(&hint))?;
        let batch_rows = batch_rows.min(self.num_rows()).max(1);
        ParquetRecordBatchReader::try_new_with_row_groups(&levels, self, batch_rows, None)
    }

    /// The texts on the first dictionary page, where R, pandas and Polars list all of a factor's.
    pub fn categories(self) -> Option<Categories> {
        let mut first_pages = self.filter_map(|pages| pages.ok()?.get_next_page().ok()?);
        let Page::DictionaryPage { buf, .. } = first_pages.next()? else { return None };
        let (mut rest, mut texts) = (&buf[..], Vec::new());
        while let Some((len, after)) = rest.split_first_chunk() {
            let (text, after) = after.split_at_checked(u32::from_le_bytes(*len) as usize)?;
            texts.push(str::from_utf8(text).ok()?.to_owned());
            rest = after;
        }
        Some(Categories(texts))
    }
}

impl RowGroups for Chunks {
    fn num_rows(&self) -> usize {
        self.row_groups().map(|group| group.num_rows() as usize).sum()
    }

    fn column_chunks(&self, _: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(self.clone()))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups()[self.groups.clone()].iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

impl Iterator for Chunks {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        let group = self.metadata.row_group(self.groups.next()?);
        let (chunk, rows) = (group.column(self.leaf), group.num_rows() as usize);
        let pages = |chunk: &_| SerializedPageReader::new(self.store.clone(), chunk, rows, None);
        if !matches!(chunk.compression(), Compression::ZSTD(_)) {
            return Some(pages(chunk).map(|pages| Box::new(pages) as _));
        }
        let packed =
            chunk.clone().into_builder().set_compression(Compression::UNCOMPRESSED).build();
        Some(match packed {
            Ok(packed) => pages(&packed).map(|pages| Box::new(ZstdPages(pages)) as _),
            Err(error) => Err(error),
        })
    }
}

impl PageIterator for Chunks {}

impl Length for Store {
    fn len(&self) -> u64 {
        self.size()
    }
}

impl ChunkReader for Store {
    type T = BufReader<Cursor>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        // Only page headers are read this way.
        Ok(BufReader::with_capacity(512, self.cursor(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        Ok(self.bytes(start, length)?)
    }
}
