//! The values that pass between the steps of an expression.
//!
//! Among numbers, NaN is missing and an infinity is undefined. A single entry stands for a
//! constant.

use std::sync::Arc;

use stat_math::parallel;

use super::exact::Long;
use crate::column::{parse_number, parse_whole};
use crate::{Column, Kind, Numbers};

pub(super) const UNDEFINED: f64 = f64::INFINITY;

#[derive(Debug, Clone)]
pub(super) enum Value {
    /// Computed numbers or conditions. Whole ones are all below 2⁵³.
    Numbers(Numbers, Kind),
    /// Computed whole numbers, of which some are not.
    Longs(Arc<[Long]>),
    /// A column of the table as it stands, labels included, or computed text.
    Column(Column),
    /// Quoted text.
    Literal(String),
}

impl Value {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Numbers(_, kind) => *kind,
            Self::Longs(_) => Kind::Whole,
            Self::Column(column) => column.kind(),
            Self::Literal(_) => Kind::Text,
        }
    }

    /// Whether the value has no decimals once it is used in arithmetic.
    pub fn is_whole(&self) -> bool {
        let has_no_decimals =
            |word: &str| parse_whole(word).is_some() || parse_number(word).is_none();
        match self {
            Self::Literal(text) => has_no_decimals(text),
            Self::Column(column) if column.kind() == Kind::Text => {
                column.words().all(has_no_decimals)
            }
            _ => self.kind() <= Kind::Whole,
        }
    }

    /// Whether it is `null`, which goes with text as well as with numbers.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Numbers(numbers, Kind::Boolean) if numbers.len() == 1 && numbers[0].is_nan())
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        if let Self::Column(column) = self { column.metadata(key) } else { None }
    }

    pub fn has(&self, key: &str) -> bool {
        self.metadata(key).is_some()
    }

    pub fn unlabelled(&self) -> Self {
        if let Self::Column(column) = self {
            Self::Column(column.unlabelled())
        } else {
            self.clone()
        }
    }

    /// Text as a column, which has a single row if it is quoted.
    pub fn as_text(&self) -> Option<Column> {
        match self {
            Self::Column(column) if column.kind() == Kind::Text => Some(column.clone()),
            Self::Literal(text) => Some(Column::of_texts(text, [Some(text)])),
            _ => None,
        }
    }
}

/// The entry for `row`, of a constant or of a whole column.
pub(super) fn at<T: Copy>(entries: &[T], row: usize) -> T {
    entries[if entries.len() == 1 { 0 } else { row }]
}

/// Combines two columns or constants row by row.
pub(super) fn zip(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Numbers {
    let mut results = vec![0.0; if a.len() == 1 { b.len() } else { a.len() }];
    zip_into(a, b, f, &mut results);
    results.into()
}

stat_math::vectorised! {
    fn zip_into<F: Fn(f64, f64) -> f64>(a: &[f64], b: &[f64], f: F, out: &mut [f64]) {
        match (a, b) {
            (&[a], b) => {
                for (out, &b) in out.iter_mut().zip(b) {
                    *out = f(a, b);
                }
            }
            (a, &[b]) => {
                for (out, &a) in out.iter_mut().zip(a) {
                    *out = f(a, b);
                }
            }
            (a, b) => {
                for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                    *out = f(a, b);
                }
            }
        }
    }
}

/// Missing if either side is, else undefined if a side or the result is.
fn checked(a: f64, b: f64, result: f64) -> f64 {
    if a.is_nan() | b.is_nan() {
        f64::NAN
    } else if a.is_finite() & b.is_finite() & result.is_finite() {
        result
    } else {
        UNDEFINED
    }
}

/// [`zip`] for arithmetic, which passes on what is missing or undefined.
pub(super) fn strict(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Numbers {
    zip(a, b, |a, b| checked(a, b, f(a, b)))
}

/// [`strict`] on every core, for a function that costs more than fetching its arguments.
pub(super) fn costly(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64 + Sync) -> Numbers {
    const BLOCK: usize = 1 << 14;
    let rows = if a.len() == 1 { b.len() } else { a.len() };
    let mut results = vec![0.0; rows];
    parallel::for_each(results.chunks_mut(BLOCK).enumerate(), rows, |(block, results)| {
        for (row, result) in (block * BLOCK..).zip(results) {
            let (a, b) = (at(a, row), at(b, row));
            *result = checked(a, b, f(a, b));
        }
    });
    results.into()
}

/// [`strict`] for a function of one number.
pub(super) fn map(a: &[f64], f: impl Fn(f64) -> f64) -> Numbers {
    strict(a, &[0.0], |a, _| f(a))
}

/// SQL's `and` (where 0 decides) or `or` (where 1 does). The deciding value wins even over an
/// undefined one, so that `x > 0 and log(x) > 1` is safe.
pub(super) fn logic(a: &[f64], b: &[f64], decides: f64) -> Numbers {
    zip(a, b, |a, b| {
        let otherwise = if a.is_infinite() | b.is_infinite() { UNDEFINED } else { a * b };
        std::hint::select_unpredictable((a == decides) | (b == decides), decides, otherwise)
    })
}
