//! Train/test splits, cross-validation, trees and random forests.

mod cv;
mod forest;
mod grid;
mod growth;
mod inputs;
pub(crate) mod measures;
mod split;
mod tree;

pub use cv::{Cv, Folds, Learner};
pub use forest::Forest;
pub use grid::Grid;
pub use growth::{FeatureDraw, ForestGrowth, Pruning, Sizes, TreeGrowth};
pub use inputs::Sampling;
pub(crate) use inputs::{prediction_columns, predictors};
pub use mlsample::{ClassWeights, Importance, Measure, Mtry, Score};
pub use split::Split;
pub use tree::Tree;

use stat_types::Estimate;

use crate::Report;
use crate::report::Part;

/// Prints only the first rows of a report that may have thousands. Files and JSON hold them all.
fn abridge(report: &mut Report) {
    const SHOWN: usize = 30;
    if report.rows.num_rows() > 2 * SHOWN {
        report.abridge(SHOWN);
    }
}

/// Puts an error measure in the summary under `name`, with its standard error and interval, and the
/// `cases` of an error rate.
fn summarise_error(part: &mut Part, name: &str, error: Option<Estimate>, cases: Option<usize>) {
    for (name, value) in measures::figures(name, error, true) {
        part.summarise(&name, value);
    }
    if let Some(cases) = cases {
        part.summarise("cases", cases);
    }
    if error.is_some_and(|error| error.interval().is_none()) {
        part.note(
            "the error has no standard error, since it is the same for every tested row or cluster",
        );
    }
}
