use regress::{Equation, Family, Predictors, Uncertainty};
use serde::{Deserialize, Serialize};
use stat_formula::{FittedFormula, MISSING_CODE, Values};
use stat_types::{Estimate, Interval};

use super::absorbed::SavedEffects;
use super::inputs::{predictors, trace};
use crate::message::setting;
use crate::{Column, Error, Frame, Options, Report, Result};

/// A fitted `lm` or `glm`, as it is saved and as it predicts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FittedRegression {
    pub(crate) formula: FittedFormula,
    pub(crate) equation: Equation,
    /// For a logistic model of categories: the reference, then the level that is modelled.
    pub(crate) classes: Option<[String; 2]>,
    /// Absent under ridge, with absorbed effects, and in a model of the first format.
    pub(crate) uncertainty: Option<Box<Uncertainty>>,
    pub(crate) effects: Option<SavedEffects>,
}

/// The predictions for a frame's rows.
struct Predictions<T> {
    /// Those of the rows that have one, in order.
    means: Vec<T>,
    /// For each row that has none, the position of the reason.
    obstacles: Vec<Option<u32>>,
    notes: Vec<String>,
}

impl FittedRegression {
    /// The formula, with its factors' levels.
    pub fn formula(&self) -> &FittedFormula {
        &self.formula
    }

    /// The family and coefficients.
    pub fn equation(&self) -> &Equation {
        &self.equation
    }

    /// The columns that a prediction reads.
    pub fn columns(&self) -> Vec<String> {
        crate::model::columns_of(&self.formula, &self.used())
    }

    /// For each variable, whether it is an offset or in a term that has a coefficient.
    pub(crate) fn used(&self) -> Vec<bool> {
        let terms = self.formula.terms();
        let mut used = vec![false; terms.variables().len()];
        let mut coefficients =
            self.equation.coefficients().iter().skip(terms.has_intercept().into());
        for (term, width) in terms.terms().iter().zip(self.formula.widths()) {
            if coefficients.by_ref().take(width).flatten().count() > 0 {
                for &at in term {
                    used[at] = true;
                }
            }
        }
        for &at in terms.offsets() {
            used[at] = true;
        }
        used
    }

    /// A row for each of the frame's, with the mean response as `prediction`. That is null, with
    /// a note, where a value is missing or a level is new. A logistic model of categories also
    /// gives each one's probability as `p_LEVEL`.
    ///
    /// # Errors
    /// A word where the model had numbers, or a term that is undefined in some row.
    pub fn predict(&self, frame: &Frame) -> Result<Report> {
        self.report(frame, self.bare_predictions(frame)?, |&mean| mean, Vec::new())
    }

    /// The mean response of each row, or NaN.
    pub(crate) fn means(&self, frame: &Frame) -> Result<Vec<f64>> {
        let all = self.bare_predictions(frame)?;
        Ok(all.cells(|at| Some(all.means[at])))
    }

    fn bare_predictions(&self, frame: &Frame) -> Result<Predictions<f64>> {
        self.predictions(frame, |x, offset| match offset {
            Some(offset) => self.equation.predict_with_offset(x, offset),
            None => self.equation.predict(x),
        })
    }

    /// [`predict`](Self::predict) with `std_error`, `conf_low` and `conf_high` where the model has
    /// them, and on request `range_low` and `range_high` for a new observation.
    ///
    /// # Errors
    /// The same, and a range that the model cannot give.
    pub fn predict_with_intervals(
        &self,
        frame: &Frame,
        range: bool,
        options: &Options,
    ) -> Result<Report> {
        let family = self.equation.family();
        let no_range =
            |reason: &str| Error::usage(format!("there is no {}: {reason}", setting("range")));
        if range && family == Family::Binomial {
            return Err(no_range("a new observation is yes or no, with the predicted probability"));
        }
        let Some(uncertainty) = &self.uncertainty else {
            let reason = match self.effects {
                Some(_) => "the errors of absorbed effects are not estimated",
                None => {
                    "the model is a ridge regression, or was saved by an earlier release and needs fitting again"
                }
            };
            if range {
                return Err(no_range(reason));
            }
            let mut report = self.predict(frame)?;
            report.note(format!("the predictions have no standard errors: {reason}"));
            return Ok(report);
        };
        let mut predictions = self.predictions(frame, |x, offset| {
            uncertainty.predict(&self.equation, x, offset, options.level, &options.progress)
        })?;
        let means = &predictions.means;
        let mut columns = vec![predictions.column("std_error", |at| means[at].std_error())];
        columns.extend(predictions.limits("conf", |at| means[at].interval()));
        if range {
            let ranges = uncertainty.ranges(family, means, options.level);
            let ranges = ranges.ok_or_else(|| {
                no_range(
                    "the model has kept no residuals, as under a survey design or an exact fit",
                )
            })?;
            columns.extend(predictions.limits("range", |at| ranges[at]));
            predictions.notes.push(format!(
                "the range is for {} of new observations like those of the fit; it misses more where \
                 they scatter more than the model says",
                options.level
            ));
        }
        if predictions.means.iter().any(|mean| mean.std_error().is_none()) {
            predictions.notes.push("some predictions have no standard error: a coefficient behind them has none, or nearly collinear terms cancel in it".to_owned());
        }
        self.report(frame, predictions, Estimate::value, columns)
    }

