//! Which column a name means.

use stat_formula::Expr;

use super::{Added, Data, Role, Slot};
use crate::{Error, Result};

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

    pub(super) fn exact_slot(&self, name: &str, position: usize) -> Option<Slot> {
        let added = self.plan.added[..position].iter().rposition(|added| added.name == name);
        added.map(Slot::Added).or_else(|| self.stored.positions.get(name).copied().map(Slot::File))
    }

    /// What `name` means to the added column at `position`, which sees only those before it.
    pub(super) fn slot(&self, name: &str, position: usize) -> Result<Slot> {
        if let Some(slot) = self.exact_slot(name, position) {
            return Ok(slot);
        }
        let names = self.names_before(position);
        self.slot(&names[stat_io::resolve_name(name, &names)?], position)
    }

    pub(super) fn slots(&self, names: &[impl AsRef<str>], position: usize) -> Result<Vec<Slot>> {
        names.iter().map(|name| self.slot(name.as_ref(), position)).collect()
    }
}
