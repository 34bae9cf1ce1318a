//! The best division of a categorical predictor's levels, found afresh in each node.
//!
//! With numbers or two classes, the best division follows the order of the levels' means (Fisher,
//! 1958). With more classes the levels are ordered along the first principal component of their
//! class shares (Coppersmith, Hong and Hosking, 1999). Missing values count as one more level.

use super::node::{COUNT, SUMS, WEIGHT};
use super::{Cut, Draw, Impurity, Node, Ranks};

/// Up to this many levels, an exact search with several classes tries every division.
const ALL_SUBSETS_UP_TO: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Thoroughness {
    /// Gains as they are.
    Exact,
    /// Gains less what many levels achieve by chance.
    Discounted,
}

pub(super) struct LevelSearch {
    thoroughness: Thoroughness,
    /// A tally for each rank; all zero between searches.
    tallies: Vec<f64>,
    /// The ranks in the node, each in the low half of a number whose high half orders them.
    present: Vec<u64>,
    left: Vec<f64>,
    axis: Vec<f64>,
}

impl LevelSearch {
    pub fn new(thoroughness: Thoroughness) -> Self {
        Self {
            thoroughness,
            tallies: Vec::new(),
            present: Vec::new(),
            left: Vec::new(),
            axis: Vec::new(),
        }
    }

    /// The best cut with a gain above `floor`, and that gain.
    pub fn best(
        &mut self,
        ranks: &Ranks,
        node: &Node,
        draws: &[Draw],
        column: u32,
        floor: f64,
    ) -> Option<(f64, Cut)> {
        let (facts, len) = (&ranks.columns[column as usize], node.tally_len());
        let levels = facts.distinct as usize + 1;
        if self.tallies.len() < levels * len {
            self.tallies = vec![0.0; levels * len];
        }
        self.present.resize(levels.min(draws.len()) + 1, 0);
        let mut found = 0;
        for draw in draws {
            let rank = ranks.rank(facts, draw.row);
            let tally = &mut self.tallies[rank as usize * len..][..len];
            self.present[found] = rank.into();
            found += usize::from(tally[COUNT] == 0.0);
            node.add(tally, draw);
        }
        self.present.truncate(found);

        let best = self.divide(node, draws.len(), floor);
        let best =
            best.map(|(gain, size)| (gain, Cut::Levels { column, left: self.listed(node, size) }));
        for &level in &self.present {
            self.tallies[level as u32 as usize * len..][..len].fill(0.0);
        }
        best
    }

    #[inline]
    fn tally(&self, node: &Node, level: u64) -> &[f64] {
        &self.tallies[level as u32 as usize * node.tally_len()..][..node.tally_len()]
    }

    /// Rearranges `present` so that the best division takes its first levels, and returns the gain
    /// and their number.
    fn divide(&mut self, node: &Node, rows: usize, floor: f64) -> Option<(f64, usize)> {
        let levels = self.present.len();
        if levels < 2 {
            return None;
        }
        let mut discount = 1.0;
        if self.thoroughness == Thoroughness::Discounted {
            let explained = |&level: &u64| {
                let tally = self.tally(node, level);
                node.squared_excess(tally) / tally[WEIGHT]
            };
            let between: f64 = self.present.iter().map(explained).sum();
            discount = reliability(between, node.squares(), levels, rows);
            // No division explains more than the levels do one by one.
            if node.rules.impurity != Impurity::Deviance && between * discount <= floor {
                return None;
            }
        } else if node.shares.len() > 2 && levels <= ALL_SUBSETS_UP_TO {
            return self.try_all_subsets(node, floor);
        }

        self.sort_levels(node);
        let mut left = self.empty_tally(node);
        let (mut best, mut floor) = (None, floor / discount);
        for (position, &level) in self.present[..levels - 1].iter().enumerate() {
            add(&mut left, self.tally(node, level));
            if let Some(gain) = node.gain_above(&left, floor) {
                (best, floor) = (Some((gain * discount, position + 1)), gain);
            }
        }
        self.left = left;
        best
    }

    fn empty_tally(&mut self, node: &Node) -> Vec<f64> {
        let mut tally = std::mem::take(&mut self.left);
        tally.clear();
        tally.resize(node.tally_len(), 0.0);
        tally
    }

