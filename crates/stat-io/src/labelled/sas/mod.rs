//! SAS's data sets, their catalogues of formats, and its transport files.
//!
//! Only the last have a specification: SAS's technical papers TS-140 and TS-140-2. The others are
//! read as Shotwell's "SAS7BDAT Database Binary Format" and the ReadStat project have worked out.

pub(super) mod catalog;
mod compression;
pub(super) mod dataset;
mod pages;
pub(super) mod transport;

use std::io;

pub(super) use self::pages::{is_catalog, is_sas};
use super::binary::{require, unpadded};
use super::cell::Cell;
use super::time::Time;
use super::variable::Variable;

/// Formats of days. Those of the first line also come with a letter for their separator.
const DATES: [&str; 2] = [
    "DDMMYY MMDDYY MMYY YYMM YYMMDD YYQ YYQR",
    "B8601DA DATE DAY DOWNAME E8601DA EURDFDD EURDFDE EURDFMY EURDFWDX EURDFWKX IS8601DA JULDAY \
     JULIAN MINGUO MONNAME MONTH MONYY NENGO NLDATE NLDATEL NLDATEM NLDATES NLDATEW NLDATEYM QTR \
     QTRR WEEKDATE WEEKDATX WEEKDAY WEEKU WEEKV WEEKW WORDDATE WORDDATX YEAR YYMON",
];
/// Formats of seconds since 1960. Those of durations, such as `TIME`, leave plain seconds.
const MOMENTS: &str = "B8601DN B8601DT B8601DX B8601DZ DATEAMPM DATETIME DTDATE DTMONYY DTWKDATX \
    DTYEAR DTYYQC E8601DN E8601DT E8601DX E8601DZ EURDFDT IS8601DN IS8601DT IS8601DZ MDYAMPM NLDATM";

/// A variable of `number`s, or else of text.
fn variable(number: Option<Cell>, offset: usize, len: usize) -> io::Result<Variable> {
    require(number.is_none() || (2..=8).contains(&len), "a number has an impossible length")?;
    Ok(Variable::new(number.unwrap_or(Cell::Padded), offset, len))
}

/// Gives a variable its display format, which makes it a date or names its labels.
fn set_format(variable: &mut Variable, format: &[u8]) {
    variable.label_name = format_name(format);
    let name = String::from_utf8_lossy(&variable.label_name);
    let is_among = |list: &str, name: &str| list.split(' ').any(|own| own == name);
    let stem = name.strip_suffix(['B', 'C', 'D', 'N', 'P', 'S']).unwrap_or(&name);
    let is_date = DATES.iter().any(|list| is_among(list, &name)) || is_among(DATES[0], stem);
    let moment = is_among(MOMENTS, &name).then_some(Time::Seconds);
    variable.time = is_date.then_some(Time::Days).or(moment).filter(|_| !variable.cell.is_text());
}

/// In capitals, and without the width and decimals of `DATE9.`.
fn format_name(format: &[u8]) -> Vec<u8> {
    let mut name = unpadded(format).to_ascii_uppercase();
    while name.pop_if(|last| last.is_ascii_digit() || *last == b'.').is_some() {}
    name
}
