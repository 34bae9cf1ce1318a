//! A page as HTML.

use super::grid::Grid;
use super::page::Page;
use super::printable;
use crate::Locale;

/// Its rules reach only our own element, since that may stand in someone else's page.
const STYLE: &str = "<style>
.amostra table { border-collapse: collapse; border-block: 2px solid; margin: 0.8em 0; }
.amostra thead { border-bottom: 1px solid; }
.amostra th, .amostra td { padding: 0.2em 0.7em; text-align: right; font-variant-numeric: tabular-nums; }
.amostra th { vertical-align: bottom; }
.amostra td:not(.words) { white-space: nowrap; }
.amostra .words { text-align: left; }
.amostra .mark { position: absolute; }
.amostra td { position: relative; }
.amostra p { margin: 0.15em 0; font-size: 0.85em; }
</style>
";

pub fn whole_page(page: &Page) -> String {
    format!(
        "<!doctype html>\n<html lang=\"{}\">\n<meta charset=\"utf-8\">\n<title>{}</title>\n\
         <body style=\"font-family: sans-serif\">\n{}</body>\n</html>\n",
        page.locale.tag(),
        escaped(page.title()),
        element(page)
    )
}

pub fn element(page: &Page) -> String {
    let mut html = format!("<div class=\"amostra\">\n{STYLE}");
    if !page.title().is_empty() {
        html += &format!("<h4>{}</h4>\n", escaped(page.title()));
    }
    for (grid, lines) in page.sections(true) {
        html.extend(grid.map(|grid| table(grid, page.locale)));
        html.extend(lines.iter().map(|line| format!("<p>{}</p>\n", escaped(line))));
    }
    html + "</div>\n"
}

fn table(grid: &Grid, locale: Locale) -> String {
    let class = |on_the_left| if on_the_left { " class=\"words\"" } else { "" };
    let mut html = "<table>\n<thead><tr>".to_owned();
    for column in &grid.columns {
        let heading = escaped(&printable(&column.heading));
        html += &format!("<th scope=\"col\"{}>{heading}</th>", class(column.on_the_left));
    }
    html += "</tr></thead>\n<tbody>\n";
    for row in 0..grid.height() {
        html += "<tr>";
        for column in &grid.columns {
            let cell = &column.cells[row];
            let mark = if cell.is_marked() { "<span class=\"mark\">*</span>" } else { "" };
            let text = escaped(&cell.text(locale));
            html += &format!("<td{}>{text}{mark}</td>", class(column.on_the_left));
        }
        html += "</tr>\n";
    }
    html + "</tbody>\n</table>\n"
}

/// Text in which nothing is markup.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
