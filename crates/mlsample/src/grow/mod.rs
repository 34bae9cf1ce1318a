//! The tree grower that single trees, bagging and forests share.
//!
//! A [`Search`] proposes each node's cut, and the [`Grower`] makes it exact, divides the draws and
//! records the tree. Nothing recurses, so depth is limited by memory alone.

mod divide;
mod exact;
mod lanes;
mod levels;
mod node;
mod quick;
mod ranks;

use std::ops::Range;

use divide::{Divider, Division};
pub(crate) use exact::ExactSearch;
pub(crate) use node::{Draw, Impurity, Node, Rules};
pub(crate) use quick::QuickSearch;
pub(crate) use ranks::{Column, Layout, Ranks};
use stat_types::{Cancelled, Progress};

use crate::routes::Routes;
use crate::{Side, Step};

/// Nodes with fewer draws are over too soon to ask whether to stop.
const ASK_FROM: usize = 256;

/// A way to choose the cut of a node.
pub(crate) trait Search {
    fn best(&mut self, node: &Node, draws: &[Draw]) -> Option<Cut>;
}

#[derive(Debug, Clone)]
pub(crate) enum Cut {
    /// The draws whose key is at most `last` go left.
    Ordered { order: Order, scale: Scale, last: u32 },
    /// The draws with one of these ranks, ascending, go left. Rank 0 is never among them.
    Levels { column: u32, left: Vec<u32> },
}

/// A predictor in ascending order, with its missing values at one end.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Order {
    column: u32,
    missing_last: bool,
}

impl Order {
    /// Moves a rank or bin of 0 past all others, if missing values come last.
    #[inline(always)]
    fn key(self, rank: u32) -> u32 {
        rank.wrapping_sub(self.missing_last.into())
    }
}

/// How finely a search told values apart.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Scale {
    Ranks,
    Bins,
    Zoomed(Zoom),
}

/// Bins spread over just the ranks that a node holds.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Zoom {
    below: u32,
    /// Bins per rank, in 32.32 fixed point.
    step: u64,
}

impl Zoom {
    fn over(least: u32, most: u32) -> Self {
        let step =
            (u64::from(ranks::BINS) << 32) / u64::from(most - least + 1).max(ranks::BINS.into());
        Self { below: least - 1, step }
    }

    #[inline(always)]
    fn bin(self, rank: u32) -> u8 {
        ((u64::from(rank.saturating_sub(self.below)) * self.step + u64::from(u32::MAX)) >> 32) as u8
    }
}

/// A split whose threshold lies between the values of two rows.
struct Unresolved {
    index: u32,
    left: u32,
    predictor: u32,
    rows: [u32; 2],
    missing: Side,
}

pub(crate) struct Grower<'a> {
    ranks: &'a Ranks<'a>,
    progress: &'a Progress,
    node: Node<'a>,
    divider: Divider,
    /// Looking these up after growth lets their cache misses overlap.
    unresolved: Vec<Unresolved>,
}

impl<'a> Grower<'a> {
    pub fn new(ranks: &'a Ranks<'a>, rules: Rules<'a>, progress: &'a Progress) -> Self {
        Self {
            ranks,
            progress,
            node: Node::new(rules),
            divider: Divider::default(),
            unresolved: Vec::new(),
        }
    }

    /// Summarises all of `draws` as one node, first putting them in the order that nodes need.
    pub fn root(&mut self, draws: &mut [Draw]) -> &Node<'a> {
        if self.node.rules.impurity != Impurity::Squares {
            draws.sort_by_key(|draw| draw.y as u32);
        }
        self.node.summarise(draws);
        &self.node
    }

    /// Grows a tree on `draws`, which have been through [`root`](Self::root), and shows `observe`
    /// each node with its index.
    pub fn grow(
        &mut self,
        draws: &mut [Draw],
        search: &mut impl Search,
        mut observe: impl FnMut(usize, &Node),
    ) -> Result<Routes, Cancelled> {
        let mut routes = Routes::default();
        let mut pending: Vec<(u32, Range<usize>, usize)> =
            vec![(routes.add_nodes(1), 0..draws.len(), 0)];
        while let Some((index, span, depth)) = pending.pop() {
            let (node, draws) = (&mut self.node, &mut draws[span.clone()]);
            if draws.len() >= ASK_FROM {
                self.progress.check()?;
            }
            node.summarise(draws);
            observe(index as usize, node);
            let Some(cut) = node.can_split(depth).then(|| search.best(node, draws)).flatten()
            else {
                routes.set(index as usize, &node.leaf());
                continue;
            };
            let left = routes.add_nodes(2);
            let mut children = [left, left + 1];
            let size = match cut {
                Cut::Levels { column, left: mut levels } => {
                    let size = self.divider.by_levels(self.ranks, column, &levels, draws);
                    levels.iter_mut().for_each(|rank| *rank -= 1);
                    routes.set(
                        index as usize,
                        &Step::Levels { predictor: column, levels: levels.into(), left },
                    );
                    size
                }
                Cut::Ordered { order, scale, last } => {
                    let Division { size, mut rows, mut missing, only_missing_left } =
                        self.divider.by_order(self.ranks, node, order, scale, last, draws);
                    // A threshold can set missing values apart only on the right.
                    if only_missing_left {
                        children.reverse();
                        rows.reverse();
                        missing = Side::Right;
                    }
                    self.unresolved.push(Unresolved {
                        index,
                        left,
                        predictor: order.column,
                        rows,
                        missing,
                    });
                    size
                }
            };
            let middle = span.start + size;
            pending.push((children[1], middle..span.end, depth + 1));
            pending.push((children[0], span.start..middle, depth + 1));
        }
        for Unresolved { index, left, predictor, rows, missing } in self.unresolved.drain(..) {
            let [low, high] = rows.map(|row| self.ranks.values[predictor as usize][row as usize]);
            routes.set(
                index as usize,
                &Step::Threshold { predictor, at: between(low, high), missing, left },
            );
        }
        // A search that was cancelled has left a leaf where a split belongs.
        self.progress.check()?;
        Ok(routes)
    }
}

/// A threshold that `low` is at or below and `high` is above: their midpoint, where floats have
/// one. If `high` is missing, every value is below.
fn between(low: f64, high: f64) -> f64 {
    match low.midpoint(high) {
        _ if high.is_nan() => f64::INFINITY,
        middle if middle < high => middle,
        _ => low,
    }
}

/// Checks a limit on the size or depth of nodes.
pub(crate) fn size_limit(name: &'static str, limit: usize) -> Result<u32, crate::Error> {
    crate::error::check_at_least(name, limit, 1)?;
    Ok(limit.try_into().unwrap_or(u32::MAX))
}
