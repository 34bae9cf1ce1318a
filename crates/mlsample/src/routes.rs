//! One fitted tree in the compact form that routes rows to leaves.

use std::borrow::Cow;

use stat_math::cache::prefetch;

use crate::Error;

/// One node of a tree, as [`TreeModel`](crate::TreeModel) shows and accepts it.
///
/// The root is node 0. A split's children are nodes `left` and `left + 1`, and come after it.
/// The enum is exhaustive on purpose: code that stores trees must know every kind of node.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Step<'a> {
    /// A leaf with the mean response or, of two classes, the share of the second.
    Value(f64),
    /// A leaf with the codes and shares of its classes, where there are three or more in all.
    Shares(Cow<'a, [(u32, f64)]>),
    /// Values up to `at` go left.
    Threshold {
        /// The predictor's position.
        predictor: u32,
        /// The threshold.
        #[cfg_attr(feature = "serde", serde(with = "stat_types::wire::float"))]
        at: f64,
        /// Where missing values go.
        missing: Side,
        /// The left child.
        left: u32,
    },
    /// The listed levels go left. The others, unseen levels and missing values go right.
    Levels {
        /// The predictor's position.
        predictor: u32,
        /// The codes of the levels, ascending.
        levels: Cow<'a, [u32]>,
        /// The left child.
        left: u32,
    },
}

/// A branch of a split.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Side {
    /// The first child.
    Left,
    /// The second child.
    Right,
}

impl Step<'_> {
    /// The predictor and left child of a split.
    pub(crate) fn split(&self) -> Option<(usize, usize)> {
        match *self {
            Self::Value(_) | Self::Shares(_) => None,
            Self::Threshold { predictor, left, .. } | Self::Levels { predictor, left, .. } => {
                Some((predictor as usize, left as usize))
            }
        }
    }
}

const MISSING_RIGHT: u32 = 1 << 31;
/// `payload` has a bit for each level that goes left, or in a leaf is the code of its one class.
const MASKED: u32 = 1 << 30;
/// `payload` is a range of `levels`, or in a leaf of `shares`.
const LISTED: u32 = 1 << 29;
const PREDICTOR: u32 = LISTED - 1;

/// Rows that descend together, so that their cache misses overlap.
const BATCH: usize = 128;

