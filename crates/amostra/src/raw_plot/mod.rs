//! Plots of raw data.

mod categories;

use stat_formula::Numbers;
use stat_types::Groups;

use crate::figure::{Axis, Figure, Layer, Panel};
use crate::message::setting;
use crate::report::Rows;
use crate::settings::{Settings, choices};
use crate::view::View;
use crate::{Analysis, Data, Error, Frame, Keys, Options, Report, Result};

/// A legend of more colours, or a page of more panels, cannot be read.
const MOST_COLOURS: usize = 28;
const MOST_PANELS: usize = 100;

/// How the rows are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlotKind {
    /// A dot for each row.
    Scatter,
    /// A box for each category: quartiles, whiskers and outliers.
    Box,
    /// A dot for each row at its category, and a large one for their mean.
    Points,
    /// A bar for each category: its mean, or else its number of rows.
    Bar,
}

choices!(PlotKind { "scatter" => Scatter, "box" => Box, "points" => Points, "bar" | "bars" => Bar });

/// One of a plot's two axes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The horizontal one.
    X,
    /// The vertical one.
    Y,
}

choices!(Side { "x" => X, "y" => Y });

/// Draw the raw data as a scatter plot, or as boxes, dots or bars by category.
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
    /// The column on the vertical axis, or several side by side. Boxes and bars of its categories lie flat.
    #[setting(required, kind = Column)]
    pub y: Vec<String>,
    /// What to draw; by default a scatter plot of two columns of numbers, bars of categories alone, and otherwise boxes.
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

/// A figure without its layers yet, and those of each [`Batch`].
struct Drawing {
    figure: Figure,
    layers: Vec<Vec<Layer>>,
    report: Report,
}

impl RawPlot {
    /// A plot of this column.
    pub fn new(y: &str) -> Self {
        Self { y: vec![y.to_owned()], ..Self::default() }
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
    ) -> Result<Drawing> {
        let read = |name: &str, side: Side| {
            let is_log = self.log.contains(&side);
            let values = numbers(frame, name, is_log)?;
            let axis = if is_log { Axis::log(name) } else { View::of([&values[..]]).axis(name) };
            Ok::<_, Error>((axis, values))
        };
        let ((x_axis, xs), (y_axis, ys)) = (read(x, Side::X)?, read(&self.y[0], Side::Y)?);
        let keys = distinct_keys(frame, keys)?;
        let (mut layers, mut rows) = (Vec::new(), Rows::default());
        for batch in batches {
            layers.push(vec![Layer::points(pick(&xs, batch.rows), pick(&ys, batch.rows))]);
            rows.push(group_of(keys.groups(), batch.rows)).set("n", batch.rows.len());
        }
        let title = format!("{} against {}", y_axis.label, x_axis.label);
        let report = Report::on(frame.data(), rows.finish(Some(&keys))?);
        Ok(Drawing { figure: Figure::new(x_axis, y_axis).title(title), layers, report })
    }
}

impl Analysis for RawPlot {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "plot"
    }

    fn check(&self) -> Result<()> {
        if self.y.len() > 1 && self.x.is_some() {
            let (x, y, by) = (setting("x"), setting("y"), setting("by"));
            return Err(Error::usage(format!(
                "several columns in {y} stand side by side, and leave no axis for {x}; use {by}"
            )));
        }
        Ok(())
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let drawn: Vec<&String> = self.x.iter().chain(&self.y).collect();
        let names: Vec<_> = drawn.iter().copied().chain(&self.colour).chain(&options.by).collect();
        // Each of several columns keeps all of its own values.
        let frame = data.read(&names)?.complete(if self.y.len() > 1 { &[] } else { &drawn[..] })?;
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
        let Drawing { figure, layers, mut report } = match (&self.x, self.kind) {
            (None, Some(PlotKind::Scatter)) => {
                return Err(Error::usage("a scatter plot needs a column for x"));
            }
            (Some(x), Some(PlotKind::Scatter)) => self.scatter(&frame, x, &batches, &keys)?,
            (Some(x), None)
                if !frame.is_categorical(x)? && !frame.is_categorical(&self.y[0])? =>
            {
                self.scatter(&frame, x, &batches, &keys)?
            }
            _ => self.by_category(&frame, &batches, &keys)?,
        };

        let mut figure = figure.legend(self.colour.clone().unwrap_or_default());
        figure.panels = (0..panels.groups().count()).map(|p| Panel::new(panels.label(p))).collect();
        figure.series = (0..colours.groups().count()).map(|colour| colours.label(colour)).collect();
        for (batch, layers) in batches.iter().zip(layers) {
            let named = layers.into_iter().map(|layer| Layer {
                muted: layer.muted && self.colour.is_none(),
                ..layer.series(colours.label(batch.colour))
            });
            figure.panels[batch.panel].layers.extend(named);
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

fn numbers(frame: &Frame, name: &str, log: bool) -> Result<Numbers> {
    let values = frame.numbers(name)?;
    if log && let Some(row) = values.iter().position(|&value| value <= 0.0) {
        let problem = "a logarithmic axis has no place for it; filter such rows out";
        return Err(frame.bad_value(name, row, problem));
    }
    Ok(values)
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
