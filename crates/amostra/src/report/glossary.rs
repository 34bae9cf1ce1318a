//! The words that a file or its dictionary has for names and codes.

use std::collections::BTreeMap;

use regex_lite::Regex;
use stat_formula::Column;
use stat_types::metadata::DESCRIPTION;

use crate::Data;

/// The columns that have a description or labels, without their rows.
#[derive(Debug, Clone, Default)]
pub(crate) struct Glossary(BTreeMap<String, Column>);

impl Glossary {
    pub fn of(data: &Data) -> Self {
        let entry = |column: Column| (column.name().to_owned(), column);
        Self(data.described().map(entry).collect())
    }

    fn column(&self, name: &str) -> Option<&Column> {
        let loosely = || self.0.values().find(|column| column.name().eq_ignore_ascii_case(name));
        // A code may be typed in any case, but the `Total` of a title is not the column `total`.
        let is_code = name.contains(|letter: char| letter.is_ascii_digit() || letter == '_');
        self.0.get(name).or_else(|| is_code.then(loosely)?)
    }

    /// What a variable is, less the small print that dictionaries put in brackets at the end. If
    /// another has the same description, its name tells them apart.
    pub fn meaning(&self, name: &str) -> Option<String> {
        fn gist(column: &Column) -> Option<&str> {
            let whole = column.metadata(DESCRIPTION)?.trim();
            let short = whole.strip_suffix(')').and_then(|rest| rest.split_once(" ("));
            Some(short.filter(|(_, aside)| aside.len() > 30).map_or(whole, |(short, _)| short))
        }
        let column = self.0.get(name)?;
        let own = gist(column).filter(|gist| !gist.is_empty())?;
        let is_shared = self.0.values().filter(|other| gist(other) == Some(own)).count() > 1;
        Some(if is_shared { format!("{own} ({name})") } else { own.to_owned() })
    }

    /// The [`meaning`](Self::meaning) of those of the names that have one.
    pub fn meanings(&self, names: impl IntoIterator<Item = String>) -> BTreeMap<String, String> {
        names.into_iter().filter_map(|name| Some((name.clone(), self.meaning(&name)?))).collect()
    }

    /// A title or a label with its variables in words, and so the codes that they are said to equal:
    /// `V2007 = 2` becomes `Sexo = Mulher`.
    pub fn in_words(&self, text: &str) -> String {
        const WORDS: &str = r"'(?:[^']|'')*'|[^\s,;:()\[\]=<>!~*/+'-]+|[\s\S]";
        let Some(words) = Regex::new(WORDS).ok().filter(|_| !self.0.is_empty()) else {
            return text.to_owned();
        };
        let mut written = String::new();
        // The labels of the variable that was named last, while its codes may follow.
        let (mut labels, mut is_compared) = (None, false);
        for word in words.find_iter(text).map(|word| word.as_str()) {
            let is_link = ["=", "<", ">", "!", "IN", "NOT"].contains(&word.to_uppercase().as_str());
            let label = labels.as_ref().filter(|_| is_compared).and_then(
                |labels: &stat_formula::Labels| {
                    labels.of(word.trim_matches('\'')).map(str::to_owned)
                },
            );
            if let Some(label) = label {
                written += &label;
            } else if let Some(column) = self.column(word) {
                written += self.meaning(column.name()).as_deref().unwrap_or(word);
                (labels, is_compared) = (column.labels(), false);
            } else {
                written += word;
                is_compared |= is_link;
                if !is_link && !" ,(".contains(word) {
                    labels = None;
                }
            }
        }
        written
    }
}
