//! Columns whose type is stored with them, in Parquet or in memory, and what that type means.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Field, Fields, Metadata};
use foldhash::HashMap;
use stat_types::metadata::{CATEGORIES, SINGLE};

use crate::column::{Kind, Receiver, assemble, loses_digits, write_codes};
use crate::dictionary::Dictionary;
use crate::error::{Result, Shown};
use crate::names::make_distinct;
use crate::pipeline::Flow;
use crate::table::{Heading, PIECE_ROWS, Table};

/// Present on categories that were stored as ordered, so that they are written back as such.
pub(crate) const ORDERED: &str = "amostra.ordered";

/// `categories` is asked for those of each column that is a factor.
pub(crate) fn headings(
    fields: &Fields,
    categories: impl Fn(usize) -> Option<Categories>,
) -> Vec<Heading> {
    let mut headings = Vec::new();
    for (column, field) in fields.iter().enumerate() {
        let mut metadata = field.metadata().clone();
        if matches!(value_type(field.data_type()), DataType::Float32 | DataType::Float16) {
            metadata.insert(SINGLE, "");
        }
        if is_factor(field)
            && !metadata.contains_key(CATEGORIES)
            && let Some(categories) = categories(column)
        {
            categories.store(&mut metadata);
            if field.dict_is_ordered() == Some(true) {
                metadata.insert(ORDERED, "");
            }
        }
        let stored_as = Some(field.data_type().clone());
        headings.push(Heading { name: field.name().clone(), stored_as, metadata });
    }
    make_distinct(headings.iter_mut().map(|heading| &mut heading.name));
    headings
}

/// pandas appends its unnamed row index to a file, but it is no variable.
pub(crate) fn drop_pandas_index(headings: &mut Vec<Heading>) {
    while headings.pop_if(|last| last.name.starts_with("__index_level_")).is_some() {}
}

/// Hands `read` runs of segments of these lengths that make a piece each, and at least one.
pub(crate) fn in_pieces(segments: &[usize], mut read: impl FnMut(Range<usize>) -> Flow) -> Flow {
    let mut run = 0..0;
    loop {
        let mut rows = 0;
        while rows < PIECE_ROWS && run.end < segments.len() {
            rows += segments[run.end];
            run.end += 1;
        }
        let flow = read(run.clone())?;
        if flow.is_break() || run.end == segments.len() {
            return Ok(flow);
        }
        run.start = run.end;
    }
}

pub(crate) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    }
}

/// Whether a dictionary lists categories in an order that someone chose. R, pandas and DuckDB give
/// theirs the narrowest keys; text that is merely encoded gets 32 bits, in order of appearance.
fn is_factor(field: &Field) -> bool {
    let DataType::Dictionary(keys, values) = field.data_type() else { return false };
    let is_narrow = keys.primitive_width().is_some_and(|bytes| bytes < 4);
    values.is_string() && (is_narrow || field.dict_is_ordered() == Some(true))
}

/// Reads columns from segments of known lengths, which `fetch(column, segment, receiver)` supplies.
/// A column whose digits no number would keep is read again, as text.
pub(crate) fn read(
    table: &dyn Table,
    columns: &[usize],
    segments: &[usize],
    fetch: impl Fn(usize, usize, &mut Receiver) -> Result<()> + Sync,
) -> Result<Vec<ArrayRef>> {
    let (file, headings) = (table.file(), table.headings());
    let kinds = columns.iter().map(|&column| headings[column].kind(file));
    let kinds = kinds.collect::<Result<Vec<_>>>()?;
    let too_long: Vec<_> = columns.iter().map(|_| AtomicBool::new(false)).collect();
    let mut arrays = assemble(file, &kinds, segments, |position, segment, receive| {
        let heading = &headings[columns[position]];
        fetch(columns[position], segment, &mut |array| {
            heading.check_values(array, file)?;
            if heading.known_kind().is_none() && loses_digits(array) {
                too_long[position].store(true, Relaxed);
            }
            receive(array)
        })
    })?;
    for position in (0..columns.len()).filter(|&position| too_long[position].load(Relaxed)) {
        let again = |_, segment, receive: &mut Receiver| fetch(columns[position], segment, receive);
        arrays[position] = assemble(file, &[Kind::Text], segments, again)?.remove(0);
    }
    Ok(arrays)
}

/// A remark on each column whose times are not those that its own clock showed.
pub(crate) fn notes(table: &dyn Table, columns: &[usize]) -> Vec<String> {
    let note = |heading: &Heading| match heading.stored_as.as_ref()? {
        DataType::Timestamp(_, Some(zone)) if !["UTC", "Etc/UTC", "+00:00"].contains(&&**zone) => {
            let (name, zone) = (Shown(&heading.name), Shown(zone));
            Some(format!("the times in {name} are read in UTC, not in their zone {zone}"))
        }
        _ => None,
    };
    columns.iter().filter_map(|&column| note(&table.headings()[column])).collect()
}

/// The categories of a column, in their order.
pub(crate) struct Categories(pub Vec<String>);

impl Categories {
    pub fn of_array(texts: &dyn Array) -> Self {
        let mut dictionary = Dictionary::default();
        write_codes(texts, &mut dictionary, &mut vec![0; texts.len()]);
        Self(dictionary.texts().map(|text| String::from_utf8_lossy(text).into()).collect())
    }

    pub fn of_metadata(metadata: &Metadata) -> Option<Self> {
        serde_json::from_str(metadata.get(CATEGORIES)?).ok().map(Self)
    }

    pub fn store(&self, metadata: &mut Metadata) {
        metadata.insert(CATEGORIES, serde_json::json!(self.0).to_string());
    }

    /// One order that keeps that of every list, unless they contradict one another. A new category
    /// goes just before the next that is known, so `low, high` and `low, mid, high` agree.
    pub fn united(lists: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut lists = lists.into_iter();
        let mut all = lists.next()?.0;
        for Self(list) in lists {
            let known: HashMap<&String, usize> = all.iter().zip(0..).collect();
            let (mut merged, mut new, mut taken) = (Vec::new(), Vec::new(), 0);
            for category in list {
                match known.get(&category) {
                    None => new.push(category),
                    Some(&position) => {
                        merged.extend_from_slice(all.get(taken..position)?);
                        merged.append(&mut new);
                        merged.push(category);
                        taken = position + 1;
                    }
                }
            }
            merged.extend_from_slice(&all[taken..]);
            merged.append(&mut new);
            all = merged;
        }
        Some(Self(all))
    }
}
