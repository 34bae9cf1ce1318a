//! The header that a data set and a catalogue share: how the rest is cut into pages.

use std::io;

use bytes::Bytes;
use encoding_rs::Encoding;

use crate::input::Store;
use crate::labelled::binary::{Order, require};

const MAX_PAGE: usize = 1 << 26;

pub(in crate::labelled) fn is_sas(head: &[u8]) -> bool {
    matches!(head.get(12..20), Some([0xc2, 0xea, 0x81, 0x60 | 0x63, 0xb3, 0x14, 0x11, 0xcf]))
}

pub(in crate::labelled) fn is_catalog(head: &[u8]) -> bool {
    is_sas(head) && head[15] == 0x63
}

pub(super) struct Pages {
    pub store: Store,
    pub order: Order,
    /// The bytes in a position or count: 4 or 8.
    pub word: usize,
    /// The bytes that align a double: 0 or 4.
    pub padding: usize,
    pub encoding: Option<&'static Encoding>,
    /// Whether Stat/Transfer wrote it, which calls itself release 8 or 9 with no minor number.
    pub is_imitation: bool,
    start: usize,
    pub len: usize,
    pub count: usize,
}

impl Pages {
    pub fn of(store: &Store) -> io::Result<Self> {
        let header = store.bytes(0, 256)?;
        let word = if header[32] == 0x33 { 8 } else { 4 };
        let padding = if header[35] == 0x33 { 4 } else { 0 };
        let order = if header[37] == 1 { Order::Little } else { Order::Big };
        let start = order.size_at(&header, 196 + padding, 4)?;
        let len = order.size_at(&header, 200 + padding, 4)?;
        let count = order.size_at(&header, 204 + padding, word)?;
        require(start >= 256 && (1024..=MAX_PAGE).contains(&len), "its pages have no sound size")?;
        let held = (store.size() as usize).saturating_sub(start) / len;
        require(held >= count, &format!("it has {held} of its {count} pages"))?;
        Ok(Self {
            store: store.clone(),
            order,
            word,
            padding,
            encoding: encoding_of(header[70]),
            is_imitation: header[213 + padding + word..].starts_with(b".0000M0"),
            start,
            len,
            count,
        })
    }

    pub fn position(&self, page: usize) -> u64 {
        (self.start + page * self.len) as u64
    }

    pub fn read(&self, page: usize) -> io::Result<Bytes> {
        require(page < self.count, "it refers to a page that it lacks")?;
        self.store.bytes(self.position(page), self.len)
    }
}

/// By SAS's number for it. Any other is guessed from the text.
fn encoding_of(number: u8) -> Option<&'static Encoding> {
    let label = match number {
        20 => "utf-8".into(),
        29..=37 => format!("iso-8859-{}", number - 28),
        39 | 51 => "windows-874".into(),
        40 => "iso-8859-15".into(),
        49 => "ibm866".into(),
        60..=68 => format!("windows-{}", 1190 + u32::from(number)),
        69 => "macintosh".into(),
        118 | 123 => "big5".into(),
        125 | 126 | 205 => "gb18030".into(),
        134 => "euc-jp".into(),
        136 | 138 | 248 => "shift_jis".into(),
        140..=142 => "euc-kr".into(),
        242 => "iso-8859-13".into(),
        _ => String::new(),
    };
    Encoding::for_label(label.as_bytes())
}
