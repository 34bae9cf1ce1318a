//! A document as aligned text.

use std::borrow::Cow;
use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::grid::{Grid, Printed};
use super::page::{Medium, Page};
use crate::{Document, Locale};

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
        let page = Page::of(self, Medium::Terminal, limit).map_err(|_| fmt::Error)?;
        let mut sections = vec![lines(&page.heading)];
        sections.extend(page.table.iter().map(|grid| table(grid, page.locale)));
        sections.push(lines(&page.footer));
        sections.extend(page.annexes.iter().map(|grid| table(grid, page.locale)));
        sections.push(summary(&page.summary)?);
        sections.retain(|section| !section.is_empty());
        f.write_str(&sections.join("\n"))
    }
}

fn lines(lines: impl IntoIterator<Item: AsRef<str>>) -> String {
    lines.into_iter().map(|line| printable(line.as_ref()).into_owned() + "\n").collect()
}

fn table(grid: &Grid, locale: Locale) -> String {
    let texts = |column: &Printed| {
        let place = if column.has_marks { " " } else { "" };
        let cells = column.cells.iter().map(|cell| {
            cell.text(locale).into_owned() + if cell.is_marked() { "*" } else { place }
        });
        [printable(&column.heading).into_owned() + place].into_iter().chain(cells).collect()
    };
    let rows = aligned(grid, grid.columns.iter().map(texts).collect());
    let rows = rows.iter().map(|cells| cells.join("  ").trim_end().to_owned() + "\n");
    rows.collect::<String>() + &lines(grid.lines_under())
}

/// The columns' texts as rows, each padded to the width of its column.
pub(super) fn aligned(grid: &Grid, columns: Vec<Vec<String>>) -> Vec<Vec<String>> {
    /// One long cell must not pad every other row to its length.
    const WIDEST: usize = 100;
    let mut rows = vec![Vec::new(); columns.first().map_or(0, Vec::len)];
    for (column, texts) in grid.columns.iter().zip(columns) {
        let width = texts.iter().map(|text| text.width()).max().unwrap_or_default().min(WIDEST);
        for (row, text) in rows.iter_mut().zip(texts) {
            let padding = " ".repeat(width.saturating_sub(text.width()));
            row.push(if column.on_the_left { text + &padding } else { padding + &text });
        }
    }
    rows
}

/// The summary's figures, a few to a line.
fn summary(entries: &[String]) -> Result<String, fmt::Error> {
    const LINE_WIDTH: usize = 96;
    let mut filled: Vec<String> = Vec::new();
    for entry in entries {
        match filled.last_mut() {
            Some(line) if line.width() + entry.width() < LINE_WIDTH => write!(line, "   {entry}")?,
            _ => filled.push(entry.clone()),
        }
    }
    Ok(lines(filled))
}
