//! Any [`Estimator`] as a statistic.

use super::{Limits, Outcome, Outcomes, Plan, Scope, Statistic};
use crate::engine::{Fitted, Support};
use crate::{Design, Error, Estimator, Query};

impl Design {
    /// Estimates a statistic of the caller's own, with the variance that suits this design.
    pub fn custom<'a>(&'a self, estimator: impl Estimator + 'a) -> Query<'a> {
        Query::new(self, Custom(estimator))
    }
}

struct Custom<E>(E);

impl<E: Estimator> Statistic for Custom<E> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        self.0.check(rows)
    }

    fn terms(&self) -> Vec<String> {
        self.0.terms()
    }

    fn usable(&self, rows: usize) -> Vec<bool> {
        (0..rows).map(|row| self.0.uses(row)).collect()
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let outcomes = move |(fitted, support): (Fitted, &Support)| -> Outcomes {
            let (fit, quantities) = fitted?;
            let df_used = support.df(design).map_or(0.0, |df| df - self.0.df(df, &*fit));
            let outcome = |quantity| Outcome { df_used, ..Outcome::new(quantity, Limits::Wald) };
            Ok(quantities.into_iter().map(outcome).collect())
        };
        let finish = move |_| {
            let fitted = design.fit_cells(&self.0, &scope.cells)?;
            Ok(fitted.into_iter().zip(&scope.supports).map(outcomes).collect())
        };
        Plan { sums: Vec::new(), finish: Box::new(finish) }
    }
}
