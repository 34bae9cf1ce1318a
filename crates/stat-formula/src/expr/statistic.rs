//! Expressions that give one value for a whole sample.

use std::f64::consts::LN_10;
use std::fmt;
use std::str::FromStr;

use sqlparser::ast::{self, BinaryOperator, FunctionArg, FunctionArgExpr, UnaryOperator};
use stat_math::arithmetic::Arithmetic;

use super::lower::lower;
use super::parse::{RowSql, parse, split_name, syntax};
use super::{Expr, MAX_DEPTH, on_large_stack};
use crate::Error;

/// The most aggregates in one statistic. Each takes a pass over the rows, and their memory.
pub const MAX_AGGREGATES: usize = 200;

/// Arithmetic over aggregates, written `name = expression`; without a name, its text names it.
///
/// ```
/// use stat_formula::{Measure, Statistic};
///
/// let share: Statistic = "top = total(pay) filter (where rank = 1) / total(pay)".parse()?;
/// assert_eq!(share.columns(), ["pay", "rank"]);
/// assert_eq!(share.function().inputs()[0].measure, Measure::Total);
/// assert_eq!(share.function().value(&[20.0, 80.0]), Ok(0.25));
/// # Ok::<(), stat_formula::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Statistic {
    text: String,
    name: String,
    function: Arithmetic<Aggregate>,
}

/// One value from many rows, such as `mean(income) filter (where age >= 14)`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Aggregate {
    /// What it measures.
    pub measure: Measure,
    /// The values of each row: two for a covariance or a correlation, and otherwise one.
    pub arguments: Vec<Expr>,
    /// The condition that its rows meet, if only some count.
    pub filter: Option<Expr>,
}

/// What an [`Aggregate`] measures.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Measure {
    /// `total` or `sum`; `count(*)` is the total of 1.
    Total,
    /// `mean` or `avg`.
    Mean,
    /// `var`.
    Variance,
    /// `sd`.
    StandardDeviation,
    /// `cov`.
    Covariance,
    /// `cor`.
    Correlation,
    /// `quantile` at this probability, or `median`.
    Quantile(f64),
    /// `gini`.
    Gini,
}

/// Each name, with how many arguments it takes.
const MEASURES: [(&str, Measure, usize); 12] = [
    ("total", Measure::Total, 1),
    ("mean", Measure::Mean, 1),
    ("var", Measure::Variance, 1),
    ("sd", Measure::StandardDeviation, 1),
    ("cov", Measure::Covariance, 2),
    ("cor", Measure::Correlation, 2),
    ("median", Measure::Quantile(0.5), 1),
    ("quantile", Measure::Quantile(f64::NAN), 2),
    ("gini", Measure::Gini, 1),
    ("sum", Measure::Total, 1),
    ("avg", Measure::Mean, 1),
    ("count", Measure::Total, 1),
];

impl Statistic {
    /// What its result is called.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How the result follows from the aggregates.
    pub fn function(&self) -> &Arithmetic<Aggregate> {
        &self.function
    }

    /// The columns that it names, each once.
    pub fn columns(&self) -> Vec<String> {
        let mut columns = Vec::new();
        for Aggregate { arguments, filter, .. } in self.function.inputs() {
            for name in arguments.iter().chain(filter).flat_map(Expr::columns) {
                if !columns.contains(name) {
                    columns.push(name.clone());
                }
            }
        }
        columns
    }
}

impl FromStr for Statistic {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let (name, body) = split_name(text).unwrap_or_else(|_| (text.to_owned(), text));
        let body = body.trim();
        let function =
            on_large_stack(body, || Reader(body).function(&parse(body, RowSql::Current)?, 0))?;
        let problem = match function.inputs().len() {
            0 => "it has no aggregate, such as mean(y)".to_owned(),
            1..=MAX_AGGREGATES => return Ok(Self { text: text.to_owned(), name, function }),
            count => format!("it has {count} aggregates; the limit is {MAX_AGGREGATES}"),
        };
        Err(syntax(body, &problem))
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Whether a function of this name sums up many rows.
pub(super) fn is_aggregate(name: &str) -> bool {
    MEASURES.iter().any(|(known, ..)| *known == name)
}

/// Turns the syntax tree of this text into a function.
struct Reader<'a>(&'a str);

