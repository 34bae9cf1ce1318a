//! The most that a result may hold, whatever settings and groups multiply to make it.

use stat_types::Significant;

use crate::message::setting;
use crate::{Error, Result};

const MOST_ROWS: f64 = 20e6;
const MOST_CELLS: f64 = 200e6;

/// Refuses a table of so many rows, which the settings named in `causes` can make fewer.
pub(crate) fn check_rows(rows: f64, causes: &[&str]) -> Result<()> {
    check(rows, MOST_ROWS, "rows", causes)
}

/// [`check_rows`] for the cells of a table that may be wide.
pub(crate) fn check_cells(cells: f64, causes: &[&str]) -> Result<()> {
    check(cells, MOST_CELLS, "cells", causes)
}

fn check(found: f64, most: f64, what: &str, causes: &[&str]) -> Result<()> {
    if found <= most {
        return Ok(());
    }
    let causes: Vec<String> = causes.iter().map(|name| setting(name)).collect();
    Err(Error::usage(format!(
        "the result would have at least {} million {what}, over the limit of {} million; ask for \
         less with {}",
        Significant(found / 1e6, 8),
        most / 1e6,
        causes.join(" or ")
    )))
}
