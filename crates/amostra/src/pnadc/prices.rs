//! Deflators as columns, each marked with the prices that it gives.

use std::collections::BTreeSet;
use std::sync::Arc;

use pnadc::{Deflators, Quarter, deflators_for};
use stat_types::metadata::{DESCRIPTION, UNIT};

use super::PERIOD;
use super::columns::{QUARTER, YEAR, for_each_key, present};
use crate::{Column, Data, Error, Frame, Result};

const STATE: &str = "UF";
const KEY: [&str; 3] = [YEAR, QUARTER, STATE];
const USUAL: &str = "Habitual";

/// Whether the table has the columns that deflators are looked up by.
pub fn can_deflate(data: &Data) -> bool {
    present(&data.names(), &KEY) == KEY
}

/// Adds a column for each factor. A deflator that is missing, or in several tables, is an error
/// only once its column is used.
pub fn with_deflators(
    mut data: Data,
    tables: Vec<Deflators>,
    base: Option<Quarter>,
) -> Result<Data> {
    if !can_deflate(&data) {
        let problem =
            format!("deflators go by `{YEAR}`, `{QUARTER}` and `{STATE}`; keep all three columns");
        return Err(Error::data(problem));
    }
    let tables: Arc<[Deflators]> = match base {
        None => tables.into(),
        Some(base) => {
            let (rebased, failed): (Vec<_>, Vec<_>) =
                tables.iter().map(|table| table.in_prices_of(base)).partition(Result::is_ok);
            let usable = if rebased.is_empty() { failed } else { rebased };
            usable.into_iter().collect::<Result<_, _>>()?
        }
    };
    let mut added = BTreeSet::new();
    for name in tables.iter().flat_map(Deflators::names).filter(|&name| added.insert(name)) {
        let (tables, factor) = (Arc::clone(&tables), name.clone());
        data = data.compute(name, &KEY, move |frame| factors(frame, &factor, &tables, base))?;
    }
    Ok(data)
}

fn factors(
    frame: &Frame,
    name: &str,
    tables: &[Deflators],
    base: Option<Quarter>,
) -> Result<Column> {
    let keys = for_each_key(frame, &KEY, |key| Ok((Quarter::new(key[0], key[1])?, key[2])))?;
    let quarters: Vec<Quarter> = keys.values.iter().map(|key| key.0).collect();
    let table = deflators_for(name, &quarters, tables)?.unwrap_or(&tables[0]);
    let index = table.names().iter().position(|own| own == name).unwrap_or(0);
    let factor = |(&(quarter, state), &row): (&(Quarter, i64), &u32)| {
        let factors = table.factors(quarter, state);
        Ok(factors.map_err(|error| Error::method(frame.locate(row as usize), error))?[index])
    };
    let factors =
        keys.values.iter().zip(&keys.first_rows).map(factor).collect::<Result<Vec<_>>>()?;
    let column = Column::of_numbers(name, factors).take(keys.groups.codes());
    let Some(prices) = base.map(|base| base.to_string()).or_else(|| table.prices(name)) else {
        return Ok(column.with_metadata(DESCRIPTION, "Deflator"));
    };
    frame.data().note(format!("`{name}` gives the prices of {prices}"));
    let column = column.with_metadata(DESCRIPTION, &format!("Deflator, a preços de {prices}"));
    Ok(column.with_metadata(UNIT, &format!("the prices of {prices}")))
}

/// The names of all the columns, for a job that takes every one. Deflators that cannot be had are
/// left out with a note, since nobody has asked for them.
pub(crate) fn usable_names(data: &Data) -> Vec<String> {
    let mut names = data.names();
    let added: Vec<&String> = names.iter().filter(|name| !data.is_stored(name)).collect();
    if added.is_empty() || data.load(&added).is_ok() {
        return names;
    }
    names.retain(|name| {
        let is_deflator = name != PERIOD
            && !data.is_stored(name)
            && data.derivations_of(&[name]).is_ok_and(|definitions| definitions.is_empty());
        let fault = is_deflator.then(|| data.load(&[name]).err()).flatten();
        fault.map(|fault| data.note(format!("`{name}` is left out: {fault}"))).is_none()
    });
    names
}

/// Checks the deflators that stacked files bring with them, when they are used. Parquet records
/// their prices, which reading compares; CSV does not.
pub fn with_stored_checked(mut data: Data) -> Result<Data> {
    if data.source().file_names().len() < 2 {
        return Ok(data);
    }
    let evidence = present(&data.names(), &[USUAL, PERIOD]);
    for name in present(&data.names(), &["Efetivo", USUAL, "CO2", "CO2e", "CO3"]) {
        if !data.is_stored(name) {
            continue;
        }
        let has_evidence = evidence.len() == 2;
        let spelling = data.resolve(name)?.to_owned();
        data = data.compute(&spelling, &[&[name], &evidence[..]].concat(), move |frame| {
            let column = frame.column(name)?.clone();
            if column.metadata(UNIT).is_none() {
                if has_evidence {
                    check_one_base(frame)?;
                }
                frame.data().note(format!(
                    "the files do not say which prices `{name}` gives; they must all come from one \
                     table of deflators"
                ));
            }
            Ok(column)
        })?;
    }
    Ok(data)
}

/// In one table, only the quarter whose prices it gives has a deflator of 1 in every state.
fn check_one_base(frame: &Frame) -> Result<()> {
    let periods = frame.keys(&[PERIOD])?;
    let mut is_base = vec![true; periods.groups().count()];
    for (&period, &factor) in periods.groups().codes().iter().zip(frame.numbers(USUAL)?.iter()) {
        is_base[period as usize] &= factor == 1.0;
    }
    let mut bases =
        (0..is_base.len()).filter(|&period| is_base[period]).map(|at| periods.label(at));
    match (bases.next(), bases.next()) {
        (Some(first), Some(second)) => Err(Error::data(format!(
            "`{USUAL}` is 1 both in {first} and in {second}, so each is in its own prices; take \
             the deflators of every file from one table"
        ))),
        _ => Ok(()),
    }
}
