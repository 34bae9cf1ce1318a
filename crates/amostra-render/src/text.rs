//! A document as aligned text.

use std::borrow::Cow;
use std::fmt::{self, Write};

use arrow_array::RecordBatch;
use serde_json::{Map, Value};
use stat_formula::{Column, Kind, Scope};
use unicode_width::UnicodeWidthStr;

use crate::rounding::{self, IMPRECISE_CV, ON_ESTIMATE_SCALE};
use crate::{Document, Table};

/// Columns that every result has, but that are worth a reader's eye only where they hold something.
const OCCASIONAL: [&str; 5] =
    ["skipped_replicates", "adjusted_se", "adjusted_df", "skewness", "note"];

/// Text from the data with its control characters escaped, so that it cannot steer a terminal or
/// break a line.
pub fn printable(text: &str) -> Cow<'_, str> {
    let reorders = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_unsafe = |letter: char| letter.is_control() || reorders(letter);
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let shown = |letter: char| {
        if is_unsafe(letter) { letter.escape_default().to_string() } else { letter.into() }
    };
    text.chars().map(shown).collect()
}

/// A precision, as in `{document:.20}`, limits the rows shown.
impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = f.precision().unwrap_or(usize::MAX);
        let shown = |Table { rows, most_rows }: &Table| table(rows, limit.min(*most_rows));
        let mut sections = vec![lines(&self.heading)?];
        sections.extend(self.table.as_ref().map(shown).transpose()?);
        sections.push(lines(&self.footer)?);
        for annex in &self.annexes {
            sections.push(shown(annex)?);
        }
        sections.push(summary(&self.summary)?);
        sections.retain(|section| !section.is_empty());
        f.write_str(&sections.join("\n"))
    }
}

fn lines(lines: impl IntoIterator<Item: AsRef<str>>) -> Result<String, fmt::Error> {
    let mut text = String::new();
    lines.into_iter().try_for_each(|line| writeln!(text, "{}", printable(line.as_ref())))?;
    Ok(text)
}

/// A column ready to print: its name, then its cells.
struct Printed {
    cells: Vec<String>,
    width: usize,
    on_the_left: bool,
}

fn table(batch: &RecordBatch, limit: usize) -> Result<String, fmt::Error> {
    let mut text = String::new();
    if batch.num_columns() == 0 {
        return Ok(text);
    }
    let shown = batch.slice(0, batch.num_rows().min(limit));
    let numbers = |name: &str| Scope::column(&shown, name).and_then(|column| column.numbers()).ok();
    let decimals = (numbers("estimate").or_else(|| numbers("fit")).zip(numbers("std_error")))
        .map(|(estimates, errors)| rounding::decimals_by_error(&estimates, &errors));
    let mut columns = Column::all_of(&shown).map_err(|_| fmt::Error)?;
    columns.retain(|column| !(OCCASIONAL.contains(&column.name()) && is_blank(column)));
    // A simulated measure is shown with its Monte Carlo error in brackets.
    let mcse = |name: &str| numbers(&format!("{name}_mcse")).filter(|_| decimals.is_none());
    columns
        .retain(|column| column.name().strip_suffix("_mcse").is_none_or(|of| mcse(of).is_none()));
    let print = |column: &Column| match mcse(column.name()).zip(column.numbers().ok()) {
        Some((errors, values)) => with_errors(column.name(), &values, &errors),
        None => printed(column, decimals.as_deref()),
    };
    let columns: Vec<Printed> = columns.iter().map(print).collect();

    for line in 0..=shown.num_rows() {
        let start = text.len();
        for column in &columns {
            let cell = &column.cells[line];
            let padding = std::iter::repeat_n(' ', column.width.saturating_sub(cell.width()));
            let (before, after) =
                if column.on_the_left { (None, Some(padding)) } else { (Some(padding), None) };
            text.extend(before.into_iter().flatten());
            text.push_str(cell);
            text.extend(after.into_iter().flatten());
            text.push_str("  ");
        }
        text.truncate(start + text[start..].trim_end().len());
        text.push('\n');
    }
    if batch.num_rows() > limit {
        writeln!(text, "… and {} more rows", batch.num_rows() - limit)?;
    }
    if numbers("cv").is_some_and(|cvs| cvs.iter().any(|&cv| cv > IMPRECISE_CV)) {
        writeln!(text, "* imprecise: the CV is over {}%", 100.0 * IMPRECISE_CV)?;
    }
    Ok(text)
}

