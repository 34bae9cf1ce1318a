//! How good the predictions are, where the table has the response.

use mlsample::{Dataset, Groups, Measure, Predictions, Predictors, Response};
use regress::Family;
use stat_formula::{Column, Derivation, Numbers};

use super::{Fitted, Model, Predict};
use crate::figure::Panel;
use crate::learning::measures::{self, Curves};
use crate::regression::inputs::trace;
use crate::{Data, Error, Frame, Intervals, Options, Report, Result};

impl Model {
    /// The names of the classes, if it predicts them.
    pub(super) fn classes(&self) -> Option<&[String]> {
        match &self.fitted {
            Fitted::Regression(regression) => regression.classes.as_ref().map(|both| &both[..]),
            Fitted::Trees(_, trees) => trees.classes(),
        }
    }

    /// The columns of its predictions that hold numbers: the probability of each class, if it has any.
    pub(super) fn number_columns(&self) -> Vec<String> {
        match self.classes() {
            Some(classes) => classes.iter().map(|class| format!("p_{class}")).collect(),
            None => vec!["prediction".to_owned()],
        }
    }

    /// The response in each of the rows of `data` that are predicted, if it is known in any.
    /// Successes and failures are no single response.
    ///
    /// A derived response is made again as the fit made it, unless the caller has done so, or the
    /// table has it and not its inputs.
    pub(super) fn observed(&self, data: &Data, callers: &[String]) -> Result<Option<Column>> {
        // Format 1 does not tell whether its `y` was the table's, or derived under that name.
        let Some(steps) = &self.response_derivations else { return Ok(None) };
        let mut data = data.clone();
        // The predictors' own derivations have been made already.
        for text in steps.iter().filter(|text| !self.derivations.contains(text)) {
            let Derivation { name, expr } = text.parse()?;
            if !callers.contains(&name) && has_all(&data, expr.columns()) {
                data = data.derive(text)?;
            }
        }
        let response = self.formula().terms().response();
        if self.formula().terms().has_trials() || !has_all(&data, response.columns()) {
            return Ok(None);
        }
        let frame = data.read(response.columns())?;
        let observed = response.evaluate(&frame).map_err(|error| trace(&frame, error))?;
        let is_known = observed.present().is_none_or(|present| present.count_set_bits() > 0);
        Ok(is_known.then_some(observed))
    }
}

fn has_all(data: &Data, columns: &[String]) -> bool {
    columns.iter().all(|column| data.resolve(column).is_ok())
}

/// The rows of a report of predictions, with what was observed in them.
pub(super) struct Scoring<'a> {
    pub settings: &'a Predict,
    pub model: &'a Model,
    pub frame: &'a Frame,
    pub observed: &'a Column,
}

impl Scoring<'_> {
    /// Puts every measure that suits the response in the summary. If a figure is wanted, it returns
    /// the curves of any probabilities.
    pub fn summarise(&self, report: &mut Report, options: &Options) -> Result<Vec<Panel>> {
        let classes = self.model.classes();
        let names = self.model.number_columns();
        let predicted =
            names.iter().map(|name| report.numbers(name)).collect::<Result<Vec<_>>>()?;
        let observed = self.observed_numbers(report)?;
        let is_scored =
            |&row: &u32| !(observed[row as usize] + predicted[0][row as usize]).is_nan();
        let rows: Vec<u32> = (0..self.frame.len() as u32).filter(is_scored).collect();
        if rows.len() < 2 {
            return Ok(Vec::new());
        }
        let subject = format!("the scores of `{}`", self.observed.name());
        let frame = self.frame.only(&self.settings.design_columns())?.take(&rows);
        let fault = |error: mlsample::Error| frame.fault(&subject, error.row(), error);

        let observed = stat_types::gather(&observed, &rows);
        let mut predicted: Vec<Vec<f64>> =
            predicted.iter().map(|own| stat_types::gather(own, &rows)).collect();
        let groups = classes.map(|classes| {
            let codes = observed.iter().map(|&code| code as u32).collect();
            Groups::from_codes(codes, classes.len())?.with_labels(classes.to_vec())
        });
        let groups = groups.transpose().map_err(|error| Error::method(&subject, error))?;
        let response = groups.as_ref().map_or(Response::Numbers(&observed), Response::Classes);
        let mut builder = Dataset::builder(Predictors::new(), response);
        if let Some(name) = &self.settings.weights {
            builder = builder.weights(&frame.weights(name)?);
        }
        if let Some(name) = &self.settings.cluster {
            builder = builder.clusters(&frame.identifiers(name)?);
        }
        let data = builder.build_for_testing().map_err(fault)?;
        let predictions = match classes {
            Some(_) => Predictions::of_probabilities(
                &predicted.iter().map(Vec::as_slice).collect::<Vec<_>>(),
            )
            .map_err(fault)?,
            None => Predictions::of_numbers(predicted.swap_remove(0)),
        };

        let is_logit = matches!(&self.model.fitted, Fitted::Regression(own) if own.equation().family() == Family::Binomial);
        let has_classes =
            classes.is_some() || is_logit && observed.iter().all(|&y| y == 0.0 || y == 1.0);
        let measures: &[Measure] = match has_classes {
            true => &[Measure::ErrorRate, Measure::Auc, Measure::LogLoss, Measure::Brier],
            false => &[Measure::SquaredError, Measure::AbsoluteError],
        };
        for &measure in measures {
            let estimate =
                match measure.assess(&data, &predictions, Intervals::default(), options.level) {
                    Err(error @ mlsample::Error::OneClassTested) => {
                        report.note(error.to_string());
                        None
                    }
                    other => Some(other.map_err(fault)?),
                };
            for (name, value) in
                measures::figures(measures::names(measure).0, estimate, measure == measures[0])
            {
                report.summarise(&name, value);
            }
        }
        report.summarise("scored", rows.len());
        let mut curves = Curves::default();
        if has_classes && options.figure {
            curves.add("", &data, &predictions);
        }
        Ok(curves.panels())
    }

    /// The response as numbers, or as the model's codes of its classes; NaN where it is unknown.
    fn observed_numbers(&self, report: &mut Report) -> Result<Numbers> {
        let Some(classes) = self.model.classes() else {
            return self.observed.numbers().map_err(|error| self.frame.trace(error));
        };
        let factor = self.observed.factor();
        let names = factor.level_names();
        let code = |level: usize| {
            let class = classes.iter().position(|class| *class == names[level]);
            class
                .filter(|_| factor.missing_level() != Some(level))
                .map_or(f64::NAN, |class| class as f64)
        };
        let codes: Vec<f64> = (0..names.len()).map(code).collect();
        let is_new =
            |&level: &usize| codes[level].is_nan() && factor.missing_level() != Some(level);
        if let Some(level) = (0..names.len()).find(is_new) {
            report.note(format!(
                "`{}` has classes that the model has not seen, such as `{}`; their rows are not scored",
                self.observed.name(),
                names[level]
            ));
        }
        Ok(factor.groups().codes().iter().map(|&level| codes[level as usize]).collect())
    }
}
