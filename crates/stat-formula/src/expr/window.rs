//! Aggregates over the rows of a household or other partition.

use stat_types::metadata::{LABELS, SINGLE};

use super::evaluate::Evaluator;
use super::exact::{Long, MISSING_LONG, strict_long};
use super::frames::{Frames, in_order};
use super::tree::{Aggregate, Node, Window};
use super::value::{UNDEFINED, Value, at, map};
use crate::column::{MAX_EXACT, passes, shared_partition};
use crate::{Column, Error, Kind, NO_ROW};

impl Evaluator<'_> {
    pub fn window(&self, window: &Window) -> Result<Value, Error> {
        let order = window.order.iter().map(|(key, descends)| Ok((self.key(key)?, *descends)));
        let order: Vec<(Column, bool)> = order.collect::<Result<_, Error>>()?;
        let mut keys: Vec<Column> =
            window.partition.iter().map(|key| self.key(key)).collect::<Result<_, _>>()?;
        let mut periods = if keys.is_empty() { Vec::new() } else { self.scope.window_keys() };
        // A window that is ordered by the period is meant to run through the periods.
        periods.retain(|key| order.iter().all(|(own, _)| own.name() != key.name()));
        for key in periods.into_iter().chain(self.scope.copy_key()) {
            self.scope.note(format!("a window stays within each `{}`", key.name()));
            keys.push(key);
        }
        keys.iter().try_for_each(Column::check_as_key)?;
        let partition = shared_partition(&keys, self.scope.rows())?;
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
        if is_extreme && let Some(extremes) = whole_extremes(window.aggregate, &frames, &argument) {
            return Ok(Value::Column(extremes));
        }
        let mut entries = match window.aggregate {
            Aggregate::Count => map(&self.is_missing(&argument)?, |missing| 1.0 - missing),
            _ => self.numbers(&argument)?,
        };
        if is_extreme && argument.is_rounded_in(&entries) {
            return self.extreme_row(window.aggregate, &frames, &argument);
        }
        let is_whole_sum = window.aggregate == Aggregate::Sum && argument.is_whole();
        let longs = (is_whole_sum && may_sum_past_exact(&entries, partition.len()))
            .then(|| argument.longs(&entries));
        if window.distinct {
            let values = self.defined_column(&argument)?;
            if window.aggregate == Aggregate::Count {
                values.check_as_key()?;
            }
            let (values, _) = partition.cross(&values.groups()).map_err(|_| Error::Lengths)?;
            let mut seen = vec![false; values.count()];
            let first_only = |(row, &value): (usize, &u32)| {
                if std::mem::replace(&mut seen[value as usize], true) {
                    f64::NAN
                } else {
                    at(&entries, row)
                }
            };
            entries = values.codes().iter().enumerate().map(first_only).collect();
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
        // Whole numbers are converted once for each step, unless one is undefined.
        if kind == Kind::Number || passes::any(&results, f64::is_infinite) {
            return Ok(Value::Numbers(frames.spread(&results).into(), kind));
        }
        Ok(Value::Column(Column::of_kind(results.into(), kind).take(frames.steps.codes())))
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
    passes::any(entries, |entry| entry.abs() >= limit)
}

/// For each row, its frame's sum of the `longs` whose entry is not missing.
fn exact_sums(frames: &Frames, longs: &[Long], entries: &[f64]) -> Value {
    let add = |a, b| match (a, b) {
        (MISSING_LONG, only) | (only, MISSING_LONG) => only,
        _ => strict_long(a, b, Long::checked_add),
    };
    let long = |row| if at(entries, row).is_nan() { MISSING_LONG } else { at(longs, row) };
    let sums = frames.fold(MISSING_LONG, long, add);
    Value::of_longs(frames.spread(&sums))
}

/// The result for each step's frame. Missing entries are skipped, and a frame of nothing else is
/// missing.
fn aggregate(aggregate: Aggregate, frames: &Frames, entries: &[f64]) -> Vec<f64> {
    let or = |row: usize, missing: f64| {
        Some(at(entries, row)).filter(|own| !own.is_nan()).unwrap_or(missing)
    };
    match aggregate {
        Aggregate::Count if *entries == [1.0] => passes::map(&frames.sizes(), f64::from),
        Aggregate::Count => frames.fold(0.0, |row| or(row, 0.0), |a, b| a + b),
        Aggregate::Least | Aggregate::Greatest => {
            let sign = if aggregate == Aggregate::Least { -1.0 } else { 1.0 };
            let signed = |row| {
                if at(entries, row).is_infinite() {
                    UNDEFINED
                } else {
                    sign * or(row, -sign * f64::INFINITY)
                }
            };
            let most = frames.fold(f64::NEG_INFINITY, signed, |a, b| if b > a { b } else { a });
            passes::map(&most, |most| match most {
                f64::NEG_INFINITY => f64::NAN,
                UNDEFINED => UNDEFINED,
                _ => sign * most,
            })
        }
        _ => {
            // Two passes over small states are faster than one over pairs.
            let mut sums = frames.fold(0.0, |row| or(row, 0.0), |a, b| a + b);
            let counts = if passes::any(entries, f64::is_nan) {
                frames.fold(0, |row| u32::from(!at(entries, row).is_nan()), |a, b| a + b)
            } else {
                frames.sizes()
            };
            for (sum, count) in sums.iter_mut().zip(counts) {
                *sum = match count {
                    0 => f64::NAN,
                    _ if !sum.is_finite() => UNDEFINED,
                    _ if aggregate == Aggregate::Average => *sum / f64::from(count),
                    _ => *sum,
                };
            }
            sums
        }
    }
}

/// Each row's extreme of whole numbers that lie close together, such as ages. Their states take a
/// quarter of the cache that floats would.
fn whole_extremes(extreme: Aggregate, frames: &Frames, argument: &Value) -> Option<Column> {
    let Value::Column(column) = argument else { return None };
    let values = column.complete_wholes()?;
    let (least, ..=65_536) = passes::range(values) else { return None };
    let offset = |row: usize| (values[row] - least) as u16;
    let offsets = match extreme {
        Aggregate::Least => frames.fold(u16::MAX, offset, u16::min),
        _ => frames.fold(0, offset, u16::max),
    };
    let whole = |step: u32| least + i64::from(offsets[step as usize]);
    Some(Column::of_all_wholes(passes::map(frames.steps.codes(), whole)))
}
