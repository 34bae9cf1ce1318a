//! Estimates with their intervals, as a plot.

use amostra_render::TOTAL;
use stat_formula::{Column, Kind, Numbers};
use stat_types::metadata::CATEGORIES;
use stat_types::{Groups, Level};

use crate::figure::{Axis, Figure, Layer, Panel};
use crate::pnadc::PERIOD;
use crate::{Report, Result};

/// A key gives colours, and the remaining keys panels, only if they have no more levels than this.
const MOST_SERIES: usize = 8;
const MOST_PANELS: usize = 30;
/// A line through more points than this gets a band in place of whiskers.
const MOST_WHISKERS: usize = 8;

/// What each of the columns that name a row does in the plot.
struct Roles<'a> {
    /// Their combinations lie along the axis.
    axis: Vec<&'a Column>,
    /// Whether the axis is one key that has an order, so that lines join the estimates.
    is_ordered: bool,
    colour: Option<&'a Column>,
    panels: Vec<&'a Column>,
}

impl<'a> Roles<'a> {
    fn of(mut keys: Vec<&'a Column>, rows: usize) -> Self {
        let levels = |key: &Column| key.groups().count();
        let is_ordered = |key: &&Column| match key.kind() {
            Kind::Whole | Kind::Number => is_quantity(key),
            _ => key.name() == PERIOD && levels(key) > 1,
        };
        let ordered =
            (0..keys.len()).filter(|&at| is_ordered(&keys[at])).max_by_key(|&at| levels(keys[at]));
        let mut axis: Vec<_> =
            (!keys.is_empty()).then(|| keys.remove(ordered.unwrap_or(0))).into_iter().collect();
        let colour = keys.pop_if(|key| levels(key) <= MOST_SERIES);
        let fits = combinations(&keys, rows).count() <= MOST_PANELS;
        if !fits {
            axis.append(&mut keys);
        }
        Self { axis, is_ordered: ordered.is_some() && fits, colour, panels: keys }
    }
}

/// Whether a key's numbers measure something, as years and ages do. Codes have gaps, or count a few
/// categories from 0 or 1.
fn is_quantity(key: &Column) -> bool {
    const MOST_CODES: usize = 9;
    let Ok(levels) = key.factor().levels().numbers() else { return false };
    let levels: Vec<f64> = levels.iter().copied().filter(|level| !level.is_nan()).collect();
    let [first, _, .., last] = levels[..] else { return false };
    if levels.len() < 3 || levels.iter().any(|level| level.fract() != 0.0) {
        return levels.len() >= 3;
    }
    let step = levels.windows(2).map(|pair| pair[1] - pair[0]).fold(f64::INFINITY, f64::min);
    let is_year = |level: f64| (1800.0..2200.0).contains(&level);
    let is_nearly_full = (levels.len() - 1) as f64 >= 0.8 * (last - first) / step;
    let is_short_list = first <= 1.0 && step == 1.0 && levels.len() <= MOST_CODES;
    is_year(first) && is_year(last) || is_nearly_full && !is_short_list
}

/// The columns of the rows that have an estimate. A key with totals is text. If it was a quantity
/// or a period it is so again, without the totals, which have no place on its axis.
fn drawn(report: &Report) -> Result<Vec<Column>> {
    let rows_where = |columns: &[Column], is_kept: &dyn Fn(usize) -> bool| -> Vec<Column> {
        let rows: Vec<u32> =
            (0..columns[0].len()).filter(|&r| is_kept(r)).map(|r| r as u32).collect();
        columns.iter().map(|column| column.take(&rows)).collect()
    };
    let estimates = report.numbers("estimate")?;
    let mut columns = rows_where(&Column::all_of(&report.rows)?, &|row| !estimates[row].is_nan());
    for at in 0..columns.iter().take_while(|column| column.name() != "estimate").count() {
        let key = &columns[at];
        let is_part = |row: usize| key.text(row).is_none_or(|text| text != TOTAL);
        if (0..key.len()).all(is_part) {
            continue;
        }
        let mut parts = rows_where(&columns, &is_part);
        let number = |row| parts[at].text(row).map_or(Some(f64::NAN), |text| text.parse().ok());
        let numbers: Option<Vec<f64>> = (0..parts[at].len()).map(number).collect();
        match numbers.map(|numbers| Column::of_numbers(key.name(), numbers)) {
            Some(numbers) if is_quantity(&numbers) => parts[at] = numbers,
            _ if key.name() == PERIOD => {}
            _ => continue,
        }
        columns = parts;
    }
    Ok(columns)
}

