//! Computes a tree a whole column at a time.

use stat_types::metadata::STRAY_ROW;

use super::Scope;
use super::tree::{Node, Operator, Order};
use super::value::{MAX_EXACT, UNDEFINED, Value, at, logic, map, strict, zip};
use crate::column::parse_number;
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
        Ok(self.value(node)?.into_column(self.scope.rows()).renamed(self.text))
    }

    pub fn selection(&self, node: &Node) -> Result<Vec<bool>, Error> {
        let truths = self.truths(&self.value(node)?)?;
        self.require_defined(&truths)?;
        Ok((0..self.scope.rows()).map(|row| at(&truths, row) == 1.0).collect())
    }

    pub fn value(&self, node: &Node) -> Result<Value, Error> {
        let condition = |truths| Value::Numbers(truths, Kind::Boolean);
        Ok(match node {
            Node::Number(number, kind) => Value::Numbers(vec![*number].into(), *kind),
            Node::Text(text) => Value::Literal(text.clone()),
            Node::Column(name) => Value::Column(self.scope.column(name)?),
            Node::Chain(first, steps) => {
                steps.iter().try_fold(self.value(first)?, |left, (operator, right)| {
                    self.operate(*operator, left, self.value(right)?)
                })?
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
    fn first_fault(&self, entries: &[f64], faulty: impl Fn(f64) -> bool) -> Option<usize> {
        if !entries.iter().fold(false, |any, &entry| any | faulty(entry)) {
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

    pub fn numbers(&self, value: &Value) -> Result<Numbers, Error> {
        match value {
            Value::Numbers(numbers, _) => Ok(numbers.clone()),
            Value::Literal(text) => match parse_number(text) {
                Some(number) => Ok(vec![number].into()),
                None => Err(Error::TextAsNumber(text.clone())),
            },
            Value::Column(column) if column.kind() != Kind::Text || self.reached.is_none() => {
                column.numbers()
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
        if value.kind() != Kind::Text {
            self.require_defined(&self.numbers(value)?)?;
        }
        Ok(value.clone().into_column(self.scope.rows()))
    }

    fn truths(&self, value: &Value) -> Result<Numbers, Error> {
        let truths = self.numbers(value)?;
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
            _ => self.numbers(value)?,
        };
        let test =
            |number: f64| if number.is_infinite() { UNDEFINED } else { number.is_nan().into() };
        Ok(numbers.iter().copied().map(test).collect())
    }

    fn operate(&self, operator: Operator, left: Value, right: Value) -> Result<Value, Error> {
        let truths = match operator {
            Operator::And => logic(&self.truths(&left)?, &self.truths(&right)?, 0.0),
            Operator::Or => logic(&self.truths(&left)?, &self.truths(&right)?, 1.0),
            Operator::Equal => self.is_among(&left, &[right])?,
            Operator::Unequal => map(&self.is_among(&left, &[right])?, |truth| 1.0 - truth),
            Operator::Order(order) => self.is_ordered(order, &left, &right)?,
            Operator::Join => return self.join(&[left, right]),
            Operator::Add => return self.arithmetic(&left, &right, Kind::Whole, |a, b| a + b),
            Operator::Subtract => return self.arithmetic(&left, &right, Kind::Whole, |a, b| a - b),
            Operator::Multiply => return self.arithmetic(&left, &right, Kind::Whole, |a, b| a * b),
            Operator::Remainder => {
                return self.arithmetic(&left, &right, Kind::Whole, |a, b| a % b);
            }
            Operator::Divide => return self.arithmetic(&left, &right, Kind::Number, |a, b| a / b),
            Operator::Power => return self.arithmetic(&left, &right, Kind::Number, power),
        };
        Ok(Value::Numbers(truths, Kind::Boolean))
    }

    /// Applies `f`, which makes numbers of at least the kind `least`.
    pub fn arithmetic(
        &self,
        left: &Value,
        right: &Value,
        least: Kind,
        f: impl Fn(f64, f64) -> f64,
    ) -> Result<Value, Error> {
        let numbers = strict(&self.numbers(left)?, &self.numbers(right)?, f);
        Ok(Value::Numbers(numbers, least.max(left.numeric_kind()).max(right.numeric_kind())))
    }

    fn cast(&self, value: Value, kind: Kind) -> Result<Value, Error> {
        let numbers = match kind {
            Kind::Text => return self.join(&[value]),
            Kind::Number => self.numbers(&value)?,
            Kind::Whole => map(&self.numbers(&value)?, f64::trunc),
            Kind::Boolean => map(&self.numbers(&value)?, |number| f64::from(number != 0.0)),
        };
        let inexact = |number: f64| number.is_finite() & (number.abs() >= MAX_EXACT);
        if kind == Kind::Whole && self.first_fault(&numbers, inexact).is_some() {
            return Err(Error::Inexact(self.text.to_owned()));
        }
        Ok(Value::Numbers(numbers, kind))
    }

    fn case(
        &self,
        operand: Option<&Node>,
        branches: &[(Node, Node)],
        otherwise: &Node,
    ) -> Result<Value, Error> {
        let operand = operand.map(|node| self.value(node)).transpose()?;
        let mut open = self.reached.map_or_else(|| vec![true; self.scope.rows()], <[bool]>::to_vec);
        let mut choices = vec![f64::NAN; open.len()];
        let mut results = Vec::new();
        let tests = branches.iter().map(|(when, then)| (Some(when), then));
        for (when, then) in tests.chain([(None, otherwise)]) {
            let testing = Evaluator { reached: Some(&open), ..*self };
            let truths = match (when, &operand) {
                (None, _) => vec![1.0].into(),
                (Some(when), None) => testing.truths(&testing.value(when)?)?,
                (Some(when), Some(operand)) => {
                    testing.is_among(operand, &[testing.value(when)?])?
                }
            };
            let mut taken = vec![false; open.len()];
            for row in 0..open.len() {
                let truth = at(&truths, row);
                if open[row] && (truth == 1.0 || truth.is_infinite()) {
                    (open[row], taken[row]) = (false, truth == 1.0);
                    choices[row] = if taken[row] { results.len() as f64 } else { UNDEFINED };
                }
            }
            results.push(Evaluator { reached: Some(&taken), ..*self }.value(then)?);
        }
        self.choose(&choices, &results)
    }

    /// For each row, the entry of the option that `choices` numbers.
    pub fn choose(&self, choices: &[f64], options: &[Value]) -> Result<Value, Error> {
        let kind = options.iter().map(Value::kind).max().unwrap_or(Kind::Boolean);
        let choices = (0..self.scope.rows()).map(|row| (row, at(choices, row)));
        if kind == Kind::Text {
            let choices: Vec<f64> = choices.map(|(_, choice)| choice).collect();
            return self.choose_text(&choices, options);
        }
        let options: Vec<Numbers> =
            options.iter().map(|option| self.numbers(option)).collect::<Result<_, _>>()?;
        let chosen = choices.map(|(row, choice)| {
            if choice.is_finite() { at(&options[choice as usize], row) } else { choice }
        });
        Ok(Value::Numbers(chosen.collect(), kind))
    }

    fn choose_text(&self, choices: &[f64], options: &[Value]) -> Result<Value, Error> {
        self.require_defined(choices)?;
        let mut columns = Vec::new();
        for (index, option) in options.iter().enumerate() {
            columns.push(match option {
                Value::Literal(_) => option.clone().into_column(1),
                Value::Column(column) if column.kind() == Kind::Text => column.clone(),
                _ => {
                    let used =
                        |choice, number| if choice == index as f64 { number } else { f64::NAN };
                    let used = zip(choices, &self.numbers(option)?, used);
                    self.defined_column(&Value::Numbers(used, option.kind()))?
                }
            });
        }
        let texts = choices.iter().enumerate().map(|(row, &choice)| {
            let column = (!choice.is_nan()).then(|| &columns[choice as usize])?;
            column.text(row.min(column.len() - 1))
        });
        let chosen = Column::of_texts(self.text, texts);
        // Numbers with stray words do not become categories by passing through a `case`.
        let is_mixed = columns.iter().any(|column| column.metadata(STRAY_ROW).is_some());
        Ok(Value::Column(if is_mixed { chosen.with_metadata(STRAY_ROW, "") } else { chosen }))
    }
}

pub(super) fn power(base: f64, exponent: f64) -> f64 {
    if exponent == 2.0 { base * base } else { base.powf(exponent) }
}
