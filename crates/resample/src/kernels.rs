//! Sums weighted by the counts of one resample, or of a batch that shares each load of the data.
//!
//! Each runs in a fixed number of lanes and fuses no multiplication with an addition, so every
//! instruction set gives the same bits.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, u8x64, u16x32};

const LANES: usize = 8;

/// The columns whose sums for a whole batch fit the registers of AVX-512.
const COLUMNS_AT_ONCE: usize = 5;

/// So many chunks of those columns stay in the nearest cache.
const CACHED_CHUNKS: usize = 64;

/// Σ countᵢ · valueᵢ of every column under each resample, resample after resample.
#[inline]
pub(crate) fn column_sums<const B: usize>(
    batch: [&[u8]; B],
    columns: &[Vec<f64>],
    totals: &mut [f64],
) {
    dispatch!(Level::new(), simd => column_sums_with(simd, batch, columns, totals));
}

#[inline(always)]
fn column_sums_with<S: Simd, const B: usize>(
    simd: S,
    batch: [&[u8]; B],
    columns: &[Vec<f64>],
    totals: &mut [f64],
) {
    let width = columns.len();
    for first in (0..width).step_by(COLUMNS_AT_ONCE) {
        let (columns, totals) = (&columns[first..], &mut totals[first..]);
        match columns.len() {
            1 => store_sums::<S, B, 1>(simd, batch, columns, totals, width),
            2 => store_sums::<S, B, 2>(simd, batch, columns, totals, width),
            3 => store_sums::<S, B, 3>(simd, batch, columns, totals, width),
            4 => store_sums::<S, B, 4>(simd, batch, columns, totals, width),
            _ => store_sums::<S, B, COLUMNS_AT_ONCE>(simd, batch, columns, totals, width),
        }
    }
}

#[inline(always)]
fn store_sums<S: Simd, const B: usize, const K: usize>(
    simd: S,
    batch: [&[u8]; B],
    columns: &[impl AsRef<[f64]>],
    totals: &mut [f64],
    stride: usize,
) {
    let rows = batch[0].len();
    let whole = rows / LANES;
    let (mut counts, mut values): ([&[_]; B], [&[_]; K]) = ([&[]; B], [&[]; K]);
    (0..B).for_each(|b| counts[b] = &batch[b].as_chunks().0[..whole]);
    (0..K).for_each(|k| values[k] = &columns[k].as_ref().as_chunks().0[..whole]);
    let mut lanes = [[f64x8::splat(simd, 0.0); K]; B];
    for start in (0..whole).step_by(CACHED_CHUNKS) {
        let chunks = start..whole.min(start + CACHED_CHUNKS);
        if K == 1 || S::f64s::LEN == LANES {
            add_chunks(simd, counts, values, chunks, &mut lanes);
        } else {
            // Narrower registers hold the sums of one resample, so those of a batch take turns.
            for (&counts, lanes) in counts.iter().zip(&mut lanes) {
                add_chunks(simd, [counts], values, chunks.clone(), std::array::from_mut(lanes));
            }
        }
    }
    for b in 0..B {
        for k in 0..K {
            let mut total = fold(lanes[b][k]);
            for (&count, value) in
                batch[b][whole * LANES..].iter().zip(&columns[k].as_ref()[whole * LANES..])
            {
                total += f64::from(count) * value;
            }
            totals[b * stride + k] = total;
        }
    }
}

#[inline(always)]
fn add_chunks<S: Simd, const B: usize, const K: usize>(
    simd: S,
    mut counts: [&[[u8; LANES]]; B],
    mut values: [&[[f64; LANES]]; K],
    chunks: Range<usize>,
    sums: &mut [[f64x8<S>; K]; B],
) {
    (0..B).for_each(|b| counts[b] = &counts[b][chunks.clone()]);
    (0..K).for_each(|k| values[k] = &values[k][chunks.clone()]);
    let mut lanes = [[f64x8::splat(simd, 0.0); K]; B];
    for chunk in 0..chunks.len() {
        for b in 0..B {
            let weights = widen(simd, &counts[b][chunk]);
            for k in 0..K {
                lanes[b][k] += weights * f64x8::load_array_ref(simd, &values[k][chunk]);
            }
        }
    }
    for b in 0..B {
        for k in 0..K {
            sums[b][k] += lanes[b][k];
        }
    }
}

/// Masks that share one pass over the data.
pub(crate) const MASKS: usize = 8;

#[repr(align(64))]
struct Spread([[f64; LANES]; 256]);

/// The bits of each byte as zeros and ones.
static BITS: Spread = {
    let mut table = [[0.0; LANES]; 256];
    let mut at = 0;
    while at < 256 * LANES {
        table[at / LANES][at % LANES] = (((at / LANES) >> (at % LANES)) & 1) as f64;
        at += 1;
    }
    Spread(table)
};

