//! Which column a name means.

use std::collections::HashMap;

use stat_formula::Expr;
use stat_io::loosely;

use super::{Added, Data, Role, Slot};
use crate::{Error, Result};

/// The positions of columns, by their names without letter case and padding.
#[derive(Clone, Default)]
pub(super) struct NameIndex(HashMap<String, Vec<usize>>);

impl NameIndex {
    pub fn push(&mut self, name: &str, position: usize) {
        self.0.entry(loosely(name)).or_default().push(position);
    }

    fn like(&self, loose: &str) -> impl DoubleEndedIterator<Item = usize> + use<'_> {
        self.0.get(loose).into_iter().flatten().copied()
    }
}

impl<'a> FromIterator<&'a String> for NameIndex {
    fn from_iter<I: IntoIterator<Item = &'a String>>(names: I) -> Self {
        let mut index = Self::default();
        names.into_iter().zip(0..).for_each(|(name, position)| index.push(name, position));
        index
    }
}

impl Data {
    /// The names of all columns: those of the files, then the added ones.
    pub fn names(&self) -> Vec<String> {
        self.names_before(self.end())
    }

    fn names_before(&self, position: usize) -> Vec<String> {
        let mut names = self.source.names().to_vec();
        for (index, Added { name, role, .. }) in self.plan.added[..position].iter().enumerate() {
            if *role != Role::ForeignCondition && self.exact_slot(name, index).is_none() {
                names.push(name.clone());
            }
        }
        names
    }

    /// The column that `name` means, allowing for letter case and padding.
    ///
    /// # Errors
    /// If there is none; the message has the nearest names.
    pub fn resolve(&self, name: &str) -> Result<&str> {
        Ok(self.name_of(self.slot(name, self.end())?))
    }

    /// Whether `name` is a column of the files as they stand, not a derived one.
    pub fn is_stored(&self, name: &str) -> bool {
        matches!(self.slot(name, self.end()), Ok(Slot::File(_)))
    }

    pub(crate) fn is_stored_or_joined(&self, name: &str) -> bool {
        self.is_stored(name)
            || self.slot(name, self.end()).is_ok_and(|slot| self.joined(slot).is_some())
    }

    /// An unknown name after `=` is often a value written as in R.
    pub(super) fn check_names(&self, expr: &Expr) -> Result<()> {
        for name in expr.columns() {
            let Err(error) = self.resolve(name) else { continue };
            let text = expr.to_string();
            let follows_equals = |(at, _)| text[..at].trim_end_matches([' ', '"']).ends_with('=');
            let hint = match name.as_str() {
                "NA" => "test for a missing value with `is null`".to_owned(),
                _ if text.match_indices(name).any(follows_equals) => {
                    format!("text goes in single quotes, as in '{name}'")
                }
                _ => return Err(error),
            };
            return Err(Error::usage(format!("{error}; {hint}")));
        }
        Ok(())
    }

    pub(super) fn name_of(&self, slot: Slot) -> &str {
        match slot {
            Slot::File(index) => &self.source.names()[index],
            Slot::Added(index) => &self.plan.added[index].name,
        }
    }

    /// The columns before `position` whose names are like `name`, the latest first.
    fn slots_like(&self, name: &str, position: usize) -> impl Iterator<Item = Slot> + use<'_> {
        let loose = loosely(name);
        let added = self.plan.added_names.like(&loose).rev().filter(move |&index| index < position);
        added.map(Slot::Added).chain(self.stored.names.like(&loose).map(Slot::File))
    }

    pub(super) fn exact_slot(&self, name: &str, position: usize) -> Option<Slot> {
        self.slots_like(name, position).find(|&slot| self.name_of(slot) == name)
    }

    /// What `name` means to the added column at `position`, which sees only those before it.
    pub(super) fn slot(&self, name: &str, position: usize) -> Result<Slot> {
        if let Some(slot) = self.exact_slot(name, position) {
            return Ok(slot);
        }
        let mut alike = self.slots_like(name, position);
        if let Some(latest) = alike.next()
            && alike.all(|other| self.name_of(other) == self.name_of(latest))
        {
            return Ok(latest);
        }
        let names = self.names_before(position);
        self.slot(&names[stat_io::resolve_name(name, &names)?], position)
    }

    pub(super) fn slots(&self, names: &[impl AsRef<str>], position: usize) -> Result<Vec<Slot>> {
        names.iter().map(|name| self.slot(name.as_ref(), position)).collect()
    }
}
