//! Train/test splits, cross-validation, trees and random forests.

mod cv;
mod forest;
mod grid;
mod inputs;
mod split;
mod tree;

pub use cv::{Cv, Folds, Learner};
pub use forest::{FittedForest, Forest};
pub use grid::Grid;
pub use inputs::Sampling;
pub(crate) use inputs::{prediction_columns, predictors};
pub use mlsample::{
    DecisionTree, Features, Importance, Measure, Mtry, Prune, RandomForest, Scheme, Score,
};
pub use split::Split;
pub use tree::Tree;

use stat_types::{Estimate, Interval};

use crate::report::Part;
use crate::{Error, Options, Report, Result};

/// Prints only the first rows of a report that may have thousands. Files and JSON hold them all.
fn abridge(report: &mut Report) {
    const SHOWN: usize = 30;
    if report.rows.num_rows() > 2 * SHOWN {
        report.body = Some(format!("{:.SHOWN$}", Report::new(report.rows.clone())));
    }
}

fn refuse_groups(options: &Options) -> Result<()> {
    if options.by.is_empty() {
        return Ok(());
    }
    Err(Error::Usage("with --by there are several models, and none to save or predict with; make the groups a predictor".into()))
}

/// Puts an error measure in the summary under `name`, with its standard error and interval.
fn summarise_error(part: &mut Part, name: &str, error: Option<Estimate>) {
    let interval = error.and_then(|error| error.interval());
    part.summarise(name, error.map(|error| error.value()));
    part.summarise("std_error", error.and_then(|error| error.std_error()));
    part.summarise("conf_low", interval.map(Interval::lower))
        .summarise("conf_high", interval.map(Interval::upper));
    if error.is_some() && interval.is_none() {
        part.note(
            "the error has no standard error, since it is the same for every tested row or cluster",
        );
    }
}
