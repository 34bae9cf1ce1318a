use std::sync::Arc;

use serde_json::Value;
use smooth::{Bins, Line, Means, MeansBuilder};
use stat_types::Intervals;

use super::{Drawn, cef_figure, fault, read, weighted_by};
use crate::message::setting;
use crate::report::{Cell, Row, Rows};
use crate::settings::Settings;
use crate::{Analysis, Data, Error, Frame, Keys, Matrix, Options, Report, Result};

/// Whole numbers over no wider a range than this get a bin each by default.
const FEW_VALUES: f64 = 50.0;
const MOST_DEFAULT_BINS: usize = 20;

/// Average a column in bins or categories of others: its conditional expectation.
///
/// Rows: `low`, `high` and `x_mean`, or the categories; then `estimate`, `std_error`, the
/// interval, `n` and, for a response of 0 and 1, `cases`.
/// Summary: `mse`, and for bins the least-squares line as `intercept`, `slope`
/// and `line_mse`. Those of each group are under `groups`.
///
/// A numeric column is binned if it stands alone or bins are asked for. By default, whole numbers
/// within a range of 50 get a bin each.
#[derive(Debug, Clone, Settings)]
pub struct Cef {
    /// A numeric column to cut into bins, or columns whose combinations are the cells.
    #[setting(required, kind = Column)]
    pub x: Vec<String>,
    /// The column to average.
    #[setting(required, kind = Column)]
    pub y: String,
    /// Bins of this width, with edges on its multiples.
    pub width: Option<f64>,
    /// This many bins of equal counts; by default up to 20, or one for each of a few whole numbers.
    #[setting(excludes = "width")]
    pub bins: Option<usize>,
    /// Column of weights.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// Kind of interval: adjusted for leverage and skewness, or the textbook's.
    pub interval: Intervals,
    /// What the plot shows beside the means; by default all three for bins, but no points past 10,000 rows.
    #[setting(value = "points,join,line|means")]
    pub draw: Vec<Drawn>,
}

impl Cef {
    /// The mean of `y` given `x`.
    pub fn new(x: impl Into<String>, y: impl Into<String>) -> Self {
        Self { x: vec![x.into()], y: y.into(), ..Self::default() }
    }

    /// Computes the means.
    ///
    /// # Errors
    /// A column that is missing or not numeric, a bad weight, or over a million bins.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }

    pub(super) fn bins(&self) -> Option<Bins> {
        self.width.map(Bins::Width).or(self.bins.map(Bins::Quantiles))
    }

    /// The column to cut into bins, if any.
    pub(super) fn binned(&self, frame: &Frame) -> Result<Option<&str>> {
        let mut numeric = Vec::new();
        for name in &self.x {
            if !frame.is_categorical(name)? {
                numeric.push(name.as_str());
            }
        }
        match (&numeric[..], self.bins()) {
            ([only], bins) if bins.is_some() || self.x.len() == 1 => Ok(Some(only)),
            (_, None) if !self.x.is_empty() => Ok(None),
            _ => Err(Error::usage(format!(
                "bins need exactly one numeric column in {}, but it has {}",
                setting("x"),
                numeric.len()
            ))),
        }
    }

    pub(super) fn title(&self) -> String {
        format!(
            "Mean of {} by {}{}",
            self.y,
            self.x.join(" and "),
            weighted_by(self.weights.as_deref())
        )
    }

    fn in_bins(
        &self,
        frame: &Frame,
        name: &str,
        start: MeansBuilder<'_>,
        options: &Options,
    ) -> Result<Report> {
        let others = self.x.iter().filter(|other| *other != name);
        let keys = frame.keys_to_show(&options.by.iter().chain(others).collect::<Vec<_>>())?;
        let x = frame.numbers(name)?;
        let bins = self.bins().unwrap_or_else(|| default_bins(&x, keys.groups().count()));
        let means =
            start.by(keys.groups()).in_bins(&x, bins).map_err(|error| fault(frame, name, error))?;

        let mut rows = Rows::default();
        for group in means.groups() {
            for cell in &group.cells {
                let mut row = rows.push(group.group);
                row.set("low", cell.low).set("high", cell.high).set("x_mean", cell.x_mean);
                add_mean(&mut row, cell, self.interval);
            }
        }
        let mut report =
            summarised(Report::on(frame.data(), rows.finish(Some(&keys))?), &means, &keys);
        report.heading.push(format!("{}; {bins}, closed on the right", self.title()));
        Ok(report)
    }

