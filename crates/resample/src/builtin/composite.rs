//! A function of aggregates, prepared for one data set.

use std::borrow::Cow;

use stat_math::arithmetic::Arithmetic;
use stat_math::order::ascending_rows;
use stat_types::{Cancelled, Progress, gather};

use super::combination::{Columns, Combination, Input, Summed};
use super::moments::{Formula, Moments, leave_out};
use super::quantile::Quantile;
use super::ranked::{ByCounts, Counter, Ranked};
use super::spearman::Spearman;
use super::trimmed::Trimmed;
use super::weighted::{Gini, WeightedQuantile};
use super::{Estimator, Need, Replicate};
use crate::aggregate::Measure;
use crate::draws::Generator;
use crate::kernels::{column_sums, combine};
use crate::runner::Runner;
use crate::scheme::{Draw, Plan};
use crate::{Aggregate, Error, Statistic};

/// Every composite on one plan draws the same resamples from the same seed.
pub(crate) struct Composite {
    moments: Moments<Combination>,
    ranked: Vec<Box<dyn ByCounts>>,
    rows: usize,
    /// The fewest rows that any of its aggregates has.
    pub fewest_rows: usize,
}

impl Composite {
    /// Prepares a checked function. On a plan with two sides, it is their difference or ratio.
    pub fn new(function: &Arithmetic<Aggregate>, plan: &Plan) -> Result<Self, Error> {
        let sides = if plan.sides.is_some() { 2 } else { 1 };
        let is_ranked = |each: &&Aggregate| each.measure.is_ranked();
        let mut columns = Columns {
            all: vec![],
            first: sides * function.inputs().iter().filter(is_ranked).count(),
            rows: plan.rows,
            has_fixed_rows: !plan.is_clustered(),
        };
        let (mut ranked, mut fewest_rows) = (Vec::new(), plan.rows);
        let mut of_side = |side: u8| {
            function.try_map(|aggregate| {
                let counts = |&row: &u32| {
                    plan.sides.as_ref().is_none_or(|sides| sides[row as usize] == side)
                        && aggregate.uses(plan.original_row(row as usize))
                };
                let rows: Vec<u32> = (0..plan.rows as u32).filter(counts).collect();
                if rows.len() < aggregate.least_rows() {
                    let needed = aggregate.least_rows();
                    return Err(Error::TooFewRows { needed, found: rows.len() });
                }
                fewest_rows = fewest_rows.min(rows.len());
                let own = |values: &[f64]| gather(&plan.arrange(values), &rows);
                let values: Vec<Vec<f64>> = aggregate.columns.iter().map(|x| own(x)).collect();
                let values = [&values[0][..], &values[values.len() - 1]];
                let (measure, weights) = (aggregate.measure, aggregate.weights.map(own));
                let weights = weights.as_deref();
                if measure.is_ranked() {
                    ranked.push(rank(measure, plan, &rows, values, weights));
                    return Ok(Input::Ranked(ranked.len() - 1));
                }
                Ok(Input::Summed(Summed::new(measure, &rows, values, weights, &mut columns)))
            })
        };
        let arithmetic = match plan.sides {
            None => of_side(0)?,
            Some(_) if plan.is_ratio => of_side(0)? / of_side(1)?,
            Some(_) => of_side(0)? - of_side(1)?,
        };
        let moments = Moments {
            formula: Combination(arithmetic),
            columns: columns.all,
            fixed_rows: columns.has_fixed_rows.then_some(plan.rows as f64),
        };
        let composite = Self { moments, ranked, rows: plan.rows, fewest_rows };
        let mut reader = composite.reader();
        if reader.of_counts(&vec![1; plan.rows], None).is_nan() {
            let cause = composite.moments.formula.obstacle(&reader.readings, plan.rows as f64);
            return Err(Error::Undefined { cause });
        }
        drop(reader);
        Ok(composite)
    }

    /// Whether it is a function of sums alone.
    pub fn is_summed(&self) -> bool {
        self.ranked.is_empty()
    }

    /// The columns to sum, with a row for each unit.
    pub fn by_unit(&self, plan: &Plan) -> Cow<'_, [Vec<f64>]> {
        self.moments.by_unit(plan)
    }

    pub fn reader(&self) -> Reader<'_> {
        let width = self.ranked.len() + self.moments.columns.len();
        Reader {
            composite: self,
            counters: self.ranked.iter().map(|each| each.counter()).collect(),
            influences: vec![vec![]; self.ranked.len()],
            readings: vec![0.0; width],
            slopes: vec![0.0; width],
        }
    }
}

