//! Aggregates over the rows of a household or other partition.

use stat_types::Groups;
use stat_types::metadata::{LABELS, SINGLE};

use super::evaluate::Evaluator;
use super::exact::{Long, MISSING_LONG, strict_long};
use super::frames::{Frames, in_order};
use super::tree::{Aggregate, Node, Window};
use super::value::{UNDEFINED, Value, at, map};
use crate::column::MAX_EXACT;
use crate::{Column, Error, Kind, NO_ROW};

impl Evaluator<'_> {
    pub fn window(&self, window: &Window) -> Result<Value, Error> {
        let order = window.order.iter().map(|(key, descends)| Ok((self.key(key)?, *descends)));
        let order: Vec<(Column, bool)> = order.collect::<Result<_, Error>>()?;
        let mut keys: Vec<Column> =
            window.partition.iter().map(|key| self.key(key)).collect::<Result<_, _>>()?;
        if !keys.is_empty() {
            // A window that is ordered by the period is meant to run through the periods.
            for key in self.scope.window_keys() {
                if order.iter().all(|(own, _)| own.name() != key.name()) {
                    self.scope.note(format!("a window stays within each `{}`", key.name()));
                    keys.push(key);
                }
            }
        }
        let mut partition = Groups::single(self.scope.rows());
        for key in keys {
            key.check_as_key()?;
            partition = cross(&partition, &key)?;
        }
        let frames = Frames::new(partition.clone(), &order)?;
        if window.aggregate == Aggregate::RowNumber {
            let numbers = frames.by_place(|_, place| (place + 1) as f64);
            return Ok(Value::Numbers(numbers.into(), Kind::Whole));
        }

        let argument = self.value(&window.argument)?;
        if let Aggregate::Shifted(by) = window.aggregate {
            let rows = frames.by_place(|rows, place| {
                place.checked_add_signed(by).and_then(|at| rows.get(at).copied()).unwrap_or(NO_ROW)
            });
            return Ok(Value::Column(self.column_of(&argument)?.look_up(&rows)));
        }
        let is_extreme = matches!(window.aggregate, Aggregate::Least | Aggregate::Greatest);
        // These are more than their numbers, so the extreme is taken from its own row.
        if is_extreme
            && (argument.kind() == Kind::Text || argument.has(LABELS) || argument.has(SINGLE))
        {
            return self.extreme_row(window.aggregate, &frames, &argument);
        }
        let entries = match window.aggregate {
            Aggregate::Count => map(&self.is_missing(&argument)?, |missing| 1.0 - missing),
            _ => self.numbers(&argument)?,
        };
        if is_extreme && argument.is_rounded_in(&entries) {
            return self.extreme_row(window.aggregate, &frames, &argument);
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
            return Ok(exact_sums(&frames, &longs, &entries));
        }
        let kind = match window.aggregate {
            Aggregate::Count => Kind::Whole,
            _ if is_extreme => argument.kind(),
            _ if is_whole_sum => Kind::Whole,
            _ => Kind::Number,
        };
        let results = aggregate(window.aggregate, &frames, &entries);
        Ok(Value::Numbers(frames.spread(&results).into(), kind))
    }

    fn key(&self, node: &Node) -> Result<Column, Error> {
        self.defined_column(&self.value(node)?)
    }

    fn extreme_row(
        &self,
        extreme: Aggregate,
        frames: &Frames,
        argument: &Value,
    ) -> Result<Value, Error> {
        let column = self.defined_column(argument)?;
        let factor = in_order(&column)?.factor();
        let missing = factor.missing_level().map(|level| level as u32);
        let rank = |&level: &u32| if Some(level) == missing { f64::NAN } else { level.into() };
        let ranks: Vec<f64> = factor.groups().codes().iter().map(rank).collect();
        let mut row_of_level = vec![NO_ROW; factor.levels().len()];
        for (row, &level) in factor.groups().codes().iter().enumerate() {
            row_of_level[level as usize] = row as u32;
        }
        let row = |rank: f64| if rank.is_nan() { NO_ROW } else { row_of_level[rank as usize] };
        let rows: Vec<u32> = aggregate(extreme, frames, &ranks).into_iter().map(row).collect();
        Ok(Value::Column(column.look_up(&frames.spread(&rows))))
    }
}

fn may_sum_past_exact(entries: &[f64], rows: usize) -> bool {
    let limit = MAX_EXACT / rows as f64;
    entries.iter().fold(false, |any, entry| any | (entry.abs() >= limit))
}

/// For each row, its frame's sum of the `longs` whose entry is not missing.
fn exact_sums(frames: &Frames, longs: &[Long], entries: &[f64]) -> Value {
    let add = |a, b| match (a, b) {
        (MISSING_LONG, only) | (only, MISSING_LONG) => only,
        _ => strict_long(a, b, Long::checked_add),
    };
    let mut sums = vec![MISSING_LONG; frames.steps.count()];
    for (row, &step) in frames.steps.codes().iter().enumerate() {
        if !entries[row].is_nan() {
            sums[step as usize] = add(sums[step as usize], at(longs, row));
        }
    }
    frames.accumulate(&mut sums, add);
    Value::of_longs(frames.spread(&sums))
}

fn cross(groups: &Groups, key: &Column) -> Result<Groups, Error> {
    Ok(groups.cross(&key.groups()).map_err(|_| Error::Lengths)?.0)
}

/// The result for each step's frame. Missing entries are skipped, and a frame of nothing else is
/// missing.
fn aggregate(aggregate: Aggregate, frames: &Frames, entries: &[f64]) -> Vec<f64> {
    let merge = |(a, a_count): (f64, u32), (b, b_count): (f64, u32)| {
        let result = match aggregate {
            _ if a.is_infinite() || b.is_infinite() => UNDEFINED,
            _ if a_count == 0 => b,
            _ if b_count == 0 => a,
            Aggregate::Least => a.min(b),
            Aggregate::Greatest => a.max(b),
            _ => a + b,
        };
        (result, a_count + b_count)
    };
    let mut states = vec![(f64::NAN, 0); frames.steps.count()];
    let rows = frames.steps.codes().iter().zip(entries);
    for (&step, &entry) in rows.filter(|(_, entry)| !entry.is_nan()) {
        states[step as usize] = merge(states[step as usize], (entry, 1));
    }
    frames.accumulate(&mut states, merge);
    let is_average = aggregate == Aggregate::Average;
    states
        .into_iter()
        .map(|(result, count)| if is_average { result / f64::from(count) } else { result })
        .collect()
}
