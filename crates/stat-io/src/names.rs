//! Finding a column by the name that someone typed.

use foldhash::{HashMap, HashMapExt, HashSet};

use crate::error::{Error, Result};

/// Column names, indexed by their exact spelling and by their spelling without case or padding.
#[derive(Default)]
pub(crate) struct Names {
    list: Vec<String>,
    exact: HashMap<String, usize>,
    /// `None` where several names share the loose spelling.
    loose: HashMap<String, Option<usize>>,
}

impl Names {
    pub fn of<'a>(list: impl IntoIterator<Item = &'a String>) -> Self {
        let mut names = Self::default();
        list.into_iter().for_each(|name| _ = names.push(name));
        names
    }

    pub fn push(&mut self, name: &str) -> usize {
        let position = self.list.len();
        self.list.push(name.into());
        self.exact.insert(name.into(), position);
        self.loose.entry(loosely(name)).and_modify(|one| *one = None).or_insert(Some(position));
        position
    }

    pub fn list(&self) -> &[String] {
        &self.list
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.loose.get(&loosely(name))?)
    }

    pub fn require(&self, name: &str, file: &str) -> Result<usize> {
        self.find(name).ok_or_else(|| Error::UnknownColumn {
            file: file.into(),
            column: name.into(),
            nearest: nearest_names(name, self.list.iter().map(String::as_str)),
        })
    }
}

/// The position of `name` among `names`, matched as by [`Source::resolve`](crate::Source::resolve).
///
/// # Errors
/// [`Error::UnknownColumn`], with the nearest names.
pub fn resolve_name(name: &str, names: &[String]) -> Result<usize> {
    if let Some(position) = names.iter().position(|other| other == name) {
        return Ok(position);
    }
    Names::of(names).require(name, "the table")
}

/// A name without its letter case and padding, by which names match where none does exactly.
pub fn loosely(name: &str) -> String {
    name.replace(char::is_whitespace, " ").trim().to_lowercase()
}

/// Up to three of `names` that `typed` may be a slip for, the likeliest first.
pub fn nearest_names<'a>(typed: &str, names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    // Comparing takes the product of the lengths, so only the start of a long name counts.
    let start = |name: &str| loosely(name).chars().take(80).collect::<String>();
    let typed = start(typed);
    let mut scored: Vec<_> =
        names.into_iter().map(|name| (strsim::jaro_winkler(&typed, &start(name)), name)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let floor = scored.first().map_or(0.0, |best| best.0 - 0.1);
    scored.iter().take(3).filter(|near| near.0 >= floor).map(|near| near.1.into()).collect()
}

/// Numbers every use of a repeated name (`a_1`, `a_2`), so that none is picked by accident.
pub(crate) fn make_distinct<'a>(names: impl IntoIterator<Item = &'a mut String>) {
    let names: Vec<_> = names.into_iter().collect();
    let mut seen = HashSet::default();
    let mut repeated = HashMap::new();
    for name in &names {
        if !seen.insert(name.to_string()) {
            repeated.insert(name.to_string(), 0_usize);
        }
    }
    for name in names {
        let Some(count) = repeated.get_mut(name.as_str()) else { continue };
        *name = loop {
            *count += 1;
            let numbered = format!("{name}_{count}");
            if seen.insert(numbered.clone()) {
                break numbered;
            }
        };
    }
}
