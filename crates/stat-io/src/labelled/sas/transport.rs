//! `.xpt`, in versions 5 and 8: cards of 80 bytes, some of which head the sections of a data set.

use std::io;

use super::{set_format, variable};
use crate::error::{Error, Result};
use crate::input::Store;
use crate::labelled::binary::{Order, Reader, part, require, unpadded};
use crate::labelled::cell::Cell;
use crate::labelled::scan::Plain;
use crate::labelled::variable::Variable;
use crate::labelled::{Header, fault};
use crate::options::ReadOptions;
use crate::pipeline::map_jobs;
use crate::text::decode_text;

const CARD: usize = 80;

/// A heading card, and the cards up to the next.
struct Section {
    card: Vec<u8>,
    start: usize,
    end: usize,
}

impl Section {
    fn is(&self, name: &str) -> bool {
        self.card[20..].starts_with(name.as_bytes())
    }

    fn number(&self, at: usize, len: usize) -> Option<usize> {
        str::from_utf8(&self.card[at..at + len]).ok()?.trim().parse().ok()
    }

    fn bytes(&self, store: &Store) -> io::Result<Vec<u8>> {
        Ok(store.bytes(self.start as u64, self.end - self.start)?.into())
    }
}

pub(in crate::labelled) fn open(
    file: &str,
    store: &Store,
    options: &ReadOptions,
) -> Result<Header> {
    let sections = sections(store).map_err(fault(file))?;
    let members: Vec<&[Section]> = sections.chunk_by(|_, next| !next.is("MEMB")).skip(1).collect();
    let names = members.iter().map(|member| name_of(member, store));
    let names: Vec<String> = names.collect::<io::Result<_>>().map_err(fault(file))?;
    let chosen = match (members.len(), &options.member) {
        (0, _) => return Err(Error::damaged(file, "it ends before its first data set")),
        (1, _) => 0,
        (_, None) => return Err(Error::SeveralMembers { file: file.into(), members: names }),
        (_, Some(asked)) => match names.iter().position(|name| name.eq_ignore_ascii_case(asked)) {
            Some(position) => position,
            None => {
                let (file, member) = (file.into(), asked.clone());
                return Err(Error::UnknownMember { file, member, members: names });
            }
        },
    };
    data_set(members[chosen], store).map_err(fault(file))
}

/// Nothing says where a data set ends, so every card must be looked at.
fn sections(store: &Store) -> io::Result<Vec<Section>> {
    const BLOCK: usize = CARD << 12;
    let size = store.size() as usize;
    require(size.is_multiple_of(CARD), "it ends within a card of 80 bytes")?;
    let headings_from = |first: usize| -> io::Result<Vec<Section>> {
        let bytes = store.bytes(first as u64, BLOCK.min(size - first))?;
        let cards = bytes.chunks(CARD).zip((first + CARD..).step_by(CARD));
        let headings = cards.filter(|(card, _)| {
            card.starts_with(b"HEADER RECORD*******") && card[28..].starts_with(b"HEADER RECORD!")
        });
        Ok(headings
            .map(|(card, start)| Section { card: card.to_vec(), start, end: size })
            .collect())
    };
    let mut sections: Vec<Section> = Vec::new();
    for found in map_jobs((0..size).step_by(BLOCK).collect(), size / CARD, headings_from) {
        for section in found? {
            if let Some(last) = sections.last_mut() {
                last.end = section.start - CARD;
            }
            sections.push(section);
        }
    }
    Ok(sections)
}

fn find<'a>(member: &'a [Section], name: &str) -> io::Result<&'a Section> {
    let found = member.iter().find(|section| section.is(name));
    found.ok_or_else(|| io::Error::other("a section of its header is lacking"))
}

fn name_of(member: &[Section], store: &Store) -> io::Result<String> {
    let len = if member[0].is("MEMBV8") { 32 } else { 8 };
    let name = store.bytes(find(member, "DSC")?.start as u64 + 8, len)?;
    Ok(decode_text(unpadded(&name)))
}

