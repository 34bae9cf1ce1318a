//! Sorting rows of two numbers by the first.

/// Below this many rows, starting threads costs more than it saves.
const SERIAL: usize = 1 << 16;

/// Sorts by the first number, which may not be NaN. Ties end in the same order on any number of
/// threads, since the splits are fixed.
pub(crate) fn sort_pairs(pairs: &mut [[f64; 2]]) {
    let key = |pair: &[f64; 2]| stat_math::order::key(pair[0]);
    if pairs.len() <= SERIAL {
        return pairs.sort_unstable_by_key(key);
    }
    if pairs.is_sorted_by_key(key) {
        return;
    }
    let (below, _, above) = pairs.select_nth_unstable_by_key(pairs.len() / 2, key);
    rayon::join(|| sort_pairs(below), || sort_pairs(above));
}
