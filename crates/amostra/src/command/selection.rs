//! The settings that say which rows and columns to make of a table.

use std::path::{Path, PathBuf};

use serde_json::json;
use stat_formula::Derivation;
use stat_io::ReadOptions;

use crate::data::blame_joined;
use crate::message::setting;
use crate::settings::{Given, Kind, Settings, Value};
use crate::survey::{Plausible, PlausibleColumns};
use crate::{Data, Error, Result};

/// Joined and derived columns, the order of categories, and a filter.
#[derive(Debug, Clone, Settings)]
pub struct Selection {
    /// Add a column, such as 'adult = age >= 18'.
    #[setting(section = "Data", kind = Expression, repeated, value = "NAME = EXPR")]
    pub derive: Vec<String>,
    /// Analyse only the rows that meet this SQL condition.
    #[setting(name = "where", kind = Expression, repeated)]
    pub conditions: Vec<String>,
    /// Add this table's columns to each row, by key.
    #[setting(repeated)]
    pub join: Vec<Joined>,
    /// The key's columns, with A=OTHER where the names differ: once, or once for each join.
    #[setting(repeated, value = "A,B")]
    pub on: Vec<JoinKey>,
    /// The order of a column's categories; the first is the reference.
    #[setting(repeated, value = "COL=A,B,...")]
    pub levels: Vec<LevelOrder>,
}

/// A table to join.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Joined {
    /// A file, read with the first table's missing values, decimal mark and columns of text.
    File(PathBuf),
    /// A table that is open already.
    Table(Data),
}

/// The columns of a key, each by its name in the first table and in the joined one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct JoinKey(pub Vec<(String, String)>);

/// The categories of a column, in order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LevelOrder {
    /// The column.
    pub column: String,
    /// Each of its values, or their labels.
    pub levels: Vec<String>,
}

impl Selection {
    /// The table with these columns and this filter. Joins come first, unless their key is derived.
    /// A column gets the order of its categories as soon as it has its final values.
    ///
    /// # Errors
    /// An expression that cannot be read, an unknown column, or a file that cannot be opened.
    pub fn apply(&self, data: Data) -> Result<Data> {
        self.apply_with(data, &[])
    }

    /// [`apply`](Self::apply), where the `plausible` variables have their first values as soon as
    /// the columns of those are joined.
    pub(super) fn apply_with(&self, mut data: Data, mut plausible: &[Plausible]) -> Result<Data> {
        let name = |text: &String| Ok(text.parse::<Derivation>()?.name.to_lowercase());
        let derived: Vec<String> = self.derive.iter().map(name).collect::<Result<_>>()?;
        // How many derivations must come before a column is used.
        let after = |column: &str| {
            derived.iter().rposition(|own| *own == column.to_lowercase()).map_or(0, |at| at + 1)
        };
        let mut joins = self.join.iter().zip(self.keys()?).peekable();
        let mut orders: Vec<&LevelOrder> = self.levels.iter().collect();
        for done in 0..=derived.len() {
            while let Some((table, key)) =
                joins.next_if(|(_, key)| key.0.iter().all(|(own, _)| after(own) <= done))
            {
                data = data.join(&table.open(&data)?, &key.0)?;
            }
            match PlausibleColumns::find(&data, plausible) {
                Ok(columns) => (data, plausible) = (columns.table(&data, 0), &[]),
                Err(error) if joins.peek().is_none() => return Err(error),
                Err(_) => {}
            }
            let is_last = done == derived.len();
            let is_ready = |order: &mut &LevelOrder| {
                after(&order.column) <= done && (is_last || data.resolve(&order.column).is_ok())
            };
            for order in orders.extract_if(.., is_ready).collect::<Vec<_>>() {
                data = data.with_levels(&order.column, &order.levels)?;
            }
            if let Some(definition) = self.derive.get(done) {
                data = data.derive(definition)?;
            }
        }
        for condition in &self.conditions {
            data = data.filter(condition)?;
        }
        Ok(data)
    }

    /// The key of each join.
    fn keys(&self) -> Result<Vec<JoinKey>> {
        let (join, on) = (setting("join"), setting("on"));
        match (self.join.len(), self.on.len()) {
            (joins, keys) if joins == keys => Ok(self.on.clone()),
            (0, _) => Err(Error::usage(format!("{on} needs {join}"))),
            (_, 0) => Err(Error::usage(format!("{join} needs {on}, with the columns of the key"))),
            (1, _) => Ok(vec![JoinKey(self.on.iter().flat_map(|key| key.0.clone()).collect())]),
            (joins, 1) => Ok(vec![self.on[0].clone(); joins]),
            (joins, keys) => Err(Error::usage(format!(
                "there are {joins} tables to join and {keys} keys; give {on} once, or once for each"
            ))),
        }
    }
}

impl Joined {
    fn open(&self, first: &Data) -> Result<Data> {
        let path = match self {
            Self::File(path) => path,
            Self::Table(table) => return Ok(table.clone()),
        };
        let theirs = first.source().options();
        let mut options = ReadOptions::default();
        options.missing.clone_from(&theirs.missing);
        options.decimal = theirs.decimal;
        let data = Data::open_all(std::slice::from_ref(path), &options).map_err(blame_joined)?;
        options.text.extend(theirs.text.iter().filter(|name| data.resolve(name).is_ok()).cloned());
        if options.text.is_empty() {
            return Ok(data);
        }
        Ok(data.with_source(data.source().reopened(&options)?))
    }
}

impl Value for Joined {
    const KIND: Kind = Kind::Input;

    fn read(given: &Given, data: Option<&Data>) -> Result<Self, String> {
        match given {
            Given::Table(table) => Ok(Self::Table(table.clone())),
            _ => PathBuf::read(given, data).map(Self::File),
        }
    }

    fn show(&self) -> serde_json::Value {
        match self {
            Self::File(path) => path.show(),
            Self::Table(_) => json!("(a table)"),
        }
    }

    fn files(&self) -> Vec<&Path> {
        match self {
            Self::File(path) => vec![path],
            Self::Table(_) => Vec::new(),
        }
    }
}

impl Value for JoinKey {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        let pair = |item: &str| match item.split_once('=').unwrap_or((item, item)) {
            (own, other) if own.trim().is_empty() || other.trim().is_empty() => {
                Err("write it as A,B, with A=OTHER where the names differ".to_owned())
            }
            (own, other) => Ok((own.trim().to_owned(), other.trim().to_owned())),
        };
        given.text()?.split(',').map(pair).collect::<Result<_, _>>().map(Self)
    }

    fn show(&self) -> serde_json::Value {
        let shown = |(own, other): &(String, String)| {
            if own == other { own.clone() } else { format!("{own}={other}") }
        };
        json!(self.0.iter().map(shown).collect::<Vec<_>>().join(","))
    }
}

impl Value for LevelOrder {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        // The items of a list may hold commas.
        if let Given::Named(column, levels) = given
            && let Given::List(_) = **levels
        {
            return Ok(Self { column: column.clone(), levels: Value::read(levels, None)? });
        }
        let text = given.text()?;
        let (column, levels) = text.split_once('=').ok_or("write it as COL=A,B,C")?;
        let levels = levels.split(',').map(|level| level.trim().to_owned()).collect();
        Ok(Self { column: column.trim().to_owned(), levels })
    }

    fn show(&self) -> serde_json::Value {
        json!(format!("{}={}", self.column, self.levels.join(",")))
    }
}