/// The name of the estimates' axis: the variable if they are in its units, and else the statistic.
fn measure_name(report: &Report, only_term: Option<&str>) -> String {
    let title = report.heading.first().map_or("", String::as_str);
    match (title.split_once(" of ").map(|(statistic, _)| statistic), only_term) {
        _ if title.starts_with("Share with") => "share".to_owned(),
        _ if title.starts_with("Poverty in") => "FGT index".to_owned(),
        (Some("Mean" | "Quantiles"), Some(term)) => term.to_owned(),
        (Some(statistic), _) => statistic.to_owned(),
        (None, term) => term.unwrap_or("estimate").to_owned(),
    }
}

/// Each row as a point with its interval, named by the columns that stand before `estimate`. Along
/// a key of numbers or periods, lines join them. `null` is what comparisons are tested against.
/// Without any, a line along the key `cumulated_along` runs from corner to corner, beside the diagonal.
pub(super) fn figure(
    report: &Report,
    null: Option<f64>,
    cumulated_along: Option<&str>,
    level: Level,
) -> Result<Figure> {
    let columns = drawn(report)?;
    let count = columns[0].len();
    let named = |name: &str| columns.iter().find(|column| column.name() == name);
    let leading = columns.iter().take_while(|column| column.name() != "estimate");
    let keys = leading.filter(|column| match column.name() {
        "term" | "index" => false,
        "contrast" => column.groups().count() > 1,
        _ => true,
    });
    let Roles { axis, is_ordered, colour, mut panels } = Roles::of(keys.collect(), count);
    // These differ in their units, so each gets a panel with its own scale.
    let mut terms: Vec<&Column> = ["term", "index"].into_iter().filter_map(named).collect();
    terms.retain(|term| term.groups().count() > 1);
    panels.splice(0..0, terms.clone());

    let places = combinations(&axis, count);
    let name = axis.iter().map(|key| key.name()).collect::<Vec<_>>().join(", ");
    let (key_axis, positions) = match axis[..] {
        [key] if is_ordered && key.kind() != Kind::Text => (Axis::new(name), key.numbers()?),
        _ => {
            let names = (0..places.count()).map(|place| places.label(place));
            (
                Axis::categories(name, names),
                places.codes().iter().map(|&code| f64::from(code)).collect(),
            )
        }
    };
    let first = |name: &str| named(name).filter(|_| count > 0)?.text(0);
    let mut measure = measure_name(report, first("term").filter(|_| terms.is_empty()).as_deref());
    if let Some(contrast) = named("contrast").filter(|all| all.groups().count() == 1) {
        measure += &format!(": {}", contrast.text(0).unwrap_or_default());
    }
    let measure = Axis { free: !terms.is_empty(), ..Axis::new(measure) };
    let mut figure =
        if is_ordered { Figure::new(key_axis, measure) } else { Figure::new(measure, key_axis) };

    let field =
        |name: &str| named(name).map_or_else(|| Ok(vec![f64::NAN; count].into()), Column::numbers);
    let values = [positions, field("estimate")?, field("conf_low")?, field("conf_high")?];
    let has_bands = is_ordered && places.count() > MOST_WHISKERS;
    let (panels, colours) = (combinations(&panels, count), combinations(colour.as_slice(), count));
    let is_cumulated = null.is_none() && is_ordered && cumulated_along == Some(axis[0].name());
    if is_cumulated {
        figure.x = Axis { percent: true, ..Axis::new("share of the population, from the bottom") };
        figure.y = Axis { percent: true, ..Axis::new("share of the total") };
    }
    for (index, rows) in panels.members().iter().enumerate() {
        let guide = || is_cumulated.then(|| Layer::line([0.0, 1.0], [0.0, 1.0]).dashed().muted());
        let mut layers = Vec::from_iter(null.map(Layer::horizontal_rule).or_else(guide));
        for colour in 0..colours.count() {
            let mut rows = rows.to_vec();
            rows.retain(|&row| colours.codes()[row as usize] as usize == colour);
            let series = series(&values, rows, is_ordered, has_bands, is_cumulated).into_iter();
            layers.extend(series.map(|layer| layer.series(colours.label(colour))));
        }
        let upright = |layer: Layer| if is_ordered { layer } else { layer.flip() };
        figure = figure.panel(
            Panel::new(report.meaning(&panels.label(index)))
                .layers(layers.into_iter().map(upright)),
        );
    }

    let mut caption = format!(
        "{} are {level} confidence intervals.",
        if has_bands { "Bands" } else { "Whiskers" }
    );
    if values[0].iter().any(|position| position.is_nan()) {
        caption += &format!(" Rows with no {} are not drawn.", axis[0].name());
    }
    Ok(figure
        .title(report.title().unwrap_or_default())
        .caption(caption)
        .legend(colour.map_or("", Column::name)))
}

