//! The functions of a single row.

use std::ops::RangeInclusive;

use stat_types::metadata::SINGLE;

use super::evaluate::Evaluator;
use super::exact::{Long, rounded};
use super::tree::Order;
use super::value::{UNDEFINED, Value, at, costly, map, strict};
use crate::{Column, Error, Kind};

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
            return Err(format!("there is no function {name}; there are {known}, band and levels"));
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
        let zero = Value::Numbers(vec![0.0].into(), Kind::Whole);
        // The system's own functions differ in the last bit from one processor to another.
        let of_number = |f: fn(f64) -> f64| {
            Ok(Value::Numbers(costly(&self.numbers(first)?, &[0.0], |x, _| f(x)), Kind::Number))
        };
        let to_whole = |f: fn(f64) -> f64| {
            if first.is_whole() {
                self.whole_arithmetic(first, &zero, |x, _| x, |x, _| Some(x))
            } else {
                Ok(rounded(map(&self.numbers(first)?, f)))
            }
        };
        match function {
            Function::Abs => {
                let sizes =
                    self.whole_arithmetic(first, &zero, |x, _| x.abs(), |x, _| x.checked_abs())?;
                if !first.has(SINGLE) {
                    return Ok(sizes);
                }
                Ok(Value::Column(self.column_of(&sizes)?.with_metadata(SINGLE, "")))
            }
            Function::Ceil => to_whole(f64::ceil),
            Function::Floor => to_whole(f64::floor),
            Function::Exp => of_number(libm::exp),
            Function::Log => of_number(libm::log),
            Function::Log10 => of_number(libm::log10),
            Function::Sqrt => {
                Ok(Value::Numbers(map(&self.numbers(first)?, f64::sqrt), Kind::Number))
            }
            Function::Round if arguments.len() == 1 => to_whole(f64::round),
            Function::Round => self.whole_arithmetic(first, &arguments[1], round, round_long),
            Function::Power => self.power(first, &arguments[1]),
            Function::Greatest => self.extreme(Order::Greater, arguments),
            Function::Least => self.extreme(Order::Less, arguments),
            Function::Coalesce => self.coalesce(arguments),
            Function::NullIf => self.null_if(arguments),
            Function::Lower => self.of_text(first, |_, text| Some(text.to_lowercase())),
            Function::Upper => self.of_text(first, |_, text| Some(text.to_uppercase())),
            Function::Trim => self.of_text(first, |_, text| Some(text.trim().to_owned())),
            Function::Substr => self.substr(arguments),
        }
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

/// [`round`] for a long whole number.
fn round_long(number: Long, digits: Long) -> Option<Long> {
    let scale = Long::pow(10, (-digits).clamp(0, 38) as u32);
    Some(number.checked_add(number.signum() * (scale / 2))? / scale * scale)
}
