//! The probabilities and the selection of units within one stratum.

use rand::seq::index;
use rand::{Rng, RngExt};

use super::frame::Units;
use super::{Selection, pareto};

/// A probability this close to 1 is 1, less rounding.
const CERTAIN: f64 = 1.0 - 1e-12;

#[derive(Debug, Clone)]
pub(super) struct Stratum {
    selection: Selection,
    n: usize,
    /// The probability per unit of size.
    rate: f64,
    /// How many of the `n` are left to chance, and among how many units.
    draws: usize,
    candidates: usize,
    /// The odds of each candidate in Pareto sampling, where they have been made exact.
    odds: Option<Vec<f64>>,
}

impl Stratum {
    pub fn new(units: &Units<'_>, n: usize, selection: Selection) -> Self {
        let candidates = units.len();
        let rate = n as f64 / candidates as f64;
        let equal = Self { selection, n, rate, draws: n, candidates, odds: None };
        if selection.uses_sizes() { equal.by_size(units) } else { equal }
    }

    /// Takes for certain the units whose probability would reach 1, and spreads the rest again.
    fn by_size(mut self, units: &Units<'_>) -> Self {
        self.rate = 0.0;
        let mut known_certain = None;
        loop {
            let mut certain = 0;
            let mut candidates = 0;
            let mut total = 0.0;
            let mut least = f64::INFINITY;
            for size in units.sizes().filter(|&size| size > 0.0) {
                if size * self.rate >= CERTAIN {
                    certain += 1;
                } else {
                    candidates += 1;
                    total += size;
                    least = least.min(size);
                }
            }
            self.draws = self.n.saturating_sub(certain);
            self.candidates = candidates;
            if known_certain == Some(certain) || self.draws == 0 {
                break;
            }
            known_certain = Some(certain);
            self.rate = self.draws as f64 / total;
            if self.draws == candidates {
                // A census, whatever the rounding.
                self.rate = 2.0 / least;
            }
        }
        if self.selection == Selection::Pareto && pareto::is_small(self.candidates, self.draws) {
            let targets: Vec<f64> = self.uncertain(units).map(|(_, chance)| chance).collect();
            self.odds = Some(pareto::exact_odds(&targets, self.draws));
        }
        self
    }

    pub fn n(&self) -> usize {
        self.n
    }

    /// The number of units, if they have equal probabilities.
    pub fn population(&self) -> Option<usize> {
        (!self.selection.uses_sizes()).then_some(self.candidates)
    }

    pub fn replaces(&self) -> bool {
        self.selection == Selection::WithReplacement
    }

    /// The probability of a unit of this size; with replacement, its expected number of draws.
    pub fn probability(&self, size: f64) -> f64 {
        let chance = size * self.rate;
        if chance >= CERTAIN && !self.replaces() { 1.0 } else { chance }
    }

    /// The positions of the units drawn, in ascending order.
    pub fn select(&self, units: &Units<'_>, rng: &mut impl Rng) -> Vec<usize> {
        let (len, n) = (units.len(), self.n);
        let mut positions = match self.selection {
            _ if n == 0 => Vec::new(),
            Selection::Simple => index::sample(rng, len, n).into_vec(),
            Selection::WithReplacement => (0..n).map(|_| rng.random_range(0..len)).collect(),
            Selection::Systematic => {
                let (start, len, n) = (rng.random_range(0..len as u64), len as u64, n as u64);
                (0..n).map(|step| ((start + step * len) / n) as usize).collect()
            }
            Selection::Pps => self.along_the_sizes(units, rng.random()),
            Selection::Pareto => self.lowest_ranks(units, rng),
        };
        if positions.len() < n {
            positions.extend((0..len).filter(|&at| self.probability(units.size(at)) == 1.0));
        }
        positions.sort_unstable();
        positions
    }

    /// The position and probability of each unit that may or may not be drawn.
    fn uncertain(&self, units: &Units<'_>) -> impl Iterator<Item = (usize, f64)> {
        let positive = units.sizes().enumerate().filter(|&(_, size)| size > 0.0);
        positive.map(|(at, size)| (at, self.probability(size))).filter(|&(_, chance)| chance < 1.0)
    }

    /// Lays the probabilities end to end, and takes the units under `start`, `start` + 1, ….
    fn along_the_sizes(&self, units: &Units<'_>, start: f64) -> Vec<usize> {
        let (mut positions, mut to_next) = (Vec::with_capacity(self.n), start);
        for (seen, (position, chance)) in self.uncertain(units).enumerate() {
            let wanted = self.draws - positions.len();
            if wanted == 0 {
                break;
            }
            to_next -= chance;
            // Rounding may leave the last point just past the end.
            if to_next < 0.0 || wanted == self.candidates - seen {
                positions.push(position);
                to_next += 1.0;
            }
        }
        positions
    }

    /// The units with the lowest ratio of their random number's odds to their own.
    fn lowest_ranks(&self, units: &Units<'_>, rng: &mut impl Rng) -> Vec<usize> {
        let rank = |(index, (position, chance)): (usize, (usize, f64))| {
            let odds = self.odds.as_ref().map_or(chance / (1.0 - chance), |odds| odds[index]);
            let number = units.permanent_number(position).unwrap_or_else(|| rng.random());
            (number / ((1.0 - number) * odds), position)
        };
        let mut ranks: Vec<(f64, usize)> = self.uncertain(units).enumerate().map(rank).collect();
        if self.draws < ranks.len() {
            ranks
                .select_nth_unstable_by(self.draws, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        }
        ranks.iter().take(self.draws).map(|&(_, position)| position).collect()
    }
}
