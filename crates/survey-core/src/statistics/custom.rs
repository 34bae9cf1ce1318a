//! Any [`Estimator`] as a statistic.

use super::{Limits, Outcome, Outcomes, Plan, Scope, Statistic};
use crate::engine::Fitted;
use crate::{Design, Error, Estimator, Query};

impl Design {
    /// Estimates a statistic of the caller's own, with the variance that suits this design.
    pub fn custom<'a>(&'a self, estimator: impl Estimator + 'a) -> Query<'a> {
        Query::new(self, Custom { estimator, skewed_within: None })
    }

    /// The same, with intervals that allow for skewness and stay within `bounds`.
    pub(super) fn skewed<'a>(
        &'a self,
        estimator: impl Estimator + 'a,
        bounds: (f64, f64),
    ) -> Query<'a> {
        Query::new(self, Custom { estimator, skewed_within: Some(bounds) })
    }
}

struct Custom<E> {
    estimator: E,
    skewed_within: Option<(f64, f64)>,
}

impl<E: Estimator> Statistic for Custom<E> {
    fn check(&self, rows: usize) -> Result<(), Error> {
        self.estimator.check(rows)
    }

    fn terms(&self) -> Vec<String> {
        self.estimator.terms()
    }

    fn usable(&self, rows: usize) -> Vec<bool> {
        (0..rows).map(|row| self.estimator.uses(row)).collect()
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let outcomes = move |(cell, fitted): (usize, Fitted)| -> Outcomes {
            let (fit, quantities) = fitted?;
            let df = scope.supports[cell].df(design);
            let df_used = df.map_or(0.0, |df| df - self.estimator.df(df, &*fit));
            let metric = design.metric();
            let outcome = |(term, quantity)| {
                let shape = |bounds| design.shape(&*fit, term, scope.cells.of(cell), bounds);
                let limits =
                    self.skewed_within.and_then(shape).map_or(Limits::Wald, Limits::Skewed);
                let objection = fit.objection(term, metric.variance(&quantity));
                let limits = objection.map_or(limits, Limits::Unknown);
                Outcome { df_used, ..Outcome::new(quantity, limits) }
            };
            Ok(quantities.into_iter().enumerate().map(outcome).collect())
        };
        let finish = move |_| {
            let fitted = design.fit_cells(&self.estimator, &scope.cells)?;
            Ok(fitted.into_iter().enumerate().map(outcomes).collect())
        };
        Plan { sums: Vec::new(), finish: Box::new(finish) }
    }
}
