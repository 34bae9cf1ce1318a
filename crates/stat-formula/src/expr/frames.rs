//! The rows that a window gathers for each row.

use stat_math::parallel;
use stat_types::Groups;

use crate::column::dates::date_order;
use crate::column::passes;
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
                previous.is_some_and(|before: usize| key.codes()[before] == key.codes()[row])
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

    /// For each step, the merged states of its frame's rows. `empty` must change no state.
    ///
    /// Each thread passes over all rows for its own share of the steps, so a step meets its rows in
    /// order on any number of threads.
    pub fn fold<S: Copy + Send + Sync>(
        &self,
        empty: S,
        state_of: impl Fn(usize) -> S + Sync,
        merge: impl Fn(S, S) -> S + Sync,
    ) -> Vec<S> {
        const BLOCK: usize = 1 << 11;
        /// More would only wait for memory.
        const MOST_THREADS: usize = 8;
        let codes = self.steps.codes();
        let mut states = passes::map(&vec![(); self.steps.count()], |()| empty);
        let share = states.len().div_ceil(parallel::threads(codes.len()).min(MOST_THREADS)).max(1);
        parallel::for_each(states.chunks_mut(share).enumerate(), codes.len(), |(part, states)| {
            let (first, len) = ((part * share) as u32, states.len() as u32);
            let mut own = [0_u16; BLOCK];
            for (block, codes) in codes.chunks(BLOCK).enumerate() {
                // Picked without a branch, which could not be predicted.
                let mut picked = 0;
                for (row, &code) in codes.iter().enumerate() {
                    own[picked % BLOCK] = row as u16;
                    picked += usize::from(code.wrapping_sub(first) < len);
                }
                for row in own[..picked].iter().map(|&row| usize::from(row)) {
                    let state = &mut states[(codes[row] - first) as usize];
                    *state = merge(*state, state_of(block * BLOCK + row));
                }
            }
        });
        for step in (0..self.follows.len()).filter(|&step| self.follows[step]) {
            states[step] = merge(states[step - 1], states[step]);
        }
        states
    }

    /// For each step, the rows of its frame.
    pub fn sizes(&self) -> Vec<u32> {
        self.fold(0, |_| 1, |a, b| a + b)
    }

    /// For each row, the entry of its step.
    pub fn spread<T: Copy + Send + Sync>(&self, of_steps: &[T]) -> Vec<T> {
        passes::map(self.steps.codes(), |step| of_steps[step as usize])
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
