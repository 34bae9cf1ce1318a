use regress::Equation;
use serde::{Deserialize, Serialize};
use stat_formula::{FittedFormula, MISSING_CODE, Values};

use super::inputs::{predictors, trace};
use crate::report::Rows;
use crate::{Error, Frame, Report, Result};

/// A fitted `lm` or `glm`, as it is saved and as it predicts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FittedRegression {
    pub(crate) formula: FittedFormula,
    pub(crate) equation: Equation,
    /// For a logistic model of categories: the reference, then the level that is modelled.
    pub(crate) classes: Option<[String; 2]>,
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
        let used = self.used();
        let values_in = |frame: &Frame| {
            self.formula.values_of(frame, &used).map_err(|error| trace(frame, error))
        };
        let values = values_in(frame)?;
        let obstacles = self.obstacles(&values, frame.len());
        let usable: Vec<u32> =
            (0..frame.len() as u32).filter(|&row| obstacles[row as usize].is_none()).collect();
        let means = if usable.len() == frame.len() {
            self.means(frame, &values)?
        } else {
            let frame = frame.take(&usable);
            self.means(&frame, &values_in(&frame)?)?
        };

        let variables = self.formula.terms().variables();
        let classes = self
            .classes
            .as_ref()
            .map(|classes| classes.each_ref().map(|class| format!("p_{class}")));
        let (mut rows, mut means) = (Rows::default(), means.into_iter());
        for obstacle in obstacles {
            let mean = if obstacle.is_none() { means.next() } else { None };
            let mut row = rows.push(0);
            row.set("prediction", mean);
            if let Some([reference, outcome]) = &classes {
                row.set(reference, mean.map(|p| 1.0 - p)).set(outcome, mean);
            }
            row.note(obstacle.map(|at| {
                let reason = if self.formula.encodings()[at].levels().is_empty() {
                    "missing"
                } else {
                    "missing or new"
                };
                format!("`{}` is {reason}", variables[at].name())
            }));
        }
        let mut report = Report::on(frame.data(), rows.finish(None)?);
        for (variable, values) in variables.iter().zip(&values) {
            if let Values::Codes { unseen, .. } = values
                && let Some((level, _)) = unseen.first()
            {
                let name = variable.name();
                report.note(format!("`{name}` has levels that the model has not seen, such as `{level}`; their rows have no prediction"));
            }
        }
        Ok(report)
    }

    /// For each row, the first variable that it has no usable value of.
    fn obstacles(&self, values: &[Values], rows: usize) -> Vec<Option<usize>> {
        let mut obstacles = vec![None; rows];
        for (at, values) in values.iter().enumerate().rev() {
            let mut mark = |lacks: &dyn Fn(usize) -> bool| {
                (0..rows).filter(|&row| lacks(row)).for_each(|row| obstacles[row] = Some(at))
            };
            match values {
                Values::Numbers { numbers, complete: false } => mark(&|row| numbers[row].is_nan()),
                Values::Codes { codes, .. } => mark(&|row| codes[row] == MISSING_CODE),
                _ => {}
            }
        }
        obstacles
    }

    fn means(&self, frame: &Frame, values: &[Values]) -> Result<Vec<f64>, Error> {
        let matrix = self.formula.matrix(values).map_err(|error| trace(frame, error))?;
        let x = predictors(&matrix, frame.len());
        let means = match matrix.offset() {
            Some(offset) => self.equation.predict_with_offset(&x, offset),
            None => self.equation.predict(&x),
        };
        means.map_err(|error| frame.fault("the model", error.row(), error))
    }
}
