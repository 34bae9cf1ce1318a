use stat_formula::{Column, Factor};
use stat_types::Groups;

use super::Levels;
use crate::{Error, Result};

/// The combinations of some key columns that occur, sorted by key, with missing keys last.
#[derive(Debug, Clone)]
pub struct Keys {
    groups: Groups,
    columns: Vec<Column>,
    /// The codes behind those columns that show labels.
    codes: Vec<Column>,
}

impl Keys {
    pub(super) fn new(
        keys: &[&Column],
        rows: usize,
        levels: fn(&Factor) -> Levels,
    ) -> Result<Self> {
        let mut all: Option<Groups> = None;
        let mut columns: Vec<Column> = Vec::new();
        let mut codes: Vec<Column> = Vec::new();
        for key in keys {
            if columns.iter().any(|column| column.name() == key.name()) {
                return Err(Error::usage(format!(
                    "`{}` is named twice among the keys",
                    key.name()
                )));
            }
            let Levels { groups, mut names, codes: mut own_codes } = levels(&key.factor());
            all = Some(match all {
                None => groups,
                Some(outer) => {
                    let (crossed, pairs) =
                        outer.cross(&groups).map_err(|error| Error::method("keys", error))?;
                    let (outer, inner): (Vec<u32>, Vec<u32>) = pairs.into_iter().unzip();
                    for column in columns.iter_mut().chain(&mut codes) {
                        *column = column.take(&outer);
                    }
                    names = names.take(&inner);
                    own_codes = own_codes.map(|codes| codes.take(&inner));
                    crossed
                }
            });
            columns.push(names);
            codes.extend(own_codes);
        }
        Ok(Self { groups: all.unwrap_or_else(|| Groups::single(rows)), columns, codes })
    }

    /// For each key that shows labels, a column `NAME_code` with one row per group.
    pub(crate) fn codes(&self) -> &[Column] {
        &self.codes
    }

    /// The group of each row.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    /// The key columns with one row per group, and labels in place of codes.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// A group's keys in words, such as `Sul, Mulher`; empty if there are no keys.
    pub fn label(&self, group: usize) -> String {
        let texts =
            self.columns.iter().map(|column| column.text(group).unwrap_or("(missing)".into()));
        texts.collect::<Vec<_>>().join(", ")
    }

    /// [`groups`](Self::groups), each with its [`label`](Self::label).
    pub fn named_groups(&self) -> Groups {
        let labels = (0..self.groups.count()).map(|group| self.label(group)).collect();
        self.groups.clone().with_labels(labels).unwrap_or_else(|_| self.groups.clone())
    }
}