impl Reader<'_> {
    fn refuse<T>(&self, problem: &str) -> Result<T, Error> {
        Err(syntax(self.0, problem))
    }

    fn function(&self, sql: &ast::Expr, depth: usize) -> Result<Arithmetic<Aggregate>, Error> {
        use ast::Expr as Sql;
        if depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        match sql {
            Sql::Nested(inner) | Sql::UnaryOp { op: UnaryOperator::Plus, expr: inner } => {
                self.function(inner, depth + 1)
            }
            Sql::UnaryOp { op: UnaryOperator::Minus, expr } => Ok(-self.function(expr, depth + 1)?),
            Sql::BinaryOp { .. } => self.chain(sql, depth + 1),
            Sql::Function(call) => self.call(call, depth + 1),
            Sql::Identifier(_) | Sql::CompoundIdentifier(_) => self.refuse(&format!(
                "{sql} has a value in each row; put it in an aggregate, such as mean({sql})"
            )),
            Sql::Value(literal) if let ast::Value::Number(digits, _) = &literal.value => {
                let number = digits.parse::<f64>();
                number
                    .map(Into::into)
                    .or_else(|_| self.refuse(&format!("{digits} is not a number")))
            }
            _ => self.refuse(ONLY_ARITHMETIC),
        }
    }

    /// Operators from left to right, in a loop so that a long sum needs no deep stack.
    fn chain(&self, mut sql: &ast::Expr, depth: usize) -> Result<Arithmetic<Aggregate>, Error> {
        let mut steps = Vec::new();
        while let ast::Expr::BinaryOp { left, op, right } = sql {
            steps.push((op, right));
            sql = left;
        }
        if steps
            .windows(2)
            .any(|pair| pair.iter().all(|step| *step.0 == BinaryOperator::BitwiseXor))
        {
            return self.refuse("put brackets in a ^ b ^ c");
        }
        let mut result = self.function(sql, depth)?;
        for (operator, right) in steps.into_iter().rev() {
            let right = self.function(right, depth)?;
            result = match operator {
                BinaryOperator::Plus => result + right,
                BinaryOperator::Minus => result - right,
                BinaryOperator::Multiply => result * right,
                BinaryOperator::Divide => result / right,
                BinaryOperator::BitwiseXor => result.pow(right),
                _ => return self.refuse(ONLY_ARITHMETIC),
            };
        }
        Ok(result)
    }

    fn call(&self, call: &ast::Function, depth: usize) -> Result<Arithmetic<Aggregate>, Error> {
        let name = call.name.to_string().to_lowercase();
        let one = ast::Expr::value(ast::Value::Number("1".to_owned(), false));
        let arguments = self.arguments(&name, call, &one)?;
        if let Some(&(_, measure, count)) = MEASURES.iter().find(|(known, ..)| *known == name) {
            if arguments.len() != count {
                let count = ["one argument", "two arguments"][count - 1];
                return self.refuse(&format!("{name} takes {count}"));
            }
            return self.aggregate(measure, arguments, call.filter.as_deref()).map(Arithmetic::of);
        }
        if call.filter.is_some() {
            return self
                .refuse(&format!("a filter goes right after an aggregate, not after {name}"));
        }
        let inner = |sql| self.function(sql, depth);
        match (name.as_str(), &arguments[..]) {
            ("abs", [x]) => Ok(inner(x)?.abs()),
            ("exp", [x]) => Ok(inner(x)?.exp()),
            ("ln" | "log", [x]) => Ok(inner(x)?.ln()),
            ("log10", [x]) => Ok(inner(x)?.ln() / LN_10),
            ("sqrt", [x]) => Ok(inner(x)?.sqrt()),
            ("power", [x, exponent]) => Ok(inner(x)?.pow(inner(exponent)?)),
            _ => self.refuse(&format!(
                "there is no aggregate {name}; there are {}, and {ONLY_ARITHMETIC}",
                MEASURES.map(|(known, ..)| known).join(", ")
            )),
        }
    }

    /// The arguments of a call, with `one` for the star of `count(*)`.
    fn arguments<'s>(
        &self,
        name: &str,
        call: &'s ast::Function,
        one: &'s ast::Expr,
    ) -> Result<Vec<&'s ast::Expr>, Error> {
        let list = match &call.args {
            ast::FunctionArguments::List(list)
                if list.duplicate_treatment.is_none() && list.clauses.is_empty() =>
            {
                &list.args
            }
            _ => return self.refuse(&format!("{name} takes plain arguments")),
        };
        if call.over.is_some() {
            return self.refuse(NO_WINDOW);
        }
        let plain = |argument: &'s FunctionArg| match (argument, name) {
            (FunctionArg::Unnamed(FunctionArgExpr::Wildcard), "count") => Ok(one),
            (_, "count") => self.refuse("write count(*), with a filter for the rows to count"),
            (FunctionArg::Unnamed(FunctionArgExpr::Expr(sql)), _) => Ok(sql),
            _ => self.refuse(&format!("{name} takes plain arguments")),
        };
        list.iter().map(plain).collect()
    }

    fn aggregate(
        &self,
        mut measure: Measure,
        mut arguments: Vec<&ast::Expr>,
        filter: Option<&ast::Expr>,
    ) -> Result<Aggregate, Error> {
        if let (Measure::Quantile(_), &[_, probability]) = (measure, &arguments[..]) {
            let constant = self.function(probability, 0).ok().filter(|p| p.inputs().is_empty());
            match constant.and_then(|p| p.value(&[]).ok()) {
                Some(p) if (0.0..=1.0).contains(&p) => measure = Measure::Quantile(p),
                _ => return self.refuse("quantile takes a column and a number from 0 to 1"),
            }
            arguments.pop();
        }
        let of_row = |sql: &ast::Expr| match lower(&sql.to_string(), sql)? {
            expr if expr.has_window() => self.refuse(NO_WINDOW),
            expr => Ok(expr),
        };
        Ok(Aggregate {
            measure,
            arguments: arguments.into_iter().map(of_row).collect::<Result<_, _>>()?,
            filter: filter.map(of_row).transpose()?,
        })
    }
}

const ONLY_ARITHMETIC: &str =
    "aggregates combine only by + - * / ^, abs, exp, log, log10, sqrt and power(a, b)";
const NO_WINDOW: &str = "a statistic cannot use `over`; derive that column first";
