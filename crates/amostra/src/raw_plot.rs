//! Scatter and box plots of raw data.

use stat_types::Groups;

use crate::figure::{Axis, BoxSummary, Figure, Layer, Panel};
use crate::report::Rows;
use crate::settings::{Settings, choices};
use crate::{Analysis, Data, Error, Frame, Keys, Options, Report, Result};

/// A legend of more colours, or an axis of more boxes, cannot be read.
const MOST_COLOURS: usize = 28;
const MOST_BOXES: usize = 200;
const MOST_PANELS: usize = 100;

/// How the rows are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlotKind {
    /// A dot for each row.
    Scatter,
    /// A box for each category: quartiles, whiskers and outliers.
    Box,
}

choices!(PlotKind { "scatter" => Scatter, "box" => Box });

/// One of a plot's two axes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The horizontal one.
    X,
    /// The vertical one.
    Y,
}

choices!(Side { "x" => X, "y" => Y });

/// Draw a scatter or box plot of the raw data.
///
/// Each group of [`Options::by`] gets a panel.
///
/// ```
/// use amostra::raw_plot::RawPlot;
/// use amostra::{Data, Options};
///
/// let cars = Data::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/mtcars.csv"))?;
/// let report = RawPlot::new("mpg").run(&cars, &Options::default())?;
/// assert_eq!(report.numbers("median")?[0], 19.2);
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Debug, Clone, Settings)]
pub struct RawPlot {
    /// The column on the horizontal axis; without it, one box.
    #[setting(kind = Column)]
    pub x: Option<String>,
    /// The column on the vertical axis. If it holds categories and `x` numbers, boxes lie flat.
    #[setting(required, kind = Column)]
    pub y: String,
    /// What to draw; by default a scatter plot if both columns hold numbers, and otherwise boxes.
    pub kind: Option<PlotKind>,
    /// Give each category of this column a colour.
    #[setting(kind = Column, alias = "color")]
    pub colour: Option<String>,
    /// Make these axes logarithmic.
    pub log: Vec<Side>,
}

/// The rows that are drawn in one colour in one panel.
struct Batch<'a> {
    panel: usize,
    colour: usize,
    rows: &'a [u32],
}

impl RawPlot {
    /// A plot of this column.
    pub fn new(y: &str) -> Self {
        Self { y: y.to_owned(), ..Self::default() }
    }

    /// The plot. The report's rows are the figures behind each box, or the number of dots.
    ///
    /// # Errors
    /// Words where numbers are needed, a value that a logarithmic axis has no place for, or more
    /// colours, boxes or panels than can be read.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    fn scatter(
        &self,
        frame: &Frame,
        x: &str,
        batches: &[Batch],
        keys: &[&String],
    ) -> Result<(Figure, Vec<Layer>, Report)> {
        let (x_axis, xs) = numeric_axis(frame, x, self.log.contains(&Side::X))?;
        let (y_axis, ys) = numeric_axis(frame, &self.y, self.log.contains(&Side::Y))?;
        let keys = distinct_keys(frame, keys)?;
        let (mut layers, mut rows) = (Vec::new(), Rows::default());
        for batch in batches {
            layers.push(Layer::points(pick(&xs, batch.rows), pick(&ys, batch.rows)));
            rows.push(group_of(keys.groups(), batch.rows)).set("n", batch.rows.len());
        }
        let title = format!("{} against {}", y_axis.label, x_axis.label);
        let report = Report::on(frame.data(), rows.finish(Some(&keys))?);
        Ok((Figure::new(x_axis, y_axis).title(title), layers, report))
    }

    fn boxes(
        &self,
        frame: &Frame,
        batches: &[Batch],
        keys: &[&String],
    ) -> Result<(Figure, Vec<Layer>, Report)> {
        let (category, value, log, lies_flat) = match &self.x {
            Some(x) if frame.is_categorical(&self.y)? => {
                (Some(&self.y), x, self.log.contains(&Side::X), true)
            }
            x => (x.as_ref(), &self.y, self.log.contains(&Side::Y), false),
        };
        let (value_axis, values) = numeric_axis(frame, value, log)?;
        let categories = few_keys(frame, category.as_slice(), MOST_BOXES, "boxes")?;
        let keys = distinct_keys(frame, &[keys, category.as_slice()].concat())?;

        let (mut layers, mut rows) = (Vec::new(), Rows::default());
        for batch in batches {
            let mut members = vec![Vec::new(); categories.groups().count()];
            for &row in batch.rows {
                members[categories.groups().codes()[row as usize] as usize].push(row);
            }
            let mut boxes = Vec::new();
            for (place, members) in members.iter().enumerate() {
                let Some(summary) = BoxSummary::of(pick(&values, members)) else { continue };
                let BoxSummary { quartiles: [q1, median, q3], whiskers: [low, high], .. } = summary;
                let mut row = rows.push(group_of(keys.groups(), members));
                row.set("whisker_low", low).set("q1", q1).set("median", median).set("q3", q3);
                row.set("whisker_high", high).set("outliers", summary.outliers.len());
                row.set("n", members.len());
                boxes.push((place as f64, summary));
            }
            layers.push(Layer { flipped: lies_flat, ..Layer::boxes(boxes) });
        }

        let names = (0..categories.groups().count()).map(|group| categories.label(group));
        let axis = Axis::categories(category.cloned().unwrap_or_default(), names);
        let title = category.map_or_else(|| value.clone(), |by| format!("{value} by {by}"));
        let figure =
            if lies_flat { Figure::new(value_axis, axis) } else { Figure::new(axis, value_axis) };
        let caption =
            "Boxes span the quartiles; whiskers reach the last value within 1.5 box lengths.";
        let report = Report::on(frame.data(), rows.finish(Some(&keys))?);
        Ok((figure.title(title).caption(caption), layers, report))
    }
}

