//! Known totals, matched to the sample's levels by key.

use std::collections::HashMap;

use stat_formula::{Column, Factor};
use stat_types::Groups;
use survey_core::Calibration;

use super::{DesignSpec, KnownTotal, Totals};
use crate::{Data, Error, Frame, Keys, Result};

/// `has_weight` is false for rows, such as non-respondents, whose levels may be unknown.
pub(super) fn calibration(
    spec: &DesignSpec,
    frame: &Frame,
    has_weight: &dyn Fn(usize) -> bool,
) -> Result<Calibration> {
    let within = |names: &[String]| {
        let outer = spec.calibrate_within.iter().filter(|name| !names.contains(name));
        outer.chain(names).cloned().collect::<Vec<_>>()
    };
    let mut calibration = Calibration::new().distance(spec.calibration);
    for margin in &spec.margins {
        let names = within(&margin.columns);
        let keys = weighted_keys(frame, &names, has_weight)?;
        let levels = keys.named_groups();
        // Nobody in the population has an unknown level.
        let unknown = |level: usize| keys.columns().iter().any(|key| key.text(level).is_none());
        let totals = (0..levels.count()).map(|level| unknown(level).then_some(0.0)).collect();
        let (levels, totals) = match &margin.totals {
            Totals::Column(name) => (levels.clone(), from_column(frame, &levels, totals, name)?),
            Totals::File(path) => {
                let file = path.display().to_string();
                from_table(frame, &names, &levels, totals, &Data::open(path)?, &file)?
            }
            Totals::Table(table) => {
                from_table(frame, &names, &levels, totals, table, "the table of totals")?
            }
        };
        calibration =
            calibration.margin(format!("`{}`", margin.columns.join(",")), &levels, &totals);
    }
    for KnownTotal { column, total } in &spec.known_totals {
        calibration = calibration.total(format!("`{column}`"), &frame.numbers(column)?, *total);
    }
    if let Some((lower, upper)) = spec.bounds {
        calibration = calibration.bounds(lower, upper);
    }
    if !spec.equal_within.is_empty() {
        let households = weighted_keys(frame, &within(&spec.equal_within), has_weight)?;
        calibration = calibration.equal_within(households.groups());
    }
    Ok(calibration)
}

fn weighted_keys(
    frame: &Frame,
    names: &[String],
    has_weight: &dyn Fn(usize) -> bool,
) -> Result<Keys> {
    for name in names {
        let missing = frame.column(name)?.present().map(|present| !present);
        if let Some(row) = missing.and_then(|rows| rows.set_indices().find(|&row| has_weight(row)))
        {
            return Err(frame.bad_value(
                name,
                row,
                "calibration needs it in every row that has a weight",
            ));
        }
    }
    frame.keys(names)
}

/// Fills in `totals` from a column. A level that gets none is left to `survey-core` to refuse.
fn from_column(
    frame: &Frame,
    levels: &Groups,
    mut totals: Vec<Option<f64>>,
    name: &str,
) -> Result<Vec<f64>> {
    let counts = frame.numbers(name)?;
    for (row, (&level, &count)) in levels.codes().iter().zip(counts.iter()).enumerate() {
        match totals[level as usize] {
            _ if count.is_nan() => {}
            None if count > 0.0 => totals[level as usize] = Some(count),
            None => return Err(frame.bad_value(name, row, "a total must be positive")),
            Some(total) if total == count || total == 0.0 => {}
            Some(total) => {
                let level = levels.label(level as usize);
                let problem = format!("level {level} has the total {total} in an earlier row");
                return Err(frame.bad_value(name, row, &problem));
            }
        }
    }
    Ok(totals.into_iter().map(|total| total.unwrap_or(f64::NAN)).collect())
}

