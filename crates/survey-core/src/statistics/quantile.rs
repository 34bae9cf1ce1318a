use std::sync::Arc;

use stat_math::inference::critical_value;
use stat_math::order::{from_key, key};
use stat_math::parallel::{self, Job};
use stat_types::{Interval, Level};

use super::{Limits, Outcome, Outcomes, Plan, Scope, Statistic, has_no_negative, not_missing};
use crate::engine::{Metric, Quantity, Summed, Sums};
use crate::error::{check_setting, check_values};
use crate::{Design, Error, Note, Query};

/// A running weight this close to its target has reached it, so that rounding picks no quantile.
pub(super) const TIE: f64 = 1e-12;

/// Where Woodruff's interval of a quantile is anchored. Below, Q is the quantile function, F the
/// distribution function, q the estimate and s the standard error of F(q).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum QuantileInterval {
    /// From Q(p − t·s) to Q(F(q) + t·s), which keeps its level where many values are tied.
    #[default]
    AllowingForTies,
    /// From Q(F(q) − t·s) to Q(F(q) + t·s), as R's `svyquantile`.
    RCompatible,
}

impl Design {
    /// For each of `probs`, the smallest y whose cumulated weight reaches that share. The standard
    /// error is the width of Woodruff's interval over 2t. R's `svyquantile`.
    pub fn quantiles<'a>(
        &'a self,
        y: &'a [f64],
        probs: &'a [f64],
        interval: QuantileInterval,
    ) -> Query<'a> {
        Query::new(self, Quantiles { y, probs, interval })
    }

    /// The [quantile](Self::quantiles) at one half.
    pub fn median<'a>(&'a self, y: &'a [f64]) -> Query<'a> {
        self.quantiles(y, &[0.5], QuantileInterval::default())
    }
}

struct Quantiles<'a> {
    y: &'a [f64],
    probs: &'a [f64],
    interval: QuantileInterval,
}

/// A cell's distinct values in ascending order, and the weight up to and including each.
pub(super) struct Distribution {
    values: Vec<f64>,
    running: Vec<f64>,
}

impl Distribution {
    pub fn new(y: &[f64], weights: &[f64], rows: &[u32]) -> Self {
        let pair = |&row: &u32| (key(y[row as usize]), weights[row as usize]);
        let mut pairs: Vec<(u64, f64)> = rows.iter().map(pair).filter(|p| p.1 > 0.0).collect();
        pairs.sort_unstable_by_key(|pair| pair.0);
        let mut weight = 0.0;
        let step = |tied: &[(u64, f64)]| {
            weight += tied.iter().map(|pair| pair.1).sum::<f64>();
            (from_key(tied[0].0), weight)
        };
        let (values, running) = pairs.chunk_by(|a, b| a.0 == b.0).map(step).unzip();
        Self { values, running }
    }

    fn weight(&self) -> f64 {
        self.running[self.running.len() - 1]
    }

    /// The place of quantile `p` among the values.
    fn place(&self, p: f64) -> usize {
        let target = p * self.weight() * (1.0 - TIE);
        self.running.partition_point(|&weight| weight < target).min(self.values.len() - 1)
    }

    pub fn quantile(&self, p: f64) -> f64 {
        self.values[self.place(p)]
    }

    /// The value at which F is judged for quantile `p`: the quantile, or the value before it if it
    /// is the largest, where F is 1 in every sample.
    pub fn cut(&self, p: f64) -> f64 {
        self.values[self.place(p).min(self.values.len().saturating_sub(2))]
    }

    /// The largest share of the weight that is tied at one value of an interval.
    pub fn largest_heap(&self, interval: Interval) -> f64 {
        let first = self.values.partition_point(|&value| value < interval.lower());
        let end = self.values.partition_point(|&value| value <= interval.upper());
        let below = |at: usize| if at == 0 { 0.0 } else { self.running[at - 1] };
        (first..end).map(|at| self.running[at] - below(at)).fold(0.0, f64::max) / self.weight()
    }

