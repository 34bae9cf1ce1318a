//! The reports of several models as one, which shows them side by side.

use amostra_render::Table;
use serde_json::{Map, Value};

use crate::report::{Rows, keyed_batch};
use crate::{Column, Message, Report, Result};

/// Stacks the reports, whose rows start with so many `keys`. `model` follows those.
pub(super) fn side_by_side(reports: &[Report], keys: usize) -> Result<Report> {
    let mut all = Report::new(stacked(reports, keys)?).with_context_of(&reports[0]);
    all.view = Some(
        Table::new(all.rows.clone())
            .wide(&["model".to_owned()])
            .map_err(|error| crate::Error::data(error.to_string()))?,
    );
    all.heading.push("Regressions side by side".to_owned());
    for (report, number) in reports.iter().zip(1..) {
        all.heading.push(format!("{number}. {}", report.heading.join("; ")));
    }
    all.footer = merged(reports, |report| report.footer.clone());
    let notes = merged(reports, |report| {
        report.notes.iter().map(|note| note.marked().to_owned()).collect()
    });
    all.notes = notes.into_iter().map(Message::from).collect();
    all.summary.insert("groups".to_owned(), summaries(reports, keys).into());

    let sizes =
        |report: &Report| report.numbers("n").map(|n| n.iter().copied().fold(0.0, f64::max)).ok();
    if reports.iter().any(|report| sizes(report) != sizes(&reports[0])) {
        all.note("the models rest on different rows, so their coefficients may differ for that reason alone");
    }
    Ok(all)
}

fn stacked(reports: &[Report], keys: usize) -> Result<arrow_array::RecordBatch> {
    let (mut groups, mut results) = (Rows::default(), Rows::default());
    for (report, number) in reports.iter().zip(1_usize..) {
        let columns = Column::all_of(&report.rows)?;
        for row in 0..report.rows.num_rows() {
            let mut cells = groups.push(0);
            columns[..keys].iter().for_each(|key| _ = cells.copy(key, row));
            let mut cells = results.push(0);
            cells.set("model", number);
            columns[keys..].iter().for_each(|column| _ = cells.copy(column, row));
        }
    }
    let groups = if keys == 0 { Vec::new() } else { Column::all_of(&groups.finish(None)?)? };
    keyed_batch(groups, Column::all_of(&results.finish(None)?)?)
}

/// The lines of all reports, each once. One that only some have names them.
fn merged(reports: &[Report], lines_of: impl Fn(&Report) -> Vec<String>) -> Vec<String> {
    let mut lines: Vec<(String, Vec<String>)> = Vec::new();
    for (report, number) in reports.iter().zip(1_usize..) {
        for line in lines_of(report) {
            match lines.iter_mut().find(|(known, _)| *known == line) {
                Some((_, owners)) => owners.push(number.to_string()),
                None => lines.push((line, vec![number.to_string()])),
            }
        }
    }
    let attributed = |(line, owners): (String, Vec<String>)| match owners.len() {
        count if count >= reports.len() => line,
        _ => format!("{line} (model {})", owners.join(", ")),
    };
    lines.into_iter().map(attributed).collect()
}

/// The figures of each model, or of each model in each group.
fn summaries(reports: &[Report], keys: usize) -> Vec<Value> {
    let mut all = Vec::new();
    for (report, number) in reports.iter().zip(1_usize..) {
        let mut shared = report.summary.clone();
        let groups = match shared.shift_remove("groups") {
            Some(Value::Array(groups)) => groups,
            _ => vec![Map::new().into()],
        };
        for group in groups.iter().filter_map(Value::as_object) {
            let mut figures = Map::new();
            for (name, value) in group.iter().take(keys) {
                figures
                    .insert(if name == "model" { "by_model" } else { name }.into(), value.clone());
            }
            figures.insert("model".to_owned(), number.into());
            figures.extend(group.clone().into_iter().skip(keys).chain(shared.clone()));
            all.push(figures.into());
        }
    }
    all
}
