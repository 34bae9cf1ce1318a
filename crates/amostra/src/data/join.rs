//! Columns that are looked up in another table, by key.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use stat_formula::{Column, NO_ROW, match_rows};

use super::cache::{Cached, Noted};
use super::{Data, Frame, Recipe, Slot};
use crate::{Error, Result};

/// How many names a note lists.
const LISTED: usize = 8;

pub(super) struct Join {
    /// The table as it was before the join, so that no later column can hide a key.
    own: Data,
    other: Data,
    /// What messages call the other table.
    name: String,
    own_keys: Vec<String>,
    other_keys: Vec<String>,
    /// For each row, that of the other table.
    matches: Cached<Vec<u32>>,
}

impl Data {
    /// The table with the columns of `other`, from the row that has the same key. `on` has each
    /// column of the key, by its name here and in `other`. Every row stays, with missing values if
    /// it has no match. A column whose name is taken gets that of its file before it, as in
    /// `homes.income`.
    ///
    /// Nothing is read yet. When it is, a key that `other` has twice is an error, and so is a join
    /// in which no row has a match.
    ///
    /// # Errors
    /// If `on` is empty, or names an unknown column.
    pub fn join(&self, other: &Self, on: &[(impl AsRef<str>, impl AsRef<str>)]) -> Result<Self> {
        let (name, prefix) = match other.source.file_names()[..] {
            [file] if Path::new(file).is_file() => {
                let base = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
                (file.to_owned(), base.split('.').next().unwrap_or_default().to_owned())
            }
            _ => ("the joined table".to_owned(), "joined".to_owned()),
        };
        if on.is_empty() {
            return Err(Error::usage(format!("{name} cannot be joined without a key")));
        }
        let (mut own_keys, mut other_keys) = (Vec::new(), Vec::new());
        for (own, theirs) in on {
            own_keys.push(self.resolve(own.as_ref())?.to_owned());
            let lacking = |error: Error| error.to_string().replacen("the table", &name, 1);
            let key = other.resolve(theirs.as_ref()).map_err(|error| Error::usage(lacking(error)));
            other_keys.push(key?.to_owned());
        }

        let mut data = self.clone();
        let position = self.plan.joins.len();
        let mut taken: HashSet<String> =
            self.names().iter().map(|own| own.to_lowercase()).collect();
        let mut renamed = Vec::new();
        for column in other.names().into_iter().filter(|column| !other_keys.contains(column)) {
            let mut new_name = column.clone();
            while !taken.insert(new_name.to_lowercase()) {
                new_name = format!("{prefix}.{new_name}");
            }
            if new_name != column {
                renamed.push(format!("`{new_name}`"));
            }
            data = data.with_added(new_name, Recipe::Joined { join: position, column });
        }
        if !renamed.is_empty() {
            let more = if renamed.len() > LISTED { " and so on" } else { "" };
            renamed.truncate(LISTED);
            data = data.with_note(format!(
                "where both tables have a column, its name means the first one's; {name} gives {}{more}",
                renamed.join(", ")
            ));
        }
        let (own, other, matches) = (self.unfiltered(), other.clone(), Cached::default());
        data.plan_mut().joins.push(Arc::new(Join {
            own,
            other,
            name,
            own_keys,
            other_keys,
            matches,
        }));
        Ok(data)
    }

    /// The same table, with these spellings of a missing value in the joined tables too.
    pub(crate) fn with_joined_missing(mut self, words: &[String]) -> Result<Self> {
        for join in &mut self.plan_afresh().joins {
            let mut options = join.other.source.options().clone();
            options.missing.extend_from_slice(words);
            *join = Arc::new(Join {
                own: join.own.clone(),
                other: join.other.with_source(join.other.source.reopened(&options)?),
                name: join.name.clone(),
                own_keys: join.own_keys.clone(),
                other_keys: join.other_keys.clone(),
                matches: Cached::default(),
            });
        }
        Ok(self)
    }

    /// Each join in words, such as `homes.csv on psu, home`.
    pub(crate) fn joins(&self) -> Vec<String> {
        let in_words = |join: &Arc<Join>| format!("{} on {}", join.name, join.own_keys.join(", "));
        self.plan.joins.iter().map(in_words).collect()
    }

    /// The join and the column of the other table that a column is looked up in.
    pub(super) fn joined(&self, slot: Slot) -> Option<(usize, &str)> {
        let Slot::Added(index) = slot else { return None };
        match &*self.plan.added[index].recipe {
            Recipe::Joined { join, column } => Some((*join, column)),
            _ => None,
        }
    }

    /// Where a row's value of a column stands, if that is in a joined table.
    pub(super) fn locate_joined(&self, name: &str, row: usize) -> Option<String> {
        let (join, _) = self.joined(self.slot(name, self.end()).ok()?)?;
        let Join { other, matches, .. } = &*self.plan.joins[join];
        let matched = *matches.get()?.value.get(row).filter(|&&own| own != NO_ROW)?;
        Some(other.read(&[""; 0]).ok()?.locate(matched as usize))
    }

    /// The columns of the files that the keys are made from, if one pass should read them too.
    pub(super) fn stored_keys(&self) -> Result<Vec<Slot>> {
        let mut slots = Vec::new();
        if self.source.is_columnar() {
            return Ok(slots);
        }
        for Join { own, own_keys, .. } in self.plan.joins.iter().map(|join| &**join) {
            slots.extend(own.with_inputs(own.slots(own_keys, own.end())?)?);
        }
        slots.retain(|slot| matches!(slot, Slot::File(_)));
        Ok(slots)
    }

