//! Computes a tree a whole column at a time.

use super::Scope;
use super::exact::{Long, has_long, is_long, to_float};
use super::tree::{Node, Operator, Order};
use super::value::{UNDEFINED, Value, at, costly, logic, map, strict};
use crate::column::{parse_number, passes};
use crate::{Column, Error, Kind, Numbers};

#[derive(Clone, Copy)]
pub(super) struct Evaluator<'a> {
    pub scope: &'a dyn Scope,
    pub text: &'a str,
    /// Inside a branch of `case`, the rows that reach it. Faults in the others do not count.
    pub reached: Option<&'a [bool]>,
}

impl<'a> Evaluator<'a> {
    pub fn new(scope: &'a dyn Scope, text: &'a str) -> Self {
        Self { scope, text, reached: None }
    }

    pub fn column(&self, node: &Node) -> Result<Column, Error> {
        Ok(self.column_of(&self.value(node)?)?.renamed(self.text))
    }

    /// The value as a column with every row.
    pub fn column_of(&self, value: &Value) -> Result<Column, Error> {
        let column = match value {
            Value::Column(column) => column.clone(),
            Value::Literal(text) => Column::of_texts("", [Some(text)]),
            Value::Longs(longs) => self.column_of_longs(longs)?,
            Value::Numbers(numbers, kind) => Column::of_kind(numbers.clone(), *kind),
        };
        let rows = self.scope.rows();
        Ok(if column.len() == rows { column } else { column.take(&vec![0; rows]) })
    }

    pub fn selection(&self, node: &Node) -> Result<Vec<bool>, Error> {
        let select = |evaluator: &Evaluator, value: &Value, out: &mut [bool]| {
            evaluator.select(value, out).ok()
        };
        if let Some((selected, _)) = self.in_blocks(node, select) {
            return Ok(selected);
        }
        let mut selected = vec![false; self.scope.rows()];
        self.select(&self.value(node)?, &mut selected)?;
        Ok(selected)
    }

    fn select(&self, value: &Value, out: &mut [bool]) -> Result<(), Error> {
        let truths = self.truths(value)?;
        self.require_defined(&truths)?;
        match *truths {
            [constant] => out.fill(constant == 1.0),
            _ => out.iter_mut().zip(&*truths).for_each(|(out, &truth)| *out = truth == 1.0),
        }
        Ok(())
    }

