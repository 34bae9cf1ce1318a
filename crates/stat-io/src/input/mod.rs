//! From a path to its content: what format it has, and how its bytes are unpacked.

mod archive;
mod gzip;
mod store;

use std::io::{BufReader, Read};
use std::path::Path;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::archive::Archive;
pub(crate) use self::store::{Cursor, Store};
use crate::arrow_file::is_arrow;
use crate::error::{Error, Result};
use crate::labelled::{Format, Opened};
use crate::options::ReadOptions;

/// The most bytes that are unpacked whole, as opposed to streamed.
pub(crate) const MAX_UNPACKED: usize = 1 << 30;

/// How a compound file starts: an `.xls`, or any workbook with a password.
pub(crate) const OLD_WORKBOOK: &[u8] = b"\xd0\xcf\x11\xe0";

#[derive(Clone)]
pub(crate) enum Content {
    Parquet(String, Store),
    Arrow(String, Store),
    Workbook(String, Store),
    Labelled(Opened),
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
    /// Of a zip archive it opens the member that is asked for, or else the one table; `notes` gets
    /// what it leaves. The file is one of a stack of so many `files`.
    pub fn open(
        path: &Path,
        files: usize,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Content> {
        /// Some systems let a process hold only 256 files open.
        const MOST_OPEN: usize = 100;
        let (file, mut store) = open_store(path)?;
        if files > MOST_OPEN && path.is_file() {
            store = Store::Closed(path.into(), store.size());
        }
        let mut input = Self::plain(file, store);
        let head = input.head(8)?;
        if is_zip(&head) {
            let archive = Archive::of(input.file.clone(), &input.store)?;
            if !archive.is_workbook() {
                let member = archive.table(options.member.as_deref(), notes)?;
                input.packing = Packing::Zip(archive, member);
            }
        } else if head.starts_with(b"\x1f\x8b") {
            input.packing = Packing::Gzip;
        }
        let packing = input.packing.clone();
        let mut content = input.identify()?;
        if let Content::Labelled(opened) = &mut content {
            opened.catalog = match (opened.format, &options.catalog, packing) {
                (Format::Sas | Format::SasTransport, Some(path), _) => Some(open_store(path)?),
                (Format::Sas, None, Packing::Zip(archive, _)) => archive.catalog()?,
                (Format::Sas, None, _) => catalog_beside(path)?,
                _ => None,
            };
        }
        Ok(content)
    }

    pub fn plain(file: String, store: Store) -> Self {
        Self { file, store, packing: Packing::Plain, transcode: None }
    }

    /// Tells the format by its first bytes. Only one layer of packing is removed.
    fn identify(self) -> Result<Content> {
        let head = self.head(32)?;
        let labelled = Format::of(&head);
        let is_workbook = is_zip(&head) || head.starts_with(OLD_WORKBOOK);
        if !(is_parquet(&head) || is_arrow(&head) || is_workbook || labelled.is_some()) {
            refuse_relatives(&self.file, &head)?;
            let method = match head[..] {
                [0x1f, 0x8b, ..] => "gzip within an archive",
                [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "bzip2",
                [0xfd, b'7', b'z', b'X', b'Z', ..] => "xz",
                [0x28, 0xb5, 0x2f, 0xfd, ..] => "Zstandard",
                [b'7', b'z', 0xbc, 0xaf, ..] => "7-Zip",
                [b'R', b'a', b'r', b'!', 0x1a, ..] => "RAR",
                _ => return Ok(Content::Text(self)),
            };
            return Err(Error::UnsupportedCompression { file: self.file, method: method.into() });
        }
        let mut store = self.store.clone();
        if self.is_packed() {
            let limit = MAX_UNPACKED as u64;
            store = self.with_reader(|reader, _| {
                Store::copy_of(reader, limit + 1).map_err(|cause| self.damaged(cause))
            })?;
            if store.size() > limit {
                return Err(too_large_unpacked(&self.file));
            }
        }
        if is_zip(&head) && !Archive::of(self.file.clone(), &store)?.is_workbook() {
            let method = "zip within an archive".into();
            return Err(Error::UnsupportedCompression { file: self.file, method });
        }
        let file = self.file;
        Ok(match labelled {
            Some(format) => Content::Labelled(Opened { format, file, store, catalog: None }),
            None if is_workbook => Content::Workbook(file, store),
            None if is_parquet(&head) => Content::Parquet(file, store),
            None => Content::Arrow(file, store),
        })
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
                decoded(&mut gzip::Members::new(BufReader::with_capacity(1 << 16, bytes)), size)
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

pub(crate) fn is_parquet(head: &[u8]) -> bool {
    head.starts_with(b"PAR1\x15") || head.starts_with(b"PAR1\x19")
}

/// Names the formats that share an extension or a program with one that is read.
fn refuse_relatives(file: &str, head: &[u8]) -> Result<()> {
    let what = match head {
        _ if head.get(8..20) == Some(b"ENCRYPTEDSAV") => {
            return Err(Error::Password { file: file.into() });
        }
        _ if head.starts_with(b"**COMPRESSED**") => "was made by SAS's PROC CPORT",
        _ if head.starts_with(b"FEA1\0") => "is in the first version of Feather",
        _ => return Ok(()),
    };
    Err(Error::UnsupportedVariant { file: file.into(), what: what.into() })
}

/// The catalogue of a data set's own name, or else the one that SAS searches in its folder.
fn catalog_beside(path: &Path) -> Result<Option<(String, Store)>> {
    let places = [path.with_extension("sas7bcat"), path.with_file_name("formats.sas7bcat")];
    let found = places.iter().find(|place| path.is_file() && place.is_file());
    found.map(|place| open_store(place)).transpose()
}

fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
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
