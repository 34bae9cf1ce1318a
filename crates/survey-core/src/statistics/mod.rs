//! The statistics that a [`Query`](crate::Query) can estimate, each in terms of the engine.

mod custom;
mod gini;
mod quantile;
mod shares;
mod table;
mod totals;

use std::sync::Arc;

use stat_types::{Interval, Level, Progress};

pub(crate) use custom::Custom;
pub use quantile::QuantileInterval;
pub use table::RaoScott;

use crate::engine::{Cells, Quantity, Summed, Sums, Support};
use crate::sway::{Sway, Tolerance};
use crate::{Design, Error, Intervals, Note};

pub(crate) trait Statistic: Sync {
    /// Checks the inputs against the number of rows.
    fn check(&self, rows: usize) -> Result<(), Error>;

    fn terms(&self) -> Vec<String>;

    /// The number of terms.
    fn width(&self) -> usize {
        self.terms().len()
    }

    /// Whether each row has the values needed.
    fn usable(&self, rows: usize) -> Vec<bool>;

    /// Whether it varies even if all of its rows lie in one PSU.
    fn is_total(&self) -> bool {
        false
    }

    /// The number of columns, if the terms are the cells of a two-way table.
    fn table_columns(&self) -> Option<usize> {
        None
    }

    /// How much skewness its plain interval can bear.
    fn tolerance(&self) -> Tolerance {
        Tolerance::OF_SUMS
    }

    /// The range that it usually lies within, and that its interval then keeps to.
    fn bounds(&self) -> Option<(f64, f64)> {
        None
    }

    fn plan<'a>(&'a self, design: &'a Design, scope: &'a Scope) -> Plan<'a>;
}

/// The cells that a statistic is estimated in.
pub(crate) struct Scope {
    pub cells: Arc<Cells>,
    pub supports: Vec<Support>,
    pub level: Level,
    pub intervals: Intervals,
    pub progress: Progress,
}

/// The sums that a statistic needs, and the way from them to its outcomes. The two are apart so
/// that several statistics can share one reading of the replicates.
pub(crate) struct Plan<'a> {
    pub sums: Vec<Sums<'a>>,
    pub finish: Finish<'a>,
}

pub(crate) type Finish<'a> = Box<dyn FnOnce(Vec<Vec<Summed>>) -> Result<Vec<Outcomes>, Error> + 'a>;

/// The terms of one cell.
pub(crate) type Outcomes = Result<Vec<Outcome>, Note>;

pub(crate) struct Outcome {
    pub quantity: Quantity,
    pub limits: Limits,
    /// [`Summed::spread`], where the design effect is defined.
    pub spread: Option<f64>,
    /// The degrees of freedom that the estimator takes from its domain.
    pub df_used: f64,
}

impl Outcome {
    pub fn new(quantity: Quantity, limits: Limits) -> Self {
        Self { quantity, limits, spread: None, df_used: 0.0 }
    }
}

/// How an outcome gets its interval.
#[derive(Debug, Clone)]
pub(crate) enum Limits {
    /// Those of t, adjusted where a few units sway the estimate.
    Wald(Sway),
    /// Those of a proportion, whose cases have this sum of squared weights.
    Share {
        case_squares: f64,
    },
    Given(Interval),
    /// It has neither an interval nor a standard error.
    Unknown(Note),
}

impl Limits {
    pub fn sway(&self) -> Sway {
        if let Self::Wald(sway) = self { *sway } else { Sway::NONE }
    }
}

fn not_missing(values: &[f64]) -> Vec<bool> {
    values.iter().map(|value| !value.is_nan()).collect()
}
