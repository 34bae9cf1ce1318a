//! What PNAD Contínua knows of the people who are followed between two of its periods.

use pnadc::{VISITS, is_due};
use stat_types::Groups;
use stat_types::metadata::CATEGORIES;

use super::PERIOD;
use super::columns::present;
use super::design::{columns_of_every_file, of_panel, panel_columns};
use super::roster::Roster;
use crate::message::setting;
use crate::survey::DesignSpec;
use crate::{Column, Data, Error, Frame, Progress, Result};

const VISIT: &str = "V1016";
const AGE: &str = "V2009";
/// The ages at which the classes of attrition part. Young adults are the hardest to find again.
const AGE_LIMITS: [f64; 5] = [14.0, 18.0, 25.0, 40.0, 60.0];
/// The other keys of those classes, in the order in which they split them.
const SEX_AND_REGION: [&str; 2] = ["V2007", "UF"];

const STATUS: &str = "labour_status";
const STATUSES: [&str; 3] = ["employed", "unemployed", "inactive"];

/// The table with the three states of the labour market in a column, and that column's name.
pub(crate) fn with_labour_status(data: &Data) -> Result<(Data, String)> {
    let inputs = ["VD4001", "VD4002"];
    if present(&data.names(), &inputs) != inputs {
        let y = setting("y");
        return Err(Error::usage(format!("give {y}, or keep VD4001 and VD4002 for labour status")));
    }
    let status = move |frame: &Frame| {
        let (in_force, in_work) = (codes(frame, inputs[0])?, codes(frame, inputs[1])?);
        let place = |pair: (&f64, &f64)| match pair {
            (1.0, 1.0) => 0,
            (1.0, 2.0) => 1,
            (2.0, _) => 2,
            _ => 3,
        };
        let places: Vec<u32> = in_force.iter().zip(&in_work).map(place).collect();
        let levels = Column::of_texts(STATUS, STATUSES.map(Some).into_iter().chain([None]));
        let order = serde_json::Value::from(&STATUSES[..]).to_string();
        Ok(levels.take(&places).with_metadata(CATEGORIES, &order))
    };
    Ok((data.clone().compute_by_row(STATUS, &inputs, status)?, STATUS.to_owned()))
}

fn codes(frame: &Frame, name: &str) -> Result<stat_formula::Numbers> {
    frame.column(name)?.unlabelled().numbers().map_err(|error| frame.trace(error))
}

/// A table of PNAD Contínua, with the design that was asked for.
pub(crate) struct Panel<'a> {
    /// Without a filter.
    pub table: &'a Data,
    pub asked: &'a DesignSpec,
}

impl Panel<'_> {
    /// The columns that it will read, with those of linking if it `links`.
    pub fn columns(&self, links: bool) -> Result<Vec<String>> {
        let names = columns_of_every_file(self.table);
        if present(&names, &[PERIOD]).is_empty() {
            return Err(Error::data("following PNAD Contínua's people needs Ano and Trimestre"));
        }
        let mut wanted = panel_columns(self.table, self.asked)?;
        wanted.extend(present(&names, &[&[PERIOD, VISIT, AGE][..], &SEX_AND_REGION].concat()));
        if links {
            wanted.extend(Roster::new(self.table)?.names());
        }
        Ok(wanted.into_iter().map(str::to_owned).collect())
    }

    /// The person of each row.
    pub fn people(&self, progress: &Progress) -> Result<Groups> {
        let mut roster = Roster::new(self.table)?;
        roster.add(self.table.read_all(&roster.names())?.columns(), progress)?;
        let people: Vec<u32> = roster.link(progress)?.iter().map(|link| link.person).collect();
        let count = people.iter().max().map_or(0, |&last| last as usize + 1);
        Groups::from_codes(people, count).map_err(|error| Error::method("linking", error))
    }

    /// Those of the `first` period's rows whose dwelling is due for a visit in the second.
    pub fn due(&self, first: &[u32], [from, to]: &[String; 2]) -> Result<Vec<u32>> {
        // An annual file's period is its year.
        let index = |period: &String| match period.parse::<i32>() {
            Ok(year) => Ok(4 * year),
            Err(_) => period.parse().map(pnadc::Quarter::index),
        };
        let quarters = index(to)? - index(from)?;
        if quarters < 0 {
            let periods = setting("periods");
            return Err(Error::usage(format!("{to} is before {from}; give {periods} in order")));
        }
        let mut due = Vec::new();
        if present(&columns_of_every_file(self.table), &[VISIT]).is_empty() {
            if from.parse::<i32>().is_err() {
                return Err(Error::data(
                    "following PNAD Contínua's people needs V1016, the number of the visit, which \
                     tells who is due back",
                ));
            }
            // An annual file has one visit, and only the first is followed by another annual file.
            due.extend(first.iter().filter(|_| is_due(1, quarters)));
        } else {
            let frame = self.table.read_all(&[VISIT])?;
            let visits = codes(&frame, VISIT)?;
            for &row in first {
                let visit = visits[row as usize];
                if !(1..=VISITS).any(|known| f64::from(known) == visit) {
                    return Err(frame.bad_value(VISIT, row as usize, "a visit is one of 1 to 5"));
                }
                due.extend(is_due(visit as u8, quarters).then_some(row));
            }
        }
        if due.is_empty() {
            return Err(Error::data(format!(
                "{from} and {to} share nobody: a dwelling is visited only in five successive \
                 quarters, and none of {from} is due back in {to}"
            )));
        }
        Ok(due)
    }

    /// The design of those who are due back, from all rows of the `first` period.
    pub fn design(&self, first: &[u32]) -> Result<DesignSpec> {
        of_panel(self.table, self.asked, first)
    }

    /// What besides their state tells how likely these rows' people are to be found, with its names.
    pub fn attrition_keys(&self, rows: &[u32]) -> Result<(Vec<Groups>, Vec<&'static str>)> {
        let names =
            present(&columns_of_every_file(self.table), &[&[AGE][..], &SEX_AND_REGION].concat());
        let frame = self.table.read_all(&names)?.take(rows);
        let key = |name: &&str| {
            if *name != AGE {
                return Ok(frame.column(name)?.groups());
            }
            let band = |age: &f64| AGE_LIMITS.partition_point(|limit| limit <= age) as u64;
            let bands = AGE_LIMITS.len() as u64 + 1;
            Ok(Groups::from_bounded_keys(codes(&frame, AGE)?.iter().map(band), bands).0)
        };
        Ok((names.iter().map(key).collect::<Result<_>>()?, names))
    }
}
