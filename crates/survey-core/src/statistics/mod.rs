//! The statistics that a [`Query`](crate::Query) can estimate, each in terms of the engine.

mod aggregate;
mod curve;
mod custom;
mod function;
mod gini;
mod index;
mod inequality;
mod moments;
mod poverty;
mod quantile;
mod shares;
mod sorted;
mod table;
mod totals;

use std::sync::Arc;

use stat_types::{Adjustment, Interval, Level, Progress, first_invalid};

pub use aggregate::Aggregate;
pub use curve::KernelWeights;
pub(crate) use custom::Custom;
pub use function::Function;
pub(crate) use function::Jumps;
pub use index::Index;
pub use poverty::PovertyLine;
pub use quantile::QuantileInterval;
pub use table::RaoScott;

use crate::engine::{Cells, Figures, PlainSum, Quantity, Study, Summed, Sums, Support};
use crate::{Design, Error, Intervals, Note};

pub(crate) trait Statistic: Send + Sync {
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

    /// Whether R takes its degrees of freedom from a domain that still has its missing values.
    fn keeps_missing_in_r(&self) -> bool {
        false
    }

    /// The number of columns, if the terms are the cells of a two-way table.
    fn table_columns(&self) -> Option<usize> {
        None
    }

    /// The range that it usually lies within, and that its interval then keeps to.
    fn bounds(&self) -> Option<(f64, f64)> {
        None
    }

    /// Whether no sample could make it negative. A ratio of two then has a logarithm.
    fn is_never_negative(&self) -> bool {
        self.bounds().is_some_and(|(low, _)| low >= 0.0)
    }

    /// The only sum of its plan, if that is a plain one.
    fn plain_sum(&self) -> Option<PlainSum<'_>> {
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
    /// Whether the cells are compared in pairs.
    pub is_contrast: bool,
    pub progress: Progress,
}

impl Scope {
    /// `study`, if intervals are adjusted.
    fn study(&self, study: Study) -> Option<Study> {
        Some(study).filter(|_| self.intervals == Intervals::Adjusted)
    }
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
    /// The [spread](crate::engine::Figures::spread), where the design effect is defined.
    pub spread: Option<f64>,
    /// The rows that a share or a count counts.
    pub cases: Option<usize>,
    /// The degrees of freedom that the estimator takes from its domain.
    pub df_used: f64,
    pub jumps: Option<Jumps>,
}

impl Outcome {
    pub fn new(quantity: Quantity, limits: Limits) -> Self {
        Self { quantity, limits, spread: None, cases: None, df_used: 0.0, jumps: None }
    }
}

/// How an outcome gets its interval.
#[derive(Debug, Clone)]
pub(crate) enum Limits {
    /// Those of t, or of an adjustment.
    Wald(Option<Adjustment>),
    /// Those of its logarithm, whose adjustment this is.
    Log(Adjustment),
    /// Those of a share, whose variance has these effective degrees of freedom.
    Share {
        df: f64,
    },
    Given(Interval),
    /// It has neither an interval nor a standard error.
    Unknown(Note),
}

impl Limits {
    /// Those of a share with this variance by row, from the `figures` of its whole domain.
    fn of_share(variance: f64, row_variance: f64, figures: &Figures) -> Self {
        let df = figures.evidence.map(|evidence| evidence.tally.df(row_variance / variance));
        Self::Share { df: df.unwrap_or(f64::INFINITY) }
    }
}

/// Whether a variance is no more than the rounding of its estimate.
fn is_rounding(variance: f64, value: f64) -> bool {
    variance.sqrt() <= 1e-9 * value.abs()
}

fn has_no_negative(values: &[f64]) -> bool {
    first_invalid(values, |value| (value >= 0.0) | value.is_nan()).is_none()
}

fn not_missing(values: &[f64]) -> Vec<bool> {
    values.iter().map(|value| !value.is_nan()).collect()
}
