//! How a result is presented. None of it changes a number.

use amostra_render::{Layout, Locale};

use crate::figure::{Axis, Figure, Mark, Panel, Scale};
use crate::message::setting;
use crate::settings::{Settings, choices};
use crate::{Error, Result};

/// A double holds no more.
const MOST_DIGITS: usize = 15;

/// The sides of a plot, in centimetres.
const SIDES: std::ops::RangeInclusive<f64> = 4.0..=100.0;
const PIXELS_PER_CENTIMETRE: f64 = 96.0 / 2.54;

/// How an axis of numbers is marked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum AxisScale {
    /// In equal steps.
    Linear,
    /// In equal ratios.
    Log,
    /// In equal steps, with 0.25 as 25%.
    Percent,
}

choices!(AxisScale { "linear" => Linear, "log" => Log, "percent" => Percent });
choices!(Locale { "en" | "en-us" | "en-gb" => English, "pt-BR" | "pt-br" | "pt_br" | "pt" => Brazilian });

/// How a result's table and plot are presented.
///
/// ```
/// use amostra::report::Style;
/// use amostra::survey::{DesignSpec, Statistic, Survey};
/// use amostra::{Data, Options};
///
/// let cars = Data::open("../../fixtures/mtcars.csv")?;
/// let mean = Survey::new(DesignSpec::default(), Statistic::Mean { y: vec!["mpg".into()] });
/// let report = mean.run(&cars, &Options::by(&["cyl", "am"]))?;
/// let style = Style { wide: vec!["am".into()], digits: Some(1), ..Style::default() };
/// assert!(report.document_as(&style)?.to_string().contains("22.9 ("));
/// # Ok::<(), amostra::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Settings)]
pub struct Style {
    /// The title of the table and the plot.
    #[setting(section = "Tables and plots")]
    pub title: Option<String>,
    /// The language of headings, and the marks in numbers.
    #[setting(value = "en|pt-BR")]
    pub locale: Locale,
    /// Show estimates as percentages.
    pub percent: bool,
    /// Give each value of these keys a column of estimates, with their standard errors.
    #[setting(value = "A,B")]
    pub wide: Vec<String>,
    /// Decimals of the estimates that a table shows.
    pub digits: Option<usize>,
    /// Show the codes beside their labels.
    pub codes: bool,
    /// The name of a plot's horizontal axis.
    pub x_label: Option<String>,
    /// The name of its vertical axis.
    pub y_label: Option<String>,
    /// The ends of its horizontal axis; -inf or inf reaches the data.
    pub x_limits: Option<(f64, f64)>,
    /// The ends of its vertical axis.
    pub y_limits: Option<(f64, f64)>,
    /// The scale of its horizontal axis.
    pub x_scale: Option<AxisScale>,
    /// The scale of its vertical axis.
    pub y_scale: Option<AxisScale>,
    /// Put a plot's categories in order of their estimates, the largest first.
    pub sort: bool,
    /// Draw the estimates of categories as bars.
    pub bars: bool,
    /// The size of the plot, in centimetres.
    #[setting(value = "WIDTH,HEIGHT")]
    pub plot_size: Option<(f64, f64)>,
}

impl Style {
    /// The style of these arguments, checked.
    ///
    /// # Errors
    /// An argument that is unknown or faulty, and those of [`check`](Self::check).
    pub fn of(mut arguments: crate::settings::Arguments) -> Result<Self> {
        let style: Self = arguments.take(None)?;
        arguments.finish()?;
        style.check().map(|()| style)
    }

    /// Refuses settings that no result could follow.
    ///
    /// # Errors
    /// [`Error::Usage`].
    pub fn check(&self) -> Result<()> {
        if self.digits.is_some_and(|digits| digits > MOST_DIGITS) {
            return Err(Error::usage(format!("{} is at most {MOST_DIGITS}", setting("digits"))));
        }
        let axes =
            [("x_limits", self.x_limits, self.x_scale), ("y_limits", self.y_limits, self.y_scale)];
        for (name, limits, scale) in axes {
            let Some((low, high)) = limits else { continue };
            if low.partial_cmp(&high) != Some(std::cmp::Ordering::Less) {
                return Err(Error::usage(format!("{} takes the lower end first", setting(name))));
            }
            if scale == Some(AxisScale::Log) && (low.is_finite() && low <= 0.0 || high <= 0.0) {
                let name = setting(name);
                return Err(Error::usage(format!(
                    "on a logarithmic axis, {name} must be above zero"
                )));
            }
        }
        if self.plot_size.is_some_and(|(a, b)| !(SIDES.contains(&a) && SIDES.contains(&b))) {
            let (name, least, most) = (setting("plot_size"), SIDES.start(), SIDES.end());
            return Err(Error::usage(format!(
                "{name} takes sides of {least} to {most} centimetres"
            )));
        }
        Ok(())
    }

