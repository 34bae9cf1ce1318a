//! Bagging and random forests.

mod bag;
mod features;
mod fit;
mod importance;
mod out_of_bag;
mod residuals;

use std::ops::Range;

use bag::{Bag, Bagger};
use features::Subspace;
pub use features::{Features, Score, Strength};
pub use fit::ForestFit;
pub use importance::Importance;
use out_of_bag::Votes;
pub use out_of_bag::{Confusion, OutOfBag};
pub use residuals::Residuals;
use stat_math::parallel::{self, Job};
use stat_math::random::{FastStream, fast_stream};
use stat_types::{Cancelled, Intervals, Level, Progress, Seed};

use crate::compact::{Keys, Rounding};
use crate::error::{check_share, check_within};
use crate::grow::{Column, Grower, Impurity, Layout, Ranks, Rules, size_limit};
use crate::routes::Routes;
use crate::validation::Forecaster;
use crate::{Dataset, Error, Fold, Predictions, TreeModel};

const MAX_TREES: usize = 1_000_000;

/// The settings of a random forest (Breiman, 2001), with the defaults of R's `ranger`.
///
/// Each tree grows on a bootstrap sample that follows the [`Dataset`]'s strata, clusters and
/// weights, and splits by Gini's impurity or squared error.
///
/// ```
/// use mlsample::{Dataset, Groups, Predictors, RandomForest};
///
/// let x: Vec<f64> = (0..200).map(f64::from).collect();
/// let y = Groups::of(&x.iter().map(|&x| x >= 120.0).collect::<Vec<_>>());
/// let data = Dataset::new(Predictors::new().numbers("x", &x), &y)?;
///
/// let (model, fit) = RandomForest::new().trees(100).seed(1).fit(&data)?;
/// assert!(fit.out_of_bag().error().unwrap().value() <= 0.01);
/// let new = Predictors::new().numbers("x", vec![10.0, 150.0]);
/// assert_eq!(model.predict(&new)?.values(), [0.0, 1.0]);
/// # Ok::<(), mlsample::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct RandomForest {
    trees: usize,
    mtry: Mtry,
    min_split: Option<usize>,
    min_leaf: usize,
    max_depth: usize,
    features: Features,
    importance: Importance,
    trace: bool,
    level: Level,
    intervals: Intervals,
    seed: Option<Seed>,
    progress: Progress,
}

/// How many of the p predictors each split chooses from. A `usize` converts to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Mtry {
    /// ⌊√p⌋ for classes and ⌊p/3⌋, at least 1, for numbers.
    #[default]
    Usual,
    /// All of them, which is bagging.
    All,
    /// So many.
    Count(usize),
}

impl From<usize> for Mtry {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl Mtry {
    /// The number itself, for this data.
    pub fn count(self, data: &Dataset) -> usize {
        let predictors = data.predictors().variables().len();
        match self {
            Self::Usual if data.classes().is_some() => predictors.isqrt(),
            Self::Usual => (predictors / 3).max(1),
            Self::All => predictors,
            Self::Count(count) => count,
        }
    }
}

/// One tree, and what it says about the rows that it left out.
struct GrownTree {
    routes: Routes,
    out: Vec<u32>,
    leaves: Vec<u32>,
    /// By predictor: the fall in impurity, and if asked the rise in error and the scores.
    falls: Vec<f64>,
    rises: Vec<f64>,
    strengths: Vec<Strength>,
    rng: FastStream,
}

impl Default for RandomForest {
    fn default() -> Self {
        Self {
            trees: 500,
            mtry: Mtry::Usual,
            min_split: None,
            min_leaf: 1,
            max_depth: usize::MAX,
            features: Features::Simple,
            importance: Importance::Impurity,
            trace: false,
            level: Level::default(),
            intervals: Intervals::default(),
            seed: None,
            progress: Progress::default(),
        }
    }
}

impl RandomForest {
    /// 500 trees, grown in full.
    pub fn new() -> Self {
        Self::default()
    }

    /// The number of trees, up to a million.
    pub fn trees(self, trees: usize) -> Self {
        Self { trees, ..self }
    }

    /// The number of candidates for each split.
    pub fn mtry(self, mtry: impl Into<Mtry>) -> Self {
        Self { mtry: mtry.into(), ..self }
    }

    /// The fewest draws in a node that is split: by default 2 for classes and 6 for numbers.
    pub fn min_split(self, draws: usize) -> Self {
        Self { min_split: Some(draws), ..self }
    }

    /// The fewest draws in a leaf: 1 by default.
    pub fn min_leaf(self, min_leaf: usize) -> Self {
        Self { min_leaf, ..self }
    }

    /// The most splits between the root and a leaf. There is no limit by default.
    pub fn max_depth(self, max_depth: usize) -> Self {
        Self { max_depth, ..self }
    }

