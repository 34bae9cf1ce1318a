use std::fmt;

use stat_types::{Seed, Significant, write_table};

use crate::grow::Node;
use crate::routes::{Routes, first_largest};
use crate::{Dataset, Side, Step, Subtree, TreeModel, Variable};

/// Deeper nodes are printed at this indent, so that lines do not grow without end.
const MAX_INDENT: usize = 30;
/// A printed condition counts any further levels.
const MAX_LEVELS: usize = 6;

/// A fitted tree. It prints as an indented outline.
#[derive(Debug, Clone)]
pub struct Tree {
    model: TreeModel,
    pub(super) summaries: Vec<Summary>,
    /// Whether each predictor had missing values, which conditions then mention.
    has_missing: Vec<bool>,
    pub(super) subtrees: Vec<Subtree>,
    pub(super) seed: Option<Seed>,
}

#[cfg(feature = "serde")]
stat_types::checked_serde!(
    Tree {
        model: TreeModel,
        summaries: Vec<Summary>,
        has_missing: Vec<bool>,
        subtrees: Vec<Subtree>,
        seed: Option<Seed>,
    },
    Tree::is_consistent
);

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Summary {
    rows: usize,
    weight: f64,
    pub deviance: f64,
    /// The mean, or the code of the commonest class.
    pub prediction: f64,
    shares: Vec<(u32, f64)>,
    leaf: Step<'static>,
}

/// One node of a [`Tree`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct TreeNode<'a> {
    /// The position of its parent in [`Tree::nodes`].
    pub parent: Option<usize>,
    /// The number of splits above it.
    pub depth: usize,
    /// What leads a row here from its parent.
    pub condition: Option<Condition<'a>>,
    /// The number of rows in it.
    pub rows: usize,
    /// Their deviance.
    pub deviance: f64,
    /// Their mean, or the code of their commonest class.
    pub prediction: f64,
    /// The share of each class; empty for numbers.
    pub shares: Vec<f64>,
    /// Whether it has no children.
    pub is_leaf: bool,
}

/// One branch of a split. It prints as `age <= 30.5` or `job in {fixed, part-time}`.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition<'a> {
    variable: &'a Variable,
    split: Step<'a>,
    side: Side,
    has_missing: bool,
}

impl Summary {
    pub fn of(node: &Node) -> Self {
        let commonest = node.shares.get(first_largest(node.shares.iter().map(|&(_, share)| share)));
        Self {
            rows: node.count as usize,
            weight: node.weight,
            deviance: node.impurity,
            prediction: commonest.map_or(node.mean, |&(class, _)| class.into()),
            shares: node.shares.clone(),
            leaf: match node.leaf() {
                Step::Value(value) => Step::Value(value),
                _ => Step::Shares(node.shares.clone().into()),
            },
        }
    }
}

impl Tree {
    pub(super) fn new(data: &Dataset, routes: Routes, summaries: Vec<Summary>) -> Self {
        let columns = data.predictors().columns();
        let has_missing =
            columns.iter().map(|column| column.iter().any(|value| value.is_nan())).collect();
        Self {
            model: TreeModel::fitted(data, vec![routes]),
            summaries,
            has_missing,
            subtrees: Vec::new(),
            seed: None,
        }
    }

    /// Whether the model is one tree, which the summaries describe node for node.
    #[cfg(feature = "serde")]
    fn is_consistent(&self) -> bool {
        let ([routes], variables) = (&self.model.trees[..], self.model.variables()) else {
            return false;
        };
        let classes = self.model.classes().map(<[_]>::len);
        let is_class = |code: f64| classes.is_some_and(|count| (0.0..count as f64).contains(&code));
        let suits_response = |summary: &Summary| {
            (classes.is_none() || is_class(summary.prediction))
                && summary.shares.iter().all(|&(class, _)| is_class(class.into()))
        };
        let names_known_levels = |step: Step| match step {
            Step::Levels { predictor, levels, .. } => {
                let known = variables[predictor as usize].levels.as_ref().map_or(0, Vec::len);
                levels.iter().all(|&code| (code as usize) < known)
            }
            _ => true,
        };
        let splits = (0..routes.len()).filter_map(|node| routes.split(node));
        let mut children: Vec<usize> = splits.map(|(_, left)| left).collect();
        children.sort_unstable();
        children.into_iter().eq((1..routes.len()).step_by(2))
            && self.summaries.len() == routes.len()
            && self.has_missing.len() == variables.len()
            && self.summaries.iter().all(suits_response)
            && routes.steps().all(names_known_levels)
    }

    pub(super) fn routes(&self) -> &Routes {
        &self.model.trees[0]
    }

    /// The tree with only the splits that `keeps` accepts, given their index.
    pub(super) fn cut_back(&self, keeps: impl Fn(usize) -> bool) -> Self {
        let (mut routes, mut kept) = (Routes::default(), vec![0]);
        routes.add_nodes(1);
        let mut index = 0;
        while let Some(&old) = kept.get(index) {
            let mut step = self.routes().step(old);
            match &mut step {
                Step::Threshold { left, .. } | Step::Levels { left, .. } if keeps(old) => {
                    kept.extend([*left as usize, *left as usize + 1]);
                    *left = routes.add_nodes(2);
                }
                _ => step = self.summaries[old].leaf.clone(),
            }
            routes.set(index, &step);
            index += 1;
        }
        let mut tree = Self {
            summaries: kept.iter().map(|&old| self.summaries[old].clone()).collect(),
            ..self.clone()
        };
        tree.model.trees = vec![routes];
        tree
    }

    /// The tree as a model, to predict with or to save.
    pub fn model(&self) -> &TreeModel {
        &self.model
    }

