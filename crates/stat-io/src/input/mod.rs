//! From a path to its content: what format it has, and how its bytes are unpacked.

mod archive;
mod store;

use std::io::{BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

pub use self::archive::Archive;
pub(crate) use self::store::{Cursor, Store};
use crate::error::{Error, Result};

/// The most bytes that are unpacked whole, as opposed to streamed.
pub(crate) const MAX_UNPACKED: usize = 1 << 30;

#[derive(Clone)]
pub(crate) enum Content {
    Parquet(String, Store),
    Workbook(String, Store),
    Text(Input),
}

/// The bytes of a text file, which may have to be inflated or transcoded on the way.
#[derive(Clone)]
pub(crate) struct Input {
    pub file: String,
    store: Store,
    packing: Packing,
    /// An encoding in which separators are not single ASCII bytes, to be turned into UTF-8.
    transcode: Option<&'static Encoding>,
}

#[derive(Clone)]
enum Packing {
    Plain,
    Gzip,
    Zip(Archive, usize),
}

impl Input {
    pub fn open(path: &Path) -> Result<Content> {
        let (file, store) = open_store(path)?;
        Self::plain(file, store).identify(true)
    }

    pub fn plain(file: String, store: Store) -> Self {
        Self { file, store, packing: Packing::Plain, transcode: None }
    }

    /// Tells the format by its first bytes. Only one layer of packing is removed.
    fn identify(mut self, may_unpack: bool) -> Result<Content> {
        let head = self.head(8)?;
        let is_zip = head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06");
        let is_parquet = head.starts_with(b"PAR1\x15") || head.starts_with(b"PAR1\x19");
        let is_old_workbook = head.starts_with(b"\xd0\xcf\x11\xe0");
        if !matches!(self.packing, Packing::Plain) {
            if !(is_zip || is_parquet || is_old_workbook) {
                return Ok(Content::Text(self));
            }
            let limit = MAX_UNPACKED as u64;
            let store = self.with_reader(|reader, _| {
                Store::copy_of(reader, limit + 1).map_err(|cause| self.damaged(cause))
            })?;
            if store.size() > limit {
                return Err(too_large_unpacked(&self.file));
            }
            return Self::plain(self.file, store).identify(false);
        }
        if is_parquet {
            return Ok(Content::Parquet(self.file, self.store));
        }
        let archive = is_zip.then(|| Archive::of(self.file.clone(), &self.store)).transpose()?;
        if is_old_workbook || archive.as_ref().is_some_and(Archive::is_workbook) {
            archive.as_ref().map_or(Ok(()), Archive::check_workbook_size)?;
            return Ok(Content::Workbook(self.file, self.store));
        }
        self.packing = match archive {
            Some(archive) if may_unpack => {
                let member = archive.table()?;
                Packing::Zip(archive, member)
            }
            None if head.starts_with(b"\x1f\x8b") => Packing::Gzip,
            _ => return Ok(Content::Text(self)),
        };
        self.identify(false)
    }

    pub fn transcode_from(&mut self, encoding: &'static Encoding) {
        self.transcode = Some(encoding);
    }

    /// The bytes, if they can be read from any position.
    pub fn as_store(&self) -> Option<&Store> {
        (matches!(self.packing, Packing::Plain) && self.transcode.is_none()).then_some(&self.store)
    }

    /// Whether the bytes have to be inflated.
    pub fn is_packed(&self) -> bool {
        !matches!(self.packing, Packing::Plain)
    }

    /// Lends a reader of the bytes from their start, with a guess at how many there are.
    pub fn with_reader<T>(
        &self,
        read: impl FnOnce(&mut (dyn Read + Send), u64) -> Result<T>,
    ) -> Result<T> {
        let decoded = |bytes: &mut (dyn Read + Send), size| match self.transcode {
            None => read(bytes, size),
            encoding => {
                let mut builder = DecodeReaderBytesBuilder::new();
                read(&mut builder.encoding(encoding).strip_bom(true).build(bytes), size / 2)
            }
        };
        let (mut bytes, size) = (self.store.cursor(0), self.store.size());
        match &self.packing {
            Packing::Plain => decoded(&mut bytes, size),
            Packing::Zip(archive, member) => archive.with_member(*member, decoded),
            Packing::Gzip => {
                // The file ends in the unpacked size, less any multiple of 4 GiB.
                let mut stated = [0; 4];
                self.store
                    .read_at(size.saturating_sub(4), &mut stated)
                    .map_err(|e| self.damaged(e))?;
                let size = size.max(u32::from_le_bytes(stated).into());
                decoded(&mut MultiGzDecoder::new(BufReader::with_capacity(1 << 16, bytes)), size)
            }
        }
    }

    /// The first `len` bytes, or all if there are fewer.
    pub fn head(&self, len: usize) -> Result<Vec<u8>> {
        self.with_reader(|reader, size| {
            let mut head = Vec::with_capacity(len.min(size as usize));
            reader.take(len as u64).read_to_end(&mut head).map_err(|cause| self.damaged(cause))?;
            Ok(head)
        })
    }

    pub fn damaged(&self, cause: std::io::Error) -> Error {
        Error::damaged(&self.file, cause)
    }
}

/// The name that messages give a path, and its bytes.
pub(crate) fn open_store(path: &Path) -> Result<(String, Store)> {
    let is_stdin = path == Path::new("-");
    let file = if is_stdin { "standard input".into() } else { path.display().to_string() };
    match Store::open(path) {
        Ok(store) => Ok((file, store)),
        Err(cause) => Err(Error::Open { file, cause }),
    }
}

pub(crate) fn too_large_unpacked(file: &str) -> Error {
    Error::TooLarge { place: file.into(), limit: MAX_UNPACKED, what: "bytes to unpack at once" }
}
