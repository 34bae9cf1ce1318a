//! A document in its reader's language, with its tables as cells.

use serde_json::Value;

use super::cell::Number;
use super::grid::{Grid, heading};
use super::{printable, rounding};
use crate::{Document, Error, Locale, Table};

/// Where a document is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    /// By the one who asked: fields by their names, with digits to spare.
    Terminal,
    /// The same, but with headings in words.
    Notebook,
    /// By anyone: whole, and with the digits that mean something.
    File,
}

/// Its sentences have no control characters.
pub struct Page {
    pub locale: Locale,
    /// The title, then the design.
    pub heading: Vec<String>,
    pub table: Option<Grid>,
    pub footer: Vec<String>,
    pub annexes: Vec<Grid>,
    /// Each figure, as `name: value`.
    pub summary: Vec<String>,
    pub notes: Vec<String>,
}

impl Page {
    pub fn of(document: &Document, medium: Medium, limit: usize) -> Result<Self, Error> {
        let locale = document.layout.locale;
        let grid = |table: &Table| {
            let most_rows = if medium == Medium::File { usize::MAX } else { table.most_rows };
            Grid::of(table, document, medium, limit.min(most_rows))
        };
        let say = |line: &String| printable(&locale.translate(line)).into_owned();
        let figure = |(name, value): (&String, &Value)| figure(name, value, document, medium);
        Ok(Self {
            locale,
            heading: document.heading.iter().map(|line| printable(line).into_owned()).collect(),
            table: document.table.as_ref().map(grid).transpose()?,
            footer: document.footer.iter().map(say).collect(),
            annexes: document.annexes.iter().map(grid).collect::<Result<_, _>>()?,
            summary: document.summary.iter().filter_map(figure).collect(),
            notes: document.notes.iter().map(say).collect(),
        })
    }

    pub fn title(&self) -> &str {
        self.heading.first().map_or("", String::as_str)
    }

    /// A published page, as each table with the small print under it. The design stands under the
    /// first, and the summary and notes under the last.
    pub fn sections(&self, has_brackets: bool) -> Vec<(Option<&Grid>, Vec<String>)> {
        let section = |grid: Option<_>| {
            let under = grid.into_iter().flat_map(|grid: &Grid| {
                grid.brackets.iter().filter(|_| has_brackets).chain(&grid.footnotes)
            });
            let lines: Vec<String> = under.map(|line| printable(line).into_owned()).collect();
            (grid.filter(|grid| !grid.columns.is_empty()), lines)
        };
        let mut sections = vec![section(self.table.as_ref())];
        sections[0].1.extend(self.heading.iter().skip(1).chain(&self.footer).cloned());
        sections.extend(self.annexes.iter().map(|annex| section(Some(annex))));
        let last = &mut sections[self.annexes.len()].1;
        last.extend((!self.summary.is_empty()).then(|| self.summary.join("; ")));
        let lead = self.locale.heading("note").unwrap_or_default();
        last.extend(self.notes.iter().map(|note| format!("{lead}: {note}")));
        sections
    }
}

/// One figure of the summary, if it is a single value that is worth showing.
fn figure(name: &str, value: &Value, document: &Document, medium: Medium) -> Option<String> {
    let locale = document.layout.locale;
    let has_thousands = medium == Medium::File && name != "seed";
    let value = match value {
        _ if name == "dropped" && *value == 0 => return None,
        Value::Number(number) if number.is_f64() => {
            let form = rounding::by_name(name).unwrap_or(rounding::PLAIN);
            Number { has_thousands, ..Number::new(number.as_f64()?, form) }.text(locale)
        }
        Value::Number(count) if has_thousands => locale.number(&count.to_string(), true),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        Value::String(text) => locale.value(name, text).to_owned(),
        Value::Object(counts) if name == "dropped_by_variable" => {
            let counts = counts.iter().filter(|(_, count)| **count != 0);
            let counts: Vec<_> = counts.map(|(name, count)| format!("{name} {count}")).collect();
            Some(counts.join(", ")).filter(|counts| !counts.is_empty())?
        }
        Value::Null | Value::Array(_) | Value::Object(_) => return None,
    };
    let in_words = medium != Medium::Terminal || locale != Locale::English;
    let known = heading(name, document.level, locale).filter(|_| in_words);
    Some(printable(&format!("{}: {value}", known.as_deref().unwrap_or(name))).into_owned())
}
