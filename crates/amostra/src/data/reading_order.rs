//! Categories as a reader is shown them: by their labels, and in the order of an index.

use std::collections::HashMap;

use amostra_render::CODE_OF;
use stat_formula::{Column, Factor, Kind};
use stat_types::Groups;
use stat_types::metadata::CATEGORIES;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// With more levels than this nobody reads a table, and stating their order only takes time.
const MOST_STATED: usize = 10_000;

/// The levels of a column, ready to show.
pub(crate) struct Levels {
    /// The level of each row.
    pub groups: Groups,
    /// Each level's label, or else its value. Words state their order in their metadata.
    pub names: Column,
    /// Each level's code, if the column has labels.
    pub codes: Option<Column>,
}

impl Levels {
    /// In the order of the factor, on which seeded draws depend.
    pub fn as_stored(factor: &Factor) -> Self {
        Self { groups: factor.groups().clone(), names: factor.levels().labelled(), codes: None }
    }

    /// With words that have no order of their own sorted regardless of case and accents, and by
    /// the numbers in them.
    pub fn for_reader(factor: &Factor) -> Self {
        let (mut groups, mut levels) = (factor.groups().clone(), factor.levels().clone());
        let has_labels = levels.labels().is_some();
        if let Some(order) = (!has_labels).then(|| reading_order(&levels)).flatten() {
            let mut ranks = vec![0; order.len()];
            order.iter().zip(0..).for_each(|(&level, rank)| ranks[level as usize] = rank);
            let codes = groups.codes().iter().map(|&code| ranks[code as usize]);
            groups = Groups::from_bounded_keys(codes, order.len() as u64).0;
            levels = levels.take(&order);
        }
        let mut names = if has_labels { distinct_labels(&levels) } else { levels.clone() };
        if names.kind() == Kind::Text && names.len() <= MOST_STATED {
            let order: Vec<_> = (0..names.len()).filter_map(|level| names.text(level)).collect();
            let order = serde_json::Value::from(order).to_string();
            names = names.with_metadata(CATEGORIES, &order);
        }
        let codes = has_labels.then(|| codes_beside(&levels.unlabelled(), levels.name()));
        Self { groups, names, codes }
    }
}

/// Codes as the column that goes with the labels of this name.
pub(crate) fn codes_beside(codes: &Column, labels: &str) -> Column {
    codes.clone().renamed(&format!("{labels}_code")).with_metadata(CODE_OF, labels)
}

/// The labels, each with its code if another has the same, as two towns may.
fn distinct_labels(levels: &Column) -> Column {
    let labels = levels.labelled();
    let mut uses = HashMap::new();
    for level in 0..levels.len() {
        *uses.entry(labels.text(level)).or_insert(0) += 1;
    }
    let name = |level: usize| {
        let (label, code) = labels.text(level).zip(levels.text(level))?;
        let is_shared = uses[&labels.text(level)] > 1;
        Some(if is_shared { format!("{label} ({code})") } else { label.into_owned() })
    };
    Column::of_texts(levels.name(), (0..levels.len()).map(name))
}

/// The levels in the order of an index, unless they have it already or have one of their own:
/// stated categories, numbers or dates.
fn reading_order(levels: &Column) -> Option<Vec<u32>> {
    if levels.kind() != Kind::Text || levels.metadata(CATEGORIES).is_some() {
        return None;
    }
    let words: Vec<_> = (0..levels.len()).map_while(|level| levels.text(level)).collect();
    let has_letters = words.iter().any(|word| word.contains(char::is_alphabetic));
    if !has_letters || !words.is_sorted() || levels.numbers().is_ok() {
        return None;
    }
    let mut order: Vec<u32> = (0..levels.len() as u32).collect();
    order[..words.len()].sort_by_cached_key(|&level| sort_key(&words[level as usize]));
    (!order.is_sorted()).then_some(order)
}

/// The word in small letters without accents. Each whole number is led by its length, so that 9
/// comes before 10; decimals are not, so that 0.25 comes before 0.5.
fn sort_key(word: &str) -> String {
    let letters = word.nfd().filter(|&letter| !is_combining_mark(letter));
    let letters: Vec<char> = letters.flat_map(char::to_lowercase).collect();
    let mut key = String::with_capacity(letters.len() + 4);
    for run in letters.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        if run[0].is_ascii_digit() && !key.ends_with('.') {
            key.extend(['0', char::from(run.len().min(255) as u8)]);
        }
        key.extend(run);
    }
    key
}
