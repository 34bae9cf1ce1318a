//! The functions of a single row.

use std::ops::RangeInclusive;

use super::evaluate::{Evaluator, power};
use super::value::{UNDEFINED, Value, at, map, strict, zip};
use crate::{Column, Error, Kind, Numbers};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Function {
    Abs,
    Ceil,
    Coalesce,
    Exp,
    Floor,
    Greatest,
    Least,
    Log,
    Log10,
    Lower,
    NullIf,
    Power,
    Round,
    Sqrt,
    Substr,
    Trim,
    Upper,
}

const ANY: usize = usize::MAX;

/// Each name, with how many arguments it takes.
const FUNCTIONS: [(&str, Function, RangeInclusive<usize>); 19] = [
    ("abs", Function::Abs, 1..=1),
    ("ceil", Function::Ceil, 1..=1),
    ("coalesce", Function::Coalesce, 1..=ANY),
    ("exp", Function::Exp, 1..=1),
    ("floor", Function::Floor, 1..=1),
    ("greatest", Function::Greatest, 1..=ANY),
    ("least", Function::Least, 1..=ANY),
    ("ln", Function::Log, 1..=1),
    ("log", Function::Log, 1..=1),
    ("log10", Function::Log10, 1..=1),
    ("lower", Function::Lower, 1..=1),
    ("nullif", Function::NullIf, 2..=2),
    ("power", Function::Power, 2..=2),
    ("round", Function::Round, 1..=2),
    ("sqrt", Function::Sqrt, 1..=1),
    ("substr", Function::Substr, 2..=3),
    ("substring", Function::Substr, 2..=3),
    ("trim", Function::Trim, 1..=1),
    ("upper", Function::Upper, 1..=1),
];

impl Function {
    /// The function of that name, or what is wrong with the call.
    pub fn named(name: &str, arguments: usize) -> Result<Self, String> {
        let Some((_, function, takes)) = FUNCTIONS.iter().find(|(known, ..)| *known == name) else {
            let known = FUNCTIONS.map(|(known, ..)| known).join(", ");
            return Err(format!("there is no function {name}; there are {known}"));
        };
        let wanted = match (*takes.start(), *takes.end()) {
            _ if takes.contains(&arguments) => return Ok(*function),
            (1, 1) => "one argument".to_owned(),
            (_, ANY) => "at least one argument".to_owned(),
            (least, most) if least == most => format!("{least} arguments"),
            (least, most) => format!("{least} or {most} arguments"),
        };
        Err(format!("{name} takes {wanted}, not {arguments}"))
    }
}

