//! Single classification and regression trees.

mod fitted;
mod prune;

pub use fitted::{Condition, Tree, TreeNode};
pub use prune::{Prune, Subtree};
use stat_types::{Progress, Seed};

use crate::error::check_share;
use crate::grow::{Draw, ExactSearch, Grower, Impurity, Layout, Ranks, Rules, size_limit};
use crate::validation::Forecaster;
use crate::{Dataset, Error, Fold, Folds, Predictions};

/// The settings of a tree, with the defaults of R's `tree`.
///
/// Each split is the one that most lowers the deviance: the sum of squares for numbers, and
/// −2 Σ nₖ ln pₖ for classes. Unlike in R, rows with missing predictors stay, and go to the side
/// that suits them best.
///
/// ```
/// use mlsample::{Dataset, DecisionTree, Predictors};
///
/// let x: Vec<f64> = (1..=20).map(f64::from).collect();
/// let y: Vec<f64> = x.iter().map(|&x| if x > 12.0 { 5.0 } else { 1.0 }).collect();
/// let tree = DecisionTree::new().fit(&Dataset::new(Predictors::new().numbers("x", &x), &y)?)?;
/// assert_eq!((tree.leaves(), tree.deviance()), (2, 0.0));
/// assert!(tree.to_string().contains("x > 12.5"));
/// # Ok::<(), mlsample::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct DecisionTree {
    min_split: Option<usize>,
    min_leaf: Option<usize>,
    min_gain: Option<f64>,
    max_depth: Option<usize>,
    prune: Option<Prune>,
    seed: Option<Seed>,
    progress: Progress,
}

/// What stops a tree's growth.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Limits {
    min_split: usize,
    min_leaf: usize,
    min_gain: f64,
}

/// The usual limits, and then ever looser ones.
const DEFAULT_LIMITS: [Limits; 5] = [
    Limits { min_split: 10, min_leaf: 5, min_gain: 1e-2 },
    Limits { min_split: 10, min_leaf: 5, min_gain: 1e-3 },
    Limits { min_split: 10, min_leaf: 5, min_gain: 1e-4 },
    Limits { min_split: 10, min_leaf: 5, min_gain: 0.0 },
    Limits { min_split: 2, min_leaf: 1, min_gain: 0.0 },
];

impl DecisionTree {
    /// The usual limits, and no pruning.
    pub fn new() -> Self {
        Self::default()
    }

    /// The fewest rows in a node that is split: 10 by default.
    pub fn min_split(self, min_split: usize) -> Self {
        Self { min_split: Some(min_split), ..self }
    }

    /// The fewest rows in a leaf: 5 by default.
    pub fn min_leaf(self, min_leaf: usize) -> Self {
        Self { min_leaf: Some(min_leaf), ..self }
    }

    /// The share of the root's deviance that a split must gain: 0.01 by default.
    pub fn min_gain(self, min_gain: f64) -> Self {
        Self { min_gain: Some(min_gain), ..self }
    }

