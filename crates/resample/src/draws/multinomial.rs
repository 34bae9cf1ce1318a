//! How often each of m cells comes up in a fixed number of draws with replacement.
//!
//! Independent Poisson counts, given their sum s, are exactly the counts of s uniform draws. So
//! we fill the cells with Poisson counts of a rate that almost always falls a little short, start
//! again if it does not, and make the few remaining draws one by one. The result is exactly
//! multinomial, and nearly all of it comes from vector comparisons with no random access.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, i16x32, u8x64, u16x32, u64x8};
use rand::{Rng, RngExt};

use super::{Generator, Uniform};
use crate::kernels::total_with;

/// Below this many cells, drawing one by one is faster.
const VECTOR_FROM: usize = 96;

/// So many cells are worth counting in one vector. In memory, each increment would wait to learn
/// whether the one before it was of the same cell.
const IN_ONE_VECTOR: RangeInclusive<usize> = 8..=64;

#[repr(align(64))]
struct UnitVectors([[u8; 64]; 64]);

static UNIT_VECTORS: UnitVectors = {
    let (mut vectors, mut cell) = ([[0; 64]; 64], 0);
    while cell < 64 {
        vectors[cell][cell] = 1;
        cell += 1;
    }
    UnitVectors(vectors)
};

/// Counts below this are read off 16 random bits.
const COMMON: usize = 6;

/// Flipping this bit keeps the order of 16 bits once they are signed, as AVX2 compares them.
const SIGN: u16 = 1 << 15;

/// Larger counts than this have a probability below 10⁻²⁴.
const LARGEST: usize = 24;

/// A sampler of counts. They fit a byte: a count of 256 has a probability below 10⁻⁴⁰⁰.
#[derive(Debug, Clone)]
pub(crate) struct Multinomial {
    draws: usize,
    cell: Uniform,
    poisson: Option<Box<Poisson>>,
}

impl Multinomial {
    pub fn new(cells: usize, draws: usize) -> Self {
        let poisson = (cells >= VECTOR_FROM).then(|| {
            // Standard deviations to fall short by, which weighs restarts against single draws.
            let margin = 0.16 * f64::from(cells.ilog2() - 1);
            let expected = draws as f64 - margin * (draws as f64).sqrt();
            Box::new(Poisson::new(expected / cells as f64))
        });
        Self { draws, cell: Uniform::new(cells), poisson }
    }

    /// The sampler of a single cell.
    pub fn cell(&self) -> &Uniform {
        &self.cell
    }

    /// Fills `counts`, which has one element for each cell.
    #[inline]
    pub fn fill(&self, generator: &mut Generator, counts: &mut [u8]) {
        let drawn = match &self.poisson {
            None if IN_ONE_VECTOR.contains(&counts.len()) => {
                return dispatch!(Level::new(), simd => self.fill_in_one_vector(simd, generator, counts));
            }
            None => {
                counts.fill(0);
                0
            }
            Some(poisson) => poisson.fill(Level::new(), generator, counts, self.draws),
        };
        self.cell.for_each(generator, self.draws - drawn, |cell| counts[cell] += 1);
    }

    #[inline(always)]
    fn fill_in_one_vector<S: Simd>(&self, simd: S, generator: &mut Generator, counts: &mut [u8]) {
        let mut sums = u8x64::splat(simd, 0);
        self.cell.for_each(
            generator,
            self.draws,
            #[inline(always)]
            |cell| sums += u8x64::load_array_ref(simd, &UNIT_VECTORS.0[cell % 64]),
        );
        counts.copy_from_slice(&sums.to_array()[..counts.len()]);
    }
}

/// The Poisson law in two parts: whole multiples of 2⁻¹⁶ of the common counts' probabilities, and
/// all that those leave over, to which the topmost 16-bit values lead.
#[derive(Debug, Clone)]
struct Poisson {
    /// Sixteen random bits give the count of the steps that they reach.
    steps: [i16; COMMON],
    /// The running sums of the leftover probabilities.
    leftover: [f64; LARGEST],
}

