//! Whole numbers from 2⁵³ on, such as long identifiers, which a float would merge with their
//! neighbours.
//!
//! Every step works on floats first, and comes here only if it meets such a number.

use std::sync::Arc;

use super::evaluate::Evaluator;
use super::value::{UNDEFINED, Value, at};
use crate::column::{MAX_EXACT, parse_whole, passes};
use crate::{Column, Error, Kind, Numbers};

/// A whole number, or one of the two marks below.
pub(super) type Long = i128;

pub(super) const MISSING_LONG: Long = Long::MIN;
pub(super) const UNDEFINED_LONG: Long = Long::MAX;

pub(super) fn is_long(number: f64) -> bool {
    (number.abs() >= MAX_EXACT) & number.is_finite()
}

pub(super) fn has_long(numbers: &[f64]) -> bool {
    passes::any(numbers, is_long)
}

/// The nearest float.
pub(super) fn to_float(long: Long) -> f64 {
    match long {
        MISSING_LONG => f64::NAN,
        UNDEFINED_LONG => UNDEFINED,
        _ => long as f64,
    }
}

pub(super) fn to_long(number: f64) -> Long {
    if number.is_nan() {
        MISSING_LONG
    } else if number.abs() >= UNDEFINED_LONG as f64 {
        UNDEFINED_LONG
    } else {
        number as Long
    }
}

/// Missing if either side is, else undefined if a side is or `f` has no result.
pub(super) fn strict_long(a: Long, b: Long, f: impl Fn(Long, Long) -> Option<Long>) -> Long {
    match (a, b) {
        (MISSING_LONG, _) | (_, MISSING_LONG) => MISSING_LONG,
        (UNDEFINED_LONG, _) | (_, UNDEFINED_LONG) => UNDEFINED_LONG,
        _ => f(a, b).filter(|&result| result != MISSING_LONG).unwrap_or(UNDEFINED_LONG),
    }
}

impl Value {
    /// Whole numbers, as floats if those hold all of them.
    pub fn of_longs(longs: Vec<Long>) -> Self {
        let is_short = |&long: &Long| {
            long.unsigned_abs() < 1 << 53 || matches!(long, MISSING_LONG | UNDEFINED_LONG)
        };
        if longs.iter().all(is_short) {
            Self::Numbers(longs.into_iter().map(to_float).collect(), Kind::Whole)
        } else {
            Self::Longs(longs.into())
        }
    }

    /// Whether `numbers`, which are this value as floats, may have lost digits of it.
    pub fn is_rounded_in(&self, numbers: &[f64]) -> bool {
        match self {
            Self::Longs(_) => true,
            Self::Numbers(..) => false,
            Self::Column(column) if column.kind() == Kind::Number => false,
            Self::Column(_) | Self::Literal(_) => has_long(numbers),
        }
    }

    /// The value with all of its digits, given its `numbers` as floats. Decimals are cut off.
    pub fn longs(&self, numbers: &[f64]) -> Arc<[Long]> {
        let exact = |row: usize| match self {
            Self::Column(column) => column.whole(row),
            Self::Literal(text) => parse_whole(text),
            _ => None,
        };
        let long = |(row, &number): (usize, &f64)| {
            let exact = if is_long(number) { exact(row) } else { None };
            exact.unwrap_or_else(|| to_long(number))
        };
        match self {
            Self::Longs(longs) => Arc::clone(longs),
            _ => numbers.iter().enumerate().map(long).collect(),
        }
    }
}

impl Evaluator<'_> {
    /// Applies `float`, or `exact` where both sides are whole and a float would lose digits.
    pub fn whole_arithmetic(
        &self,
        left: &Value,
        right: &Value,
        float: impl Fn(f64, f64) -> f64,
        exact: impl Fn(Long, Long) -> Option<Long>,
    ) -> Result<Value, Error> {
        let (a, b) = (self.numbers(left)?, self.numbers(right)?);
        let results = super::value::strict(&a, &b, float);
        if !left.is_whole() || !right.is_whole() {
            return Ok(Value::Numbers(results, Kind::Number));
        }
        if !(has_long(&results) || left.is_rounded_in(&a) || right.is_rounded_in(&b)) {
            return Ok(Value::Numbers(results, Kind::Whole));
        }
        let (a, b) = (left.longs(&a), right.longs(&b));
        let result = |row| strict_long(at(&a, row), at(&b, row), &exact);
        Ok(Value::of_longs((0..results.len()).map(result).collect()))
    }

    /// A column of 64-bit whole numbers, which has no mark for a row without a result.
    pub fn column_of_longs(&self, longs: &[Long]) -> Result<Column, Error> {
        let is_faulty = |long: Long| long != MISSING_LONG && i64::try_from(long).is_err();
        if let Some(row) = self.first_fault(longs, is_faulty) {
            let expression = self.text.to_owned();
            return Err(match at(longs, row) {
                UNDEFINED_LONG => Error::Undefined { expression, row },
                _ => Error::Overflow { expression, row },
            });
        }
        Ok(Column::of_wholes("", longs.iter().map(|&long| i64::try_from(long).ok())))
    }
}

/// Floats that were rounded to whole numbers. Large ones never had all their digits.
pub(super) fn rounded(numbers: Numbers) -> Value {
    let kind = if has_long(&numbers) { Kind::Number } else { Kind::Whole };
    Value::Numbers(numbers, kind)
}
