//! The functions of a single row.

use std::ops::RangeInclusive;

use stat_types::metadata::SINGLE;

use super::evaluate::Evaluator;
use super::exact::{Long, rounded};
use super::tree::Order;
use super::value::{Value, costly, map};
use crate::column::dates::{Date, of_dates};
use crate::{Error, Kind};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Function {
    Abs,
    Ceil,
    Coalesce,
    Day,
    Days,
    Exp,
    Floor,
    Greatest,
    Least,
    Log,
    Log10,
    Lower,
    Month,
    NullIf,
    Power,
    Round,
    Sqrt,
    Substr,
    Trim,
    Upper,
    Year,
}

const ANY: usize = usize::MAX;

/// Each name, with how many arguments it takes.
const FUNCTIONS: [(&str, Function, RangeInclusive<usize>); 23] = [
    ("abs", Function::Abs, 1..=1),
    ("ceil", Function::Ceil, 1..=1),
    ("coalesce", Function::Coalesce, 1..=ANY),
    ("day", Function::Day, 1..=1),
    ("days", Function::Days, 1..=1),
    ("exp", Function::Exp, 1..=1),
    ("floor", Function::Floor, 1..=1),
    ("greatest", Function::Greatest, 1..=ANY),
    ("least", Function::Least, 1..=ANY),
    ("ln", Function::Log, 1..=1),
    ("log", Function::Log, 1..=1),
    ("log10", Function::Log10, 1..=1),
    ("lower", Function::Lower, 1..=1),
    ("month", Function::Month, 1..=1),
    ("nullif", Function::NullIf, 2..=2),
    ("power", Function::Power, 2..=2),
    ("round", Function::Round, 1..=2),
    ("sqrt", Function::Sqrt, 1..=1),
    ("substr", Function::Substr, 2..=3),
    ("substring", Function::Substr, 2..=3),
    ("trim", Function::Trim, 1..=1),
    ("upper", Function::Upper, 1..=1),
    ("year", Function::Year, 1..=1),
];

impl Function {
    pub fn gives_text(self) -> bool {
        matches!(self, Self::Lower | Self::Upper | Self::Trim | Self::Substr)
    }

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
        let of_date = |number: fn(&Date) -> f64, kind| {
            Ok(Value::Numbers(of_dates(&self.defined_column(first)?, number)?, kind))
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
            Function::Lower => self.of_text(first, str::to_lowercase),
            Function::Upper => self.of_text(first, str::to_uppercase),
            Function::Trim => self.of_text(first, |text| text.trim().to_owned()),
            Function::Substr => self.substr(arguments),
            Function::Year => of_date(|date| date.year as f64, Kind::Whole),
            Function::Month => of_date(|date| date.month as f64, Kind::Whole),
            Function::Day => of_date(|date| date.day as f64, Kind::Whole),
            Function::Days => of_date(Date::days_since_1970, Kind::Number),
        }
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
