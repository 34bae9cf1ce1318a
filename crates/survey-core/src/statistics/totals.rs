//! Totals, means and ratios.

use std::borrow::Cow;

use stat_types::first_invalid;

use super::{Limits, Outcome, Plan, Scope, Statistic, has_no_negative, not_missing};
use crate::engine::{Metric, Per, PlainSum, Study, Summed, Sums};
use crate::error::check_values;
use crate::{Design, Error, Note, Query};

impl Design {
    /// The size of the population: the sum of the weights.
    pub fn population(&self) -> Query<'_> {
        Query::new(self, Total { name: "population", y: None, per: Per::Nothing })
    }

    /// The total Σ wy. Here and in every estimator, NaN marks a missing value. R's `svytotal`.
    pub fn total<'a>(&'a self, y: &'a [f64]) -> Query<'a> {
        Query::new(self, Total { name: "total", y: Some(y), per: Per::Nothing })
    }

    /// The mean Σ wy / Σ w. If `y` holds only 0 and 1, it gets the interval of a
    /// [share](Self::shares). R's `svymean`.
    pub fn mean<'a>(&'a self, y: &'a [f64]) -> Query<'a> {
        Query::new(self, Total { name: "mean", y: Some(y), per: Per::Unit })
    }

    /// The ratio Σ wy / Σ wx over the rows that have both values. R's `svyratio`.
    pub fn ratio<'a>(&'a self, y: &'a [f64], x: &'a [f64]) -> Query<'a> {
        Query::new(self, Total { name: "ratio", y: Some(y), per: Per::Total(x) })
    }
}

struct Total<'a> {
    name: &'static str,
    y: Option<&'a [f64]>,
    per: Per<'a>,
}

impl Total<'_> {
    fn is_share(&self) -> bool {
        let is_binary = |y: f64| (y == 0.0) | (y == 1.0) | y.is_nan();
        match (self.y, self.per) {
            // Most variables show within a few rows that they are none.
            (Some(y), Per::Unit) => y.chunks(256).all(|y| first_invalid(y, is_binary).is_none()),
            _ => false,
        }
    }
}

impl Statistic for Total<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        if let Per::Total(x) = self.per {
            check_values(x, rows)?;
        }
        self.y.map_or(Ok(()), |y| check_values(y, rows))
    }

    fn terms(&self) -> Vec<String> {
        vec![self.name.into()]
    }

    fn usable(&self, rows: usize) -> Vec<bool> {
        let mut usable = self.y.map_or_else(|| vec![true; rows], not_missing);
        if let Per::Total(x) = self.per {
            usable.iter_mut().zip(x).for_each(|(usable, x)| *usable &= !x.is_nan());
        }
        usable
    }

    fn keeps_missing_in_r(&self) -> bool {
        true
    }

    fn is_total(&self) -> bool {
        matches!(self.per, Per::Nothing)
    }

    fn is_never_negative(&self) -> bool {
        let denominator = if let Per::Total(x) = self.per { Some(x) } else { None };
        self.y.into_iter().chain(denominator).all(has_no_negative)
    }

    fn plain_sum(&self) -> Option<PlainSum<'_>> {
        let y = self.y.filter(|_| !matches!(self.per, Per::Total(_)))?;
        Some(PlainSum { y, is_total: self.is_total() })
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let values = self.y.map(Cow::Borrowed);
        let (is_share, metric) = (self.is_share(), design.metric());
        let study = scope.study(if self.is_total() { Study::Total } else { Study::Quotient });
        let outcomes = move |summed: Summed| match self.per {
            _ if summed.quantity.value.is_finite() => Ok(vec![outcome(summed, is_share, &metric)]),
            Per::Total(_) => Err(Note::ZeroDenominator),
            _ => Err(Note::Overflow),
        };
        Plan {
            sums: vec![Sums { cells: scope.cells.clone(), values, per: self.per, study }],
            finish: Box::new(move |summed| {
                Ok(summed.into_iter().flatten().map(outcomes).collect())
            }),
        }
    }
}

/// The outcome of a sum that has a value.
pub(super) fn outcome(summed: Summed, is_share: bool, metric: &Metric) -> Outcome {
    let Summed { quantity, figures } = &summed;
    let limits = if is_share {
        Limits::of_share(metric.variance(quantity), figures.row_variance, figures)
    } else {
        Limits::Wald(summed.adjustment(metric))
    };
    let (spread, cases) = (Some(figures.spread), is_share.then_some(figures.cases));
    Outcome { spread, cases, ..Outcome::new(summed.quantity, limits) }
}
