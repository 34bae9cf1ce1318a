//! Counts and shares of the levels of a category, or of the cells of a two-way table.

use std::sync::Arc;

use stat_types::{Groups, check_length};

use super::{Limits, Outcome, Outcomes, Plan, Scope, Statistic};
use crate::engine::{Metric, Study, Summed, Sums};
use crate::{Design, Error, Query};

impl Design {
    /// The share of the population in each level. Intervals are Korn and Graubard's, and the
    /// plain ones are symmetric in log odds. R's `svymean` of a factor, and `svyciprop`.
    pub fn shares<'a>(&'a self, levels: &'a Groups) -> Query<'a> {
        Query::new(self, Levels { rows: levels, columns: None, as_shares: true })
    }

    /// The population of each level. R's `svytotal` of a factor.
    pub fn counts<'a>(&'a self, levels: &'a Groups) -> Query<'a> {
        Query::new(self, Levels { rows: levels, columns: None, as_shares: false })
    }

    /// The [share](Self::shares) of each cell of a two-way table, row after row.
    /// [`Estimates::independence`](crate::Estimates::independence) tests the table.
    pub fn table<'a>(&'a self, rows: &'a Groups, columns: &'a Groups) -> Query<'a> {
        Query::new(self, Levels { rows, columns: Some(columns), as_shares: true })
    }
}

struct Levels<'a> {
    rows: &'a Groups,
    columns: Option<&'a Groups>,
    as_shares: bool,
}

impl Levels<'_> {
    fn level(&self, row: usize) -> usize {
        let level = self.rows.codes()[row] as usize;
        self.columns.map_or(level, |c| level * c.count() + c.codes()[row] as usize)
    }
}

/// A level's count, or its share of the `whole` domain, which has this `weight`.
fn outcome(count: Summed, whole: Option<&Summed>, weight: f64, metric: &Metric) -> Outcome {
    let (share, cases) = (count.quantity.value / weight, Some(count.figures.cases));
    let spread = share * (1.0 - share);
    let Some(whole) = whole else {
        let (spread, limits) =
            (Some(spread * weight * weight), Limits::Wald(count.adjustment(metric)));
        return Outcome { spread, cases, ..Outcome::new(count.quantity, limits) };
    };
    let quantity = count.quantity.over(&whole.quantity);
    // Σw²(y − share)², from the Σw² of the cases and of all rows.
    let [own, all] = [&count, whole].map(|summed| summed.figures.row_variance / weight / weight);
    let row_variance = own * (1.0 - 2.0 * share) + all * share * share;
    let limits = Limits::of_share(metric.variance(&quantity), row_variance, &whole.figures);
    Outcome { spread: Some(spread), cases, ..Outcome::new(quantity, limits) }
}

impl Statistic for Levels<'_> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        let mut groups = self.columns.into_iter().chain([self.rows]);
        Ok(groups.try_for_each(|groups| check_length("levels", rows, groups.len()))?)
    }

    fn terms(&self) -> Vec<String> {
        let name = |term: usize| match self.columns {
            Some(columns) => {
                let (row, column) = (term / columns.count(), term % columns.count());
                format!("{}, {}", self.rows.label(row), columns.label(column))
            }
            None => self.rows.label(term),
        };
        (0..self.width()).map(name).collect()
    }

    fn width(&self) -> usize {
        self.rows.count() * self.columns.map_or(1, Groups::count)
    }

    fn is_never_negative(&self) -> bool {
        true
    }

    fn usable(&self, rows: usize) -> Vec<bool> {
        vec![true; rows]
    }

    fn keeps_missing_in_r(&self) -> bool {
        true
    }

    fn is_total(&self) -> bool {
        !self.as_shares
    }

    fn table_columns(&self) -> Option<usize> {
        self.columns.map(Groups::count)
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let parts = scope.cells.split(self.width(), |_, row| self.level(row));
        let study = scope.study(Study::Total).filter(|_| !self.as_shares);
        let mut sums = vec![Sums { study, ..Sums::counts(Arc::new(parts)) }];
        if self.as_shares {
            sums.push(Sums {
                study: scope.study(Study::Quotient),
                ..Sums::counts(scope.cells.clone())
            });
        }
        let finish = move |mut summed: Vec<Vec<Summed>>| {
            let (mut counts, metric) = (summed.remove(0).into_iter(), design.metric());
            let outcomes = |cell: usize| -> Outcomes {
                let whole = summed.first().map(|wholes| &wholes[cell]);
                let weight = scope.supports[cell].weight;
                let counts = counts.by_ref().take(self.width());
                Ok(counts.map(|count| outcome(count, whole, weight, &metric)).collect())
            };
            Ok((0..scope.cells.count()).map(outcomes).collect())
        };
        Plan { sums, finish: Box::new(finish) }
    }
}
