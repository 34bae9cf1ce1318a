//! Carrying out a cut: making it exact, and moving the draws to its two sides.

use super::exact::{entry, sweep};
use super::lanes::grown;
use super::{Draw, Node, Order, Ranks, Scale};
use crate::Side;

pub(super) struct Division {
    /// The number of draws now on the left.
    pub size: usize,
    /// The rows nearest to the cut on its left and right.
    pub rows: [u32; 2],
    pub missing: Side,
    pub only_missing_left: bool,
}

#[derive(Default)]
pub(super) struct Divider {
    keys: Vec<u32>,
    spare: Vec<Draw>,
    found: Vec<u32>,
    border: Vec<u64>,
    tally: Vec<f64>,
    goes_right: Vec<bool>,
}

impl Divider {
    /// Moves the draws with one of the `left` ranks to the front, and counts them.
    pub fn by_levels(
        &mut self,
        ranks: &Ranks,
        column: u32,
        left: &[u32],
        draws: &mut [Draw],
    ) -> usize {
        let column = &ranks.columns[column as usize];
        if self.goes_right.len() <= column.distinct as usize {
            self.goes_right.resize(column.distinct as usize + 1, true);
        }
        left.iter().for_each(|&rank| self.goes_right[rank as usize] = false);
        let side = |draw: &Draw| u32::from(self.goes_right[ranks.rank(column, draw.row) as usize]);
        self.keys.clear();
        self.keys.extend(draws.iter().map(side));
        left.iter().for_each(|&rank| self.goes_right[rank as usize] = true);
        self.partition(0, draws).0
    }

    #[inline]
    pub fn by_order(
        &mut self,
        ranks: &Ranks,
        node: &Node,
        order: Order,
        scale: Scale,
        last: u32,
        draws: &mut [Draw],
    ) -> Division {
        let column = &ranks.columns[order.column as usize];
        let rows = draws.iter().map(|draw| draw.row);
        // Among bins, missing values that come last get key 255.
        let mask = if matches!(scale, Scale::Ranks) { u32::MAX } else { 0xff };
        self.keys.clear();
        match scale {
            Scale::Ranks => self.keys.extend(rows.map(|row| order.key(ranks.rank(column, row)))),
            Scale::Bins => {
                self.keys.extend(rows.map(|row| order.key(ranks.bin(column, row)) & mask))
            }
            Scale::Zoomed(zoom) => {
                self.keys.extend(
                    rows.map(|row| order.key(zoom.bin(ranks.rank(column, row)).into()) & mask),
                );
            }
        }
        let saw_missing = column.has_missing && self.keys.contains(&(order.key(0) & mask));
        let nearest = if column.is_binned() && !matches!(scale, Scale::Ranks) {
            self.refine(ranks, node, order, last, draws)
        } else {
            self.nearest(last)
        };
        let rows = nearest.map(|index| draws[index].row);
        let (size, left_count) = self.partition(last, draws);
        // With nothing to learn from, missing values follow the majority.
        let missing_right =
            if saw_missing { order.missing_last } else { left_count < node.count - left_count };
        Division {
            size,
            rows,
            missing: if missing_right { Side::Right } else { Side::Left },
            only_missing_left: saw_missing && ranks.rank(column, rows[0]) == 0,
        }
    }

    /// A draw with the largest key up to `last`, and one with the smallest above it.
    #[inline]
    fn nearest(&self, last: u32) -> [usize; 2] {
        // Counted round from just above the cut, those two keys come last and first.
        let turned = self
            .keys
            .iter()
            .enumerate()
            .map(|(index, key)| entry(key.wrapping_sub(last + 1), index));
        let (first, last) =
            turned.fold((u64::MAX, 0), |(first, last), next| (next.min(first), next.max(last)));
        [last as u32 as usize, first as u32 as usize]
    }

    /// Finds the best exact cut within the two bins that meet at `last`, rewrites the keys of their
    /// draws to match, and returns the draws next to it.
    fn refine(
        &mut self,
        ranks: &Ranks,
        node: &Node,
        order: Order,
        last: u32,
        draws: &[Draw],
    ) -> [usize; 2] {
        let column = &ranks.columns[order.column as usize];
        // A search never ends the left side with an empty bin. Keys fit 16 bits, which vectorise.
        let gap = self.keys.iter().map(|key| key.wrapping_sub(last + 1) as i16 & i16::MAX).min();
        let (low, high) = (last, last + 1 + gap.unwrap_or(0) as u32);
        // Finding the draws first lets the cache misses of their ranks overlap.
        let (found, mut len) = (grown(&mut self.found, draws.len()), 0);
        for (index, &key) in self.keys.iter().enumerate() {
            found[len] = index as u32;
            len += usize::from(key.wrapping_sub(low) <= high - low);
        }
        let found = found[..len].iter().map(|&index| index as usize);
        self.border.clear();
        if len == 2 {
            self.border.extend(found.map(|index| entry(self.keys[index], index)));
        } else {
            self.border.extend(
                found.map(|index| entry(order.key(ranks.rank(column, draws[index].row)), index)),
            );
        }
        self.border.sort_unstable();
        let index = |entry: u64| entry as u32 as usize;
        let mut size = self.border.partition_point(|&entry| self.keys[index(entry)] == low);
        if self.border.len() > 2 {
            node.tally_below(draws, &self.keys, low, &mut self.tally);
            size = sweep(node, draws, &self.border, &mut self.tally, -1.0)
                .map_or(size, |(_, size)| size);
            for (position, &entry) in self.border.iter().enumerate() {
                self.keys[index(entry)] = if position < size { low } else { high };
            }
        }
        [index(self.border[size - 1]), index(self.border[size])]
    }

    /// Moves the draws with keys up to `last` to the front, keeping the order on each side.
    /// Returns how many they are, without and with repeats.
    #[inline]
    fn partition(&mut self, last: u32, draws: &mut [Draw]) -> (usize, u32) {
        let (keys, spare) = (&self.keys[..draws.len()], grown(&mut self.spare, draws.len()));
        let (mut size, mut count) = (0, 0);
        for (index, &key) in keys.iter().enumerate() {
            // Writing to both sides costs less than a branch that cannot be predicted.
            let (draw, left) = (draws[index], key <= last);
            draws[size] = draw;
            spare[index - size] = draw;
            size += usize::from(left);
            count += u32::from(left) * draw.count;
        }
        let right = &mut draws[size..];
        right.copy_from_slice(&spare[..right.len()]);
        (size, count)
    }
}
