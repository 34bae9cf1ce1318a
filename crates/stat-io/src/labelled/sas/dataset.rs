//! `.sas7bdat`. A page has pointers to subheaders, which describe the columns or hold a compressed
//! row each, and after the pointers any rows that are not compressed.

use std::io;

use super::compression::{Unpack, ross, run_lengths};
use super::pages::Pages;
use super::{set_format, variable};
use crate::input::Store;
use crate::labelled::Header;
use crate::labelled::binary::{Order, part, require, unpadded, unsupported};
use crate::labelled::cell::Cell;
use crate::labelled::scan::{Buffers, RUN_BYTES, Records, Scan};
use crate::labelled::variable::Variable;
use crate::pipeline::Flow;

// The signatures with which subheaders start.
const ROW_SIZE: u32 = 0xf7f7_f7f7;
const COLUMN_COUNT: u32 = 0xf6f6_f6f6;
const COLUMN_FORMAT: u32 = 0xffff_fbfe;
const SUBHEADER_COUNTS: u32 = 0xffff_fc00;
const COLUMN_PLACES: u32 = 0xffff_fffc;
const TEXT: u32 = 0xffff_fffd;
const COLUMN_LIST: u32 = 0xffff_fffe;
const COLUMN_NAMES: u32 = 0xffff_ffff;

/// The most bytes of rows that one run of pages may unpack to.
const MAX_UNPACKED_RUN: usize = 1 << 28;

pub(in crate::labelled) fn open(store: &Store) -> io::Result<Header> {
    let pages = Pages::of(store)?;
    let mut description = Description::default();
    for index in 0..pages.count {
        let bytes = pages.read(index)?;
        for subheader in Page::new(&pages, &bytes)?.subheaders() {
            let subheader = subheader?;
            if subheader.state == PLAIN && !description.is_whole() {
                description.add(&pages, subheader.bytes)?;
            }
        }
        if description.is_whole() {
            return description.into_header(pages, index);
        }
    }
    Err(io::Error::other("the description of its columns is incomplete"))
}

#[derive(Clone, Copy, PartialEq)]
enum PageKind {
    Subheaders,
    Rows,
    Mixed,
    Other,
}

struct Page<'a> {
    pages: &'a Pages,
    bytes: &'a [u8],
    kind: PageKind,
    has_deletions: bool,
    /// Its subheaders and rows together.
    blocks: usize,
    pointers: usize,
}

// The states of a subheader.
const PLAIN: u8 = 0;
const UNUSED: u8 = 1;
const COMPRESSED: u8 = 4;
const DELETED: u8 = 5;

struct Subheader<'a> {
    bytes: &'a [u8],
    state: u8,
    may_be_row: bool,
}

impl<'a> Page<'a> {
    fn new(pages: &'a Pages, bytes: &'a [u8]) -> io::Result<Self> {
        let field = |at| pages.order.size_at(bytes, 4 * pages.word + at, 2);
        let flags = field(0)?;
        let kind = match flags & 0x8f00 {
            0x0000 | 0x0400 => PageKind::Subheaders,
            0x0100 => PageKind::Rows,
            0x0200 => PageKind::Mixed,
            _ => PageKind::Other,
        };
        let has_pointers = matches!(kind, PageKind::Subheaders | PageKind::Mixed);
        let pointers = if has_pointers { field(4)? } else { 0 };
        Ok(Self {
            pages,
            bytes,
            kind,
            has_deletions: flags & 0x80 != 0,
            blocks: field(2)?,
            pointers,
        })
    }

    fn pointer_at(&self, index: usize) -> usize {
        4 * self.pages.word + 8 + 3 * self.pages.word * index
    }

    fn subheaders(&self) -> impl Iterator<Item = io::Result<Subheader<'a>>> {
        let &Pages { order, word, .. } = self.pages;
        (0..self.pointers).map(move |index| {
            let pointer = part(self.bytes, self.pointer_at(index), 3 * word)?;
            let (at, len) = (order.size_at(pointer, 0, word)?, order.size_at(pointer, word, word)?);
            let state = if len == 0 { UNUSED } else { pointer[2 * word] };
            let is_used = matches!(state, PLAIN | COMPRESSED);
            let bytes = if is_used { part(self.bytes, at, len)? } else { &[] };
            Ok(Subheader { bytes, state, may_be_row: pointer[2 * word + 1] == 1 })
        })
    }

    /// Where the rows start that follow the pointers.
    fn rows_at(&self) -> usize {
        let end = self.pointer_at(self.pointers);
        let is_filler = |bytes: &[u8]| bytes == [0; 4] || bytes == b"    ";
        let is_aligned = !self.pages.is_imitation || part(self.bytes, end, 4).is_ok_and(is_filler);
        if is_aligned { end.next_multiple_of(8) } else { end }
    }
}

