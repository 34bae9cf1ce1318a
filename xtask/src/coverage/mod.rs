//! Do the 95% intervals hold the truth 95% of the time? Writes the tables in `docs/coverage`.

mod effects;
mod populations;
mod regression;
mod resampling;
mod survey;
mod table;
mod transitions;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use table::{Case, Table};

/// A table, which has a page of its own.
#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Topic {
    Survey,
    Estimands,
    Resampling,
    Regression,
    Transitions,
    Effects,
}

impl Topic {
    fn study(self, mut table: Table) -> Result<Table> {
        match self {
            Self::Survey => survey::study(&mut table)?,
            Self::Estimands => survey::estimands::study(&mut table)?,
            Self::Resampling => resampling::study(&mut table)?,
            Self::Regression => regression::study(&mut table)?,
            Self::Transitions => transitions::study(&mut table)?,
            Self::Effects => effects::study(&mut table),
        }
        Ok(table)
    }

    fn write(self, table: &Table) -> Result<()> {
        let name = format!("{self:?}").to_lowercase();
        let page = format!(
            "# Coverage: {name}\n\nWritten by `cargo xtask coverage {name}`. \
             [Coverage](../coverage.md) explains the rows and columns.\n\n{table}"
        );
        Ok(std::fs::write(crate::root().join(format!("docs/coverage/{name}.md")), page)?)
    }
}

/// Runs the `topics`, or all, and prints their tables. Unless `is_quick`, it also writes them.
pub fn run(topics: &[Topic], is_quick: bool) -> Result<()> {
    let mut misses = Vec::new();
    for &topic in if topics.is_empty() { Topic::value_variants() } else { topics } {
        let table = topic.study(if is_quick { Table::quick() } else { Table::full() })?;
        println!("{table}");
        if !is_quick {
            topic.write(&table)?;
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
    fn default_intervals_cover_in_a_quick_run_where_the_textbooks_fail() {
        for (topic, textbook) in [
            (Topic::Survey, "some certain, then 5: poverty gap [plain]"),
            (Topic::Regression, "6 of 50 clusters treated: [HC1]"),
            (Topic::Effects, "one of each treated: [HC1]"),
            (Topic::Resampling, "Very skewed, n = 200: var [bca]"),
        ] {
            let table = topic.study(Table::quick()).unwrap();
            assert_eq!(table.misses(), [""; 0]);
            let misses = table.holding_comparisons().misses();
            assert!(misses.iter().any(|miss| miss.contains(textbook)), "{misses:?}");
        }
    }
}
