use std::f64::consts::LN_10;

use super::FormulaError;
use super::basis::{Basis, Obstacle};
use super::parse::as_call;
use crate::{Column, Error, Expr, Kind, Numbers, Scope};

/// A column or an expression that a formula names.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Unchecked"))]
pub struct Variable {
    /// For a plain column, also its name in the table.
    pub(super) name: String,
    pub(super) expression: Option<Expr>,
    pub(super) is_factor: bool,
    pub(super) reference: Option<String>,
    /// For a column of a spline or polynomial, of which the expression is the argument.
    pub(super) basis: Option<Basis>,
}

impl Variable {
    pub(super) fn column(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            expression: None,
            is_factor: false,
            reference: None,
            basis: None,
        }
    }

    /// Its name in results: `age`, `log(age)`, and `state` for `factor(state)`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The expression, unless it is a plain column.
    pub fn expression(&self) -> Option<&Expr> {
        self.expression.as_ref()
    }

    /// The columns that it reads.
    pub fn columns(&self) -> &[String] {
        self.expression.as_ref().map_or(std::slice::from_ref(&self.name), Expr::columns)
    }

    /// Whether it is written `factor(…)`.
    pub fn is_factor(&self) -> bool {
        self.is_factor
    }

    /// The level named by `ref =`.
    pub fn reference(&self) -> Option<&str> {
        self.reference.as_deref()
    }

    /// Whether it is a column of `ns` or `poly`, such as `ns(age, 3)[1]`.
    pub fn is_basis(&self) -> bool {
        self.basis.is_some()
    }

    /// Each column of the spline or polynomial that it stands for; or else itself.
    pub(super) fn spread(&self) -> Vec<Self> {
        let Some(basis) = &self.basis else { return vec![self.clone()] };
        let column = |column: usize| Self {
            name: format!("{}[{}]", self.name, column + 1),
            basis: Some(Basis { column, ..basis.clone() }),
            ..self.clone()
        };
        (0..basis.width).map(column).collect()
    }

    /// Why its basis could not be learnt.
    pub(super) fn without_basis(&self, width: usize, obstacle: Obstacle) -> FormulaError {
        let term = self.name.rsplit_once('[').map_or(&*self.name, |(whole, _)| whole).to_owned();
        match obstacle {
            Obstacle::FewValues(found) => {
                FormulaError::FewValues { term, needed: width + 1, found }
            }
            Obstacle::Knot(knot) => FormulaError::Knot { term, knot },
        }
    }

    /// Its values, missing ones included. Those of a spline or polynomial are its argument's.
    ///
    /// # Errors
    /// An unknown column, a word where a number is needed, or a value that is undefined or
    /// infinite.
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Column, FormulaError> {
        let column = self.unchecked(scope)?;
        if column.kind() == Kind::Number {
            self.check_finite(&column.codes()?)?;
        }
        Ok(column)
    }

    /// Its values as numbers, with NaN for the missing ones.
    ///
    /// # Errors
    /// As [`evaluate`](Self::evaluate).
    pub fn numbers(&self, scope: &dyn Scope) -> Result<Numbers, FormulaError> {
        let numbers = self.unchecked(scope)?.numbers()?;
        self.check_finite(&numbers)?;
        Ok(numbers)
    }

    pub(super) fn unchecked(&self, scope: &dyn Scope) -> Result<Column, Error> {
        match &self.expression {
            Some(expression) => Ok(expression.evaluate(scope)?.renamed(&self.name)),
            None => scope.column(&self.name),
        }
    }

    pub(super) fn check_finite(&self, numbers: &[f64]) -> Result<(), FormulaError> {
        let Some(row) = first_where(numbers, f64::is_infinite) else { return Ok(()) };
        let term = self.name.clone();
        Err(match &self.expression {
            Some(expression) if expression.log_scale().is_some() => {
                FormulaError::NoLogarithm { term, row }
            }
            Some(_) => Error::Undefined { expression: term, row }.into(),
            None => FormulaError::Infinite { term, row },
        })
    }

    /// The same for two spellings that differ only in spaces.
    pub(super) fn key(&self) -> (String, bool, bool) {
        let mut name = self.name.clone();
        if self.expression.is_some() && !name.contains(['\'', '"', '`']) {
            name.retain(|letter| !letter.is_whitespace());
        }
        (name, self.expression.is_some(), self.is_factor)
    }
}

#[cfg(feature = "serde")]
#[derive(serde::Deserialize)]
struct Unchecked {
    name: String,
    expression: Option<Expr>,
    is_factor: bool,
    reference: Option<String>,
    #[serde(default)]
    basis: Option<Basis>,
}

#[cfg(feature = "serde")]
impl TryFrom<Unchecked> for Variable {
    type Error = &'static str;

    fn try_from(variable: Unchecked) -> Result<Self, Self::Error> {
        let Unchecked { name, expression, is_factor, reference, basis } = variable;
        if expression.as_ref().is_some_and(Expr::has_window) {
            return Err("a variable of a formula cannot use `over`");
        }
        if reference.is_some() && !is_factor {
            return Err("only a factor has a reference level");
        }
        Ok(Self { name, expression, is_factor, reference, basis })
    }
}

impl Expr {
    /// If the whole expression is a logarithm, what turns it into a natural one: 1 for `log` and
    /// `ln`, and ln 10 for `log10`.
    pub fn log_scale(&self) -> Option<f64> {
        match as_call(&self.to_string())?.0.to_lowercase().as_str() {
            "log" | "ln" => Some(1.0),
            "log10" => Some(LN_10),
            _ => None,
        }
    }
}

fn first_where(numbers: &[f64], test: impl Fn(f64) -> bool) -> Option<usize> {
    // Without an early exit the scan vectorises; the search runs only to report a fault.
    let any = numbers.iter().fold(false, |any, &number| any | test(number));
    any.then(|| numbers.iter().position(|&number| test(number))).flatten()
}
