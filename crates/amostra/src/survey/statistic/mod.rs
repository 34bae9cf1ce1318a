//! The statistics of a survey. Each is one file, whose struct holds its settings and implements
//! [`Estimand`]. Listing it in `command/list.rs` gives it to the command, Python and R.

mod flows;
mod function;
mod gini;
mod inequality;
mod lorenz;
mod mean;
mod poverty;
mod quantile;
mod ratio;
mod table;
mod total;
mod variables;

use survey_core::Estimates;

pub(super) use flows::Flows;
pub use poverty::Line;

use super::{Sample, SurveyDesign};
use crate::settings::{self, Settings};
use crate::{Column, Report, Result};

/// What a survey estimates. Missing values are left out variable by variable.
#[allow(non_snake_case, reason = "`Statistic::Mean { y }` reads as the choice that it is")]
pub mod Statistic {
    pub use super::function::Function;
    pub use super::gini::Gini;
    pub use super::inequality::Inequality;
    pub use super::lorenz::Lorenz;
    pub use super::mean::Mean;
    pub use super::poverty::Poverty;
    pub use super::quantile::Quantile;
    pub use super::ratio::Ratio;
    pub use super::table::{Shares, Table};
    pub use super::total::Total;
}

/// One of the [`Statistic`]s.
pub trait Estimand: Settings + Clone + Send + Sync + 'static {
    /// Its name as a command.
    const COMMAND: &'static str;
    /// Whether it has a design effect.
    const HAS_DEFF: bool;
    /// Whether it takes its columns a few at a time, so that many need not fit in memory together.
    #[doc(hidden)]
    const READS_IN_TURN: bool = false;

    /// The columns that it reads; by default, its settings of the kind `Column`.
    fn columns(&self) -> Vec<String> {
        settings::columns(self)
    }

    /// Whether it grows with the population, so that over stacked periods it is their average.
    fn is_total(&self) -> bool {
        false
    }

    /// Refuses settings that cannot be asked of this design.
    #[doc(hidden)]
    fn suits(&self, _: &SurveyDesign) -> Result<()> {
        Ok(())
    }

    #[doc(hidden)]
    fn estimate(&self, sample: &Sample) -> Result<Estimated>;

    /// Adds what stands under the rows, such as a test.
    #[doc(hidden)]
    fn conclude(&self, _: &mut Report, _: &Sample, _: &[Estimates]) {}

    /// The key, if any, along which its estimates run from (0, 0) to (1, 1).
    #[doc(hidden)]
    const CUMULATED_ALONG: Option<&'static str> = None;
}

/// What a statistic has found.
pub struct Estimated {
    pub title: String,
    /// What names the rows of each of `estimates`. Any further ones serve only a conclusion.
    pub terms: Vec<Term>,
    pub estimates: Vec<Estimates>,
    pub notes: Vec<String>,
    /// Numbers for the summary, which imputations average.
    pub figures: Vec<(String, f64)>,
}

/// The cells that name the rows of one query.
pub struct Term {
    /// Each has a value for each of the query's terms, or one for all.
    pub labels: Vec<Column>,
}

impl Estimated {
    fn new(title: String, terms: Vec<Term>, estimates: Vec<Estimates>) -> Self {
        Self { title, terms, estimates, notes: Vec::new(), figures: Vec::new() }
    }
}

impl Term {
    /// Rows whose `term` is this name.
    fn named(name: &str) -> Self {
        Self { labels: vec![Column::of_texts("term", [Some(name)])] }
    }
}
