//! A page as GitHub's Markdown.

use unicode_width::UnicodeWidthStr;

use super::grid::{Grid, Printed};
use super::page::Page;
use super::printable;
use super::text::aligned;
use crate::Locale;

pub fn text(page: &Page) -> String {
    let mut blocks = Vec::new();
    if !page.title().is_empty() {
        blocks.push(format!("### {}\n", escaped(page.title())));
    }
    for (grid, lines) in page.sections(true) {
        blocks.extend(grid.map(|grid| table(grid, page.locale)));
        blocks.extend(lines.iter().map(|line| paragraph(line)));
    }
    blocks.join("\n")
}

fn table(grid: &Grid, locale: Locale) -> String {
    let texts = |column: &Printed| {
        let cells = column
            .cells
            .iter()
            .map(|cell| escaped(&cell.text(locale)) + if cell.is_marked() { "\\*" } else { "" });
        let heading = escaped(&printable(&column.heading));
        let dashes = "-".repeat(heading.width().clamp(3, 100) - 1);
        let rule = if column.on_the_left { format!(":{dashes}") } else { format!("{dashes}:") };
        [heading, rule].into_iter().chain(cells).collect()
    };
    let rows = aligned(grid, grid.columns.iter().map(texts).collect());
    rows.iter().map(|cells| format!("| {} |\n", cells.join(" | "))).collect()
}

/// A line that starts no list or rule.
fn paragraph(line: &str) -> String {
    let line = escaped(line.trim_start());
    let (number, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    let starts_block = rest.starts_with(['-', '+', '=', '.', ')']);
    format!("{number}{}{rest}\n", if starts_block { "\\" } else { "" })
}

/// Text in which nothing is markup.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let is_markup = match letter {
            '&' => letters.peek().is_some_and(|next| !next.is_whitespace()),
            _ => "\\`*_[]<>|#~$".contains(letter),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([letter]));
    }
    escaped
}