    /// Woodruff's interval of quantile `p`, from the margin of error of F at its cut; `None` if it
    /// reaches past the data. With it comes the slope of the quantile in F, which gives it the
    /// covariances that contrasts and functions need.
    pub fn woodruff(&self, p: f64, margin: f64, rule: QuantileInterval) -> Option<(Interval, f64)> {
        let reached = self.running[self.place(p)] / self.weight();
        let anchor = if rule == QuantileInterval::RCompatible { reached } else { p };
        (anchor - margin >= 0.0 && anchor + margin <= 1.0).then_some(())?;
        let interval =
            Interval::new(self.quantile(anchor - margin), self.quantile(reached + margin));
        Some((interval, if margin > 0.0 { -interval.width() / (2.0 * margin) } else { 0.0 }))
    }
}

impl Scope {
    /// The critical value behind Woodruff's interval in a cell. Unless that interval `is_reported`
    /// it gives only a standard error, which like a p-value must not move with the level.
    pub(super) fn woodruff_t(&self, design: &Design, cell: usize, is_reported: bool) -> f64 {
        let level = if is_reported { self.level } else { Level::default() };
        let df = self.supports[cell].df(design);
        df.map_or(f64::NAN, |df| critical_value(level, self.intervals.df(df)))
    }
}

impl Quantiles<'_> {
    /// The cuts of a cell in ascending order, one per probability.
    fn cuts(&self, distribution: &Distribution) -> Vec<f64> {
        let probs = self.probs.iter().filter(|_| !distribution.values.is_empty());
        let mut cuts: Vec<f64> = probs.map(|&p| distribution.cut(p)).collect();
        cuts.sort_unstable_by(f64::total_cmp);
        cuts
    }

    /// Quantile `p`, from F at its cut and the critical value.
    fn outcome(
        &self,
        p: f64,
        of: &Distribution,
        share: Quantity,
        t: f64,
        metric: &Metric,
    ) -> Outcome {
        let (value, error) = (of.quantile(p), metric.variance(&share).sqrt());
        match of.woodruff(p, t * error, self.interval) {
            Some((interval, slope)) => {
                Outcome::new(share.rescaled(value, slope), Limits::Given(interval))
            }
            None => Outcome::new(share.rescaled(value, 0.0), Limits::Unknown(Note::Unbounded)),
        }
    }
}

impl Statistic for Quantiles<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        for &p in self.probs {
            check_setting("a probability", p, (0.0..=1.0).contains(&p), "between 0 and 1")?;
        }
        check_values(self.y, rows)
    }

    fn terms(&self) -> Vec<String> {
        self.probs.iter().map(|p| format!("quantile {p}")).collect()
    }

    fn usable(&self, _: usize) -> Vec<bool> {
        not_missing(self.y)
    }

    fn is_never_negative(&self) -> bool {
        has_no_negative(self.y)
    }

    /// The cuts split each cell into parts. Counting the parts takes one pass over the replicates,
    /// however many probabilities there are, and their running sums give F at every cut.
    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let (cells, parts) = (&scope.cells, self.probs.len() + 1);
        let sorted = parallel::map(cells.count(), cells.rows().len(), |cell| {
            let distribution = Distribution::new(self.y, design.weights(), cells.of(cell));
            (self.cuts(&distribution), distribution)
        });
        let part = |cell: usize, row: usize| sorted[cell].0.partition_point(|&c| c < self.y[row]);
        let sums = vec![Sums::counts(Arc::new(cells.split(parts, part)))];

        let finish = move |summed: Vec<Vec<Summed>>| {
            let metric = design.metric();
            let outcomes = |cell: usize| -> Outcomes {
                let (cuts, distribution) = &sorted[cell];
                if distribution.values.is_empty() {
                    return Err(Note::NoRows);
                }
                let mut running: Vec<Quantity> = Vec::new();
                for Summed { quantity, .. } in &summed[0][cell * parts..][..parts] {
                    let sum = running.last().map(|sum| sum.plus(1.0, quantity, &metric));
                    running.push(sum.unwrap_or_else(|| quantity.clone()));
                }
                let t = scope.woodruff_t(design, cell, !scope.is_contrast);
                let outcome = |&p: &f64| {
                    let part = cuts.partition_point(|&cut| cut < distribution.cut(p));
                    let share = running[part].over(&running[parts - 1]);
                    self.outcome(p, distribution, share, t, &metric)
                };
                Ok(self.probs.iter().map(outcome).collect())
            };
            Ok(Job::new(&scope.progress, cells.rows().len()).map(cells.count(), outcomes)?)
        };
        Plan { sums, finish: Box::new(finish) }
    }
}
