//! Expressions that pick one of several values in each row: `case`, `coalesce` and their like.

use stat_types::metadata::{CATEGORIES, COUNTABLE, LABELS, SINGLE, STRAY_ROW};

use super::evaluate::Evaluator;
use super::exact::{Long, to_long};
use super::tree::{Node, Order};
use super::value::{UNDEFINED, Value, at, zip};
use crate::{Error, Kind, Numbers};

impl Evaluator<'_> {
    pub fn case(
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
                    open[row] = false;
                    taken[row] = truth == 1.0;
                    choices[row] = if taken[row] { results.len() as f64 } else { UNDEFINED };
                }
            }
            results.push(Evaluator { reached: Some(&taken), ..*self }.value(then)?);
        }
        self.choose(&choices, &results)
    }

    pub fn coalesce(&self, arguments: &[Value]) -> Result<Value, Error> {
        // A code beside a number counts as a number; `coalesce(code, 'none')` stays text.
        if arguments.iter().all(|value| value.kind() == Kind::Text || value.is_null()) {
            return self.choose(&self.first_present(arguments)?, arguments);
        }
        let all = self.codes_of_each(arguments)?;
        let kind = common_kind(arguments);
        if kind == Kind::Whole && any_is_rounded(arguments, &all) {
            return self.choose_number(&self.first_present(arguments)?, arguments);
        }
        let first = |a: Numbers, b: Numbers| zip(&a, &b, |a, b| if a.is_nan() { b } else { a });
        let numbers = all.into_iter().reduce(first).unwrap_or_default();
        self.picked_from(Value::Numbers(numbers, kind), arguments)
    }

    fn first_present(&self, arguments: &[Value]) -> Result<Numbers, Error> {
        let mut choices: Numbers = vec![f64::NAN].into();
        for (index, argument) in arguments.iter().enumerate().rev() {
            let choose = |later, missing: f64| if missing == 1.0 { later } else { index as f64 };
            choices = zip(&choices, &self.is_missing(argument)?, choose);
        }
        Ok(choices)
    }

    pub fn null_if(&self, arguments: &[Value]) -> Result<Value, Error> {
        let equal = self.is_among(&arguments[0], &arguments[1..])?;
        let choice = |&truth: &f64| if truth == 1.0 { f64::NAN } else { 0.0 };
        self.choose(&equal.iter().map(choice).collect::<Vec<_>>(), &arguments[..1])
    }

    /// The greatest of the arguments in each row if `order` is `Greater`, or else the least.
    pub fn extreme(&self, order: Order, arguments: &[Value]) -> Result<Value, Error> {
        let is_greatest = order == Order::Greater;
        let is_text = |value: &Value| value.kind() == Kind::Text;
        let are_words = arguments.iter().all(is_text)
            && arguments.iter().any(|value| value.has(CATEGORIES) || self.codes(value).is_err());
        let mut best = arguments[0].clone();
        if are_words {
            for argument in &arguments[1..] {
                let choices = self.is_ordered(order, argument, &best)?;
                best = self.choose(&choices, &[best.clone(), argument.clone()])?;
            }
            return Ok(best);
        }
        for argument in arguments {
            let (a, b) = (best.unlabelled(), argument.unlabelled());
            best = if is_greatest {
                self.whole_arithmetic(&a, &b, f64::max, |a, b| Some(a.max(b)))?
            } else {
                self.whole_arithmetic(&a, &b, f64::min, |a, b| Some(a.min(b)))?
            };
        }
        self.picked_from(best, arguments)
    }

    /// For each row, the entry of the option that `choices` numbers.
    fn choose(&self, choices: &[f64], options: &[Value]) -> Result<Value, Error> {
        if options.iter().any(|option| option.kind() == Kind::Text) {
            self.choose_text(choices, options)
        } else {
            self.choose_number(choices, options)
        }
    }

    fn choose_number(&self, choices: &[f64], options: &[Value]) -> Result<Value, Error> {
        let all = self.codes_of_each(options)?;
        let kind = common_kind(options);
        let choices = (0..self.scope.rows()).map(|row| (row, at(choices, row)));
        let chosen = if kind == Kind::Whole && any_is_rounded(options, &all) {
            let all: Vec<_> =
                options.iter().zip(&all).map(|(own, codes)| own.longs(codes)).collect();
            let pick = |(row, choice): (usize, f64)| -> Long {
                if choice.is_finite() { at(&all[choice as usize], row) } else { to_long(choice) }
            };
            Value::of_longs(choices.map(pick).collect())
        } else {
            let pick = |(row, choice): (usize, f64)| {
                if choice.is_finite() { at(&all[choice as usize], row) } else { choice }
            };
            Value::Numbers(choices.map(pick).collect(), kind)
        };
        self.picked_from(chosen, options)
    }

    fn choose_text(&self, choices: &[f64], options: &[Value]) -> Result<Value, Error> {
        self.require_defined(choices)?;
        let rows = 0..self.scope.rows();
        let mut columns = Vec::new();
        for (index, option) in options.iter().enumerate() {
            columns.push(match option.as_text() {
                Some(text) => text,
                None => {
                    let taken: Vec<bool> =
                        rows.clone().map(|row| at(choices, row) == index as f64).collect();
                    Evaluator { reached: Some(&taken), ..*self }.defined_column(option)?
                }
            });
        }
        let mut chosen = self.chosen_texts(choices, &columns)?;
        // Numbers with stray words do not become categories by passing through a `case`.
        if options.iter().any(|option| option.has(STRAY_ROW)) {
            chosen = chosen.with_metadata(STRAY_ROW, "");
        }
        self.picked_from(Value::Column(chosen), options)
    }

    fn codes_of_each(&self, values: &[Value]) -> Result<Vec<Numbers>, Error> {
        values.iter().map(|value| self.codes(value)).collect()
    }

    /// Values that were picked among `options` still mean what they meant there: labelled codes
    /// stay categories, in their order, and single precision stays single.
    fn picked_from(&self, picked: Value, options: &[Value]) -> Result<Value, Error> {
        let of_options = |key| options.iter().filter_map(move |option| option.metadata(key));
        let mut kept = Vec::new();
        for (key, if_they_differ) in [(LABELS, Some("{}")), (CATEGORIES, None)] {
            let mut values = of_options(key);
            if let Some(first) = values.next() {
                let shared =
                    if values.all(|other| other == first) { Some(first) } else { if_they_differ };
                kept.extend(shared.map(|value| (key, value)));
            }
        }
        if !kept.is_empty() && of_options(COUNTABLE).count() >= of_options(LABELS).count().max(1) {
            kept.push((COUNTABLE, ""));
        }
        let fits_single = |option: &Value| match option {
            Value::Numbers(constant, _) if constant.len() == 1 => {
                constant[0].is_nan() || f64::from(constant[0] as f32) == constant[0]
            }
            _ => option.has(SINGLE),
        };
        if of_options(SINGLE).next().is_some() && options.iter().all(fits_single) {
            kept.push((SINGLE, ""));
        }
        if kept.is_empty() {
            return Ok(picked);
        }
        let mut column = self.column_of(&picked)?.renamed(self.text);
        for (key, value) in kept {
            column = column.with_metadata(key, value);
        }
        Ok(Value::Column(column))
    }
}

/// The kind that holds each of the values as numbers.
fn common_kind(values: &[Value]) -> Kind {
    if values.iter().all(|value| value.kind() == Kind::Boolean) {
        Kind::Boolean
    } else if values.iter().all(Value::is_whole) {
        Kind::Whole
    } else {
        Kind::Number
    }
}

fn any_is_rounded(values: &[Value], numbers: &[Numbers]) -> bool {
    values.iter().zip(numbers).any(|(value, numbers)| value.is_rounded_in(numbers))
}
