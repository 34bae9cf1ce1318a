//! What IBGE's documentation adds to a table: the period, labels and deflators.

use std::collections::HashMap;
use std::sync::Arc;

use pnadc::{Deflators, Dictionary, Edition, Quarter};
use stat_types::Groups;
use stat_types::metadata::{DESCRIPTION, LABELS};

use super::PERIOD;
use crate::{Column, Data, Error, Frame, Result};

pub const YEAR: &str = "Ano";
pub const QUARTER: &str = "Trimestre";
const STATE: &str = "UF";

/// Those of `names` that are among the columns, in any letter case.
pub fn present<'a>(columns: &[String], names: &[&'a str]) -> Vec<&'a str> {
    let is_there = |name: &&str| columns.iter().any(|c| c.trim().eq_ignore_ascii_case(name));
    names.iter().copied().filter(is_there).collect()
}

/// Adds [`PERIOD`] where the columns give it.
pub fn with_period(mut data: Data) -> Result<Data> {
    // An annual file gathers four quarters into one sample.
    let is_annual = matches!(Edition::of(&data.names()), Ok(Edition::Annual));
    let inputs: &[&str] = if is_annual { &[YEAR] } else { &[YEAR, QUARTER] };
    if present(&data.names(), inputs) == inputs {
        data = data.compute(PERIOD, inputs, move |frame| {
            let (groups, names) = for_each_key(frame, inputs, |key| match *key {
                [year, number] => Ok(Quarter::new(year, number)?.to_string()),
                _ => Ok(key[0].to_string()),
            })?;
            Ok(Column::of_texts(PERIOD, names.iter().map(Some)).take(groups.codes()))
        })?;
        data = data.annotate(PERIOD, DESCRIPTION, "Período de referência".to_owned());
    }
    Ok(data)
}

pub fn with_labels(mut data: Data, dictionary: &Dictionary) -> Data {
    let columns: HashMap<String, String> =
        data.names().into_iter().map(|name| (name.trim().to_ascii_lowercase(), name)).collect();
    for variable in dictionary.variables() {
        let Some(column) = columns.get(&variable.name.to_ascii_lowercase()) else { continue };
        if !variable.description.is_empty() {
            data = data.annotate(column, DESCRIPTION, variable.description.clone());
        }
        if !variable.labels.is_empty() {
            data = data.annotate(column, LABELS, serde_json::json!(variable.labels).to_string());
        }
    }
    data
}

/// Whether the table has the columns that deflators are looked up by.
pub fn can_deflate(data: &Data) -> bool {
    present(&data.names(), &[YEAR, QUARTER, STATE]).len() == 3
}

/// Adds a column for each factor. A missing deflator is an error only once its column is used.
pub fn with_deflators(mut data: Data, deflators: Deflators, base: Option<Quarter>) -> Result<Data> {
    const KEY: [&str; 3] = [YEAR, QUARTER, STATE];
    if !can_deflate(&data) {
        let problem =
            format!("deflators go by `{YEAR}`, `{QUARTER}` and `{STATE}`; keep all three columns");
        return Err(Error::Data(problem));
    }
    let deflators = Arc::new(deflators);
    for (index, name) in deflators.names().iter().enumerate() {
        let prices = match name.as_str() {
            "Habitual" | "Efetivo" => base.or(Some(deflators.span()[1])),
            _ => base,
        };
        let (table, column) = (Arc::clone(&deflators), name.clone());
        data = data.compute(name, &KEY, move |frame| {
            let factor =
                |key: &[i64]| Ok(table.factors(Quarter::new(key[0], key[1])?, key[2])?[index]);
            let (groups, factors) = for_each_key(frame, &KEY, factor)?;
            if let Some(prices) = prices {
                frame.data().note(format!("`{column}` gives the prices of {prices}"));
            }
            Ok(Column::of_numbers(&column, factors).take(groups.codes()))
        })?;
        let description =
            prices.map_or("Deflator".to_owned(), |q| format!("Deflator, a preços de {q}"));
        data = data.annotate(name, DESCRIPTION, description);
    }
    Ok(data)
}

/// The combinations of some columns of whole numbers, with a value for each.
fn for_each_key<T>(
    frame: &Frame,
    names: &[&str],
    value: impl Fn(&[i64]) -> Result<T, pnadc::Error>,
) -> Result<(Groups, Vec<T>)> {
    let groups = frame.keys(names)?.groups().clone();
    let mut first_rows = vec![0; groups.count()];
    for (row, &code) in groups.codes().iter().enumerate().rev() {
        first_rows[code as usize] = row as u32;
    }
    let firsts = frame.take(&first_rows);
    let columns = names.iter().map(|name| firsts.numbers(name)).collect::<Result<Vec<_>>>()?;
    let of_group = |group: usize| {
        let whole = |(name, column): (&&str, &stat_formula::Numbers)| match column[group] {
            number if number.fract() == 0.0 => Ok(number as i64),
            _ => Err(firsts.bad_value(name, group, "every row needs a whole number there")),
        };
        let key = names.iter().zip(&columns).map(whole).collect::<Result<Vec<i64>>>()?;
        value(&key).map_err(|error| Error::method(firsts.locate(group), error))
    };
    let values = (0..groups.count()).map(of_group).collect::<Result<_>>()?;
    Ok((groups, values))
}
