//! Vector kernels that find the best cut of sixteen predictors at once, one in each lane.
//!
//! Responses enter as whole numbers, so sums are exact and every instruction set gives the same
//! tree. With E the excess of the left side's sums over their expected values, the gain of a cut is
//! E²·n/(n_left·n_right), for squared error and Gini's impurity alike.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, u32x16, u64x8};

use super::{Draw, Impurity, Node};

pub(super) const LANES: usize = 16;

/// The slots of one histogram. The spare one keeps classes off each other's cache sets.
const SLOTS: usize = 257;

/// How many draws ahead a row is fetched from memory.
const AHEAD: usize = 24;

#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Aligned<T>(pub [T; LANES]);

/// The best cut in each lane.
pub(super) struct Best {
    /// Proportional to the gain; negative where there is no cut.
    pub score: [f32; LANES],
    /// The last key or bin on the left.
    pub last: [u32; LANES],
    /// How many bins hold draws.
    pub occupied: [u32; LANES],
}

/// A node's responses as whole numbers, and the histograms that they are added to.
#[derive(Default)]
pub(super) struct Kernels {
    /// Under squared error, each draw's centred response times its count in the high half, and its
    /// count in the low half: one addition then tallies both.
    masses: Vec<u64>,
    /// Turns a score into a gain.
    pub gain_per_score: f64,
    /// These two are all zero between searches.
    mass_bins: Vec<Aligned<u64>>,
    class_bins: Vec<Aligned<u32>>,
}

impl Kernels {
    #[inline(always)]
    pub fn prepare(&mut self, node: &Node, draws: &[Draw]) {
        self.gain_per_score = node.weight;
        if node.rules.impurity != Impurity::Squares {
            return;
        }
        // No partial sum of deviations exceeds √(weight · impurity), so all of them fit 32 bits.
        let unit = node.weight.sqrt() * node.impurity.sqrt() / f64::from(1 << 30);
        self.gain_per_score *= unit * unit;
        // Adding 1.5 · 2⁵² rounds to a whole number and leaves it in the low bits. Rounding the
        // running sum, not each term, keeps the errors from adding up.
        const ROUNDER: f64 = 6_755_399_441_055_744.0;
        let (per_unit, mean, mut sum, mut rounded) = (1.0 / unit, node.mean, 0.0, 0_u64);
        self.masses.clear();
        self.masses.extend(draws.iter().map(move |draw| {
            sum += f64::from(draw.count) * (draw.y - mean) * per_unit;
            let before = std::mem::replace(&mut rounded, (sum + ROUNDER).to_bits());
            rounded.wrapping_sub(before) << 32 | u64::from(draw.count)
        }));
    }

    /// Tries each draw's key as the cut by comparing it with all the others. For a few dozen draws
    /// that is much faster than sorting them.
    #[inline(always)]
    pub fn compare_all<S: Simd>(
        &self,
        simd: S,
        node: &Node,
        draws: &[Draw],
        keys: &[Aligned<u32>],
    ) -> Best {
        let mut leader = Leader::new(simd, node);
        let zero = u32x16::splat(simd, 0);
        // Two cuts at a time share their loads. An odd one out is tried twice.
        for pair in keys.chunks(2) {
            let cuts = [load(simd, &pair[0]), load(simd, &pair[pair.len() - 1])];
            let mut counts = [zero; 2];
            let mut excesses = [f32x16::splat(simd, 0.0); 2];
            if node.rules.impurity == Impurity::Squares {
                let mut sums = [zero; 2];
                for (key, &mass) in keys.iter().zip(&self.masses) {
                    for cut in 0..2 {
                        let left = load(simd, key).simd_le(cuts[cut]);
                        counts[cut] = left.select(counts[cut] + mass as u32, counts[cut]);
                        sums[cut] = left.select(sums[cut] + (mass >> 32) as u32, sums[cut]);
                    }
                }
                excesses = [float(sums[0]) * float(sums[0]), float(sums[1]) * float(sums[1])];
            } else {
                // Σ(nₖ − n·pₖ)² from its three terms, which in so small a node lose few digits.
                let (mut crosses, mut squared_shares, mut start) = (excesses, 0.0, 0);
                for (&end, &(_, share)) in node.class_ends.iter().zip(&node.shares) {
                    let mut in_class = [zero; 2];
                    for (key, draw) in keys[start..end].iter().zip(&draws[start..end]) {
                        for cut in 0..2 {
                            let left = load(simd, key).simd_le(cuts[cut]);
                            in_class[cut] = left.select(in_class[cut] + draw.count, in_class[cut]);
                        }
                    }
                    for cut in 0..2 {
                        counts[cut] += in_class[cut];
                        excesses[cut] += float(in_class[cut]) * float(in_class[cut]);
                        crosses[cut] += float(in_class[cut]) * (2.0 * share) as f32;
                    }
                    squared_shares += (share * share) as f32;
                    start = end;
                }
                for cut in 0..2 {
                    let count = float(counts[cut]);
                    excesses[cut] =
                        (excesses[cut] + count * (count * squared_shares - crosses[cut])).abs();
                }
            }
            leader.offer(cuts[0], counts[0], excesses[0]);
            leader.offer(cuts[1], counts[1], excesses[1]);
        }
        leader.finish(zero)
    }

