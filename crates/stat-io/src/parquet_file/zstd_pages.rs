//! Pages in Zstandard, unpacked with one context for each thread.
//!
//! The parquet crate makes a context for each chunk. That asks the processor for its features,
//! which on a virtual machine takes as long as unpacking a small page.

use std::cell::RefCell;

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use zstd::zstd_safe::{self, DCtx, InBuffer, OutBuffer, ResetDirective};

/// Takes a reader that leaves the pages packed.
pub(super) struct ZstdPages<R>(pub R);

impl<R: PageReader> PageReader for ZstdPages<R> {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let Some(mut page) = self.0.get_next_page()? else { return Ok(None) };
        match &mut page {
            Page::DataPage { buf, .. } | Page::DictionaryPage { buf, .. } => *buf = unpack(buf, 0)?,
            Page::DataPageV2 { is_compressed: false, .. } => {}
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                *buf = unpack(buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize)?;
            }
        }
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl<R: PageReader> Iterator for ZstdPages<R> {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

/// The first `plain` bytes of a page are not packed.
fn unpack(page: &[u8], plain: usize) -> Result<Bytes> {
    /// A stated size is trusted only so far. Parquet counts a page's bytes in 31 bits.
    const MOST_STATED: u64 = 1 << 26;
    thread_local!(static CONTEXT: RefCell<DCtx<'static>> = RefCell::new(DCtx::create()));
    let fault = |cause: &str| ParquetError::General(format!("a page cannot be unpacked: {cause}"));
    let of_code = |code| fault(zstd_safe::get_error_name(code));

    let (plain, packed) = page.split_at_checked(plain).ok_or_else(|| fault("it is cut short"))?;
    let stated = zstd_safe::get_frame_content_size(packed).ok().flatten().unwrap_or(0);
    let mut bytes = Vec::with_capacity(plain.len() + stated.min(MOST_STATED) as usize);
    bytes.extend_from_slice(plain);
    let (mut input, mut is_whole) = (InBuffer::around(packed), true);
    CONTEXT.with_borrow_mut(|context| {
        context.reset(ResetDirective::SessionOnly).map_err(of_code)?;
        while !is_whole || input.pos() < packed.len() {
            let end = bytes.len();
            if end > i32::MAX as usize {
                return Err(fault("it is too large"));
            } else if end == bytes.capacity() {
                bytes.reserve(1 << 20);
            } else if input.pos() == packed.len() {
                return Err(fault("it is cut short"));
            }
            let mut output = OutBuffer::around_pos(&mut bytes, end);
            is_whole = context.decompress_stream(&mut output, &mut input).map_err(of_code)? == 0;
        }
        Ok(bytes.into())
    })
}