    /// The nodes in reading order: each one, then all below its left branch, then its right.
    pub fn nodes(&self) -> Vec<TreeNode<'_>> {
        let mut nodes = Vec::with_capacity(self.summaries.len());
        let mut pending = vec![(0, None, 0, None)];
        while let Some((index, parent, depth, condition)) = pending.pop() {
            let split = self.routes().split(index);
            if let Some((predictor, left)) = split {
                for (child, side) in [(left + 1, Side::Right), (left, Side::Left)] {
                    let (variable, has_missing) =
                        (&self.model.variables()[predictor], self.has_missing[predictor]);
                    let condition =
                        Condition { variable, split: self.routes().step(index), side, has_missing };
                    pending.push((child, Some(nodes.len()), depth + 1, Some(condition)));
                }
            }
            let Summary { rows, deviance, prediction, .. } = self.summaries[index];
            let mut shares = vec![0.0; self.model.classes().map_or(0, <[_]>::len)];
            self.summaries[index]
                .shares
                .iter()
                .for_each(|&(class, share)| shares[class as usize] = share);
            nodes.push(TreeNode {
                parent,
                depth,
                condition,
                rows,
                deviance,
                prediction,
                shares,
                is_leaf: split.is_none(),
            });
        }
        nodes
    }

    fn leaf_summaries(&self) -> impl Iterator<Item = &Summary> {
        (0..self.summaries.len())
            .filter(|&index| self.routes().split(index).is_none())
            .map(|index| &self.summaries[index])
    }

    /// The number of leaves.
    pub fn leaves(&self) -> usize {
        self.summaries.len().div_ceil(2)
    }

    /// The sum of the leaves' deviances.
    pub fn deviance(&self) -> f64 {
        self.leaf_summaries().map(|leaf| leaf.deviance).sum()
    }

    /// How many training rows are put in a wrong class, each counted as its weight over the mean.
    /// `None` for numbers.
    pub fn errors(&self) -> Option<f64> {
        let wrong = |leaf: &Summary| {
            let others =
                leaf.shares.iter().filter(|&&(class, _)| f64::from(class) != leaf.prediction);
            leaf.weight * others.fold(0.0, |sum, (_, share)| sum + share)
        };
        let total: f64 = self.leaf_summaries().map(wrong).sum();
        // A count that went through shares comes back a rounding error short of whole.
        self.model.classes().map(|_| {
            if (total - total.round()).abs() < 1e-12 * total { total.round() } else { total }
        })
    }

    /// The subtrees that cross-validation chose from, the largest first; otherwise empty.
    pub fn subtrees(&self) -> &[Subtree] {
        &self.subtrees
    }

    /// The seed of the folds, if cross-validation pruned the tree.
    pub fn seed(&self) -> Option<Seed> {
        self.seed
    }
}

impl TreeNode<'_> {
    /// Its condition as a line of an outline: indented by depth, and starred if it is a leaf.
    pub fn outline(&self) -> String {
        let condition = self.condition.as_ref().map_or("root".into(), ToString::to_string);
        format!(
            "{}{condition}{}",
            "  ".repeat(self.depth.min(MAX_INDENT)),
            if self.is_leaf { " *" } else { "" }
        )
    }
}

impl Condition<'_> {
    /// The name of the predictor.
    pub fn predictor(&self) -> &str {
        &self.variable.name
    }

    /// The threshold, if the predictor is numbers.
    pub fn threshold(&self) -> Option<f64> {
        if let Step::Threshold { at, .. } = self.split { Some(at) } else { None }
    }

    /// The condition in words, with at most so many of its levels spelt out.
    pub fn describe(&self, most_levels: usize) -> String {
        let (name, left) = (self.predictor(), self.side == Side::Left);
        match &self.split {
            Step::Threshold { at: f64::INFINITY, .. } => {
                format!("{name} is {}missing", if left { "not " } else { "" })
            }
            Step::Threshold { at, missing, .. } => {
                let or_missing =
                    if self.has_missing && *missing == self.side { " or missing" } else { "" };
                format!(
                    "{name} {} {}{or_missing}",
                    if left { "<=" } else { ">" },
                    Significant(*at, 9)
                )
            }
            Step::Levels { levels, .. } => {
                let names = self.variable.levels.as_deref().unwrap_or_default();
                let mut listed: Vec<String> = levels
                    .iter()
                    .take(most_levels)
                    .map(|&code| names[code as usize].clone())
                    .collect();
                if levels.len() > most_levels {
                    listed.push(format!("{} more", levels.len() - most_levels));
                }
                let or_missing = if self.has_missing && !left { " or missing" } else { "" };
                match &listed[..] {
                    [only] if most_levels > 0 => {
                        format!("{name} {} {only}{or_missing}", if left { "=" } else { "!=" })
                    }
                    _ => format!(
                        "{name} {}in {{{}}}{or_missing}",
                        if left { "" } else { "not " },
                        listed.join(", ")
                    ),
                }
            }
            Step::Value(_) | Step::Shares(_) => name.into(),
        }
    }
}

impl fmt::Display for Condition<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.describe(MAX_LEVELS))
    }
}

impl fmt::Display for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.nodes().into_iter().map(|node| {
            let prediction = match self.model.classes() {
                Some(classes) => classes[node.prediction as usize].clone(),
                None => Significant(node.prediction, 6).to_string(),
            };
            vec![
                node.outline(),
                node.rows.to_string(),
                Significant(node.deviance, 6).to_string(),
                prediction,
            ]
        });
        write_table(f, &["node", "n", "deviance", "prediction"], rows)
    }
}