impl Evaluator<'_> {
    pub fn call(&self, function: Function, arguments: &[Value]) -> Result<Value, Error> {
        let first = &arguments[0];
        let of_number =
            |f: fn(f64) -> f64, kind| Ok(Value::Numbers(map(&self.numbers(first)?, f), kind));
        let of_all = |f: fn(f64, f64) -> f64| {
            arguments.iter().try_fold(first.clone(), |a, b| self.arithmetic(&a, b, Kind::Whole, f))
        };
        match function {
            Function::Abs => of_number(f64::abs, first.numeric_kind()),
            Function::Ceil => of_number(f64::ceil, Kind::Whole),
            Function::Floor => of_number(f64::floor, Kind::Whole),
            Function::Exp => of_number(f64::exp, Kind::Number),
            Function::Log => of_number(f64::ln, Kind::Number),
            Function::Log10 => of_number(f64::log10, Kind::Number),
            Function::Sqrt => of_number(f64::sqrt, Kind::Number),
            Function::Round if arguments.len() == 1 => of_number(f64::round, Kind::Whole),
            Function::Round => {
                let rounded = strict(&self.numbers(first)?, &self.numbers(&arguments[1])?, round);
                Ok(Value::Numbers(rounded, first.numeric_kind()))
            }
            Function::Power => self.arithmetic(first, &arguments[1], Kind::Number, power),
            Function::Greatest => of_all(f64::max),
            Function::Least => of_all(f64::min),
            Function::Coalesce => self.coalesce(arguments),
            Function::NullIf => {
                let equal = self.is_among(first, &arguments[1..])?;
                let choice = |truth: f64| if truth == 1.0 { f64::NAN } else { 0.0 };
                self.choose(&equal.iter().copied().map(choice).collect::<Vec<_>>(), &arguments[..1])
            }
            Function::Lower => self.of_text(first, |_, text| Some(text.to_lowercase())),
            Function::Upper => self.of_text(first, |_, text| Some(text.to_uppercase())),
            Function::Trim => self.of_text(first, |_, text| Some(text.trim().to_owned())),
            Function::Substr => self.substr(arguments),
        }
    }

    fn coalesce(&self, arguments: &[Value]) -> Result<Value, Error> {
        // A code beside a number counts as a number; `coalesce(code, 'none')` stays text.
        let is_number = |value: &Value| value.kind() != Kind::Text;
        let as_numbers =
            || arguments.iter().map(|value| self.numbers(value)).collect::<Result<Vec<_>, _>>();
        if arguments.iter().any(is_number) {
            let kinds = arguments.iter().map(|value| value.kind().min(Kind::Number));
            let first_present =
                |a: Numbers, b: Numbers| zip(&a, &b, |a, b| if a.is_nan() { b } else { a });
            let numbers = as_numbers()?.into_iter().reduce(first_present);
            return Ok(Value::Numbers(
                numbers.unwrap_or_default(),
                kinds.max().unwrap_or(Kind::Number),
            ));
        }
        let mut choices: Numbers = vec![f64::NAN].into();
        for (index, argument) in arguments.iter().enumerate().rev() {
            let choose = |later, missing: f64| if missing == 1.0 { later } else { index as f64 };
            choices = zip(&choices, &self.is_missing(argument)?, choose);
        }
        self.choose(&choices, arguments)
    }

    fn of_text(
        &self,
        value: &Value,
        f: impl Fn(usize, &str) -> Option<String>,
    ) -> Result<Value, Error> {
        let column = self.defined_column(value)?;
        let texts = (0..column.len()).map(|row| f(row, &column.text(row)?));
        Ok(Value::Column(Column::of_texts(self.text, texts)))
    }

    /// Characters count from 1, and places before the first hold nothing, as in standard SQL.
    fn substr(&self, arguments: &[Value]) -> Result<Value, Error> {
        let starts = self.numbers(&arguments[1])?;
        let lengths = arguments.get(2).map(|lengths| self.numbers(lengths)).transpose()?;
        let lengths = lengths.unwrap_or_else(|| vec![f64::from(u32::MAX)].into());
        let end = |start: f64, length: f64| {
            if start < 0.0 || length < 0.0 { UNDEFINED } else { start + length }
        };
        let ends = strict(&starts, &lengths, end);
        self.require_defined(&ends)?;
        self.of_text(&arguments[0], |row, text| {
            let (start, end) = (at(&starts, row) - 1.0, at(&ends, row) - 1.0);
            (!end.is_nan()).then(|| text.chars().take(end as usize).skip(start as usize).collect())
        })
    }

    /// The values as text, end to end.
    pub fn join(&self, parts: &[Value]) -> Result<Value, Error> {
        let parts: Vec<Column> =
            parts.iter().map(|part| self.defined_column(part)).collect::<Result<_, _>>()?;
        let joined = |row| parts.iter().map(|part| part.text(row)).collect::<Option<String>>();
        Ok(Value::Column(Column::of_texts(self.text, (0..self.scope.rows()).map(joined))))
    }
}

/// Rounds to `digits` decimals, halves away from zero.
fn round(number: f64, digits: f64) -> f64 {
    let scale = 10_f64.powi(digits.abs().min(300.0) as i32);
    if digits < 0.0 {
        return (number / scale).round() * scale;
    }
    let scaled = number * scale;
    if scaled.is_finite() { scaled.round() / scale } else { number }
}
