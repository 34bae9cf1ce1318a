//! A column of categories as Parquet pages whose dictionary lists them in their order.
//!
//! R and pandas take a factor's levels from that page, which the parquet crate's own writer fills
//! in order of appearance.

use arrow_array::Array;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use crate::column::write_codes;
use crate::dictionary::{Dictionary, NO_CODE};
use crate::stored::Categories;

/// The bytes of one row group's column, which must be optional, and what the footer says of them.
pub(super) fn encode(
    array: &dyn Array,
    categories: &Categories,
    column: ColumnDescPtr,
) -> Result<(Bytes, ColumnCloseResult)> {
    let (mut dictionary, mut codes) = (Dictionary::default(), vec![0; array.len()]);
    categories.0.iter().for_each(|category| _ = dictionary.code(category.as_bytes()));
    write_codes(array, &mut dictionary, &mut codes);
    let mut texts = Vec::new();
    for text in dictionary.texts() {
        texts.extend((text.len() as u32).to_le_bytes());
        texts.extend(text);
    }
    let rows = data_page(&codes, dictionary.texts().len());

    let compressed = |page: &[u8]| zstd::bulk::compress(page, 1).map(Bytes::from);
    let listing = Page::DictionaryPage {
        buf: compressed(&texts)?,
        num_values: dictionary.texts().len() as u32,
        encoding: Encoding::PLAIN,
        is_sorted: false,
    };
    let data = Page::DataPage {
        buf: compressed(&rows)?,
        num_values: codes.len() as u32,
        encoding: Encoding::RLE_DICTIONARY,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    };
    let mut out = TrackedWrite::new(Vec::new());
    let mut pages = SerializedPageWriter::new(&mut out);
    let listing = pages.write_page(CompressedPage::new(listing, texts.len()))?;
    let data = pages.write_page(CompressedPage::new(data, rows.len()))?;
    let bytes = Bytes::from(out.into_inner()?);
    let metadata = ColumnChunkMetaData::builder(column)
        .set_compression(Compression::ZSTD(ZstdLevel::try_new(1)?))
        .set_encodings(vec![Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY])
        .set_num_values(codes.len() as i64)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size((listing.uncompressed_size + data.uncompressed_size) as i64)
        .set_dictionary_page_offset(Some(0))
        .set_data_page_offset(data.offset as i64)
        .build()?;
    let closed = ColumnCloseResult {
        bytes_written: bytes.len() as u64,
        rows_written: codes.len() as u64,
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    };
    Ok((bytes, closed))
}

/// A bit for each row that has a value, and then the codes of those rows in whole bytes.
fn data_page(codes: &[i32], categories: usize) -> Vec<u8> {
    let bits = |eight: &[i32]| {
        eight.iter().rev().fold(0, |bits, &code| bits << 1 | u8::from(code != NO_CODE))
    };
    let mut levels = Vec::new();
    push_packed(codes.chunks(8).map(bits).collect(), 1, &mut levels);
    let mut page = (levels.len() as u32).to_le_bytes().to_vec();
    page.extend(levels);

    let bytes = [1, 2].into_iter().find(|bytes| categories <= 1 << (8 * bytes)).unwrap_or(3);
    let present = codes.iter().filter(|&&code| code != NO_CODE);
    page.push(8 * bytes as u8);
    push_packed(
        present.flat_map(|code| code.to_le_bytes().into_iter().take(bytes)).collect(),
        8 * bytes,
        &mut page,
    );
    page
}

/// Appends values of `bits` bits as one bit-packed run, which counts them in groups of eight.
fn push_packed(mut values: Vec<u8>, bits: usize, out: &mut Vec<u8>) {
    let groups = values.len().div_ceil(bits);
    values.resize(groups * bits, 0);
    let mut header = groups << 1 | 1;
    while header >= 0x80 {
        out.push(header as u8 | 0x80);
        header >>= 7;
    }
    out.push(header as u8);
    out.extend(values);
}
