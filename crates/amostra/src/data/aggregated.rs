use stat_formula::{Aggregate, Expr, Measure, Numbers};

use crate::{Error, Frame, Result};

/// What an aggregate of a statistic reads in every row.
pub(crate) struct Aggregated {
    pub measure: Measure,
    pub arguments: Vec<Numbers>,
    pub filter: Option<Vec<bool>>,
}

impl Aggregated {
    /// Evaluates its arguments and filter. An infinite value is an error in a row that `counts`.
    pub fn read(
        aggregate: &Aggregate,
        frame: &Frame,
        counts: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let filter = aggregate.filter.as_ref().map(|own| own.select_among(frame, frame.selected()));
        let filter = filter.transpose().map_err(|error| frame.trace(error))?;
        let counts = |row: usize| filter.as_ref().is_none_or(|marks| marks[row]) && counts(row);
        let values = |expr: &Expr| {
            let values = expr.evaluate(frame).and_then(|column| column.numbers());
            let values = values.map_err(|error| frame.trace(error))?;
            if stat_types::first_invalid(&values, |value| !value.is_infinite()).is_none() {
                return Ok(values);
            }
            let mut undefined =
                (0..values.len()).filter(|&row| values[row].is_infinite() && counts(row));
            match undefined.next() {
                Some(row) => Err(Error::data(format!(
                    "`{expr}` has no finite value in {} of the rows, first at {}; leave them out \
                     with `filter (where …)` after the aggregate",
                    1 + undefined.count(),
                    frame.locate(row)
                ))),
                None => {
                    Ok(values.iter().map(|&x| if x.is_finite() { x } else { f64::NAN }).collect())
                }
            }
        };
        let arguments = aggregate.arguments.iter().map(values).collect::<Result<_>>()?;
        Ok(Self { measure: aggregate.measure, arguments, filter })
    }
}
