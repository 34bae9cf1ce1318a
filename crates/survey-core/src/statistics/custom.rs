//! Any [`Estimator`] as a statistic.

use super::{Limits, Outcome, Outcomes, Plan, Scope, Statistic};
use crate::engine::{Fitted, Metric};
use crate::{Design, Error, Estimator, Fit, Query};

impl Design {
    /// Estimates a statistic of the caller's own, with the variance that suits this design.
    pub fn custom<'a>(&'a self, estimator: impl Estimator + 'a) -> Query<'a> {
        Query::new(self, Custom::new(estimator))
    }
}

pub(crate) struct Custom<E> {
    pub estimator: E,
    /// Whether its scale has already allowed for skewness, as that of log odds has.
    pub is_symmetric: bool,
    pub bounds: Option<(f64, f64)>,
}

impl<E> Custom<E> {
    pub fn new(estimator: E) -> Self {
        Self { estimator, is_symmetric: false, bounds: None }
    }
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

    fn bounds(&self) -> Option<(f64, f64)> {
        self.bounds
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a> {
        let metric = design.metric();
        let of_cell = move |(cell, fitted): (usize, Fitted)| {
            let df = scope.supports[cell].df(design);
            let df_used = |fit: &dyn Fit| df.map_or(0.0, |df| df - self.estimator.df(df, fit));
            outcomes(fitted, &metric, df_used, self.is_symmetric)
        };
        let finish = move |_| {
            let fitted = design.fit_cells(&self.estimator, scope)?;
            Ok(fitted.into_iter().enumerate().map(of_cell).collect())
        };
        Plan { sums: Vec::new(), finish: Box::new(finish) }
    }
}

/// The outcomes of one cell's fit, which takes `df_used` from its domain.
pub(super) fn outcomes(
    fitted: Fitted,
    metric: &Metric,
    df_used: impl FnOnce(&dyn Fit) -> f64,
    is_symmetric: bool,
) -> Outcomes {
    let (fit, quantities) = fitted?;
    let df_used = df_used(&*fit);
    let mut outcomes = Vec::new();
    for (term, (quantity, mut adjustment)) in quantities.into_iter().enumerate() {
        if let Some(adjustment) = adjustment.as_mut().filter(|_| is_symmetric) {
            adjustment.skewness = 0.0;
        }
        let objection = fit.objection(term, metric.variance(&quantity));
        let limits = objection.map_or(Limits::Wald(adjustment), Limits::Unknown);
        outcomes.push(Outcome { df_used, ..Outcome::new(quantity, limits) });
    }
    Ok(outcomes)
}