impl Analysis for RawPlot {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "plot"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let drawn: Vec<&String> = self.x.iter().chain([&self.y]).collect();
        let names: Vec<_> = drawn.iter().copied().chain(&self.colour).chain(&options.by).collect();
        let frame = data.read(&names)?.complete(&drawn)?;
        let panels = few_keys(&frame, &options.by, MOST_PANELS, "panels")?;
        let colours = few_keys(&frame, self.colour.as_slice(), MOST_COLOURS, "colours")?;
        let (crossed, pairs) = (panels.groups().cross(colours.groups()))
            .map_err(|error| Error::method("plot", error))?;
        let members = crossed.members();
        let batch = |(&(panel, colour), rows): (&(u32, u32), _)| Batch {
            panel: panel as usize,
            colour: colour as usize,
            rows,
        };
        let batches: Vec<Batch> = pairs.iter().zip(members.iter()).map(batch).collect();

        let keys: Vec<&String> = options.by.iter().chain(&self.colour).collect();
        let (figure, layers, mut report) = match (&self.x, self.kind) {
            (None, Some(PlotKind::Scatter)) => {
                return Err(Error::usage("a scatter plot needs a column for x"));
            }
            (Some(x), Some(PlotKind::Scatter)) => self.scatter(&frame, x, &batches, &keys)?,
            (Some(x), None) if !frame.is_categorical(x)? && !frame.is_categorical(&self.y)? => {
                self.scatter(&frame, x, &batches, &keys)?
            }
            _ => self.boxes(&frame, &batches, &keys)?,
        };

        let mut figure = figure.legend(self.colour.clone().unwrap_or_default());
        figure.panels = (0..panels.groups().count()).map(|p| Panel::new(panels.label(p))).collect();
        figure.series = (0..colours.groups().count()).map(|colour| colours.label(colour)).collect();
        for (batch, layer) in batches.iter().zip(layers) {
            figure.panels[batch.panel].layers.push(layer.series(colours.label(batch.colour)));
        }
        report.summarise("n", frame.len()).summarise("dropped", frame.dropped());
        report.heading.push(figure.title.clone());
        report.figure = Some(figure);
        Ok(report)
    }
}

fn pick<'a>(values: &'a [f64], rows: &'a [u32]) -> impl Iterator<Item = f64> + 'a {
    rows.iter().map(|&row| values[row as usize])
}

/// The group of some rows that are all in the same one.
fn group_of(groups: &Groups, rows: &[u32]) -> usize {
    rows.first().map_or(0, |&row| groups.codes()[row as usize] as usize)
}

fn numeric_axis(frame: &Frame, name: &str, log: bool) -> Result<(Axis, stat_formula::Numbers)> {
    let values = frame.numbers(name)?;
    if log && let Some(row) = values.iter().position(|&value| value <= 0.0) {
        let problem = "a logarithmic axis has no place for it; filter such rows out";
        return Err(frame.bad_value(name, row, problem));
    }
    Ok((if log { Axis::log(name) } else { Axis::new(name) }, values))
}

fn few_keys(frame: &Frame, names: &[impl AsRef<str>], most: usize, what: &str) -> Result<Keys> {
    let keys = frame.keys_to_show(names)?;
    let count = keys.groups().count();
    if count > most {
        let names: Vec<String> = names.iter().map(|name| format!("`{}`", name.as_ref())).collect();
        return Err(Error::data(format!(
            "{} would make {count} {what}, and a plot has room for {most}; derive a column of \
             fewer categories",
            names.join(", ")
        )));
    }
    Ok(keys)
}

/// The same column may give both the boxes and their colours.
fn distinct_keys(frame: &Frame, names: &[&String]) -> Result<Keys> {
    let mut distinct = Vec::new();
    for name in names {
        let name = frame.column(name)?.name();
        if !distinct.contains(&name) {
            distinct.push(name);
        }
    }
    frame.keys_to_show(&distinct)
}
