//! Numbers and texts in a binary header. Nothing is allocated beyond what the file holds.

use std::io::{self, BufReader, Read};

use crate::input::{Cursor, Store};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Order {
    Little,
    Big,
}

impl Order {
    /// The number in at most eight bytes.
    #[inline]
    pub fn unsigned(self, bytes: &[u8]) -> u64 {
        let shift_in = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        match (self, bytes.first_chunk()) {
            (Self::Little, Some(&word)) => u64::from_le_bytes(word),
            (Self::Big, Some(&word)) => u64::from_be_bytes(word),
            (Self::Little, None) => bytes.iter().rev().fold(0, shift_in),
            (Self::Big, None) => bytes.iter().fold(0, shift_in),
        }
    }

    /// The signed number in one to eight bytes.
    #[inline]
    pub fn signed(self, bytes: &[u8]) -> i64 {
        let unused = 64 - 8 * bytes.len();
        (self.unsigned(bytes) << unused) as i64 >> unused
    }

    pub fn double(self, bytes: &[u8]) -> f64 {
        f64::from_bits(self.unsigned(bytes))
    }

    pub fn bytes_of(self, number: f64) -> [u8; 8] {
        if self == Self::Little { number.to_le_bytes() } else { number.to_be_bytes() }
    }

    /// The count or position in `len` bytes from `at`. One beyond any file is a fault, so sums of
    /// a few cannot overflow.
    pub fn size_at(self, bytes: &[u8], at: usize, len: usize) -> io::Result<usize> {
        let size = self.unsigned(part(bytes, at, len)?);
        require(size < 1 << 48, "it states an impossible size")?;
        Ok(size as usize)
    }
}

/// Reads a file from some position on.
pub(super) struct Reader {
    bytes: BufReader<Cursor>,
    pub position: u64,
    size: u64,
    pub order: Order,
}

impl Reader {
    pub fn new(store: &Store, position: u64, order: Order) -> Self {
        Self { bytes: BufReader::new(store.cursor(position)), position, size: store.size(), order }
    }

    pub fn of_bytes(bytes: Vec<u8>, order: Order) -> Self {
        Self::new(&Store::Memory(bytes.into()), 0, order)
    }

    pub fn is_at_end(&self) -> bool {
        self.position >= self.size
    }

    fn advance(&mut self, len: usize) -> io::Result<()> {
        require(len as u64 <= self.size.saturating_sub(self.position), "it ends too soon")?;
        self.position += len as u64;
        Ok(())
    }

    pub fn take(&mut self, len: usize) -> io::Result<Vec<u8>> {
        self.advance(len)?;
        let mut bytes = vec![0; len];
        self.bytes.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    pub fn skip(&mut self, len: usize) -> io::Result<()> {
        self.advance(len)?;
        self.bytes.seek_relative(len as i64)
    }

    /// A count or position in `len` bytes.
    pub fn size(&mut self, len: usize) -> io::Result<usize> {
        self.order.size_at(&self.take(len)?, 0, len)
    }

    pub fn signed(&mut self, len: usize) -> io::Result<i64> {
        Ok(self.order.signed(&self.take(len)?))
    }

    /// Bytes that follow their count, which takes `len` bytes.
    pub fn counted(&mut self, len: usize) -> io::Result<Vec<u8>> {
        let count = self.size(len)?;
        self.take(count)
    }

    /// Passes over `tag` if it comes next, and says whether it did.
    pub fn skip_if(&mut self, tag: &str) -> io::Result<bool> {
        let is_there = self.take(tag.len())? == tag.as_bytes();
        if !is_there {
            self.position -= tag.len() as u64;
            self.bytes.seek_relative(-(tag.len() as i64))?;
        }
        Ok(is_there)
    }

    pub fn expect(&mut self, tag: &str) -> io::Result<()> {
        require(self.skip_if(tag)?, &format!("{tag} is not in its place"))
    }
}

pub(super) fn part(bytes: &[u8], at: usize, len: usize) -> io::Result<&[u8]> {
    let part = bytes.get(at..).and_then(|rest| rest.get(..len));
    part.ok_or_else(|| io::Error::other("a part of it lies out of bounds"))
}

pub(super) fn require(holds: bool, otherwise: &str) -> io::Result<()> {
    if holds { Ok(()) } else { Err(io::Error::other(otherwise)) }
}

/// The fault of a sound file that cannot be read. `what` goes on from the file's name.
pub(super) fn unsupported(what: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, what.into())
}

pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// Without the blanks and zeros that fill a field.
pub(super) fn unpadded(mut bytes: &[u8]) -> &[u8] {
    while let Some(rest) = bytes.strip_suffix(b"        ") {
        bytes = rest;
    }
    while let [rest @ .., b' ' | 0] = bytes {
        bytes = rest;
    }
    bytes
}
