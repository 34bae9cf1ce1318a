//! Functions that make ordered categories: `band` and `levels`.

use foldhash::{HashMap, HashSet};
use stat_types::metadata::{CATEGORIES, DESCRIPTION, LABELS};

use super::compare::in_precision_of;
use super::evaluate::Evaluator;
use super::value::{Value, at};
use crate::column::number_key;
use crate::{Column, Error, NO_ROW};

impl Evaluator<'_> {
    /// The bands between ascending `edges`, each closed on the left.
    pub fn band(&self, value: &Value, edges: &[f64]) -> Result<Value, Error> {
        let numbers = self.codes(value)?;
        self.require_defined(&numbers)?;
        let mut names = vec![format!("<{}", edges[0])];
        names.extend(edges.windows(2).map(|ends| format!("{} to <{}", ends[0], ends[1])));
        names.push(format!(">={}", edges[edges.len() - 1]));
        let edges: Vec<f64> = edges.iter().map(|&edge| in_precision_of(value, edge)).collect();
        let band = |row| match at(&numbers, row) {
            number if number.is_finite() => edges.partition_point(|&edge| edge <= number) as u32,
            _ => NO_ROW,
        };
        let bands: Vec<u32> = (0..self.scope.rows()).map(band).collect();
        Ok(Value::Column(in_order(self.text, &names).look_up(&bands)))
    }

    /// The value as categories in the order of `listed`, which has codes or labels.
    pub fn levels(&self, value: &Value, listed: &[String]) -> Result<Value, Error> {
        let column = self.defined_column(value)?;
        let (factor, labels) = (column.factor(), column.labels());
        let by_text: HashMap<&str, usize> = listed.iter().map(String::as_str).zip(0..).collect();
        let numbers = listed.iter().zip(0..).filter_map(|(text, at)| Some((number_key(text)?, at)));
        let by_number: HashMap<_, usize> = numbers.collect();
        let (mut placed, mut left_out) = (Vec::new(), Vec::new());
        for (level, name) in factor.level_names().into_iter().enumerate() {
            let Some(code) = factor.levels().text(level) else { continue };
            let place = (by_text.get(&*code))
                .or_else(|| by_text.get(labels.as_ref()?.of(&code)?))
                .or_else(|| by_number.get(&factor.levels().number_key(level)?));
            match place {
                Some(&place) => placed.push((place, level, code.into_owned())),
                None => left_out.push(name),
            }
        }
        let name = if column.name().is_empty() { self.text } else { column.name() };
        if !left_out.is_empty() {
            return Err(Error::left_out(name, left_out));
        }
        let used: HashSet<usize> = placed.iter().map(|entry| entry.0).collect();
        if let Some(unused) = (0..listed.len()).find(|place| !used.contains(place)) {
            self.scope.note(format!("no row of `{name}` equals '{}'", listed[unused]));
        }

        // What no row has keeps its place, since an expression may still compare with it.
        let absent = listed.iter().enumerate().filter(|(place, _)| !used.contains(place));
        for (place, text) in absent {
            let code = labels.as_ref().and_then(|labels| labels.codes_of(text).next());
            placed.push((place, usize::MAX, code.unwrap_or(text).to_owned()));
        }
        placed.sort();
        let mut row_of_level = vec![NO_ROW; factor.levels().len()];
        for (row, (_, level, _)) in placed.iter().enumerate() {
            if let Some(own) = row_of_level.get_mut(*level) {
                *own = row as u32;
            }
        }
        let codes: Vec<String> = placed.into_iter().map(|entry| entry.2).collect();
        let mut categories = in_order(name, &codes);
        for key in [DESCRIPTION, LABELS] {
            if let Some(value) = column.metadata(key) {
                categories = categories.with_metadata(key, value);
            }
        }
        let rows = factor.groups().codes().iter().map(|&level| row_of_level[level as usize]);
        Ok(Value::Column(categories.look_up(&rows.collect::<Vec<_>>())))
    }
}

/// A column with a row for each of the `categories`, which keep this order.
fn in_order(name: &str, categories: &[String]) -> Column {
    Column::of_texts(name, categories.iter().map(Some))
        .with_metadata(CATEGORIES, &serde_json::json!(categories).to_string())
}
