use crate::{MAX_DEPTH, MAX_TOKENS};

/// Why an expression could not be read or computed, or a column used. Rows count from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Text that is not an expression of ours.
    #[error("cannot read the expression `{expression}`: {problem}")]
    Syntax {
        /// The start of the text.
        expression: String,
        /// What is wrong, and where.
        problem: String,
    },
    /// Nesting past [`MAX_DEPTH`].
    #[error("the expression is nested more than {MAX_DEPTH} deep; derive its parts one by one")]
    TooDeep,
    /// More than [`MAX_TOKENS`] names, numbers and signs.
    #[error("the expression has more than {MAX_TOKENS} names, numbers and signs; split it")]
    TooLong,
    /// A name that the table lacks.
    #[error("there is no column `{0}`")]
    UnknownColumn(String),
    /// An Arrow array of a type that [`Column`](crate::Column) does not take.
    #[error("column `{column}` has the type {data_type}, which is not supported")]
    Type {
        /// The column.
        column: String,
        /// Its Arrow type.
        data_type: String,
    },
    /// Columns of one table that differ in length.
    #[error("the columns differ in length")]
    Lengths,
    /// A word in a column of numbers.
    #[error(
        "column `{column}` holds `{value}` at row {}, which is not a number; {}",
        row + 1,
        remedy(value)
    )]
    NotANumber {
        /// The column.
        column: String,
        /// The first row with a word.
        row: usize,
        /// The word.
        value: String,
    },
    /// A column of nothing but words, where numbers are needed.
    #[error(
        "column `{column}` holds `{value}` at row {}, which is not a number, nor is any of its \
         values; name another column, or derive numbers from this one",
        row + 1
    )]
    Words {
        /// The column.
        column: String,
        /// The first row with a word.
        row: usize,
        /// The word.
        value: String,
    },
    /// Dates whose order in time is not certain.
    #[error("cannot order the dates of `{column}`: {problem}; write dates as 2024-02-29")]
    Dates {
        /// The column.
        column: String,
        /// What stands in the way.
        problem: String,
    },
    /// Text in an expression where a number is needed.
    #[error("'{0}' is text, but the expression needs a number there")]
    TextAsNumber(String),
    /// A number other than 0 or 1 where a condition is needed.
    #[error("a condition must be true or false, but at row {} it is {value}", row + 1)]
    NotACondition {
        /// The row.
        row: usize,
        /// The number.
        value: f64,
    },
    /// A result that does not exist.
    #[error(
        "`{expression}` is undefined at row {} (a division by zero, the log or root of a number \
         out of range, or an overflow); guard it with `case when`, or leave such rows out",
        row + 1
    )]
    Undefined {
        /// The expression.
        expression: String,
        /// The row.
        row: usize,
    },
    /// A cast to a whole number past 2⁵³, where neighbouring keys would merge.
    #[error("whole numbers in `{0}` pass 2^53 and would lose digits; keep such codes as text")]
    Inexact(String),
    /// A level that a column lacks.
    #[error("column `{column}` has no level `{level}`; it has {known}")]
    UnknownLevel {
        /// The column.
        column: String,
        /// The level asked for.
        level: String,
        /// Some of the levels that it has.
        known: String,
    },
}

fn remedy(word: &str) -> &'static str {
    if word.contains(['%', '$', '€', '£']) && word.contains(|letter: char| letter.is_ascii_digit())
    {
        "save the column as plain numbers, without the unit"
    } else {
        "correct it, or name it as a missing value with --na"
    }
}

impl Error {
    /// The row at fault, if one is.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::NotANumber { row, .. }
            | Self::Words { row, .. }
            | Self::NotACondition { row, .. }
            | Self::Undefined { row, .. } => Some(*row),
            _ => None,
        }
    }

    /// Whether the fault lies in what was asked, rather than in the data.
    pub fn is_usage(&self) -> bool {
        matches!(
            self,
            Self::Syntax { .. }
                | Self::TooDeep
                | Self::TooLong
                | Self::UnknownColumn(_)
                | Self::TextAsNumber(_)
                | Self::UnknownLevel { .. }
        )
    }
}
