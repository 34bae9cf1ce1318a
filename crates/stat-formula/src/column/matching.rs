//! For each row of one table, the row of another that has its key.
//!
//! Each pair of key columns becomes whole numbers that are equal where the keys are. These are the
//! digits of one number, which indexes a plain table if that is small enough, and is hashed if not.

use std::cell::LazyCell;

use arrow_array::{Array, Int64Array};
use foldhash::HashMap;
use stat_math::parallel;
use stat_types::metadata::SINGLE;

use super::{Column, Kind, MAX_EXACT, Values, number_key, passes};
use crate::Error;

/// Stands for a row where there is none; see [`Column::look_up`].
pub const NO_ROW: u32 = u32::MAX;

/// The rows whose keys are packed at a time, which stay in the cache.
const BLOCK: usize = 1 << 12;

/// For each row of the `own` key columns, the row of the `other` ones that equals it, or
/// [`NO_ROW`]. A key with a missing value equals none.
///
/// Beside a number, text counts as the number that it spells. Text that has no exact match also
/// equals the same digits with more or fewer leading zeros.
///
/// # Errors
/// [`Error::RepeatedKey`] if two rows of `other` have one key, and [`Error::Lengths`] unless both
/// have the same number of columns, and at least one.
pub fn match_rows(own: &[Column], other: &[Column]) -> Result<Vec<u32>, Error> {
    let is_table = |keys: &[Column]| keys.iter().all(|key| key.len() == keys[0].len());
    if own.is_empty() || own.len() != other.len() || !is_table(own) || !is_table(other) {
        return Err(Error::Lengths);
    }
    let mut digits: Vec<Digit> = own.iter().zip(other).map(|(a, b)| Digit::of(a, b)).collect();
    let size = loop {
        let size = digits.iter().try_fold(1_u64, |size, digit| size.checked_mul(digit.base));
        match (size, &digits[..]) {
            (Some(size), _) if size < u64::MAX => break size,
            (_, [.., a, b]) => {
                let both = Digit::of_distinct(&[a, b]);
                digits.splice(digits.len() - 2.., [both]);
            }
            _ => digits = vec![Digit::of_distinct(&[&digits[0]])],
        }
    };
    let (rows, other_rows) = (own[0].len(), other[0].len());
    if size <= 4 * (rows + other_rows) as u64 {
        let mut table = vec![NO_ROW; size as usize];
        index(&digits, other_rows, |key, row| std::mem::replace(&mut table[key as usize], row))?;
        Ok(probe(&digits, rows, |key| table.get(key as usize)))
    } else {
        let mut table = HashMap::with_capacity_and_hasher(other_rows, Default::default());
        index(&digits, other_rows, |key, row| table.insert(key, row).unwrap_or(NO_ROW))?;
        Ok(probe(&digits, rows, |key| table.get(&key)))
    }
}

/// The key of a row that can equal no other.
const NO_KEY: u64 = u64::MAX;
const OWN: usize = 0;
const OTHER: usize = 1;

/// `insert` gives the row that had the key before.
fn index(
    digits: &[Digit],
    rows: usize,
    mut insert: impl FnMut(u64, u32) -> u32,
) -> Result<(), Error> {
    let mut keys = [0; BLOCK];
    for start in (0..rows).step_by(BLOCK) {
        let keys = &mut keys[..BLOCK.min(rows - start)];
        pack(digits, OTHER, start, keys);
        for (row, &key) in (start..).zip(&*keys).filter(|(_, key)| **key != NO_KEY) {
            let earlier = insert(key, row as u32);
            if earlier != NO_ROW {
                return Err(Error::RepeatedKey { rows: [earlier as usize, row] });
            }
        }
    }
    Ok(())
}

fn probe<'a>(
    digits: &[Digit],
    rows: usize,
    find: impl Fn(u64) -> Option<&'a u32> + Sync,
) -> Vec<u32> {
    let mut matches = vec![0; rows];
    parallel::for_each(matches.chunks_mut(BLOCK).enumerate(), rows, |(block, matches)| {
        let keys = &mut [0; BLOCK][..matches.len()];
        pack(digits, OWN, block * BLOCK, keys);
        for (row, &key) in matches.iter_mut().zip(&*keys) {
            *row = find(key).copied().unwrap_or(NO_ROW);
        }
    });
    matches
}

/// The keys of one `side`'s rows from `start` on.
fn pack(digits: &[Digit], side: usize, start: usize, keys: &mut [u64]) {
    keys.fill(0);
    for &Digit { ref sides, least, base } in digits {
        let values = sides[side].slice(start, keys.len());
        append_digits(keys, values.values(), least, base);
        if let Some(present) = values.nulls() {
            (!present.inner()).set_indices().for_each(|row| keys[row] = NO_KEY);
        }
    }
}