fn data_set(member: &[Section], store: &Store) -> io::Result<Header> {
    let (names, data) = (find(member, "NAM")?, find(member, "OBS")?);
    let entry_len = member[0].number(74, 4).filter(|len| matches!(len, 136 | 140));
    let (Some(entry_len), Some(count)) = (entry_len, names.number(53, 5)) else {
        return Err(io::Error::other("its variables are not counted"));
    };
    let entries = names.bytes(store)?;
    require(entries.len() < count * entry_len + CARD, "its variables are miscounted")?;
    let (mut variables, mut width) = (Vec::new(), 0);
    for entry in part(&entries, 0, count * entry_len)?.chunks(entry_len) {
        let text = |at: usize, len: usize| unpadded(&entry[at..at + len]).to_vec();
        let number = (Order::Big.size_at(entry, 0, 2)? == 1).then_some(Cell::Ibm);
        let mut variable = variable(number, width, Order::Big.size_at(entry, 4, 2)?)?;
        let long_name = Some(text(88, 32)).filter(|name| names.is("NAMSTV8") && !name.is_empty());
        variable.name = long_name.unwrap_or_else(|| text(8, 8));
        variable.description = text(16, 40);
        set_format(&mut variable, &text(56, 8));
        width += variable.len;
        variables.push(variable);
    }
    if let Ok(section) = find(member, "LABELV") {
        long_labels(section, store, &mut variables)?;
    }
    require(width > 0 || count == 0, "its rows have no width")?;
    let rows = count_rows(data, store, width.max(1))?;
    let records = Box::new(Plain::new(store, data.start as u64, width, rows)?);
    Ok(Header { variables, rows: Some(rows), encoding: None, records })
}

/// The descriptions and formats that were too long for their fields.
fn long_labels(section: &Section, store: &Store, variables: &mut [Variable]) -> io::Result<()> {
    let bytes = section.bytes(store)?;
    let end = unpadded(&bytes).len() as u64;
    let mut reader = Reader::of_bytes(bytes, Order::Big);
    while reader.position < end {
        let variable = variables.get_mut(reader.size(2)?.wrapping_sub(1));
        let variable = variable.ok_or_else(|| io::Error::other("a label has no variable"))?;
        // The name, the description and, in version 9, the format and the informat.
        let lens = (0..if section.is("LABELV9") { 4 } else { 2 }).map(|_| reader.size(2));
        let lens = lens.collect::<io::Result<Vec<_>>>()?;
        let texts = lens.iter().map(|&len| reader.take(len)).collect::<io::Result<Vec<_>>>()?;
        variable.description.clone_from(&texts[1]);
        if let Some(format) = texts.get(2).filter(|format| !format.is_empty()) {
            set_format(variable, format);
        }
    }
    Ok(())
}

/// Blanks fill the last card. Rows of nothing else in it are taken for such.
fn count_rows(data: &Section, store: &Store, width: usize) -> io::Result<usize> {
    let len = data.end - data.start;
    let last_card = store.bytes((data.end - CARD.min(len)) as u64, CARD.min(len))?;
    let blanks = last_card.iter().rev().take_while(|&&byte| byte == b' ').take(CARD - 1).count();
    let mut rows = (len - blanks).div_ceil(width);
    if rows * width > len && last_card.last() == Some(&0) {
        // Some writers fill it with zeros.
        let filler = last_card.len() - unpadded(&last_card).len();
        rows -= usize::from(len % width <= filler && len % width < CARD);
    }
    require(rows * width <= len, "it ends within a row")?;
    // Only version 8 may count them.
    let stated = data.number(48, 15).filter(|_| data.is("OBSV8")).unwrap_or(0);
    require(stated <= len / width, &format!("it has {rows} of its {stated} rows"))?;
    Ok(rows.max(stated))
}
