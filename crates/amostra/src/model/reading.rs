//! How a model's table was read, so that the next one is read alike.

use serde::{Deserialize, Serialize};
use stat_io::{Decimal, ReadOptions};
use stat_types::metadata::{CATEGORIES, COUNTABLE, LABELS, STRAY_ROW};

use crate::{Column, Data, Error, Kind, Result};

/// Saved as JSON, so fields may be added only with a default.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Reading {
    /// The added spellings of a missing value.
    missing: Vec<String>,
    /// Whether the decimal mark was a comma, if the user had to say so.
    decimal_comma: Option<bool>,
    /// The model's columns that must be read as text.
    text: Vec<String>,
    /// The columns that its expressions name, whose results depend on labels and order.
    operands: Vec<Operand>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Operand {
    name: String,
    /// As under [`LABELS`].
    labels: Option<String>,
    /// As under [`CATEGORIES`].
    categories: Option<String>,
}

impl Reading {
    /// How `data` reads the model's `columns`, and the `operands` of its expressions.
    pub fn of(data: &Data, columns: &[String], operands: &[String]) -> Result<Self> {
        let options = data.source().options();
        let stored = data.stored_inputs(columns)?;
        let mut text = options.text.clone();
        text.retain(|name| data.source().resolve(name).is_ok_and(|name| stored.contains(&name)));
        for column in data.underived().read_all(&stored)?.columns() {
            if has_decimal_codes(column) {
                text.push(column.name().to_owned());
            }
        }
        let operand = |column: &Column| Operand {
            name: column.name().to_owned(),
            // Numbers with a few labels stay numbers, even where all of a later table's have one.
            labels: column
                .metadata(LABELS)
                .filter(|_| column.metadata(COUNTABLE).is_none())
                .map(str::to_owned),
            categories: column.metadata(CATEGORIES).map(str::to_owned),
        };
        Ok(Self {
            missing: options.missing.clone(),
            decimal_comma: options.decimal.map(|mark| mark == Decimal::Comma),
            text,
            operands: data.underived().read_all(operands)?.columns().iter().map(operand).collect(),
        })
    }

    /// The reading in which the `operands` are bare codes, without labels or a stored order.
    pub fn of_bare(operands: Vec<String>) -> Self {
        let operand = |name| Operand { name, labels: None, categories: None };
        Self { operands: operands.into_iter().map(operand).collect(), ..Self::default() }
    }

    /// `data` with the model's missing values and columns of text, if it lacks some of them.
    pub fn reopened(&self, data: &Data) -> Result<Option<Data>> {
        let mut options = data.source().options().clone();
        let mut is_changed = false;
        for word in &self.missing {
            if !options.missing.contains(word) {
                options.missing.push(word.clone());
                data.note(format!(
                    "`{word}` is a missing value, as it was when the model was fitted"
                ));
                is_changed = true;
            }
        }
        for name in &self.text {
            if !options.text.contains(name) && data.source().resolve(name).is_ok() {
                options.text.push(name.clone());
                is_changed = true;
            }
        }
        is_changed.then(|| with_options(data, &options)).transpose()
    }

    /// `data` with the model's decimal mark, if its `columns` cannot be read without it.
    ///
    /// # Errors
    /// If they read as other numbers under that mark than they do unaided: this table may follow
    /// the first one or its own custom.
    pub fn with_decimal(&self, data: Data, columns: &[String]) -> Result<Data> {
        let mut options = data.source().options().clone();
        let Some(is_comma) = self.decimal_comma.filter(|_| options.decimal.is_none()) else {
            return Ok(data);
        };
        let (mark, word) =
            if is_comma { (Decimal::Comma, "comma") } else { (Decimal::Point, "point") };
        options.decimal = Some(mark);
        let as_fitted = with_options(&data, &options)?;
        let stored = data.stored_inputs(columns)?;
        let Ok(theirs) = as_fitted.underived().read_all(&stored) else { return Ok(data) };
        let Ok(own) = data.underived().read_all(&stored) else { return Ok(as_fitted) };
        let mut needs_mark = false;
        for (own, theirs) in own.columns().iter().zip(theirs.columns()) {
            match (own.unlabelled().numbers(), theirs.unlabelled().numbers()) {
                (Ok(a), Ok(b)) if a.iter().zip(&*b).any(|(a, b)| a != b && !a.is_nan()) => {
                    return Err(Error::data(format!(
                        "the model's table had a decimal {word}, under which column `{}` of this one \
                         gives other numbers than it seems to hold; name this table's mark with {}",
                        own.name(),
                        crate::message::setting("decimal")
                    )));
                }
                (Err(_), Ok(_)) => needs_mark = true,
                _ => {}
            }
        }
        Ok(if needs_mark { as_fitted } else { data })
    }

    /// Gives the operands the meaning that they had in the fit.
    pub fn with_operands(&self, mut data: Data) -> Result<Data> {
        for operand in &self.operands {
            let Ok(name) = data.resolve(&operand.name).map(str::to_owned) else { continue };
            let operand = operand.clone();
            data = data.compute(&name, &[&name], move |frame| {
                Ok(operand.applied_to(frame.columns()[0].clone()))
            })?;
        }
        Ok(data)
    }
}

impl Operand {
    fn applied_to(&self, column: Column) -> Column {
        let column = match &self.categories {
            Some(categories) => column.with_metadata(CATEGORIES, categories),
            None => column.without_metadata(CATEGORIES),
        };
        match &self.labels {
            // Another year's dictionary knows its own codes best.
            Some(_) if column.metadata(LABELS).is_some() => column,
            Some(labels) => column.with_metadata(LABELS, labels),
            None => column.with_metadata(COUNTABLE, ""),
        }
    }
}

/// Whether a column has codes such as `1.10`, which a table without `1.1` would give as a number.
fn has_decimal_codes(column: &Column) -> bool {
    let has_stray_word = column.metadata(STRAY_ROW).is_some_and(|row| !row.is_empty());
    if column.kind() != Kind::Text || has_stray_word {
        return false;
    }
    let factor = column.factor();
    let mut codes = (0..factor.levels().len()).filter_map(|level| factor.levels().text(level));
    codes.any(|code| code.contains('.') && code.parse::<f64>().is_ok())
}

fn with_options(data: &Data, options: &ReadOptions) -> Result<Data> {
    data.with_source(data.source().reopened(options)?).with_joined_missing(&options.missing)
}
