//! The values that pass between the steps of an expression.
//!
//! Among numbers, NaN is missing and an infinity is undefined. A single entry stands for a
//! constant.

use crate::{Column, Kind, Numbers};

/// 2⁵³, from which an `f64` no longer tells neighbouring whole numbers apart.
pub(super) const MAX_EXACT: f64 = (1_u64 << 53) as f64;

pub(super) const UNDEFINED: f64 = f64::INFINITY;

#[derive(Debug, Clone)]
pub(super) enum Value {
    /// Computed numbers or conditions.
    Numbers(Numbers, Kind),
    /// A column of the table as it stands, labels included, or computed text.
    Column(Column),
    /// Quoted text.
    Literal(String),
}

impl Value {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Numbers(_, kind) => *kind,
            Self::Column(column) => column.kind(),
            Self::Literal(_) => Kind::Text,
        }
    }

    /// The kind of the value once it is used in arithmetic.
    pub fn numeric_kind(&self) -> Kind {
        self.kind().clamp(Kind::Whole, Kind::Number)
    }

    /// The value as a column of `rows` rows.
    pub fn into_column(self, rows: usize) -> Column {
        let column = match self {
            Self::Column(column) => column,
            Self::Literal(text) => Column::of_texts("", [Some(text)]),
            Self::Numbers(numbers, kind) => {
                let present = numbers.iter().map(|&number| (!number.is_nan()).then_some(number));
                match kind {
                    // Only floats can carry the mark of an undefined row.
                    _ if numbers.iter().any(|number| number.abs() >= MAX_EXACT) => {
                        Column::of_numbers("", numbers)
                    }
                    Kind::Boolean => Column::of_booleans(
                        "",
                        present.map(|truth| truth.map(|truth| truth == 1.0)),
                    ),
                    Kind::Whole => {
                        Column::of_wholes("", present.map(|whole| whole.map(|whole| whole as i64)))
                    }
                    _ => Column::of_numbers("", numbers),
                }
            }
        };
        if column.len() == rows { column } else { column.take(&vec![0; rows]) }
    }
}

/// The entry for `row`, of a constant or of a whole column.
pub(super) fn at<T: Copy>(entries: &[T], row: usize) -> T {
    entries[if entries.len() == 1 { 0 } else { row }]
}

/// Combines two columns or constants row by row.
pub(super) fn zip(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Numbers {
    match (a, b) {
        (&[a], b) => b.iter().map(|&b| f(a, b)).collect::<Vec<_>>(),
        (a, &[b]) => a.iter().map(|&a| f(a, b)).collect(),
        (a, b) => a.iter().zip(b).map(|(&a, &b)| f(a, b)).collect(),
    }
    .into()
}

/// [`zip`] for arithmetic: missing if either side is, else undefined if a side or the result is.
pub(super) fn strict(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64) -> Numbers {
    zip(a, b, |a, b| {
        let result = f(a, b);
        if a.is_nan() | b.is_nan() {
            f64::NAN
        } else if a.is_finite() & b.is_finite() & result.is_finite() {
            result
        } else {
            UNDEFINED
        }
    })
}

/// [`strict`] for a function of one number.
pub(super) fn map(a: &[f64], f: impl Fn(f64) -> f64) -> Numbers {
    strict(a, &[0.0], |a, _| f(a))
}

/// SQL's `and` (where 0 decides) or `or` (where 1 does). The deciding value wins even over an
/// undefined one, so that `x > 0 and log(x) > 1` is safe.
pub(super) fn logic(a: &[f64], b: &[f64], decides: f64) -> Numbers {
    zip(a, b, |a, b| {
        if (a == decides) | (b == decides) {
            decides
        } else if a.is_infinite() | b.is_infinite() {
            UNDEFINED
        } else {
            a * b
        }
    })
}
