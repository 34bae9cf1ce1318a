//! Distinct texts, each with a code in order of first appearance.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, DictionaryArray, Int32Array, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::column::write_codes;
use crate::error::{Error, Result};

/// The code of a missing value.
pub(crate) const NO_CODE: i32 = -1;

#[derive(Clone, Default)]
pub(crate) struct Dictionary {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    /// Half of each text's hash, which spares the table a visit to the text as it grows.
    table: HashTable<(u32, i32)>,
    hasher: RandomState,
}

/// The codes of texts that have come lately, each under a number that tells it from any other.
pub(crate) struct Recent([(u128, i32); 256]);

impl Default for Recent {
    fn default() -> Self {
        Self([(u128::MAX, 0); 256])
    }
}

impl Recent {
    #[inline]
    pub fn code(&mut self, key: u128, look_up: impl FnOnce() -> i32) -> i32 {
        let hash = (key as u64 ^ (key >> 64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.0[(hash >> 56) as usize];
        if slot.0 != key {
            *slot = (key, look_up());
        }
        slot.1
    }
}

impl Dictionary {
    /// The code of `text`, which is added if it is new.
    #[inline]
    pub fn code(&mut self, text: &[u8]) -> i32 {
        let Self { bytes, ends, table, hasher } = self;
        let hash = hasher.hash_one(text) as u32;
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let same =
            |&(other, code): &(u32, i32)| other == hash && nth(bytes, ends, code as usize) == text;
        match table.entry(widen(hash), same, |entry| widen(entry.0)) {
            Entry::Occupied(entry) => entry.get().1,
            Entry::Vacant(entry) => {
                let code = ends.len() as i32;
                entry.insert((hash, code));
                bytes.extend_from_slice(text);
                ends.push(bytes.len());
                code
            }
        }
    }

    /// The codes of the cells of `text` at `spans`.
    pub fn codes(&mut self, text: &[u8], spans: impl Iterator<Item = Range<usize>>) -> Vec<i32> {
        // Most cells are short codes that repeat. One that fits in a word with its length is
        // looked for among recent ones first, which takes no loop over its bytes.
        let mut recent = Recent::default();
        let code = |span: Range<usize>| {
            let window = text[span.start..].first_chunk().filter(|_| span.len() < 16);
            let Some(window) = window else { return self.code(&text[span]) };
            let cell = u128::from_le_bytes(*window) & ((1 << (8 * span.len())) - 1);
            recent.code(cell | (span.len() as u128) << 120, || self.code(&text[span]))
        };
        spans.map(code).collect()
    }

    pub fn texts(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.ends.len()).map(|code| nth(&self.bytes, &self.ends, code))
    }

    /// Adds the texts of `other`, and rewrites its `codes` as codes of this dictionary.
    pub fn absorb(&mut self, other: &Self, codes: &mut [i32]) {
        let new_codes: Vec<i32> = other.texts().map(|text| self.code(text)).collect();
        recode(codes, &new_codes);
    }

    /// Changes each text, given with its code, into another or into a missing value (`None`).
    /// Returns the new dictionary, and the new code of each old one for [`recode`].
    pub fn rewrite(
        self,
        mut change: impl FnMut(usize, &[u8]) -> Result<Option<Cow<[u8]>>>,
    ) -> Result<(Self, Vec<i32>)> {
        // Nothing is hashed again unless something changes.
        let mut changed: Option<Self> = None;
        let mut new_codes = Vec::with_capacity(self.ends.len());
        for (code, text) in self.texts().enumerate() {
            let new = change(code, text)?;
            if changed.is_none() && new.as_deref() != Some(text) {
                let table = HashTable::with_capacity(self.ends.len());
                let fresh = changed.insert(Self { table, ..Self::default() });
                self.texts().take(code).for_each(|text| _ = fresh.code(text));
            }
            new_codes.push(match &mut changed {
                Some(changed) => new.map_or(NO_CODE, |new| changed.code(&new)),
                None => code as i32,
            });
        }
        Ok((changed.unwrap_or(self), new_codes))
    }

    /// The text column with these `codes`. The texts must be UTF-8.
    pub fn into_array(self, mut codes: Vec<i32>, file: &str) -> Result<ArrayRef> {
        let limit = i32::MAX as usize;
        if self.bytes.len() > limit {
            let what = "bytes of distinct text in one column";
            return Err(Error::TooLarge { place: file.into(), limit, what });
        }
        let offsets = std::iter::once(0).chain(self.ends.iter().map(|&end| end as i32)).collect();
        let values = StringArray::try_new(OffsetBuffer::new(offsets), self.bytes.into(), None)
            .map_err(|cause| Error::damaged(file, cause))?;
        let nulls = (codes.iter().fold(0, |any, code| any | code) < 0).then(|| {
            let present = BooleanBuffer::collect_bool(codes.len(), |row| codes[row] != NO_CODE);
            codes.iter_mut().for_each(|code| *code = (*code).max(0));
            NullBuffer::new(present)
        });
        let array =
            DictionaryArray::try_new(Int32Array::new(codes.into(), nulls), Arc::new(values));
        Ok(Arc::new(array.map_err(|cause| Error::damaged(file, cause))?))
    }
}

/// A column of any flat type as text, with each value changed into another or into a missing one.
pub(crate) fn rewrite_texts(
    column: &dyn Array,
    file: &str,
    mut change: impl FnMut(&str) -> Result<Option<Cow<str>>>,
) -> Result<ArrayRef> {
    let (mut texts, mut codes) = (Dictionary::default(), vec![0; column.len()]);
    write_codes(column, &mut texts, &mut codes);
    let (texts, new_codes) = texts.rewrite(|_, text| {
        let text = str::from_utf8(text).map_err(|cause| Error::damaged(file, cause))?;
        Ok(change(text)?.map(into_bytes))
    })?;
    recode(&mut codes, &new_codes);
    texts.into_array(codes, file)
}

#[inline]
fn nth<'a>(bytes: &'a [u8], ends: &[usize], code: usize) -> &'a [u8] {
    &bytes[if code == 0 { 0 } else { ends[code - 1] }..ends[code]]
}

pub(crate) fn into_bytes(text: Cow<str>) -> Cow<[u8]> {
    match text {
        Cow::Borrowed(text) => text.as_bytes().into(),
        Cow::Owned(text) => text.into_bytes().into(),
    }
}

/// Replaces each code `c` by `new_codes[c]`. Missing values stay missing.
pub(crate) fn recode(codes: &mut [i32], new_codes: &[i32]) {
    if new_codes.iter().zip(0..).any(|(&new, old)| new != old) {
        for code in codes {
            *code = new_codes.get(*code as usize).copied().unwrap_or(NO_CODE);
        }
    }
}
