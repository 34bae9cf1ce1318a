//! Equality and order between numbers, codes, labels, dates and words.

use std::cmp::Ordering;

use foldhash::HashSet;
use stat_types::metadata::{SINGLE, STRAY_ROW};

use super::evaluate::Evaluator;
use super::exact::{is_long, to_float};
use super::tree::Order;
use super::value::{Value, at, logic, map, strict};
use crate::column::dates::{self, date_order};
use crate::column::{parse_number, parse_whole, rank_words};
use crate::{Column, Error, Kind, Numbers};

impl Evaluator<'_> {
    /// Whether `value` equals any of `list`.
    pub fn is_among(&self, value: &Value, list: &[Value]) -> Result<Numbers, Error> {
        if let [other @ Value::Column(_)] = list
            && !matches!(value, Value::Column(_))
        {
            return self.is_among(other, std::slice::from_ref(value));
        }
        // Constants are looked up together, so that a long list costs one pass.
        let (mut numbers, mut longs) = (Vec::new(), Vec::new());
        let (mut words, mut others) = (Vec::new(), Vec::new());
        for item in list {
            match item {
                Value::Numbers(constant, _) if is_short_constant(constant) => {
                    numbers.push(in_precision_of(value, constant[0]));
                }
                Value::Longs(constant) if constant.len() == 1 && !value.has(SINGLE) => {
                    longs.push(constant[0]);
                }
                Value::Literal(word) => words.push(word.clone()),
                _ => others.push(item),
            }
        }
        let mut truths = Vec::new();
        if !longs.is_empty() {
            match self.codes(value) {
                Ok(codes) => {
                    longs.sort_unstable();
                    let own = value.longs(&codes);
                    let test = |(long, &code): (_, &f64)| {
                        if code.is_finite() {
                            longs.binary_search(long).is_ok().into()
                        } else {
                            code
                        }
                    };
                    truths.push(own.iter().zip(codes.iter()).map(test).collect());
                }
                // Among identifiers with letters, a long number is one more.
                Err(_) => words.extend(longs.iter().map(ToString::to_string)),
            }
        }
        if !words.is_empty() {
            truths.push(self.is_among_words(value, &words)?);
        }
        if !numbers.is_empty() {
            let codes = self.codes(value)?;
            numbers.sort_by(f64::total_cmp);
            let is_listed =
                |code| numbers.get(numbers.partition_point(|&item| item < code)) == Some(&code);
            truths.push(match *numbers {
                [only] => map(&codes, |code| f64::from(code == only)),
                _ => map(&codes, |code| is_listed(code).into()),
            });
        }
        for other in others {
            truths.push(self.is_equal(value, other)?);
        }
        Ok(truths.into_iter().reduce(|a, b| logic(&a, &b, 1.0)).unwrap_or_else(|| vec![0.0].into()))
    }

    fn is_equal(&self, left: &Value, right: &Value) -> Result<Numbers, Error> {
        let Some((a, b)) = left.as_text().zip(right.as_text()) else {
            return self.compare_numbers(None, left, right);
        };
        let is_iso = |column: &Column| column.words().next().is_some_and(dates::is_iso);
        let dates =
            if is_iso(&a) || is_iso(&b) { date_order(&[&a, &b]).ok().flatten() } else { None };
        let ranks = dates.unwrap_or_else(|| rank_words(&[&a, &b], None));
        Ok(test(None, &ranks[0], &ranks[1]))
    }

    fn is_among_words(&self, value: &Value, words: &[String]) -> Result<Numbers, Error> {
        let column = match value {
            Value::Column(column) => column.clone(),
            _ => self.defined_column(value)?,
        };
        let factor = column.factor();
        let labels = column.labels();
        let codes: Vec<_> = (0..factor.levels().len()).map(|at| factor.levels().text(at)).collect();
        let spellings: Vec<String> = words.iter().map(|word| spelling(&column, word)).collect();
        let mut unseen: HashSet<&str> = spellings.iter().map(String::as_str).collect();
        let wanted = unseen.clone();
        let mut truths = Vec::new();
        for code in &codes {
            let Some(code) = code else {
                truths.push(f64::NAN);
                continue;
            };
            let label = labels.as_ref().and_then(|labels| labels.of(code));
            let found = wanted.get(&**code).or_else(|| wanted.get(label?));
            if let Some(word) = found {
                unseen.remove(word);
            }
            truths.push(found.is_some().into());
        }
        // A date is also its midnight, and itself in any other spelling.
        let iso: Vec<&str> = wanted.iter().copied().filter(|word| dates::is_iso(word)).collect();
        if !iso.is_empty() {
            let levels: Vec<&str> = codes.iter().flatten().map(|code| &**code).collect();
            for (level, word) in dates::same_moments(&levels, &iso) {
                truths[level] = 1.0;
                unseen.remove(iso[word]);
            }
        }

        let may_match = matches!(column.kind(), Kind::Text | Kind::Boolean) || labels.is_some();
        for (word, _) in
            words.iter().zip(&spellings).filter(|(_, spelt)| unseen.contains(&***spelt))
        {
            if !may_match && parse_number(word).is_none() {
                return Err(Error::TextAsNumber(word.clone()));
            }
            let hint = match factor.find(word) {
                Ok(level) => format!("; it has '{}'", factor.level_names()[level]),
                Err(_) => String::new(),
            };
            self.scope.note(format!("no row of `{}` equals '{word}'{hint}", column.name()));
            // One remark is enough for a long list.
            if words.len() > 10 {
                break;
            }
        }
        Ok(factor.groups().codes().iter().map(|&level| truths[level as usize]).collect())
    }

    pub fn is_ordered(&self, order: Order, left: &Value, right: &Value) -> Result<Numbers, Error> {
        let (left, right) = (as_code(left, right), as_code(right, left));
        let Some((a, b)) = left.as_text().zip(right.as_text()) else {
            return self.compare_numbers(Some(order), &left, &right);
        };
        let ranks = if let Some(categories) = shared_order(&left, &right)? {
            rank_words(&[&a, &b], Some(&categories))
        } else {
            // Codes are ordered by their numbers, in which '5' and '05' tie.
            match self.compare_numbers(Some(order), &left, &right) {
                Err(error) if mixes_numbers_and_words(&a, &b) => return Err(error),
                Err(_) => date_order(&[&a, &b])?.unwrap_or_else(|| rank_words(&[&a, &b], None)),
                truths => return truths,
            }
        };
        Ok(test(Some(order), &ranks[0], &ranks[1]))
    }

    /// Whether the sides are in that order as numbers, or without one, equal.
    fn compare_numbers(
        &self,
        order: Option<Order>,
        left: &Value,
        right: &Value,
    ) -> Result<Numbers, Error> {
        if left.is_null() || right.is_null() {
            return Ok(vec![f64::NAN].into());
        }
        let beside = |value: &Value, other: &Value| {
            let codes = self.codes(value)?;
            Ok::<_, Error>(match (value, &*codes) {
                (Value::Column(_), _) => codes,
                (_, &[constant]) => vec![in_precision_of(other, constant)].into(),
                _ => codes,
            })
        };
        let (a, b) = (beside(left, right)?, beside(right, left)?);
        let truths = test(order, &a, &b);
        // Rounding keeps the order, so only numbers that tie as floats may be compared wrongly.
        let is_exact = is_short_constant(&a)
            || is_short_constant(&b)
            || left.has(SINGLE)
            || right.has(SINGLE)
            || !(left.is_rounded_in(&a) || right.is_rounded_in(&b));
        if is_exact {
            return Ok(truths);
        }
        let (a_longs, b_longs) = (left.longs(&a), right.longs(&b));
        let mended = |(row, &truth): (usize, &f64)| {
            let (a_long, b_long) = (at(&a_longs, row), at(&b_longs, row));
            let is_tie = at(&a, row) == at(&b, row) && is_long(to_float(a_long));
            if is_tie { holds(order, a_long.cmp(&b_long)).into() } else { truth }
        };
        Ok(truths.iter().enumerate().map(mended).collect())
    }
}

