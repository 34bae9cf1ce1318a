//! Equality and order between numbers, codes, labels and words.

use foldhash::HashSet;

use super::evaluate::Evaluator;
use super::tree::Order;
use super::value::{MAX_EXACT, Value, logic, map, strict};
use crate::column::dates::date_order;
use crate::column::{parse_number, sort_words};
use crate::{Column, Error, Kind, Numbers};

impl Evaluator<'_> {
    /// Whether `value` equals any of `list`.
    pub fn is_among(&self, value: &Value, list: &[Value]) -> Result<Numbers, Error> {
        if let (Value::Literal(_), [other @ Value::Column(_)]) = (value, list) {
            return self.is_among(other, std::slice::from_ref(value));
        }
        // Constants are looked up together, so that a long list costs one pass.
        let (mut numbers, mut words, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for item in list {
            match item {
                Value::Numbers(constant, _) if constant.len() == 1 && constant[0].is_finite() => {
                    numbers.push(constant[0])
                }
                Value::Literal(word) => words.push(word.as_str()),
                _ => others.push(item),
            }
        }
        let mut truths = Vec::new();
        if !words.is_empty() {
            truths.push(self.is_among_words(value, &words)?);
        }
        if !numbers.is_empty() {
            numbers.sort_by(f64::total_cmp);
            let is_listed = |number| {
                numbers.get(numbers.partition_point(|&item| item < number)) == Some(&number)
            };
            truths.push(map(&self.numbers(value)?, |number| is_listed(number).into()));
        }
        for other in others {
            let (left, right) = self.comparable(value, other)?;
            truths.push(strict(&left, &right, |a, b| f64::from(a == b)));
        }
        Ok(truths.into_iter().reduce(|a, b| logic(&a, &b, 1.0)).unwrap_or_else(|| vec![0.0].into()))
    }

    fn is_among_words(&self, value: &Value, words: &[&str]) -> Result<Numbers, Error> {
        let column = match value {
            Value::Column(column) => column.clone(),
            _ => self.defined_column(value)?,
        };
        let (factor, labels) = (column.factor(), column.labels());
        let is_text = column.kind() == Kind::Text;
        let spelling = |word: &str| match parse_number(word) {
            Some(number) if !is_text && number.abs() < MAX_EXACT => match column.kind() {
                Kind::Boolean if number == 0.0 || number == 1.0 => (number == 1.0).to_string(),
                _ => number.to_string(),
            },
            _ if column.kind() == Kind::Boolean => word.to_lowercase(),
            _ => word.to_owned(),
        };
        let wanted: HashSet<String> = words.iter().map(|word| spelling(word)).collect();
        let mut seen = HashSet::default();
        let truth_of_level = |level| {
            let Some(code) = factor.levels().text(level) else { return f64::NAN };
            let label = labels.as_ref().and_then(|labels| labels.of(&code));
            let found = wanted.get(&*code).or_else(|| wanted.get(label?));
            seen.extend(found);
            found.is_some().into()
        };
        let truths: Vec<f64> = (0..factor.groups().count()).map(truth_of_level).collect();

        for word in words.iter().filter(|word| !seen.contains(&spelling(word))) {
            let may_match = is_text || labels.is_some() || column.kind() == Kind::Boolean;
            if !may_match && parse_number(word).is_none() {
                return Err(Error::TextAsNumber((*word).to_owned()));
            }
            let hint = factor
                .find(word)
                .map(|level| format!("; it has '{}'", factor.level_names()[level]));
            self.scope.note(format!(
                "no row of `{}` equals '{word}'{}",
                column.name(),
                hint.unwrap_or_default()
            ));
            // One remark is enough for a long list.
            if words.len() > 10 {
                break;
            }
        }
        Ok(factor.groups().codes().iter().map(|&level| truths[level as usize]).collect())
    }

    pub fn is_ordered(&self, order: Order, left: &Value, right: &Value) -> Result<Numbers, Error> {
        let (left, right) = (as_code(left, right), as_code(right, left));
        let (a, b) = match (self.numbers(&left), self.numbers(&right)) {
            // Codes are ordered by their numbers, in which '5' and '05' tie.
            (Ok(a), Ok(b)) => (a, b),
            _ => match as_dates(&left, &right)?.as_deref() {
                Some([a, b]) => (a.clone(), b.clone()),
                _ => self.comparable(&left, &right)?,
            },
        };
        Ok(match order {
            Order::Less => strict(&a, &b, |a, b| f64::from(a < b)),
            Order::AtMost => strict(&a, &b, |a, b| f64::from(a <= b)),
            Order::AtLeast => strict(&a, &b, |a, b| f64::from(a >= b)),
            Order::Greater => strict(&a, &b, |a, b| f64::from(a > b)),
        })
    }

    /// Numbers that compare as the two values do: ranks if both are text, else the numbers.
    fn comparable(&self, left: &Value, right: &Value) -> Result<(Numbers, Numbers), Error> {
        let (a, b) = (as_text(left), as_text(right));
        let dictionaries =
            a.as_ref().and_then(Column::dictionary).zip(b.as_ref().and_then(Column::dictionary));
        let Some(((a_keys, a_words), (b_keys, b_words))) = dictionaries else {
            return Ok((self.numbers(left)?, self.numbers(right)?));
        };
        let ranks = sort_words(a_words.iter().chain(b_words).map(Option::unwrap_or_default));
        let (a_ranks, b_ranks) = ranks.split_at(a_words.iter().len());
        let rank = |ranks: &[u32], key: Option<i32>| {
            key.map_or(f64::NAN, |key| ranks[key as usize].into())
        };
        Ok((
            a_keys.iter().map(|key| rank(a_ranks, key)).collect(),
            b_keys.iter().map(|key| rank(b_ranks, key)).collect(),
        ))
    }
}

fn as_dates(left: &Value, right: &Value) -> Result<Option<Vec<Numbers>>, Error> {
    as_text(left).zip(as_text(right)).map_or(Ok(None), |(a, b)| date_order(&[&a, &b]))
}

fn as_text(value: &Value) -> Option<Column> {
    match value {
        Value::Column(column) => Some(column.clone()),
        Value::Literal(text) => Some(Column::of_texts(text, [Some(text)])),
        Value::Numbers(..) => None,
    }
}

/// A label of `other` as the number of its code, since order goes by the code.
fn as_code(value: &Value, other: &Value) -> Value {
    if let (Value::Literal(label), Value::Column(column)) = (value, other)
        && let Some(labels) = column.labels()
        && let Some(code) = labels.codes_of(label).next()
    {
        let number =
            parse_number(code).map(|number| Value::Numbers(vec![number].into(), Kind::Number));
        return number.unwrap_or_else(|| Value::Literal(code.to_owned()));
    }
    value.clone()
}
