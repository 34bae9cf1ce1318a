//! Aggregates over the rows of a household or other partition.

use stat_types::Groups;

use super::evaluate::Evaluator;
use super::tree::{Aggregate, Node, Window};
use super::value::{UNDEFINED, Value, at, map};
use crate::column::dates::date_order;
use crate::{Column, Error, Kind};

impl Evaluator<'_> {
    pub fn window(&self, window: &Window) -> Result<Value, Error> {
        let mut keys: Vec<Column> =
            window.partition.iter().map(|key| self.key(key)).collect::<Result<_, _>>()?;
        if !keys.is_empty() {
            keys.extend(self.scope.window_keys());
        }
        let mut partition = Groups::single(self.scope.rows());
        for key in keys {
            partition = cross(&partition, &key)?;
        }
        if window.aggregate == Aggregate::RowNumber {
            return self.row_numbers(&partition, &window.order);
        }

        let argument = self.value(&window.argument)?;
        let is_extreme = matches!(window.aggregate, Aggregate::Least | Aggregate::Greatest);
        if is_extreme && argument.kind() == Kind::Text {
            return self.extreme_text(window.aggregate, &partition, &argument);
        }
        let entries = match window.aggregate {
            Aggregate::Count => map(&self.is_missing(&argument)?, |missing| 1.0 - missing),
            _ => self.numbers(&argument)?,
        };
        let mut entries: Vec<f64> = (0..partition.len()).map(|row| at(&entries, row)).collect();
        if window.distinct {
            let values = cross(&partition, &self.defined_column(&argument)?)?;
            let mut seen = vec![false; values.count()];
            for (entry, &value) in entries.iter_mut().zip(values.codes()) {
                if std::mem::replace(&mut seen[value as usize], true) {
                    *entry = f64::NAN;
                }
            }
        }
        let kind = match window.aggregate {
            Aggregate::Count => Kind::Whole,
            Aggregate::Average => Kind::Number,
            _ if is_extreme => argument.kind(),
            _ => argument.numeric_kind(),
        };
        let results = aggregate(window.aggregate, &partition, &entries);
        Ok(Value::Numbers(
            partition.codes().iter().map(|&group| results[group as usize]).collect(),
            kind,
        ))
    }

    fn key(&self, node: &Node) -> Result<Column, Error> {
        self.defined_column(&self.value(node)?)
    }

    /// Numbers the rows of each group from 1, in the order of the keys and then of the file.
    fn row_numbers(&self, partition: &Groups, order: &[(Node, bool)]) -> Result<Value, Error> {
        let mut rows: Vec<usize> = (0..partition.len()).collect();
        for (key, descends) in order.iter().rev() {
            let factor = in_order(&self.key(key)?)?.factor();
            rows.sort_by_key(|&row| match factor.groups().codes()[row] {
                level if factor.missing_level() == Some(level as usize) => i64::MAX,
                level if *descends => -i64::from(level),
                level => level.into(),
            });
        }
        let mut counts = vec![0.0; partition.count()];
        let mut numbers = vec![0.0; rows.len()];
        for row in rows {
            let count = &mut counts[partition.codes()[row] as usize];
            *count += 1.0;
            numbers[row] = *count;
        }
        Ok(Value::Numbers(numbers.into(), Kind::Whole))
    }

    fn extreme_text(
        &self,
        extreme: Aggregate,
        partition: &Groups,
        argument: &Value,
    ) -> Result<Value, Error> {
        let column = self.defined_column(argument)?;
        // Numbers with a stray word among them have no order as text.
        column.is_categorical()?;
        let factor = in_order(&column)?.factor();
        let missing = factor.missing_level().map(|level| level as u32);
        let rank = |&level: &u32| if Some(level) == missing { f64::NAN } else { level.into() };
        let ranks: Vec<f64> = factor.groups().codes().iter().map(rank).collect();
        let results = aggregate(extreme, partition, &ranks);
        let mut row_of_group = vec![0; results.len()];
        for (row, &group) in partition.codes().iter().enumerate() {
            let result = results[group as usize];
            if ranks[row] == result || result.is_nan() {
                row_of_group[group as usize] = row as u32;
            }
        }
        let rows = partition.codes().iter().map(|&group| row_of_group[group as usize]);
        Ok(Value::Column(column.take(&rows.collect::<Vec<_>>())))
    }
}

/// A column whose levels are certain to be in order, as those of dates are not.
fn in_order(column: &Column) -> Result<Column, Error> {
    let dates = date_order(&[column])?.and_then(|mut dates| dates.pop());
    Ok(dates
        .map_or_else(|| column.clone(), |dates| Column::of_numbers(column.name(), dates.to_vec())))
}

fn cross(groups: &Groups, key: &Column) -> Result<Groups, Error> {
    Ok(groups.cross(&key.groups()).map_err(|_| Error::Lengths)?.0)
}

/// The result for each group. Missing entries are skipped, and a group of nothing else is missing.
fn aggregate(aggregate: Aggregate, groups: &Groups, entries: &[f64]) -> Vec<f64> {
    let mut states = vec![(f64::NAN, 0_u32); groups.count()];
    for (&group, &entry) in groups.codes().iter().zip(entries).filter(|(_, entry)| !entry.is_nan())
    {
        let (result, count) = &mut states[group as usize];
        *result = match aggregate {
            _ if entry.is_infinite() || result.is_infinite() => UNDEFINED,
            _ if *count == 0 => entry,
            Aggregate::Least => result.min(entry),
            Aggregate::Greatest => result.max(entry),
            _ => *result + entry,
        };
        *count += 1;
    }
    let is_average = aggregate == Aggregate::Average;
    states
        .into_iter()
        .map(|(result, count)| if is_average { result / f64::from(count) } else { result })
        .collect()
}