    /// How candidates are drawn.
    pub fn features(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// How importance is measured.
    pub fn importance(self, importance: Importance) -> Self {
        Self { importance, ..self }
    }

    /// Also records the out-of-bag error as trees are added: [`OutOfBag::by_trees`].
    pub fn trace(self) -> Self {
        Self { trace: true, ..self }
    }

    /// The confidence level of the out-of-bag error's interval.
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    /// How that interval is made; see [`Measure`](crate::Measure).
    pub fn intervals(self, intervals: Intervals) -> Self {
        Self { intervals, ..self }
    }

    /// Fixes the random draws. Without it, a seed is drawn and reported.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: Some(seed.into()), ..self }
    }

    /// Reports each finished tree, and lets an observer cancel the growth.
    pub fn progress(self, progress: Progress) -> Self {
        Self { progress, ..self }
    }

    /// Grows the forest.
    ///
    /// # Errors
    /// If there are no predictors, or a setting is out of range.
    pub fn fit(&self, data: &Dataset) -> Result<(TreeModel, ForestFit), Error> {
        let mut trees = Vec::new();
        let fit = self.grow(data, |tree| trees.push(tree))?;
        Ok((TreeModel::fitted(data, trees), fit))
    }

    /// [`fit`](Self::fit) without keeping the trees, so that memory does not grow with their number.
    ///
    /// # Errors
    /// The same.
    pub fn assess(&self, data: &Dataset) -> Result<ForestFit, Error> {
        self.grow(data, drop)
    }

    fn rules(&self, data: &Dataset) -> Result<Rules<'static>, Error> {
        let classes = data.classes().map_or(0, <[_]>::len);
        Ok(Rules {
            impurity: if classes > 2 { Impurity::Gini } else { Impurity::Squares },
            classes,
            min_split: size_limit(
                "min_split",
                self.min_split.unwrap_or(if classes > 0 { 2 } else { 6 }),
            )?,
            min_leaf: size_limit("min_leaf", self.min_leaf)?,
            max_depth: size_limit("max_depth", self.max_depth)? as usize,
            weights: None,
        })
    }

    fn grow(
        &self,
        data: &Dataset,
        mut keep: impl FnMut(Routes) + Send,
    ) -> Result<ForestFit, Error> {
        let rows = data.rows();
        let variables = data.predictors().variables();
        let rules = self.rules(data)?;
        let mtry = self.mtry.count(data);
        check_within("the number of trees", self.trees, 1..=MAX_TREES)?;
        if let Features::Stratified { threshold: Some(threshold), .. } = self.features {
            check_share("the threshold for strong predictors", threshold)?;
        }
        let layout =
            if rows <= 1024 && variables.len() > 256 { Layout::Columns } else { Layout::Rows };
        let ranks = Ranks::new(data.predictors(), layout, &self.progress)?;
        check_within("mtry", mtry, 1..=variables.len())?;
        let bagger = Bagger::new(data)?;
        let seed = self.seed.unwrap_or_else(Seed::random);

        let task = self.progress.start("growing trees", self.trees as u64);
        let mut votes = Votes::new(data);
        let (mut impurity, mut rises) = (vec![0.0; variables.len()], vec![0.0; variables.len()]);
        let scored = if self.features == Features::Simple { 0 } else { variables.len() };
        let mut strengths = vec![Strength::default(); scored];
        let work = self.trees * rows * mtry;
        let rounding =
            Rounding::new(&ranks.values).filter(|_| ranks.columns.iter().all(Column::is_ordered));
        let keys = rounding.as_ref().map(|rounding| (rounding, rounding.keys(0..rows)));
        let batches = batches(self.trees, parallel::threads(work));
        Job::new(&self.progress, work).stream(
            batches.len(),
            || {
                (
                    Grower::new(&ranks, rules, &self.progress),
                    Subspace::new(&ranks, mtry, fast_stream(seed, 0)),
                    Bag::default(),
                )
            },
            |(grower, subspace, bag), batch| {
                let grow = |index| {
                    subspace.rng = fast_stream(seed, index as u64);
                    bagger.draw(&mut subspace.rng, bag);
                    let tree = self.grow_one(grower, subspace, bag, variables.len())?;
                    task.advance(1);
                    Ok(tree)
                };
                let mut trees =
                    batches[batch].clone().map(grow).collect::<Result<Vec<_>, Cancelled>>()?;
                self.try_out_of_bag(data, &ranks, keys.as_ref(), &mut trees)?;
                Ok(trees)
            },
            |trees: Result<Vec<GrownTree>, Cancelled>| {
                for tree in trees.unwrap_or_default() {
                    votes.add(&tree.routes, &tree.out, &tree.leaves);
                    if self.trace {
                        votes.trace();
                    }
                    stat_math::vector::add_scaled(1.0, &tree.falls, &mut impurity);
                    stat_math::vector::add_scaled(1.0, &tree.rises, &mut rises);
                    for (sum, own) in strengths.iter_mut().zip(tree.strengths) {
                        sum.score += own.score;
                        sum.strong += own.strong;
                    }
                    keep(tree.routes);
                }
            },
        )?;
        self.progress.check()?;
        let scores = strengths.iter_mut().flat_map(|own| [&mut own.score, &mut own.strong]);
        impurity
            .iter_mut()
            .chain(&mut rises)
            .chain(scores)
            .for_each(|sum| *sum /= self.trees as f64);
        let names = variables.iter().map(|variable| variable.name.clone()).collect();
        Ok(ForestFit {
            names,
            importance: if self.importance == Importance::Permutation {
                rises
            } else {
                impurity.clone()
            },
            impurity,
            strengths,
            out_of_bag: votes.finish(self.intervals, self.level),
            trees: self.trees,
            mtry,
            seed,
        })
    }