fn with_errors(name: &str, values: &[f64], errors: &[f64]) -> Printed {
    let cell = |(&value, &error): (&f64, &f64)| match value.is_nan() {
        true => "-".to_owned(),
        false => rounding::with_error(value, error),
    };
    let header = printable(name).into_owned();
    let cells: Vec<String> =
        [header].into_iter().chain(values.iter().zip(errors).map(cell)).collect();
    let width = cells.iter().map(|cell| cell.width()).max().unwrap_or_default();
    Printed { cells, width, on_the_left: false }
}

/// Whether a column holds nothing but nulls and zeros.
fn is_blank(column: &Column) -> bool {
    (0..column.len()).all(|row| column.text(row).is_none_or(|text| text == "0"))
}

fn printed(column: &Column, decimals: Option<&[Option<usize>]>) -> Printed {
    /// One long cell must not pad every other row to its length.
    const WIDEST: usize = 100;
    let (name, column) = (column.name(), column.labelled());
    let numbers = (column.kind() == Kind::Number).then(|| column.numbers().ok()).flatten();
    let by_name = rounding::by_name(name);
    let by_error = decimals.filter(|_| ON_ESTIMATE_SCALE.contains(&name));
    let shared = numbers
        .as_ref()
        .filter(|_| by_error.is_none())
        .and_then(|all| rounding::shared_decimals(all));
    let blank = if name == "note" {
        ""
    } else if name == "cv" {
        "- "
    } else {
        "-"
    };
    let cell = |row| match (&numbers, by_name) {
        (None, _) => {
            column.text(row).map_or(blank.to_owned(), |text| printable(&text).into_owned())
        }
        (Some(numbers), _) if numbers[row].is_nan() => blank.to_owned(),
        (Some(numbers), Some(form)) => form(numbers[row]),
        (Some(numbers), None) => match by_error.map_or(shared, |decimals| decimals[row]) {
            Some(decimals) => rounding::fixed(numbers[row], decimals),
            None => rounding::plain(numbers[row]),
        },
    };
    // The cells of `cv` end in a place for the mark.
    let header = if name == "cv" { "cv ".to_owned() } else { printable(name).into_owned() };
    let cells: Vec<String> = [header].into_iter().chain((0..column.len()).map(cell)).collect();
    let width = cells.iter().map(|cell| cell.width()).max().unwrap_or_default().min(WIDEST);
    Printed { cells, width, on_the_left: matches!(column.kind(), Kind::Text | Kind::Boolean) }
}

/// The summary's single figures, a few to a line.
fn summary(summary: &Map<String, Value>) -> Result<String, fmt::Error> {
    const LINE_WIDTH: usize = 96;
    let mut filled: Vec<String> = Vec::new();
    for (name, value) in summary {
        let value = match value {
            _ if name == "dropped" && *value == 0 => continue,
            Value::Number(number) if number.is_f64() => rounding::by_name(name)
                .unwrap_or(rounding::plain)(
                number.as_f64().ok_or(fmt::Error)?
            ),
            Value::Number(_) | Value::Bool(_) => value.to_string(),
            Value::String(text) => text.clone(),
            Value::Null | Value::Array(_) | Value::Object(_) => continue,
        };
        let entry = format!("{name}: {}", value.trim_end());
        match filled.last_mut() {
            Some(line) if line.width() + entry.width() < LINE_WIDTH => write!(line, "   {entry}")?,
            _ => filled.push(entry),
        }
    }
    lines(filled)
}
