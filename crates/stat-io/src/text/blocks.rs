//! Cutting a text file into blocks of whole records, which are parsed on every core.

use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8};
use memchr::{memchr, memchr_iter, memrchr};
use stat_types::Progress;

use super::encoding::{Decoder, by_label};
use crate::error::{Error, Result};
use crate::input::{Input, Store};
use crate::options::ReadOptions;
use crate::pipeline::{Flow, in_order};

/// The most bytes in one record.
const MAX_RECORD: usize = 32 << 20;
/// A block of this size is still in the core's cache when it is parsed.
const BLOCK_BYTES: usize = 256 << 10;
/// Threads take turns at a stream, and longer turns mean fewer hand-overs.
const STREAM_BLOCK_BYTES: usize = 2 << 20;
/// The last block has at least this many bytes, so that the notes under a table lie within it.
const TAIL_BYTES: usize = 16 << 10;
/// The start of a file, from which its dialect is told, has at least this many lines and bytes.
const HEAD_LINES: usize = 24;
const HEAD_BYTES: usize = 32 << 10;

pub(crate) struct Text {
    input: Input,
    pub decoder: Decoder,
    /// `\n`, or `\r` in files from old Macs.
    pub newline: u8,
    /// The offset of the first record.
    pub start: u64,
    line_bytes: usize,
}

pub(crate) struct Block<'a> {
    pub text: &'a [u8],
    pub index: usize,
    /// The offset of `text` in the file.
    pub offset: u64,
    pub is_last: bool,
}

/// Finds where the last whole record of some text ends.
pub(crate) type Cut<'a> = dyn Fn(&[u8]) -> Option<usize> + Sync + 'a;

impl Text {
    /// Also returns the first lines, from `start`.
    pub fn open(mut input: Input, options: &ReadOptions) -> Result<(Self, Vec<u8>)> {
        let stated = options.encoding.as_deref().map(by_label).transpose()?;
        let mark = Encoding::for_bom(&input.head(3)?);
        let (mut encoding, mut start) = mark.map_or((stated, 0), |(found, len)| (Some(found), len));
        if let Some(wide) = encoding.filter(|encoding| !encoding.is_ascii_compatible()) {
            input.transcode_from(wide);
            (encoding, start) = (Some(UTF_8), 0);
        }
        let (mut head, newline, lines) = first_lines(&input)?;
        head.drain(..start.min(head.len()));
        if head.trim_ascii().is_empty() && head.len() < HEAD_BYTES / 2 {
            return Err(Error::Empty { file: input.file });
        }
        let decoder = encoding.map(Decoder::known).unwrap_or_default();
        decoder.learn([&head[..]].into_iter());
        let line_bytes = head.len().div_ceil(lines.max(1));
        Ok((Self { input, decoder, newline, start: start as u64, line_bytes }, head))
    }

    pub fn file(&self) -> &str {
        &self.input.file
    }

    pub fn is_packed(&self) -> bool {
        self.input.is_packed()
    }

    pub fn plain_size(&self) -> Option<u64> {
        self.input.as_store().map(Store::size)
    }

    /// The file and the line that holds the byte at `offset`.
    pub fn place(&self, offset: u64) -> String {
        let line = self.input.with_reader(|reader, _| {
            let (mut before, mut buffer, mut line) = (reader.take(offset), vec![0; 1 << 16], 1);
            while let Ok(read @ 1..) = before.read(&mut buffer) {
                line += memchr_iter(self.newline, &buffer[..read]).count();
            }
            Ok(line)
        });
        line.map_or_else(|_| self.file().into(), |line| format!("{}, line {line}", self.file()))
    }

    /// Runs `work` on every block and `commit` on its results in order. Blocks end at any line
    /// end, unless `cut` says where they may; they are the same in every pass.
    pub fn for_each_block<S: Default, T: Send>(
        &self,
        cut: Option<&Cut>,
        progress: &Progress,
        work: impl Fn(&mut S, Block) -> Result<T> + Sync,
        commit: impl FnMut(T) -> Flow + Send,
    ) -> Flow {
        let for_wide_lines = (64 * self.line_bytes).min(8 << 20);
        let title = format!("Reading {}", self.file());
        if let (Some(store), None) = (self.input.as_store(), cut) {
            let size = BLOCK_BYTES.max(for_wide_lines);
            let before_tail = store.size().saturating_sub(self.start + TAIL_BYTES as u64);
            let count = before_tail.div_ceil(size as u64).max(1) as usize;
            let task = progress.start(&title, count as u64);
            let mut indices = 0..count;
            let work = |(buffer, scratch): &mut (Vec<u8>, S), index| {
                progress.check()?;
                task.advance(1);
                work(scratch, self.read_block(store, index, index + 1 == count, size, buffer)?)
            };
            return in_order(threads_for(count), |_| Ok(indices.next()), work, commit);
        }
        self.input.with_reader(|reader, total| {
            let size =
                STREAM_BLOCK_BYTES.min(total as usize + 1).max(for_wide_lines).max(2 * TAIL_BYTES);
            let count = total.div_ceil(size as u64);
            let task = progress.start(&title, count);
            let skipped = io::copy(&mut reader.take(self.start), &mut io::sink());
            skipped.map_err(|cause| self.input.damaged(cause))?;
            let mut stream = Stream { text: self, reader, rest: Vec::new(), offset: self.start };
            let at_line_end = |text: &[u8]| Some(memrchr(self.newline, text)? + 1);
            let mut indices = 0..;
            let next = |(buffer, _): &mut (Vec<u8>, S)| {
                let offset = stream.offset;
                let len = stream.next_block(buffer, size, cut.unwrap_or(&at_line_end))?;
                let is_last = stream.rest.is_empty();
                Ok(indices.next().filter(|_| len > 0).map(|index| (index, offset, len, is_last)))
            };
            let work = |(buffer, scratch): &mut (Vec<u8>, S), (index, offset, len, is_last)| {
                progress.check()?;
                task.advance(1);
                work(scratch, Block { text: &buffer[..len], index, offset, is_last })
            };
            in_order(threads_for(count as usize), next, work, commit)
        })
    }

