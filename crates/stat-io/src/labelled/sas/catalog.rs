//! `.sas7bcat`: the formats that give a data set's codes their labels.
//!
//! An index points to each format, whose bytes lie in a chain of links over several pages.

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;

use foldhash::HashMap;

use super::format_name;
use super::pages::{Pages, is_catalog};
use crate::input::Store;
use crate::labelled::binary::{Order, part, require, unpadded};
use crate::labelled::cell::sas_letter;
use crate::labelled::variable::{Code, Labels, Variable};

/// A page, from 1, and a position in it.
type Link = (usize, usize);

/// Gives the variables the labels of their formats, and says whether any has one here.
pub(in crate::labelled) fn apply(store: &Store, variables: &mut [Variable]) -> io::Result<bool> {
    require(is_catalog(&store.bytes(0, 32)?), "it is no catalogue of SAS formats")?;
    let pages = Pages::of(store)?;
    let mut users: HashMap<Vec<u8>, Vec<&mut Variable>> = HashMap::default();
    for variable in variables.iter_mut().filter(|variable| !variable.label_name.is_empty()) {
        users.entry(variable.label_name.clone()).or_default().push(variable);
    }
    let (mut is_used, mut unread) = (false, store.size() as usize);
    for start in index(&pages)? {
        let bytes = chain(&pages, start, &mut unread)?;
        // Other kinds of entry, which no variable names, need not parse as formats.
        let Ok(format) = Format::of(&pages, &bytes) else { continue };
        let Some(users) = users.remove(&format.name) else { continue };
        let labels =
            Arc::new(Labels { entries: format.entries(&pages)?, encoding: pages.encoding });
        users.into_iter().for_each(|variable| variable.labels = labels.clone());
        is_used = true;
    }
    Ok(is_used)
}

/// Where each entry starts.
fn index(pages: &Pages) -> io::Result<BTreeSet<Link>> {
    let &Pages { order, word, padding, .. } = pages;
    let (first_at, entry_len, kind_at) = if word == 8 { (1000, 284, 74) } else { (856, 212, 50) };
    let mut starts = BTreeSet::new();
    for page in (1..pages.count).filter(|&page| page != 2) {
        let bytes = pages.read(page)?;
        let mut at = if page == 1 { first_at + 2 * padding } else { 4 * word };
        while let Ok(entry) = part(&bytes, at, entry_len + padding) {
            if entry.starts_with(b"XLSR") {
                if entry[kind_at + padding] == b'O' {
                    let page = order.size_at(entry, word, word)?;
                    starts.insert((page, order.size_at(entry, 2 * word, 2)?));
                }
                at += entry.len();
            } else if part(&bytes, at + 8, 4)? == b"XLSR" {
                at += 8;
            } else {
                break;
            }
        }
    }
    Ok(starts)
}

/// The bytes of an entry. No byte of the file is in two, so `unread` ends a chain that loops.
fn chain(pages: &Pages, (mut page, mut at): Link, unread: &mut usize) -> io::Result<Vec<u8>> {
    let &Pages { order, word, .. } = pages;
    let mut bytes = Vec::new();
    while (1..=pages.count).contains(&page) && at > 0 {
        let position = pages.position(page - 1) + at as u64;
        let head = pages.store.bytes(position, 4 * word)?;
        let len = order.size_at(&head, word + 2, 2)?;
        require(head.len() + len <= *unread, "its entries overlap")?;
        *unread -= head.len() + len;
        bytes.extend(pages.store.bytes(position + head.len() as u64, len)?);
        (page, at) = (order.size_at(&head, 0, 4)?, order.size_at(&head, word, 2)?);
    }
    Ok(bytes)
}

struct Format<'a> {
    name: Vec<u8>,
    /// How many codes it has room for, and how many it has.
    room: usize,
    count: usize,
    /// The codes, and then the labels.
    body: &'a [u8],
}

impl<'a> Format<'a> {
    fn of(pages: &Pages, bytes: &'a [u8]) -> io::Result<Self> {
        let &Pages { order, word, .. } = pages;
        let flags = order.size_at(bytes, 2, 2)?;
        let is_padded = usize::from(flags & 0x08 != 0);
        let room_at = 34 + word + 4 * is_padded;
        let (mut body_at, long_name_flag) = if word == 8 { (138, 0x20) } else { (106, 0x80) };
        body_at += 20 * is_padded;
        let mut name = part(bytes, 8, 8)?;
        if flags & long_name_flag != 0 {
            name = part(bytes, body_at, 32)?;
            body_at += 32;
        }
        Ok(Self {
            name: format_name(name),
            room: order.size_at(bytes, room_at, word)?,
            count: order.size_at(bytes, room_at + word, word)?,
            body: bytes.get(body_at..).unwrap_or_default(),
        })
    }

    fn entries(&self, pages: &Pages) -> io::Result<Vec<(Code, Vec<u8>)>> {
        let order = pages.order;
        let (mut codes, mut at) = (Vec::new(), 0);
        for index in 0..if self.count == 0 { 0 } else { self.room } {
            let entry = part(self.body, at, 6 + order.size_at(self.body, at + 2, 2)?)?;
            at += entry.len();
            if index < self.count {
                codes.push((order.size_at(entry, 10 + pages.padding, 4)?, self.code(entry)?));
            }
        }
        let mut labels = Vec::new();
        for _ in 0..codes.iter().map(|(label, _)| label + 1).max().unwrap_or(0) {
            let len = order.size_at(self.body, at + 8, 2)?;
            let rest = &self.body[at + 10..];
            labels.push(unpadded(&rest[..len.min(rest.len()).min(1024)]));
            at += 11 + len;
        }
        Ok(codes.into_iter().map(|(label, code)| (code, labels[label].to_vec())).collect())
    }

    fn code(&self, entry: &[u8]) -> io::Result<Code> {
        if self.name.starts_with(b"$") {
            return Ok(Code::Text(unpadded(&entry[entry.len().saturating_sub(16)..]).to_vec()));
        }
        // A double, changed so that it sorts as its bytes do.
        let bits = Order::Big.unsigned(part(entry, 22, 8)?);
        if bits | 0xff << 40 == u64::MAX >> 16 {
            return Ok(Code::Letter(sas_letter((bits >> 40) as u8).unwrap_or(b'.')));
        }
        Ok(Code::Number(f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !bits })))
    }
}
