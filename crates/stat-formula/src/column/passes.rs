//! Single passes over the rows, on every core if they are many.

use arrow_buffer::{BooleanBuffer, Buffer};
use rayon::prelude::*;
use stat_math::{blocks, parallel};

/// The rows that a thread takes at a time.
const BLOCK: usize = 1 << 16;

/// What `of_entry` makes of each entry.
pub(crate) fn map<T: Copy + Sync, U: Send>(
    entries: &[T],
    of_entry: impl Fn(T) -> U + Sync,
) -> Vec<U> {
    if entries.len() <= BLOCK {
        return entries.iter().map(|&entry| of_entry(entry)).collect();
    }
    entries.par_iter().with_min_len(BLOCK / 2).map(|&entry| of_entry(entry)).collect()
}

/// The whole number at each of the `rows`.
pub(crate) fn gather_wholes(
    values: &[i64],
    rows: &[u32],
    at: impl Fn(u32) -> usize + Sync,
) -> Vec<i64> {
    // Many rows of a long column are fetched faster from a narrow copy, which stays in the cache.
    if (BLOCK..rows.len()).contains(&values.len())
        && let (least, ..=256) = range(values)
    {
        let narrow = map(values, |value| (value - least) as u8);
        return map(rows, |row| least + i64::from(narrow[at(row)]));
    }
    map(rows, |row| values[at(row)])
}

/// A bit for each entry.
pub(crate) fn bits<T: Copy + Sync>(
    entries: &[T],
    is_set: impl Fn(T) -> bool + Sync,
) -> BooleanBuffer {
    let mut words = vec![0; entries.len().div_ceil(64)];
    let parts = words.chunks_mut(BLOCK / 64).zip(entries.chunks(BLOCK));
    parallel::for_each(parts, entries.len() / 8, |(words, entries)| pack(entries, &is_set, words));
    BooleanBuffer::new(Buffer::from_vec(words), 0, entries.len())
}

/// Whether `holds` for any entry.
pub(crate) fn any<T: Copy + Sync>(entries: &[T], holds: impl Fn(T) -> bool + Sync) -> bool {
    blocks::reduce(entries.len(), 4 * BLOCK, |rows| scan(&entries[rows], &holds), |a, b| a | b)
}

/// The least value, and how many whole numbers lie from it to the greatest, up to `u64::MAX`. The
/// slots of missing rows hold arbitrary numbers, which can only widen the range.
pub(crate) fn range(values: &[i64]) -> (i64, u64) {
    let widen = |a: (i64, i64), b: (i64, i64)| (a.0.min(b.0), a.1.max(b.1));
    let (least, most) = blocks::reduce(values.len(), 4 * BLOCK, |rows| ends(&values[rows]), widen);
    (least, if least <= most { most.abs_diff(least).saturating_add(1) } else { 1 })
}

stat_math::vectorised! {
    fn pack<T: Copy, F: Fn(T) -> bool>(entries: &[T], is_set: &F, words: &mut [u64]) {
        for (word, entries) in words.iter_mut().zip(entries.chunks(64)) {
            let mut bits = 0;
            for (at, &entry) in entries.iter().enumerate() {
                bits |= u64::from(is_set(entry)) << at;
            }
            *word = bits.to_le();
        }
    }

    /// It has no early exit, so that it vectorises.
    fn scan<T: Copy, F: Fn(T) -> bool>(entries: &[T], holds: &F) -> bool {
        let mut any = false;
        for &entry in entries {
            any |= holds(entry);
        }
        any
    }

    fn ends(values: &[i64]) -> (i64, i64) {
        let (mut least, mut most) = (i64::MAX, i64::MIN);
        for &value in values {
            (least, most) = (least.min(value), most.max(value));
        }
        (least, most)
    }
}
