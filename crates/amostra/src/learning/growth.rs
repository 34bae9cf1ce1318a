//! How trees and forests are grown, in `tree`, `forest` and `cv` alike.

use mlsample::{DecisionTree, Features, Mtry, Prune, RandomForest, Scheme, Score};
use serde_json::json;

use crate::message::{set_to, setting};
use crate::settings::{Given, Kind, Settings, Value, choices};
use crate::{Data, Error, Result};

/// Limits on the size of any tree.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Sizes {
    /// Fewest rows in a node that is split; by default 10 in a tree, and in a forest 2 for classes
    /// and 6 for numbers.
    #[setting(section = "Trees")]
    pub min_split: Option<usize>,
    /// Fewest rows in a leaf; by default 5 in a tree and 1 in a forest.
    pub min_leaf: Option<usize>,
    /// Most splits from the root to a leaf; by default there is no limit.
    pub max_depth: Option<usize>,
}

/// What only a single tree has.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct TreeGrowth {
    /// Share of the root's deviance that a single tree's split must gain; by default 0.01, or
    /// less where pruning or tuning needs a larger tree.
    #[setting(section = "Trees", value = "SHARE")]
    pub min_gain: Option<f64>,
    /// Cut a single tree back: by ten-fold cross-validation, or to so many leaves.
    #[setting(value = "cv|LEAVES")]
    pub prune: Option<Pruning>,
}

/// What only a forest has.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct ForestGrowth {
    /// Number of trees.
    #[setting(section = "Forests", default = 500)]
    pub trees: usize,
    /// Predictors that each split chooses from; `all` is bagging. By default √p for classes, and
    /// p/3 for numbers.
    #[setting(value = "M|all")]
    pub mtry: Option<Mtry>,
    /// How they are drawn: at random, or from strong and weak predictors.
    pub features: FeatureDraw,
    /// With stratified features, what makes a predictor strong.
    #[setting(default = Score::Gain)]
    pub score: Score,
    /// With stratified features, the share of the total score that a strong one exceeds; by default
    /// 1/p.
    #[setting(value = "SHARE")]
    pub threshold: Option<f64>,
}

/// How far a tree is cut back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pruning {
    /// To the size that ten-fold cross-validation finds best.
    ByValidation,
    /// To so many leaves.
    ToLeaves(usize),
}

/// How a forest draws the candidates for a split.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FeatureDraw {
    /// At random.
    #[default]
    Simple,
    /// From strong and weak predictors, in proportion.
    Stratified,
}

choices!(FeatureDraw { "simple" => Simple, "stratified" => Stratified });
choices!(Score { "gain" => Gain, "chi-squared" => ChiSquared });

/// A count, or `None` for the one `word` that may stand in its place.
pub(super) fn count_or(word: &str, given: &Given) -> Result<Option<usize>, String> {
    match given.text()? {
        text if text.eq_ignore_ascii_case(word) => Ok(None),
        text => text.parse().map(Some).map_err(|_| format!("give a whole number, or `{word}`")),
    }
}

impl Value for Pruning {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        Ok(count_or("cv", given)?.map_or(Self::ByValidation, Self::ToLeaves))
    }

    fn show(&self) -> serde_json::Value {
        if let Self::ToLeaves(leaves) = self { json!(leaves) } else { json!("cv") }
    }
}

impl Value for Mtry {
    const KIND: Kind = Kind::Text;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        Ok(count_or("all", given)?.map_or(Self::All, Self::Count))
    }

    fn show(&self) -> serde_json::Value {
        match self {
            Self::Count(count) => json!(count),
            Self::All => json!("all"),
            _ => serde_json::Value::Null,
        }
    }
}

/// Applies a setter if its setting has a value.
fn set<B, T>(builder: B, value: Option<T>, setter: fn(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

impl TreeGrowth {
    pub(super) fn tree(&self, sizes: &Sizes) -> DecisionTree {
        let prune = self.prune.map(|pruning| match pruning {
            Pruning::ByValidation => Prune::ByValidation(Scheme::k_fold(10)),
            Pruning::ToLeaves(leaves) => Prune::ToLeaves(leaves),
        });
        let tree = set(DecisionTree::new(), self.min_gain, DecisionTree::min_gain);
        let tree = set(tree, prune, DecisionTree::prune);
        let tree = set(tree, sizes.min_split, DecisionTree::min_split);
        let tree = set(tree, sizes.min_leaf, DecisionTree::min_leaf);
        set(tree, sizes.max_depth, DecisionTree::max_depth)
    }
}

impl ForestGrowth {
    pub(super) fn forest(&self, sizes: &Sizes) -> Result<RandomForest> {
        let Self { trees, mtry, features, score, threshold } = *self;
        let mut forest = RandomForest::new().trees(trees);
        if features == FeatureDraw::Stratified {
            forest = forest.features(Features::Stratified { score, threshold });
        } else if score != Score::Gain || threshold.is_some() {
            let [score, threshold] = ["score", "threshold"].map(setting);
            let stratified = set_to("features", "stratified");
            return Err(Error::usage(format!("{score} and {threshold} need {stratified}")));
        }
        let forest = set(forest, mtry, RandomForest::mtry);
        let forest = set(forest, sizes.min_split, RandomForest::min_split);
        let forest = set(forest, sizes.min_leaf, RandomForest::min_leaf);
        Ok(set(forest, sizes.max_depth, RandomForest::max_depth))
    }
}
