//! What an analysis returns.

mod cell;
mod covariance;
mod glossary;
mod grouped;
mod intervals;
mod keyed;
mod output;
mod record;
mod rows;
pub(crate) mod size;
mod style;
pub(crate) mod totals;

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use amostra_render::Table;
use arrow_array::RecordBatch;
use serde_json::{Map, Value};
use stat_formula::{Column, Numbers, Scope};

pub use cell::Cell;
use glossary::Glossary;
pub use grouped::{Part, by_group};
pub use keyed::categories;
pub(crate) use keyed::{key_name, keyed_batch};
pub use record::Record;
pub use rows::{Row, Rows};
pub use style::Style;

use crate::figure::Figure;
use crate::model::Model;
use crate::{Data, Error, Estimate, Interval, Matrix, Message, Progress, Result};

/// A covariance matrix of more rows would take gigabytes.
const MOST_COVARYING: usize = 10_000;

type Redraw = dyn Fn(&Progress) -> Result<Option<Figure>> + Send + Sync;
type FromRows = dyn Fn(&Report) -> Result<Figure> + Send + Sync;
type Covariance = dyn Fn() -> Result<Matrix> + Send + Sync;

/// The result of an analysis: tidy rows, a summary and notes. It prints as an aligned table.
#[derive(Clone)]
pub struct Report {
    /// What was estimated, and then from what design.
    pub heading: Vec<String>,
    /// The filter that the rows analysed have passed.
    pub condition: Option<String>,
    /// The results. Each row starts with its keys. Which columns there are depends on the settings
    /// and on the types of the variables, never on the values.
    pub rows: RecordBatch,
    /// Figures on the analysis as a whole. Those of each group are listed under `groups`.
    pub summary: Map<String, Value>,
    /// What a careful reader should know.
    pub notes: Vec<Message>,
    /// How it was made.
    pub record: Record,
    /// The figure, if [`Options::figure`](crate::Options::figure) asked for it in advance.
    pub figure: Option<Figure>,
    /// The fitted model, if [`Options::model`](crate::Options::model) asked for it.
    pub model: Option<Arc<Model>>,
    /// Shown in place of the rows, where they read better another way, as a tree's do.
    pub(crate) view: Option<Table>,
    /// Sentences that explain the table.
    pub(crate) footer: Vec<String>,
    /// More tables to show, such as a confusion matrix.
    pub(crate) annexes: Vec<Table>,
    glossary: Glossary,
    pub(crate) covariance: Option<Arc<Covariance>>,
    pub(crate) redraw: Option<Arc<Redraw>>,
    /// Makes the figure, where that needs only the rows and so can show their totals.
    pub(crate) draw_rows: Option<Arc<FromRows>>,
    /// The files that it was made from, over which it is never saved.
    pub(crate) inputs: Vec<PathBuf>,
}

impl Report {
    /// A report of these rows, and nothing else yet.
    pub fn new(rows: RecordBatch) -> Self {
        Self {
            heading: Vec::new(),
            condition: None,
            rows,
            summary: Map::new(),
            notes: Vec::new(),
            record: Record::default(),
            figure: None,
            model: None,
            view: None,
            footer: Vec::new(),
            annexes: Vec::new(),
            glossary: Glossary::default(),
            covariance: None,
            redraw: None,
            draw_rows: None,
            inputs: Vec::new(),
        }
    }

    /// A report on `data`, with the table's filter and notes. Make it after reading.
    pub fn on(data: &Data, rows: RecordBatch) -> Self {
        let condition = data.condition_text();
        let notes = data.notes().into_iter().map(Message::from).collect();
        Self { condition, notes, glossary: Glossary::of(data), ..Self::new(rows) }
    }

    /// The same, with the filter, the glossary and the record of a report on the same table.
    pub(crate) fn with_context_of(self, other: &Self) -> Self {
        let Self { condition, glossary, record, .. } = other.clone();
        Self { condition, glossary, record, ..self }
    }

    /// The first heading, with the filter.
    pub fn title(&self) -> Option<String> {
        let condition = self.condition.as_ref().map(|condition| format!(", where {condition}"));
        Some(self.heading.first()?.clone() + &condition.unwrap_or_default())
    }

    /// Puts the variables of the figure's title, axes and legend in words, and names its filter and
    /// its groups.
    pub(crate) fn explain_figure(&mut self, by: &[String]) {
        let Some(figure) = &mut self.figure else { return };
        if let Some(condition) = self.condition.as_ref().filter(|c| !figure.title.contains(*c)) {
            figure.title += &format!(", where {condition}");
        }
        // Panels headed `no` and `yes` must say of what.
        let texts = [&figure.title, &figure.legend, &figure.x.label, &figure.y.label];
        let is_named = |key: &String| texts.iter().any(|text| text.contains(key));
        if figure.panels.len() > 1 && !by.iter().all(is_named) {
            let keys = self.glossary.in_words(&by.join(", "));
            figure.caption = format!("Groups: {keys}. {}", figure.caption).trim_end().to_owned();
        }
        let in_words = |text: &mut String| *text = self.glossary.in_words(text);
        in_words(&mut figure.title);
        in_words(&mut figure.legend);
        figure.axes_mut().for_each(|axis| in_words(&mut axis.label));
    }

