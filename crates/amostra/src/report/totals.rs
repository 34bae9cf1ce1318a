//! Rows of totals: the same question over fewer keys, merged into one report.

use std::collections::HashMap;

use amostra_render::TOTAL;
use serde_json::Value;
use stat_formula::Column;
use stat_types::metadata::CATEGORIES;

use super::{Report, Rows};
use crate::message::setting;
use crate::{Error, Result};

/// Each key doubles the work.
const MOST_KEYS: usize = 6;

/// Every smaller set of the keys, as positions among them.
pub(crate) fn subsets(keys: usize) -> Result<Vec<Vec<usize>>> {
    if !(1..=MOST_KEYS).contains(&keys) {
        let (totals, by) = (setting("totals"), setting("by"));
        return Err(Error::usage(format!("{totals} needs 1 to {MOST_KEYS} columns in {by}")));
    }
    let subset = |bits: usize| (0..keys).filter(|key| bits >> key & 1 == 1).collect();
    Ok((0..(1 << keys) - 1).rev().map(subset).collect())
}

/// One key of the merged rows.
struct Key {
    name: String,
    /// Its values in order, as text.
    values: Vec<Option<String>>,
    ranks: HashMap<Option<String>, usize>,
}

impl Key {
    fn of(column: &Column) -> Result<Self> {
        let levels = column.factor().levels().clone();
        let values: Vec<_> = (0..levels.len()).map(|at| levels.text(at).map(Into::into)).collect();
        let ranks: HashMap<Option<String>, usize> = values.iter().cloned().zip(0..).collect();
        if ranks.contains_key(&Some(TOTAL.to_owned())) {
            return Err(Error::data(format!(
                "`{}` has a value `{TOTAL}` of its own, which {} would repeat; if such rows are \
                 sums of others, filter them out",
                column.name(),
                setting("totals")
            )));
        }
        Ok(Self { name: column.name().to_owned(), values, ranks })
    }

    fn rank(&self, column: &Column, row: usize) -> usize {
        self.ranks.get(&column.text(row).map(Into::into)).copied().unwrap_or(self.values.len())
    }

    /// The key's column. A rank past its values is a total.
    fn column(&self, ranks: impl Iterator<Item = usize>) -> Column {
        let text = |rank: usize| self.values.get(rank).map_or(Some(TOTAL), Option::as_deref);
        let order: Vec<&str> = (0..=self.values.len()).filter_map(text).collect();
        Column::of_texts(&self.name, ranks.map(text))
            .with_metadata(CATEGORIES, &Value::from(order).to_string())
    }
}

impl Report {
    /// Adds the reports over each of the [`subsets`] of its `count` keys. A total follows the rows
    /// that it covers.
    pub(crate) fn add_totals(&mut self, count: usize, totals: &[(Vec<usize>, Self)]) -> Result<()> {
        let own = Column::all_of(&self.rows)?;
        let keys = own[..count].iter().map(Key::of).collect::<Result<Vec<_>>>()?;
        let every_key: Vec<usize> = (0..count).collect();
        let mut parts = vec![(&every_key, own)];
        for (kept, report) in totals {
            parts.push((kept, Column::all_of(&report.rows)?));
        }

        // Each row's rank under each key, its part and its place there.
        let mut places: Vec<(Vec<usize>, usize, usize)> = Vec::new();
        for (part, (kept, columns)) in parts.iter().enumerate() {
            for row in 0..columns.first().map_or(0, Column::len) {
                let mut ranks: Vec<usize> = keys.iter().map(|key| key.values.len()).collect();
                kept.iter().zip(columns).for_each(|(&at, own)| ranks[at] = keys[at].rank(own, row));
                places.push((ranks, part, row));
            }
        }
        places.sort_unstable();
        let mut rows = Rows::default();
        for &(_, part, row) in &places {
            let (kept, columns) = &parts[part];
            let mut cells = rows.push(0);
            for column in &columns[kept.len()..] {
                cells.copy(column, row);
            }
        }
        let column = |(at, key): (usize, &Key)| key.column(places.iter().map(|place| place.0[at]));
        let results = Column::all_of(&rows.finish(None)?)?;
        self.rows = Column::into_batch(keys.iter().enumerate().map(column).chain(results))?;

        for (kept, report) in totals {
            self.add_groups(&keys, kept, report);
            let notes = report.notes.iter().filter(|note| !self.notes.contains(note));
            self.notes.extend(notes.cloned().collect::<Vec<_>>());
        }
        self.covariance = None;
        self.show_rows_like_view()
    }

    /// Adds a total's figures to those of each group, if there are such.
    fn add_groups(&mut self, keys: &[Key], kept: &[usize], total: &Self) {
        let Some(Value::Array(groups)) = self.summary.get_mut("groups") else { return };
        let Some(Value::Object(first)) = groups.first().cloned() else { return };
        let whole = [Value::Object(total.summary.clone())];
        let own = total.summary.get("groups").and_then(Value::as_array);
        for figures in own.map_or(&whole[..], Vec::as_slice) {
            let entry = |(at, name): (usize, &String)| match at < keys.len() && !kept.contains(&at)
            {
                true => (name.clone(), TOTAL.into()),
                false => (name.clone(), figures[name].clone()),
            };
            groups.push(Value::Object(first.keys().enumerate().map(entry).collect()));
        }
    }

    /// A view that only chose among the columns is made again. Any other would hide the totals.
    fn show_rows_like_view(&mut self) -> Result<()> {
        let Some(mut view) = self.view.take() else { return Ok(()) };
        let like = |shown: &Column| {
            let is_test = matches!(shown.name(), "t_value" | "z_value");
            let column = self.column(if is_test { "statistic" } else { shown.name() }).ok()?;
            Some(column.renamed(shown.name()))
        };
        let columns: Option<Vec<Column>> = Column::all_of(&view.rows)?.iter().map(like).collect();
        if let Some(columns) = columns {
            view.rows = Column::into_batch(columns)?;
            self.view = Some(view);
        }
        Ok(())
    }
}
