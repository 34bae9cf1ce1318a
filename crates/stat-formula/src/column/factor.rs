use arrow_array::Int64Array;
use stat_types::Groups;

use super::order::sort_words;
use super::{Column, Values, number_key, passes};
use crate::Error;

/// A column read as categories: its distinct values in order, and the level of each row.
///
/// Stored categories keep their order. Otherwise numbers and codes are in numeric order, dates in
/// that of time, and words in that of their characters. Missing values, if there are any, are the last level.
#[derive(Debug, Clone)]
pub struct Factor {
    groups: Groups,
    levels: Column,
}

impl Factor {
    /// The level of each row.
    pub fn groups(&self) -> &Groups {
        &self.groups
    }

    /// One row per level, in a column of the original name, type and labels.
    pub fn levels(&self) -> &Column {
        &self.levels
    }

    /// The code of the missing values, if there are any.
    pub fn missing_level(&self) -> Option<usize> {
        self.levels.present().map(|_| self.levels.len() - 1)
    }

    /// Each level as it is shown: its label if it has one, and `(missing)` for the missing level.
    pub fn level_names(&self) -> Vec<String> {
        let shown = self.levels.labelled();
        (0..shown.len())
            .map(|level| shown.text(level).unwrap_or("(missing)".into()).into())
            .collect()
    }

    /// [`groups`](Self::groups), labelled with the [`level_names`](Self::level_names).
    pub fn named_groups(&self) -> Groups {
        let named = self.groups.clone().with_labels(self.level_names());
        named.unwrap_or_else(|_| self.groups.clone())
    }

    /// The level that a user means by `name`: a value, a label, or a number in another spelling.
    ///
    /// # Errors
    /// [`Error::UnknownLevel`], which lists the first few.
    pub fn find(&self, name: &str) -> Result<usize, Error> {
        let names = self.level_names();
        let number = number_key(name);
        let only = |matches: &dyn Fn(usize) -> bool| {
            let mut found = (0..names.len()).filter(|&level| matches(level));
            found.next().filter(|_| found.next().is_none())
        };
        let found = only(&|level| self.levels.text(level).is_some_and(|code| code == name))
            .or_else(|| only(&|level| names[level] == name))
            .or_else(|| only(&|level| number.is_some() && self.levels.number_key(level) == number))
            .or_else(|| only(&|level| names[level].to_lowercase() == name.trim().to_lowercase()));
        found.ok_or_else(|| Error::unknown_level(&self.levels.name, name, names))
    }
}

impl Column {
    /// The number that a row's value spells, where a condition is 0 or 1.
    pub(crate) fn number_key(&self, row: usize) -> Option<super::NumberKey> {
        let text = self.text(row)?;
        match &*self.values {
            Values::Boolean(array) => number_key(if array.value(row) { "1" } else { "0" }),
            _ => number_key(&text),
        }
    }

    /// The column as categories.
    pub fn factor(&self) -> Factor {
        let groups = self.groups();
        let (mut row_of_level, mut unseen) = (vec![u32::MAX; groups.count()], groups.count());
        for (row, &level) in groups.codes().iter().enumerate() {
            if row_of_level[level as usize] == u32::MAX {
                row_of_level[level as usize] = row as u32;
                unseen -= 1;
                if unseen == 0 {
                    break;
                }
            }
        }
        Factor { levels: self.take(&row_of_level), groups }
    }

    /// The groups of [`factor`](Self::factor), where the levels themselves are not needed.
    pub fn groups(&self) -> Groups {
        // Not `get_or_init`: a thread that waits within it may take up a job that asks again.
        if let Some(known) = self.found.groups.get() {
            return known.clone();
        }
        let found = self.find_groups();
        self.found.groups.get_or_init(|| found).clone()
    }

    fn find_groups(&self) -> Groups {
        match &*self.values {
            Values::Boolean(array) => self.bounded_groups(2, |row| array.value(row).into()),
            Values::Whole(array) => self.whole_groups(array),
            Values::Number(array) => {
                let keys = array.iter().map(|value| value.map_or(u64::MAX, stat_math::order::key));
                Groups::from_keys(keys).0
            }
            Values::Text(keys, words) => {
                let word = |key: i32| words.value(key as usize);
                let order = self.own_order();
                if words.offsets().len() > keys.len() {
                    // A few rows of a long column: sort only the words that they use.
                    let (used, distinct) =
                        Groups::from_keys(keys.iter().map(|key| (key.is_none(), key)));
                    let words = distinct.iter().filter_map(|key| key.1).map(word);
                    let ranks = sort_words(words, order.as_deref());
                    return self.bounded_groups(ranks.len() as u64, |row| {
                        ranks[used.codes()[row] as usize].into()
                    });
                }
                let ranks = sort_words(self.words(), order.as_deref());
                let keys = keys.values();
                self.bounded_groups(ranks.len() as u64, |row| ranks[keys[row] as usize].into())
            }
        }
    }

    fn whole_groups(&self, array: &Int64Array) -> Groups {
        let values = array.values();
        if self.present().is_none()
            && let Some(groups) = Groups::from_ascending_keys(values)
        {
            return groups;
        }
        match passes::range(values) {
            (_, u64::MAX) => {
                Groups::from_keys(array.iter().map(|value| (value.is_none(), value))).0
            }
            (least, bound) => self.bounded_groups(bound, |row| values[row].abs_diff(least)),
        }
    }

    /// Groups by a key below `bound` that is asked only of rows with a value.
    fn bounded_groups(&self, bound: u64, key: impl Fn(usize) -> u64) -> Groups {
        let rows = 0..self.len();
        match self.present() {
            None => Groups::from_bounded_keys(rows.map(key), bound).0,
            Some(present) => {
                let keys = rows.map(move |row| if present.value(row) { key(row) } else { bound });
                Groups::from_bounded_keys(keys, bound + 1).0
            }
        }
    }
}