/// The signature that a subheader would have. One of eight bytes extends that of four by its sign.
fn signature(pages: &Pages, bytes: &[u8]) -> Option<u32> {
    let first = Order::Big.unsigned(bytes.get(..4)?) as u32;
    let word = pages.order.unsigned(bytes.get(..pages.word)?);
    match (word >> 32) as u32 {
        _ if matches!(first, ROW_SIZE | COLUMN_COUNT) => Some(first),
        0 | u32::MAX => Some(word as u32),
        _ => None,
    }
}

/// A name or label: which of the texts holds it, where, and its length.
type TextPlace = [usize; 3];

#[derive(Default)]
struct Description {
    sizes: Option<Sizes>,
    count: Option<usize>,
    texts: Vec<Vec<u8>>,
    /// How many texts the places refer to.
    texts_needed: usize,
    names: Vec<TextPlace>,
    variables: Vec<Variable>,
    formats_and_descriptions: Vec<[TextPlace; 2]>,
}

#[derive(Clone, Copy)]
struct Sizes {
    width: usize,
    /// With the deleted ones.
    rows: usize,
    deleted: usize,
    rows_on_mixed_page: usize,
}

impl Description {
    fn add(&mut self, pages: &Pages, bytes: &[u8]) -> io::Result<()> {
        let &Pages { order, word, .. } = pages;
        let size = |index: usize| order.size_at(bytes, index * word, word);
        // A list has a head and a tail of fixed lengths.
        let list = bytes.get(word + 8..bytes.len().saturating_sub(word + 4)).unwrap_or_default();
        let mut place = |bytes: &[u8], at: usize| -> io::Result<TextPlace> {
            let field = |index: usize| order.size_at(bytes, at + 2 * index, 2);
            if field(2)? > 0 {
                self.texts_needed = self.texts_needed.max(field(0)? + 1);
            }
            Ok([field(0)?, field(1)?, field(2)?])
        };
        match signature(pages, bytes) {
            Some(ROW_SIZE) => {
                let (width, rows, deleted) = (size(5)?, size(6)?, size(7)?);
                self.sizes = Some(Sizes { width, rows, deleted, rows_on_mixed_page: size(15)? });
            }
            Some(COLUMN_COUNT) => self.count = Some(size(1)?),
            Some(TEXT) => self.texts.push(bytes.get(word..).unwrap_or_default().to_vec()),
            Some(COLUMN_NAMES) => {
                for entry in list.chunks_exact(8) {
                    self.names.push(place(entry, 0)?);
                }
            }
            Some(COLUMN_PLACES) => {
                for entry in list.chunks_exact(word + 8) {
                    let number = (entry[word + 6] == 1).then_some(Cell::SasDouble(order));
                    let offset = order.size_at(entry, 0, word)?;
                    self.variables.push(variable(number, offset, order.size_at(entry, word, 4)?)?);
                }
            }
            Some(COLUMN_FORMAT) => {
                let both = [place(bytes, 3 * word + 22)?, place(bytes, 3 * word + 28)?];
                self.formats_and_descriptions.push(both);
            }
            _ => {}
        }
        require(self.variables.len() <= crate::table::MAX_COLUMNS, "it has endless columns")
    }

    fn is_whole(&self) -> bool {
        let described =
            self.names.len().min(self.variables.len()).min(self.formats_and_descriptions.len());
        self.sizes.is_some()
            && self.count.is_some_and(|count| described >= count)
            && self.texts.len() >= self.texts_needed
    }