/// The sum of every column over the rows whose bit is set, mask after mask. A column has 64 values
/// for each word of a mask.
pub(crate) fn masked_sums(masks: [&[u64]; MASKS], columns: &[Vec<f64>], totals: &mut [f64]) {
    let width = columns.len();
    for first in (0..width).step_by(2) {
        let (columns, totals) = (&columns[first..], &mut totals[first..]);
        dispatch!(Level::new(), simd => match columns.len() {
            1 => store_masked_sums::<_, 1>(simd, masks, columns, totals, width),
            _ => store_masked_sums::<_, 2>(simd, masks, columns, totals, width),
        });
    }
}

#[inline(always)]
fn store_masked_sums<S: Simd, const K: usize>(
    simd: S,
    mut masks: [&[u64]; MASKS],
    columns: &[Vec<f64>],
    totals: &mut [f64],
    stride: usize,
) {
    let words = masks[0].len();
    let mut values: [&[[f64; 64]]; K] = [&[]; K];
    (0..K).for_each(|k| values[k] = &columns[k].as_chunks().0[..words]);
    (0..MASKS).for_each(|b| masks[b] = &masks[b][..words]);
    let mut lanes = [[f64x8::splat(simd, 0.0); K]; MASKS];
    for word in 0..words {
        for byte in 0..8 {
            for b in 0..MASKS {
                let bits = &BITS.0[usize::from((masks[b][word] >> (8 * byte)) as u8)];
                let bits = f64x8::load_array_ref(simd, bits);
                for k in 0..K {
                    let values = &values[k][word].as_chunks().0[byte];
                    lanes[b][k] += bits * f64x8::load_array_ref(simd, values);
                }
            }
        }
    }
    for b in 0..MASKS {
        for k in 0..K {
            totals[b * stride + k] = fold(lanes[b][k]);
        }
    }
}

/// Σ countᵢ · valueᵢ.
#[inline]
pub(crate) fn sum(counts: &[u8], values: &[f64]) -> f64 {
    let mut total = [0.0];
    dispatch!(Level::new(), simd => store_sums::<_, 1, 1>(simd, [counts], &[values], &mut total, 1));
    total[0]
}

/// Σ countᵢ · zᵢ and Σ countᵢ · zᵢ² over `rows` under each resample, where z is that resample's
/// own combination of the columns.
#[inline(always)]
pub(crate) fn sums_and_squares<S: Simd, const B: usize>(
    simd: S,
    batch: [&[u8]; B],
    columns: &[impl AsRef<[f64]>],
    factors: &[&[f64]; B],
    rows: Range<usize>,
) -> [[f64; 2]; B] {
    let mut totals = [[0.0; 2]; B];
    let whole = rows.len() / LANES;
    if whole > 0 {
        let zero = f64x8::splat(simd, 0.0);
        let (mut sums, mut squares) = ([zero; B], [zero; B]);
        let mut counts: [&[_]; B] = [&[]; B];
        (0..B).for_each(|b| counts[b] = &batch[b][rows.start..].as_chunks().0[..whole]);
        let first = &columns[0].as_ref()[rows.start..].as_chunks().0[..whole];
        let mut leading = [zero; B];
        (0..B).for_each(|b| leading[b] = f64x8::splat(simd, factors[b][0]));
        for chunk in 0..whole {
            let mut z = leading;
            for z in &mut z {
                *z *= f64x8::load_array_ref(simd, &first[chunk]);
            }
            for (k, column) in columns.iter().enumerate().skip(1) {
                let values = f64x8::from_slice(
                    simd,
                    &column.as_ref()[rows.start + chunk * LANES..][..LANES],
                );
                for b in 0..B {
                    z[b] += values * factors[b][k];
                }
            }
            for b in 0..B {
                let weighted = widen(simd, &counts[b][chunk]) * z[b];
                sums[b] += weighted;
                squares[b] += weighted * z[b];
            }
        }
        for b in 0..B {
            totals[b] = [fold(sums[b]), fold(squares[b])];
        }
    }
    for row in rows.start + whole * LANES..rows.end {
        for (([sum, squares], counts), factors) in totals.iter_mut().zip(batch).zip(factors) {
            let z = combination(columns, factors, row);
            let weighted = f64::from(counts[row]) * z;
            *sum += weighted;
            *squares += weighted * z;
        }
    }
    totals
}

/// Σ factorₖ · columnₖ in one row.
#[inline(always)]
pub(crate) fn combination(columns: &[impl AsRef<[f64]>], factors: &[f64], row: usize) -> f64 {
    columns.iter().zip(factors).map(|(column, factor)| factor * column.as_ref()[row]).sum()
}

