//! The absorbed factors: their fit to a batch of columns, and what they cost the residuals.

use std::array::from_fn;

use stat_math::parallel;
use stat_math::vector::sum;
use stat_types::{Groups, Progress};

use super::passes::{Batch, Known, Lanes, plus};
use super::system::System;
use crate::Error;
use crate::cluster_totals::for_level_totals;
use crate::columns::Factor;

#[derive(Debug)]
pub(crate) struct Effects<'a> {
    pub(super) factors: Vec<Groups>,
    pub(super) weights: Option<&'a [f64]>,
    pub(super) level_weights: Vec<Vec<f64>>,
    /// The number of levels that have weight, in each factor.
    pub(super) levels: Vec<usize>,
    /// The factors that no finer one makes needless, from the most levels to the fewest.
    pub(super) solved: Vec<usize>,
    /// For the effects of all but the first of those.
    system: Option<System>,
}

/// The effects that fit a batch of columns best.
#[derive(Debug)]
pub(super) struct Projection {
    /// By level, for each of the solved factors.
    pub tables: Vec<Vec<Lanes>>,
    pub centre: Lanes,
    /// The weighted squares of the columns around their means.
    pub spread: Lanes,
    pub iterations: usize,
}

impl Projection {
    /// Whether a column is finite, and its squares are too.
    pub fn is_measured(&self, lane: usize) -> bool {
        let is_constant = || self.tables[0].iter().all(|lanes| lanes[lane] == 0.0);
        self.spread[lane].is_normal() || (self.spread[lane].is_finite() && is_constant())
    }
}

impl<'a> Effects<'a> {
    pub(super) fn new(factors: &[Groups], weights: Option<&'a [f64]>) -> Result<Self, Error> {
        let rows = factors.first().ok_or(Error::NoEffects)?.len();
        let level_weights = parallel::map(factors.len(), rows, |factor| {
            let mut sums = vec![0.0; factors[factor].count()];
            for (row, &code) in factors[factor].codes().iter().enumerate() {
                sums[code as usize] += weights.map_or(1.0, |weights| weights[row]);
            }
            sums
        });
        let count = |sums: &Vec<f64>| sums.iter().filter(|&&sum| sum > 0.0).count();
        let levels: Vec<usize> = level_weights.iter().map(count).collect();

        let mut by_size: Vec<usize> = (0..factors.len()).collect();
        by_size.sort_by_key(|&factor| std::cmp::Reverse(levels[factor]));
        let mut solved: Vec<usize> = Vec::new();
        for factor in by_size {
            if !solved.iter().any(|&finer| is_nested(&factors[finer], &factors[factor], weights)) {
                solved.push(factor);
            }
        }
        let others: Vec<&Groups> = solved[1..].iter().map(|&factor| &factors[factor]).collect();
        let system =
            (!others.is_empty()).then(|| System::new(&factors[solved[0]], &others, weights));
        Ok(Self { factors: factors.to_vec(), weights, level_weights, levels, solved, system })
    }

    pub(super) fn iterates(&self) -> bool {
        self.system.is_some()
    }

    /// The largest factor's effects are means of what the others leave, so only those others are
    /// solved for.
    pub(super) fn project(&self, batch: &Batch, progress: &Progress) -> Result<Projection, Error> {
        let largest = &self.factors[self.solved[0]];
        let mut totals = batch.totals(&[], &[largest], progress)?;
        let whole = totals.tables[0].iter().fold(Lanes::default(), |all, own| plus(all, 1.0, *own));
        let weight = sum(&self.level_weights[0]);
        let spread: Lanes = from_fn(|k| totals.squares[k] - whole[k] / weight * whole[k]);
        let mut tables = vec![self.means(totals.tables.remove(0))];
        let mut iterations = 0;
        if let Some(system) = self.system.as_ref().filter(|_| spread.iter().all(|x| x.is_finite()))
        {
            let others: Vec<&Groups> = self.solved[1..].iter().map(|&f| &self.factors[f]).collect();
            let within = batch.totals(&self.known(&tables), &others, progress)?;
            let effects;
            (effects, iterations) = system.solve(within, spread, progress)?;
            tables.extend(effects);
            let mut rest = batch.totals(&self.known(&tables)[1..], &[largest], progress)?;
            tables[0] = self.means(rest.tables.remove(0));
        }
        Ok(Projection { tables, centre: batch.centre, spread, iterations })
    }

    /// The first `count` columns less their effects, and their weighted squares.
    pub(super) fn residuals(
        &self,
        batch: &Batch,
        projection: &Projection,
        count: usize,
    ) -> (Vec<Vec<f64>>, Lanes) {
        batch.residuals(&self.known(&projection.tables), count)
    }

