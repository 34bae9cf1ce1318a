//! Model formulas in R's notation: from text, to terms, to the columns of a model.

mod absorbed;
mod basis;
mod coding;
mod error;
mod fitted;
mod matrix;
mod parse;
mod terms;
mod variable;

use std::fmt;
use std::str::FromStr;

pub use absorbed::{AbsorbedLevels, AbsorbedTerm};
pub use basis::MAX_BASIS;
pub use error::FormulaError;
pub use fitted::{Encoding, FittedFormula, Level, MISSING_CODE, Values};
pub use matrix::{Block, MAX_LEVELS, ModelMatrix, TermColumns};
use parse::Node;
pub use terms::{MAX_TERMS, Terms};
pub use variable::Variable;

/// A model formula such as `log(wage) ~ age * sex + factor(state, ref = 35)`.
///
/// | Write | For |
/// |---|---|
/// | `a + b`, `- a` | terms to add, or to remove |
/// | `a:b`, `a*b`, `a/b` | an interaction; `a + b + a:b`; `a + a:b` |
/// | `(a + b + c)^2` | all interactions of up to two |
/// | `.` | every other column |
/// | `- 1` or `+ 0` | no intercept |
/// | `factor(a)`, `factor(a, ref = …)` | categories; a text column is a factor unasked |
/// | `log(a)`, `I(a^2)` | any [`Expr`](crate::Expr) |
/// | `ns(a, 3)`, `poly(a, 2)` | a natural cubic spline, or orthogonal polynomials, as in R |
/// | `y ~ x \| a + b:c` | [absorbed effects](AbsorbedTerm) |
/// | `cbind(k, n - k) ~ x` | successes and failures |
/// | `offset(log(t))` | a term whose coefficient is 1 |
/// | `` `odd name` `` | a column with spaces or signs in its name |
///
/// ```
/// use stat_formula::{Column, Formula, FormulaError};
///
/// let table = Column::into_batch([
///     Column::of_numbers("y", vec![1.0, 2.0, 4.0]),
///     Column::of_numbers("x", vec![0.5, 1.5, 2.0]),
///     Column::of_texts("g", ["a", "b", "b"].map(Some)),
/// ])?;
/// let terms = Formula::parse("y ~ x * g")?.terms(&["y", "x", "g"])?;
/// let (fitted, values) = terms.fit(&table)?;
/// assert_eq!(fitted.matrix(&values)?.names(), ["(Intercept)", "x", "g[b]", "x:g[b]"]);
/// # Ok::<(), FormulaError>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "String", into = "String"))]
pub struct Formula {
    text: String,
    response: Variable,
    counts: Option<[Variable; 2]>,
    right: Node,
    absorbed: Vec<AbsorbedTerm>,
}

impl Formula {
    /// Reads a formula.
    ///
    /// # Errors
    /// [`FormulaError::Syntax`], which points at the place.
    pub fn parse(text: &str) -> Result<Self, FormulaError> {
        parse::formula(text.trim())
    }

    /// Expands the formula for a table with these columns.
    ///
    /// # Errors
    /// A name that is none of them, the response among the predictors, or more than
    /// [`MAX_TERMS`] interactions.
    pub fn terms(&self, columns: &[impl AsRef<str>]) -> Result<Terms, FormulaError> {
        let known: foldhash::HashSet<&str> = columns.iter().map(AsRef::as_ref).collect();
        self.terms_with(columns, |name| {
            let unknown = || crate::Error::UnknownColumn(name.to_owned()).into();
            known.get(name).map(ToString::to_string).ok_or_else(unknown)
        })
    }

    /// [`terms`](Self::terms) where `.` stands for the columns of `dot` that the response does not
    /// use, and `resolve` gives the column that a name means.
    ///
    /// # Errors
    /// The same, and those of `resolve`.
    pub fn terms_with<E: From<FormulaError>>(
        &self,
        dot: &[impl AsRef<str>],
        resolve: impl Fn(&str) -> Result<String, E>,
    ) -> Result<Terms, E> {
        terms::expand(self, dot.iter().map(AsRef::as_ref).collect(), &resolve)
    }
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        Self::parse(text)
    }
}

impl TryFrom<String> for Formula {
    type Error = FormulaError;

    fn try_from(text: String) -> Result<Self, FormulaError> {
        Self::parse(&text)
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.text
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