impl Poisson {
    fn new(rate: f64) -> Self {
        let mut law = Self { steps: [0; COMMON], leftover: [0.0; LARGEST] };
        let mut scaled = 65_536.0 * stat_math::vector::exp(-rate);
        let (mut whole, mut rest) = (0.0, 0.0);
        for count in 0..LARGEST {
            if let Some(step) = law.steps.get_mut(count) {
                whole += scaled.floor();
                *step = (whole as u16 ^ SIGN).cast_signed();
                rest += scaled.fract();
            } else {
                rest += scaled;
            }
            law.leftover[count] = rest;
            scaled *= rate / (count + 1) as f64;
        }
        law
    }

    /// Fills `counts` until their sum, which it returns, is at `most` so much.
    fn fill(
        &self,
        level: Level,
        generator: &mut Generator,
        counts: &mut [u8],
        most: usize,
    ) -> usize {
        dispatch!(level, simd => self.fill_with(simd, generator, counts, most))
    }

    #[inline(always)]
    fn fill_with<S: Simd>(
        &self,
        simd: S,
        generator: &mut Generator,
        counts: &mut [u8],
        most: usize,
    ) -> usize {
        let mut lanes = Lanes::new(simd, generator);
        let (chunks, rest) = counts.as_chunks_mut::<64>();
        let is_in_rest =
            u8x64::load_array(simd, std::array::from_fn(|at| at as u8)).simd_lt(rest.len() as u8);
        loop {
            for chunk in chunks.iter_mut() {
                self.fill_chunk(simd, &mut lanes, generator, chunk);
            }
            let mut last = [0; 64];
            self.fill_chunk(simd, &mut lanes, generator, &mut last);
            let wanted = is_in_rest.select(u8x64::load_array(simd, last), u8x64::splat(simd, 0));
            let total = total_with(simd, chunks) + total_with(simd, &[wanted.to_array()]);
            if total <= most {
                rest.copy_from_slice(&last[..rest.len()]);
                return total;
            }
        }
    }

    #[inline(always)]
    fn fill_chunk<S: Simd>(
        &self,
        simd: S,
        lanes: &mut Lanes<S>,
        generator: &mut Generator,
        chunk: &mut [u8; 64],
    ) {
        let first = self.steps_reached(simd, lanes.next().bitcast());
        let second = self.steps_reached(simd, lanes.next().bitcast());
        let counts: u8x64<S> = (first | (second << 8)).bitcast();
        counts.store_array(chunk);
        let mut rare = counts.simd_eq(COMMON as u8).to_bitmask();
        while rare != 0 {
            let position = generator.random::<f64>() * self.leftover[LARGEST - 1];
            let count = self.leftover.iter().filter(|&&sum| sum <= position).count();
            chunk[rare.trailing_zeros() as usize] = count as u8;
            rare &= rare - 1;
        }
    }

    #[inline(always)]
    fn steps_reached<S: Simd>(&self, simd: S, bits: u16x32<S>) -> u16x32<S> {
        let bits: i16x32<S> = (bits ^ SIGN).bitcast();
        if S::u16s::LEN == 32 {
            let mut reached = u16x32::splat(simd, 0);
            for (count, &step) in (1..).zip(&self.steps) {
                reached = bits.simd_ge(step).select(u16x32::splat(simd, count), reached);
            }
            return reached;
        }
        // Narrower registers subtract masks faster than they blend, and plain loops compile to that.
        let (bits, mut reached) = (bits.to_array(), [COMMON as u16; 32]);
        for step in self.steps {
            for lane in 0..32 {
                reached[lane] -= u16::from(bits[lane] < step);
            }
        }
        u16x32::load_array(simd, reached)
    }
}

/// Eight xoshiro256++ generators (Blackman and Vigna, 2021) side by side.
struct Lanes<S: Simd>([u64x8<S>; 4]);

