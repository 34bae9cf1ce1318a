//! The rows that a window gathers for each row.

use stat_types::Groups;

use crate::column::dates::date_order;
use crate::{Column, Error};

/// Rows in steps: those of one partition that tie in its order. As in SQL, a row's frame is its own
/// step and the earlier ones of its partition. Without an order, a partition is a single step.
pub(super) struct Frames {
    pub partition: Groups,
    /// Numbered by partition and then by order.
    pub steps: Groups,
    /// For each step, whether it has an earlier one; empty without an order.
    follows: Vec<bool>,
}

impl Frames {
    /// `order` has each key, and whether it descends. Missing keys come last either way.
    pub fn new(partition: Groups, order: &[(Column, bool)]) -> Result<Self, Error> {
        if order.is_empty() {
            return Ok(Self { steps: partition.clone(), partition, follows: Vec::new() });
        }
        let mut keys = vec![partition.clone()];
        for (key, descends) in order {
            keys.push(ranks(key, *descends)?);
        }
        let mut rows = keys[keys.len() - 1].members().rows().to_vec();
        for key in keys.iter().rev().skip(1) {
            rows = sorted_by(&rows, key);
        }
        let (mut codes, mut follows) = (vec![0; rows.len()], Vec::new());
        let mut previous = None;
        for row in rows.into_iter().map(|row| row as usize) {
            let ties = |key: &Groups| {
                previous.is_some_and(|at: usize| key.codes()[at] == key.codes()[row])
            };
            if !keys.iter().all(ties) {
                follows.push(ties(&partition));
            }
            codes[row] = follows.len() as u32 - 1;
            previous = Some(row);
        }
        let steps = Groups::from_codes(codes, follows.len()).map_err(|_| Error::Lengths)?;
        Ok(Self { partition, steps, follows })
    }

    /// Turns a state for each step into one for its frame.
    pub fn accumulate<S: Copy>(&self, states: &mut [S], merge: impl Fn(S, S) -> S) {
        for step in (0..self.follows.len()).filter(|&step| self.follows[step]) {
            states[step] = merge(states[step - 1], states[step]);
        }
    }

    /// For each row, the entry of its step.
    pub fn spread<T: Copy>(&self, of_steps: &[T]) -> Vec<T> {
        self.steps.codes().iter().map(|&step| of_steps[step as usize]).collect()
    }

    /// For each row, what `entry` makes of its partition's rows in order, and its place among
    /// them. Rows that tie are in the order of the file.
    pub fn by_place<T: Copy + Default>(&self, entry: impl Fn(&[u32], usize) -> T) -> Vec<T> {
        let (members, codes) = (self.steps.members(), self.partition.codes());
        let mut entries = vec![T::default(); codes.len()];
        for rows in members.rows().chunk_by(|&a, &b| codes[a as usize] == codes[b as usize]) {
            for (place, &row) in rows.iter().enumerate() {
                entries[row as usize] = entry(rows, place);
            }
        }
        entries
    }
}

fn ranks(key: &Column, descends: bool) -> Result<Groups, Error> {
    let key = in_order(key)?;
    let groups = key.groups();
    if !descends {
        return Ok(groups);
    }
    let levels = (groups.count() - usize::from(key.present().is_some())) as u32;
    let reversed = |&code: &u32| if code < levels { levels - 1 - code } else { code };
    Groups::from_codes(groups.codes().iter().map(reversed).collect(), groups.count())
        .map_err(|_| Error::Lengths)
}

/// A counting sort, which keeps the order of rows that tie.
fn sorted_by(rows: &[u32], key: &Groups) -> Vec<u32> {
    let mut next = key.sizes();
    next.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));
    let mut sorted = vec![0; rows.len()];
    for &row in rows {
        let place = &mut next[key.codes()[row as usize] as usize];
        sorted[*place] = row;
        *place += 1;
    }
    sorted
}

/// A column whose levels are certain to be in order, as those of dates are not.
pub(super) fn in_order(column: &Column) -> Result<Column, Error> {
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
