use std::collections::HashMap;

use mlsample::TreeModel;
use regress::Family;
use stat_formula::{Derivation, Expr, FittedFormula, Values};
use stat_types::metadata::COUNTABLE;

use super::scores::Scoring;
use super::{Fitted, Model, Saved, columns_of};
use crate::figure::{Figure, Panel};
use crate::learning::{prediction_columns, predictors};
use crate::message::setting;
use crate::regression::inputs::{ResponseLineage, trace};
use crate::regression::margins::Predicted;
use crate::settings::Settings;
use crate::{Analysis, Column, Data, Error, Frame, Options, Report, Result};

/// Apply a model of lm, glm, tree or forest to a table.
///
/// A row for each of the table's, with `prediction` and, for classes, `p_LEVEL`. That of lm or
/// glm has `std_error`, `conf_low` and `conf_high`. Columns and levels
/// are matched by name, and the table is read as the model's was. It needs only the columns that
/// some coefficient or split uses. If it has the response too, the summary scores the predictions.
#[derive(Debug, Clone, Settings)]
pub struct Predict {
    /// The model, or the file that it was saved to.
    #[setting(required, default = Saved::File(std::path::PathBuf::new()))]
    pub model: Saved,
    /// Columns to put before the predictions, such as an identifier.
    #[setting(kind = Column)]
    pub keep: Vec<String>,
    /// Add `range_low` and `range_high`, between which a new observation is likely to fall.
    pub range: bool,
    /// In place of the rows, the mean prediction if every row had each value of a column, or each of
    /// these. Repeat it for every combination.
    #[setting(repeated, value = "COL[=V,W]", excludes = "keep range cluster")]
    pub partial: Vec<Predicted>,
    /// Weights of the rows in the scores, or in the means of `partial`.
    #[setting(kind = Column)]
    pub weights: Option<String>,
    /// The clusters of the rows, for the standard errors of the scores.
    #[setting(kind = Column)]
    pub cluster: Option<String>,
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

    pub(super) fn design_columns(&self) -> Vec<String> {
        self.weights.iter().chain(&self.cluster).cloned().collect()
    }

    /// Scores the predictions if `data` has the response, and draws them if that is wanted.
    fn assess(
        &self,
        model: &Model,
        (data, callers): (&Data, &[String]),
        frame: &Frame,
        report: &mut Report,
        options: &Options,
    ) -> Result<()> {
        let name = model.formula().terms().response().name();
        let mut score = || -> Result<(Option<Column>, Vec<Panel>)> {
            let Some(observed) = model.observed(data, callers)? else {
                return Ok(Default::default());
            };
            let curves = Scoring { settings: self, model, frame, observed: &observed }
                .summarise(report, options)?;
            Ok((Some(observed), curves))
        };
        // The response is not needed in order to predict, so its faults stop only those who ask for scores.
        let wants_scores = !self.design_columns().is_empty();
        let (observed, curves) = match score() {
            Err(error) if !wants_scores => {
                report.note(format!("the predictions are not scored: {}", error.message()));
                Default::default()
            }
            Ok((None, _)) if wants_scores => {
                let [weights, cluster] = ["weights", "cluster"].map(setting);
                return Err(Error::usage(format!(
                    "{weights} and {cluster} are for scores, and the table has no values of `{name}`"
                )));
            }
            other => other?,
        };
        if options.figure {
            report.figure = Some(match curves.is_empty() {
                true => {
                    super::figure::draw(&report.column("prediction")?, name, observed.as_ref())?
                }
                false => Figure::new("", "")
                    .title(format!("{name}: observed against predicted"))
                    .panels(curves),
            });
        }
        Ok(())
    }
}

impl Analysis for Predict {
    type Subject = Data;

    fn name(&self) -> &'static str {
        "predict"
    }

    fn estimates(&self) -> bool {
        false
    }

    fn analyse(&self, data: &Data, options: &Options) -> Result<Report> {
        let model = &*self.model.load()?;
        let terms = model.formula().terms();
        let used = model.fitted.used();
        let columns = columns_of(model.formula(), &used);
        let reopened = model.reading.reopened(data)?;
        // An identifier keeps its value, even if the model takes that for a missing one.
        let mut as_stored = self.keep.clone();
        as_stored.retain(|name| reopened.is_some() && data.is_stored(name));
        let prepared = with_derivations(reopened.unwrap_or_else(|| data.clone()), model, &columns)?;
        let prepared = model.reading.with_decimal(prepared, &columns)?;
        if !self.partial.is_empty() {
            let mut report = super::partial::report(self, model, (&prepared, &columns), options)?;
            report.note_all(scale_note(model));
            return Ok(report);
        }
        let frame = prepared.read(&[columns, self.keep.clone(), self.design_columns()].concat())?;
        let mut report = match &model.fitted {
            Fitted::Regression(regression) => {
                regression.predict_with_intervals(&frame, self.range, options)?
            }
            Fitted::Trees(formula, trees) => from_trees(formula, trees, &used, &frame, options)?,
        };
        if self.range && matches!(model.fitted, Fitted::Trees(..)) {
            super::range::add(model, options.level, &mut report)?;
        }
        if let Some(note) = scale_note(model) {
            report.note(note);
        }
        self.assess(model, (&prepared, &derived_by_caller(data)), &frame, &mut report, options)?;
        let mut columns = Column::all_of(&report.rows)?;
        let stored = data.unfiltered().read_all(&as_stored)?;
        for name in self.keep.iter().rev() {
            let kept = if as_stored.contains(name) {
                let rows: Vec<u32> = (0..frame.len()).map(|row| frame.origin(row) as u32).collect();
                stored.column(name)?.take(&rows)
            } else {
                frame.column(name)?.clone().without_metadata(COUNTABLE)
            };
            if columns.iter().any(|column| column.name() == kept.name()) {
                return Err(Error::usage(format!(
                    "the result would have two columns named `{name}`; keep another"
                )));
            }
            columns.insert(0, kept);
        }
        report.rows = Column::into_batch(columns)?;
        report.heading.push(format!("Predictions: {}", terms.text()));
        report.summarise("n", frame.len());
        Ok(report)
    }
}

