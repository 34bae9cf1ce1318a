//! Totals, means, ratios and poverty measures.

use std::borrow::Cow;

use stat_types::first_invalid;

use super::{Limits, Outcome, Plan, Scope, Statistic, not_missing};
use crate::engine::{Per, Study, Summed, Sums};
use crate::error::{check_setting, check_values};
use crate::{Design, Error, Note, Query};

impl Design {
    /// The size of the population: the sum of the weights.
    pub fn population(&self) -> Query<'_> {
        Query::new(self, Total { name: "population", y: None, per: Per::Nothing, poverty: None })
    }

    /// The total Σ wy. Here and in every estimator, NaN marks a missing value. R's `svytotal`.
    pub fn total<'a>(&'a self, y: &'a [f64]) -> Query<'a> {
        Query::new(self, Total { name: "total", y: Some(y), per: Per::Nothing, poverty: None })
    }

    /// The mean Σ wy / Σ w. If `y` holds only 0 and 1, it gets the interval of a
    /// [share](Self::shares). R's `svymean`.
    pub fn mean<'a>(&'a self, y: &'a [f64]) -> Query<'a> {
        Query::new(self, Total { name: "mean", y: Some(y), per: Per::Unit, poverty: None })
    }

    /// The ratio Σ wy / Σ wx over the rows that have both values. R's `svyratio`.
    pub fn ratio<'a>(&'a self, y: &'a [f64], x: &'a [f64]) -> Query<'a> {
        Query::new(self, Total { name: "ratio", y: Some(y), per: Per::Total(x), poverty: None })
    }

    /// Foster, Greer and Thorbecke's measure of poverty: the mean of ((line − y)/line)^α, taken as
    /// 0 from the line up. An `alpha` of 0 gives the share of the poor, 1 the poverty gap and 2 its
    /// severity.
    pub fn poverty<'a>(&'a self, y: &'a [f64], line: f64, alpha: f64) -> Query<'a> {
        let poverty = Some(Poverty { line, alpha });
        Query::new(self, Total { name: "poverty", y: Some(y), per: Per::Unit, poverty })
    }
}

struct Total<'a> {
    name: &'static str,
    y: Option<&'a [f64]>,
    per: Per<'a>,
    poverty: Option<Poverty>,
}

#[derive(Clone, Copy)]
struct Poverty {
    line: f64,
    alpha: f64,
}

impl Poverty {
    fn of(self, y: f64) -> f64 {
        if y < self.line { (1.0 - y / self.line).powf(self.alpha) } else { 0.0 }
    }
}

impl Total<'_> {
    fn is_share(&self) -> bool {
        let is_binary = |y: f64| (y == 0.0) | (y == 1.0) | y.is_nan();
        match (self.poverty, self.y, self.per) {
            (Some(poverty), ..) => poverty.alpha == 0.0,
            (None, Some(y), Per::Unit) => first_invalid(y, is_binary).is_none(),
            _ => false,
        }
    }
}

impl Statistic for Total<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        if let Some(Poverty { line, alpha }) = self.poverty {
            check_setting("the poverty line", line, line > 0.0 && line.is_finite(), "positive")?;
            check_setting("alpha", alpha, alpha >= 0.0 && alpha.is_finite(), "0 or more")?;
        }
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

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let values = self.y.map(|y| match self.poverty {
            Some(poverty) => y.iter().map(|&y| poverty.of(y)).collect(),
            None => Cow::Borrowed(y),
        });
        let (is_share, metric) = (self.is_share(), design.metric());
        let study = scope.study(if self.is_total() { Study::Total } else { Study::Quotient });
        let outcomes = move |summed: Summed| match self.per {
            _ if summed.quantity.value.is_finite() => {
                let Summed { quantity, figures } = &summed;
                let limits = if is_share {
                    Limits::of_share(metric.variance(quantity), figures.row_variance, figures)
                } else {
                    Limits::Wald(summed.adjustment(&metric))
                };
                let (spread, cases) = (Some(figures.spread), is_share.then_some(figures.cases));
                Ok(vec![Outcome { spread, cases, ..Outcome::new(summed.quantity, limits) }])
            }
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