    /// Refuses limits or a scale for an axis that measures nothing, which [`apply`](Self::apply)
    /// would pass over.
    ///
    /// # Errors
    /// [`Error::Usage`].
    pub fn check_figure(&self, figure: &Figure) -> Result<()> {
        let mut x = figure.panels.iter().map(|panel| panel.x.as_ref().unwrap_or(&figure.x));
        let mut y = figure.panels.iter().map(|panel| panel.y.as_ref().unwrap_or(&figure.y));
        let (x, y) = (x.any(Axis::is_numeric), y.any(Axis::is_numeric));
        let asked = [
            ("x_limits", self.x_limits.is_some() && !x),
            ("x_scale", self.x_scale.is_some() && !x),
            ("y_limits", self.y_limits.is_some() && !y),
            ("y_scale", self.y_scale.is_some() && !y),
        ];
        match asked.into_iter().find(|&(_, is_idle)| is_idle) {
            Some((name, _)) => Err(Error::usage(format!(
                "{} needs an axis of numbers, and that axis of this plot has none",
                setting(name)
            ))),
            None => Ok(()),
        }
    }

    /// The figure in this style.
    pub fn apply(&self, mut figure: Figure) -> Figure {
        if self.bars {
            figure.add_bars();
        }
        if self.sort {
            figure.sort_categories();
        }
        figure.translate(self.locale);
        figure.title = self.title.clone().unwrap_or(figure.title);
        if let Some((width, height)) = self.plot_size {
            figure.size = Some([width, height].map(|side| (side * PIXELS_PER_CENTIMETRE).round()));
        }
        if self.percent {
            show_percentages(&mut figure);
        }
        let own_x = figure.panels.iter_mut().filter_map(|panel| panel.x.as_mut());
        for axis in own_x.chain([&mut figure.x]) {
            restyle(axis, self.x_label.as_ref(), self.x_limits, self.x_scale);
        }
        let own_y = figure.panels.iter_mut().filter_map(|panel| panel.y.as_mut());
        for axis in own_y.chain([&mut figure.y]) {
            restyle(axis, self.y_label.as_ref(), self.y_limits, self.y_scale);
        }
        figure
    }

    pub(super) fn layout(&self) -> Layout {
        let Self { digits, percent, codes, locale, .. } = *self;
        Layout { digits, percent, codes, locale }
    }
}

fn restyle(
    axis: &mut Axis,
    label: Option<&String>,
    limits: Option<(f64, f64)>,
    scale: Option<AxisScale>,
) {
    if let Some(label) = label {
        axis.label.clone_from(label);
    }
    if !axis.is_numeric() {
        return;
    }
    match scale {
        // Limits that kept far values from squeezing the rest are not needed there.
        Some(AxisScale::Log) => (axis.scale, axis.limits) = (Scale::Log, [None; 2]),
        Some(scale) => (axis.scale, axis.percent) = (Scale::Linear, scale == AxisScale::Percent),
        None => {}
    }
    if let Some((low, high)) = limits {
        *axis = std::mem::take(axis).within(low, high);
    }
}

/// Marks the axis of the estimates in percent: the vertical one, unless that has categories. Where
/// panels show different variables, as in a table only those between −1 and 1 are.
fn show_percentages(figure: &mut Figure) {
    let is_share = |panel: &Panel| {
        panel.layers.iter().all(|layer| match &layer.mark {
            Mark::Intervals(rows) => !rows.iter().any(|row| row[1].abs() > 1.0),
            Mark::Line(rows) => !rows.iter().any(|row| row[1].abs() > 1.0),
            _ => true,
        })
    };
    let has_shares = figure.panels.iter().any(is_share);
    let is_upright = figure.y.is_numeric();
    let shared = if is_upright { &mut figure.y } else { &mut figure.x };
    shared.percent = !(shared.free && has_shares);
    for panel in &mut figure.panels {
        let gets_own = shared.free && is_share(panel);
        let is_upright = panel.y.as_ref().map_or(is_upright, Axis::is_numeric);
        let own = if is_upright { &mut panel.y } else { &mut panel.x };
        if gets_own || own.is_some() {
            own.get_or_insert_with(|| shared.clone()).percent = true;
        }
    }
}
