//! The period of each row, and the columns that it comes from.

use pnadc::{Edition, Quarter};
use stat_types::Groups;
use stat_types::metadata::DESCRIPTION;

use super::PERIOD;
use crate::{Column, Data, Error, Frame, Result};

pub const YEAR: &str = "Ano";
pub const QUARTER: &str = "Trimestre";

/// Those of `names` that are among the columns, in any letter case.
pub fn present<'a>(columns: &[String], names: &[&'a str]) -> Vec<&'a str> {
    let is_there = |name: &&str| columns.iter().any(|c| c.trim().eq_ignore_ascii_case(name));
    names.iter().copied().filter(is_there).collect()
}

/// Adds [`PERIOD`] where the columns give it.
pub fn with_period(mut data: Data) -> Result<Data> {
    // An annual file gathers four quarters into one sample.
    let edition = Edition::of(&data.names()).or_else(|_| Edition::of_selected(&data.names()));
    let is_annual = matches!(edition, Ok(Edition::Annual | Edition::SelectedInYear));
    let inputs: &[&str] = if is_annual { &[YEAR] } else { &[YEAR, QUARTER] };
    if present(&data.names(), inputs) == inputs {
        data = data.compute_by_row(PERIOD, inputs, move |frame| {
            let periods = for_each_key(frame, inputs, |key| match *key {
                [year, number] => Ok(Quarter::new(year, number)?.to_string()),
                _ => Ok(key[0].to_string()),
            })?;
            Ok(Column::of_texts(PERIOD, periods.values.iter().map(Some))
                .take(periods.groups.codes()))
        })?;
        data = data.annotate(PERIOD, DESCRIPTION, "Período de referência".to_owned());
    }
    Ok(data)
}

/// The combinations of some columns, with a value for each.
pub struct Keyed<T> {
    pub groups: Groups,
    pub first_rows: Vec<u32>,
    pub values: Vec<T>,
}

/// Computes a value for each combination of some columns of whole numbers.
pub fn for_each_key<T>(
    frame: &Frame,
    names: &[&str],
    value: impl Fn(&[i64]) -> Result<T, pnadc::Error>,
) -> Result<Keyed<T>> {
    let groups = frame.keys(names)?.groups().clone();
    let mut first_rows = vec![0; groups.count()];
    for (row, &code) in groups.codes().iter().enumerate().rev() {
        first_rows[code as usize] = row as u32;
    }
    let firsts = frame.take(&first_rows);
    let codes = |name: &&str| {
        firsts.column(name)?.unlabelled().numbers().map_err(|error| firsts.trace(error))
    };
    let columns = names.iter().map(codes).collect::<Result<Vec<_>>>()?;
    let of_group = |group: usize| {
        let whole = |(name, column): (&&str, &stat_formula::Numbers)| match column[group] {
            number if number.fract() == 0.0 => Ok(number as i64),
            _ => Err(firsts.bad_value(name, group, "every row needs a whole number there")),
        };
        let key = names.iter().zip(&columns).map(whole).collect::<Result<Vec<i64>>>()?;
        value(&key).map_err(|error| Error::method(firsts.locate(group), error))
    };
    let values = (0..groups.count()).map(of_group).collect::<Result<_>>()?;
    Ok(Keyed { groups, first_rows, values })
}
