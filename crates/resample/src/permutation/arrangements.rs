//! Which units form the first group: at random, or every way in turn. An arrangement is a mask
//! with a bit for each unit.

use std::ops::Range;

use rand::Rng;
use stat_math::vectorised;

use crate::draws::{Generator, Uniform};

/// Where arrangements come from.
pub(super) enum Source<'a> {
    Drawn(&'a mut Generator),
    /// The number of the next one, from 0.
    Numbered(usize),
}

/// The ways to choose as many units from each stratum as the first group has there.
pub(super) struct Arrangements {
    strata: Vec<Stratum>,
    units: usize,
    /// Whether every stratum is a pair with one unit in each group.
    is_paired: bool,
}

struct Stratum {
    units: Range<usize>,
    /// The size of the smaller group, which is the one that is chosen.
    chosen: usize,
    chooses_second: bool,
    /// The chance with which each unit is taken at first is `chance` / 2^`digits`.
    chance: u64,
    digits: u32,
    position: Uniform,
}

impl Arrangements {
    /// The arrangements that `observed` is one of. The strata follow one another.
    pub fn new(strata: impl Iterator<Item = Range<usize>>, observed: &[u64]) -> Self {
        let stratum = |units: Range<usize>| {
            let first = units.clone().filter(|&unit| has(observed, unit)).count();
            Stratum::new(units, first)
        };
        let strata: Vec<Stratum> = strata.map(stratum).collect();
        let is_paired = strata.iter().all(|own| own.units.len() == 2 && own.chosen == 1);
        Self { units: strata.last().map_or(0, |last| last.units.end), strata, is_paired }
    }

    /// How many there are, unless that is more than `most`.
    pub fn count(&self, most: usize) -> Option<usize> {
        self.strata.iter().try_fold(1, |count, stratum| {
            Some(count * binomial(stratum.units.len(), stratum.chosen, most)?)
                .filter(|&count| count <= most)
        })
    }

    /// Sets `mask` to the next arrangement.
    pub fn next(&self, source: &mut Source, mask: &mut [u64], chosen: &mut Vec<u64>) {
        if let (true, Source::Drawn(generator)) = (self.is_paired, &mut *source) {
            const EVEN: u64 = u64::MAX / 3;
            for word in mask.iter_mut() {
                let firsts = generator.next_u64() & EVEN;
                *word = firsts | (firsts ^ EVEN) << 1;
            }
            return clear_from(mask, self.units);
        }
        mask.fill(0);
        let mut number = 0;
        if let Source::Numbered(next) = source {
            number = *next;
            *next += 1;
        }
        for stratum in &self.strata {
            chosen.clear();
            chosen.resize(stratum.units.len().div_ceil(64), 0);
            match source {
                Source::Drawn(generator) => stratum.draw(generator, chosen),
                Source::Numbered(_) => number = stratum.spell_out(number, chosen),
            }
            if stratum.chooses_second {
                chosen.iter_mut().for_each(|word| *word = !*word);
                clear_from(chosen, stratum.units.len());
            }
            let (first, shift) = (stratum.units.start / 64, stratum.units.start % 64);
            for (at, &word) in chosen.iter().enumerate() {
                mask[first + at] |= word << shift;
                if shift > 0 && word >> (64 - shift) != 0 {
                    mask[first + at + 1] |= word >> (64 - shift);
                }
            }
        }
    }
}

impl Stratum {
    fn new(units: Range<usize>, first: usize) -> Self {
        /// What setting one unit right costs, in random words.
        const SINGLE_COST: u64 = 4;
        let (size, chosen) = (units.len() as u64, first.min(units.len() - first));
        let chance = |digits: u32| ((chosen as u64) << digits) / size;
        let cost = |&digits: &u32| {
            let shortfall = chosen as u64 - ((chance(digits) * size) >> digits);
            u64::from(digits) * size.div_ceil(64) + SINGLE_COST * shortfall
        };
        let digits = (0..=10).min_by_key(cost).unwrap_or_default();
        let position = Uniform::new(units.len());
        let chooses_second = chosen < first;
        Self { units, chosen, chooses_second, chance: chance(digits), digits, position }
    }

