//! Sorting and sample quantiles. The values must not be NaN.

use rayon::slice::ParallelSliceMut;

use crate::parallel::is_large;

/// A whole number that sorts as `value` does, with −0 equal to 0. Integers sort faster.
#[inline]
pub fn key(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    bits ^ (((bits as i64 >> 63) as u64) | 1 << 63)
}

/// The value behind a [`key`].
#[inline]
pub fn from_key(key: u64) -> f64 {
    f64::from_bits(key ^ (((!key as i64 >> 63) as u64) | 1 << 63))
}

fn sort<T: Ord + Send>(items: &mut [T]) {
    if is_large(items.len()) { items.par_sort_unstable() } else { items.sort_unstable() }
}

/// The values in ascending order.
pub fn sorted(values: &[f64]) -> Vec<f64> {
    let mut keys: Vec<u64> = values.iter().map(|&value| key(value)).collect();
    sort(&mut keys);
    keys.into_iter().map(from_key).collect()
}

/// The rows in ascending order of their values, ties in row order; R's `order`.
pub fn ascending_rows(values: &[f64]) -> Vec<u32> {
    // A row and the leading bits of its key fit one word, which sorts twice as fast as two.
    let keys = || values.iter().map(|&value| key(value));
    let (least, most) =
        keys().fold((u64::MAX, 0), |(least, most), key| (key.min(least), key.max(most)));
    let row_bits = usize::BITS - values.len().leading_zeros();
    let lost_bits = row_bits.saturating_sub(most.saturating_sub(least).leading_zeros());
    let packed = |(key, row): (u64, u64)| (key - least) >> lost_bits << row_bits | row;
    let mut words: Vec<u64> = keys().zip(0..).map(packed).collect();
    sort(&mut words);
    let row = |word: &u64| (word & ((1 << row_bits) - 1)) as u32;
    for close in
        words.chunk_by_mut(|a, b| a >> row_bits == b >> row_bits).filter(|run| run.len() > 1)
    {
        close.sort_by_key(|word| key(values[row(word) as usize]));
    }
    words.iter().map(row).collect()
}

/// Where quantile `p` of `n` sorted values lies under R's type 7: an index, and the share of the
/// way to the next value.
pub fn quantile_position(n: usize, p: f64) -> (usize, f64) {
    let position = n.saturating_sub(1) as f64 * p.clamp(0.0, 1.0);
    (position as usize, position.fract())
}

/// Quantile `p` of sorted values, as R's default (type 7). NaN if there are none.
pub fn quantile_of_sorted(sorted: &[f64], p: f64) -> f64 {
    let (index, share) = quantile_position(sorted.len(), p);
    match sorted[index..] {
        [] => f64::NAN,
        [low, high, ..] if share != 0.0 && low != high => low + share * (high - low),
        [low, ..] => low,
    }
}

/// [`quantile_of_sorted`] in linear time for values in any order, which it rearranges.
pub fn quantile(values: &mut [f64], p: f64) -> f64 {
    if values.is_empty() {
        return f64::NAN;
    }
    let (index, share) = quantile_position(values.len(), p);
    let (_, &mut low, above) = values.select_nth_unstable_by_key(index, |&value| key(value));
    let high = above.iter().copied().reduce(f64::min).unwrap_or(low);
    quantile_of_sorted(&[low, high], share)
}