/// A [`Step`] in 16 bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
struct Packed {
    /// The bits of a threshold or value, unless a flag in `test` says otherwise.
    payload: u64,
    test: u32,
    /// 0 in a leaf.
    left: u32,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Routes {
    nodes: Vec<Packed>,
    levels: Vec<u32>,
    shares: Vec<(u32, f64)>,
    splits_levels: bool,
}

impl Routes {
    /// Builds a tree from outside, refusing any that could lead a row astray.
    pub fn checked<'a>(
        steps: impl IntoIterator<Item = Step<'a>>,
        predictors: usize,
        classes: Option<usize>,
    ) -> Result<Self, Error> {
        let is_share = |share: f64| (0.0..=1.0).contains(&share);
        let mut routes = Self::default();
        let mut needed = 1;
        for (index, step) in steps.into_iter().enumerate() {
            let sound = match (&step, classes) {
                (Step::Value(value), None) => value.is_finite(),
                (Step::Value(share), Some(2)) => is_share(*share),
                (Step::Shares(shares), Some(count @ 3..)) => {
                    shares.iter().all(|&(class, share)| (class as usize) < count && is_share(share))
                        && (shares.iter().map(|(_, share)| share).sum::<f64>() - 1.0).abs() < 1e-6
                }
                (Step::Value(_) | Step::Shares(_), _) => false,
                (Step::Threshold { at, .. }, _) => !at.is_nan(),
                (Step::Levels { levels, .. }, _) => levels.is_sorted(),
            };
            if !sound {
                return Err(Error::Malformed("a node holds an impossible value"));
            }
            if let Some((predictor, left)) = step.split() {
                if predictor >= predictors.min(PREDICTOR as usize) || left <= index {
                    return Err(Error::Malformed("a split points to a wrong predictor or child"));
                }
                needed = needed.max(left + 2);
            }
            routes.add_nodes(1);
            routes.set(index, &step);
        }
        if routes.len() == needed {
            Ok(routes)
        } else {
            Err(Error::Malformed("nodes are missing or spare"))
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn splits_levels(&self) -> bool {
        self.splits_levels
    }

    /// Makes room for nodes that are [`set`](Self::set) later, and returns the first of them.
    #[inline]
    pub fn add_nodes(&mut self, count: usize) -> u32 {
        let first = self.nodes.len();
        self.nodes.resize(first + count, Packed::default());
        first as u32
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, step: &Step) {
        let (payload, test, left) = match *step {
            Step::Value(value) => (value.to_bits(), 0, 0),
            Step::Shares(ref shares) => match **shares {
                [(class, 1.0)] => (class.into(), MASKED, 0),
                _ => (append(&mut self.shares, shares), LISTED, 0),
            },
            Step::Threshold { predictor, at, missing, left } => {
                let flag = if missing == Side::Right { MISSING_RIGHT } else { 0 };
                (at.to_bits(), predictor | flag, left)
            }
            Step::Levels { predictor, ref levels, left } => {
                self.splits_levels = true;
                if levels.last().is_none_or(|&last| last < 63) {
                    (
                        levels.iter().fold(0, |mask, level| mask | 1 << level),
                        predictor | MASKED,
                        left,
                    )
                } else {
                    (append(&mut self.levels, levels), predictor | LISTED, left)
                }
            }
        };
        self.nodes[index] = Packed { payload, test, left };
    }

    #[inline]
    pub fn step(&self, index: usize) -> Step<'_> {
        let Packed { payload, test, left } = self.nodes[index];
        let predictor = test & PREDICTOR;
        match (left, test & (MASKED | LISTED)) {
            (0, 0) => Step::Value(f64::from_bits(payload)),
            (0, MASKED) => Step::Shares(vec![(payload as u32, 1.0)].into()),
            (0, _) => Step::Shares(listed(&self.shares, payload).into()),
            (_, 0) => {
                let missing = if test & MISSING_RIGHT == 0 { Side::Left } else { Side::Right };
                Step::Threshold { predictor, at: f64::from_bits(payload), missing, left }
            }
            (_, MASKED) => {
                let levels = (0..63).filter(|level| payload >> level & 1 == 1).collect();
                Step::Levels { predictor, levels, left }
            }
            _ => Step::Levels { predictor, levels: listed(&self.levels, payload).into(), left },
        }
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> {
        (0..self.len()).map(|index| self.step(index))
    }

    /// The predictor and left child of a node, unless it is a leaf.
    #[inline]
    pub fn split(&self, index: usize) -> Option<(usize, usize)> {
        let Packed { test, left, .. } = self.nodes[index];
        (left != 0).then_some(((test & PREDICTOR) as usize, left as usize))
    }

    /// The child of a split to which a value goes.
    #[inline]
    pub fn child(&self, index: usize, value: f64) -> usize {
        self.descend::<true>(self.nodes[index], value) as usize
    }

    /// Moves the `rows` that a split sends left to the front, and counts them.
    #[inline]
    pub fn partition(&self, index: usize, column: &[f64], rows: &mut [u32]) -> usize {
        let node = self.nodes[index];
        let has_levels = node.test & (MASKED | LISTED) != 0;
        let mut lefts = 0;
        for at in 0..rows.len() {
            let value = column[rows[at] as usize];
            let child = match has_levels {
                true => self.descend::<true>(node, value),
                false => self.descend::<false>(node, value),
            };
            rows.swap(lefts, at);
            lefts += usize::from(child == node.left);
        }
        lefts
    }

    #[inline(always)]
    fn descend<const LEVELS: bool>(&self, node: Packed, value: f64) -> u32 {
        let missing_right = value.is_nan() & (node.test & MISSING_RIGHT != 0);
        let mut right = (value > f64::from_bits(node.payload)) | missing_right;
        if LEVELS {
            // `min` sends NaN to bit 63, which no mask sets.
            let unlisted = node.payload >> (value.min(63.0) as u32 & 63) & 1 == 0;
            right = std::hint::select_unpredictable(node.test & MASKED != 0, unlisted, right);
            if (node.test & LISTED != 0) & (node.left != 0) {
                let levels = listed(&self.levels, node.payload);
                right = value.is_nan() || levels.binary_search(&(value as u32)).is_err();
            }
        }
        node.left + u32::from(right)
    }

    /// Moves each of `nodes` down to a leaf. `value(i, predictor)` is what case `i` has there, and
    /// is never NaN if the data is `complete`.
    #[inline]
    pub fn route(&self, nodes: &mut [u32], complete: bool, value: impl Fn(usize, usize) -> f64) {
        if self.splits_levels {
            self.route_by(nodes, value, |node, value| self.descend::<true>(node, value));
        } else if complete {
            self.route_by(nodes, value, |node, value| {
                node.left + u32::from(value > f64::from_bits(node.payload))
            });
        } else {
            self.route_by(nodes, value, |node, value| self.descend::<false>(node, value));
        }
    }

    #[inline]
    fn route_by(
        &self,
        nodes: &mut [u32],
        value: impl Fn(usize, usize) -> f64,
        descend: impl Fn(Packed, f64) -> u32,
    ) {
        let all = &self.nodes[..];
        let step = |case: u32, at: u32| {
            let node = all[at as usize];
            let child = descend(node, value(case as usize, (node.test & PREDICTOR) as usize));
            let next = std::hint::select_unpredictable(node.left == 0, at, child);
            prefetch(all.as_ptr().wrapping_add(next as usize));
            next
        };
        descend_in_batches::<4>(nodes, |case| case as u32, step, |at| all[at as usize].left == 0);
    }

    /// The leaves that the given rows reach.
    pub fn leaves(&self, columns: &[&[f64]], complete: bool, rows: &[u32]) -> Vec<u32> {
        let mut nodes = vec![0; rows.len()];
        self.route(&mut nodes, complete, |case, predictor| columns[predictor][rows[case] as usize]);
        nodes
    }

    /// Adds a leaf's value to `totals[0]`, or its shares to the totals of their classes.
    #[inline]
    pub fn add_leaf(&self, leaf: u32, totals: &mut [f64]) {
        let Packed { payload, test, .. } = self.nodes[leaf as usize];
        match test {
            0 => totals[0] += f64::from_bits(payload),
            MASKED => totals[payload as usize] += 1.0,
            _ => listed(&self.shares, payload)
                .iter()
                .for_each(|&(class, share)| totals[class as usize] += share),
        }
    }

    /// A leaf's value, or the code of its commonest class where it holds shares.
    #[inline]
    pub fn leaf_value(&self, leaf: u32) -> f64 {
        let Packed { payload, test, .. } = self.nodes[leaf as usize];
        match test {
            0 => f64::from_bits(payload),
            MASKED => payload as f64,
            _ => {
                let shares = listed(&self.shares, payload);
                shares[first_largest(shares.iter().map(|&(_, share)| share))].0.into()
            }
        }
    }
}

/// Moves each of `nodes` down to a leaf, a batch at a time and without a branch that depends on the
/// data. `step(tag(i), node)` is where case `i` goes next. One that reaches a leaf must stay there,
/// and leaves the batch within `LEVELS` steps.
#[inline(always)]
pub(crate) fn descend_in_batches<const LEVELS: usize>(
    nodes: &mut [u32],
    tag: impl Fn(usize) -> u32,
    step: impl Fn(u32, u32) -> u32,
    is_leaf: impl Fn(u32) -> bool,
) {
    let (mut active, mut cases) = ([(0, 0); BATCH], [0; BATCH]);
    let (mut count, mut next_case) = (0, 0);
    while count > 0 || next_case < nodes.len() {
        // New cases take the places of those that have left.
        let free = active[count..].iter_mut().zip(&mut cases[count..]);
        for ((slot, case), &node) in free.zip(&nodes[next_case..]) {
            (*slot, *case) = ((tag(next_case), node), next_case as u32);
            (count, next_case) = (count + 1, next_case + 1);
        }
        let (fours, rest) = active[..count].as_chunks_mut::<4>();
        for _ in 0..LEVELS {
            for four in fours.iter_mut() {
                for (tag, at) in four {
                    *at = step(*tag, *at);
                }
            }
            for (tag, at) in rest.iter_mut() {
                *at = step(*tag, *at);
            }
        }
        for position in 0..std::mem::take(&mut count) {
            let ((tag, at), case) = (active[position % BATCH], cases[position % BATCH]);
            nodes[case as usize] = at;
            (active[count % BATCH], cases[count % BATCH]) = ((tag, at), case);
            count += usize::from(!is_leaf(at));
        }
    }
}

/// The position of the largest value, the first of any that tie.
pub(crate) fn first_largest(values: impl IntoIterator<Item = f64>) -> usize {
    let larger = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().reduce(larger).map_or(0, |(position, _)| position)
}

fn append<T: Copy>(list: &mut Vec<T>, items: &[T]) -> u64 {
    list.extend_from_slice(items);
    ((list.len() - items.len()) as u64) << 32 | items.len() as u64
}

#[inline]
fn listed<T>(list: &[T], range: u64) -> &[T] {
    &list[(range >> 32) as usize..][..range as u32 as usize]
}