    /// The lines that start within the `index`th stretch of `size` bytes, or after it too.
    fn read_block<'a>(
        &self,
        store: &Store,
        index: usize,
        is_last: bool,
        size: usize,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Block<'a>> {
        // A line starts in this stretch if the line before it ends at most one byte earlier.
        let before = usize::from(index > 0);
        let from = self.start + index as u64 * size as u64 - before as u64;
        let last = size + before - 1 + if is_last { TAIL_BYTES } else { 0 };
        let mut wanted = last + 2 * self.line_bytes + 64;
        let mut filled = 0;
        let (begin, end) = loop {
            wanted = wanted.min(store.size().saturating_sub(from) as usize + 1);
            if buffer.len() < wanted {
                buffer.resize(wanted, 0);
            }
            let read = store.read_at(from + filled as u64, &mut buffer[filled..wanted]);
            filled += read.map_err(|cause| self.input.damaged(cause))?;
            let (own, beyond) = buffer[..filled].split_at(last.min(filled));
            let begin =
                if index == 0 { Some(0) } else { memchr(self.newline, own).map(|at| at + 1) };
            match (begin, memchr(self.newline, beyond)) {
                (None, _) => break (0, 0),
                (Some(begin), Some(at)) => break (begin, last + at + 1),
                (Some(begin), None) if filled < wanted => break (begin, filled),
                _ if beyond.len() > MAX_RECORD => return Err(self.too_long(from + last as u64)),
                _ => wanted *= 2,
            }
        };
        Ok(Block { text: &buffer[begin..end], index, offset: from + begin as u64, is_last })
    }

    fn too_long(&self, offset: u64) -> Error {
        let what = "bytes in one line or between two quotes";
        Error::TooLarge { place: self.place(offset), limit: MAX_RECORD, what }
    }
}

fn threads_for(blocks: usize) -> usize {
    if blocks > 1 { rayon::current_num_threads().min(blocks) } else { 1 }
}

/// The whole lines at the start of a file, the byte that ends them, and their number.
fn first_lines(input: &Input) -> Result<(Vec<u8>, u8, usize)> {
    let mut wanted = HEAD_BYTES;
    loop {
        let mut head = input.head(wanted)?;
        if memchr(0, &head[..head.len().min(HEAD_BYTES)]).is_some() {
            return Err(Error::UnknownFormat { file: input.file.clone() });
        }
        let [feeds, returns] = [b'\n', b'\r'].map(|end| memchr_iter(end, &head).count());
        let paired = memchr::memmem::find(&head, b"\r\n").is_some();
        let (newline, lines) =
            if returns > feeds && !paired { (b'\r', returns) } else { (b'\n', feeds) };
        if head.len() < wanted {
            return Ok((head, newline, lines));
        }
        if lines >= HEAD_LINES || wanted >= MAX_RECORD {
            let Some(end) = memrchr(newline, &head) else {
                let (place, what) = (input.file.clone(), "bytes in one line");
                return Err(Error::TooLarge { place, limit: MAX_RECORD, what });
            };
            head.truncate(end + 1);
            return Ok((head, newline, lines));
        }
        wanted *= 4;
    }
}

/// Text that can only be read in order.
struct Stream<'a> {
    text: &'a Text,
    reader: &'a mut (dyn Read + Send),
    /// What was read beyond the latest block, which is nothing only at the end.
    rest: Vec<u8>,
    offset: u64,
}

impl Stream<'_> {
    /// Puts the next block at the start of `buffer` and returns its length, which is 0 at the end.
    fn next_block(&mut self, buffer: &mut Vec<u8>, size: usize, cut: &Cut) -> Result<usize> {
        let mut filled = self.rest.len();
        let mut wanted = filled + size;
        buffer.resize(wanted.max(buffer.len()), 0);
        buffer[..filled].copy_from_slice(&self.rest);
        let len = loop {
            match self.reader.read(&mut buffer[filled..wanted]) {
                Ok(0) => break filled,
                Ok(read) => filled += read,
                Err(cause) => return Err(self.text.input.damaged(cause)),
            }
            if filled == wanted {
                match cut(&buffer[..filled - TAIL_BYTES]) {
                    Some(len) => break len,
                    None if filled > MAX_RECORD => return Err(self.text.too_long(self.offset)),
                    None => wanted *= 2,
                }
                buffer.resize(wanted.max(buffer.len()), 0);
            }
        };
        self.rest.clear();
        self.rest.extend_from_slice(&buffer[len..filled]);
        self.offset += len as u64;
        Ok(len)
    }
}
