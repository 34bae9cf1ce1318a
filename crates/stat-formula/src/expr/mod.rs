//! SQL expressions that give one value per row, and statistics that sum them up.

mod blocks;
mod categories;
mod choice;
mod compare;
mod evaluate;
mod exact;
mod frames;
mod function;
mod lower;
mod parse;
mod pattern;
mod statistic;
mod text;
mod tree;
mod value;
mod window;

use std::str::FromStr;
use std::{fmt, thread};

use arrow_array::RecordBatch;
use stat_types::Progress;

use crate::{Column, Error};
use evaluate::Evaluator;
use parse::RowSql;
pub use statistic::{Aggregate, MAX_AGGREGATES, Measure, Statistic};
use tree::Node;

/// How deep brackets, functions and `case` may nest.
pub const MAX_DEPTH: usize = 64;

/// How many names, numbers and signs an expression may have.
pub const MAX_TOKENS: usize = 20_000;

/// The table that an expression is computed on.
pub trait Scope {
    /// The number of rows.
    fn rows(&self) -> usize;

    /// The column of that name.
    ///
    /// # Errors
    /// [`Error::UnknownColumn`] if there is none.
    fn column(&self, name: &str) -> Result<Column, Error>;

    /// Columns that join every `partition by`, such as the quarter of a stacked panel, unless the
    /// window is ordered by them.
    fn window_keys(&self) -> Vec<Column> {
        Vec::new()
    }

    /// The column that numbers copies of the table, such as imputations. No window leaves its copy.
    fn copy_key(&self) -> Option<Column> {
        None
    }

    /// Asked before each step of an expression whether to stop.
    fn progress(&self) -> &Progress {
        Progress::NONE
    }

    /// Receives remarks on what is legal but likely a slip, such as text that matches no row.
    fn note(&self, _note: String) {}
}

impl Scope for RecordBatch {
    fn rows(&self) -> usize {
        self.num_rows()
    }

    fn column(&self, name: &str) -> Result<Column, Error> {
        let found = self.schema_ref().column_with_name(name);
        let (index, field) = found.ok_or_else(|| Error::UnknownColumn(name.to_owned()))?;
        Column::new(field, self.column(index))
    }
}

/// A parsed SQL expression, such as `case when age >= 14 then log(income) end`.
///
/// A missing value makes the result missing, by SQL's rules. A result that does not exist, such
/// as `1 / 0` or `log(0)`, is never taken for a missing one: it comes out as infinity, stays so
/// through later steps, and is an error wherever it is used. Whole numbers keep every digit.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "String", into = "String"))]
pub struct Expr {
    text: String,
    root: Node,
    columns: Vec<String>,
    operands: Vec<String>,
    has_window: bool,
    spans_table: bool,
}

impl Expr {
    /// Reads an expression.
    ///
    /// # Errors
    /// [`Error::Syntax`], [`Error::TooDeep`] or [`Error::TooLong`].
    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        on_large_stack(text, || lower::lower(text, &parse::parse(text, RowSql::Current)?))
    }

    /// The expression that the same text was while `||` bound as tightly as `*`, with the brackets
    /// that keep that meaning. Models saved in the first format hold such text.
    ///
    /// # Errors
    /// As [`parse`](Self::parse).
    pub fn with_tight_joins(&self) -> Result<Self, Error> {
        let text = &self.text;
        if !text.contains("||") || !text.contains(['+', '-', '*', '/', '%']) {
            return Ok(self.clone());
        }
        let bracketed = || Ok(parse::parse(text, RowSql::TightJoins)?.to_string());
        Self::parse(&on_large_stack(text, bracketed)?)
    }

    /// The columns that it names, each once.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Those of its [`columns`](Self::columns) that do more than part the rows of a window.
    pub fn operands(&self) -> &[String] {
        &self.operands
    }

    /// The column, if the expression is no more than its name.
    pub fn as_column(&self) -> Option<&str> {
        if let Node::Column(name) = &self.root { Some(name) } else { None }
    }

    /// The column, if the expression does no more than put its levels in order.
    pub fn as_ordered_column(&self) -> Option<&str> {
        match &self.root {
            Node::Levels(inner, _) if matches!(**inner, Node::Column(_)) => Some(&self.columns[0]),
            _ => None,
        }
    }

    /// Whether a row's value depends on other rows, through `over`.
    pub fn has_window(&self) -> bool {
        self.has_window
    }

    /// Whether a row's value depends on the whole table, through an `over` without a partition.
    pub fn spans_table(&self) -> bool {
        self.spans_table
    }

    /// The value of each row, in a column named by the expression's text.
    ///
    /// # Errors
    /// An unknown column, or a word where a number is needed.
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Column, Error> {
        Evaluator::new(scope, &self.text).column(&self.root)
    }

    /// Whether each row meets the condition. A missing result does not.
    ///
    /// # Errors
    /// Those of [`evaluate`](Self::evaluate), [`Error::NotACondition`] and [`Error::Undefined`].
    pub fn select(&self, scope: &dyn Scope) -> Result<Vec<bool>, Error> {
        self.select_among(scope, None)
    }

    /// [`select`](Self::select) among the rows that are `kept` so far, if only some are. The others
    /// do not pass, and their faults do not count.
    ///
    /// # Errors
    /// As [`select`](Self::select), and [`Error::Lengths`] unless `kept` has an entry for each row.
    pub fn select_among(
        &self,
        scope: &dyn Scope,
        kept: Option<&[bool]>,
    ) -> Result<Vec<bool>, Error> {
        let Some(kept) = kept else {
            return Evaluator::new(scope, &self.text).selection(&self.root);
        };
        if kept.len() != scope.rows() {
            return Err(Error::Lengths);
        }
        let evaluator = Evaluator { scope, text: &self.text, reached: Some(kept) };
        let mut passed = evaluator.selection(&self.root)?;
        passed.iter_mut().zip(kept).for_each(|(passed, kept)| *passed &= kept);
        Ok(passed)
    }
}

/// The SQL parser's stack frames are too large for [`MAX_DEPTH`] on an ordinary thread.
fn on_large_stack<T: Send>(
    text: &str,
    read: impl FnOnce() -> Result<T, Error> + Send,
) -> Result<T, Error> {
    const STACK_BYTES: usize = 64 << 20;
    thread::scope(|scope| {
        let parser = thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, read)
            .map_err(|error| parse::syntax(text, &error.to_string()))?;
        parser.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl FromStr for Expr {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Expr {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        Self::parse(&text)
    }
}

impl From<Expr> for String {
    fn from(expr: Expr) -> Self {
        expr.text
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A new column and its expression, written `name = expression`. It prints as it parses.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "String", into = "String"))]
pub struct Derivation {
    /// The name of the new column.
    pub name: String,
    /// Its values.
    pub expr: Expr,
}

impl FromStr for Derivation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, expression) = parse::split_name(text)?;
        Ok(Self { name, expr: Expr::parse(expression)? })
    }
}

impl TryFrom<String> for Derivation {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Derivation> for String {
    fn from(derivation: Derivation) -> Self {
        derivation.to_string()
    }
}

impl fmt::Display for Derivation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" = {}", self.name.replace('"', "\"\""), self.expr)
    }
}
