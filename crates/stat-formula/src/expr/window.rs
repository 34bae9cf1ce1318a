//! Aggregates over the rows of a household or other partition.

use stat_types::Groups;
use stat_types::metadata::{LABELS, SINGLE};

use super::evaluate::Evaluator;
use super::exact::{Long, MISSING_LONG, strict_long};
use super::tree::{Aggregate, Node, Window};
use super::value::{UNDEFINED, Value, at, map};
use crate::column::MAX_EXACT;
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
            key.check_as_key()?;
            partition = cross(&partition, &key)?;
        }
        if window.aggregate == Aggregate::RowNumber {
            return self.row_numbers(&partition, &window.order);
        }

        let argument = self.value(&window.argument)?;
        let is_extreme = matches!(window.aggregate, Aggregate::Least | Aggregate::Greatest);
        // These are more than their numbers, so the extreme is taken from its own row.
        if is_extreme
            && (argument.kind() == Kind::Text || argument.has(LABELS) || argument.has(SINGLE))
        {
            return self.extreme_row(window.aggregate, &partition, &argument);
        }
        let entries = match window.aggregate {
            Aggregate::Count => map(&self.is_missing(&argument)?, |missing| 1.0 - missing),
            _ => self.numbers(&argument)?,
        };
        if is_extreme && argument.is_rounded_in(&entries) {
            return self.extreme_row(window.aggregate, &partition, &argument);
        }
        let is_whole_sum = window.aggregate == Aggregate::Sum && argument.is_whole();
        let longs = (is_whole_sum && may_sum_past_exact(&entries, partition.len()))
            .then(|| argument.longs(&entries));
        let mut entries: Vec<f64> = (0..partition.len()).map(|row| at(&entries, row)).collect();
        if window.distinct {
            let values = self.defined_column(&argument)?;
            if window.aggregate == Aggregate::Count {
                values.check_as_key()?;
            }
            let values = cross(&partition, &values)?;
            let mut seen = vec![false; values.count()];
            for (entry, &value) in entries.iter_mut().zip(values.codes()) {
                if std::mem::replace(&mut seen[value as usize], true) {
                    *entry = f64::NAN;
                }
            }
        }
        if let Some(longs) = longs {
            return Ok(exact_sums(&partition, &longs, &entries));
        }
        let kind = match window.aggregate {
            Aggregate::Count => Kind::Whole,
            _ if is_extreme => argument.kind(),
            _ if is_whole_sum => Kind::Whole,
            _ => Kind::Number,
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

    fn extreme_row(
        &self,
        extreme: Aggregate,
        partition: &Groups,
        argument: &Value,
    ) -> Result<Value, Error> {
        let column = self.defined_column(argument)?;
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
    // Numbers with a stray word among them have no order as text.
    column.is_categorical()?;
    if column.own_order().is_some() {
        return Ok(column.clone());
    }
    Ok(match date_order(&[column])?.and_then(|mut dates| dates.pop()) {
        Some(dates) => Column::of_numbers(column.name(), dates),
        None => column.clone(),
    })
}

fn may_sum_past_exact(entries: &[f64], rows: usize) -> bool {
    let limit = MAX_EXACT / rows as f64;
    entries.iter().fold(false, |any, entry| any | (entry.abs() >= limit))
}

/// For each row, its group's sum of the `longs` whose entry is not missing.
fn exact_sums(groups: &Groups, longs: &[Long], entries: &[f64]) -> Value {
    let mut sums = vec![MISSING_LONG; groups.count()];
    for (row, &group) in groups.codes().iter().enumerate() {
        let sum = &mut sums[group as usize];
        if !entries[row].is_nan() {
            let so_far = if *sum == MISSING_LONG { 0 } else { *sum };
            *sum = strict_long(so_far, at(longs, row), Long::checked_add);
        }
    }
    Value::of_longs(groups.codes().iter().map(|&group| sums[group as usize]).collect())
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
