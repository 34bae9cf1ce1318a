//! Estimates with their intervals, as a plot.

use stat_formula::Column;
use stat_types::{Groups, Level};

use crate::figure::{Axis, Figure, Layer, Panel};
use crate::{Report, Result};

/// The last key becomes colours if it has no more levels than this.
const MOST_SERIES: usize = 8;
/// Past this many, keys that are numbers go on a numeric axis.
const MOST_NUMBERED_CATEGORIES: usize = 12;

/// A panel per term, in which each row is a point with its interval, named by the columns that
/// stand before `estimate`. `null` is the value that comparisons are tested against.
pub(super) fn figure(report: &Report, null: Option<f64>, level: Level) -> Result<Figure> {
    let columns = Column::all_of(&report.rows)?;
    let leading = columns.iter().take_while(|column| column.name() != "estimate");
    let mut keys: Vec<&Column> =
        leading.filter(|column| !matches!(column.name(), "term" | "contrast")).collect();
    let term = report.column("term")?;
    let colours =
        keys.last().is_some_and(|last| keys.len() > 1 && last.groups().count() <= MOST_SERIES);
    let series = if colours { keys.pop() } else { None };
    let names = keys.iter().map(|key| key.name()).collect::<Vec<_>>().join(", ");
    let numbers =
        [report.numbers("estimate")?, report.numbers("conf_low")?, report.numbers("conf_high")?];

    let text = |column: &Column, row: u32| column.text(row as usize).map(String::from);
    let measure = report.column("contrast").ok().and_then(|contrast| text(&contrast, 0));
    let measure = measure.unwrap_or_else(|| "estimate".to_owned());
    let all_rows: Vec<u32> = (0..term.len() as u32).collect();
    let (terms, term_names) = in_order(&all_rows, |row| text(&term, row).unwrap_or_default());
    let mut figure = Figure::new(measure.as_str(), names.as_str());
    for (rows, term_name) in terms.members().iter().zip(&term_names) {
        let (places, labels) = in_order(rows, |row| {
            let parts: Vec<String> = keys.iter().filter_map(|key| text(key, row)).collect();
            if parts.is_empty() && !keys.is_empty() {
                "(missing)".to_owned()
            } else {
                parts.join(", ")
            }
        });
        let scale: Option<Vec<f64>> = labels.iter().map(|label| label.parse().ok()).collect();
        let scale = scale.filter(|_| labels.len() > MOST_NUMBERED_CATEGORIES);
        let mut panel = Panel::new(if term_names.len() > 1 { term_name } else { "" });
        panel = match scale {
            Some(_) => {
                panel.x(names.as_str()).y(measure.as_str()).layers(null.map(Layer::horizontal_rule))
            }
            None => (panel.x(measure.as_str()).y(Axis::categories(&names, &labels)))
                .layers(null.map(Layer::vertical_rule)),
        };
        let (groups, group_names) =
            in_order(rows, |row| series.and_then(|s| text(s, row)).unwrap_or_default());
        for (members, name) in groups.members().iter().zip(group_names) {
            let place = |&at: &u32| places.codes()[at as usize] as usize;
            let x = members
                .iter()
                .map(place)
                .map(|at| scale.as_ref().map_or(at as f64, |scale| scale[at]));
            let [estimate, low, high] = numbers
                .each_ref()
                .map(|all| members.iter().map(|&at| all[rows[at as usize] as usize]));
            let layer = Layer::intervals(x, estimate, low, high);
            let layer = if scale.is_some() { layer } else { layer.flip() };
            panel = panel.layer(if name.is_empty() { layer } else { layer.series(name) });
        }
        figure = figure.panel(panel);
    }
    let figure =
        figure.title(&report.heading[0]).caption(format!("Lines are {level} confidence intervals"));
    Ok(series.into_iter().fold(figure, |figure, series| figure.legend(series.name())))
}

/// Groups rows by a name, in the order in which the names first appear.
fn in_order(rows: &[u32], name: impl Fn(u32) -> String) -> (Groups, Vec<String>) {
    let (groups, names) = Groups::from_keys(rows.iter().map(|&row| name(row)));
    let members = groups.members();
    let (ordered, firsts) =
        Groups::from_keys(groups.codes().iter().map(|&code| members.of(code as usize)[0]));
    (
        ordered,
        firsts
            .iter()
            .map(|&first| names[groups.codes()[first as usize] as usize].clone())
            .collect(),
    )
}