/// The layers of some rows, from their positions, estimates and limits.
fn series(
    values: &[Numbers; 4],
    mut rows: Vec<u32>,
    is_ordered: bool,
    has_bands: bool,
    is_cumulated: bool,
) -> Vec<Layer> {
    rows.sort_by(|&a, &b| values[0][a as usize].total_cmp(&values[0][b as usize]));
    let pick = |all: &Numbers| rows.iter().map(|&row| all[row as usize]).collect::<Vec<f64>>();
    let [x, estimate, low, high] = &values.each_ref().map(pick);
    let whole = |own: &[f64]| match is_cumulated && !own.is_empty() {
        true => [&[0.0], own, &[1.0]].concat(),
        false => own.to_vec(),
    };
    let line = Layer::line(whole(x), whole(estimate));
    match (is_ordered, has_bands) {
        (false, _) => vec![Layer::intervals(x, estimate, low, high)],
        (true, false) => vec![line, Layer::intervals(x, estimate, low, high)],
        (true, true) => vec![Layer::band(whole(x), whole(low), whole(high)), line],
    }
}

/// The combinations of some keys, each with its name. Words that state no order keep that of the rows.
fn combinations(keys: &[&Column], rows: usize) -> Groups {
    let ranks = |key: &&Column| -> Vec<u32> {
        let groups = key.groups();
        if key.kind() != Kind::Text || key.metadata(CATEGORIES).is_some() {
            return groups.codes().to_vec();
        }
        let firsts: Vec<u32> = groups.members().iter().map(|rows| rows[0]).collect();
        groups.codes().iter().map(|&code| firsts[code as usize]).collect()
    };
    let ranks: Vec<Vec<u32>> = keys.iter().map(ranks).collect();
    let (groups, _) =
        Groups::from_keys((0..rows).map(|row| ranks.iter().map(|r| r[row]).collect::<Vec<_>>()));
    let name = |rows: &[u32]| {
        // A number beside a category has no `level`, which is not a missing value.
        let missing = |key: &Column| (key.name() != "level").then(|| "(missing)".into());
        let texts =
            keys.iter().filter_map(|key| key.text(rows[0] as usize).or_else(|| missing(key)));
        texts.collect::<Vec<_>>().join(", ")
    };
    let names = groups.members().iter().map(name).collect();
    groups.clone().with_labels(names).unwrap_or(groups)
}
