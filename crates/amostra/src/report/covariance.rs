//! The covariance of a report's rows, as a table.

use std::collections::HashSet;

use arrow_array::RecordBatch;
use stat_formula::Column;

use super::Report;
use crate::Result;

impl Report {
    /// A name for each row: its keys and its term, joined by commas. No two are the same.
    ///
    /// # Errors
    /// None in practice: the rows are a report's own.
    pub fn row_names(&self) -> Result<Vec<String>> {
        let columns = Column::all_of(&self.rows)?;
        let is_key = |column: &&Column| !matches!(column.name(), "estimate" | "fit" | "x_mean");
        let keys: Vec<&Column> = columns.iter().take_while(is_key).collect();
        let mut taken = HashSet::from(["row".to_owned(), String::new()]);
        let name = |row: usize| {
            let texts: Vec<_> = keys.iter().filter_map(|key| key.text(row)).collect();
            let mut name = texts.join(", ");
            while !taken.insert(name.clone()) {
                name = format!("{name} ({})", row + 1).trim_start().to_owned();
            }
            name
        };
        Ok((0..self.rows.num_rows()).map(name).collect())
    }

    /// The [covariance](Self::covariance) as a table: the [names](Self::row_names) in `row`, and
    /// then a column for each.
    ///
    /// # Errors
    /// Those of [`covariance`](Self::covariance).
    pub fn covariance_table(&self) -> Result<RecordBatch> {
        let (matrix, names) = (self.covariance()?, self.row_names()?);
        let column =
            |(at, name): (usize, &String)| Column::of_numbers(name, matrix.row(at).to_vec());
        let labels = Column::of_texts("row", names.iter().map(Some));
        Ok(Column::into_batch([labels].into_iter().chain(names.iter().enumerate().map(column)))?)
    }
}
