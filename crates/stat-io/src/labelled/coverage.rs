//! Whether numbers with labels are categories, which only their values tell.

use std::collections::BTreeMap;

use arrow_array::Array;
use arrow_schema::Metadata;
use stat_types::metadata::{COUNTABLE, LABELS};

use crate::column::{Kind, write_floats};
use crate::error::{Listed, Shown};

/// Present on a heading whose labels may be those of only a few codes.
pub const UNSETTLED: &str = "amostra.unsettled";

/// What has been seen of a column's values.
pub(crate) struct Coverage {
    /// In ascending order, each with whether a row has it.
    labels: Vec<(f64, String, bool)>,
    has_bare_value: bool,
}

impl Coverage {
    /// `None` if the column's meaning does not depend on its values.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        metadata.get(UNSETTLED)?;
        let labels: BTreeMap<String, String> = serde_json::from_str(metadata.get(LABELS)?).ok()?;
        let entry = |(code, label): (String, String)| Some((code.parse().ok()?, label, false));
        let mut labels: Vec<(f64, _, _)> = labels.into_iter().filter_map(entry).collect();
        labels.retain(|entry| !entry.0.is_nan());
        labels.sort_by(|a, b| a.0.total_cmp(&b.0));
        Some(Self { labels, has_bare_value: false })
    }

    pub fn add(&mut self, array: &dyn Array) {
        const BLOCK: usize = 4096;
        if Kind::of(array.data_type()) == Some(Kind::Text) {
            return;
        }
        let codes: Vec<f64> = self.labels.iter().map(|entry| entry.0).collect();
        let mut values = Vec::new();
        for start in (0..array.len()).step_by(BLOCK) {
            values.resize(BLOCK.min(array.len() - start), 0.0);
            write_floats(&array.slice(start, values.len()), &mut values);
            for &value in values.iter().filter(|value| !value.is_nan()) {
                match self.labels.get_mut(codes.partition_point(|&code| code < value)) {
                    Some((code, _, is_met)) if *code == value => *is_met = true,
                    _ => self.has_bare_value = true,
                }
            }
        }
    }

    /// Leaves the column a category if every value has a label, and else makes it a number. If some
    /// of those numbers have a label, gives the last, which is the likeliest to mean "no answer".
    pub fn settle(self, metadata: &mut Metadata) -> Option<String> {
        metadata.remove(UNSETTLED);
        if !self.has_bare_value {
            return None;
        }
        metadata.insert(COUNTABLE, "");
        let (code, label, _) = self.labels.iter().rfind(|entry| entry.2)?;
        Some(format!("{code} is {}", Shown(label)))
    }
}

/// Remarks on columns that count as numbers, each given with a label that it has.
pub(crate) fn notes(columns: &[(&str, &String)]) -> Vec<String> {
    const ADVICE: &str = "leave out any code that is no quantity with `nullif`";
    if columns.len() > 3 {
        let names: Vec<String> = columns.iter().map(|column| column.0.into()).collect();
        let names = Listed(&names);
        return vec![format!(
            "{names} count as numbers, as only some values have labels; {ADVICE}"
        )];
    }
    let note = |(name, label): &(&str, &String)| {
        let name = Shown(name);
        format!("{name} counts as a number, as only some values have labels ({label}); {ADVICE}")
    };
    columns.iter().map(note).collect()
}
