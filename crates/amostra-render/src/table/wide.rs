//! Long rows as a wide table.

use arrow_array::RecordBatch;
use stat_formula::{Column, Kind};
use stat_types::metadata::CATEGORIES;
use stat_types::{Groups, Level};

use super::grid::heading;
use crate::{CODE_OF, Error, Locale, Table};

const MOST_COLUMNS: usize = 1000;
const MOST_CELLS: usize = 10_000_000;

/// Where each long row goes.
pub struct Wide {
    /// The keys that name the rows, with one value for each.
    pub down: Vec<Column>,
    /// The keys that name the columns, with one value for each.
    pub across: Vec<Column>,
    /// A long row of each row.
    pub first_rows: Vec<u32>,
    /// For each column, the long row of each of its cells.
    pub cells: Vec<Vec<Option<usize>>>,
}

/// The position of the estimates. The columns before it are keys.
pub fn estimates_at(columns: &[Column]) -> Option<usize> {
    columns.iter().position(|column| matches!(column.name(), "estimate" | "fit"))
}

impl Wide {
    pub fn of(rows: &RecordBatch, names: &[String]) -> Result<Self, Error> {
        let mut down = Column::all_of(rows)?;
        down.truncate(estimates_at(&down).ok_or(Error::NoEstimates)?);
        let known =
            down.iter().map(|key| format!("`{}`", key.name())).collect::<Vec<_>>().join(", ");
        let mut across = Vec::new();
        for name in names {
            let exact = down.iter().position(|key| key.name() == name);
            let loose = || down.iter().position(|key| key.name().eq_ignore_ascii_case(name.trim()));
            let at = exact.or_else(loose).ok_or_else(|| Error::NoSuchKey {
                name: name.clone(),
                known: if known.is_empty() { "none".to_owned() } else { known.clone() },
            })?;
            across.push(down.remove(at));
        }
        let [(row_of, first_rows), (column_of, first_columns)] =
            [&down, &across].map(|keys| combinations(keys, rows.num_rows()));
        let (height, width) = (first_rows.len(), first_columns.len());
        if width > MOST_COLUMNS || width * height > MOST_CELLS {
            return Err(Error::TooWide { rows: height, columns: width });
        }
        let mut cells = vec![vec![None; height]; width];
        for (long, (row, column)) in row_of.into_iter().zip(column_of).enumerate() {
            if cells[column][row].replace(long).is_some() {
                let texts = down.iter().chain(&across).filter_map(|key| key.text(long));
                return Err(Error::SharedCell(texts.collect::<Vec<_>>().join(", ")));
            }
        }
        Ok(Self {
            down: down.iter().map(|key| key.take(&first_rows)).collect(),
            across: across.iter().map(|key| key.take(&first_columns)).collect(),
            first_rows,
            cells,
        })
    }

    /// The names of the keys that head the columns.
    pub fn keys(&self) -> Vec<String> {
        self.across.iter().map(|key| key.name().to_owned()).collect()
    }
}

/// The place of each row among the combinations of the keys, and a row of each combination. They
/// are sorted by the first key, then by the next. Words that have no stated order keep that of
/// the rows.
fn combinations(keys: &[Column], rows: usize) -> (Vec<usize>, Vec<u32>) {
    let firsts = |groups: &Groups| groups.members().iter().map(|rows| rows[0]).collect::<Vec<_>>();
    let mut groups = Groups::single(rows);
    for key in keys {
        let outer = || groups.codes().iter().copied();
        let (mut crossed, _) = Groups::from_keys(outer().zip(key.groups().codes().iter().copied()));
        if key.kind() == Kind::Text && key.metadata(CATEGORIES).is_none() {
            let firsts = firsts(&crossed);
            let first_rows = crossed.codes().iter().map(|&code| firsts[code as usize]);
            crossed = Groups::from_keys(outer().zip(first_rows)).0;
        }
        groups = crossed;
    }
    let first_rows = if rows == 0 { Vec::new() } else { firsts(&groups) };
    (groups.codes().iter().map(|&code| code as usize).collect(), first_rows)
}

/// See [`Table::to_batch`].
pub fn batch(table: &Table, level: Level, locale: Locale) -> Result<RecordBatch, Error> {
    let name = |field: &str| match locale {
        Locale::English => field.to_owned(),
        _ => heading(field, level, locale).unwrap_or_else(|| field.to_owned()),
    };
    let named = |column: &Column| column.clone().renamed(&name(column.name()));
    let long = Column::all_of(&table.rows)?;
    if table.wide_keys().is_empty() {
        return Ok(Column::into_batch(long.iter().map(named))?);
    }
    let wide = Wide::of(&table.rows, table.wide_keys())?;
    let mut columns: Vec<Column> = wide.down.iter().map(named).collect();
    let is_key = |name: &str| wide.down.iter().any(|key| key.name() == name);
    let codes = long.iter().filter(|column| column.metadata(CODE_OF).is_some_and(is_key));
    columns.extend(codes.map(|codes| codes.take(&wide.first_rows)));
    let at = estimates_at(&long).ok_or(Error::NoEstimates)?;
    let errors = long[at..].iter().find(|column| column.name() == "std_error");
    let (estimates, errors) = (long[at].numbers()?, errors.map(Column::numbers).transpose()?);
    for (index, cells) in wide.cells.iter().enumerate() {
        let spread = |name: &str, all: &[f64]| {
            let values = cells.iter().map(|row| row.map_or(f64::NAN, |row| all[row]));
            Column::of_numbers(name, values.collect::<Vec<_>>())
        };
        let title = label(&wide.across, index, locale);
        columns.push(spread(&title, &estimates));
        let of_errors = format!("{title} ({})", name("std_error"));
        columns.extend(errors.as_ref().map(|errors| spread(&of_errors, errors)));
    }
    Ok(Column::into_batch(columns)?)
}

/// The values of some keys in one row, in words.
pub fn label(keys: &[Column], row: usize, locale: Locale) -> String {
    let texts = keys.iter().filter_map(|key| key_text(key, row, locale));
    texts.collect::<Vec<_>>().join(", ")
}

/// A key's value in words. A number among categories has no `level`, which is not a missing value.
pub fn key_text(key: &Column, row: usize, locale: Locale) -> Option<String> {
    Some(match (key.text(row), key.kind()) {
        (None, _) if key.name() == "level" => return None,
        (None, _) => locale.translate("(missing)").into_owned(),
        (Some(truth), Kind::Boolean) => locale.translate(&truth).into_owned(),
        (Some(number), Kind::Number) => locale.number(&number, false),
        (Some(text), _) => locale.value(key.name(), &text).to_owned(),
    })
}
