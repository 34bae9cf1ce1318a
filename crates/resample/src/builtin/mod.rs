//! The fast paths of the built-in statistics. None builds a resample: each works from how often
//! every row was drawn.

mod combination;
mod composite;
mod moments;
mod quantile;
mod ranked;
mod spearman;
mod trimmed;
mod weighted;

use std::borrow::Cow;

use crate::Statistic;
use crate::runner::Runner;
use crate::scheme::Plan;
pub(crate) use composite::{Composite, Reader};
use moments::Moments;
use quantile::Quantile;
use ranked::Ranked;
use spearman::Spearman;
use stat_types::{Cancelled, Progress, gather};
use trimmed::Trimmed;

/// A statistic on one resample.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Replicate {
    pub value: f64,
    /// The closed-form variance, if the run studentises.
    pub variance: f64,
}

/// A statistic prepared for one data set, whose rows are in the plan's order.
///
/// Its values are all less [`offset`](Self::offset), so that small differences between them keep
/// their digits when the data lie far from zero.
pub(crate) trait Estimator {
    fn offset(&self) -> f64;

    fn value(&self) -> f64;

    /// How much the value moves when each row is counted once more, to first order.
    fn influence(&self) -> Vec<f64>;

    /// The value without each unit in turn.
    fn without_each(
        &self,
        plan: &Plan,
        need: Need,
        progress: &Progress,
    ) -> Result<Vec<f64>, Cancelled>;

    fn replicates(
        &self,
        plan: &Plan,
        runner: &Runner,
        studentise: bool,
    ) -> Result<Vec<Replicate>, Cancelled>;
}

/// What jackknife values are wanted for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    Exact,
    /// Only their skewness matters, so first order will do where exact values are dear.
    Skewness,
}

/// Prepares a statistic for checked columns in the caller's order.
pub(crate) fn prepare(statistic: Statistic, columns: &[&[f64]], plan: &Plan) -> Box<dyn Estimator> {
    let columns: Vec<Cow<[f64]>> = columns.iter().map(|column| plan.arrange(column)).collect();
    let (x, y) = (&columns[0], &columns[columns.len() - 1]);
    if let Some(p) = statistic.probability() {
        return Box::new(Ranked::new(plan, x, |sorted, _| Quantile::new(sorted, p)));
    }
    match statistic {
        Statistic::Trimmed(share) => {
            Box::new(Ranked::new(plan, x, |sorted, _| Trimmed::new(sorted, share)))
        }
        Statistic::Spearman => {
            Box::new(Ranked::new(plan, x, |sorted, rows| Spearman::new(&sorted, &gather(y, rows))))
        }
        _ => Box::new(Moments::new(statistic, x, y, plan)),
    }
}

/// The sign with which each side enters a difference.
const SIGNS: [f64; 2] = [1.0, -1.0];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Groups;
    use crate::scheme::Scheme;

    /// In a large sample, leaving a row out undoes its influence.
    #[test]
    fn influence_values_are_the_limit_of_the_jackknife() {
        let n = 2_003;
        let x: Vec<f64> = (0..n).map(|row| (f64::from(row).sin().exp() * 50.0).round()).collect();
        let y: Vec<f64> =
            x.iter().zip(0..).map(|(x, row)| x + 90.0 * f64::from(row * row).cos()).collect();
        let between = Some(Groups::from_keys((0..n).map(|row| row % 2)).0);
        for scheme in [Scheme::default(), Scheme { between, ..Scheme::default() }] {
            let plan = Plan::new(&scheme, x.len()).unwrap();
            for name in ["mean", "var", "sd", "geomean", "trimmed:0.15", "cor", "spearman", "ratio"]
            {
                let estimator = prepare(name.parse().unwrap(), &[&x, &y], &plan);
                let (influence, without) = (
                    estimator.influence(),
                    estimator.without_each(&plan, Need::Exact, Progress::NONE).unwrap(),
                );
                let sums: Vec<f64> = influence.iter().zip(&without).map(|(a, b)| a + b).collect();
                for stratum in &plan.strata {
                    let spread = |values: &[f64]| {
                        stat_math::vector::variance(&values[stratum.units.clone()]).sqrt()
                    };
                    assert!(spread(&sums) < 0.01 * spread(&influence), "{name}");
                }
            }
        }
    }
}