    /// The rows: `prediction`, then `more`, then any classes and the note.
    fn report<T>(
        &self,
        frame: &Frame,
        all: Predictions<T>,
        value: impl Fn(&T) -> f64,
        more: Vec<Column>,
    ) -> Result<Report> {
        let mean = |at: usize| value(&all.means[at]);
        let mut columns = vec![all.column("prediction", |at| Some(mean(at)))];
        columns.extend(more);
        if let Some([reference, outcome]) = &self.classes {
            columns.push(all.column(&format!("p_{reference}"), |at| Some(1.0 - mean(at))));
            columns.push(all.column(&format!("p_{outcome}"), |at| Some(mean(at))));
        }
        let reasons = self.reasons();
        columns.push(Column::of_texts(
            "note",
            all.obstacles.iter().map(|at| at.map(|at| &reasons[at as usize])),
        ));
        let mut report = Report::on(frame.data(), Column::into_batch(columns)?);
        report.note_all(all.notes);
        Ok(report)
    }

    /// Why a row may have no prediction: for each variable, each absorbed term, and those together.
    fn reasons(&self) -> Vec<String> {
        let terms = self.formula.terms();
        let variables = terms.variables().iter().zip(self.formula.encodings());
        let variables = variables.map(|(variable, encoding)| {
            let or_new = if encoding.levels().is_empty() { "" } else { " or new" };
            format!("`{}` is missing{or_new}", variable.name())
        });
        let absorbed =
            terms.absorbed().iter().map(|term| format!("`{}` is missing or new", term.name()));
        let apart = "no rows of the fit connect these levels of the effects".to_owned();
        variables.chain(absorbed).chain([apart]).collect()
    }

    /// `predict` gets the columns and the offset of the rows that can have a prediction.
    fn predictions<T>(
        &self,
        frame: &Frame,
        predict: impl Fn(&Predictors, Option<&[f64]>) -> Result<Vec<T>, regress::Error>,
    ) -> Result<Predictions<T>> {
        let (terms, used) = (self.formula.terms(), self.used());
        let values_in = |frame: &Frame| {
            self.formula.values_of(frame, &used).map_err(|error| trace(frame, error))
        };
        let mut values = values_in(frame)?;
        let mut obstacles = self.obstacles(&values, frame.len());
        let mut notes = Vec::new();
        for (variable, values) in terms.variables().iter().zip(&values) {
            if let Values::Codes { unseen, .. } = values
                && let Some((level, _)) = unseen.first()
            {
                let name = variable.name();
                notes.push(format!("`{name}` has levels that the model has not seen, such as `{level}`; their rows have no prediction"));
            }
        }
        let mut offset = None;
        if let Some(effects) = &self.effects {
            let sums = offset.insert(Vec::new());
            for (obstacle, sum) in obstacles.iter_mut().zip(effects.of_rows(frame, terms)?) {
                match sum {
                    _ if obstacle.is_some() => {}
                    Ok(sum) => sums.push(sum),
                    Err(term) => *obstacle = Some((values.len() + term) as u32),
                }
            }
        }
        let usable = (0..frame.len() as u32).filter(|&row| obstacles[row as usize].is_none());
        let taken =
            obstacles.iter().any(Option::is_some).then(|| frame.take(&Vec::from_iter(usable)));
        if let Some(frame) = &taken {
            values = values_in(frame)?;
        }
        let frame = taken.as_ref().unwrap_or(frame);
        let matrix = self.formula.matrix(&values).map_err(|error| trace(frame, error))?;
        if let Some((offset, own)) = offset.as_mut().zip(matrix.offset()) {
            stat_math::vector::add_scaled(1.0, own, offset);
        }
        let means =
            predict(&predictors(&matrix, frame.len()), offset.as_deref().or(matrix.offset()));
        let means = means.map_err(|error| frame.fault("the model", error.row(), error))?;
        Ok(Predictions { means, obstacles, notes })
    }

    /// For each row, the first variable that it has no usable value of.
    fn obstacles(&self, values: &[Values], rows: usize) -> Vec<Option<u32>> {
        let mut obstacles = vec![None; rows];
        for (at, values) in values.iter().enumerate().rev() {
            let mut mark = |lacks: &dyn Fn(usize) -> bool| {
                (0..rows).filter(|&row| lacks(row)).for_each(|row| obstacles[row] = Some(at as u32))
            };
            match values {
                Values::Numbers { numbers, complete: false } => mark(&|row| numbers[row].is_nan()),
                Values::Codes { codes, .. } if codes.contains(&MISSING_CODE) => {
                    mark(&|row| codes[row] == MISSING_CODE)
                }
                _ => {}
            }
        }
        obstacles
    }
}

impl<T> Predictions<T> {
    /// A cell for each row from a value for each of the means; NaN where that is not finite.
    fn cells(&self, value: impl Fn(usize) -> Option<f64>) -> Vec<f64> {
        let mut means = 0..self.means.len();
        let cell = |obstacle: &Option<u32>| {
            let own = if obstacle.is_none() { means.next().and_then(&value) } else { None };
            own.filter(|own| own.is_finite()).unwrap_or(f64::NAN)
        };
        self.obstacles.iter().map(cell).collect()
    }

    fn column(&self, name: &str, value: impl Fn(usize) -> Option<f64>) -> Column {
        Column::of_numbers(name, self.cells(value))
    }

    fn limits(&self, name: &str, interval: impl Fn(usize) -> Option<Interval>) -> [Column; 2] {
        [
            self.column(&format!("{name}_low"), |at| interval(at).map(Interval::lower)),
            self.column(&format!("{name}_high"), |at| interval(at).map(Interval::upper)),
        ]
    }
}
