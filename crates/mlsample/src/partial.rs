//! Partial dependence of trees.

use std::ops::Range;

use stat_math::parallel::Job;
use stat_types::{Progress, check_length};

use crate::model::width;
use crate::routes::Routes;
use crate::{Error, Predictions, Predictors, TreeModel};

/// The rows that go down a tree together. Their values stay in the cache.
const BLOCK: usize = 1 << 15;

/// The points of a grid that go down together, one for each bit of a word.
const POINTS: usize = 64;

impl TreeModel {
    /// For each row of `grid`, the weighted mean prediction of `rows` when the predictors at the
    /// positions `moving` take their values from it (Friedman, 2001). Both need every predictor.
    ///
    /// It equals predicting every row at every point. But the rows go down each tree together and
    /// only once: a split on a moving predictor parts the points, and any other parts the rows.
    ///
    /// # Errors
    /// As [`predict`](Self::predict), or if the weights differ in number or have no positive sum.
    pub fn partial_dependence(
        &self,
        rows: &Predictors,
        weights: Option<&[f64]>,
        grid: &Predictors,
        moving: &[usize],
        progress: &Progress,
    ) -> Result<Predictions, Error> {
        rows.check()?;
        grid.check()?;
        check_length("weights", rows.rows(), weights.map_or(rows.rows(), <[_]>::len))?;
        let total = weights.map_or(rows.rows() as f64, stat_math::vector::sum);
        if total.is_nan() || total <= 0.0 {
            return Err(Error::ZeroWeights);
        }
        let (columns, points) = (self.matched(rows)?.0, self.matched(grid)?.0);
        let classes = self.classes().map(<[_]>::len);
        let walk = Walk {
            columns: columns.iter().map(AsRef::as_ref).collect(),
            points: (0..)
                .zip(&points)
                .map(|(at, own)| moving.contains(&at).then_some(&**own))
                .collect(),
            weights,
            width: width(classes),
        };
        let of_tree = |order: &mut Vec<u32>, tree: usize| {
            let mut sums = vec![0.0; grid.rows() * walk.width];
            for first_row in (0..rows.rows()).step_by(BLOCK) {
                order.clear();
                order.extend(first_row as u32..rows.rows().min(first_row + BLOCK) as u32);
                for (index, sums) in sums.chunks_mut(POINTS * walk.width).enumerate() {
                    walk.add(&self.trees[tree], order, index * POINTS, sums);
                }
            }
            sums
        };
        let job = Job::new(progress, rows.rows() * self.trees.len()).named("predicting");
        let by_tree = job.map_with(self.trees.len(), Vec::new, of_tree)?;
        let mut means = by_tree.into_iter().reduce(stat_math::blocks::add).unwrap_or_default();
        means.iter_mut().for_each(|mean| *mean /= total * self.trees.len() as f64);
        Ok(Predictions::new(means, classes))
    }
}

struct Walk<'a> {
    columns: Vec<&'a [f64]>,
    /// For a predictor that moves, its value at each point.
    points: Vec<Option<&'a [f64]>>,
    weights: Option<&'a [f64]>,
    width: usize,
}

impl Walk<'_> {
    /// Adds the weighted predictions of `rows` to the `sums` of the points from `first` on.
    fn add(&self, tree: &Routes, rows: &mut [u32], first: usize, sums: &mut [f64]) {
        let all = u64::MAX >> (POINTS - sums.len() / self.width);
        let mut waiting: Vec<(usize, Range<usize>, u64)> = vec![(0, 0..rows.len(), all)];
        let mut leaf = vec![0.0; self.width];
        while let Some((mut node, mut span, mut points)) = waiting.pop() {
            while let Some((predictor, left)) = tree.split(node) {
                // Work below a child only reorders the rows of its span, so both may share one.
                if let Some(values) = self.points[predictor] {
                    let goes_left = |point: usize| tree.child(node, values[first + point]) == left;
                    let lefts =
                        bits(points).fold(0, |set, at| set | u64::from(goes_left(at)) << at);
                    if lefts != 0 && lefts != points {
                        waiting.push((left + 1, span.clone(), points ^ lefts));
                    }
                    (node, points) = if lefts == 0 { (left + 1, points) } else { (left, lefts) };
                } else if span.len() == 1 {
                    node = tree.child(node, self.columns[predictor][rows[span.start] as usize]);
                } else {
                    let middle = span.start
                        + tree.partition(node, self.columns[predictor], &mut rows[span.clone()]);
                    if span.start < middle && middle < span.end {
                        waiting.push((left + 1, middle..span.end, points));
                    }
                    (node, span) = if middle == span.start {
                        (left + 1, span)
                    } else {
                        (left, span.start..middle)
                    };
                }
            }
            let weight = match self.weights {
                Some(weights) => rows[span].iter().map(|&row| weights[row as usize]).sum(),
                None => span.len() as f64,
            };
            leaf.iter_mut().for_each(|value| *value = 0.0);
            tree.add_leaf(node as u32, &mut leaf);
            if let [value] = leaf[..] {
                bits(points).for_each(|point| sums[point] += weight * value);
                continue;
            }
            for point in bits(points) {
                stat_math::vector::add_scaled(weight, &leaf, &mut sums[point * self.width..]);
            }
        }
    }
}

/// The positions of the bits that are set.
#[inline]
fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        lowest
    })
}
