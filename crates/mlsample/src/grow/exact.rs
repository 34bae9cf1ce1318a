//! The search of a single tree: every cut of every predictor, on exact values.

use stat_math::parallel::Job;
use stat_types::Progress;

use super::levels::{LevelSearch, Thoroughness};
use super::{Cut, Draw, Node, Order, Ranks, Scale, Search};

/// Gains that differ by less than this share differ by rounding alone, and the first one wins.
const TIE: f64 = 1e-11;

/// The most levels that R's `tree` takes. With more, a column could win by chance alone.
const MOST_PLAIN_LEVELS: u32 = 32;

pub(crate) struct ExactSearch<'a> {
    pub ranks: &'a Ranks<'a>,
    /// The gain that a cut must exceed.
    pub min_gain: f64,
    pub progress: &'a Progress,
}

impl Search for ExactSearch<'_> {
    fn best(&mut self, node: &Node, draws: &[Draw]) -> Option<Cut> {
        if node.impurity <= self.min_gain {
            return None;
        }
        let floor = self.min_gain.max(TIE * node.impurity);
        let columns = self.ranks.columns.len();
        let cuts = Job::new(self.progress, columns * draws.len()).map(columns, |column| {
            let facts = &self.ranks.columns[column];
            if facts.categorical {
                let many = facts.distinct > MOST_PLAIN_LEVELS;
                let thoroughness =
                    if many { Thoroughness::Discounted } else { Thoroughness::Exact };
                LevelSearch::new(thoroughness).best(self.ranks, node, draws, column as u32, floor)
            } else {
                self.best_threshold(node, draws, column as u32, floor)
            }
        });
        let better = |best: (f64, Cut), next: (f64, Cut)| {
            if next.0 > best.0 * (1.0 + TIE) { next } else { best }
        };
        cuts.ok()?.into_iter().flatten().reduce(better).map(|(_, cut)| cut)
    }
}

impl ExactSearch<'_> {
    fn best_threshold(
        &self,
        node: &Node,
        draws: &[Draw],
        column: u32,
        floor: f64,
    ) -> Option<(f64, Cut)> {
        let facts = &self.ranks.columns[column as usize];
        let ranks = draws.iter().map(|draw| self.ranks.rank(facts, draw.row));
        let mut sorted = sorted_entries(ranks, facts.distinct);
        let missing = sorted.partition_point(|entry| entry >> 32 == 0);
        let mut best: Option<(f64, Cut)> = None;
        for missing_last in [false, true].into_iter().take(if missing > 0 { 2 } else { 1 }) {
            if missing_last {
                sorted.rotate_left(missing);
            }
            let floor = best.as_ref().map_or(floor, |(gain, _)| gain * (1.0 + TIE));
            if let Some((gain, size)) =
                sweep(node, draws, &sorted, &mut vec![0.0; node.tally_len()], floor)
            {
                let order = Order { column, missing_last };
                let last = order.key((sorted[size - 1] >> 32) as u32);
                best = Some((gain, Cut::Ordered { order, scale: Scale::Ranks, last }));
            }
        }
        best
    }
}

/// A key and the position of a draw, in one number that sorts by the key.
#[inline(always)]
pub(super) fn entry(key: u32, index: usize) -> u64 {
    u64::from(key) << 32 | index as u64
}

/// The entries of ranks up to `distinct`, ascending: by counting, unless they are few among many.
fn sorted_entries(ranks: impl ExactSizeIterator<Item = u32> + Clone, distinct: u32) -> Vec<u64> {
    if distinct as usize > 8 * ranks.len() {
        let mut entries: Vec<u64> =
            ranks.enumerate().map(|(index, rank)| entry(rank, index)).collect();
        entries.sort_unstable();
        return entries;
    }
    let mut next = vec![0_u32; distinct as usize + 1];
    ranks.clone().for_each(|rank| next[rank as usize] += 1);
    next.iter_mut().fold(0, |start, slot| start + std::mem::replace(slot, start));
    let mut entries = vec![0; ranks.len()];
    for (index, rank) in ranks.enumerate() {
        entries[next[rank as usize] as usize] = entry(rank, index);
        next[rank as usize] += 1;
    }
    entries
}

/// Adds `sorted` entries to the tally `left` one by one. Returns the best gain above `floor` at a
/// change of key, and how many entries lie before that change.
pub(super) fn sweep(
    node: &Node,
    draws: &[Draw],
    sorted: &[u64],
    left: &mut [f64],
    mut floor: f64,
) -> Option<(f64, usize)> {
    let mut best = None;
    for (position, pair) in sorted.windows(2).enumerate() {
        node.add(left, &draws[pair[0] as u32 as usize]);
        if pair[0] >> 32 != pair[1] >> 32
            && let Some(gain) = node.gain_above(left, floor)
        {
            best = Some((gain, position + 1));
            floor = gain * (1.0 + TIE);
        }
    }
    best
}
