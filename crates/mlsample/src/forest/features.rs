//! Which predictors each split may choose from.

use rand::RngExt;
use stat_math::random::FastStream;

use crate::grow::{Cut, Draw, Node, QuickSearch, Ranks, Search};

/// How the candidates of a split are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Features {
    /// A simple random sample of the predictors.
    #[default]
    Simple,
    /// From strong and weak predictors in proportion to their numbers, and at least one of each
    /// (Ye, Wu, Huang, Ng and Li, 2013). Each tree scores the predictors on its own bag.
    Stratified {
        /// What makes a predictor strong.
        score: Score,
        /// The share of the total score that a strong predictor exceeds; `None` for 1/p.
        threshold: Option<f64>,
    },
}

/// How much a predictor says about the response on its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Score {
    /// The fall in impurity from its best single split.
    #[default]
    Gain,
    /// Pearson's χ² of the classes against its quartiles or levels, per degree of freedom. For a
    /// numeric response, the mean square between those groups.
    ChiSquared,
}

/// How [`Features::Stratified`] judged a predictor, over all the trees.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Strength {
    /// Its mean share of the total score.
    pub score: f64,
    /// The share of the trees in which it was strong.
    pub strong: f64,
}

/// Searches a fresh random subset of the predictors in each node.
pub(super) struct Subspace<'a> {
    pub rng: FastStream,
    search: QuickSearch<'a>,
    ranks: &'a Ranks<'a>,
    mtry: usize,
    /// The predictors that vary. Constant ones would only use up candidates.
    varying: Vec<u32>,
    /// The same, the `strong` ones first.
    pool: Vec<u32>,
    strong: usize,
    candidates: Vec<u32>,
}

impl<'a> Subspace<'a> {
    pub fn new(ranks: &'a Ranks<'a>, mtry: usize, rng: FastStream) -> Self {
        let varying: Vec<u32> = (0..)
            .zip(&ranks.columns)
            .filter(|(_, column)| !column.constant)
            .map(|(index, _)| index)
            .collect();
        let (search, mtry) = (QuickSearch::new(ranks), mtry.min(varying.len()));
        Self {
            rng,
            search,
            ranks,
            mtry,
            varying,
            pool: Vec::new(),
            strong: 0,
            candidates: Vec::new(),
        }
    }

    /// Gets ready for a tree whose root is `node`, and says how it scored the predictors, if it did.
    pub fn begin(&mut self, features: Features, node: &Node, draws: &[Draw]) -> Vec<Strength> {
        self.pool.clone_from(&self.varying);
        self.strong = 0;
        let Features::Stratified { score, threshold } = features else { return Vec::new() };
        if !node.can_split(0) {
            return Vec::new();
        }
        let mut scores = vec![0.0; self.ranks.columns.len()];
        match score {
            Score::Gain => self.search.gains(node, draws, &self.varying, &mut scores),
            Score::ChiSquared => {
                let mut tallies = Vec::new();
                for &column in &self.varying {
                    scores[column as usize] =
                        chi_squared(self.ranks, column, node, draws, &mut tallies);
                }
            }
        }
        let total: f64 = scores.iter().sum();
        let least = threshold.unwrap_or(1.0 / self.varying.len() as f64) * total;
        for position in 0..self.pool.len() {
            if scores[self.pool[position] as usize] > least {
                self.pool.swap(self.strong, position);
                self.strong += 1;
            }
        }
        let strength = |&score: &f64| Strength {
            score: if total > 0.0 { score / total } else { 0.0 },
            strong: f64::from(score > least),
        };
        scores.iter().map(strength).collect()
    }
}

impl Search for Subspace<'_> {
    #[inline]
    fn best(&mut self, node: &Node, draws: &[Draw]) -> Option<Cut> {
        let (strong, weak) = self.pool.split_at_mut(self.strong);
        let (from_strong, from_weak) = allocate(self.mtry, strong.len(), weak.len());
        self.candidates.clear();
        for (group, count) in [(strong, from_strong), (weak, from_weak)] {
            for position in 0..count {
                group.swap(
                    position,
                    self.rng.random_range(position as u32..group.len() as u32) as usize,
                );
            }
            self.candidates.extend_from_slice(&group[..count]);
        }
        self.search.best(node, draws, &self.candidates)
    }
}

/// How many of `mtry` candidates come from the strong predictors and how many from the weak.
#[inline]
fn allocate(mtry: usize, strong: usize, weak: usize) -> (usize, usize) {
    if strong == 0 || weak == 0 {
        return (mtry.min(strong), mtry.min(weak));
    }
    let (mtry, all) = (mtry.max(2), strong + weak);
    let from_strong = ((mtry * strong + all / 2) / all).clamp(1, mtry - 1);
    (from_strong, mtry - from_strong)
}

fn chi_squared(
    ranks: &Ranks,
    column: u32,
    node: &Node,
    draws: &[Draw],
    tallies: &mut Vec<f64>,
) -> f64 {
    let column = &ranks.columns[column as usize];
    let groups =
        u64::from(if column.categorical { column.distinct } else { column.distinct.min(4) });
    let (len, step) = (node.tally_len(), (groups << 32) / u64::from(column.distinct));
    tallies.clear();
    tallies.resize((groups as usize + 1) * len, 0.0);
    for draw in draws {
        let group = (u64::from(ranks.rank(column, draw.row)) * step).div_ceil(1 << 32);
        node.add(&mut tallies[group as usize * len..][..len], draw);
    }
    let terms = tallies.chunks_exact(len).filter_map(|tally| node.pearson_term(tally));
    let (filled, sum) = terms.fold((0.0, 0.0), |(filled, sum), term| (filled + 1.0, sum + term));
    sum / f64::max(filled - 1.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::allocate;

    #[test]
    fn candidates_are_proportional_with_one_from_each_group() {
        assert_eq!(allocate(10, 30, 70), (3, 7));
        assert_eq!(allocate(10, 1, 999), (1, 9));
        assert_eq!(allocate(10, 999, 1), (9, 1));
        assert_eq!(allocate(1, 2, 2), (1, 1));
        assert_eq!(allocate(5, 0, 9), (0, 5));
        assert_eq!(allocate(9, 4, 5), (4, 5));
    }
}
