//! SPSS's compression: eight codes, one for each slot, and then the slots that no code could spell.
//!
//! Only the wanted slots are unpacked. The eight codes are examined as one word, so the others cost
//! about a cycle each.

use std::io::{self, Read};
use std::ops::Range;

use flate2::bufread::ZlibDecoder;

use super::SLOT;
use crate::input::Store;
use crate::labelled::binary::{Order, Reader, require};
use crate::labelled::scan::{Buffers, RUN_BYTES, Records, Scan};
use crate::labelled::variable::Variable;
use crate::pipeline::{Flow, map_jobs};

const PADDING: u8 = 0;
const END: u8 = 252;
const VERBATIM: u8 = 253;
const BLANKS: u8 = 254;
const MISSING: u8 = 255;

/// Eight codes, and as many slots as can follow them.
const LONGEST_GROUP: usize = SLOT + 8 * SLOT;
/// The most bytes in an inflated block. SPSS's have just under 4 MiB.
const MAX_BLOCK: usize = 1 << 26;
const EACH_BYTE: u64 = u64::MAX / 255;

pub(super) struct Bytecode {
    store: Store,
    blocks: Vec<Block>,
    slots: usize,
    /// The slot that each code spells.
    spelt: [[u8; SLOT]; 256],
}

struct Block {
    stored: Range<u64>,
    /// Its size once inflated, if it is deflated.
    inflated: Option<usize>,
}

impl Bytecode {
    pub fn plain(store: &Store, start: u64, order: Order, bias: f64, slots: usize) -> Self {
        let block = |start: u64| Block {
            stored: start..store.size().min(start + RUN_BYTES as u64),
            inflated: None,
        };
        let mut spelt = std::array::from_fn(|code| order.bytes_of(code as f64 - bias));
        spelt[usize::from(BLANKS)] = [b' '; SLOT];
        spelt[usize::from(MISSING)] = order.bytes_of(f64::MIN);
        let blocks = (start..store.size()).step_by(RUN_BYTES).map(block).collect();
        Self { store: store.clone(), blocks, slots, spelt }
    }

    /// The same codes in zlib's blocks, which a table at the end of a `.zsav` lists.
    pub fn deflated(
        store: &Store,
        start: u64,
        order: Order,
        bias: f64,
        slots: usize,
    ) -> io::Result<Self> {
        let table_at = Reader::new(store, start + 8, order).size(8)?;
        let mut table = Reader::new(store, table_at as u64 + 20, order);
        let (mut blocks, mut end) = (Vec::new(), start + 24);
        for _ in 0..table.size(4)? {
            table.skip(8)?;
            let (at, inflated, len) = (table.size(8)? as u64, table.size(4)?, table.size(4)?);
            require(at == end && inflated <= MAX_BLOCK, "its table of blocks is faulty")?;
            end += len as u64;
            blocks.push(Block { stored: at..end, inflated: Some(inflated) });
        }
        require(end <= table_at as u64, "its table of blocks is faulty")?;
        Ok(Self { blocks, ..Self::plain(store, store.size(), order, bias, slots) })
    }

    /// Appends the next of the `blocks`: one, or of deflated ones one for each thread.
    fn refill(&self, blocks: &mut &[Block], threads: usize, codes: &mut Vec<u8>) -> io::Result<()> {
        let len = |block: &Block| (block.stored.end - block.stored.start) as usize;
        if let [block @ Block { inflated: None, .. }, rest @ ..] = *blocks {
            *blocks = rest;
            let kept = codes.len();
            codes.resize(kept + len(block), 0);
            return self.store.read_at(block.stored.start, &mut codes[kept..]).map(drop);
        }
        let inflate = |block: &Block| -> io::Result<Vec<u8>> {
            let size = block.inflated.unwrap_or(0);
            let deflated = self.store.bytes(block.stored.start, len(block))?;
            let mut bytes = Vec::with_capacity(size + 1);
            ZlibDecoder::new(&deflated[..]).take(size as u64 + 1).read_to_end(&mut bytes)?;
            require(bytes.len() == size, "a block does not have its stated size")?;
            Ok(bytes)
        };
        let next = blocks.split_off(..threads.min(blocks.len())).unwrap_or_default();
        for bytes in map_jobs(next.iter().collect(), next.iter().map(len).sum(), inflate) {
            codes.extend(bytes?);
        }
        Ok(())
    }
}