    fn known<'t>(&'t self, tables: &'t [Vec<Lanes>]) -> Vec<Known<'t>> {
        let codes = self.solved.iter().map(|&factor| self.factors[factor].codes());
        codes.zip(tables.iter().map(Vec::as_slice)).collect()
    }

    /// From the totals of the largest factor.
    fn means(&self, mut totals: Vec<Lanes>) -> Vec<Lanes> {
        for (total, &weight) in totals.iter_mut().zip(&self.level_weights[self.solved[0]]) {
            *total = if weight > 0.0 { total.map(|sum| sum / weight) } else { Lanes::default() };
        }
        totals
    }

    /// The parameters that the effects count as in a covariance. Those of a factor that is nested
    /// in clusters take nothing from the clusters' totals.
    pub fn parameters(&self, clusters: &[Groups]) -> usize {
        let counted = (0..self.factors.len()).filter(|&factor| !self.lies_in(factor, clusters));
        1 + counted.map(|factor| self.levels[factor] - 1).sum::<usize>()
    }

    /// The number of effects that reach across these clusters, without any that are needless.
    pub fn crossing(&self, clusters: &Groups) -> usize {
        let count = |at: usize| {
            let factor = &self.factors[self.solved[at]];
            strays(factor, clusters, self.weights).count().saturating_sub(1)
        };
        parallel::map(self.solved.len(), clusters.len(), count).into_iter().sum()
    }

    /// Whether the effects fit each cluster's mean exactly.
    pub fn spans(&self, clusters: &Groups) -> bool {
        self.solved.iter().any(|&factor| self.lies_in(factor, std::slice::from_ref(clusters)))
    }

    fn lies_in(&self, factor: usize, clusters: &[Groups]) -> bool {
        clusters.iter().any(|clusters| is_nested(&self.factors[factor], clusters, self.weights))
    }

    /// The leverage that the effects give each row, or each cluster's mean. It is exact for one
    /// factor. Several are taken to act one after another, as they do in a balanced panel.
    pub fn leverages(&self, clusters: Option<&Groups>, weights: &[f64]) -> Vec<f64> {
        let mut left = vec![1.0; clusters.map_or(weights.len(), Groups::count)];
        for &at in &self.solved {
            let (codes, sums) = (self.factors[at].codes(), &self.level_weights[at]);
            let share = |weight: f64, of: f64| if weight > 0.0 { weight / of } else { 0.0 };
            let Some(clusters) = clusters else {
                for ((left, &weight), &code) in left.iter_mut().zip(weights).zip(codes) {
                    *left *= 1.0 - share(weight, sums[code as usize]);
                }
                continue;
            };
            // Rows are gathered by the finer grouping, which a panel is usually sorted by.
            let is_finer = sums.len() >= clusters.count();
            let (outer, inner) = if is_finer {
                (&self.factors[at], clusters)
            } else {
                (clusters, &self.factors[at])
            };
            let indices = (0..inner.count()).map(Some).collect();
            let factor = Factor { codes: inner.codes(), indices, values: None };
            let mut totals = vec![[0.0; 2]; clusters.count()];
            for_level_totals(&[&factor], weights, outer, inner.count(), |outer, cells| {
                for &(inner, weight) in cells {
                    let (level, cluster) = if is_finer { (outer, inner) } else { (inner, outer) };
                    let [fitted, all] = &mut totals[cluster];
                    *fitted += weight * share(weight, sums[level]);
                    *all += weight;
                }
            });
            left.iter_mut()
                .zip(totals)
                .for_each(|(left, [fitted, all])| *left *= 1.0 - share(fitted, all));
        }
        left.into_iter().map(|left| 1.0 - left).collect()
    }
}

/// Whether each level of `inner` has all its weight in one level of `outer`.
///
/// # Panics
/// If there are fewer weights than rows.
pub fn is_nested(inner: &Groups, outer: &Groups, weights: Option<&[f64]>) -> bool {
    strays(inner, outer, weights).next().is_none()
}

/// The levels of `inner` that have weight in several levels of `outer`.
fn strays(inner: &Groups, outer: &Groups, weights: Option<&[f64]>) -> impl Iterator<Item = u32> {
    const UNSEEN: u32 = u32::MAX;
    const SEVERAL: u32 = u32::MAX - 1;
    let rows = if inner == outer { 0 } else { inner.len() };
    let mut homes = vec![UNSEEN; inner.count()];
    let pairs = inner.codes().iter().zip(outer.codes()).take(rows).enumerate();
    pairs.filter_map(move |(row, (&inner, &outer))| {
        let home = &mut homes[inner as usize];
        if *home == outer || *home == SEVERAL || weights.is_some_and(|all| all[row] == 0.0) {
            return None;
        }
        *home = if *home == UNSEEN { outer } else { SEVERAL };
        (*home == SEVERAL).then_some(inner)
    })
}
