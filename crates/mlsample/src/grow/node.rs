//! The rows in a node, their summary, and the gain from dividing them.

use std::borrow::Cow;

use crate::Step;

/// A row in a bag.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Draw {
    /// Its response, or the code of its class.
    pub y: f64,
    pub row: u32,
    /// How often it was drawn.
    pub count: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Impurity {
    /// The sum of squares. On the codes of two classes it is half of Gini's.
    Squares,
    /// Σ nₖ(1 − pₖ).
    Gini,
    /// −2 Σ nₖ ln pₖ.
    Deviance,
}

/// What every node of a tree obeys. Sizes count draws.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rules<'a> {
    pub impurity: Impurity,
    pub classes: usize,
    pub min_split: u32,
    pub min_leaf: u32,
    pub max_depth: usize,
    /// A weight for each row, beside its count.
    pub weights: Option<&'a [f64]>,
}

/// A tally of some of a node's draws is a slice: their count, their weight, and from `SUMS` on
/// either the weighted sum of their centred responses or the weight of each class in the node.
pub(crate) const COUNT: usize = 0;
pub(crate) const WEIGHT: usize = 1;
pub(crate) const SUMS: usize = 2;

/// The summary of a node. One value is refilled for node after node.
pub(crate) struct Node<'a> {
    pub rules: Rules<'a>,
    pub count: u32,
    pub weight: f64,
    /// Under [`Impurity::Squares`] only.
    pub mean: f64,
    pub impurity: f64,
    /// The code and share of each class that is present.
    pub shares: Vec<(u32, f64)>,
    /// Where the draws of each such class end. Draws are kept in order of class.
    pub class_ends: Vec<usize>,
    /// The position in `shares` of each class that is present.
    position: Vec<usize>,
}

