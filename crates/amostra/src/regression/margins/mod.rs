//! Predicted margins and average marginal effects, for `lm`, `glm` and `survey glm`.

mod figure;
pub(crate) mod moved;
mod scenarios;

use std::fmt;
use std::str::FromStr;

use stat_formula::Terms;
use stat_math::inference::p_value;
use stat_types::Estimate;

use super::table;
use crate::message::setting;
use crate::report::Row;
use crate::settings::{Settings, parsed};
use crate::{Data, Error, Frame, Result};
use moved::Moved;

/// What a regression may report in place of its coefficients, on the response's own scale.
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Marginal {
    /// In place of the coefficients, the mean prediction if every row had each level of a column,
    /// or each of these values.
    #[setting(repeated, value = "COL[=V,W]", excludes = "effects")]
    pub predicted: Vec<Predicted>,
    /// In place of the coefficients, the average marginal effects of these columns.
    #[setting(kind = Column)]
    pub effects: Vec<String>,
}

/// A column, and the values to predict at. It parses from `COLUMN` or `COLUMN=V,W`.
#[derive(Debug, Clone, PartialEq)]
pub struct Predicted {
    /// The column.
    pub column: String,
    /// Numbers or levels. Without any: every level, or round numbers across the column's range.
    pub values: Vec<String>,
}

parsed!(Predicted);

impl FromStr for Predicted {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (column, values) = match text.split_once('=') {
            Some((column, values)) => {
                (column, values.split(',').map(|v| v.trim().to_owned()).collect())
            }
            None => (text, Vec::new()),
        };
        Ok(Self { column: column.trim().to_owned(), values })
    }
}

impl fmt::Display for Predicted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.values[..] {
            [] => f.write_str(&self.column),
            values => write!(f, "{}={}", self.column, values.join(",")),
        }
    }
}

/// The columns that [`Marginal`] settings move.
pub(crate) struct Moves {
    columns: Vec<Moved>,
    are_effects: bool,
}

impl Marginal {
    /// `None` if the coefficients are wanted.
    pub(crate) fn moves(&self, data: &Data, terms: &Terms) -> Result<Option<Moves>> {
        let mut asked: Vec<(&str, &[String])> =
            self.effects.iter().map(|name| (&**name, &[][..])).collect();
        for Predicted { column, values } in &self.predicted {
            if values.is_empty() && data.resolve(column).is_err() {
                asked.extend(column.split(',').map(|name| (name.trim(), &[][..])));
            } else {
                asked.push((column, values));
            }
        }
        let are_effects = !self.effects.is_empty();
        let mut columns: Vec<Moved> = Vec::new();
        for (name, values) in asked {
            let moved = Moved::new(data, terms, name, values)?;
            if columns.iter().any(|known| known.name == moved.name) {
                let own = setting(if are_effects { "effects" } else { "predicted" });
                return Err(Error::usage(format!("{own} names `{name}` twice")));
            }
            columns.push(moved);
        }
        Ok((!columns.is_empty()).then_some(Moves { columns, are_effects }))
    }
}

impl Moves {
    /// The columns that it needs besides the model's.
    pub fn columns(&self) -> Vec<String> {
        self.columns.iter().flat_map(Moved::inputs).collect()
    }

    /// Settles what each column is and the values to predict at, from all rows of the model, so
    /// that every group and imputation gets the same. Only the first call counts.
    pub fn settle(&mut self, frame: &Frame, terms: &Terms) -> Result<()> {
        self.columns.iter_mut().try_for_each(|column| column.settle(frame, terms, self.are_effects))
    }

    /// The title of a model that may have some.
    pub fn title(moves: Option<&Self>, model: String) -> String {
        match moves {
            Some(Self { are_effects: true, .. }) => format!("{model}; average marginal effects"),
            Some(_) => format!("{model}; predicted margins"),
            None => model,
        }
    }

    /// Sets the cells that follow the estimate: an effect has a test, and a prediction none.
    pub fn fill(&self, row: &mut Row, estimate: Option<&Estimate>) {
        if self.are_effects {
            let statistic = table::statistic(estimate, 0.0);
            row.set("statistic", statistic)
                .set("p_value", statistic.and_then(|_| p_value(estimate?, 0.0)));
        }
    }

    pub fn are_effects(&self) -> bool {
        self.are_effects
    }
}