/// Sets `out` to Σ factorₖ · columnₖ.
pub(crate) fn combine(columns: &[Vec<f64>], factors: &[f64], out: &mut [f64]) {
    combine_from(columns, 0, factors, out);
}

/// [`combine`] for the rows from `start` on.
pub(crate) fn combine_from(columns: &[Vec<f64>], start: usize, factors: &[f64], out: &mut [f64]) {
    dispatch!(Level::new(), simd => combine_with(simd, columns, start, factors, out));
}

#[inline(always)]
fn combine_with<S: Simd>(
    simd: S,
    columns: &[Vec<f64>],
    start: usize,
    factors: &[f64],
    out: &mut [f64],
) {
    const STRIDE: usize = 4 * LANES;
    let (chunks, rest) = out.as_chunks_mut::<STRIDE>();
    for (index, chunk) in chunks.iter_mut().enumerate() {
        let mut sums = [f64x8::splat(simd, 0.0); STRIDE / LANES];
        for (column, &factor) in columns.iter().zip(factors) {
            for (sum, values) in
                sums.iter_mut().zip(column[start + index * STRIDE..][..STRIDE].as_chunks().0)
            {
                *sum += f64x8::load_array_ref(simd, values) * factor;
            }
        }
        for (sum, out) in sums.into_iter().zip(chunk.as_chunks_mut().0) {
            sum.store_array(out);
        }
    }
    rest.fill(0.0);
    for (column, factor) in columns.iter().zip(factors) {
        rest.iter_mut()
            .zip(&column[start + chunks.len() * STRIDE..])
            .for_each(|(out, value)| *out += factor * value);
    }
}

#[inline(always)]
fn widen<S: Simd>(simd: S, counts: &[u8; LANES]) -> f64x8<S> {
    let mut weights = [0.0; LANES];
    for lane in 0..LANES {
        weights[lane] = f64::from(counts[lane]);
    }
    f64x8::load_array(simd, weights)
}

/// Adds the lanes up in halves.
#[inline(always)]
fn fold<S: Simd>(lanes: f64x8<S>) -> f64 {
    let (low, high) = lanes.split();
    let (low, high) = (low + high).split();
    let [even, odd] = (low + high).to_array();
    even + odd
}

/// Σ countᵢ.
#[inline]
pub(crate) fn total(counts: &[u8]) -> usize {
    let (chunks, rest) = counts.as_chunks::<64>();
    let rest: usize = rest.iter().map(|&count| usize::from(count)).sum();
    if chunks.is_empty() {
        rest
    } else {
        rest + dispatch!(Level::new(), simd => total_with(simd, chunks))
    }
}

#[inline(always)]
pub(crate) fn total_with<S: Simd>(simd: S, chunks: &[[u8; 64]]) -> usize {
    let mut total = 0;
    // No 16-bit lane can overflow within 128 pairs of bytes.
    for chunks in chunks.chunks(128) {
        let mut lanes = u16x32::splat(simd, 0);
        for chunk in chunks {
            lanes += u8x64::load_array_ref(simd, chunk).pairwise_widening_add();
        }
        total += lanes.pairwise_widening_add().reduce_sum() as usize;
    }
    total
}

/// Σ(x − x̄)² from Σx, Σx² and the count, and zero where only rounding error is left.
#[inline]
pub(crate) fn centred_squares(sum: f64, squares: f64, count: f64) -> f64 {
    let centred = squares - sum * sum / count;
    if centred < 1e-14 * squares { 0.0 } else { centred }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_instruction_set_gives_the_same_sums() {
        let column = |k: usize| (0..1003).map(|row| ((row * (k + 2)) as f64).sin()).collect();
        let columns: Vec<Vec<f64>> = (0..7).map(column).collect();
        let counts: Vec<u8> = (0..1003).map(|row| (row * row % 5) as u8).collect();
        let sums_at = |level| {
            let (mut totals, factors) = ([0.0; 7], [0.3; 7]);
            let spread = dispatch!(level, simd => {
                column_sums_with(simd, [&counts], &columns, &mut totals);
                sums_and_squares(simd, [&counts], &columns, &[&factors], 0..1003)
            });
            (totals, spread)
        };
        let (totals, spread) = sums_at(Level::new());
        assert_eq!(sums_at(Level::baseline()), (totals, spread));
        let plain: f64 =
            counts.iter().zip(&columns[6]).map(|(&count, x)| f64::from(count) * x).sum();
        assert!((totals[6] - plain).abs() < 1e-10);
        assert!((spread[0][0] - 0.3 * totals.iter().sum::<f64>()).abs() < 1e-10);
    }
}