impl<'a> Node<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        let (shares, class_ends, position) = (Vec::new(), Vec::new(), vec![0; rules.classes]);
        Self {
            rules,
            count: 0,
            weight: 0.0,
            mean: 0.0,
            impurity: 0.0,
            shares,
            class_ends,
            position,
        }
    }

    #[inline(always)]
    pub fn weight_of(&self, draw: &Draw) -> f64 {
        f64::from(draw.count) * self.rules.weights.map_or(1.0, |weights| weights[draw.row as usize])
    }

    #[inline]
    pub fn summarise(&mut self, draws: &[Draw]) {
        if self.rules.impurity == Impurity::Squares {
            self.summarise_numbers(draws);
        } else {
            self.summarise_classes(draws);
        }
    }

    #[inline]
    fn summarise_numbers(&mut self, draws: &[Draw]) {
        // Sums around one of the values keep their digits, and are exactly 0 in a pure node.
        let origin = draws[0].y;
        let (mut count, mut weight, mut sum, mut squares) = (0, 0.0, 0.0, 0.0);
        for draw in draws {
            let (own, deviation) = (self.weight_of(draw), draw.y - origin);
            count += draw.count;
            weight += own;
            sum += own * deviation;
            squares += own * deviation * deviation;
        }
        let shift = sum / weight;
        (self.count, self.weight, self.mean) = (count, weight, origin + shift);
        self.impurity = (squares - sum * shift).max(0.0);
    }

    fn summarise_classes(&mut self, draws: &[Draw]) {
        self.shares.clear();
        self.class_ends.clear();
        (self.count, self.weight) = (0, 0.0);
        let mut end = 0;
        for class in draws.chunk_by(|a, b| a.y == b.y) {
            let weight: f64 = class.iter().map(|draw| self.weight_of(draw)).sum();
            self.count += class.iter().map(|draw| draw.count).sum::<u32>();
            self.weight += weight;
            self.position[class[0].y as usize] = self.shares.len();
            self.shares.push((class[0].y as u32, weight));
            end += class.len();
            self.class_ends.push(end);
        }
        self.impurity = 0.0;
        for (_, share) in &mut self.shares {
            *share /= self.weight;
            self.impurity += self.weight
                * match self.rules.impurity {
                    Impurity::Deviance => -2.0 * x_ln_x(*share),
                    _ => *share * (1.0 - *share),
                };
        }
    }

    /// The sum of squares of the response, or of its classes' indicators.
    #[inline]
    pub fn squares(&self) -> f64 {
        match self.rules.impurity {
            Impurity::Deviance => {
                self.shares.iter().map(|(_, share)| self.weight * share * (1.0 - share)).sum()
            }
            _ => self.impurity,
        }
    }

    #[inline]
    pub fn can_split(&self, depth: usize) -> bool {
        let Rules { min_split, min_leaf, max_depth, .. } = self.rules;
        self.impurity > 0.0
            && self.count >= min_split
            && self.count / 2 >= min_leaf
            && depth < max_depth
    }

    #[inline]
    pub fn leaf(&self) -> Step<'_> {
        match self.rules.impurity {
            Impurity::Squares => Step::Value(self.mean),
            _ if self.rules.classes > 2 => Step::Shares(Cow::Borrowed(&self.shares)),
            _ => Step::Value(
                self.shares.iter().map(|&(class, share)| f64::from(class) * share).sum(),
            ),
        }
    }

    /// The length of a tally.
    #[inline]
    pub fn tally_len(&self) -> usize {
        SUMS + self.shares.len().max(1)
    }

    #[inline(always)]
    pub fn add(&self, tally: &mut [f64], draw: &Draw) {
        let weight = self.weight_of(draw);
        tally[COUNT] += f64::from(draw.count);
        tally[WEIGHT] += weight;
        if self.rules.impurity == Impurity::Squares {
            tally[SUMS] += weight * (draw.y - self.mean);
        } else {
            tally[SUMS + self.position[draw.y as u32 as usize]] += weight;
        }
    }

    /// Tallies those of the node's draws whose key is below `limit`, without a branch on the keys.
    /// Only forests need this, so rows have no weight but their count.
    pub fn tally_below(&self, draws: &[Draw], keys: &[u32], limit: u32, tally: &mut Vec<f64>) {
        debug_assert!(self.rules.weights.is_none());
        let counted = |(draw, &key): (&Draw, &u32)| draw.count * u32::from(key < limit);
        tally.clear();
        tally.resize(SUMS, 0.0);
        let (mut count, mut start) = (0, 0);
        if self.rules.impurity == Impurity::Squares {
            let mut sum = 0.0;
            for (draw, key) in draws.iter().zip(keys) {
                count += counted((draw, key));
                sum += f64::from(counted((draw, key))) * (draw.y - self.mean);
            }
            tally.push(sum);
        }
        for &end in &self.class_ends {
            let in_class: u32 = draws[start..end].iter().zip(&keys[start..end]).map(counted).sum();
            tally.push(in_class.into());
            count += in_class;
            start = end;
        }
        tally[..SUMS].fill(count.into());
    }

    /// How far a tally's sums lie from what its weight alone would give, squared.
    #[inline(always)]
    pub fn squared_excess(&self, tally: &[f64]) -> f64 {
        if self.rules.impurity == Impurity::Squares {
            return tally[SUMS] * tally[SUMS];
        }
        self.excesses(tally).map(|excess| excess * excess).sum()
    }

    /// The same, with each class's part over that class's share.
    #[inline]
    fn relative_excess(&self, tally: &[f64]) -> f64 {
        if self.rules.impurity == Impurity::Squares {
            return self.squared_excess(tally);
        }
        self.excesses(tally)
            .zip(&self.shares)
            .map(|(excess, (_, share))| excess * excess / share)
            .sum()
    }

    /// What a group adds to Pearson's X², or to the sum of squares between groups, if it has draws.
    pub fn pearson_term(&self, tally: &[f64]) -> Option<f64> {
        (tally[COUNT] > 0.0).then(|| self.relative_excess(tally) / tally[WEIGHT])
    }

    /// The weight of each class in a tally, less what the node's shares would give it.
    #[inline(always)]
    pub fn excesses(&self, tally: &[f64]) -> impl Iterator<Item = f64> {
        tally[SUMS..].iter().zip(&self.shares).map(|(sum, (_, share))| sum - tally[WEIGHT] * share)
    }

    /// The fall in impurity if the draws tallied in `left` leave the others, provided that it is
    /// above `floor` and both sides are large enough.
    #[inline(always)]
    pub fn gain_above(&self, left: &[f64], floor: f64) -> Option<f64> {
        let smaller = left[COUNT].min(f64::from(self.count) - left[COUNT]);
        let right_weight = self.weight - left[WEIGHT];
        // Below this share, the weight on the right is lost in rounding.
        if smaller < f64::from(self.rules.min_leaf) || right_weight <= 1e-12 * self.weight {
            return None;
        }
        let spread = self.weight / (left[WEIGHT] * right_weight);
        let gain = match self.rules.impurity {
            Impurity::Deviance => self.deviance_gain(left, spread, floor)?,
            _ => self.squared_excess(left) * spread,
        };
        (gain > floor).then_some(gain)
    }

    fn deviance_gain(&self, left: &[f64], spread: f64, floor: f64) -> Option<f64> {
        // The gain is at most twice Pearson's X², which spares most cuts their logarithms.
        if 2.0 * self.relative_excess(left) * spread <= floor {
            return None;
        }
        let both_sides = |part: f64, whole: f64| x_ln_x(part) + x_ln_x(whole - part);
        let classes = left[SUMS..].iter().zip(&self.shares);
        let within: f64 =
            classes.map(|(&sum, (_, share))| both_sides(sum, share * self.weight)).sum();
        Some(self.impurity - 2.0 * (both_sides(left[WEIGHT], self.weight) - within))
    }
}

#[inline]
fn x_ln_x(x: f64) -> f64 {
    if x >= f64::MIN_POSITIVE { x * stat_math::vector::ln(x) } else { 0.0 }
}
