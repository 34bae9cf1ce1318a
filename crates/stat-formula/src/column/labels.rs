use std::collections::BTreeMap;

use foldhash::HashMap;
use stat_types::metadata::{CATEGORIES, LABELS};

use super::{Column, NumberKey, number_key};

/// What the codes of a column stand for.
#[derive(Debug, Clone, Default)]
pub struct Labels {
    by_code: BTreeMap<String, String>,
    /// A dictionary says `1` where the file says `01`, or the other way round.
    by_number: HashMap<NumberKey, String>,
}

impl Labels {
    /// The label of a code, however many leading zeros it is written with.
    pub fn of(&self, code: &str) -> Option<&str> {
        let by_number = || self.by_number.get(&number_key(code)?);
        self.by_code.get(code).or_else(by_number).map(String::as_str)
    }

    /// The codes that carry a label.
    pub fn codes_of<'a>(&'a self, label: &'a str) -> impl Iterator<Item = &'a str> {
        self.by_code.iter().filter(move |(_, own)| *own == label).map(|(code, _)| code.as_str())
    }
}

impl Column {
    /// The labels in the column's metadata, if it has any.
    pub fn labels(&self) -> Option<Labels> {
        let by_code: BTreeMap<String, String> =
            serde_json::from_str(self.metadata(LABELS)?).ok()?;
        let by_number = (by_code.iter())
            .filter_map(|(code, label)| Some((number_key(code)?, label.clone())))
            .collect();
        Some(Labels { by_code, by_number })
    }

    /// The bare codes, which count as the numbers that they spell.
    #[must_use]
    pub fn unlabelled(&self) -> Self {
        self.clone().without_metadata(LABELS)
    }

    /// The column as it is shown: with labels in place of the codes that have one, in the order of
    /// the codes.
    #[must_use]
    pub fn labelled(&self) -> Self {
        let Some(labels) = self.labels() else { return self.clone() };
        let shown = |row| self.text(row).map(|code| labels.of(&code).map_or(code, Into::into));
        let shown = Self::of_texts(&self.name, (0..self.len()).map(shown));
        let groups = self.groups();
        let mut in_order = vec![None; groups.count()];
        for (row, &level) in groups.codes().iter().enumerate() {
            in_order[level as usize] = shown.text(row);
        }
        let mut seen = foldhash::HashSet::default();
        let categories = in_order.iter().flatten().filter(|name| seen.insert(*name));
        let categories = serde_json::json!(categories.collect::<Vec<_>>()).to_string();
        shown.with_metadata(CATEGORIES, &categories)
    }
}
