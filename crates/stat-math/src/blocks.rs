//! Parallel work whose result does not depend on the number of threads.

use std::ops::Range;

/// Runs `part` on consecutive blocks of `block` indices below `len`, on every core, and merges
/// the results in a fixed tree, earlier blocks on the left.
///
/// Floating-point sums therefore come out the same on any number of threads, and only a few
/// partial results are alive at a time. One block runs on the calling thread; so does the empty
/// range when `len` is 0.
///
/// ```
/// let sum = stat_math::blocks::reduce(101, 8, |rows| rows.sum::<usize>(), |a, b| a + b);
/// assert_eq!(sum, 5050);
/// ```
pub fn reduce<T: Send>(
    len: usize,
    block: usize,
    part: impl Fn(Range<usize>) -> T + Sync,
    merge: impl Fn(T, T) -> T + Sync,
) -> T {
    split(0..len, block.max(1), &part, &merge)
}

fn split<T: Send>(
    range: Range<usize>,
    block: usize,
    part: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    if range.len() <= block {
        return part(range);
    }
    let middle = range.start + range.len().div_ceil(block) / 2 * block;
    let (left, right) = rayon::join(
        || split(range.start..middle, block, part, merge),
        || split(middle..range.end, block, part, merge),
    );
    merge(left, right)
}

/// Adds two vectors of sums element by element: the usual `merge` of [`reduce`].
pub fn add(mut left: Vec<f64>, right: Vec<f64>) -> Vec<f64> {
    left.iter_mut().zip(right).for_each(|(sum, other)| *sum += other);
    left
}
