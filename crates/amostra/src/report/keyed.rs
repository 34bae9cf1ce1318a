//! Keys in front of results, in rows and in summaries.

use std::collections::HashSet;

use arrow_array::RecordBatch;
use serde_json::{Map, Value};
use stat_formula::Column;
use stat_types::metadata::CATEGORIES;

use super::{Cell, Report};
use crate::{Keys, Result};

/// A column's categories in their order, if it has any, and then the values that they lack.
pub fn categories(column: &Column) -> Option<Vec<String>> {
    let mut all: Vec<String> = serde_json::from_str(column.metadata(CATEGORIES)?).ok()?;
    let levels = column.factor();
    let known: HashSet<String> = all.iter().cloned().collect();
    let present = (0..levels.levels().len()).filter_map(|level| levels.levels().text(level));
    all.extend(present.filter(|text| !known.contains(&**text)).map(Into::into));
    Some(all)
}

/// A key that has the name of a result, such as `level`, becomes `by_level`.
pub(crate) fn key_name(key: &Column, is_taken: impl Fn(&str) -> bool) -> String {
    format!("{}{}", if is_taken(key.name()) { "by_" } else { "" }, key.name())
}

/// A batch of the keys, then the results.
pub(crate) fn keyed_batch(
    keys: impl IntoIterator<Item = Column>,
    results: Vec<Column>,
) -> Result<RecordBatch> {
    let is_taken = |name: &str| results.iter().any(|result| result.name() == name);
    let keys: Vec<Column> =
        keys.into_iter().map(|key| key.clone().renamed(&key_name(&key, is_taken))).collect();
    Ok(Column::into_batch(keys.into_iter().chain(results))?)
}

impl Report {
    /// Adds the figures of one group to the summary: under `groups` and led by its keys, or
    /// directly if there are no keys.
    pub(crate) fn summarise_group(
        &mut self,
        keys: &Keys,
        group: usize,
        figures: impl IntoIterator<Item = (impl Into<String>, impl Into<Value>)>,
    ) {
        let figures: Map<String, Value> =
            figures.into_iter().map(|(name, figure)| (name.into(), figure.into())).collect();
        if keys.columns().is_empty() {
            return self.summary.extend(figures);
        }
        let entry =
            |key| (key_name(key, |name| figures.contains_key(name)), Cell::of(key, group).into());
        let mut entries: Map<String, Value> = keys.columns().iter().map(entry).collect();
        entries.extend(figures);
        if let Value::Array(groups) =
            self.summary.entry("groups").or_insert(Value::Array(Vec::new()))
        {
            groups.push(entries.into());
        }
    }
}