    pub fn value(&self, node: &Node) -> Result<Value, Error> {
        self.scope.progress().check()?;
        if !matches!(node, Node::Column(_))
            && let Some(value) = self.value_in_blocks(node)
        {
            return Ok(value);
        }
        let condition = |truths| Value::Numbers(truths, Kind::Boolean);
        Ok(match node {
            Node::Number(number, kind) => Value::Numbers(vec![*number].into(), *kind),
            Node::Long(long) => Value::Longs([*long].into()),
            Node::Text(text) => Value::Literal(text.clone()),
            Node::Column(name) => Value::Column(self.scope.column(name)?),
            Node::Chain(first, steps) => {
                let mut left = self.value(first)?;
                // A run of `||` is one step, so that no text is made on the way.
                for run in steps.chunk_by(|a, b| a.0 == Operator::Join && b.0 == Operator::Join) {
                    let rights = run.iter().map(|(_, right)| self.value(right));
                    let operands = std::iter::once(Ok(left)).chain(rights);
                    left = self.operate(run[0].0, &operands.collect::<Result<Vec<_>, _>>()?)?;
                }
                left
            }
            Node::Not(inner) => {
                condition(map(&self.truths(&self.value(inner)?)?, |truth| 1.0 - truth))
            }
            Node::IsNull(inner) => condition(self.is_missing(&self.value(inner)?)?),
            Node::In(value, list) => {
                condition(self.is_among(&self.value(value)?, &self.values(list)?)?)
            }
            Node::Between(parts) => {
                let value = self.value(&parts[0])?;
                let above = self.is_ordered(Order::AtLeast, &value, &self.value(&parts[1])?)?;
                let below = self.is_ordered(Order::AtMost, &value, &self.value(&parts[2])?)?;
                condition(logic(&above, &below, 0.0))
            }
            Node::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise)?
            }
            Node::Like(inner, pattern) => self.is_like(&self.value(inner)?, pattern)?,
            Node::Band(inner, edges) => self.band(&self.value(inner)?, edges)?,
            Node::Levels(inner, listed) => self.levels(&self.value(inner)?, listed)?,
            Node::Cast(inner, kind) => self.cast(self.value(inner)?, *kind)?,
            Node::Call(function, arguments) => self.call(*function, &self.values(arguments)?)?,
            // A window reads rows that do not reach the branch that it stands in.
            Node::Window(window) => Self::new(self.scope, self.text).window(window)?,
        })
    }

    fn values(&self, nodes: &[Node]) -> Result<Vec<Value>, Error> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    /// The first row that counts and whose entry is `faulty`.
    pub fn first_fault<T: Copy + Sync>(
        &self,
        entries: &[T],
        faulty: impl Fn(T) -> bool + Sync,
    ) -> Option<usize> {
        if !passes::any(entries, &faulty) {
            return None;
        }
        let counts = |row: usize| self.reached.is_none_or(|reached| reached[row]);
        (0..self.scope.rows()).find(|&row| faulty(at(entries, row)) && counts(row))
    }

    pub fn require_defined(&self, numbers: &[f64]) -> Result<(), Error> {
        match self.first_fault(numbers, f64::is_infinite) {
            Some(row) => Err(Error::Undefined { expression: self.text.to_owned(), row }),
            None => Ok(()),
        }
    }

    /// The value as quantities, which labelled codes are not.
    pub fn numbers(&self, value: &Value) -> Result<Numbers, Error> {
        if let Value::Column(column) = value {
            column.check_countable()?;
        }
        self.codes(value)
    }

    /// The value as numbers to compare or to pick from, whether they have labels or not.
    pub fn codes(&self, value: &Value) -> Result<Numbers, Error> {
        match value {
            Value::Longs(longs) => Ok(longs.iter().copied().map(to_float).collect()),
            Value::Numbers(numbers, _) => Ok(numbers.clone()),
            Value::Literal(text) => match parse_number(text) {
                Some(number) => Ok(vec![number].into()),
                None => Err(Error::TextAsNumber(text.clone())),
            },
            Value::Column(column) if column.kind() != Kind::Text || self.reached.is_none() => {
                column.codes()
            }
            Value::Column(column) => {
                let numbers = column.numbers_or(UNDEFINED);
                match self.first_fault(&numbers, f64::is_infinite) {
                    Some(row) => Err(column.not_a_number(row.min(column.len() - 1))),
                    None => Ok(numbers),
                }
            }
        }
    }

    /// The value as a column with every row, to be read as text or as a key.
    pub fn defined_column(&self, value: &Value) -> Result<Column, Error> {
        if matches!(value, Value::Numbers(..)) || value.kind() == Kind::Number {
            self.require_defined(&self.codes(value)?)?;
        }
        match value {
            // What is undefined in a row that does not count must not change the kind.
            Value::Numbers(numbers, kind) if self.reached.is_some() => {
                let defined = numbers.iter().map(|&x| if x.is_finite() { x } else { f64::NAN });
                self.column_of(&Value::Numbers(defined.collect(), *kind))
            }
            _ => self.column_of(value),
        }
    }

    pub fn truths(&self, value: &Value) -> Result<Numbers, Error> {
        let truths = self.codes(value)?;
        match self.first_fault(&truths, |truth| truth.is_finite() & (truth != 0.0) & (truth != 1.0))
        {
            Some(row) => Err(Error::NotACondition { row, value: at(&truths, row) }),
            None => Ok(truths),
        }
    }

    pub fn is_missing(&self, value: &Value) -> Result<Numbers, Error> {
        let numbers = match value {
            Value::Literal(_) => return Ok(vec![0.0].into()),
            Value::Column(column) if column.kind() == Kind::Text => column.numbers_or(0.0),
            _ => self.codes(value)?,
        };
        let test =
            |number: f64| if number.is_infinite() { UNDEFINED } else { number.is_nan().into() };
        Ok(numbers.iter().copied().map(test).collect())
    }

    fn operate(&self, operator: Operator, operands: &[Value]) -> Result<Value, Error> {
        let condition = |truths| Value::Numbers(truths, Kind::Boolean);
        let (a, b) = (&operands[0], &operands[1]);
        Ok(match operator {
            Operator::And => condition(logic(&self.truths(a)?, &self.truths(b)?, 0.0)),
            Operator::Or => condition(logic(&self.truths(a)?, &self.truths(b)?, 1.0)),
            Operator::Equal => condition(self.is_among(a, &operands[1..])?),
            Operator::Unequal => {
                condition(map(&self.is_among(a, &operands[1..])?, |truth| 1.0 - truth))
            }
            Operator::Order(order) => condition(self.is_ordered(order, a, b)?),
            Operator::Join => self.join(operands)?,
            Operator::Add => self.whole_arithmetic(a, b, |a, b| a + b, Long::checked_add)?,
            Operator::Subtract => self.whole_arithmetic(a, b, |a, b| a - b, Long::checked_sub)?,
            Operator::Multiply => self.whole_arithmetic(a, b, |a, b| a * b, Long::checked_mul)?,
            Operator::Remainder => self.whole_arithmetic(a, b, |a, b| a % b, Long::checked_rem)?,
            Operator::Divide => {
                let quotients = strict(&self.numbers(a)?, &self.numbers(b)?, |a, b| a / b);
                Value::Numbers(quotients, Kind::Number)
            }
            Operator::Power => self.power(a, b)?,
        })
    }

    pub fn power(&self, base: &Value, exponent: &Value) -> Result<Value, Error> {
        let (bases, exponents) = (self.numbers(base)?, self.numbers(exponent)?);
        // The system's own `pow` differs in the last bit from one processor to another.
        let power =
            |base, exponent| if exponent == 2.0 { base * base } else { libm::pow(base, exponent) };
        let powers = match *exponents {
            [2.0] => map(&bases, |base| base * base),
            _ => costly(&bases, &exponents, power),
        };
        Ok(Value::Numbers(powers, Kind::Number))
    }

    fn cast(&self, value: Value, kind: Kind) -> Result<Value, Error> {
        let numbers = match kind {
            Kind::Text => return self.join(&[value]),
            Kind::Whole => return self.cast_as_whole(&value),
            Kind::Number => self.codes(&value)?,
            Kind::Boolean => map(&self.codes(&value)?, |number| f64::from(number != 0.0)),
        };
        Ok(Value::Numbers(numbers, kind))
    }

    fn cast_as_whole(&self, value: &Value) -> Result<Value, Error> {
        let codes = self.codes(value)?;
        if !has_long(&codes) {
            return Ok(Value::Numbers(map(&codes, f64::trunc), Kind::Whole));
        }
        if !value.is_whole() && self.first_fault(&codes, is_long).is_some() {
            return Err(Error::Inexact(self.text.to_owned()));
        }
        Ok(Value::of_longs(value.longs(&codes).to_vec()))
    }
}