    fn in_cells(
        &self,
        frame: &Frame,
        start: MeansBuilder<'_>,
        options: &Options,
    ) -> Result<Report> {
        let (keys, cells) = (frame.keys_to_show(&options.by)?, frame.keys_to_show(&self.x)?);
        let means = start.by(keys.groups()).in_categories(cells.groups());
        let means = means.map_err(|error| fault(frame, &self.y, error))?;

        let mut rows = Rows::default();
        for group in means.groups() {
            for cell in &group.cells {
                let mut row = rows.push(group.group);
                for column in cells.columns() {
                    let clashes = RESULTS.contains(&column.name());
                    row.set(
                        &format!("{}{}", if clashes { "x_" } else { "" }, column.name()),
                        Cell::of(column, cell.code),
                    );
                }
                add_mean(&mut row, cell, self.interval);
            }
        }
        let mut report =
            summarised(Report::on(frame.data(), rows.finish(Some(&keys))?), &means, &keys);
        report.heading.push(self.title());
        Ok(report)
    }
}

impl Analysis for Cef {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "cef"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let variables: Vec<&str> = self.x.iter().chain([&self.y]).map(String::as_str).collect();
        let frame = read(data, &variables, self.weights.as_deref(), options)?;
        let y = frame.numbers(&self.y)?;
        let weights = self.weights.as_ref().map(|name| frame.weights(name)).transpose()?;
        let mut start = Means::of(&y)
            .intervals(self.interval)
            .level(options.level)
            .progress(options.progress_in_group());
        if let Some(weights) = &weights {
            start = start.weights(weights);
        }
        let binned = self.binned(&frame)?;
        let mut report = match binned {
            Some(x) => self.in_bins(&frame, x, start, options)?,
            None => self.in_cells(&frame, start, options)?,
        };
        if options.figure {
            let figure = cef_figure::draw(self, &report, &frame, binned, options)?;
            report.figure = Some(figure.title(self.title()));
        }
        report.summarise("dropped", frame.dropped());
        // No two cells share a row, so their means are independent.
        let errors = report.numbers("std_error")?;
        report.covariance = Some(Arc::new(move || {
            let entry = |i: usize, j: usize| f64::from(i == j) * errors[i] * errors[j];
            Ok(Matrix::from_fn(errors.len(), errors.len(), entry))
        }));
        report.note_intervals(false);
        if weights.is_some() {
            report.note(format!(
                "the standard errors take rows as independent; for a survey, add {} and {}",
                setting("strata"),
                setting("cluster")
            ));
        }
        Ok(report)
    }
}

pub(super) fn default_bins(x: &[f64], groups: usize) -> Bins {
    let is_near_whole = |value: &f64| value.fract() == 0.0 && (value - x[0]).abs() <= FEW_VALUES;
    let range =
        || x.iter().copied().fold(f64::MIN, f64::max) - x.iter().copied().fold(f64::MAX, f64::min);
    if x.iter().all(is_near_whole) && range() <= FEW_VALUES {
        return Bins::Width(1.0);
    }
    Bins::Quantiles((x.len() / groups).isqrt().clamp(1, MOST_DEFAULT_BINS))
}

/// The fields that [`add_mean`] sets.
const RESULTS: [&str; 11] = [
    "estimate",
    "std_error",
    "conf_low",
    "conf_high",
    "df",
    "adjusted_se",
    "adjusted_df",
    "skewness",
    "n",
    "cases",
    "note",
];

fn add_mean(row: &mut Row<'_>, cell: &smooth::Cell, intervals: Intervals) {
    row.estimate(Some(&cell.mean)).adjustment(Some(&cell.mean), intervals).set("n", cell.n);
    row.set("cases", cell.cases);
    row.note((cell.n == 1).then_some("one row gives no standard error"));
}

/// The report with the errors and lines of all rows, and of each group, in its summary.
pub(super) fn summarised(mut report: Report, means: &Means, keys: &Keys) -> Report {
    let figures = |mse: f64, line: Option<Line>| {
        let line = line.map(|line| {
            [("intercept", line.intercept), ("slope", line.slope), ("line_mse", line.mse)]
        });
        let figures = [("mse", mse)].into_iter().chain(line.into_iter().flatten());
        figures.map(|(name, value)| (name.to_owned(), Value::from(value)))
    };
    report.summary.extend(figures(means.mse(), means.line()));
    if !keys.columns().is_empty() {
        for group in means.groups() {
            report.summarise_group(keys, group.group, figures(group.mse, group.line));
        }
    }
    report
}
