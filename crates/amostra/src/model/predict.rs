use mlsample::TreeModel;
use stat_formula::{Derivation, FittedFormula, Values};

use super::{Fitted, Model, Saved};
use crate::figure::{Axis, Figure, Layer};
use crate::learning::{prediction_columns, predictors};
use crate::regression::inputs::trace;
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Error, Frame, Kind, Options, Report, Result};

/// Apply a model of lm, glm, tree or forest to a table.
///
/// A row for each of the table's, with `prediction` and, for classes, `p_LEVEL`. Columns and levels
/// are matched by name, and the model's derived columns are added.
#[derive(Debug, Clone, Settings)]
pub struct Predict {
    /// The model, or the file that it was saved to.
    #[setting(required, default = Saved::File(std::path::PathBuf::new()))]
    pub model: Saved,
    /// Columns to put before the predictions, such as an identifier.
    #[setting(kind = Column)]
    pub keep: Vec<String>,
}

impl Predict {
    /// The predictions of this model.
    pub fn new(model: impl Into<std::sync::Arc<Model>>) -> Self {
        Self { model: Saved::Model(model.into()), ..Self::default() }
    }

    /// Predicts.
    ///
    /// # Errors
    /// A column that is absent, or a word where the model had numbers.
    pub fn run(&self, data: &Data, options: &Options) -> Result<Report> {
        crate::answer(self, data, options)
    }
}

impl Analysis for Predict {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "predict"
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let model = self.model.load()?;
        let data = with_derivations(data.clone(), &model.derivations)?;
        let (terms, columns) =
            (model.formula().terms(), model.formula().terms().predictor_columns());
        if let Some(error) = columns.iter().find_map(|column| data.resolve(column).err()) {
            return Err(lacking(error));
        }
        // A model without predictors still needs to know the number of rows.
        let any = if columns.is_empty() {
            data.names().into_iter().take(1).collect()
        } else {
            Vec::new()
        };
        let frame = data.read(&[columns, self.keep.clone(), any].concat())?;
        let mut report = match &model.fitted {
            Fitted::Regression(regression) => regression.predict(&frame)?,
            Fitted::Trees(formula, trees) => from_trees(formula, trees, &frame)?,
        };
        if options.figure {
            report.figure = Some(draw(&report.column("prediction")?, terms.response().name())?);
        }
        let mut columns = Column::all_of(&report.rows)?;
        for name in self.keep.iter().rev() {
            let kept = frame.column(name)?;
            if columns.iter().any(|column| column.name() == kept.name()) {
                return Err(Error::usage(format!(
                    "the result would have two columns named `{name}`; keep another"
                )));
            }
            columns.insert(0, kept.clone());
        }
        report.rows = Column::into_batch(columns)?;
        report.heading.push(format!("Predictions: {}", terms.text()));
        report.summarise("n", frame.len());
        Ok(report)
    }
}

fn lacking(error: Error) -> Error {
    Error::method("the table lacks a column that the model needs", error)
}

/// A column that the caller has derived already is not derived again: `x = x / 12` must act once.
fn with_derivations(mut data: Data, derivations: &[String]) -> Result<Data> {
    let derived: Vec<String> =
        data.names().into_iter().filter(|name| !data.is_stored(name)).collect();
    for text in derivations {
        let Derivation { name, expr } = text.parse()?;
        let absent = expr.columns().iter().find_map(|column| data.resolve(column).err());
        let is_input = expr.columns().contains(&name);
        let is_stored = !is_input && data.resolve(&name).is_ok();
        if derived.contains(&name) || (is_stored && (absent.is_some() || expr.spans_table())) {
            data.note(format!("`{name}` is taken as given, in place of the model's {text}"));
        } else if expr.spans_table() {
            return Err(Error::usage(format!(
                "the model's {text} draws on all the rows that it was fitted to, and these rows \
                 would change it; give `{name}` with {}, using the figures of those rows",
                crate::message::setting("derive")
            )));
        } else {
            data = absent.map_or_else(|| data.derive(text), |error| Err(lacking(error)))?;
        }
    }
    Ok(data)
}

fn from_trees(formula: &FittedFormula, trees: &TreeModel, frame: &Frame) -> Result<Report> {
    let values = formula.values(frame).map_err(|error| trace(frame, error))?;
    let predictions = trees
        .predict(&predictors(formula, &values))
        .map_err(|error| frame.fault("the model", error.row(), error))?;
    let mut report = Report::on(
        frame.data(),
        Column::into_batch(prediction_columns(&predictions, trees.classes()))?,
    );
    for (variable, values) in formula.terms().variables().iter().zip(&values) {
        if let Values::Codes { unseen, .. } = values
            && let Some((level, row)) = unseen.first()
        {
            report.note(format!(
                "`{}` has levels that the model has not seen, such as `{level}` ({}); they go the way of missing values",
                variable.name(),
                frame.locate(*row)
            ));
        }
    }
    let response = formula.terms().response();
    if trees.classes().is_none() && response.expression().is_some() {
        report.note(format!("the predictions are of `{}`, on that scale", response.name()));
    }
    Ok(report)
}

/// How many rows got each class, or the distribution of the predicted numbers.
fn draw(predictions: &Column, response: &str) -> Result<Figure> {
    let label = format!("predicted {response}");
    if predictions.kind() == Kind::Text {
        let factor = predictions.factor();
        let counts = factor.groups().sizes();
        let bars = Layer::columns(
            (0..counts.len()).map(|at| at as f64),
            counts.iter().map(|&count| count as f64),
        );
        return Ok(Figure::new(Axis::categories(label, factor.level_names()), "rows").layer(bars));
    }
    let known: Vec<f64> =
        predictions.numbers()?.iter().copied().filter(|value| !value.is_nan()).collect();
    let shares = (1..=known.len()).map(|rank| rank as f64 / known.len() as f64);
    Ok(Figure::new(label, Axis::new("share of rows at or below").with_zero())
        .layer(Layer::line(stat_math::order::sorted(&known), shares)))
}
