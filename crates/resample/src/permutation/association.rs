//! The test of independence of two columns.

use rand::seq::SliceRandom;
use stat_math::order::ascending_rows;
use stat_math::vector::{dot, mean};

use super::arrangements::Source;
use super::{Null, Permutation, Permuted, Test};
use crate::builtin::{self, Replicate};
use crate::scheme::Plan;
use crate::{Error, Statistic};

impl Permutation {
    /// Tests whether two columns are independent, by shuffling one against the other.
    ///
    /// With clusters, one of the columns must be constant in each, and its values are dealt to
    /// whole clusters. The test is then on the sum of products of the clusters' totals with them.
    ///
    /// # Errors
    /// A statistic other than a correlation, a constant column, or clusters in which both vary.
    pub fn association(
        &self,
        x: &[f64],
        y: &[f64],
        statistic: Statistic,
    ) -> Result<Permuted, Error> {
        if !matches!(statistic, Statistic::Correlation | Statistic::Spearman) {
            return Err(Error::Settings("a test of association takes cor or spearman"));
        }
        statistic.check(&[x, y])?;
        let plan = self.plan(x.len())?;
        let value = builtin::prepare(statistic, &[x, y], &plan).value();
        if !value.is_finite() {
            return Err(statistic.undefined());
        }
        let [mut x, mut y] = [x, y].map(|values| {
            let values = plan.arrange(values);
            standardised(if statistic == Statistic::Spearman {
                ranks(&values)
            } else {
                values.into()
            })
        });
        if plan.varying_cluster(&y).is_some() {
            std::mem::swap(&mut x, &mut y);
        }
        if let Some(row) = plan.varying_cluster(&y) {
            return Err(Error::VaryingCluster { row });
        }
        let mut fixed = plan.unit_sums(&x).into_owned();
        let moving: Vec<f64> = (0..plan.units()).map(|unit| y[plan.rows_of(unit).start]).collect();
        for stratum in &plan.strata {
            let centre = mean(&fixed[stratum.units.clone()]);
            fixed[stratum.units.clone()].iter_mut().for_each(|value| *value -= centre);
        }
        // What no shuffle changes: the part of the correlation that lies between strata.
        let is_free = self.strata.is_none() && self.clusters.is_none();
        let null = if is_free { 0.0 } else { value - dot(&fixed, &moving) };
        let test = Test {
            observed: Replicate { value, variance: 0.0 },
            null: Null::At(null),
            magnitude: 1.0,
            is_studentised: false,
            count: count_orders(&plan, self.arrangements),
        };
        self.run(test, 8 * plan.units(), || {
            let mut shuffled = moving.clone();
            let (plan, fixed, moving) = (&plan, &fixed, &moving);
            move |source: &mut Source, results: &mut [Replicate]| {
                for result in results {
                    shuffled.copy_from_slice(moving);
                    reorder(plan, source, &mut shuffled);
                    result.value = null + dot(fixed, &shuffled);
                }
            }
        })
    }
}

/// The number of orders of the units within their strata, unless that is more than `most`.
fn count_orders(plan: &Plan, most: usize) -> Option<usize> {
    let mut factors = plan.strata.iter().flat_map(|stratum| 2..=stratum.units.len());
    factors.try_fold(1, |count, factor| Some(count * factor).filter(|&count| count <= most))
}

fn reorder(plan: &Plan, source: &mut Source, values: &mut [f64]) {
    let strata = plan.strata.iter().map(|stratum| stratum.units.clone());
    match source {
        Source::Drawn(generator) => strata.for_each(|units| values[units].shuffle(generator)),
        Source::Numbered(next) => {
            // The digits of the number are the choices of a Fisher–Yates shuffle.
            let mut number = *next;
            *next += 1;
            for units in strata {
                for size in 2..=units.len() {
                    values.swap(units.start + size - 1, units.start + number % size);
                    number /= size;
                }
            }
        }
    }
}

/// Ranks from 0, ties getting their mean.
fn ranks(values: &[f64]) -> Vec<f64> {
    let (mut ranks, mut below) = (vec![0.0; values.len()], 0);
    for tied in ascending_rows(values).chunk_by(|&a, &b| values[a as usize] == values[b as usize]) {
        let rank = below as f64 + (tied.len() - 1) as f64 / 2.0;
        tied.iter().for_each(|&row| ranks[row as usize] = rank);
        below += tied.len();
    }
    ranks
}

/// The values moved and scaled to a sum of 0 and a sum of squares of 1.
fn standardised(mut values: Vec<f64>) -> Vec<f64> {
    let centre = mean(&values);
    let reach = values.iter().fold(0.0, |reach, value| (value - centre).abs().max(reach));
    values.iter_mut().for_each(|value| *value = (*value - centre) / reach);
    let length = dot(&values, &values).sqrt();
    values.iter_mut().for_each(|value| *value /= length);
    values
}
