//! Whether a column means the same in each of the stacked files.

use std::collections::BTreeMap;

use arrow_schema::Metadata;
use foldhash::HashMap;
use stat_types::metadata::{LABELS, SINGLE, UNIT};

use crate::error::{Error, Result, Shown};
use crate::stored::Categories;
use crate::table::Heading;

/// What the files say of one column, taken together.
pub(crate) struct Agreed {
    pub metadata: Metadata,
    /// Differences that may or may not matter.
    pub notes: Vec<String>,
}

impl Agreed {
    /// `headings` has each file's name and its heading of the column. The later file's words win.
    pub fn of(headings: &[(&str, &Heading)]) -> Result<Self> {
        let mut agreed = Self { metadata: Metadata::default(), notes: Vec::new() };
        for (_, heading) in headings {
            agreed.metadata.extend(heading.metadata.iter());
        }
        if headings.len() > 1 {
            agreed.compare_units(headings)?;
            agreed.unite_labels(headings)?;
            agreed.unite_categories(headings)?;
            if !headings.iter().all(|(_, heading)| heading.metadata.contains_key(SINGLE)) {
                agreed.metadata.remove(SINGLE);
            }
        }
        Ok(agreed)
    }

    fn compare_units(&mut self, headings: &[(&str, &Heading)]) -> Result<()> {
        let column = &headings[0].1.name;
        let units = headings.iter().map(|(file, heading)| (*file, heading.metadata.get(UNIT)));
        let Some((file, Some(unit))) = units.clone().find(|(_, unit)| unit.is_some()) else {
            return Ok(());
        };
        for (other, other_unit) in units {
            match other_unit {
                Some(other_unit) if other_unit != unit => {
                    return Err(Error::DifferentUnits {
                        column: column.clone(),
                        files: [file.into(), other.into()].into(),
                        units: [unit.as_str().into(), other_unit.as_str().into()].into(),
                    });
                }
                Some(_) => {}
                None => self.notes.push(format!(
                    "{} is in {unit} in {file}, but {other} does not say; check that they agree",
                    Shown(column)
                )),
            }
        }
        Ok(())
    }

    fn unite_categories(&mut self, headings: &[(&str, &Heading)]) -> Result<()> {
        let listed = |(file, heading): &(&str, &Heading)| {
            Some(((*file).to_owned(), Categories::of_metadata(&heading.metadata)?))
        };
        let (files, lists): (Vec<_>, Vec<_>) = headings.iter().filter_map(listed).unzip();
        if !lists.is_empty() {
            let column = headings[0].1.name.clone();
            let united =
                Categories::united(lists).ok_or(Error::DifferentOrders { column, files })?;
            united.store(&mut self.metadata);
        }
        Ok(())
    }

    /// Labels are often reworded between editions. One that moves to another code shows that the
    /// codes themselves have changed.
    fn unite_labels(&mut self, headings: &[(&str, &Heading)]) -> Result<()> {
        let column = &headings[0].1.name;
        // By the code without its zeros: the code as written, its label and its file.
        let mut united: BTreeMap<String, (String, String, &str)> = BTreeMap::new();
        let mut reworded = None;
        for &(file, heading) in headings {
            let labels = heading.metadata.get(LABELS).map(|json| serde_json::from_str(json));
            let labels: BTreeMap<String, String> = labels.and_then(Result::ok).unwrap_or_default();
            let earlier: HashMap<String, (String, &str)> = (united.values())
                .map(|(code, label, file)| (letters(label), (code.clone(), *file)))
                .collect();
            for (code, label) in labels {
                let key = code.parse::<i64>().map_or(code.clone(), |number| number.to_string());
                let old = united.insert(key, (code.clone(), label.clone(), file));
                if old.as_ref().is_some_and(|(_, old, _)| letters(old) == letters(&label)) {
                    continue;
                }
                if let Some((old_code, old_file)) = earlier.get(&letters(&label)) {
                    return Err(Error::DifferentCodes {
                        column: column.clone(),
                        label,
                        files: [(*old_file).into(), file.into()].into(),
                        codes: [old_code.clone(), code].into(),
                    });
                }
                if let Some((_, old, old_file)) = old {
                    reworded.get_or_insert(format!(
                        "code {code} of {} is {} in {old_file} and {} in {file}; they count as one",
                        Shown(column),
                        Shown(&old),
                        Shown(&label)
                    ));
                }
            }
        }
        if !united.is_empty() {
            let labels: BTreeMap<_, _> =
                united.values().map(|(code, label, _)| (code, label)).collect();
            self.metadata.insert(LABELS, serde_json::json!(labels).to_string());
        }
        self.notes.extend(reworded);
        Ok(())
    }
}

/// A label without its spaces and letter case.
fn letters(label: &str) -> String {
    label.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect()
}