/// A ranked aggregate of the values `x` and `y`, which lie in `rows`.
fn rank(
    measure: Measure,
    plan: &Plan,
    rows: &[u32],
    [x, y]: [&[f64]; 2],
    weights: Option<&[f64]>,
) -> Box<dyn ByCounts> {
    let order = ascending_rows(x);
    let (sorted, rows) = (gather(x, &order), gather(rows, &order));
    let weights = weights.map(|weights| gather(weights, &order));
    let statistic = measure.statistic();
    match (statistic, statistic.and_then(Statistic::probability), weights) {
        (_, Some(p), None) => Ranked::among(plan, rows, Quantile::new(sorted, p)),
        (_, Some(p), Some(weights)) => {
            Ranked::among(plan, rows, WeightedQuantile { sorted, weights, p })
        }
        (Some(Statistic::Trimmed(share)), ..) => {
            Ranked::among(plan, rows, Trimmed::new(sorted, share))
        }
        (Some(_), ..) => Ranked::among(plan, rows, Spearman::new(&sorted, &gather(y, &order))),
        (None, _, weights) => {
            let weights = weights.unwrap_or_else(|| vec![1.0; sorted.len()]);
            Ranked::among(plan, rows, Gini { sorted, weights })
        }
    }
}

/// Evaluates a [`Composite`] on one sample after another, with buffers that serve them all.
pub(crate) struct Reader<'a> {
    composite: &'a Composite,
    counters: Vec<Counter<'a>>,
    influences: Vec<Vec<f64>>,
    readings: Vec<f64>,
    slopes: Vec<f64>,
}

impl Reader<'_> {
    /// The value when each row is counted so many times, and if asked each row's influence.
    fn of_counts(&mut self, counts: &[u8], influence: Option<&mut [f64]>) -> f64 {
        let Moments { formula, columns, fixed_rows } = &self.composite.moments;
        let ranked = self.counters.len();
        column_sums([counts], columns, &mut self.readings[ranked..]);
        for (at, (counter, own)) in self.counters.iter_mut().zip(&mut self.influences).enumerate() {
            let own = influence.is_some().then(|| {
                own.resize(counts.len(), 0.0);
                &mut own[..]
            });
            self.readings[at] = counter(counts, own);
        }
        let slopes = influence.is_some().then_some(&mut self.slopes[..]);
        let value = formula.evaluate(&self.readings, *fixed_rows, slopes);
        if let Some(influence) = influence {
            combine(columns, &self.slopes[ranked..], influence);
            for (own, &slope) in self.influences.iter().zip(&self.slopes) {
                stat_math::vector::add_scaled(slope, own, influence);
            }
        }
        value
    }

    /// The value on so many `units` whose columns have these sums, and if asked its derivatives by
    /// them. Only ranked aggregates read the `counts` of the rows.
    pub fn of_sums(
        &mut self,
        sums: impl Iterator<Item = f64>,
        units: usize,
        counts: &[u8],
        slopes: Option<&mut [f64]>,
    ) -> f64 {
        let (ranked, summed) = self.readings.split_at_mut(self.counters.len());
        summed.iter_mut().zip(sums).for_each(|(reading, sum)| *reading = sum);
        for (reading, counter) in ranked.iter_mut().zip(&mut self.counters) {
            *reading = counter(counts, None);
        }
        self.composite.moments.formula.evaluate(&self.readings, Some(units as f64), slopes)
    }
}

impl Estimator for Composite {
    fn offset(&self) -> f64 {
        0.0
    }

    fn value(&self) -> f64 {
        self.reader().of_counts(&vec![1; self.rows], None)
    }

    fn influence(&self) -> Vec<f64> {
        let mut influence = vec![0.0; self.rows];
        self.reader().of_counts(&vec![1; self.rows], Some(&mut influence));
        influence
    }

    fn without_each(
        &self,
        plan: &Plan,
        need: Need,
        progress: &Progress,
    ) -> Result<Vec<f64>, Cancelled> {
        let mut ranked = Vec::new();
        for each in &self.ranked {
            ranked.push((each.offset(), each.without_each(plan, need, progress)?));
        }
        let (columns, rows) = (self.by_unit(plan), self.moments.fixed_rows.map(|rows| rows - 1.0));
        let (mut values, mut readings) = (Vec::with_capacity(plan.units()), Vec::new());
        leave_out(&columns, 0..plan.units(), &vec![0.0; columns.len()], &mut |sums| {
            readings.clear();
            readings.extend(ranked.iter().map(|(offset, without)| offset + without[values.len()]));
            readings.extend_from_slice(sums);
            values.push(self.moments.formula.evaluate(&readings, rows, None));
        });
        Ok(values)
    }

    fn replicates(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled> {
        if self.is_summed() {
            return self.moments.replicates(plan, runner, studentise);
        }
        runner.run(plan.cost(), 1, || {
            let (mut draw, mut reader) = (Draw::new(plan), self.reader());
            let mut influence = studentise.then(|| vec![0.0; plan.rows]);
            move |generator: &mut Generator, results: &mut [Replicate]| {
                for result in results {
                    draw.redraw(generator);
                    result.value = reader.of_counts(draw.count_rows(), influence.as_deref_mut());
                    result.variance =
                        influence.as_deref().map_or(0.0, |values| draw.variance(values));
                }
            }
        })
    }
}
