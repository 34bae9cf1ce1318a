//! Plausible values: several columns that stand in turn for one variable.

use std::fmt;
use std::str::FromStr;

use super::replicates::matching_columns;
use crate::settings::{Given, Kind, Value};
use crate::{Data, Error, Result};

/// A variable and the columns of its plausible values. It parses from `NAME=REGEX`.
#[derive(Debug, Clone, PartialEq)]
pub struct Plausible {
    /// What analyses, derived columns and filters call it.
    pub name: String,
    /// A regular expression for the whole names of the columns.
    pub pattern: String,
}

/// The columns of each of some [`Plausible`] variables, which are equally many.
pub(crate) struct PlausibleColumns<'a>(Vec<(&'a str, Vec<String>)>);

impl<'a> PlausibleColumns<'a> {
    pub fn find(data: &Data, variables: &'a [Plausible]) -> Result<Self> {
        let mut all: Vec<(&str, Vec<String>)> = Vec::new();
        for Plausible { name, pattern } in variables {
            let mut columns = matching_columns(data, pattern)?;
            columns.retain(|column| data.is_stored_or_joined(column) && column != name);
            let problem = match (&columns[..], all.first()) {
                ([], _) => format!(
                    "the pattern `{pattern}` matches no column of the files; it is a regular \
                     expression for whole names, such as 'PV[0-9]+MATH'"
                ),
                ([only], _) => format!(
                    "the pattern `{pattern}` matches only `{only}`; it takes at least two \
                     plausible values to measure how they vary"
                ),
                _ if all.iter().any(|(known, _)| known == name) => {
                    format!("`{name}` is given plausible values twice")
                }
                (_, Some((first, others))) if others.len() != columns.len() => format!(
                    "`{first}` has {} plausible values and `{name}` has {}; they are paired in order",
                    others.len(),
                    columns.len()
                ),
                _ => {
                    all.push((name, columns));
                    continue;
                }
            };
            return Err(Error::usage(problem));
        }
        Ok(Self(all))
    }

    /// How many values each variable has.
    pub fn count(&self) -> usize {
        self.0.first().map_or(0, |(_, columns)| columns.len())
    }

    /// The table in which each variable has its value number `at`.
    pub fn table(&self, data: &Data, at: usize) -> Data {
        self.0
            .iter()
            .fold(data.clone(), |data, (name, columns)| data.with_alias(name, &columns[at]))
    }

    pub fn columns(&self) -> Vec<String> {
        self.0.iter().flat_map(|(_, columns)| columns).cloned().collect()
    }

    /// The variables that any of the `named` columns is, or is derived from.
    pub fn behind(mut self, data: &Data, named: &[String]) -> Result<Self> {
        if !self.0.is_empty() {
            let inputs = data.stored_inputs(named)?;
            self.0.retain(|(_, columns)| inputs.contains(&columns[0].as_str()));
        }
        Ok(self)
    }
}

/// Such as `5 plausible values of score (PV1MATH to PV5MATH)`.
impl fmt::Display for PlausibleColumns<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.count();
        let each =
            self.0.iter().map(|(name, all)| format!("{name} ({} to {})", all[0], all[count - 1]));
        write!(f, "{count} plausible values of {}", each.collect::<Vec<_>>().join(" and "))
    }
}

impl FromStr for Plausible {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
        let (name, pattern) = parts.ok_or_else(|| Error::usage("write it as NAME=REGEX"))?;
        Ok(Self { name: name.trim().to_owned(), pattern: pattern.trim().to_owned() })
    }
}

impl Value for Plausible {
    const KIND: Kind = Kind::Named;

    fn read(given: &Given, _: Option<&Data>) -> Result<Self, String> {
        given.text()?.parse().map_err(|error: Error| error.to_string())
    }

    fn show(&self) -> serde_json::Value {
        format!("{}={}", self.name, self.pattern).into()
    }
}
