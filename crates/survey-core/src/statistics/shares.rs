//! Counts and shares of the levels of a category, or of the cells of a two-way table.

use std::sync::Arc;

use stat_types::{Groups, check_length};

use super::{Limits, Outcome, Outcomes, Plan, Scope, Statistic};
use crate::engine::{Summed, Sums};
use crate::{Design, Error, Query};

impl Design {
    /// The share of the population in each level. Intervals are symmetric in log odds, or Korn and
    /// Graubard's for a share of 0 or 1. R's `svymean` of a factor, and `svyciprop`.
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

    fn outcome(&self, count: Summed, whole: Option<&Summed>, weight: f64) -> Outcome {
        let share = count.quantity.value / weight;
        let spread = share * (1.0 - share);
        match whole {
            Some(whole) => {
                let quantity = count.quantity.over(&whole.quantity);
                Outcome {
                    spread: Some(spread),
                    ..Outcome::new(quantity, Limits::Share { case_squares: count.squares })
                }
            }
            None => {
                let spread = Some(spread * weight * weight);
                Outcome { spread, ..Outcome::new(count.quantity, Limits::Wald(count.sway)) }
            }
        }
    }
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

    fn usable(&self, rows: usize) -> Vec<bool> {
        vec![true; rows]
    }

    fn is_total(&self) -> bool {
        !self.as_shares
    }

    fn table_columns(&self) -> Option<usize> {
        self.columns.map(Groups::count)
    }

    fn plan<'a>(&'a self, _: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let parts = scope.cells.split(self.width(), |_, row| self.level(row));
        let mut sums = vec![Sums { has_sway: !self.as_shares, ..Sums::counts(Arc::new(parts)) }];
        sums.extend(self.as_shares.then(|| Sums::counts(scope.cells.clone())));
        let finish = move |mut summed: Vec<Vec<Summed>>| {
            let mut counts = summed.remove(0).into_iter();
            let outcomes = |cell: usize| -> Outcomes {
                let whole = summed.first().map(|wholes| &wholes[cell]);
                let weight = scope.supports[cell].weight;
                let counts = counts.by_ref().take(self.width());
                Ok(counts.map(|count| self.outcome(count, whole, weight)).collect())
            };
            Ok((0..scope.cells.count()).map(outcomes).collect())
        };
        Plan { sums, finish: Box::new(finish) }
    }
}
