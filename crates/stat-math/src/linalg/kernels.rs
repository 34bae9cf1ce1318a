//! Products of many vectors at once. None fuses a multiplication with an addition, so every
//! instruction set gives the same bits.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use crate::vector::add_scaled;

const TILE: usize = 4;

/// Equally long vectors, `stride` apart in one slice.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Vectors<'a> {
    /// The slice, from the start of the first vector.
    pub values: &'a [f64],
    /// The number of vectors.
    pub count: usize,
    /// The length of each.
    pub len: usize,
    /// The distance between their starts.
    pub stride: usize,
}

impl<'a> Vectors<'a> {
    /// `count` vectors of `len` values. Reading one that does not lie within `values` panics.
    #[inline(always)]
    pub fn new(values: &'a [f64], count: usize, len: usize, stride: usize) -> Self {
        Self { values, count, len, stride }
    }

    /// One vector.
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Products {
    /// All of them.
    Full,
    /// At least those on and below the diagonal.
    Lower,
}

/// Adds aᵢ·bⱼ to `out[i * b.count + j]`.
pub fn add_products(a: Vectors, b: Vectors, wanted: Products, out: &mut [f64]) {
    dispatch!(Level::new(), simd => add_tiles(simd, a, b, wanted, out));
}

#[inline(always)]
fn add_tiles<S: Simd>(simd: S, a: Vectors, b: Vectors, wanted: Products, out: &mut [f64]) {
    // So many of `b` stay in the cache while all of `a` passes by.
    const BAND: usize = 8 * TILE;
    for band in (0..b.count).step_by(BAND) {
        for i in (0..a.count).step_by(TILE) {
            let end = if wanted == Products::Lower { b.count.min(i + 1) } else { b.count };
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
pub fn add_combination(vectors: Vectors, factors: &[f64], out: &mut [f64]) {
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