    /// Adds each draw to the histograms of the first `N` lanes, at the bins `bins_of(row)(lane)`.
    /// `fetch` is told of each row some time before.
    #[inline(always)]
    pub fn fill<const N: usize, B: Fn(usize) -> u8>(
        &mut self,
        node: &Node,
        draws: &[Draw],
        bins_of: impl Fn(u32) -> B,
        fetch: impl Fn(u32),
    ) {
        let fetch_ahead = |index: usize| fetch(draws[(index + AHEAD).min(draws.len() - 1)].row);
        if node.rules.impurity == Impurity::Squares {
            let slots = &mut grown(&mut self.mass_bins, SLOTS)[..256];
            for (index, (draw, &mass)) in draws.iter().zip(&self.masses).enumerate() {
                fetch_ahead(index);
                let bin = bins_of(draw.row);
                for lane in 0..N {
                    let cell = &mut slots[usize::from(bin(lane))].0[lane];
                    *cell = cell.wrapping_add(mass);
                }
            }
            return;
        }
        let histograms =
            grown(&mut self.class_bins, SLOTS * node.shares.len()).as_chunks_mut::<SLOTS>().0;
        let mut start = 0;
        for (&end, slots) in node.class_ends.iter().zip(histograms) {
            for (index, draw) in (start..).zip(&draws[start..end]) {
                fetch_ahead(index);
                let bin = bins_of(draw.row);
                for lane in 0..N {
                    slots[usize::from(bin(lane))].0[lane] += draw.count;
                }
            }
            start = end;
        }
    }

    /// Moves the missing values of a lane from bin 0 to the empty bin `top`.
    pub fn move_missing(&mut self, node: &Node, lane: usize, top: usize) {
        if node.rules.impurity == Impurity::Squares {
            self.mass_bins[top].0[lane] = std::mem::take(&mut self.mass_bins[0].0[lane]);
        }
        for slots in self.class_bins.chunks_exact_mut(SLOTS).take(node.shares.len()) {
            slots[top].0[lane] = std::mem::take(&mut slots[0].0[lane]);
        }
    }

    /// Tries a cut after each of bins 0 to `top`, and empties them.
    #[inline(always)]
    pub fn scan<S: Simd>(&mut self, simd: S, node: &Node, top: usize) -> Best {
        let mut leader = Leader::new(simd, node);
        let zero = u32x16::splat(simd, 0);
        let (mut count, mut occupied) = (zero, zero);
        if node.rules.impurity == Impurity::Squares {
            let mut halves = [u64x8::splat(simd, 0); 2];
            for (bin, slot) in self.mass_bins[..=top].iter_mut().enumerate() {
                halves[0] += u64x8::from_slice(simd, &slot.0[..8]);
                halves[1] += u64x8::from_slice(simd, &slot.0[8..]);
                *slot = Aligned::default();
                let before = std::mem::replace(&mut count, halves[0].narrow(halves[1]));
                occupied = count.simd_eq(before).select(occupied, occupied + 1);
                let sum = float((halves[0] >> 32).narrow(halves[1] >> 32));
                leader.offer(u32x16::splat(simd, bin as u32), count, sum * sum);
            }
            return leader.finish(occupied);
        }
        let histograms = &mut self.class_bins.as_chunks_mut::<SLOTS>().0[..node.shares.len()];
        for bin in 0..=top.min(255) {
            // The spare slot of each class holds its running total.
            let before = count;
            for slots in &*histograms {
                count += load(simd, &slots[bin]);
            }
            occupied = count.simd_eq(before).select(occupied, occupied + 1);
            let mut squared_excess = f32x16::splat(simd, 0.0);
            for (slots, &(_, share)) in histograms.iter_mut().zip(&node.shares) {
                let in_class = load(simd, &slots[SLOTS - 1]) + load(simd, &slots[bin]);
                (slots[bin], slots[SLOTS - 1]) = (Aligned::default(), Aligned(in_class.to_array()));
                let excess = float(in_class) - float(count) * share as f32;
                squared_excess += excess * excess;
            }
            leader.offer(u32x16::splat(simd, bin as u32), count, squared_excess);
        }
        histograms.iter_mut().for_each(|slots| slots[SLOTS - 1] = Aligned::default());
        leader.finish(occupied)
    }
}

/// The best cut so far in each lane.
struct Leader<S: Simd> {
    score: f32x16<S>,
    last: u32x16<S>,
    count: u32x16<S>,
    min_leaf: u32x16<S>,
}

impl<S: Simd> Leader<S> {
    #[inline(always)]
    fn new(simd: S, node: &Node) -> Self {
        Self {
            score: f32x16::splat(simd, -1.0),
            last: u32x16::splat(simd, 0),
            count: u32x16::splat(simd, node.count),
            min_leaf: u32x16::splat(simd, node.rules.min_leaf),
        }
    }

    #[inline(always)]
    fn offer(&mut self, last: u32x16<S>, left: u32x16<S>, squared_excess: f32x16<S>) {
        let right = self.count - left;
        let score = squared_excess / (float(left) * float(right));
        let better = left.min(right).simd_ge(self.min_leaf) & score.simd_gt(self.score);
        self.score = better.select(score, self.score);
        self.last = better.select(last, self.last);
    }

    #[inline(always)]
    fn finish(self, occupied: u32x16<S>) -> Best {
        Best {
            score: self.score.to_array(),
            last: self.last.to_array(),
            occupied: occupied.to_array(),
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Aligned<u32>) -> u32x16<S> {
    u32x16::load_array_ref(simd, &lanes.0)
}

/// Converts sums that are signed.
#[inline(always)]
fn float<S: Simd>(sums: u32x16<S>) -> f32x16<S> {
    sums.bitcast::<i32x16<S>>().to_float()
}

#[inline]
pub(super) fn grown<T: Clone + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        buffer.resize(len, T::default());
    }
    &mut buffer[..len]
}
