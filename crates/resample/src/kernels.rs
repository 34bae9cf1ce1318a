//! Sums weighted by a resample's counts.
//!
//! Each runs in a fixed number of lanes and fuses no multiplication with an addition, so every
//! instruction set gives the same bits.

use std::array;

use stat_math::vectorised;

const LANES: usize = 16;

/// Rows taken at a time, so that the resamples of a batch find them in the nearest cache.
const TILE: usize = 512;

/// Σ countᵢ · term(row i) for each of `T` terms of `K` columns.
#[inline(always)]
fn sums<const K: usize, const T: usize>(
    counts: &[u8],
    columns: [&[f64]; K],
    terms: impl Fn(f64, [f64; K]) -> [f64; T],
) -> [f64; T] {
    let (chunks, rest) = counts.as_chunks::<LANES>();
    let mut totals = [0.0; T];
    if !chunks.is_empty() {
        let columns = columns.map(|column| &column.as_chunks::<LANES>().0[..chunks.len()]);
        let mut lanes = [[0.0; LANES]; T];
        for (index, chunk) in chunks.iter().enumerate() {
            for lane in 0..LANES {
                let row = array::from_fn(|k| columns[k][index][lane]);
                let terms = terms(f64::from(chunk[lane]), row);
                for t in 0..T {
                    lanes[t][lane] += terms[t];
                }
            }
        }
        totals = lanes.map(fold);
    }
    for (offset, &count) in rest.iter().enumerate() {
        let row = array::from_fn(|k| columns[k][chunks.len() * LANES + offset]);
        let terms = terms(f64::from(count), row);
        for t in 0..T {
            totals[t] += terms[t];
        }
    }
    totals
}

/// Adds the lanes up in halves.
#[inline(always)]
fn fold(lanes: [f64; LANES]) -> f64 {
    let eight: [f64; 8] = array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let four: [f64; 4] = array::from_fn(|lane| eight[lane] + eight[lane + 4]);
    (four[0] + four[2]) + (four[1] + four[3])
}

#[inline(always)]
fn add_sums<const K: usize>(counts: &[u8], columns: &[Vec<f64>], start: usize, totals: &mut [f64]) {
    let columns = array::from_fn::<_, K, _>(|k| &columns[k][start..]);
    let sums = sums(counts, columns, |count, row| row.map(|value| count * value));
    totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
}

vectorised! {
    /// Σ countᵢ.
    pub(crate) fn total(counts: &[u8]) -> usize {
        counts.iter().map(|&count| u32::from(count)).sum::<u32>() as usize
    }

    /// Σ countᵢ · valueᵢ.
    pub(crate) fn sum(counts: &[u8], values: &[f64]) -> f64 {
        sums(counts, [values], |count, [value]| [count * value])[0]
    }

    /// Σ countᵢ · valueᵢ and Σ countᵢ · valueᵢ².
    pub(crate) fn sum_and_squares(counts: &[u8], values: &[f64]) -> [f64; 2] {
        sums(counts, [values], |count, [value]| [count * value, count * value * value])
    }

    /// [`sum`] of every column under each resample of a batch, resample after resample.
    pub(crate) fn column_sums(batch: &[&[u8]], columns: &[Vec<f64>], totals: &mut [f64]) {
        totals.fill(0.0);
        let rows = columns[0].len();
        let tile = if columns.len() == 1 { 4 * TILE } else { TILE };
        for start in (0..rows).step_by(tile) {
            for (counts, totals) in batch.iter().zip(totals.chunks_mut(columns.len())) {
                let counts = &counts[start..rows.min(start + tile)];
                for (columns, totals) in columns.chunks(5).zip(totals.chunks_mut(5)) {
                    match columns.len() {
                        1 => add_sums::<1>(counts, columns, start, totals),
                        2 => add_sums::<2>(counts, columns, start, totals),
                        3 => add_sums::<3>(counts, columns, start, totals),
                        4 => add_sums::<4>(counts, columns, start, totals),
                        _ => add_sums::<5>(counts, columns, start, totals),
                    }
                }
            }
        }
    }

    /// Sets `out` to Σ factorₖ · columnₖ.
    pub(crate) fn combine(columns: &[Vec<f64>], factors: &[f64], out: &mut [f64]) {
        let whole = out.len() / LANES * LANES;
        let (chunks, rest) = out.as_chunks_mut::<LANES>();
        for (index, chunk) in chunks.iter_mut().enumerate() {
            let mut lanes = [0.0; LANES];
            for (column, factor) in columns.iter().zip(factors) {
                let values = &column.as_chunks::<LANES>().0[index];
                for lane in 0..LANES {
                    lanes[lane] += factor * values[lane];
                }
            }
            *chunk = lanes;
        }
        for (row, out) in (whole..).zip(rest) {
            *out = columns.iter().zip(factors).map(|(column, factor)| factor * column[row]).sum();
        }
    }
}

/// Σ(x − x̄)² from Σx, Σx² and the count, and zero where only rounding error is left.
#[inline]
pub(crate) fn centred_squares(sum: f64, squares: f64, count: f64) -> f64 {
    let centred = squares - sum * sum / count;
    if centred < 1e-14 * squares { 0.0 } else { centred }
}
