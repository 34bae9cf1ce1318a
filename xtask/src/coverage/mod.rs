//! Do the 95% intervals hold the truth 95% of the time? Writes the tables of `docs/coverage.md`.

mod populations;
mod regression;
mod resampling;
mod survey;
mod table;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use table::{Case, Table};

/// A table of the page, which stands between `<!-- name -->` and `<!-- end -->`.
#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Topic {
    Survey,
    Resampling,
    Regression,
}

impl Topic {
    fn study(self, mut table: Table) -> Result<Table> {
        match self {
            Self::Survey => survey::study(&mut table)?,
            Self::Resampling => resampling::study(&mut table)?,
            Self::Regression => regression::study(&mut table)?,
        }
        Ok(table)
    }

    fn marker(self) -> String {
        format!("<!-- {self:?} -->\n").to_lowercase()
    }
}

/// Runs the `topics`, or all, and prints their tables. Unless `is_quick`, it also writes them.
pub fn run(topics: &[Topic], is_quick: bool) -> Result<()> {
    let path = crate::root().join("docs/coverage.md");
    let mut misses = Vec::new();
    for &topic in if topics.is_empty() { Topic::value_variants() } else { topics } {
        let table = topic.study(if is_quick { Table::quick() } else { Table::full() })?;
        println!("{table}");
        if !is_quick {
            let (page, marker) = (std::fs::read_to_string(&path)?, topic.marker());
            let (before, rest) =
                page.split_once(&marker).with_context(|| format!("no {marker}"))?;
            let (_, after) = rest.split_once("<!-- end -->").context("no end to the table")?;
            std::fs::write(&path, format!("{before}{marker}{table}<!-- end -->{after}"))?;
        }
        misses.extend(table.misses());
    }
    ensure!(misses.is_empty(), "these intervals miss the standard:\n{}", misses.join("\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_intervals_cover_in_a_quick_run() {
        for topic in Topic::value_variants() {
            assert_eq!(topic.study(Table::quick()).unwrap().misses(), [""; 0]);
        }
    }
}
