//! A page as LaTeX.

use unicode_width::UnicodeWidthStr;

use super::grid::{Grid, Printed};
use super::page::Page;
use super::printable;
use crate::Locale;

/// In characters. Longer text wraps within its cell, and a longer heading is stacked.
const WIDEST_CELL: usize = 32;
const WIDEST_HEADING: usize = 12;

/// A table that is wider than the text stays centred, and reaches into both margins.
const OPENING: &str = r"% Needs \usepackage{booktabs,longtable}
\begingroup\small\setlength\tabcolsep{4pt}
\setlength\LTleft{-20cm plus 1fill}\setlength\LTright{\LTleft}
";

pub fn text(page: &Page) -> String {
    let mut text = OPENING.to_owned();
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
    let alignments: String =
        grid.columns.iter().map(|column| if column.on_the_left { 'l' } else { 'r' }).collect();
    let headings: Vec<String> = grid.columns.iter().map(|column| heading(column, locale)).collect();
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
                _ if cell.text(locale).width() > WIDEST_CELL => {
                    format!("\\parbox[t]{{{}em}}{{\\raggedright {text}\\strut}}", WIDEST_CELL / 2)
                }
                _ => text,
            };
            text + if cell.is_marked() { "\\rlap{*}" } else { "" }
        };
        text += &(grid.columns.iter().map(cell).collect::<Vec<_>>().join(" & ") + " \\\\\n");
    }
    text + "\\end{longtable}\n"
}

fn heading(column: &Printed, locale: Locale) -> String {
    let widest = column.cells.iter().map(|cell| cell.text(locale).width()).max().unwrap_or(0);
    let room = widest.clamp(WIDEST_HEADING, WIDEST_CELL);
    let mut lines: Vec<String> = Vec::new();
    for word in printable(&column.heading).split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.width() + word.width() < room => *line += &format!(" {word}"),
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
