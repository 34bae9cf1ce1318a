//! The bootstrap, the jackknife and permutation tests.
//!
//! ```
//! use amostra::resampling::{Boot, Statistic};
//! use amostra::{Data, Options};
//!
//! let data = Data::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/law.csv"))?;
//! let report = Boot::of(Statistic::Correlation, &["LSAT", "GPA"]).run(&data, &Options::default())?;
//! assert!((report.numbers("std_error")?[0] - 0.1335).abs() < 0.01);
//! # Ok::<(), amostra::Error>(())
//! ```

mod boot;
mod comparison;
mod figures;
mod jackknife;
mod permute;
mod regression;
mod rows;
mod stat;
mod subject;

use std::path::Path;

pub use boot::Boot;
pub use jackknife::Jackknife;
pub use permute::Permute;
pub use resample::{Alternative, Blocks, Method, RegressionScheme, Statistic};
pub use stat::{Function, Stat, Stats};
use stat_types::Groups;

use crate::report::{Part, keyed_batch};
use crate::settings::{choices, parsed};
use crate::{Column, Error, Frame, Result};

parsed!(Method);
choices!(RegressionScheme { "pairs" => Pairs, "residual" => Residual, "wild" => Wild });
choices!(Blocks { "moving" => Moving, "circular" => Circular, "stationary" => Stationary });

fn fault(frame: &Frame, subject: &str, error: resample::Error) -> Error {
    match error {
        _ if error.is_usage() => Error::usage(error.to_string()),
        // One group's trouble, which must not stop the others as a bad value would.
        resample::Error::UndefinedWithout { row, .. } => {
            Error::method(subject, frame.fault(subject, Some(row), error))
        }
        _ => frame.fault(subject, error.row(), error),
    }
}

/// Replicates that are kept for a plot or a file stay in memory until every group is done.
fn check_kept(are_kept: bool, reps: usize, terms: usize, part: &Part) -> Result<()> {
    if are_kept { part.check_rows(reps as f64 * terms as f64, "reps") } else { Ok(()) }
}

/// A column of strata or clusters, labelled so that an error can name one.
fn named_identifiers(frame: &Frame, name: &str) -> Result<Groups> {
    frame.identifiers(name)?;
    Ok(frame.factor(name)?.named_groups())
}

/// `term`, `replicate` and `value` for the replicates of each term in turn.
fn replicate_columns<'a>(
    terms: impl Iterator<Item = (&'a String, &'a [Option<f64>])> + Clone,
) -> Vec<Column> {
    let names = terms.clone().flat_map(|(term, values)| values.iter().map(move |_| Some(term)));
    vec![
        Column::of_texts("term", names),
        Column::of_wholes("replicate", terms.clone().flat_map(|(_, all)| 1..=all.len() as i64)),
        nullable("value", terms.flat_map(|(_, values)| values).copied()),
    ]
}

fn nullable(name: &str, values: impl Iterator<Item = Option<f64>>) -> Column {
    Column::of_numbers(name, values.map(|value| value.unwrap_or(f64::NAN)).collect::<Vec<_>>())
}

/// Saves `columns`, led by the keys of each row's group. `lengths` has the label of each group that
/// gave a result, in order, and its number of rows.
fn save_by_group<'a>(
    path: &Path,
    frame: &Frame,
    by: &[String],
    lengths: impl Iterator<Item = (&'a str, usize)>,
    columns: Vec<Column>,
) -> Result<()> {
    let keys = frame.keys_to_show(by)?;
    let (mut groups, mut of_row) = (0..keys.groups().count(), vec![]);
    for (label, length) in lengths {
        let group = groups.find(|&group| keys.label(group) == label).unwrap_or_default();
        of_row.resize(of_row.len() + length, group as u32);
    }
    let keys = keys.columns().iter().map(|key| key.take(&of_row));
    Ok(stat_io::write_file(path, &keyed_batch(keys, columns)?)?)
}