    /// What a variable's name stands for, or else the name.
    pub(crate) fn meaning(&self, name: &str) -> String {
        self.glossary.meaning(name).unwrap_or_else(|| name.to_owned())
    }

    /// Sets a figure of the summary.
    pub fn summarise(&mut self, name: &str, value: impl Into<Cell>) -> &mut Self {
        self.summary.insert(name.to_owned(), value.into().into());
        self
    }

    /// Adds a note.
    pub fn note(&mut self, note: impl Into<Message>) {
        self.notes.push(note.into());
    }

    pub(crate) fn note_all(&mut self, notes: impl IntoIterator<Item: Into<Message>>) {
        self.notes.extend(notes.into_iter().map(Into::into));
    }

    /// Shows a terminal only the first rows of a report that may have thousands.
    pub(crate) fn abridge(&mut self, most_rows: usize) {
        self.view = Some(Table::abridged(self.rows.clone(), most_rows));
    }

    /// A column of the rows.
    ///
    /// # Errors
    /// If there is none of that name.
    pub fn column(&self, name: &str) -> Result<Column> {
        Ok(Scope::column(&self.rows, name)?)
    }

    /// A column of the rows as numbers, with NaN for null.
    ///
    /// # Errors
    /// If there is none of that name, or it holds words.
    pub fn numbers(&self, name: &str) -> Result<Numbers> {
        Ok(self.column(name)?.numbers()?)
    }

    /// Each row's estimate with its standard error, interval and degrees of freedom; `None` where
    /// the row's `note` says why there is none.
    ///
    /// # Errors
    /// If the rows are not estimates, as those of a histogram are not.
    pub fn estimates(&self) -> Result<Vec<Option<Estimate>>> {
        let values =
            self.numbers("estimate").or_else(|error| self.numbers("fit").or(Err(error)))?;
        let [errors, lows, highs, dfs] =
            ["std_error", "conf_low", "conf_high", "df"].map(|name| self.numbers(name).ok());
        let estimate = |row: usize| {
            let known =
                |column: &Option<Numbers>| Some(column.as_ref()?[row]).filter(|x| !x.is_nan());
            let mut estimate = Estimate::new(Some(values[row]).filter(|value| !value.is_nan())?);
            if let Some(std_error) = known(&errors) {
                estimate = estimate.with_std_error(std_error);
            }
            if let (Some(low), Some(high)) = (known(&lows), known(&highs)) {
                estimate = estimate.with_interval(Interval::new(low, high));
            }
            Some(known(&dfs).map_or(estimate, |df| estimate.with_df(df)))
        };
        Ok((0..values.len()).map(estimate).collect())
    }

    /// A number of the summary.
    pub fn summary_number(&self, name: &str) -> Option<f64> {
        self.summary.get(name)?.as_f64()
    }

    /// The covariance of the rows' estimates, found on demand; R's `vcov`. It is NaN where a row
    /// has no standard error.
    ///
    /// # Errors
    /// If the analysis gives none, or has over 10,000 rows.
    pub fn covariance(&self) -> Result<Matrix> {
        let rows = self.rows.num_rows();
        match &self.covariance {
            None => Err(Error::usage("these rows have no known covariance")),
            Some(_) if rows > MOST_COVARYING => Err(Error::usage(format!(
                "a covariance is given for up to {MOST_COVARYING} rows, and there are {rows}"
            ))),
            Some(covariance) => covariance(),
        }
    }

    /// The plot, as plain data. Unless it was asked for in advance, the analysis runs again with
    /// the same seed, reporting to `progress`.
    ///
    /// # Errors
    /// If the analysis draws no plot, or cannot draw this one.
    pub fn figure(&self, progress: &Progress) -> Result<Cow<'_, Figure>> {
        let figure = match (&self.figure, &self.redraw) {
            (Some(figure), _) => Some(Cow::Borrowed(figure)),
            (None, Some(redraw)) => redraw(progress)?.map(Cow::Owned),
            (None, None) => None,
        };
        figure.ok_or_else(no_plot)
    }
}

/// The error of an analysis that is asked for a plot and has none.
pub(crate) fn no_plot() -> Error {
    Error::usage("this analysis draws no plot")
}

impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Report")
            .field("heading", &self.heading)
            .field("rows", &self.rows)
            .field("summary", &self.summary)
            .field("notes", &self.notes)
            .field("record", &self.record)
            .finish_non_exhaustive()
    }
}
