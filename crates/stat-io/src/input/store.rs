//! Bytes that many threads can read at once, each from its own position.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use tempfile::SpooledData;

/// A stream longer than this is kept in a temporary file rather than in memory.
const MOST_IN_MEMORY: usize = 64 << 20;

#[derive(Clone)]
pub(crate) enum Store {
    File(Arc<File>, u64),
    /// Opened for each read, since a stack may have more files than a process can hold open.
    Closed(Arc<Path>, u64),
    Memory(Bytes),
}

impl Store {
    /// Opens a file. Standard input (`-`) and pipes are copied, so that they can be read twice.
    pub fn open(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Self::copy_of(&mut io::stdin().lock(), u64::MAX);
        }
        let mut file = File::open(path)?;
        if file.metadata()?.is_file() { Self::of(file) } else { Self::copy_of(&mut file, u64::MAX) }
    }

    pub fn on_demand(path: &Path) -> io::Result<Self> {
        Ok(Self::Closed(path.into(), path.metadata()?.len()))
    }

    pub fn of(file: File) -> io::Result<Self> {
        let size = file.metadata()?.len();
        Ok(Self::File(Arc::new(file), size))
    }

    pub fn copy_of(reader: &mut dyn Read, limit: u64) -> io::Result<Self> {
        let mut copy = tempfile::spooled_tempfile(MOST_IN_MEMORY);
        io::copy(&mut io::BufReader::with_capacity(1 << 16, reader.take(limit)), &mut copy)?;
        match copy.into_inner() {
            SpooledData::InMemory(bytes) => Ok(Self::Memory(bytes.into_inner().into())),
            SpooledData::OnDisk(file) => Self::of(file),
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::File(_, size) | Self::Closed(_, size) => *size,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    pub fn cursor(&self, position: u64) -> Cursor {
        Cursor { store: self.clone(), position }
    }

    /// Fills `buffer` from `position`, or as much of it as there are bytes for.
    pub fn read_at(&self, position: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.size().saturating_sub(position).min(buffer.len() as u64) as usize;
        match self {
            _ if len == 0 => {}
            Self::File(file, _) => read_exact_at(file, &mut buffer[..len], position)?,
            Self::Closed(path, _) => {
                read_exact_at(&File::open(path)?, &mut buffer[..len], position)?
            }
            Self::Memory(bytes) => {
                buffer[..len].copy_from_slice(&bytes[position as usize..][..len])
            }
        }
        Ok(len)
    }

    pub fn bytes(&self, position: u64, len: usize) -> io::Result<Bytes> {
        if position.saturating_add(len as u64) > self.size() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if let Self::Memory(bytes) = self {
            return Ok(bytes.slice(position as usize..position as usize + len));
        }
        let mut bytes = vec![0; len];
        self.read_at(position, &mut bytes)?;
        Ok(bytes.into())
    }
}

#[cfg(unix)]
fn read_exact_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, position)
}

#[cfg(windows)]
fn read_exact_at(file: &File, buffer: &mut [u8], position: u64) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    let mut filled = 0;
    while filled < buffer.len() {
        match file.seek_read(&mut buffer[filled..], position + filled as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            read => filled += read,
        }
    }
    Ok(())
}

#[derive(Clone)]
pub(crate) struct Cursor {
    store: Store,
    position: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.store.read_at(self.position, buffer)?;
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(step) => self.store.size().checked_add_signed(step),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