    /// Takes each unit with about the right chance, 64 at a time, and then adds or drops random
    /// ones until the number is right. No step favours any unit, so all sets are equally likely.
    #[inline]
    fn draw(&self, stream: &mut Generator, chosen: &mut [u64]) {
        // A copy stays in registers.
        let mut generator = stream.clone();
        for digit in 0..self.digits {
            // From the last binary digit of the chance: a 1 makes p into (1 + p)/2, and a 0 into p/2.
            if self.chance >> digit & 1 == 1 {
                chosen.iter_mut().for_each(|word| *word |= generator.next_u64());
            } else {
                chosen.iter_mut().for_each(|word| *word &= generator.next_u64());
            }
        }
        clear_from(chosen, self.units.len());
        let taken = count_ones(chosen);
        let (mut wrong, to_drop) = (taken.abs_diff(self.chosen), taken > self.chosen);
        while wrong > 0 {
            let unit = self.position.one(&mut generator);
            let flips = has(chosen, unit) == to_drop;
            chosen[unit / 64] ^= u64::from(flips) << (unit % 64);
            wrong -= usize::from(flips);
        }
        *stream = generator;
    }

    /// Chooses the set that the last digit of `number` stands for, and returns its other digits.
    fn spell_out(&self, number: usize, chosen: &mut [u64]) -> usize {
        let size = self.units.len();
        let count = binomial(size, self.chosen, usize::MAX).unwrap_or(1);
        let (mut rank, mut sets, mut wanted) = (number % count, count, self.chosen);
        for unit in 0..size {
            let with_unit = sets * wanted / (size - unit);
            if rank < with_unit {
                chosen[unit / 64] |= 1 << (unit % 64);
                (sets, wanted) = (with_unit, wanted - 1);
            } else {
                (sets, rank) = (sets - with_unit, rank - with_unit);
            }
        }
        number / count
    }
}

/// n choose k, for k up to n/2, unless it is more than `most`.
fn binomial(n: usize, k: usize, most: usize) -> Option<usize> {
    (0..k).try_fold(1, |count, step| Some(count * (n - step) / (step + 1)).filter(|&c| c <= most))
}

#[inline]
pub(super) fn has(mask: &[u64], unit: usize) -> bool {
    mask[unit / 64] >> (unit % 64) & 1 == 1
}

/// Clears the bits of the last word that lie past so many units.
fn clear_from(mask: &mut [u64], units: usize) {
    if let Some(last) = mask.get_mut(units / 64) {
        *last &= (1 << (units % 64)) - 1;
    }
}

vectorised! {
    pub(super) fn count_ones(mask: &[u64]) -> usize {
        mask.iter().map(|word| word.count_ones() as usize).sum()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use stat_math::random::fast_stream;

    use super::*;

    #[test]
    fn numbers_give_each_arrangement_once_and_draws_give_them_equally_often() {
        // The second stratum straddles two words, and its first group is the larger.
        let observed = [0b1011 << 60, 0b011];
        let all = Arrangements::new([0..60, 60..67].into_iter(), &observed);
        assert_eq!((all.count(21), all.count(20)), (Some(21), None));
        let (mut mask, mut scratch, mut seen) = ([0; 2], vec![], HashMap::new());
        let mut numbered = Source::Numbered(0);
        for _ in 0..21 {
            all.next(&mut numbered, &mut mask, &mut scratch);
            assert_eq!((count_ones(&mask), mask[0] << 4), (5, 0));
            assert!(seen.insert(mask, 0.0_f64).is_none());
        }
        let mut generator = fast_stream(1.into(), 0);
        for _ in 0..42_000 {
            all.next(&mut Source::Drawn(&mut generator), &mut mask, &mut scratch);
            *seen.get_mut(&mask).unwrap() += 1.0;
        }
        // The 99.9% point of χ² on 20 degrees of freedom.
        assert!(seen.values().map(|count| (count - 2e3).powi(2) / 2e3).sum::<f64>() < 45.3);
    }
}
