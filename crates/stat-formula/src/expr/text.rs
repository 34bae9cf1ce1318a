//! The functions that give text. Each is worked out once for every distinct combination of its
//! arguments.

use arrow_array::builder::StringBuilder;
use stat_math::parallel;

use super::evaluate::Evaluator;
use super::value::{UNDEFINED, Value, at, strict};
use crate::column::partition;
use crate::{Column, Error, NO_ROW};

impl Evaluator<'_> {
    /// The text that `write` gives each row; `None` makes it missing. It is asked of one row among
    /// those that agree in the `keys`.
    pub fn texts(
        &self,
        keys: &[Column],
        write: impl Fn(usize, &mut String) -> Option<()> + Sync,
    ) -> Result<Column, Error> {
        const BLOCK: usize = 1 << 14;
        let groups = partition(keys, self.scope.rows())?;
        let mut rows = vec![NO_ROW; groups.count()];
        for (row, &group) in groups.codes().iter().enumerate() {
            rows[group as usize] = row as u32;
        }
        let blocks = parallel::map(rows.len().div_ceil(BLOCK), 8 * rows.len(), |block| {
            let (mut texts, mut text) = (StringBuilder::new(), String::new());
            for &row in rows[block * BLOCK..].iter().take(BLOCK) {
                text.clear();
                let is_written = row != NO_ROW && write(row as usize, &mut text).is_some();
                texts.append_option(is_written.then_some(&text));
            }
            texts.finish()
        });
        let texts = Column::of_many_texts(self.text, rows.len(), blocks.iter().flatten());
        Ok(texts.take(groups.codes()))
    }

    pub fn of_text(
        &self,
        value: &Value,
        f: impl Fn(&str) -> String + Sync,
    ) -> Result<Value, Error> {
        let column = [self.defined_column(value)?];
        let write = |row, text: &mut String| column[0].text(row).map(|own| *text = f(&own));
        self.texts(&column, write).map(Value::Column)
    }

    /// Characters count from 1, and places before the first hold nothing, as in standard SQL.
    pub fn substr(&self, arguments: &[Value]) -> Result<Value, Error> {
        let starts = self.numbers(&arguments[1])?;
        let lengths = arguments.get(2).map(|lengths| self.numbers(lengths)).transpose()?;
        let lengths = lengths.unwrap_or_else(|| vec![f64::from(u32::MAX)].into());
        let end = |start: f64, length: f64| {
            if start < 0.0 || length < 0.0 { UNDEFINED } else { start + length }
        };
        let ends = strict(&starts, &lengths, end);
        self.require_defined(&ends)?;
        let mut keys = vec![self.defined_column(&arguments[0])?];
        let varying = [&starts, &ends].into_iter().filter(|places| places.len() != 1);
        keys.extend(varying.map(|places| Column::of_numbers("", places.clone())));
        let write = |row, text: &mut String| {
            let (start, end) = (at(&starts, row) - 1.0, at(&ends, row) - 1.0);
            let whole = keys[0].text(row).filter(|_| !end.is_nan())?;
            text.extend(whole.chars().take(end as usize).skip(start as usize));
            Some(())
        };
        self.texts(&keys, write).map(Value::Column)
    }

    /// The values as text, end to end.
    pub fn join(&self, values: &[Value]) -> Result<Value, Error> {
        let (mut parts, mut keys) = (Vec::new(), Vec::new());
        for value in values {
            if let Value::Literal(text) = value {
                parts.push(Column::of_texts("", [Some(text)]));
            } else {
                let column = self.defined_column(value)?;
                keys.push(column.clone());
                parts.push(column);
            }
        }
        let write = |row: usize, text: &mut String| {
            parts.iter().try_for_each(|part| part.push_text(row.min(part.len() - 1), text))
        };
        self.texts(&keys, write).map(Value::Column)
    }

    /// For each row, the text of the option that `choices` numbers. A quoted option has one row.
    pub fn chosen_texts(&self, choices: &[f64], options: &[Column]) -> Result<Column, Error> {
        // One key tells all the values of all the options apart.
        let levels: Vec<_> = options.iter().map(Column::groups).collect();
        let firsts = levels
            .iter()
            .scan(1, |next, own| Some(std::mem::replace(next, *next + own.count() as i64)));
        let firsts: Vec<i64> = firsts.collect();
        let option_of =
            |row| Some(at(choices, row)).filter(|own| own.is_finite()).map(|own| own as usize);
        let key = |row| {
            option_of(row).map_or(0, |own| firsts[own] + i64::from(at(levels[own].codes(), row)))
        };
        let keys = Column::of_all_wholes((0..self.scope.rows()).map(key).collect());
        self.texts(&[keys], |row, text| {
            let option = &options[option_of(row)?];
            option.push_text(row.min(option.len() - 1), text)
        })
    }
}
