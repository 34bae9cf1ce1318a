#![doc = include_str!("../README.md")]

mod column;
mod error;
mod expr;
mod formula;

pub use column::{Column, Factor, Kind, Labels, NO_ROW, Numbers, match_rows};
pub use error::Error;
pub use expr::{
    Aggregate, Derivation, Expr, MAX_AGGREGATES, MAX_DEPTH, MAX_TOKENS, Measure, Scope, Statistic,
};
pub use formula::{
    AbsorbedLevels, AbsorbedTerm, Block, Encoding, FittedFormula, Formula, FormulaError, Level,
    MAX_BASIS, MAX_LEVELS, MAX_TERMS, MISSING_CODE, ModelMatrix, TermColumns, Terms, Values,
    Variable,
};
pub use stat_types::{Cancelled, Groups, Observer, Progress};
