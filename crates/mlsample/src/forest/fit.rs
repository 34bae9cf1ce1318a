use std::fmt;

use stat_types::{Seed, Significant, write_table};

use super::{OutOfBag, Strength};

/// What growing a forest showed: its out-of-bag error and the importance of its predictors.
#[derive(Debug, Clone)]
pub struct ForestFit {
    pub(super) names: Vec<String>,
    pub(super) importance: Vec<f64>,
    pub(super) impurity: Vec<f64>,
    pub(super) strengths: Vec<Strength>,
    pub(super) out_of_bag: OutOfBag,
    pub(super) trees: usize,
    pub(super) mtry: usize,
    pub(super) seed: Seed,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    ForestFit {
        names: Vec<String>,
        importance: Vec<f64>,
        impurity: Vec<f64>,
        strengths: Vec<Strength>,
        out_of_bag: OutOfBag,
        trees: usize,
        mtry: usize,
        seed: Seed,
    },
    |fit| fit.names.len() == fit.importance.len()
        && fit.names.len() == fit.impurity.len()
        && [0, fit.names.len()].contains(&fit.strengths.len())
        && (1..=fit.names.len()).contains(&fit.mtry)
        && fit.trees > 0
);

impl ForestFit {
    /// The error, predictions and confusion matrix out of bag.
    pub fn out_of_bag(&self) -> &OutOfBag {
        &self.out_of_bag
    }

    /// The importance of each predictor, in their order.
    pub fn importance(&self) -> &[f64] {
        &self.importance
    }

    /// The names of the predictors, in their order.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The importance of each by impurity, which is known whichever measure was asked for.
    pub fn impurity_importance(&self) -> &[f64] {
        &self.impurity
    }

    /// How each was scored; empty unless the features were stratified.
    pub fn strengths(&self) -> &[Strength] {
        &self.strengths
    }

    /// The predictors' names and importance, the most important first.
    pub fn ranking(&self) -> Vec<(&str, f64)> {
        let mut ranking: Vec<_> =
            self.names.iter().map(String::as_str).zip(self.importance.iter().copied()).collect();
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking
    }

    /// The number of trees.
    pub fn trees(&self) -> usize {
        self.trees
    }

    /// The number of candidates for each split.
    pub fn mtry(&self) -> usize {
        self.mtry
    }

    /// The seed that grows this forest again.
    pub fn seed(&self) -> Seed {
        self.seed
    }
}

impl fmt::Display for ForestFit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self
            .ranking()
            .into_iter()
            .map(|(name, value)| vec![name.into(), Significant(value, 4).to_string()]);
        write_table(f, &["term", "importance"], rows)?;
        write!(f, "{} trees, mtry {}, seed {}", self.trees, self.mtry, self.seed)?;
        self.out_of_bag.error().map_or(Ok(()), |error| write!(f, "\nout-of-bag error {error}"))
    }
}