    /// Reads what is `needed` of each joined table in one pass, and matches the rows. A faulty key
    /// is an error even if no column is needed.
    pub(super) fn load_joins(&self, needed: &[Slot]) -> Result<()> {
        for (position, join) in self.plan.joins.iter().enumerate() {
            let columns = needed.iter().filter_map(|&slot| self.joined(slot));
            let columns = columns.filter(|column| column.0 == position).map(|column| column.1);
            let keys = join
                .other_keys
                .iter()
                .map(String::as_str)
                .filter(|_| !join.other.source.is_columnar());
            let other = join.other.for_question(self.progress());
            other.load(&keys.chain(columns).collect::<Vec<_>>()).map_err(blame_joined)?;
            self.note_all(&other.notes());
            self.note_all(&join.matches(self)?.notes);
        }
        Ok(())
    }

    /// Keys are seldom needed once the rows are matched, so those that are not loaded stay so.
    fn read_keys(&self, keys: &[String], asker: &Self) -> Result<Frame> {
        let view = self.for_question(asker.progress());
        let slots = self.slots(keys, self.end())?;
        if slots.iter().any(|&slot| !matches!(slot, Slot::File(_)) || self.cached(slot).is_some()) {
            return view.read(keys);
        }
        view.with_source(view.source().clone()).read(keys)
    }

    pub(super) fn look_up(&self, join: usize, column: &str) -> Result<Column> {
        let join = &self.plan.joins[join];
        let theirs = join.other.for_question(self.progress()).read(&[column])?;
        Ok(theirs.column(column)?.look_up(&join.matches(self)?.value))
    }
}

impl Join {
    fn matches(&self, asker: &Data) -> Result<&Noted<Vec<u32>>> {
        self.matches.get_or_make(asker.progress(), || {
            let own = self.own.read_keys(&self.own_keys, asker)?;
            let other = self.other.read_keys(&self.other_keys, asker).map_err(blame_joined)?;
            let columns = |frame: &Frame, keys: &[String]| -> Result<Vec<Column>> {
                keys.iter().map(|key| frame.key(key).cloned()).collect()
            };
            let found =
                match_rows(&columns(&own, &self.own_keys)?, &columns(&other, &self.other_keys)?);
            let matches = found.map_err(|error| match error {
                stat_formula::Error::RepeatedKey { rows: [first, second] } => Error::data(format!(
                    "{} has {} twice, at {} and at {}; a join never repeats a row, so add a column \
                     to the key or join the tables the other way round",
                    self.name,
                    key_at(&other, second),
                    other.locate(first),
                    other.locate(second)
                )),
                error => error.into(),
            })?;
            let remarks = self.remarks(&own, &other, &matches)?;
            let notes = [own.data().notes(), other.data().notes(), remarks].concat();
            Ok(Noted { notes, value: matches })
        })
    }

    /// Counts the rows without a match, and refuses a join that has no others.
    fn remarks(&self, own: &Frame, other: &Frame, matches: &[u32]) -> Result<Vec<String>> {
        let name = &self.name;
        let without_key = |frame: &Frame, keys: &[String]| -> Result<usize> {
            Ok(frame.incomplete(keys)?.map_or(0, |rows| rows.count_set_bits()))
        };
        let mut notes = Vec::new();
        let unmatched = matches.iter().filter(|&&row| row == NO_ROW).count();
        if unmatched > 0 {
            let incomplete = own.incomplete(&self.own_keys)?;
            let has_key = |row: usize| incomplete.as_ref().is_none_or(|rows| !rows.value(row));
            let first = (0..matches.len()).find(|&row| matches[row] == NO_ROW && has_key(row));
            let mut causes =
                Vec::from_iter(first.map(|row| format!("it lacks {}", key_at(own, row))));
            if let keyless @ 1.. = without_key(own, &self.own_keys)? {
                causes.push(format!("the key is missing in {keyless}"));
            }
            let causes = causes.join(", and ");
            if unmatched == matches.len() {
                let theirs = if other.is_empty() {
                    "it has no rows".to_owned()
                } else {
                    format!("it starts with {}", key_at(other, 0))
                };
                return Err(Error::data(format!(
                    "no row has a match in {name}: {causes}; {theirs}, so check the key's columns"
                )));
            }
            notes.push(format!(
                "{name} has no match for {unmatched} of {} rows, whose joined values are missing: {causes}",
                matches.len()
            ));
        }
        if let keyless @ 1.. = without_key(other, &self.other_keys)? {
            notes.push(format!(
                "the key is missing in {keyless} of the rows of {name}, which match none"
            ));
        }
        Ok(notes)
    }
}

/// The error of a joined file, to which most options of reading do not apply.
pub(crate) fn blame_joined(error: Error) -> Error {
    match error {
        Error::File(cause) if cause.setting().is_some_and(|name| name != "decimal") => Error::data(
            format!("{cause}; a joined file takes no such option, so convert it to Parquet first"),
        ),
        other => other,
    }
}

/// A row's key in words, such as `psu = 7, home = 2`.
fn key_at(keys: &Frame, row: usize) -> String {
    let part = |column: &Column| {
        let value = column.text(row).unwrap_or("(missing)".into());
        let shown: String = value.chars().take(60).filter(|letter| !letter.is_control()).collect();
        format!("{} = {shown}", column.name())
    };
    format!("`{}`", keys.columns().iter().map(part).collect::<Vec<_>>().join(", "))
}