stat_math::vectorised! {
    fn append_digits(keys: &mut [u64], values: &[i64], least: i64, base: u64) {
        for (key, value) in keys.iter_mut().zip(values) {
            let digit = value.wrapping_sub(least) as u64;
            *key = if (*key != NO_KEY) & (digit < base) { *key * base + digit } else { NO_KEY };
        }
    }
}

/// One pair of key columns, as whole numbers.
struct Digit {
    sides: [Int64Array; 2],
    /// The other side's values lie from `least` to below `least + base`.
    least: i64,
    base: u64,
}

impl Digit {
    fn of(own: &Column, other: &Column) -> Self {
        match own.as_wholes().and_then(|own| Some([own, other.as_wholes()?])) {
            Some(sides) => Self::new(sides),
            None => Self::of_spellings(own, other),
        }
    }

    fn new(sides: [Int64Array; 2]) -> Self {
        let (least, base) = passes::range(sides[OTHER].values());
        Self { sides, least, base }
    }

    /// Numbers the combinations of one or two digits that the other side has.
    fn of_distinct(parts: &[&Self]) -> Self {
        let pairs = |side: usize| {
            let (first, last) = (&parts[0].sides[side], &parts[parts.len() - 1].sides[side]);
            first.iter().zip(last).map(|(a, b)| a.zip(b))
        };
        let mut numbers = HashMap::default();
        let other = pairs(OTHER).map(|pair| Some(number(&mut numbers, pair?))).collect();
        Self::new([pairs(OWN).map(|pair| numbers.get(&pair?).copied()).collect(), other])
    }

    /// Compares the distinct values by their text, or by the numbers that it spells.
    fn of_spellings(own: &Column, other: &Column) -> Self {
        if own.kind() != Kind::Text || other.kind() != Kind::Text {
            let mut numbers = HashMap::default();
            // A word equals no number, but must not come twice.
            let key = |text: &str| number_key(text).ok_or_else(|| text.to_owned());
            let other = other.by_spelling(|text| Some(number(&mut numbers, key(text))));
            return Self::new([own.by_spelling(|text| numbers.get(&key(text)).copied()), other]);
        }
        let mut exact =
            HashMap::with_capacity_and_hasher(other.words().count(), Default::default());
        let numbers: Vec<i64> = other.words().map(|word| number(&mut exact, word)).collect();
        // By their digits; `None` where several spellings share those.
        let loose = LazyCell::new(|| {
            let mut loose: HashMap<&str, Option<i64>> = HashMap::default();
            for (word, &own) in &exact {
                if let Some(digits) = significant_digits(word) {
                    loose.entry(digits).and_modify(|known| *known = None).or_insert(Some(own));
                }
            }
            loose
        });
        let find = |word: &str| match exact.get(word) {
            Some(&own) => Some(own),
            None => significant_digits(word).and_then(|digits| *loose.get(digits)?),
        };
        let mut numbers = numbers.into_iter();
        Self::new([own.by_spelling(find), other.by_spelling(|_| numbers.next())])
    }
}

/// The number of `key`, which is the next one if it is new.
fn number<K: Eq + std::hash::Hash>(numbers: &mut HashMap<K, i64>, key: K) -> i64 {
    let next = numbers.len() as i64;
    *numbers.entry(key).or_insert(next)
}

fn significant_digits(word: &str) -> Option<&str> {
    let is_code = !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    is_code.then(|| word.trim_start_matches('0'))
}

impl Column {
    /// The values, if they are all whole numbers.
    fn as_wholes(&self) -> Option<Int64Array> {
        match &*self.values {
            Values::Whole(array) => Some(array.clone()),
            Values::Boolean(array) => {
                Some(array.iter().map(|truth| truth.map(i64::from)).collect())
            }
            Values::Number(array) => {
                let limit = if self.metadata(SINGLE).is_some() { 16_777_216.0 } else { MAX_EXACT };
                let is_whole = |number: f64| number as i64 as f64 == number && number.abs() < limit;
                array.try_unary(|number| is_whole(number).then_some(number as i64).ok_or(())).ok()
            }
            Values::Text(..) => None,
        }
    }

    /// For each row, what `of_text` makes of its value. It is asked once for each distinct one,
    /// and of text in the order of its words.
    fn by_spelling(&self, mut of_text: impl FnMut(&str) -> Option<i64>) -> Int64Array {
        if let Some((keys, _)) = self.dictionary() {
            let of_words: Vec<_> = self.words().map(of_text).collect();
            return keys.iter().map(|key| of_words[key? as usize]).collect();
        }
        let factor = self.factor();
        let of_level = |level| of_text(&factor.levels().text(level)?);
        let of_levels: Vec<_> = (0..factor.levels().len()).map(of_level).collect();
        factor.groups().codes().iter().map(|&level| of_levels[level as usize]).collect()
    }
}
