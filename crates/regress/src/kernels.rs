//! The inner loops. None fuses a multiplication with an addition, so every instruction set gives
//! the same bits.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

/// Rows handled at a time, so that their columns stay in the cache between steps.
pub(crate) const CHUNK: usize = 512;

/// Rows in one task of a parallel loop. Fewer than this start no threads.
pub(crate) const BLOCK: usize = 32 * CHUNK;

const TILE: usize = 4;

/// Equally long vectors, `stride` apart in one slice.
#[derive(Clone, Copy)]
pub(crate) struct Vectors<'a> {
    pub values: &'a [f64],
    pub count: usize,
    pub len: usize,
    pub stride: usize,
}

impl<'a> Vectors<'a> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.stride..][..self.len]
    }

    /// Four vectors from `first` on. Past the end the last one repeats.
    #[inline(always)]
    pub fn four(&self, first: usize) -> [&'a [f64]; TILE] {
        let last = self.count - 1;
        [
            self.get(first),
            self.get(last.min(first + 1)),
            self.get(last.min(first + 2)),
            self.get(last.min(first + 3)),
        ]
    }
}

/// Which products of two sets of vectors are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Full,
    /// At least those on and below the diagonal.
    Lower,
}

/// Adds aᵢ·bⱼ to `out[i * b.count + j]`.
pub(crate) fn add_products(a: Vectors, b: Vectors, shape: Shape, out: &mut [f64]) {
    dispatch!(Level::new(), simd => add_tiles(simd, a, b, shape, out));
}

#[inline(always)]
fn add_tiles<S: Simd>(simd: S, a: Vectors, b: Vectors, shape: Shape, out: &mut [f64]) {
    // So many of `b` stay in the cache while all of `a` passes by.
    const BAND: usize = 8 * TILE;
    for band in (0..b.count).step_by(BAND) {
        for i in (0..a.count).step_by(TILE) {
            let end = if shape == Shape::Lower { b.count.min(i + 1) } else { b.count };
            for j in (band..end.min(band + BAND)).step_by(TILE) {
                let products = tile(simd, a.four(i), b.four(j));
                for (row, products) in (i..a.count).zip(products) {
                    let cells = &mut out[row * b.count + j..(row + 1) * b.count];
                    cells.iter_mut().zip(products).for_each(|(cell, product)| *cell += product);
                }
            }
        }
    }
}

#[inline(always)]
fn tile<S: Simd>(simd: S, a: [&[f64]; TILE], b: [&[f64]; TILE]) -> [[f64; TILE]; TILE] {
    let len = a[0].len();
    let steps = len / 8;
    let mut a_steps: [&[[f64; 8]]; TILE] = Default::default();
    let mut b_steps = a_steps;
    for k in 0..TILE {
        a_steps[k] = &a[k].as_chunks().0[..steps];
        b_steps[k] = &b[k].as_chunks().0[..steps];
    }
    let zero = f64x8::splat(simd, 0.0);
    let mut sums = [[zero; TILE]; TILE];
    for step in 0..steps {
        let mut right = [zero; TILE];
        for (right, b) in right.iter_mut().zip(b_steps) {
            *right = f64x8::from_slice(simd, &b[step]);
        }
        for (sums, a) in sums.iter_mut().zip(a_steps) {
            let left = f64x8::from_slice(simd, &a[step]);
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum += left * right;
            }
        }
    }
    let mut products = [[0.0; TILE]; TILE];
    for i in 0..TILE {
        for j in 0..TILE {
            let s: [f64; 8] = sums[i][j].into();
            products[i][j] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
        }
    }
    for at in 8 * steps..len {
        for (products, a) in products.iter_mut().zip(a) {
            for (product, b) in products.iter_mut().zip(b) {
                *product += a[at] * b[at];
            }
        }
    }
    products
}

/// Adds Σ factorⱼ·vectorⱼ to `out`.
pub(crate) fn add_combination(vectors: Vectors, factors: &[f64], out: &mut [f64]) {
    dispatch!(Level::new(), simd => add_strips(simd, vectors, factors, out));
}

