//! The rows that agree in several columns, where the order of the groups does not matter.

use std::sync::{Arc, Mutex, PoisonError, Weak};

use stat_math::parallel;
use stat_types::Groups;

use super::{Column, Values, passes};
use crate::Error;

/// The partitions that start with one column, each with the values of its keys.
#[derive(Debug, Default)]
pub(super) struct Partitions(Mutex<Vec<(Vec<Weak<Values>>, Groups)>>);

/// [`partition`], which is kept with the first key, since windows often have the same keys.
pub(crate) fn shared_partition(keys: &[Column], rows: usize) -> Result<Groups, Error> {
    let Some(first) = keys.first() else { return Ok(Groups::single(rows)) };
    let own: Vec<_> = keys.iter().map(|key| Arc::downgrade(&key.values)).collect();
    let known = || first.found.partitions.0.lock().unwrap_or_else(PoisonError::into_inner);
    let is_own =
        |other: &[Weak<Values>]| other.iter().map(Weak::as_ptr).eq(own.iter().map(Weak::as_ptr));
    if let Some((_, groups)) = known().iter().find(|(other, _)| is_own(other)) {
        return Ok(groups.clone());
    }
    let groups = partition(keys, rows)?;
    let mut known = known();
    known.retain(|(keys, _)| keys.iter().all(|key| key.strong_count() > 0));
    known.push((own, groups.clone()));
    Ok(groups)
}

/// A group for each combination of the keys, in which a missing value equals another. Some groups
/// may have no rows, but there are at most twice as many groups as rows.
pub(crate) fn partition(keys: &[Column], rows: usize) -> Result<Groups, Error> {
    const BLOCK: usize = 1 << 12;
    if keys.iter().any(|key| key.len() != rows) {
        return Err(Error::Lengths);
    }
    let most = (2 * rows as u64).min(u32::MAX.into());
    let digits: Vec<Digit> = keys.iter().map(|key| Digit::of(key, most)).collect();
    let count = digits.iter().fold(1_u64, |count, digit| count.saturating_mul(digit.base()));
    if count > most {
        let mut groups = keys.iter().map(Column::groups);
        let first = groups.next().unwrap_or_else(|| Groups::single(rows));
        let crossed = groups.try_fold(first, |all, key| all.cross(&key).map(|(all, _)| all));
        return crossed.map_err(|_| Error::Lengths);
    }
    let mut codes = vec![0; rows];
    parallel::for_each(codes.chunks_mut(BLOCK).enumerate(), rows, |(block, codes)| {
        digits.iter().for_each(|digit| digit.append_to(codes, block * BLOCK));
    });
    Groups::from_codes(codes, count as usize).map_err(|_| Error::Lengths)
}

/// A key as one digit of the number of a row's group.
enum Digit<'a> {
    /// Whole numbers that lie close together need no numbering.
    Offsets {
        values: &'a [i64],
        least: i64,
        base: u64,
    },
    Levels(Groups),
}

impl<'a> Digit<'a> {
    fn of(key: &'a Column, most: u64) -> Self {
        if let Some(values) = key.complete_wholes()
            && let (least, base) = passes::range(values)
            && base <= most
        {
            return Self::Offsets { values, least, base };
        }
        Self::Levels(key.groups())
    }

    fn base(&self) -> u64 {
        match self {
            Self::Offsets { base, .. } => *base,
            Self::Levels(groups) => groups.count() as u64,
        }
    }

    /// `codes` are those of the rows from `start` on.
    fn append_to(&self, codes: &mut [u32], start: usize) {
        let base = self.base() as u32;
        match self {
            Self::Offsets { values, least, .. } => {
                for (code, value) in codes.iter_mut().zip(&values[start..]) {
                    *code = *code * base + (value - least) as u32;
                }
            }
            Self::Levels(groups) => {
                for (code, level) in codes.iter_mut().zip(&groups.codes()[start..]) {
                    *code = *code * base + level;
                }
            }
        }
    }
}
