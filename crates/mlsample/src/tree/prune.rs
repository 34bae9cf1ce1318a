//! Cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984).

use std::collections::BinaryHeap;

use stat_math::order::{from_key, key};
use stat_math::parallel::Job;
use stat_types::Progress;

use super::Tree;
use crate::error::check_at_least;
use crate::{Dataset, Error, Folds, Scheme};

/// Which to keep of the subtrees that minimise deviance + α × leaves.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Prune {
    /// The largest with at most so many leaves.
    ToLeaves(usize),
    /// The smallest of those with the least cross-validated error rate or mean squared error.
    ByValidation(Scheme),
}

/// A candidate of pruning by cross-validation.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Subtree {
    /// Its number of leaves.
    pub leaves: usize,
    /// The least α at which it is best.
    pub penalty: f64,
    /// Its cross-validated error rate or mean squared error.
    pub error: f64,
}

/// For each node, the α from which it is a leaf or gone; 0 for a leaf.
fn collapse_penalties(tree: &Tree) -> Vec<f64> {
    let (routes, deviance) = (tree.routes(), |node: usize| tree.summaries[node].deviance);
    let mut penalties = vec![0.0; routes.len()];
    // Below each node, the groups of splits that collapse together: their α and their number.
    let mut groups = vec![BinaryHeap::<(u64, u32)>::new(); routes.len()];
    for node in (0..routes.len()).rev() {
        let Some((_, left)) = routes.split(node) else { continue };
        let mut below = std::mem::take(&mut groups[left]);
        below.append(&mut std::mem::take(&mut groups[left + 1]));
        let (mut gain, mut splits) = (deviance(node) - deviance(left) - deviance(left + 1), 1);
        // A group that would outlast this node goes when it does.
        while let Some(&(penalty, count)) = below.peek()
            && from_key(penalty) >= gain / f64::from(splits)
        {
            gain += from_key(penalty) * f64::from(count);
            splits += count;
            below.pop();
        }
        penalties[node] = (gain / f64::from(splits)).max(f64::MIN_POSITIVE);
        below.push((key(penalties[node]), splits));
        groups[node] = below;
    }
    for node in 0..routes.len() {
        if let Some((_, left)) = routes.split(node) {
            penalties[left] = penalties[left].min(penalties[node]);
            penalties[left + 1] = penalties[left + 1].min(penalties[node]);
        }
    }
    penalties
}

/// The α and number of leaves of each subtree, from the whole tree to its root.
fn sequence(penalties: &[f64]) -> Vec<(f64, usize)> {
    let sorted = stat_math::order::sorted(penalties);
    let mut splits = sorted.len();
    let subtree = |equal: &[f64]| {
        splits -= equal.len();
        (equal[0], splits + 1)
    };
    sorted.chunk_by(PartialEq::eq).map(subtree).collect()
}

pub(super) fn to_leaves(tree: &Tree, most: usize) -> Result<Tree, Error> {
    check_at_least("the number of leaves", most, 1)?;
    let penalties = collapse_penalties(tree);
    let small_enough = sequence(&penalties).into_iter().find(|&(_, leaves)| leaves <= most);
    Ok(tree.cut_back(|node| small_enough.is_some_and(|(penalty, _)| penalties[node] > penalty)))
}

pub(super) fn by_validation(
    tree: &Tree,
    data: &Dataset,
    folds: &Folds,
    grow: impl Fn(&[u32]) -> Result<Tree, Error> + Sync,
    progress: &Progress,
) -> Result<Tree, Error> {
    let penalties = collapse_penalties(tree);
    let sequence = sequence(&penalties);
    // Each subtree is tried at the geometric middle of its range of α.
    let middles = sequence.windows(2).map(|pair| pair[0].0.sqrt() * pair[1].0.sqrt());
    let trials: Vec<f64> = middles.chain([f64::MAX]).collect();

    let job = Job::new(progress, folds.count() * data.rows()).named("pruning");
    let losses = job.try_map(folds.count(), |fold| {
        let train = folds.train(fold);
        let tree = grow(&train)?;
        // Deviance grows with the rows, so the same α asks for more of a smaller tree.
        let share = train.len() as f64 / data.rows() as f64;
        let trials: Vec<f64> = trials.iter().map(|penalty| penalty * share).collect();
        Ok::<_, Error>(held_out_losses(&tree, data, folds.test(fold), &trials))
    })?;
    let losses = losses.into_iter().reduce(stat_math::blocks::add);
    let tested = (0..folds.count()).flat_map(|fold| folds.test(fold));
    let weight: f64 = tested.map(|&row| data.fit_weight(row as usize)).sum();
    let losses = losses.filter(|_| weight > 0.0).ok_or(Error::ZeroWeights)?;

    let subtree = |(&(penalty, leaves), loss): (&(f64, usize), f64)| Subtree {
        leaves,
        penalty,
        error: loss.max(0.0) / weight,
    };
    let subtrees: Vec<Subtree> = sequence.iter().zip(losses).map(subtree).collect();
    let least = subtrees.iter().map(|subtree| subtree.error).fold(f64::INFINITY, f64::min);
    let chosen = subtrees
        .iter()
        .rfind(|subtree| subtree.error <= least * (1.0 + 1e-9))
        .map_or(0.0, |subtree| subtree.penalty);
    let mut pruned = tree.cut_back(|node| penalties[node] > chosen);
    (pruned.subtrees, pruned.seed) = (subtrees, folds.seed());
    Ok(pruned)
}

/// The weighted loss on `rows` when the tree is pruned at each of the ascending `trials`.
fn held_out_losses(tree: &Tree, data: &Dataset, rows: &[u32], trials: &[f64]) -> Vec<f64> {
    let (routes, columns) = (tree.routes(), data.predictors().columns());
    let loss = |y: f64, predicted: f64| match data.classes() {
        Some(_) => f64::from(y != predicted),
        None => (y - predicted).powi(2),
    };
    let mut as_leaf = vec![0.0; routes.len()];
    for row in rows.iter().map(|&row| row as usize) {
        let mut next = Some(0);
        while let Some(node) = next {
            as_leaf[node] +=
                data.fit_weight(row) * loss(data.response()[row], tree.summaries[node].prediction);
            next = routes
                .split(node)
                .map(|(predictor, _)| routes.child(node, columns[predictor][row]));
        }
    }
    // From the root alone at the last trial, each split changes the loss of all trials below its α.
    let mut losses = vec![0.0; trials.len()];
    losses[trials.len() - 1] = as_leaf[0];
    for (node, penalty) in collapse_penalties(tree).into_iter().enumerate() {
        if let Some((_, left)) = routes.split(node)
            && let Some(last) = trials.partition_point(|&trial| trial < penalty).checked_sub(1)
        {
            losses[last] += as_leaf[left] + as_leaf[left + 1] - as_leaf[node];
        }
    }
    (1..losses.len()).rev().for_each(|trial| losses[trial - 1] += losses[trial]);
    losses
}
