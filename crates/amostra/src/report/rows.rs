use std::collections::HashMap;

use amostra_render::CODE_OF;
use arrow_array::RecordBatch;
use stat_formula::{Column, Kind};
use stat_types::{Estimate, Interval, Intervals};

use super::cell::Cells;
use super::{Cell, keyed_batch};
use crate::{Keys, Result};

/// The columns that only some rows fill. They come last, in this order.
const TRAILING: [&str; 5] =
    ["skipped_replicates", "adjusted_se", "adjusted_df", "skewness", "note"];

/// Tidy rows, built one at a time. Columns come in the order in which they are first set, except
/// that those of an adjusted interval and `note` are last; a cell that is never set is null.
#[derive(Debug, Clone, Default)]
pub struct Rows {
    groups: Vec<u32>,
    columns: Vec<(String, Cells)>,
    /// The columns of codes, each with the column of labels that it goes with.
    codes: HashMap<String, String>,
}

impl Rows {
    /// Starts a row that belongs to a group of the [`Keys`]; 0 if there are none.
    pub fn push(&mut self, group: usize) -> Row<'_> {
        self.groups.push(group as u32);
        Row { rows: self, next: 0 }
    }

    /// The number of rows so far.
    pub fn len(&self) -> usize {
        self.groups.len()
    }

    /// Whether there are no rows yet.
    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Makes sure of a column `note`, whether or not any row has one.
    pub(super) fn keep_notes(&mut self) {
        let position = self.position("note", 0);
        self.columns[position].1.set(self.groups.len(), Cell::Null(Kind::Text));
    }

    /// Adds the rows of `other` after these.
    pub fn append(&mut self, other: Self) {
        for (name, cells) in other.columns {
            let position = self.position(&name, 0);
            self.columns[position].1.append(self.groups.len(), cells);
        }
        self.groups.extend(other.groups);
        self.codes.extend(other.codes);
    }

    /// Rows set their cells in the same order, so the `likely` position is nearly always right.
    fn position(&mut self, name: &str, likely: usize) -> usize {
        if self.columns.get(likely).is_some_and(|(known, _)| known == name) {
            return likely;
        }
        self.columns.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.columns.push((name.to_owned(), Cells::EMPTY));
            self.columns.len() - 1
        })
    }

    /// The rows as a batch, each led by the keys of its group. A key that has the name of a
    /// result, such as `level`, becomes `by_level`. The codes behind labels come last.
    ///
    /// # Errors
    /// None in practice: the columns are equally long.
    pub fn finish(mut self, keys: Option<&Keys>) -> Result<RecordBatch> {
        self.columns.sort_by_key(|(name, _)| TRAILING.iter().position(|last| last == name));
        let results = self.columns.into_iter().map(|(name, cells)| {
            let column = cells.into_column(&name, self.groups.len());
            match self.codes.get(&name) {
                Some(labels) => column.with_metadata(CODE_OF, labels),
                None => column,
            }
        });
        let (mut results, own_codes): (Vec<_>, Vec<_>) =
            results.partition(|column| column.metadata(CODE_OF).is_none());
        let per_row = |key: &Column| key.take(&self.groups);
        let (keys, codes) = keys.map_or((&[][..], &[][..]), |keys| (keys.columns(), keys.codes()));
        for codes in codes.iter().map(per_row).chain(own_codes) {
            if !keys.iter().chain(&results).any(|column| column.name() == codes.name()) {
                results.push(codes);
            }
        }
        keyed_batch(keys.iter().map(per_row), results)
    }
}

/// The row being built; see [`Rows::push`].
#[derive(Debug)]
pub struct Row<'a> {
    rows: &'a mut Rows,
    next: usize,
}

impl Row<'_> {
    /// Sets one cell.
    pub fn set(&mut self, name: &str, value: impl Into<Cell>) -> &mut Self {
        let position = self.rows.position(name, self.next);
        self.next = position + 1;
        self.rows.columns[position].1.set(self.rows.groups.len() - 1, value.into());
        self
    }

    /// Sets the cell of a column's name to its value in one row.
    pub(crate) fn copy(&mut self, column: &Column, row: usize) -> &mut Self {
        if let Some(labels) = column.metadata(CODE_OF)
            && !self.rows.codes.contains_key(column.name())
        {
            self.rows.codes.insert(column.name().to_owned(), labels.to_owned());
        }
        self.set(column.name(), Cell::of(column, row))
    }

    /// Sets `estimate`, `std_error`, `conf_low`, `conf_high` and `df`; null where there is none.
    pub fn estimate(&mut self, estimate: Option<&Estimate>) -> &mut Self {
        self.set("estimate", estimate.map(Estimate::value))
            .set("std_error", estimate.and_then(Estimate::std_error))
            .interval(estimate.and_then(Estimate::interval))
            .set("df", estimate.and_then(Estimate::df))
    }

    /// Where `intervals` are adjusted, sets `adjusted_se`, `adjusted_df` and `skewness`.
    pub fn adjustment(&mut self, estimate: Option<&Estimate>, intervals: Intervals) -> &mut Self {
        if intervals != Intervals::Adjusted {
            return self;
        }
        let adjustment = estimate.and_then(Estimate::adjustment);
        self.set("adjusted_se", adjustment.map(|adjustment| adjustment.std_error))
            .set("adjusted_df", adjustment.map(|adjustment| adjustment.df))
            .set("skewness", adjustment.map(|adjustment| adjustment.skewness))
    }

    /// Sets `conf_low` and `conf_high`.
    pub fn interval(&mut self, interval: Option<Interval>) -> &mut Self {
        self.set("conf_low", interval.map(Interval::lower))
            .set("conf_high", interval.map(Interval::upper))
    }

    /// Sets `note`, which says why something in the row is null.
    pub fn note(&mut self, note: Option<impl ToString>) -> &mut Self {
        self.set("note", note.map(|note| note.to_string()))
    }
}