fn test(order: Option<Order>, a: &[f64], b: &[f64]) -> Numbers {
    match order {
        None => strict(a, b, |a, b| f64::from(a == b)),
        Some(Order::Less) => strict(a, b, |a, b| f64::from(a < b)),
        Some(Order::AtMost) => strict(a, b, |a, b| f64::from(a <= b)),
        Some(Order::AtLeast) => strict(a, b, |a, b| f64::from(a >= b)),
        Some(Order::Greater) => strict(a, b, |a, b| f64::from(a > b)),
    }
}

fn holds(order: Option<Order>, found: Ordering) -> bool {
    match order {
        None => found.is_eq(),
        Some(Order::Less) => found.is_lt(),
        Some(Order::AtMost) => found.is_le(),
        Some(Order::AtLeast) => found.is_ge(),
        Some(Order::Greater) => found.is_gt(),
    }
}

fn is_short_constant(numbers: &[f64]) -> bool {
    matches!(numbers, &[only] if only.is_finite() && !is_long(only))
}

/// A constant as `value` would have stored it.
pub(super) fn in_precision_of(value: &Value, constant: f64) -> f64 {
    let single = f64::from(constant as f32);
    if value.has(SINGLE) && single.is_finite() { single } else { constant }
}

/// A word as [`Column::text`] would give it, if the column held what the word means.
fn spelling(column: &Column, word: &str) -> String {
    match (column.kind(), parse_number(word)) {
        (Kind::Boolean, Some(truth @ (0.0 | 1.0))) => (truth == 1.0).to_string(),
        (Kind::Boolean, _) => word.to_lowercase(),
        (Kind::Text, _) | (_, None) => word.to_owned(),
        (Kind::Whole, _) if let Some(whole) = parse_whole(word) => whole.to_string(),
        (_, Some(number)) => column.spell(number),
    }
}