    fn sort_levels(&mut self, node: &Node) {
        let several_classes = node.shares.len() > 2;
        if several_classes {
            self.find_principal_axis(node);
        }
        for position in 0..self.present.len() {
            let level = self.present[position];
            let tally = self.tally(node, level);
            let sum = if several_classes { self.along_axis(node, tally) } else { tally[SUMS] };
            self.present[position] =
                stat_math::order::key(sum / tally[WEIGHT]) & !u64::from(u32::MAX) | level;
        }
        self.present.sort_unstable();
    }

    fn along_axis(&self, node: &Node, tally: &[f64]) -> f64 {
        node.excesses(tally).zip(&self.axis).map(|(excess, axis)| excess * axis).sum()
    }

    /// Power iteration, from the level that differs most from the node.
    fn find_principal_axis(&mut self, node: &Node) {
        let distance = |&level: &u64| node.squared_excess(self.tally(node, level));
        let farthest =
            self.present[crate::routes::first_largest(self.present.iter().map(distance))];
        let mut next = std::mem::take(&mut self.left);
        next.clear();
        next.extend(node.excesses(self.tally(node, farthest)));
        self.axis.clone_from(&next);
        for _ in 0..if self.thoroughness == Thoroughness::Exact { 10 } else { 2 } {
            next.fill(0.0);
            for &level in &self.present {
                let tally = self.tally(node, level);
                let score = self.along_axis(node, tally) / (tally[WEIGHT] * node.weight);
                next.iter_mut()
                    .zip(node.excesses(tally))
                    .for_each(|(sum, excess)| *sum += score * excess);
            }
            self.axis.clone_from(&next);
        }
        self.left = next;
    }

    fn try_all_subsets(&mut self, node: &Node, mut floor: f64) -> Option<(f64, usize)> {
        let mut left = self.empty_tally(node);
        let holds = |subset: u32, position: usize| subset >> position & 1 == 1;
        let mut best = None;
        // The last level always stays on the right, so each division comes up once.
        for subset in 1..1 << (self.present.len() - 1) {
            left.fill(0.0);
            for position in (0..self.present.len()).filter(|&position| holds(subset, position)) {
                add(&mut left, self.tally(node, self.present[position]));
            }
            if let Some(gain) = node.gain_above(&left, floor) {
                (best, floor) = (Some(subset), gain);
            }
        }
        let subset = best?;
        for (position, level) in self.present.iter_mut().enumerate() {
            *level |= u64::from(!holds(subset, position)) << 32;
        }
        self.present.sort_unstable();
        Some((floor, subset.count_ones() as usize))
    }

    /// The ranks of one side of the division after `size` levels. Whatever is not listed takes the
    /// other side: that of the missing values, or else the heavier one.
    fn listed(&self, node: &Node, size: usize) -> Vec<u32> {
        let (first, second) = self.present.split_at(size);
        let list_first = match self.present.iter().position(|&level| level as u32 == 0) {
            Some(missing) => missing >= size,
            None => {
                first.iter().map(|&level| self.tally(node, level)[WEIGHT]).sum::<f64>()
                    <= node.weight / 2.0
            }
        };
        let mut ranks: Vec<u32> =
            if list_first { first } else { second }.iter().map(|&level| level as u32).collect();
        ranks.sort_unstable();
        ranks
    }
}

#[inline]
fn add(tally: &mut [f64], other: &[f64]) {
    tally.iter_mut().zip(other).for_each(|(sum, other)| *sum += other);
}

/// The share of the impurity `between` levels that is more than chance.
///
/// Each level beyond two adds about one mean square of noise to it, so without this discount a
/// column of identifiers would win every split. The mean square within levels leans a little on the
/// node's own, since few rows may share a level.
fn reliability(between: f64, impurity: f64, levels: usize, rows: usize) -> f64 {
    const PRIOR_DF: f64 = 2.0;
    let within = (impurity - between).max(0.0) + PRIOR_DF * impurity / (rows - 1) as f64;
    let noise = within / ((rows - levels) as f64 + PRIOR_DF);
    (1.0 - (levels - 2) as f64 * noise / between).max(1.0 / (levels - 1) as f64)
}