impl<S: Simd> Lanes<S> {
    /// Each word of the states comes from SplitMix64, as their authors advise.
    #[inline(always)]
    fn new(simd: S, generator: &mut Generator) -> Self {
        let step = |lane: usize| 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(lane as u64 + 1);
        let steps = u64x8::load_array(simd, std::array::from_fn(step));
        let mut state = [steps; 4];
        for words in &mut state {
            let z = *words + generator.next_u64();
            let z = (z ^ (z >> 30)) * 0xbf58_476d_1ce4_e5b9;
            let z = (z ^ (z >> 27)) * 0x94d0_49bb_1331_11eb;
            *words = z ^ (z >> 31);
        }
        Self(state)
    }

    #[inline(always)]
    fn next(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.0;
        let output = rotate_left(a + d, 23) + a;
        let (c, d) = (c ^ a, d ^ b);
        self.0 = [a ^ d, b ^ c, c ^ (b << 17), rotate_left(d, 45)];
        output
    }
}

#[inline(always)]
fn rotate_left<S: Simd>(words: u64x8<S>, bits: u32) -> u64x8<S> {
    (words << bits) | (words >> (64 - bits))
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use stat_math::distribution::chi_squared_upper;
    use stat_math::random::fast_stream;

    use super::*;

    #[test]
    fn each_lane_is_the_published_generator() {
        let mut generator = fast_stream(1.into(), 0);
        dispatch!(Level::new(), simd => {
            let mut lanes = Lanes::new(simd, &mut generator);
            let state = lanes.0.map(|words| words.to_array()[5].to_le_bytes());
            let mut published = Generator::from_seed(state.as_flattened().try_into().unwrap());
            for _ in 0..100 {
                assert_eq!(lanes.next().to_array()[5], published.next_u64());
            }
        });
    }

    #[test]
    fn every_instruction_set_gives_the_same_counts() {
        let counts_at = |level| {
            let mut counts = vec![0; 100_001];
            Poisson::new(0.99).fill(level, &mut fast_stream(2.into(), 0), &mut counts, usize::MAX);
            counts
        };
        let best = counts_at(Level::new());
        assert_eq!(counts_at(Level::baseline()), best);
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Level::new().as_avx2() {
            assert_eq!(counts_at(Level::Avx2(avx2)), best);
        }
    }

    /// A cell's count is binomial, which differs from Poisson by about 1/cells: far more than
    /// this many draws can miss.
    #[test]
    fn counts_sum_to_the_draws_and_are_binomial() {
        for (cells, draws) in
            [(7, 7), (30, 30), (64, 65), (80, 80), (96, 96), (200, 200), (200, 201), (5000, 5000)]
        {
            let (sampler, rounds) = (Multinomial::new(cells, draws), 10_000_000 / cells);
            let mut generator = fast_stream(3.into(), 0);
            let (mut counts, mut seen, mut last_cell) = (vec![0; cells], [0.0; 9], 0.0);
            for _ in 0..rounds {
                sampler.fill(&mut generator, &mut counts);
                assert_eq!(crate::kernels::total(&counts), draws);
                counts.iter().for_each(|&count| seen[usize::from(count).min(8)] += 1.0);
                last_cell += f64::from(counts[cells - 1]);
            }
            let (p, total) = (1.0 / cells as f64, (rounds * cells) as f64);
            let (mut expected, mut left) = (total * (1.0 - p).powi(draws as i32), total);
            let mut statistic = 0.0;
            for (count, seen) in seen[..8].iter().enumerate() {
                statistic += (seen - expected).powi(2) / expected;
                left -= expected;
                expected *= (draws - count) as f64 / (count + 1) as f64 * p / (1.0 - p);
            }
            statistic += (seen[8] - left).powi(2) / left;
            assert!(chi_squared_upper(statistic, 8.0) > 1e-3, "{cells} cells: {statistic}");
            let mean = last_cell / rounds as f64;
            assert!((mean - draws as f64 * p).abs() < 4.0 / (rounds as f64).sqrt());
        }
    }
}