/// Whether numbers would be ordered as text, where 9 comes after 18, because of a word among them.
fn mixes_numbers_and_words(a: &Column, b: &Column) -> bool {
    let is_number = |word: &str| parse_number(word).is_some();
    let meets = |numbers: &Column, mixed: &Column| {
        numbers.words().all(is_number) && mixed.words().any(is_number)
    };
    a.metadata(STRAY_ROW).or(b.metadata(STRAY_ROW)).is_some() || meets(a, b) || meets(b, a)
}

/// The stored order of categories by which two sides of text are compared, if either has one.
fn shared_order(left: &Value, right: &Value) -> Result<Option<Vec<String>>, Error> {
    let mut shared: Option<Vec<String>> = None;
    for (value, other) in [(left, right), (right, left)] {
        let Value::Column(column) = value else { continue };
        let Some(categories) = column.own_order() else { continue };
        match other {
            Value::Literal(word)
                if !categories.contains(word) && !column.words().any(|own| own == word) =>
            {
                return Err(Error::unknown_level(column.name(), word, categories));
            }
            Value::Column(other) if shared.as_ref().is_some_and(|shared| *shared != categories) => {
                return Err(Error::Orders(other.name().to_owned(), column.name().to_owned()));
            }
            _ => shared = Some(categories),
        }
    }
    Ok(shared)
}

/// A label of `other` as its code, since order goes by the code.
fn as_code(value: &Value, other: &Value) -> Value {
    if let (Value::Literal(label), Value::Column(column)) = (value, other)
        && let Some(labels) = column.labels()
        && let Some(code) = labels.codes_of(label).next()
    {
        return Value::Literal(code.to_owned());
    }
    value.clone()
}
