//! Conditional means over the rows that they summarise.

use std::collections::HashMap;

use serde_json::Value;
use stat_formula::{Column, Numbers};

use super::Cef;
use crate::figure::{Axis, Figure, Layer, Panel};
use crate::settings::choices;
use crate::view::{View, jitter};
use crate::{Frame, Keys, Options, Report, Result};

/// More rows than this are a cloud, on whose scale the means lie flat.
const MOST_POINTS_UNASKED: usize = 10_000;

/// What the plot of a [`Cef`] shows beside the means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Drawn {
    /// Nothing.
    Means,
    /// The rows themselves.
    Points,
    /// A line through the means.
    Join,
    /// The least-squares line.
    Line,
}

choices!(Drawn { "means" => Means, "points" => Points, "join" => Join, "line" => Line });

/// The plot of a report whose rows start with `keys`. `binned` is the column that was cut into bins.
pub(super) fn draw(
    cef: &Cef,
    report: &Report,
    frame: &Frame,
    binned: Option<&str>,
    options: &Options,
) -> Result<Figure> {
    let y = frame.numbers(&cef.y)?;
    let is_binary = y.iter().all(|&y| y == 0.0 || y == 1.0);
    let shows = |part| match (&cef.draw[..], part) {
        ([], Drawn::Points) => frame.len() <= MOST_POINTS_UNASKED && !is_binary,
        ([], _) => binned.is_some(),
        (asked, _) => asked.contains(&part),
    };
    let others = cef.x.iter().filter(|name| binned.is_some_and(|binned| binned != *name));
    let keys = frame.keys_to_show(&options.by.iter().chain(others).collect::<Vec<_>>())?;
    let columns = Column::all_of(&report.rows)?;
    let (key_columns, rest) = columns.split_at(keys.columns().len());
    let panel_of = groups_of(key_columns, &keys, report.rows.num_rows());

    // The places of the rows and of the means along the axis of x.
    let (x_axis, x, places): (_, Numbers, Numbers) = match binned {
        Some(name) => {
            let (x, places) = (frame.numbers(name)?, report.numbers("x_mean")?);
            let view = View::of([&x[..]]).including(places.iter().copied());
            (if shows(Drawn::Points) { view.axis(name) } else { Axis::new(name) }, x, places)
        }
        None => {
            let cells = frame.keys_to_show(&cef.x)?;
            let names = (0..cells.groups().count()).map(|cell| cells.label(cell));
            let codes = cells.groups().codes().iter().zip(0..);
            let places = groups_of(&rest[..cef.x.len()], &cells, panel_of.len());
            (
                Axis::categories(cef.x.join(", "), names),
                codes.map(|(&code, row)| f64::from(code) + jitter(row)).collect(),
                places.into_iter().map(|cell| cell as f64).collect(),
            )
        }
    };
    let means = report.numbers("estimate")?;
    let (lows, highs) = (report.numbers("conf_low")?, report.numbers("conf_high")?);
    let y_axis = match shows(Drawn::Points) {
        true => View::of([&y[..]]).including(means.iter().copied()).axis(&cef.y),
        false if is_binary => share_axis(&cef.y, &lows, &highs),
        false => Axis::new(&cef.y),
    };

    let summaries = report.summary.get("groups").and_then(Value::as_array);
    let whole = [Value::Object(report.summary.clone())];
    let summaries = summaries.map_or(&whole[..], Vec::as_slice);
    let (members, all): (_, Vec<u32>) =
        (keys.groups().members(), (0..means.len() as u32).collect());
    let mut panels = Vec::new();
    for (index, own) in
        all.chunk_by(|&a, &b| panel_of[a as usize] == panel_of[b as usize]).enumerate()
    {
        let group = panel_of[own[0] as usize];
        let pick = |all: &Numbers, rows: &[u32]| stat_types::gather(all, rows);
        let [places, means, lows, highs] =
            [&places, &means, &lows, &highs].map(|all| pick(all, own));
        let series = if binned.is_some() { "mean in a bin" } else { "" };
        let mut layers = Vec::new();
        if shows(Drawn::Points) {
            let rows = members.of(group);
            layers.push(Layer::points(pick(&x, rows), pick(&y, rows)).muted());
        }
        layers.extend(shows(Drawn::Join).then(|| Layer::line(&places, &means).series(series)));
        layers.push(Layer::intervals(&places, &means, lows, highs).series(series));
        let figure =
            |name: &str| summaries.get(index)?[name].as_f64().filter(|_| shows(Drawn::Line));
        if let (Some(intercept), Some(slope)) = (figure("intercept"), figure("slope")) {
            let ends = [places[0], places[places.len() - 1]];
            let line = Layer::line(ends, ends.map(|x| intercept + slope * x));
            layers.push(line.series("least-squares line").dashed());
        }
        let placed =
            layers.into_iter().map(|layer| if binned.is_some() { layer } else { layer.flip() });
        panels.push(Panel::new(keys.label(group)).layers(placed));
    }

    let level = options.level;
    let mut caption =
        format!("Whiskers are {level} confidence intervals. Some may be shorter than their dot.");
    if report.numbers("n")?.contains(&1.0) {
        caption += " A mean of one row has none.";
    }
    let axes =
        if binned.is_some() { Figure::new(x_axis, y_axis) } else { Figure::new(y_axis, x_axis) };
    Ok(axes.caption(caption).panels(panels))
}

/// The group among `keys` that each of a report's rows names in these columns.
fn groups_of(columns: &[Column], keys: &Keys, rows: usize) -> Vec<usize> {
    let name = |columns: &[Column], row| -> Vec<Option<String>> {
        columns.iter().map(|column| column.text(row).map(Into::into)).collect()
    };
    let groups = 0..keys.groups().count();
    let known: HashMap<_, _> = groups.map(|group| (name(keys.columns(), group), group)).collect();
    (0..rows).map(|row| known.get(&name(columns, row)).copied().unwrap_or_default()).collect()
}

/// A textbook interval may pass 0 or 1, where no share lies.
fn share_axis(name: &str, lows: &[f64], highs: &[f64]) -> Axis {
    let low = if lows.iter().any(|&low| low < 0.0) { 0.0 } else { f64::NEG_INFINITY };
    let high = if highs.iter().any(|&high| high > 1.0) { 1.0 } else { f64::INFINITY };
    Axis::new(name).within(low, high)
}