impl Records for Bytecode {
    fn scan(&self, scan: Scan) -> Flow {
        let mut is_wanted = vec![false; self.slots];
        for Variable { offset, len, .. } in scan.variables {
            is_wanted[offset / SLOT..(offset + len).div_ceil(SLOT)].fill(true);
        }
        // Rows can be counted only if something of them is kept.
        is_wanted[0] |= scan.variables.is_empty();
        let (mut offsets, mut width) = (Vec::new(), 0);
        for &is_wanted in &is_wanted {
            offsets.push(width);
            width += SLOT * usize::from(is_wanted);
        }
        let mut unpacker = Unpacker::new(&self.spelt, &is_wanted);
        let (mut blocks, threads) = (&self.blocks[..], scan.threads);
        let (mut codes, mut at, mut partial_row) = (Vec::new(), 0, Vec::new());
        let next = |Buffers { records, .. }: &mut Buffers| {
            if unpacker.has_ended {
                return Ok(None);
            }
            if codes.len() - at < LONGEST_GROUP && !blocks.is_empty() {
                codes.drain(..std::mem::take(&mut at));
                self.refill(&mut blocks, threads, &mut codes)?;
            }
            records.clear();
            records.append(&mut partial_row);
            if codes.len() - at < LONGEST_GROUP && blocks.is_empty() {
                unpacker.finish(&codes[at..], records)?;
            } else {
                at += unpacker.unpack(&codes[at..], records);
            }
            require(!unpacker.has_ended || unpacker.slot == 0, "it ends within a row")?;
            partial_row.extend(records.drain(records.len() / width * width..));
            Ok(Some(()))
        };
        scan.run(width, |variable| offsets[variable.offset / SLOT], next, |_, ()| Ok(()))
    }
}

struct Unpacker<'a> {
    spelt: &'a [[u8; SLOT]; 256],
    /// For each slot, a bit for each wanted one among the eight from it on, through the next rows.
    wanted: Vec<u8>,
    /// The slot that the next code is for.
    slot: usize,
    has_ended: bool,
}

impl<'a> Unpacker<'a> {
    fn new(spelt: &'a [[u8; SLOT]; 256], is_wanted: &[bool]) -> Self {
        let bits = |slot: usize| {
            (0..8).map(|bit| u8::from(is_wanted[(slot + bit) % is_wanted.len()]) << bit).sum()
        };
        Self { spelt, wanted: (0..is_wanted.len()).map(bits).collect(), slot: 0, has_ended: false }
    }

    /// Appends about a run's worth of wanted slots to `out`, and gives the bytes that it has used.
    fn unpack(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> usize {
        let (slots, mut slot, mut at) = (self.wanted.len(), self.slot, 0);
        let step = 8 % slots;
        while let Some(group) = bytes[at..].first_chunk::<LONGEST_GROUP>() {
            let codes = Order::Little.unsigned(&group[..8]);
            let verbatim = bytes_equal(codes, VERBATIM);
            if bytes_equal(codes, PADDING) | bytes_equal(codes, END) != 0 {
                self.slot = slot;
                at += self.one_by_one(group, out);
                slot = self.slot;
                if self.has_ended || out.len() >= 4 * RUN_BYTES {
                    break;
                }
                continue;
            }
            let mut wanted = self.wanted[slot];
            slot += step;
            slot -= if slot >= slots { slots } else { 0 };
            // As a branch, this lets the processor run ahead to the next group.
            if wanted == 0 && verbatim == 0 {
                at += 8;
                continue;
            }
            // In each byte, the verbatim slots up to and including its own.
            let counts = verbatim.wrapping_mul(EACH_BYTE);
            at += 8 + SLOT * (counts >> 56) as usize;
            while wanted != 0 {
                let position = wanted.trailing_zeros() as usize;
                wanted &= wanted - 1;
                let own = &group[SLOT * usize::from(counts.to_le_bytes()[position])..][..SLOT];
                let code = group[position];
                let spelt = &self.spelt[usize::from(code)][..];
                out.extend_from_slice(&(if code == VERBATIM { own } else { spelt })[..SLOT]);
            }
            if out.len() >= 4 * RUN_BYTES {
                break;
            }
        }
        self.slot = slot;
        at
    }

    /// Unpacks a group that may have padding or the end, and gives its length.
    #[inline]
    fn one_by_one(&mut self, group: &[u8; LONGEST_GROUP], out: &mut Vec<u8>) -> usize {
        let mut len = 8;
        for &code in group[..8].iter().filter(|&&code| code != PADDING) {
            if code == END {
                self.has_ended = true;
                break;
            }
            let mut bytes = &self.spelt[usize::from(code)][..];
            if code == VERBATIM {
                bytes = &group[len..len + SLOT];
                len += SLOT;
            }
            if self.wanted[self.slot] & 1 == 1 {
                out.extend_from_slice(bytes);
            }
            self.slot = if self.slot + 1 == self.wanted.len() { 0 } else { self.slot + 1 };
        }
        len
    }

    /// Unpacks the last bytes of a file, which are fewer than the longest group.
    fn finish(&mut self, mut bytes: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        while bytes.len() >= 8 && !self.has_ended {
            let mut group = [PADDING; LONGEST_GROUP];
            group[..bytes.len()].copy_from_slice(bytes);
            let len = self.one_by_one(&group, out);
            require(len <= bytes.len(), "it ends within a row")?;
            bytes = &bytes[len..];
        }
        self.has_ended = true;
        Ok(())
    }
}

/// A word with 1 in each byte where `word` has `byte`, and 0 in the others.
#[inline]
fn bytes_equal(word: u64, byte: u8) -> u64 {
    let (differences, low_bits) = (word ^ (EACH_BYTE * u64::from(byte)), EACH_BYTE * 0x7f);
    !(((differences & low_bits) + low_bits) | differences | low_bits) >> 7
}
