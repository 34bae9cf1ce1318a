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
         values; name another column, or derive numbers from this one, as days(x) does from dates",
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
    /// Codes with labels, where numbers are needed.
    #[error(
        "column `{0}` holds categories with labels, and its codes are no quantities; to compute \
         with them all the same, derive a column with `cast(… as int)`"
    )]
    Labelled(String),
    /// Floats that are too large to hold every whole number, where groups are needed.
    #[error(
        "column `{column}` holds a floating-point number at row {} that is too large to keep all \
         its digits, so different groups may have merged; store or compute it as whole numbers \
         (100000000, not 1e8) or as text",
        row + 1
    )]
    Rounded {
        /// The column.
        column: String,
        /// The first row with such a number.
        row: usize,
    },
    /// Two columns of stored categories whose orders differ.
    #[error(
        "`{0}` and `{1}` order their categories differently, so neither can come before the other"
    )]
    Orders(String, String),
    /// Dates whose place in time is not certain.
    #[error("cannot read the dates of `{column}`: {problem}; write dates as 2024-02-29")]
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
    /// A whole number that 64 bits cannot hold.
    #[error(
        "`{expression}` overflows at row {}, as whole numbers end near 9.2e18; join the parts of an \
         identifier with `||`, or compute a quantity with `cast(… as double)`",
        row + 1
    )]
    Overflow {
        /// The expression.
        expression: String,
        /// The row.
        row: usize,
    },
    /// A cast of a float past 2⁵³, whose last digits are unknown, to a whole number.
    #[error(
        "`{0}` casts a floating-point number past 2^53, whose last digits are lost; keep such codes \
         as whole numbers or text"
    )]
    Inexact(String),
    /// The [`Scope`](crate::Scope)'s observer asked to stop.
    #[error(transparent)]
    Cancelled(#[from] stat_types::Cancelled),
    /// Two rows with one key, in a table in which rows are looked up.
    #[error("rows {} and {} have the same key", rows[0] + 1, rows[1] + 1)]
    RepeatedKey {
        /// The rows.
        rows: [usize; 2],
    },
    /// Values for which an order of levels has no place.
    #[error("the order of `{column}` leaves out {values}; list each of its values")]
    LeftOut {
        /// The column.
        column: String,
        /// Some of the values.
        values: String,
    },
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

fn first_few(mut levels: Vec<String>) -> String {
    const LISTED: usize = 12;
    if levels.len() > LISTED {
        let more = format!("and {} more", levels.len() - LISTED);
        levels.splice(LISTED.., [more]);
    }
    if levels.is_empty() { "none".to_owned() } else { levels.join(", ") }
}

fn has_unit(word: &str) -> bool {
    word.contains(['%', '$', '€', '£']) && word.contains(|letter: char| letter.is_ascii_digit())
}

fn remedy(word: &str) -> &'static str {
    if has_unit(word) {
        "save the column as plain numbers, without the unit"
    } else {
        "correct it, or name it as a missing value"
    }
}

impl Error {
    /// [`Self::UnknownLevel`], with the first few of the levels that the column has.
    pub(crate) fn unknown_level(column: &str, level: &str, levels: Vec<String>) -> Self {
        let known = first_few(levels);
        Self::UnknownLevel { column: column.to_owned(), level: level.to_owned(), known }
    }

    pub(crate) fn left_out(column: &str, values: Vec<String>) -> Self {
        Self::LeftOut { column: column.to_owned(), values: first_few(values) }
    }

    /// The option of reading that would help, if one would: `missing`.
    pub fn setting(&self) -> Option<&'static str> {
        match self {
            Self::NotANumber { value, .. } if !has_unit(value) => Some("missing"),
            _ => None,
        }
    }

    /// The row at fault, if one is.
    pub fn row(&self) -> Option<usize> {
        match self {
            Self::NotANumber { row, .. }
            | Self::Words { row, .. }
            | Self::NotACondition { row, .. }
            | Self::Rounded { row, .. }
            | Self::Overflow { row, .. }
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
