//! The table of published values beside ours.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use amostra::Data;
use anyhow::Result;
use stat_types::{Significant, write_table};

/// The rows so far.
pub struct Checks {
    outside: Option<PathBuf>,
    rows: Vec<Check>,
    skipped: Vec<String>,
}

struct Check {
    quantity: String,
    published: String,
    ours: f64,
    tolerance: String,
    agrees: bool,
}

impl Checks {
    pub fn new(outside: Option<PathBuf>) -> Self {
        Self { outside, rows: Vec::new(), skipped: Vec::new() }
    }

    /// Checks that `ours` is within an absolute `tolerance` of `published`.
    /// `quantity` starts with the data set: "mtcars hp: Silverman's h".
    pub fn near(&mut self, quantity: &str, published: f64, ours: f64, tolerance: f64) {
        self.rows.push(Check {
            quantity: quantity.to_owned(),
            published: Significant(published, 10).to_string(),
            ours,
            tolerance: Significant(tolerance, 2).to_string(),
            agrees: (ours - published).abs() <= tolerance,
        });
    }

    /// Checks that `ours` lies in a published range.
    pub fn within(&mut self, quantity: &str, published: RangeInclusive<f64>, ours: f64) {
        let [low, high] = [*published.start(), *published.end()].map(|limit| Significant(limit, 6));
        self.rows.push(Check {
            quantity: quantity.to_owned(),
            published: format!("{low} to {high}"),
            ours,
            tolerance: "range".to_owned(),
            agrees: published.contains(&ours),
        });
    }

    /// A file of `fixtures/`.
    pub fn fixture(name: &str) -> Result<Data> {
        Ok(Data::open(crate::root().join("fixtures").join(name))?)
    }

    /// The numbers in one column of a fixture.
    pub fn numbers(fixture: &str, column: &str) -> Result<Vec<f64>> {
        Ok(Self::fixture(fixture)?.read(&[column])?.numbers(column)?.to_vec())
    }

    /// A file that the project may not hold, if `--data` has it. Otherwise `quantities` are listed
    /// as skipped, with the file's `source`.
    pub fn outside_file(&mut self, name: &str, quantities: &str, source: &str) -> Option<PathBuf> {
        let path =
            self.outside.as_ref().map(|folder| folder.join(name)).filter(|path| path.exists());
        if path.is_none() {
            self.skipped.push(format!("{quantities}: needs {name}, from {source}"));
        }
        path
    }

    pub fn all_agree(&self) -> bool {
        self.rows.iter().all(|check| check.agrees)
    }
}

/// A precision sets the significant digits of our values.
impl fmt::Display for Checks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = f.precision().unwrap_or(8);
        let cells = |check: &Check| {
            // What is left of an exact zero differs between machines, and means nothing.
            let ours = Significant(if check.ours.abs() < 1e-10 { 0.0 } else { check.ours }, digits);
            let verdict = if check.agrees { "ok" } else { "DIFFERS" };
            vec![
                check.quantity.clone(),
                check.published.clone(),
                ours.to_string(),
                check.tolerance.clone(),
                verdict.to_owned(),
            ]
        };
        write_table(
            f,
            &["quantity", "published", "ours", "tolerance", "verdict"],
            self.rows.iter().map(cells),
        )?;
        writeln!(f)?;
        self.skipped.iter().try_for_each(|skipped| writeln!(f, "skipped: {skipped}"))?;
        let passed = self.rows.iter().filter(|check| check.agrees).count();
        writeln!(
            f,
            "{passed} passed, {} failed, {} skipped",
            self.rows.len() - passed,
            self.skipped.len()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mismatch_or_a_nan_fails() {
        for (ours, agrees) in [(2.804, true), (2.81, false), (f64::NAN, false)] {
            let mut checks = Checks::new(None);
            checks.near("bandwidth", 2.8, ours, 0.005);
            assert_eq!(checks.all_agree(), agrees, "{ours}");
        }
    }
}
