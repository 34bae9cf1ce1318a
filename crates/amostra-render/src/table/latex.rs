//! A page as LaTeX.

use unicode_width::UnicodeWidthStr;

use super::grid::{Grid, Printed};
use super::page::Page;
use super::printable;
use crate::Locale;

/// Longer words wrap within their column, and longer headings are stacked.
const WIDEST_CELL: usize = 32;
const WIDEST_HEADING: usize = 14;

pub fn text(page: &Page) -> String {
    let mut text = "% Needs \\usepackage{booktabs,longtable}\n\\begingroup\\small\n".to_owned();
    let mut title = Some(page.title()).filter(|title| !title.is_empty());
    for (grid, lines) in page.sections(true) {
        text.extend(grid.map(|grid| table(grid, title.take(), page.locale)));
        for line in title.take().into_iter().chain(lines.iter().map(String::as_str)) {
            text += &format!("\\noindent{{\\footnotesize {}\\par}}\n", escaped(line));
        }
    }
    text + "\\endgroup\n"
}

fn table(grid: &Grid, title: Option<&str>, locale: Locale) -> String {
    let alignment = |column: &Printed| {
        let is_long = column.cells.iter().any(|cell| cell.text(locale).width() > WIDEST_CELL);
        match (column.on_the_left, is_long) {
            (true, true) => "p{0.3\\linewidth}",
            (true, false) => "l",
            (false, _) => "r",
        }
    };
    let alignments: String = grid.columns.iter().map(alignment).collect();
    let headings: Vec<String> = grid.columns.iter().map(heading).collect();
    let head = format!("\\toprule\n{} \\\\\n\\midrule\n", headings.join(" & "));
    let mut text = format!("\\begin{{longtable}}{{{alignments}}}\n");
    text.extend(title.map(|title| format!("\\caption{{{}}} \\\\\n", escaped(title))));
    text += &format!("{head}\\endfirsthead\n{head}\\endhead\n\\bottomrule\n\\endfoot\n");
    for row in 0..grid.height() {
        let cell = |column: &Printed| {
            let cell = &column.cells[row];
            let text = escaped(&cell.text(locale));
            let text = match text.strip_prefix('-') {
                Some("") => "--".to_owned(),
                Some(digits) if !column.on_the_left => format!("$-${digits}"),
                _ => text,
            };
            text + if cell.is_marked() { "\\rlap{*}" } else { "" }
        };
        text += &(grid.columns.iter().map(cell).collect::<Vec<_>>().join(" & ") + " \\\\\n");
    }
    text + "\\end{longtable}\n"
}

fn heading(column: &Printed) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in printable(&column.heading).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + word.width() < WIDEST_HEADING => {
                *line += &format!(" {word}")
            }
            _ => lines.push(word.to_owned()),
        }
    }
    let lines: Vec<String> = lines.iter().map(|line| escaped(line)).collect();
    if lines.len() < 2 {
        return lines.concat();
    }
    let side = if column.on_the_left { 'l' } else { 'r' };
    format!("\\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{}\\end{{tabular}}", lines.join("\\\\"))
}

/// Text in which nothing is a command, an option of `\\` or a ligature. The symbols that amostra
/// itself writes, and pdfLaTeX lacks, become mathematics.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '{' | '}' | '$' | '&' | '#' | '_' | '%' => escaped.extend(['\\', letter]),
            '[' | ']' | '*' => escaped.extend(['{', letter, '}']),
            '-' | '\'' | ',' if escaped.ends_with(letter) => escaped.extend(['{', '}', letter]),
            _ => match command(letter) {
                Some(command) => escaped += command,
                None => escaped.push(letter),
            },
        }
    }
    escaped
}

fn command(letter: char) -> Option<&'static str> {
    Some(match letter {
        '\\' => "\\textbackslash{}",
        '^' => "\\textasciicircum{}",
        '~' => "\\textasciitilde{}",
        '`' => "\\textasciigrave{}",
        '"' => "\\texttt{\\char34}",
        '<' => "\\textless{}",
        '>' => "\\textgreater{}",
        '|' => "\\textbar{}",
        '−' => "$-$",
        '≥' => "$\\geq$",
        '≤' => "$\\leq$",
        '≠' => "$\\neq$",
        '∞' => "$\\infty$",
        'ρ' => "$\\rho$",
        'λ' => "$\\lambda$",
        _ => return None,
    })
}
