//! Estimates with their intervals, as a plot.

use stat_formula::{Column, Kind, Numbers};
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
            Kind::Whole | Kind::Number => levels(key) > 2,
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

/// Each row as a point with its interval, named by the columns that stand before `estimate`. Along
/// a key of numbers or periods, lines join them. `null` is what comparisons are tested against.
pub(super) fn figure(report: &Report, null: Option<f64>, level: Level) -> Result<Figure> {
    let estimates = report.numbers("estimate")?;
    let drawn: Vec<u32> =
        (0..estimates.len() as u32).filter(|&row| !estimates[row as usize].is_nan()).collect();
    let columns: Vec<Column> =
        Column::all_of(&report.rows)?.iter().map(|c| c.take(&drawn)).collect();
    let named = |name: &str| columns.iter().find(|column| column.name() == name);
    let leading = columns.iter().take_while(|column| column.name() != "estimate");
    let keys = leading.filter(|column| !matches!(column.name(), "term" | "contrast"));
    let Roles { axis, is_ordered, colour, mut panels } = Roles::of(keys.collect(), drawn.len());
    let terms = named("term").filter(|term| term.groups().count() > 1);
    panels.splice(0..0, terms);

    let places = combinations(&axis, drawn.len());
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
    let measure =
        named("contrast").filter(|_| !drawn.is_empty()).and_then(|contrast| contrast.text(0));
    let measure = Axis { free: terms.is_some(), ..Axis::new(measure.unwrap_or("estimate".into())) };
    let mut figure =
        if is_ordered { Figure::new(key_axis, measure) } else { Figure::new(measure, key_axis) };

    let field = |name: &str| Ok::<_, crate::Error>(report.column(name)?.take(&drawn).numbers()?);
    let values = [positions, field("estimate")?, field("conf_low")?, field("conf_high")?];
    let has_bands = is_ordered && places.count() > MOST_WHISKERS;
    let (panels, colours) =
        (combinations(&panels, drawn.len()), combinations(colour.as_slice(), drawn.len()));
    let (members, terms) = (panels.members(), combinations(terms.as_slice(), drawn.len()));
    let mut members: Vec<(usize, &[u32])> = members.iter().enumerate().collect();
    members.sort_by_key(|(_, rows)| terms.codes()[rows[0] as usize]);
    for (index, rows) in members {
        let mut layers = Vec::from_iter(null.map(Layer::horizontal_rule));
        for colour in 0..colours.count() {
            let mut rows = rows.to_vec();
            rows.retain(|&row| colours.codes()[row as usize] as usize == colour);
            let series = series(&values, rows, is_ordered, has_bands).into_iter();
            layers.extend(series.map(|layer| layer.series(colours.label(colour))));
        }
        let upright = |layer: Layer| if is_ordered { layer } else { layer.flip() };
        figure =
            figure.panel(Panel::new(panels.label(index)).layers(layers.into_iter().map(upright)));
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
) -> Vec<Layer> {
    rows.sort_by(|&a, &b| values[0][a as usize].total_cmp(&values[0][b as usize]));
    let pick = |all: &Numbers| rows.iter().map(|&row| all[row as usize]).collect::<Vec<f64>>();
    let [x, estimate, low, high] = &values.each_ref().map(pick);
    match (is_ordered, has_bands) {
        (false, _) => vec![Layer::intervals(x, estimate, low, high)],
        (true, false) => vec![Layer::line(x, estimate), Layer::intervals(x, estimate, low, high)],
        (true, true) => vec![Layer::band(x, low, high), Layer::line(x, estimate)],
    }
}

/// The combinations of some keys, each with its name. The keys hold labels by now, so their order
/// is taken from the rows: a new name goes after that of the row before.
fn combinations(keys: &[&Column], rows: usize) -> Groups {
    let name = |row: usize| {
        // A number beside a category has no `level`, which is not a missing value.
        let missing = |key: &Column| (key.name() != "level").then(|| "(missing)".into());
        let texts = keys.iter().filter_map(|key| key.text(row).or_else(|| missing(key)));
        texts.collect::<Vec<_>>().join(", ")
    };
    let (groups, names) = Groups::from_keys((0..rows).map(name));
    let mut order: Vec<u32> = Vec::new();
    let mut is_placed = vec![false; groups.count()];
    for (row, &code) in groups.codes().iter().enumerate() {
        if !std::mem::replace(&mut is_placed[code as usize], true) {
            let before = order.iter().rposition(|&known| known == groups.codes()[row - 1]);
            order.insert(before.map_or(0, |at| at + 1), code);
        }
    }
    let mut rank = vec![0; order.len()];
    order.iter().enumerate().for_each(|(at, &code)| rank[code as usize] = at);
    let (ordered, _) = Groups::from_keys(groups.codes().iter().map(|&code| rank[code as usize]));
    let names = order.iter().map(|&code| names[code as usize].clone()).collect();
    ordered.clone().with_labels(names).unwrap_or(ordered)
}