    fn grow_one(
        &self,
        grower: &mut Grower,
        subspace: &mut Subspace,
        bag: &mut Bag,
        predictors: usize,
    ) -> Result<GrownTree, Cancelled> {
        let root = grower.root(&mut bag.draws);
        let strengths = subspace.begin(self.features, root, &bag.draws);
        // Two classes are grown by their sum of squares, which is half of Gini's impurity.
        let scale = if root.rules.classes == 2 { 2.0 } else { 1.0 };
        let mut impurities = vec![0.0; 2 * bag.draws.len()];
        let routes = grower.grow(&mut bag.draws, subspace, |index, node| {
            impurities[index] = scale * node.impurity
        })?;

        let mut falls = vec![0.0; predictors];
        importance::by_impurity(&routes, &impurities)
            .for_each(|(predictor, gain)| falls[predictor] += gain);
        Ok(GrownTree {
            routes,
            out: bag.out.clone(),
            leaves: Vec::new(),
            falls,
            rises: Vec::new(),
            strengths,
            rng: subspace.rng.clone(),
        })
    }

    /// Sends each tree's left-out rows down it. The trees take turns on one block of rows after
    /// another, so that the predictors' values come from memory once for all of them.
    fn try_out_of_bag(
        &self,
        data: &Dataset,
        ranks: &Ranks,
        keys: Option<&(&Rounding, Keys)>,
        trees: &mut [GrownTree],
    ) -> Result<(), Cancelled> {
        let columns = &ranks.values;
        let complete = !ranks.columns.iter().any(|column| column.has_missing);
        let compact: Vec<_> = trees
            .iter()
            .map(|tree| {
                let (rounding, keys) = keys?;
                Some((rounding.compact(&tree.routes)?, keys))
            })
            .collect();
        let mut reached = vec![Vec::new(); trees.len()];
        let block = ((1 << 16) / columns.len()).max(1024);
        for start in (0..data.rows()).step_by(block) {
            self.progress.check()?;
            let end = data.rows().min(start + block);
            // Memory is much faster in order than at random, unless few of its lines are needed.
            if columns.len() <= 32 * trees.len() {
                match keys {
                    Some((_, keys)) => load_into_cache(keys.of_rows(start..end)),
                    None => columns.iter().for_each(|column| load_into_cache(&column[start..end])),
                }
            }
            for ((GrownTree { routes, out, .. }, compact), leaves) in
                trees.iter().zip(&compact).zip(&mut reached)
            {
                let rows = &out[leaves.len()..out.partition_point(|&row| (row as usize) < end)];
                leaves.extend(match compact {
                    Some((compact, keys)) => compact.leaves(keys, rows),
                    None => routes.leaves(columns, complete, rows),
                });
            }
        }
        trees.iter_mut().zip(reached).for_each(|(tree, leaves)| tree.leaves = leaves);
        if self.importance == Importance::Permutation {
            for GrownTree { routes, out, leaves, rises, rng, .. } in trees {
                rises.resize(columns.len(), 0.0);
                importance::by_permutation(
                    routes,
                    data,
                    (out, leaves),
                    rng,
                    rises,
                    &self.progress,
                )?;
            }
        }
        Ok(())
    }
}

/// Reads one value in each cache line.
fn load_into_cache<T: Copy>(values: &[T]) {
    for &value in values.iter().step_by(64 / size_of::<T>()) {
        std::hint::black_box(value);
    }
}

/// Runs of up to eight trees that one thread grows in a row, equally many for each thread.
fn batches(trees: usize, threads: usize) -> Vec<Range<usize>> {
    let count = (trees.div_ceil(8 * threads) * threads).min(trees);
    (0..count).map(|batch| batch * trees / count..(batch + 1) * trees / count).collect()
}

impl Forecaster for RandomForest {
    /// Uses the fold's seed, and drops each tree once it has voted.
    fn forecast(&self, data: &Dataset, fold: &Fold) -> Result<Predictions, Error> {
        let forest =
            Self { seed: Some(fold.seed), progress: fold.progress.clone(), ..self.clone() };
        let columns = data.predictors().columns();
        let mut votes = Votes::new(data);
        forest.grow(&data.select(fold.train), |tree| {
            votes.add(&tree, fold.test, &tree.leaves(&columns, false, fold.test))
        })?;
        Ok(votes.predictions().select(fold.test))
    }
}
