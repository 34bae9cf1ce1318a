//! Sorting rows of two numbers by the first, which may not be NaN.
//!
//! Splitters from a probe deal the rows into buckets that fit the cache, whatever their
//! distribution. Within a bucket the values are nearly uniform, so each can be put almost in its
//! place by interpolation. Ties end in the same order on any number of threads.

use std::hint::select_unpredictable;

use rayon::prelude::*;
use stat_math::order::key;

type Pair = [f64; 2];

const BUCKETS: usize = 256;
const PROBE_PER_BUCKET: usize = 8;
const BATCH: usize = 8;
/// Rows that one thread deals at a time; no more than this are sorted without threads.
const BLOCK: usize = 1 << 16;
/// Insertion sort is quadratic in the rows that share a slot.
const MOST_IN_SLOT: u32 = 32;

/// The pairs of the rows below `len`, in ascending order.
pub(crate) fn sorted_pairs(len: usize, pair: impl Fn(usize) -> Pair + Sync) -> Vec<Pair> {
    if len <= BLOCK || (0..len).is_sorted_by_key(|row| pair(row)[0]) {
        let mut pairs: Vec<Pair> = (0..len).map(pair).collect();
        sort_by_comparing(&mut pairs);
        return pairs;
    }
    let rows = super::scattered_rows(len, BUCKETS * PROBE_PER_BUCKET);
    let probe = stat_math::order::sorted(&rows.map(|row| pair(row)[0]).collect::<Vec<_>>());
    let splitters: [f64; BUCKETS] = std::array::from_fn(|bucket| probe[bucket * PROBE_PER_BUCKET]);

    let mut buckets = vec![0_u8; len];
    let count_block = |(block, buckets): (usize, &mut [u8])| {
        let mut counts = [0; BUCKETS];
        for (start, buckets) in (block * BLOCK..).step_by(BATCH).zip(buckets.chunks_mut(BATCH)) {
            let x = std::array::from_fn(|offset| pair((start + offset).min(len - 1))[0]);
            for (bucket, found) in buckets.iter_mut().zip(buckets_of(x, &splitters)) {
                *bucket = found as u8;
                counts[found % BUCKETS] += 1;
            }
        }
        counts
    };
    let counts: Vec<[usize; BUCKETS]> =
        buckets.par_chunks_mut(BLOCK).enumerate().map(count_block).collect();

    // Each block gets a stretch of each bucket to fill.
    let mut pairs = vec![[0.0; 2]; len];
    let mut rest = &mut pairs[..];
    let mut stretches: Vec<Vec<_>> = counts.iter().map(|_| Vec::with_capacity(BUCKETS)).collect();
    for bucket in 0..BUCKETS {
        for (own, counts) in stretches.iter_mut().zip(&counts) {
            own.push(rest.split_off_mut(..counts[bucket]).unwrap_or_default().iter_mut());
        }
    }
    stretches.into_par_iter().zip(buckets.par_chunks(BLOCK)).enumerate().for_each(
        |(block, (mut own, buckets))| {
            for (row, &bucket) in (block * BLOCK..).zip(buckets) {
                if let Some(slot) = own[usize::from(bucket)].next() {
                    *slot = pair(row);
                }
            }
        },
    );

    let mut rest = &mut pairs[..];
    let size = |bucket: usize| counts.iter().map(|counts| counts[bucket]).sum();
    let buckets: Vec<_> =
        (0..BUCKETS).filter_map(|bucket| rest.split_off_mut(..size(bucket))).collect();
    buckets.into_par_iter().for_each_init(Scratch::default, sort_by_interpolating);
    pairs
}

/// The last bucket whose splitter is not above each value, or else the first. The searches run
/// side by side and without branches, so that they overlap.
#[inline]
fn buckets_of(x: [f64; BATCH], splitters: &[f64; BUCKETS]) -> [usize; BATCH] {
    let mut buckets = [0; BATCH];
    for bit in (0..BUCKETS.ilog2()).rev() {
        for (bucket, x) in buckets.iter_mut().zip(x) {
            let next = (*bucket + (1 << bit)) % BUCKETS;
            *bucket = select_unpredictable(splitters[next] <= x, next, *bucket);
        }
    }
    buckets
}

fn sort_by_comparing(pairs: &mut [Pair]) {
    pairs.sort_unstable_by_key(|pair| key(pair[0]));
}

#[derive(Default)]
struct Scratch {
    pairs: Vec<Pair>,
    starts: Vec<u32>,
}

fn sort_by_interpolating(scratch: &mut Scratch, pairs: &mut [Pair]) {
    let keys = pairs.iter().map(|pair| key(pair[0]));
    let (low, high) = keys.fold((u64::MAX, 0), |(low, high), key| (low.min(key), high.max(key)));
    if low >= high {
        return;
    }
    // Keys grow evenly with the values between two powers of 2, and more slowly in a long tail.
    let shift = ((high - low).ilog2() + 1).saturating_sub(pairs.len().ilog2() + 2);
    let slot = |pair: &Pair| ((key(pair[0]) - low) >> shift) as usize;
    let Scratch { pairs: unsorted, starts } = scratch;
    starts.clear();
    starts.resize(((high - low) >> shift) as usize + 1, 0);
    pairs.iter().for_each(|pair| starts[slot(pair)] += 1);
    if starts.iter().copied().max() > Some(MOST_IN_SLOT) {
        return sort_by_comparing(pairs);
    }
    let mut next = 0;
    starts.iter_mut().for_each(|start| next += std::mem::replace(start, next));
    unsorted.clear();
    unsorted.extend_from_slice(pairs);
    for pair in unsorted.iter() {
        let start = &mut starts[slot(pair)];
        pairs[*start as usize] = *pair;
        *start += 1;
    }
    for end in 1..pairs.len() {
        let (pair, mut place) = (pairs[end], end);
        while place > 0 && pairs[place - 1][0] > pair[0] {
            pairs[place] = pairs[place - 1];
            place -= 1;
        }
        pairs[place] = pair;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_distribution_comes_out_sorted_and_whole() {
        let shapes: [fn(f64) -> f64; 4] =
            [|u| u, |u| (300.0 * u).exp(), |u| (9.0 * u).round(), |u| u.max(0.0)];
        for shape in shapes {
            let pair = |row: usize| [shape((row as f64).sin()), row as f64];
            let mut pairs = sorted_pairs(3 * BLOCK + 5, pair);
            assert!(pairs.is_sorted_by_key(|pair| pair[0]));
            pairs.sort_unstable_by_key(|pair| pair[1] as usize);
            assert!(pairs.into_iter().eq((0..3 * BLOCK + 5).map(pair)));
        }
    }
}
