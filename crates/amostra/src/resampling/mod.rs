//! The bootstrap and the jackknife.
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
mod regression;
mod rows;
mod stat;

use std::path::Path;

pub use boot::Boot;
pub use jackknife::Jackknife;
pub use resample::{Blocks, Method, RegressionScheme, Statistic};
pub use stat::{Function, Stat};
use stat_formula::Numbers;
use stat_types::Groups;

use crate::message::set_to;
use crate::report::keyed_batch;
use crate::settings::{choices, parsed};
use crate::{Column, Error, Frame, Result};

parsed!(Method);
choices!(RegressionScheme { "pairs" => Pairs, "residual" => Residual, "wild" => Wild });
choices!(Blocks { "moving" => Moving, "circular" => Circular, "stationary" => Stationary });

/// A statistic of named columns.
struct Subject<'a> {
    statistic: &'a Stat,
    columns: &'a [String],
}

impl<'a> Subject<'a> {
    fn new(statistic: &'a Stat, columns: &'a [String]) -> Result<Self> {
        let needed = match statistic {
            Stat::Named(named) if named.columns() != columns.len() => named.columns(),
            _ => return Ok(Self { statistic, columns }),
        };
        let wanted = if needed == 1 {
            format!("one column, as in {}", set_to("y", "A"))
        } else {
            format!("two columns, as in {}", set_to("y", "A,B"))
        };
        Err(Error::usage(format!("the statistic {statistic} takes {wanted}")))
    }

    /// As it stands in the field `term`: `cor(LSAT, GPA)`.
    fn term(&self) -> String {
        format!("{}({})", self.statistic, self.columns.join(", "))
    }

    /// Runs a method on the numbers of these rows.
    fn apply<T>(
        &self,
        frame: &Frame,
        method: impl Fn(&[&[f64]]) -> Result<T, resample::Error>,
    ) -> Result<T> {
        let numbers: Vec<Numbers> =
            self.columns.iter().map(|name| frame.numbers(name)).collect::<Result<_>>()?;
        let columns: Vec<&[f64]> = numbers.iter().map(|column| &column[..]).collect();
        let subject = match self.columns {
            [only] => format!("column `{only}`"),
            several => format!("columns `{}`", several.join("` and `")),
        };
        method(&columns).map_err(|error| match error {
            resample::Error::NotPositive { row, .. } => {
                frame.bad_value(&self.columns[0], row, "a geometric mean needs positive values")
            }
            _ => fault(frame, &subject, error),
        })
    }
}

/// The number of each row of these columns, which is what a function's resamples draw.
fn row_numbers(columns: &[&[f64]]) -> Vec<u32> {
    (0..columns[0].len() as u32).collect()
}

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

/// A column of strata or clusters, labelled so that an error can name one.
fn named_identifiers(frame: &Frame, name: &str) -> Result<Groups> {
    frame.identifiers(name)?;
    Ok(frame.factor(name)?.named_groups())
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