/// Fills in `totals` from a table that messages call `path`. Levels that only it has are added at
/// the end.
fn from_table(
    frame: &Frame,
    names: &[String],
    levels: &Groups,
    mut totals: Vec<Option<f64>>,
    file: &Data,
    path: &str,
) -> Result<(Groups, Vec<f64>)> {
    let table = file.read(&file.names())?;
    let (key_names, count_name) = file_columns(&table, names, path)?;
    let counts = table.numbers(&count_name)?;
    let file_keys = table.complete_keys(&key_names)?;

    let factors: Vec<Factor> =
        names.iter().map(|name| frame.factor(name)).collect::<Result<_>>()?;
    let codes_of =
        |row: &u32| factors.iter().map(|f| f.groups().codes()[*row as usize] as usize).collect();
    let level_of: HashMap<Vec<usize>, usize> =
        levels.members().iter().map(|rows| codes_of(&rows[0])).zip(0..).collect();
    let matched =
        |(factor, name): (&Factor, &String)| Ok(match_levels(factor, table.column(name)?));
    let matched: Vec<Vec<Option<usize>>> =
        factors.iter().zip(&key_names).map(matched).collect::<Result<_>>()?;

    let mut labels: Vec<String> = (0..levels.count()).map(|level| levels.label(level)).collect();
    for (row, &count) in counts.iter().enumerate() {
        if count.is_nan() || count < 0.0 {
            return Err(table.bad_value(
                &count_name,
                row,
                "a total must be a count of the population",
            ));
        }
        let codes: Option<Vec<usize>> = matched.iter().map(|codes| codes[row]).collect();
        match codes.and_then(|codes| level_of.get(&codes)) {
            Some(&level) if totals[level].replace(count).is_some() => {
                return Err(table.bad_value(&key_names[0], row, "this level has a total already"));
            }
            Some(_) => {}
            None => {
                labels.push(file_keys.label(file_keys.groups().codes()[row] as usize));
                totals.push(Some(count));
            }
        }
    }
    if let Some(level) = totals.iter().position(Option::is_none) {
        let (level, margin) = (&labels[level], names.join(","));
        return Err(Error::data(format!(
            "{path} has no total for level {level} of `{margin}`; \
             it needs a header and a row for every level"
        )));
    }
    let levels = Groups::from_codes(levels.codes().to_vec(), labels.len())
        .and_then(|all| all.with_labels(labels));
    Ok((
        levels.map_err(|error| Error::method("margin", error))?,
        totals.into_iter().flatten().collect(),
    ))
}

/// The file's key columns, by name if it has them and otherwise by position, and its counts.
/// Beside named keys it may have more columns of text, such as the names of the levels.
fn file_columns(table: &Frame, names: &[String], path: &str) -> Result<(Vec<String>, String)> {
    let file = table.data();
    let mut columns = file.names();
    let found = columns.join(", ");
    let by_name: Result<Vec<String>> =
        names.iter().map(|name| Ok(file.resolve(name)?.to_owned())).collect();
    let is_exact = columns.len() == names.len() + 1;
    let keys = by_name.ok().or_else(|| is_exact.then(|| columns[..names.len()].to_vec()));
    if let Some(keys) = keys {
        let is_text = |column: &str| matches!(table.is_categorical(column), Ok(true));
        columns.retain(|column| !keys.contains(column) && (is_exact || !is_text(column)));
        if let [count] = &columns[..] {
            return Ok((keys, count.clone()));
        }
    }
    let keys = names.join(", ");
    Err(Error::data(format!(
        "{path} must have {keys} and one column of counts, but its columns are {found}"
    )))
}

/// The level of `factor` that each cell of `keys` names, if any.
fn match_levels(factor: &Factor, keys: &Column) -> Vec<Option<usize>> {
    let levels = factor.levels();
    let exact: HashMap<_, usize> =
        (0..levels.len()).filter_map(|level| Some((levels.text(level)?, level))).collect();
    let find = |row: usize| {
        let text = keys.text(row)?;
        exact.get(&text).copied().or_else(|| factor.find(&text).ok())
    };
    (0..keys.len()).map(find).collect()
}