    fn into_header(self, pages: Pages, last_described: usize) -> io::Result<Header> {
        let Self { texts, mut variables, .. } = self;
        let sizes = self.sizes.ok_or(io::ErrorKind::InvalidData)?;
        let text = |[index, at, len]: TextPlace| -> io::Result<Vec<u8>> {
            require(len <= 1024, "a name or label is too long")?;
            Ok(if len == 0 { Vec::new() } else { unpadded(part(&texts[index], at, len)?).to_vec() })
        };
        variables.truncate(self.count.unwrap_or(0));
        for (at, variable) in variables.iter_mut().enumerate() {
            let is_within = variable.offset + variable.len <= sizes.width;
            require(is_within && sizes.width > 0, "a variable lies outside its record")?;
            let [format, description] = self.formats_and_descriptions[at];
            variable.name = text(self.names[at])?;
            variable.description = text(description)?;
            set_format(variable, &text(format)?);
        }
        // The method's name comes before those of the columns.
        let start = texts.first().map_or(&[][..], |text| &text[..text.len().min(32)]);
        let methods = [(b"SASYZCRL", run_lengths as Unpack), (b"SASYZCR2", ross)];
        let is_named = |name: &[u8]| memchr::memmem::find(start, name).is_some();
        let unpack = methods.iter().find(|method| is_named(method.0)).map(|method| method.1);
        let rows = sizes.rows.checked_sub(sizes.deleted);
        require(rows.is_some(), "it has deleted more rows than it had")?;
        let encoding = pages.encoding;
        let records = Box::new(Rows { pages, sizes, unpack, last_described });
        Ok(Header { variables, rows, encoding, records })
    }
}

struct Rows {
    pages: Pages,
    sizes: Sizes,
    unpack: Option<Unpack>,
    /// The last page that describes columns.
    last_described: usize,
}

impl Rows {
    fn of_page(&self, index: usize, bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let page = Page::new(&self.pages, bytes)?;
        for subheader in page.subheaders() {
            self.of_subheader(index, &subheader?, out)?;
        }
        let Sizes { width, rows, rows_on_mixed_page, .. } = self.sizes;
        let count = match page.kind {
            PageKind::Rows => page.blocks,
            PageKind::Mixed if self.unpack.is_none() => rows_on_mixed_page.min(rows),
            _ => return Ok(()),
        };
        let (start, len) = (page.rows_at(), count.saturating_mul(width));
        let rows = if count == 0 { &[] } else { part(bytes, start, len)? };
        if !page.has_deletions || self.sizes.deleted == 0 {
            out.extend_from_slice(rows);
            return Ok(());
        }
        // A bit for each row follows the page's unused bytes.
        let word = self.pages.word;
        let unused = self.pages.order.size_at(bytes, 3 * word, word)?;
        let deleted = part(bytes, start + len + unused, count.div_ceil(8))?;
        for (at, row) in rows.chunks(width).enumerate() {
            if deleted[at / 8] << (at % 8) & 0x80 == 0 {
                out.extend_from_slice(row);
            }
        }
        Ok(())
    }

    fn of_subheader(
        &self,
        page: usize,
        subheader: &Subheader,
        out: &mut Vec<u8>,
    ) -> io::Result<()> {
        let (Some(unpack), &Subheader { bytes, state, may_be_row }) = (self.unpack, subheader)
        else {
            return Ok(());
        };
        let end = out.len() + self.sizes.width;
        require(end <= MAX_UNPACKED_RUN, "its rows unpack to an impossible size")?;
        match state {
            COMPRESSED => {
                let is_whole = unpack(bytes, out, end).is_some() && out.len() == end;
                require(is_whole, "a row cannot be unpacked")?;
            }
            // A row that compression would not shorten. Its first value may look like a signature.
            PLAIN if may_be_row && bytes.len() == self.sizes.width => {
                let describes = matches!(
                    signature(&self.pages, bytes),
                    Some(COLUMN_FORMAT | SUBHEADER_COUNTS | COLUMN_PLACES | TEXT)
                        | Some(COLUMN_LIST | COLUMN_NAMES)
                );
                if page > self.last_described || !describes {
                    out.extend_from_slice(bytes);
                }
            }
            PLAIN | UNUSED | DELETED => {}
            _ => return Err(unsupported("has compressed rows that were moved by an update")),
        }
        Ok(())
    }
}

impl Records for Rows {
    fn scan(&self, scan: Scan) -> Flow {
        let Pages { store, len, count, .. } = &self.pages;
        let run_pages = (RUN_BYTES / len).max(1);
        let mut starts = (0..*count).step_by(run_pages);
        let load = |Buffers { records, packed }: &mut Buffers, first: usize| {
            packed.resize(run_pages.min(count - first) * len, 0);
            store.read_at(self.pages.position(first), packed)?;
            records.clear();
            let mut pages = (first..).zip(packed.chunks(*len));
            pages.try_for_each(|(index, page)| self.of_page(index, page, records))
        };
        scan.run(self.sizes.width, |variable| variable.offset, |_| Ok(starts.next()), load)
    }
}