fn derived_by_caller(data: &Data) -> Vec<String> {
    data.names().into_iter().filter(|name| !data.is_stored(name)).collect()
}

/// Adds the model's derived columns, and checks that the table then has the `needed` ones.
///
/// A column that the caller has derived already is not derived again: `x = x / 12` must act once.
fn with_derivations(data: Data, model: &Model, needed: &[String]) -> Result<Data> {
    let callers = derived_by_caller(&data);
    let mut data = model.reading.with_operands(data)?;
    // Why a derived column cannot be had, which matters only if it is needed.
    let mut obstacles: HashMap<String, Error> = HashMap::new();
    let key = |name: &str| name.trim().to_lowercase();
    for text in &model.derivations {
        let Derivation { name, expr } = text.parse()?;
        let obstacle =
            match expr.columns().iter().find(|column| obstacles.contains_key(&key(column))) {
                Some(column) => Some(Error::data(obstacles[&key(column)].message())),
                None => obstacle(&data, model, text, &name, &expr)?,
            };
        let is_input = expr.columns().iter().any(|column| key(column) == key(&name));
        let is_given = callers.contains(&name)
            || (obstacle.is_some() && !is_input && data.resolve(&name).is_ok());
        obstacles.remove(&key(&name));
        match obstacle {
            _ if is_given => {
                data.note(format!("`{name}` is taken as given, in place of the model's {text}"));
            }
            Some(error) => drop(obstacles.insert(key(&name), error)),
            None if has_new_level(&data, model, &name, &expr)? => {}
            None => data = data.derive(text)?,
        }
    }
    for name in needed {
        if let Some(error) = obstacles.remove(&key(name)) {
            return Err(error);
        }
        data.resolve(name).map_err(lacking)?;
    }
    Ok(data)
}

/// Whether a derivation only orders a column's levels, and has no place for one of this table's.
/// The model matches levels by name, so it can do without an order that no expression compares.
fn has_new_level(data: &Data, model: &Model, name: &str, expr: &Expr) -> Result<bool> {
    let is_named =
        |column: &str| data.resolve(column).is_ok_and(|own| data.resolve(name).ok() == Some(own));
    if !expr.as_ordered_column().is_some_and(is_named) {
        return Ok(false);
    }
    let derivations = model.derivations.iter().map(|text| text.parse());
    let derivations: Vec<Derivation> = derivations.collect::<Result<_, _>>()?;
    let in_formula = model.formula().terms().all_variables().filter_map(|own| own.expression());
    let mut others =
        derivations.iter().map(|own| &own.expr).chain(in_formula).filter(|own| *own != expr);
    if others.any(|own| {
        own.as_column().is_none() && own.operands().iter().any(|column| is_named(column))
    }) {
        return Ok(false);
    }
    let ordered = expr.evaluate(&data.read_all(expr.columns())?);
    Ok(matches!(ordered, Err(stat_formula::Error::LeftOut { .. })))
}

/// Why a derivation of the model cannot be repeated on `data`, if it cannot.
fn obstacle(
    data: &Data,
    model: &Model,
    text: &str,
    name: &str,
    expr: &Expr,
) -> Result<Option<Error>> {
    if let Some(error) = expr.columns().iter().find_map(|column| data.resolve(column).err()) {
        return Ok(Some(lacking(error)));
    }
    // Only a model in the first format can have been fitted with such a predictor.
    let response = model.formula().terms().response();
    let problem = if model.derived_response.is_none()
        && let Ok(lineage) = ResponseLineage::new(data, response)
        && lineage.is_behind(expr.columns())?
    {
        format!(
            "is made from the response, which a prediction must not see; fit the model without `{name}`, or give it as a column"
        )
    } else if expr.spans_table() {
        format!(
            "draws on all the rows that it was fitted to, and these rows would change it; give \
             `{name}` with {}, using the figures of those rows",
            setting("derive")
        )
    } else {
        return Ok(None);
    };
    Ok(Some(Error::usage(format!("the model's {text} {problem}"))))
}

fn lacking(error: Error) -> Error {
    Error::method("the table lacks a column that the model needs", error)
}

/// Says that numbers are predicted on the scale of a computed response.
fn scale_note(model: &Model) -> Option<String> {
    let gives_numbers = match &model.fitted {
        Fitted::Regression(regression) => regression.equation().family() == Family::Gaussian,
        Fitted::Trees(_, trees) => trees.classes().is_none(),
    };
    let derived = model.derived_response.as_ref().map(|derivation| &derivation.expr);
    let expr =
        derived.or(model.formula().terms().response().expression()).filter(|_| gives_numbers)?;
    Some(match expr.log_scale() {
        Some(_) => format!(
            "the predictions are of `{expr}`, on the log scale; undoing the log gives a geometric \
             mean, which lies below the mean"
        ),
        None => format!("the predictions are of `{expr}`, on that scale"),
    })
}

pub(super) fn from_trees(
    formula: &FittedFormula,
    trees: &TreeModel,
    used: &[bool],
    frame: &Frame,
    options: &Options,
) -> Result<Report> {
    let values = formula.values_of(frame, used).map_err(|error| trace(frame, error))?;
    let predictions = trees
        .predict_with_progress(&predictors(formula, &values), &options.progress)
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
    Ok(report)
}