#[inline(always)]
fn add_strips<S: Simd>(simd: S, vectors: Vectors, factors: &[f64], out: &mut [f64]) {
    const STRIP: usize = 32;
    let (strips, rest) = out.as_chunks_mut::<STRIP>();
    let done = strips.len() * STRIP;
    for (strip, out) in strips.iter_mut().enumerate() {
        let mut sums = [f64x8::splat(simd, 0.0); STRIP / 8];
        for (sum, out) in sums.iter_mut().zip(out.as_chunks::<8>().0) {
            *sum = f64x8::from_slice(simd, out);
        }
        for (index, &factor) in factors.iter().enumerate() {
            let values = &vectors.values[index * vectors.stride + strip * STRIP..][..STRIP];
            for (sum, values) in sums.iter_mut().zip(values.as_chunks::<8>().0) {
                *sum += f64x8::from_slice(simd, values) * factor;
            }
        }
        for (sum, out) in sums.into_iter().zip(out.as_chunks_mut::<8>().0) {
            *out = sum.into();
        }
    }
    for (index, &factor) in factors.iter().enumerate() {
        add_scaled(factor, &vectors.get(index)[done..], rest);
    }
}

/// Adds factor·values to `out`.
#[inline(always)]
pub(crate) fn add_scaled(factor: f64, values: &[f64], out: &mut [f64]) {
    out.iter_mut().zip(values).for_each(|(out, value)| *out += factor * value);
}

stat_math::vectorised! {
    /// out = a·b, element by element.
    pub(crate) fn multiply(a: &[f64], b: &[f64], out: &mut [f64]) {
        out.iter_mut().zip(a).zip(b).for_each(|((out, a), b)| *out = a * b);
    }

    /// Adds each row of four columns, times the row's `scale`, to the totals of its code.
    pub(crate) fn scatter(
        codes: &[u32],
        scale: Option<&[f64]>,
        columns: [&[f64]; 4],
        totals: &mut [[f64; 4]],
    ) {
        let [a, b, c, d] = columns.map(|column| &column[..codes.len()]);
        for (row, &code) in codes.iter().enumerate() {
            let scale = scale.map_or(1.0, |scale| scale[row]);
            let total = &mut totals[code as usize];
            let values = [a[row], b[row], c[row], d[row]];
            *total = std::array::from_fn(|k| total[k] + scale * values[k]);
        }
    }
}

/// Consecutive ranges of at most [`CHUNK`] rows.
pub(crate) fn chunks(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(CHUNK).map(move |start| start..end.min(start + CHUNK))
}

/// A value per row. `fill` writes those of one chunk over zeros, with a `scratch` of its thread.
pub(crate) fn per_row<T>(
    rows: usize,
    scratch: impl Fn() -> T + Sync,
    fill: impl Fn(&mut T, Range<usize>, &mut [f64]) + Sync,
) -> Vec<f64> {
    let mut values = vec![0.0; rows];
    let block = |(index, out): (usize, &mut [f64])| {
        let mut scratch = scratch();
        let rows = index * BLOCK..index * BLOCK + out.len();
        chunks(rows)
            .zip(out.chunks_mut(CHUNK))
            .for_each(|(rows, out)| fill(&mut scratch, rows, out));
    };
    if rows <= BLOCK {
        block((0, &mut values));
    } else {
        values.par_chunks_mut(BLOCK).enumerate().for_each(block);
    }
    values
}

/// Asks for `values` to be brought into the cache. A pass hops between many columns, which the
/// processor's own prefetcher follows badly.
#[inline(always)]
pub(crate) fn prefetch(values: &[f64]) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

        fearless_simd::kernel!(
            #[inline(always)]
            fn lines(sse: Sse2, values: &[f64]) {
                for line in values.as_chunks::<8>().0 {
                    _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast());
                }
            }
        );
        if let Some(sse) = Level::baseline().as_sse2() {
            lines(sse, values);
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = values;
}
