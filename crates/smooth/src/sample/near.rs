//! Picking out the rows that a few narrow kernels touch.

use stat_math::order::sorted;
use stat_math::vector::sum_of;
use stat_math::{blocks, vectorised};

use super::rows::{BLOCK, CHUNK, Rows};
use crate::nodes::ROUNDER;

const SLOTS: usize = 1 << 18;

impl Rows<'_> {
    /// The values and weights of the rows within `reach` of one of `places`, and of a few others.
    /// Those at the commonest value come as one. `None` if that would be most of the rows.
    pub fn near(self, places: &[f64], reach: f64) -> Option<(Vec<f64>, Vec<f64>)> {
        let filter = Filter::new(places, reach);
        let probe = self.probe(256);
        let ties = probe.chunk_by(|a, b| a[0] == b[0]);
        let heap = ties.max_by_key(|tie| tie.len()).map_or(0.0, |tie| tie[0][0]);
        let is_kept = |&&[x, _]: &&[f64; 2]| x != heap && filter.wanted[filter.slot(x) as usize];
        if probe.iter().filter(is_kept).count() > probe.len() / 2 {
            return None;
        }
        let part = |range| {
            let (mut kept, mut on_heap) = (Vec::new(), 0.0);
            for (x, weights) in self.chunks(range) {
                on_heap += weight_at(x, weights, heap);
                keep_chunk(&filter, x, weights, heap, &mut kept);
            }
            (vec![kept], on_heap)
        };
        let (kept, on_heap) = blocks::reduce(self.len(), BLOCK, part, |mut earlier, later| {
            earlier.0.extend(later.0);
            (earlier.0, earlier.1 + later.1)
        });
        let column = |k: usize, last: f64| {
            let mut values = Vec::with_capacity(kept.iter().map(Vec::len).sum::<usize>() + 1);
            kept.iter().for_each(|pairs| values.extend(pairs.iter().map(|pair| pair[k])));
            values.push(last);
            values
        };
        Some((column(0, heap), column(1, on_heap)))
    }
}

/// Equal slots along x, marked where they are in reach of a place.
struct Filter {
    low: f64,
    per_slot: f64,
    wanted: Vec<bool>,
}

impl Filter {
    fn new(places: &[f64], reach: f64) -> Self {
        let places = sorted(places);
        let low = places.first().map_or(0.0, |first| first - 2.0 * reach);
        let high = places.last().map_or(1.0, |last| last + 2.0 * reach);
        let per_slot = SLOTS as f64 / (high - low);
        let mut filter = Self { low, per_slot, wanted: vec![false; SLOTS + 1] };
        let mut marked = 0;
        for place in places {
            let [start, last] = [place - reach, place + reach].map(|x| filter.slot(x) as usize);
            filter.wanted[start.max(marked)..last + 1].fill(true);
            marked = last + 1;
        }
        filter
    }

    #[inline(always)]
    fn slot(&self, x: f64) -> u32 {
        (((x - self.low) * self.per_slot).clamp(0.0, SLOTS as f64) + ROUNDER).to_bits() as u32
    }
}

vectorised! {
    fn weight_at(x: &[f64], weights: &[f64], value: f64) -> f64 {
        sum_of(x, weights, |x, w| if x == value { w } else { 0.0 })
    }

    /// Keeps the wanted rows that are not at `heap`, with no branch that depends on a row.
    fn keep_chunk(filter: &Filter, x: &[f64], weights: &[f64], heap: f64, kept: &mut Vec<[f64; 2]>) {
        let mut slots = [0; CHUNK];
        for (slot, &x) in slots.iter_mut().zip(x) {
            *slot = filter.slot(x);
        }
        let (mut rows, mut count) = ([0_u16; CHUNK], 0);
        for (row, (&slot, &x)) in slots.iter().zip(x).enumerate() {
            rows[count % CHUNK] = row as u16;
            count += usize::from(filter.wanted[slot as usize] & (x != heap));
        }
        kept.extend(rows[..count].iter().map(|&row| [x[usize::from(row)], weights[usize::from(row)]]));
    }
}