    /// The most splits between the root and a leaf. There is no limit by default.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth: Some(max_depth), ..self }
    }

    /// Cuts the grown tree back. Where the usual limits leave too small a tree to choose from,
    /// those that were not set give way.
    pub fn prune(self, prune: Prune) -> Self {
        Self { prune: Some(prune), ..self }
    }

    /// Fixes the folds of pruning by cross-validation.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Reports each fold of pruning by cross-validation, and lets an observer cancel the growth.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Grows the tree, and prunes it if asked.
    ///
    /// # Errors
    /// If there are no predictors, a setting is out of range, or the folds cannot be made.
    pub fn fit(&self, data: &Dataset) -> Result<Tree, Error> {
        let ranks = Ranks::new(data.predictors(), Layout::Columns, &self.progress)?;
        let seed = self.seed.unwrap_or_else(Seed::random);
        let [mut limits, looser @ ..] = DEFAULT_LIMITS.map(|defaults| self.limits(defaults));
        let mut looser = looser.into_iter();
        loop {
            let grown = self.grow(data, &ranks, limits, 0..data.rows() as u32)?;
            let (pruned, is_cramped) = match &self.prune {
                None => return Ok(grown),
                Some(Prune::ToLeaves(leaves)) => {
                    (prune::to_leaves(&grown, *leaves)?, grown.leaves() < *leaves)
                }
                Some(Prune::ByValidation(scheme)) => {
                    let folds = Folds::new(scheme, &data.sampling, seed, &self.progress)?;
                    let grow = |rows: &[u32]| self.grow(data, &ranks, limits, rows.iter().copied());
                    let pruned = prune::by_validation(&grown, data, &folds, grow, &self.progress)?;
                    // A choice among the largest subtrees says that a larger one may be better.
                    let is_cramped = pruned.leaves() > 1 && 2 * pruned.leaves() > grown.leaves();
                    (pruned, is_cramped)
                }
            };
            match looser.find(|next| *next != limits) {
                Some(next) if is_cramped => limits = next,
                _ => return Ok(pruned),
            }
        }
    }

    /// The limits that were set, and `defaults` for the others.
    fn limits(&self, defaults: Limits) -> Limits {
        Limits {
            min_split: self.min_split.unwrap_or(defaults.min_split),
            min_leaf: self.min_leaf.unwrap_or(defaults.min_leaf),
            min_gain: self.min_gain.unwrap_or(defaults.min_gain),
        }
    }

    fn grow(
        &self,
        data: &Dataset,
        ranks: &Ranks,
        limits: Limits,
        rows: impl Iterator<Item = u32>,
    ) -> Result<Tree, Error> {
        check_share("min_gain", limits.min_gain)?;
        let weighty = rows.filter(|&row| data.sampling.weight(row as usize) > 0.0);
        let mut draws: Vec<Draw> =
            weighty.map(|row| Draw { y: data.response()[row as usize], row, count: 1 }).collect();
        if draws.is_empty() {
            return Err(Error::ZeroWeights);
        }
        // With a mean weight of 1, deviances are on the scale of unweighted ones.
        let weights: Option<Vec<f64>> = data.fit_weights().map(|weights| {
            let mean = draws.iter().map(|draw| weights[draw.row as usize]).sum::<f64>()
                / draws.len() as f64;
            weights.iter().map(|weight| weight / mean).collect()
        });
        let classes = data.classes().map_or(0, <[_]>::len);
        let rules = Rules {
            impurity: if classes > 0 { Impurity::Deviance } else { Impurity::Squares },
            classes,
            min_split: size_limit("min_split", limits.min_split)?,
            min_leaf: size_limit("min_leaf", limits.min_leaf)?,
            max_depth: size_limit("max_depth", self.max_depth.unwrap_or(usize::MAX))? as usize,
            weights: weights.as_deref(),
        };
        let mut grower = Grower::new(ranks, rules, &self.progress);
        let min_gain = limits.min_gain * grower.root(&mut draws).impurity;
        let mut search = ExactSearch { ranks, min_gain, progress: &self.progress };
        let mut summaries = Vec::new();
        let routes = grower.grow(&mut draws, &mut search, |index, node| {
            summaries.push((index, fitted::Summary::of(node)))
        })?;
        summaries.sort_unstable_by_key(|&(index, _)| index);
        Ok(Tree::new(data, routes, summaries.into_iter().map(|(_, summary)| summary).collect()))
    }
}

impl Forecaster for DecisionTree {
    fn forecast(&self, data: &Dataset, fold: &Fold) -> Result<Predictions, Error> {
        let settings =
            Self { seed: Some(fold.seed), progress: fold.progress.clone(), ..self.clone() };
        let tree = settings.fit(&data.select(fold.train))?;
        tree.model().predict(&data.predictors().select(fold.test))
    }
}
